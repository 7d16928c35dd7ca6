"""One rule's number as a parameter x. Every expected cost is linear in x, and rises with it.

For a `cost` rule x is the number itself, and for a `success` rule its reciprocal.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fpgasec.model.arithmetic import Linear, expected_cost, linear_stages
from fpgasec.model.pricing import Prices
from fpgasec.model.scenario import Rule
from fpgasec.studies.price_classes import Floats, PriceClasses

_NEGLIGIBLE = 1e-12
"""A thousand steps at this share of the least cost are within the tolerance for equal costs."""


@dataclass(frozen=True, slots=True)
class Parameter:
    """`terms` has the expected cost of each price class that depends on x. Valid values start at `least`."""

    rule: Rule
    terms: Mapping[int, Linear]
    least: float

    def convert(self, number: float) -> float:
        """From the rule's number to x, or back."""
        if self.rule.verb == "cost":
            return number
        return 1 / number if number else math.inf

    def costs(self, others: Floats, x: float) -> Floats:
        """The classes' costs at x. `others` has those that do not depend on it."""
        costs = others.copy()
        for group, (constant, factor) in self.terms.items():
            cost = constant + factor * x
            costs[group] = 0.0 if cost < _NEGLIGIBLE * abs(constant) else cost
        return costs

    def slopes(self, others: Floats) -> Floats:
        """Costs under which the cheapest attack is the one whose cost rises least with x."""
        slopes = np.where(np.isinf(others), math.inf, 0.0)
        slopes[list(self.terms)] = [term.factor for term in self.terms.values()]
        return slopes


def above_zero(costs: Floats) -> Floats:
    """The costs with a negligible one in place of each 0, which a search does not take."""
    priced = costs[(costs > 0) & (costs < math.inf)]
    return np.maximum(costs, max(_NEGLIGIBLE * (priced.min() if len(priced) else 1.0), math.ulp(0.0)))


def parameter_of(rule: Rule, classes: PriceClasses, prices: Prices, in_mitigation: bool) -> Parameter:
    """`prices` are those of the classes. A mitigation's number goes no further than having no effect."""
    least = (0.0 if rule.operator == "+=" else 1.0) if in_mitigation else -math.inf
    terms = {}
    for group in classes.narrowed[rule].actions:
        stages = list(linear_stages(classes.rules_of[group], rule))
        (constant, factor), success, denied = stages[-1], prices.success[group], prices.denied[group]
        if rule.verb == "cost":
            least = max([least, *(-stage.constant / stage.factor for stage in stages if stage.factor)])
            term = Linear(expected_cost(constant, success, denied), expected_cost(factor, success, denied))
        else:
            least = max([least, *(stage.factor for stage in stages)])
            term = Linear(0.0, expected_cost(prices.cost[group], factor, denied))
        if 0 < term.factor < math.inf:
            terms[group] = term
    return Parameter(rule, terms, least + 0.0)
