"""What is known of Vivado's IP. Whatever is not known here stays a module."""

import re
from dataclasses import replace
from enum import Enum, auto

from fpgasec.exchange.vivado.handoff import Block, Handoff, Interface, Mode


class Role(Enum):
    MODULE = auto()
    PARTITION = auto()
    FOLDED = auto()
    WIRING = auto()
    DROPPED = auto()


ROUTERS = {
    "axi_crossbar",
    "axi_interconnect",
    "axi_noc",
    "axi_noc2",
    "axi_switch",
    "axis_broadcaster",
    "axis_combiner",
    "axis_interconnect",
    "axis_noc",
    "axis_switch",
    "lmb_v10",
    "smartconnect",
}
DECOUPLERS = {"dfx_decoupler", "pr_decoupler"}
SHUTDOWN_MANAGERS = {"dfx_axi_shutdown_manager", "pr_axi_shutdown_manager"}
_STAGES = {
    "axi_clock_converter",
    "axi_data_fifo",
    "axi_dwidth_converter",
    "axi_protocol_converter",
    "axi_register_slice",
    "axis_clock_converter",
    "axis_data_fifo",
    "axis_dwidth_converter",
    "axis_register_slice",
    "axis_subset_converter",
    "emb_fifo_gen",
    "fifo_generator",
}
_WIRING = {"ilconcat", "ilslice", "interface_slice", "xlconcat", "xlslice"}
_SOURCES = {"axi_dynclk", "clk_wiz", "clk_wizard", "clkx5_wiz", "ilconstant", "proc_sys_reset", "xlconstant"}
# These two are dropped like the sources, but what passes through them is followed.
INTERRUPT_CONTROLLER = "axi_intc"
PIN_BUFFER = "util_ds_buf"
_ROLES = {
    **dict.fromkeys(ROUTERS | DECOUPLERS | SHUTDOWN_MANAGERS | _STAGES, Role.FOLDED),
    **dict.fromkeys(_WIRING, Role.WIRING),
    **dict.fromkeys(_SOURCES | {INTERRUPT_CONTROLLER, PIN_BUFFER}, Role.DROPPED),
}
_VENDORS = {"", "amd.com", "digilentinc.com", "xilinx.com"}
_USER_LIBRARIES = {"hls", "module_ref"}

_PROCESSING_SYSTEMS = {
    "processing_system7",
    "ps_wizard",
    "pspmc",
    "psx_wizard",
    "versal_cips",
    "zynq_ultra_ps_e",
}
_CONFIGURATION_PORTS = re.compile(r"prc|dfx_controller|sem(_ultra)?|(.*_)?(hw|hb)?icap.*", re.IGNORECASE)
_DEBUG_CORES = re.compile(r"(axis_|system_)?(ila|vio)|mdm(_riscv)?|jtag_axi|debug_bridge|axi_dbg_hub")
_NOC_MEMORY = "memory controller of an axi_noc"


def role_of(block: Block) -> Role:
    is_dfx = block.parameters.get("ENABLE_DFX", "").lower() in ("true", "1")
    if block.inner_kind == "RBD" or (block.inner_kind == "BLOCK_CONTAINER" and is_dfx):
        return Role.PARTITION
    # A user's own block may have the name of a stock one, and do something else.
    vendor, library, *_ = f"{block.vlnv}:".split(":")
    if is_container(block) or vendor not in _VENDORS or library in _USER_LIBRARIES:
        return Role.MODULE
    return _ROLES.get(block.ip, Role.MODULE)


def is_kept(block: Block) -> bool:
    return role_of(block) in (Role.MODULE, Role.PARTITION)


def passes_data(block: Block) -> bool:
    return not is_kept(block) and block.ip not in _SOURCES


def is_container(block: Block) -> bool:
    """Whether its inside is a block design of the user's, with a hand-off of its own."""
    return block.inner_kind in ("RBD", "BLOCK_CONTAINER")


def is_inside_stock_ip(design: str, top: Handoff) -> bool:
    """Whether Vivado made this block design itself, as it does for a SmartConnect or a NoC."""
    return bool(re.match(r"bd_[0-9a-f]{4}_", design)) or any(
        block.inner_design == design and not is_container(block) for block in top.blocks
    )


def design_of(instance_name: str) -> str:
    """Vivado names each copy of a container's design `design_inst_N`."""
    return re.sub(r"_inst_\d+$", "", instance_name)


def declared_designs(container: Block) -> list[str]:
    """The designs that it can hold, the one that is loaded at the start first."""
    active = container.parameters.get("ACTIVE_SYNTH_BD") or design_of(container.inner_design)
    listed = re.split(r"[:,\s]+", container.parameters.get("LIST_SYNTH_BD", ""))
    return list(dict.fromkeys(name.removesuffix(".bd") for name in (active, *listed) if name))


def is_processing_system(block: Block) -> bool:
    return block.ip in _PROCESSING_SYSTEMS


def has_processing_system(family: str) -> bool:
    return "zynq" in family.lower() or "versal" in family.lower()


def is_debug_core(block: Block) -> bool:
    """Vivado joins these to the JTAG pins itself, so no hand-off shows that way in and out."""
    return bool(_DEBUG_CORES.fullmatch(block.ip))


def configures(block: Block) -> bool:
    return (
        is_processing_system(block)
        or bool(_CONFIGURATION_PORTS.fullmatch(block.ip))
        or any(port.protocol == "icap" and port.mode is not Mode.MONITOR for port in block.interfaces)
        # PCIe blocks can load bitstreams through their own configuration port.
        or block.parameters.get("MCAP_ENABLEMENT", "").lower() not in ("", "none")
    )


def has_dedicated_pins(block: Block) -> bool:
    """Whether it reaches the outside even where the block design shows no port."""
    return (
        is_processing_system(block)
        or (block.ip == _NOC_MEMORY and any(map(_is_ddr, block.interfaces)))
        or (block.ip == "axi_quad_spi" and block.parameters.get("C_USE_STARTUP") == "1")
    )


def with_memories(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Split the memory controller off each NoC that has one: it stores data, and its pins leave the chip."""
    return tuple(part for block in blocks for part in _split_noc(block))


def _split_noc(noc: Block) -> tuple[Block, ...]:
    if not noc.ip.startswith("axi_noc") or is_kept(noc):
        return (noc,)
    ddr = tuple(filter(_is_ddr, noc.interfaces))
    counts = (noc.parameters.get(name, "") for name in ("NUM_MC", "HBM_NUM_CHNL", "NUM_HBM_BLI"))
    if not ddr and all(count in ("", "0") for count in counts):
        return (noc,)
    ddr_pins = {name for port in ddr for name in port.pins}
    inward = Interface("memory", "aximm", Mode.INITIATOR, bus=f"memory of {noc.path}")
    network = replace(
        noc,
        pins=tuple(pin for pin in noc.pins if pin.name not in ddr_pins),
        interfaces=(*(port for port in noc.interfaces if port not in ddr), inward),
    )
    memory = Block(
        instance=noc.instance,
        path=f"{noc.path}/{'ddr' if ddr else 'memory'}",
        ip=_NOC_MEMORY,
        pins=tuple(pin for pin in noc.pins if pin.name in ddr_pins),
        interfaces=(*ddr, replace(inward, mode=Mode.TARGET)),
    )
    return network, memory


def _is_ddr(port: Interface) -> bool:
    return "ddr" in port.protocol
