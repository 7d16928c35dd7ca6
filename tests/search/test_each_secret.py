import pytest
from hypothesis import given, settings

from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text
from fpgasec.search.each_secret import price_each_secret
from fpgasec.search.outcome import Limits, Outcome
from tests.oracle import Oracle
from tests.random_designs import designs


@settings(max_examples=60)
@given(designs())
def test_cells_are_exact_with_time_and_true_bounds_without(blueprint):
    design = design_from_text(blueprint.text)
    task = ground_scenario(ground(design), design.scenarios[-1])
    oracle = Oracle(blueprint, task.scenario.name)
    oracle.goal = type(oracle.goal)()
    hurried = price_each_secret(task, Outcome(None, 0.0), Limits(seconds=0))
    for secret, cell in price_each_secret(task, Outcome(None, 0.0), Limits()).items():
        oracle.targets = {design.secrets[secret].name}
        truth = oracle.cheapest(only_goal_secrets=True).cost
        assert cell.proved
        assert cell.cost == pytest.approx(truth, rel=1e-8)
        assert hurried[secret] == Outcome(None, 0.0)
