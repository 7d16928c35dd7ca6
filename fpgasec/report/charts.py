"""Charts of a scenario's runs of Q-learning, with a colour for each epsilon. Call them in `chart_style()`."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from fpgasec.report.figures import plain_ticks
from fpgasec.report.page import label
from fpgasec.report.theme import LIGHT, SERIES
from fpgasec.results.report import ScenarioResult
from fpgasec.results.runs import Run, usual_length
from fpgasec.results.wording import number

_MOST_BINS = 48
_STRETCHES_AVERAGED = 25
_SCENARIOS_KEPT = 16


def run_charts(scenario: ScenarioResult) -> list[tuple[str, Figure]]:
    """Each with a name. Runs beyond the colours that can be told apart get further charts."""
    return _charts(scenario.name, scenario.runs)


@functools.lru_cache(maxsize=_SCENARIOS_KEPT)
def _charts(scenario: str, all_runs: tuple[Run, ...]) -> list[tuple[str, Figure]]:
    """A page and plots of the same results share their figures."""
    charts = []
    for first in range(0, len(all_runs), len(SERIES)):
        runs = all_runs[first : first + len(SERIES)]
        suffix = f"-{first // len(SERIES) + 1}" if first else ""
        # Episodes that all end before their first attempt make no curve.
        if any(length for run in runs for _, length in run.curve):
            charts.append((f"curves{suffix}", _curves(scenario, runs)))
        if any(run.histogram for run in runs):
            charts.append((f"histogram{suffix}", _histogram(scenario, runs)))
    return charts


def running_mean(curve: Sequence[tuple[int, float]]) -> list[float]:
    """The mean length of the episodes in each stretch and in those just before it."""
    ends, means = np.array(curve).T
    sizes = np.maximum(1, np.diff(ends, prepend=0))
    window = np.ones(max(1, min(_STRETCHES_AVERAGED, len(curve) // 10)))
    attempts, episodes = (np.convolve(each, window)[: len(curve)] for each in (sizes * means, sizes))
    return list(attempts / episodes)


def _axes(scenario: str, title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.6, 3.1))
    axes = figure.add_axes((0.115, 0.145, 0.855, 0.68))
    figure.text(0.115, 0.94, f"{label(scenario, 30)}: {title}", size=10, weight="bold")
    # With its place given, a title or label need not be measured against every tick.
    axes.set_title("", y=1)
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_label_coords(0.5, -0.125)
    axes.yaxis.set_label_coords(-0.095, 0.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axis.set_major_formatter(plain_ticks())
    return figure, axes


def _legend(axes: Axes) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(SERIES),
        borderpad=0,
        handlelength=1,
        columnspacing=1,
    )


def _curves(scenario: str, runs: Sequence[Run]) -> Figure:
    figure, axes = _axes(scenario, "learning curves", "Episode (bold: running mean)", "Attempts")
    for run, colour in zip(runs, SERIES, strict=False):
        if run.curve:
            episodes, lengths = np.array(run.curve).T
            axes.plot(episodes, lengths, color=LIGHT[colour], linewidth=0.6, alpha=0.3)
            marker = "o" if len(run.curve) == 1 else ""
            mean = running_mean(run.curve)
            axes.plot(episodes, mean, color=LIGHT[colour], marker=marker, label=f"ε {number(run.epsilon)}")
    means = [mean for run in runs for _, mean in run.curve]
    if max(means) > 12 * min(means) > 0:
        axes.set_yscale("log")
        axes.set_ylabel("Attempts (log scale)")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(means) < 300 * min(means) else (1,)))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(plain_ticks())
    else:
        axes.set_ylim(0, 1.08 * max(1, *means))
    axes.set_xlim(left=0)
    _legend(axes)
    return figure


def _histogram(scenario: str, runs: Sequence[Run]) -> Figure:
    shortest = min(length for run in runs for length, _ in run.histogram)
    usual = usual_length(runs)
    width = math.ceil((usual - shortest + 1) / _MOST_BINS)
    bins = (usual - shortest) // width + 1
    pooled = any(length >= shortest + bins * width for run in runs for length, _ in run.histogram)
    across = "Attempts" + (f" (the last bar is {shortest + bins * width:,} or more)" if pooled else "")
    figure, axes = _axes(scenario, "episode lengths", across, "Finished episodes")
    edges = shortest - 0.5 + float(width) * np.arange(bins + pooled + 1)
    for run, colour in zip(runs, SERIES, strict=False):
        counts = np.zeros(bins + pooled)
        for length, episodes in run.histogram:
            counts[min((length - shortest) // width, bins)] += episodes
        outline = np.repeat(edges, 2), np.pad(np.repeat(counts, 2), 1)
        axes.fill_between(*outline, color=LIGHT[colour], alpha=0.14, linewidth=0)
        axes.plot(*outline, color=LIGHT[colour], linewidth=1.4, label=f"ε {number(run.epsilon)}")
    axes.set_ylim(bottom=0)
    axes.grid(visible=False, axis="x")
    _legend(axes)
    return figure
