"""The live view of `analyse`: the searches and the runs under way."""

import math
from typing import TYPE_CHECKING

from rich.console import Group

from fpgasec.report.console import Cell, aligned, styled
from fpgasec.report.progress import SearchBoard, progress_bar
from fpgasec.results.wording import counted, number
from fpgasec.run.stages import Progress

if TYPE_CHECKING:
    from fpgasec.run.learning import RunProgress


class RunBoard:
    def __init__(self) -> None:
        self._searches = SearchBoard()
        self._runs: dict[tuple[str, int], RunProgress] = {}

    def update(self, progress: "Progress | RunProgress") -> None:
        if isinstance(progress, Progress):
            self._searches.update(progress)
        else:
            self._runs[progress.job.task.scenario.name, progress.job.position] = progress

    def __rich__(self) -> Group:
        runs = list(self._runs.copy().values())
        if not runs:
            return self._searches.__rich__()
        ended = f"{sum(run.ended for run in runs)} of {counted(runs[0].total, 'run')} done"
        footer = styled(f"{ended}; Ctrl-C stops and shows what there is", "dim")
        return Group(
            *self._searches.rows(0), *aligned((_row(run) for run in runs if not run.ended), "<<<><"), footer
        )


def _row(run: "RunProgress") -> list[Cell]:
    episodes, share, cost = run.advance
    return [
        run.job.task.scenario.name,
        f"ε {number(run.job.epsilon)}" if run.job.learner in ("table", "dqn") else run.job.learner,
        progress_bar(share, "cyan"),
        counted(episodes, "episode"),
        f"attack {number(cost)}" if cost < math.inf else "no attack yet",
    ]
