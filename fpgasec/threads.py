"""Work on several threads, which ends when it is stopped or any of it fails."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed


def side_by_side(pieces: Iterable[Callable[[], None]], workers: int, stop: threading.Event) -> None:
    """No piece begins once `stop` is set. An exception sets it, so that those under way can end too."""

    def unless_stopped(piece: Callable[[], None]) -> None:
        if not stop.is_set():
            piece()

    with ThreadPoolExecutor(workers) as pool:
        try:
            for done in as_completed([pool.submit(unless_stopped, piece) for piece in pieces]):
                done.result()
        except BaseException:
            stop.set()
            raise
