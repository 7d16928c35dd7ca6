"""What a block is, by the entries of catalogue.toml. Whatever is not known there stays a module."""

import re
import tomllib
from enum import Enum, Flag, auto
from functools import cache, lru_cache, reduce
from operator import or_
from pathlib import Path

from fpgasec.exchange.vivado.handoff import MAX_BLOCKS, Block, Handoff, Mode

_CATALOGUE = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))
_STOCK_LIBRARY = re.compile(r"(xilinx|amd)\.com:(ip|inline_hdl):")


class Trait(Flag):
    ROUTER = auto()
    STAGE = auto()
    DECOUPLER = auto()
    SHUTDOWN_MANAGER = auto()
    WIRING = auto()
    SOURCE = auto()
    INTERRUPT_CONTROLLER = auto()
    PIN_BUFFER = auto()
    PASS_THROUGH = auto()
    PROCESSING_SYSTEM = auto()
    SOFT_PROCESSOR = auto()
    MEMORY = auto()
    CONFIGURATION_PORT = auto()
    FLASH_WRITER = auto()
    DEDICATED_PINS = auto()
    DEBUG_CORE = auto()
    JTAG_PORT = auto()
    BOARD_PINS = auto()
    USER_IP = auto()

    NONE = 0
    FOLDED = ROUTER | STAGE | DECOUPLER | SHUTDOWN_MANAGER
    DROPPED = SOURCE | INTERRUPT_CONTROLLER | PIN_BUFFER
    PASSES_DATA = FOLDED | WIRING | INTERRUPT_CONTROLLER | PIN_BUFFER | PASS_THROUGH
    PROCESSOR = PROCESSING_SYSTEM | SOFT_PROCESSOR
    CONFIGURES = CONFIGURATION_PORT | FLASH_WRITER
    HELPS_ATTACKER = CONFIGURES | DEDICATED_PINS | JTAG_PORT


class Role(Enum):
    """What becomes of a block in the draft."""

    MODULE = auto()
    PARTITION = auto()
    FOLDED = auto()
    WIRING = auto()
    DROPPED = auto()


@lru_cache(maxsize=MAX_BLOCKS)
def traits_of(block: Block) -> Trait:
    if is_container(block):
        return Trait.NONE
    traits, conditional = _entries_for(block.ip)
    for trait, condition in conditional:
        if any(condition.fullmatch(f"{name}={value}") for name, value in block.parameters.items()):
            traits |= trait
    if any(port.protocol == "icap" and port.mode is not Mode.MONITOR for port in block.interfaces):
        traits |= Trait.CONFIGURATION_PORT
    if Trait.PROCESSING_SYSTEM in traits:
        traits |= Trait.CONFIGURATION_PORT | Trait.DEDICATED_PINS
    if Trait.DEBUG_CORE in traits:
        traits |= Trait.JTAG_PORT
    # A user's block may have the name of a stock one and do something else, so its name can only harm it.
    is_stock = _is_stock(block.vlnv) if block.vlnv else bool(traits)
    return traits if is_stock else traits & Trait.HELPS_ATTACKER | Trait.USER_IP


@cache
def _entries_for(ip: str) -> tuple[Trait, list[tuple[Trait, re.Pattern[str]]]]:
    """The traits that the name alone gives, and those that depend on a parameter."""
    entries = [
        (Trait[trait.upper()], condition)
        for trait, texts in _CATALOGUE["traits"].items()
        for name, _, condition in (text.partition(" ") for text in texts)
        if re.fullmatch(name, ip, re.IGNORECASE)
    ]
    certain = reduce(or_, (trait for trait, condition in entries if not condition), Trait.NONE)
    return certain, [
        (trait, re.compile(condition, re.IGNORECASE)) for trait, condition in entries if condition
    ]


def _is_stock(vlnv: str) -> bool:
    return bool(_STOCK_LIBRARY.match(vlnv)) or vlnv.rpartition(":")[0] in _CATALOGUE["also_stock"]


@lru_cache(maxsize=MAX_BLOCKS)
def role_of(block: Block) -> Role:
    is_dfx = block.parameters.get("ENABLE_DFX", "").lower() in ("true", "1")
    if block.inner_kind == "RBD" or (block.inner_kind == "BLOCK_CONTAINER" and is_dfx):
        return Role.PARTITION
    # Other logic can be loaded in place of a marked block, even if that is only a FIFO.
    traits = Trait.NONE if block.marked_cell else traits_of(block)
    if traits & Trait.FOLDED:
        return Role.FOLDED
    if traits & Trait.WIRING:
        return Role.WIRING
    return Role.DROPPED if traits & Trait.DROPPED else Role.MODULE


def has(block: Block, traits: Trait) -> bool:
    """Whether it has one of these traits."""
    return bool(traits_of(block) & traits)


def is_kept(block: Block) -> bool:
    return role_of(block) in (Role.MODULE, Role.PARTITION)


def is_shown_partition(block: Block) -> bool:
    """Whether the hand-off itself calls it a partition."""
    return role_of(block) is Role.PARTITION


def is_reconfigurable(block: Block) -> bool:
    return is_shown_partition(block) or bool(block.marked_cell)


def is_container(block: Block) -> bool:
    """Whether its inside is a block design of the user's, with a hand-off of its own."""
    return block.inner_kind in ("RBD", "BLOCK_CONTAINER")


def is_inside_stock_ip(design: str, top: Handoff) -> bool:
    """Whether Vivado made this block design itself, as it does for a SmartConnect or a NoC."""
    return bool(re.match(r"bd_[0-9a-f]{4}_", design)) or any(
        block.inner_design == design and not is_container(block) for block in top.blocks
    )


def design_of(instance_name: str) -> str:
    """The design that a container's hand-off shows. Vivado names each copy of it `design_inst_N`."""
    return re.sub(r"_inst_\d+$", "", instance_name)


def declared_designs(container: Block) -> list[str]:
    """The designs that it can hold, the one that is loaded at the start first."""
    active = container.parameters.get("ACTIVE_SYNTH_BD") or design_of(container.inner_design)
    listed = re.split(r"[:,\s]+", container.parameters.get("LIST_SYNTH_BD", ""))
    return list(dict.fromkeys(name.removesuffix(".bd") for name in (active, *listed) if name))
