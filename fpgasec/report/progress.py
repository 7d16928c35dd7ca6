"""The live views of searches, of learning runs and of studies."""

import math
import time
from typing import TYPE_CHECKING

from rich.console import Group
from rich.text import Text

from fpgasec.report.console import Cell, aligned, styled
from fpgasec.results.wording import counted, number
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
        return Group(
            *aligned((_search_row(each) for each in searches if each.doing or shows_idle), "<<<<<"),
            *aligned((_run_row(run) for run in runs if not run.ended), "<<<><"),
            _footer(done),
        )


class StudyBoard:
    def __init__(self) -> None:
        self._doing, self._searches, self._started = styled("starting"), 0, time.monotonic()

    def update(self, progress: "StudyProgress") -> None:
        done, total, doing = progress.done, progress.total, styled(progress.doing)
        self._doing = _bar(done / total) + f"  {done:,} of {total:,} " + doing if total else doing
        self._searches = progress.searches

    def __rich__(self) -> Group:
        seconds = time.monotonic() - self._started
        return Group(self._doing, _footer(f"{self._searches:,} searched in {seconds:.0f} s"))


def _search_row(progress: Progress) -> list[Cell]:
    """The bar fills as the lower bound closes in on the attack."""
    outcome, doing = progress.outcome, styled(progress.doing, "dim")
    bar = _bar(1, "green") if outcome.proved else _bar(min(1 - 1 / _BAR, outcome.lower_bound / outcome.cost))
    if outcome.status == "unreachable":
        return [progress.scenario, bar, "unreachable", "", doing]
    return [progress.scenario, bar, f"bound {number(outcome.lower_bound)}", _attack(outcome.cost), doing]


def _run_row(run: "RunProgress") -> list[Cell]:
    job, (episodes, share, cost) = run.job, run.advance
    learner = f"ε {number(job.epsilon)}" if job.learner in ("table", "dqn") else job.learner
    return [job.task.scenario.name, learner, _bar(share), counted(episodes, "episode"), _attack(cost)]


def _attack(cost: float) -> str:
    return f"attack {number(cost)}" if cost < math.inf else "no attack yet"


def _bar(share: float, style: str = "cyan") -> Text:
    filled = int(_BAR * share)
    return Text.assemble(("━" * filled, style), ("╌" * (_BAR - filled), "dim"))


def _footer(done: str) -> Text:
    return styled(f"{done}; Ctrl-C stops and shows what there is", "dim")
