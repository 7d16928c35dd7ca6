"""The live view of a study under way."""

import time

from rich.text import Text

from fpgasec.report.console import styled
from fpgasec.report.progress import progress_bar
from fpgasec.studies.searcher import StudyProgress


class StudyBoard:
    def __init__(self) -> None:
        self._latest = StudyProgress("starting", 0, 0, 0)
        self._started = time.monotonic()

    def update(self, progress: StudyProgress) -> None:
        self._latest = progress

    def __rich__(self) -> Text:
        now = self._latest
        doing = styled(now.doing)
        if now.total:
            doing = progress_bar(now.done / now.total, "cyan") + f"  {now.done:,} of {now.total:,} " + doing
        seconds = time.monotonic() - self._started
        return Text.assemble(
            doing,
            (f"\n{now.searches:,} searched in {seconds:.0f} s; Ctrl-C stops and shows what there is", "dim"),
        )
