"""A scenario's goal, requirement, assumptions and blockers, by name and in words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, assert_never

from fpgasec.mdp.table import Task
from fpgasec.model import scenario as model
from fpgasec.model.design import Design, Event
from fpgasec.model.pricing import rules_in_force
from fpgasec.results.report import Assumption, Blocker, Cause, Goal, Require
from fpgasec.results.structure import Line, module_names, quote, quote_rule
from fpgasec.results.wording import number
from fpgasec.search.blockers import Blockage
from fpgasec.search.restrictions import restrictions_of
from fpgasec.syntax.diagnostics import listed

_LONGEST_GOAL = 80

_Origin = Event | model.Rule | model.Need | model.Cut


def describe_goal(design: Design, goal: model.Goal) -> Goal:
    targets, slots = design.target_names(goal), tuple(design.place_name(slot) for slot in goal.slots)
    noun, count, _, _ = _goal_words(design, goal)
    if len(targets) > 3 and len(targets) == count:
        whom = f"{'all' if goal.quantifier == 'all' else 'any of the'} {count} {noun}"
    else:
        most = 8 if len("".join(targets[:8])) <= _LONGEST_GOAL else 3
        whom = listed(targets, "and" if goal.quantifier == "all" else "or", most)
    text = written = f"{goal.verb} {whom}"
    if slots:
        text, written = f"bring {whom} into {listed(slots, 'or')}", f"reach {listed(slots, 'or')} with {whom}"
    line = quote(goal.span, f"goal {written}") if goal.span else None
    return Goal(
        verb=goal.verb, quantifier=goal.quantifier, targets=targets, text=text, line=line, slots=slots
    )


def _goal_words(design: Design, goal: model.Goal) -> tuple[str, int, str, str]:
    """What the targets are, how many the design has, what is done to one, and how it is done to several."""
    match goal.verb:
        case "leak":
            return "secrets", len(design.secrets), "leaked", "in one attack"
        case "reach":
            slots = listed([*map(design.place_name, goal.slots)], "or")
            return "secrets", len(design.secrets), f"brought into {slots}", "at one time"
        case "control":
            return "modules", len(design.modules), "controlled", "at one time"
        case "acquire":
            return "capabilities", len(design.capabilities), "acquired", "in one attack"
    assert_never(goal.verb)


def describe_require(requirement: model.Requirement) -> Require:
    minimum = requirement.minimum_cost
    text = "unreachable" if minimum == math.inf else f"cost >= {number(minimum, digits=12)}"
    line = quote(requirement.span, f"require {text}", requirement.because)
    # Every cost meets a negative minimum, as it meets 0.
    return Require(minimum_cost=None if minimum == math.inf else max(0.0, minimum), line=line)


def rests_on_medians(task: Task, rules: Sequence[model.Rule] | None = None) -> bool:
    """Whether a `~` rule has a part in the price of an action that is available.

    `rules` are those that priced the task, where they are not the scenario's own.
    """
    rules = rules_in_force(task.mdp.design, task.scenario) if rules is None else rules
    if not any(rule.distribution for rule in rules):
        return False
    overwritten: dict[str, set[int]] = {"cost": set(), "success": set()}
    for rule in reversed(rules):
        if rule.verb in overwritten and rule.operator == "=":
            priced = (action for action in rule.actions if action not in overwritten[rule.verb])
            if rule.distribution and any(task.success[action] for action in priced):
                return True
            overwritten[rule.verb].update(rule.actions)
    return False


def describe_statements(design: Design, scenario: model.Scenario) -> tuple[Line, ...]:
    """Every rule, `need`, `cut`, `assume` and `apply` in force, none of them shortened."""
    needs, cuts = model.conditions_in_force(design.mitigations, scenario)
    others: list[model.Need | model.Cut | model.Assumption] = [*needs, *cuts, *scenario.assumptions]
    return (
        *(quote_rule(rule, whole=True) for rule in rules_in_force(design, scenario)),
        *(quote(each.span, each.text, each.because, whole=True) for each in others),
        *(each.line for each in _describe_applied(design, scenario)),
    )


def describe_assumptions(task: Task) -> tuple[Assumption, ...]:
    design, scenario = task.mdp.design, task.scenario
    assumed = (
        Assumption(kind="assume", line=quote(each.span, each.text, each.because), mitigation=None)
        for each in scenario.assumptions
    )
    origins = [each.origin for each in restrictions_of(task)]
    return (*assumed, *_describe_applied(design, scenario), *_describe_origins(design, origins))


def _describe_applied(design: Design, scenario: model.Scenario) -> Iterable[Assumption]:
    for each in scenario.applied:
        mitigation = design.mitigations[each.mitigation]
        line = quote(each.span, f"apply {mitigation.name}", mitigation.title)
        yield Assumption(kind="apply", line=line, mitigation=mitigation.name)


def _describe_origins(design: Design, origins: Iterable[_Origin]) -> tuple[Assumption, ...]:
    """Each line once, although an `each` event is several."""
    owners = {
        line: each.name for each in design.mitigations for line in (*each.rules, *each.needs, *each.cuts)
    }

    def describe(origin: _Origin) -> Assumption:
        kind: Literal["deny", "success = 0", "need", "cut"]
        match origin:
            case Event():
                text = f"event {origin.name} only by {', '.join(module_names(design, origin.only_by))}"
                return Assumption(kind="only by", line=quote(origin.span, text), mitigation=None)
            case model.Rule():
                kind = "deny" if origin.verb == "deny" else "success = 0"
            case model.Need():
                kind = "need"
            case model.Cut():
                kind = "cut"
            case _:
                assert_never(origin)
        line = quote(origin.span, origin.text, origin.because)
        return Assumption(kind=kind, line=line, mitigation=owners.get(origin))

    return tuple(dict.fromkeys(map(describe, origins)))


def describe_blocker(task: Task, blockage: Blockage) -> Blocker:
    design, goal = task.mdp.design, task.scenario.goal
    targets = design.target_names(replace(goal, targets=blockage.targets))
    lines = _describe_origins(design, (each.origin for each in blockage.restrictions or ()))
    _, _, done, when = _goal_words(design, goal)
    if blockage.together:
        claim = f"{listed(targets)} cannot {'both' if len(targets) == 2 else 'all'} be {done} {when}"
    else:
        claim = f"{listed(targets)} cannot be {done}"
    cause: Cause = "lines" if lines else "unknown" if blockage.restrictions is None else "structure"
    why = {
        "lines": f"blocked by {'this line' if len(lines) == 1 else 'these lines'}",
        "unknown": "proved, but the cause was not found in the time given",
        "structure": "blocked by the structure of the design, whatever is allowed",
    }
    words = f"{claim}: {why[cause]}"
    return Blocker(targets=targets, together=blockage.together, cause=cause, lines=lines, words=words)
