"""What the neural learners share: a run from start to end, which stops on counts."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
import torch

from fpgasec.learn.neural.model import Model, Singles, Views
from fpgasec.learn.neural.walkers import Record, longest_episode
from fpgasec.learn.run import Advance, Job, Learned, first_draw_counter
from fpgasec.mdp.replay import replay
from fpgasec.model.scenario import Learning
from fpgasec.results.runs import PolicyOutcome, Stopped

FULL_BUDGET_SIZE = 5_000
"""Where a `Model.size` is larger, a run gets fewer moves."""
_MOVES_AFTER_A_STOP = 200
"""An interrupted run still shows its policy, where that is soon followed to its end."""


class Agent(ABC):
    """A learner's own part. It chooses `EPISODES` and `MOVES`, whichever ends the run first."""

    EPISODES: ClassVar[int]
    MOVES: ClassVar[int]
    RATE: ClassVar[float]
    GAMMA: ClassVar[float]

    epsilon = 0.0
    method: str
    bytes: int
    moves_a_round: int

    @abstractmethod
    def __init__(self, job: Job, record: Record) -> None: ...

    @abstractmethod
    def improve(self, share: float) -> None:
        """Make one round of moves and learn from them, with this share of the run done."""

    @abstractmethod
    def scores(self, views: Views) -> Singles:
        """The greedy action has the highest, and a masked one minus infinity."""

    def has_settled(self) -> bool:
        return False


def new_record(job: Job, episodes: int) -> Record:
    random = np.random.default_rng(first_draw_counter(job.task.scenario.learning.seed, job.position))
    return Record(Model(job.task), episodes, random)


def train(
    kind: type[Agent], job: Job, stop: threading.Event, on_advance: Callable[[Advance], None] | None
) -> Learned:
    # More threads gain nothing on networks this small, and would make the sums depend on their number.
    torch.set_num_threads(1)
    record = new_record(job, job.episodes or max(1, int(min(kind.EPISODES * job.effort, 2.0**62))))
    agent, model = kind(job, record), record.model
    longer = max(1, (job.episodes or 0) / kind.EPISODES)
    budget = kind.MOVES * job.effort * longer / max(1, model.size / FULL_BUDGET_SIZE)
    started = time.perf_counter()
    stopped = ends_at_the_start(record)
    while not (stopped := stopped or _reason_to_stop(agent, job, record, budget, stop)):
        share = max(record.episodes / record.episode_limit, record.moves / budget)
        agent.improve(share)
        if on_advance:
            on_advance(Advance(record.episodes, share, record.best_cost))
    seconds = time.perf_counter() - started
    outcome, actions = _follow_policy(agent, model, int(min(budget + 1, longest_episode(model))), stop)
    if outcome == "finishes" and record.episodes:
        record.keep_if_cheapest(replay(job.task, actions))
    return Learned(
        stopped=stopped,
        lengths=record.lengths(),
        seconds=seconds,
        attack=record.attack,
        attack_episode=record.attack_episode,
        shortest=record.shortest,
        policy_outcome=outcome,
        policy_actions=actions,
        states=0,
        table_bytes=agent.bytes,
        settings=Learning(
            episodes=record.episode_limit,
            epsilon=(agent.epsilon,),
            gamma=kind.GAMMA,
            learning_rate=kind.RATE,
            seed=job.task.scenario.learning.seed,
        ),
        method=f"{agent.method} It chose its own discount, {kind.GAMMA:g}"
        + ("." if job.episodes else f", and at most {record.episode_limit:,} episodes."),
    )


def ends_at_the_start(record: Record) -> Stopped | None:
    """Where there is no first move, one episode says it all."""
    views = record.model.look(record.model.starts(1))
    if not views.ended[0]:
        return None
    record.add(np.zeros(0, np.int64), finished=not views.end_value[0])
    return "settled" if record.attack else "no_finish"


def _reason_to_stop(
    agent: Agent, job: Job, record: Record, budget: float, stop: threading.Event
) -> Stopped | None:
    if agent.bytes > job.memory:
        return "memory"
    if record.episodes == record.episode_limit:
        return "episodes"
    if agent.has_settled():
        return "settled"
    if record.moves + agent.moves_a_round > budget:
        return "budget" if record.attack else "no_finish"
    return "interrupted" if stop.is_set() else None


def _follow_policy(
    agent: Agent, model: Model, most_moves: int, stop: threading.Event
) -> tuple[PolicyOutcome, list[int]]:
    state = model.starts(1)
    views, seen = model.look(state), set()
    taken: list[int] = []
    while not views.ended[0]:
        if state.tobytes() in seen:
            return "stalls", taken
        if len(taken) == most_moves or (stop.is_set() and len(taken) >= _MOVES_AFTER_A_STOP):
            return "untrained", taken
        seen.add(state.tobytes())
        # No loop can be of use, so a way back is taken only if there is no other.
        before, scores = state, agent.scores(views)[0]
        for action in np.argsort(-scores, kind="stable")[: np.isfinite(views.regret[0]).sum()]:
            views = model.move(state := before.copy(), action[None])
            if state.tobytes() not in seen:
                break
        taken.append(model.used[action])
    return "dead_end" if views.end_value[0] else "finishes", taken
