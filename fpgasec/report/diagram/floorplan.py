"""The design, or a part of it, laid out once and drawn in any state."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from fpgasec.report.diagram.cards import Card, Roles, make_cards
from fpgasec.report.diagram.paints import solid, wire_roles
from fpgasec.report.diagram.rails import lay_out_rails
from fpgasec.report.diagram.ranks import lay_out_ranks
from fpgasec.report.diagram.shapes import (
    Group,
    Point,
    Polyline,
    Shape,
    Text,
    around,
    arrow,
    text_size,
    wrapped,
)
from fpgasec.report.diagram.wiring import Hub, Wiring
from fpgasec.results.attack import Situation, Step
from fpgasec.results.report import ScenarioResult
from fpgasec.results.structure import THE_OUTSIDE, Structure
from fpgasec.syntax.diagnostics import listed

MOST_WIRES = 1000
_FEW_SLOTS, _FEW_WIRES = 10, 14
_NEIGHBOURS = 4
_LONGEST_CAPTION = 28


class Views:
    """The floor plans of a report. All scenarios share that of the `whole` design."""

    def __init__(self, structure: Structure, scenarios: Sequence[ScenarioResult] = ()) -> None:
        self.structure = structure
        exact = Wiring(structure) if len(structure.slots) <= _FEW_SLOTS else None
        # While there are few links, a picture of each says more than a bus does.
        is_clear = exact and not exact.hubs and len(exact.wires) <= _FEW_WIRES
        self.wiring = exact if exact and is_clear else Wiring(structure, buses=True)
        self.slot_of = {module.name: module.slot for module in structure.modules}
        # Colours matter most where a name is not written on each wire.
        self.roles = wire_roles(structure, Counter(wire.name for wire in self.wiring.wires if not wire.hub))
        steps = [step for scenario in scenarios for step in scenario.actions]
        self.whole = Floorplan(self, [THE_OUTSIDE, *structure.slots], steps)

    def hops(self, step: Step) -> list[tuple[int, bool]]:
        return self.wiring.route(step.via or THE_OUTSIDE, step.source or "", step.target or "")

    def places_of(self, step: Step) -> list[str]:
        """Where a step has its effect, with what it gains first. A capability is gained outside."""
        slots = dict.fromkeys(self.slot_of[each] for each in (*step.change.controlled, *step.change.loaded))
        return [*slots] or [step.target or THE_OUTSIDE]

    def first(self, scenario: ScenarioResult) -> "Floorplan":
        """An attack's route in its order, or else the goal's slots, then their best-linked neighbours.

        It is the whole design where that would hide too little to be worth a second picture.
        """
        structure, goal = self.structure, scenario.goal
        named: list[str | None] = [THE_OUTSIDE]
        for step in scenario.actions:
            # A restart loads every slot, and is no reason to show them all.
            named += [step.source, *self.places_of(step)[: len(step.change.controlled) or 1]]
        if not scenario.actions:
            modules = [each for target in goal.targets for each in structure.holders.get(target, [target])]
            named += [*goal.slots, *map(self.slot_of.get, modules)][:_FEW_SLOTS]
        route = dict.fromkeys(place for place in named if place and place in self.whole.cards)
        links = (link for each in structure.wiring for link in each.links)
        near = Counter(b for link in links for a, b in (link, link[::-1]) if a in route and b not in route)
        shown = [*route, *(slot for slot, _ in near.most_common(_NEIGHBOURS))]
        if len(structure.slots) <= _FEW_SLOTS or len(shown) + 2 > len(structure.slots):
            return self.whole
        return Floorplan(self, shown, scenario.actions)


class Floorplan:
    """These places, in ranks if they have no bus and fit a page so, and else in a column.

    Past `MOST_WIRES` the picture would be solid ink, so only the wires that `steps` use are drawn.
    """

    def __init__(self, views: Views, places: Sequence[str], steps: Sequence[Step]) -> None:
        self.views, wires, ends = views, views.wiring.wires, set(places)
        ends |= {hub.key for hub in views.wiring.hubs if len(ends.intersection(hub.slots)) > 1}
        shown = [at for at, wire in enumerate(wires) if wire.tail in ends and wire.head in ends]
        self.is_complete = len(shown) <= MOST_WIRES
        if not self.is_complete:
            shown = sorted({at for step in steps for at, _ in views.hops(step)})
        self.wires = {at: wires[at] for at in shown}
        self.rails = {wire.hub.key: wire.hub for wire in self.wires.values() if wire.hub}
        self.captions = self._captions()
        index = {key: at for at, key in enumerate([*places, *self.rails])}
        links = [(index[wire.tail], index[wire.head]) for wire in self.wires.values()]
        self.cards: dict[str, Card] = {} if self.rails else make_cards(views.structure, places, is_wide=False)
        layout = lay_out_ranks([card.size for card in self.cards.values()], links) if self.cards else None
        self.is_column = layout is None
        if layout is None:
            self.cards = make_cards(views.structure, places, is_wide=True)
            names = [text_size(*self._rail_name(hub)) for hub in self.rails.values()]
            sizes = [card.size for card in self.cards.values()]
            layout = lay_out_rails(sizes, names, links, text_size(*self.captions.values())[0])
        self.width, self.height = layout.width, layout.height
        self.boxes = dict(zip(index, layout.boxes, strict=True))
        self.lines = dict(zip(shown, layout.lines, strict=True))

    def _rail_name(self, hub: Hub) -> list[str]:
        hidden = sum(slot not in self.cards for slot in hub.slots)
        return wrapped(hub.caption + (f" (to {hidden:,} more)" if hidden else ""), 64)

    def _captions(self) -> dict[int, str]:
        """A name is written on the first of its wires, and on the second where there is no third."""
        named: defaultdict[str, list[int]] = defaultdict(list)
        for at, wire in self.wires.items():
            if wire.kind not in ("io", "configures") and not wire.hub and len(wire.name) <= _LONGEST_CAPTION:
                named[wire.name].append(at)
        return {at: name for name, wires in named.items() for at in wires[: 2 if len(wires) == 2 else 1]}

    def path(self, step: Step) -> list[Point]:
        """From a step's source to its target. On a bus, it follows the rail between two wires."""
        lines = (self.lines[at][:: 1 if forward else -1] for at, forward in self.views.hops(step))
        return [point for line in lines for point in line]

    def draw_wires(self) -> Iterator[Shape]:
        lowest: dict[str, float] = {}
        for at, wire in self.wires.items():
            role, line, title = self.views.roles[wire.name], self.lines[at], wire.caption
            shapes = arrow(line, role, wire.two_way)
            if hub := wire.hub:
                lowest[hub.key] = max(lowest.get(hub.key, 0), line[0][1])
                shapes.append(around(min(line), 7, 7, solid(role), 3.5))
                slot = wire.head if wire.tail == hub.key else wire.tail
                receivers = [each for each in hub.slots if (slot, each) in hub.links]
                title += f": {slot} to {listed(receivers)}" if receivers else ""
            yield Group(shapes, title=title)
        for key, hub in self.rails.items():
            box, role = self.boxes[key], self.views.roles[hub.name]
            yield Polyline([(box.x, box.y + 2), (box.x, lowest[key])], f"rail-{role}")
            yield Text(box.x + 7, box.y + 7, self._rail_name(hub), solid(role), bold=True)

    def draw_boxes(self, state: Situation) -> Iterator[Shape]:
        roles = Roles(state)
        for place, card in self.cards.items():
            yield from card.draw(self.boxes[place], roles)
