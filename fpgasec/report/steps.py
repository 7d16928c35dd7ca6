"""An attack's steps as a table that adds up: in brief for a terminal, and with their rules elsewhere."""

import math
from collections.abc import Callable, Iterator

from fpgasec.report.outline import Cell, Lines, Part, Phrase, Steps, Table, Words
from fpgasec.report.phrases import amount, headed, quoted
from fpgasec.results.attack import Step
from fpgasec.results.wording import number, percent

_DEFAULT_COST = "no rule prices this step, so it rests on the default cost of 1"
_MEDIAN = "the median of an uncertain number"


def brief_steps(part: Steps, unit: str | None) -> Iterator[Part]:
    """Success and expected cost get columns only where a step can fail."""
    cost = _rounding(part)
    rows: list[list[Cell]] = [
        [
            Words(str(position), "note"),
            (cost(step.cost), Words(_cost_mark(step), "warn")),
            (Words("~" * _is_median(step, "success"), "warn"), percent(step.success)),
            cost(step.expected_cost),
            Words(step.action, "code"),
            step.words,
        ]
        for position, step in enumerate(part.steps, start=1)
    ]
    table = Table([">#", ">Cost ", ">Success", ">Expected", "<Action", "<"], rows)
    total = Words(_total(part), "strong")
    in_all = Words(f"{unit} in all" if unit else "in all", "note")
    if any(step.success < 1 for step in part.steps):
        yield Table(table.columns, rows, total=["", "", "", total, in_all, ""])
    else:
        yield Table(table.columns, rows, total=["", (total, " "), "", "", in_all, ""]).keeping([0, 1, 4, 5])
    if any(step.default_priced for step in part.steps):
        yield Words("* ", "warn"), Words(_DEFAULT_COST, "note")
    if any(line.uncertain for step in part.steps for line in step.rules):
        yield Words("~ ", "warn"), Words(_MEDIAN, "note")


def full_steps(part: Steps, unit: str | None, most: int | None = None) -> Table:
    def figure(text: str, is_median: bool) -> Cell:
        return Lines([text, Words("median", "note")]) if is_median else text

    cost = _rounding(part)
    rows: list[list[Cell]] = [
        [
            str(position),
            Lines([step.words, Words(step.action, "code")]),
            figure(cost(step.cost), _is_median(step, "cost")),
            figure(percent(step.success), _is_median(step, "success")),
            cost(step.expected_cost),
            Lines(list(_setters(step))),
        ]
        for position, step in enumerate(part.steps, start=1)
    ]
    shown = math.fsum(float(cost(step.expected_cost).replace(",", "")) for step in part.steps)
    in_all = "In all" if math.isclose(shown, float(_total(part).replace(",", ""))) else "In all (rounded)"
    columns = [">#", "<Step", ">Cost of a try", ">Success", headed(">Expected cost", unit), "<Set by"]
    return Table(columns, rows, most, "step", ["", in_all, "", "", Words(_total(part), "strong"), ""])


def _rounding(part: Steps) -> Callable[[float], str]:
    """Where the total needs more digits to stay on its side of the requirement, so do the rows."""
    return amount if _total(part) == _total(Steps(part.steps)) else lambda cost: number(cost, 9)


def _total(part: Steps) -> str:
    return amount(math.fsum(step.expected_cost for step in part.steps), beside=part.beside)


def _cost_mark(step: Step) -> str:
    return "~" if _is_median(step, "cost") else "*" if step.default_priced else " "


def _is_median(step: Step, verb: str) -> bool:
    return any(line.uncertain for line in (step.cost_rules if verb == "cost" else step.success_rules))


def _setters(step: Step) -> Iterator[Phrase]:
    if step.default_priced:
        yield Words("default cost", "warn")
    yield from map(quoted, step.rules)
