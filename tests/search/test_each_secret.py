from types import SimpleNamespace

import pytest
from hypothesis import given, settings

from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text
from fpgasec.search import budget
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


@pytest.mark.parametrize(("seconds_each", "in_full", "proved"), [(4, False, 10), (7, False, 2), (7, True, 8)])
def test_a_table_is_given_up_only_if_its_pace_will_not_do(monkeypatch, seconds_each, in_full, proved):
    names = ", ".join(f"M{number}" for number in range(10))
    design = design_from_text(
        f"slot A\nio {names} in A\nevent evInit {{ M0 }}\nevent Swap each {{ {names} }}\nscenario S {{ }}"
    )
    clock = SimpleNamespace(monotonic=lambda: seconds_each * len(searched))
    searched = []
    monkeypatch.setattr(budget, "time", clock)
    task = ground_scenario(ground(design), design.scenarios[0])
    table = price_each_secret(task, Outcome(None, 0.0), Limits(seconds=60), searched.append, in_full)
    assert sum(cell.proved for cell in table.values()) == proved
