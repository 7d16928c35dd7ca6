"""The model that stands for the hardware: its slots, networks, residue and names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.handoff import Block, HandoffError, Mode
from fpgasec.exchange.vivado.hardware import Hardware
from fpgasec.exchange.vivado.names import Claim, settle
from fpgasec.exchange.vivado.partials import find_block
from fpgasec.exchange.vivado.routes import Carrier, Route
from fpgasec.exchange.vivado.slots import Module, Slot, make_slots
from fpgasec.exchange.vivado.tags import Tag
from fpgasec.exchange.vivado.wiring import Medium
from fpgasec.syntax.limits import MAX_MODULES, MAX_SLOTS

MEMORY_READS = Claim("memory_reads", "residue", gives_way=True)
_READ_DATA_PIN = re.compile(r"dout[ab]?|q?[sd]po", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Network:
    name: Claim
    carrier: Carrier
    links: dict[tuple[Slot, Slot], set[tuple[str, str]]] = field(default_factory=dict)
    """The ports at the two ends of each route that a link stands for."""
    through: set[Block] = field(default_factory=set)
    tags: set[Tag] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Draft:
    hardware: Hardware
    slots: tuple[Slot, ...]
    networks: tuple[Network, ...]
    memory_reads: tuple[tuple[Slot, Slot | None], ...]
    """Each memory with each master that can read it. None is a master outside."""
    names: dict[Claim, str]

    @property
    def modules(self) -> list[Module]:
        return [module for slot in self.slots for module in slot.modules]

    def tag(self, wish: str) -> str:
        """A tag's name, which differs from the usual one if a block has that."""
        return self.names[_tag_claim(wish)]


def make_draft(hardware: Hardware, *, group: bool, more_io: Sequence[str]) -> Draft:
    kept = [block for block in hardware.top.blocks if block.is_kept]
    exposed = {find_block(name, kept, f"--io {name}", "block") for name in more_io}
    if sum(map(len, hardware.contents.values())) > MAX_MODULES:
        raise too_large(hardware, f"its containers list more than {MAX_MODULES:_} designs")
    slots = make_slots(hardware, group=group, more_io=exposed)
    if len(slots) > MAX_SLOTS:
        raise too_large(hardware, f"it has more than {MAX_SLOTS:_} slots")
    slot_of = {block: slot for slot in slots for block in slot.blocks}
    networks = _networks(hardware, slot_of)
    reads = (
        (slot_of[route.source.block], slot_of.get(route.sink.block))
        for route in (*hardware.routes, *hardware.outbound)
        if _is_memory_read(route, hardware)
    )
    memory_reads = tuple(dict.fromkeys(read for read in reads if read[0] is not read[1]))
    return Draft(hardware, slots, networks, memory_reads, settle(_claims(slots, networks)))


def too_large(hardware: Hardware, cause: str) -> HandoffError:
    advice = "With --group it has fewer slots and links"
    return HandoffError(hardware.top.file_name, f"the draft would be too large: {cause}. {advice}")


def _claims(slots: Sequence[Slot], networks: Sequence[Network]) -> Iterator[Claim]:
    yield MEMORY_READS
    yield from map(_tag_claim, {*Tag, *(tag for slot in slots for tag in slot.tags)})
    yield from (network.name for network in networks)
    for slot in slots:
        yield slot.name
        for module in slot.modules:
            yield from filter(None, (module.name, module.load_event, module.reload_event))


def _tag_claim(wish: str) -> Claim:
    return Claim(str(wish), f"tag {wish}", gives_way=True)


def _networks(hardware: Hardware, slot_of: dict[Block, Slot]) -> tuple[Network, ...]:
    networks: dict[Carrier, Network] = {}
    # A debugger needs no flaw, so its link is also in a network that can be priced apart.
    debugging = filter(_is_debugging, hardware.routes)
    for route in (*hardware.routes, *(replace(each, carrier=Carrier(Medium.DEBUGGER)) for each in debugging)):
        source, sink, carrier = slot_of[route.source.block], slot_of[route.sink.block], route.carrier
        if source is sink:
            continue
        if carrier not in networks:
            origin = carrier.path or carrier.medium.name.lower()
            name = Claim(origin, f"network {origin}", gives_way=carrier.medium >= Medium.UNSEEN)
            networks[carrier] = Network(name, carrier)
        network = networks[carrier]
        network.links.setdefault((source, sink), set()).add((route.source.name, route.sink.name))
        network.through.update(route.through)
        network.tags.add(_class_of(route))
    order = sorted(networks, key=lambda carrier: (not carrier.path, carrier.path, -carrier.medium))
    return tuple(networks[carrier] for carrier in order)


def _is_debugging(route: Route) -> bool:
    """Whether it leads from a debug module to a processor's debug port. The oldest files name no protocol."""
    is_debug_port = route.sink.protocol == "mbdebug" or route.source.name.upper().startswith("MBDEBUG")
    return is_debug_port and route.source.block.has(Trait.DEBUG_CORE)


def _class_of(route: Route) -> Tag:
    ends, medium = (route.source, route.sink), route.carrier.medium
    if medium is Medium.DEBUGGER:
        return Tag.JTAG
    if medium in (Medium.WIRES, Medium.INTERRUPTS):
        return Tag.WIRE
    if any(end.is_stream for end in ends):
        return Tag.STREAM
    return Tag.BUS if medium is Medium.UNSEEN or any(end.is_interface for end in ends) else Tag.WIRE


def _is_memory_read(route: Route, hardware: Hardware) -> bool:
    """Whether it carries a memory's data to a master. A processing system's slave ports lead to its DRAM."""
    port, reader = route.source, route.sink
    if route.carrier.medium is Medium.UNSEEN:
        ports = hardware.wiring.ports.get(reader.block, ())
        return any(each.mode is Mode.INITIATOR and each.is_addressed and each.receives for each in ports)
    parts = (port.block, *(part for file in hardware.files_in(port.block) for part in file.blocks))
    if port.is_interface:
        is_read_port = port.mode is not Mode.INITIATOR and port.is_addressed
    else:
        is_read_port = bool(_READ_DATA_PIN.fullmatch(port.name))
    # The design's own ports are called slaves where the master is outside.
    is_master = reader.block is hardware.top.outside or reader.mode is not Mode.TARGET
    if not (is_read_port and is_master) or route.carrier.medium is Medium.INTERRUPTS:
        return False
    is_memory = any(part.has(Trait.MEMORY | Trait.PROCESSING_SYSTEM) for part in parts)
    return is_memory or port.block in hardware.presumed_processors
