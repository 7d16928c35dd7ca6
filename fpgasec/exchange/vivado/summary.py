"""What an import kept, folded, dropped and could not tell. The wording is in summary.txt.jinja."""

from collections.abc import Iterable

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.draft import Draft
from fpgasec.exchange.vivado.names import spare
from fpgasec.exchange.vivado.slots import Module
from fpgasec.exchange.vivado.tags import Tag
from fpgasec.exchange.vivado.writing import NO_BREAK, render, section
from fpgasec.model.drafts import DOUBT, NO_DOUBT, REMEDY
from fpgasec.results.wording import counted


def summary_text(draft: Draft) -> str:
    text = render(
        "summary.txt.jinja",
        draft=draft,
        counted=lambda count, noun: counted(count, noun).replace(" ", NO_BREAK),
        spare=lambda name: spare(name, draft.names.values()),
        **{"DOUBT": DOUBT, "REMEDY": REMEDY, "NO_BREAK": NO_BREAK} | _inventory(draft) | _doubts(draft),
    )
    return text if f"\n{DOUBT}" in text else text + section(NO_DOUBT, DOUBT)


def _inventory(draft: Draft) -> dict[str, object]:
    hardware, top = draft.hardware, draft.hardware.top
    left_out = [block for block in top.blocks if not block.is_kept]
    used = {route.source for route in hardware.inbound} | {route.sink for route in hardware.outbound}
    return {
        "left_out": lambda trait: [block for block in left_out if block.has(Trait[trait])],
        "static_blocks": [block for slot in draft.slots if not slot.is_partition for block in slot.blocks],
        "passed": [block for block in top.blocks if block.has(Trait.PASS_THROUGH)],
        "idle_ports": sorted({port.name for port in hardware.wiring.ports[top.outside] if port not in used}),
        "renamed_tags": [tag for tag in Tag if draft.tag(tag) != tag],
    }


def _doubts(draft: Draft) -> dict[str, object]:
    def names(modules: Iterable[Module]) -> list[str]:
        return [draft.names[module.name] for module in modules]

    contents, slots = draft.hardware.contents, draft.slots
    containers = {block.path: designs for block, designs in contents.items() if block.is_container}
    unseen = {path: [name for name in designs if not designs[name]] for path, designs in containers.items()}
    boxed = [module for slot in slots if any(b.is_container for b in slot.blocks) for module in slot.modules]
    fabric = [slot.modules[0] for slot in slots if slot.is_fabric and not slot.modules[0].reload_event]
    linked = {slot for network in draft.networks for link in network.links for slot in link}
    return {
        "unseen": {path: designs for path, designs in unseen.items() if designs},
        "unseen_modules": names(module for module in boxed if not module.files),
        "user_ip": names(module for module in draft.modules if Trait.USER_IP in module.traits),
        # HDL around the block design may join a plain SPI core to the boot flash.
        "spi_cores": names(s.modules[0] for s in slots if any(b.ip == "axi_quad_spi" for b in s.blocks)),
        "open_ended": [block.path for block in contents if block.inner_kind == "RBD" or block.marked_by],
        "loaders": names(module for module in draft.modules if module.reload_event),
        "likely_partitions": names([module for module in fabric if Tag.USER_IP in module.classes] or fabric),
        "on_jtag": [s.path for s in slots if any(Trait.JTAG_PORT in m.traits for m in s.modules)],
        # Gates on clock and reset lines have no link, and rightly so.
        "unlinked": [s.path for s in slots if s not in linked and s.modules[0].classes != (Tag.GLUE,)],
    }
