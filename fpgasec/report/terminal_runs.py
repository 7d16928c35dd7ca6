"""A scenario's runs of Q-learning on a terminal: a table, what each found, and histograms."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from fpgasec.model.scenario import is_below
from fpgasec.report.console import Cell, aligned, headings, print_lines, styled
from fpgasec.results.report import ScenarioResult
from fpgasec.results.runs import LEARNER_WORDS, POLICY_WORDS, STOPPED_WORDS, Run, usual_length
from fpgasec.results.wording import counted, number
from fpgasec.syntax.diagnostics import listed

_MOST_ACTIONS = 80
_BINS = 10
_BAR = 12
_EIGHTHS = " ▏▎▍▌▋▊▉"
_ADVICE = {
    "budget": "--effort raises the budget",
    "memory": "--memory raises the cap",
    "no_finish": "--effort lets it try for longer",
}


def print_runs(console: Console, scenario: ScenarioResult) -> None:
    first = scenario.runs[0]
    heading = styled(LEARNER_WORDS[first.learner], "bold") + styled(f"  {_settings(first)}", "dim")
    print_lines(console, ["", heading, *([styled(first.method, "dim")] if first.method else [])], 2)
    rows = [
        headings("ε", "Episodes", "Best attack", "Gap", "Found in", "Shortest", "Median", "Greedy policy")
    ]
    rows += (_row(scenario, run) for run in scenario.runs)
    print_lines(console, aligned(rows, "<>>>>>>>"), indent=2)
    notes: defaultdict[str, list[str]] = defaultdict(list)
    for run in scenario.runs:
        for note in _notes(scenario, run):
            notes[note].append(number(run.epsilon))
    print_lines(console, (styled(f"ε {listed(runs)}: {note}", "yellow") for note, runs in notes.items()), 2)
    _print_attacks(console, scenario)
    _print_histograms(console, [run for run in scenario.runs if run.histogram])


def _settings(run: Run) -> str:
    settings = run.settings
    rate = "auto" if settings.learning_rate is None else number(settings.learning_rate)
    return f"γ {number(settings.gamma)}, rate {rate}, {settings.initial_q} start, seed {settings.seed}"


def _row(scenario: ScenarioResult, run: Run) -> list[Cell]:
    policy = run.policy
    greedy = policy.outcome.replace("_", " ") if policy.cost is None else number(policy.cost)
    counts = (run.first_best_episode, run.shortest_length, run.median_length)
    return [
        number(run.epsilon),
        f"{run.episodes:,}",
        styled("none", "dim") if run.cost is None else styled(number(run.cost), "bold"),
        _gap(scenario, run),
        *("" if count is None else number(count) for count in counts),
        styled(greedy, "yellow" if policy.cost is None else ""),
    ]


def _gap(scenario: ScenarioResult, run: Run) -> Cell:
    if run.gap is None:
        return ""
    if run.gap == 0:
        return styled("optimal", "green")
    return f"{'+' if scenario.proved else '≤ '}{number(run.gap * 100, 3)}%"


def _notes(scenario: ScenarioResult, run: Run) -> Iterator[str]:
    unreachable = scenario.status == "unreachable"
    if run.stopped not in ("episodes", "settled"):
        advice = f"; {_ADVICE[run.stopped]}" if run.stopped in _ADVICE and not unreachable else ""
        yield f"stopped early, as it {STOPPED_WORDS[run.stopped]}{advice}."
    if run.cost is None and run.episodes:
        yield f"no episode reached the goal{', since no attack can' if unreachable else ''}."
    elif run.cut_off:
        yield f"{counted(run.cut_off, 'episode')} cut off short of the goal."
    if run.learner == "table" and run.stopped in _ADVICE and not unreachable and run.gap != 0:
        yield "the table was too small to learn this design in full. The solver's result stands."
    if run.cost is not None and run.policy.cost is None:
        yield f"the final greedy policy does not finish: it {POLICY_WORDS[run.policy.outcome]}."
    if run.cost is not None and run.shortest_cost and is_below(run.cost, run.shortest_cost):
        yield f"the shortest episode is dearer, at an expected cost of {number(run.shortest_cost)}."


def _print_attacks(console: Console, scenario: ScenarioResult) -> None:
    """Runs that found the same attack share a line."""
    finders: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for run in scenario.runs:
        if run.actions:
            finders[tuple(step.action for step in run.actions)].append(number(run.epsilon))
    for names, runs in finders.items():
        heading = styled(f"Best attack of ε {listed(runs)}, {counted(len(names), 'action')}: ", "dim")
        if names == tuple(step.action for step in scenario.actions):
            names = ("the one above",)
        elif len(names) > _MOST_ACTIONS:
            names = (*names[:_MOST_ACTIONS], "… (--json has them all)")
        print_lines(console, ["", heading + styled(", ".join(names))], indent=2)


def _print_histograms(console: Console, runs: Sequence[Run]) -> None:
    """The runs stand side by side, over the same bins, as far as there is room."""
    if not runs:
        return
    print_lines(console, ["", styled("Finished episodes by length, in attempts", "dim")], indent=2)
    longest = max(run.histogram[-1][0] for run in runs)
    starts = _bin_starts(runs, longest)
    ends = [*(start - 1 for start in starts[1:]), longest]
    labels = [
        f"{start:,}" if start == end else f"{start:,}–{end:,}"
        for start, end in zip(starts, ends, strict=True)
    ]
    room = console.width - 2 - max(map(len, labels))
    abreast = max(1, room // (_BAR + 4 + len(f"{max(run.episodes for run in runs):,}")))
    for first in range(0, len(runs), abreast):
        band = runs[first : first + abreast]
        columns = [["", *labels], *itertools.chain.from_iterable(_bars(run, starts) for run in band)]
        print_lines(console, aligned(zip(*columns, strict=True), ">" + "<>" * len(band)), indent=2)


def _bin_starts(runs: Sequence[Run], longest: int) -> list[int]:
    """Bins of equal width over most episodes, so that a few rambling ones share the last."""
    shortest, usual = min(run.histogram[0][0] for run in runs), usual_length(runs)
    width = math.ceil((usual - shortest + 1) / (_BINS - 1))
    return list(range(shortest, min(usual + width, longest) + 1, width))


def _bars(run: Run, starts: Sequence[int]) -> tuple[list[Cell], list[Cell]]:
    counts = [0] * len(starts)
    for length, episodes in run.histogram:
        counts[bisect.bisect_right(starts, length) - 1] += episodes
    bars: list[Cell] = [styled(f"ε {number(run.epsilon)}", "dim")]
    for count in counts:
        whole, part = divmod(math.ceil(8 * _BAR * count / max(counts)), 8)
        bars.append(Text(("█" * whole + _EIGHTHS[part]).rstrip(), "cyan"))
    return bars, ["", *(styled(f"{count:,}", "dim") for count in counts)]
