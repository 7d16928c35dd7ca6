import json
import threading

import numpy as np
import pytest
from msgspec.structs import replace

pytest.importorskip("torch")

import torch

from benchmarks.gradients import Exact, judge, partly_trained
from fpgasec.learn.neural.dqn import Dqn
from fpgasec.learn.neural.model import Model
from fpgasec.learn.neural.training import new_record
from fpgasec.learn.run import Job
from fpgasec.mdp.replay import replay
from fpgasec.run.learning import perform
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from tests.learn.tasks import GATEWAY, MEMORY, ONE_BOX, PAPER, ROOT, task_of

both = pytest.mark.parametrize("learner", ["dqn", "actor-critic"])


def job_of(learner, text=GATEWAY, scenario=None, seed=0, memory=MEMORY, **options):
    return Job(task_of(text, scenario, seed=seed), 0, memory, learner=learner, **options)


@both
def test_the_command_finds_the_gateways_optimum_and_says_what_it_chose(learner, fpgasec, tmp_path):
    saved = tmp_path / "results.json"
    words = (
        "analyse",
        ROOT / "models/gateway.fsml",
        "--scenario",
        "Remote",
        "--learner",
        learner,
        "--effort",
        0.05,
    )
    saved.write_text(fpgasec(*words, "--json").out, encoding="utf-8")
    report = json.loads(saved.read_bytes())
    runs = report["scenarios"][0]["runs"]
    assert [run["epsilon"] for run in runs] == {"dqn": [0.1, 0.05], "actor-critic": [0]}[learner]
    for run in runs:
        assert (run["learner"], run["cost"], run["gap"], run["policy"]["cost"]) == (learner, 82, 0, 82)
        assert sum(count for _, count in run["histogram"]) + run["cut_off"] == run["episodes"]
    assert f"--learner {learner}" in report["provenance"]["command"]
    assert "It chose its own discount" in " ".join(fpgasec("report", saved).out.split())


@both
def test_training_improves_on_the_estimate(learner):
    def policy_cost(episodes):
        return perform(job_of(learner, PAPER, "Baseline", episodes=episodes)).policy.cost or np.inf

    assert policy_cost(1500) <= 1.1 * 23_000 < policy_cost(1)


@both
def test_a_seed_gives_the_same_run(learner):
    first, again, other = (perform(job_of(learner, PAPER, seed=seed, episodes=50)) for seed in (1, 1, 2))
    assert replace(again, seconds=first.seconds) == first
    assert first.episodes == 50
    assert other.curve != first.curve


@both
@pytest.mark.parametrize(
    ("rules", "cost"),
    [
        ("deny leak", None),
        ("deny any", None),
        ("assume tampered Box  goal control Box", 0),
        ("cost any = 1e-90", 3e-90),
        ("cost leak = 1e90", 1e90),
        ("success extract = 1e-30  cost tamper_bitstream = 1e90", 1e30),
    ],
)
def test_extreme_scenarios(learner, rules, cost):
    run = perform(job_of(learner, f"{ONE_BOX}scenario S {{ {rules} }}", episodes=100))
    assert run.cost == run.policy.cost == (cost and pytest.approx(cost, rel=1e-9, abs=0))


@pytest.mark.parametrize("learner", ["dqn", "actor-critic", "model-based"])
@pytest.mark.parametrize(
    ("name", "scenario", "cost"),
    [
        ("key_chain", "Chain", 31),
        ("reach_and_steps", "Inject", 44),
        ("reach_and_steps", "Deny", 27),
        ("card", "Tenant", 6),
    ],
)
def test_needs_and_each_kind_of_goal_are_learned(learner, name, scenario, cost):
    text = (ROOT / f"tests/designs/data/{name}.fsml").read_text("utf-8")
    run = perform(job_of(learner, text, scenario, episodes=2 if learner == "model-based" else 100))
    assert run.cost == cost


@both
def test_runs_stop_at_their_limits(learner):
    assert perform(job_of(learner, memory=1000)).stopped == "memory"
    assert perform(job_of(learner, PAPER, effort=0.01, episodes=5000)).stopped == "budget"
    stop = threading.Event()
    assert perform(job_of(learner), stop, lambda _: stop.set()).stopped == "interrupted"


def test_replay_keeps_within_the_memory_cap():
    run = perform(job_of("dqn", memory=300_000, episodes=500))
    assert 290_000 < run.table_bytes <= 300_000
    assert run.cost == 82


def test_the_target_network_values_what_the_trained_one_picks():
    job = job_of("dqn", PAPER)
    agent = Dqn(job, new_record(job, 1))
    views = agent.walkers.views
    picked, other = np.flatnonzero(np.isfinite(views.regret[0]))[:2]
    masked = np.flatnonzero(np.isinf(views.regret[0]))[0]
    with torch.no_grad():
        agent.online.biases[-1][[picked, masked]] = torch.tensor([50.0, 99.0])
        agent.target.biases[-1][[picked, other]] = torch.tensor([-7.0, -1.0])
    assert agent.value(views)[0] == pytest.approx(-7 - views.regret[0, picked])


def test_the_actor_critic_stops_once_its_returns_settle():
    run = perform(job_of("actor-critic"))
    assert run.stopped == "settled"
    assert run.episodes < run.settings.episodes


def test_the_regrets_of_an_attack_add_up_to_its_cost_less_a_constant():
    task = task_of(PAPER, "FaultyEncryption")
    model = Model(task)

    def constant(attack):
        state, total = model.starts(1), 0.0
        for move in map(model.used.index, attack.actions):
            total += model.look(state).regret[0, move] * model.unit
            views = model.move(state, np.array([move]))
        assert views.ended[0]
        return attack.cost - total

    cheapest = find_cheapest(task_of(PAPER, "Baseline"), Limits()).attack
    attacks = [replay(task, cheapest.actions), find_cheapest(task, Limits()).attack]
    assert attacks[0].cost > attacks[1].cost
    assert constant(attacks[0]) == pytest.approx(constant(attacks[1]), rel=1e-5)


def test_dpg_tends_to_the_exact_gradient_and_maac_to_a_longer_one():
    exact = Exact(partly_trained(0))
    dpg, maac = np.array([exact.estimates(4000, 4) for _ in range(2)]).swapaxes(0, 1)
    cosine, _, norm = judge(dpg, exact.gradient)
    assert cosine > 0.95
    assert norm == pytest.approx(1, abs=0.15)
    assert judge(maac, exact.gradient)[2] > 1.5
