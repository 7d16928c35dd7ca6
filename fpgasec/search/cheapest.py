"""The search for a cheapest attack."""

import contextlib
import math
import time
from collections.abc import Callable, Iterable, Sequence

from fpgasec.mdp.replay import Attack, ReplayError, replay
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import is_below
from fpgasec.search import tiers
from fpgasec.search.outcome import Limits, Outcome
from fpgasec.search.problem import reduce_task
from fpgasec.search.standing import Grain, Standing
from fpgasec.search.turns import take_turns

PROGRESS_SECONDS = 0.25


def find_cheapest(
    task: Task,
    limits: Limits,
    on_progress: Callable[[Outcome], None] | None = None,
    known_attacks: Iterable[Sequence[int]] = (),
) -> Outcome:
    """The best attack and bound within the limits. Those of `known_attacks` that work are a head start."""
    began = time.monotonic()
    if task.is_goal(task.start):
        return Outcome(replay(task, ()), 0.0)
    problem = reduce_task(task)
    if not all(problem.targets):
        return Outcome(None, math.inf)
    standing = Standing(Grain.of(move.cost for move in problem.moves), limits.decide_at)
    standing.prove(math.fsum(min(take.cost for take in takes) for takes in problem.targets))
    for actions in known_attacks:
        with contextlib.suppress(ReplayError):
            known = replay(task, actions)
            standing.offer(known.actions, known.cost)
    tiers.deadline.set(began + limits.seconds)
    outcomes, next_report = _Outcomes(task, standing), began + PROGRESS_SECONDS
    for _ in take_turns(problem, standing, limits.memory):
        now = time.monotonic()
        if standing.is_settled or limits.stop.is_set() or now >= began + limits.seconds:
            break
        if on_progress and now >= next_report:
            on_progress(outcomes.latest())
            next_report = now + max(PROGRESS_SECONDS, 20 * (time.monotonic() - now))
    return outcomes.latest()


class _Outcomes:
    def __init__(self, task: Task, standing: Standing) -> None:
        self.task = task
        self.standing = standing
        self.replayed: tuple[tuple[int, ...] | None, Attack | None] = None, None

    def latest(self) -> Outcome:
        """The methods' own sums count for nothing here: the cost is the replay's."""
        actions, bound = self.standing.actions, self.standing.bound
        if actions is not None and actions != self.replayed[0]:
            self.replayed = actions, replay(self.task, actions, skip_needless=True)
        attack = self.replayed[1]
        if attack is None:
            return Outcome(None, bound)
        if is_below(attack.cost, bound):
            raise AssertionError(f"an attack costs {attack.cost}, below the bound of {bound}")
        return Outcome(attack, bound if is_below(bound, attack.cost) else attack.cost)
