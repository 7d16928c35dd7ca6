"""What a `goal` line asks for."""

from typing import Literal

from fpgasec.model.design import Design
from fpgasec.model.names import Names
from fpgasec.model.scenario import Goal
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import Note, quoted
from fpgasec.syntax.tokens import Token


def check_goal(node: tree.Goal, design: Design, names: Names) -> Goal | None:
    """None after a mistake."""
    log, span = names.log, node.keyword.through(node.last)
    verb: Literal["leak", "control"] = "leak" if node.verb.type == "LEAK" else "control"
    if node.names:
        targets = [_targets(token, verb, design, names) for token in node.names]
        if not all(targets):
            return None
        modules = tuple(sorted(set[int]().union(*targets)))
    else:
        modules = tuple(range(len(design.secrets if verb == "leak" else design.modules)))
    if names.doubts.modules:
        return None
    if not modules:
        cause = "every module is stateless" if design.modules else "the design has none"
        log.error("goal", f"this goal stands for no module: {cause}", span)
        return None
    if len(modules) > 1 and node.quantifier is None:
        written = node.verb.text
        message = f"this goal covers {len(modules)} modules, so it needs `{written} all` or `{written} any`"
        log.error("goal", message, node.verb.span, replacements=[f"{written} any", f"{written} all"])
        return None
    is_any = len(modules) > 1 and node.quantifier is not None and node.quantifier.type == "ANY"
    goal = Goal(verb, "any" if is_any else "all", modules, (), span)
    return goal if verb == "leak" or is_any or _can_be_loaded_together(goal, node, design, names) else None


def _targets(token: Token, verb: str, design: Design, names: Names) -> list[int]:
    symbol = names.resolve(token, "module", "tag", keywords=("all", "any"))
    if symbol is None:
        return []
    names.log.count_matches(len(symbol.modules), token)
    modules = symbol.modules
    if verb == "leak":
        modules = [secret for module in modules if (secret := design.modules[module].secret) is not None]
    if not modules and not names.doubts.modules:
        name = quoted(token.text)
        cause = (
            f"{name} is stateless" if symbol.sort == "module" else f"every module tagged {name} is stateless"
        )
        note = Note("it is declared here", symbol.span)
        names.log.error("goal", f"{cause}, so there is no secret to leak", token.span, note)
    return modules


def _can_be_loaded_together(goal: Goal, node: tree.Goal, design: Design, names: Names) -> bool:
    first_in: dict[int, str] = {}
    for module in (design.modules[index] for index in goal.targets):
        other, slot = first_in.setdefault(module.slot, module.name), design.slots[module.slot].name
        if other != module.name and slot:
            message = (
                f"{quoted(other)} and {quoted(module.name)} can never be controlled at one time: "
                f"the slot {quoted(slot)} holds only one of them"
            )
            names.log.error("goal", message, node.keyword.through(node.last))
            return False
    return True
