"""One scenario as a PDDL domain and problem, with whole-number action costs."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from fpgasec.exchange.identifiers import Identifiers, comment, heading
from fpgasec.exchange.strips import Literals, Strips, task_to_strips
from fpgasec.mdp.table import Task

# Fast Downward keeps the cost of a path in a signed field of 30 bits.
_LARGEST_PLAN_COST = 2**29 - 1
_FLOAT_NOISE = 1e-12


class Scale(NamedTuple):
    """Costs are multiplied by 10 ** `exponent`. Rounding then moves none by more than `error`, unscaled."""

    exponent: int
    error: float

    def __str__(self) -> str:
        return str(10**self.exponent) if 0 <= self.exponent <= 15 else f"1e{self.exponent}"

    def whole(self, cost: float) -> int:
        return round(Fraction(cost) * Fraction(10) ** self.exponent)

    def unscaled(self, whole: int) -> float:
        return float(whole / Fraction(10) ** self.exponent)


class Pddl(NamedTuple):
    domain: str
    problem: str
    scale: Scale


def task_to_pddl(task: Task) -> Pddl:
    strips, name = task_to_strips(task), Identifiers()
    # Room for a plan that makes a round trip through every slot for each target, all at the dearest cost.
    length = (len(task.scenario.goal.targets) + 1) * (2 * len(task.mdp.design.slots) + 4)
    scale = _choose_scale(
        {step.cost for step in strips.steps if step.cost}, max(1, _LARGEST_PLAN_COST // length)
    )
    header = [f"; {line}".rstrip() for line in _header(task, scale)]
    domain, problem = _domain(strips, scale, name), _problem(strips, name)
    return Pddl("\n".join([*header, *domain, ""]), "\n".join([*header, *problem, ""]), scale)


def _choose_scale(costs: set[float], ceiling: int) -> Scale:
    """The least power of ten from 1 up that makes all costs whole, or else the greatest that fits."""
    greatest = math.floor(math.log10(ceiling) - math.log10(max(costs, default=1)))
    least = max(0, math.floor(-math.log10(min(costs, default=1))))
    for exponent in range(min(least, greatest), greatest + 1):
        scale = Scale(exponent, 0)
        errors = {cost: abs(scale.unscaled(scale.whole(cost)) - cost) for cost in costs}
        if all(error <= cost * _FLOAT_NOISE for cost, error in errors.items()):
            return scale
    return Scale(greatest, max(errors.values()))


def _header(task: Task, scale: Scale) -> Iterator[str]:
    yield heading(task)
    yield "An action costs cost / success, times the scale. Divide a plan's cost by the scale."
    yield f"scale: {scale}"
    yield f"rounding: at most {scale.error!r} an action, unscaled" if scale.error else "rounding: none"
    yield "The state has which secrets are taken and which slots carry any, not where each copy is."
    yield "That leaves the cheapest cost as it is. Actions that cost 0 may be bookkeeping."


def _domain(strips: Strips, scale: Scale, name: Identifiers) -> Iterator[str]:
    yield "(define (domain fpgasec)"
    yield "  (:requirements :strips :negative-preconditions :action-costs)"
    yield "  (:predicates"
    yield from (f"    ({name(atom)})" for atom in strips.atoms)
    yield "  )"
    yield "  (:functions (total-cost) - number)"
    seen: Counter[str] = Counter()
    for step in strips.steps:
        seen[step.name] += 1
        variant = f"-{seen[step.name]}" if seen[step.name] > 1 else ""
        yield ""
        yield f"  ; {comment(step.name)}"
        yield f"  (:action {name(step.name)}{variant}"
        yield "    :parameters ()"
        yield f"    :precondition (and{_spelt(step.needs, name)})"
        yield f"    :effect (and{_spelt(step.makes, name)} (increase (total-cost) {scale.whole(step.cost)})))"
    yield ")"


def _problem(strips: Strips, name: Identifiers) -> Iterator[str]:
    yield "(define (problem attack)"
    yield "  (:domain fpgasec)"
    yield f"  (:init{_spelt(dict.fromkeys(strips.start, True), name)} (= (total-cost) 0))"
    yield f"  (:goal (and{_spelt(strips.goal, name)}))"
    yield "  (:metric minimize (total-cost))"
    yield ")"


def _spelt(literals: Literals, name: Identifiers) -> str:
    return "".join(
        f" ({name(atom)})" if truth else f" (not ({name(atom)}))" for atom, truth in literals.items()
    )
