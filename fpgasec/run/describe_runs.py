"""From what a run learned to the `Run` that reports show, and how that stands to the solver's result."""

import bisect
import itertools
from collections.abc import Sequence
from typing import cast

from msgspec import convert
from msgspec.structs import asdict, replace

from fpgasec.learn.run import Job, Learned
from fpgasec.mdp.replay import replay
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import is_below
from fpgasec.results.attack import Step, cost_of
from fpgasec.results.describe import describe_path
from fpgasec.results.report import Bounds, ScenarioResult
from fpgasec.results.runs import LearnerName, Policy, Run, Settings
from fpgasec.results.spread import spread_of


def describe_run(job: Job, learned: Learned) -> Run:
    """The run as reports show it. It has no `gap` yet, since a run knows nothing of the solver."""
    task, attack, shortest, lengths = job.task, learned.attack, learned.shortest, learned.lengths
    settings, histogram = learned.settings or task.scenario.learning, lengths.histogram()
    return Run(
        epsilon=learned.settings.epsilon[0] if learned.settings else job.epsilon,
        episodes=lengths.episodes,
        steps=lengths.steps,
        cut_off=lengths.episodes - sum(count for _, count in histogram),
        seconds=round(learned.seconds, 6),
        stopped=learned.stopped,
        cost=attack.cost if attack else None,
        gap=None,
        actions=describe_path(task, attack.actions) if attack else (),
        first_best_episode=learned.attack_episode,
        shortest_length=shortest.length if shortest else None,
        first_shortest_episode=shortest.number if shortest else None,
        shortest_cost=shortest.cost if shortest else None,
        median_length=_median(histogram),
        longest_length=histogram[-1][0] if histogram else None,
        histogram=histogram,
        curve=lengths.curve(),
        policy=_describe_policy(task, learned),
        states=learned.states,
        table_bytes=learned.table_bytes,
        settings=convert(settings, Settings, from_attributes=True),
        learner=cast(LearnerName, job.learner),
        method=learned.method,
        ignorance=learned.ignorance,
    )


def _median(histogram: Sequence[tuple[int, int]]) -> float | None:
    if not histogram:
        return None
    reached = list(itertools.accumulate(count for _, count in histogram))
    middles = ((reached[-1] - 1) // 2, reached[-1] // 2)
    return sum(histogram[bisect.bisect_right(reached, middle)][0] for middle in middles) / 2


def _describe_policy(task: Task, learned: Learned) -> Policy:
    attack = replay(task, learned.policy_actions) if learned.policy_outcome == "finishes" else None
    steps = describe_path(task, attack.actions if attack else learned.policy_actions)
    return Policy(outcome=learned.policy_outcome, cost=attack.cost if attack else None, actions=steps)


def replayed_steps(task: Task, saved: Sequence[Step], must_finish: bool = True) -> tuple[Step, ...] | None:
    """Saved steps described anew from the table, or None if they do not work there."""
    index_of = {action.name: index for index, action in enumerate(task.mdp.design.actions)}
    state = task.start
    for step in saved:
        if step.action not in index_of or not task.applies(index_of[step.action], state):
            return None
        state = task.mdp.successor(state, index_of[step.action])
    if must_finish and not task.is_goal(state):
        return None
    return describe_path(task, [index_of[step.action] for step in saved])


def replayed_run(task: Task, saved: Run) -> Run | None:
    """A saved run with its steps replayed, or None if they do not work at the costs that were saved."""
    replayed = []
    for actions, cost in ((saved.actions, saved.cost), (saved.policy.actions, saved.policy.cost)):
        steps = replayed_steps(task, actions, must_finish=cost is not None)
        if steps is None or (cost is not None and is_below(*sorted((cost, cost_of(steps))))):
            return None
        replayed.append(steps)
    return replace(saved, actions=replayed[0], policy=replace(saved.policy, actions=replayed[1]))


def with_runs(scenario: ScenarioResult, runs: Sequence[Run]) -> ScenarioResult:
    """Add the runs, each measured against the lower bound. A cheaper attack replaces the solver's."""
    bound, measured = scenario.floor, []
    for run in runs:
        if run.cost is not None:
            scenario = with_attack(scenario, run.actions)
            gap = (
                0.0 if not is_below(bound, run.cost) else min(run.cost / bound - 1, 1e300) if bound else None
            )
            run = replace(run, gap=gap)
        measured.append(run)
    return replace(scenario, runs=tuple(measured))


def with_attack(scenario: ScenarioResult, steps: tuple[Step, ...]) -> ScenarioResult:
    """The result with a replayed attack from elsewhere, if that is cheaper than its own."""
    cost = cost_of(steps)
    if is_below(cost, scenario.floor):
        raise AssertionError(f"an attack in {scenario.name} is below the lower bound")
    if not is_below(cost, scenario.ceiling):
        return scenario
    bounds = Bounds.between(scenario.floor, cost)
    return replace(
        scenario,
        **asdict(bounds),
        actions=steps,
        spread=spread_of(steps),
        requirement=bounds.verdict(scenario.require) if scenario.require else None,
    )
