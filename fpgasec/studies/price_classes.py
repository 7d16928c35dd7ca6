"""Actions that the same rules select have the same price, whatever numbers those rules have."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpgasec.model.arithmetic import DEFAULT, expected_cost, operate
from fpgasec.model.pricing import Prices
from fpgasec.model.scenario import Rule

Floats = NDArray[np.float64]


class PriceClasses:
    """Prices one action of each such class in place of them all."""

    def __init__(self, actions: int, rules: Sequence[Rule]) -> None:
        selecting: list[list[Rule]] = [[] for _ in range(actions)]
        for rule in rules:
            for action in rule.actions:
                selecting[action].append(rule)
        numbers: dict[tuple[Rule, ...], int] = {}
        classes = [numbers.setdefault(tuple(each), len(numbers)) for each in selecting]
        self.class_of = np.array(classes)
        self.rules_of = list(numbers)
        """By class, the rules that select it, in order."""
        self.narrowed = {
            rule: replace(rule, actions=tuple({classes[action] for action in rule.actions})) for rule in rules
        }
        """Each rule, with classes in place of its actions."""

    def by_action(self, costs: Floats) -> Floats:
        """From one figure for each class to one for each action."""
        return costs.take(self.class_of)

    def prices(self, rules: Iterable[Rule]) -> Prices:
        """By class, under some of the rules."""
        prices = Prices.default(len(self.rules_of))
        for rule in rules:
            prices.apply(self.narrowed[rule], rule.value)
        return prices

    def costs(self, rules: Iterable[Rule]) -> Floats:
        """The expected cost of each class, under some of the rules."""
        prices = self.prices(rules)
        return np.array(list(map(expected_cost, prices.cost, prices.success, prices.denied)))

    def costs_in_draws(self, draws: int, values: Mapping[Rule, Sequence[float]]) -> Floats:
        """The expected cost of each class (a column) in each draw of some rules' numbers (a row)."""
        shape = draws, len(self.rules_of)
        tables: dict[str, Any] = {verb: np.full(shape, DEFAULT) for verb in ("cost", "success")}
        with np.errstate(all="ignore"):
            for rule, narrowed in self.narrowed.items():
                if rule.verb in tables:
                    table, classes = tables[rule.verb], list(narrowed.actions)
                    numbers: Any = np.array(values.get(rule, [rule.value]))[:, None]
                    table[:, classes] = operate(rule.operator, table[:, classes], numbers)
            is_closed = (tables["success"] == 0) | self.prices(self.narrowed).denied
            return np.where(is_closed, math.inf, tables["cost"] / np.minimum(tables["success"], 1.0))
