import os
import threading
import time
from contextlib import closing

import psutil
import pytest

from fpgasec.loading import load
from fpgasec.mdp.ground import ground
from fpgasec.model.load import design_from_text
from fpgasec.run.workers import local
from tests.studies.cases import TWO_WAYS


def whereabouts(mdp, _):
    time.sleep(0.02)
    return os.getpid(), len(mdp.design.actions)


def fault(*_):
    raise ZeroDivisionError


def test_children_join_in_may_die_and_are_not_left_behind(monkeypatch):
    monkeypatch.setattr(local, "PATIENCE_SECONDS", 0)
    mdp = ground(design_from_text(TWO_WAYS))
    with closing(local.LocalWorkers(mdp, 3, threading.Event())) as workers:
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


def test_a_model_whose_files_share_a_name_is_sent_nowhere(monkeypatch, tmp_path, fpgasec):
    for name, text in {
        "top/a.fsml": 'import "parts/board.fsml" import "common.fsml"',
        "top/common.fsml": "scenario Mine { cost any ~ uniform(1, 9) }",
        "shared/common.fsml": "scenario Theirs {}",
        "shared/parts/board.fsml": 'slot A io E in A event evInit { E } import "../common.fsml"',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "top/parts").symlink_to("../shared/parts")
    monkeypatch.setattr(local, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(local, "Child", lambda *_, **__: pytest.fail("a child would rebuild another design"))
    with closing(local.LocalWorkers(ground(load(tmp_path / "top/a.fsml")), 3, threading.Event())) as workers:
        assert len(list(workers.run([whereabouts] * 6))) == 6
    refused = fpgasec("sweep", tmp_path / "top/a.fsml", "--scheduler", "not an address")
    assert refused.status == 2 and "through a link" in refused.err
