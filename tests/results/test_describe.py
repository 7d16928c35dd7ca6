import random
from dataclasses import replace

import pytest

from fpgasec import design_from_text, solve
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Effect
from fpgasec.model.actions import Kind
from fpgasec.results.attack import situations
from fpgasec.results.describe import describe_path, describe_state
from fpgasec.results.structure import describe_structure
from tests.families import FAMILIES
from tests.results.walks import random_walk


def unordered(situation):
    return (
        situation.loaded,
        situation.controlled,
        set(situation.tampered),
        situation.carried,
        set(situation.leaked),
        set(situation.acquired),
    )


def with_other_effects(task, rng):
    """Each action also writes any value into any variable, which no kind of action does."""
    effects = []
    for effect in task.mdp.effects:
        variable = rng.choice(task.mdp.layout.variables)
        effects.append(Effect((*effect.writes, (variable, rng.randrange(len(variable.values)))), *effect[1:]))
    return replace(task, mdp=replace(task.mdp, effects=tuple(effects)))


@pytest.mark.parametrize("change_table", [lambda task, _: task, with_other_effects])
def test_the_changes_add_up_to_the_states_of_the_table(change_table):
    kinds = set()
    for seed in range(40):
        rng = random.Random(seed)
        design = design_from_text(FAMILIES["data"](rng).text)
        task = change_table(ground_scenario(ground(design), design.scenarios[-1]), rng)
        actions, states = random_walk(task, rng)
        start, *later = (describe_state(task, state) for state in states)
        steps = describe_path(task, actions)
        rebuilt = situations(describe_structure(design), start, steps)
        assert list(map(unordered, rebuilt)) == list(map(unordered, later))
        kinds.update(step.kind for step in steps)
    assert kinds == set(Kind)


def test_a_step_quotes_the_rules_that_still_count():
    design = design_from_text("""slot S
        io A in S
        event evInit { A }
        scenario Only {
          deny tamper_bitstream
          cost tamper_module += 5
          cost tamper_module(A) = 10 because "Measured"
          success tamper_module = 50%
          apply Guard
        }
        mitigation Guard price 1 { cost any *= 2 }
        """)
    enter, extract, _ = solve(design).scenarios[0].actions
    assert [(rule.line, rule.because) for rule in enter.cost_rules] == [(7, "Measured"), (11, None)]
    assert [rule.text for rule in enter.success_rules] == ["success tamper_module = 50%"]
    assert (enter.cost, enter.expected_cost, enter.default_priced) == (20, 40, False)
    assert (extract.cost, extract.default_priced) == (2, True)
