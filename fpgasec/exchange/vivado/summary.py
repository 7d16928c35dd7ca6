"""What an import kept, folded, dropped and could not tell."""

from collections import Counter
from collections.abc import Iterator

from fpgasec.exchange.vivado.catalogue import Role, Trait, has, is_reconfigurable, role_of
from fpgasec.exchange.vivado.doubts import doubts
from fpgasec.exchange.vivado.draft import Draft
from fpgasec.exchange.vivado.handoff import Block
from fpgasec.exchange.vivado.hardware import Hardware
from fpgasec.exchange.vivado.tags import Tag
from fpgasec.exchange.vivado.writing import NO_BREAK, wrap
from fpgasec.model.drafts import DOUBT, NO_DOUBT, REMEDY, Doubt
from fpgasec.results.wording import counted

_MARGIN = len(DOUBT) + 1


def summary_lines(draft: Draft) -> list[str]:
    """The summary for the terminal and the head of the draft, from which reports read the doubts back."""
    hardware = draft.hardware
    blocks = {role: [block for block in hardware.top.blocks if role_of(block) is role] for role in Role}
    lines = _section("Kept:", _kept(draft, blocks[Role.MODULE]))
    lines += _section("Folded:", _census(blocks[Role.FOLDED]))
    if passed := [block for block in blocks[Role.MODULE] if has(block, Trait.PASS_THROUGH)]:
        lines += _section("", f"and kept by name, with links that lead past them, {_census(passed)}")
    lines += _section("Traced through:", _census(blocks[Role.WIRING]))
    lines += _section("Dropped:", _census(blocks[Role.DROPPED]), *_dropped_ports(hardware))
    if renamed := [f"{tag} is {draft.tag(tag)}" for tag in Tag if draft.tag(tag) != tag]:
        lines += _section(
            "Renamed tags:", f"{', '.join(renamed)}, since the hardware has a part of that name"
        )
    for doubt in doubts(draft) or [Doubt(NO_DOUBT)]:
        lines += _section(DOUBT, doubt.text)
        # These are to be copied, so they are not wrapped.
        lines += (
            ("" if index else REMEDY).ljust(_MARGIN) + line for index, line in enumerate(doubt.remedies)
        )
    return lines


def _section(heading: str, *items: str) -> list[str]:
    return [
        line
        for index, item in enumerate(items)
        for line in wrap(item, ("" if index else heading).ljust(_MARGIN), " " * (_MARGIN + 2))
    ]


def _kept(draft: Draft, blocks: list[Block]) -> str:
    static = [block for block in blocks if not is_reconfigurable(block)]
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
    return "; ".join(part.replace(" ", NO_BREAK) for part in parts)


def _census(blocks: list[Block]) -> str:
    kinds = [f"{count}{NO_BREAK}{ip}" for ip, count in sorted(Counter(block.ip for block in blocks).items())]
    return f"{counted(len(blocks), 'block')}: {', '.join(kinds)}" if blocks else "no block"


def _dropped_ports(hardware: Hardware) -> Iterator[str]:
    used = {route.source.name for route in hardware.inbound} | {
        route.sink.name for route in hardware.outbound
    }
    if idle := sorted({port.name for port in hardware.wiring.ports[hardware.top.outside]} - used):
        yield f"external clocks, resets, and ports that reach no kept block: {', '.join(idle)}"
