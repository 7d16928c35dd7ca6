"""What an import could not tell, each with the lines that would settle it."""

from collections.abc import Iterable, Iterator

from fpgasec.exchange.vivado.catalogue import Trait, has, is_container, is_reconfigurable
from fpgasec.exchange.vivado.draft import Draft
from fpgasec.exchange.vivado.handoff import Block, Gap
from fpgasec.exchange.vivado.hardware import Hardware
from fpgasec.exchange.vivado.names import spare
from fpgasec.exchange.vivado.slots import Module
from fpgasec.exchange.vivado.tags import Tag
from fpgasec.exchange.vivado.writing import in_full
from fpgasec.model.drafts import Doubt
from fpgasec.syntax.diagnostics import listed

_MOST_IN_A_REMEDY = 3


def gaps(hardware: Hardware) -> list[Gap]:
    """The doubts that are also warnings."""
    guarded = (
        f"the decoupler {block.path} guards no partition that the hand-off shows: "
        "what lies behind it is drafted as static, or as outside"
        for block in _idle_decouplers(hardware)
    )
    nested = (
        f"{file.file_name} has a container of its own, {part.path}, whose modules are not drafted"
        for block in hardware.contents
        for file in hardware.files_in(block)
        for part in filter(is_container, file.blocks)
    )
    return [
        *(Gap("where a partition is", statement) for statement in guarded),
        *hardware.gaps,
        *(Gap("what a container holds", statement) for statement in nested),
    ]


def doubts(draft: Draft) -> list[Doubt]:
    found = [Doubt(f"{gap.question}: {gap.statement}") for gap in gaps(draft.hardware)]
    for ask in (_insides, _configuration, _partitions, _jtag, _connections):
        found += ask(draft)
    return found


def _insides(draft: Draft) -> Iterator[Doubt]:
    contents = draft.hardware.contents
    unseen = [
        f"{in_full(designs)} of {container.path}"
        for container in filter(is_container, contents)
        if (designs := [design for design, files in contents[container].items() if not files])
    ]
    assumed = "taken to have no configuration port, debug core or pin of its own (for those two, use --io)"
    if unseen:
        blind = [
            module
            for slot in draft.slots
            for module in slot.modules
            if not module.files and any(map(is_container, slot.blocks))
        ]
        text = f"what is inside {'; '.join(unseen)}: no partial file was given, and each is {assumed}"
        yield Doubt(text, _as_loaders(draft, blind, "reload_by_containers"))
    if own := [module for module in draft.modules if Trait.USER_IP in module.traits]:
        text = f"what is inside the user IP of {listed(_names(draft, own))}: it is {assumed}"
        yield Doubt(text, _as_loaders(draft, own, "reload_by_user_ip"))


def _configuration(draft: Draft) -> Iterator[Doubt]:
    if presumed := draft.hardware.presumed_processors:
        place = f"in {_paths(presumed)}" if is_container(presumed[0]) else "joined to all pins and user IP"
        yield Doubt(f"where the processing system is: no file shows it, and it is taken to be {place}")
    elif not any(module.configures for module in draft.modules):
        # A plain SPI core may be wired to the boot flash by HDL around the block design.
        spi = [s.modules[0] for s in draft.slots if any(b.ip == "axi_quad_spi" for b in s.blocks)]
        text = (
            "what configures the device: no file shows a processing system, a configuration port or the flash"
        )
        yield Doubt(text, _as_loaders(draft, spi, "reload_by_flash")[:1])


def _partitions(draft: Draft) -> Iterator[Doubt]:
    hardware = draft.hardware
    if partly := [b for b in hardware.contents if b.inner_kind == "RBD" or b.marked_cell == b.path]:
        yield Doubt(f"whether {_paths(partly)} can hold more modules than were given: no file lists them all")
    ports = [module for module in draft.modules if module.reload_event]
    if ports and not any(slot.is_partition for slot in draft.slots):
        fabric = [slot.modules[0] for slot in draft.slots if slot.is_fabric and slot.modules[0] not in ports]
        likely = _examples(draft, [module for module in fabric if Tag.USER_IP in module.classes] or fabric)
        tag, event = draft.tag(Tag.PARTITION), spare("load_partition", draft.names.values())
        text = (
            f"whether there is a partition: {in_full(_names(draft, ports))} can load one, and none is shown. "
            "If there is, give the .xdc file or --partition BLOCK"
        )
        remedies = (
            f"amend module {likely} tags {tag}  // name those that are",
            f"event {event} each {{ {tag} }}",
        )
        yield Doubt(text, remedies if likely else ())


def _jtag(draft: Draft) -> Iterator[Doubt]:
    if reached := [
        slot.path for slot in draft.slots if any(Trait.JTAG_PORT in m.traits for m in slot.modules)
    ]:
        tag = draft.tag(Tag.JTAG_ONLY)
        lock = (
            f"deny tamper_module({tag} via outside)  // in a scenario, if it is locked",
            f"deny leak({tag})",
        )
        text = f"whether JTAG is locked: it is taken to be open, and to reach {in_full(reached)} from outside"
        yield Doubt(text, lock if any(Tag.JTAG_ONLY in module.tags for module in draft.modules) else ())


def _connections(draft: Draft) -> Iterator[Doubt]:
    if unlisted := _paths(draft.hardware.wiring.unlisted):
        yield Doubt(
            f"what these are, which are connected but not described, and were taken for wiring: {unlisted}"
        )
    linked = {slot for network in draft.networks for link in network.links for slot in link}
    # Gates on clock and reset lines have no link, and rightly so.
    lonely = [
        slot.path for slot in draft.slots if slot not in linked and slot.modules[0].classes != (Tag.GLUE,)
    ]
    if lonely and len(draft.slots) > 1:
        yield Doubt(f"what these exchange data with, since they have no link: {in_full(lonely)}")


def _as_loaders(draft: Draft, modules: Iterable[Module], event: str) -> tuple[str, ...]:
    """The lines that give these modules a configuration port."""
    names = _examples(draft, (module for module in modules if not module.reload_event))
    fabric = draft.tag(Tag.FABRIC)
    lines = (
        f"amend module {names} configures {fabric}  // name those that can",
        f"event {spare(event, draft.names.values())} only by {names} each {{ {fabric} }}",
    )
    return lines if names else ()


def _idle_decouplers(hardware: Hardware) -> list[Block]:
    wiring = hardware.wiring
    joined = {(port.block, hop.to.block) for port, hops in wiring.hops.items() for hop in hops}
    busy = {block for pair in joined if any(map(is_reconfigurable, pair)) for block in pair}
    for route in (*hardware.routes, *hardware.inbound, *hardware.outbound):
        if is_reconfigurable(route.source.block) or is_reconfigurable(route.sink.block):
            busy.update(route.through)
    return [block for block in hardware.top.blocks if has(block, Trait.DECOUPLER) and block not in busy]


def _examples(draft: Draft, modules: Iterable[Module]) -> str:
    return ", ".join(_names(draft, modules)[:_MOST_IN_A_REMEDY])


def _names(draft: Draft, modules: Iterable[Module]) -> list[str]:
    return [draft.names[module.name] for module in modules]


def _paths(blocks: Iterable[Block]) -> str:
    return in_full([block.path for block in blocks])
