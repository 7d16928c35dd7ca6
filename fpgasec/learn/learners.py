"""The two learners as Python sees them: arrays to set up, a kernel to call, and results to read."""

import hashlib
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from fpgasec.learn import limits
from fpgasec.learn.advice import advise_best, new_guide
from fpgasec.learn.applicable import new_applicable
from fpgasec.learn.dynamics import Words, actions_in_use, pack_dynamics, pack_state
from fpgasec.learn.guided import learn_guided
from fpgasec.learn.memory import (
    CELLS,
    GOAL,
    GREEDY_LINK,
    HALF_DRAWS,
    LEAST_NODE,
    LINE,
    LOW,
    MOST_STEPS,
    STATUS,
    WORD_BYTES,
    Memory,
    has_room,
    rehash,
)
from fpgasec.learn.relaxation import relax
from fpgasec.learn.textbook import NO_ATTEMPT, learn_alone, learn_together
from fpgasec.learn.vectors import LANES
from fpgasec.mdp.table import Task

PolicyOutcome = Literal["finishes", "stalls", "dead_end", "untrained"]

MOST_TOGETHER = 3
"""The textbook runs that take turns in one thread. More are no faster, since memory then sets the pace."""

_FIRST_DIRECTORY = 1 << 10
_TRAILS_SHARE = 8


def first_draw_counter(seed: int, position: int) -> int:
    """Where the random numbers of a seed's run begin, by the position of its epsilon."""
    return int.from_bytes(hashlib.sha256(f"{seed:x} {position}".encode()).digest()[:8])


def is_textbook(task: Task) -> bool:
    return task.scenario.learning.learning_rate is not None and task.scenario.learning.initial_q == "zero"


def new_learner(task: Task, position: int, memory_cap: int) -> "Learner":
    return (TextbookLearner if is_textbook(task) else GuidedLearner)(task, position, memory_cap)


class Learner(ABC):
    def __init__(self, task: Task, position: int, memory_cap: int, max_steps: int, most_moves: int) -> None:
        settings = task.scenario.learning
        thrifty = settings.initial_q == "heuristic"
        self.used = actions_in_use(task, thrifty)
        self.dynamics = pack_dynamics(task, self.used, thrifty)
        state = pack_state(task, task.start)
        self._largest_node = CELLS + 2 * len(self.used) + len(state) + LINE + LANES
        self._words_cap = min(memory_cap // WORD_BYTES - 2 * most_moves, LOW - 2 * self._largest_node)
        words = _reserve(max(self._words_cap, LEAST_NODE) + 2 * self._largest_node)
        self.memory = Memory(
            status=np.zeros(1, STATUS),
            words=words,
            values=words.view(np.float64),
            directory=np.zeros(_FIRST_DIRECTORY, np.int64),
            state=state,
            applicable=new_applicable(self.dynamics, len(state)),
            trail=np.empty(most_moves, np.int64),
            best=np.empty(most_moves, np.int64),
            lengths=np.empty(limits.LOGGED_EPISODES, np.int64),
        )
        run = self.status = self.memory.status.view(np.recarray)[0]
        run.epsilon, run.gamma = settings.epsilon[position], settings.gamma
        run.rate, run.reward = settings.learning_rate or 1.0, task.scenario.reward
        run.cheapest_attempt = min((task.cost[action] for action in self.used), default=0.0)
        run.random = first_draw_counter(settings.seed, position)
        run.episode_limit = min(settings.episodes, MOST_STEPS)
        run.max_steps = min(max_steps, limits.LONGEST_EPISODE)
        run.words_at, run.words_used, run.link_bytes = words.ctypes.data, LEAST_NODE, WORD_BYTES
        run.node = run.start = LEAST_NODE + len(state)
        run.best_cost, run.shortest = math.inf, MOST_STEPS
        run.word_limit = self._words_cap - _FIRST_DIRECTORY

    @abstractmethod
    def advance(self, pause_at: int) -> None:
        """Learn until the work done reaches this, or something else needs attention."""

    @abstractmethod
    def best_attack(self) -> list[int]: ...

    @abstractmethod
    def follow_policy(self, stop: threading.Event) -> tuple[PolicyOutcome, list[int]]:
        """What the greedy policy does with learning off. This ends the run."""

    @property
    def is_between_episodes(self) -> bool:
        return not self.status.moves

    def take_lengths(self) -> Words:
        lengths, self.status.logged = self.memory.lengths[: self.status.logged], 0
        return lengths

    @property
    def table_bytes(self) -> int:
        return int(self.status.words_used) * WORD_BYTES + self.memory.directory.nbytes

    def make_room(self) -> bool:
        """Grow the directory if it needs it. False when the memory cap is reached."""
        run, directory = self.status, self.memory.directory
        if 2 * run.states >= len(directory) and run.words_used + 3 * len(directory) < self._words_cap:
            self.memory = self.memory._replace(directory=np.zeros(2 * len(directory), np.int64))
            rehash(directory, self.memory.directory)
            run.word_limit = self._words_cap - len(self.memory.directory)
        return bool(has_room.py_func(run, self.memory.directory))  # type: ignore[attr-defined]

    def _actions(self, links: Iterable[int]) -> list[int]:
        return [self.used[link >> 32] for link in links]

    def _walk(self, links: Iterable[int]) -> tuple[PolicyOutcome, list[int]]:
        """Follow links from the start until they end or come back to a state."""
        node = int(self.status.start)
        seen, taken = {node}, []
        for link in links:
            taken.append(link)
            node = link & LOW
            if node in seen:
                return "stalls", self._actions(taken)
            seen.add(node)
        ends: dict[int, PolicyOutcome] = {GOAL: "finishes", 0: "dead_end"}
        head = int(self.memory.words[node]) if self.status.states else -1
        return ends.get(head, "untrained"), self._actions(taken)


class TextbookLearner(Learner):
    def __init__(self, task: Task, position: int, memory_cap: int) -> None:
        max_steps = task.scenario.learning.max_steps or limits.textbook_max_steps(task)
        most_moves = min(max_steps, memory_cap // (_TRAILS_SHARE * 2 * WORD_BYTES)) + 1
        super().__init__(task, position, memory_cap, max_steps, most_moves)
        run = self.status
        # Most of a step's time goes on fetching its node, so links are no wider than they must be.
        run.link_bytes = math.ceil((LOW.bit_length() + len(self.used).bit_length()) / 8)
        run.link_mask = 256 ** int(run.link_bytes) - 1
        run.exploring_draws, run.step_shift = int(run.epsilon * HALF_DRAWS), limits.step_shift(len(self.used))
        run.link, run.most_moves = NO_ATTEMPT, most_moves
        self.memory.words[:LEAST_NODE] = 0

    def advance(self, pause_at: int) -> None:
        self.status.pause_at = pause_at
        learn_alone(self.dynamics, self.memory)

    def make_room(self) -> bool:
        return super().make_room() and self.status.moves < len(self.memory.trail)

    def best_attack(self) -> list[int]:
        """The cheapest episode's moves, without those that only led back to an earlier state."""
        arrivals = {int(self.status.start): 0}
        for link in self.memory.best[: self.status.best_moves].tolist():
            if link & LOW in arrivals:
                while next(reversed(arrivals)) != link & LOW:
                    arrivals.popitem()
            else:
                arrivals[link & LOW] = link
        return self._actions(list(arrivals.values())[1:])

    def follow_policy(self, stop: threading.Event) -> tuple[PolicyOutcome, list[int]]:
        def greedy_links() -> Iterable[int]:
            words, node = self.memory.words, int(self.status.start)
            while self.status.states and words[node] & LOW:
                link = int(words[node + GREEDY_LINK])
                if not (node := link & LOW):
                    return
                yield link

        return self._walk(greedy_links())


def advance_together(learners: Sequence[TextbookLearner], pauses: Sequence[int]) -> None:
    """Up to `MOST_TOGETHER` learners take turns, until any one reaches its pause or needs attention."""
    if len(learners) == 1:
        return learners[0].advance(pauses[0])
    for position, (learner, pause_at) in enumerate(zip(learners, pauses, strict=True)):
        learner.status.position, learner.status.pause_at = position, pause_at
        learners[position - 1].status.next_run = position
    # A tuple of another length would be compiled anew.
    runs = [(learner.dynamics, learner.memory) for learner in learners] * MOST_TOGETHER
    return learn_together(tuple(runs[:MOST_TOGETHER]))


class GuidedLearner(Learner):
    def __init__(self, task: Task, position: int, memory_cap: int) -> None:
        settings, choices = task.scenario.learning, limits.guided_choices(task)
        if settings.max_steps:
            choices += min(settings.max_steps, memory_cap // (_TRAILS_SHARE * 8 * WORD_BYTES))
        super().__init__(task, position, memory_cap, settings.max_steps or limits.LONGEST_EPISODE, choices)
        informed = settings.initial_q == "heuristic"
        self.guide = new_guide(self.dynamics, len(self.memory.state), choices)
        self.status.informed = informed
        self.status.exploring_attempts = 1 if informed else limits.exploring_attempts(task)
        costs = {action: task.expected_cost(action) if settings.gamma == 1 else 1.0 for action in self.used}
        self.relaxed = relax(task, costs)
        if informed and settings.gamma == 1:
            # Every attack earns it alike, and beside it small costs would be rounded away.
            self.status.reward = 0.0

    def advance(self, pause_at: int) -> None:
        learn_guided(self.dynamics, self.relaxed, self.memory, self.guide, pause_at)

    def best_attack(self) -> list[int]:
        return self._actions(self.memory.best[: self.status.best_moves].tolist())

    def follow_policy(self, stop: threading.Event) -> tuple[PolicyOutcome, list[int]]:
        run = self.status
        if not self.make_room():
            return "untrained", []
        advise_best(self.memory, self.guide)
        run.epsilon, run.rate, run.steps, run.max_steps = 0.0, 0.0, 0, MOST_STEPS
        run.episode_limit, give_up_at = run.episodes + 1, run.work + limits.EVALUATION
        while run.episodes < run.episode_limit and run.work < give_up_at and self.make_room():
            self.advance(int(min(run.work + limits.STRETCH, give_up_at)))
            if stop.is_set():
                break
        return self._walk(self.memory.trail[: run.moves].tolist())


def _reserve(count: int) -> Words:
    """Words that start on a cache line. Pages take up memory once touched, and NumPy asks for huge ones."""
    words = np.empty(count + LINE, np.int64)
    skipped = -words.ctypes.data // WORD_BYTES % LINE
    return words[skipped : skipped + count]
