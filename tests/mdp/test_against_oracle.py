import math
import random

import pytest
from hypothesis import given, reject, settings

from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.replay import unpack
from fpgasec.model.load import design_from_text
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from tests.oracle import LEAKED, NOWHERE, Oracle, State, TooLarge
from tests.random_designs import LARGE, designs


def tasks_and_oracles(blueprint):
    mdp = ground(design_from_text(blueprint.text))
    return [(ground_scenario(mdp, each), Oracle(blueprint, each.name)) for each in mdp.design.scenarios]


def by_name(mdp, state):
    design, situation = mdp.design, unpack(mdp.layout, state)
    places = dict.fromkeys(situation.leaked, LEAKED)
    places |= {secret: design.slots[slot].name for secret, slot in situation.carried.items()}
    groups = situation.loaded, situation.controlled, situation.tampered
    return State(
        *(frozenset(design.modules[module].name for module in group) for group in groups),
        tuple(places.get(secret, NOWHERE) for secret in range(len(design.secrets))),
    )


@settings(max_examples=70)
@given(designs(LARGE))
def test_the_same_actions_exist_at_the_same_prices(blueprint):
    for task, oracle in tasks_and_oracles(blueprint):
        names = [action.name for action in task.mdp.design.actions]
        assert sorted(names) == sorted(oracle.actions)
        assert task.cost == pytest.approx([oracle.cost[name] for name in names], rel=1e-12, abs=0)
        assert task.success == pytest.approx([oracle.success[name] for name in names], rel=1e-12, abs=0)


@settings(max_examples=30)
@given(designs(LARGE))
def test_transitions_agree_along_random_walks(blueprint):
    rng = random.Random(0)
    for task, oracle in tasks_and_oracles(blueprint):
        mdp, state = task.mdp, task.start
        assert by_name(mdp, state) == oracle.start
        for _ in range(50):
            successors = {
                action.name: mdp.successor(state, index)
                for index, action in enumerate(mdp.design.actions)
                if task.applies(index, state)
            }
            named = by_name(mdp, state)
            assert {name: by_name(mdp, after) for name, after in successors.items()} == oracle.successors(
                named
            )
            assert task.is_goal(state) == oracle.reached(named)
            # Reloads undo progress, and a walk that takes them freely rarely carries a secret far.
            weights = [0.2 if name.startswith("reconfigure") else 1 for name in successors]
            state = rng.choices(list(successors.values()), weights)[0] if successors else task.start


@settings(max_examples=50)
@given(designs())
def test_the_search_proves_the_cost_that_brute_force_finds(blueprint):
    for task, oracle in tasks_and_oracles(blueprint):
        try:
            truth = oracle.cheapest(max_states=2500).cost
        except TooLarge:
            reject()
        outcome = find_cheapest(task, Limits())
        assert outcome.status == ("unreachable" if truth == math.inf else "optimal")
        assert outcome.cost == pytest.approx(truth, rel=1e-9, abs=0)
        assert outcome.lower_bound <= truth * (1 + 1e-9)
        if outcome.attack:
            names = [task.mdp.design.actions[action].name for action in outcome.attack.actions]
            assert oracle.replay(names) == pytest.approx(truth, rel=1e-9, abs=0)
