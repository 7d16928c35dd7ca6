"""One rule's number as a parameter x. Every expected cost is linear in x, and rises with it.

For a `cost` rule x is the number itself, and for a `success` rule its reciprocal.
"""

import math

import numpy as np

from fpgasec.model.arithmetic import Linear, expected_cost, linear_stages
from fpgasec.model.pricing import Prices
from fpgasec.model.scenario import Rule
from fpgasec.studies.price_classes import Floats, PriceClasses

_NEGLIGIBLE = 1e-12
"""A thousand steps at this share of the least cost are within the tolerance for equal costs."""


class Parameter:
    def __init__(self, rule: Rule, classes: PriceClasses, prices: Prices, in_mitigation: bool) -> None:
        """`prices` are those of the classes. A mitigation's number goes no further than having no effect."""
        self.rule = rule
        self.terms: dict[int, Linear] = {}
        """The expected cost of each price class that depends on x."""
        limits = [(0.0 if rule.operator == "+=" else 1.0) if in_mitigation else -math.inf]
        for each in classes.narrowed[rule].actions:
            stages = list(linear_stages(classes.rules_of[each], rule))
            success, denied = prices.success[each], prices.denied[each]
            if rule.verb == "cost":
                limits += (-stage.constant / stage.factor for stage in stages if stage.factor)
                term = Linear(*(expected_cost(part, success, denied) for part in stages[-1]))
            else:
                limits += (stage.factor for stage in stages)
                term = Linear(0.0, expected_cost(prices.cost[each], stages[-1].factor, denied))
            if 0 < term.factor < math.inf:
                self.terms[each] = term
        self.least = max(limits) + 0.0
        """The least valid x. Adding 0 turns -0 into 0."""

    def convert(self, number: float) -> float:
        """From the rule's number to x, or back."""
        if self.rule.verb == "cost":
            return number
        return 1 / number if number else math.inf

    def costs(self, others: Floats, x: float) -> Floats:
        """The classes' costs at x. `others` has those that do not depend on it."""
        costs = others.copy()
        for price_class, (constant, factor) in self.terms.items():
            cost = constant + factor * x
            costs[price_class] = 0.0 if cost < _NEGLIGIBLE * abs(constant) else cost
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
