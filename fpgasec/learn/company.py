"""Textbook runs that share threads, so that each learns while the others wait for memory.

A thread takes its share of the runs for one stretch at a time, which keeps all threads busy to the end. Company
changes nothing in a run's result. The runs of a thread divide one memory cap among them.
"""

import dataclasses
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import cast

from fpgasec.learn.learners import MOST_TOGETHER, TextbookLearner, advance_together
from fpgasec.learn.run import Advance, Job, Learned, TableRun

_Member = tuple[Job, TableRun]


class Company:
    """Each of `threads` calls `work`. A job whose table outgrows its share never ends here, and then no more
    begin: the caller gives those a thread each.
    """

    def __init__(
        self,
        jobs: Iterable[Job],
        threads: int,
        stop: threading.Event,
        on_advance: Callable[[Job, Advance], None],
        on_end: Callable[[Job, Learned], None],
    ) -> None:
        self._threads, self._stop, self._on_advance, self._on_end = threads, stop, on_advance, on_end
        self._waiting = deque(jobs)
        self._resting: deque[_Member] = deque()
        self._under_way = 0
        self._lock = threading.Lock()

    def work(self) -> None:
        while members := self._take_share():
            members = [member for member in members if not self._ends(*member)]
            if members:
                self._advance(members)
            with self._lock:
                self._resting += members

    def _take_share(self) -> list[_Member]:
        with self._lock:
            if self._stop.is_set():
                self._waiting.clear()
            share = min(MOST_TOGETHER, -(-(self._under_way + len(self._waiting)) // self._threads))
            members = [self._resting.popleft() for _ in range(min(share, len(self._resting)))]
            jobs = [self._waiting.popleft() for _ in range(min(share - len(members), len(self._waiting)))]
            self._under_way += len(jobs)
        for job in jobs:
            members.append((job, TableRun(dataclasses.replace(job, memory=job.memory // MOST_TOGETHER))))
        return members

    def _ends(self, job: Job, run: TableRun) -> bool:
        if not (stopped := run.reason_to_stop(self._stop)):
            return False
        if stopped != "memory":
            self._on_end(job, run.finish(stopped, self._stop))
        with self._lock:
            self._under_way -= 1
            if stopped == "memory":
                self._waiting.clear()
        return True

    def _advance(self, members: list[_Member]) -> None:
        learners = [cast(TextbookLearner, run.learner) for _, run in members]
        if len(learners) > 1:
            advance_together(learners, [0] * len(learners))  # Loading the kernel is no part of a run's time.
        started = time.perf_counter()
        advance_together(learners, [run.next_pause() for _, run in members])
        seconds = (time.perf_counter() - started) / len(members)
        for job, run in members:
            self._on_advance(job, run.record(seconds))
