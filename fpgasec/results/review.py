"""The result of `review`: that of `solve`, with the studies and a register of the model's numbers."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from fpgasec.model.design import Design
from fpgasec.model.pricing import price, rules_in_force
from fpgasec.model.scenario import Rule, Scenario
from fpgasec.results.describe import is_default_priced, rules_that_set
from fpgasec.results.report import Report
from fpgasec.results.structure import Line, quote_rule
from fpgasec.results.studies import Hardening, Sensitivity, Sweep


class PricedRule(Struct, frozen=True, kw_only=True):
    """A `cost` or `success` rule, the scenarios in which it is in force, and the mitigation that holds it."""

    line: Line
    scenarios: tuple[str, ...]
    mitigation: str | None


class Unpriced(Struct, frozen=True, kw_only=True):
    """Actions that are open in just these scenarios at the default cost, which no rule states."""

    scenarios: tuple[str, ...]
    actions: tuple[str, ...]


class Register(Struct, frozen=True, kw_only=True):
    """Where each number comes from."""

    rules: tuple[PricedRule, ...]
    unpriced: tuple[Unpriced, ...]


class Review(Report, frozen=True, kw_only=True):
    """The results of `fpgasec review`.

    A study is null if it did not run. `shortfalls` says, by command, why one did not run or did not finish.
    There is a `sweep` only of scenarios with uncertain numbers. `hardened_sweep` has the chosen mitigations
    in place, and is of the requirements on which uncertain numbers then bear.
    """

    hardening: Hardening | None
    sensitivity: Sensitivity | None
    sweep: Sweep | None
    hardened_sweep: Sweep | None
    shortfalls: dict[str, str]
    register: Register


def describe_register(design: Design, scenarios: Sequence[Scenario]) -> Register:
    owners = {rule: mitigation.name for mitigation in design.mitigations for rule in mitigation.rules}
    in_force: defaultdict[Rule, list[str]] = defaultdict(list)
    at_default: defaultdict[int, list[str]] = defaultdict(list)
    actions = range(len(design.actions))
    for scenario in scenarios:
        rules = rules_in_force(design, scenario)
        prices, setters = price(design, rules), rules_that_set(rules, set(actions))
        for rule in rules:
            in_force[rule].append(scenario.name)
        for action in actions:
            if (
                prices.success[action]
                and not prices.denied[action]
                and is_default_priced(setters["cost", action])
            ):
                at_default[action].append(scenario.name)
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for action, names in sorted(at_default.items()):
        groups[tuple(names)].append(design.actions[action].name)
    return Register(
        rules=tuple(
            PricedRule(
                line=quote_rule(rule, whole=True),
                scenarios=tuple(in_force[rule]),
                mitigation=owners.get(rule),
            )
            for rule in dict.fromkeys([*in_force, *owners])
            if rule.verb in ("cost", "success")
        ),
        unpriced=tuple(Unpriced(scenarios=names, actions=tuple(each)) for names, each in groups.items()),
    )
