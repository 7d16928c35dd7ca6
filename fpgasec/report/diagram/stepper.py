"""What a page needs to step through an attack."""

import itertools
from collections.abc import Sequence

import msgspec

from fpgasec.report.diagram.floorplan import Floorplan
from fpgasec.report.diagram.scene import draw_scenario, hop_key, places_of
from fpgasec.report.diagram.svg import inline_svg
from fpgasec.report.outline import Diagram
from fpgasec.results.report import ScenarioResult
from fpgasec.results.wording import number


def make_steppers(diagrams: Sequence[Diagram]) -> list[dict[str, object]]:
    plan = Floorplan(diagrams[0].structure, (step for each in diagrams for step in each.scenario.actions))
    drawn = max(1, 30_000 // (len(plan.slot_of) + len(plan.boxes) + len(plan.lines)))
    return [_stepper(plan, each.scenario) for each in diagrams[:drawn]]


def _stepper(plan: Floorplan, scenario: ScenarioResult) -> dict[str, object]:
    scene = draw_scenario(plan, scenario)
    paid = itertools.accumulate(step.expected_cost for step in scenario.actions)
    steps = [
        {
            "change": step.change,
            "source": step.source,
            "target": step.target,
            "subject": step.subject,
            "words": step.words,
            "places": places_of(plan, step),
            "hops": [hop_key(hop) for hop in plan.hops(step)],
            "paid": number(total),
        }
        for step, total in zip(scenario.actions, paid, strict=True)
    ]
    return {
        "svg": inline_svg(scene),
        "width": round(scene.width),
        "narrowest": round(scene.width * 0.8),
        "data": msgspec.to_builtins({"start": scenario.start, "steps": steps, "slots": plan.slot_of}),
    }
