"""A floor plan with an attack on it, and the key to both."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fpgasec.model.design import START_EVENT
from fpgasec.report.diagram import shapes
from fpgasec.report.diagram.floorplan import Floorplan
from fpgasec.report.diagram.key import draw_key
from fpgasec.report.diagram.paints import solid
from fpgasec.report.diagram.rails import STUB
from fpgasec.report.diagram.shapes import Box, Group, Point, Scene, Shape, Text, around, beyond, length
from fpgasec.results.attack import Situation, Step, final_situation
from fpgasec.results.report import ScenarioResult

_WIRE_BADGE, _PLACE_BADGE = 62, 100
_ALONG = (0.5, 0.38, 0.62, 0.25, 0.75, 0.18, 0.82)
_NARROWEST = 360


def draw_scenario(plan: Floorplan, scenario: ScenarioResult) -> Scene:
    """The state at the end, under the whole route with the numbers of its steps."""
    steps = scenario.actions
    shown = "with the attack on it" if steps else "at the start"
    state = final_situation(scenario.start, steps)
    return _draw(plan, state, steps, f"The design in scenario {scenario.name}, {shown}")


def draw_design(plan: Floorplan) -> Scene:
    start = next((event.modules for event in plan.views.structure.events if event.name == START_EVENT), ())
    state = Situation(loaded=start, controlled=(), tampered=(), carried={}, leaked=())
    return _draw(plan, state, (), "The design")


def _draw(plan: Floorplan, state: Situation, steps: Sequence[Step], description: str) -> Scene:
    paths: defaultdict[tuple[Point, ...], list[int]] = defaultdict(list)
    for position, step in enumerate(steps, start=1):
        paths[tuple(plan.path(step))].append(position)
    route = (
        Group(shapes.arrow(path, "attack", scale=1.4), ("data-route", " ".join(map(str, positions))))
        for path, positions in paths.items()
        if path
    )
    drawn = [*plan.draw_wires(), *route, *plan.draw_boxes(state), *_labels(plan, steps)]
    width = max(plan.width, _NARROWEST)
    key, bottom = draw_key(plan, bool(steps or state.tampered or state.acquired), width)
    return Scene(width, bottom, [*drawn, *key], description)


def _labels(plan: Floorplan, steps: Sequence[Step]) -> Iterator[Shape]:
    """A step's number goes on the wire by which it arrives or, without one, on its slot."""
    on_wire: defaultdict[int, list[int]] = defaultdict(list)
    on_place: defaultdict[str, list[int]] = defaultdict(list)
    arrivals: dict[int, list[Point]] = {}
    for position, step in enumerate(steps, start=1):
        if hops := plan.views.hops(step):
            on_wire[hops[-1][0]].append(position)
            arrivals[hops[-1][0]] = plan.path(step)[::-1]
        else:
            for place in filter(plan.cards.__contains__, plan.views.places_of(step)):
                on_place[place].append(position)
    taken = list(plan.boxes.values())
    for place, positions in on_place.items():
        box = plan.boxes[place]
        text, width = _numbers(positions, min(box.width - 8, _PLACE_BADGE))
        taken.append(around((box.x + box.width - width / 2 - 4, box.y - 3), width, 16))
        yield _badge(taken[-1], text, positions)
    # Short wires choose first, since they have the least choice.
    for at, positions in sorted(on_wire.items(), key=lambda item: length(plan.lines[item[0]])):
        line = plan.lines[at]
        text, width = _numbers(
            positions, STUB - 18 if plan.is_column else min(_WIRE_BADGE, length(line) - 24)
        )
        if plan.is_column:
            spot = around(beyond(arrivals[at], 13 + width / 2)[0], width, 16)
        else:
            spot = _free_spot(line, width, taken) or around(beyond(line, length(line) / 2)[0], width, 16)
        yield _badge(spot, text, positions)
    for at, name in plan.captions.items():
        line, width = plan.lines[at], shapes.text_size(name)[0] + 4
        spot = around(beyond(line, STUB - 4 + width / 2)[0], width, 14)
        if backing := spot if plan.is_column else _free_spot(line, width, taken):
            yield backing._replace(role="fill-paper")
            yield Text(*backing.centre, [name], solid(plan.views.roles[name]), "middle")


def _free_spot(line: Sequence[Point], width: float, taken: list[Box]) -> Box | None:
    """Claim a place on the line that covers no box, label or arrowhead."""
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
        if shapes.text_size(f"{text},{position}{'…' * (position != positions[-1])}")[0] + 8 > room:
            text += "…"
            break
        text += f",{position}"
    return text, max(16, shapes.text_size(text, str(positions[-1]))[0] + 8)


def _badge(box: Box, text: str, positions: Sequence[int]) -> Group:
    title = f"step{'s' * (len(positions) > 1)} {', '.join(map(str, positions))}"
    number = Text(*box.centre, [text], "fill-paper", "middle", bold=True)
    key = "data-steps", " ".join(map(str, positions))
    return Group([box._replace(role="fill-bad", radius=8), number], key, title)
