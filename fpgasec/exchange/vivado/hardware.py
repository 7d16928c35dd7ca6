"""The hand-offs and constraints of one design, read and traced."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fpgasec.exchange.vivado.catalogue import Trait, has, is_container, is_kept, is_reconfigurable
from fpgasec.exchange.vivado.handoff import Block, Gap, Handoff, HandoffError
from fpgasec.exchange.vivado.implied import device_has_processor, unseen_processor, with_implied_blocks
from fpgasec.exchange.vivado.inputs import Inputs
from fpgasec.exchange.vivado.marking import mark_partitions
from fpgasec.exchange.vivado.partials import Contents, fill_containers
from fpgasec.exchange.vivado.reading import read_export
from fpgasec.exchange.vivado.routes import Carrier, Medium, Route, trace_routes
from fpgasec.exchange.vivado.wiring import Port, Wiring


@dataclass(frozen=True, slots=True)
class Hardware:
    top: Handoff
    contents: dict[Block, Contents]
    marks: dict[str, str]
    """What made each marked cell a partition, by its path."""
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
    export = read_export(inputs.top)
    top, marks, gaps = mark_partitions(with_implied_blocks(export.top), inputs, partitions)
    if not any(map(is_kept, top.blocks)):
        raise HandoffError(
            inputs.top, "there is nothing to model: it has no block but buses, wiring and clocks"
        )
    contents, skipped = fill_containers(top, export, inputs)
    static = [block for block in contents if not is_reconfigurable(block)]
    wiring = Wiring(top, {block: list(_passages(contents[block])) for block in static})
    routes = trace_routes(wiring)
    inner = [route for route in routes if top.outside not in (route.source.block, route.sink.block)]
    inbound = [route for route in routes if route.source.block is top.outside is not route.sink.block]
    outbound = [route for route in routes if route.sink.block is top.outside is not route.source.block]
    hardware = Hardware(top, contents, marks, [], wiring, inner, inbound, outbound, gaps)
    missing = [f"{name} is another block design in the archive, and is not drafted" for name in export.unread]
    missing += (f"{name} has no block design of a partition, and is not drafted" for name in skipped)
    missing += (
        f"{file.file_name} has a container of its own, {part.path}, whose modules are not drafted"
        for block in contents
        for file in hardware.files_in(block)
        for part in filter(is_container, file.blocks)
    )
    gaps += (Gap("what a part of the design holds", statement) for statement in missing)
    gaps += _idle_decouplers(wiring, routes)
    return _with_processor(hardware) if device_has_processor(top) else hardware


def _passages(contents: Contents) -> Iterator[tuple[str, str]]:
    """The ports of a container between which data passes through no kept block."""
    for file in (file for files in contents.values() for file in files):
        for route in trace_routes(Wiring(file, {})):
            if route.source.block is route.sink.block is file.outside:
                yield route.source.name, route.sink.name


def _idle_decouplers(wiring: Wiring, routes: list[Route]) -> Iterator[Gap]:
    joined = [(port.block, hop.to.block) for port, hops in wiring.hops.items() for hop in hops]
    paths = [*joined, *((route.source.block, *route.through, route.sink.block) for route in routes)]
    busy = {
        block for path in paths if is_reconfigurable(path[0]) or is_reconfigurable(path[-1]) for block in path
    }
    for block in wiring.handoff.blocks:
        if has(block, Trait.DECOUPLER) and block not in busy:
            statement = f"the decoupler {block.path} guards no partition that the hand-off shows"
            yield Gap(
                "where a partition is",
                f"{statement}: what lies behind it is drafted as static, or as outside",
            )


def _with_processor(hardware: Hardware) -> Hardware:
    """Put the processing system where it does most harm, unless a file shows it."""
    top = hardware.top
    files = [top, *(file for block in hardware.contents for file in hardware.files_in(block))]
    if any(has(block, Trait.PROCESSING_SYSTEM) for file in files for block in file.blocks):
        return hardware
    containers = [b for b in top.blocks if is_container(b) and not is_reconfigurable(b)]
    if containers:
        return replace(hardware, presumed_processors=containers)
    # It is then in the HDL around the block design, or inside user IP.
    processor = unseen_processor(top)
    neighbours = [route.sink.block for route in hardware.inbound]
    neighbours += [route.source.block for route in hardware.outbound]
    neighbours += [block for block in top.blocks if has(block, Trait.USER_IP) and not block.marked_cell]
    own, *others = (Port(block, "?", True, True) for block in dict.fromkeys([processor, *neighbours]))
    carrier = Carrier(Medium.UNSEEN)
    routes = [Route(a, b, carrier, ()) for other in others for a, b in ((own, other), (other, own))]
    top = replace(top, blocks=(*top.blocks, processor))
    return replace(hardware, top=top, presumed_processors=[processor], routes=hardware.routes + routes)
