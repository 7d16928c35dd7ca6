"""The warm-start learner on families of designs that it was not trained on. All figures are counts.

python -m benchmarks.warm_start network     finished attacks and their gaps, with flags and with distances
python -m benchmarks.warm_start annealer    the work to come within 1%, from the network's start and its own

A first use trains each network, in a minute or two. Each part then takes under a minute of one core.
"""

import math
import statistics
import sys
import threading
from pathlib import Path

import fpgasec
from fpgasec.learn.neural import warm_start
from fpgasec.learn.run import Job
from fpgasec.mdp.ground import ground, ground_scenario

LADDER = Path(__file__).parent / "ladder"
# As `fpgasec solve` proves them, for the scenarios Uniform, Mixed and Secrets.
OPTIMA = {
    "shell6x3": (38, 360, 63),
    "ring6x3": (62, 398, 170),
    "grid6x3": (62, 437, 124),
    "shell9x3": (51, 477, 110),
    "ring9x3": (91, 589, 138),
    "grid9x3": (93, 566, 95),
    "shell16x4": (122, 1193, 90),
    "ring16x4": (219, 1629, 192),
    "grid16x4": (221, 1515, 136),
}


def cases(least_modules=0):
    for name, optima in OPTIMA.items():
        design = fpgasec.load(LADDER / f"{name}.fsml")
        if len(design.modules) >= least_modules:
            for scenario, optimum in zip(design.scenarios, optima, strict=True):
                yield f"{name} {scenario.name}", ground_scenario(ground(design), scenario), optimum


def own_run(task, distances=True):
    return warm_start.play_episodes(Job(task, 0, 1 << 30), threading.Event(), distances)


def gap(attack, optimum):
    return attack.cost / optimum - 1 if attack else math.inf


def network():
    for label, distances in (("flags", False), ("distances", True)):
        finished, gaps = [], []
        for name, task, optimum in cases():
            run = own_run(task, distances)
            finished.append(sum(count for _, count in run.lengths.histogram()) / run.lengths.episodes)
            gaps.append(gap(run.attack, optimum))
            print(f"{label:<10}{name:<18}{finished[-1]:>5.0%} finished, gap {gaps[-1]:.1%}", flush=True)
        found = [each for each in gaps if each < math.inf]
        print(
            f"{label}: {statistics.mean(finished):.0%} of episodes finish; an attack in {len(found)} of "
            f"{len(gaps)} cases, with a median gap of {statistics.median(found):.1%}"
        )


def work_to_one_percent(task, start, optimum):
    """The work, which is infinite beyond the learner's own budget, and the gap by then."""
    if gap(start, optimum) <= 0.01:
        return 0, gap(start, optimum)
    for work, attack in warm_start.anneal(task, start):
        if gap(attack, optimum) <= 0.01 or work >= warm_start.ANNEALING:
            return work if gap(attack, optimum) <= 0.01 else math.inf, gap(attack, optimum)
    raise AssertionError("the annealer gave up")


def annealer():
    print("Steps and gap from the network's start, then from the annealer's own; aims: half the work, and 2%")
    ratios = []
    for name, task, optimum in cases(least_modules=27):
        start = own_run(task).attack
        (warm, warm_gap), (cold, cold_gap) = (
            work_to_one_percent(task, each, optimum) for each in (start, None)
        )
        ratios += [warm / cold] if min(warm, cold) < math.inf else []
        figures = f"{warm:>11,.0f} {warm_gap:>5.1%} {cold:>11,.0f} {cold_gap:>5.1%}"
        print(f"{name:<18}from {gap(start, optimum):>6.1%} {figures}", flush=True)
    print(f"Median ratio of the work, where either came within 1%: {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("network", "annealer"):
        {"network": network, "annealer": annealer}[part]()
