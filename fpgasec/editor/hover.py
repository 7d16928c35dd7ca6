"""What to say of the word under the cursor, in Markdown."""

from collections.abc import Iterable

from fpgasec.editor.cursor import Cursor, built_in_names, statements
from fpgasec.editor.glossary import BUILT_IN_NAMES, KEYWORDS
from fpgasec.model.actions import OUTSIDE
from fpgasec.model.design import Design, Network
from fpgasec.model.names import Names, Symbol
from fpgasec.model.pricing import Prices, price, rules_in_force
from fpgasec.model.selectors import Selectors
from fpgasec.results.wording import counted, number, percent
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import listed
from fpgasec.syntax.log import Log
from fpgasec.syntax.tokens import Token

_MOST_ROWS = 20


def hover_text(cursor: Cursor, token: Token) -> str:
    design = cursor.model.draft
    paragraphs = []
    if design and (symbol := cursor.symbol):
        paragraphs.append(f"**{symbol.sort}** `{symbol.name}`\n\n{describe(symbol, design)}")
    elif token.type == "NAME" and token in built_in_names(cursor.file):
        paragraphs.append(BUILT_IN_NAMES.get(token.text, ""))
    elif token.type != "NAME":
        paragraphs.append(KEYWORDS.get(token.text, ""))
    for declaration, rule in statements(cursor.file):
        if design and isinstance(rule, tree.Rule) and rule.keyword.start <= token.start < rule.last.end:
            paragraphs.append(_matches(rule.selector, declaration, design, cursor))
    return "\n\n".join(filter(None, paragraphs))


def describe(symbol: Symbol, design: Design) -> str:
    index = symbol.index
    match symbol.sort:
        case "slot":
            return (
                f"Holds {_names((m.name for m in design.modules if m.slot == index), 'or') or 'no module'}."
            )
        case "module":
            return _module(index, design)
        case "tag":
            return f"Stands for {_names(design.modules[module].name for module in symbol.modules)}."
        case "network":
            return _links(design.networks[index], design)
        case "side channel":
            return _links(design.side_channels[index], design)
        case "event":
            event = design.events[index]
            guards = _names((design.modules[module].name for module in event.only_by), "or")
            loads = _names(design.modules[module].name for module in event.modules) or "nothing"
            return f"Loads {loads}{f', only by {guards}' if guards else ''}."
        case "scenario":
            scenario = design.scenarios[index]
            targets = _names(design.target_names(scenario.goal))
            quantifier = f"{scenario.goal.quantifier} of " * (len(scenario.goal.targets) > 1)
            goal = f"{scenario.goal.verb} {quantifier}{targets}"
            return f"{counted(len(scenario.rules), 'rule')}, inherited ones included. Goal: {goal}."
        case "mitigation":
            mitigation = design.mitigations[index]
            rules = _names(rule.text for rule in mitigation.rules)
            return f"Price {number(mitigation.price)}: {rules or 'no rules'}."


def _names(names: Iterable[str], conjunction: str = "and") -> str:
    return listed([f"`{name}`" for name in names], conjunction, most=_MOST_ROWS)


def _module(index: int, design: Design) -> str:
    module = design.modules[index]
    slot = design.slots[module.slot].name
    events = _names(event.name for event in design.events if index in event.modules)
    sentences = [
        slot and f"In the slot `{slot}`.",
        f"Loaded by {events or 'no event'}.",
        "Holds a secret." if module.secret is not None else "Holds no secret.",
        "Connected to the outside." * module.is_io,
        f"Configures {_names(design.slots[other].name for other in module.configures)}."
        * bool(module.configures),
        f"Tagged {_names(module.tags)}." * bool(module.tags),
    ]
    return " ".join(filter(None, sentences))


def _links(network: Network, design: Design) -> str:
    links = _names(
        f"{design.slots[start].name} -> {'outside' if end == OUTSIDE else design.slots[end].name}"
        for start, end in network.links
    )
    return f"Links {links or 'nothing'}."


def _matches(selector: tree.Selector, declaration: tree.Declaration, design: Design, cursor: Cursor) -> str:
    actions = Selectors(design, Names.of(design, Log())).select(selector)
    if not actions:
        return ""
    heading = f"Matches {counted(len(actions), 'action')}"
    shown, hidden = actions[:_MOST_ROWS], len(actions) - _MOST_ROWS
    more = f"\n\nAnd {hidden:,} more." if hidden > 0 else ""
    name = declaration.name.name if isinstance(declaration, tree.Scenario) else None
    scenario = next((scenario for scenario in design.scenarios if scenario.name == name), None)
    if scenario is None:
        return f"{heading}:\n\n" + "\n".join(f"- `{design.actions[action].name}`" for action in shown) + more
    prices = price(design, rules_in_force(design, scenario))
    rows = "\n".join(f"| `{design.actions[action].name}` | {_prices(prices, action)} |" for action in shown)
    caveat = "" if cursor.model.design else " but those with errors"
    columns = "| Action | Cost | Success | Cost / success |\n|---|--:|--:|--:|"
    return f"{heading}. After all rules of `{scenario.name}`{caveat}:\n\n{columns}\n{rows}{more}"


def _prices(prices: Prices, action: int) -> str:
    cost, success = prices.cost[action], prices.success[action]
    expected = "denied" if prices.denied[action] else number(cost / success) if success else "not available"
    return f"{number(cost)} | {percent(success) if success else '0%'} | {expected}"
