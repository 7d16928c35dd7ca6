"""What every learner takes and gives. A `Job` is all that a run needs, and can be pickled."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fpgasec.learn.lengths import EpisodeLengths
from fpgasec.mdp.replay import Attack
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import Learning
from fpgasec.results.runs import Ignorance, PolicyOutcome, Stopped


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


class Episode(NamedTuple):
    """A finished episode: its attempts, its number counted from 1, and its expected cost."""

    length: int
    number: int
    cost: float


@dataclass(frozen=True, slots=True)
class Learned:
    """A learner that chose its own `settings` gives them, with its one epsilon, and its `method` in words."""

    stopped: Stopped
    lengths: EpisodeLengths
    seconds: float
    attack: Attack | None
    attack_episode: int | None
    shortest: Episode | None
    policy_outcome: PolicyOutcome
    policy_actions: list[int]
    states: int
    table_bytes: int
    settings: Learning | None = None
    method: str | None = None
    ignorance: Ignorance | None = None


def is_textbook(task: Task) -> bool:
    return task.scenario.learning.learning_rate is not None and task.scenario.learning.initial_q == "zero"


def without_loops(states: Sequence[int], moves: Sequence[int]) -> list[int]:
    """The moves between these states, less those that only led back to an earlier one."""
    last_visit = {state: step for step, state in enumerate(states)}
    kept, step = [], last_visit[states[0]]
    while step < len(moves):
        kept.append(moves[step])
        step = last_visit[states[step + 1]]
    return kept


def first_draw_counter(seed: int, position: int) -> int:
    """Where the random numbers of a seed's run begin, by the position of its epsilon."""
    return int.from_bytes(hashlib.sha256(f"{seed:x} {position}".encode()).digest()[:8])
