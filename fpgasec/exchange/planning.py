"""One scenario as a planning task over finite variables, whose cheapest plan costs what the attack does.

Optimal planners' best heuristics take neither conditional effects nor disjunctions, so there are none.
docs/exchange.md describes the tokens and the free steps that stand in for them, and why the cost is the same.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from fpgasec.exchange.forms import Raise, Recognised, Reload, Send, Take, recognise
from fpgasec.exchange.hubs import through_hubs
from fpgasec.exchange.identifiers import within_limit
from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, place_of
from fpgasec.mdp.replay import unpack
from fpgasec.mdp.table import Clause, Task
from fpgasec.mdp.variables import Fact, Value

MOST_TOKENS = 4
MOST_MOVED_AT_ONCE = 5
MOST_BITSTREAM_CASES = 3
MOST_ALTERNATIVES = 8
_ANY, _POOL, _IN_HUB, _MOVING = "any target", "the targets", "copies in a hub", "copies moving"

Literal = tuple[str, Value]
Literals = dict[str, Value]
"""A value for each of some variables. One that is no bool is the name of a fact, such as `loaded(Aes)`."""


class Step(NamedTuple):
    """Several steps may stand for one action, and then share its name."""

    name: str
    cost: float
    needs: Literals
    makes: Literals


class PlanningTask(NamedTuple):
    start: Literals
    goal: Literals
    steps: list[Step]

    def domains(self) -> dict[str, list[Value]]:
        """The values that are named for each variable, its first at the start."""
        values = {variable: {value: None} for variable, value in self.start.items()}
        for literals in (self.goal, *(part for step in self.steps for part in (step.needs, step.makes))):
            for variable, value in literals.items():
                values[variable][value] = None
        return {variable: list(named) for variable, named in values.items()}


def planning_task(task: Task, most_tokens: int = MOST_TOKENS) -> PlanningTask:
    """Past `most_tokens`, the secrets of a `leak all` share a token: a weaker heuristic, but fewer steps."""
    encoder = _Encoder(task, most_tokens)
    goal = encoder.goal()
    steps = list(within_limit(task, encoder.steps(), _terms))
    named = itertools.chain(goal, *(step.needs | step.makes for step in steps))
    start = dict.fromkeys(named, False) | encoder.start()
    return _with_clause_flags(task, PlanningTask(start, goal, steps), encoder.flags)


def _step(name: str, cost: float, needs: Literals, makes: Literals) -> Step:
    return Step(name, cost, needs, {each: value for each, value in makes.items() if needs.get(each) != value})


def _terms(step: Step) -> int:
    return len(step.needs) + len(step.makes)


def _with_clause_flags(task: Task, plain: PlanningTask, flags: dict[frozenset[Literal], str]) -> PlanningTask:
    """Set a clause's flag with any of its facts, and clear it where one may end. A free step restores it."""
    watchers: defaultdict[str, list[tuple[str, Value]]] = defaultdict(list)
    start, restoring = plain.start.copy(), []
    for clause, flag in flags.items():
        for variable, value in sorted(clause, key=str):
            watchers[variable].append((flag, value))
            restoring.append(Step(f"note({flag})", 0, {variable: value, flag: False}, {flag: True}))
            start[flag] = start.setdefault(variable, False) == value or start.get(flag, False)

    def flagged(step: Step) -> Step:
        changes = ((flag, made == want) for each, made in step.makes.items() for flag, want in watchers[each])
        return step._replace(makes=step.makes | dict(sorted(changes)))

    steps = within_limit(task, itertools.chain(map(flagged, plain.steps), restoring), _terms)
    return PlanningTask(start, plain.goal, list(steps))


class _Encoder:
    def __init__(self, task: Task, most_tokens: int) -> None:
        self.task, self.design = task, task.mdp.design
        self.layout = layout = task.mdp.layout
        self.actions, self.places = through_hubs(list(recognise(task)), self.layout.places)
        self.hubs = range(len(self.layout.places), len(self.places))
        self.token_of = self.choose_tokens(most_tokens)
        self.tokens = list(dict.fromkeys(self.token_of.values()))
        self.at_rest: Literals = {_MOVING: False} if len(self.tokens) > MOST_MOVED_AT_ONCE else {}
        raised = {each.form.flag for each in self.actions if isinstance(each.form, Raise)}
        self.assumed = {flag.name for flag in layout.tampered + layout.acquired if flag.read(task.start)}
        self.open_flags = {flag.name for flag in raised} - self.assumed
        reloads = (each.form for each in self.actions if isinstance(each.form, Reload))
        self.waking = {module for form in reloads if self.is_large(form) for module in self.open_in(form)}
        self.flags: dict[frozenset[Literal], str] = {}
        clauses = ((each, clause) for each in self.actions for clause in each.gains)
        self.uses = Counter(self.widened(*use) for use in clauses if len(use[1]) > MOST_ALTERNATIVES)

    def choose_tokens(self, most_tokens: int) -> dict[int, str]:
        """A token for each secret that the goal or a guard names. Those that no guard names may share."""
        goal = self.task.goal
        facts = (fact for each in self.actions for clause in each.gains for fact in clause)
        keys = {fact.variable.owner for fact in facts if fact.variable.role == "copy"}
        places: defaultdict[int, set[int]] = defaultdict(set)
        for copy, place, _ in itertools.chain(*goal.clauses):
            if copy.role == "copy":
                places[copy.owner].add(place)
        tokens = {secret: self.design.secrets[secret].name for secret in sorted({*keys, *places})}
        spare = {secret: frozenset(wanted) for secret, wanted in places.items() if secret not in keys}
        if len(spare) > 1 and len(goal.clauses) == len(set(spare.values())) == 1:
            return tokens | dict.fromkeys(spare, _ANY)
        if len(tokens) > most_tokens and not goal.choices and set(spare.values()) == {frozenset([LEAKED])}:
            return tokens | dict.fromkeys(spare, _POOL)
        return tokens

    def start(self) -> Literals:
        start: Literals = dict.fromkeys(sorted(self.assumed), True)
        situation = unpack(self.layout, self.task.start)
        for module in situation.loaded:
            start |= self.running(module, module in situation.controlled)
        return start

    def goal(self) -> Literals:
        goal = self.at_rest.copy()
        if _POOL in self.tokens:
            goal |= {self.taken(secret): True for secret, token in self.token_of.items() if token == _POOL}
            goal |= {self.at(_POOL, place): False for place in range(FIRST_SLOT_PLACE, len(self.places))}
        for choice in filter(None, map(self.literals, self.task.goal.clauses)):
            variable, value = choice[0]
            is_plain = len(choice) == 1 and goal.get(variable, value) == value
            goal |= {variable: value} if is_plain else {self.flag(choice): True}
        return goal

    def steps(self) -> Iterator[Step]:
        for action in self.actions:
            for choice in itertools.product(*self.choices(action)):
                for needs, makes in self.outcomes(action):
                    if all(needs.setdefault(variable, value) == value for variable, value in choice):
                        yield _step(action.name, action.cost, needs | self.at_rest, makes)
        sends = dict.fromkeys(each.form for each in self.actions if isinstance(each.form, Send))
        yield from itertools.chain.from_iterable(map(self.carrying_on, sends if self.at_rest else ()))
        for module in sorted(self.waking):
            needs = self.running(module, False) | {self.fresh(module): True, self.tampered(module): True}
            yield _step(f"start({self.design.modules[module].name})", 0, needs, self.running(module, True))

    def choices(self, action: Recognised) -> list[list[Literal]]:
        """A guard's clauses. A flag stands for a long one that is shared, and for all if they multiply."""
        choices: list[list[Literal]] = []
        for clause in action.gains:
            is_shared = len(clause) > MOST_ALTERNATIVES and self.uses[self.widened(action, clause)] > 2
            if choice := self.literals(self.widened(action, clause) if is_shared else clause):
                choices.append([(self.flag(choice), True)] if is_shared else choice)
        lengths = [len(choice) for choice in choices]
        if math.prod(lengths) > max([MOST_ALTERNATIVES, *lengths]):
            return [[(self.flag(choice), True)] if len(choice) > 1 else choice for choice in choices]
        return choices

    def widened(self, action: Recognised, clause: Clause) -> frozenset[Fact]:
        """Add a fact that is false when the action applies, so that the slots of a mesh share a clause."""
        return frozenset([*clause, Fact(action.form.flag, 1)] if isinstance(action.form, Raise) else clause)

    def flag(self, choice: list[Literal]) -> str:
        return self.flags.setdefault(frozenset(choice), f"condition {len(self.flags) + 1}")

    def literals(self, clause: Iterable[Fact]) -> list[Literal]:
        """The ways to meet a clause, or none if it always holds."""
        ways: list[Literal] = []
        for fact in clause:
            variable, part = fact.variable, fact.split()[0]
            if variable.role == "copy":
                ways.append((self.at(self.token_of[variable.owner], fact.value), True))
            elif part.variable.role != "loaded":
                ways.append((variable.name, True))
            elif len(part.variable.values) > 1:
                ways.append((variable.name, f"{variable.role}({part.meaning})"))
            elif variable.role == "controlled":
                ways.append((self.layout.held[variable.owner].name, True))
            else:
                return []
        return list(dict.fromkeys(ways))

    def outcomes(self, action: Recognised) -> Iterator[tuple[Literals, Literals]]:
        """Each further condition under which the action may be taken, and what it then changes."""
        match action.form:
            case Raise(flag, int(module)):
                yield {flag.name: False}, self.running(module, True)
            case Raise(flag):
                is_waking = flag.role == "tampered" and flag.owner in self.waking
                stale: Literals = {self.fresh(flag.owner): False} if is_waking else {}
                yield {flag.name: False}, stale | {flag.name: True}
            case Take(secret, place):
                if token := self.token_of.get(secret):
                    yield {self.taken(secret): False}, {self.taken(secret): True, self.at(token, place): True}
            case Send(origin, destination):
                for needs, makes in self.sendings(action.form):
                    if self.hubs:
                        needs[_IN_HUB], makes[_IN_HUB] = origin in self.hubs, destination in self.hubs
                    yield needs, makes
            case Reload():
                yield from self.reloads(action.form)
            case _:
                assert_never(action.form)

    def sendings(self, send: Send) -> Iterator[tuple[Literals, Literals]]:
        """One for each set of tokens that the origin may have. Of many tokens, one starts free steps."""
        if self.at_rest:
            for token in self.tokens:
                yield {self.at(token, send.origin): True}, {self.moving(send): True, _MOVING: True}
            return
        for count in range(1, len(self.tokens) + 1):
            for there in itertools.combinations(self.tokens, count):
                yield self.cargo(send, there), self.moved(there, send)

    def carrying_on(self, send: Send) -> Iterator[Step]:
        moving = self.moving(send)
        for token in self.tokens:
            needs: Literals = {moving: True, self.at(token, send.origin): True}
            yield Step(f"carry({token})", 0, needs, self.moved([token], send))
        yield Step("arrive", 0, self.cargo(send, ()) | {moving: True}, {moving: False, _MOVING: False})

    def cargo(self, send: Send, there: tuple[str, ...]) -> Literals:
        return {self.at(token, send.origin): token in there for token in self.tokens}

    def moved(self, tokens: Iterable[str], send: Send) -> Literals:
        return {self.at(token, place): place == send.destination for token in tokens for place in send}

    def moving(self, send: Send) -> str:
        return f"moving({' -> '.join(self.places[place] for place in send)})"

    def reloads(self, form: Reload) -> Iterator[tuple[Literals, Literals]]:
        """One for each way in which the bitstreams may be tampered with, unless free steps see to that."""
        places = [*(place_of(self.layout.slot_of[module]) for module in form.modules), *self.hubs]
        empty: Literals = {self.at(token, place): False for token in self.tokens for place in places}
        cases = [] if self.is_large(form) else self.open_in(form)
        fresh: Literals = {self.fresh(module): True for module in self.open_in(form) if module not in cases}
        for truths in itertools.product((False, True), repeat=len(cases)):
            tampered = dict(zip(map(self.tampered, cases), truths, strict=True))
            makes = fresh.copy()
            for module in form.modules:
                flag = self.tampered(module)
                makes |= self.running(module, tampered.get(flag, flag in self.assumed))
            yield empty | tampered, makes

    def open_in(self, form: Reload) -> list[int]:
        """The modules whose bitstreams start intact and can be tampered with."""
        return [module for module in form.modules if self.tampered(module) in self.open_flags]

    def is_large(self, form: Reload) -> bool:
        return len(self.open_in(form)) > MOST_BITSTREAM_CASES

    def running(self, module: int, controlled: bool) -> Literals:
        """With `held` alone, a relaxation would control every module of a slot for the price of one."""
        slot, name = self.layout.slot_of[module], self.design.modules[module].name
        state: Literals = {self.layout.held[slot].name: controlled}
        if len(self.layout.residents[slot]) > 1:
            state[self.layout.loaded[slot].name] = f"loaded({name})"
            state[self.layout.controlled[slot].name] = controlled and f"controlled({name})"
        return state

    def tampered(self, module: int) -> str:
        return self.layout.tampered[module].name

    def fresh(self, module: int) -> str:
        return f"fresh({self.design.modules[module].name})"

    def taken(self, secret: int) -> str:
        return f"taken({_ANY if self.token_of[secret] == _ANY else self.design.secrets[secret].name})"

    def at(self, token: str, place: int) -> str:
        return f"copy({token}) {self.places[place]}"
