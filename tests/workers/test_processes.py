import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

from fpgasec.processes import Callback, Worker, WorkerGone
from fpgasec.threads import in_background


def wait_for_stop(stop, on_start):
    print("stray output")
    on_start("waiting", os.getpid())
    return stop.wait(60)


def test_a_worker_returns_raises_calls_back_and_stops():
    stop, heard = threading.Event(), []
    with Worker() as worker:
        pid = worker.call(os.getpid)
        with pytest.raises(ZeroDivisionError):
            worker.call(divmod, 1, 0)
        assert worker.call(wait_for_stop, stop, Callback(lambda *news: (heard.append(news), stop.set())))
        assert not worker.call(threading.Event.is_set, threading.Event())
        sleeping = worker.submit(time.sleep, 60)
    assert heard == [("waiting", pid)] and pid != os.getpid() and not psutil.pid_exists(pid)
    assert isinstance(sleeping.exception(10), WorkerGone)
    with pytest.raises(WorkerGone):
        worker.call(os.getpid)


def test_a_worker_can_be_ended_at_any_moment_of_its_start():
    for milliseconds in range(0, 100, 2 if sys.platform == "win32" else 25):
        worker = Worker()
        unread = worker.submit(len, bytes(300_000))
        time.sleep(milliseconds / 1000)
        in_background(worker.end).result(30)
        assert isinstance(unread.exception(30), WorkerGone) or unread.result() == 300_000


def test_a_worker_can_import_numpy():
    """On Windows, that blocks while a thread waits on standard input."""
    with Worker() as worker:
        assert worker.submit(exec, "import numpy").result(120) is None


def test_a_script_needs_no_main_guard_and_its_worker_ends_when_it_is_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\nfrom fpgasec.processes import Worker\nworker = Worker()\n"
        "print(worker.call(os.getpid), flush=True)\nworker.call(time.sleep, 600)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    for _ in range(600):
        try:
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    worker.kill()
    pytest.fail("the worker outlived its parent")
