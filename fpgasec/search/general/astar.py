"""A* from the goal back to the start, over subgoals.

Going backwards, each step must serve the goal, so the many cheap actions that might be of use never pile up
in a state. A successor waits in the queue under its parent's bound and its own excess, and is worked out only
if it gets to the head.
"""

import heapq
import math
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from fpgasec.search.general.conditions import Condition, Part
from fpgasec.search.general.graph import Graph
from fpgasec.search.general.operators import Operator
from fpgasec.search.general.regression import regress
from fpgasec.search.general.relaxation import FREE, NO_PLACE
from fpgasec.search.incumbent import Attempt, Working

BYTES_A_NODE = 1500
BYTES_AN_ENTRY = 250

_Step = tuple[Operator, int]
"""An operator and, if it has a fan, the destination."""


class _Node(NamedTuple):
    subgoal: Condition
    owed: frozenset[int]
    """The labels that the steps before the subgoal must still use."""
    cost: float
    weakest: Condition
    """The subgoal without the demand that each step be useful. Nodes that agree on either are duplicates."""
    action: int = -1
    later: "_Node | None" = None


class _Way(NamedTuple):
    """A step that may meet a part of a subgoal, by one of these local rules."""

    lateness: float
    step: _Step
    rules: list[int]


class BackwardSearch:
    """For the attacks within a graph that use each label in `owed`, and none that `closed` makes infinite.

    With a `weight` above 1 it finds attacks sooner, and its bound means nothing.
    """

    def __init__(
        self,
        graph: Graph,
        goal: Condition,
        attempt: Attempt,
        closed: Mapping[int, float],
        owed: frozenset[int] = frozenset(),
        floor: float = 0.0,
        weight: float = 1.0,
    ) -> None:
        self.graph, self.attempt, self.closed, self.weight = graph, attempt, closed, weight
        self.vocabulary = graph.relaxation.vocabulary
        self._ages = count(0, -1)
        self._queue: list[tuple[float, int, _Node, _Way | None]] = [
            (floor, 0, _Node(goal, owed, 0.0, goal), None)
        ]
        self._least_cost: dict[tuple[Condition, frozenset[int]], float] = {}
        self._cheapest_step = min(graph.full_costs[1:], default=0.0)
        self._ways: dict[Part, list[_Way]] = {}
        self.passed_over = math.inf
        """The least bound of what was left out for reaching the aim."""

    @property
    def bound(self) -> float:
        return self._queue[0][0] if self._queue else math.inf

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        return BYTES_A_NODE * len(self._least_cost) + BYTES_AN_ENTRY * len(self._queue)

    def advance(self, aim: float) -> Working[None]:
        """Work on the head of the queue."""
        priority, _, node, way = heapq.heappop(self._queue)
        if way:
            yield 30 + 4 * len(node.subgoal.literals) + 8 * len(node.subgoal.disjunctions)
            operator, destination = way.step
            operator = operator.towards(destination) if operator.fan else operator
            if (subgoal := regress(self.vocabulary, node.subgoal, operator)) is None:
                return
            weakest = regress(self.vocabulary, node.weakest, operator, if_useful=False) or subgoal
            # A send has a label for each module, and the step may be any of theirs, whichever part it is for.
            labels = self.graph.relaxation.labels
            owed = frozenset(label for label in node.owed if labels[label] is not way.step[0])
            node = _Node(subgoal, owed, node.cost + operator.cost, weakest, operator.action, node)
        # The weakest subgoal is a key only while a needless step shows in the cost.
        is_precise = self._cheapest_step > 1e-12 * node.cost
        keys = (node.subgoal, node.owed), (node.weakest if is_precise else node.subgoal, node.owed)
        if any(self._least_cost.get(key, math.inf) <= node.cost for key in keys):
            return
        self._least_cost.update(dict.fromkeys(keys, node.cost))
        if self.vocabulary.holds(node.subgoal, self.vocabulary.start_state):
            self.passed_over = min(self.passed_over, node.cost)
            self.attempt(_actions(node))
        else:
            yield from self._expand(node, priority, aim)

    def _expand(self, node: _Node, priority: float, aim: float) -> Working[None]:
        graph = self.graph
        sure = node.cost + math.fsum(graph.full_costs[graph.local_label[label]] for label in node.owed)
        bound = sure + (
            yield from graph.bound(node.subgoal, {**self.closed, **dict.fromkeys(node.owed, 0.0)}, aim - sure)
        )
        if bound >= aim:
            self.passed_over = min(self.passed_over, bound)
            return
        excess, best = graph.excess(), dict[_Step, tuple[float, _Way]]()
        for part in node.subgoal.parts:
            for way in self._ways_to(part):
                least = min(map(excess.__getitem__, way.rules))
                if way.step not in best or least < best[way.step][0]:
                    best[way.step] = least, way
        # Among equals the newest goes first, and so the step that an attack would make last.
        for least, way in sorted(best.values(), key=lambda each: each[1].lateness):
            if bound + least >= aim:
                self.passed_over = min(self.passed_over, bound + least)
                continue
            spent = node.cost + way.step[0].cost
            weighted = spent + self.weight * max(0.0, bound + least - spent)
            key = max(priority, bound + least) if self.weight == 1 else weighted
            heapq.heappush(self._queue, (_rounded(key), next(self._ages) - 1, node, way))
        yield len(best) + len(graph) // 50

    def _ways_to(self, part: Part) -> list[_Way]:
        if part not in self._ways:
            graph, relaxation = self.graph, self.graph.relaxation
            found: dict[_Step, dict[int, None]] = {}
            for atom in graph.local_atoms_of(part):
                for maker in graph.local_makers[atom]:
                    last = relaxation.rules[graph.rule_numbers[maker]]
                    through_hub = last.label == FREE
                    for rule in graph.local_makers[graph.local_atom[last.copy]] if through_hub else [maker]:
                        operator = relaxation.labels[relaxation.rules[graph.rule_numbers[rule]].label]
                        if operator and (not operator.fan or last.place in operator.fan):
                            step = operator, last.place if operator.fan else NO_PLACE
                            found.setdefault(step, {})[rule] = None
            self._ways[part] = [
                _Way(min(map(graph.lateness, rules)), step, list(rules)) for step, rules in found.items()
            ]
        return self._ways[part]


def _rounded(bound: float) -> float:
    """Down to 40 bits, so that sums which differ only by rounding nearly always tie."""
    fraction, exponent = math.frexp(bound)
    return math.ldexp(math.floor(fraction * 2**40 + 0.5) - 1, exponent - 40) if bound < math.inf else bound


def _actions(node: _Node) -> list[int]:
    actions = []
    while node.later:
        actions.append(node.action)
        node = node.later
    return actions
