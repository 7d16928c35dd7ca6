"""Branch and bound over labels, which finds the cheapest derivations and hands what is left to A*.

A *case* holds the attacks that use some labels and avoid some others. Its bound is LM-cut's, with the first
paid for and the second closed. While that is below the cost of the case's relaxed plan, the case is split on
a label. Once the two meet, the plan is most often an attack. If it is not, only the order of actions can tell
more, and A* searches the case. Each bound also shows rules that no attack below the incumbent can use, so
the graphs shrink as the search goes on.
"""

import heapq
import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from fpgasec.search.general.astar import BackwardSearch
from fpgasec.search.general.conditions import Condition
from fpgasec.search.general.graph import BYTES_A_RULE, Graph
from fpgasec.search.general.relaxed_plan import RelaxedPlan
from fpgasec.search.incumbent import Incumbent, Working

WORTH_SHRINKING = 0.75
REPAIR_WEIGHT = 3.0
REPAIR_STEPS_A_LABEL = 40
REPAIR_SHARE = 0.3
SLICE = 3000
# LM-cut's sums are not exact.
SAFE = 1 - 1e-12


@dataclass(order=True, slots=True)
class _Case:
    bound: float
    age: int
    graph: Graph = field(compare=False)
    paid: frozenset[int] = field(compare=False)
    closed: frozenset[int] = field(compare=False)
    search: BackwardSearch | None = field(default=None, compare=False)


class LabelSearch:
    """`attempt` replays some actions, offers them to the incumbent, and returns their cost or infinity."""

    def __init__(
        self,
        graph: Graph,
        goal: Condition,
        closed: Iterable[int],
        incumbent: Incumbent,
        attempt: Callable[[Sequence[int]], float],
    ) -> None:
        self.goal, self.incumbent, self.attempt = goal, incumbent, attempt
        self._ages = count(0, -1)
        self._open = [_Case(0.0, next(self._ages), graph, frozenset(), frozenset(closed))]
        self._done = math.inf
        """The least bound of what is done with."""
        self._tried: set[frozenset[int]] = set()
        self._graphs = weakref.WeakSet([graph])
        self._work = self._repair_work = 0

    def prove(self, memory: int) -> Working[None]:
        """Work until the incumbent is settled, or the cases no longer fit the memory."""
        next_count = 0
        while self._open and self._open[0].bound < self._aim:
            case = heapq.heappop(self._open)
            for work in self._search(case, case.search) if case.search else self._refine(case):
                self._work += work
                yield work
            self.incumbent.prove(min(self._done, self._open[0].bound if self._open else math.inf) * SAFE)
            if self._work >= next_count:
                if self._size() > memory:
                    return
                next_count = self._work + 20_000 + 10 * len(self._open)

    @property
    def _aim(self) -> float:
        """The least bound that would settle the search."""
        return self.incumbent.unit.least_that_rounds_to(self.incumbent.aim) / SAFE**2

    def _size(self) -> int:
        cases = sum(
            1000 + 50 * len(each.closed) + (each.search.size if each.search else 0) for each in self._open
        )
        return cases + BYTES_A_RULE * sum(map(len, self._graphs)) + 1000 * len(self._tried)

    def _refine(self, case: _Case) -> Working[None]:
        graph, labels = case.graph, case.graph.relaxation.labels
        paid = math.fsum(operator.cost for label in case.paid if (operator := labels[label]))
        costs = dict.fromkeys(case.closed, math.inf) | dict.fromkeys(case.paid, 0.0)
        bound = paid + (yield from graph.bound(self.goal, costs, self._aim - paid))
        case.bound = max(case.bound, bound)
        if case.bound < self._aim:
            self.incumbent.prove(
                min(self._done, case.bound, self._open[0].bound if self._open else math.inf) * SAFE
            )
            plan = RelaxedPlan(graph)
            yield 20 + 3 * len(plan.rules)
            is_tight = (paid + plan.cost(case.paid)) * SAFE <= case.bound
            yield from self._try(plan, is_tight)
        if case.bound >= self._aim:
            self._done = min(self._done, case.bound)
            return
        label = graph.most_used_label()
        yield from self._shrink(case, bound)
        if not case.graph.local_label.keys() >= case.paid:
            return
        if is_tight or not label:
            owed = frozenset(label for label in case.paid if (operator := labels[label]) and not operator.fan)
            closed = dict.fromkeys(case.closed, math.inf)
            case.search = BackwardSearch(case.graph, self.goal, self.attempt, closed, owed, case.bound)
            heapq.heappush(self._open, case)
        else:
            heapq.heappush(self._open, replace(case, age=next(self._ages), closed=case.closed | {label}))
            heapq.heappush(self._open, replace(case, age=next(self._ages), paid=case.paid | {label}))

    def _shrink(self, case: _Case, bound: float) -> Working[None]:
        rules = case.graph.relevant_rules(self._aim - bound)
        yield len(case.graph) // 10 + len(rules) // 5
        if len(rules) < WORTH_SHRINKING * len(case.graph):
            self._done = min(self._done, self._aim)
            case.graph = Graph(case.graph.relaxation, rules)
            case.closed = case.closed.intersection(case.graph.local_label)
            self._graphs.add(case.graph)
            yield case.graph.build_work

    def _try(self, plan: RelaxedPlan, is_tight: bool) -> Working[None]:
        """Make an attack of the plan: as it stands, or by a short greedy search around it."""
        incumbent, cost = self.incumbent, plan.cost()
        if cost >= incumbent.aim or plan.labels in self._tried:
            return
        self._tried.add(plan.labels)
        for actions in plan.orders():
            yield 20 + 8 * len(actions)
            if self.attempt(actions) * SAFE <= cost:
                return
        if incumbent.actions is not None and self._repair_work > REPAIR_SHARE * self._work:
            return
        graph = Graph(plan.relaxation, plan.neighbourhood())
        search, before = (
            BackwardSearch(graph, self.goal, self.attempt, {}, weight=REPAIR_WEIGHT),
            incumbent.cost,
        )
        for _ in range(REPAIR_STEPS_A_LABEL * len(plan.labels)):
            if search.bound == math.inf or incumbent.cost < before:
                break
            for work in search.advance(incumbent.cost):
                self._repair_work += work
                yield work

    def _search(self, case: _Case, search: BackwardSearch) -> Working[None]:
        until = self._work + SLICE
        while self._work < until and search.bound < self._aim:
            yield from search.advance(self._aim)
        self._done = min(self._done, search.passed_over)
        case.bound = max(case.bound, search.bound)
        if case.bound < math.inf:
            heapq.heappush(self._open, case)
