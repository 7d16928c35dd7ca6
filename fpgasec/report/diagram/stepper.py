"""What a page needs to step through an attack."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from markupsafe import Markup

from fpgasec.report.diagram.floorplan import Floorplan, Views
from fpgasec.report.diagram.scene import draw_scenario
from fpgasec.report.diagram.shapes import FONT_SIZE
from fpgasec.report.diagram.svg import inline_svg
from fpgasec.report.outline import Diagram
from fpgasec.report.phrases import amount, minimum_of, with_unit
from fpgasec.results.report import ScenarioResult

# Modules, slots and wires in all of a page's diagrams, so that it stays a page that a browser opens.
MOST_PARTS = 30_000
# In CSS pixels: the smallest text on screen, 7 pt on paper, and the width between the margins of A4.
_SMALLEST_ON_SCREEN, _SMALLEST_ON_PAPER, _SHEET_WIDTH = 11.1, 9.4, 686


class View(NamedTuple):
    """A picture of so many `slots`. It is `narrowest` where its text is just legible on screen."""

    svg: Markup
    slots: int
    width: int
    narrowest: int
    fits_a_sheet: bool


class Stepper(NamedTuple):
    """It opens on its first view. A second is of the whole design. `data` is for the script."""

    views: list[View]
    data: object


def make_steppers(diagrams: Sequence[Diagram]) -> Iterator[Stepper | None]:
    """None for each diagram that the page has no room for."""
    views, room = Views(diagrams[0].structure, [each.scenario for each in diagrams]), MOST_PARTS
    for scenario in (each.scenario for each in diagrams):
        plans = [*dict.fromkeys([views.first(scenario), views.whole])] if room > 0 else []
        if room < MOST_PARTS and sum(map(_size, plans)) > room:
            del plans[1:]
        room -= sum(map(_size, plans))
        yield Stepper([_view(plan, scenario) for plan in plans], _data(views, scenario)) if plans else None


def _size(plan: Floorplan) -> int:
    return len(plan.lines) + sum(1 + sum(map(len, card.rows)) for card in plan.cards.values())


def _view(plan: Floorplan, scenario: ScenarioResult) -> View:
    scene = draw_scenario(plan, scenario)
    narrowest = round(scene.width * _SMALLEST_ON_SCREEN / FONT_SIZE)
    fits = scene.width * _SMALLEST_ON_PAPER / FONT_SIZE <= _SHEET_WIDTH
    return View(inline_svg(scene), len(plan.cards) - 1, round(scene.width), narrowest, fits)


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
