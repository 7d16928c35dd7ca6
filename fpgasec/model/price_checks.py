"""Whether costs and successes stay in range as rules pile up, whatever their distributions draw."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fpgasec.model.arithmetic import DEFAULT, operate
from fpgasec.model.design import Design
from fpgasec.model.distributions import never_draws_zero, value_range
from fpgasec.model.pricing import ROUNDING, hindering_rules
from fpgasec.model.rules import COST_RANGE, SUCCESS_RANGE
from fpgasec.model.scenario import Rule, Scenario, is_below
from fpgasec.syntax.diagnostics import ModelError, Note, quoted
from fpgasec.syntax.limits import MAX_EXPECTED_COST
from fpgasec.syntax.log import Log


class _Range(NamedTuple):
    low: float
    median: float
    high: float
    only_nears_zero: bool = False
    rule: Rule | None = None
    """The last one to change it."""


_START = _Range(DEFAULT, DEFAULT, DEFAULT)
_Column = dict[int, _Range | None]
"""By action. None once a mistake in it is reported, until an `=` gives it a new value."""


def check_prices(
    design: Design, scenario: Scenario, rules: Iterable[Rule], values: Mapping[Rule, float] | None = None
) -> None:
    """Raise `ModelError` unless `pricing.price` can be given these rules and values."""
    log = Log()
    prices = _Ranges(design, scenario, log)
    for rule in rules:
        prices.apply(rule, rule.actions, values.get(rule) if values else None)
    prices.check_expected_costs()
    if log.errors:
        raise ModelError(log.diagnostics)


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
        self.order: dict[Rule | None, int] = {None: -1}

    def apply(self, rule: Rule, actions: Sequence[int], value: float | None = None) -> None:
        column = self.columns.get(rule.verb)
        if column is None:
            return
        self.order[rule] = len(self.order)
        if rule.operator == "=":
            column.update(dict.fromkeys(actions, self.checked(rule, value, _START, actions)))
            return
        groups: dict[_Range | None, list[int]] = {}
        for action in actions:
            groups.setdefault(column.get(action, _START), []).append(action)
        for before, alike in groups.items():
            column.update(dict.fromkeys(alike, before and self.checked(rule, value, before, alike)))

    def checked(
        self, rule: Rule, value: float | None, before: _Range, actions: Sequence[int]
    ) -> _Range | None:
        after = _after(before, rule, value)
        factor = rule.value if value is None else value
        if rule.verb == "cost":
            is_above_zero = after.low > 0 or (after.low == 0 and after.only_nears_zero and after.median > 0)
            is_finite = math.isfinite(after.median if after.high == before.high == math.inf else after.high)
            if is_above_zero and (is_finite or rule.distribution):
                return after
            bound, worst = COST_RANGE, after.high if is_above_zero else after.low
        elif after.median == 0 and before.median > 0 and rule.operator == "*=" and factor > 0:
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
        costs, successes = self.columns["cost"], self.columns["success"]
        pairs = {
            (costs.get(action, _START), successes.get(action, _START)): action
            for action in sorted(costs.keys() | successes.keys(), reverse=True)
        }
        for (cost, success), action in pairs.items():
            if cost is None or success is None or success.median == 0:
                continue
            # Where draws have no bound the median stands for them, and a sweep checks each draw.
            dearest = cost.high if math.isfinite(cost.high) else cost.median
            if is_below(MAX_EXPECTED_COST, dearest / (success.low or success.median)):
                other, last = sorted((cost.rule, success.rule), key=self.order.__getitem__)
                assert last is not None
                name = quoted(self.design.actions[action].name)
                message = f"in `{self.scenario.name}`{condition}, cost / success of {name} is above 1e100"
                notes = [Note("this rule counts too", other.span)] if other else []
                self.log.error("range", f"{message}; to rule an action out, use `deny`", last.span, *notes)


def _after(before: _Range, rule: Rule, value: float | None) -> _Range:
    if value is None and rule.distribution:
        low, high = value_range(rule.distribution)
        return _Range(low, rule.value, high, never_draws_zero(rule.distribution), rule)
    value = rule.value if value is None else value
    low, median, high = (operate(rule.operator, each, value) for each in before[:3])
    if rule.operator == "+=" and math.isclose(before.low, -value, rel_tol=ROUNDING):
        low = 0.0
    return _Range(low, median, high, before.only_nears_zero and rule.operator != "=", rule)
