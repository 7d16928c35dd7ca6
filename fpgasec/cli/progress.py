"""Progress, shown while work runs on a terminal."""

import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

SEARCHES = "fpgasec.report.progress:SearchBoard"
STUDY = "fpgasec.report.progress:StudyBoard"

_on_screen: list[tuple[Any, Any]] = []
"""The live display and its board, while there is one."""


@contextmanager
def live_progress(board_class: str) -> Iterator[Callable[[Any], None] | None]:
    """An `on_progress` that leaves nothing on the screen, or None where nobody is watching.

    The board is given by name, so that a run without a terminal need not import it.
    """
    if not sys.stderr.isatty():
        yield None
        return
    _show(board := pkgutil.resolve_name(board_class)())
    try:
        yield board.update
    finally:
        _on_screen.pop()[0].stop()


@contextmanager
def progress_hidden() -> Iterator[None]:
    """Take the progress off the screen while results are printed."""
    for live, _ in _on_screen:
        live.stop()
    yield
    # The old display, if started again, would erase as many lines as it had.
    if _on_screen:
        _show(_on_screen.pop()[1])


def _show(board: Any) -> None:
    from rich.live import Live

    from fpgasec.report.console import make_console

    live = Live(board, console=make_console(stderr=True), transient=True, redirect_stdout=False)
    _on_screen.append((live, board))
    live.start(refresh=True)
