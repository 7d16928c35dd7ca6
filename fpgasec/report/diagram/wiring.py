"""The lines that a picture of the design needs, which are far fewer than its links."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from fpgasec.results.structure import THE_OUTSIDE, Module, Structure

_SMALLEST_HUB = 4
_SMALL_DESIGN = 12
_BUS_SHARE = 2 / 3
"""Linked slots count as a bus when one of them is linked to this share of the others."""
_MOST_DRAWN_APART = 8
"""So few slots are a bus only if they form a star. A rail would join the two ends of a guarded path."""

WireKind = Literal["network", "side channel", "residue", "io", "configures"]
Link = tuple[str, str]


class Hub(NamedTuple):
    """Stands for `links` among `slots`, each of which has one wire to it. Its `key` names no slot."""

    key: str
    kind: WireKind
    name: str
    slots: tuple[str, ...]
    links: frozenset[Link]

    @property
    def caption(self) -> str:
        """It names the slot, if there is one, that every link leads to or from."""
        if self.kind in ("io", "configures"):
            return _caption(self)
        centre = set(self.slots).intersection(*self.links)
        kind = "" if self.kind == "network" else f"{self.kind} "
        return kind + self.name + "".join(f", all links with {slot}" for slot in centre)

    @property
    def is_mesh(self) -> bool:
        return len(self.links) == len(self.slots) * (len(self.slots) - 1)


class Wire(NamedTuple):
    """`name` is the network's, side channel's, residue's or updater's; for "io" it is "outside"."""

    kind: WireKind
    name: str
    tail: str
    head: str
    two_way: bool
    hub: Hub | None = None

    @property
    def caption(self) -> str:
        return _caption(self)


def _caption(part: Hub | Wire) -> str:
    return {"configures": f"{part.name} configures", "io": "io"}.get(part.kind, part.name)


class Wiring:
    """A hub stands for a mesh. With `buses`, one also stands for a bus, where not each pair is linked."""

    def __init__(self, structure: Structure, buses: bool = False) -> None:
        self.wires: list[Wire] = []
        self.hubs: list[Hub] = []
        self._hub_of: dict[tuple[str, str], Hub] = {}
        self._hops: dict[tuple[str, str, str], tuple[int, bool]] = {}
        for network in structure.networks:
            self._add("network", network.name, network.links, buses)
        for channel in structure.side_channels:
            self._add("side channel", channel.name, channel.links, buses)
        for residue in structure.residues:
            self._add("residue", residue.name, residue.links, buses)
        # In a small design without buses, these two are clearer as plain lines.
        buses = buses and (bool(self.hubs) or len(structure.slots) > _SMALL_DESIGN)
        ports = dict.fromkeys(module.slot for module in structure.modules if module.io)
        inwards = [(THE_OUTSIDE, slot) for slot in ports]
        self._add("io", THE_OUTSIDE, [*inwards, *((slot, THE_OUTSIDE) for slot in ports)], buses)
        for module in structure.modules:
            self._add("configures", module.name, [(module.slot, slot) for slot in module.configures], buses)

    def route(self, name: str, source: str, target: str) -> list[tuple[int, bool]]:
        """The wires from `source` to `target`, each with whether it is followed from tail to head."""
        hub = self._hub_of.get((name, source))
        stops = [source, hub.key, target] if hub and (source, target) in hub.links else [source, target]
        return [self._hops[name, a, b] for a, b in pairwise(stops) if (name, a, b) in self._hops]

    def _connect(self, wire: Wire) -> None:
        self._hops[wire.name, wire.tail, wire.head] = len(self.wires), True
        if wire.two_way:
            self._hops[wire.name, wire.head, wire.tail] = len(self.wires), False
        self.wires.append(wire)

    def _add(self, kind: WireKind, name: str, links: Sequence[Link], buses: bool) -> None:
        left = dict.fromkeys(link for link in links if link[0] != link[1])
        for find_groups in (_buses, _meshes) if buses else (_meshes,):
            for slots in list(find_groups(left)):
                inside = frozenset(link for a in slots for b in slots if (link := (a, b)) in left)
                hub = Hub(f"{name} {len(self.hubs)}", kind, name, tuple(slots), inside)
                self.hubs.append(hub)
                self._hub_of |= {(name, slot): hub for slot in slots}
                senders, receivers = map(set, zip(*inside, strict=True))
                for slot in slots:
                    tail, head = (hub.key, slot) if slot in receivers else (slot, hub.key)
                    self._connect(Wire(kind, name, tail, head, slot in senders and slot in receivers, hub))
                for link in inside:
                    del left[link]
        for tail, head in left:
            if (name, tail, head) not in self._hops:
                self._connect(Wire(kind, name, tail, head, two_way=(head, tail) in left))


def modules_by_slot(structure: Structure) -> dict[str, list[Module]]:
    modules: dict[str, list[Module]] = {slot: [] for slot in structure.slots}
    for module in structure.modules:
        modules[module.slot].append(module)
    return modules


def _buses(links: Collection[Link]) -> Iterator[list[str]]:
    if len(links) < _SMALLEST_HUB - 1:
        return
    import networkx

    graph = networkx.Graph(list(links))
    order = {slot: at for at, slot in enumerate(graph)}
    for slots in networkx.connected_components(graph):
        degrees = [degree for _, degree in graph.degree(slots)]
        is_star = sum(degrees) == 2 * max(degrees)
        is_bus = len(slots) > _MOST_DRAWN_APART and max(degrees) >= _BUS_SHARE * (len(slots) - 1)
        if len(slots) >= _SMALLEST_HUB and (is_star or is_bus):
            yield sorted(slots, key=order.__getitem__)


def _meshes(links: Collection[Link]) -> Iterator[list[str]]:
    """Disjoint groups of slots in which each is linked to each both ways, found greedily."""
    partners: defaultdict[str, list[str]] = defaultdict(list)
    for tail, head in links:
        if (head, tail) in links:
            partners[tail].append(head)
    free = {slot: set(others) for slot, others in partners.items()}
    for slot, others in partners.items():
        if slot not in free:
            continue
        group = [slot]
        for other in others:
            if other in free and free[other].issuperset(group):
                group.append(other)
        if len(group) >= _SMALLEST_HUB:
            yield group
            for member in group:
                del free[member]
