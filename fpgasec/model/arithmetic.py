"""The arithmetic of rules. Whatever prices an action, bounds a price or varies one builds on `operate`.

Each function that takes `rules` takes those that select one action, in the order in which they act.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, assert_never

from fpgasec.model.scenario import Operator, Rule

DEFAULT = 1.0
"""The cost, and the success, of an action that no rule prices."""


def operate(operator: Operator, before: float, number: float) -> float:
    """A cost or a success after a rule with this operator and number. Sweeps pass arrays of them."""
    match operator:
        case "=":
            return number
        case "+=":
            return before + number
        case "*=":
            return before * number
        case _:
            assert_never(operator)


def expected_cost(cost: float, success: float, denied: bool = False) -> float:
    """What repeating an action until it succeeds costs on average. Infinite if it is not available."""
    return cost / success if success and not denied else math.inf


def in_effect(rules: Sequence[Rule], *verbs: str) -> tuple[Rule, ...]:
    """The rules with these verbs that still count: the last `=`, `~`, `deny` or `allow`, and all after it."""
    chosen = [rule for rule in rules if rule.verb in verbs]
    return tuple(chosen[max((at for at, rule in enumerate(chosen) if rule.operator == "="), default=0) :])


def value_of(rules: Iterable[Rule], verb: Literal["cost", "success"], start: float = DEFAULT) -> float:
    """The cost or the success that these rules give an action."""
    for rule in rules:
        if rule.verb == verb:
            start = operate(rule.operator, start, rule.value)
    return start


class Linear(NamedTuple):
    """`constant + factor * x`."""

    constant: float
    factor: float


def linear_stages(rules: Iterable[Rule], varied: Rule) -> Iterator[Linear]:
    """The value after each rule with the verb of `varied`, as a function of the number x of `varied`."""
    constant, factor = DEFAULT, 0.0
    for rule in rules:
        if rule.verb == varied.verb:
            number = Linear(0.0, 1.0) if rule is varied else Linear(rule.value, 0.0)
            if rule.operator == "*=":
                # The product rule. Only one side depends on x, so the result stays linear.
                factor = factor * number.constant + constant * number.factor
            else:
                factor = operate(rule.operator, factor, number.factor)
            constant = operate(rule.operator, constant, number.constant)
            yield Linear(constant, factor)


class Hindrance(NamedTuple):
    """What mitigations do to an action: its cost c becomes `c * factor + addend`, its success s `s * share`.

    Every `*=` acts before any `+=`. So for several mitigations the addends add up, and the rest multiply.
    """

    factor: float
    addend: float
    share: float
    """0 if the action is denied."""


def hindrance_of(rules: Sequence[Rule]) -> Hindrance:
    """`rules` are from mitigations, in any order."""
    return Hindrance(
        value_of((rule for rule in rules if rule.operator == "*="), "cost"),
        value_of((rule for rule in rules if rule.operator == "+="), "cost", start=0.0),
        0.0 if in_effect(rules, "deny") else value_of(rules, "success"),
    )
