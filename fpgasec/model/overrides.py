"""Warnings about rules whose effect a later rule takes away."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fpgasec.model.scenario import Rule
from fpgasec.syntax.diagnostics import Note, quoted
from fpgasec.syntax.log import Log


def warn_of_overrides(inherited: Sequence[Rule], own: Sequence[Rule], log: Log) -> None:
    reset = set[int]().union(*(rule.actions for rule in own if rule.operator == "="))
    is_own = set(own).__contains__
    overwritten: dict[Rule, list[Rule]] = {}
    for rule, later in _overridden([*inherited, *own], reset):
        if is_own(rule):
            message = f"this rule has no effect: {quoted(later.text)} later overrides it wholly"
            log.warn("overridden-rule", message, rule.span, Note("it is overridden here", later.span))
        elif is_own(later) and rule.verb in ("cost", "success") and len(rule.actions) < len(later.actions):
            overwritten.setdefault(later, []).append(rule)
    for later, rules in overwritten.items():
        message = f"this overwrites the narrower rule {quoted(rules[-1].text)} that the scenario inherits"
        notes = [Note("this rule is overwritten", rule.span) for rule in reversed(rules[-3:])]
        log.warn("overwritten-rule", message, later.span, *notes)


def _overridden(rules: Sequence[Rule], actions: set[int]) -> Iterator[tuple[Rule, Rule]]:
    """From the last back, each rule within these actions that a later one covers, with the first such."""
    setters: dict[str, defaultdict[int, list[Rule]]] = {
        verb: defaultdict(list) for verb in ("cost", "success", "deny")
    }
    setters["allow"] = setters["deny"]
    for rule in reversed(rules):
        by_action, shared = setters[rule.verb], actions.intersection(rule.actions)
        if len(shared) == len(rule.actions):
            fewest = min((by_action.get(action, ()) for action in shared), key=len)
            if later := next((later for later in reversed(fewest) if _covers(later, rule)), None):
                yield rule, later
        if rule.operator == "=":
            for action in shared:
                by_action[action].append(rule)


def _covers(wide: Rule, narrow: Rule) -> bool:
    """A rule's actions are sorted."""
    last = len(wide.actions) - 1
    return all(
        wide.actions[bisect_left(wide.actions, action, hi=last)] == action for action in narrow.actions
    )
