"""Seeded designs of everyday shapes, and of three kinds of review.

generate_family("bus:100x2", seed=3)

Each function below is a family, and its numbers are the size. In the shapes, an even seed prices all blocks
alike, which gives many ties, and an odd one prices each block alone and scatters the ports.
"""

import inspect
import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

Lines = Iterator[str]


class Dice(random.Random):
    def __init__(self, case: str, seed: int) -> None:
        super().__init__(f"{case} {seed}")
        self.is_varied = seed % 2 == 1

    def some(self, items: list[str], count: int) -> list[str]:
        return self.sample(items, min(count, len(items)))


def _names(stem: str, numbers: Iterable[object]) -> list[str]:
    return [f"{stem}{number}" for number in numbers]


def _list(names: Iterable[str]) -> str:
    return ", ".join(names)


def _scenario(head: str, *statements: str) -> Lines:
    yield from (f"scenario {head} {{", *(f"  {statement}" for statement in statements), "}")


def _mitigations(dice: Dice, *bodies: str) -> Lines:
    yield from (
        f"mitigation Fix{n} price {dice.randint(1, 40)} {{ {body} }}" for n, body in enumerate(bodies)
    )


def _everyday_threats(dice: Dice, blocks: list[str], secrets: list[str]) -> Lines:
    """Scenarios for one secret, any and three, and for all where they are few enough to list."""
    targets = dice.some(secrets, 3) if dice.is_varied else secrets[-3:]
    prices = [f"cost tamper_module({name}) = {dice.randint(5, 60)}" for name in blocks if dice.is_varied]
    yield from _scenario(
        "One",
        "deny tamper_bitstream(via storage)",
        "cost tamper_module ~ triangular(10, 20, 40)",
        *prices,
        "cost extract ~ uniform(5, 15)",
        "cost transfer = 2",
        "cost leak = 3",
        f"goal leak {targets[-1]}",
        "require cost >= 300",
    )
    yield from _scenario("Any extends One", "goal leak any")
    yield from _scenario("Three extends One", f"goal leak all {_list(targets)}")
    if len(secrets) <= 100:
        yield from _scenario("Every extends One", "goal leak all")
    hardened = dict.fromkeys([*targets, *dice.some(blocks, 7)])
    yield from _mitigations(
        dice, *(f"cost tamper_module({name}) *= {dice.randint(2, 4)}" for name in hardened)
    )


def _static_blocks(blocks: list[str], ports: list[str]) -> Lines:
    yield f"slot {_list(name.upper() for name in blocks)}"
    for name in blocks:
        yield (
            f"io {name} in {name.upper()} stateless" if name in ports else f"module {name} in {name.upper()}"
        )
    yield f"event evInit {{ {_list(blocks)} }}"


def bus(dice: Dice, count: int, buses: int = 1) -> Lines:
    """Static blocks on a chain of buses. Each two buses share one block, their bridge."""
    blocks = _names("b", range(count))
    ports = dice.some(blocks[: count // buses], 3) if dice.is_varied else blocks[:3]
    yield from _static_blocks(blocks, ports)
    for index in range(buses):
        members = blocks[index * count // buses : (index + 1) * count // buses + 1]
        yield f"network Bus{index} {{ mesh {_list(members).upper()} }}"
    yield from _everyday_threats(dice, blocks, [name for name in blocks if name not in ports])


def pipeline(dice: Dice, count: int) -> Lines:
    """A one-way stream from a port to a port. An odd seed adds bypasses."""
    blocks = _names("p", range(count))
    yield from _static_blocks(blocks, [blocks[0], blocks[-1]])
    yield f"network Stream {{ {' -> '.join(blocks).upper()} }}"
    if dice.is_varied:
        starts = dice.sample(range(count - 2), max(1, count // 20))
        bypasses = (f"P{start} -> P{min(count - 1, start + dice.randint(2, 6))}" for start in starts)
        yield f"network Bypass {{ {_list(bypasses)} }}"
    yield from _everyday_threats(dice, blocks, blocks[1:-1])


def regions(dice: Dice, count: int, depth: int) -> Lines:
    """Like regions behind a shell, which overhear each other. Each has its own cores."""
    slots = _names("R", range(count))
    cores = {slot: _names(f"k{index}_", range(depth)) for index, slot in enumerate(slots)}
    yield from (f"slot Shell, {_list(slots)}", "io Pcie in Shell stateless")
    yield from (f"module {_list(names)} in {slot}" for slot, names in cores.items())
    yield f"network Noc {{ {_list(f'Shell <-> {slot}' for slot in slots)} }}"
    yield f"sidechannel Rail {{ mesh {_list(slots)} }}"
    yield f"event evInit {{ Pcie, {_list(names[0] for names in cores.values())} }}"
    every = [name for row in zip(*cores.values(), strict=True) for name in row]
    yield from (f"event Load_{name} {{ {name} }}" for name in every)
    yield from _everyday_threats(dice, every, every)


def scenarios(dice: Dice, count: int, variants: int) -> Lines:
    """Blocks on two buses, with many scenarios that each differ a little from the first."""
    yield from bus(dice, count, 2)
    for number in range(variants):
        weak, hostile = dice.sample(_names("b", range(count)), 2)
        changes = f"cost tamper_module({weak}) *= 0.5", f"assume tampered {hostile}"
        yield from _scenario(f"Variant{number} extends Any", *changes)


def card(dice: Dice, count: int, depth: int) -> Lines:
    """A rented card: cores that fit any region, honest forwarding, uncleared memory and paid-once tools."""
    slots, cores = _names("R", range(count)), _names("Core", range(depth))
    yield f"""slot HostSlot, MmuSlot, DdrSlot, IcapSlot
slot {_list(slots)} tags regions
io Host in HostSlot stateless relays
module Mmu in MmuSlot stateless relays
module Ddr in DdrSlot stateless
module Icap in IcapSlot stateless configures regions
module Empty, Mallory in regions stateless
module {_list(cores)} in regions tags cores
secret ImageKey in Icap
secret Batch in Ddr, {_list(dice.some(cores, 2))}
network Dma {{ HostSlot <-> MmuSlot <-> regions, MmuSlot <-> DdrSlot }}
network Ctl {{ HostSlot <-> IcapSlot }}
network Stream {{ {" -> ".join(slots)} }}
sidechannel Pdn {{ {" <-> ".join(slots)} }}
residue Bram {{ {_list(f"{slot} -> {slot}" for slot in slots)} }}
event evInit {{ Host, Mmu, Ddr, Icap, Empty }}
event Rent each {{ Mallory, cores }}
capability Lab
capability Sensor
capability Exploit
need acquired Lab or leaked ImageKey for tamper_bitstream(via storage)
need acquired Sensor for eavesdrop
need acquired Exploit for tamper_module(cores)"""
    ranges = {
        "reconfigure": (1, 3),
        "tamper_module": (100, 160),
        "tamper_module(Icap)": (30, 90),
        "tamper_bitstream": (3, 9),
        "acquire(Lab)": (120, 200),
        "acquire(Sensor)": (20, 60),
        "acquire(Exploit)": (20, 80),
        "recover": (60, 140),
        **{f"tamper_module({core})": (20, 80) for core in cores},
        **{f"eavesdrop({core})": (30, 140) for core in cores},
    }
    targets = dice.some(cores, 3)
    yield from _review(dice, ranges, ["assume tampered Mallory"], targets, "Library", "leak all cores, Batch")
    yield from _mitigations(
        dice,
        "deny recover",
        "cost eavesdrop *= 3",
        "cut regions -> regions",
        "cost acquire(Sensor) += 80",
        "cost acquire(Exploit) += 90",
        "need controlled Mmu for tamper_module(cores via Dma)",
    )


def keys(dice: Dice, count: int) -> Lines:
    """A chip of three zones, where a debug key opens a port, and an image key the bitstreams."""
    blocks = _names("B", range(count))
    edge, core = count // 2, count - max(2, count // 6)
    zones = {"open": blocks[:edge], "inner": blocks[edge:core], "secure": blocks[core:]}
    ports = dice.some(zones["open"], 3)
    yield "slot CpuSlot, Pr, Bridge1Slot, Bridge2Slot"
    for zone, members in zones.items():
        yield f"slot {_list(f'{name}Slot' for name in members)} tags {zone}"
    for name in blocks:
        options = " stateless" * (dice.random() < 0.4) + " relays" * (dice.random() < 0.2)
        yield f"{'io' if name in ports else 'module'} {name} in {name}Slot{options}"
    streams = (
        " -> ".join(f"{name}Slot" for name in dice.some(blocks, 3)) for _ in range(max(1, count // 10))
    )
    yield f"""io Cpu in CpuSlot stateless configures Pr, open, inner
module Bridge1 in Bridge1Slot stateless relays
module Bridge2 in Bridge2Slot stateless
module Blank, Codec, Signer in Pr
secret DebugKey in {_list(dice.some(blocks[:core], 2))}
secret ImageKey in {_list(dice.some(zones["inner"], 2))}
secret RootKey in Signer, {_list(dice.some(zones["secure"], 2))}
secret Payload in {dice.choice(ports)}
network Open {{ mesh CpuSlot, Bridge1Slot, open }}
network Inner {{ mesh Bridge1Slot, Bridge2Slot, Pr, inner }}
network Secure {{ mesh Bridge2Slot, secure }}
network Streams {{ {_list(streams)} }}
network Debug {{ CpuSlot -> secure }}
sidechannel Rail {{ Pr -> {dice.choice(zones["inner"])}Slot, {dice.choice(zones["secure"])}Slot -> Pr }}
event evInit {{ Cpu, Bridge1, Bridge2, Blank, open, inner, secure }}
event Swap each {{ Codec, Signer }}
event Reload only by Cpu {{ Blank, open, inner }}
capability Glitcher
need leaked ImageKey or acquired Glitcher for tamper_bitstream
need leaked DebugKey for any(via Debug)"""
    strength = {"open": (10, 60), "inner": (30, 120), "secure": (60, 250)}
    ranges = {
        "tamper_bitstream": (4, 9),
        "acquire(Glitcher)": (100, 200),
        "eavesdrop": (80, 120),
        **{f"tamper_module({name})": strength[zone] for zone, members in zones.items() for name in members},
        "tamper_module(Cpu, Bridge1, Blank, Codec)": (40, 80),
        "tamper_module(Bridge2, Signer)": (200, 300),
        "tamper_module(via Debug)": (5, 12),
    }
    rules, targets = ["deny tamper_bitstream(via storage)"], ["RootKey", "ImageKey", "Codec"]
    yield from _review(dice, ranges, rules, targets, "Inject", f"reach {blocks[-1]}Slot with Payload")
    yield from _mitigations(
        dice,
        "deny any(via Debug)",
        "cut Bridge1Slot -> inner",
        "deny any(via Streams)",
        "cost acquire(Glitcher) *= 2",
        "cost eavesdrop *= 4",
        "need leaked RootKey for tamper_bitstream",
    )


def redblack(dice: Dice, channels: int) -> Lines:
    """A crypto unit with operating modes. In each channel a comparator passes what two engines agree on."""
    yield """slot Red, Black, Keys, Fill, Mode, Bypass
module RedIf in Red stateless
io BlackIf in Black stateless relays
module Zeroed, KeyStore in Keys stateless
module FillOff in Fill stateless
io FillPort in Fill stateless
module Boot, KeyLoad, Running, Service in Mode stateless
module Filter in Bypass stateless
secret Payload in BlackIf
secret Master in KeyStore, FillPort
network Header { Red <-> Bypass <-> Black }
network Jtag { Black <-> Keys }
network FillBus { Fill <-> Keys }
event evInit { RedIf, BlackIf, Zeroed, FillOff, Boot, Filter, initial }
event ToKeyLoad { KeyLoad, FillPort, KeyStore }
event ToRunning { Running, FillOff }
event ToService { Service, Zeroed, FillOff }
capability Exploit
need loaded any Boot, Service for reconfigure(ToKeyLoad)
need loaded KeyLoad for reconfigure(ToRunning)
need loaded Running for reconfigure(ToService)
need loaded Service for any(via Jtag)
need acquired Exploit for tamper_module(engines)"""
    for n in range(channels):
        yield f"""slot A{n}, B{n}, C{n}
module Idle{n} in A{n} stateless tags initial
module EngA{n} in A{n} stateless tags engines
module EngB{n} in B{n} stateless tags engines, initial
module Cmp{n} in C{n} stateless relays tags initial
secret Plain{n} in EngA{n}, EngB{n}, RedIf
secret Key{n} in EngA{n}, EngB{n}, KeyStore
network Data{n} {{
  Red -> A{n} -> C{n} -> Black, Red -> B{n} -> C{n} -> Red
  Black -> A{n}, Black -> B{n}, Keys -> A{n}, Keys -> B{n}
}}
event Open{n} {{ EngA{n}, EngB{n} }}
need loaded Running for reconfigure(Open{n})
need controlled all EngA{n}, EngB{n} for transfer(C{n})"""
    engines = itertools.product("AB", range(channels))
    ranges = {
        "reconfigure": (2, 4),
        "tamper_module": (250, 350),
        "tamper_module(BlackIf)": (5, 15),
        "tamper_module(Zeroed, FillPort)": (40, 100),
        "tamper_module(Filter)": (50, 110),
        "acquire(Exploit)": (40, 100),
        **{f"tamper_module(Eng{side}{n})": (10, 40) for side, n in engines},
    }
    targets = [f"Plain{dice.randrange(channels)}", f"Key{dice.randrange(channels)}", "Master"]
    yield from _review(dice, ranges, ["deny tamper_bitstream"], targets, "Inject", "reach Red with Payload")
    yield from _mitigations(
        dice,
        "cut Black <-> Bypass",
        "cost acquire(Exploit) *= 2",
        "deny any(via Jtag)",
        "success tamper_module(FillPort) *= 20%",
        "cost tamper_module(engines) += 40",
    )


def _review(
    dice: Dice, ranges: dict[str, tuple[int, int]], rules: list[str], targets: list[str], name: str, goal: str
) -> Lines:
    """Scenarios for the first target, for all of them, and for one more goal."""
    prices = (f"cost {selector} = {dice.randint(*bounds)}" for selector, bounds in ranges.items())
    yield from _scenario("One", *rules, *prices, f"goal leak {targets[0]}", "require cost >= 250")
    yield from _scenario("Three extends One", f"goal leak all {_list(targets)}")
    yield from _scenario(f"{name} extends One", f"goal {goal}")


FAMILIES: dict[str, Callable[..., Lines]] = {
    family.__name__: family for family in (bus, pipeline, regions, scenarios, card, keys, redblack)
}
USUAL_SIZES = {
    "bus": ("30", "100", "200", "200x2", "490"),
    "pipeline": ("200",),
    "regions": ("8x12",),
    "scenarios": ("40x50",),
    "card": ("2x3", "4x6", "8x12", "16x24"),
    "keys": ("12", "30", "80", "200"),
    "redblack": ("1", "2", "8", "24"),
}


def sized_cases(case: str) -> list[str]:
    """The case itself if it has a size, as in "card:8x12", or else its family at each usual size."""
    family, _, size = case.partition(":")
    if family not in FAMILIES:
        raise ValueError(f"{family} is none of {_list(FAMILIES)}")
    try:
        if size:
            inspect.signature(FAMILIES[family]).bind(None, *map(int, size.split("x")))
    except (TypeError, ValueError):
        raise ValueError(f"{case} has no size like that of {family}:{USUAL_SIZES[family][-1]}") from None
    return [f"{family}:{each}" for each in ([size] if size else USUAL_SIZES[family])]


def generate_family(case: str, seed: int = 0) -> str:
    family, _, size = case.partition(":")
    lines = FAMILIES[family](Dice(case, seed), *map(int, size.split("x")))
    return "".join(f"{line}\n" for line in (f"design {family.title()}{size}", *lines))


def write_family(folder: Path, case: str, seed: int) -> Path:
    path = folder / f"{case.replace(':', '')}-{seed}.fsml"
    path.write_text(generate_family(case, seed), encoding="utf-8")
    return path
