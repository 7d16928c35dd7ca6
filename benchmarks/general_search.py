"""The general search alone beside Fast Downward, on each design's first scenario, in processor time.

    python -m benchmarks.general_search MODEL...

Neither is charged for bringing the task into its own form. The target is to be no slower.
"""

import sys
import threading
import time
from pathlib import Path

import fpgasec
from benchmarks.tools import Budget, measure
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Task
from fpgasec.search import kernels, tiers
from fpgasec.search.general.planner import Planner
from fpgasec.search.incumbent import Incumbent
from fpgasec.search.referee import Referee


def seconds_to_prove(task: Task, planner: Planner) -> tuple[float, float]:
    referee, began = Referee(task, Incumbent(planner.unit)), time.process_time()
    for _ in planner.search(task.goal, referee.incumbent, referee.attempt, 4 << 30):
        if referee.incumbent.is_settled:
            break
    return time.process_time() - began, referee.outcome().cost


def main() -> None:
    kernels.machine_code("general")
    tiers.compiled("general", tiers.PATIENCE + 1)
    for path in map(Path, sys.argv[1:]):
        design = fpgasec.load(path)
        task = ground_scenario(ground(design), design.scenarios[0])
        planner = Planner(task)
        # The planner keeps its reading of the task, so the second time is that of the search.
        (in_all, _), (seconds, cost) = seconds_to_prove(task, planner), seconds_to_prove(task, planner)
        peer = measure("downward", task, Budget(30, 4096), threading.Event())
        print(
            f"{path.stem:16} {cost:9.6g} in {seconds:.3f} s ({in_all:.3f} s with reading)"
            f" | Fast Downward: {peer.answer.upper:9.6g} in {peer.seconds:.3f} s"
        )


if __name__ == "__main__":
    main()
