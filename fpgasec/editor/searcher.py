"""The search behind the code lenses. Only the worker process loads the solver."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from fpgasec.model.design import Design
from fpgasec.model.scenario import Requirement
from fpgasec.results.wording import number

if TYPE_CHECKING:
    from fpgasec.search.outcome import Outcome

_SECONDS = 10
_MEMORY = 512 << 20


def search(design: Design, on_title: Callable[[str], None]) -> None:
    """Solve the scenarios in order, and report the title of each one's lens."""
    from fpgasec.mdp.ground import ground, ground_scenario
    from fpgasec.search.cheapest import find_cheapest
    from fpgasec.search.outcome import Limits

    mdp = ground(design)
    for scenario in design.scenarios:
        outcome = find_cheapest(ground_scenario(mdp, scenario), Limits(_SECONDS, _MEMORY))
        on_title(lens_title(outcome, scenario.requirement))


def lens_title(outcome: "Outcome", requirement: Requirement | None) -> str:
    if outcome.status == "unreachable":
        result = "goal unreachable"
    elif outcome.status == "optimal":
        result = f"cheapest attack {number(outcome.cost)}"
    elif outcome.status == "bounded":
        result = f"cheapest attack from {number(outcome.lower_bound)} to {number(outcome.cost)}, not proved"
    else:
        result = f"no attack found in {_SECONDS} s, none ruled out from {number(outcome.lower_bound)} up"
    if requirement is None:
        return result
    least = requirement.minimum_cost
    demand = "unreachable" if least == math.inf else f"cost >= {number(least)}"
    return f"{result} · require {demand}: {outcome.verdict(least)}"
