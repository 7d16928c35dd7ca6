"""The linear programs of `envelope` and `master`. None is trusted: a poor answer only costs time."""

import math
from collections.abc import Sequence

import highspy
import numpy as np

from fpgasec.studies.price_classes import Floats

_NOISE = 1e-12
_NUDGE = 1e-4


def _small_program(columns: int, least: float) -> highspy.Highs:
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("presolve", "off")
    solver.setOptionValue("primal_feasibility_tolerance", 1e-10)
    solver.setOptionValue("dual_feasibility_tolerance", 1e-10)
    solver.setOptionValue("simplex_iteration_limit", 10_000)
    solver.addVars(columns, np.full(columns, least), np.full(columns, math.inf))
    return solver


def _add_row(solver: highspy.Highs, low: float, row: Floats, high: float) -> bool:
    added = solver.addRow(low, high, len(row), np.arange(len(row), dtype=np.int32), row)
    return bool(added != highspy.HighsStatus.kError)


def _minimise(solver: highspy.Highs, costs: Floats) -> highspy.HighsSolution | None:
    solver.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
    solver.run()
    return solver.getSolution() if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal else None


class Covers:
    """The cheapest fractions of some items whose shares add up to 1 in every row."""

    def __init__(self) -> None:
        self._solver = _small_program(0, 0.0)

    def solve(self, prices: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """The fractions, and a multiplier of 0 or more for each row. All 0 where the solver fails."""
        solver, (rows, items), unit = self._solver, shares.shape, prices.max()
        row_of, item_of = shares.nonzero()
        starts = row_of.searchsorted(np.arange(rows))
        solver.clearModel()
        solver.addVars(items, np.zeros(items), np.ones(items))
        matrix = len(item_of), starts, item_of, shares[row_of, item_of]
        solver.addRows(rows, np.ones(rows), np.full(rows, math.inf), *matrix)
        if (solution := _minimise(solver, prices / unit)) is None:
            return np.zeros(items), np.zeros(rows)
        return np.array(solution.col_value), np.maximum(solution.row_dual, 0.0) * unit


class Weights:
    """The cheapest imaginary attack that contradicts no search. Its dual weighs the searched points."""

    def __init__(self, axes: int) -> None:
        self._solver = _small_program(axes, 0.0)
        self._points = np.empty((0, axes))
        self._floors = np.empty(0)

    def add(self, point: Floats, floor: float) -> None:
        """No attack is cheaper than `floor` at `point`."""
        unit = self._floors[0] if len(self._floors) else floor
        if _add_row(self._solver, floor / unit, point, math.inf):
            self._points = np.vstack([self._points, point])
            self._floors = np.append(self._floors, floor)

    def bound(self, point: Floats) -> tuple[float, Floats | None]:
        """A lower bound at this point, and the imaginary attack."""
        if not len(self._floors) or (solution := _minimise(self._solver, point)) is None:
            return 0.0, None
        weights = np.maximum(solution.row_dual, 0.0)
        excess = float((weights @ self._points / point).max())
        bound = float(weights @ self._floors) / excess if excess > 0 else 0.0
        return bound, np.array(solution.col_value) * self._floors[0]


class Corners:
    """The region around the draws: in their span, and on each axis between their least and their most."""

    def __init__(self, draws: Floats) -> None:
        self._least, self._most = draws.min(axis=0), draws.max(axis=0)
        _, sizes, directions = np.linalg.svd(draws / self._most, full_matrices=False)
        span = directions[sizes > _NOISE * sizes[0]].T
        self._basis = span if span.shape[0] > span.shape[1] else np.eye(len(span))
        self._regions: dict[int, tuple[highspy.Highs, int]] = {}
        """By attack, the part of the region where it is no dearer than the first so many."""

    def most_undercut(self, attacks: Sequence[Floats], best: int, rival: Floats) -> Floats | None:
        """Where the attack at `best` is the cheapest of `attacks`, and exceeds `rival` by most."""
        solver, compared = self._regions.get(best) or (self._box(), 0)
        for other in attacks[compared:]:
            _add_row(solver, -math.inf, self._along(attacks[best] - other), 0.0)
        self._regions[best] = solver, len(attacks)
        # Among equally good corners, one where the prices that the attack does not pay are low proves most.
        unpaid = self._along((attacks[best] == 0) / self._most)
        if (solution := _minimise(solver, self._along(rival - attacks[best]) + _NUDGE * unpaid)) is None:
            return None
        corner: Floats = np.clip(self._basis @ solution.col_value * self._most, self._least, self._most)
        return corner

    def _box(self) -> highspy.Highs:
        solver = _small_program(self._basis.shape[1], -math.inf)
        for row, least in zip(self._basis, self._least / self._most, strict=True):
            _add_row(solver, least, row, 1.0)
        return solver

    def _along(self, vector: Floats) -> Floats:
        row: Floats = (vector * self._most) @ self._basis
        return row / (np.abs(row).max() or 1.0)
