"""The figures and the table of docs/paper.md, from the saved results of the paper's experiment.

fpgasec analyse models/paper.fsml --json > paper.json
python -m benchmarks.paper paper.json
"""

import sys
from pathlib import Path

from fpgasec.files import write_whole
from fpgasec.report.figures import chart_files
from fpgasec.report.learning_charts import run_charts
from fpgasec.results.report import Report
from fpgasec.results.runs import POLICY_WORDS
from fpgasec.results.saved import read_report
from fpgasec.results.wording import number

FIGURES = Path(__file__).parents[1] / "docs" / "paper"
HEADINGS = (
    *("Scenario", "ε", "Shortest episode", "first at", "its expected cost", "Cheapest attack", "first at"),
    *("Median", "Longest", "Greedy policy"),
)


def draw(report: Report) -> None:
    FIGURES.mkdir(exist_ok=True)
    for scenario in report.scenarios:
        for name, chart in run_charts(scenario).items():
            stem = f"{scenario.name}-{name}"
            write_whole(FIGURES / f"{stem}.png", chart_files(chart, stem)[f"{stem}.png"])


def tabulate(report: Report) -> None:
    rows = [HEADINGS, ("---", *["--:"] * (len(HEADINGS) - 1))]
    for scenario in report.scenarios:
        for run in scenario.runs:
            shortest = (run.shortest_length, run.first_shortest_episode, run.shortest_cost)
            figures = (*shortest, run.cost, run.first_best_episode, run.median_length, run.longest_length)
            greedy = POLICY_WORDS[run.policy.outcome] if run.policy.cost is None else number(run.policy.cost)
            rows.append((scenario.name, *map(number, (run.epsilon, *figures)), greedy))
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    [saved] = sys.argv[1:]
    results = read_report(saved)
    draw(results)
    tabulate(results)
