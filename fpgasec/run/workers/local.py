"""Workers on this machine."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from queue import Empty, SimpleQueue

from fpgasec.mdp.table import Mdp
from fpgasec.model.load import stands_alone
from fpgasec.run.workers.child import Child, ChildGone
from fpgasec.run.workers.pieces import POLL_SECONDS, Piece, Result, texts_of

# About what a process takes to start, so that small studies never pay for one.
PATIENCE_SECONDS = 1.0


class LocalWorkers:
    """Up to `jobs` pieces at once.

    Searches hold the GIL, so one runs here at a time. Child processes join in once the work has gone on long
    enough to repay their start.
    """

    def __init__(self, mdp: Mdp, jobs: int, stop: threading.Event) -> None:
        self._mdp, self._stop = mdp, stop
        self._threads = ThreadPoolExecutor(jobs)
        self._idle: SimpleQueue[Child | None] = SimpleQueue()
        """None stands for this process."""
        self._idle.put(None)
        self._most_children = jobs - 1
        self._children: list[Child] = []
        self._busy_seconds = 0.0

    def run(self, pieces: Sequence[Piece[Result]]) -> Iterator[tuple[int, Result]]:
        ended: SimpleQueue[Future[list[tuple[int, Result]]]] = SimpleQueue()
        for position, piece in enumerate(pieces):
            self._threads.submit(self._perform, position, piece).add_done_callback(ended.put)
        left = len(pieces)
        while left:
            started = time.monotonic()
            with suppress(Empty):
                yield from ended.get(timeout=POLL_SECONDS).result()
                left -= 1
            self._busy_seconds += time.monotonic() - started
            if self._stop.is_set():
                self._end_children()
            elif self._busy_seconds >= PATIENCE_SECONDS and self._can_be_sent:
                while len(self._children) < min(self._most_children, left - 1):
                    self._children.append(Child(texts_of(self._mdp.design), on_ready=self._idle.put))

    def close(self) -> None:
        self._end_children()
        self._threads.shutdown(cancel_futures=True)

    @cached_property
    def _can_be_sent(self) -> bool:
        return self._most_children > 0 and stands_alone(self._mdp.design)

    def _end_children(self) -> None:
        while self._children:
            self._children.pop().end()

    def _perform(self, position: int, piece: Piece[Result]) -> list[tuple[int, Result]]:
        while True:
            child = self._idle.get()
            try:
                if self._stop.is_set():
                    return []
                return [(position, child.perform(piece) if child else piece(self._mdp, self._stop))]
            except ChildGone:
                continue
            finally:
                if child is None or child.is_alive:
                    self._idle.put(child)
