"""What a page needs to step through an attack."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
from markupsafe import Markup

from fpgasec.report.diagram.floorplan import Floorplan
from fpgasec.report.diagram.scene import Views, draw_scenario
from fpgasec.report.diagram.shapes import FONT_SIZE
from fpgasec.report.diagram.svg import inline_svg
from fpgasec.report.outline import Diagram
from fpgasec.report.phrases import amount, minimum_of, with_unit
from fpgasec.results.report import ScenarioResult

# Modules, slots and wires in all of a page's diagrams, so that it stays a page that a browser opens.
MOST_PARTS = 30_000
# In CSS pixels: the smallest text on screen, 7 pt on paper, and the width between the margins of A4.
_SMALLEST_ON_SCREEN, _SMALLEST_ON_PAPER, _SHEET_WIDTH = 11.1, 9.4, 686


@dataclass(frozen=True, slots=True)
class View:
    """A picture of so many `slots`. It is `narrowest` where its text is just legible on screen."""

    svg: Markup
    slots: int
    width: int
    narrowest: int
    fits_a_sheet: bool


@dataclass(frozen=True, slots=True)
class Stepper:
    """It opens on its `first` view, and may have the `whole` design as a second. `data` is for the script."""

    first: View
    whole: View | None
    data: object


def make_steppers(diagrams: Sequence[Diagram]) -> Iterator[Stepper | None]:
    """None for each diagram that the page has no room for."""
    structure = diagrams[0].structure
    views, room = Views(structure, [each.scenario for each in diagrams]), MOST_PARTS
    whole_size = len(structure.modules) + len(structure.slots) + len(views.whole.lines)
    for scenario in (each.scenario for each in diagrams):
        if room <= 0:
            yield None
            continue
        plan = views.first(scenario)
        has_whole = plan is not views.whole and (room >= whole_size or room == MOST_PARTS)
        room -= (
            whole_size * has_whole
            + len(plan.lines)
            + sum(1 + sum(map(len, card.rows)) for card in plan.cards.values())
        )
        whole = _view(views.whole, scenario) if has_whole else None
        yield Stepper(_view(plan, scenario), whole, _data(views, scenario, structure.unit))


def _view(plan: Floorplan, scenario: ScenarioResult) -> View:
    scene = draw_scenario(plan, scenario)
    narrowest = round(scene.width * _SMALLEST_ON_SCREEN / FONT_SIZE)
    fits = scene.width * _SMALLEST_ON_PAPER / FONT_SIZE <= _SHEET_WIDTH
    return View(inline_svg(scene), len(plan.cards) - 1, round(scene.width), narrowest, fits)


def _data(views: Views, scenario: ScenarioResult, unit: str | None) -> object:
    paid = itertools.accumulate(step.expected_cost for step in scenario.actions)
    steps = [
        {
            "change": step.change,
            "words": step.words,
            "subject": step.subject,
            "places": views.parts.places_of(step),
            "paid": with_unit(amount(total, beside=minimum_of(scenario.require)), unit),
        }
        for step, total in zip(scenario.actions, paid, strict=True)
    ]
    return msgspec.to_builtins({"start": scenario.start, "steps": steps})
