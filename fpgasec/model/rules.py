"""One `cost`, `success`, `deny` or `allow` line, checked by itself."""

import math
from typing import Any, cast

from fpgasec.model.distributions import PARAMETERS, median, never_draws_zero, unmet_condition, value_range
from fpgasec.model.scenario import Distribution, Operator, Rule, RuleVerb
from fpgasec.model.selectors import Selectors
from fpgasec.model.structure import title_of
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import listed, quoted
from fpgasec.syntax.lexer import on_one_line
from fpgasec.syntax.log import Log
from fpgasec.syntax.numbers import exact_value
from fpgasec.syntax.tokens import Token

_OPERATORS: dict[str, Operator] = {"EQUAL": "=", "TILDE": "=", "ADD": "+=", "SCALE": "*="}
_HINDRANCES = {("cost", "+="): (0, math.inf), ("cost", "*="): (1, math.inf), ("success", "*="): (0, 1)}

COST_RANGE = "a cost must be finite and above 0"
SUCCESS_RANGE = "a success must be from 0 to 1"


def number(token: Token) -> float | None:
    """None for a number that has been reported as missing or wrong."""
    return float(exact_value(token.text)) if token.text else None


def check_rule(node: tree.Rule, selectors: Selectors, in_mitigation: bool = False) -> Rule | None:
    """None after a mistake."""
    log = selectors.names.log
    actions = selectors.select(node.selector)
    distribution = None
    value: float | None = 0.0
    if isinstance(node.value, tree.Distribution):
        distribution = _distribution(node.value, log)
        value = median(distribution) if distribution else None
    elif node.value:
        value = number(node.value)
    if value is None:
        return None
    rule = Rule(
        verb=cast(RuleVerb, node.keyword.type.lower()),
        operator=_OPERATORS[node.operator.type] if node.operator else "=",
        value=value,
        distribution=distribution,
        actions=actions or (),
        text=on_one_line(node.keyword, node.last),
        because=title_of(node.because),
        span=node.keyword.through(node.last),
    )
    is_sound = _only_hinders(rule, log) if in_mitigation else _can_be_in_range(rule, node, log)
    return rule if is_sound and actions and not log.is_silenced(rule.span) else None


def _distribution(node: tree.Distribution, log: Log) -> Distribution | None:
    family, span = node.family.text, node.family.through(node.last)
    if family not in PARAMETERS:
        choices = f"; it must be {listed([*map(quoted, PARAMETERS)], 'or')}"
        log.unknown("range", f"unknown distribution {quoted(family)}", node.family, PARAMETERS, choices)
        return None
    values = tuple(value for token in node.parameters if (value := number(token)) is not None)
    if len(values) < len(node.parameters):
        return None
    signature = f"`{family}({', '.join(PARAMETERS[family])})`"
    if len(values) != (wanted := len(PARAMETERS[family])):
        log.error("range", f"{signature} takes {wanted} numbers, not {len(values)}", span)
        return None
    distribution = Distribution(cast(Any, family), values)
    if condition := unmet_condition(distribution):
        log.error("range", f"{signature} needs {condition}", span)
        return None
    if math.isnan(median(distribution)):
        log.error("range", "these parameters are too extreme to give a median", span)
        return None
    return distribution


def _only_hinders(rule: Rule, log: Log) -> bool:
    least, most = _HINDRANCES.get((rule.verb, rule.operator), (math.inf, -math.inf))
    if rule.verb == "deny" or least <= rule.value <= most:
        return True
    message = (
        "a mitigation can only hinder: it takes `deny`, `cost +=` 0 or more, `cost *=` 1 or more, "
        "and `success *=` 0 to 1"
    )
    log.error("mitigation", message, rule.span)
    return False


def _can_be_in_range(rule: Rule, node: tree.Rule, log: Log) -> bool:
    """What can be told without knowing the rules before it."""
    if node.operator is None or node.value is None:
        return True
    if (rule.verb, rule.operator) == ("success", "+="):
        log.error("range", "a success takes `=`, `*=` or `~`, but not `+=`", node.operator.span)
        return False
    low, high = value_range(rule.distribution) if rule.distribution else (rule.value, rule.value)
    if rule.verb == "cost":
        nears_zero = rule.distribution is not None and never_draws_zero(rule.distribution)
        fault, bound = low <= 0 and not nears_zero and rule.operator != "+=", COST_RANGE
    else:
        fault, bound = low < 0 or (high > 1 and rule.operator == "="), SUCCESS_RANGE
    if not fault:
        return True
    if isinstance(node.value, tree.Distribution):
        draws = "any number above 0" if math.isinf(high) else f"from {low:g} to {high:g}"
        log.error("range", f"{bound}, but this draws {draws}", node.value.family.through(node.value.last))
    elif rule.operator == "*=":
        log.error("range", f"{bound}, so it cannot be multiplied by {node.value.text}", node.value.span)
    else:
        text = node.value.text
        meant = [f"{text}%"] if rule.verb == "success" and 1 < high <= 100 and not {*text} & {*"%/"} else []
        hint = f"; did you mean `{meant[0]}`?" if meant else ""
        log.error("range", f"{bound}, not {text}{hint}", node.value.span, replacements=meant)
    return False
