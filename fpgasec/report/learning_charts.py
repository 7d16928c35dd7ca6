"""Charts of a scenario's runs, with a colour for each."""

import itertools
import math
from collections.abc import Sequence

from fpgasec.report.outline import Axis, Bar, Cell, Plot, Series, Style, Table
from fpgasec.report.theme import SERIES
from fpgasec.results.report import ScenarioResult
from fpgasec.results.runs import Run, usual_length
from fpgasec.results.wording import number

_PICTURE_BINS, _TABLE_BINS = 48, 9
_STRETCHES_AVERAGED = 25
_EPSILON = "ε is the share of moves made at random."


def run_charts(scenario: ScenarioResult) -> dict[str, Plot]:
    """By name. Runs beyond the colours that can be told apart get further charts."""
    charts = {}
    for first in range(0, len(scenario.runs), len(SERIES)):
        runs = scenario.runs[first : first + len(SERIES)]
        suffix = f"-{first // len(SERIES) + 1}" if first else ""
        # Episodes that all end before their first attempt make no curve.
        if any(length for run in runs for _, length in run.curve):
            charts[f"curves{suffix}"] = _curves(scenario.name, runs)
        if finished := [run for run in runs if run.histogram]:
            charts[f"histogram{suffix}"] = _histogram(scenario.name, finished, runs)
    return charts


def running_mean(curve: Sequence[tuple[int, float]]) -> list[float]:
    """The mean length of the episodes in each stretch and in those just before it."""
    ends = [0, *(end for end, _ in curve)]
    sizes = [max(1, end - start) for start, end in itertools.pairwise(ends)]
    attempts = [size * mean for size, (_, mean) in zip(sizes, curve, strict=True)]
    width = max(1, min(_STRETCHES_AVERAGED, len(curve) // 10))
    windows = (slice(max(0, end - width), end) for end in range(1, len(curve) + 1))
    return [sum(attempts[window]) / sum(sizes[window]) for window in windows]


def run_name(run: Run, runs: Sequence[Run]) -> str:
    is_ambiguous = sum(number(other.epsilon) == number(run.epsilon) for other in runs) > 1
    position = next(at for at, other in enumerate(runs, start=1) if other is run)
    return f"run {position}" if is_ambiguous else f"ε {number(run.epsilon)}"


def _curves(scenario: str, runs: Sequence[Run]) -> Plot:
    series = []
    for run, colour in zip(runs, SERIES, strict=False):
        if run.curve:
            episodes, lengths = zip(*run.curve, strict=True)
            series.append(Series(f"{run_name(run, runs)}, unsmoothed", episodes, lengths, "faint", colour))
            style: Style = "line" if len(run.curve) > 1 else "points"
            series.append(Series(run_name(run, runs), episodes, running_mean(run.curve), style, colour))
    means = [mean for run in runs for _, mean in run.curve]
    return Plot(
        f"{scenario}: learning curves",
        "How many attempts an episode took as each run went on. A falling line means that it learned. "
        f"{_EPSILON}",
        Axis("Episode", counts=True),
        Axis("Attempts in an episode", counts=True, is_log=max(means) > 12 * min(means) > 0),
        series,
    )


def _histogram(scenario: str, finished: Sequence[Run], runs: Sequence[Run]) -> Plot:
    starts, counts = _binned(finished, _PICTURE_BINS)
    longest = max(run.histogram[-1][0] for run in finished)
    pooled = f" The last bar holds all of {starts[-2]:,} attempts or more." if longest >= starts[-1] else ""
    colours = {id(run): colour for run, colour in zip(runs, SERIES, strict=False)}
    return Plot(
        f"{scenario}: episode lengths",
        "How many finished episodes took each number of attempts. More to the left means a better "
        f"learner.{pooled} " + _EPSILON,
        Axis("Attempts in an episode", counts=True),
        Axis("Finished episodes", counts=True),
        [
            Series(run_name(run, runs), [start - 0.5 for start in starts], heights, "bars", colours[id(run)])
            for run, heights in zip(finished, counts, strict=True)
        ],
        instead=[_histogram_table(finished, [run_name(run, runs) for run in finished], longest)],
    )


def _histogram_table(runs: Sequence[Run], names: Sequence[str], longest: int) -> Table:
    starts, counts = _binned(runs, _TABLE_BINS)
    ends = [*(start - 1 for start in starts[1:-1]), longest]
    rows: list[dict[str, Cell]] = [
        {">Attempts": f"{start:,}" if start == end else f"{start:,}–{end:,}"}
        for start, end in zip(starts, ends, strict=False)
    ]
    for name, heights in zip(names, counts, strict=True):
        for row, height in zip(rows, heights, strict=True):
            row |= {f">Episodes, {name}": f"{height:,}", name: Bar(0, 0.6 * height / max(1, *heights))}
    return Table(rows)


def _binned(runs: Sequence[Run], bins: int) -> tuple[list[int], list[list[int]]]:
    """The edges of equal bins over most episodes, and each run's counts. The longest few share one more."""
    shortest, usual = min(run.histogram[0][0] for run in runs), usual_length(runs)
    width = max(1, math.ceil((usual - shortest + 1) / bins))
    last = min(max(run.histogram[-1][0] for run in runs), usual + width)
    starts = list(range(shortest, max(last, shortest) + width + 1, width))
    counts = [[0] * (len(starts) - 1) for _ in runs]
    for run, each in zip(runs, counts, strict=True):
        for length, episodes in run.histogram:
            each[max(0, min((length - shortest) // width, len(each) - 1))] += episodes
    return starts, counts
