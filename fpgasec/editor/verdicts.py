"""Each scenario's cheapest cost, worked out in the background for the code lenses.

The search runs in a worker process. There it cannot hold up diagnostics, and an edit ends it at once.
"""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from fpgasec.model.design import Design
from fpgasec.model.scenario import Requirement
from fpgasec.processes import Callback, Worker
from fpgasec.results.wording import number

if TYPE_CHECKING:
    from fpgasec.search.outcome import Outcome

_SECONDS = 10
_MEMORY = 512 << 20
_PAUSE_SECONDS = 0.25
"""While someone types, no search is worth starting."""
_FAILED = "no result: the search failed; run fpgasec solve to see why"


class Job(NamedTuple):
    titles: list[str]
    """For the scenarios that are done, in order."""
    task: asyncio.Task[None]


class Verdicts:
    def __init__(self, on_news: Callable[[], None]) -> None:
        self._on_news = on_news
        self._jobs: dict[Design, Job] = {}
        self._turn = asyncio.Lock()

    def of(self, design: Design) -> Job:
        """The work on this very design, which starts now if it has not yet."""
        if design not in self._jobs:
            titles: list[str] = []
            self._jobs[design] = Job(titles, asyncio.create_task(self._run(design, titles)))
        return self._jobs[design]

    def keep_only(self, is_current: Callable[[Design], bool]) -> None:
        outdated = [design for design in self._jobs if not is_current(design)]
        for design in outdated:
            self._jobs.pop(design).task.cancel()
        if outdated:
            self._on_news()

    def stop(self) -> None:
        for job in self._jobs.values():
            job.task.cancel()

    async def _run(self, design: Design, titles: list[str]) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        async with self._turn:
            with suppress(OSError), Worker() as worker:
                searching, announced = worker.submit(_search, design, Callback(titles.append)), 0
                while not searching.done():
                    if announced < len(titles):
                        announced = len(titles)
                        self._on_news()
                    # The client answers news by asking for every lens again, so quick results are gathered.
                    await asyncio.sleep(_PAUSE_SECONDS)
        titles += [_FAILED] * (len(design.scenarios) - len(titles))
        self._on_news()


def _search(design: Design, on_title: Callable[[str], None]) -> None:
    """Solve the scenarios in order, and report each one's title. Only the worker loads the solver."""
    from fpgasec.mdp.ground import ground, ground_scenario
    from fpgasec.search.cheapest import find_cheapest
    from fpgasec.search.outcome import Limits

    mdp = ground(design)
    for scenario in design.scenarios:
        outcome = find_cheapest(ground_scenario(mdp, scenario), Limits(_SECONDS, _MEMORY))
        on_title(_title(outcome, scenario.requirement, design.unit))


def _title(outcome: "Outcome", requirement: Requirement | None, unit: str | None) -> str:
    cost = f"{number(outcome.cost)} {unit or ''}".strip() if outcome.cost < math.inf else ""
    if outcome.status == "unreachable":
        result = "goal unreachable"
    elif outcome.status == "optimal":
        result = f"cheapest attack {cost}"
    elif outcome.status == "bounded":
        result = f"cheapest attack from {number(outcome.lower_bound)} to {cost}, not proved"
    else:
        result = f"no attack found in {_SECONDS} s, none ruled out from {number(outcome.lower_bound)} up"
    if requirement is None:
        return result
    least = requirement.minimum_cost
    demand = "unreachable" if least == math.inf else f"cost >= {number(least)}"
    return f"{result} · require {demand}: {outcome.verdict(least)}"
