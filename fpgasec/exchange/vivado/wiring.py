"""Which port can pass data to which: along a bus or a wire, and through a block that passes data on."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass
from enum import IntEnum
from itertools import permutations, product

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.handoff import Block, Handoff, HandoffError, Interface, Mode, Pin

MAX_STEPS = 2_000_000
_TIMING_PROTOCOLS = {"clock", "diff_clock", "reset"}
_STREAM_PROTOCOLS = {"axis", "inis"}
# The oldest files name no protocol.
_ADDRESSED_PROTOCOLS = {"", "acemm", "ahblite", "apb", "avalon", "aximm", "bram", "inimm", "lmb"}
_CONTROL_LANE = ""


class Medium(IntEnum):
    """A route is named after the first of these that it meets."""

    INTERRUPTS = 0
    ROUTER = 1
    STAGE = 2
    WIRES = 3
    DIRECT = 4
    UNSEEN = 5
    DEBUGGER = 6


@dataclass(frozen=True, slots=True, eq=False)
class Port:
    """An interface, or a pin that belongs to none."""

    block: Block
    name: str
    sends: bool
    receives: bool
    is_interface: bool = False
    protocol: str = ""
    mode: Mode | None = None
    bus: str = ""

    @property
    def is_stream(self) -> bool:
        return self.protocol in _STREAM_PROTOCOLS

    @property
    def is_addressed(self) -> bool:
        return self.is_interface and self.protocol in _ADDRESSED_PROTOCOLS

    @property
    def is_timing(self) -> bool:
        return self.protocol in _TIMING_PROTOCOLS and not self.block.has(Trait.PIN_BUFFER)


@dataclass(frozen=True, slots=True, eq=False)
class _Terminal:
    """A pin and its ports. The stream switch has one wide pin for all its interfaces."""

    block: Block
    pin: Pin
    ports: tuple[Port, ...]


@dataclass(slots=True)
class Steps:
    """Counts the work on a hand-off, and refuses the file once that is too much."""

    handoff: Handoff
    work: str
    taken: int = 0

    def spend(self, steps: int) -> None:
        self.taken += steps
        if self.taken > MAX_STEPS:
            cause = f"{self.work} takes more than the limit of {MAX_STEPS:_} steps"
            raise HandoffError(self.handoff.file_name, cause)


class Wiring:
    def __init__(self, handoff: Handoff, passages: Mapping[Block, Collection[tuple[str, str]]]) -> None:
        """`passages` has, for a container, the names of each two ports that its inside joins."""
        self.handoff, self.passages = handoff, passages
        self.unlisted = [Block(name, name, ip="xlconcat") for name in handoff.undescribed()]
        """Blocks that the file does not describe. They are taken for wiring."""
        self.ports: dict[Block, list[Port]] = {}
        self.hops: defaultdict[Port, dict[tuple[Port, Medium], None]] = defaultdict(dict)
        """From each port, the ports that a bus or a wire takes its data to."""
        self._terminals: defaultdict[tuple[str, str], list[_Terminal]] = defaultdict(list)
        self.steps = Steps(handoff, "tracing its connections")
        for block in (*handoff.blocks, *self.unlisted, handoff.outside):
            self._add(block)
        self._join_buses()
        for one, other in self._connected_pins():
            self._join_pins(one, other)
            self._join_pins(other, one)

    def crossings(self, block: Block) -> Iterator[tuple[Port, Port]]:
        """The pairs of ports at which data can enter a block and leave it again unchecked."""
        ports = self.ports[block]
        named = {port.name: port for port in ports}
        yield from ((named[a], named[b]) for a, b in self.passages.get(block, ()) if {a, b} <= named.keys())
        if not block.has(Trait.PASSES_DATA):
            return
        exits = [port for port in ports if self.hops.get(port)]
        self.steps.spend(len(ports) * len(exits))
        has_lanes = block.has(Trait.FOLDED | Trait.PASS_THROUGH)
        lanes = {port: _lane(port, named.keys()) if has_lanes else None for port in ports}
        sides = {port: _side(port) for port in ports if lanes[port] != _CONTROL_LANE}
        if not block.has(Trait.FOLDED) or not {Mode.INITIATOR, Mode.TARGET} <= set(sides.values()):
            sides = {}
        for entry, exit_ in product(ports, exits):
            same_side = entry is exit_ or (sides.get(entry) and sides[entry] is sides.get(exit_))
            if not same_side and (lanes[entry] is None or lanes[exit_] in (None, lanes[entry])):
                yield entry, exit_

    def _add(self, block: Block) -> None:
        pins = {pin.name: pin for pin in block.pins}
        owners: defaultdict[str, list[Port]] = defaultdict(list)
        self.ports[block] = []
        for each in block.interfaces:
            sends, receives = _directions(each, [pins[name] for name in each.pins if name in pins])
            port = Port(block, each.name, sends, receives, True, each.protocol, each.mode, each.bus)
            self.ports[block].append(port)
            for name in each.pins:
                owners[name].append(port)
        for pin in block.loose_pins:
            self.ports[block].append(port := Port(block, pin.name, pin.drives, pin.senses))
            owners[pin.name].append(port)
        for pin in block.pins:
            self._terminals[block.instance, pin.name].append(_Terminal(block, pin, tuple(owners[pin.name])))

    def _join_buses(self) -> None:
        buses: defaultdict[str, list[Port]] = defaultdict(list)
        for ports in self.ports.values():
            for port in ports:
                if port.bus and not port.is_timing:
                    buses[port.bus].append(port)
        for ports in buses.values():
            self.steps.spend(len(ports) ** 2)
            talkers = [port for port in ports if port.mode is not Mode.MONITOR]
            pairs = list(permutations(talkers, 2))
            # Ends that contradict each other about the direction are joined both ways.
            flows = [(source, sink) for source, sink in pairs if source.sends and sink.receives] or pairs
            speakers = [source for source, _ in flows] or talkers
            flows += product(speakers, (port for port in ports if port.mode is Mode.MONITOR))
            for source, sink in flows:
                self.hops[source][sink, Medium.DIRECT] = None

    def _connected_pins(self) -> Iterator[tuple[_Terminal, _Terminal]]:
        terminals = [terminal for group in self._terminals.values() for terminal in group]
        instances = {block.instance for block in self.ports}
        signals: defaultdict[str, list[_Terminal]] = defaultdict(list)
        for terminal in terminals:
            if terminal.pin.signal:
                signals[terminal.pin.signal].append(terminal)
        for terminal in terminals:
            others = [] if terminal.pin.connections else list(signals.get(terminal.pin.signal, ()))
            for instance, name in terminal.pin.connections:
                key = (instance if instance in instances else self.handoff.outside.instance, name)
                others += self._terminals.get(key) or self._add_unlisted_pin(*key)
            self.steps.spend(len(others))
            yield from ((terminal, other) for other in others if other is not terminal)

    def _add_unlisted_pin(self, instance: str, name: str) -> list[_Terminal]:
        """Add a pin that only its other end names. It may go either way."""
        self.steps.spend(len(self.ports))
        for block, ports in self.ports.items():
            if block.instance == instance:
                ports.append(port := Port(block, name, sends=True, receives=True))
                self._terminals[instance, name].append(_Terminal(block, Pin(name), (port,)))
        return self._terminals[instance, name]

    def _join_pins(self, driver: _Terminal, load: _Terminal) -> None:
        if not (driver.pin.drives and load.pin.senses) or self._is_timing(driver, load):
            return
        buses = {port.bus for port in driver.ports if port.bus}
        if any(port.bus in buses for port in load.ports):
            return
        self.steps.spend(len(driver.ports) * len(load.ports))
        medium = Medium.INTERRUPTS if driver.pin.is_interrupt or load.pin.is_interrupt else Medium.WIRES
        for source, sink in product(driver.ports, load.ports):
            # Only where both ends say that data goes the other way is this a mere handshake.
            if source.sends or sink.receives:
                self.hops[source][sink, medium] = None

    def _is_timing(self, *ends: _Terminal) -> bool:
        users = [end for end in ends if not end.block.has(Trait.PIN_BUFFER)]
        if len(users) < len(ends):
            # A buffer's pins are marked as clocks even when they carry data, so only its user can tell.
            users = [end for end in users if end.block is not self.handoff.outside]
        return any(end.pin.is_timing or any(port.is_timing for port in end.ports) for end in users)


def _directions(interface: Interface, pins: list[Pin]) -> tuple[bool, bool]:
    """Whether data leaves the block here, and whether it enters."""
    if interface.mode is Mode.MONITOR:
        return False, True
    if interface.protocol in _STREAM_PROTOCOLS:
        writes, reads = True, False
    elif interface.protocol == "aximm":
        writes, reads = interface.access != "READ_ONLY", interface.access != "WRITE_ONLY"
    elif interface.protocol == "inimm" or not pins:
        # A link between NoCs goes both ways, though it is shown as one pin.
        return True, True
    else:
        return any(pin.drives for pin in pins), any(pin.senses for pin in pins)
    return {Mode.INITIATOR: (writes, reads), Mode.TARGET: (reads, writes), None: (True, True)}[interface.mode]


def _side(port: Port) -> Mode | None:
    """The side of a bus that a port is on. The LMB bus calls the ports of both sides slaves."""
    if port.block.ip == "lmb_v10" and port.name.startswith("LMB_Sl"):
        return Mode.INITIATOR
    return None if port.mode is Mode.MONITOR else port.mode


def _lane(port: Port, siblings: Set[str]) -> str | None:
    """Data stays in its lane, and a port without one is joined to every lane."""
    is_decoupler = port.block.has(Trait.DECOUPLER)
    paired = re.fullmatch(r"(?:rp|s)_(.+)", port.name) if is_decoupler else None
    if paired and {f"rp_{paired[1]}", f"s_{paired[1]}"} <= siblings:
        return paired[1]
    if port.is_interface:
        if port.name.upper() in ("S_AXI_CTL", "S_AXI_CTRL", "S_AXI_REG"):
            return _CONTROL_LANE
        return None if is_decoupler else "data"
    is_status = port.block.has(Trait.SHUTDOWN_MANAGER) or port.name in ("decouple", "decouple_status")
    return _CONTROL_LANE if is_status else None
