"""The verdicts of a report, the notices that qualify them, and the table of secrets."""

import math
from collections.abc import Iterator

from fpgasec.report.outline import Bullets, Lines, Part, Row, Section, Table, Words
from fpgasec.report.phrases import (
    INTERRUPTED,
    amount,
    cost_words,
    headed,
    minimum_of,
    required,
    verdict_badge,
    with_unit,
)
from fpgasec.results.report import Report, ScenarioResult, SecretResult
from fpgasec.results.wording import counted
from fpgasec.syntax.diagnostics import listed

NOTHING_CHECKED = (
    "Nothing was checked: no scenario here has a requirement. Add one, such as 'require cost >= 100'."
)
_UNPROVED = {"bounded": "not proved", "unknown": "no attack found"}
_MOST_SHORTFALLS = 5
_MOST_SECRETS = 12
_SCENARIOS_ABREAST = 6


def anchor_of(position: int) -> str:
    return f"scenario-{position + 1}"


def requirements_summary(report: Report) -> Iterator[Part]:
    """Which requirements fail and by how much, the furthest short first, in plain sentences."""
    total, unit = report.requirements_checked, report.structure.unit
    violated, undecided, met = (
        [each for each in report.scenarios if each.requirement == verdict]
        for verdict in ("violated", "undecided", "met")
    )
    if not total:
        yield Words(NOTHING_CHECKED, "warn")
    if violated:
        violated.sort(key=lambda each: each.ceiling / (minimum_of(each.require) or math.inf))
        count = f"{len(violated):,} of {counted(total, 'requirement')}"
        yield Words(f"{count} fail{'s' * (len(violated) == 1)}:", "bad")
        yield Bullets([_shortfall(each, unit) for each in violated], _MOST_SHORTFALLS, "failure")
    if names := [each.name for each in undecided]:
        yield Words(f"Not decided within the limits: {listed(names)}.", "warn")
    if met and len(met) == total:
        claim = f"All {total:,} requirements hold" if total > 1 else "The requirement holds"
        if any(each.at_medians for each in met):
            yield Words(f"{claim} at the medians of the uncertain numbers.", "warn")
        else:
            yield Words(f"{claim} (proved).", "good")


def _shortfall(scenario: ScenarioResult, unit: str | None) -> str:
    minimum, because = minimum_of(scenario.require), scenario.require and scenario.require.line.because
    name = f"{scenario.name} ({because})" if because else scenario.name
    cost = with_unit(amount(scenario.ceiling, beside=minimum), unit)
    # The attack in hand is enough to fail, so only its own uncertain numbers can soften that.
    cost += " at the medians" * any(line.uncertain for step in scenario.actions for line in step.rules)
    if minimum is None:
        return f"{name}: the goal must be unreachable, but an attack reaches it for {cost}."
    short = f"{amount(minimum - scenario.ceiling)}{'' if scenario.proved else ' or more'}"
    wanted = amount(minimum, beside=minimum)
    return f"{name}: an attack costs {cost}, which is {short} short of the {wanted} required."


def verdicts_section(report: Report) -> Section:
    summary = requirements_summary(report) if report.requirements_checked else ()
    parts = [*summary, verdicts_table(report), *notices(report)]
    return Section("Verdicts", parts, "conclusion", anchor="verdicts")


def verdicts_table(report: Report) -> Table:
    cost = headed(">Cheapest attack", report.structure.unit)
    rows: list[Row] = [
        {
            "Scenario": Lines(
                [Words(each.name, link=f"#{anchor_of(position)}"), Words(each.goal.text, "note")]
            ),
            cost: Words(cost_words(each, beside=minimum_of(each.require)), "strong"),
            "Proof": Words("proved") if each.proved else Words(_UNPROVED[each.status], "warn"),
            "Requirement": Words(required(each.require), "code"),
            ">Margin": _margin(each),
            "Verdict": verdict_badge(each.requirement, each.at_medians),
        }
        for position, each in enumerate(report.scenarios)
    ]
    return Table(rows)


def _margin(scenario: ScenarioResult) -> str:
    if (margin := scenario.margin) is None:
        return ""
    signed = f"{'+' if margin > 0 else '-' if margin else ''}{amount(abs(margin))}"
    return signed if scenario.proved else f"{signed} or {'less' if margin < 0 else 'more'}"


def notices(report: Report) -> Iterator[Words]:
    """What a reader must know so as not to take the verdicts for more than they are."""
    if not report.requirements_checked:
        yield Words(NOTHING_CHECKED, "warn")
    if names := [each.name for each in report.scenarios if each.at_medians and each.requirement == "met"]:
        yield Words(
            f"{listed(names)}: the requirement holds at the medians of the uncertain (~) numbers, and may "
            "fail at others. 'fpgasec sweep' says how often.",
            "warn",
        )
    for scenario in report.scenarios:
        if sentence := weak_secrets_sentence(scenario):
            yield Words(f"{scenario.name}: {sentence}", "warn")
    if report.interrupted:
        yield INTERRUPTED
    elif undecided := [each.name for each in report.scenarios if each.requirement == "undecided"]:
        yield Words(f"A longer --time-limit or more --memory may decide {listed(undecided)}.", "warn")


def weak_secrets_sentence(scenario: ScenarioResult) -> str:
    """Empty when no secret is known to leak for less than is required, and none may."""
    minimum, costs = minimum_of(scenario.require), {cell.secret: cell.ceiling for cell in scenario.secrets}
    own = set(scenario.goal.targets)
    weak = [f"{secret} ({amount(costs[secret], beside=minimum)})" for secret in scenario.weak_secrets]
    unsettled = sorted(scenario.unsettled_secrets, key=lambda secret: secret not in own)
    if not weak and not unsettled:
        return ""
    for_less = "" if minimum is None else " for less"
    text = "The requirement holds for the goal as a whole"
    if weak:
        text += f", but {listed(weak)} can {'each ' * (len(weak) > 1)}be leaked alone{for_less}"
    if unsettled:
        count = f"{len(unsettled):,} of {counted(len(costs), 'secret')} {'are' if unsettled[1:] else 'is'}"
        text += f". {count} not settled, and may leak alone{for_less}: {listed(unsettled, most=4)}"
    return f"{text}."


def secrets_sections(report: Report) -> Iterator[Section]:
    """None when no scenario got as far as its table."""
    columns = [{cell.secret: cell for cell in scenario.secrets} for scenario in report.scenarios]
    if not any(columns):
        return
    weakness = {name: min(_weakness(each.get(name)) for each in columns) for name in report.structure.secrets}
    secrets, unit = sorted(weakness, key=weakness.__getitem__), report.structure.unit
    lead = f"The cheapest way to leak each secret{f', in {unit}' if unit else ''}, the weakest first."
    parts: list[Part] = [Words(lead, "note")]
    costs = [(f">{scenario.name}", _cells(scenario)) for scenario in report.scenarios]
    for first in range(0, len(costs), _SCENARIOS_ABREAST):
        abreast = costs[first : first + _SCENARIOS_ABREAST]
        rows: list[Row] = [
            {"Secret": secret, **{heading: cells.get(secret, "unknown") for heading, cells in abreast}}
            for secret in secrets
        ]
        parts.append(Table(rows, _MOST_SECRETS, "secret"))
    if unproved := sum(not cell.proved for column in columns for cell in column.values()):
        count = f"{counted(unproved, 'cell')} {'are' if unproved > 1 else 'is'} only bounds"
        parts.append(Words(f"{count}; --each-secret or a longer --time-limit may prove them.", "note"))
    yield Section("Each secret alone", parts, anchor="secrets")


def _weakness(cell: SecretResult | None) -> tuple[int, float]:
    """Secrets with an attack come first, the cheapest on top."""
    if cell is None or cell.lower_bound is None:
        return 2, 0.0
    return (1, cell.lower_bound) if cell.cost is None else (0, cell.cost)


def _cells(scenario: ScenarioResult) -> dict[str, Words]:
    weak, minimum = set(scenario.weak_secrets), minimum_of(scenario.require)
    return {
        cell.secret: Words(cost_words(cell, beside=minimum), "warn" if cell.secret in weak else "")
        for cell in scenario.secrets
    }
