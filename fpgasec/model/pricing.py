"""What each action costs and how often it succeeds, once a scenario's rules have acted."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from fpgasec.model.arithmetic import DEFAULT, operate
from fpgasec.model.design import Design
from fpgasec.model.scenario import Rule, Scenario

# How far rounding can take a result from the 0 or 1 that it is on paper, as in 10% * 3 * 10/3.
ROUNDING = 1e-15


class Prices(Struct):
    """One entry an action."""

    cost: list[float]
    success: list[float]
    denied: list[bool]

    @classmethod
    def default(cls, actions: int) -> "Prices":
        return cls([DEFAULT] * actions, [DEFAULT] * actions, [False] * actions)

    def apply(self, rule: Rule, value: float) -> None:
        if rule.verb in ("deny", "allow"):
            for action in rule.actions:
                self.denied[action] = rule.verb == "deny"
            return
        column = self.cost if rule.verb == "cost" else self.success
        for action in rule.actions:
            column[action] = operate(rule.operator, column[action], value)
            if rule.verb == "success" and 1 < column[action] <= 1 + ROUNDING:
                column[action] = 1.0


def rules_in_force(design: Design, scenario: Scenario, extra_mitigations: Iterable[int] = ()) -> list[Rule]:
    """The scenario's own rules, then those of its mitigations."""
    in_place = {application.mitigation for application in scenario.applied}.union(extra_mitigations)
    return [*scenario.rules, *hindering_rules(design, in_place)]


def hindering_rules(design: Design, mitigations: Iterable[int]) -> list[Rule]:
    """The rules of some mitigations, with every `*=` before any `+=`."""
    rules = (rule for index in sorted(mitigations) for rule in design.mitigations[index].rules)
    return sorted(rules, key=lambda rule: rule.operator == "+=")


def price(design: Design, rules: Iterable[Rule], values: Mapping[Rule, float] | None = None) -> Prices:
    """Apply rules in order. `values` stands in for the numbers of some of them."""
    prices = Prices.default(len(design.actions))
    for rule in rules:
        prices.apply(rule, values.get(rule, rule.value) if values else rule.value)
    return prices
