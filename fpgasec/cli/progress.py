"""Progress, shown while work runs on a terminal."""

import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.live import Live

SEARCHES = "fpgasec.report.progress:SearchBoard"
RUNS = "fpgasec.report.progress_runs:RunBoard"
STUDY = "fpgasec.report.progress_studies:StudyBoard"

_on_screen: list["Live"] = []


@contextmanager
def live_progress(board_class: str) -> Iterator[Callable[[Any], None] | None]:
    """An `on_progress` that leaves nothing on the screen, or None where nobody is watching.

    The board is given by name, so that a run without a terminal need not import it.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich.live import Live

    from fpgasec.report.console import make_console

    board = pkgutil.resolve_name(board_class)()
    with Live(board, console=make_console(stderr=True), transient=True, redirect_stdout=False) as live:
        _on_screen.append(live)
        try:
            yield board.update
        finally:
            _on_screen.pop()


@contextmanager
def progress_hidden() -> Iterator[None]:
    """Take the progress off the screen while results are printed."""
    for live in _on_screen:
        live.stop()
    yield
    for live in _on_screen:
        live.start()
