"""One run from start to end, in short stretches. A `Job` is all that it needs, and can be pickled."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from fpgasec.learn import limits
from fpgasec.learn.learners import PolicyOutcome, new_learner
from fpgasec.learn.memory import MOST_STEPS
from fpgasec.learn.tally import Tally
from fpgasec.mdp.replay import Attack, replay
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import Learning

Stopped = Literal["episodes", "settled", "budget", "memory", "no_finish", "interrupted"]


@dataclass(frozen=True, slots=True)
class Job:
    """The run for the epsilon at `position` in the learning settings of the task's scenario.

    `memory` caps its table, in bytes, and `effort` multiplies its budget of steps. Learners that choose
    their own settings still heed `episodes`, where the caller gave a number. `gradient` and `rollout` are the
    actor-critic's.
    """

    task: Task
    position: int
    memory: int
    effort: float = 1.0
    learner: str = "table"
    episodes: int | None = None
    gradient: str | None = None
    rollout: int | None = None
    prior: tuple[tuple[str, int, int], ...] = ()
    """The (action, successes, attempts) that the model-based attacker knows beforehand."""

    @property
    def epsilon(self) -> float:
        return self.task.scenario.learning.epsilon[self.position]


class Advance(NamedTuple):
    """How far a run has come. `share` is of its episodes or its budget, whichever will end it."""

    episodes: int
    share: float
    cost: float


class Shortest(NamedTuple):
    length: int
    episode: int
    cost: float


class Ignorance(NamedTuple):
    informed: float
    regimes: int
    paid: tuple[float, ...]
    paid_with_one_regime: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Learned:
    """A learner that chose its own `settings` gives them, with its one epsilon, and its `method` in words."""

    stopped: Stopped
    tally: Tally
    seconds: float
    attack: Attack | None
    attack_episode: int | None
    shortest: Shortest | None
    policy_outcome: PolicyOutcome
    policy_actions: list[int]
    states: int
    table_bytes: int
    settings: Learning | None = None
    method: str | None = None
    ignorance: Ignorance | None = None


def learn(job: Job, stop: threading.Event, on_advance: Callable[[Advance], None] | None = None) -> Learned:
    """The result depends on the job alone, but for its `seconds` and unless `stop` is set."""
    run = TableRun(job)
    while not (stopped := run.reason_to_stop(stop)):
        started = time.perf_counter()
        run.learner.advance(run.next_pause())
        advance = run.record(time.perf_counter() - started)
        if on_advance:
            on_advance(advance)
    return run.finish(stopped, stop)


class TableRun:
    """A run between its stretches. `reason_to_stop` makes room for the next, so ask it before each."""

    def __init__(self, job: Job) -> None:
        self.learner = new_learner(job.task, job.position, job.memory)
        self.learner.advance(pause_at=0)  # Loading the kernel is no part of the run's time.
        self._task, self._tally, self._seconds = job.task, Tally(), 0.0
        self._budget = limits.budget(job.task.scenario.learning.episodes, job.effort)
        self._patience = int(min(limits.PATIENCE * job.effort, self._budget))

    def reason_to_stop(self, stop: threading.Event) -> Stopped | None:
        learner, run = self.learner, self.learner.status
        if run.episodes == run.episode_limit and learner.is_between_episodes:
            return "episodes"
        with self._timed():
            if not learner.make_room():
                return "memory"
        if run.work - run.last_finish >= self._patience:
            return "no_finish"
        if run.work >= self._budget or (run.steps >= MOST_STEPS and learner.is_between_episodes):
            return "budget" if run.best_episode else "no_finish"
        return "interrupted" if stop.is_set() else None

    def next_pause(self) -> int:
        run = self.learner.status
        return min(int(run.work) + limits.STRETCH, self._budget, int(run.last_finish) + self._patience)

    def record(self, seconds: float) -> Advance:
        """Take in a stretch that took so long."""
        run = self.learner.status
        self._seconds += seconds
        with self._timed():
            self._tally.add(self.learner.take_lengths())
        share = min(1.0, max(run.episodes / run.episode_limit, run.work / self._budget))
        return Advance(self._tally.episodes, float(share), float(run.best_cost))

    def finish(self, stopped: Stopped, stop: threading.Event) -> Learned:
        learner, run = self.learner, self.learner.status
        if run.length:
            self._tally.add(np.array([~run.length]))
        found = run.best_cost < math.inf
        states, table_bytes = int(run.states), learner.table_bytes
        outcome, actions = learner.follow_policy(stop)
        shortest = Shortest(int(run.shortest), int(run.shortest_episode), float(run.shortest_cost))
        return Learned(
            stopped=stopped,
            tally=self._tally,
            seconds=self._seconds,
            attack=replay(self._task, learner.best_attack()) if found else None,
            attack_episode=int(run.best_episode) if found else None,
            shortest=shortest if found else None,
            policy_outcome=outcome,
            policy_actions=actions,
            states=states,
            table_bytes=table_bytes,
        )

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds += time.perf_counter() - started
