"""All that `solve` claims of a design, set against brute force."""

import contextlib
import math
from dataclasses import replace

import fpgasec
from fpgasec.model.load import design_from_text
from fpgasec.model.scenario import is_below
from tests.blueprint import Goal
from tests.oracle import Oracle, TooLarge
from tests.studies.cases import same


def true_cost(oracle, most_states=1000):
    return oracle.cheapest(most_states, only_goal_secrets=True).cost


def requiring(blueprint, minimums):
    """A `require` needs a stated goal."""
    scenarios = (
        replace(each, minimum=minimum, goal=Oracle(blueprint, each.name).goal)
        for each, minimum in zip(blueprint.scenarios, minimums, strict=True)
    )
    return design_from_text(replace(blueprint, scenarios=tuple(scenarios)).text)


def check_solve(blueprint, rng):
    oracles = [Oracle(blueprint, each.name) for each in blueprint.scenarios]
    truths = [true_cost(oracle) for oracle in oracles]
    factors = (1, 1, 0.7, 1.5, 1 - 1e-7, 1 + 1e-7)
    minimums = [rng.choice((math.inf, *(truth * factor for factor in factors))) for truth in truths]
    verdict_only = rng.random() < 0.5
    report = fpgasec.solve(requiring(blueprint, minimums), jobs=1, verdict_only=verdict_only)
    for result, oracle, truth, minimum in zip(report.scenarios, oracles, truths, minimums, strict=True):
        assert result.requirement == ("violated" if is_below(truth, minimum) else "met")
        assert result.proved or verdict_only
        _check_bounds(result, [step.action for step in result.actions], oracle, truth)
        for cell in rng.sample(result.secrets, min(1, len(result.secrets))):
            oracle.goal, oracle.targets = Goal("leak", None, (cell.secret,)), {cell.secret}
            with contextlib.suppress(TooLarge):
                _check_bounds(cell, cell.actions, oracle, true_cost(oracle, 300))
    assert report.exit_status == any(map(is_below, truths, minimums))


def _check_bounds(result, actions, oracle, truth):
    assert not is_below(truth, result.floor)
    assert not result.proved or same(result.ceiling, truth, 1e-9)
    assert result.cost is None or same(oracle.replay(actions), result.cost, 1e-9)
