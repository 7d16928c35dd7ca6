"""Runs the fabric search for a task. Its bounds count as they are, and its attacks if they replay.

The fabric search ignores needs. Where that leaves a gap, each set of capabilities becomes a case of its own,
in which they are had from the start and paid for on top.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, combinations

from fpgasec.mdp.table import Guard, Task
from fpgasec.mdp.variables import Variable
from fpgasec.search.fabric.hints import FabricIncumbent
from fpgasec.search.fabric.methods import run_methods
from fpgasec.search.fabric.problem import Problem, reduced
from fpgasec.search.fabric.recogniser import Fit, recognise
from fpgasec.search.incumbent import CostUnit, Working, take_turn
from fpgasec.search.referee import Referee

MOST_CAPABILITIES = 4


@dataclass(slots=True, eq=False)
class _Case:
    """A problem whose attacks come after these acquisitions."""

    problem: Problem
    is_exact: bool
    acquisitions: Sequence[int]
    price: float
    bound: float


def search_fabric(problem: Problem, fit: Fit, referee: Referee, memory: int) -> Working[None]:
    task, incumbent = referee.task, referee.incumbent
    ways = _acquisitions(task)
    whole = _Case(problem, fit is Fit.EXACT, [] if fit is Fit.EXACT else list(ways.values()), 0.0, 0.0)
    for work in _search(whole, referee, memory):
        incumbent.prove(whole.bound)
        yield work
    if whole.is_exact or not 0 < len(ways) <= MOST_CAPABILITIES:
        return
    cases = {}
    for flags in chain.from_iterable(combinations(ways, count) for count in range(len(ways) + 1)):
        _, had = yield from recognise(_having(task, flags))
        if had is None:
            return
        actions = [ways[flag] for flag in flags]
        price = math.fsum(map(task.expected_cost, actions))
        case = _Case(had, False, actions, price, price + whole.bound)
        cases[case] = _search(case, referee, memory >> len(ways))
    unfinished = list(cases)
    while unfinished:
        case = min(unfinished, key=lambda each: each.bound)
        if case.bound >= incumbent.aim or not (yield from take_turn(cases[case], 1000)):
            unfinished.remove(case)
        incumbent.prove(min(each.bound for each in cases) * (1 - 1e-12))
    yield 1


def _acquisitions(task: Task) -> dict[Variable, int]:
    """The cheapest action for each capability that can be acquired."""
    ways: dict[Variable, int] = {}
    for action, effect in enumerate(task.mdp.effects):
        for flag, value in effect.writes:
            if flag.role == "acquired" and value and task.success[action] and not flag.read(task.start):
                ways[flag] = min(ways.get(flag, action), action, key=task.expected_cost)
    return ways


def _having(task: Task, flags: Sequence[Variable]) -> Task:
    """With guards that take these capabilities and the start's for granted, and the others as never had."""

    @cache
    def settled(guard: Guard) -> Guard:
        clauses = (
            tuple(fact for fact in clause if fact.variable.role != "acquired")
            for clause in guard.clauses
            if not any(
                fact.variable.role == "acquired"
                and (fact.variable in flags or fact.variable.read(task.start) or fact.holds(task.start))
                for fact in clause
            )
        )
        return guard._replace(clauses=tuple(clauses))

    return replace(task, guards=tuple(map(settled, task.guards)))


def _search(case: _Case, referee: Referee, memory: int) -> Working[None]:
    """Raise the case's bound, and attempt its attacks."""
    incumbent = referee.incumbent
    yield 4 * len(case.problem.routes)
    problem = reduced(case.problem)
    if not all(problem.targets):
        case.bound = math.inf
        yield 1
        return
    own = FabricIncumbent(
        CostUnit.of(move.cost for move in problem.moves), None if case.price else incumbent.decide_at
    )
    own.prove(math.fsum(min(take.cost for take in takes) for takes in problem.targets))
    passed_on = None

    def exchange() -> None:
        nonlocal passed_on
        case.bound = max(case.bound, case.price + own.bound)
        fails = own.actions is not passed_on and not _attempt(referee, case.acquisitions, own.actions or ())
        if fails and case.is_exact:
            raise AssertionError("an attack of the fabric search does not work on the table")
        if incumbent.actions is not None:
            own.offer(incumbent.actions, max(0.0, incumbent.cost - case.price))
        if case.is_exact:
            own.prove(incumbent.bound)
        passed_on = own.actions

    exchange()
    for work in run_methods(problem, own, memory):
        exchange()
        yield work
        if own.is_settled:
            break
    exchange()
    yield 1


def _attempt(referee: Referee, first: Sequence[int], actions: Sequence[int]) -> bool:
    """Try the attack after these acquisitions, and then after fewer."""
    if not referee.attempt([*first, *actions]):
        return False
    for spared in list(first):
        if referee.attempt([*(fewer := [action for action in first if action != spared]), *actions]):
            first = fewer
    return True
