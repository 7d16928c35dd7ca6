"""The design, or a part of it, laid out once and drawn in any state."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from fpgasec.report.diagram.cards import Roles, make_cards
from fpgasec.report.diagram.layout import lay_out
from fpgasec.report.diagram.paints import solid, wire_roles
from fpgasec.report.diagram.rails import lay_out_rails
from fpgasec.report.diagram.shapes import (
    LINE_HEIGHT,
    Group,
    Path,
    Point,
    Shape,
    Text,
    around,
    arrow,
    text_width,
    wrapped,
)
from fpgasec.report.diagram.wiring import Hub, Wire, Wiring
from fpgasec.results.attack import Situation, Step
from fpgasec.results.report import ScenarioResult
from fpgasec.results.structure import THE_OUTSIDE, Structure
from fpgasec.syntax.diagnostics import listed

MOST_WIRES = 1000
_FEW_SLOTS = 10
_NEIGHBOURS = 4
_LONGEST_CAPTION = 28


class Parts:
    """What all pictures of one design share."""

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self.wiring = Wiring(structure, buses=True)
        self.hubs = {hub.key: hub for hub in self.wiring.hubs}
        self.cards = make_cards(structure, is_wide=bool(self.hubs))
        self.slot_of = {module.name: module.slot for module in structure.modules}
        # Colours matter most where a name is not written on each wire.
        self.roles = wire_roles(
            structure, Counter(wire.name for wire in self.wiring.wires if not self.hub_of(wire))
        )

    def hub_of(self, wire: Wire) -> Hub | None:
        return self.hubs.get(wire.tail) or self.hubs.get(wire.head)

    def hops(self, step: Step) -> list[tuple[int, bool]]:
        return (
            self.wiring.route(step.via or THE_OUTSIDE, step.source, step.target)
            if step.source and step.target
            else []
        )

    def places_of(self, step: Step) -> list[str]:
        """Where a step has its effect. A capability is gained outside."""
        return (
            [step.target]
            if step.target
            else [self.slot_of[each] for each in step.change.loaded] or [THE_OUTSIDE]
        )

    def focus(self, scenario: ScenarioResult) -> list[str] | None:
        """The places on an attack's route in its order, or else the goal's, then their nearest neighbours.

        None where that would hide too little to be worth a second picture.
        """
        structure, goal = self.structure, scenario.goal
        named: list[str | None] = [THE_OUTSIDE]
        for step in scenario.actions:
            # A restart loads every slot, and is no reason to show them all.
            gained = (self.slot_of[module] for module in step.change.controlled[:_NEIGHBOURS])
            named += [step.source, *gained, self.places_of(step)[0]]
        if not scenario.actions:
            modules = [each for target in goal.targets for each in structure.holders.get(target, [target])]
            named += [*goal.slots, *map(self.slot_of.get, modules)][:_FEW_SLOTS]
        route = dict.fromkeys(place for place in named if place and place in self.cards)
        links = (
            link
            for each in (*structure.networks, *structure.side_channels, *structure.residues)
            for link in each.links
        )
        near = Counter(b for link in links for a, b in (link, link[::-1]) if a in route and b not in route)
        shown = [*route, *(slot for slot, _ in near.most_common(_NEIGHBOURS))]
        return shown if len(structure.slots) > _FEW_SLOTS and len(shown) + 2 < len(self.cards) else None


class Floorplan:
    """Of these `places`, or of all. Past `MOST_WIRES`, only the wires that `steps` use are drawn."""

    def __init__(self, parts: Parts, steps: Iterable[Step], places: Sequence[str] | None = None) -> None:
        self.parts, wires = parts, parts.wiring.wires
        self.cards = {place: parts.cards[place] for place in places or parts.cards}
        hubs = {key for key, hub in parts.hubs.items() if sum(slot in self.cards for slot in hub.slots) > 1}
        shown = [
            at for at, wire in enumerate(wires) if all(end in self.cards or end in hubs for end in wire[2:4])
        ]
        self.complete = len(shown) <= MOST_WIRES
        if not self.complete:
            shown = sorted({at for step in steps for at, _ in parts.hops(step)})
        self.rails = {hub.key: self._rail_name(hub) for at in shown if (hub := parts.hub_of(wires[at]))}
        self.captions = self._captions(shown)
        index = {key: at for at, key in enumerate([*self.cards, *self.rails])}
        links = [(index[wires[at].tail], index[wires[at].head]) for at in shown]
        sizes = [card.size for card in self.cards.values()]
        if parts.hubs:
            names = [(text_width(*lines) + 12, LINE_HEIGHT * len(lines)) for lines in self.rails.values()]
            self.layout = lay_out_rails(sizes, names, links, text_width(*self.captions.values()))
        else:
            self.layout = lay_out(sizes, links)
        self.boxes = dict(zip(index, self.layout.boxes, strict=True))
        self.lines = dict(zip(shown, self.layout.lines, strict=True))

    def _rail_name(self, hub: Hub) -> list[str]:
        hidden = sum(slot not in self.cards for slot in hub.slots)
        kind = f"{hub.kind} " if hub.kind in ("side channel", "residue") else ""
        name = kind + Wire(hub.kind, hub.name, "", "", False).caption
        return wrapped(name + (f" (to {hidden:,} more)" if hidden else ""), 64)

    def _captions(self, shown: Iterable[int]) -> dict[int, str]:
        """A name is written on the first of its wires, and on the second where there is no third."""
        named: dict[str, list[int]] = {}
        for at in shown:
            wire = self.parts.wiring.wires[at]
            if wire.kind not in ("io", "configures") and not self.parts.hub_of(wire):
                named.setdefault(wire.name, []).append(at)
        short = ((name, wires) for name, wires in named.items() if len(name) <= _LONGEST_CAPTION)
        return {at: name for name, wires in short for at in wires[: 2 if len(wires) == 2 else 1]}

    def path(self, step: Step) -> list[Point]:
        """From a step's source to its target. On a bus, it follows the rail between two wires."""
        return [
            point
            for at, forward in self.parts.hops(step)
            for point in self.lines[at][:: 1 if forward else -1]
        ]

    def draw_wires(self) -> Iterator[Shape]:
        parts, lowest = self.parts, dict[str, float]()
        for at, line in self.lines.items():
            wire = parts.wiring.wires[at]
            role, title = parts.roles[wire.name], wire.caption
            shapes = arrow(line, role, wire.two_way)
            if hub := parts.hub_of(wire):
                lowest[hub.key] = max(lowest.get(hub.key, 0), line[0][1])
                shapes.append(around(min(line), 7, 7, solid(role), 3.5))
                slot = wire.head if wire.tail == hub.key else wire.tail
                if not hub.is_mesh and (
                    receivers := [each for each in hub.slots if (slot, each) in hub.links]
                ):
                    title += f": {slot} to {listed(receivers)}"
            yield Group(shapes, title=title)
        for key, lines in self.rails.items():
            box, role = self.boxes[key], parts.roles[parts.hubs[key].name]
            yield Path([(box.x, box.y + 2), (box.x, lowest[key])], f"rail-{role}")
            yield Text(box.x + 7, box.y + LINE_HEIGHT / 2, lines, solid(role), bold=True)

    def draw_boxes(self, state: Situation) -> Iterator[Shape]:
        roles = Roles(state)
        for place, card in self.cards.items():
            yield from card.draw(self.boxes[place], roles)
