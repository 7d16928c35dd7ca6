"""`sensitivity`: how each scenario's cheapest cost depends on each number, one number at a time."""

import math
from collections.abc import Iterable
from typing import Unpack

from msgspec.structs import asdict

from fpgasec.model.distributions import quantile
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Rule, Scenario
from fpgasec.results.structure import quote_rule
from fpgasec.results.studies import RuleSensitivity, ScenarioSensitivity, Sensitivity, Swing
from fpgasec.studies.batches import confirm_in_batches
from fpgasec.studies.curve import Baseline, Curve, Side
from fpgasec.studies.describe import describe_cost
from fpgasec.studies.parameter import Parameter
from fpgasec.studies.price_classes import PriceClasses
from fpgasec.studies.queries import Query, Routine, Variant, ask, together
from fpgasec.studies.searcher import DesignOrPath, Searcher, StudySettings


def sensitivity(design: DesignOrPath, **settings: Unpack[StudySettings]) -> Sensitivity:
    """For each numeric rule: the cheapest cost's derivatives, the attack's range and the break-even value."""
    searcher = Searcher(design, **settings)
    rules = [rule for each in searcher.scenarios for rule in rules_in_force(searcher.design, each)]
    searcher.announce("rules", len(_numeric(rules)))
    found = searcher.run(together(_examine(each, searcher) for each in searcher.scenarios))
    return Sensitivity(**searcher.study_fields("sensitivity"), scenarios=tuple(found))


def _numeric(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.verb in ("cost", "success")]


def _examine(scenario: Scenario, searcher: Searcher) -> Routine[ScenarioSensitivity]:
    mdp, variant, own = searcher.mdp, Variant(scenario.name), set(scenario.rules)
    rules = rules_in_force(mdp.design, scenario)
    classes = PriceClasses(len(mdp.design.actions), rules)
    prices, costs = classes.prices(rules), classes.costs(rules)
    answer = yield from ask(Query(variant, classes.by_action(costs)))
    baseline = Baseline(variant, classes, costs, answer)
    curves = [Curve(baseline, Parameter(rule, classes, prices, rule not in own)) for rule in _numeric(rules)]
    # The upper sides come first, since what they prove lets more rules into a batch.
    uppers = yield from together(curve.side(upwards=True) for curve in curves)
    yield from confirm_in_batches(baseline, curves)
    minimum = scenario.requirement.minimum_cost if scenario.requirement else None
    found = yield from together(
        _examine_rule(curve, up, minimum, searcher) for curve, up in zip(curves, uppers, strict=True)
    )
    found.sort(key=lambda rule: rule.swing, reverse=True)
    return ScenarioSensitivity(**asdict(describe_cost(mdp, scenario, answer)), rules=tuple(found))


def _examine_rule(
    curve: Curve, up: Side, minimum: float | None, searcher: Searcher
) -> Routine[RuleSensitivity]:
    rule, convert = curve.parameter.rule, curve.parameter.convert
    down = yield from curve.side(upwards=False)
    flip, flip_proved = (None, True) if minimum is None else (yield from curve.break_even(minimum))
    values = _swing(curve.parameter)
    ends = yield from together(curve.cost_at(convert(value)) for value in values)
    low, high = (Swing(**asdict(end), value=value) for end, value in zip(ends, values, strict=True))
    left, right = (down, up) if rule.verb == "cost" else (up, down)
    searcher.advance()
    return RuleSensitivity(
        rule=quote_rule(rule),
        value=rule.value,
        left_derivative=_derivative(rule, left.slope),
        right_derivative=_derivative(rule, right.slope),
        derivatives_proved=left.slope_proved and right.slope_proved,
        range_low=convert(left.end),
        range_high=end if (end := convert(right.end)) < math.inf else None,
        range_proved=left.end_proved and right.end_proved,
        break_even=None if flip is None else convert(flip),
        break_even_proved=flip_proved,
        low=low,
        high=high,
    )


def _derivative(rule: Rule, slope: float | None) -> float | None:
    """From a slope in the parameter to one in the rule's number, unless that is beyond floating point."""
    if slope and rule.verb == "success":
        slope = -slope / rule.value / rule.value if rule.value else None
    return slope if slope is None or math.isfinite(slope) else None


def _swing(parameter: Parameter) -> list[float]:
    """The 5th and 95th percentile of a `~` rule, and otherwise half and twice, as far as is valid."""
    rule = parameter.rule
    if rule.distribution:
        return [quantile(rule.distribution, share) for share in (0.05, 0.95)]
    low, high = sorted((rule.value / 2, rule.value * 2))
    if rule.verb == "success":
        return [low, min(high, max(rule.value, parameter.convert(parameter.least)))]
    return [low if low > parameter.least else (rule.value + parameter.least) / 2, high]
