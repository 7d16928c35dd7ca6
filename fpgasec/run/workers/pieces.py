"""A piece of work is a picklable function of the table, so it gives the same result anywhere."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeVar

from fpgasec.mdp.table import Mdp

Result = TypeVar("Result")
Piece = Callable[[Mdp, threading.Event], Result]
"""It ends early, with what it has, once the event is set."""


class Workers(ABC):
    """They are closed at the end of a `with` block. An exception in it sets `stop`."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop

    @abstractmethod
    def run(self, pieces: Sequence[Piece[Result]]) -> Iterator[tuple[int, Result]]:
        """The position and result of each piece, as it ends. After a stop, some may be missing."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, fault: object, *_: object) -> None:
        if fault:
            self._stop.set()
        self.close()
