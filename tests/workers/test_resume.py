import json
import math
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import fpgasec as api
from fpgasec import version
from fpgasec.errors import InputError
from fpgasec.model.load import design_from_text
from fpgasec.run import learning, stages
from fpgasec.run.workers import journal
from fpgasec.run.workers.journal import MANIFEST, Journal
from fpgasec.search.outcome import Outcome
from fpgasec.studies import queries
from tests.workers.models import MODEL, without_times

# Ends itself as `kill -9` would, just after it has saved its third piece.
DOOMED = """
import os, sys
from fpgasec.cli.main import run
from fpgasec.run.workers.journal import Journal

saved, save = [], Journal.save

def save_and_die(*arguments):
    saved.append(save(*arguments))
    if len(saved) == 3:
        os._exit(9)

Journal.save = save_and_die
run(sys.argv[1:])
"""
COMMANDS = {
    "sweep": (["--samples", "100"], queries, "find_cheapest"),
    "analyse": (["--episodes", "50"], learning, "perform"),
}


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.fsml"
    path.write_text(MODEL)
    return path


@pytest.mark.parametrize("command", COMMANDS)
def test_after_a_kill_the_rest_is_done_and_the_results_are_the_same(fpgasec, model, monkeypatch, command):
    options, module, work = COMMANDS[command]
    words = [command, model, *options, "--scenario", "Lab", "--jobs", "1", "--json"]
    resume = ["--resume", model.parent / "saved"]
    assert (
        subprocess.run([sys.executable, "-c", DOOMED, *words, *resume], timeout=200, check=False).returncode
        == 9
    )
    calls, real = [], getattr(module, work)
    monkeypatch.setattr(module, work, lambda *a, **k: calls.append(None) or real(*a, **k))

    def results_and_work(*more):
        calls.clear()
        return without_times(json.loads(fpgasec(*words, *more).out)), len(calls)

    whole, everything = results_and_work()
    # The first piece of `analyse` is the solver's report.
    assert results_and_work(*resume) == (whole, everything - (3 if command == "sweep" else 2))
    assert results_and_work(*resume) == (whole, 0)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_changed_model_or_seed_is_refused(fpgasec, model, command):
    folder = model.parent / "saved"
    words = [command, model, *COMMANDS[command][0], "--scenario", "Lab", "--resume", folder]
    assert fpgasec(*words).status == 1
    saved = {path: path.read_bytes() for path in folder.iterdir()}
    done = fpgasec(*words, "--seed", 5)
    assert (done.status, "different seed" in done.err) == (2, True)
    model.write_text(MODEL.replace("= 15", "= 16"))
    done = fpgasec(*words)
    assert (done.status, "different model" in done.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == saved


@pytest.fixture
def other_release(monkeypatch):
    """Inside it, fpgasec has the same release number but other code, whose search finds no attack."""

    @contextmanager
    def running(lower_bound):
        with monkeypatch.context() as patch:
            patch.setattr(journal, "_prover", lambda: b"other code")
            for module in (stages, queries):
                patch.setattr(module, "find_cheapest", lambda *_, **__: Outcome(None, lower_bound))
            patch.setattr(stages.Stages, "find_causes", lambda *_: None)
            patch.setattr(stages.Stages, "price_secrets", lambda *_: None)
            yield

    return running


@pytest.mark.parametrize(
    "work", [partial(api.sweep, samples=5), partial(api.analyse, episodes=1, effort=1e-9)], ids=COMMANDS
)
def test_a_false_proof_of_another_release_is_not_taken_over(model, other_release, work):
    work = partial(work, model, scenarios="Lab", jobs=1)
    with other_release(math.inf):
        false = without_times(work(resume=model.parent / "saved"))
    assert without_times(work(resume=model.parent / "saved")) == without_times(work()) != false


def test_the_runs_and_the_attack_of_another_release_are_kept(model, other_release):
    work = partial(api.analyse, model, scenarios="Lab", episodes=1, effort=1e-9, resume=model.parent)
    (proved,) = work().scenarios
    assert [run.cost for run in proved.runs] == [None] * 3
    with other_release(0.0):
        (resumed,) = work().scenarios
    assert (resumed.status, resumed.lower_bound) == ("bounded", 0)
    assert (resumed.cost, resumed.actions, resumed.runs) == (proved.cost, proved.actions, proved.runs)


@pytest.mark.parametrize("damage", [{"cost": 1.0}, {"actions": ()}])
def test_a_run_whose_attack_does_not_replay_is_made_again(model, monkeypatch, damage):
    work = partial(api.analyse, model, scenarios="Lab", episodes=50)
    with monkeypatch.context() as patch:
        save = Journal.save
        patch.setattr(
            Journal,
            "save",
            lambda self, key, run: key[0] == "run" and save(self, key, replace(run, **damage)),
        )
        whole = work(resume=model.parent / "saved")
    assert without_times(work(resume=model.parent / "saved")) == without_times(whole)


def test_the_code_is_told_apart_by_its_text_but_not_its_line_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(version, "__file__", str(tmp_path / "version.py"))
    ids = []
    for text in (b"bound = 1\n", b"bound = 1\r\n", b"bound = 2\n"):
        (tmp_path / "search.py").write_bytes(text)
        ids.append(version.code_id.__wrapped__())
    assert ids[0] == ids[1] != ids[2]


def test_a_damaged_piece_is_done_again(model):
    settings = {"samples": 10, "scenarios": "Lab", "resume": model.parent / "saved"}
    whole = api.sweep(model, **settings)
    first, second, *_ = sorted(settings["resume"].glob("*.piece"))
    second.write_bytes(first.read_bytes())
    first.write_bytes(first.read_bytes()[:-9])
    assert api.sweep(model, **settings) == whole


def test_a_run_that_was_interrupted_is_not_saved(model):
    settings, stop = {"episodes": 50, "scenarios": "Lab", "jobs": 1}, threading.Event()

    def stop_the_first_run(progress):
        if isinstance(progress, learning.RunProgress):
            stop.set()

    folder = model.parent / "saved"
    assert api.analyse(
        model, **settings, resume=folder, stop=stop, on_progress=stop_the_first_run
    ).interrupted
    assert without_times(api.analyse(model, **settings, resume=folder)) == without_times(
        api.analyse(model, **settings)
    )


def test_what_cannot_be_resumed_from_is_refused(fpgasec, model):
    assert "not a folder" in fpgasec("sweep", model, "--resume", model).err
    (model.parent / MANIFEST).write_text("{")
    assert "damaged" in fpgasec("sweep", model, "--resume", model.parent).err


DESIGN = design_from_text(MODEL)
SCRAPS = st.sampled_from([b"[" * 100_000, b"9" * 5000, b"1e999", b'"\\ud800"', b"null", b"\n", b"\xff"])


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.booleans(), st.integers(0, 160), st.integers(0, 160), SCRAPS | st.binary(max_size=6))
def test_a_damaged_folder_gives_what_was_saved_or_nothing_or_a_message(
    tmp_path_factory, in_manifest, start, length, scrap
):
    folder = tmp_path_factory.mktemp("saved")
    Journal(folder, DESIGN, "sweep", {"seed": 1}).save("key", [1, 2])
    path = folder / MANIFEST if in_manifest else next(folder.glob("*.piece"))
    content = path.read_bytes()
    path.write_bytes(content[:start] + scrap + content[start + length :])
    try:
        assert Journal(folder, DESIGN, "sweep", {"seed": 1}).load("key", list[int]) in ([1, 2], None)
    except InputError as error:
        assert in_manifest and "cannot resume" in str(error)


def test_a_manifest_that_is_nested_without_end_is_damaged(tmp_path):
    (tmp_path / MANIFEST).write_text('{"seed":' + "[" * 100_000)
    with pytest.raises(InputError, match="damaged"):
        Journal(tmp_path, DESIGN, "sweep", {})
