"""The slots, modules and networks that stand for the hardware."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from fpgasec.exchange.vivado import catalogue
from fpgasec.exchange.vivado.catalogue import Role
from fpgasec.exchange.vivado.handoff import Block, Handoff
from fpgasec.exchange.vivado.hardware import Hardware
from fpgasec.exchange.vivado.names import Claim, has_token, identifier
from fpgasec.exchange.vivado.partials import find_block
from fpgasec.exchange.vivado.routes import Carrier


@dataclass(frozen=True, slots=True)
class Module:
    name: Claim
    load_event: Claim | None
    design: str
    """For a reconfigurable module, its block design."""
    files: tuple[Handoff, ...]
    """The hand-offs that show the inside of its containers."""
    ways_out: tuple[str, ...]
    configures: bool


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    name: Claim
    blocks: tuple[Block, ...]
    modules: tuple[Module, ...]
    """The first is loaded at the start."""

    @property
    def is_partition(self) -> bool:
        return self.modules[0].load_event is not None

    @property
    def is_fabric(self) -> bool:
        return not all(map(catalogue.is_processing_system, self.blocks))


@dataclass(frozen=True, slots=True)
class Network:
    name: Claim
    carrier: Carrier
    links: defaultdict[tuple[Slot, Slot], set[tuple[str, str]]] = field(
        default_factory=lambda: defaultdict(set)
    )
    """The ports at the two ends of each route that a link stands for."""
    through: set[Block] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Draft:
    hardware: Hardware
    slots: tuple[Slot, ...]
    networks: tuple[Network, ...]

    @property
    def modules(self) -> list[Module]:
        return [module for slot in self.slots for module in slot.modules]

    def claims(self) -> Iterator[Claim]:
        yield from (slot.name for slot in self.slots)
        yield from (module.name for module in self.modules)
        yield from (network.name for network in self.networks)
        yield from (module.load_event for module in self.modules if module.load_event)


def make_draft(hardware: Hardware, *, group: bool, more_io: Sequence[str]) -> Draft:
    kept = list(filter(catalogue.is_kept, hardware.top.blocks))
    builder = _SlotBuilder(hardware, {find_block(name, kept, f"--io {name}", "block") for name in more_io})
    partitions = {block.path for block in kept if catalogue.role_of(block) is Role.PARTITION}
    members: defaultdict[str, list[Block]] = defaultdict(list)
    for block in kept:
        members[_home(block, partitions, group=group)].append(block)
    slots = tuple(builder.slot(path, blocks) for path, blocks in members.items())
    return Draft(hardware, slots, _networks(hardware, slots))


def _home(block: Block, partitions: Collection[str], *, group: bool) -> str:
    """The path that its slot is named after."""
    for path in accumulate(block.path.split("/"), lambda above, part: f"{above}/{part}"):
        if path in partitions:
            return path
    return "/" + block.path.strip("/").partition("/")[0] if group else block.path


def containers_that_may_hide_the_processor(hardware: Hardware) -> list[Block]:
    """Where the device has a processing system that no file shows, any static container may hold it."""
    parts = (part for block in hardware.top.blocks for part in hardware.parts_of(block))
    if not catalogue.has_processing_system(hardware.top.family) or any(
        map(catalogue.is_processing_system, parts)
    ):
        return []
    return [block for block in hardware.contents if catalogue.role_of(block) is not Role.PARTITION]


class _SlotBuilder:
    def __init__(self, hardware: Hardware, more_io: Collection[Block]) -> None:
        self.hardware = hardware
        self.more_io = more_io
        self.suspects = containers_that_may_hide_the_processor(hardware)

    def slot(self, path: str, blocks: list[Block]) -> Slot:
        name = identifier(path)
        if catalogue.role_of(blocks[0]) is not Role.PARTITION:
            files = [file for block in blocks for file in self.hardware.files_in(block)]
            module = self.module(Claim(name, f"module {path}"), None, "", blocks, files)
            return Slot(Claim(f"{name.rstrip('_')}_slot", f"slot {path}"), tuple(blocks), (module,))
        modules = []
        for design, files in self.hardware.contents[blocks[0]].items():
            # With its slot in it, the name stays when a second partition gets the same design.
            wish = design if has_token(design, name) else f"{name}_{design}"
            event = Claim(f"load_{wish}", f"event {path} {design}")
            modules.append(self.module(Claim(wish, f"module {path} {design}"), event, design, blocks, files))
        return Slot(Claim(name, f"slot {path}"), tuple(blocks), tuple(modules))

    def module(
        self, name: Claim, event: Claim | None, design: str, blocks: list[Block], files: list[Handoff]
    ) -> Module:
        parts = [*blocks, *(block for file in files for block in catalogue.with_memories(file.blocks))]
        is_suspect = any(block in self.suspects for block in blocks)
        ways_out = [port for block in blocks for port in self.hardware.external_ports.get(block, ())]
        ways_out += [
            f"the dedicated pins of {part.path}" for part in parts if catalogue.has_dedicated_pins(part)
        ]
        ways_out += [f"the JTAG port of {part.path}" for part in parts if catalogue.is_debug_core(part)]
        if is_suspect:
            ways_out.append("the processing system that it may hold")
        if any(block in self.more_io for block in blocks):
            ways_out.append("a way given with --io")
        configures = is_suspect or any(map(catalogue.configures, parts))
        return Module(name, event, design, tuple(files), tuple(dict.fromkeys(ways_out)), configures)


def _networks(hardware: Hardware, slots: tuple[Slot, ...]) -> tuple[Network, ...]:
    slot_of = {block: slot for slot in slots for block in slot.blocks}
    networks: dict[Carrier, Network] = {}
    for route in hardware.routes:
        source, sink, carrier = slot_of[route.source.block], slot_of[route.sink.block], route.carrier
        if source is sink:
            continue
        if carrier not in networks:
            origin = carrier.path or carrier.medium.name.lower()
            networks[carrier] = Network(Claim(origin, f"network {origin}"), carrier)
        networks[carrier].links[source, sink].add((route.source.name, route.sink.name))
        networks[carrier].through.update(route.through)
    order = sorted(networks, key=lambda carrier: (not carrier.path, carrier.path, -carrier.medium))
    return tuple(networks[carrier] for carrier in order)
