"""Check that Storm and Fast Downward find the known costs on the PRISM and PDDL exports.

python -m benchmarks.exports [FOLDER ...] [--only storm]

Each folder has models and an expected.json. The default is those of the tests, which CI only samples.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.tools import Answer, planner_folder, read_plan
from fpgasec.exchange.pddl import task_to_pddl
from fpgasec.exchange.prism import task_to_prism
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import RELATIVE_TOLERANCE
from tests.exchange.tasks import known_task
from tests.known import known_costs

MOST_LISTED_STATES = 2**17


def storm_cost(task: Task, folder: Path) -> float:
    """In exact fractions where the states are few enough to list."""
    from benchmarks.storm import cheapest, cheapest_symbolically

    (path := folder / "model.prism").write_text(task_to_prism(task), encoding="ascii")
    if math.prod(len(variable.values) for variable in task.mdp.layout.variables) > MOST_LISTED_STATES:
        return cheapest_symbolically(path)
    return cheapest(path, exact=True)[0]


def downward_answer(task: Task, folder: Path) -> Answer:
    """As a user would get it: from the PDDL files, through Fast Downward's own translator."""
    pddl = task_to_pddl(task)
    (folder / "domain.pddl").write_text(pddl.domain, encoding="ascii")
    (folder / "problem.pddl").write_text(pddl.problem, encoding="ascii")
    driver = [sys.executable, planner_folder("downward") / "fast-downward.py"]
    command = [*driver, "domain.pddl", "problem.pddl", "--search", "astar(lmcut())"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=120)
    answer = read_plan(folder, pddl.scale, done.returncode, done.stdout)
    assert answer.status in ("optimal", "unreachable"), done.stdout + done.stderr
    return answer


def _storm_answer(task: Task, folder: Path) -> Answer:
    cost = storm_cost(task, folder)
    return Answer("optimal", cost, cost)


CHECKERS = {"storm": _storm_answer, "downward": downward_answer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--only", choices=CHECKERS)
    options = parser.parse_args()
    cases = known_costs(*([folder.resolve() for folder in options.folders] or ["valid", "data", "random"]))
    faults = 0
    for tool in [options.only] if options.only else CHECKERS:
        agreed = 0
        for path, scenario, cost in cases:
            with tempfile.TemporaryDirectory() as scratch:
                answer = CHECKERS[tool](known_task(path, scenario), Path(scratch))
            if math.isclose(
                answer.upper, cost, rel_tol=RELATIVE_TOLERANCE, abs_tol=answer.steps * answer.rounding
            ):
                agreed += 1
            else:
                print(f"{path} {scenario}: {tool} finds {answer.upper}, and {cost} is expected", flush=True)
        print(f"{tool}: {agreed} of {len(cases)} agree", flush=True)
        faults += len(cases) - agreed
    raise SystemExit(1 if faults else 0)


if __name__ == "__main__":
    main()
