"""The outline of `sensitivity`."""

from collections.abc import Iterator, Sequence

from fpgasec.report.phrases import cost_words, digits_to_tell_apart
from fpgasec.report.studies.charts import tornado
from fpgasec.report.studies.outline import (
    VERDICT_TONES,
    Bar,
    Cell,
    Heading,
    Part,
    Table,
    Words,
    caveats,
    cost_of,
    largest,
    proof,
    required,
)
from fpgasec.results.studies import RuleSensitivity, ScenarioSensitivity, Sensitivity
from fpgasec.results.wording import counted, number

_ALWAYS_SHOWN = 20
_LEGEND = (
    "One number changes at a time. Left and right are the cheapest cost's derivatives. The tornado halves "
    "and doubles each number, or takes a ~ rule from its 5th to its 95th percentile."
)


def outline(result: Sensitivity) -> Iterator[Part]:
    yield Words(_LEGEND, "note")
    for scenario in result.scenarios:
        yield Heading(scenario.name)
        yield _summary(scenario)
        if scenario.rules:
            yield from tornado(scenario, None)
            yield from _tables(scenario)
        else:
            yield Words("It has no numeric rule.", "note")
    yield from caveats(
        result, all(each.proved and all(map(_is_proved, each.rules)) for each in result.scenarios)
    )


def _tables(scenario: ScenarioSensitivity) -> Iterator[Part]:
    """Of many rules, those that move nothing get no bar and, if nothing is proved of them, no row."""
    moving = [rule for at, rule in enumerate(scenario.rules) if at < _ALWAYS_SHOWN or _moves(rule)]
    yield _tornado(scenario, moving)
    if idle := len(scenario.rules) - len(moving):
        yield Words(f"No swing was found for {counted(idle, 'more rule')}; --json has them all.", "note")
    yield _figures(scenario, scenario.rules if scenario.proved else moving)


def _moves(rule: RuleSensitivity) -> bool:
    slopes = rule.left_derivative or rule.right_derivative
    return bool(slopes) or rule.low.cost != rule.high.cost or rule.break_even is not None


def _is_proved(rule: RuleSensitivity) -> bool:
    return all(
        (
            rule.derivatives_proved,
            rule.range_proved,
            rule.break_even_proved,
            rule.low.proved,
            rule.high.proved,
        )
    )


def _summary(scenario: ScenarioSensitivity) -> Words:
    text = f"Cheapest attack: {cost_of(scenario)} ({proof(scenario.proved).text})."
    if scenario.requirement:
        text += f" Required: {required(scenario)}, which is {scenario.requirement}."
    return Words(text, VERDICT_TONES[scenario.requirement])


def _tornado(scenario: ScenarioSensitivity, rules: Sequence[RuleSensitivity]) -> Table:
    ends = [scenario, *(end for rule in rules for end in (rule.low, rule.high))]
    top = largest(ends)
    bottom = min(top, *(end.floor for end in ends))

    def share(cost: float) -> float:
        return min(1.0, (cost - bottom) / (top - bottom)) if top > bottom else float(cost > top)

    rows: list[list[Cell]] = [
        [
            Words(rule.rule.text, "code"),
            f"{number(rule.low.value, 4)} to {number(rule.high.value, 4)}",
            cost_words(rule.low),
            cost_words(rule.high),
            proof(rule.low.proved and rule.high.proved),
            Bar(
                share(min(rule.low.floor, rule.high.floor)),
                share(max(rule.low.ceiling, rule.high.ceiling)),
                share(scenario.ceiling),
            ),
        ]
        for rule in rules
    ]
    return Table(["<Rule", "<Swing", ">Cost from", ">to", "<", "<"], rows)


def _figures(scenario: ScenarioSensitivity, rules: Sequence[RuleSensitivity]) -> Table:
    rows: list[list[Cell]] = [
        [
            Words(rule.rule.text, "code"),
            _marked(_slope(rule.left_derivative), rule.derivatives_proved),
            _marked(_slope(rule.right_derivative), rule.derivatives_proved),
            _marked(_range(rule), rule.range_proved),
            *([_marked(_flip(rule), rule.break_even_proved)] if scenario.require else []),
            proof(rule.derivatives_proved and rule.range_proved and rule.break_even_proved),
            Words(rule.rule.place, "note"),
        ]
        for rule in rules
    ]
    same = "<Stays unreachable" if scenario.status == "unreachable" else "<Same attack"
    return Table(
        ["<Rule", ">Left", ">Right", same, *([">Verdict flips at"] if scenario.require else []), "<", "<"],
        rows,
    )


def _marked(text: str, is_proved: bool) -> Cell:
    return text if is_proved else Words(f"{text}?", "warn")


def _slope(derivative: float | None) -> str:
    return "–" if derivative is None else number(derivative)


def _range(rule: RuleSensitivity) -> str:
    low = number(rule.range_low)
    if rule.range_high is None:
        return f"from {low} up"
    return f"only at {low}" if rule.range_low == rule.range_high else f"{low} to {number(rule.range_high)}"


def _flip(rule: RuleSensitivity) -> str:
    if rule.break_even is None:
        return "never"
    return number(rule.break_even, digits_to_tell_apart(rule.break_even, rule.value))
