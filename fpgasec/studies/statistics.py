"""The statistics of a sweep. Each is worked out from the lower bounds and from the costs, to bound it too."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from fpgasec.model.design import Design
from fpgasec.model.scenario import Scenario, is_below
from fpgasec.results.explain import describe_require
from fpgasec.results.report import Bounds
from fpgasec.results.studies import Draw, Driver, Failure, ScenarioSweep, Winner
from fpgasec.studies.price_classes import Floats
from fpgasec.studies.queries import Answer

PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_TAIL = 0.025


def summarise(
    design: Design,
    scenario: Scenario,
    answers: Sequence[Answer],
    inputs: Mapping[int, Sequence[float]],
    is_random: bool,
) -> ScenarioSweep:
    """The statistics of one scenario. `inputs` has the values that it uses, by position in the sweep."""
    count, requirement = len(answers), scenario.requirement
    wins = Counter(each.actions for each in answers if each.actions is not None)
    proofs = Counter(each.actions for each in answers if each.proved)
    places = {actions: place for place, (actions, _) in enumerate(wins.most_common())}
    draws = tuple(
        Draw.between(
            floor,
            cost,
            requirement=requirement.verdict(cost, floor) if requirement else None,
            attack=None if actions is None else places[actions],
        )
        for actions, cost, floor in answers
    )
    floors, costs = sorted(draw.floor for draw in draws), sorted(draw.ceiling for draw in draws)
    ranks = {str(percent): max(0, math.ceil(percent * count / 100) - 1) for percent in PERCENTILES}
    cost_ranks = _ranks(np.array([draw.ceiling for draw in draws]))
    drivers = [
        Driver(input=position, correlation=_correlation(_ranks(np.array(values)), cost_ranks))
        for position, values in inputs.items()
    ]
    return ScenarioSweep(
        name=scenario.name,
        require=describe_require(requirement) if requirement else None,
        proved=all(draw.proved for draw in draws),
        mean=Bounds.between(math.fsum(floors) / count, math.fsum(costs) / count),
        percentiles={name: Bounds.between(floors[at], costs[at]) for name, at in ranks.items()},
        failure=_failure(draws, is_random) if requirement else None,
        attacks=tuple(
            Winner(
                actions=tuple(design.actions[action].name for action in actions),
                draws=wins[actions],
                proved=proofs[actions],
                share=wins[actions] / count,
            )
            for actions in places
        ),
        drivers=tuple(sorted(drivers, key=lambda driver: -abs(driver.correlation))),
        draws=draws,
    )


def _failure(draws: Sequence[Draw], is_random: bool) -> Failure:
    verdicts = Counter(draw.requirement for draw in draws)
    violated, undecided = verdicts["violated"], verdicts["undecided"]
    return Failure(
        violated=violated,
        undecided=undecided,
        chance=violated / len(draws),
        interval=_clopper_pearson(violated, violated + undecided, len(draws)) if is_random else None,
    )


def _clopper_pearson(fewest: int, most: int, trials: int) -> tuple[float, float]:
    from scipy.special import betaincinv

    low = float(betaincinv(fewest, trials - fewest + 1, _TAIL)) if fewest else 0.0
    return low, float(betaincinv(most + 1, trials - most, 1 - _TAIL)) if most < trials else 1.0


def _ranks(values: Floats) -> Floats:
    """Centred on 0. Values that count as equal share their mean rank."""
    order = np.argsort(values, kind="stable")
    ascending = values[order].tolist()
    rises = [low != high and is_below(low, high) for low, high in itertools.pairwise(ascending)]
    ties = np.cumsum([0, *rises])
    sizes = np.bincount(ties)
    ranks = np.empty(len(values))
    ranks[order] = (np.cumsum(sizes) - sizes / 2)[ties] - len(values) / 2
    return ranks


def _correlation(first: Floats, second: Floats) -> float:
    spread = math.sqrt(float(first @ first) * float(second @ second))
    return round(float(first @ second) / spread, 12) if spread else 0.0
