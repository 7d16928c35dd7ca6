"""The searches take turns by the work that they have done, so the clock only decides when to stop."""

import math
from dataclasses import dataclass, replace

from fpgasec.mdp.table import Guard
from fpgasec.search.fabric.recogniser import Fit, recognise
from fpgasec.search.fabric_on_table import search_fabric
from fpgasec.search.general.branching import FEW_PARTS
from fpgasec.search.general.forward import search_forwards
from fpgasec.search.general.planner import Planner
from fpgasec.search.incumbent import Incumbent, Working, take_turn
from fpgasec.search.referee import Referee

# In work. The general search most often settles a goal of few targets before the other has read the task.
HEAD_START = 20_000
HEAD_START_AN_ACTION = 10
FEW_WIDE_EVENTS = 3
LATE_START = 300_000
WORK_A_PART = 100_000


@dataclass(slots=True)
class _Entrant:
    working: Working[None]
    share: float = 1.0
    work: float = 0.0
    """Divided by the share."""


def run_portfolio(planner: Planner, referee: Referee, memory: int) -> Working[None]:
    """Work until no search has anything left to try."""
    task, incumbent, targets = referee.task, referee.incumbent, len(referee.task.goal.clauses)
    yield 0
    general = _Entrant(planner.search(task.goal, incumbent, referee.attempt, memory // 2))
    head_start = HEAD_START + HEAD_START_AN_ACTION * len(task.guards)
    if targets <= FEW_PARTS:
        yield from planner.prepare(task.goal, memory // 2)
        yield from take_turn(general.working, head_start)
        yield 0
    fit, problem = yield from recognise(task)
    entrants = [general]
    if fit is not Fit.EXACT:
        entrants.append(
            _Entrant(search_forwards(task, incumbent, referee.attempt, memory // 4), 0.5, head_start)
        )
    if fit is not Fit.EXACT and targets > 1:
        entrants.append(_Entrant(_meet_one_by_one(referee, memory // 4), work=10 * head_start))
    if problem:
        fabric = _Entrant(search_fabric(problem, fit, referee, memory // (2 if len(entrants) == 1 else 4)))
        entrants.append(fabric)
        # The fabric search is far ahead where the order of many events matters, and behind everywhere else.
        partial = [load for load in problem.loads if not problem.is_restart(load)]
        if fit is Fit.EXACT and partial:
            general.share, general.work = 0.05, LATE_START * targets
        elif sum(len(load.modules) > 1 for load in partial) > FEW_WIDE_EVENTS:
            fabric.share = 3.0
        else:
            fabric.share, fabric.work = 0.25, 4 * head_start
    while (entrant := min(entrants, key=lambda each: each.work)).work < math.inf:
        entrant.work += ((yield from take_turn(entrant.working, 1000)) or math.inf) / entrant.share


def _meet_one_by_one(referee: Referee, memory: int) -> Working[None]:
    """A first attack where there is none: meet each part of the goal from where the last was met."""
    task, actions, kept = referee.task, list[int](), Guard().clauses
    for clause in referee.task.goal.clauses:
        if referee.best:
            return
        task = replace(task, goal=Guard((*kept, clause)))
        planner = Planner(task)
        part = Referee(task, Incumbent(planner.unit))
        searching = planner.search(task.goal, part.incumbent, part.attempt, memory)
        while not part.attempt(()) and (yield from take_turn(searching, WORK_A_PART)) and not part.best:
            pass
        if part.best is None:
            return
        actions += part.best.actions
        task = replace(task, start=part.best.states[-1])
        kept += (clause,) * any(fact.variable.role != "copy" for fact in clause)
    referee.attempt(actions)
    yield 1
