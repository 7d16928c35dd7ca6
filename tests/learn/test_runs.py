"""What holds for a run of either learner."""

import pickle
import statistics
import subprocess
import sys
import threading

import numpy as np
import pytest
from msgspec.structs import replace

from fpgasec.learn.dynamics import pack_dynamics
from fpgasec.learn.lengths import EpisodeLengths
from fpgasec.learn.run import Job
from fpgasec.learn.tabular import learners, limits
from fpgasec.run.learning import perform
from tests.learn.tasks import (
    BOTH_LEARNERS,
    GATEWAY,
    MEMORY,
    ONE_BOX,
    PAPER,
    TEXTBOOK,
    ladder,
    run_of,
    task_of,
)

either_learner = pytest.mark.parametrize("settings", BOTH_LEARNERS, ids=["textbook", "guided"])


@either_learner
@pytest.mark.parametrize("limit", [{}, {"effort": 1e-3}, {"memory": 1 << 18}], ids=str)
def test_a_pickled_job_gives_the_same_run_in_stretches_of_any_size(settings, limit, monkeypatch):
    job = Job(task_of(PAPER, "FaultyEncryption", episodes=900, **settings), 0, **{"memory": MEMORY} | limit)
    whole = perform(job)
    monkeypatch.setattr(limits, "STRETCH", 7919)
    monkeypatch.setattr(limits, "LOGGED_EPISODES", 3)
    assert replace(perform(pickle.loads(pickle.dumps(job))), seconds=whole.seconds) == whole
    assert (whole.stopped == "episodes") == (not limit)


@either_learner
def test_the_seed_changes_the_run(settings):
    assert len({run_of(PAPER, episodes=50, seed=seed, **settings).steps for seed in range(3)}) == 3


@either_learner
def test_the_counts_add_up(settings):
    run = run_of(PAPER, "FaultyEncryption", episodes=2501, **settings)
    lengths = [length for length, count in run.histogram for _ in range(count)]
    assert (len(lengths), sum(lengths), run.cut_off) == (2501, run.steps, 0)
    assert (run.shortest_length, run.median_length) == (min(lengths), statistics.median(lengths))
    assert run.cost == sum(step.cost / step.success for step in run.actions) <= run.shortest_cost


@either_learner
def test_a_lucky_episode_is_priced_at_its_expected_cost(settings):
    model = ONE_BOX + "scenario S { deny tamper_bitstream  success extract = 25% }"
    run = run_of(model, episodes=500, **settings)
    assert (run.shortest_length, run.cost) == (3, 6)


@either_learner
def test_episodes_are_cut_off_at_max_steps(settings):
    run = run_of(PAPER, episodes=40, max_steps=22, **settings)
    assert (run.episodes, run.cut_off, run.steps, run.cost, run.histogram) == (40, 40, 880, None, ())


@pytest.mark.parametrize(
    ("settings", "success"), [(TEXTBOOK, 1e-5), ({}, 1e-12), ({"initial_q": "zero"}, 1e-9)]
)
def test_auto_max_steps_allows_for_a_rare_success(settings, success):
    model = ONE_BOX + f"scenario S {{ success leak = {success} }}"
    run = run_of(model, episodes=5, **settings)
    assert (run.cut_off, run.cost) == (0, pytest.approx(1 / success, rel=1e-3))


def test_a_rare_success_that_no_attack_needs_does_not_lengthen_episodes():
    task = task_of(ONE_BOX + "scenario S { success tamper_bitstream = 1e-9 }")
    assert limits.textbook_max_steps(task) < 200_000


def test_odds_too_long_to_count_end_the_run():
    run = run_of(ONE_BOX + "scenario S { success leak = 1e-90 }")
    assert (run.stopped, run.cost) == ("no_finish", None)
    assert 0 < run.steps < 2**63


@either_learner
def test_a_goal_that_holds_at_the_start_costs_nothing(settings):
    run = run_of(ONE_BOX + "scenario S { assume tampered Box  goal control Box }", episodes=7, **settings)
    assert (run.cost, run.histogram, run.first_best_episode, run.policy.cost) == (0, ((0, 7),), 1, 0)


@either_learner
def test_an_episode_in_which_no_action_applies_is_cut_off(settings):
    run = run_of(ONE_BOX + "scenario S { deny any }", episodes=7, **settings)
    assert (run.cut_off, run.steps, run.policy.outcome) == (7, 0, "dead_end")


@either_learner
def test_a_run_that_cannot_finish_episodes_gives_up(settings):
    run = run_of(ONE_BOX + "scenario S { deny leak }", episodes=10**12, effort=1e-3, **settings)
    assert (run.stopped, run.cut_off) == ("no_finish", run.episodes)


@either_learner
@pytest.mark.parametrize("memory", [1, 1 << 20])
def test_the_table_keeps_to_its_cap(settings, memory):
    run = run_of(ladder("grid16x4"), memory=memory, **settings)
    assert run.stopped == "memory" and run.table_bytes <= memory + (1 << 14)


@either_learner
def test_a_discount_can_make_the_policy_stall(settings):
    model = ONE_BOX + "scenario S { cost leak = 1000 }"
    run = run_of(model, episodes=300, gamma=0.7, epsilon=(0.3,), **settings)
    assert (run.cost, run.policy.outcome, run.policy.cost) == (1002, "stalls", None)


@either_learner
@pytest.mark.parametrize(("reward", "gamma"), [("1e100", 5e-324), ("-1e100", 1e-300), ("0", 1.0)])
def test_extreme_numbers_do_not_stop_a_run_from_finding_an_attack(settings, reward, gamma):
    model = ONE_BOX + f"scenario S {{ reward = {reward}  cost any = 1e-30 }}"
    run = run_of(model, episodes=50, gamma=gamma, epsilon=(0.5,), **settings)
    assert run.cost == pytest.approx(3e-30, rel=1e-9, abs=0)


@either_learner
def test_a_stop_ends_the_run_after_one_stretch(settings):
    stop, advances = threading.Event(), []
    job = Job(task_of(GATEWAY, episodes=10**9, **settings), 0, MEMORY)
    run = perform(job, stop, lambda advance: (advances.append(advance), stop.set()))
    assert run.stopped == "interrupted" and len(advances) == 1 and run.episodes >= advances[0].episodes


def test_the_curve_has_the_means_of_its_stretches():
    lengths, tally = np.random.default_rng(0).integers(1, 99, 4321), EpisodeLengths()
    for part in np.split(np.where(lengths > 90, ~lengths, lengths), [1, 1, 999, 1003, 4000]):
        tally.add(part)
    ends, means = zip(*tally.curve(), strict=True)
    assert 500 <= len(ends) <= 1000 and ends[-1] == 4321
    assert list(means) == [part.mean() for part in np.split(lengths, ends[:-1])]
    assert sum(count for _, count in tally.histogram()) == np.count_nonzero(lengths <= 90)


def test_the_learner_imports_nothing_of_the_solver():
    code = "import sys, fpgasec.learn.tabular.run; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert (
        "fpgasec.learn.tabular.guided" in modules
        and "fpgasec.search" not in modules
        and "highspy" not in modules
    )


def test_the_runs_of_a_scenario_read_its_table_once_and_share_no_scratch_space(monkeypatch):
    packed, task = [], task_of(GATEWAY, "Remote", episodes=50)
    monkeypatch.setattr(learners, "pack_dynamics", lambda *given: packed.append(1) or pack_dynamics(*given))
    first, _, again = (perform(Job(task, position, MEMORY)) for position in (0, 1, 0))
    assert len(packed) == 1 and replace(first, seconds=0) == replace(again, seconds=0)
