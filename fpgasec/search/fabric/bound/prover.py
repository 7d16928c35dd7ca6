"""The lower bound: counting programs for ever finer cases, which together hold a cheapest attack.

A program's solution may use events that cannot be put in any order. Naming one of them splits the case and
brings that event's exact effects into the program. A solution that needs no unnamed event is an attack.
"""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import count

from fpgasec.search.fabric.bound.case import Case
from fpgasec.search.fabric.bound.cuts import InheritedCuts
from fpgasec.search.fabric.bound.integer import Branching
from fpgasec.search.fabric.bound.program import Sum
from fpgasec.search.fabric.bound.whole import Uses, count_moves
from fpgasec.search.fabric.hints import FabricIncumbent, Hint
from fpgasec.search.fabric.ordering import Firing, order_events
from fpgasec.search.fabric.problem import Link, Load, Move, Problem, Route, Way
from fpgasec.search.incumbent import Working

TRIAL_NODES = 3
NODES_BEFORE_SPLIT = 60
# Of the gap between the bound and the aim.
GOOD_GAIN = 0.3
MOST_GAPS_LEFT_BY_OPENINGS = 2.5
MOST_SOLVERS_KEPT = 40


@dataclass(slots=True)
class _Solver:
    uses: Uses
    branching: Branching

    def made(self) -> list[list[Move]]:
        """By stretch, the moves of the latest solution."""
        values = self.branching.values
        if values is None:
            return []
        return [
            [move for move, used in moves.items() if sum(values[v] for v in used) > 0.4]
            for moves in self.uses
        ]


@dataclass(order=True, slots=True)
class _Open:
    bound: float
    age: int
    case: Case = field(compare=False)
    inherited: InheritedCuts | None = field(compare=False)
    solver: _Solver | None = field(default=None, compare=False)


class Prover:
    def __init__(self, problem: Problem, incumbent: FabricIncumbent, memory: int) -> None:
        self.problem = problem
        self.incumbent = incumbent
        self.memory = memory
        self.ages = count(0, -1)
        self.open = [_Open(0.0, next(self.ages), Case(), None)]
        self.closed = math.inf
        """The least bound of the cases that are done with."""
        self.gains: defaultdict[Load, list[float]] = defaultdict(list)
        self.has_tried_openings = False
        self.orders: list[tuple[Load, ...]] = [()]

    def prove(self) -> Working[None]:
        patience = math.inf
        while self.open and (patience == math.inf or self._fits()):
            case = heapq.heappop(self.open)
            yield from self._deepen(case, patience, is_weakest=True)
            patience = NODES_BEFORE_SPLIT
            if self.open and self.open[0].bound < case.bound:
                self._keep(case)
            else:
                yield from self._refine(case)
            self._report()

    def _fits(self) -> bool:
        """Let go of the solvers that are needed last, and say whether the cases alone fit the memory."""
        room = self.memory - sum(2000 + (case.inherited.size if case.inherited else 0) for case in self.open)
        fits = room > 0
        for place, case in enumerate(sorted(case for case in self.open if case.solver)):
            room -= case.solver.branching.size if case.solver else 0
            if place >= MOST_SOLVERS_KEPT or room < self.memory // 2:
                case.solver = None
        return fits

    def _keep(self, case: _Open) -> None:
        if case.bound >= self.incumbent.aim:
            self.closed = min(self.closed, case.bound)
        else:
            heapq.heappush(self.open, case)

    def _report(self, *in_hand: float) -> None:
        self.incumbent.prove(min(self.closed, self.open[0].bound if self.open else math.inf, *in_hand))

    def _deepen(self, case: _Open, nodes: float, is_weakest: bool = False) -> Working[None]:
        """Branch within the case's program, until it has had so many nodes or has its answer."""
        incumbent = self.incumbent
        if case.bound >= incumbent.aim:
            return
        if case.solver is None:
            program, uses = count_moves(self.problem, case.case)
            yield 500 + 25 * len(program.costs)
            ceiling = min(incumbent.aim * 1.001, 2 * math.fsum(program.costs)) + 1e-300
            case.solver = _Solver(
                uses, Branching(program, ceiling, incumbent.unit, case.bound, case.inherited)
            )
        branching = case.solver.branching
        while not branching.is_finished and case.bound < incumbent.aim and branching.nodes < nodes:
            for work in branching.step(incumbent.aim):
                if is_weakest:
                    self._report(branching.linear.floor)
                yield work
            case.bound = branching.bound
            if is_weakest:
                self._report(case.bound)
            if branching.is_whole and case.bound < incumbent.aim:
                incumbent.hints.append(_hint(self.problem, case.case, case.solver.made()))
                self.orders.append(incumbent.hints[-1].order)
            elif nodes == math.inf and branching.nodes.bit_count() == 1:
                self.orders.append(_hint(self.problem, case.case, case.solver.made()).order)

    def _refine(self, case: _Open) -> Working[None]:
        solver = case.solver
        if solver is None or case.bound >= self.incumbent.aim:
            self._keep(case)
            return
        order = order_events(self.problem, solver.made(), case.case.named)
        if fired := [firing for firing in order if not firing.is_named]:
            parent, nodes = self._narrowed(case, solver), solver.branching.nodes
            case.solver = solver = None  # The children's solvers need the room.
            yield from self._split(parent, max(TRIAL_NODES, min(nodes, NODES_BEFORE_SPLIT)), fired)
        elif not solver.branching.is_finished:
            yield from self._deepen(case, 2 * solver.branching.nodes, is_weakest=True)
            self._keep(case)
        else:
            # Either its solution is an attack, now among the hints, or the solver has failed.
            self.closed = min(self.closed, case.bound)

    def _without_dear_moves(self, case: Case, solver: _Solver) -> Case:
        """Ban each move that would by itself lift the bound to the aim."""
        root, incumbent = solver.branching.root, self.incumbent
        assert root.solution
        enough, penalties = (
            incumbent.unit.least_that_rounds_to(incumbent.aim),
            root.solution.penalties.tolist(),
        )

        def is_too_dear(move: Move, used: Sum) -> bool:
            # The program may leave out a break-in or a send, which then adds just its own cost.
            may_be_left_out = isinstance(move, Link) or (isinstance(move, Route) and move.way < Way.STORAGE)
            return (
                root.bound + min(*(penalties[v] for v in used), move.cost if may_be_left_out else math.inf)
                >= enough
            )

        for stretch, moves in enumerate(solver.uses):
            if banned := frozenset(move for move, used in moves.items() if is_too_dear(move, used)):
                case = case.banning(stretch, banned)
                self.closed = min(self.closed, incumbent.aim)
        return case

    def _narrowed(self, case: _Open, solver: _Solver) -> _Open:
        """What the case's children take over from its solver."""
        solution = solver.branching.root.solution
        assert solution
        return _Open(case.bound, case.age, self._without_dear_moves(case.case, solver), solution.inherited)

    def _split(self, parent: _Open, nodes: int, fired: list[Firing]) -> Working[None]:
        children = None
        if not parent.case.named and not self.has_tried_openings:
            # An unnamed restart would undo the damage that each opening does, so those go first.
            loads = (load for load in self.problem.loads if load not in parent.case.banned[0])
            if restarts := [Firing(0, load) for load in loads if self.problem.is_restart(load)]:
                fired = restarts
            else:
                self.has_tried_openings = True
                children = yield from self._try_openings(parent, nodes)
        for child in children or (yield from self._try_events(parent, nodes, fired)):
            self._keep(child)

    def _try_openings(self, parent: _Open, nodes: int) -> Working[list[_Open] | None]:
        """There are many openings, so they are of use only if nearly all are ruled out."""
        children, left = [], 0.0
        for case in parent.case.split_on_opening(self.problem):
            children.append(self._child(parent, case, 0))
            left += 1 - (yield from self._gain(parent, children[-1], nodes))
            children[-1].solver = None
            if left > MOST_GAPS_LEFT_BY_OPENINGS or children[0].bound <= parent.bound:
                return None
        return children

    def _try_events(self, parent: _Open, nodes: int, fired: list[Firing]) -> Working[list[_Open]]:
        """Split on a restart if the solution has one, since the program overlooks most of what that undoes.

        Otherwise try first the events that spoil other moves, or whose splits have raised bounds before.
        """
        restarts = [firing for firing in fired if self.problem.is_restart(firing.load)]
        best_gain, best = -1.0, []
        for stretch, load, *_ in restarts[:1] or sorted(fired, key=self._promise, reverse=True):
            children = [
                self._child(parent, case, stretch) for case in parent.case.split_on_event(stretch, load)
            ]
            gain = yield from self._gain(parent, children[0], nodes)
            self.gains[load].append(gain)
            if gain > best_gain:
                best_gain, best = gain, children
            if gain >= GOOD_GAIN:
                break
            if children[0].solver and children[0].solver.branching.size > self.memory // 4:
                children[0].solver = None
        return best

    def _child(self, parent: _Open, case: Case, stretch: int) -> _Open:
        is_divided = len(case.named) > len(parent.case.named)
        inherited = (
            replace(parent.inherited, divided=stretch)
            if parent.inherited and is_divided
            else parent.inherited
        )
        return _Open(parent.bound, next(self.ages), case, inherited)

    def _gain(self, parent: _Open, child: _Open, nodes: int) -> Working[float]:
        """How much of the gap to the aim the child closes."""
        yield from self._deepen(child, nodes)
        gap = min(self.incumbent.aim, 2 * parent.bound) - parent.bound
        return min(1.0, (child.bound - parent.bound) / gap) if gap > 0 else 1.0

    def _promise(self, firing: Firing) -> float:
        gains = self.gains[firing.load]
        return (0.3 + sum(gains)) / (1 + len(gains)) + GOOD_GAIN * (firing.harm >= 1)


def _hint(problem: Problem, case: Case, made: list[list[Move]]) -> Hint:
    order = tuple(firing.load for firing in order_events(problem, made, case.named))
    return Hint(order, frozenset(move for moves in made for move in moves), len(order) == len(case.named))
