import os
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import fpgasec as api
from fpgasec.mdp.ground import ground
from fpgasec.model.load import design_from_text
from fpgasec.processes import running_workers
from fpgasec.run import solving
from fpgasec.run.workers import local
from tests.studies.cases import TWO_WAYS
from tests.workers.models import MODEL

HARD = Path(__file__).parents[2] / "benchmarks/ladder/ring64x4.fsml"


def whereabouts(mdp, _):
    time.sleep(0.02)
    return os.getpid(), len(mdp.design.actions)


def fault(*_):
    raise ZeroDivisionError


def test_children_join_in_may_die_and_are_not_left_behind(monkeypatch):
    monkeypatch.setattr(local, "START_SECONDS", 0)
    mdp = ground(design_from_text(TWO_WAYS))
    with local.LocalWorkers(mdp, 3, threading.Event()) as workers:
        children = set()
        for _ in range(500):
            answers = {answer for _, answer in workers.run([whereabouts] * 6)}
            assert {actions for _, actions in answers} == {len(mdp.design.actions)}
            children |= {pid for pid, _ in answers} - {os.getpid()}
            if len(children) == 2:
                break
        doomed, other = children
        psutil.Process(doomed).kill()
        assert sorted(position for position, _ in workers.run([whereabouts] * 9)) == list(range(9))
        with pytest.raises(ZeroDivisionError):
            list(workers.run([fault] * 4))
    assert not psutil.pid_exists(other)


def test_work_goes_on_here_when_no_process_can_start(monkeypatch):
    monkeypatch.setattr(local, "START_SECONDS", 0)
    monkeypatch.setattr(sys, "executable", "no such program")
    monkeypatch.setattr(sys, "_base_executable", "no such program")
    with local.LocalWorkers(ground(design_from_text(TWO_WAYS)), 2, threading.Event()) as workers:
        assert [pid for _, (pid, _) in workers.run([whereabouts] * 4)] == [os.getpid()] * 4


@pytest.fixture
def use_a_worker(monkeypatch):
    """Once this is called, `solve` does all its searches in a worker process."""

    class Elsewhere(local.LocalWorkers):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self._idle.get()
            self._start_worker()

    return lambda: monkeypatch.setattr(solving, "LocalWorkers", Elsewhere)


def test_solve_gives_the_same_bytes_and_progress_from_a_worker(use_a_worker):
    shut = "scenario Shut extends Remote { apply Shut } mitigation Shut price 1 { deny any }"
    design = design_from_text(MODEL + shut)

    def solved():
        heard = set()
        report = api.solve(
            design,
            alternatives=2,
            each_secret=True,
            jobs=1,
            on_progress=lambda now: heard.add((now.scenario, now.doing.partition(":")[0])),
        )
        return api.render_json(report), heard

    here = solved()
    use_a_worker()
    assert solved() == here
    assert {doing for _, doing in here[1]} == {
        "",
        "searching",
        "finding the cause",
        "secrets",
        "alternatives",
    }


def test_a_stop_reaches_a_worker_and_keeps_what_it_has(use_a_worker):
    use_a_worker()
    stop, compilers = threading.Event(), set(running_workers)
    report = api.solve(
        HARD, time_limit=600, stop=stop, on_progress=lambda now: now.outcome.lower_bound and stop.set()
    )
    assert report.interrupted and report.scenarios[0].lower_bound > 0
    assert set(running_workers) <= compilers


def test_a_small_model_starts_no_process(monkeypatch):
    monkeypatch.setattr(local, "Worker", lambda: pytest.fail("it cannot repay its start"))
    monkeypatch.setattr(local, "time", SimpleNamespace(monotonic=time.process_time))
    assert api.solve(design_from_text(MODEL), jobs=8).scenarios[0].proved
