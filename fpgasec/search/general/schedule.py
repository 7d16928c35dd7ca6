"""Puts the steps of a relaxed plan in an order that is likely to be an attack. Only replay can tell.

A step waits until all its rules are ready, so that copies share a send and bitstreams a reload; but a
key waits for no other copy. Reloads go last, and of those first the one that undoes least, then the widest.
What is undone while still needed is done again.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgasec.mdp.layout import LEAKED, NOWHERE
from fpgasec.mdp.table import Task
from fpgasec.search.general.conditions import Literal
from fpgasec.search.general.operators import Operator
from fpgasec.search.general.relaxation import FREE, NO_PLACE, TRUE, Relaxation, Rule
from fpgasec.search.incumbent import Working

_MOST_REPEATS = 4
# Beside a reload's harm, which is the number of products that it undoes.
_EARLY_SEND_HARM, _PARTIAL_STEP_HARM = 0.5, 0.7
_Step = tuple[int, int]
"""A label and, for a send, its destination. Labels below 0 stand for actions outside the plan."""


@dataclass(slots=True, eq=False)
class _Product:
    """A literal that holds, or a copy that is in a place, once a step has been made or from the start."""

    step: _Step | None
    needs: list["_Product"] = field(default_factory=list)
    literal: Literal | None = None
    place: int = NO_PLACE
    is_there: bool = False
    leaks_to_come: int = 0
    """How many leaks, each of which some guard waits for, lie between it and the goal at most."""

    def is_undone_by(self, operator: Operator) -> bool:
        if self.literal is None:
            return operator.moves.get(self.place) == NOWHERE
        variable, values = self.literal
        cases = operator.assigns.get(variable, ())
        return any(not result & values for result, _ in cases)


class Schedule(NamedTuple):
    steps: list[Operator]
    spoilers: list[int]
    """The labels of the reloads that undid something which was still needed."""


def schedule(relaxation: Relaxation, rules: Sequence[Rule], ends: Iterable[int]) -> Working[Schedule]:
    """The steps that derive the atoms in `ends`. In `rules`, each comes after those for its premises."""
    operators: dict[_Step, Operator] = {}
    products, sources = _products(relaxation, rules, operators)
    goals = [product for end in ends for product in sources[end]]
    for product in reversed(products):
        for need in product.needs:
            need.leaks_to_come = max(need.leaks_to_come, product.leaks_to_come + (need.place == LEAKED))
    play = _Play(relaxation.task, operators)
    while len(play.made.steps) < _MOST_REPEATS * len(products) and not all(goal.is_there for goal in goals):
        yield len(products)
        wanted = _wanted(goals)
        by_step: defaultdict[_Step, list[_Product]] = defaultdict(list)
        for product in products:
            if product in wanted and not product.is_there and product.step:
                by_step[product.step].append(product)
        if not play.make_harmless_steps(by_step):
            in_use = [product for product in products if product.is_there and product in wanted]
            if not (yield from play.make_least_harmful_step(by_step, in_use, products)):
                break
    return play.made


class _Play:
    """The steps so far. Its methods get the products that each step would make, and say if they made one."""

    def __init__(self, task: Task, operators: Mapping[_Step, Operator]) -> None:
        self.task, self.operators, self.made = task, operators, Schedule([], [])
        self._state, self._played = task.start, 0

    def make_harmless_steps(self, by_step: Mapping[_Step, list[_Product]]) -> bool:
        count = len(self.made.steps)
        for step, group in by_step.items():
            soonest = max(product.leaks_to_come for product in group)
            due = (product for product in group if product.leaks_to_come == soonest)
            if not _is_reload(self.operators[step]) and all(map(_is_ready, due)):
                self.made.steps.append(self.operators[step])
                for product in filter(_is_ready, group):
                    product.is_there = True
        return len(self.made.steps) > count

    def make_least_harmful_step(
        self, by_step: Mapping[_Step, list[_Product]], in_use: list[_Product], products: list[_Product]
    ) -> Working[bool]:
        self._catch_up()
        harm, rank = dict[_Step, float](), dict[_Step, tuple[float, int]]()
        for step, group in by_step.items():
            if any(map(self._can_make, group)):
                operator = self.operators[step]
                undone = (each.is_undone_by(operator) for each in in_use)
                harm[step] = sum(undone) if _is_reload(operator) else _EARLY_SEND_HARM
                is_partial = not all(map(self._can_make, group))
                rank[step] = harm[step] + _PARTIAL_STEP_HARM * is_partial, -len(operator.assigns)
                yield len(in_use) // 2
        if not rank:
            return False
        operator = self.operators[step := min(rank, key=rank.__getitem__)]
        ready = list(filter(self._can_make, by_step[step]))
        self.made.steps.append(operator)
        if harm[step] >= 1 and step[0] > 0:
            self.made.spoilers.append(step[0])
        for product in products if _is_reload(operator) else ():
            product.is_there &= not product.is_undone_by(operator)
        for product in ready:
            product.is_there = True
        return True

    def _catch_up(self) -> None:
        for step in self.made.steps[self._played :]:
            if self.task.applies(step.action, self._state):
                self._state = self.task.mdp.successor(self._state, step.action)
        self._played = len(self.made.steps)

    def _can_make(self, product: _Product) -> bool:
        """A copy can be taken or sent by whichever module is there, not just by the plan's."""
        missing = [need for need in product.needs if not need.is_there]
        return not missing or (
            product.step is not None
            and product.literal is None
            and all(need.literal for need in missing)
            and self.task.applies(self.operators[product.step].action, self._state)
        )


def _is_reload(operator: Operator) -> bool:
    return bool(operator.assigns and operator.moves)


def _is_ready(product: _Product) -> bool:
    return all(need.is_there for need in product.needs)


def _wanted(goals: list[_Product]) -> set[_Product]:
    """The goals, and what those that are not there need."""
    wanted, waiting = set(goals), list(goals)
    while waiting:
        if not (product := waiting.pop()).is_there:
            waiting += (need for need in product.needs if need not in wanted)
            wanted.update(product.needs)
    return wanted


def _restorer(relaxation: Relaxation, literal: Literal) -> Operator | None:
    """The narrowest operator without a guard that makes the literal true again."""
    variable, values = literal
    fitting = (
        operator
        for operator in relaxation.assigners[variable]
        if not any(operator.guard) and any(result & values for result, _ in operator.assigns[variable])
    )
    return min(fitting, key=lambda operator: (len(operator.assigns), operator.cost), default=None)


def _products(
    relaxation: Relaxation, rules: Sequence[Rule], operators: dict[_Step, Operator]
) -> tuple[list[_Product], dict[int, list[_Product]]]:
    """The products in order, and those that each atom stands for. It also fills in `operators`."""
    products: list[_Product] = []
    sources: dict[int, list[_Product]] = {TRUE: []}
    into_hub: dict[int, int] = {}
    for rule in rules:
        sources[rule.conclusion] = needs = [each for atom in rule.premises for each in sources[atom]]
        literal, place = (
            relaxation.literal_of.get(rule.conclusion),
            relaxation.place_of.get(rule.conclusion, NO_PLACE),
        )
        label = rule.label or into_hub.get(rule.copy, FREE)
        if operator := relaxation.labels[label]:
            if operator.fan and place not in operator.fan:
                into_hub[rule.conclusion] = label
                continue
            step = label, place if operator.fan else NO_PLACE
            operators[step] = operator.towards(place) if operator.fan else operator
            products.append(_Product(step, needs, literal, place))
        elif literal and rule.premises == (TRUE,):
            restorer = _restorer(relaxation, literal)
            products.append(
                _Product((-1 - restorer.action, NO_PLACE) if restorer else None, [], literal, is_there=True)
            )
            if restorer:
                operators[-1 - restorer.action, NO_PLACE] = restorer
        else:
            continue
        sources[rule.conclusion] = products[-1:]
    return products, sources
