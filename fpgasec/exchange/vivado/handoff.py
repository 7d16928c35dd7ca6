"""What a hardware hand-off says of a block design and its blocks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from fpgasec.errors import InputError
from fpgasec.exchange.vivado.catalogue import Trait, traits_of
from fpgasec.syntax.diagnostics import harmless

HIERARCHY = "hierarchy"
"""The `ip` of a block that stands for a hierarchy."""


class HandoffError(InputError):
    def __init__(self, place: object, cause: str) -> None:
        super().__init__(harmless(f"error: {place}: {cause}"))


class Gap(NamedTuple):
    """A sign that part of the design is not in the draft."""

    question: str
    """Completes "Could not tell ..."."""
    statement: str


class Mode(Enum):
    """Files use both names of each side."""

    INITIATOR = MASTER = auto()
    TARGET = SLAVE = auto()
    MONITOR = auto()


@dataclass(frozen=True, slots=True)
class Pin:
    name: str
    drives: bool = True
    senses: bool = True
    is_timing: bool = False
    """A clock or a reset."""
    is_interrupt: bool = False
    signal: str = ""
    connections: tuple[tuple[str, str], ...] = ()
    """The instance and pin at each other end."""


@dataclass(frozen=True, slots=True)
class Interface:
    name: str
    protocol: str
    mode: Mode | None
    bus: str
    """Empty unless it is connected as a whole."""
    access: str = ""
    pins: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Block:
    instance: str
    path: str
    ip: str = ""
    vlnv: str = ""
    inner_design: str = ""
    inner_kind: str = ""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """By upper-case name."""
    pins: tuple[Pin, ...] = ()
    interfaces: tuple[Interface, ...] = ()
    marked_cell: str = ""
    """The path of the block or hierarchy around it that a constraint or an option made a partition."""
    marked_by: str = ""
    """That constraint or option, if this is itself the cell."""

    @cached_property
    def traits(self) -> Trait:
        has_icap = any(port.protocol == "icap" and port.mode is not Mode.MONITOR for port in self.interfaces)
        return Trait.NONE if self.is_container else traits_of(self.ip, self.vlnv, self.parameters, has_icap)

    def has(self, traits: Trait) -> bool:
        """Whether it has one of these traits."""
        return bool(self.traits & traits)

    @cached_property
    def is_kept(self) -> bool:
        """Whether it is in a slot. Other logic can be loaded in place of a marked block, even of a FIFO."""
        return bool(self.marked_cell) or not self.has(Trait.FOLDED | Trait.WIRING | Trait.DROPPED)

    @property
    def is_container(self) -> bool:
        """Whether its inside is a block design of the user's, with a hand-off of its own."""
        return self.inner_kind in ("RBD", "BLOCK_CONTAINER")

    @property
    def is_shown_partition(self) -> bool:
        """Whether the hand-off itself calls it a partition."""
        is_dfx = self.parameters.get("ENABLE_DFX", "").lower() in ("true", "1")
        return self.inner_kind == "RBD" or (self.is_container and is_dfx)

    @property
    def is_reconfigurable(self) -> bool:
        return self.is_shown_partition or bool(self.marked_cell)

    @property
    def declared_designs(self) -> list[str]:
        """The designs that it can hold, the one that is loaded at the start first."""
        active = self.parameters.get("ACTIVE_SYNTH_BD") or design_of(self.inner_design)
        listed = re.split(r"[:,\s]+", self.parameters.get("LIST_SYNTH_BD", ""))
        return list(dict.fromkeys(name.removesuffix(".bd") for name in (active, *listed) if name))

    @property
    def loose_pins(self) -> list[Pin]:
        mapped = {name for interface in self.interfaces for name in interface.pins}
        return [pin for pin in self.pins if pin.name not in mapped]


@dataclass(frozen=True, slots=True, eq=False)
class Handoff:
    file_name: str
    name: str
    vivado: str
    family: str
    device: str
    blocks: tuple[Block, ...]
    outside: Block
    """The external ports, as the pins of a block beyond the design: an input of the design drives."""
    inner: tuple["Handoff", ...] = ()
    """The designs inside its containers, which its archive holds too."""
    unread: tuple[str, ...] = ()
    """Block designs that lie beside it in its archive, joined to it by HDL that no hand-off shows."""

    def has_in_stock_ip(self, design: str) -> bool:
        """Whether Vivado made that block design itself, as it does for a SmartConnect or a NoC."""
        return bool(re.match(r"bd_[0-9a-f]{4}_", design)) or any(
            block.inner_design == design and not block.is_container for block in self.blocks
        )

    def undescribed(self) -> dict[str, set[str]]:
        """The instances that connections name and the file does not describe, each with those pins."""
        blocks = (*self.blocks, self.outside)
        known = {block.instance for block in blocks}
        found: dict[str, set[str]] = {}
        for instance, name in sorted({end for b in blocks for pin in b.pins for end in pin.connections}):
            # The pins of external interfaces are said to belong to `<design>_imp`.
            if instance not in known and not instance.endswith("_imp"):
                found.setdefault(instance, set()).add(name)
        return found


def design_of(instance_name: str) -> str:
    """The design that a container's hand-off shows. Vivado names each copy of it `design_inst_N`."""
    return re.sub(r"_inst_\d+$", "", instance_name)


def enclosing(path: str) -> list[str]:
    """The path of each hierarchy around a block, the outermost first, and then its own."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(2, len(parts))] + [path]


def leaf(path: str) -> str:
    """The last part of a block's path."""
    return path.rpartition("/")[2]
