"""A scenario's cheapest attack, as the results of `harden` and `sensitivity` give it."""

import math
from collections.abc import Collection

from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.mdp.table import Mdp
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Scenario
from fpgasec.results.describe import describe_path
from fpgasec.results.explain import describe_require, rests_on_medians
from fpgasec.results.studies import ScenarioCost
from fpgasec.studies.queries import Answer


def describe_cost(
    mdp: Mdp, scenario: Scenario, answer: Answer, mitigations: Collection[int] = ()
) -> ScenarioCost:
    """Replay the answer's attack with these further mitigations in place, and judge the requirement."""
    rules, requirement = rules_in_force(mdp.design, scenario, mitigations), scenario.requirement
    task = ground_scenario(mdp, scenario, mitigations=mitigations)
    attack = None if answer.actions is None else replay(task, answer.actions)
    cost = attack.cost if attack else answer.cost
    floor = cost if answer.proved else answer.lower_bound
    return ScenarioCost.between(
        floor,
        cost,
        name=scenario.name,
        require=describe_require(requirement) if requirement else None,
        requirement=requirement.verdict(cost, floor) if requirement else None,
        actions=describe_path(task, attack.actions, rules) if attack else (),
        at_medians=floor < math.inf and rests_on_medians(task, rules),
    )
