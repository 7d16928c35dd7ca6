"""What a hardware hand-off says, before anything is made of it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fpgasec.errors import InputError
from fpgasec.syntax.diagnostics import harmless

MAX_BLOCKS = 10_000
_TIMING_SIGNALS = {"clk", "clock", "gt_usrclk", "rst", "reset"}
_NOT_CONNECTED = "__NOC__"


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


@dataclass(frozen=True, slots=True, eq=False)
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

    @property
    def is_marked(self) -> bool:
        """Whether it is itself such a block or hierarchy."""
        return bool(self.marked_cell) and self.marked_cell == self.path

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


def parse_handoff(root: Element, place: str, file_name: str) -> Handoff:
    system = root.find("SYSTEMINFO")
    if system is None:
        raise HandoffError(place, "the hand-off is incomplete: it has no SYSTEMINFO")
    blocks = sorted(
        (_block(module, place) for module in root.iterfind("MODULES/MODULE")), key=lambda b: b.path
    )
    if len(blocks) > MAX_BLOCKS:
        raise HandoffError(place, f"it has {len(blocks):_} blocks, and the limit is {MAX_BLOCKS:_}")
    for path, count in Counter(block.path for block in blocks).items():
        if count > 1:
            raise HandoffError(place, f"{count} blocks are called {path}")
    outside = Block(
        instance="External_Ports",
        path="",
        pins=tuple(_pin(port, driving="I", sensing="O") for port in root.iterfind("EXTERNALPORTS/PORT")),
        interfaces=tuple(map(_interface, root.iterfind("EXTERNALINTERFACES/BUSINTERFACE"))),
    )
    return Handoff(
        file_name=file_name,
        name=system.get("NAME") or file_name.rpartition(".")[0],
        vivado=root.get("VIVADOVERSION", "of unknown version"),
        family=system.get("ARCH", "unknown family"),
        device=system.get("DEVICE", "unknown device"),
        blocks=tuple(blocks),
        outside=outside,
    )


def _block(module: Element, place: str) -> Block:
    instance = module.get("INSTANCE") or module.get("FULLNAME", "").strip("/").replace("/", "_")
    if not instance:
        raise HandoffError(place, "a MODULE has neither an INSTANCE nor a FULLNAME")
    return Block(
        instance=instance,
        path=module.get("FULLNAME") or f"/{instance}",
        ip=module.get("MODTYPE") or _catalogue_name(module),
        vlnv=module.get("VLNV", ""),
        inner_design=module.get("BD", ""),
        inner_kind=module.get("BDTYPE", ""),
        parameters=_parameters(module, "PARAMETERS/PARAMETER"),
        pins=tuple(_pin(port, driving="O", sensing="I") for port in module.iterfind("PORTS/PORT")),
        interfaces=tuple(map(_interface, module.iterfind("BUSINTERFACES/BUSINTERFACE"))),
    )


def _pin(port: Element, *, driving: str, sensing: str) -> Pin:
    direction, purpose = port.get("DIR"), port.get("SIGIS", "").lower()
    signal = port.get("SIGNAME", "")
    return Pin(
        name=port.get("NAME", ""),
        drives=direction != sensing,
        senses=direction != driving,
        is_timing=purpose in _TIMING_SIGNALS,
        is_interrupt=purpose == "interrupt",
        signal="" if signal == _NOT_CONNECTED else signal,
        connections=tuple((end.get("INSTANCE", ""), end.get("PORT", "")) for end in port.iter("CONNECTION")),
    )


def _interface(element: Element) -> Interface:
    bus = element.get("BUSNAME", "")
    return Interface(
        name=element.get("NAME", ""),
        protocol=_catalogue_name(element).removesuffix("_rtl"),
        mode=Mode.__members__.get(element.get("TYPE", "")),
        bus="" if bus == _NOT_CONNECTED else bus,
        access=_parameters(element, ".//PARAMETER").get("READ_WRITE_MODE", ""),
        pins=tuple(entry.get("PHYSICAL", "") for entry in element.iter("PORTMAP")),
    )


def _parameters(element: Element, query: str) -> dict[str, str]:
    return {entry.get("NAME", "").upper(): entry.get("VALUE", "") for entry in element.iterfind(query)}


def _catalogue_name(element: Element) -> str:
    """The name in vendor:library:name:version."""
    return "".join(element.get("VLNV", "").split(":")[2:3])
