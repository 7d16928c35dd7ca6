"""Seeded large designs, of the ladder's three shapes and six more.

    python -m benchmarks.generate designs --shape tree --shape bus --size 9x3 --seeds 3 --twist all
    python -m benchmarks.generate designs --family bus:100x2 --family card --seeds 3

The families of everyday shapes and of reviews are in everyday_designs.py. Every other design has the
ladder's scenarios (Uniform, Mixed, Secrets) and six that vary the goal, the route to the bitstreams and the
numbers. Twists change the structure. The same arguments give the same bytes.
"""

import itertools
import math
import random
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import click

from benchmarks.everyday_designs import FAMILIES, sized_cases, write_family

Link = tuple[int, str, int]
TWISTS = ("guards", "updaters", "sidechannels", "stateless", "ios")


@dataclass
class Fabric:
    """Slots are numbers. A static slot has one module, and the first module of a port is an `io`."""

    networks: dict[str, list[Link]]
    side_channels: dict[str, list[Link]] = field(default_factory=dict)
    ports: list[int] = field(default_factory=lambda: [0])
    static: range = range(0)


def both_ways(pairs: Iterable[tuple[int, int]]) -> list[Link]:
    return [(a, "<->", b) for a, b in pairs]


def one_way(pairs: Iterable[tuple[int, int]]) -> list[Link]:
    return [(a, "->", b) for a, b in pairs]


def shell(slots: int, rng: random.Random) -> Fabric:
    partitions = range(1, slots)
    return Fabric(
        {
            "Bus": both_ways((0, slot) for slot in partitions),
            "Stream": one_way(itertools.pairwise(partitions)),
        },
        {"Rail": both_ways((slot, slot + 1) for slot in range(1, slots - 1, 2))},
        static=range(1),
    )


def ring(slots: int, rng: random.Random) -> Fabric:
    return Fabric(
        {"Ring": one_way((slot, (slot + 1) % slots) for slot in range(slots))}, ports=[0, slots // 2]
    )


def grid(slots: int, rng: random.Random) -> Fabric:
    width = math.isqrt(slots)
    rows = both_ways((slot - 1, slot) for slot in range(slots) if slot % width)
    return Fabric({"Rows": rows, "Columns": both_ways((slot - width, slot) for slot in range(width, slots))})


def line(slots: int, rng: random.Random) -> Fabric:
    return Fabric({"Chain": both_ways(itertools.pairwise(range(slots)))})


def tree(slots: int, rng: random.Random) -> Fabric:
    fan_out = rng.randint(2, 3)
    return Fabric({"Tree": both_ways(((slot - 1) // fan_out, slot) for slot in range(1, slots))})


def sparse(slots: int, rng: random.Random) -> Fabric:
    backbone = both_ways((rng.randrange(slot), slot) for slot in range(1, slots))
    shortcuts = sorted({(a, b) for a, b in (rng.sample(range(slots), 2) for _ in range(slots // 2))})
    return Fabric({"Backbone": backbone, "Shortcuts": one_way(shortcuts)})


def mesh(slots: int, rng: random.Random) -> Fabric:
    return Fabric({"Crossbar": both_ways(itertools.combinations(range(slots), 2))})


def bus(slots: int, rng: random.Random) -> Fabric:
    """Many static blocks that all reach each other, and a few partitions that each hang off one of them."""
    static = range(max(2, slots - max(2, slots // 8)))
    bridges = both_ways((rng.choice(static), slot) for slot in range(len(static), slots))
    return Fabric({"Axi": both_ways(itertools.combinations(static, 2)), "Bridges": bridges}, static=static)


def hub(slots: int, rng: random.Random) -> Fabric:
    """Static masters that reach static peripherals and a few partitions, which do not reach each other."""
    masters = range(max(1, slots // 10))
    links = both_ways((master, slot) for master in masters for slot in range(master + 1, slots))
    return Fabric({"Axi": links}, static=range(slots - max(2, slots // 8)))


SHAPES: dict[str, Callable[[int, random.Random], Fabric]] = {
    shape.__name__: shape for shape in (shell, ring, grid, line, tree, sparse, mesh, bus, hub)
}


def generate(shape: str, slots: int, depth: int, seed: int = 0, twists: Iterable[str] = ()) -> str:
    """The text of a design with `depth` modules in each slot that is not static."""
    rng = random.Random(f"{shape} {slots} {depth} {seed}")
    draft = _Draft(SHAPES[shape](slots, rng), slots, depth, rng, frozenset(twists))
    blocks = [[f"design {shape.title()}{slots}x{depth}"], *draft.structure(), *draft.scenarios()]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _block(head: str, body: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {statement}" for statement in body), "}"]


def _wiring(keyword: str, groups: dict[str, list[Link]]) -> list[list[str]]:
    return [
        _block(
            f"{keyword} {name}", (f"S{a} {arrow} {'outside' if b < 0 else f'S{b}'}" for a, arrow, b in links)
        )
        for name, links in groups.items()
        if links
    ]


class _Draft:
    def __init__(self, fabric: Fabric, slots: int, depth: int, rng: random.Random, twists: frozenset[str]):
        self.fabric, self.rng, self.twists = fabric, rng, twists
        self.residents = [
            [f"M{slot}_{index}" for index in range(1 if slot in fabric.static else depth)]
            for slot in range(slots)
        ]
        self.slot_of = {name: slot for slot, names in enumerate(self.residents) for name in names}
        self.modules = list(self.slot_of)
        self.ios = {self.residents[slot][0] for slot in fabric.ports} | set(self.twisted("ios", 0.08))
        self.updaters = self.twisted("updaters", 0.08)
        stateless = self.twisted("stateless", 0.4)
        self.secrets = [name for name in self.modules if name not in stateless]
        if "sidechannels" in twists:
            self.add_side_channels(slots)

    def twisted(self, twist: str, share: float) -> list[str]:
        count = math.ceil(share * len(self.modules)) if twist in self.twists else 0
        return self.rng.sample(self.modules, count)

    def add_side_channels(self, slots: int) -> None:
        pairs = (self.rng.sample(range(slots), 2) for _ in range(slots // 2))
        self.fabric.side_channels["Heat"] = one_way(sorted({(a, b) for a, b in pairs}))
        self.fabric.side_channels["Emanation"] = one_way(
            (slot, -1) for slot in self.rng.sample(range(slots), math.ceil(slots / 8))
        )

    def structure(self) -> list[list[str]]:
        return [
            ["slot " + ", ".join(f"S{slot}" for slot in range(len(self.residents)))],
            [self.declaration(name) for name in self.modules],
            *_wiring("network", self.fabric.networks),
            *_wiring("sidechannel", self.fabric.side_channels),
            list(self.events()),
        ]

    def declaration(self, name: str) -> str:
        text = f"{'io' if name in self.ios else 'module'} {name} in S{self.slot_of[name]}"
        if name not in self.secrets:
            text += " stateless"
        if name in self.updaters:
            slots = range(len(self.residents))
            reach = sorted(self.rng.sample(slots, self.rng.randint(1, len(slots))))
            text += " configures " + ", ".join(f"S{slot}" for slot in reach)
        return text

    def events(self) -> Iterator[str]:
        yield f"event evInit {{ {', '.join(names[0] for names in self.residents)} }}"
        for number, load in enumerate(self.loads(), 1):
            guard = ""
            if "guards" in self.twists and self.rng.random() < 0.3:
                # Modules that run at the start, so that guards cannot wait on each other in a circle.
                running = [names[0] for names in self.residents]
                guard = f" only by {', '.join(self.rng.sample(running, self.rng.randint(1, 2)))}"
            yield f"event Ev{number}{guard} {{ {', '.join(load[slot] for slot in sorted(load))} }}"
        if len(self.residents[0]) > 1:
            yield "event Reconnect { M0_0 }"

    def loads(self) -> Iterator[dict[int, str]]:
        """Each later module once, in groups of one to three, then a few pairs that overlap those groups."""
        waiting = [name for names in self.residents for name in names[1:]]
        self.rng.shuffle(waiting)
        while waiting:
            load: dict[int, str] = {}
            for name in waiting[: self.rng.choice((1, 1, 2, 2, 3))]:
                load.setdefault(self.slot_of[name], name)
            waiting = [name for name in waiting if name not in load.values()]
            yield load
        swappable = [slot for slot, names in enumerate(self.residents) if slot and len(names) > 1]
        for _ in range(len(swappable) // 2):
            yield {slot: self.rng.choice(self.residents[slot]) for slot in self.rng.sample(swappable, 2)}

    def scenarios(self) -> list[list[str]]:
        rng = self.rng
        chosen = ", ".join(sorted(rng.sample(self.secrets, min(3, len(self.secrets)))))
        distant = self.secrets[len(self.secrets) // 2 :]
        together = [rng.choice(names) for names in rng.sample(self.residents, 3)]
        bodies = {
            "Uniform": [],
            "Mixed": list(self.mixed_costs()),
            "Secrets extends Mixed": [f"goal leak all {chosen}"],
            "Sealed extends Mixed": ["deny tamper_bitstream(via storage)"],
            "SealedSecrets extends Sealed": [f"goal leak all {chosen}"],
            "AnySecret extends Sealed": [
                f"goal leak any {', '.join(rng.sample(distant, min(3, len(distant))))}"
            ],
            "Control extends Mixed": [f"goal control all {', '.join(together)}"],
            "Fractional": list(self.drawn_costs(lambda: f"{rng.uniform(0.1, 20):.4f}")),
            "Spread": list(self.drawn_costs(lambda: f"{10 ** rng.uniform(-3, 9):.2e}")),
        }
        return [_block(f"scenario {head}", body) for head, body in bodies.items()]

    def mixed_costs(self) -> Iterator[str]:
        yield from ("cost tamper_bitstream = 30", "success tamper_bitstream = 0.5")
        if self.updaters:
            yield f"cost tamper_bitstream(via {', '.join(self.updaters)}) = 3"
        yield from ("cost reconfigure = 3", "cost leak = 5", "cost extract = 2")
        for network in self.networks():
            yield f"cost transfer(via {network}) = {self.rng.randint(1, 4)}"
        if self.can_eavesdrop():
            yield "cost eavesdrop = 25"
        for name in self.modules:
            yield f"cost tamper_module({name}) = {self.rng.randint(2, 20)}"
        hard = self.rng.sample(self.modules, max(1, len(self.modules) // 4))
        yield f"success tamper_module({', '.join(hard)}) = 0.25"

    def drawn_costs(self, draw: Callable[[], str]) -> Iterator[str]:
        kinds = ["reconfigure", "tamper_bitstream", "leak", *["eavesdrop"] * self.can_eavesdrop()]
        selectors = [
            *kinds,
            *(f"transfer(via {network})" for network in self.networks()),
            *(f"tamper_module({name})" for name in self.modules),
            *(f"extract({name})" for name in self.secrets),
        ]
        yield from (f"cost {selector} = {draw()}" for selector in selectors)
        yield "success tamper_bitstream = 0.15"

    def networks(self) -> list[str]:
        return [name for name, links in self.fabric.networks.items() if links]

    def can_eavesdrop(self) -> bool:
        links = [link for links in self.fabric.side_channels.values() for link in links]
        audible = {a for a, _, _ in links} | {b for _, arrow, b in links if arrow == "<->"}
        return any(self.slot_of[secret] in audible for secret in self.secrets)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)x(\d+)", text)
    if not match or int(match[1]) < 3 or int(match[2]) < 1:
        raise ValueError(f"{text} is not SLOTSxMODULES with at least 3 slots, such as 9x3")
    return int(match[1]), int(match[2])


@click.command(help=__doc__.replace("\n\n    ", "\n\n\b\n"))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--shape", "shapes", type=click.Choice(list(SHAPES)), multiple=True, help="[default: all]")
@click.option(
    "--family",
    "families",
    type=sized_cases,
    metavar="NAME[:SIZE]",
    multiple=True,
    help=f"In place of the shapes: {', '.join(FAMILIES)}.",
)
@click.option(
    "--size",
    "sizes",
    type=_parse_size,
    metavar="SLOTSxMODULES",
    multiple=True,
    default=("4x3", "9x3", "16x4"),
    show_default=True,
)
@click.option("--seeds", type=click.IntRange(1), default=1, help="How many designs of each shape and size.")
@click.option("--twist", "twists", type=click.Choice([*TWISTS, "all"]), multiple=True)
def main(
    folder: Path,
    shapes: tuple[str, ...],
    families: tuple[list[str], ...],
    sizes: tuple[tuple[int, int], ...],
    seeds: int,
    twists: tuple[str, ...],
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case, seed in itertools.product(itertools.chain(*families), range(seeds)):
        click.echo(write_family(folder, case, seed))
    shapes = shapes if shapes or families else tuple(SHAPES)
    for shape, (slots, depth), seed in itertools.product(shapes, sizes, range(seeds)):
        path = folder / ("-".join([f"{shape}{slots}x{depth}", *sorted(twists), str(seed)]) + ".fsml")
        path.write_text(generate(shape, slots, depth, seed, TWISTS if "all" in twists else twists))
        click.echo(path)


if __name__ == "__main__":
    main()
