"""Results that earlier releases saved, brought up to today's fields."""

import itertools
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from fpgasec.mdp.table import Task
from fpgasec.results.attack import Condition, Situation, Step
from fpgasec.results.describe import describe_path
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.runs import Run
from fpgasec.results.structure import THE_OUTSIDE, Line


def upgrade_report(report: Report) -> Report:
    """Revision 1, of release 0.1.0, had one secret a module, and steps that did not say what they ended."""
    modules = report.structure.modules
    structure = replace(
        report.structure, holders={each.name: (each.name,) for each in modules if each.secret}
    )
    slot_of = {module.name: module.slot for module in modules}
    scenarios = tuple(_upgrade_scenario(scenario, slot_of) for scenario in report.scenarios)
    return replace(report, structure=structure, scenarios=scenarios)


def _upgrade_scenario(scenario: ScenarioResult, slot_of: dict[str, str]) -> ScenarioResult:
    def upgraded(steps: Sequence[Step]) -> tuple[Step, ...]:
        return tuple(_upgrade_steps(steps, scenario.start, slot_of))

    actions = upgraded(scenario.actions)
    return replace(
        scenario,
        actions=actions,
        at_medians=any(line.uncertain for step in actions for line in step.rules),
        alternatives=tuple(replace(each, actions=upgraded(each.actions)) for each in scenario.alternatives),
        runs=tuple(
            _with_steps(run, upgraded(run.actions), upgraded(run.policy.actions)) for run in scenario.runs
        ),
    )


def _upgrade_steps(steps: Sequence[Step], start: Situation, slot_of: dict[str, str]) -> Iterator[Step]:
    """In revision 1, a load ends control of its slot and wipes it, and a transfer moves all copies."""
    loaded = {slot_of.get(module): module for module in start.loaded}
    controlled = set(start.controlled)
    places: dict[str, str | None] = {**start.carried, **dict.fromkeys(start.leaked, THE_OUTSIDE)}
    for step in steps:
        change = step.change
        fresh = {slot_of.get(module): module for module in change.loaded}
        replaced = [loaded[slot] for slot in fresh if slot in loaded]
        ended: dict[Condition, tuple[str, ...]] = {
            "loaded": tuple(each for each in replaced if each not in change.loaded),
            "controlled": tuple(
                each for each in replaced if each in controlled and each not in change.controlled
            ),
        }
        copies: dict[str, str | None] = {secret: None for secret, place in places.items() if place in fresh}
        if change.sent:
            copies = {secret: step.target for secret, place in places.items() if place == step.source}
        elif change.taken:
            copies = {change.taken: step.target}
        loaded |= fresh
        controlled = controlled.difference(replaced).union(change.controlled)
        places |= copies
        yield replace(
            step,
            change=replace(
                change, ended={key: names for key, names in ended.items() if names}, copies=copies
            ),
            cost_rules=_marked(step.cost_rules),
            success_rules=_marked(step.success_rules),
        )


def _marked(lines: Sequence[Line]) -> tuple[Line, ...]:
    return tuple(replace(line, uncertain="~" in line.text) for line in lines)


def replay_run(task: Task, run: Run) -> Run | None:
    """A run from a resume folder with its steps described anew, or None if they no longer work."""
    index_of = {action.name: index for index, action in enumerate(task.mdp.design.actions)}
    described = []
    for steps, cost in ((run.actions, run.cost), (run.policy.actions, run.policy.cost)):
        if any(step.action not in index_of for step in steps):
            return None
        actions = [index_of[step.action] for step in steps]
        states = list(itertools.accumulate(actions, task.mdp.successor, initial=task.start))
        if not all(map(task.applies, actions, states)) or (cost is not None and not task.is_goal(states[-1])):
            return None
        described.append(describe_path(task, actions, states))
    return _with_steps(run, *described)


def _with_steps(run: Run, attack: tuple[Step, ...], policy: tuple[Step, ...]) -> Run:
    return replace(run, actions=attack, policy=replace(run.policy, actions=policy))
