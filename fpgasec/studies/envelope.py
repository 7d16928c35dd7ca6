"""The cheapest attack at many price vectors, from few searches.

An attack's cost is linear in the prices, so the cheapest cost f is concave, homogeneous and monotone. The
attacks found so far bound it from above. From below, f(c) >= sum of w_i f(c_i) for any searched vectors c_i
and weights w_i >= 0 whose weighted sum is at most c. A linear program finds the weights, which are then
checked without it. Where the two bounds meet, a draw is proved without a search of its own.

Where they do not, the program's dual is an imaginary attack that undercuts the best known one and contradicts
no search. The next search goes to the prices at which it would undercut it most. That is a corner of the
region where the known attack is the best, so it serves many draws: it either finds a new attack or refutes
the imaginary one. In many dimensions corners are too many, and the draws are then searched themselves.
"""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from fpgasec.studies.linear_programs import Corners, Weights
from fpgasec.studies.price_classes import Floats, PriceClasses
from fpgasec.studies.queries import Actions, Answer, Query, Routine, Variant, cost_of, ground_variant, replays
from fpgasec.studies.searcher import Searcher

_CLOSE = 1e-11
"""Well inside the tolerance for equal costs, which the searches may have used up."""
_SHARE_FOR_CORNERS = 0.15
"""Of the draws: how many searches corners may take, beyond those that they have saved."""
_MOST_POINTS = 2000
_LARGEST_ROUND = 256


class Envelope:
    """Settles the rows of `costs`: draws of each class's expected cost, with the same ones infinite.

    Classes whose costs keep their ratio in every draw share one axis, on which the first draw is at 1.
    """

    def __init__(self, variant: Variant, classes: PriceClasses, costs: Floats, searcher: Searcher) -> None:
        self._variant, self._class_of, self._searcher = variant, classes.class_of, searcher
        # Equal draws are settled once. They keep their order, so that more samples repeat the same searches.
        rows: dict[bytes, int] = {}
        self._row_of = np.array([rows.setdefault(row.tobytes(), len(rows)) for row in costs])
        self._costs = costs = costs[np.unique(self._row_of, return_index=True)[1]]
        available = np.isfinite(costs[0])
        ratios = costs[:, available] / costs[0, available]
        mantissas, exponents = np.frexp(ratios * math.pi)
        rounded = np.ldexp(np.round(mantissas, 13), exponents)
        _, firsts, axes = np.unique(rounded, axis=1, return_index=True, return_inverse=True)
        axis_of_class = np.zeros(len(available), dtype=np.intp)
        axis_of_class[available] = axes.ravel()
        self._axis_of, self._unit = axis_of_class[classes.class_of], classes.by_action(costs[0])
        self._draws: Floats = ratios[:, firsts]
        self._vectors: list[Floats] = []
        self._searched: set[bytes] = set()
        self._weights = Weights(len(firsts))
        self._corner_budget = _SHARE_FOR_CORNERS * len(costs) - 2 * len(firsts)
        self._attacks: list[Actions] = []
        self._best = np.full(len(costs), -1)
        """By draw, a position in `_attacks`, or -1."""
        self._upper = np.full(len(costs), math.inf)
        self._lower = np.zeros(len(costs))

    def settle(self, hints: Iterable[Actions]) -> Routine[list[Answer]]:
        """The cheapest attack in each draw. Those of `hints` that are attacks here are a head start."""
        for actions in hints:
            task = ground_variant(self._searcher.mdp, self._variant)
            if replays(task, actions) and cost_of(actions, self._unit) < math.inf:
                self._add_attack(actions)
        waiting, repeats = deque(range(len(self._draws))), np.bincount(self._row_of)
        corners = Corners(self._draws) if self._corner_budget > 0 and len(waiting) > 1 else None
        while waiting and not self._searcher.stop.is_set():
            draws, points, settled = self._plan(waiting, corners if self._corner_budget > 0 else None)
            answers = yield [*map(self._about_draw, draws), *map(self._about_point, points)]
            for point, answer in zip([*self._draws[draws], *points], answers, strict=True):
                self._learn(point, answer)
            for draw, answer in zip(draws, answers, strict=False):
                self._lower[draw] = max(self._lower[draw], answer.lower_bound)
            if not all(answer.proved for answer in answers):
                corners = None
            if any(answer.lower_bound == math.inf for answer in answers):
                self._lower[:] = math.inf
                settled += waiting
                waiting.clear()
            self._searcher.advance(int(repeats[draws + settled].sum()))
        by_row = [self._answer(row) for row in range(len(self._draws))]
        return [by_row[row] for row in self._row_of]

    def _answer(self, draw: int) -> Answer:
        if self._best[draw] < 0:
            return Answer(None, math.inf, float(self._lower[draw]))
        actions = self._attacks[self._best[draw]]
        cost = math.fsum(self._costs[draw, self._class_of[list(actions)]].tolist())
        return Answer(actions, cost, float(self._lower[draw]))

    def _plan(
        self, waiting: deque[int], corners: Corners | None
    ) -> tuple[list[int], list[Floats], list[int]]:
        """The draws and the corners to search next, and the draws that turned out to need no search."""
        searched = len(self._searched)
        size = min(_LARGEST_ROUND, 2 + searched // (8 if corners else 2)) if searched else 1
        draws: list[int] = []
        settled: list[int] = []
        postponed: list[int] = []
        points: dict[bytes, Floats] = {}
        while waiting and len(draws) + len(postponed) < size and len(settled) < 4 * _LARGEST_ROUND:
            draw = waiting.popleft()
            rival = self._raise_bound(draw)
            if self._is_proved(draw):
                settled.append(draw)
                self._corner_budget += 1
                continue
            corner = None
            if corners and rival is not None:
                corner = corners.most_undercut(self._vectors, int(self._best[draw]), rival)
            if corner is None or (key := _rounded(corner)) in self._searched:
                draws.append(draw)
            else:
                postponed.append(draw)
                points.setdefault(key, corner)
        waiting.extendleft(reversed(postponed))
        self._corner_budget -= len(points)
        return draws, list(points.values()), settled

    def _is_proved(self, draw: int) -> bool:
        return bool(self._lower[draw] >= self._upper[draw] * (1 - _CLOSE))

    def _raise_bound(self, draw: int) -> Floats | None:
        """Returns the imaginary attack that keeps the bound from being higher."""
        if self._best[draw] < 0 or self._is_proved(draw):
            return None
        bound, rival = self._weights.bound(self._draws[draw])
        self._lower[draw] = max(self._lower[draw], bound)
        return rival

    def _about_draw(self, draw: int) -> Query:
        known = self._attacks[self._best[draw]] if self._attacks else None
        return Query(self._variant, self._costs[draw][self._class_of], known)

    def _about_point(self, point: Floats) -> Query:
        known = self._attacks[int(np.argmin(np.array(self._vectors) @ point))]
        return Query(self._variant, self._unit * point[self._axis_of], known)

    def _learn(self, point: Floats, answer: Answer) -> None:
        self._searched.add(_rounded(point))
        if answer.actions is not None:
            self._add_attack(answer.actions)
        if 0 < answer.lower_bound < math.inf and len(self._searched) <= _MOST_POINTS:
            self._weights.add(point, answer.lower_bound)
            np.maximum(self._lower, (self._draws / point).min(axis=1) * answer.lower_bound, out=self._lower)

    def _add_attack(self, actions: Actions) -> None:
        if actions in self._attacks:
            return
        steps = np.array(actions, dtype=np.intp)
        vector = np.bincount(self._axis_of[steps], self._unit[steps], self._draws.shape[1]).astype(float)
        costs = (self._draws * vector).sum(axis=1)
        wins = costs < self._upper * (1 - _CLOSE)
        self._best[wins], self._upper[wins] = len(self._attacks), costs[wins]
        self._attacks.append(actions)
        self._vectors.append(vector)


def _rounded(point: Floats) -> bytes:
    """The same for one corner that two programs found with different rounding."""
    return point.astype(np.float32).tobytes()
