"""`sensitivity`: how each scenario's cheapest cost depends on each number, one number at a time."""

import math
import os
import threading
from collections.abc import Callable, Iterable

from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Task
from fpgasec.model.design import Design
from fpgasec.model.distributions import quantile
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Rule
from fpgasec.results.structure import quote
from fpgasec.results.studies import RuleSensitivity, ScenarioSensitivity, Sensitivity, Swing
from fpgasec.search.outcome import Limits
from fpgasec.studies.asking import (
    Inquiry,
    Question,
    Searches,
    Settings,
    Steps,
    StudyProgress,
    ask,
    start_searches,
    together,
)
from fpgasec.studies.curve import Curve
from fpgasec.studies.describe import bounds, heading, standing
from fpgasec.studies.dial import Dial, make_dial
from fpgasec.studies.tariff import Tariff

_RULES_AT_ONCE = 32
_DEFAULTS = Limits()


def sensitivity(
    design: Design | str | os.PathLike[str],
    *,
    scenarios: str | Iterable[str] = (),
    time_limit: float = _DEFAULTS.seconds,
    memory: int = _DEFAULTS.memory,
    jobs: int | None = None,
    on_progress: Callable[[StudyProgress], None] | None = None,
    stop: threading.Event | None = None,
) -> Sensitivity:
    """For each numeric rule: the cheapest cost's derivatives, the attack's range, and the break-even value.

    The settings are those of `fpgasec sensitivity`, with `memory` in bytes. Setting `stop` ends the work
    early, and the figures that are left are then not proved.
    """
    settings = Settings(time_limit, memory, jobs, on_progress, stop or threading.Event())
    design = as_design(design)
    chosen = select_scenarios(design, scenarios)
    mdp = ground(design)
    with start_searches(mdp, settings) as searches:
        searches.tell("rules", sum(len(_numeric(rules_in_force(design, each))) for each in chosen))
        found = searches.complete(together(_examine(ground_scenario(mdp, each), searches) for each in chosen))
    return Sensitivity(**heading("sensitivity", design, chosen, searches), scenarios=tuple(found))


def _numeric(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.verb in ("cost", "success")]


def _examine(task: Task, searches: Searches) -> Inquiry[ScenarioSensitivity]:
    design, scenario = task.mdp.design, task.scenario
    base = yield from ask(Question(task))
    rules = rules_in_force(design, scenario)
    tariff, numeric, own = Tariff(len(design.actions), rules), _numeric(rules), set(scenario.rules)
    attacks: dict[Steps, None] = {base.attack.actions: None} if base.attack else {}
    minimum = scenario.requirement.minimum_cost if scenario.requirement else None
    found: list[RuleSensitivity] = []
    for start in range(0, len(numeric), _RULES_AT_ONCE):
        dials = [make_dial(tariff, rule, rule not in own) for rule in numeric[start : start + _RULES_AT_ONCE]]
        found += yield from together(
            _examine_rule(Curve(task, base, dial, attacks), dial, minimum, searches) for dial in dials
        )
    return ScenarioSensitivity(**standing(task, base), rules=tuple(sorted(found, key=_width, reverse=True)))


def _examine_rule(
    curve: Curve, dial: Dial, minimum: float | None, searches: Searches
) -> Inquiry[RuleSensitivity]:
    rule = dial.rule
    down, up = yield from together([curve.side(upwards=False), curve.side(upwards=True)])
    flip, flip_proved = (None, True) if minimum is None else (yield from curve.break_even(minimum))
    values = _swing(dial)
    ends = yield from together(curve.cost_at(dial.convert(value), down, up) for value in values)
    low, high = (Swing(**bounds(end), value=value) for end, value in zip(ends, values, strict=True))
    left, right = (down, up) if rule.verb == "cost" else (up, down)
    searches.advance()
    return RuleSensitivity(
        rule=quote(rule.span, rule.text, rule.because),
        value=rule.value,
        left_derivative=_derivative(rule, left.slope),
        right_derivative=_derivative(rule, right.slope),
        derivatives_proved=left.slope_proved and right.slope_proved,
        range_low=dial.convert(left.end),
        range_high=end if (end := dial.convert(right.end)) < math.inf else None,
        range_proved=left.end_proved and right.end_proved,
        break_even=None if flip is None else dial.convert(flip),
        break_even_proved=flip_proved,
        low=low,
        high=high,
    )


def _derivative(rule: Rule, slope: float | None) -> float | None:
    return -slope / rule.value / rule.value if slope and rule.verb == "success" else slope


def _swing(dial: Dial) -> list[float]:
    """The 5th and 95th percentile of a `~` rule, and otherwise half and twice, as far as is valid."""
    rule = dial.rule
    if rule.distribution:
        return [quantile(rule.distribution, share) for share in (0.05, 0.95)]
    low, high = sorted((rule.value / 2, rule.value * 2))
    if rule.verb == "success":
        return [low, min(high, max(rule.value, dial.convert(dial.least)))]
    return [low if low > dial.least else (rule.value + dial.least) / 2, high]


def _width(found: RuleSensitivity) -> float:
    low, high = found.low.ceiling, found.high.ceiling
    return 0.0 if low == high else abs(high - low)
