"""What the tool understood of a model: its parts, and each scenario's actions as they end up priced."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fpgasec.mdp.ground import ground, guards_under
from fpgasec.model.design import Design
from fpgasec.model.pricing import price, rules_in_force
from fpgasec.model.scenario import Cut, Mitigation, Need, Rule, Scenario, conditions_in_force
from fpgasec.report.outline import Bullets, Document, Part, Phrase, Row, Section, Table, Words
from fpgasec.report.phrases import headed
from fpgasec.results.describe import rules_that_set
from fpgasec.results.explain import describe_require
from fpgasec.results.structure import Links, Module, Structure, describe_structure, module_names, quote
from fpgasec.results.wording import counted, number, percent

_DIGITS = 10


def design_document(design: Design, scenarios: Iterable[Scenario]) -> Document:
    structure = describe_structure(design)
    shared = {secret: holders for secret, holders in structure.holders.items() if holders != (secret,)}
    lists: dict[str, list[Phrase]] = {
        "Secrets": [_named(secret, f"held by {', '.join(holders)}") for secret, holders in shared.items()],
        "Networks": [*map(_links, structure.networks)],
        "Side channels": [*map(_links, structure.side_channels)],
        "Residues": [*map(_links, structure.residues)],
        "Events": [*_events(structure)],
        "Capabilities": [_named(name, title or "") for name, title in structure.capabilities.items()],
        "The importer could not tell": [doubt.text for doubt in structure.doubts],
    }
    parts = [
        Section("Slots", [_slots(design, structure)]),
        *(Section(title, [Bullets(items)]) for title, items in lists.items() if items),
        *map(_mitigation, design.mitigations),
        *(
            Section(f"Scenario {each.name}", [*_scenario(design, each)], aside=each.title)
            for each in scenarios
        ),
    ]
    return Document("Model", design.name, design.title, parts)


def _named(name: str, text: str) -> Phrase:
    return Words(name, "code"), f"  {text}" if text else ""


def _slots(design: Design, structure: Structure) -> Table:
    at_start = set(structure.events[design.start_event].modules)
    rows: dict[str, list[Row]] = {slot: [] for slot in structure.slots}
    for module in structure.modules:
        tags = ", ".join(structure.slot_tags.get(module.slot, ()))
        slot = "" if rows[module.slot] else _named(module.slot, tags and f"tags {tags}")
        rows[module.slot].append({"Slot": slot, "Module": module.name, "": _traits(module, at_start)})
    return Table([row for group in rows.values() for row in group])


def _traits(module: Module, at_start: set[str]) -> str:
    traits = (
        module.io and "io",
        "has a secret" if module.secret else "stateless",
        module.relays and "relays",
        module.name in at_start and "loaded at the start",
        module.configures and f"configures {', '.join(module.configures)}",
        module.tags and f"tags {', '.join(module.tags)}",
    )
    return "; ".join(trait for trait in traits if trait)


def _links(network: Links) -> Phrase:
    arrows: dict[tuple[str, str], str] = {}
    for origin, end in network.links:
        if (end, origin) in arrows:
            arrows[end, origin] = "<->"
        else:
            arrows[origin, end] = "->"
    links = ", ".join(f"{origin} {arrow} {end}" for (origin, end), arrow in arrows.items())
    return _named(network.name, links + (f"; tags {', '.join(network.tags)}" if network.tags else ""))


def _events(structure: Structure) -> Iterator[Phrase]:
    loads: dict[tuple[str, bool, tuple[str, ...]], list[str]] = {}
    for event in structure.events:
        loads.setdefault((event.name, event.each, event.only_by), []).extend(event.modules)
    for (name, each, only_by), modules in loads.items():
        guard = f"; only by {' or '.join(only_by)}" if only_by else ""
        yield _named(name, f"loads {'any one of ' * each}{', '.join(modules)}{guard}")


def _mitigation(mitigation: Mitigation) -> Section:
    title = f"Mitigation {mitigation.name}, price {number(mitigation.price, _DIGITS)}"
    return Section(
        title, [_lines([*mitigation.rules, *mitigation.needs, *mitigation.cuts])], aside=mitigation.title
    )


def _scenario(design: Design, scenario: Scenario) -> Iterator[Part]:
    goal, requirement = scenario.goal, scenario.requirement
    require = describe_require(requirement).line if requirement else None
    applied = dict.fromkeys(design.mitigations[each.mitigation].name for each in scenario.applied)
    wanted = f"{goal.quantifier} of " * (len(goal.targets) > 1) + ", ".join(design.target_names(goal))
    places = f"{' or '.join(map(design.place_name, goal.slots))} with " if goal.slots else ""
    premises = {
        "goal": f"{goal.verb} {places}{wanted}{'' if goal.span else ' (the default)'}",
        "require": require and require.text.removeprefix("require ") + _reason(require.because),
        "assume tampered": ", ".join(module_names(design, sorted(scenario.tampered))),
        "assume acquired": ", ".join(design.capabilities[each].name for each in sorted(scenario.acquired)),
        "apply": ", ".join(applied),
        "reward": number(scenario.reward, _DIGITS),
    }
    yield Bullets([(Words(label, "note"), f"  {text}") for label, text in premises.items() if text])
    rules, (needs, cuts) = rules_in_force(design, scenario), conditions_in_force(design.mitigations, scenario)
    if rules:
        yield Section("Rules, in the order that they act", [_lines(rules)])
    if needs or cuts:
        yield Section("Conditions", [_lines([*needs, *cuts])])
    yield Section(counted(len(design.actions), "action"), [_actions(design, rules, needs, cuts)])


def _reason(because: str | None) -> str:
    return f'  "{because}"' if because else ""


def _place(line: Rule | Need | Cut) -> str:
    return quote(line.span, "").place


def _lines(lines: Sequence[Rule | Need | Cut]) -> Bullets:
    return Bullets([(Words(_place(each), "note"), f"  {each.text}{_reason(each.because)}") for each in lines])


def _actions(design: Design, rules: Sequence[Rule], needs: Sequence[Need], cuts: Sequence[Cut]) -> Table:
    prices, places = price(design, rules), {rule: _place(rule) for rule in rules}
    setters = rules_that_set(rules, set(range(len(design.actions))))
    switches = {action: [rule] for rule in rules if rule.verb in ("deny", "allow") for action in rule.actions}
    conditions, impossible = _conditions(design, needs, cuts)
    rows: list[Row] = []
    for index, action in enumerate(design.actions):
        causes = (*setters["cost", index], *setters["success", index], *switches.get(index, ()))
        set_by = ", ".join(f"{rule.verb} {places[rule]}" for rule in causes) or "default"
        cost, success = prices.cost[index], prices.success[index]
        closed = (
            "denied" if prices.denied[index] else "cut" if index in impossible else "never" * (not success)
        )
        rows.append(
            {
                "Action": Words(action.name, "code"),
                headed(">Cost", design.unit): number(cost, _DIGITS),
                ">Success": percent(success) if success else "0%",
                ">Expected": Words(closed, "bad") if closed else number(cost / success),
                "Set by": Words(", ".join([set_by, *conditions[index]]), "note"),
            }
        )
    return Table(rows)


def _conditions(
    design: Design, needs: Sequence[Need], cuts: Sequence[Cut]
) -> tuple[dict[int, list[str]], set[int]]:
    """The `need` and `cut` lines that bear on each action, and the actions that are left with no link."""
    lines: defaultdict[int, list[str]] = defaultdict(list)
    for need in needs:
        for action in need.actions:
            lines[action].append(f"need {_place(need)}")
    if not cuts:
        return lines, set()
    mdp = ground(design)
    for cut in cuts:
        for action, guard in enumerate(guards_under(mdp, (), [cut])):
            lines[action] += [f"cut {_place(cut)}"] * (guard != mdp.guards[action])
    return lines, {action for action, guard in enumerate(guards_under(mdp, (), cuts)) if () in guard.clauses}
