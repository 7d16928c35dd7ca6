"""A piece of work is a picklable function of the table, so it gives the same result anywhere."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from fpgasec.mdp.table import Mdp

Result = TypeVar("Result")
Piece = Callable[[Mdp, threading.Event], Result]
"""It ends early, with what it has, once the event is set."""


class Workers(Protocol):
    def run(self, pieces: Sequence[Piece[Result]]) -> Iterator[tuple[int, Result]]:
        """The position and result of each piece, as it ends. After a stop, some may be missing."""

    def close(self) -> None: ...
