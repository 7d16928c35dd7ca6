"""What a study asks of the search.

A study is a routine: a generator that yields a round of queries and is sent their answers. What it asks next
depends only on those, so its result does not depend on the number of workers, or on what was saved earlier.
"""

import itertools
import math
import threading
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.replay import ReplayError, replay
from fpgasec.mdp.table import Mdp, Task
from fpgasec.model.pricing import Prices
from fpgasec.model.scenario import Cut, Verdict, is_below, verdict
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from fpgasec.studies.price_classes import Floats

Found = TypeVar("Found")
Actions = tuple[int, ...]

_MOST_AT_ONCE = 32
"""Routines that run side by side. Each of their queries holds a cost for every action."""


class Variant(NamedTuple):
    """A scenario with the needs and cuts of further mitigations, and without one (network, from, to) link.

    It stands for a start, a goal and guards, and is small enough to send to a worker with every query.
    """

    scenario: str
    mitigations: tuple[int, ...] = ()
    cut: tuple[int, int, int] | None = None


@dataclass(frozen=True, slots=True)
class Query:
    """A search at these expected costs, by action, where an infinite one closes the action.

    It starts from a `known` attack, and has a `share` of the time limit. `decide_at` is as in `Limits`.
    """

    variant: Variant
    costs: Floats
    known: Actions | None = None
    decide_at: float | None = None
    share: float = 1.0


class Answer(NamedTuple):
    """The best attack found, its cost (infinite without one), and a cost that no attack is below."""

    actions: Actions | None
    cost: float
    lower_bound: float

    @property
    def proved(self) -> bool:
        return not is_below(self.lower_bound, self.cost)

    def verdict(self, minimum: float) -> Verdict:
        return verdict(minimum, self.cost, self.lower_bound)

    def settles(self, decide_at: float | None) -> bool:
        """Whether it is all that a query with this aim asks for."""
        return self.proved or (decide_at is not None and self.verdict(decide_at) != "undecided")


Routine = Generator[list[Query], list[Answer], Found]


def ask(query: Query) -> Routine[Answer]:
    (answer,) = yield [query]
    return answer


def together(routines: Iterable[Routine[Found]]) -> Routine[list[Found]]:
    """Run routines side by side, so that each round has work for several workers."""
    waiting, found = enumerate(routines), dict[int, Found]()
    answered: list[tuple[int, Routine[Found], list[Answer] | None]] = []
    while True:
        asked = []
        for position, routine, answers in itertools.chain(answered, ((*each, None) for each in waiting)):
            try:
                asked.append((position, routine, next(routine) if answers is None else routine.send(answers)))
            except StopIteration as end:
                found[position] = end.value
            if len(asked) == _MOST_AT_ONCE:
                break
        if not asked:
            return [found[position] for position in sorted(found)]
        replies = iter((yield [query for *_, queries in asked for query in queries]))
        answered = [(at, routine, [next(replies) for _ in queries]) for at, routine, queries in asked]


def cost_of(actions: Actions | None, costs: Floats) -> float:
    return math.inf if actions is None else math.fsum(costs[list(actions)].tolist())


@lru_cache(maxsize=8)
def ground_variant(mdp: Mdp, variant: Variant) -> Task:
    """The variant with every action open at a cost of 1. Cached, so that searches can share their work."""
    scenario = next(each for each in mdp.design.scenarios if each.name == variant.scenario)
    if variant.cut:
        cut = Cut(frozenset([variant.cut]), "", None, mdp.design.networks[variant.cut[0]].span)
        scenario = replace(scenario, cuts=(*scenario.cuts, cut))
    return ground_scenario(mdp, scenario, Prices.default(len(mdp.guards)), variant.mitigations)


def replays(task: Task, actions: Actions) -> bool:
    """Whether these actions are an attack on this task."""
    try:
        return max(actions, default=0) < len(task.cost) and replay(task, actions).actions == actions
    except ReplayError:
        return False


class Search(NamedTuple):
    """What a worker returns and a resume folder holds."""

    actions: Actions | None
    lower_bound: float | None
    """None when the goal is unreachable, since JSON has no infinity."""
    settled: bool
    """Whether more time would change nothing."""


def search(query: Query, seconds: float, memory: int, mdp: Mdp, stop: threading.Event) -> Search:
    """Do the search, in whichever process it is sent to."""
    is_open = np.isfinite(query.costs)
    task = replace(
        ground_variant(mdp, query.variant),
        cost=tuple(np.where(is_open, query.costs, 1.0).tolist()),
        success=tuple(is_open.astype(float).tolist()),
    )
    limits = Limits(seconds * query.share, memory, query.decide_at, stop)
    outcome = find_cheapest(task, limits, known_attacks=[] if query.known is None else [query.known])
    found = Answer(outcome.attack.actions if outcome.attack else None, outcome.cost, outcome.lower_bound)
    bound = float(found.lower_bound) if found.lower_bound < math.inf else None
    return Search(found.actions, bound, found.settles(query.decide_at))


def answer_from(done: Search | None, query: Query) -> Answer:
    """The known attack stands unless the search beat it, and a proof's bound is the cost itself."""
    actions, bound, _ = done or Search(None, 0.0, False)
    found = Answer(actions, cost_of(actions, query.costs), math.inf if bound is None else bound)
    known = Answer(query.known, cost_of(query.known, query.costs), found.lower_bound)
    best = known if known.cost < math.inf and not is_below(found.cost, known.cost) else found
    return best._replace(lower_bound=best.cost) if found.proved or best.proved else best
