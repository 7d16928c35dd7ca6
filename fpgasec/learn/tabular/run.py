"""One run of a tabular learner from start to end, in short stretches."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from fpgasec.learn.lengths import EpisodeLengths
from fpgasec.learn.run import Advance, Episode, Job, Learned
from fpgasec.learn.tabular import limits
from fpgasec.learn.tabular.learners import new_learner
from fpgasec.learn.tabular.workspace import MOST_STEPS
from fpgasec.mdp.replay import replay
from fpgasec.results.runs import Stopped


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

    def __init__(self, job: Job, share: int | None = None) -> None:
        self.learner = new_learner(job.task, job.position, job.memory, share)
        self.learner.advance(pause_at=0)  # Loading the kernel is no part of the run's time.
        self._task, self._lengths, self._seconds = job.task, EpisodeLengths(), 0.0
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
            self._lengths.add(self.learner.take_lengths())
        share = min(1.0, max(run.episodes / run.episode_limit, run.work / self._budget))
        return Advance(self._lengths.episodes, float(share), float(run.best_cost))

    def finish(self, stopped: Stopped, stop: threading.Event) -> Learned:
        learner, run = self.learner, self.learner.status
        if run.length:
            self._lengths.add(np.array([~run.length]))
        found = run.best_cost < math.inf
        states, table_bytes = int(run.states), learner.table_bytes
        outcome, actions = learner.follow_policy(stop)
        shortest = Episode(int(run.shortest), int(run.shortest_episode), float(run.shortest_cost))
        return Learned(
            stopped=stopped,
            lengths=self._lengths,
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
