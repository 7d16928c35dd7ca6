"""What a person has while work runs: its progress on a terminal, and Ctrl-C to finish with what there is."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal, Self


class Watch(ExitStack):
    """The first Ctrl-C in its block stops the work, and a second raises `KeyboardInterrupt` as usual."""

    def __init__(self, work: Literal["searches", "study"]) -> None:
        super().__init__()
        self.hooks: dict[str, Any] = {"on_progress": None, "stop": threading.Event()}
        """The keywords to call the work with."""
        self._board: Any = None
        self._display = ExitStack()
        if sys.stderr.isatty():
            from fpgasec.report.progress import SearchBoard, StudyBoard

            self._board = StudyBoard() if work == "study" else SearchBoard()
            self.hooks["on_progress"] = self._board.update

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._request_stop))
        self.enter_context(self._display)
        self._show()
        return self

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Take the progress off the screen while results are printed."""
        self._display.close()
        yield
        self._show()

    def _request_stop(self, *_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.hooks["stop"].set()

    def _show(self) -> None:
        if self._board:
            from rich.console import Console
            from rich.live import Live

            # A new display each time, since one that starts again erases as many lines as it had.
            self._display.enter_context(
                Live(self._board, console=Console(stderr=True), transient=True, redirect_stdout=False)
            )
