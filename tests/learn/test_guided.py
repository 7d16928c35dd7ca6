"""The default learner: its estimate is optimistic, and it finds cheapest attacks."""

import math
import random
import statistics

import pytest

from fpgasec.learn.dynamics import pack_state
from fpgasec.learn.tabular import limits
from fpgasec.learn.tabular.learners import new_learner
from fpgasec.mdp.replay import replay
from tests.learn.tasks import GATEWAY, MEMORY, PAPER, ladder, run_of, task_of
from tests.oracle import Oracle
from tests.random_designs import MEDIUM, SMALL, random_design


def episodes_to_reach(task, cost, position=0):
    learner = new_learner(task, position, MEMORY)
    run = learner.status
    while run.best_cost > cost:
        assert learner.make_room() and run.episodes < run.episode_limit and run.work < limits.DEFAULT_BUDGET
        learner.advance(int(run.work) + 1_000_000)
        learner.take_lengths()
    assert replay(task, learner.best_attack()).cost <= cost
    return run.best_episode


@pytest.mark.parametrize(("size", "seed"), [*((SMALL, n) for n in range(100)), (MEDIUM, 20), (MEDIUM, 49)])
def test_the_estimate_is_optimistic_and_the_optimum_is_found(size, seed):
    blueprint = random_design(random.Random(seed), size)
    name = blueprint.scenarios[-1].name
    oracle = Oracle(blueprint, name)
    cheapest = oracle.cheapest(only_goal_secrets=True).cost
    run = run_of(blueprint.text, name, episodes=1500, effort=0.02)
    if cheapest == math.inf:
        assert run.cost is None and run.cut_off == run.episodes > 0 and run.policy.outcome != "finishes"
        return
    assert oracle.replay([step.action for step in run.actions]) == pytest.approx(run.cost, rel=1e-12)
    assert run.cost == pytest.approx(cheapest, rel=1e-8)

    task = task_of(blueprint.text, name)
    learner, names = new_learner(task, 0, MEMORY), [action.name for action in task.mdp.design.actions]
    attack = replay(task, [names.index(step.action) for step in run.actions])
    for done, state in enumerate(attack.states[:-1]):
        to_come = math.fsum(map(task.expected_cost, attack.actions[done:]))
        assert learner.guide.estimator(pack_state(task, state)) <= to_come * (1 + 1e-9)


@pytest.mark.parametrize(
    ("scenario", "optimum"),
    [("Baseline", 23e3), ("TamperResistant", 25e3), ("FaultyEncryption", 25e3), ("ExpensiveStorage", 25e3)],
)
def test_default_settings_reach_the_papers_optima_soon(scenario, optimum):
    episodes = [episodes_to_reach(task_of(PAPER, scenario, seed=seed), optimum) for seed in range(10)]
    assert statistics.median(episodes) <= 3000


@pytest.mark.parametrize(
    ("design", "scenario", "optimum"),
    [("ring4x2", "Mixed", 203), ("grid4x3", "Secrets", 176), ("shell6x3", "Mixed", 360)],
)
def test_default_settings_come_close_on_the_ladder(design, scenario, optimum):
    assert episodes_to_reach(task_of(ladder(design), scenario), 1.05 * optimum) <= 20_000


@pytest.mark.parametrize(
    "settings",
    [{}, {"initial_q": "zero"}, {"learning_rate": 0.5}, {"initial_q": "zero", "learning_rate": 0.5}],
)
def test_each_mix_of_settings_learns_the_cheapest_policy(settings):
    run = run_of(GATEWAY, "Remote", episodes=30_000, epsilon=(0.3,), **settings)
    assert run.cost == 82
    if settings != {"initial_q": "zero", "learning_rate": 0.5}:  # A fixed rate is swayed by lucky draws.
        assert (run.policy.outcome, run.policy.cost) == ("finishes", 82)


def test_more_exploration_makes_longer_episodes():
    steps = [run_of(GATEWAY, "Insider", episodes=2000, epsilon=(epsilon,)).steps for epsilon in (0, 0.2, 1)]
    assert steps[0] == 4 * 2000 < steps[1] < steps[2]
