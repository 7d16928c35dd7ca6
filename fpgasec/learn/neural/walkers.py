"""Many episodes under way at once, and the record of those that have ended."""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from fpgasec.learn.dynamics import Words
from fpgasec.learn.lengths import EpisodeLengths
from fpgasec.learn.neural.model import Flags, Model, Views
from fpgasec.learn.run import Episode, without_loops
from fpgasec.mdp.replay import Attack, replay
from fpgasec.model.scenario import is_below

RECENT = 500
_MOST_ATTEMPTS = 1 << 32


class Record:
    """`recent` has the expected costs of the last episodes, which are infinite for those cut off."""

    def __init__(self, model: Model, episode_limit: int, random: np.random.Generator) -> None:
        self.model, self.episode_limit, self.random = model, episode_limit, random
        self.episodes = self.moves = 0
        self.recent: deque[float] = deque(maxlen=RECENT)
        self.attack: Attack | None = None
        self.attack_episode: int | None = None
        self.shortest: Episode | None = None
        self._lengths = EpisodeLengths()
        self._unlogged: list[int] = []
        self._success = np.array([model.task.success[action] for action in model.used])

    @property
    def best_cost(self) -> float:
        return self.attack.cost if self.attack else math.inf

    def add(self, trail: Words, finished: bool) -> None:
        """Nothing is learned from failed attempts, so they are drawn only now, for the episode's length."""
        if self.episodes == self.episode_limit:
            return
        self.episodes += 1
        length = int(self.random.geometric(self._success[trail]).clip(1, _MOST_ATTEMPTS).sum())
        cost = float(self.model.costs[trail].sum()) if finished else math.inf
        self.recent.append(cost)
        self._unlogged.append(length if finished else ~length)
        if len(self._unlogged) == RECENT:
            self.lengths()
        if finished and (not self.shortest or length < self.shortest.length):
            self.shortest = Episode(length, self.episodes, cost)
        if cost < self.best_cost:
            self.keep_if_cheapest(self.attack_along(trail))

    def keep_if_cheapest(self, attack: Attack) -> None:
        if not self.attack or is_below(attack.cost, self.attack.cost):
            self.attack, self.attack_episode = attack, self.episodes

    def lengths(self) -> EpisodeLengths:
        self._lengths.add(np.array(self._unlogged, np.int64))
        self._unlogged.clear()
        return self._lengths

    def attack_along(self, trail: Iterable[int]) -> Attack:
        walked = replay(self.model.task, [self.model.used[move] for move in trail])
        return replay(self.model.task, without_loops(walked.states, walked.actions))


class Walkers:
    """`views` shows where each stands. One whose episode has ended, or is cut off, stands at the start."""

    def __init__(self, record: Record, count: int) -> None:
        self.record, self.model = record, record.model
        self.states = self.model.starts(count)
        self._at_start = self.model.look(self.model.starts(1))
        self.views = Views._make(np.repeat(part, count, axis=0) for part in self._at_start)
        self._trails = np.empty((count, longest_episode(self.model)), np.int64)
        self._moves = np.zeros(count, np.int64)
        self._rows = np.arange(count)

    def step(self, actions: Words) -> tuple[Views, Flags]:
        """Where the moves led, and who then started afresh."""
        reached = self.views = self.model.move(self.states, actions)
        self._trails[self._rows, self._moves] = actions
        self._moves += 1
        self.record.moves += len(actions)
        over = reached.ended | (self._moves == self._trails.shape[1])
        if over.any():
            for row in np.flatnonzero(over):
                finished = reached.ended[row] and not reached.end_value[row]
                self.record.add(self._trails[row, : self._moves[row]], bool(finished))
            self.states[over], self._moves[over] = self.model.start, 0
            self.views = Views._make(part.copy() for part in reached)
            for part, first in zip(self.views, self._at_start, strict=True):
                part[over] = first
        return reached, over


def longest_episode(model: Model) -> int:
    """In moves, however many attempts each takes."""
    return 50 + 20 * len(model.task.mdp.design.modules)
