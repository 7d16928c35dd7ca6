"""The parts that the studies' results share."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.mdp.table import Mdp
from fpgasec.model.design import Design
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Scenario
from fpgasec.results.attack import Step
from fpgasec.results.describe import describe_steps
from fpgasec.results.explain import describe_require, rests_on_medians
from fpgasec.results.provenance import describe_provenance
from fpgasec.results.studies import ScenarioCost
from fpgasec.studies.queries import Answer, Searcher


def describe_cost(
    mdp: Mdp, scenario: Scenario, answer: Answer, mitigations: Collection[int] = ()
) -> ScenarioCost:
    """Replay the answer's attack with these further mitigations in place, and judge the requirement."""
    requirement, cost, rules = (
        scenario.requirement,
        answer.cost,
        rules_in_force(mdp.design, scenario, mitigations),
    )
    steps: tuple[Step, ...] = ()
    task = ground_scenario(mdp, scenario, mitigations=mitigations)
    if answer.actions is not None:
        attack = replay(task, answer.actions)
        cost, steps = attack.cost, describe_steps(task, attack, rules)
    floor = cost if answer.proved else answer.lower_bound
    return ScenarioCost.between(
        floor,
        cost,
        name=scenario.name,
        require=describe_require(requirement) if requirement else None,
        requirement=requirement.verdict(cost, floor) if requirement else None,
        actions=steps,
        at_medians=rests_on_medians(task, rules),
    )


def study_fields(
    command: str,
    design: Design,
    scenarios: Sequence[Scenario],
    searcher: Searcher,
    options: Iterable[object] = (),
    seed: int | None = None,
) -> dict[str, Any]:
    """The fields of `Study`."""
    some = scenarios if len(scenarios) < len(design.scenarios) else ()
    words = [*(word for each in some for word in ("--scenario", each.name)), *options]
    return {
        "format": 1,
        "design": design.name,
        "title": design.title,
        "unit": design.unit,
        "provenance": describe_provenance(design, command, [*words, *searcher.settings.options()], seed),
        "searches": searcher.count,
        "interrupted": searcher.stop.is_set(),
    }
