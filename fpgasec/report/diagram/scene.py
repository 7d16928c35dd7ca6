"""A floor plan with an attack on it, and the key to both."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fpgasec.report.diagram.floorplan import Floorplan, Parts
from fpgasec.report.diagram.paints import solid
from fpgasec.report.diagram.rails import STUB
from fpgasec.report.diagram.shapes import (
    LINE_HEIGHT,
    Box,
    Group,
    Path,
    Point,
    Scene,
    Shape,
    Text,
    around,
    arrow,
    beyond,
    corner_flag,
    diamond,
    length,
    moved,
    text_width,
    wrapped,
)
from fpgasec.results.attack import Situation, Step, final_situation
from fpgasec.results.report import ScenarioResult
from fpgasec.results.structure import Structure

_MOST_KEYED = 12
_WIRE_BADGE = 62
_MOST_DODGED = 400
_ALONG = (0.5, 0.38, 0.62, 0.25, 0.75, 0.18, 0.82)
_KEY_ROW = 21
_NARROWEST = 360


class Views:
    """The floor plans of a report. All scenarios share that of the whole design, so it can be compared."""

    def __init__(self, structure: Structure, scenarios: Sequence[ScenarioResult]) -> None:
        self.parts = Parts(structure)
        self.whole = Floorplan(self.parts, (step for scenario in scenarios for step in scenario.actions))

    def first(self, scenario: ScenarioResult) -> Floorplan:
        """The attack's route and its neighbours or, where there is little else, the whole design."""
        places = self.parts.focus(scenario)
        return self.whole if places is None else Floorplan(self.parts, scenario.actions, places)


def draw_scenario(plan: Floorplan, scenario: ScenarioResult) -> Scene:
    """The state at the end, under the whole route with the numbers of its steps."""
    steps = scenario.actions
    shown = "with the attack on it" if steps else "at the start"
    state = final_situation(scenario.start, steps)
    return _draw(plan, state, steps, f"The design in scenario {scenario.name}, {shown}")


def draw_design(plan: Floorplan) -> Scene:
    start = next((event.modules for event in plan.parts.structure.events if event.name == "evInit"), ())
    return _draw(
        plan, Situation(loaded=start, controlled=(), tampered=(), carried={}, leaked=()), (), "The design"
    )


def _draw(plan: Floorplan, state: Situation, steps: Sequence[Step], description: str) -> Scene:
    paths: defaultdict[tuple[Point, ...], list[int]] = defaultdict(list)
    for position, step in enumerate(steps, start=1):
        paths[tuple(plan.path(step))].append(position)
    route = (
        Group(arrow(path, "attack", scale=1.4), ("data-route", " ".join(map(str, positions))))
        for path, positions in paths.items()
        if path
    )
    shapes = [*plan.draw_wires(), *route, *plan.draw_boxes(state), *_labels(plan, steps)]
    width = max(plan.layout.width, _NARROWEST)
    key, bottom = _flow(
        list(_key(plan, attacked=bool(steps or state.tampered))), width, plan.layout.height + 8
    )
    return Scene(width, bottom, [*shapes, *key], description)


def _labels(plan: Floorplan, steps: Sequence[Step]) -> Iterator[Shape]:
    """A step's number goes on the wire by which it arrives or, without one, on its slot."""
    on_wire: defaultdict[int, list[int]] = defaultdict(list)
    on_place: defaultdict[str, list[int]] = defaultdict(list)
    arrivals: dict[int, list[Point]] = {}
    for position, step in enumerate(steps, start=1):
        if hops := plan.parts.hops(step):
            on_wire[hops[-1][0]].append(position)
            arrivals[hops[-1][0]] = plan.path(step)[::-1]
        else:
            for place in filter(plan.cards.__contains__, plan.parts.places_of(step)):
                on_place[place].append(position)
    taken, has_rails = list(plan.boxes.values()), bool(plan.parts.hubs)
    for place, positions in on_place.items():
        box = plan.boxes[place]
        text, width = _numbers(positions, box.width - 8)
        taken.append(around((box.x + box.width - width / 2 - 4, box.y - 3), width, 16))
        yield _badge(taken[-1], text, positions)
    # Short wires choose first, since they have the least choice.
    for at, positions in sorted(on_wire.items(), key=lambda item: length(plan.lines[item[0]])):
        line = plan.lines[at]
        text, width = _numbers(positions, STUB - 18 if has_rails else min(_WIRE_BADGE, length(line) - 24))
        if has_rails:
            spot = around(beyond(arrivals[at], 13 + width / 2)[0], width, 16)
        else:
            spot = _free_spot(line, width, taken) or around(beyond(line, length(line) / 2)[0], width, 16)
        yield _badge(spot, text, positions)
    for at, name in plan.captions.items():
        line, width = plan.lines[at], text_width(name) + 4
        spot = around(beyond(line, STUB - 4 + width / 2)[0], width, 14)
        if backing := spot if has_rails else _free_spot(line, width, taken):
            yield backing._replace(role="fill-paper")
            yield Text(*backing.centre, [name], solid(plan.parts.roles[name]), "middle")


def _free_spot(line: Sequence[Point], width: float, taken: list[Box]) -> Box | None:
    """Claim a place on the line that covers no box, label or arrowhead."""
    if len(taken) > _MOST_DODGED:
        return None
    whole, tips = length(line), [around(end, 14, 14) for end in (line[0], line[-1])]
    for aside, share in itertools.product((0, width / 2 - 5, 5 - width / 2), _ALONG):
        x, y = beyond(line, whole * share)[0]
        box = around((x + aside, y), width, 16)
        if not any(map(box.overlaps, (*tips, *taken))):
            taken.append(box)
            return box
    return None


def _numbers(positions: Sequence[int], room: float) -> tuple[str, float]:
    """As many as there is room for, and at least one. The badge is wide enough to show any one alone."""
    text = str(positions[0])
    for position in positions[1:]:
        if text_width(f"{text},{position}{'…' * (position != positions[-1])}") + 8 > room:
            text += "…"
            break
        text += f",{position}"
    return text, max(16, text_width(text, str(positions[-1])) + 8)


def _badge(box: Box, text: str, positions: Sequence[int] = ()) -> Group:
    title = f"step{'s' * (len(positions) > 1)} {', '.join(map(str, positions))}" if positions else None
    key = ("data-steps", " ".join(map(str, positions))) if positions else None
    return Group(
        [box._replace(role="fill-bad", radius=8), Text(*box.centre, [text], "fill-paper", "middle", True)],
        key,
        title,
    )


def _key(plan: Floorplan, attacked: bool) -> Iterator[tuple[str, Sequence[Shape]]]:
    """Each meaning, with a sample drawn around the origin."""
    chip, line = around((0, 0), 22, 13, radius=3), [(-12.0, 0.0), (12.0, 0.0)]
    yield "loaded", [chip._replace(role="loaded")]
    yield "not loaded", [chip._replace(role="idle")]
    parts = plan.parts
    if parts.structure.secrets:
        yield "secret", [diamond(4, 0, "secret")]
    wires = [wire for at in plan.lines if not parts.hub_of(wire := parts.wiring.wires[at])]
    fixed = {"io": "io link", "configures": "configures"}
    meanings = {fixed.get(wire.kind, f"{wire.kind} {wire.name}"): wire.name for wire in wires}
    # A network whose name stands on each of its wires needs no entry.
    unnamed = {parts.wiring.wires[at].name for at in plan.lines if at not in plan.captions}
    keyed = [(meaning, name) for meaning, name in meanings.items() if name in unnamed or not parts.hubs]
    for meaning, name in keyed[:_MOST_KEYED]:
        yield meaning, [Path(line, parts.roles[name])]
    if plan.rails:
        is_exact = all(parts.hubs[key].is_mesh for key in plan.rails)
        meaning = (
            "bus: each slot on it is linked to each" if is_exact else "bus: not each pair on it is linked"
        )
        yield meaning, [Path([(4, -7), (4, 7)], "rail-io"), around((4, 0), 7, 7, "fill-faint", 3.5)]
    if attacked:
        yield "attack step", [Path(line, "attack"), _badge(around((0, 0), 16, 16), "n")]
        yield (
            "controlled or acquired" if parts.structure.capabilities else "controlled",
            [chip._replace(role="controlled")],
        )
        yield "bitstream tampered", [chip._replace(role="loaded"), corner_flag(chip, "tampered")]
        yield "copy carried", [diamond(4, 0, "stolen")]
        yield "leaked", [diamond(4, 0, "leaked")]
    if not plan.complete:
        yield f"too many links to draw: {len(plan.lines):,} of {len(parts.wiring.wires):,} are shown", []
    elif not plan.layout.routed:
        yield "a line ends at its arrowhead, and may pass behind slots", []


def _flow(
    entries: Sequence[tuple[str, Sequence[Shape]]], width: float, top: float
) -> tuple[list[Shape], float]:
    shapes: list[Shape] = []
    x, y = 0.0, top
    for words, sample in entries:
        lines = wrapped(words, int((width - 60) / text_width("m")))
        room = text_width(*lines) + 46
        if x and x + room > width - 10:
            x, y = 0, y + _KEY_ROW
        shapes += (moved(shape, x + 26, y) for shape in (*sample, Text(17, 0, lines, "fill-muted")))
        x, y = (x + room, y) if len(lines) == 1 else (width, y + LINE_HEIGHT * (len(lines) - 1))
    return shapes, y + _KEY_ROW - 4
