"""What an import kept, folded, dropped and could not tell."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from fpgasec.exchange.vivado import catalogue
from fpgasec.exchange.vivado.catalogue import Role
from fpgasec.exchange.vivado.draft import Draft, containers_that_may_hide_the_processor
from fpgasec.exchange.vivado.handoff import Block
from fpgasec.exchange.vivado.hardware import Hardware
from fpgasec.results.wording import counted
from fpgasec.syntax.diagnostics import harmless, listed

_WIDTH = 96
_NO_BREAK = "\N{NO-BREAK SPACE}"


def wrap(text: str, first: str, rest: str) -> list[str]:
    """Lines that are safe for a terminal or a comment, with no name split."""
    lines = textwrap.wrap(
        harmless(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(_NO_BREAK, " ").rstrip() for line in lines]


def in_full(names: Sequence[str]) -> str:
    return listed(names, most=len(names))


def summary_lines(draft: Draft) -> list[str]:
    hardware = draft.hardware
    blocks = {role: [b for b in hardware.top.blocks if catalogue.role_of(b) is role] for role in Role}
    sections = {
        "Kept": [_kept(draft, blocks[Role.MODULE])],
        "Folded": [_census(blocks[Role.FOLDED])],
        "Traced through": [_census(blocks[Role.WIRING])],
        "Dropped": [_census(blocks[Role.DROPPED]), *_dropped_ports(hardware)],
        "Could not tell": list(_doubts(draft)) or ["nothing"],
    }
    width = max(map(len, sections)) + 2
    return [
        line
        for heading, items in sections.items()
        for index, item in enumerate(items)
        for line in wrap(item, ("" if index else f"{heading}:").ljust(width), " " * (width + 2))
    ]


def warnings(hardware: Hardware) -> list[str]:
    """Signs that part of the design is not in the draft."""
    found = [
        f"the decoupler {block.path} guards no partition that the hand-off shows: "
        "what lies behind it is drafted as static, or as outside"
        for block in _idle_decouplers(hardware)
    ]
    found += [
        f"{name} is another block design in the archive, and is not drafted" for name in hardware.unread
    ]
    found += [
        f"{file.file_name} has a container of its own, {part.path}, whose modules are not drafted"
        for block in hardware.contents
        for file in hardware.files_in(block)
        for part in filter(catalogue.is_container, file.blocks)
    ]
    return list(map(harmless, found))


def _kept(draft: Draft, static: list[Block]) -> str:
    partitions = [slot for slot in draft.slots if slot.is_partition]
    reconfigurable = sum(len(slot.modules) for slot in partitions)
    links = sum(len(network.links) for network in draft.networks)
    parts = (
        f"{counted(len(static), 'static block')} in {counted(len(draft.slots) - len(partitions), 'slot')}",
        f"{counted(len(partitions), 'partition')} with {counted(reconfigurable, 'module')}"
        if partitions
        else "no partition",
        counted(sum(bool(module.ways_out) for module in draft.modules), "io module"),
        f"{counted(links, 'link')} in {counted(len(draft.networks), 'network')}",
    )
    return "; ".join(part.replace(" ", _NO_BREAK) for part in parts)


def _census(blocks: list[Block]) -> str:
    kinds = [f"{count}{_NO_BREAK}{ip}" for ip, count in sorted(Counter(block.ip for block in blocks).items())]
    return f"{counted(len(blocks), 'block')}: {', '.join(kinds)}" if blocks else "no block"


def _dropped_ports(hardware: Hardware) -> Iterator[str]:
    used = {name for names in hardware.external_ports.values() for name in names}
    if idle := sorted({port.name for port in hardware.wiring.ports[hardware.top.outside]} - used):
        yield f"external clocks, resets, and ports that reach no kept block: {', '.join(idle)}"


def _doubts(draft: Draft) -> Iterator[str]:
    hardware = draft.hardware
    yield from warnings(hardware)
    for container, contents in hardware.contents.items():
        if unseen := [design for design, files in contents.items() if not files]:
            yield f"what is inside {in_full(unseen)} of {container.path}: no partial file was given"
    if older := _paths(block for block in hardware.contents if block.inner_kind == "RBD"):
        yield f"whether {older} can hold more modules than were given: the top file names only the first"
    yield from _processor_doubts(draft)
    if unlisted := _paths(hardware.wiring.unlisted):
        yield f"what these are, which are connected but not described, and were taken for wiring: {unlisted}"
    if debug := _paths(
        b for b in hardware.top.blocks if any(map(catalogue.is_debug_core, hardware.parts_of(b)))
    ):
        yield f"whether JTAG is locked: it is taken to be open, and to reach {debug} from outside"
    linked = {slot for network in draft.networks for link in network.links for slot in link}
    if lonely := _paths(
        slot.blocks[0] for slot in draft.slots if slot not in linked and len(draft.slots) > 1
    ):
        yield f"what these exchange data with, since they have no link: {lonely}"


def _processor_doubts(draft: Draft) -> Iterator[str]:
    if suspects := _paths(containers_that_may_hide_the_processor(draft.hardware)):
        yield f"where the processing system is: it is taken to be in {suspects}"
    elif not any(module.configures for module in draft.modules):
        yield "what configures the device: no file shows a processing system, an ICAP or a DFX controller"


def _idle_decouplers(hardware: Hardware) -> list[Block]:
    wiring = hardware.wiring
    partitions = {block for block in hardware.top.blocks if catalogue.role_of(block) is Role.PARTITION}
    busy = {hop.to.block for block in partitions for port in wiring.ports[block] for hop in wiring.hops[port]}
    busy |= {port.block for port, hops in wiring.hops.items() for hop in hops if hop.to.block in partitions}
    for route in (*hardware.routes, *hardware.external_routes):
        if route.source.block in partitions or route.sink.block in partitions:
            busy.update(route.through)
    return [block for block in hardware.top.blocks if block.ip in catalogue.DECOUPLERS and block not in busy]


def _paths(blocks: Iterable[Block]) -> str:
    return in_full([block.path for block in blocks])
