"""Work on other threads, with waits that Ctrl-C can interrupt."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")

POLL_SECONDS = 0.05
"""The longest single wait. On Windows, Ctrl-C has no effect until the main thread's wait ends."""


def in_background(function: Callable[[], Result]) -> Future[Result]:
    """Call the function on a thread that does not keep the process alive."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as fault:
            future.set_exception(fault)

    threading.Thread(target=run, daemon=True).start()
    return future


def side_by_side(pieces: Iterable[Callable[[], object]], workers: int, stop: threading.Event) -> None:
    """Run pieces on so many threads. None begins once `stop` is set, and an exception sets it."""

    def unless_stopped(piece: Callable[[], object]) -> None:
        if not stop.is_set():
            piece()

    with ThreadPoolExecutor(workers) as pool:
        try:
            waiting = {pool.submit(unless_stopped, piece) for piece in pieces}
            while waiting:
                done, waiting = wait(waiting, POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            stop.set()
            raise
