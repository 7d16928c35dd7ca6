"""The variables of a counting program, with the value that each has in a real attack.

Several stays of one module may begin in a stretch. They are counted as one, which is broken into as the
first of them was held and sends as the last of them did. Leaving out the other moves only lowers the cost,
and everything stays connected: each first hold rests on earlier ones, each last send on later ones.
"""

from dataclasses import dataclass, field
from itertools import chain

from fpgasec.search.fabric.bound.program import ZERO, Node, Sum
from fpgasec.search.fabric.problem import Move


@dataclass(slots=True, eq=False)
class Stays:
    """Within a stretch: the stay that a module starts with, or else all of its stays that begin there."""

    module: int
    node: Node
    present: Sum = ZERO
    given: Sum = ZERO
    """Held without a break-in in this stretch: from before, or through the bitstream."""
    carrying: Sum = ZERO
    """It starts the stretch with copies."""
    broken_into: Sum = ZERO
    transfers: Sum = ZERO
    leaks: Sum = ZERO
    remains: Sum = ZERO
    """One of them lasts to the end of the stretch."""
    ends_held: Sum = ZERO
    ends_carrying: Sum = ZERO
    extracted: Sum = ZERO

    @property
    def held(self) -> Sum:
        return self.given + self.broken_into


@dataclass(slots=True)
class Totals:
    """For one module, over the whole attack."""

    stays: Sum = ZERO
    break_ins: Sum = ZERO
    takes: Sum = ZERO
    tampered: Sum = ZERO
    """So far."""


@dataclass(slots=True)
class Stretch:
    index: int
    banned: frozenset[Move]
    wiped: set[int]
    """The slots that the named event at its end reloads."""
    is_last: bool
    old: dict[int, Stays]
    new: dict[int, Stays] = field(default_factory=dict)
    uses: dict[Move, Sum] = field(default_factory=dict)
    sent: dict[int, Sum] = field(default_factory=dict)
    """By slot, its transfers."""
    gains: list[tuple[Node, Node, Sum]] = field(default_factory=list)
    """Each take and update, with where it draws on control and where it puts a copy."""

    def stays(self) -> chain[Stays]:
        return chain(self.old.values(), self.new.values())

    def stays_of(self, module: int) -> list[Stays]:
        return [stays[module] for stays in (self.old, self.new) if module in stays]
