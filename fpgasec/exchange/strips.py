"""One scenario as a plain STRIPS task whose cheapest plan costs what the cheapest attack does.

Optimal planners' best heuristics take neither conditional effects nor disjunctions, so there are none:

- Where each copy is would need conditional effects, and is left out. Removing from an attack every taking of
  a copy that is later lost, taken again or not asked for, and the transfers and leaks that then move nothing,
  leaves an attack that costs no more. So it is enough to know which targets are taken and which slots carry
  any, to take none twice, and to reload no slot that carries. The goal: all are taken, and no slot carries.
  For `leak any`, the targets share one `taken` atom.
- A guard with alternatives becomes one step for each.
- A small event becomes one step for each way its bitstreams may be tampered with. A large one leaves its
  modules `loading`, and a free step then starts each. Until then that bitstream cannot be tampered with, so
  putting a start off gains nothing.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fpgasec.exchange.identifiers import check_size
from fpgasec.mdp.layout import LEAKED, NOWHERE
from fpgasec.mdp.table import Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable

_LARGEST_SMALL_EVENT = 3
_DONE = "goal met"

Literals = dict[str, bool]


class Step(NamedTuple):
    """Several steps may stand for one action, and then share its name."""

    name: str
    cost: float
    needs: Literals
    makes: Literals


class Strips(NamedTuple):
    atoms: list[str]
    start: list[str]
    goal: Literals
    steps: list[Step]


def task_to_strips(task: Task) -> Strips:
    reduction = _Reduction(task)
    steps, terms = [], 0
    for step in reduction.steps():
        steps.append(step)
        check_size(task, terms := terms + len(step.needs) + len(step.makes))
    start, goal = reduction.start(), reduction.goal()
    mentioned = (atom for step in steps for atom in (*step.needs, *step.makes))
    return Strips(list(dict.fromkeys([*start, *mentioned, *goal])), start, goal, steps)


def _literal(fact: Fact) -> tuple[str, bool]:
    if fact.variable.role == "loaded":
        return f"loaded({fact.meaning})", fact.equal
    return fact.variable.name, fact.meaning == fact.equal


def _together(*parts: Literals) -> Literals | None:
    """None where the parts contradict each other."""
    merged: Literals = {}
    consistent = all(
        merged.setdefault(atom, truth) == truth for part in parts for atom, truth in part.items()
    )
    return merged if consistent else None


class _Load(NamedTuple):
    """The atoms about one module that an event loads."""

    module: str
    loaded: str
    loading: str
    held: str
    tampered: str


class _Reduction:
    def __init__(self, task: Task) -> None:
        self.task, self.mdp = task, task.mdp
        self.layout = task.mdp.layout
        self.available = [action for action, success in enumerate(task.success) if success]
        targets = [fact for clause in task.goal.clauses for fact in clause]
        self.taken = {
            fact.variable: f"taken({self.mdp.design.secrets[fact.variable.owner].name})"
            if task.goal.facts
            else "taken any"
            for fact in targets
            if fact.variable.role == "copy"
        }
        effects = (self.mdp.effects[action] for action in self.available)
        large = (effect for effect in effects if len(effect.mirrors) > _LARGEST_SMALL_EVENT)
        self.staged = {load.module: load for effect in large for load in self.loads(effect)}

    def start(self) -> list[str]:
        facts = (Fact(each, each.read(self.task.start)) for each in self.layout.variables)
        return [atom for atom, truth in self.literals(facts).items() if truth]

    def goal(self) -> Literals:
        if self.taken:
            slots = range(LEAKED + 1, len(self.layout.places))
            return dict.fromkeys(self.taken.values(), True) | dict.fromkeys(map(self.carrying, slots), False)
        return {_DONE: True} if self.task.goal.choices else self.tests(self.task.goal.facts)

    def steps(self) -> Iterator[Step]:
        for action in self.available:
            name, cost = self.mdp.design.actions[action].name, self.task.expected_cost(action)
            for guard in self.alternatives(self.task.guards[action]):
                for condition, makes in self.outcomes(self.mdp.effects[action]):
                    if (needs := _together(guard, condition)) is not None:
                        yield Step(name, cost, needs, makes)
        for load, tampered in itertools.product(self.staged.values(), (False, True)):
            makes = {load.loading: False, load.loaded: True, load.held: tampered}
            yield Step(f"start({load.module})", 0, {load.loading: True, load.tampered: tampered}, makes)
        if not self.taken:
            for check in itertools.chain(*self.task.goal.choices):
                yield Step("meet goal", 0, self.tests([check]), {_DONE: True})

    def alternatives(self, guard: Guard) -> Iterator[Literals]:
        common = self.tests(guard.facts)
        if guard.carrying is not None:
            if not self.taken:
                return
            common[self.carrying(guard.carrying)] = True
        for choice in itertools.product(*guard.choices):
            if (needs := _together(common, *(self.tests([check]) for check in choice))) is not None:
                yield needs

    def outcomes(self, effect: Effect) -> Iterator[tuple[Literals, Literals]]:
        """Each further condition under which the effect may be had, and what it then makes true or false."""
        if effect.mirrors:
            yield from self.reloads(effect)
        elif effect.moves:
            [(origin, destination)] = effect.moves
            yield {}, {self.carrying(origin): False} | self.arrival(destination)
        else:
            [(field, number)] = effect.writes
            yield from self.writing(field, number)

    def writing(self, variable: Variable, number: int) -> Iterator[tuple[Literals, Literals]]:
        if variable in self.taken:
            yield {self.taken[variable]: False}, {self.taken[variable]: True} | self.arrival(number)
        elif variable.role != "copy":
            load = (
                self.staged.get(self.mdp.design.modules[variable.owner].name)
                if variable.role == "tampered"
                else None
            )
            yield {load.loading: False} if load else {}, self.literals([Fact(variable, number)])

    def reloads(self, effect: Effect) -> Iterator[tuple[Literals, Literals]]:
        loads = self.loads(effect)
        empty = {self.carrying(place): False for place, to in effect.moves if to == NOWHERE and self.taken}
        cleared: Literals = {}
        for field, _ in effect.writes:
            for module in field.values:
                cleared[f"loaded({module})"] = False
                if module in self.staged:
                    cleared[f"loading({module})"] = False
        if len(loads) > _LARGEST_SMALL_EVENT:
            yield (
                empty,
                cleared | {load.loading: True for load in loads} | {load.held: False for load in loads},
            )
            return
        for truths in itertools.product((False, True), repeat=len(loads)):
            cases = list(zip(loads, truths, strict=True))
            yield (
                empty | {load.tampered: truth for load, truth in cases},
                cleared | {load.loaded: True for load in loads} | {load.held: truth for load, truth in cases},
            )

    def loads(self, effect: Effect) -> list[_Load]:
        names = [self.mdp.design.modules[bitstream.owner].name for bitstream, _ in effect.mirrors]
        return [
            _Load(
                name,
                f"loaded({name})",
                f"loading({name})",
                held.name,
                bitstream.name,
            )
            for name, (bitstream, held) in zip(names, effect.mirrors, strict=True)
        ]

    def arrival(self, place: int) -> Literals:
        return {} if place == LEAKED else {self.carrying(place): True}

    def carrying(self, place: int) -> str:
        return f"copies {self.layout.places[place]}"

    def tests(self, checks: Iterable[Fact]) -> Literals:
        return self.literals(fact for check in checks for fact in check.split())

    def literals(self, facts: Iterable[Fact]) -> Literals:
        return dict(_literal(fact) for fact in facts if fact.variable.role != "copy")
