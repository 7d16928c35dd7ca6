"""Workers on a Dask cluster. They get the model's text with each piece, and never read a file."""

import logging
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from queue import Empty, SimpleQueue
from typing import Any, cast

from fpgasec.errors import InputError, refusal
from fpgasec.mdp.ground import ground
from fpgasec.mdp.table import Mdp
from fpgasec.model.design import Design
from fpgasec.model.load import NOT_ALONE, design_from_sources, stands_alone
from fpgasec.results.wording import printable
from fpgasec.run.workers.pieces import Piece, Result, Workers
from fpgasec.threads import POLL_SECONDS, in_background
from fpgasec.version import VERSION, code_id

Texts = tuple[tuple[str, str], ...]
"""A model as it travels: the name and text of each file."""

ANSWER_SECONDS = 4
WORKERLESS_SECONDS = 300
_HEARTBEAT_SECONDS = 1


class ClusterWorkers(Workers):
    def __init__(self, design: Design, address: str, stop: threading.Event) -> None:
        super().__init__(stop)
        if not stands_alone(design):
            raise refusal(f"cannot send {design.sources[0].path} to a cluster: {NOT_ALONE}")
        self._texts = tuple((source.name, source.text) for source in design.sources)
        self._address = address
        self._client = self._connect()
        self._checked = 0.0
        self._workerless_since: float | None = None

    def run(self, pieces: Sequence[Piece[Result]]) -> Iterator[tuple[int, Result]]:
        if self._stop.is_set():
            return
        # The scheduler unpickles what it is sent. As bytes, a parcel needs the package on the workers alone.
        parcels = [pickle.dumps(_Parcel(self._texts, piece)) for piece in pieces]
        self._check_health()
        futures = self._client.map(pickle.loads, parcels, pure=False)
        waiting = {future.key: position for position, future in enumerate(futures)}
        ended: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        while waiting and not self._stop.is_set():
            self._check_health()
            with suppress(Empty):
                future = ended.get(timeout=POLL_SECONDS)
                try:
                    result = self._result(future)
                except TimeoutError:
                    # Its worker ended with the result, and the scheduler is having it done again.
                    future.add_done_callback(ended.put)
                else:
                    yield waiting.pop(future.key), result

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=1)

    def _connect(self) -> Any:
        try:
            from distributed import Client
            from distributed.comm.addressing import get_address_host_port
        except ImportError:
            raise refusal("--scheduler needs Dask: pip install 'fpgasec[cluster]'") from None
        try:
            host, _ = get_address_host_port(self._address)
        except (ValueError, NotImplementedError):
            host = ""
        if not host.strip():
            raise refusal(f"--scheduler takes an address such as tcp://HOST:8786, not '{self._address}'")
        connect = partial(cast(Any, Client), self._address, timeout=ANSWER_SECONDS, set_as_default=False)
        try:
            # Dask's own timeout starts afresh at each stage of the handshake.
            return in_background(connect).result(ANSWER_SECONDS + 0.5)
        except OSError:
            raise self._failure(f"did not answer within {ANSWER_SECONDS} s") from None
        except Exception as failure:
            raise self._failure(f"cannot be used: {failure}") from None

    def _check_health(self) -> None:
        if (now := time.monotonic()) < self._checked + _HEARTBEAT_SECONDS:
            return
        self._checked = now
        try:
            workers = self._client.sync(self._client.scheduler.ncores, callback_timeout=ANSWER_SECONDS)
        except (OSError, AttributeError, RuntimeError, CancelledError):
            raise self._failure("has stopped answering") from None
        if workers:
            self._workerless_since = None
        elif self._workerless_since is None:
            self._workerless_since = now
            notice = f"The scheduler at {self._address} has no workers; waiting for one."
            logging.getLogger("fpgasec").warning(printable(notice))
        elif now - self._workerless_since > WORKERLESS_SECONDS:
            raise self._failure(f"has had no workers for {WORKERLESS_SECONDS} s")

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result(ANSWER_SECONDS)
        except TimeoutError:
            raise
        except (OSError, CancelledError):
            raise self._failure("has stopped answering") from None
        except ImportError as error:
            raise self._failure(f"has a worker without fpgasec {VERSION}: {error}") from None
        except KilledWorker:
            raise self._failure("lost several workers to one piece; try a lower --memory") from None

    def _failure(self, cause: str) -> InputError:
        return refusal(f"the Dask scheduler at {self._address} {cause}")


@dataclass(frozen=True, slots=True)
class _Parcel:
    """Unpickling it does the work."""

    texts: Texts
    piece: Piece[object]

    def __reduce__(self) -> tuple[object, ...]:
        return _perform, (code_id(), self.texts, pickle.dumps(self.piece))


@lru_cache(maxsize=2)
def _table_of(texts: Texts) -> Mdp:
    return ground(design_from_sources(dict(texts)))


def _perform(version: str, texts: Texts, piece: bytes) -> object:
    from distributed import Reschedule, get_worker

    if version != code_id():
        raise refusal(f"a Dask worker has fpgasec {code_id()}, but this is {version}")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    stop = threading.Event()

    def watch() -> None:
        """Dask cannot end a task that is running, and nobody wants the result of a cancelled one."""
        while not stop.wait(POLL_SECONDS):
            if task.state == "cancelled":
                stop.set()

    in_background(watch)
    try:
        result = cast(Piece[object], pickle.loads(piece))(_table_of(texts), stop)
        if stop.is_set():
            # A cancelled task can be wanted again, and a part of its result must not pass for the whole.
            raise Reschedule
        return result
    finally:
        stop.set()
