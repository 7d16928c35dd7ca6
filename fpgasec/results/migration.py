"""Results that earlier releases saved, brought up to today's fields."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from fpgasec.results.attack import Condition, Situation, Step, final_situation
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.structure import Line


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
            replace(
                run,
                actions=upgraded(run.actions),
                policy=replace(run.policy, actions=upgraded(run.policy.actions)),
            )
            for run in scenario.runs
        ),
    )


def _upgrade_steps(steps: Sequence[Step], state: Situation, slot_of: dict[str, str]) -> Iterator[Step]:
    """In revision 1, a load ends control of its slot and wipes it, and a transfer moves all copies."""
    for step in steps:
        change, ended = step.change, dict[Condition, tuple[str, ...]]()
        wiped = {slot_of.get(module) for module in change.loaded}
        for condition in ("loaded", "controlled"):
            old, new = getattr(state, condition), getattr(change, condition)
            if names := tuple(each for each in old if slot_of.get(each) in wiped and each not in new):
                ended[condition] = names
        emptied = {step.source} if change.sent else wiped
        copies = {secret: step.target for secret, slot in state.carried.items() if slot in emptied}
        change = replace(change, ended=ended, copies={change.taken: step.target} if change.taken else copies)
        step = replace(
            step,
            change=change,
            cost_rules=_marked(step.cost_rules),
            success_rules=_marked(step.success_rules),
        )
        state = final_situation(state, [step])
        yield step


def _marked(lines: Sequence[Line]) -> tuple[Line, ...]:
    return tuple(replace(line, uncertain="~" in line.text) for line in lines)
