"""An attack's steps as a table that adds up: in brief for a terminal, and with their rules elsewhere."""

import math
from collections.abc import Callable, Iterable, Iterator

from fpgasec.report.outline import Cell, Lines, Part, Row, Steps, Table, Words
from fpgasec.report.phrases import amount, headed, quoted
from fpgasec.results.attack import cost_of
from fpgasec.results.structure import Line
from fpgasec.results.wording import number, percent

_DEFAULT_COST = "no rule prices this step, so it rests on the default cost of 1"
_MEDIAN = "the median of an uncertain number"


def brief_steps(part: Steps) -> Iterator[Part]:
    """Success and expected cost get columns only where a step can fail."""
    (cost, total), can_fail = _rounding(part), any(step.success < 1 for step in part.steps)
    rows: list[Row] = []
    for position, step in enumerate(part.steps, start=1):
        mark = "~" if _is_median(step.cost_rules) else "*" if step.default_priced else " "
        success = Words("~" * _is_median(step.success_rules), "warn"), percent(step.success)
        rows.append(
            {
                ">#": Words(str(position), "note"),
                ">Cost ": (cost(step.cost), Words(mark, "warn")),
                ">Success": success if can_fail else "",
                ">Expected": cost(step.expected_cost) if can_fail else "",
                "Action": Words(step.action, "code"),
                "": step.words,
            }
        )
    figure, in_all = Words(total, "strong"), Words(f"{part.unit} in all" if part.unit else "in all", "note")
    yield Table(
        rows, total={">Cost ": "" if can_fail else (figure, " "), ">Expected": figure, "Action": in_all}
    )
    if any(step.default_priced for step in part.steps):
        yield Words("* ", "warn"), Words(_DEFAULT_COST, "note")
    if any(_is_median(step.rules) for step in part.steps):
        yield Words("~ ", "warn"), Words(_MEDIAN, "note")


def full_steps(part: Steps, most: int | None = None) -> Table:
    def figure(text: str, rules: Iterable[Line]) -> Cell:
        return Lines([text, Words("median", "note")]) if _is_median(rules) else text

    (cost, total), expected = _rounding(part), headed(">Expected cost", part.unit)
    rows: list[Row] = [
        {
            ">#": str(position),
            "Step": Lines([step.words, Words(step.action, "code")]),
            ">Cost of a try": figure(cost(step.cost), step.cost_rules),
            ">Success": figure(percent(step.success), step.success_rules),
            expected: cost(step.expected_cost),
            "Set by": Lines(
                [*[Words("default cost", "warn")] * step.default_priced, *map(quoted, step.rules)]
            ),
        }
        for position, step in enumerate(part.steps, start=1)
    ]
    shown = math.fsum(float(cost(step.expected_cost).replace(",", "")) for step in part.steps)
    in_all = "In all" if math.isclose(shown, float(total.replace(",", ""))) else "In all (rounded)"
    return Table(rows, most, "step", {"Step": in_all, expected: Words(total, "strong")})


def _rounding(part: Steps) -> tuple[Callable[[float], str], str]:
    """How to show a row's cost, and the total. Where that needs more digits than usual, so do the rows."""
    cost = cost_of(part.steps)
    total = amount(cost, beside=part.beside)
    return amount if total == amount(cost) else lambda cost: number(cost, 9), total


def _is_median(rules: Iterable[Line]) -> bool:
    return any(line.uncertain for line in rules)
