"""Each method of the search on its own against the true cost, so that none can hide behind another."""

import math

import pytest

from benchmarks.generate import SHAPES, TWISTS, generate
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.model.load import design_from_text
from fpgasec.search.anneal.runs import Annealer
from fpgasec.search.bound.prover import Prover
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.exhaustive import Explorer
from fpgasec.search.outcome import Limits
from fpgasec.search.problem import reduce_task
from fpgasec.search.standing import Grain, Standing
from tests.oracle import Oracle, TooLarge

MEMORY = 1 << 30


def tasks_of(text):
    design = design_from_text(text)
    mdp = ground(design)
    return [ground_scenario(mdp, scenario) for scenario in design.scenarios]


def solved_by_brute_force(blueprint, max_states=20_000):
    for task in tasks_of(blueprint.text):
        oracle = Oracle(blueprint, task.scenario.name)
        try:
            yield task, oracle, oracle.cheapest(max_states, only_goal_secrets=True).cost
        except TooLarge:
            continue


def open_problem(task):
    """None where the task is settled before any method starts."""
    problem = reduce_task(task)
    return problem if all(problem.targets) and not task.is_goal(task.start) else None


def fresh_standing(problem, cost=math.inf):
    return Standing(Grain.of(move.cost for move in problem.moves), cost=cost)


def work(working, most, until=lambda: False):
    for done in working:
        most -= done
        if most < 0 or until():
            return


def solved_by_explorer(text, most=300_000):
    """The explorer is checked against brute force, and reaches further."""
    for task in tasks_of(text):
        if problem := open_problem(task):
            standing = fresh_standing(problem)
            work(Explorer(problem, standing, MEMORY).explore(), most)
            if standing.is_settled:
                yield task, standing.cost


def solved_by_annealer(text, most=300_000):
    """Not proved cheapest, but no bound may be above it."""
    for task in tasks_of(text):
        if problem := open_problem(task):
            standing = fresh_standing(problem)
            work(Annealer(problem, standing).improve([()]), most, lambda: standing.is_settled)  # noqa: B023
            if standing.actions:
                yield task, replay(task, standing.actions, skip_needless=True).cost


def generated_design(rng, sizes):
    twists = [twist for twist in TWISTS if rng.random() < 0.4]
    return generate(rng.choice(list(SHAPES)), *rng.choice(sizes), rng.randrange(10**6), twists)


def check_search(task, oracle, truth):
    outcome = find_cheapest(task, Limits())
    assert outcome.status == ("unreachable" if truth == math.inf else "optimal")
    assert outcome.cost == pytest.approx(truth, rel=1e-9)
    if outcome.attack:
        names = [task.mdp.design.actions[action].name for action in outcome.attack.actions]
        assert oracle.replay(names) == pytest.approx(truth, rel=1e-9)


def check_explorer(task, truth):
    if problem := open_problem(task):
        standing = fresh_standing(problem)
        work(Explorer(problem, standing, MEMORY).explore(), math.inf)
        assert standing.cost == pytest.approx(truth, rel=1e-12)
        assert standing.bound == pytest.approx(truth, rel=1e-10)
        if standing.actions:
            assert replay(task, standing.actions, skip_needless=True).cost == pytest.approx(truth, rel=1e-12)


def check_annealer(task, truth, most=20_000):
    """Whatever it offers works, and costs no more than it says."""
    if problem := open_problem(task):
        standing = fresh_standing(problem)
        standing.bound = truth if truth < math.inf else 0.0
        work(Annealer(problem, standing).improve([()]), most, lambda: standing.is_settled)
        if standing.actions:
            cost = replay(task, standing.actions, skip_needless=True).cost
            assert truth * (1 - 1e-12) <= cost <= standing.cost * (1 + 1e-12)


def check_prover(task, truth, most=60_000, margins=(1.3, math.inf)):
    """Told of a dearer attack or none, it has every chance to prove too much. Did it prove enough?"""
    reached = True
    for margin in margins if (problem := open_problem(task)) else ():
        standing = fresh_standing(problem, truth * margin)
        work(Prover(problem, standing, MEMORY).prove(), most)
        assert standing.bound <= truth * (1 + 1e-12)
        reached &= margin == math.inf or standing.bound >= truth * (1 - 1e-9)
    return reached
