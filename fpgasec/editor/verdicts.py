"""Each scenario's cheapest cost, worked out in the background for the code lenses.

The search runs in a process of its own. There it cannot hold up diagnostics, and an edit ends it at once.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from fpgasec.editor.searcher import search
from fpgasec.model.design import Design
from fpgasec.processes import Callback, Worker

_PAUSE_SECONDS = 0.25
"""While someone types, no search is worth starting."""
_WORKING = "working out the cheapest attack…"
_FAILED = "no result: the search failed; run fpgasec solve to see why"


@dataclass
class Job:
    design: Design
    titles: list[str] = field(default_factory=list)
    """For the scenarios that are done, in order."""

    def title(self, scenario: int) -> str:
        return self.titles[scenario] if scenario < len(self.titles) else _WORKING


class Verdicts:
    def __init__(self, on_news: Callable[[], None]) -> None:
        self._on_news = on_news
        self._jobs: dict[Design, tuple[Job, asyncio.Task[None]]] = {}
        self._turn = asyncio.Lock()

    def of(self, design: Design) -> tuple[Job, asyncio.Task[None]]:
        """The work on this very design, which starts now if it has not yet."""
        if design not in self._jobs:
            job = Job(design)
            self._jobs[design] = job, asyncio.create_task(self._run(job))
        return self._jobs[design]

    def keep_only(self, is_current: Callable[[Design], bool]) -> None:
        outdated = [design for design in self._jobs if not is_current(design)]
        for design in outdated:
            self._jobs.pop(design)[1].cancel()
        if outdated:
            self._on_news()

    def stop(self) -> None:
        for _, task in self._jobs.values():
            task.cancel()

    async def _run(self, job: Job) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        async with self._turn:
            with suppress(OSError):
                await self._search(job)
        job.titles += [_FAILED] * (len(job.design.scenarios) - len(job.titles))
        self._on_news()

    async def _search(self, job: Job) -> None:
        with Worker() as worker:
            searching = worker.submit(search, job.design, Callback(job.titles.append))
            announced = 0
            while not searching.done():
                if announced < len(job.titles):
                    announced = len(job.titles)
                    self._on_news()
                # The client answers news by asking for every lens again, so quick results are gathered.
                await asyncio.sleep(_PAUSE_SECONDS)
