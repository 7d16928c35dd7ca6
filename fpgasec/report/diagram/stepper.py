"""What a page needs to step through an attack."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from fpgasec.report.diagram.floorplan import Floorplan, Views
from fpgasec.report.diagram.scene import draw_scenario
from fpgasec.report.diagram.shapes import FONT_SIZE, Scene
from fpgasec.report.outline import Diagram
from fpgasec.report.phrases import amount, minimum_of, with_unit
from fpgasec.results.report import ScenarioResult

# Modules, slots and wires in all of a page's diagrams, so that it stays a page that a browser opens.
MOST_PARTS = 30_000
_SMALLEST_ON_SCREEN = 11.1
# What fits on A4, under a heading, at the scale that makes the text 7 pt.
_SHEET_WIDTH, _SHEET_HEIGHT = 875, 1080
_MOST_SHEETS = 6


class View(NamedTuple):
    """A picture of so many `slots`. It is `narrowest` where its text is just legible on screen.

    On paper it is cut into `sheets`, each a top and a height. It has none if it is too large.
    """

    name: str
    scene: Scene
    slots: int
    narrowest: int
    sheets: list[tuple[int, int]]


class Stepper(NamedTuple):
    """It opens on its first view. A second is of the whole design. `data` is for the script."""

    views: list[View]
    data: object


def make_steppers(diagrams: Sequence[Diagram]) -> Iterator[Stepper | None]:
    """None for each diagram that the page has no room for."""
    views, room = Views(diagrams[0].structure, [each.scenario for each in diagrams]), MOST_PARTS
    for position, scenario in enumerate(each.scenario for each in diagrams):
        plans = [*dict.fromkeys([views.first(scenario), views.whole])] if room > 0 else []
        if room < MOST_PARTS and sum(map(_size, plans)) > room:
            del plans[1:]
        room -= sum(map(_size, plans))
        drawn = [_view(plan, scenario, f"diagram-{position}-{at}") for at, plan in enumerate(plans)]
        yield Stepper(drawn, _data(views, scenario)) if plans else None


def _size(plan: Floorplan) -> int:
    return len(plan.lines) + sum(1 + sum(map(len, card.rows)) for card in plan.cards.values())


def _view(plan: Floorplan, scenario: ScenarioResult, name: str) -> View:
    scene = draw_scenario(plan, scenario)
    narrowest = round(scene.width * _SMALLEST_ON_SCREEN / FONT_SIZE)
    fits = scene.width <= _SHEET_WIDTH and scene.height <= _MOST_SHEETS * _SHEET_HEIGHT
    sheets = _sheets(plan, round(scene.height)) if fits else []
    return View(name, scene, len(plan.cards) - 1, narrowest, sheets)


def _sheets(plan: Floorplan, height: int) -> list[tuple[int, int]]:
    """Each ends just under a box."""
    gaps = [round(box.y + box.height) + 2 for box in plan.boxes.values()]
    cuts = [0]
    while height - cuts[-1] > _SHEET_HEIGHT:
        lowest = cuts[-1] + _SHEET_HEIGHT
        cuts.append(max((gap for gap in gaps if cuts[-1] < gap <= lowest), default=lowest))
    return [(top, bottom - top) for top, bottom in itertools.pairwise([*cuts, height])]


def _data(views: Views, scenario: ScenarioResult) -> object:
    paid = itertools.accumulate(step.expected_cost for step in scenario.actions)
    steps = [
        {
            "change": step.change,
            "words": step.words,
            "subject": step.subject,
            "source": step.source,
            "places": views.places_of(step),
            "paid": with_unit(amount(total, beside=minimum_of(scenario.require)), views.structure.unit),
        }
        for step, total in zip(scenario.actions, paid, strict=True)
    ]
    return msgspec.to_builtins({"start": scenario.start, "steps": steps})
