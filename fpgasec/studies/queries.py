"""How a study gets its searches done.

A study is a routine: a generator that yields a round of queries and is sent their answers. What it asks next
depends only on those, so its result does not depend on the number of workers, or on what was saved earlier.
"""

import hashlib
import itertools
import math
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.replay import ReplayError, replay
from fpgasec.mdp.table import Mdp, Task
from fpgasec.model.pricing import Prices
from fpgasec.model.scenario import Cut, is_below
from fpgasec.run.limits import available_cores, check_limits, limit_options
from fpgasec.run.memory import MemoryWatch, process_bytes, share_memory
from fpgasec.run.workers.journal import Journal
from fpgasec.run.workers.pieces import Workers
from fpgasec.run.workers.start import start_workers
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from fpgasec.studies.price_classes import Floats

Found = TypeVar("Found")
Actions = tuple[int, ...]

_MOST_AT_ONCE = 32
"""Routines that run side by side. Each of their queries holds a cost for every action."""


class Variant(NamedTuple):
    """A scenario with the needs and cuts of further mitigations, and without one (network, from, to) link.

    It stands for a start, a goal and guards, and is small enough to send to a worker with every query.
    """

    scenario: str
    mitigations: tuple[int, ...] = ()
    cut: tuple[int, int, int] | None = None


@dataclass(frozen=True, slots=True)
class Query:
    """A search at these expected costs, by action, where an infinite one closes the action.

    It starts from a `known` attack, and has a `share` of the time limit. `decide_at` is as in `Limits`.
    """

    variant: Variant
    costs: Floats
    known: Actions | None = None
    decide_at: float | None = None
    share: float = 1.0


class Answer(NamedTuple):
    """The best attack found, its cost (infinite without one), and a cost that no attack is below."""

    actions: Actions | None
    cost: float
    lower_bound: float

    @property
    def proved(self) -> bool:
        return not is_below(self.lower_bound, self.cost)


Routine = Generator[list[Query], list[Answer], Found]


def ask(query: Query) -> Routine[Answer]:
    (answer,) = yield [query]
    return answer


def together(routines: Iterable[Routine[Found]]) -> Routine[list[Found]]:
    """Run routines side by side, so that each round has work for several workers."""
    waiting, found = enumerate(routines), dict[int, Found]()
    answered: list[tuple[tuple[int, Routine[Found]], list[Answer] | None]] = []
    while True:
        asked = []
        for (position, routine), answers in itertools.chain(answered, ((each, None) for each in waiting)):
            try:
                asked.append(
                    ((position, routine), next(routine) if answers is None else routine.send(answers))
                )
            except StopIteration as end:
                found[position] = end.value
            if len(asked) == _MOST_AT_ONCE:
                break
        if not asked:
            return [found[position] for position in sorted(found)]
        replies = iter((yield [query for _, queries in asked for query in queries]))
        answered = [(running, [next(replies) for _ in queries]) for running, queries in asked]


def cost_of(actions: Actions | None, costs: Floats) -> float:
    return math.inf if actions is None else math.fsum(costs[list(actions)].tolist())


@lru_cache(maxsize=8)
def ground_variant(mdp: Mdp, variant: Variant) -> Task:
    """The variant with every action open at a cost of 1. Cached, so that searches can share their work."""
    scenario = next(each for each in mdp.design.scenarios if each.name == variant.scenario)
    if variant.cut:
        cut = Cut(frozenset([variant.cut]), "", None, mdp.design.networks[variant.cut[0]].span)
        scenario = replace(scenario, cuts=(*scenario.cuts, cut))
    return ground_scenario(mdp, scenario, Prices.default(len(mdp.guards)), variant.mitigations)


def replays(task: Task, actions: Actions) -> bool:
    """Whether these actions are an attack on this task."""
    try:
        return max(actions, default=0) < len(task.cost) and replay(task, actions).actions == actions
    except ReplayError:
        return False


@dataclass(frozen=True, slots=True)
class StudyProgress:
    """`done` of `total` units of what is being done; `total` is 0 where it is not known."""

    doing: str
    done: int
    total: int
    searches: int


@dataclass(frozen=True, slots=True)
class StudySettings:
    """What every study takes, as `fpgasec.solve` does."""

    time_limit: float
    memory: int
    jobs: int | None
    on_progress: Callable[[StudyProgress], None] | None
    stop: threading.Event

    def __post_init__(self) -> None:
        check_limits(self.time_limit, self.memory, self.jobs)

    def options(self) -> list[str]:
        return limit_options(self.time_limit, self.memory)


class SavedSearch(NamedTuple):
    """What a worker returns and a resume folder holds."""

    actions: Actions | None
    lower_bound: float | None
    """None when the goal is unreachable, since JSON has no infinity."""
    settled: bool
    """Whether more time would change nothing."""


class Searcher:
    """Answers queries, each distinct one once. Each search may take so many bytes of `memory`."""

    def __init__(
        self, workers: Workers, settings: StudySettings, memory: int, journal: Journal | None
    ) -> None:
        self.settings, self.stop = settings, settings.stop
        self._workers, self._memory, self._journal = workers, memory, journal
        self._searches: dict[str, SavedSearch] = {}
        self._progress = StudyProgress("searching", 0, 0, 0)

    @property
    def count(self) -> int:
        return len(self._searches)

    def announce(self, doing: str, total: int = 0) -> None:
        self._report(StudyProgress(doing, 0, total, self.count))

    def advance(self, units: int = 1) -> None:
        self._report(replace(self._progress, done=self._progress.done + units, searches=self.count))

    def run(self, routine: Routine[Found]) -> Found:
        try:
            queries = next(routine)
            while True:
                queries = routine.send(self._answer(queries))
        except StopIteration as end:
            found: Found = end.value
            return found

    def _report(self, progress: StudyProgress) -> None:
        self._progress = progress
        if self.settings.on_progress:
            self.settings.on_progress(progress)

    def _answer(self, queries: Sequence[Query]) -> list[Answer]:
        keys = [_key(query) for query in queries]
        fresh: dict[str, Query] = {}
        for key, query in zip(keys, queries, strict=True):
            if key not in self._searches and key not in fresh and not self._recall(key):
                fresh[key] = query
        pieces = [partial(_search, query, self.settings.time_limit, self._memory) for query in fresh.values()]
        waiting = list(fresh)
        for position, search in self._workers.run(pieces):
            key = waiting[position]
            self._searches[key] = search
            if self._journal and (search.settled or not self.stop.is_set()):
                self._journal.save(key if search.settled else self._under_limits(key), search)
            self.advance(0)
        return [_best_of(query, self._searches.get(key)) for key, query in zip(keys, queries, strict=True)]

    def _under_limits(self, key: str) -> tuple[object, ...]:
        """The key of a search that a limit cut short, so that it is done again under other limits."""
        return key, float(self.settings.time_limit), self.settings.memory

    def _recall(self, key: str) -> bool:
        for name in (key, self._under_limits(key)):
            if self._journal and (saved := self._journal.load(name, SavedSearch)):
                self._searches[key] = saved
                return True
        return False


@contextmanager
def start_searcher(
    mdp: Mdp, settings: StudySettings, scheduler: str | None = None, journal: Journal | None = None
) -> Iterator[Searcher]:
    cores, needed = available_cores(), process_bytes(mdp.design)
    shares = share_memory(settings.memory, needed, 1 if scheduler else min(settings.jobs or cores, cores))
    watch = MemoryWatch(settings.memory, needed)
    try:
        with start_workers(mdp, shares.processes, scheduler, settings.stop, watch) as workers:
            yield Searcher(workers, settings, shares.search_bytes, journal)
    finally:
        ground_variant.cache_clear()


def _key(query: Query) -> str:
    aim = query.variant, query.decide_at, query.share
    return hashlib.sha256(repr(aim).encode() + query.costs.tobytes()).hexdigest()


def _search(query: Query, seconds: float, memory: int, mdp: Mdp, stop: threading.Event) -> SavedSearch:
    is_open = np.isfinite(query.costs)
    task = replace(
        ground_variant(mdp, query.variant),
        cost=tuple(np.where(is_open, query.costs, 1.0).tolist()),
        success=tuple(is_open.astype(float).tolist()),
    )
    limits = Limits(seconds * query.share, memory, query.decide_at, stop)
    outcome = find_cheapest(task, limits, known_attacks=[] if query.known is None else [query.known])
    is_decided = query.decide_at is not None and outcome.verdict(query.decide_at) != "undecided"
    return SavedSearch(
        outcome.attack.actions if outcome.attack else None,
        float(outcome.lower_bound) if outcome.lower_bound < math.inf else None,
        outcome.proved or is_decided,
    )


def _best_of(query: Query, search: SavedSearch | None) -> Answer:
    """The known attack stands unless the search beat it, and a proof's bound is the cost itself."""
    actions, bound, _ = search or SavedSearch(None, 0.0, False)
    found = Answer(actions, cost_of(actions, query.costs), math.inf if bound is None else bound)
    known = Answer(query.known, cost_of(query.known, query.costs), found.lower_bound)
    best = known if known.cost < math.inf and not is_below(found.cost, known.cost) else found
    return best._replace(lower_bound=best.cost) if found.proved or best.proved else best
