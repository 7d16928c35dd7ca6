"""What the fabric search's methods tell one another, beside attacks and bounds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fpgasec.search.fabric.problem import Load, Move
from fpgasec.search.incumbent import Incumbent


class Hint(NamedTuple):
    """Events in a likely order, and all the moves of what may be an attack."""

    order: tuple[Load, ...]
    moves: frozenset[Move]
    is_exact: bool
    """They are an attack, in this order."""


@dataclass(slots=True)
class FabricIncumbent(Incumbent):
    """Its attack is one of the fabric problem, and may include actions that turn out to be done already."""

    hints: list[Hint] = field(default_factory=list)
    unmet: tuple[int, ...] = ()
    """While there is no attack, the targets that the nearest miss left out."""
