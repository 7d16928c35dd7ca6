"""The linear relaxation of a program, with bounds that do not rest on the solver's word.

HiGHS only proposes multipliers y for the rows A x >= 0. Any that are not negative give the bound
sum_j min(r_j * lower_j, r_j * upper_j), where r = cost - y A. We work that out here, less the most that
rounding can have added. So a tolerance or a fault in the solver can weaken a bound but never overstate it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np

from fpgasec.search.fabric.bound.cuts import Cuts, Entries, Floats, InheritedCuts, Separator, Sums, difference
from fpgasec.search.fabric.bound.program import Program, Sum
from fpgasec.search.incumbent import Working

SCALED_CEILING = 1e4
IDLE_ROUNDS = 4
WHOLE = 1e-6
_STATUS = highspy.HighsModelStatus
_OPTIONS: dict[str, bool | int | str] = {
    "output_flag": False,
    "threads": 1,
    "presolve": "off",
    "solver": "simplex",
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": 1,
    # The search is paused by counts, never by the solver's clock.
    "simplex_iteration_limit": 1000,
}


@dataclass(frozen=True, slots=True)
class Solution:
    values: Floats
    penalties: Floats
    """What raising each variable from 0 adds to the bound, at least."""
    inherited: InheritedCuts


@dataclass(frozen=True, slots=True)
class Relaxed:
    bound: float
    solution: Solution | None = None


class LinearProgram:
    def __init__(self, program: Program, ceiling: float, inherited: InheritedCuts | None) -> None:
        """Costs count only up to `ceiling`, so that dear moves do not drown the others in the tolerances."""
        self.costs = np.minimum(program.costs, ceiling)
        self.scale = SCALED_CEILING / ceiling
        self.upper = np.array(program.upper, dtype=np.float64)
        self.lower = np.zeros_like(self.upper)
        self.lower[0] = 1
        self.columns = np.arange(len(self.upper), dtype=np.int32)
        self.matrix = Entries(0, np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for option, value in _OPTIONS.items():
            self.highs.setOptionValue(option, value)
        self.highs.addVars(len(self.upper), self.lower, self.upper)
        self.highs.changeColsCost(len(self.upper), self.columns, self.costs * self.scale)
        self._add_rows(self._entries(program.equations), slack=0.0)
        self._add_rows(self._entries(program.rows))
        self.equations, self.fixed_rows = len(program.equations), self.matrix.rows
        self.floor = 0.0
        """The best bound so far with no variable narrowed. On a large design, cutting goes on for minutes."""
        self.separator = Separator(program)
        self.cuts, self.idle = self.separator.no_cuts(), np.zeros(0, dtype=np.int64)
        if inherited:
            self._add_cuts(self.separator.inherit(inherited))

    def solve(
        self, ranges: Sequence[tuple[int, float, float]], enough: float, rounds: int
    ) -> Working[Relaxed]:
        """Narrow some variables, then cut until the bound is `enough` or stalls for so many rounds."""
        lower, upper = self.lower.copy(), self.upper.copy()
        for variable, least, most in ranges:
            lower[variable], upper[variable] = max(lower[variable], least), min(upper[variable], most)
        self.highs.changeColsBounds(len(upper), self.columns, lower, upper)
        stalled, best = 0, 0.0
        while True:
            status = yield from self._run()
            if status == _STATUS.kInfeasible:
                ray = np.asarray(self.highs.getDualRay()[2])
                surplus, _ = self._certify(np.zeros_like(self.costs), ray, lower, upper)
                return Relaxed(math.inf if surplus > 0 else best)
            if status != _STATUS.kOptimal:
                return Relaxed(best)
            solved = self.highs.getSolution()
            values, multipliers = np.array(solved.col_value), np.array(solved.row_dual) / self.scale
            bound, penalties = self._certify(self.costs, multipliers, lower, upper)
            stalled, best = 0 if bound > best * 1.001 else stalled + 1, max(best, bound)
            if not ranges:
                self.floor = max(self.floor, bound)
            cuts = self.separator.no_cuts()
            if bound < enough and (stalled < rounds or np.all(np.abs(values - np.rint(values)) <= WHOLE)):
                cuts = yield from self.separator.violated(values)
            if not len(cuts.node):
                binding = self.cuts.select(multipliers[self.fixed_rows :] > 0)
                return Relaxed(
                    bound, Solution(values, penalties, InheritedCuts(self.separator.nodes, binding))
                )
            self._drop_idle_cuts(values)
            self._add_cuts(cuts)

    def _run(self) -> Working[object]:
        while True:
            self.highs.run()
            iterations = self.highs.getInfo().simplex_iteration_count
            yield 400 + (self.matrix.rows + len(self.matrix.row) // 8) * (iterations + 20) // 60
            if (status := self.highs.getModelStatus()) != _STATUS.kIterationLimit:
                return status

    def _certify(
        self, costs: Floats, multipliers: Floats, lower: Floats, upper: Floats
    ) -> tuple[float, Floats]:
        _, row, column, value = self.matrix
        signed = np.concatenate([multipliers[: self.equations], np.maximum(multipliers[self.equations :], 0)])
        terms, width = signed[row] * value, len(costs)
        magnitude = costs + np.bincount(column, np.abs(terms), width)
        roundings = 4 + np.bincount(column, terms != 0, width)
        reduced = costs - np.bincount(column, terms, width) - np.finfo(float).eps * roundings * magnitude
        bound = math.fsum(np.minimum(reduced * lower, reduced * upper).tolist())
        return (bound if math.isfinite(bound) else 0.0), reduced

    def _entries(self, rows: list[tuple[Sum, Sum]]) -> Entries:
        each, width = np.arange(len(rows)), len(self.upper)
        left, right = (Sums([row[side] for row in rows]).cells(each, each, width) for side in (0, 1))
        return difference(len(rows), right, left, width)

    def _add_rows(self, new: Entries, slack: float = np.inf) -> None:
        starts = np.searchsorted(new.row, np.arange(new.rows)).astype(np.int32)
        limits = np.zeros(new.rows), np.full(new.rows, slack)
        self.highs.addRows(new.rows, *limits, len(new.value), starts, new.column.astype(np.int32), new.value)
        old = self.matrix
        self.matrix = Entries(
            old.rows + new.rows,
            np.concatenate([old.row, new.row + old.rows]),
            np.concatenate([old.column, new.column]),
            np.concatenate([old.value, new.value]),
        )

    def _add_cuts(self, cuts: Cuts) -> None:
        self._add_rows(self.separator.entries(cuts))
        self.cuts = self.cuts.joined(cuts)
        self.idle = np.concatenate([self.idle, np.zeros(len(cuts.node), dtype=np.int64)])

    def _drop_idle_cuts(self, values: Floats) -> None:
        rows, row, column, value = self.matrix
        slack = np.bincount(row, value * values[column], rows)[self.fixed_rows :]
        self.idle = np.where(slack > WHOLE, self.idle + 1, 0)
        busy = self.idle < IDLE_ROUNDS
        if np.count_nonzero(~busy) > 20:
            dropped = (np.flatnonzero(~busy) + self.fixed_rows).astype(np.int32)
            self.highs.deleteRows(len(dropped), dropped)
            stays = np.concatenate([np.ones(self.fixed_rows, dtype=bool), busy])
            kept = stays[row]
            self.matrix = Entries(
                rows - len(dropped), (np.cumsum(stays) - 1)[row[kept]], column[kept], value[kept]
            )
            self.cuts, self.idle = self.cuts.select(busy), self.idle[busy]
