"""The report of `sensitivity`."""

import math
from collections.abc import Iterator, Sequence
from textwrap import shorten

from fpgasec.report.outline import Bar, Cell, Document, Part, Phrase, Row, Section, Table, Words
from fpgasec.report.phrases import amount, cost_words, headed, minimum_of, required, verdict_badge, with_unit
from fpgasec.report.studies import charts
from fpgasec.report.studies.phrases import caveats, proof, scenario_cost, study_document, with_verb
from fpgasec.results.studies import RuleSensitivity, ScenarioSensitivity, Sensitivity
from fpgasec.results.wording import number

_MOST_RULES = 20
_METHOD = (
    "One number changes at a time. Each is tried at half and at twice its value, and a ~ rule at its 5th and "
    "95th percentile. The slope is what the attack's cost gains for each 1 that the number gains."
)


def document(result: Sensitivity) -> Document:
    body = (Section(each.name, [*scenario_parts(result, each)]) for each in result.scenarios)
    conclusion = [*summary(result), Words(_METHOD, "note")]
    return study_document("Sensitivity", result, "Which guess matters most", conclusion, body)


def summary(result: Sensitivity) -> Iterator[Part]:
    """The smallest error in one guess that would break a requirement, and the smallest to mend one."""
    rules = [(scenario, rule) for scenario in result.scenarios for rule in scenario.rules]
    flips = [(scenario, rule) for scenario, rule in rules if rule.break_even is not None]
    for verdict in ("met", "violated"):
        names = [each.name for each in result.scenarios if each.requirement == verdict]
        if theirs := [(scenario, rule) for scenario, rule in flips if scenario.requirement == verdict]:
            yield _flip_sentence(*min(theirs, key=lambda flip: _error_needed(flip[1])))
        elif names and all(rule.break_even_proved for each, rule in rules if each.requirement == verdict):
            yield f"{with_verb(names, 'stay')} {verdict}, however wrong any one guess is."
    if not flips and any(rule.swing for _, rule in rules):
        scenario, rule = max(rules, key=lambda pair: pair[1].swing / (pair[0].cost or 1))
        yield _swing_sentence(scenario, rule, result.unit)
    elif not flips:
        yield "No one guess was found to move the cost of a cheapest attack."
    is_proved = all(each.proved for each in result.scenarios) and all(_is_proved(rule) for _, rule in rules)
    yield from caveats(result, is_proved)


def _error_needed(rule: RuleSensitivity) -> float:
    """By what factor the number must be wrong to flip the verdict."""
    low, high = sorted((rule.value, rule.break_even or 0.0))
    return 1.0 if low == high else high / low if low > 0 else math.inf


def _flip_sentence(scenario: ScenarioSensitivity, rule: RuleSensitivity) -> Phrase:
    assert rule.break_even is not None
    is_cost, flip = rule.rule.text.startswith("cost"), amount(rule.break_even, beside=rule.value)
    assumed, error = "its median" if rule.rule.uncertain else "assumed", ""
    if rule.value > 0 and rule.break_even > 0 and (ratio := rule.break_even / rule.value) != 1:
        change = f"{amount(abs(ratio - 1) * 100, beside=100)}% {'more' if ratio > 1 else 'less'} than"
        error = f", which is {f'{amount(ratio)} times as much as' if ratio >= 2 else change} {assumed}"
    error += "." if rule.break_even_proved else " (not proved)."
    guess, name = _guess(rule), scenario.name
    if scenario.requirement == "met":
        effect = f"{name} fails its requirement if this is {'below' if is_cost else 'above'} {flip}"
        return "The guess that matters most is ", guess, f". {effect}{error}"
    beyond = " or more" if is_cost else " or less" * (rule.break_even > 0)
    return f"{name} would meet its requirement if the number in ", guess, f" were {flip}{beyond}{error}"


def _swing_sentence(scenario: ScenarioSensitivity, rule: RuleSensitivity, unit: str | None) -> Phrase:
    low, high = (
        f"{with_unit(cost_words(end), unit)} at {amount(end.value)}" for end in (rule.low, rule.high)
    )
    effect = f". The cheapest attack in {scenario.name} is {low}, and {high}."
    return "The guess that moves a cost most is ", _guess(rule), effect


def _guess(rule: RuleSensitivity) -> Words:
    """The rule in short: a long list of names loses its middle."""
    text = rule.rule.text
    return Words(text if len(text) <= 80 else f"{shorten(text, 48, placeholder='')} … {text[-28:]}", "code")


def scenario_parts(result: Sensitivity, scenario: ScenarioSensitivity) -> Iterator[Part]:
    cost = with_unit(scenario_cost(scenario), result.unit)
    medians = ", with uncertain numbers at their medians" if scenario.at_medians else ""
    text = f"Cheapest attack: {cost} ({proof(scenario.proved).text}){medians}."
    badge = verdict_badge(scenario.requirement, scenario.at_medians)
    verdict = f"{text} Required: {required(scenario.require)}, which is ", badge, "."
    yield verdict if scenario.require else text
    if not scenario.rules:
        yield Words("It has no numeric rule.", "note")
        return
    yield from charts.tornado(scenario, result.unit)
    if moving := [rule for rule in scenario.rules if rule.swing]:
        yield _swings(scenario, moving, result.unit)
    nearest_flip_first = sorted(
        scenario.rules, key=lambda rule: (rule.break_even is None, _error_needed(rule))
    )
    yield Table([_figures(scenario, rule) for rule in nearest_flip_first], _MOST_RULES, "rule")


def _is_proved(rule: RuleSensitivity) -> bool:
    figures = rule.derivatives_proved and rule.range_proved and rule.break_even_proved
    return figures and rule.low.proved and rule.high.proved


def _swings(scenario: ScenarioSensitivity, rules: Sequence[RuleSensitivity], unit: str | None) -> Table:
    ends = [scenario, *(end for rule in rules for end in (rule.low, rule.high))]
    top, minimum = charts.largest(ends), minimum_of(scenario.require)
    bottom = min(top, *(end.floor for end in ends))

    def share(cost: float) -> float:
        return min(1.0, (cost - bottom) / (top - bottom)) if top > bottom else float(cost > top)

    rows: list[Row] = [
        {
            "Rule": Words(rule.rule.text, "code"),
            "Tried at": f"{amount(rule.low.value)} to {amount(rule.high.value)}",
            headed(">Cost from", unit): cost_words(rule.low, beside=minimum),
            ">Cost to": cost_words(rule.high, beside=minimum),
            "Proof": proof(rule.low.proved and rule.high.proved),
            "bar": Bar(
                share(min(rule.low.floor, rule.high.floor)),
                share(max(rule.low.ceiling, rule.high.ceiling)),
                share(scenario.ceiling),
            ),
        }
        for rule in rules
    ]
    return Table(rows, _MOST_RULES, "rule")


def _figures(scenario: ScenarioSensitivity, rule: RuleSensitivity) -> Row:
    median = Words(f" (median {amount(rule.value)})" if rule.rule.uncertain else "", "note")
    flip = "never" if rule.break_even is None else amount(rule.break_even, beside=rule.value)
    same = "Stays unreachable" if scenario.status == "unreachable" else "Same attack"
    return {
        "Rule": (Words(rule.rule.text, "code"), median),
        ">Verdict flips at": _marked(flip, rule.break_even_proved) if scenario.require else "",
        same: _marked(_range(rule), rule.range_proved),
        ">Slope": _marked(_slope(rule), rule.derivatives_proved),
        "Proof": proof(rule.break_even_proved and rule.range_proved and rule.derivatives_proved),
        "Line": rule.rule.place,
    }


def _marked(text: str, is_proved: bool) -> Cell:
    return text if is_proved else Words(f"{text}?", "warn")


def _slope(rule: RuleSensitivity) -> str:
    """The two sides differ only where attacks tie."""
    slopes = [number(each, 3) for each in (rule.left_derivative, rule.right_derivative) if each is not None]
    return "{} below, {} above".format(*slopes) if len(set(slopes)) == 2 else next(iter(slopes), "–")


def _range(rule: RuleSensitivity) -> str:
    low = amount(rule.range_low, beside=rule.value)
    if rule.range_high is None:
        return f"from {low} up"
    high = amount(rule.range_high, beside=rule.value)
    return f"only at {low}" if rule.range_low == rule.range_high else f"{low} to {high}"
