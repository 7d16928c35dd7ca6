"""Warnings about rules whose effect a later rule takes away."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from fpgasec.model.scenario import Rule
from fpgasec.syntax.diagnostics import Note, quoted
from fpgasec.syntax.log import Log


def warn_of_overrides(body: Sequence[Rule], inherited: int, log: Log) -> None:
    """`inherited` says how many of a body's rules, from the first on, are its parent's."""
    is_own = set(body[inherited:]).__contains__
    overwritten: dict[Rule, list[Rule]] = {}
    groups = (("cost",), ("success",), ("deny", "allow"))
    rivals = ([rule for rule in body if rule.verb in verbs] for verbs in groups)
    for rule, later in (pair for rules in rivals for pair in _overridden(rules, is_own)):
        if is_own(rule):
            message = f"this rule has no effect: {quoted(later.text)} later overrides it wholly"
            log.warn("overridden-rule", message, rule.span, Note("it is overridden here", later.span))
        elif is_own(later) and rule.verb in ("cost", "success") and len(rule.actions) < len(later.actions):
            overwritten.setdefault(later, []).append(rule)
    for later, rules in overwritten.items():
        message = f"this overwrites the narrower rule {quoted(rules[-1].text)} that the scenario inherits"
        notes = [Note("this rule is overwritten", rule.span) for rule in reversed(rules[-3:])]
        log.warn("overwritten-rule", message, later.span, *notes)


def _overridden(rules: Sequence[Rule], is_own: Callable[[Rule], bool]) -> Iterator[tuple[Rule, Rule]]:
    """From the last back, each rule that a later one covers, with the first such."""
    # Only an action that the body sets anew can matter, and most models have few.
    seen, set_anew = set[int](), set[int]()
    for rule in rules:
        if rule.operator == "=" and is_own(rule):
            set_anew |= seen.intersection(rule.actions)
        seen.update(rule.actions)
    by_action: defaultdict[int, list[Rule]] = defaultdict(list)
    for rule in reversed(rules):
        shared = set_anew.intersection(rule.actions)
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
