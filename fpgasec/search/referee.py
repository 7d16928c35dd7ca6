"""Replays every attack on the table before it counts. The searches' own sums count for nothing."""

from collections.abc import Sequence

from fpgasec.mdp.replay import Attack, ReplayError, replay
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import RELATIVE_TOLERANCE, is_below
from fpgasec.search.incumbent import Incumbent
from fpgasec.search.outcome import Outcome


class Referee:
    def __init__(self, task: Task, incumbent: Incumbent) -> None:
        self.task, self.incumbent = task, incumbent
        self.best: Attack | None = None

    def attempt(self, actions: Sequence[int]) -> Attack | None:
        if attack := self._replayed(actions):
            self.incumbent.offer(attack.actions, attack.cost)
            if self.incumbent.actions == attack.actions:
                self.best = attack
        return attack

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
