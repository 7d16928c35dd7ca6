"""What every study runs on: its design and settings, and the workers that answer its queries."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict, Unpack

from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground
from fpgasec.model.design import Design
from fpgasec.results.provenance import describe_provenance
from fpgasec.results.report import Provenance
from fpgasec.run.limits import DEFAULT_MEMORY, DEFAULT_SECONDS, check_limits, limit_options, searches_at_once
from fpgasec.run.memory import MemoryWatch, process_bytes, share_memory
from fpgasec.run.workers.cluster import ClusterWorkers
from fpgasec.run.workers.journal import Journal
from fpgasec.run.workers.local import LocalWorkers
from fpgasec.run.workers.pieces import Workers
from fpgasec.studies.queries import Answer, Found, Query, Routine, Search, answer_from, ground_variant, search

DesignOrPath = Design | str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class StudyProgress:
    """`done` of `total` units of what is being done; `total` is 0 where it is not known."""

    doing: str
    done: int
    total: int
    searches: int


class StudySettings(TypedDict, total=False):
    """What every study takes, as `fpgasec.solve` does. Setting `stop` ends the work with what there is."""

    scenarios: str | Iterable[str]
    time_limit: float
    memory: int
    jobs: int | None
    on_progress: Callable[[StudyProgress], None] | None
    stop: threading.Event | None


class Scope:
    """A design, the scenarios to study, and the checked settings."""

    def __init__(
        self,
        design: DesignOrPath,
        scenarios: str | Iterable[str] = (),
        time_limit: float = DEFAULT_SECONDS,
        memory: int = DEFAULT_MEMORY,
        jobs: int | None = None,
        on_progress: Callable[[StudyProgress], None] | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        check_limits(time_limit, memory, jobs)
        self.design = as_design(design)
        self.scenarios = select_scenarios(self.design, scenarios)
        self.time_limit, self.memory, self.jobs = time_limit, memory, searches_at_once(jobs)
        self.on_progress, self.stop = on_progress, stop or threading.Event()

    def provenance(self, command: str, options: Iterable[object], seed: int | None) -> Provenance:
        """`options` are the command's own."""
        some = self.scenarios if len(self.scenarios) < len(self.design.scenarios) else ()
        words = [word for each in some for word in ("--scenario", each.name)]
        limits = limit_options(self.time_limit, self.memory)
        return describe_provenance(self.design, command, [*words, *options, *limits], seed)


class Searcher(Scope):
    """Runs a study's routine, and answers each distinct query once."""

    def __init__(self, design: DesignOrPath, **settings: Unpack[StudySettings]) -> None:
        super().__init__(design, **settings)
        self._needed = process_bytes(self.design)
        self._shares = share_memory(self.memory, self._needed, self.jobs)
        self.mdp = ground(self.design)
        self._searches: dict[str, Search] = {}
        self._doing, self._done, self._total = "searching", 0, 0

    def run(
        self, routine: Routine[Found], scheduler: str | None = None, journal: Journal | None = None
    ) -> Found:
        """Drive the routine to its end, on this machine or on the cluster of a `scheduler`."""
        workers: Workers
        if scheduler is None:
            processes, memory = self._shares
            workers = LocalWorkers(self.mdp, processes, self.stop, MemoryWatch(self.memory, self._needed))
        else:
            _, memory = share_memory(self.memory, self._needed, 1)
            workers = ClusterWorkers(self.design, scheduler, self.stop)
        answers = None
        with workers:
            try:
                while True:
                    queries = next(routine) if answers is None else routine.send(answers)
                    answers = self._answer(queries, workers, memory, journal)
            except StopIteration as end:
                found: Found = end.value
                return found
            finally:
                ground_variant.cache_clear()

    def announce(self, doing: str, total: int = 0) -> None:
        self._doing, self._done, self._total = doing, 0, total
        self.advance(0)

    def advance(self, units: int = 1) -> None:
        self._done += units
        if self.on_progress:
            self.on_progress(StudyProgress(self._doing, self._done, self._total, len(self._searches)))

    def study_fields(
        self, command: str, options: Iterable[object] = (), seed: int | None = None
    ) -> dict[str, Any]:
        """The fields of `Study`, for the work done so far."""
        return {
            "format": 1,
            "design": self.design.name,
            "title": self.design.title,
            "unit": self.design.unit,
            "provenance": self.provenance(command, options, seed),
            "searches": len(self._searches),
            "interrupted": self.stop.is_set(),
        }

    def _answer(
        self, queries: Sequence[Query], workers: Workers, memory: int, journal: Journal | None
    ) -> list[Answer]:
        # A search that a limit cut short is saved under the limits, so that it is done again under others.
        limits = float(self.time_limit), self.memory
        keys, fresh = [_key(query) for query in queries], dict[str, Query]()
        for key, query in zip(keys, queries, strict=True):
            if key in self._searches:
                continue
            if journal and (saved := journal.load(key, Search) or journal.load((key, limits), Search)):
                self._searches[key] = saved
            else:
                fresh.setdefault(key, query)
        waiting = list(fresh)
        pieces = [partial(search, query, self.time_limit, memory) for query in fresh.values()]
        for position, done in workers.run(pieces):
            self._searches[key := waiting[position]] = done
            if journal and (done.settled or not self.stop.is_set()):
                journal.save(key if done.settled else (key, limits), done)
            self.advance(0)
        return [answer_from(self._searches.get(key), query) for key, query in zip(keys, queries, strict=True)]


def _key(query: Query) -> str:
    aim = query.variant, query.decide_at, query.share
    return hashlib.sha256(repr(aim).encode() + query.costs.tobytes()).hexdigest()
