"""Costs, verdicts and quoted lines, in the same words in every report."""

import math
from decimal import ROUND_FLOOR, Context, Decimal
from functools import lru_cache

from fpgasec.model.scenario import is_below
from fpgasec.report.outline import VERDICT_TONES, Words
from fpgasec.results.report import Bounds, Require, ScenarioResult, Verdict
from fpgasec.results.structure import Line
from fpgasec.results.wording import number

INTERRUPTED = Words("Interrupted: this is what was known at that moment.", "warn")
_DIGITS, _MOST_DIGITS = 3, 12


@lru_cache(maxsize=1024)  # A large table of secrets repeats a few costs.
def amount(value: float, *, beside: float | None = None, is_floor: bool = False) -> str:
    """A cost to three digits, or to four if that is exact. The whole part is never rounded.

    It gets more digits where it would otherwise seem to reach, or cross, the figure `beside` it. A lower
    bound, which `is_floor`, is never rounded up.
    """
    if beside is not None and _side(value, beside) == 0:
        return number(beside, _MOST_DIGITS)
    for digits in range(_DIGITS + (_side(value, float(f"{value:.4g}")) == 0), _MOST_DIGITS):
        text = number(_rounded_down(value, digits) if is_floor else value, digits)
        if beside is None or _side(float(text.replace(",", "")), beside) == _side(value, beside):
            return text
    return number(value, _MOST_DIGITS)


def _side(value: float, other: float) -> int:
    return is_below(other, value) - is_below(value, other)


def _rounded_down(bound: float, digits: int) -> float:
    """The noise of floating point is rounded off first."""
    precision = max(digits, int(math.log10(bound)) + 1 if 1 <= bound < 1e15 else 0)
    return float(Context(precision, ROUND_FLOOR).plus(Decimal(f"{bound:.12g}")))


def cost_words(bounds: Bounds, *, beside: float | None = None) -> str:
    """A proved cost, or the range that holds it."""
    if bounds.lower_bound is None:
        return "unreachable"
    if bounds.proved:
        return amount(bounds.ceiling, beside=beside)
    floor = amount(bounds.lower_bound, beside=beside, is_floor=True)
    if bounds.cost is None:
        return f"at least {floor}" if bounds.lower_bound else "unknown"
    return f"{floor} to {amount(bounds.cost, beside=beside)}"


def with_unit(cost: str, unit: str | None) -> str:
    """Words such as "unreachable" get no unit."""
    return f"{cost} {unit}" if unit and cost[-1:].isdigit() else cost


def headed(heading: str, unit: str | None) -> str:
    """The heading of a column or an axis of costs."""
    return f"{heading} ({unit})" if unit else heading


def minimum_of(require: Require | None) -> float | None:
    return require.minimum_cost if require else None


def required(require: Require | None) -> str:
    return require.line.text.removeprefix("require ") if require else ""


def verdict_badge(verdict: Verdict | None, at_medians: bool = False) -> Words:
    if verdict == "met" and at_medians:
        return Words("met at the medians", "warn")
    return Words(verdict or "", VERDICT_TONES[verdict])


def quoted(line: Line, origin: str | None = None) -> tuple[str | Words, ...]:
    """A line of the model, with its place or another `origin`, and its reason."""
    because = (" ", Words(line.because, "quote")) if line.because else ()
    return Words(line.text, "code"), " ", Words(f"({origin or line.place})", "note"), *because


def outcome_sentence(scenario: ScenarioResult, unit: str | None) -> str:
    goal = scenario.goal.text
    cost = with_unit(cost_words(scenario, beside=minimum_of(scenario.require)), unit)
    cost += " at the medians of the uncertain numbers" * scenario.at_medians
    if scenario.status == "unreachable":
        return f"No attack can {goal} (proved)."
    if scenario.status == "unknown":
        floor = f" Any would cost {cost}." if scenario.lower_bound else ""
        return f"No attack to {goal} was found, and none is ruled out.{floor}"
    if not scenario.actions:
        return f"The goal, to {goal}, holds at the start."
    if scenario.status == "optimal":
        return f"The cheapest attack to {goal} costs {cost} (proved)."
    return f"The cheapest attack to {goal} costs {cost}; the best one found is not proved cheapest."
