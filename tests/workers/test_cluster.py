"""A real scheduler and two worker processes, all on loopback and in a folder without the model."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

import fpgasec as api
from fpgasec.model.load import design_from_sources
from fpgasec.run.learning import RunProgress
from fpgasec.run.workers import cluster as cluster_module
from tests.workers.models import MODEL, without_times

distributed = pytest.importorskip("distributed")

DESIGN = design_from_sources({"top.fsml": 'import "parts/all.fsml"', "parts/all.fsml": MODEL})


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        contact = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", contact)
        for _ in range(1200):
            if contact.exists() and contact.read_text().endswith("}"):
                break
            time.sleep(0.05)
        self.address = json.loads(contact.read_text())["address"]
        self.workers = [self.start("worker", self.address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)

    def start(self, role, *options):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options, *local]
        process = self.stack.enter_context(
            subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        )
        self.stack.callback(process.kill)
        return process


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def test_a_cluster_gives_the_same_results_until_its_scheduler_goes(cluster):
    learning = {"episodes": 50, "scenarios": ["Vague", "Lab"]}
    ended = []
    remote = api.analyse(
        DESIGN,
        **learning,
        scheduler=cluster.address,
        on_progress=lambda now: isinstance(now, RunProgress) and now.ended and ended.append(now),
    )
    assert (without_times(remote), len(ended)) == (without_times(api.analyse(DESIGN, **learning)), 6)

    stop = threading.Event()
    threading.Timer(1, stop.set).start()
    assert api.analyse(DESIGN, episodes=10**9, effort=1e6, scheduler=cluster.address, stop=stop).interrupted

    # This would wait for ever if the endless runs above still held the workers.
    def end_a_worker(now):
        if now.searches >= 6:
            cluster.workers[0].kill()

    drawing = {"samples": 100, "scenarios": ["Vague", "Lab"]}
    remote = api.sweep(DESIGN, **drawing, scheduler=cluster.address, on_progress=end_a_worker)
    assert cluster.workers[0].wait(10) == -9
    assert remote.searches > 12
    assert remote == api.sweep(DESIGN, **drawing, jobs=1)

    with pytest.raises(api.InputError, match="stopped answering"):
        api.sweep(
            DESIGN,
            scheduler=cluster.address,
            on_progress=lambda now: now.searches and cluster.scheduler.kill(),
        )


@pytest.mark.parametrize("command", ["sweep", "analyse"])
@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer(fpgasec, tmp_path, monkeypatch, command, listens):
    monkeypatch.setattr(cluster_module, "ANSWER_SECONDS", 0.3)
    model = tmp_path / "model.fsml"
    model.write_text(MODEL)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        done = fpgasec(command, model, "--scheduler", address)
    assert (done.status, done.out) == (2, "")
    assert f"the Dask scheduler at {address} did not answer" in done.err


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:1", "127.0.0.1", "127.0.0.1:port"])
def test_what_is_no_address(address):
    with pytest.raises(api.InputError, match="takes an address such as"):
        api.sweep(DESIGN, scheduler=address)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(api.InputError, match=r"fpgasec\[cluster\]"):
        api.sweep(DESIGN, scheduler="tcp://127.0.0.1:0")


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_model_whose_files_share_a_name_is_not_sent(tmp_path, fpgasec):
    for name, text in {
        "top/a.fsml": 'import "parts/board.fsml" import "common.fsml"',
        "top/common.fsml": "scenario Mine { cost any ~ uniform(1, 9) }",
        "shared/common.fsml": "scenario Theirs {}",
        "shared/parts/board.fsml": 'slot A io E in A event evInit { E } import "../common.fsml"',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "top/parts").symlink_to("../shared/parts")
    refused = fpgasec("sweep", tmp_path / "top/a.fsml", "--scheduler", "not an address")
    assert refused.status == 2 and "through a link" in refused.err
