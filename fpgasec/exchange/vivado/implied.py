"""Blocks that a hand-off implies without listing them."""

import re
from dataclasses import replace

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.handoff import Block, Handoff, Interface, Mode

_ZYNQ_PIN = re.compile(r"FCLK_|[MS]_AXI_(GP|HP|ACP)|IRQ_F2P|DDR_|MIO")


def with_implied_blocks(handoff: Handoff) -> Handoff:
    blocks = [part for block in handoff.blocks for part in _split_noc(block)]
    if any(map(is_zynq_part, blocks)):
        # Beside its parts, the processor's own instance is named by connections alone.
        named = [name for name, pins in handoff.undescribed().items() if any(map(_ZYNQ_PIN.match, pins))]
        blocks += (Block(name, f"/{name}", "ps7_ports") for name in named)
    return replace(handoff, blocks=tuple(blocks))


def is_zynq_part(block: Block) -> bool:
    """Whether it is one of the blocks into which Vivado 2014 splits a processing system."""
    return block.ip.startswith("ps7_") and block.has(Trait.PROCESSING_SYSTEM)


def _split_noc(noc: Block) -> tuple[Block, ...]:
    """Split the memory controller off a NoC that has one: it stores data, and its pins leave the chip."""
    if not noc.ip.startswith("axi_noc") or not noc.has(Trait.ROUTER):
        return (noc,)
    ddr = tuple(port for port in noc.interfaces if "ddr" in port.protocol)
    counts = (noc.parameters.get(name, "") for name in ("NUM_MC", "HBM_NUM_CHNL", "NUM_HBM_BLI"))
    if not ddr and all(count in ("", "0") for count in counts):
        return (noc,)
    ddr_pins = {name for port in ddr for name in port.pins}
    inward = Interface("memory", "aximm", Mode.INITIATOR, bus=f"memory of {noc.path}")
    network = replace(
        noc,
        pins=tuple(pin for pin in noc.pins if pin.name not in ddr_pins),
        interfaces=(*(port for port in noc.interfaces if "ddr" not in port.protocol), inward),
    )
    memory = Block(
        instance=noc.instance,
        path=f"{noc.path}/{'ddr' if ddr else 'memory'}",
        ip="memory controller of an axi_noc",
        parameters={"HAS_DDR": str(bool(ddr))},
        pins=tuple(pin for pin in noc.pins if pin.name in ddr_pins),
        interfaces=(*ddr, replace(inward, mode=Mode.TARGET)),
    )
    return network, memory
