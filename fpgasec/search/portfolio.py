"""The general and the fabric search take turns by the work done, so the clock only decides when to stop."""

import math
from collections.abc import Callable, Sequence

from fpgasec.mdp.table import Task
from fpgasec.search.fabric.hints import FabricIncumbent
from fpgasec.search.fabric.methods import run_methods
from fpgasec.search.fabric.problem import Problem, reduced
from fpgasec.search.fabric.recogniser import Fit, recognise
from fpgasec.search.general.planner import Planner
from fpgasec.search.incumbent import CostUnit, Incumbent, Working, take_turn

Attempt = Callable[[Sequence[int]], float]

FEW_TARGETS = 4
# In work. The general search most often settles a goal of few targets before the other has read the task.
HEAD_START = 20_000
HEAD_START_AN_ACTION = 12
GENERAL_SHARE = {Fit.EXACT: 0.1, Fit.RELAXATION: 4.0}


def run_portfolio(
    task: Task, planner: Planner, incumbent: Incumbent, attempt: Attempt, memory: int
) -> Working[None]:
    """Work until neither search has anything left to try."""
    yield 0
    general = planner.search(task.goal, incumbent, attempt, memory // 2)
    has_few_targets = len(task.goal.clauses) <= FEW_TARGETS
    if has_few_targets:
        yield from take_turn(general, HEAD_START + HEAD_START_AN_ACTION * len(task.guards))
    fit, problem = yield from recognise(task)
    if problem is None:
        yield from general
        return
    searches = [_search_fabric(reduced(problem), fit, incumbent, attempt, memory // 2), general]
    shares = [1.0, GENERAL_SHARE[fit]]
    done = [0.0, 0.0 if has_few_targets or fit is not Fit.EXACT else 1e6]
    while (least := min(done)) < math.inf:
        turn = done.index(least)
        done[turn] += ((yield from take_turn(searches[turn], 1000)) or math.inf) / shares[turn]


def _search_fabric(
    problem: Problem, fit: Fit, incumbent: Incumbent, attempt: Attempt, memory: int
) -> Working[None]:
    """Its bounds count as they are, and its attacks if they replay."""
    if not all(problem.targets):
        incumbent.prove(math.inf)
        yield 1
        return
    own = FabricIncumbent(CostUnit.of(move.cost for move in problem.moves), incumbent.decide_at)
    own.prove(math.fsum(min(take.cost for take in takes) for takes in problem.targets))
    passed_on = None

    def exchange() -> None:
        nonlocal passed_on
        incumbent.prove(own.bound)
        if own.actions is not passed_on and attempt(own.actions or ()) == math.inf and fit is Fit.EXACT:
            raise AssertionError("an attack of the fabric search does not work on the table")
        if incumbent.actions is not None:
            own.offer(incumbent.actions, incumbent.cost)
        if fit is Fit.EXACT:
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
