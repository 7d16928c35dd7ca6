"""The search for a cheapest attack."""

import math
import time
from collections.abc import Callable, Iterable, Sequence

from fpgasec.mdp.replay import Attack, ReplayError, replay
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import RELATIVE_TOLERANCE, is_below
from fpgasec.search import tiers
from fpgasec.search.general.planner import Planner
from fpgasec.search.incumbent import Incumbent
from fpgasec.search.outcome import Limits, Outcome
from fpgasec.search.portfolio import run_portfolio

PROGRESS_SECONDS = 0.25


def find_cheapest(
    task: Task,
    limits: Limits,
    on_progress: Callable[[Outcome], None] | None = None,
    known_attacks: Iterable[Sequence[int]] = (),
    planner: Planner | None = None,
) -> Outcome:
    """The best attack and bound within the limits. Those of `known_attacks` that work are a head start.

    Searches for single secrets of one task can share that task's `planner`.
    """
    began = time.monotonic()
    if task.is_goal(task.start):
        return Outcome(replay(task, ()), 0.0)
    planner = planner or Planner(task)
    referee = _Referee(task, Incumbent(planner.unit, limits.decide_at))
    incumbent, next_report = referee.incumbent, began + PROGRESS_SECONDS
    for actions in known_attacks:
        referee.attempt(actions)
    tiers.deadline.set(began + limits.seconds)
    tiers.memory.set(limits.memory)
    for _ in run_portfolio(task, planner, incumbent, referee.attempt, limits.memory):
        now = time.monotonic()
        if incumbent.is_settled or limits.stop.is_set() or now >= began + limits.seconds:
            break
        if on_progress and now >= next_report:
            on_progress(referee.outcome())
            next_report = now + max(PROGRESS_SECONDS, 20 * (time.monotonic() - now))
    return referee.outcome()


class _Referee:
    """Replays every attack on the table. The methods' own sums count for nothing."""

    def __init__(self, task: Task, incumbent: Incumbent) -> None:
        self.task, self.incumbent = task, incumbent
        self.best: Attack | None = None

    def attempt(self, actions: Sequence[int]) -> float:
        """Offer the actions that apply to the incumbent, and return their cost, or infinity if they fail."""
        if (attack := self._replayed(actions)) is None:
            return math.inf
        self.incumbent.offer(attack.actions, attack.cost)
        if self.incumbent.actions == attack.actions:
            self.best = attack
        return attack.cost

    def _replayed(self, actions: Sequence[int]) -> Attack | None:
        try:
            return replay(self.task, actions, skip_needless=True)
        except ReplayError:
            return None

    def outcome(self) -> Outcome:
        bound = self.incumbent.bound
        if self.best is None:
            return Outcome(None, bound)
        attack = self._without_idle_steps(self.best)
        if is_below(attack.cost, bound):
            raise AssertionError(f"an attack costs {attack.cost}, below the bound of {bound}")
        return Outcome(attack, bound if is_below(bound, attack.cost) else attack.cost)

    def _without_idle_steps(self, attack: Attack) -> Attack:
        """A step can be so cheap beside the others that a proof does not notice it."""
        for step in reversed(range(len(attack.actions))):
            actions = attack.actions
            if (
                step < len(actions)
                and self.task.expected_cost(actions[step]) <= RELATIVE_TOLERANCE * attack.cost
            ):
                attack = self._replayed(actions[:step] + actions[step + 1 :]) or attack
        return attack
