"""The search for a cheapest attack."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from fpgasec.mdp.replay import replay
from fpgasec.mdp.table import Task
from fpgasec.search import tiers
from fpgasec.search.general.planner import Planner
from fpgasec.search.incumbent import Incumbent
from fpgasec.search.outcome import Limits, Outcome
from fpgasec.search.portfolio import run_portfolio
from fpgasec.search.referee import Referee

PROGRESS_SECONDS = 0.25


def find_cheapest(
    task: Task,
    limits: Limits,
    on_progress: Callable[[Outcome], None] | None = None,
    known_attacks: Iterable[Sequence[int]] = (),
    planner: Planner | None = None,
    floor: float = 0.0,
) -> Outcome:
    """The best attack and bound within the limits. Those of `known_attacks` that work are a head start.

    Searches for single secrets of one task can share that task's `planner`. `floor` is a bound that is
    already proved.
    """
    began = time.monotonic()
    if task.is_goal(task.start):
        return Outcome(replay(task, ()), 0.0)
    planner = planner or Planner(task)
    referee = Referee(task, Incumbent(planner.unit, limits.decide_at))
    incumbent, next_report = referee.incumbent, began + PROGRESS_SECONDS
    incumbent.prove(floor)
    for actions in known_attacks:
        referee.attempt(actions)
    tiers.allow(limits)
    for done in accumulate(run_portfolio(planner, referee, limits.memory)):
        now = time.monotonic()
        if (
            incumbent.is_settled
            or limits.stop.is_set()
            or now >= began + limits.seconds
            or done > limits.work
        ):
            break
        if on_progress and now >= next_report:
            on_progress(referee.outcome())
            next_report = now + max(PROGRESS_SECONDS, 20 * (time.monotonic() - now))
    return referee.outcome()
