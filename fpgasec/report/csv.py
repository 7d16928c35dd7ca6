"""CSV: the table of costs, and the policies that runs end with. No cell is a spreadsheet's formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from fpgasec.report.verdicts import NOTHING_CHECKED, weak_secrets_sentence
from fpgasec.results.attack import situations
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.wording import printable

_Row = Sequence[str | float | None]


def render_csv(report: Report) -> str:
    """A row for each scenario's goal, and one for each secret alone."""
    return _written(
        "scenario,secret,goal,status,cost,lower_bound,required_cost,requirement,unit,note", _costs(report)
    )


def render_policy(report: Report) -> str:
    """A row for each state that a run's final greedy policy reaches from the start.

    A failed attempt changes nothing, so the policy meets no other states. A run's last row has no action, and
    its `outcome` says why.
    """
    columns = (
        "scenario,epsilon,step,loaded,controlled,tampered,carried,leaked,action,cost,success,outcome,acquired"
    )
    return _written(columns, _policies(report))


def _costs(report: Report) -> Iterator[_Row]:
    unit = report.structure.unit
    for each in report.scenarios:
        required: str | float | None = None
        if each.require:
            required = "unreachable" if each.require.minimum_cost is None else each.require.minimum_cost
        verdict = required, each.requirement, unit, " ".join(_notes(report, each))
        yield each.name, None, each.goal.text, each.status, each.cost, each.lower_bound, *verdict
        for cell in each.secrets:
            bounds = cell.status, cell.cost, cell.lower_bound
            yield each.name, cell.secret, f"leak {cell.secret}", *bounds, None, None, unit, None


def _notes(report: Report, scenario: ScenarioResult) -> Iterator[str]:
    if not report.requirements_checked:
        yield NOTHING_CHECKED
    if scenario.at_medians:
        yield "This holds at the medians of the uncertain numbers."
    if sentence := weak_secrets_sentence(scenario):
        yield sentence
    if scenario.require and scenario.require.line.because:
        yield f"Required because: {scenario.require.line.because}"


def _policies(report: Report) -> Iterator[_Row]:
    for scenario in report.scenarios:
        for run in scenario.runs:
            steps = run.policy.actions
            states = [scenario.start, *situations(report.structure, scenario.start, steps)]
            choices: list[_Row] = [(step.action, step.cost, step.success, None) for step in steps]
            choices.append((None, None, None, run.policy.outcome))
            for position, (state, choice) in enumerate(zip(states, choices, strict=True), start=1):
                carried = [f"{secret} in {slot}" for secret, slot in sorted(state.carried.items())]
                parts = state.loaded, state.controlled, sorted(state.tampered), carried, sorted(state.leaked)
                acquired = "; ".join(sorted(state.acquired))
                yield scenario.name, str(run.epsilon), position, *map("; ".join, parts), *choice, acquired


def _written(columns: str, rows: Iterable[_Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in (columns.split(","), *rows))
    return text.getvalue()


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else f"{value:.15g}"
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
