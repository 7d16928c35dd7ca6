"""What a sweep varies: draws of the `~` rules, or a grid of `--vary` options."""

import itertools
import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fpgasec.errors import refusal
from fpgasec.model.design import Design
from fpgasec.model.distributions import quantile
from fpgasec.model.fragments import parse_rule
from fpgasec.model.price_checks import check_prices
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Rule, Scenario

MOST_SAMPLES = 100_000
_EXAMPLE = "'success tamper_bitstream = 0.001, 0.01, 0.2'"
_ONE_NUMBER_OR_SEVERAL = re.compile(r"-?(\d+,\d+|\d{1,3}(,\d{3})+(\.\d+)?)%?")


@dataclass(frozen=True, slots=True)
class Draws:
    """The value of some rules in each of so many draws. `added` rules follow each scenario's own."""

    size: int
    values: dict[Rule, list[float]]
    added: tuple[Rule, ...] = ()

    def rules(self, design: Design, scenario: Scenario) -> list[Rule]:
        return rules_in_force(design, replace(scenario, rules=scenario.rules + self.added))


def sample(design: Design, scenarios: Sequence[Scenario], samples: int, seed: int) -> Draws:
    """Each rule has a stream of its own, so a draw depends neither on `samples` nor on `scenarios`."""
    if not 1 <= samples <= MOST_SAMPLES:
        raise refusal(f"the number of samples must be from 1 to {MOST_SAMPLES:,}, not {samples}")
    if not 0 <= seed < 2**63:
        raise refusal(f"the seed must be from 0 to {2**63 - 1}")
    uncertain = dict.fromkeys(rule for each in design.scenarios for rule in each.rules if rule.distribution)
    wanted = {rule for scenario in scenarios for rule in scenario.rules}
    values = {}
    for ordinal, rule in enumerate(uncertain):
        if rule in wanted and rule.distribution:
            stream = random.Random(f"{seed} {ordinal}")
            values[rule] = [quantile(rule.distribution, stream.random()) for _ in range(samples)]
    return Draws(samples, values)


def grid(design: Design, scenarios: Sequence[Scenario], options: Sequence[str]) -> Draws:
    """Every combination of the options' values. The last option changes fastest."""
    split = [_split(option) for option in options]
    if (size := math.prod(len(values) for _, values in split)) > MOST_SAMPLES:
        raise refusal(f"the grid has {size:,} cells, which is over the limit of {MOST_SAMPLES:,}")
    axes = dict(_axis(design, head, values) for head, values in split)
    _refuse_overrides(list(axes))
    columns = zip(*itertools.product(*axes.values()), strict=True)
    draws = Draws(size, dict(zip(axes, map(list, columns), strict=True)), tuple(axes))
    medians = {rule: rule.value for each in scenarios for rule in each.rules if rule.distribution}
    for scenario in scenarios:
        rules = draws.rules(design, scenario)
        # A price is monotone in each number, so its extremes are at the corners.
        for corner in itertools.product(*(sorted({min(values), max(values)}) for values in axes.values())):
            check_prices(design, scenario, rules, medians | dict(zip(axes, corner, strict=True)))
    return draws


def _split(option: str) -> tuple[str, list[str]]:
    head, equals, tail = option.partition("=")
    values = [value.strip() for value in tail.strip().removesuffix(",").split(",")]
    if not equals or not all(values):
        raise refusal(f"--vary takes a rule with values, such as {_EXAMPLE}, not '{option}'")
    for word in (each.strip(",") for each in tail.split()):
        if _ONE_NUMBER_OR_SEVERAL.fullmatch(word):
            raise refusal(
                f"in --vary, '{word}' could be one number or several; put a space after each comma "
                "between values, and write one number as 1_000 or 0.7"
            )
    return head.strip() + ("=" if head.endswith(("*", "+")) else " ="), values


def _axis(design: Design, head: str, values: Sequence[str]) -> tuple[Rule, list[float]]:
    rules = [parse_rule(design, f"{head} {value}", "--vary") for value in values]
    return replace(rules[0], text=head.removesuffix(" =")), [rule.value for rule in rules]


def _refuse_overrides(rules: Sequence[Rule]) -> None:
    for rule, later in itertools.combinations(rules, 2):
        if (later.verb, later.operator) == (rule.verb, "=") and set(rule.actions) <= set(later.actions):
            raise refusal(f"--vary '{rule.text}' has no effect: --vary '{later.text}' overrides it")
