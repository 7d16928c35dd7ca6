"""How a study gets its searches done.

A study is a generator that yields a round of questions and is sent their outcomes. What it asks next depends
only on those, so its result does not depend on the number of workers, or on which answers were saved earlier.
"""

import hashlib
import math
import threading
from array import array
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.mdp.table import Mdp, Task
from fpgasec.model.pricing import Prices
from fpgasec.model.scenario import is_below
from fpgasec.run.limits import available_cores, check_limits, limit_options
from fpgasec.run.workers.journal import Journal
from fpgasec.run.workers.pieces import Workers
from fpgasec.run.workers.start import start_workers
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits, Outcome, search_memory

Found = TypeVar("Found")
Steps = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Question:
    """A search from a `known` attack, with a `share` of the time limit. `decide_at` is as in `Limits`."""

    task: Task
    known: Steps | None = None
    decide_at: float | None = None
    share: float = 1.0


Inquiry = Generator[list[Question], list[Outcome], Found]


@dataclass(frozen=True, slots=True)
class StudyProgress:
    """`done` of `total` units of what is being done; `total` is 0 where it is not known."""

    doing: str
    done: int
    total: int
    searches: int


def ask(question: Question) -> Inquiry[Outcome]:
    (outcome,) = yield [question]
    return outcome


def together(inquiries: Iterable[Inquiry[Found]]) -> Inquiry[list[Found]]:
    """Run inquiries side by side, so that each round has work for several workers."""
    running = dict(enumerate(inquiries))
    answers: dict[int, list[Outcome]] = {}
    found: dict[int, Found] = {}
    while True:
        asked = {}
        for position, inquiry in list(running.items()):
            try:
                asked[position] = inquiry.send(answers[position]) if position in answers else next(inquiry)
            except StopIteration as end:
                found[position] = end.value
                del running[position]
        if not running:
            return [found[position] for position in sorted(found)]
        outcomes = iter((yield [question for questions in asked.values() for question in questions]))
        answers = {position: [next(outcomes) for _ in questions] for position, questions in asked.items()}


def repriced(task: Task, expected_costs: Sequence[float]) -> Task:
    """The task with these expected costs, where an infinite one closes the action."""
    return replace(
        task,
        cost=tuple(cost if cost < math.inf else 1.0 for cost in expected_costs),
        success=tuple(float(cost < math.inf) for cost in expected_costs),
    )


class _Answer(NamedTuple):
    actions: Steps | None
    lower_bound: float | None
    """None when the goal is unreachable, since JSON has no infinity."""
    settled: bool
    """Whether more time would change nothing."""


@dataclass(frozen=True, slots=True)
class Settings:
    """What every study takes, as `fpgasec.solve` does."""

    time_limit: float
    memory: int
    jobs: int | None
    on_progress: Callable[[StudyProgress], None] | None
    stop: threading.Event

    def __post_init__(self) -> None:
        check_limits(self.time_limit, self.memory, self.jobs)

    def options(self) -> list[str]:
        return limit_options(self.time_limit, self.memory)


class Searches:
    """Answers questions, each distinct one once. Up to `sharers` searches divide the memory among them."""

    def __init__(self, workers: Workers, settings: Settings, sharers: int, journal: Journal | None) -> None:
        self.settings, self.stop = settings, settings.stop
        self._workers, self._sharers, self._journal = workers, sharers, journal
        self._answers: dict[str, _Answer] = {}
        self._progress = StudyProgress("searching", 0, 0, 0)

    @property
    def count(self) -> int:
        return len(self._answers)

    def tell(self, doing: str, total: int = 0) -> None:
        self._report(StudyProgress(doing, 0, total, self.count))

    def advance(self, units: int = 1) -> None:
        self._report(replace(self._progress, done=self._progress.done + units, searches=self.count))

    def complete(self, inquiry: Inquiry[Found]) -> Found:
        try:
            questions = next(inquiry)
            while True:
                questions = inquiry.send(self._answer(questions))
        except StopIteration as end:
            found: Found = end.value
            return found

    def _report(self, progress: StudyProgress) -> None:
        self._progress = progress
        if self.settings.on_progress:
            self.settings.on_progress(progress)

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        keys = [_key(question) for question in questions]
        fresh: dict[str, Question] = {}
        for key, question in zip(keys, questions, strict=True):
            if key not in self._answers and key not in fresh and not self._recall(key):
                fresh[key] = question
        waiting = list(fresh)
        memory = search_memory(self.settings.memory // max(1, min(self._sharers, len(fresh))))
        for position, answer in self._workers.run([self._piece(each, memory) for each in fresh.values()]):
            key = waiting[position]
            self._answers[key] = answer
            if self._journal and (answer.settled or not self.stop.is_set()):
                self._journal.save(key if answer.settled else self._under_limits(key), answer)
            self.advance(0)
        return [_outcome(each, self._answers.get(key)) for key, each in zip(keys, questions, strict=True)]

    def _under_limits(self, key: str) -> tuple[object, ...]:
        """A search that a limit cut short is done again under other limits."""
        return key, float(self.settings.time_limit), self.settings.memory

    def _recall(self, key: str) -> bool:
        journal = self._journal
        if journal and (
            saved := journal.load(key, _Answer) or journal.load(self._under_limits(key), _Answer)
        ):
            self._answers[key] = saved
        return key in self._answers

    def _piece(self, question: Question, memory: int) -> Callable[[Mdp, threading.Event], _Answer]:
        task = question.task
        return partial(
            _search,
            task.scenario.name,
            Prices(list(task.cost), list(task.success), [False] * len(task.cost)),
            question.known,
            (self.settings.time_limit * question.share, memory, question.decide_at),
        )


@contextmanager
def start_searches(
    mdp: Mdp, settings: Settings, scheduler: str | None = None, journal: Journal | None = None
) -> Iterator[Searches]:
    jobs = min(settings.jobs or available_cores(), available_cores())
    with start_workers(mdp, jobs, scheduler, settings.stop) as workers:
        yield Searches(workers, settings, 1 if scheduler else jobs, journal)


def _key(question: Question) -> str:
    task, goal = question.task, question.task.scenario.goal
    # Stored keys name a secret by its module.
    secrets = task.mdp.design.secrets
    targets = tuple(secrets[each].holders[0] if goal.verb == "leak" else each for each in goal.targets)
    aim = hex(task.start), goal.verb, goal.quantifier, targets, question.decide_at, question.share
    return hashlib.sha256(repr(aim).encode() + array("d", task.cost + task.success).tobytes()).hexdigest()


def _search(
    scenario: str,
    prices: Prices,
    known: Steps | None,
    allowance: tuple[float, int, float | None],
    mdp: Mdp,
    stop: threading.Event,
) -> _Answer:
    task = ground_scenario(mdp, next(each for each in mdp.design.scenarios if each.name == scenario), prices)
    limits = Limits(*allowance, stop=stop)
    outcome = find_cheapest(task, limits, known_attacks=[] if known is None else [known])
    is_decided = limits.decide_at is not None and outcome.verdict(limits.decide_at) != "undecided"
    return _Answer(
        outcome.attack.actions if outcome.attack else None,
        float(outcome.lower_bound) if outcome.lower_bound < math.inf else None,
        outcome.proved or is_decided,
    )


def _outcome(question: Question, answer: _Answer | None) -> Outcome:
    """The known attack stands unless the search beat it, and a proof's bound is the cost itself."""
    actions, bound, _ = answer or _Answer(None, 0.0, False)
    known, found = (
        None if each is None else replay(question.task, each) for each in (question.known, actions)
    )
    attack = known if known and not (found and is_below(found.cost, known.cost)) else found
    outcome = Outcome(attack, math.inf if bound is None else bound)
    if found and Outcome(found, outcome.lower_bound).proved:
        return Outcome(attack, outcome.cost)
    return Outcome(attack, outcome.cost) if outcome.proved else outcome
