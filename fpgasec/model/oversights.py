"""Checks of a whole design, for what is well formed but means less than it seems to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fpgasec.model.actions import Kind
from fpgasec.model.design import Design
from fpgasec.model.drafts import is_draft
from fpgasec.model.names import Names
from fpgasec.model.scenario import Need, Term
from fpgasec.syntax.diagnostics import Note, quoted
from fpgasec.syntax.log import Log


def check_oversights(design: Design, names: Names) -> None:
    log = names.log
    bodies = [each.needs for each in design.scenarios] + [each.needs for each in design.mitigations]
    needs = list(dict.fromkeys(need for body in bodies for need in body))
    asked_by = {term: need for need in reversed(needs) for clause in need.clauses for term in clause}
    _refuse_leaked_and_reached(design, asked_by, log)
    # What seems unused, or unusable, may be so only because of a line that is wrong.
    if log.errors:
        return
    drafts = set(filter(is_draft, design.sources))
    for tag in names.all("tag"):
        # A draft has a tag for each class of block, for its user to choose from.
        if not tag.is_used and tag.span.source not in drafts:
            log.warn("unused-tag", f"nothing uses the tag {quoted(tag.name)}", tag.span)
    _warn_of_unused_capabilities(design, asked_by, log)
    _warn_of_empty_paths(design, log)
    _warn_of_circular_needs(design, needs, log)
    _warn_of_clashing_needs(design, dict.fromkeys(bodies), log)


def _refuse_leaked_and_reached(design: Design, asked_by: dict[Term, Need], log: Log) -> None:
    for goal in (scenario.goal for scenario in design.scenarios if scenario.goal.verb == "reach"):
        for secret in goal.targets:
            if goal.span and (need := asked_by.get(Term("leaked", secret))):
                message = (
                    f"{quoted(design.secrets[secret].name)} cannot be both in a `goal reach` and `leaked` "
                    "in a need, as its one copy cannot move once it is leaked; give the goal its own secret"
                )
                log.error("goal", message, goal.span, Note("the need is here", need.span))


def _warn_of_unused_capabilities(design: Design, asked_by: dict[Term, Need], log: Log) -> None:
    goals = {scenario.goal for scenario in design.scenarios if scenario.goal.verb == "acquire"}
    sought = set[int]().union(*(goal.targets for goal in goals))
    for index, capability in enumerate(design.capabilities):
        if index not in sought and Term("acquired", index) not in asked_by:
            message = f"no need asks for the capability {quoted(capability.name)}, and no goal names it"
            log.warn("unused-capability", message, capability.span)


def _warn_of_empty_paths(design: Design, log: Log) -> None:
    """A residue that gives no action, or a side channel that listens to a relay and gives none."""
    holding = {design.modules[holder].slot for secret in design.secrets for holder in secret.holders}
    relaying = {module.slot for module in design.modules if module.relays}
    taps = [path for path in design.side_channels if any(start in relaying for start, _ in path.links)]
    for taken, paths in (("recovered", design.residues), ("overheard", taps)):
        for path in paths:
            if holding.isdisjoint(start for start, _ in path.links):
                message = (
                    f"nothing can be {taken} through {quoted(path.name)}, as no secret is held where its "
                    "links start; data that only passes through a slot needs a holder there"
                )
                log.warn("no-effect", message, path.span)


def _warn_of_circular_needs(design: Design, needs: Sequence[Need], log: Log) -> None:
    """`need acquired Lab for any` covers `acquire(Lab)` too, and so closes everything."""
    assumed = {each for scenario in design.scenarios for each in scenario.acquired}
    for need in needs:
        covered = (design.actions[action] for action in need.actions)
        blocked = {Term("acquired", each.subject): each for each in covered if each.kind is Kind.ACQUIRE}
        for clause in need.clauses:
            if all(term in blocked and term.subject not in assumed for term in clause):
                message = f"this need can never hold, as it covers {quoted(blocked[clause[0]].name)} itself"
                log.warn("no-effect", message, need.span)
                break


def _warn_of_clashing_needs(design: Design, bodies: Iterable[Sequence[Need]], log: Log) -> None:
    """Two needs that ask for different modules of one slot close an action, where `or` was likely meant."""
    clashes: dict[Need, tuple[Need, int]] = {}
    for body in bodies:
        asking: defaultdict[int, list[tuple[int, Need]]] = defaultdict(list)
        for need in body:
            for term in (clause[0] for clause in need.clauses if len(clause) == 1):
                if term.state in ("loaded", "controlled"):
                    asking[design.modules[term.subject].slot].append((term.subject, need))
        for in_one_slot in asking.values():
            first: dict[int, tuple[int, Need]] = {}
            for module, need in in_one_slot if len(in_one_slot) > 1 else ():
                for action in need.actions:
                    other, earlier = first.setdefault(action, (module, need))
                    if other != module:
                        clashes.setdefault(need, (earlier, action))
    for need, (earlier, action) in clashes.items():
        message = (
            f"{quoted(design.actions[action].name)} can never happen, as needs add up and these two ask for "
            "different modules of one slot; join them with `or` if either will do"
        )
        log.warn("no-effect", message, need.span, Note("the other need is here", earlier.span))
