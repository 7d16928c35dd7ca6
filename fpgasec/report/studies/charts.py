"""The studies' charts, each with a caption that says what it shows and which way is good."""

import bisect
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from fpgasec.report.outline import Axis, BarChart, BarRow, ChartBar, Mark, Plot, Series, Style
from fpgasec.report.phrases import amount, cost_words, headed, minimum_of
from fpgasec.report.theme import SERIES
from fpgasec.results.report import Bounds
from fpgasec.results.studies import FrontPoint, Hardening, ScenarioSensitivity, ScenarioSweep, Sweep
from fpgasec.results.wording import number

MOST_BARS = 8
_BEYOND = 1.12
"""Where an infinite cost is drawn, as a multiple of the highest finite one."""
_LONGER = "A longer bar is safer."


def largest(values: Iterable[Bounds]) -> float:
    """The highest finite figure, to scale bars by."""
    return max((figure for each in values for figure in (each.cost, each.lower_bound) if figure), default=1.0)


def binned(costs: Sequence[float], bins: int) -> tuple[list[float], list[int]]:
    """Edges and counts for sorted costs: even steps, or even ratios where they bar orders of magnitude."""
    low, high, by_ratio = costs[0], costs[-1], _spans_magnitudes(costs)
    shares = (step / bins for step in range(1, bins))
    inner = [low * (high / low) ** share if by_ratio else low + (high - low) * share for share in shares]
    counts = Counter(bisect.bisect_right(inner, cost) for cost in costs)
    return [low, *inner, high], [counts[at] for at in range(bins)]


def _spans_magnitudes(values: Sequence[float]) -> bool:
    return max(values) > 50 * min(values) > 0


def _required(minimum: float | None, most: float = math.inf, is_level: bool = False) -> list[Mark]:
    """A requirement far beyond the figures would squeeze them into a corner."""
    return [] if minimum is None or minimum > most else [Mark("Required", minimum, is_level=is_level)]


def _cost_bar(name: str, cost: Bounds, top: float, colour: str = "series-0") -> ChartBar:
    return ChartBar(name, 0, min(cost.floor, top * _BEYOND), colour, cost.proved)


def before_and_after(result: Hardening, after: str) -> BarChart:
    """`after` names the state that `result.scenarios` is in, such as "Hardened", unless nothing changed."""
    pairs = list(zip(result.before, result.scenarios, strict=True))[: 2 * MOST_BARS]
    minimums = (minimum_of(each.require) or 0 for each, _ in pairs)
    top = max(largest(each for pair in pairs for each in pair), *minimums)
    rows = []
    for old, new in pairs:
        minimum = minimum_of(new.require)
        label = f"{old.name}: {cost_words(old, beside=minimum)} now"
        bars = [_cost_bar("Now", old, top, "faint")]
        if after:
            label += f", {cost_words(new, beside=minimum)} {after.lower()}"
            bars.insert(0, _cost_bar(after, new, top))
        rows.append(BarRow(label, bars, _required(minimum)))
    return BarChart(
        "The cheapest attack in each scenario",
        f"What the cheapest attack costs. {_LONGER} It meets its requirement when it reaches the red mark.",
        Axis(headed("Cost of the attack", result.unit)),
        rows,
    )


def front(result: Hardening) -> Plot:
    top = largest(result.front) * _BEYOND
    kinds: list[tuple[str, Style, str, Callable[[FrontPoint], bool]]] = [
        ("Best for the price", "steps", "series-0", lambda _: True),
        ("Only a lower bound", "hollow", "series-0", lambda each: not each.proved),
        ("No attack is left", "points", "series-3", lambda each: each.status == "unreachable"),
        ("Chosen", "points", "good", lambda each: each.mitigations == result.mitigations),
    ]
    series = [
        Series(name, [each.price for each in some], [min(each.floor, top) for each in some], style, colour)
        for name, style, colour, is_shown in kinds
        if (some := [*filter(is_shown, result.front)])
    ]
    budget, most = result.budget, 2 * result.front[-1].price
    return Plot(
        "What each price buys",
        "The cheapest attack in the weakest scenario, with the best mitigations for each price. Higher is "
        "safer.",
        Axis("Price of the mitigations"),
        Axis(headed("Attack cost", result.unit)),
        series,
        [] if budget is None or budget > most else [Mark("Budget", budget, "muted")],
    )


def closures(result: Hardening) -> BarChart:
    shown = result.ranking[:MOST_BARS]
    weakest = [min(each.costs.values(), key=lambda cost: cost.floor) for each in shown]
    top, now = largest([*weakest, *result.before]), min(each.ceiling for each in result.before)
    marks = [Mark("Now", now, "ink")] if now < math.inf else []
    return BarChart(
        "What closing one thing would do",
        f"The cheapest attack in the weakest scenario, once that one thing is closed. {_LONGER}",
        Axis(headed("Cost of the attack", result.unit)),
        [
            BarRow(f"{each.statement}: {cost_words(cost)}", [_cost_bar("With it closed", cost, top)], marks)
            for each, cost in zip(shown, weakest, strict=True)
        ],
    )


def tornado(scenario: ScenarioSensitivity, unit: str | None) -> Iterator[BarChart]:
    """None where no number moves the cost."""
    rules = [rule for rule in scenario.rules if rule.low.cost != rule.high.cost][:MOST_BARS]
    if scenario.cost is None or not rules:
        return
    top = largest([scenario, *(end for rule in rules for end in (rule.low, rule.high))]) * _BEYOND
    marks = [Mark("As assumed", scenario.cost, "ink"), *_required(minimum_of(scenario.require), 3 * top)]
    rows = [
        BarRow(
            f"{rule.rule.text}, from {amount(rule.low.value)} to {amount(rule.high.value)}",
            [
                ChartBar(name, scenario.cost, min(end.ceiling, top), colour, end.proved)
                for end, name, colour in (
                    (rule.low, "Lower number", "series-0"),
                    (rule.high, "Higher number", "series-1"),
                )
            ],
            marks,
        )
        for rule in rules
    ]
    yield BarChart(
        f"{scenario.name}: which guesses matter",
        "How the cheapest attack's cost moves when one number is wrong. A wide bar is a guess that "
        "matters. A higher cost is safer.",
        Axis(headed("Cost of the cheapest attack", unit)),
        rows,
    )


def sweep_charts(sweep: Sweep, scenario: ScenarioSweep, unit: str | None) -> Iterator[Plot | BarChart]:
    costs = sorted(each.cost for each in scenario.draws if each.cost is not None)
    if costs and sweep.seed is None:
        yield _cells(sweep, scenario, unit)
    elif costs and number(costs[0]) != number(costs[-1]):
        yield _histogram(scenario, costs, unit)
    if sweep.seed is not None and any(driver.correlation for driver in scenario.drivers):
        yield _drivers(sweep, scenario)


def _histogram(scenario: ScenarioSweep, costs: Sequence[float], unit: str | None) -> Plot:
    what = "cheapest attack" if scenario.proved else "best attack found"
    minimum = minimum_of(scenario.require)
    marks = _required(minimum, 3 * costs[-1]) if minimum and minimum >= costs[0] / 3 else []
    return Plot(
        f"{scenario.name}: the range of outcomes",
        f"What the {what} costs in each draw of the uncertain numbers. A higher cost is safer."
        + " Draws below the dashed line fail the requirement." * bool(marks),
        Axis(headed(f"Cost of the {what}", unit), is_log=_spans_magnitudes(costs)),
        Axis("Draws", counts=True),
        [Series("Draws at this cost", *binned(costs, 30), "bars")],
        marks,
    )


def _cells(sweep: Sweep, scenario: ScenarioSweep, unit: str | None) -> Plot:
    """Along the first option, with a line for each setting of the others, as far as there are colours."""
    first, *others = sweep.inputs
    lines: dict[str, list[tuple[float, float, bool]]] = {}
    for index, cell in enumerate(scenario.draws):
        if cell.cost is not None:
            name = "; ".join(f"{each.text} at {number(each.values[index])}" for each in others)
            lines.setdefault(name or "Cheapest attack", []).append(
                (first.values[index], cell.cost, cell.proved)
            )
    series = []
    for (name, points), colour in zip(lines.items(), SERIES, strict=False):
        values, costs, _ = zip(*sorted(points), strict=True)
        series.append(Series(name, values, costs, "line", colour))
        if bounded := [(value, cost) for value, cost, is_proved in points if not is_proved]:
            values, costs = zip(*bounded, strict=True)
            series.append(Series("Not proved cheapest", values, costs, "hollow", "muted"))
    some = f" It shows {len(SERIES)} of {len(lines):,} lines." if len(lines) > len(SERIES) else ""
    return Plot(
        f"{scenario.name}: the cheapest attack in each cell",
        f"What the cheapest attack costs as the number changes. Higher is safer.{some}",
        Axis(first.text, is_log=_spans_magnitudes(first.values)),
        Axis(headed("Attack cost", unit)),
        series,
        _required(minimum_of(scenario.require), is_level=True),
    )


def _drivers(sweep: Sweep, scenario: ScenarioSweep) -> BarChart:
    rows = [
        BarRow(
            sweep.inputs[driver.input].text,
            [ChartBar("Link with the cost", 0, driver.correlation, is_proved=scenario.proved)],
            [Mark("No link", 0, "ink")],
        )
        for driver in scenario.drivers[:MOST_BARS]
    ]
    return BarChart(
        f"{scenario.name}: what drives the cost",
        "How closely the attack's cost follows each uncertain number. The longest bar is the number to "
        "measure first. Above 0, a higher number is safer; below 0, a lower one is.",
        Axis("Rank correlation, from -1 to 1"),
        rows,
    )
