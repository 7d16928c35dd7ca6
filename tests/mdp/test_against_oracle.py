"""The table, state by state, against the brute-force reading."""

import itertools
import math
import random

import pytest
from hypothesis import given, reject, settings

from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text, load_design
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from tests.families import FAMILIES, with_mitigations
from tests.known import known_costs
from tests.oracle import LEAKED, NOWHERE, Oracle, State, TooLarge
from tests.random_designs import LARGE, designs, random_design
from tests.reading import read_blueprint


def tasks_and_oracles(design, blueprint, mitigations=()):
    mdp, names = ground(design), [design.mitigations[index].name for index in mitigations]
    return [
        (ground_scenario(mdp, each, mitigations=mitigations), Oracle(blueprint, each.name, names))
        for each in design.scenarios
    ]


def by_name(task, oracle, state):
    design, layout = task.mdp.design, task.mdp.layout
    places = [NOWHERE, LEAKED, *(slot.name for slot in design.slots)]
    copies = {design.secrets[copy.owner].name: places[copy.read(state)] for copy in layout.copy}
    modules = list(enumerate(module.name for module in design.modules))
    return State(
        frozenset(name for index, name in modules if layout.is_loaded(index).holds(state)),
        frozenset(name for index, name in modules if layout.is_controlled(index).holds(state)),
        frozenset(name for index, name in modules if layout.tampered[index].read(state)),
        tuple(copies[secret] for secret in oracle.secrets),
        frozenset(design.capabilities[flag.owner].name for flag in layout.acquired if flag.read(state)),
    )


def states_to_try(task, rng):
    """Those along a walk, and as many drawn freely, since a walk is slow to meet a rare condition."""
    mdp, state = task.mdp, task.start
    while True:
        yield state
        yield sum(rng.randrange(len(each.values)) << each.offset for each in mdp.layout.variables)
        actions = [action for action in range(len(task.cost)) if task.applies(action, state)]
        # Reloads undo progress, and a walk that takes them freely rarely carries a secret far.
        weights = [0.2 if mdp.effects[action].mirrors else 1 for action in actions]
        state = mdp.successor(state, rng.choices(actions, weights)[0]) if actions else task.start


def check_table(task, oracle, rng, states=30):
    design = task.mdp.design
    names = [action.name for action in design.actions]
    assert sorted(names) == sorted(oracle.actions)
    assert sorted(secret.name for secret in design.secrets) == sorted(oracle.secrets)
    assert task.cost == pytest.approx([oracle.cost[name] for name in names], rel=1e-12, abs=0)
    assert task.success == pytest.approx([oracle.success[name] for name in names], rel=1e-12, abs=0)
    assert by_name(task, oracle, task.start) == oracle.start
    for state in itertools.islice(states_to_try(task, rng), states):
        named = by_name(task, oracle, state)
        assert task.is_goal(state) == oracle.reached(named)
        assert oracle.successors(named) == {
            name: by_name(task, oracle, task.mdp.successor(state, action))
            for action, name in enumerate(names)
            if task.applies(action, state)
        }


def check_seed(family, seed, states=30):
    rng = random.Random(seed)
    drawn = random_design(rng, LARGE) if family == "plain" else FAMILIES[family](rng)
    blueprint = with_mitigations(rng, drawn, 4)
    bought = rng.sample(range(4), rng.randint(0, 2))
    for task, oracle in tasks_and_oracles(design_from_text(blueprint.text), blueprint, bought):
        check_table(task, oracle, rng, states)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("family", FAMILIES)
def test_actions_prices_and_transitions_agree_on_random_designs(family, seed):
    check_seed(family, seed)


@pytest.mark.parametrize(
    "path", sorted({path for path, _, _ in known_costs("data")}), ids=lambda path: path.stem
)
def test_they_agree_on_each_rule_of_data_and_conditions(path):
    for task, oracle in tasks_and_oracles(load_design(path), read_blueprint(path)):
        check_table(task, oracle, random.Random(0))


@settings(max_examples=50)
@given(designs())
def test_the_search_proves_the_cost_that_brute_force_finds(blueprint):
    for task, oracle in tasks_and_oracles(design_from_text(blueprint.text), blueprint):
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
