"""Small random designs with requirements near their costs, and plain re-solving to check a study against."""

import math
import random
from dataclasses import replace
from pathlib import Path

from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text
from fpgasec.model.pricing import price, rules_in_force
from fpgasec.model.scenario import Requirement
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from tests.families import FAMILIES
from tests.random_designs import Size

SYSTEMS = Path(__file__).parents[1] / "released" / "models"
TINY = Size(slots=3, modules=4, secrets=2)

TWO_WAYS = """
slot Shell, Core
io Port in Shell stateless
module Key in Core
network Bus { Shell <-> Core }
sidechannel Rail { Core -> outside }
event evInit { Port, Key }
scenario Remote {
  deny tamper_bitstream
  cost tamper_module = 10
  success tamper_module(Key) = 1/2
  cost eavesdrop = 50
  goal leak Key
  require cost >= 40
}
"""
"""Breaking in costs 10 + 20 + 3 = 33, and listening 50."""


def any_blueprint(seed):
    """A design of each family in turn, and the generator that drew it."""
    rng = random.Random(seed)
    return list(FAMILIES.values())[seed % len(FAMILIES)](rng), rng


def with_requirements(blueprint, minimums):
    design = design_from_text(blueprint.text)
    scenarios = (
        replace(each, requirement=None if minimum is None else Requirement(minimum, each.span))
        for each, minimum in zip(design.scenarios, minimums, strict=True)
    )
    return replace(design, scenarios=tuple(scenarios))


def repriced(design, scenario, values):
    return ground_scenario(ground(design), scenario, price(design, rules_in_force(design, scenario), values))


def solved_again(design, scenario, values):
    outcome = find_cheapest(repriced(design, scenario, values), Limits())
    assert outcome.proved
    return outcome.cost


def same(first, second, tolerance=1e-8):
    return math.isclose(first, second, rel_tol=tolerance)
