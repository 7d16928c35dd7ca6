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
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import count

from fpgasec.search.general.astar import BackwardSearch
from fpgasec.search.general.conditions import Condition
from fpgasec.search.general.graph import BYTES_A_RULE, Graph
from fpgasec.search.general.keys import split_sends
from fpgasec.search.general.regression import needed_steps
from fpgasec.search.general.relaxation import FREE
from fpgasec.search.general.relaxed_plan import RelaxedPlan
from fpgasec.search.incumbent import Attempt, Incumbent, Working

WORTH_SHRINKING = 0.85
REPAIR_WEIGHT = 3.0
REPAIR_STEPS_A_LABEL = 40
FIRST_REPAIRS = 10_000
REPAIR_SHARE = 0.15
# Of a case's bound.
FIRST_HORIZON = 0.02
CHEAP = 0.03
FEW_PARTS = 4
SLICE = 3000
MOST_REPLANS = 4
# In rules times parts, since the kernel that shares a plan's steps between its parts cannot pause.
MOST_SHARING = 1_500_000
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
    horizon: float = field(default=0.0, compare=False)
    """Once A* has begun, the cost below which its graph has all the case's attacks."""

    @property
    def outlay(self) -> float:
        """What the paid labels cost."""
        labels = self.graph.relaxation.labels
        return math.fsum(operator.cost for label in self.paid if (operator := labels[label]))

    def is_met_by(self, plan: RelaxedPlan) -> bool:
        return (self.outlay + plan.cost(self.paid)) * SAFE**2 <= self.bound


class LabelSearch:
    def __init__(
        self,
        graph: Graph,
        goal: Condition,
        closed: Iterable[int],
        incumbent: Incumbent,
        attempt: Attempt,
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
        while self._open and self._open[0].bound < self.incumbent.aim:
            case = heapq.heappop(self._open)
            for work in self._search(case, case.search) if case.search else self._refine(case):
                self._work += work
                yield work
            self._report(math.inf)
            if self._work >= next_count:
                if self._size() > memory:
                    return
                next_count = self._work + 20_000 + 10 * len(self._open)

    def _rounded(self, bound: float) -> float:
        return self.incumbent.unit.round_up(bound * SAFE)

    def _report(self, in_hand: float) -> None:
        self.incumbent.prove(min(self._done, in_hand, self._open[0].bound if self._open else math.inf))

    @property
    def _aim(self) -> float:
        """The least sum that would settle the search, once it is rounded."""
        return self.incumbent.unit.least_that_rounds_to(self.incumbent.aim) / SAFE**2

    def _size(self) -> int:
        cases = sum(
            1000 + 50 * len(each.closed) + (each.search.size if each.search else 0) for each in self._open
        )
        return cases + BYTES_A_RULE * sum(map(len, self._graphs)) + 1000 * len(self._tried)

    def _refine(self, case: _Case) -> Working[None]:
        graph, paid = case.graph, case.outlay
        costs = dict.fromkeys(case.closed, math.inf) | dict.fromkeys(case.paid, 0.0)
        bound = paid + (yield from graph.bound(self.goal, costs, self._aim - paid))
        case.bound = max(case.bound, self._rounded(bound))
        if case.bound < self.incumbent.aim:
            self._report(case.bound)
            plan = yield from self._plan(case, ())
            yield from self._try(case, plan)
        if case.bound >= self.incumbent.aim:
            self._done = min(self._done, case.bound)
            return
        label = self._label_to_split_on(case, plan)
        case.graph = yield from self._shrunk(case, graph.relevant_rules(self._aim - bound))
        case.closed = case.closed.intersection(case.graph.local_label)
        if case.graph is not graph:
            self._done = min(self._done, self._rounded(self._aim))
        if not case.graph.local_label.keys() >= case.paid:
            return
        if label and not case.horizon:
            heapq.heappush(self._open, replace(case, age=next(self._ages), closed=case.closed | {label}))
            heapq.heappush(self._open, replace(case, age=next(self._ages), paid=case.paid | {label}))
        else:
            yield from self._begin_search(case, graph, bound)

    def _begin_search(self, case: _Case, graph: Graph, bound: float) -> Working[None]:
        """Give the case to A*, on just the rules that it needs to raise the bound a little."""
        case.horizon = min(self._aim, case.bound + max(3 * (case.bound - bound), FIRST_HORIZON * bound))
        near = yield from self._shrunk(case, graph.relevant_rules(case.horizon - bound))
        case.horizon = case.horizon if near is not case.graph else math.inf
        floor = case.bound if near.local_label.keys() >= case.paid else math.inf
        closed = dict.fromkeys(case.closed, math.inf)
        case.search = BackwardSearch(near, self.goal, self.attempt, closed, case.paid, floor)
        heapq.heappush(self._open, case)

    def _label_to_split_on(self, case: _Case, plan: RelaxedPlan) -> int:
        """The label that gave most to the bound, or FREE to leave the case to A*.

        Once the plan meets the bound, that is one which the plan does without, since ruling it out shrinks
        the graph. A* is quicker where only cheap labels are in doubt and the goal is small.
        """
        is_small, is_tight = len(self.goal.parts) <= FEW_PARTS, case.is_met_by(plan)
        if is_tight and ((label := _widest_unpaid(plan, case)) or is_small):
            return label
        label, given = case.graph.most_used_label(plan.operators if is_tight else ())
        return FREE if given < CHEAP * case.bound and (is_small or is_tight) else label

    def _shrunk(self, case: _Case, rules: list[int]) -> Working[Graph]:
        graph = case.graph
        yield len(graph) // 10 + len(rules) // 5
        if len(rules) < WORTH_SHRINKING * len(graph):
            graph = Graph(graph.relaxation, split_sends(graph.relaxation, rules, case.paid))
            self._graphs.add(graph)
            yield graph.build_work
        return graph

    def _plan(self, case: _Case, avoiding: Collection[int]) -> Working[RelaxedPlan]:
        """A relaxed plan after the case's bound. Unless it meets that, more is done to make it cheap."""
        graph, slack = case.graph, math.inf if avoiding else 0.0
        plan = RelaxedPlan(graph, *graph.derivation(slack, avoiding=avoiding))
        if not case.is_met_by(plan) and 0 < (len(self.goal.parts) - 1) * len(graph) < MOST_SHARING:
            shared = RelaxedPlan(graph, *graph.derivation(slack, sharing=True, avoiding=avoiding))
            plan = min(plan, shared, key=lambda each: each.cost(case.paid))
        if not case.is_met_by(plan) and len(plan.operators) * len(graph) < 2 * MOST_SHARING:
            plan = plan.trimmed(case.paid)
        yield 20 + 3 * len(plan.rules)
        return plan

    def _try(self, case: _Case, plan: RelaxedPlan) -> Working[None]:
        """Make an attack of the plan: by ordering its steps, or by a short greedy search around it."""
        incumbent, cost = self.incumbent, plan.cost()
        if cost >= incumbent.aim or frozenset(plan.operators) in self._tried:
            return
        other, avoiding = plan, set[int]()
        for _ in range(MOST_REPLANS):
            self._tried.add(frozenset(other.operators))
            steps, spoilers = yield from other.schedule()
            yield 20 + 10 * len(steps)
            attack = self.attempt([step.action for step in steps])
            if attack and attack.cost * SAFE > cost:
                by_action = {step.action: step for step in steps}
                made = [by_action[action] for action in attack.actions]
                needed = yield from needed_steps(plan.relaxation.vocabulary, self.goal, made, attack.states)
                self.attempt([step.action for step in needed])
            if incumbent.cost * SAFE <= cost or avoiding.issuperset(spoilers):
                break
            avoiding.update(spoilers)
            other = yield from self._plan(case, avoiding)
            if other.cost() >= incumbent.aim or frozenset(other.operators) in self._tried:
                break
        if incumbent.cost * SAFE > cost and self._may_repair:
            for work in self._repair(plan):
                self._repair_work += work
                yield work
                if not self._may_repair:
                    break

    @property
    def _may_repair(self) -> bool:
        return self._repair_work <= FIRST_REPAIRS + REPAIR_SHARE * self._work

    def _repair(self, plan: RelaxedPlan) -> Working[None]:
        graph, before = Graph(plan.relaxation, plan.neighbourhood()), self.incumbent.cost
        yield graph.build_work
        search = BackwardSearch(graph, self.goal, self.attempt, {}, weight=REPAIR_WEIGHT)
        for _ in range(REPAIR_STEPS_A_LABEL * len(plan.operators)):
            if search.bound == math.inf or self.incumbent.cost < before:
                return
            yield from search.advance(before)

    def _search(self, case: _Case, search: BackwardSearch) -> Working[None]:
        until = self._work + SLICE
        while self._work < until and search.bound < min(self._aim, case.horizon):
            yield from search.advance(min(self._aim, case.horizon))
        case.bound = max(case.bound, self._rounded(min(search.bound, search.passed_over, case.horizon)))
        if search.bound >= min(self._aim, case.horizon):
            case.search = None
        if case.bound < self.incumbent.aim:
            # It goes behind cases of the same bound, which may hold an attack that is easier to find.
            case.age = -next(self._ages)
            heapq.heappush(self._open, case)
        else:
            self._done = min(self._done, case.bound)


def _widest_unpaid(plan: RelaxedPlan, case: _Case) -> int:
    """The plan's label that changes most variables, if several. It is the likeliest to spoil the plan."""
    widths = {label: len(each.assigns) for label, each in plan.operators.items() if label not in case.paid}
    return max((label for label in widths if widths[label] > 1), key=widths.__getitem__, default=FREE)
