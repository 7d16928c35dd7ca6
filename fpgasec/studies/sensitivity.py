"""`sensitivity`: how each scenario's cheapest cost depends on each number, one number at a time."""

import math
import os
import threading
from collections.abc import Callable, Iterable

from msgspec.structs import asdict

from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground
from fpgasec.mdp.table import Mdp
from fpgasec.model.design import Design
from fpgasec.model.distributions import quantile
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Rule, Scenario
from fpgasec.results.structure import quote
from fpgasec.results.studies import RuleSensitivity, ScenarioSensitivity, Sensitivity, Swing
from fpgasec.run.limits import DEFAULT_MEMORY, DEFAULT_SECONDS
from fpgasec.studies.batches import confirm_in_batches
from fpgasec.studies.curve import Baseline, Curve, Side
from fpgasec.studies.describe import describe_cost, study_fields
from fpgasec.studies.parameter import Parameter, parameter_of
from fpgasec.studies.price_classes import PriceClasses, expected_costs
from fpgasec.studies.queries import (
    Query,
    Routine,
    Searcher,
    StudyProgress,
    StudySettings,
    Variant,
    ask,
    start_searcher,
    together,
)


def sensitivity(
    design: Design | str | os.PathLike[str],
    *,
    scenarios: str | Iterable[str] = (),
    time_limit: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    on_progress: Callable[[StudyProgress], None] | None = None,
    stop: threading.Event | None = None,
) -> Sensitivity:
    """For each numeric rule: the cheapest cost's derivatives, the attack's range, and the break-even value.

    The settings are those of `fpgasec sensitivity`, with `memory` in bytes. Setting `stop` ends the work
    early, and the figures that are left are then not proved.
    """
    settings = StudySettings(time_limit, memory, jobs, on_progress, stop or threading.Event())
    design = as_design(design)
    chosen = select_scenarios(design, scenarios)
    mdp = ground(design)
    with start_searcher(mdp, settings) as searcher:
        searcher.announce("rules", sum(len(_numeric(rules_in_force(design, each))) for each in chosen))
        found = searcher.run(together(_examine(mdp, each, searcher) for each in chosen))
    return Sensitivity(**study_fields("sensitivity", design, chosen, searcher), scenarios=tuple(found))


def _numeric(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.verb in ("cost", "success")]


def _examine(mdp: Mdp, scenario: Scenario, searcher: Searcher) -> Routine[ScenarioSensitivity]:
    rules, variant, own = rules_in_force(mdp.design, scenario), Variant(scenario.name), set(scenario.rules)
    classes = PriceClasses(len(mdp.design.actions), rules)
    prices = classes.prices(rules)
    costs = expected_costs(prices)
    answer = yield from ask(Query(variant, classes.by_action(costs)))
    attacks = {} if answer.actions is None else {answer.actions: None}
    baseline = Baseline(variant, classes, costs, answer, attacks)
    curves = [
        Curve(baseline, parameter_of(rule, classes, prices, rule not in own)) for rule in _numeric(rules)
    ]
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
        rule=quote(rule.span, rule.text, rule.because),
        value=rule.value,
        is_median=rule.distribution is not None,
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
