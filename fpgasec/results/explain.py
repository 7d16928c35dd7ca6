"""A scenario's goal, requirement, assumptions and blockers, by name and in words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fpgasec.mdp.table import Task
from fpgasec.model import scenario as model
from fpgasec.model.design import Design, Event
from fpgasec.results.report import Assumption, Blocker, Goal, Require
from fpgasec.results.structure import module_names, quote
from fpgasec.results.wording import number
from fpgasec.search.blockers import Blockage
from fpgasec.search.restrictions import Restriction, restrictions_of
from fpgasec.syntax.diagnostics import listed


def describe_goal(design: Design, goal: model.Goal) -> Goal:
    targets = design.target_names(goal)
    assert goal.verb in ("leak", "control")
    leak = goal.verb == "leak"
    if len(targets) == 1:
        whom = targets[0]
    elif len(targets) > 3 and len(targets) == len(design.secrets if leak else design.modules):
        whom = f"{'all' if goal.quantifier == 'all' else 'any of the'} {len(targets)} "
        whom += "secrets" if leak else "modules"
    else:
        whom = listed(targets, "and" if goal.quantifier == "all" else "or")
    text = f"{goal.verb} {whom}"
    line = quote(goal.span, f"goal {text}") if goal.span else None
    return Goal(verb=goal.verb, quantifier=goal.quantifier, targets=targets, text=text, line=line)


def describe_require(requirement: model.Requirement) -> Require:
    minimum = requirement.minimum_cost
    if minimum == math.inf:
        return Require(minimum_cost=None, line=quote(requirement.span, "require unreachable"))
    # Every cost meets a negative minimum, as it meets 0.
    line = quote(requirement.span, f"require cost >= {number(minimum, digits=12)}")
    return Require(minimum_cost=max(0.0, minimum), line=line)


def describe_assumptions(task: Task) -> tuple[Assumption, ...]:
    design, scenario = task.mdp.design, task.scenario
    assumed = (
        Assumption(kind="assume", line=quote(each.span, each.text, each.because), mitigation=None)
        for each in scenario.assumptions
    )
    applied = []
    for each in scenario.applied:
        mitigation = design.mitigations[each.mitigation]
        line = quote(each.span, f"apply {mitigation.name}", mitigation.title)
        applied.append(Assumption(kind="apply", line=line, mitigation=mitigation.name))
    return (*assumed, *applied, *_describe_restrictions(design, restrictions_of(task)))


def _describe_restrictions(design: Design, restrictions: Iterable[Restriction]) -> tuple[Assumption, ...]:
    owners = {rule: mitigation.name for mitigation in design.mitigations for rule in mitigation.rules}

    def describe(origin: Event | model.Rule) -> Assumption:
        if isinstance(origin, Event):
            text = f"event {origin.name} only by {', '.join(module_names(design, origin.only_by))}"
            return Assumption(kind="only by", line=quote(origin.span, text), mitigation=None)
        return Assumption(
            kind="deny" if origin.verb == "deny" else "success = 0",
            line=quote(origin.span, origin.text, origin.because),
            mitigation=owners.get(origin),
        )

    return tuple(describe(restriction.origin) for restriction in restrictions)


def describe_blockers(task: Task, blockages: Sequence[Blockage]) -> tuple[Blocker, ...]:
    return tuple(_describe_blocker(task.mdp.design, task.scenario.goal, blockage) for blockage in blockages)


def _describe_blocker(design: Design, goal: model.Goal, blockage: Blockage) -> Blocker:
    targets = design.target_names(replace(goal, targets=blockage.targets))
    lines = _describe_restrictions(design, blockage.restrictions or ())
    done = "leaked" if goal.verb == "leak" else "controlled"
    if blockage.together:
        when = "in one attack" if goal.verb == "leak" else "at one time"
        claim = f"{listed(targets)} cannot {'both' if len(targets) == 2 else 'all'} be {done} {when}"
    else:
        claim = f"{listed(targets)} cannot be {done}"
    if lines:
        why = f"blocked by {'this line' if len(lines) == 1 else 'these lines'}"
    elif blockage.restrictions is None:
        why = "proved, but the cause was not found in the time given"
    else:
        why = "blocked by the structure of the design, whatever is allowed"
    return Blocker(
        targets=targets,
        together=blockage.together,
        cause="lines" if lines else "unknown" if blockage.restrictions is None else "structure",
        lines=lines,
        words=f"{claim}: {why}",
    )
