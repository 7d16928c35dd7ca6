"""What an IP core is, by the entries of catalogue.toml. Whatever is not known there stays a module."""

import re
import tomllib
from collections.abc import Mapping
from enum import Flag, auto
from functools import cache
from pathlib import Path

_CATALOGUE = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))
_FLAGS = re.IGNORECASE | re.DOTALL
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


def traits_of(ip: str, vlnv: str, parameters: Mapping[str, str], has_icap_port: bool) -> Trait:
    traits = Trait.CONFIGURATION_PORT if has_icap_port else Trait.NONE
    settings = [f"{name}={value}" for name, value in parameters.items()]
    for trait, condition in _entries_for(ip):
        if not condition or any(map(re.compile(condition, _FLAGS).fullmatch, settings)):
            traits |= trait
    if Trait.PROCESSING_SYSTEM in traits:
        traits |= Trait.CONFIGURATION_PORT | Trait.DEDICATED_PINS
    if Trait.DEBUG_CORE in traits:
        traits |= Trait.JTAG_PORT
    is_stock = _STOCK_LIBRARY.match(vlnv) or vlnv.rpartition(":")[0] in _CATALOGUE["also_stock"]
    # A user's block may have the name of a stock one and do something else, so its name can only harm it.
    return traits if is_stock or (traits and not vlnv) else traits & Trait.HELPS_ATTACKER | Trait.USER_IP


@cache
def _entries_for(ip: str) -> list[tuple[Trait, str]]:
    """The traits that this name may have, each with its condition on a parameter."""
    return [
        (Trait[trait.upper()], condition)
        for trait, texts in _CATALOGUE["traits"].items()
        for name, _, condition in (text.partition(" ") for text in texts)
        if re.fullmatch(name, ip, _FLAGS)
    ]
