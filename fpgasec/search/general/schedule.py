"""Puts the steps of a relaxed plan in an order that is likely to be an attack. Only replay can tell.

A step waits until all its rules are ready, so that copies share a send and bitstreams a reload; but a
key waits for no other copy. Reloads go last, and of those first the one that undoes least, then the widest.
What is undone while still needed is done again.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fpgasec.mdp.layout import LEAKED, NOWHERE
from fpgasec.search.general.conditions import Literal
from fpgasec.search.general.operators import Operator
from fpgasec.search.general.relaxation import FREE, NO_PLACE, TRUE, Relaxation, Rule
from fpgasec.search.incumbent import Working

_MOST_REPEATS = 4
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
    task, made = relaxation.task, Schedule([], [])
    state, played = task.start, 0

    def is_ready(product: _Product) -> bool:
        """A copy can be taken or sent by whichever module is there, not just by the plan's."""
        missing = [need for need in product.needs if not need.is_there]
        return not missing or (
            product.step is not None
            and product.literal is None
            and all(need.literal for need in missing)
            and task.applies(operators[product.step].action, state)
        )

    while len(made.steps) < _MOST_REPEATS * len(products) and not all(goal.is_there for goal in goals):
        yield len(products)
        wanted, count = _wanted(goals), len(made.steps)
        by_step: defaultdict[_Step, list[_Product]] = defaultdict(list)
        for product in products:
            if product in wanted and not product.is_there and product.step:
                by_step[product.step].append(product)
        for step, group in by_step.items():
            soonest = max(product.leaks_to_come for product in group)
            if not _is_reload(operators[step]) and all(
                _is_ready(product) for product in group if product.leaks_to_come == soonest
            ):
                made.steps.append(operators[step])
                for product in filter(_is_ready, group):
                    product.is_there = True
        if len(made.steps) > count:
            continue
        for action in (each.action for each in made.steps[played:]):
            state = task.mdp.successor(state, action) if task.applies(action, state) else state
        played = count
        in_use = [product for product in products if product.is_there and product in wanted]
        harm: dict[_Step, float] = {}
        for step, group in by_step.items():
            if any(map(is_ready, group)):
                operator = operators[step]
                harm[step] = (
                    sum(each.is_undone_by(operator) for each in in_use) if _is_reload(operator) else 0.5
                )
                yield len(in_use) // 2
        if not harm:
            break
        step = min(
            harm,
            key=lambda step: (
                harm[step] + 0.7 * (not all(map(is_ready, by_step[step]))),
                -len(operators[step].assigns),
            ),
        )
        ready = list(filter(is_ready, by_step[step]))
        made.steps.append(operators[step])
        made.spoilers.extend(step[:1] if harm[step] >= 1 and step[0] > 0 else ())
        for product in products if _is_reload(operators[step]) else ():
            product.is_there &= not product.is_undone_by(operators[step])
        for product in ready:
            product.is_there = True
    return made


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
