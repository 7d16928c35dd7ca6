"""The two learners as Python sees them: arrays to set up, a kernel to call, and results to read."""

import copy
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from fpgasec.jit.intrinsics import LANES
from fpgasec.jit.kernels import address_of, compile_side_by_side, entry_point, signature_of
from fpgasec.learn.dynamics import Dynamics, Words, available, pack_dynamics, pack_state
from fpgasec.learn.estimate.estimator import new_estimator
from fpgasec.learn.once import once
from fpgasec.learn.run import first_draw_counter, is_textbook, without_loops
from fpgasec.learn.tabular import limits
from fpgasec.learn.tabular.advice import advise, advise_best, new_guide
from fpgasec.learn.tabular.applicable import Applicable, new_applicable
from fpgasec.learn.tabular.draws import HALF_DRAWS
from fpgasec.learn.tabular.guided import learn_guided
from fpgasec.learn.tabular.nodes import (
    CELLS,
    GOAL,
    GREEDY_LINK,
    LEAST_NODE,
    LINE,
    LOW,
    WORD_BYTES,
    has_room,
    rehash,
)
from fpgasec.learn.tabular.textbook import NO_ATTEMPT, learn_alone, learn_together
from fpgasec.learn.tabular.workspace import MOST_STEPS, STATUS, Workspace
from fpgasec.learn.thrift import thrifty
from fpgasec.mdp.table import Task
from fpgasec.results.runs import PolicyOutcome

_FIRST_DIRECTORY = 1 << 10
_TRAILS_SHARE = 8


def new_learner(task: Task, position: int, memory_cap: int, share: int | None = None) -> "Learner":
    """One that shares its thread starts with a `share` of the cap, and can `reserve` more later."""
    learner = (TextbookLearner if is_textbook(task) else GuidedLearner)(task, position, memory_cap)
    learner.reserve(share or memory_cap)
    if share:
        together = learn_together, signature_of(learner.space, learner.space.words)
        compile_side_by_side([together, (learn_alone, signature_of(learner.space))])
        entry_point(*together)
    return learner


@once
def _pack_actions(task: Task) -> tuple[list[int], Dynamics, Applicable]:
    """The actions that the task's learners use, and their arrays."""
    guards = thrifty(task) if task.scenario.learning.initial_q == "heuristic" else available(task)
    dynamics = pack_dynamics(task, guards)
    return list(guards), dynamics, new_applicable(dynamics, len(pack_state(task, task.start)))


class Learner(ABC):
    def __init__(self, task: Task, position: int, max_steps: int, most_moves: int) -> None:
        settings = task.scenario.learning
        self.used, dynamics, applicable = _pack_actions(task)
        state, self._reserved = pack_state(task, task.start), 0
        self.space = Workspace(
            dynamics=dynamics,
            status=np.zeros(1, STATUS),
            words=np.zeros(LEAST_NODE, np.int64),
            values=np.zeros(LEAST_NODE),
            directory=np.zeros(_FIRST_DIRECTORY, np.int64),
            state=state,
            applicable=copy.deepcopy(applicable),
            trail=np.empty(most_moves, np.int64),
            best=np.empty(most_moves, np.int64),
            lengths=np.empty(limits.LOGGED_EPISODES, np.int64),
        )
        run = self.status = self.space.status.view(np.recarray)[0]
        run.epsilon, run.gamma = settings.epsilon[position], settings.gamma
        run.rate, run.reward = settings.learning_rate or 1.0, task.scenario.reward
        run.cheapest_attempt = min((task.cost[action] for action in self.used), default=0.0)
        run.random = first_draw_counter(settings.seed, position)
        run.episode_limit = min(settings.episodes, MOST_STEPS)
        run.max_steps = min(max_steps, limits.LONGEST_EPISODE)
        run.words_used, run.link_bytes = LEAST_NODE, WORD_BYTES
        run.node = run.start = LEAST_NODE + len(state)
        run.best_cost, run.shortest = math.inf, MOST_STEPS

    def reserve(self, size: int) -> None:
        """Move the nodes to where the table and the trails can grow to so many bytes."""
        if size == self._reserved:
            return
        run, space, self._reserved = self.status, self.space, size
        largest_node = CELLS + 2 * len(self.used) + len(space.state) + LINE + LANES
        self._words_cap = min(size // WORD_BYTES - 2 * len(space.trail), LOW - 2 * largest_node)
        words = _aligned_words(max(self._words_cap, int(run.words_used)) + 2 * largest_node)
        words[: run.words_used] = space.words[: run.words_used]
        space.words, space.values = words, words.view(np.float64)
        run.words_at, run.word_limit = words.ctypes.data, self._words_cap - len(space.directory)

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
        lengths, self.status.logged = self.space.lengths[: self.status.logged], 0
        return lengths

    @property
    def table_bytes(self) -> int:
        return int(self.status.words_used) * WORD_BYTES + self.space.directory.nbytes

    def make_room(self) -> bool:
        """Grow the directory if it needs it. False when the memory cap is reached."""
        run, directory = self.status, self.space.directory
        if 2 * run.states >= len(directory) and run.words_used + 3 * len(directory) < self._words_cap:
            self.space.directory = np.zeros(2 * len(directory), np.int64)
            rehash(directory, self.space.directory)
            run.word_limit = self._words_cap - len(self.space.directory)
        return bool(has_room.py_func(run, self.space.directory))  # type: ignore[attr-defined]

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
        head = int(self.space.words[node]) if self.status.states else -1
        return ends.get(head, "untrained"), self._actions(taken)


class TextbookLearner(Learner):
    def __init__(self, task: Task, position: int, memory_cap: int) -> None:
        max_steps = task.scenario.learning.max_steps or limits.textbook_max_steps(task)
        most_moves = min(max_steps, memory_cap // (_TRAILS_SHARE * 2 * WORD_BYTES)) + 1
        super().__init__(task, position, max_steps, most_moves)
        run = self.status
        # Most of a step's time goes on fetching its node, so links are no wider than they must be.
        run.link_bytes = math.ceil((LOW.bit_length() + len(self.used).bit_length()) / 8)
        run.link_mask = 256 ** int(run.link_bytes) - 1
        run.exploring_draws, run.step_shift = int(run.epsilon * HALF_DRAWS), limits.step_shift(len(self.used))
        run.link, run.most_moves = NO_ATTEMPT, most_moves

    def advance(self, pause_at: int) -> None:
        self.status.pause_at = pause_at
        learn_alone(self.space)

    def make_room(self) -> bool:
        return super().make_room() and self.status.moves < len(self.space.trail)

    def best_attack(self) -> list[int]:
        links = self.space.best[: self.status.best_moves].tolist()
        return self._actions(without_loops([self.status.start, *(link & LOW for link in links)], links))

    def follow_policy(self, stop: threading.Event) -> tuple[PolicyOutcome, list[int]]:
        def greedy_links() -> Iterable[int]:
            words, node = self.space.words, int(self.status.start)
            while self.status.states and words[node] & LOW:
                link = int(words[node + GREEDY_LINK])
                if not (node := link & LOW):
                    return
                yield link

        return self._walk(greedy_links())


def advance_together(learners: Sequence[Learner], pauses: Sequence[int]) -> None:
    """Textbook learners take turns, until any one reaches its pause or needs attention."""
    if len(learners) == 1:
        return learners[0].advance(pauses[0])
    for learner, pause_at in zip(learners, pauses, strict=True):
        learner.status.pause_at = pause_at
    return learn_together(learners[0].space, np.array([learner.space.address for learner in learners]))


class GuidedLearner(Learner):
    def __init__(self, task: Task, position: int, memory_cap: int) -> None:
        settings, choices = task.scenario.learning, limits.guided_choices(task)
        if settings.max_steps:
            choices += min(settings.max_steps, memory_cap // (_TRAILS_SHARE * 8 * WORD_BYTES))
        super().__init__(task, position, settings.max_steps or limits.LONGEST_EPISODE, choices)
        informed = settings.initial_q == "heuristic"
        estimator = new_estimator(task, counts_actions=settings.gamma < 1, in_a_row=True)
        self.guide = new_guide(self.space, estimator, choices)
        self.status.informed = informed
        self.status.exploring_attempts = 1 if informed else limits.exploring_attempts(task)
        signature = signature_of(self.space, self.guide)
        compile_side_by_side([(learn_guided, signature), (advise, signature), estimator.kernel])
        self.guide.advise_at = address_of(advise, signature)
        estimator.link()
        if informed and settings.gamma == 1:
            # Every attack earns it alike, and beside it small costs would be rounded away.
            self.status.reward = 0.0

    def advance(self, pause_at: int) -> None:
        self.status.pause_at = pause_at
        learn_guided(self.space, self.guide)

    def best_attack(self) -> list[int]:
        return self._actions(self.space.best[: self.status.best_moves].tolist())

    def follow_policy(self, stop: threading.Event) -> tuple[PolicyOutcome, list[int]]:
        run = self.status
        if not self.make_room():
            return "untrained", []
        advise_best(self.space, self.guide)
        run.epsilon, run.rate, run.steps, run.max_steps = 0.0, 0.0, 0, MOST_STEPS
        run.episodes += 1  # One that was under way has left its marks.
        run.episode_limit, give_up_at = run.episodes + 1, run.work + limits.EVALUATION
        while run.episodes < run.episode_limit and run.work < give_up_at and self.make_room():
            self.advance(int(min(run.work + limits.STRETCH, give_up_at)))
            if stop.is_set():
                break
        return self._walk(self.space.trail[: run.moves].tolist())


def _aligned_words(count: int) -> Words:
    """Words that start on a cache line. Pages take up memory once touched, and NumPy asks for huge ones."""
    words = np.empty(count + LINE, np.int64)
    skipped = -words.ctypes.data // WORD_BYTES % LINE
    return words[skipped : skipped + count]
