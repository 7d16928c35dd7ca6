"""Workers on this machine: this process, and others once they can repay their start."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue

from fpgasec.mdp.ground import ground
from fpgasec.mdp.table import Mdp
from fpgasec.model.design import Design
from fpgasec.processes import Worker, WorkerGone
from fpgasec.run.memory import MemoryWatch
from fpgasec.run.workers.pieces import Piece, Result, Workers
from fpgasec.threads import POLL_SECONDS

# About what a process takes to start and to ground the design, so that small models never pay for one.
START_SECONDS = 0.7
START_SECONDS_AN_ACTION = 1e-5


class LocalWorkers(Workers):
    """Up to `jobs` pieces at once, one in each process, since searches hold the GIL.

    The pieces under way are told to stop when `stop` is set, and whenever the `watch` is exceeded.
    """

    def __init__(self, mdp: Mdp, jobs: int, stop: threading.Event, watch: MemoryWatch | None = None) -> None:
        super().__init__(stop)
        self._mdp, self._watch = mdp, watch
        self._halt = threading.Event()
        """What the pieces under way have for their `stop`."""
        self._threads = ThreadPoolExecutor(jobs)
        self._idle: SimpleQueue[Worker | None] = SimpleQueue()
        """None stands for this process."""
        self._idle.put(None)
        self._workers: list[Worker] = []
        self._most_workers = jobs - 1
        self._seconds_until_workers = START_SECONDS + START_SECONDS_AN_ACTION * len(mdp.design.actions)

    def run(self, pieces: Sequence[Piece[Result]]) -> Iterator[tuple[int, Result]]:
        ended: SimpleQueue[Future[Result]] = SimpleQueue()
        waiting = {
            self._threads.submit(self._perform, piece): position for position, piece in enumerate(pieces)
        }
        for future in waiting:
            future.add_done_callback(ended.put)
        while waiting:
            started, is_slow = time.monotonic(), True
            with suppress(Empty, CancelledError):
                future, is_slow = ended.get(timeout=POLL_SECONDS), False
                yield waiting.pop(future), future.result()
            self._seconds_until_workers -= time.monotonic() - started
            if self._stop.is_set() or (is_slow and self._watch and self._watch.is_exceeded()):
                halt, self._halt = self._halt, threading.Event()
                halt.set()
            elif self._seconds_until_workers <= 0:
                while len(self._workers) < min(self._most_workers, len(waiting) - 1):
                    self._start_worker()

    def close(self) -> None:
        self._halt.set()
        for worker in self._workers:
            worker.end()
        self._threads.shutdown(cancel_futures=True)

    def _start_worker(self) -> None:
        try:
            worker = Worker()
        except OSError:
            self._most_workers = len(self._workers)
            return
        self._workers.append(worker)
        ready = worker.submit(_ground_in_worker, self._mdp.design)
        ready.add_done_callback(lambda _: None if ready.exception() else self._idle.put(worker))

    def _perform(self, piece: Piece[Result]) -> Result:
        """Run the piece in the next idle process, and again in another if that one dies."""
        while True:
            worker, is_gone = self._idle.get(), False
            try:
                if self._stop.is_set():
                    raise CancelledError
                halt = self._halt
                return worker.call(_perform_in_worker, piece, halt) if worker else piece(self._mdp, halt)
            except WorkerGone:
                is_gone = True
            finally:
                if not is_gone:
                    self._idle.put(worker)


_table_in_worker: list[Mdp] = []


def _ground_in_worker(design: Design) -> None:
    _table_in_worker.append(ground(design))


def _perform_in_worker(piece: Piece[Result], stop: threading.Event) -> Result:
    return piece(_table_in_worker[0], stop)
