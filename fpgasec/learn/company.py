"""Textbook runs that share threads, so that each learns while the others wait for memory.

A thread takes its share of the runs for one stretch at a time, which keeps all threads busy to the end.
Company changes nothing in a run's result. The runs of a thread divide one memory cap among them.
"""

import dataclasses
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import cast

from fpgasec.learn.learners import MOST_TOGETHER, TextbookLearner, advance_together
from fpgasec.learn.run import Advance, Job, Learned, TableRun
from fpgasec.learn.textbook import learn_together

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
        self._is_over = False
        """Once a thread has left, even by an exception, none waits for the runs that it held."""
        self._changed = threading.Condition()

    def work(self) -> None:
        try:
            while members := self._take_share():
                members = [member for member in members if not self._ends(*member)]
                if members:
                    self._advance(members)
                with self._changed:
                    self._resting += members
                    self._changed.notify_all()
        finally:
            with self._changed:
                self._is_over = True
                self._changed.notify_all()

    def _take_share(self) -> list[_Member]:
        with self._changed:
            self._changed.wait_for(
                lambda: self._resting or self._waiting or not self._under_way or self._is_over
            )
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
        with self._changed:
            self._under_way -= 1
            if stopped == "memory":
                self._waiting.clear()
        return True

    def _advance(self, members: list[_Member]) -> None:
        learners = [cast(TextbookLearner, run.learner) for _, run in members]
        if not learn_together.signatures:  # type: ignore[attr-defined]
            advance_together(learners, [0] * len(learners))  # Loading the kernel is no part of a run's time.
        began_at, started = [int(each.status.work) for each in learners], time.perf_counter()
        advance_together(learners, [run.next_pause() for _, run in members])
        seconds = time.perf_counter() - started
        done = [int(each.status.work) - work + 1 for each, work in zip(learners, began_at, strict=True)]
        for (job, run), work in zip(members, done, strict=True):
            self._on_advance(job, run.record(seconds * work / sum(done)))
