"""From what a run learned to the `Run` that reports show, and how that stands to the solver's result."""

import bisect
import itertools
import math
from collections.abc import Sequence
from typing import cast

from msgspec.structs import replace

from fpgasec.learn.run import Job, Learned
from fpgasec.mdp.replay import Attack, replay
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import is_below
from fpgasec.results.describe import describe_steps
from fpgasec.results.report import ScenarioResult
from fpgasec.results.runs import Ignorance, LearnerName, Policy, Run, Settings
from fpgasec.results.spread import spread_of


def describe_run(job: Job, learned: Learned) -> Run:
    """It has no `gap` yet, since a run knows nothing of the solver."""
    task, attack, shortest, tally = job.task, learned.attack, learned.shortest, learned.tally
    settings, histogram = learned.settings or task.scenario.learning, tally.histogram()
    return Run(
        epsilon=learned.settings.epsilon[0] if learned.settings else job.epsilon,
        episodes=tally.episodes,
        steps=tally.steps,
        cut_off=tally.episodes - sum(count for _, count in histogram),
        seconds=round(learned.seconds, 6),
        stopped=learned.stopped,
        cost=attack.cost if attack else None,
        gap=None,
        actions=describe_steps(task, attack) if attack else (),
        first_best_episode=learned.attack_episode,
        shortest_length=shortest.length if shortest else None,
        first_shortest_episode=shortest.episode if shortest else None,
        shortest_cost=shortest.cost if shortest else None,
        median_length=_median(histogram),
        longest_length=histogram[-1][0] if histogram else None,
        histogram=histogram,
        curve=tally.curve(),
        policy=_describe_policy(task, learned),
        states=learned.states,
        table_bytes=learned.table_bytes,
        settings=Settings(
            episodes=settings.episodes,
            gamma=settings.gamma,
            learning_rate=settings.learning_rate,
            initial_q=settings.initial_q,
            max_steps=settings.max_steps,
            seed=settings.seed,
        ),
        learner=cast(LearnerName, job.learner),
        method=learned.method,
        ignorance=Ignorance(**learned.ignorance._asdict()) if learned.ignorance else None,
    )


def _median(histogram: Sequence[tuple[int, int]]) -> float | None:
    if not histogram:
        return None
    reached = list(itertools.accumulate(count for _, count in histogram))
    middles = ((reached[-1] - 1) // 2, reached[-1] // 2)
    return sum(histogram[bisect.bisect_right(reached, middle)][0] for middle in middles) / 2


def _describe_policy(task: Task, learned: Learned) -> Policy:
    actions = learned.policy_actions
    if learned.policy_outcome == "finishes":
        attack = replay(task, actions)
        return Policy(outcome="finishes", cost=attack.cost, actions=describe_steps(task, attack))
    states = itertools.accumulate(actions, task.mdp.successor, initial=task.start)
    steps = describe_steps(task, Attack(tuple(actions), tuple(states), math.inf))
    return Policy(outcome=learned.policy_outcome, cost=None, actions=steps)


def with_runs(scenario: ScenarioResult, runs: Sequence[Run]) -> ScenarioResult:
    """Measure each run against the lower bound. An attack cheaper than the solver's takes its place."""
    bound = math.inf if scenario.lower_bound is None else scenario.lower_bound
    measured = []
    for run in runs:
        if run.cost is not None:
            if is_below(run.cost, bound):
                raise AssertionError(f"a run's attack in {scenario.name} is below the lower bound")
            if scenario.cost is None or is_below(run.cost, scenario.cost):
                scenario = _with_attack_of(scenario, run, run.cost, bound)
            gap = (
                0.0 if not is_below(bound, run.cost) else min(run.cost / bound - 1, 1e300) if bound else None
            )
            run = replace(run, gap=gap)
        measured.append(run)
    return replace(scenario, runs=tuple(measured))


def _with_attack_of(scenario: ScenarioResult, run: Run, cost: float, bound: float) -> ScenarioResult:
    required = scenario.require.minimum_cost if scenario.require else None
    violated = scenario.require is not None and (required is None or is_below(cost, required))
    return replace(
        scenario,
        status="bounded" if is_below(bound, cost) else "optimal",
        cost=cost,
        lower_bound=min(bound, cost),
        actions=run.actions,
        spread=spread_of((step.cost, step.success) for step in run.actions),
        requirement="violated" if violated else scenario.requirement,
    )
