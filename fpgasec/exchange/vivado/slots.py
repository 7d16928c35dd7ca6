"""The slots and modules that stand for the kept blocks."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.handoff import HIERARCHY, Block, Handoff, enclosing
from fpgasec.exchange.vivado.hardware import Hardware
from fpgasec.exchange.vivado.implied import is_zynq_part, with_implied_blocks
from fpgasec.exchange.vivado.names import Claim, has_token, identifier
from fpgasec.exchange.vivado.partials import own_designs
from fpgasec.exchange.vivado.tags import CLASSES, Tag

_CLASS_OF_TRAIT = {
    Trait.USER_IP: Tag.USER_IP,
    Trait.PROCESSOR: Tag.PROCESSOR,
    Trait.DEBUG_CORE: Tag.DEBUG,
    Trait.MEMORY: Tag.MEMORY,
    Trait.PASS_THROUGH: Tag.GLUE,
}
_ON_BOARD = Trait.BOARD_PINS | Trait.MEMORY | Trait.DEBUG_CORE
_PRESUMED = Trait.PROCESSING_SYSTEM | Trait.CONFIGURATION_PORT


class Way(NamedTuple):
    """A connection between a module and the outside."""

    text: str
    leads_in: bool = True
    ends_on_board: bool = False
    is_jtag: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Module:
    name: Claim
    load_event: Claim | None
    """Only a partition's modules have one."""
    design: str
    """For a reconfigurable module, its block design."""
    files: tuple[Handoff, ...]
    """The hand-offs that show the inside of its containers."""
    ways_out: tuple[Way, ...]
    traits: Trait
    """Those of all its blocks, the ones in its files included."""
    classes: tuple[Tag, ...]

    @property
    def reload_event(self) -> Claim | None:
        """The event by which it loads other slots afresh, if it can."""
        claim = Claim(f"reload_{self.name.wish}", f"reload by {self.name.origin}", gives_way=True)
        return claim if Trait.CONFIGURATION_PORT in self.traits else None

    @property
    def configures(self) -> bool:
        return bool(self.traits & Trait.CONFIGURES)

    @property
    def is_processing_system(self) -> bool:
        return Trait.PROCESSING_SYSTEM in self.traits

    @property
    def relays(self) -> bool:
        return self.classes != (Tag.PROCESSOR,)

    @property
    def tags(self) -> list[Tag]:
        ways = self.ways_out
        holds = {
            Tag.INNER_IP: Tag.USER_IP in self.classes and not ways,
            Tag.JTAG_ONLY: ways and all(way.is_jtag for way in ways),
            Tag.BOARD_IO: ways and all(way.ends_on_board for way in ways),
            Tag.OUTPUT_ONLY: ways and not any(way.leads_in for way in ways),
        }
        return [*self.classes, *(tag for tag in holds if holds[tag])]


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    name: Claim
    path: str
    blocks: tuple[Block, ...]
    modules: tuple[Module, ...]
    """The first is loaded at the start."""

    @property
    def is_partition(self) -> bool:
        return self.modules[0].load_event is not None

    @property
    def is_fabric(self) -> bool:
        return not all(block.has(Trait.PROCESSING_SYSTEM) for block in self.blocks)

    @property
    def tags(self) -> list[str]:
        place = [Tag.FABRIC, *([] if self.is_partition else [Tag.STATIC_FABRIC])] if self.is_fabric else []
        return [*place, *(f"{tag}_slots" for tag in self.modules[0].classes)]


def make_slots(hardware: Hardware, *, group: bool, more_io: Collection[Block]) -> tuple[Slot, ...]:
    kept = [block for block in hardware.top.blocks if block.is_kept]
    shown = {block.path for block in kept if block.is_shown_partition}
    zynq = sorted(filter(is_zynq_part, kept), key=lambda part: (part.ip != "ps7_cortexa9", part.path))
    members: defaultdict[str, list[Block]] = defaultdict(list)
    for block in kept:
        static = "/" + block.path.strip("/").partition("/")[0] if group else block.path
        partition = next((path for path in enclosing(block.path) if path in shown), block.marked_cell)
        members[zynq[0].path if is_zynq_part(block) else partition or static].append(block)
    builder = _SlotBuilder(hardware, more_io)
    return tuple(builder.slot(path, blocks) for path, blocks in members.items())


class _SlotBuilder:
    def __init__(self, hardware: Hardware, more_io: Collection[Block]) -> None:
        self.hardware = hardware
        self.more_io = more_io
        self.external: defaultdict[Block, set[Way]] = defaultdict(set)
        ends = [(route.sink, route.source, True) for route in hardware.inbound]
        ends += ((route.source, route.sink, False) for route in hardware.outbound)
        for inner, outer, leads_in in ends:
            # A bus that leaves the design may lead to a host, whatever block it serves.
            on_board = inner.block.has(_ON_BOARD) and not (inner.is_stream or inner.is_addressed)
            self.external[inner.block].add(Way(outer.name, leads_in, on_board))

    def slot(self, path: str, blocks: list[Block]) -> Slot:
        name, head = identifier(path), blocks[0]
        designs = dict(self.hardware.contents[head]) if head.marked_cell or head.is_shown_partition else {}
        modules = []
        if not head.is_shown_partition:
            # A marked cell keeps the names that it has without its mark, so scenarios work either way.
            files = [file for design in own_designs(head) for file in designs.pop(design, ())]
            files += (file for b in blocks if not b.marked_by for file in self.hardware.files_in(b))
            event = Claim(f"load_{name}", f"event {path}", gives_way=True) if head.marked_cell else None
            modules.append(self.module(Claim(name, f"module {path}"), event, "", blocks, files))
        for design, files in designs.items():
            # With its slot in it, the name stays when a second partition gets the same design.
            wish = design if has_token(design, name) else f"{name}_{design}"
            is_new = bool(head.marked_cell)
            event = Claim(f"load_{wish}", f"event {path} {design}", is_new)
            claim = Claim(wish, f"module {path} {design}", is_new)
            modules.append(self.module(claim, event, design, blocks, files))
        wish = name if head.is_shown_partition else f"{name.rstrip('_')}_slot"
        return Slot(Claim(wish, f"slot {path}"), path, tuple(blocks), tuple(modules))

    def module(
        self, name: Claim, event: Claim | None, design: str, blocks: list[Block], files: list[Handoff]
    ) -> Module:
        inside = [part for file in files for part in with_implied_blocks(file).blocks if part.is_kept]
        parts = [part for part in (*blocks, *inside) if part.ip != HIERARCHY]
        traits = reduce(or_, (part.traits for part in parts), Trait.NONE)
        # A partition has one class, whatever it holds. A container with files has those of its parts.
        leaves = (part for part in parts if not (part.is_container and self.hardware.files_in(part)))
        classes = {Tag.PARTITION} if event else set(map(_class_of, leaves))
        if any(block in self.hardware.presumed_processors for block in blocks):
            traits |= _PRESUMED
            classes |= set() if event else {Tag.PROCESSOR}
        ordered = tuple(tag for tag in CLASSES if tag in classes) or (Tag.GLUE,)
        ways = tuple(dict.fromkeys(way for part in parts for way in self.ways_out(part)))
        return Module(name, event, design, tuple(files), ways, traits, ordered)

    def ways_out(self, part: Block) -> Iterator[Way]:
        yield from sorted(self.external[part])
        if part.has(Trait.DEDICATED_PINS):
            owner = "the processing system" if is_zynq_part(part) else part.path
            yield Way(f"the dedicated pins of {owner}", ends_on_board=part.has(_ON_BOARD))
        if part.has(Trait.JTAG_PORT):
            yield Way(f"the JTAG port of {part.path}", ends_on_board=True, is_jtag=True)
        if part.is_container and part in self.hardware.presumed_processors:
            yield Way("the processing system that it may hold")
        if part in self.more_io:
            yield Way("a way given with --io")


def _class_of(part: Block) -> Tag:
    known = (tag for traits, tag in _CLASS_OF_TRAIT.items() if part.has(traits))
    return Tag.USER_IP if part.is_container else next(known, Tag.PERIPHERAL)
