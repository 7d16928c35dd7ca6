"""Textbook runs that share threads, so that each learns while the others wait for memory.

A thread takes some runs for one stretch at a time, those first that have most still to do, which keeps all
threads busy to the end. The runs also share the threads' memory caps. Sharing changes nothing in a result.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fpgasec.learn.run import Advance, Job, Learned
from fpgasec.learn.tabular.learners import advance_together
from fpgasec.learn.tabular.run import TableRun

MOST_TOGETHER = 6
"""The runs that take turns in one thread. With more, the turns themselves set the pace."""


@dataclass(eq=False, slots=True)
class _Member:
    """A job, the bytes that are set aside for it, and its run once that has begun."""

    job: Job
    reserved: int
    run: TableRun | None = None
    share_done: float = 0.0


class SharedThreads:
    """Each of `threads` calls `work`. The jobs have one memory cap.

    A run that has filled its reserve gets twice as much, or is stalled until another ends. Only when all are
    stalled does one give way, to begin again later with the whole cap.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        threads: int,
        stop: threading.Event,
        on_advance: Callable[[Job, Advance], None],
        on_end: Callable[[Job, Learned], None],
    ) -> None:
        self._threads, self._stop, self._on_advance, self._on_end = threads, stop, on_advance, on_end
        self._free = threads * max(job.memory for job in jobs)
        even_share = max(1, self._free // min(len(jobs), threads * MOST_TOGETHER))
        self._waiting = deque(_Member(job, min(job.memory, even_share)) for job in jobs)
        self._resting: list[_Member] = []
        self._stalled: list[_Member] = []
        self._under_way = 0
        self._has_failed = False
        self._changed = threading.Condition()

    def work(self) -> None:
        try:
            while members := self._take_members():
                if going := [(member, run) for member in members if (run := self._next_stretch(member))]:
                    self._advance(going)
                with self._changed:
                    self._resting += [member for member, _ in going]
                    self._changed.notify_all()
        except BaseException:
            with self._changed:
                self._has_failed = True
                self._changed.notify_all()
            raise

    def _take_members(self) -> list[_Member]:
        with self._changed:
            self._changed.wait_for(self._share_out_memory)
            self._resting.sort(key=lambda member: member.share_done)
            count = 0 if self._has_failed else -(-(self._under_way - len(self._stalled)) // self._threads)
            members, self._resting = self._resting[:count], self._resting[count:]
            return members

    def _share_out_memory(self) -> bool:
        """Let stalled runs go on, and then waiting ones begin. True if one can be taken, or all are over."""
        if self._stop.is_set():
            self._waiting.clear()
        self._stalled.sort(key=lambda member: (member.reserved, member.share_done))
        while self._stalled:
            member = self._stalled[-1]
            more = 0 if self._stop.is_set() else min(member.reserved, member.job.memory - member.reserved)
            if more <= self._free:
                self._free, member.reserved = self._free - more, member.reserved + more
                self._resting.append(self._stalled.pop())
            elif len(self._stalled) == self._under_way:
                self._release(least := self._stalled.pop(0))
                self._waiting.append(_Member(least.job, least.job.memory))
            else:
                break
        while self._waiting and not self._stalled and self._waiting[0].reserved <= self._free:
            self._resting.append(member := self._waiting.popleft())
            self._free, self._under_way = self._free - member.reserved, self._under_way + 1
        return bool(self._resting) or not self._under_way or self._has_failed

    def _release(self, member: _Member) -> None:
        member.run, self._free, self._under_way = None, self._free + member.reserved, self._under_way - 1

    def _next_stretch(self, member: _Member) -> TableRun | None:
        """The member's run, unless that ends here or is stalled."""
        job = member.job
        run = member.run = member.run or TableRun(job, member.reserved)
        run.learner.reserve(member.reserved)
        if not (stopped := run.reason_to_stop(self._stop)):
            return run
        if stopped == "memory" and member.reserved < job.memory:
            if not self._stop.is_set():
                with self._changed:
                    self._stalled.append(member)
                return None
            stopped = "interrupted"
        self._on_end(job, run.finish(stopped, self._stop))
        with self._changed:
            self._release(member)
        return None

    def _advance(self, going: list[tuple[_Member, TableRun]]) -> None:
        learners = [run.learner for _, run in going]
        began_at, started = [int(each.status.work) for each in learners], time.perf_counter()
        advance_together(learners, [run.next_pause() for _, run in going])
        seconds = time.perf_counter() - started
        done = [int(each.status.work) - work + 1 for each, work in zip(learners, began_at, strict=True)]
        for (member, run), work in zip(going, done, strict=True):
            advance = run.record(seconds * work / sum(done))
            member.share_done = advance.share
            self._on_advance(member.job, advance)
