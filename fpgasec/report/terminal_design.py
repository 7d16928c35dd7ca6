"""What the tool understood of a model: its parts, and each scenario's actions as they end up priced."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from fpgasec.model.design import Design
from fpgasec.model.pricing import Prices, price, rules_in_force
from fpgasec.model.scenario import Rule, Scenario
from fpgasec.report.console import Cell, aligned, headings, print_lines, styled, titled
from fpgasec.results.describe import rules_that_set
from fpgasec.results.explain import describe_require
from fpgasec.results.structure import Links, Module, Structure, describe_structure, module_names, quote
from fpgasec.results.wording import counted, number, percent

_DIGITS = 10


def print_design(console: Console, design: Design, scenarios: Iterable[Scenario]) -> None:
    structure = describe_structure(design)
    print_lines(console, [titled(design.name, design.title, "bold")])
    _section(console, "Slots", _slots(design, structure))
    _section(console, "Networks", map(_links, structure.networks))
    _section(console, "Side channels", map(_links, structure.side_channels))
    _section(console, "Events", _events(structure))
    _section(console, "Mitigations", _mitigations(design))
    for scenario in scenarios:
        rules = rules_in_force(design, scenario)
        print_lines(console, ["", titled(f"Scenario {scenario.name}", scenario.title, "bold cyan")])
        print_lines(console, _premises(design, scenario), indent=2)
        _section(console, "Rules, in the order that they act", _rules(rules), indent=2)
        _section(console, counted(len(design.actions), "action"), _actions(design, rules), indent=2)


def _section(console: Console, heading: str, lines: Iterable[Cell], indent: int = 0) -> None:
    if lines := list(lines):
        print_lines(console, ["", styled(heading, "bold")], indent)
        print_lines(console, lines, indent + 2)


def _slots(design: Design, structure: Structure) -> list[Text]:
    at_start = set(structure.events[design.start_event].modules)
    rows: dict[str, list[list[Cell]]] = {slot: [] for slot in structure.slots}
    for module in structure.modules:
        slot = "" if rows[module.slot] else module.slot
        rows[module.slot].append(
            [styled(slot, "cyan"), module.name, _traits(module, module.name in at_start)]
        )
    return aligned((row for group in rows.values() for row in group), "<<<")


def _traits(module: Module, at_start: bool) -> str:
    traits = (
        module.io and "io",
        "has a secret" if module.secret else "stateless",
        at_start and "loaded at the start",
        module.configures and f"configures {', '.join(module.configures)}",
        module.tags and f"tags {', '.join(module.tags)}",
    )
    return "; ".join(trait for trait in traits if trait)


def _links(network: Links) -> Text:
    arrows: dict[tuple[str, str], str] = {}
    for origin, end in network.links:
        if (end, origin) in arrows:
            arrows[end, origin] = "<->"
        else:
            arrows[origin, end] = "->"
    links = ", ".join(f"{origin} {arrow} {end}" for (origin, end), arrow in arrows.items())
    return Text.assemble(styled(network.name, "cyan"), styled(f"  {links}"))


def _events(structure: Structure) -> list[Text]:
    rows: list[list[Cell]] = []
    for event in structure.events:
        guard = f"; only by {' or '.join(event.only_by)}" if event.only_by else ""
        rows.append([styled(event.name, "cyan"), f"loads {', '.join(event.modules)}{guard}"])
    return aligned(rows, "<<")


def _mitigations(design: Design) -> Iterator[Text]:
    for mitigation in design.mitigations:
        name = f"{mitigation.name}, price {number(mitigation.price, _DIGITS)}"
        yield titled(name, mitigation.title, "cyan")
        yield from (Text.assemble("  ", line) for line in _rules(mitigation.rules))


def _premises(design: Design, scenario: Scenario) -> list[Text]:
    goal, requirement = scenario.goal, scenario.requirement
    quantifier = f"{goal.quantifier} of " if len(goal.targets) > 1 else ""
    targets = ", ".join(design.target_names(goal))
    applied = dict.fromkeys(design.mitigations[each.mitigation].name for each in scenario.applied)
    rows = {
        "goal": f"{goal.verb} {quantifier}{targets}{'' if goal.span else ' (the default)'}",
        "require": describe_require(requirement).line.text.removeprefix("require ") if requirement else "",
        "assume tampered": ", ".join(module_names(design, tuple(sorted(scenario.tampered)))),
        "apply": ", ".join(applied),
        "reward": number(scenario.reward, _DIGITS),
    }
    return aligned(([styled(label, "dim"), text] for label, text in rows.items() if text), "<<")


def _place(rule: Rule) -> str:
    return quote(rule.span, rule.text).place


def _rules(rules: Sequence[Rule]) -> list[Text]:
    rows: list[list[Cell]] = []
    for rule in rules:
        because = f'  "{rule.because}"' if rule.because else ""
        rows.append([styled(_place(rule), "dim"), f"{rule.text}{because}"])
    return aligned(rows, "<<") if rows else []


def _actions(design: Design, rules: Sequence[Rule]) -> list[Text]:
    prices = price(design, rules)
    setters = rules_that_set(rules, set(range(len(design.actions))))
    switches = {action: [rule] for rule in rules if rule.verb in ("deny", "allow") for action in rule.actions}
    places = {rule: _place(rule) for rule in rules}
    rows = [headings("Action", "Cost", "Success", "Expected", "Set by")]
    for index, action in enumerate(design.actions):
        causes = (*setters["cost", index], *setters["success", index], *switches.get(index, ()))
        set_by = ", ".join(f"{rule.verb} {places[rule]}" for rule in causes) or "default"
        rows.append([styled(action.name, "cyan"), *_figures(prices, index), styled(set_by, "dim")])
    return aligned(rows, "<>>><")


def _figures(prices: Prices, action: int) -> list[Cell]:
    cost, success = prices.cost[action], prices.success[action]
    expected: Cell
    if prices.denied[action] or not success:
        expected = styled("denied" if prices.denied[action] else "never", "red")
    else:
        expected = number(cost / success)
    return [number(cost, _DIGITS), percent(success) if success else "0%", expected]
