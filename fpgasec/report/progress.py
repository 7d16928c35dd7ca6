"""The live views of searches, of learning runs and of studies."""

import math
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import Group
from rich.table import Table
from rich.text import Text

from fpgasec.results.wording import counted, number, printable
from fpgasec.run.stages import Progress

if TYPE_CHECKING:
    from fpgasec.run.learning import RunProgress
    from fpgasec.studies.searcher import StudyProgress

_BAR = 16
_MOST_ROWS = 12


class SearchBoard:
    """A row for each scenario's search, and for each learning run that is under way."""

    def __init__(self) -> None:
        self._searches: dict[str, Progress] = {}
        self._runs: dict[tuple[str, int], RunProgress] = {}
        self._started = time.monotonic()

    def update(self, progress: "Progress | RunProgress") -> None:
        if isinstance(progress, Progress):
            self._searches[progress.scenario] = progress
        else:
            self._runs[progress.job.task.scenario.name, progress.job.position] = progress

    def __rich__(self) -> Group:
        searches, runs = list(self._searches.copy().values()), list(self._runs.copy().values())
        shows_idle = not runs and len(searches) <= _MOST_ROWS
        done = f"{time.monotonic() - self._started:.0f} s"
        if runs:
            done = f"{sum(run.ended for run in runs)} of {counted(runs[0].total, 'run')} done"
        searching = (_search_row(each) for each in searches if each.doing or shows_idle)
        return _board(done, searching, (_run_row(run) for run in runs if not run.ended))


class StudyBoard:
    def __init__(self) -> None:
        self._row: list[str | Text] = ["starting"]
        self._searches, self._started = 0, time.monotonic()

    def update(self, progress: "StudyProgress") -> None:
        done, total, doing = progress.done, progress.total, progress.doing
        self._row = [_bar(done / total), f"{done:,} of {total:,} {doing}"] if total else [doing]
        self._searches = progress.searches

    def __rich__(self) -> Group:
        return _board(f"{self._searches:,} searched in {time.monotonic() - self._started:.0f} s", [self._row])


def _board(done: str, *tables: Iterable[list[str | Text]]) -> Group:
    grids = [Table.grid(padding=(0, 2)) for _ in tables]
    for grid, rows in zip(grids, tables, strict=True):
        for row in rows:
            grid.add_row(*(Text(printable(cell)) if isinstance(cell, str) else cell for cell in row))
    footer = Text(f"{done}; Ctrl-C stops and shows what there is", "dim")
    return Group(*(grid for grid in grids if grid.rows), footer)


def _search_row(progress: Progress) -> list[str | Text]:
    """The bar fills as the lower bound closes in on the attack."""
    outcome, doing = progress.outcome, Text(progress.doing, "dim")
    bar = _bar(1, "green") if outcome.proved else _bar(min(1 - 1 / _BAR, outcome.lower_bound / outcome.cost))
    if outcome.status == "unreachable":
        return [progress.scenario, bar, "unreachable", "", doing]
    return [progress.scenario, bar, f"bound {number(outcome.lower_bound)}", _attack(outcome.cost), doing]


def _run_row(run: "RunProgress") -> list[str | Text]:
    job, (episodes, share, cost) = run.job, run.advance
    learner = f"ε {number(job.epsilon)}" if job.learner in ("table", "dqn") else job.learner
    return [job.task.scenario.name, learner, _bar(share), counted(episodes, "episode"), _attack(cost)]


def _attack(cost: float) -> str:
    return f"attack {number(cost)}" if cost < math.inf else "no attack yet"


def _bar(share: float, style: str = "cyan") -> Text:
    filled = int(_BAR * share)
    return Text.assemble(("━" * filled, style), ("╌" * (_BAR - filled), "dim"))
