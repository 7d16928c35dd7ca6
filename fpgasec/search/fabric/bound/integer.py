"""Branch and bound on one program."""

import heapq
import math
from itertools import count
from typing import NamedTuple

import numpy as np

from fpgasec.search.fabric.bound.cuts import Floats, InheritedCuts
from fpgasec.search.fabric.bound.linear import WHOLE, LinearProgram, Relaxed
from fpgasec.search.fabric.bound.program import Program
from fpgasec.search.incumbent import CostUnit, Working

ROOT_ROUNDS = 4
NODE_ROUNDS = 1


class _Node(NamedTuple):
    bound: float
    age: int
    ranges: tuple[tuple[int, float, float], ...]
    parent_bound: float = 0.0
    step: float = 0.0
    """How far the last range moves its variable, up or down."""


class Branching:
    """Best first, so the first whole solution is a cheapest one. `bound` is true at every pause."""

    def __init__(
        self, program: Program, ceiling: float, unit: CostUnit, floor: float, inherited: InheritedCuts | None
    ) -> None:
        self.linear = LinearProgram(program, ceiling, inherited)
        self.unit = unit
        self.bound = floor
        self.root = Relaxed(0.0)
        self.values: Floats | None = None
        """The latest solution, whole or not."""
        self.is_whole = False
        self.nodes = 0
        self._ages = count(0, -1)
        self._open = [_Node(floor, next(self._ages), ())]
        self._closed = math.inf
        # For each direction and variable, the bound's mean gain for a unit step, from a first guess by rank.
        self._gains = np.tile((0.05 * ceiling + self.linear.costs) * 0.1 ** np.array(program.ranks), (2, 1))
        self._tries = np.zeros_like(self._gains)

    @property
    def is_finished(self) -> bool:
        return self.is_whole or not self._open

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        matrix = self.linear.matrix
        return 300_000 + 1000 * matrix.rows + 150 * len(matrix.value) + 500 * len(self._open)

    def step(self, aim: float) -> Working[None]:
        node = heapq.heappop(self._open)
        enough = self.unit.least_that_rounds_to(aim)
        solved = yield from self.linear.solve(
            node.ranges, enough, NODE_ROUNDS if node.ranges else ROOT_ROUNDS
        )
        self.nodes += 1
        if node.step:
            self._learn(node, min(solved.bound, aim, 2 * node.parent_bound))
        if not node.ranges:
            self.root = solved
        bound = max(node.bound, self.unit.round_up(solved.bound))
        if solved.solution is None or bound >= aim:
            self._closed = min(self._closed, bound)
        else:
            self.values = solved.solution.values
            self._branch(node._replace(bound=bound, parent_bound=solved.bound), self.values)
        self.bound = min(self._closed, self._open[0].bound if self._open else math.inf)

    def _learn(self, node: _Node, bound: float) -> None:
        place = int(node.step > 0), node.ranges[-1][0]
        self._tries[place] += 1
        gain = max(bound - node.parent_bound, 0.0) / abs(node.step)
        self._gains[place] += (gain - self._gains[place]) / self._tries[place]

    def _branch(self, node: _Node, values: Floats) -> None:
        part = values - np.floor(values)
        floor = 1e-6 / self.linear.scale
        scores = np.log(floor + self._gains[0] * part) + np.log(floor + self._gains[1] * (1 - part))
        scores[np.minimum(part, 1 - part) <= WHOLE] = -np.inf
        variable = int(np.argmax(scores))
        if scores[variable] > -np.inf:
            down = math.floor(values[variable])
            for least, most, reached in ((0, down, down), (down + 1, math.inf, down + 1)):
                ranges, step = (*node.ranges, (variable, least, most)), reached - values[variable]
                heapq.heappush(self._open, node._replace(age=next(self._ages), ranges=ranges, step=step))
        elif self._open and self._open[0].bound < node.bound:
            heapq.heappush(self._open, node._replace(step=0.0))
        else:
            self._closed = min(self._closed, node.bound)
            self.is_whole = True
