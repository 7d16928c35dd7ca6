"""What to say of the word under the cursor, in Markdown."""

from collections.abc import Iterable, Sequence

from fpgasec.editor.cursor import Cursor, built_in_names, statements
from fpgasec.editor.glossary import BUILT_IN_NAMES, KEYWORDS
from fpgasec.model.design import Design, Module, Network, Slot
from fpgasec.model.names import Names, Symbol
from fpgasec.model.pricing import Prices, price, rules_in_force
from fpgasec.model.scenario import Cut, Mitigation, Need, Rule, Scenario, Term, conditions_in_force
from fpgasec.model.selectors import Selectors
from fpgasec.results.wording import counted, number, percent
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import listed
from fpgasec.syntax.log import Log
from fpgasec.syntax.tokens import Token

_MOST_ROWS = 20
_Selecting = tree.Rule | tree.Need | tree.Cut


def hover_text(cursor: Cursor, token: Token) -> str:
    design, names = cursor.model.draft, cursor.model.names
    symbol = cursor.symbol
    if token.type == "INSTANCE" and symbol and symbol.sort == "module":
        symbol = names.spaces["shared"].get(token.name, symbol)
    paragraphs = []
    if design and symbol:
        paragraphs.append(f"**{symbol.sort}** `{symbol.name}`\n\n{describe(symbol, design)}")
    elif token in names.patterns:
        paragraphs.append(f"Matches {_names(each.name for each in names.patterns[token]) or 'nothing'}.")
    elif token.type == "NAME" and token in built_in_names(cursor.file):
        paragraphs.append(BUILT_IN_NAMES.get(token.text, ""))
    elif token.type != "NAME":
        paragraphs.append(KEYWORDS.get(token.text, ""))
    for declaration, line in statements(cursor.file):
        if design and isinstance(line, _Selecting) and line.keyword.start <= token.start < line.last.end:
            if isinstance(line, tree.Cut):
                paragraphs.append(_removed(line, design))
            else:
                paragraphs.append(_matches(line, declaration, design, cursor))
    return "\n\n".join(filter(None, paragraphs))


def describe(symbol: Symbol, design: Design) -> str:
    """What a name stands for, in a sentence or a few."""
    if not symbol.members:
        return ""
    index = symbol.index
    match symbol.sort:
        case "slot":
            residents = _names((module.name for module in design.modules if module.slot == index), "or")
            return f"Holds {residents or 'no module'}.{_tagged(design.slots[index].tags)}"
        case "module" | "instance":
            return _module(symbol.members, design)
        case "secret":
            return f"Held by {_named(design.modules, design.secrets[index].holders) or 'no module'}."
        case "tag":
            return f"Stands for {_named(getattr(design, f'{symbol.kind}s'), symbol.members)}."
        case "network" | "side channel" | "residue":
            networks = {"network": design.networks, "residue": design.residues}
            network = networks.get(symbol.sort, design.side_channels)[index]
            links = _names(" -> ".join(map(design.place_name, link)) for link in network.links)
            return f"Links {links or 'nothing'}.{_tagged(network.tags)}"
        case "event":
            events = [design.events[event] for event in symbol.members]
            loads = _named(design.modules, (m for event in events for m in event.modules)) or "nothing"
            guards = _named(design.modules, events[0].only_by, "or")
            return (
                f"Loads {'any one of ' * events[0].is_each}{loads}{f', only by {guards}' if guards else ''}."
            )
        case "capability":
            needs = [need for body in _bodies(design) for need in body.needs]
            asked = Term("acquired", index)
            asking = dict.fromkeys(n.text for n in needs if any(asked in clause for clause in n.clauses))
            return f"Asked for by {_names(asking) or 'no need'}."
        case "scenario":
            scenario, goal = design.scenarios[index], design.scenarios[index].goal
            counts = {"rule": len(scenario.rules), "need": len(scenario.needs), "cut": len(scenario.cuts)}
            lines = listed([counted(count, kind) for kind, count in counts.items() if count] or ["No rules"])
            verb = f"reach {_named(design.slots, goal.slots, 'or')} with" if goal.slots else goal.verb
            targets = f"{goal.quantifier} of " * (len(goal.targets) > 1) + _names(design.target_names(goal))
            return f"{lines}, inherited ones included. Goal: {verb} {targets}."
        case "mitigation":
            offer = design.mitigations[index]
            lines = _texts(*offer.rules, *offer.needs, *offer.cuts)
            return f"Price {number(offer.price)}: {lines or 'no rules'}."


def _names(names: Iterable[str], conjunction: str = "and") -> str:
    return listed([f"`{name}`" for name in names], conjunction, most=_MOST_ROWS)


def _named(
    things: Sequence[Slot | Module | Network], indices: Iterable[int], conjunction: str = "and"
) -> str:
    return _names((things[index].name for index in indices), conjunction)


def _texts(*lines: Rule | Need | Cut) -> str:
    return _names(line.text for line in lines)


def _tagged(tags: Sequence[str]) -> str:
    return f" Tagged {_names(tags)}." if tags else ""


def _bodies(design: Design) -> list[Scenario | Mitigation]:
    return [*design.scenarios, *design.mitigations]


def _module(instances: list[int], design: Design) -> str:
    module, own = design.modules[instances[0]], set(instances)
    slots = [design.modules[instance].slot for instance in instances]
    events = _names(dict.fromkeys(e.name for e in design.events if not own.isdisjoint(e.modules)))
    secrets = [secret.name for secret in design.secrets if not own.isdisjoint(secret.holders)]
    place = "An instance in each of" if len(instances) > 1 else "In the slot"
    sentences = [
        design.slots[module.slot].name and f"{place} {_named(design.slots, slots)}.",
        f"Loaded by {events or 'no event'}.",
        f"Holds the secret{'s' * (len(secrets) > 1)} {_names(secrets)}." if secrets else "Holds no secret.",
        "Connected to the outside." * module.is_io,
        "Relays what it is sent." * module.relays,
        f"Configures {_named(design.slots, module.configures)}." * bool(module.configures),
    ]
    return " ".join(filter(None, sentences)) + _tagged(module.tags)


def _removed(node: tree.Cut, design: Design) -> str:
    cuts = (
        cut for body in _bodies(design) for cut in body.cuts if cut.span == node.keyword.through(node.last)
    )
    links = _names(
        f"{design.slots[start].name} -> {design.slots[end].name} via {design.networks[network].name}"
        for network, start, end in sorted(next((cut.links for cut in cuts), ()))
    )
    return links and f"Removes {links}."


def _matches(
    line: tree.Rule | tree.Need, declaration: tree.Declaration, design: Design, cursor: Cursor
) -> str:
    actions = Selectors(design, Names.of(design, Log())).select(line.selector)
    if not actions:
        return ""
    heading = f"Matches {counted(len(actions), 'action')}"
    shown, hidden = actions[:_MOST_ROWS], len(actions) - _MOST_ROWS
    more = f"\n\nAnd {hidden:,} more." if hidden > 0 else ""
    name = declaration.name.name if isinstance(declaration, tree.Scenario) else None
    scenario = next((scenario for scenario in design.scenarios if scenario.name == name), None)
    if scenario is None:
        return f"{heading}:\n\n" + "\n".join(f"- `{design.actions[action].name}`" for action in shown) + more
    needs, cuts = conditions_in_force(design.mitigations, scenario)
    selected = set(actions)
    if conditions := _texts(*(need for need in needs if not selected.isdisjoint(need.actions)), *cuts):
        more += f"\n\nAlso in force: {conditions}."
    prices = price(design, rules_in_force(design, scenario))
    rows = "\n".join(f"| `{design.actions[action].name}` | {_prices(prices, action)} |" for action in shown)
    caveat = "" if cursor.model.design else " but those with errors"
    columns = "| Action | Cost | Success | Cost / success |\n|---|--:|--:|--:|"
    return f"{heading}. After all rules of `{scenario.name}`{caveat}:\n\n{columns}\n{rows}{more}"


def _prices(prices: Prices, action: int) -> str:
    cost, success = prices.cost[action], prices.success[action]
    expected = "denied" if prices.denied[action] else number(cost / success) if success else "not available"
    return f"{number(cost)} | {percent(success) if success else '0%'} | {expected}"
