"""One scenario as a PDDL domain and problem, with whole-number action costs."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from fpgasec.exchange.identifiers import Identifiers, comment, within_limit
from fpgasec.exchange.planning import Literals, PlanningTask, Step, planning_task
from fpgasec.mdp.table import Task
from fpgasec.mdp.templates import source_template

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
    planning = planning_task(task)
    speller, scale = _Speller(planning), choose_scale(task, planning)
    actions = within_limit(task, speller.actions(planning.steps), lambda each: len(each[2]) + len(each[3]))
    template = source_template("fpgasec.exchange", "pddl.jinja", comment=comment)
    macros = vars(template.make_module({"task": task, "scale": scale}))
    problem = macros["problem"](speller.true(planning.start), speller.test(planning.goal))
    return Pddl(macros["domain"](speller.atoms, actions), problem, scale)


def choose_scale(task: Task, planning: PlanningTask) -> Scale:
    """The least power of ten from 1 up that makes all costs whole, or else the greatest that fits."""
    costs = {step.cost for step in planning.steps if step.cost}
    # Room for a plan that makes a round trip through every slot for each target, all at the dearest cost.
    length = (len(task.scenario.goal.targets) + 1) * (2 * len(task.mdp.design.slots) + 4)
    ceiling = max(1, _LARGEST_PLAN_COST // length)
    greatest = math.floor(math.log10(ceiling) - math.log10(max(costs, default=1)))
    least = max(0, math.floor(-math.log10(min(costs, default=1))))
    for exponent in range(min(least, greatest), greatest + 1):
        scale = Scale(exponent, 0)
        errors = {cost: abs(scale.unscaled(scale.whole(cost)) - cost) for cost in costs}
        if all(error <= cost * _FLOAT_NOISE for cost, error in errors.items()):
            return scale
    return Scale(greatest, max(errors.values()))


class _Speller:
    """Each value of a variable but False is an atom, and setting one deletes the others."""

    def __init__(self, planning: PlanningTask) -> None:
        self.name = Identifiers()
        self.atoms = {
            each: {value: f"({self.name(each if value is True else value)})" for value in values if value}
            for each, values in planning.domains().items()
        }

    def true(self, literals: Literals) -> list[str]:
        return [self.atoms[variable][value] for variable, value in literals.items() if value]

    def false(self, literals: Literals) -> list[str]:
        atoms = ((each, *atom) for each in literals for atom in self.atoms[each].items())
        return [f"(not {atom})" for each, value, atom in atoms if value != literals[each]]

    def test(self, literals: Literals) -> list[str]:
        return self.true(literals) + self.false({each: False for each in literals if not literals[each]})

    def actions(self, steps: list[Step]) -> Iterator[tuple[Step, str, list[str], list[str]]]:
        seen: Counter[str] = Counter()
        for step in steps:
            seen[step.name] += 1
            name = self.name(step.name) + (f"-{seen[step.name]}" if seen[step.name] > 1 else "")
            yield step, name, self.test(step.needs), self.true(step.makes) + self.false(step.makes)
