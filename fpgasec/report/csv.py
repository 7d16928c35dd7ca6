"""The table of costs as CSV: a row for each scenario's goal, and one for each secret alone."""

import csv
import io

from fpgasec.report.verdicts import NOTHING_CHECKED, weak_secrets_sentence
from fpgasec.results.report import Bounds, Report, ScenarioResult
from fpgasec.results.wording import printable

_COLUMNS = (
    "scenario",
    "secret",
    "goal",
    "status",
    "cost",
    "lower_bound",
    "required_cost",
    "requirement",
    "unit",
    "note",
)


def render_csv(report: Report) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    unit = inert(report.structure.unit or "")
    for scenario in report.scenarios:
        name, required = inert(scenario.name), ""
        if scenario.require:
            minimum = scenario.require.minimum_cost
            required = "unreachable" if minimum is None else _number(minimum)
        writer.writerow(
            [
                name,
                "",
                inert(scenario.goal.text),
                *_bounds(scenario),
                required,
                scenario.requirement,
                unit,
                inert(_note(report, scenario)),
            ]
        )
        writer.writerows(
            [name, inert(cell.secret), inert(f"leak {cell.secret}"), *_bounds(cell), "", "", unit, ""]
            for cell in scenario.secrets
        )
    return text.getvalue()


def _note(report: Report, scenario: ScenarioResult) -> str:
    notes = (
        not report.requirements_checked and NOTHING_CHECKED,
        scenario.at_medians and "This holds at the medians of the uncertain numbers.",
        weak_secrets_sentence(scenario),
        scenario.require
        and scenario.require.line.because
        and f"Required because: {scenario.require.line.because}",
    )
    return " ".join(note for note in notes if isinstance(note, str) and note)


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _bounds(bounds: Bounds) -> list[str]:
    return [bounds.status, _number(bounds.cost), _number(bounds.lower_bound)]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.15g}"
