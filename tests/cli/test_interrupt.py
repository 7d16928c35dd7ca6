"""Ctrl-C as the terminal sends it: to the command's whole process group."""

import json
import subprocess
import sys
from pathlib import Path

import psutil

HARD = Path(__file__).parents[2] / "benchmarks/ladder/ring64x4.fsml"

# Presses Ctrl-C once a worker process is searching.
PRESSING = """
import os, signal, sys
from fpgasec.__main__ import main
from fpgasec.processes import Worker, running_workers
from fpgasec.run import limits
from fpgasec.run.workers import local

limits.available_cores, local.START_SECONDS = lambda: 2, 0
send, pressed = Worker._send, []

def send_and_press(worker, message):
    send(worker, message)
    if b"_perform_in_worker" in message and not pressed:
        pressed.append(print("workers", *running_workers, file=sys.stderr))
        signal.raise_signal(signal.SIGINT) if os.name == "nt" else os.killpg(0, signal.SIGINT)

Worker._send = send_and_press
sys.exit(main())
"""


def test_ctrl_c_gives_what_there_is_quietly_and_leaves_no_worker():
    words = [sys.executable, "-c", PRESSING, "solve", HARD, "--json", "--time-limit", "600"]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", start_new_session=True, timeout=300)
    assert (done.returncode, json.loads(done.stdout)["interrupted"]) == (130, True)
    label, *workers = done.stderr.split()
    assert label == "workers" and workers and not any(psutil.pid_exists(int(pid)) for pid in workers)
