"""A piece of work is a picklable function of the grounded design, so it gives the same result anywhere."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol, TypeVar

from fpgasec.mdp.ground import ground
from fpgasec.mdp.table import Mdp
from fpgasec.model.design import Design
from fpgasec.model.load import design_from_sources

Result = TypeVar("Result")
Piece = Callable[[Mdp, threading.Event], Result]
Texts = tuple[tuple[str, str], ...]
"""A model as it travels: the name and text of each file."""

POLL_SECONDS = 0.1


class Workers(Protocol):
    def run(self, pieces: Sequence[Piece[Result]]) -> Iterator[tuple[int, Result]]:
        """The position and result of each piece, as it ends. After a stop, some may be missing."""

    def close(self) -> None: ...


def texts_of(design: Design) -> Texts:
    return tuple((source.name, source.text) for source in design.sources)


@lru_cache(maxsize=2)
def mdp_of(texts: Texts) -> Mdp:
    return ground(design_from_sources(dict(texts)))
