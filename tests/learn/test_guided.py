"""The default learner: it finds cheapest attacks, and its policy follows them."""

import math
import random
import statistics

import pytest

import fpgasec
from fpgasec.learn.run import Job
from fpgasec.learn.tabular import limits
from fpgasec.learn.tabular.learners import new_learner
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.run.learning import perform
from tests.families import FAMILIES
from tests.known import known_costs
from tests.learn.tasks import GATEWAY, MEMORY, PAPER, ladder, run_of, task_of
from tests.oracle import Oracle


def episodes_to_reach(task, cost, position=0):
    learner = new_learner(task, position, MEMORY)
    run = learner.status
    while run.best_cost > cost:
        assert learner.make_room() and run.episodes < run.episode_limit and run.work < limits.DEFAULT_BUDGET
        learner.advance(int(run.work) + 1_000_000)
        learner.take_lengths()
    assert replay(task, learner.best_attack()).cost <= cost
    return run.best_episode


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("family", FAMILIES)
def test_the_optimum_of_a_random_design_is_found(family, seed):
    blueprint = FAMILIES[family](random.Random(seed))
    name = blueprint.scenarios[-1].name
    oracle = Oracle(blueprint, name)
    cheapest = oracle.cheapest(only_goal_secrets=True).cost
    run = run_of(blueprint.text, name, episodes=1500, effort=0.02)
    if cheapest == math.inf:
        assert run.cost is None and run.cut_off == run.episodes > 0 and run.policy.outcome != "finishes"
        return
    assert oracle.replay([step.action for step in run.actions]) == pytest.approx(run.cost, rel=1e-12)
    assert run.cost == pytest.approx(cheapest, rel=1e-8)


@pytest.mark.parametrize(
    ("path", "scenario", "cost"), known_costs("data"), ids=lambda x: getattr(x, "stem", x)
)
def test_the_optimum_of_each_rule_of_the_language_is_found(path, scenario, cost):
    design = fpgasec.load(path)
    task = ground_scenario(ground(design), next(each for each in design.scenarios if each.name == scenario))
    run = perform(Job(task, 0, MEMORY, effort=0.01))
    assert (run.cost or math.inf, run.policy.cost or math.inf) == (cost, cost)


@pytest.mark.parametrize("settings", [{}, {"initial_q": "zero"}, {"learning_rate": 0.5}], ids=str)
@pytest.mark.parametrize("reload", ["1e-12", "1e-4", "1"])
@pytest.mark.parametrize("seed", range(3))
def test_a_loop_that_costs_next_to_nothing_holds_up_neither_attack_nor_policy(settings, reload, seed):
    model = f"""
        slot A, B, C  io Net in A stateless  module Key in B  module App, Other in C
        network Bus {{ A <-> C <-> B }}  event evInit {{ Net, Key, App }}  event Swap each {{ App, Other }}
        scenario S {{ cost reconfigure = {reload}  deny tamper_bitstream
                      cost tamper_module = 1e6  goal leak Key }}
    """
    run = run_of(model, episodes=2000, seed=seed, **settings)
    assert (len(run.actions), run.policy.outcome) == (7, "finishes")
    assert run.policy.cost == pytest.approx(3_000_004, rel=1e-5)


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
