"""A floor plan with an attack on it, and the key to both."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fpgasec.report.diagram.floorplan import Floorplan, Hop, short
from fpgasec.report.diagram.paints import solid
from fpgasec.report.diagram.shapes import (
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
)
from fpgasec.report.theme import SERIES
from fpgasec.results.attack import Situation, Step, final_situation
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.structure import THE_OUTSIDE

_MOST_CAPTIONS = 14
_MOST_KEYED = 12
_WIRE_BADGE = 62
_MOST_DODGED = 400
_ALONG = (0.5, 0.38, 0.62, 0.25, 0.75, 0.18, 0.82)
_KEY_ROW = 21
_NARROWEST = 440


def plan_report(report: Report) -> Floorplan:
    """One for all scenarios, so that their pictures can be compared."""
    return Floorplan(report.structure, (step for scenario in report.scenarios for step in scenario.actions))


def draw_scenario(plan: Floorplan, scenario: ScenarioResult) -> Scene:
    """The state at the end, under the whole route with the numbers of its steps."""
    steps = scenario.actions
    shown = "with the attack on it" if steps else "at the start"
    state = final_situation(scenario.start, steps)
    return _draw(plan, state, steps, f"The design in scenario {scenario.name}, {shown}")


def draw_design(plan: Floorplan) -> Scene:
    start = next((event.modules for event in plan.structure.events if event.name == "evInit"), ())
    return _draw(
        plan, Situation(loaded=start, controlled=(), tampered=(), carried={}, leaked=()), (), "The design"
    )


def hop_key(hop: Hop) -> str:
    return f"{hop[0]}{'+' if hop[1] else '-'}"


def places_of(plan: Floorplan, step: Step) -> list[str]:
    """Where a step has its effect."""
    return [step.target] if step.target else [plan.slot_of[module] for module in step.change.loaded]


def _draw(plan: Floorplan, state: Situation, steps: Sequence[Step], description: str) -> Scene:
    hops = dict.fromkeys(hop for step in steps for hop in plan.hops(step))
    route = (
        Group(
            arrow(plan.lines[at][:: 1 if forward else -1], "attack", scale=1.4),
            ("data-hop", hop_key((at, forward))),
        )
        for at, forward in hops
    )
    shapes = [*plan.draw_wires(), *route, *plan.draw_boxes(state), *_labels(plan, steps)]
    width = max(plan.layout.width, _NARROWEST)
    attacked = bool(steps or state.tampered)
    key, bottom = _flow(list(_key(plan, attacked)), width, plan.layout.height + 8)
    return Scene(width, bottom, [*shapes, *key], description)


def _labels(plan: Floorplan, steps: Sequence[Step]) -> Iterator[Shape]:
    """A step's number goes on the wire by which it arrives or, without one, on its slot."""
    on_wire: defaultdict[int, list[int]] = defaultdict(list)
    on_place: defaultdict[str, list[int]] = defaultdict(list)
    for position, step in enumerate(steps, start=1):
        if hops := plan.hops(step):
            on_wire[hops[-1][0]].append(position)
        else:
            for place in places_of(plan, step):
                on_place[place].append(position)
    taken = list(plan.boxes.values())
    for place, positions in on_place.items():
        box = plan.boxes[place]
        text = _numbers(positions, box.width - 8)
        width = _badge_width(text)
        taken.append(around((box.x + box.width - width / 2 - 4, box.y - 3), width, 16))
        yield _badge(taken[-1].centre, text, positions)
    # Short wires choose first, since they have the least choice.
    for at, positions in sorted(on_wire.items(), key=lambda item: length(plan.lines[item[0]])):
        line = plan.lines[at]
        text = _numbers(positions, min(_WIRE_BADGE, length(line) - 24))
        spot = _free_spot(line, _badge_width(text), taken) or beyond(line, length(line) / 2)[0]
        yield _badge(spot, text, positions)
    yield from _captions(plan, taken)


def _captions(plan: Floorplan, taken: list[Box]) -> Iterator[Shape]:
    """Names on the wires, where there are few of those, or too many networks to tell apart by colour."""
    hubs = {hub.key for hub in plan.wiring.hubs}
    wires = {at: plan.wiring.wires[at] for at in plan.lines}
    named = {
        at: wire
        for at, wire in wires.items()
        if wire.kind in ("network", "side channel") and wire.tail not in hubs
    }
    if len(named) > _MOST_CAPTIONS and len({wire.name for wire in named.values()}) <= len(SERIES):
        return
    for at, wire in named.items():
        text = short(wire.name)
        if spot := _free_spot(plan.lines[at], text_width(text, 11) + 4, taken):
            yield taken[-1]._replace(role="fill-paper")
            yield Text(*spot, text, solid(plan.roles[wire.name]), 11, "middle")


def _free_spot(line: Sequence[Point], width: float, taken: list[Box]) -> Point | None:
    """Claim a place on the line that covers no box, label or arrowhead."""
    if len(taken) > _MOST_DODGED:
        return None
    whole, tips = length(line), [around(end, 14, 14) for end in (line[0], line[-1])]
    for aside, share in itertools.product((0, width / 2 - 5, 5 - width / 2), _ALONG):
        x, y = beyond(line, whole * share)[0]
        box = around((x + aside, y), width, 16)
        if not any(map(box.overlaps, (*tips, *taken))):
            taken.append(box)
            return box.centre
    return None


def _numbers(positions: Sequence[int], room: float) -> str:
    """As many as there is room for, and at least one."""
    text = str(positions[0])
    for position in positions[1:]:
        if _badge_width(f"{text},{position}{'…' * (position != positions[-1])}") > room:
            return f"{text}…"
        text += f",{position}"
    return text


def _badge_width(text: str) -> float:
    return max(16, text_width(text, 10) + 9)


def _badge(centre: Point, text: str, positions: Sequence[int] = ()) -> Group:
    pill = around(centre, _badge_width(text), 16, "fill-bad", 8)
    title = f"step{'s' * (len(positions) > 1)} {', '.join(map(str, positions))}" if positions else None
    key = ("data-steps", " ".join(map(str, positions))) if positions else None
    return Group([pill, Text(*centre, text, "fill-paper", 10, "middle", bold=True)], key, title)


def _key(plan: Floorplan, attacked: bool) -> Iterator[tuple[str, Sequence[Shape]]]:
    """Each meaning, with a sample drawn around the origin."""
    chip, line = around((0, 0), 22, 13, radius=3), [(-12.0, 0.0), (12.0, 0.0)]
    yield "loaded", [chip._replace(role="loaded")]
    yield "not loaded", [chip._replace(role="idle")]
    if plan.structure.secrets:
        yield "secret", [diamond(4, 0, "secret")]
    kinds = {wire.name: wire.kind for wire in plan.wiring.wires if wire.kind in ("network", "side channel")}
    for name, kind in list(kinds.items())[:_MOST_KEYED]:
        yield f"{kind} {short(name)}", [Path(line, plan.roles[name])]
    for meaning, name in {
        wire.kind: wire.name for wire in plan.wiring.wires if wire.name not in kinds
    }.items():
        yield "io link" if name == THE_OUTSIDE else meaning, [Path(line, plan.roles[name])]
    if attacked:
        yield "attack step", [Path(line, "attack"), _badge((0, 0), "n")]
        yield "controlled", [chip._replace(role="controlled")]
        yield "bitstream tampered", [chip._replace(role="loaded"), corner_flag(chip, "tampered")]
        yield "copy carried", [diamond(4, 0, "stolen")]
        yield "leaked", [diamond(4, 0, "leaked")]
    if not plan.complete:
        yield f"too many links to draw: {len(plan.lines):,} of {len(plan.wiring.wires):,} are shown", []
    elif not plan.layout.routed:
        yield "a line ends at its arrowhead, and may pass behind slots", []


def _flow(
    entries: Sequence[tuple[str, Sequence[Shape]]], width: float, top: float
) -> tuple[list[Shape], float]:
    shapes: list[Shape] = []
    x, y = 0.0, top
    for words, sample in entries:
        room = text_width(words, 11) + 46
        if x and x + room > width - 20:
            x, y = 0, y + _KEY_ROW
        shapes += (moved(shape, x + 32, y) for shape in (*sample, Text(17, 0, words, "fill-muted", 11)))
        x += room
    return shapes, y + _KEY_ROW - 4
