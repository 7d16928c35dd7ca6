"""The hand-offs and constraints of one design, read and traced."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.handoff import Block, Gap, Handoff, HandoffError
from fpgasec.exchange.vivado.implied import with_implied_blocks
from fpgasec.exchange.vivado.inputs import Inputs
from fpgasec.exchange.vivado.marking import mark_partitions
from fpgasec.exchange.vivado.names import spare
from fpgasec.exchange.vivado.partials import Contents, fill_containers
from fpgasec.exchange.vivado.reading import read_handoff
from fpgasec.exchange.vivado.routes import Carrier, Route, trace_routes
from fpgasec.exchange.vivado.wiring import Medium, Port, Wiring

_HAS_PROCESSOR = re.compile(r"zynq|versal|^(x[acq]r?)?(7z|zu|k2[46]|2?v[cehmpnr]\d{4})", re.IGNORECASE)
"""Matches the family or the name of a device with a processing system."""


@dataclass(frozen=True, slots=True)
class Hardware:
    top: Handoff
    contents: dict[Block, Contents]
    presumed_processors: list[Block]
    """The blocks that are taken to hold the device's processing system, where no file shows it."""
    wiring: Wiring
    routes: list[Route]
    """From kept block to kept block."""
    inbound: list[Route]
    """From the design's ports to kept blocks."""
    outbound: list[Route]
    gaps: list[Gap]

    def files_in(self, block: Block) -> list[Handoff]:
        """The hand-offs of all that it can hold, if it is a container."""
        return [file for files in self.contents.get(block, {}).values() for file in files]


def read_hardware(inputs: Inputs, partitions: Sequence[str]) -> Hardware:
    exported = read_handoff(inputs.top)
    top, gaps = mark_partitions(with_implied_blocks(exported), inputs, partitions)
    if not any(block.is_kept for block in top.blocks):
        cause = "there is nothing to model: it has no block but buses, wiring and clocks"
        raise HandoffError(inputs.top, cause)
    contents, skipped = fill_containers(exported, top.blocks, inputs)
    static = [block for block in contents if not block.is_reconfigurable]
    wiring = Wiring(top, {block: list(_passages(contents[block])) for block in static})
    routes = trace_routes(wiring)
    inner = [route for route in routes if top.outside not in (route.source.block, route.sink.block)]
    inbound = [route for route in routes if route.source.block is top.outside is not route.sink.block]
    outbound = [route for route in routes if route.sink.block is top.outside is not route.source.block]
    hardware = Hardware(top, contents, [], wiring, inner, inbound, outbound, gaps)
    missing = [f"{name} is another block design in the archive, and is not drafted" for name in top.unread]
    missing += (f"{name} has no block design of a partition, and is not drafted" for name in skipped)
    missing += (
        f"{file.file_name} has a container of its own, {part.path}, whose modules are not drafted"
        for block in contents
        for file in hardware.files_in(block)
        for part in file.blocks
        if part.is_container
    )
    gaps += (Gap("what a part of the design holds", statement) for statement in missing)
    gaps += _idle_decouplers(wiring, routes)
    return (
        _with_processor(hardware) if any(map(_HAS_PROCESSOR.search, (top.family, top.device))) else hardware
    )


def _passages(contents: Contents) -> Iterator[tuple[str, str]]:
    """The ports of a container between which data passes through no kept block."""
    for file in (file for files in contents.values() for file in files):
        for route in trace_routes(Wiring(file, {})):
            if route.source.block is route.sink.block is file.outside:
                yield route.source.name, route.sink.name


def _idle_decouplers(wiring: Wiring, routes: list[Route]) -> Iterator[Gap]:
    joined = [(port.block, to.block) for port, hops in wiring.hops.items() for to, _ in hops]
    paths = [*joined, *((route.source.block, *route.through, route.sink.block) for route in routes)]
    busy = set(chain(*(path for path in paths if path[0].is_reconfigurable or path[-1].is_reconfigurable)))
    for block in wiring.handoff.blocks:
        if block.has(Trait.DECOUPLER) and block not in busy:
            statement = f"the decoupler {block.path} guards no partition that the hand-off shows"
            outcome = "what lies behind it is drafted as static, or as outside"
            yield Gap("where a partition is", f"{statement}: {outcome}")


def _with_processor(hardware: Hardware) -> Hardware:
    """Put the processing system where it does most harm, unless a file shows it."""
    top = hardware.top
    files = [top, *(file for block in hardware.contents for file in hardware.files_in(block))]
    if any(block.has(Trait.PROCESSING_SYSTEM) for file in files for block in file.blocks):
        return hardware
    containers = [b for b in top.blocks if b.is_container and not b.is_reconfigurable]
    if containers:
        return replace(hardware, presumed_processors=containers)
    # It is then in the HDL around the block design, or inside user IP.
    name = spare("processing_system", {block.path.strip("/").partition("/")[0] for block in top.blocks})
    processor = Block(name, f"/{name}", "processing system")
    neighbours = [route.sink.block for route in hardware.inbound]
    neighbours += [route.source.block for route in hardware.outbound]
    neighbours += [block for block in top.blocks if block.has(Trait.USER_IP) and not block.marked_cell]
    own, *others = (Port(block, "?", True, True) for block in dict.fromkeys([processor, *neighbours]))
    carrier = Carrier(Medium.UNSEEN)
    routes = [Route(a, b, carrier, ()) for other in others for a, b in ((own, other), (other, own))]
    top = replace(top, blocks=(*top.blocks, processor))
    return replace(hardware, top=top, presumed_processors=[processor], routes=hardware.routes + routes)
