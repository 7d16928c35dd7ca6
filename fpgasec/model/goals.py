"""What a `goal` line asks for, and the checks on `all` and `any` that it shares with a `need`."""

from typing import cast

from fpgasec.model.design import Design
from fpgasec.model.names import LISTED_AFTER, Names, Sort
from fpgasec.model.scenario import Goal, GoalVerb
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import Code, listed, quoted
from fpgasec.syntax.source import Span


def check_goal(node: tree.Goal, design: Design, names: Names) -> Goal | None:
    """None after a mistake."""
    log, span, verb = names.log, node.keyword.through(node.last), cast(GoalVerb, node.verb.type.lower())
    kind = LISTED_AFTER["WITH" if verb == "reach" else node.verb.type]
    slots = names.expand(node.slots, "slot")
    targets = names.expand(node.names, kind, *(("any",) if slots else ("all", "any")))
    if not node.names:
        everything = {"secret": design.secrets, "module": design.modules, "capability": design.capabilities}
        targets = tuple(range(len(everything[kind])))
        log.count_matches(len(targets), span)
    if targets is None or slots is None or names.doubts.modules:
        return None
    if not targets:
        cause = "every module is stateless" if kind == "secret" and design.modules else "the design has none"
        log.error("goal", f"this goal stands for no {kind}: {cause}", span)
        return None
    if len(targets) > 1 and node.quantifier is None:
        covers = f"this goal covers {len(targets)} {plural(kind)}, so it needs"
        if slots:
            first = node.names[0]
            log.error("goal", f"{covers} `with any`", first.span, replacements=[f"any {first.text}"])
        else:
            choices = [f"{verb} any", f"{verb} all"]
            log.error("goal", f"{covers} `{verb} all` or `{verb} any`", node.verb.span, replacements=choices)
        return None
    is_any = len(targets) > 1 and node.quantifier is not None and node.quantifier.type == "ANY"
    at_one_time = targets if kind == "module" and not is_any else ()
    if not fit_together(at_one_time, "controlled", design, names, "goal", span):
        return None
    if kind == "secret":
        _warn_of_left_out(node.names, targets, design, names)
    return Goal(verb, "any" if is_any else "all", targets, slots, span)


def _warn_of_left_out(tokens: tree.Tokens, targets: tuple[int, ...], design: Design, names: Names) -> None:
    """A tag or a slot stands for own secrets, so a stateless holder in it drops out of the goal unnoticed."""
    wanted = set(targets)
    declared = [secret for secret in names.all("secret") if secret.index not in wanted]
    holdings = sum(len(design.secrets[secret.index].holders) for secret in declared)
    for token in tokens if declared else ():
        group = names.spaces["shared"][token.name]
        modules = () if group.sort == "secret" else names.stands_for(group, "module")
        stateless = {module for module in modules if design.modules[module].secret is None}
        names.log.count_matches(holdings if stateless else 0, token)
        held = [
            s for s in declared if stateless and not stateless.isdisjoint(design.secrets[s.index].holders)
        ]
        if held:
            message = (
                f"{quoted(token.text)} stands only for its modules' own secrets, so this goal leaves out "
                f"{listed([quoted(secret.name) for secret in held])}; name each secret that counts"
            )
            names.log.warn("no-effect", message, token.span, held[0].note)


def plural(kind: Sort) -> str:
    return "capabilities" if kind == "capability" else f"{kind}s"


def fit_together(
    modules: tuple[int, ...], state: str, design: Design, names: Names, code: Code, span: Span
) -> bool:
    """Whether these modules can be loaded at one time. If not, that is reported."""
    first_in: dict[int, str] = {}
    for module in (design.modules[index] for index in modules):
        other, slot = first_in.setdefault(module.slot, module.name), design.slots[module.slot].name
        if other != module.name and slot:
            message = (
                f"{quoted(other)} and {quoted(module.name)} can never be {state} at one time: "
                f"the slot {quoted(slot)} holds only one of them"
            )
            names.log.error(code, message, span)
            return False
    return True
