"""How good the default learner's attacks are. All figures are counts, so a busy machine changes none.

python -m benchmarks.learning_quality [paper] [ladder] [MODEL.fsml ...]
"""

import dataclasses
import math
import statistics
import sys
from pathlib import Path

import fpgasec
from fpgasec.model.scenario import Learning
from fpgasec.resources import shipped

LADDER = Path(__file__).parent / "ladder"
SEEDS = 10


def paper() -> None:
    design = fpgasec.load(shipped("models") / "paper.fsml")
    defaults = tuple(dataclasses.replace(each, learning=Learning()) for each in design.scenarios)
    design = dataclasses.replace(design, scenarios=defaults)
    print("Episodes to the optimum over 10 seeds; targets: a median of 3,000, and 20,000 at worst")
    reports = [fpgasec.analyse(design, seed=seed) for seed in range(SEEDS)]
    for results in zip(*(report.scenarios for report in reports), strict=True):
        for runs in zip(*(result.runs for result in results), strict=True):
            found = [run.first_best_episode if run.gap == 0 else math.inf for run in runs]
            figures = f"median {statistics.median(found):>7,}   worst {max(found):>7,}"
            print(f"  {results[0].name:<18}ε {runs[0].epsilon:<6}{figures}", flush=True)


def gaps(*models: Path) -> None:
    """The best of the default runs above the solver's lower bound. The target is 5%, up to 40 modules."""
    for model in models:
        for result in fpgasec.analyse(model).scenarios:
            gap = min((run.gap for run in result.runs if run.gap is not None), default=math.inf)
            costs = ", ".join(f"{run.cost or math.inf:g}" for run in result.runs)
            bound = f"{result.lower_bound or math.inf:g} ({result.status})"
            print(f"  {model.stem:<10}{result.name:<9}{gap:>6.1%}   {costs} against {bound}", flush=True)


def ladder() -> None:
    for size in ("4x2", "4x3", "6x3"):
        gaps(*sorted(LADDER.glob(f"*{size}.fsml")))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("paper", "ladder"):
        {"paper": paper, "ladder": ladder}.get(part, lambda part=part: gaps(Path(part)))()
