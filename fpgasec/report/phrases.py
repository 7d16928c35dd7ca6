"""What the terminal, Markdown and SARIF all say about a result, in the same words."""

import math
from decimal import ROUND_FLOOR, Context, Decimal

from fpgasec.model.scenario import is_below
from fpgasec.results.attack import Spread
from fpgasec.results.report import Alternative, Assumption, Bounds, Report, ScenarioResult, SecretResult
from fpgasec.results.wording import number, percent
from fpgasec.syntax.diagnostics import listed

PROOF_WORDS = {
    "optimal": "proved",
    "unreachable": "proved",
    "bounded": "not proved",
    "unknown": "no attack found",
}
NO_MORE_ALTERNATIVES = "No other attack really differs (proved)."
DEFAULT_PRICE = "no rule prices this step, so it rests on the default cost of 1"


def cost_words(bounds: Bounds, digits: int = 6) -> str:
    """A proved cost, or the range that holds it."""
    if bounds.lower_bound is None:
        return "unreachable"
    if bounds.cost is None:
        return f"at least {_floor(bounds.lower_bound, digits)}" if bounds.lower_bound else "unknown"
    cost = number(bounds.cost, digits)
    return cost if bounds.proved else f"{_floor(bounds.lower_bound, digits)} to {cost}"


def _floor(bound: float, digits: int) -> str:
    """A bound is never rounded up, but for the noise of floating point."""
    precision = max(digits, int(math.log10(bound)) + 1 if 1 <= bound < 1e15 else 0)
    return number(float(Context(precision, ROUND_FLOOR).plus(Decimal(f"{bound:.12g}"))), digits)


def digits_to_tell_apart(first: float | None, second: float | None) -> int:
    """So that a cost of 99.9999999 is not shown as 100 beside a violated requirement of 100."""
    if first is None or second is None or not (is_below(first, second) or is_below(second, first)):
        return 6
    return next((digits for digits in range(6, 12) if number(first, digits) != number(second, digits)), 12)


def scenario_cost(scenario: ScenarioResult) -> str:
    minimum = scenario.require.minimum_cost if scenario.require else None
    return cost_words(scenario, digits_to_tell_apart(scenario.cost, minimum))


def required(scenario: ScenarioResult) -> str:
    return scenario.require.line.text.removeprefix("require ") if scenario.require else ""


def margin_words(scenario: ScenarioResult) -> str:
    if (margin := scenario.margin) is None:
        return ""
    signed = f"{'+' if margin > 0 else ''}{number(margin)}"
    return signed if scenario.proved else f"{signed} or {'less' if margin < 0 else 'more'}"


def outcome_sentence(scenario: ScenarioResult) -> str:
    goal, cost = scenario.goal.text, scenario_cost(scenario)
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


def spread_sentence(spread: Spread) -> str:
    if spread.first_time == 1:
        return "No step can fail."
    about = "" if spread.exact else "about "
    return (
        f"Chance that it works first time: {percent(spread.first_time)}. Paid at the 10th, 50th and 90th "
        f"percentile: {about}{number(spread.p10)} / {number(spread.p50)} / {number(spread.p90)}."
    )


def weak_secrets_sentence(scenario: ScenarioResult) -> str:
    costs = {cell.secret: cell.cost or 0.0 for cell in scenario.secrets}
    weak = listed([f"{secret} ({number(costs[secret])})" for secret in scenario.weak_secrets])
    each = "each " if len(scenario.weak_secrets) > 1 else ""
    return (
        f"The requirement holds for the goal as a whole, but {weak} can {each}be leaked alone"
        f"{' for less' if scenario.require and scenario.require.minimum_cost is not None else ''}."
    )


def origin_words(assumption: Assumption) -> str:
    within = assumption.mitigation and assumption.kind != "apply"
    return f"{assumption.line.place}{f', mitigation {assumption.mitigation}' if within else ''}"


def secrets_table(report: Report) -> dict[str, list[SecretResult | None]]:
    """By secret, a cell for each scenario. It is empty when no scenario got as far as its table."""
    columns = [{cell.secret: cell for cell in scenario.secrets} for scenario in report.scenarios]
    secrets = report.structure.secrets if any(columns) else ()
    return {secret: [column.get(secret) for column in columns] for secret in secrets}


def bounds_note(table: dict[str, list[SecretResult | None]]) -> str:
    if all(cell.proved for row in table.values() for cell in row if cell):
        return ""
    return "Some cells are only bounds; --each-secret gives the table the full time limit."


def alternative_heading(position: int, alternative: Alternative) -> str:
    proof = "proved" if alternative.proved else "not proved"
    return f"Alternative {position} costs {number(alternative.cost)} ({proof} next cheapest)"
