"""The network here has a fiftieth of the real one's training."""

import json
import random
import threading

import numpy as np
import pytest
from msgspec.structs import replace

pytest.importorskip("torch")

from fpgasec.learn.neural import warm_start
from fpgasec.learn.neural.model import Model
from fpgasec.learn.run import Job
from fpgasec.run.learning import perform
from tests.families import DATA_FAMILIES, FAMILIES
from tests.learn.tasks import MEMORY, ONE_BOX, PAPER, ROOT, ladder, task_of
from tests.oracle import Oracle


@pytest.fixture(autouse=True, scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(warm_start, "TRAINING_MOVES", 10_000)
        patch.setattr(warm_start, "cache_folder", lambda: folder)
        yield folder


def runs_of(text, scenario=None, memory=MEMORY, **options):
    task = task_of(text, scenario)
    return [perform(Job(task, position, memory, learner="warm-start", **options)) for position in (0, 1)]


def test_the_command_reports_the_networks_attack_and_the_refined_one(fpgasec, tmp_path):
    words = ("analyse", ROOT / "models/gateway.fsml", "--scenario", "Remote", "--learner", "warm-start")
    (saved := tmp_path / "results.json").write_text(fpgasec(*words, "--json").out, encoding="utf-8")
    own, refined = json.loads(saved.read_bytes())["scenarios"][0]["runs"]
    assert own["cost"] >= refined["cost"] == 82 and refined["gap"] == 0
    assert own["episodes"] == 16 and own["learner"] == refined["learner"] == "warm-start"
    assert "refined by the annealer" in " ".join(fpgasec("report", saved).out.split())


def test_training_makes_attacks_cheaper_on_a_family_that_it_has_not_seen():
    features = warm_start.Features(Model(task_of(ladder("grid4x3"), "Uniform")))

    def moves_made(network):
        played = warm_start.play(network, features, np.ones(8), np.random.default_rng(0))
        return sum(len(each.walkers) + 100 * each.unfinished.sum() for each in played)

    stop = threading.Event()
    assert moves_made(warm_start.trained_network(stop)) < 0.6 * moves_made(warm_start.train_network(0, stop))


def test_the_annealer_improves_on_the_network_and_a_seed_repeats_both():
    own, refined = runs_of(PAPER, "Baseline", effort=0.3)
    assert own.cost > refined.cost and refined.cost <= 24_000
    again = runs_of(PAPER, "Baseline", effort=0.3)
    assert [replace(run, seconds=0) for run in again] == [replace(run, seconds=0) for run in (own, refined)]


@pytest.mark.parametrize("family", DATA_FAMILIES)
def test_its_attacks_work_on_designs_with_every_construct(family):
    found = 0
    for blueprint in (FAMILIES[family](random.Random(seed)) for seed in range(6)):
        name = blueprint.scenarios[0].name
        for run in runs_of(blueprint.text, name, effort=0.02):
            if run.cost is not None:
                assert Oracle(blueprint, name).replay([step.action for step in run.actions]) == pytest.approx(
                    run.cost
                )
                found += 1
    assert found >= 4


@pytest.mark.parametrize(
    ("rules", "cost"),
    [("deny any", None), ("assume tampered Box  goal control Box", 0), ("cost leak = 1e90", 1e90)],
)
def test_extreme_scenarios(rules, cost):
    runs = runs_of(f"{ONE_BOX}scenario S {{ {rules} }}", episodes=20)
    assert [run.cost for run in runs] == [cost and pytest.approx(cost)] * 2


def test_runs_stop_at_their_limits():
    assert runs_of(PAPER, memory=1000, effort=0.01)[0].stopped == "memory"
    assert runs_of(PAPER, effort=1e-5)[0].stopped == "no_finish"


def test_a_damaged_network_is_trained_again_and_an_interrupted_one_is_not_kept(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(warm_start, "TRAINING_MOVES", 1)
    monkeypatch.setattr(warm_start, "cache_folder", lambda: tmp_path)
    (stopped := threading.Event()).set()
    warm_start.trained_network(stopped)
    assert not list(tmp_path.rglob("*.npz"))
    warm_start.trained_network(threading.Event())
    [path] = tmp_path.rglob("*.npz")
    whole = path.read_bytes()
    for content, trains in (
        (whole, False),
        (b"", True),
        (whole[:999], True),
        (whole[:999] + b"?" + whole[1000:], True),
    ):
        path.write_bytes(content)
        caplog.clear()
        warm_start.trained_network(threading.Event())
        assert ("Training" in caplog.text) == trains
