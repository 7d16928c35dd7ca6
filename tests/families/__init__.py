"""Families of small random designs, always valid, which between them use every construct of the language.

blueprint = FAMILIES["data"](random.Random(7))
blueprint = data_design(random.Random(7), features={"relays", "needs"})

Each design has only some of the FEATURES, so that a method which gives up on one still meets the others.
"""

import random
from dataclasses import replace

from hypothesis import strategies

from tests.families.structures import Extension, Regions, Restarts
from tests.families.threats import DataThreats, RegionThreats, RestartThreats
from tests.random_designs import SMALL, Size, Structure, random_design

FEATURES = ("secrets", "relays", "placement", "residues", "capabilities", "needs", "cuts", "amends", "reach")
DATA = Size(slots=4, modules=5, secrets=2, rules=3)
RESTARTS = Size(slots=3, modules=7, secrets=2, scenarios=1, rules=1)
REGIONS = Size(slots=5, modules=2, secrets=2, rules=2)


def data_design(rng, size=DATA, features=None):
    """A plain design with shared secrets, relays, placement, residues, capabilities, needs and cuts added."""
    features = _some_features(rng) if features is None else features
    room = max(2, size.modules - 1) if "placement" in features else size.modules
    structure = Extension(rng, size, features).draw(Structure(rng, replace(size, modules=room)).draw())
    return DataThreats(rng, size, structure, features).draw()


def restart_design(rng, size=RESTARTS):
    """A plain design whose attacks tend to need restarts and `only by` events, each action priced alone."""
    return data_restart_design(rng, size, features=())


def data_restart_design(rng, size=RESTARTS, features=None):
    features = _some_features(rng) - {"placement"} if features is None else features
    for _ in range(8):
        structure = Extension(rng, size, features).draw(Restarts(rng, size).draw())
        threats = RestartThreats(rng, size, structure, features)
        design = threats.draw()
        if threats.leans_on_restarts or (threats.aims and rng.random() < 0.15):
            break
    return design


def regions_design(rng, size=REGIONS, features=None):
    """Like regions behind a shell. Most scenarios treat them alike, and the others nearly so."""
    features = (_some_features(rng) if features is None else features) - {"placement"}
    structure = Regions(rng, size, features).draw(None)
    return RegionThreats(rng, size, structure, features).draw()


FAMILIES = {
    "plain": random_design,
    "restarts": restart_design,
    "data": data_design,
    "data-restarts": data_restart_design,
    "regions": regions_design,
}
DATA_FAMILIES = ("data", "data-restarts", "regions")


def family_designs(*names):
    """A Hypothesis strategy for designs of these families, or of all."""
    seeds = strategies.tuples(strategies.sampled_from(names or list(FAMILIES)), strategies.integers(0, 2**32))
    return seeds.map(lambda drawn: FAMILIES[drawn[0]](random.Random(drawn[1])))


def with_mitigations(rng, blueprint, count):
    """The design with more mitigations on offer, up to this many, which hold rules, needs and cuts."""
    threats = DataThreats(rng, SMALL, blueprint, {"needs", "cuts"})
    reached = (each.goal for each in blueprint.scenarios if each.goal and each.goal.verb == "reach")
    threats.payloads = {secret for goal in reached for secret in threats.world.things("reach", goal.names)}
    threats.aim_at(rng.choice(blueprint.scenarios), blueprint)
    more = [threats.mitigation(f"More{index}") for index in range(len(blueprint.mitigations), count)]
    return replace(blueprint, mitigations=(*blueprint.mitigations, *more))


def _some_features(rng):
    rate = rng.choice((0.2, 0.4, 0.6, 0.9))
    return {rng.choice(FEATURES), *(feature for feature in FEATURES if rng.random() < rate)}
