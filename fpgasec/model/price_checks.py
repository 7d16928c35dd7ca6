"""Whether costs and successes stay in range as rules pile up, whatever their distributions draw."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from fpgasec.model.arithmetic import DEFAULT, operate
from fpgasec.model.design import Design
from fpgasec.model.distributions import never_draws_zero, value_range
from fpgasec.model.pricing import ROUNDING, hindering_rules
from fpgasec.model.rules import COST_RANGE, SUCCESS_RANGE
from fpgasec.model.scenario import Rule, Scenario, is_below
from fpgasec.syntax.diagnostics import Note, quoted
from fpgasec.syntax.limits import MAX_EXPECTED_COST
from fpgasec.syntax.log import Log, raising


class _Range(NamedTuple):
    low: float
    median: float
    high: float
    only_nears_zero: bool = False
    rule: Rule | None = None
    """The last one to change it."""

    @property
    def dearest(self) -> float:
        """Where draws have no bound the median stands for them, and a sweep checks each draw."""
        return self.high if math.isfinite(self.high) else self.median

    @property
    def rarest(self) -> float:
        """An action that never succeeds is not available, and so never too dear."""
        return (self.low or self.median) if self.median else math.inf


_START = _Range(DEFAULT, DEFAULT, DEFAULT)
_Column = dict[int, _Range | None]
"""By action. None once a mistake in it is reported, until an `=` gives it a new value."""


def check_prices(
    design: Design, scenario: Scenario, rules: Iterable[Rule], values: Mapping[Rule, float] | None = None
) -> None:
    """Raise `ModelError` unless `pricing.price` can be given these rules and values."""
    with raising() as log:
        prices = _Ranges(design, scenario, log)
        for rule in rules:
            varied = (
                replace(rule, value=values[rule], distribution=None) if values and rule in values else rule
            )
            prices.apply(varied, rule.actions)
        prices.check_expected_costs()


def check_scenario_prices(
    design: Design, scenarios: Sequence[tuple[Scenario, Scenario | None]], log: Log
) -> None:
    """Check each scenario as it stands, and with any further mitigations that could be tried.

    Each comes with its parent, which must be among them. An action that its own rules do not price is as it
    is in the parent, or in any other scenario that never prices it, and is checked only once.
    """
    # Mitigations only hinder, so all of them together are the worst case, but for a factor of 0:
    # that would hide what the others do to the action.
    hindering = [rule for rule in hindering_rules(design, range(len(design.mitigations))) if rule.value]
    unchecked = _priced_by(hindering)
    for scenario, parent in scenarios:
        actions = _priced_by(scenario.rules[len(parent.rules) if parent else 0 :])
        if parent is None:
            actions, unchecked = actions | unchecked, actions & unchecked
        prices = _Ranges(design, scenario, log)
        for rule in (*scenario.rules, *hindering):
            if shared := actions.intersection(rule.actions):
                prices.apply(rule, sorted(shared))
        has_others = len(scenario.applied) < len(design.mitigations)
        prices.check_expected_costs(" with every mitigation in place" if has_others else "")


def _priced_by(rules: Iterable[Rule]) -> set[int]:
    return set[int]().union(*(rule.actions for rule in rules if rule.verb in ("cost", "success")))


class _Ranges:
    def __init__(self, design: Design, scenario: Scenario, log: Log) -> None:
        self.design = design
        self.scenario = scenario
        self.log = log
        self.columns: dict[str, _Column] = {"cost": {}, "success": {}}
        self.reached = {"cost": [_START], "success": [_START]}
        """Each range that some action has had."""
        self.order: dict[Rule | None, int] = {None: -1}

    def apply(self, rule: Rule, actions: Sequence[int]) -> None:
        column = self.columns.get(rule.verb)
        if column is None:
            return
        self.order[rule] = len(self.order)
        if rule.operator == "=":
            column.update(dict.fromkeys(actions, self.checked(rule, _START, actions)))
            return
        groups: dict[_Range | None, list[int]] = {}
        for action in actions:
            groups.setdefault(column.get(action, _START), []).append(action)
        for before, alike in groups.items():
            column.update(dict.fromkeys(alike, before and self.checked(rule, before, alike)))

    def checked(self, rule: Rule, before: _Range, actions: Sequence[int]) -> _Range | None:
        after = _after(before, rule)
        self.reached[rule.verb].append(after)
        if rule.verb == "cost":
            is_above_zero = after.low > 0 or (after.low == 0 and after.only_nears_zero and after.median > 0)
            is_finite = math.isfinite(after.median if after.high == before.high == math.inf else after.high)
            if is_above_zero and (is_finite or rule.distribution):
                return after
            bound, worst = COST_RANGE, after.high if is_above_zero else after.low
        elif after.median == 0 and before.median > 0 and rule.operator == "*=" and rule.value > 0:
            bound, worst = "a success must not be too small to tell from 0", 0.0
        elif after.low >= 0 and after.high <= 1 + ROUNDING:
            return after
        else:
            bound, worst = SUCCESS_RANGE, after.high if after.low >= 0 else after.low
        becomes = "becomes" if after.low == after.high else "can become"
        subject = f"that of {quoted(self.design.actions[actions[0]].name)}"
        message = f"{bound}, but in {quoted(self.scenario.name)} {subject} {becomes} {worst:.12g} here"
        notes = [Note("the value before comes from here", before.rule.span)] if before.rule else []
        self.log.error("range", message, rule.span, *notes)
        return None

    def check_expected_costs(self, condition: str = "") -> None:
        dearest = max(cost.dearest for cost in self.reached["cost"])
        if dearest <= MAX_EXPECTED_COST * min(success.rarest for success in self.reached["success"]):
            return
        costs, successes = self.columns["cost"], self.columns["success"]
        pairs = {
            (costs.get(action, _START), successes.get(action, _START)): action
            for action in sorted(costs.keys() | successes.keys(), reverse=True)
        }
        for (cost, success), action in pairs.items():
            if cost and success and is_below(MAX_EXPECTED_COST, cost.dearest / success.rarest):
                other, last = sorted((cost.rule, success.rule), key=self.order.__getitem__)
                assert last is not None
                name = quoted(self.design.actions[action].name)
                message = f"in `{self.scenario.name}`{condition}, cost / success of {name} is above 1e100"
                notes = [Note("this rule counts too", other.span)] if other else []
                self.log.error("range", f"{message}; to rule an action out, use `deny`", last.span, *notes)


def _after(before: _Range, rule: Rule) -> _Range:
    if rule.distribution:
        low, high = value_range(rule.distribution)
        return _Range(low, rule.value, high, never_draws_zero(rule.distribution), rule)
    low, median, high = (operate(rule.operator, each, rule.value) for each in before[:3])
    if rule.operator == "+=" and math.isclose(before.low, -rule.value, rel_tol=ROUNDING):
        low = 0.0
    return _Range(low, median, high, before.only_nears_zero and rule.operator != "=", rule)
