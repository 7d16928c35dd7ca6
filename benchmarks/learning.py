"""Speed and memory of `fpgasec analyse`, each beside its target. Run it on a quiet machine.

    python -m benchmarks.learning [PART ...]

The yardstick, yardstick.c, is Q-learning on the paper's example, specialised by hand in C, and needs `cc`.
The parts are one, wide, compile, stop and models, and on request the long ones: experiment and ladder.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from fpgasec.learn.tabular.learners import new_learner
from fpgasec.learn.tabular.nodes import LOW
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Task
from fpgasec.model.load import design_from_text
from fpgasec.resources import shipped

ANALYSE = [sys.executable, "-m", "fpgasec", "analyse"]
PAPER = shipped("models") / "paper.fsml"
LADDER = Path(__file__).parent / "ladder"
TEXTBOOK = "\nlearning { gamma = 0.7  learning_rate = 0.1  initial_q = zero }\n"


class Measured(NamedTuple):
    runs: list[dict]
    seconds: float
    megabytes: float
    processor_seconds: float

    @property
    def steps(self) -> int:
        return sum(run["steps"] for run in self.runs)


def analyse(model: Path, *options: object, cache: Path | None = None) -> Measured:
    """The whole process, with its peak resident memory."""
    environment = os.environ | ({"XDG_CACHE_HOME": str(cache)} if cache else {})
    command = [*ANALYSE, str(model), "--json", *map(str, options)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - started
    runs = [run for scenario in json.loads(printed)["scenarios"] for run in scenario["runs"]]
    return Measured(runs, seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def gauge(yardstick: Path, episodes: int) -> float:
    return float(
        subprocess.run([yardstick, str(episodes)], capture_output=True, check=True).stdout.split()[-1]
    )


def show(what: str, figure: str, target: str) -> None:
    print(f"{what:<52}{figure:>22}   target: {target}", flush=True)


def one(yardstick: Path, scratch: Path) -> None:
    model = scratch / "one.fsml"
    model.write_text(PAPER.read_text().replace("[0.1, 0.05, 0.25]", "0.1"))
    baseline = ("--scenario", "Baseline", "--jobs", 1, "--episodes")
    idle = analyse(model, *baseline, 1), analyse(model, *baseline, 1)
    pairs = [(gauge(yardstick, 10**6), analyse(model, *baseline, 10**6)) for _ in range(3)]
    theirs = statistics.median(speed for speed, _ in pairs)
    ours = statistics.median(each.steps / each.runs[0]["seconds"] for _, each in pairs)
    show("Yardstick, 1 million episodes", f"{theirs / 1e6:.1f} M steps/s", "none")
    show("One run of 1 million episodes, one core", f"{ours / theirs:.2f} x", "at least 1.0")
    theirs, full = gauge(yardstick, 3 * 10**6), analyse(model, *baseline, 3 * 10**6)
    show(
        "One run of 3 million episodes",
        f"{full.steps / full.runs[0]['seconds'] / theirs:.2f} x",
        "at least 1.0",
    )
    show("  whole process, one core", f"{full.steps / full.seconds / theirs:.2f} x", "none")
    show("  memory beyond the idle process", f"{full.megabytes - idle[1].megabytes:.0f} MB", "at most 150")


def experiment(yardstick: Path, _: Path) -> None:
    # The yardstick's speed swings with what else the host runs, so it is gauged on both sides of ours.
    gauged = [gauge(yardstick, episodes) for episodes in (10**6, 3 * 10**6)]
    full = analyse(PAPER, "--jobs", 2)
    gauged += [gauge(yardstick, episodes) for episodes in (3 * 10**6, 10**6)]
    show("Yardstick, before and after", f"{min(gauged) / 1e6:.1f} to {max(gauged) / 1e6:.1f} M/s", "none")
    speed = f"{full.steps / full.seconds / statistics.median(gauged):.2f} x in {full.seconds:.0f} s"
    show("The paper's experiment on two cores, whole process", speed, "at least 2.5")
    per_core = full.steps / full.processor_seconds / statistics.median(gauged)
    show("  for each core, by processor time", f"{per_core:.2f} x", "none")
    show("  peak memory", f"{full.megabytes:.0f} MB", "at most 1500")


class Pace(NamedTuple):
    nanoseconds: float
    words: int
    applicable: float
    new_states: float


def pace(task: Task) -> Pace:
    """The means for a step of the textbook learner."""
    learner = new_learner(task, 0, 1 << 30)
    learner.advance(0)
    started, steps, run = time.perf_counter(), 0, learner.status
    while run.work < 3e8 and learner.make_room():
        learner.advance(int(run.work) + 10**7)
        steps += sum(max(length, ~length) for length in learner.take_lengths().tolist())
    seconds, steps, index = time.perf_counter() - started, steps + run.length, learner.space.directory
    applicable = (learner.space.words[index[index != 0] & LOW] & LOW).mean()
    return Pace(seconds * 1e9 / steps, len(learner.space.state), applicable, run.states / steps)


def wide(*_: Path) -> None:
    for name in ("grid6x3", "grid9x3", "grid16x4", "grid64x4"):
        design = design_from_text((LADDER / f"{name}.fsml").read_text() + TEXTBOOK)
        task = ground_scenario(ground(design), design.scenarios[0])
        # The best of several, since a virtual machine pays dearly for pages that its host has taken back.
        best = min(pace(task) for _ in range(5))
        what = f"{name}: {best.words} words, {best.applicable:.0f} apply, {best.new_states:.0%} of states new"
        show(what, f"{best.nanoseconds / best.applicable:.1f} ns a step and action", "does not grow")


def first_compile(_: Path, scratch: Path) -> None:
    cold = analyse(shipped("models") / "gateway.fsml", "--scenario", "Remote", cache=scratch / "gateway")
    show("The README's first command, with an empty cache", f"{cold.seconds:.1f} s", "at most 8")
    cold = analyse(PAPER, "--episodes", 2000, cache=scratch / "paper")
    show("The paper's design, likewise, at 2,000 episodes", f"{cold.seconds:.1f} s", "none")


def stop(_: Path, scratch: Path) -> None:
    for what, cache in (("learning", {}), ("compiling", {"XDG_CACHE_HOME": str(scratch / "empty")})):
        command = [*ANALYSE, shipped("models") / "gateway.fsml", "--episodes", "1000000000"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | cache) as process:
            time.sleep(5)
            started = time.perf_counter()
            process.send_signal(signal.SIGINT)
            status = process.wait()
        show(f"Ctrl-C while {what}", f"{time.perf_counter() - started:.2f} s, status {status}", "1 s, 130")


def models(*_: Path) -> None:
    for model in sorted(set(shipped("models").glob("*.fsml")) - {PAPER}):
        show(f"analyse {model.name}", f"{analyse(model).seconds:.1f} s", "at most 10")


def ladder(*_: Path) -> None:
    for model in sorted(LADDER.glob("*.fsml"), key=lambda path: path.stat().st_size):
        measured = analyse(model, "--time-limit", 0)
        show(f"Default learning on {model.name}", f"{measured.seconds:.0f} s", "about 60 at most")


QUICK = {"one": one, "wide": wide, "compile": first_compile, "stop": stop, "models": models}
PARTS = QUICK | {"experiment": experiment, "ladder": ladder}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        yardstick = Path(folder) / "yardstick"
        subprocess.run(["cc", "-O2", Path(__file__).with_name("yardstick.c"), "-o", yardstick], check=True)
        for model in (PAPER, shipped("models") / "gateway.fsml"):
            analyse(model, "--episodes", 2000, "--jobs", 2)
        # A child's peak memory begins at its parent's, so no part may leave its own to the next.
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            for part in arguments.parts or QUICK:
                fresh.submit(PARTS[part], yardstick, Path(folder)).result()


if __name__ == "__main__":
    main()
