"""The cheapest set of mitigations that stops every known attack, by best-first branch and bound.

A branch has some mitigations chosen and some still open. Each attack that the chosen ones do not stop is a
constraint: the open ones must make up its shortfall. A linear program suggests a multiplier for each, and the
branch's bound is computed here from those. It holds for any multipliers, so no solver is trusted.

An attack that a need or a cut stops may come back with more steps, or by another route. That is a new attack
and a new constraint, so a set is only ever ruled out by an attack that works against it.
"""

import heapq
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpgasec.model.scenario import RELATIVE_TOLERANCE, is_below
from fpgasec.studies.linear_programs import Covers
from fpgasec.studies.price_classes import Floats
from fpgasec.studies.searcher import Scope
from fpgasec.studies.subproblem import Chosen, Flags, Hindrances, Subproblem

Minimums = Mapping[Subproblem, float]
"""The least that an attack must cost, by scenario."""
Indices = NDArray[np.intp]

_ROUNDING = 1e-12
"""More than the relative error of any sum or product here. It is always allowed in favour of a set."""


class OutOfTime(Exception):
    """The time limit or a stop came before the answer."""


def stops_known_attacks(chosen: Chosen, minimums: Minimums) -> bool:
    return not any(is_below(each.known(chosen).cost, minimum) for each, minimum in minimums.items())


class _Branch(NamedTuple):
    """Ordered as they are explored. No set in it that works is cheaper than `bound` price steps."""

    bound: int
    width: int
    chosen: tuple[int, ...]
    open: tuple[int, ...]


class Master:
    """Proposes sets. The minimums may rise from one call to the next, but never fall."""

    def __init__(self, scope: Scope) -> None:
        prices = [each.price for each in scope.design.mitigations]
        self._scope, self._prices = scope, np.array(prices, float)
        self.everything = frozenset(range(len(prices)))
        # Every set's price is a whole multiple of the prices' greatest common divisor, the price step.
        # So bounds can be rounded up to it, which ends ties.
        exact = [Fraction(str(price)) for price in prices]
        top, bottom = math.gcd(*(p.numerator for p in exact)), math.lcm(*(p.denominator for p in exact))
        self._step = Fraction(top or 1, bottom)
        self._steps = [int(price / self._step) for price in exact]
        self._least = 0
        """In price steps. It never falls, since attacks are only added and minimums only rise."""
        self._ruled_out: list[Chosen] = []
        self._covers = Covers()

    def price(self, chosen: Chosen) -> float:
        """Summed as decimals, so that prices compare without a tolerance."""
        return float(self._in_steps(chosen) * self._step)

    def names(self, chosen: Chosen) -> tuple[str, ...]:
        return tuple(self._scope.design.mitigations[index].name for index in sorted(chosen))

    @property
    def least_price(self) -> float:
        """No set that works, and is not ruled out, is cheaper."""
        return float(self._least * self._step)

    def rule_out(self, chosen: Chosen) -> None:
        """That set, and so all within it."""
        self._ruled_out.append(chosen)

    def cheapest(self, minimums: Minimums, budget: float = math.inf) -> Chosen | None:
        """The cheapest set that works, if one is within the budget. It has nothing to spare, even if free."""
        if not self._works(self.everything, minimums):
            return None
        if self._works(frozenset(), minimums):
            return frozenset()
        deadline = time.monotonic() + self._scope.time_limit
        constraints = _Constraints(minimums, self._prices)
        free = tuple(index for index in constraints.order if not self._prices[index])
        branches = [_Branch(self._least, 0, free, tuple(i for i in constraints.order if self._prices[i]))]
        while branches:
            branch = heapq.heappop(branches)
            self._least = branch.bound
            if self.least_price > budget:
                break
            shares = constraints.shares(branch.chosen, branch.open)
            if not len(shares) and self._works(frozenset(branch.chosen), minimums):
                return self._trimmed(frozenset(branch.chosen), minimums)
            if self._scope.stop.is_set() or time.monotonic() > deadline:
                raise OutOfTime
            if branch.open and (shares.sum(axis=1) >= 1 - _ROUNDING).all():
                for half in self._halves(branch, constraints, shares):
                    heapq.heappush(branches, half)
        return None

    def frugal(self, minimums: Minimums) -> Chosen | None:
        """A set with nothing to spare, for when the cheapest takes too long."""
        return self._trimmed(self.everything, minimums) if self._works(self.everything, minimums) else None

    def _trimmed(self, chosen: Chosen, minimums: Minimums) -> Chosen:
        """Without what it can spare, the dearest first."""
        for index in sorted(chosen, key=lambda index: (-self._prices[index], index)):
            if self._works(chosen - {index}, minimums):
                chosen -= {index}
        return chosen

    def _works(self, chosen: Chosen, minimums: Minimums) -> bool:
        return not any(chosen <= each for each in self._ruled_out) and stops_known_attacks(chosen, minimums)

    def _halves(self, branch: _Branch, constraints: "_Constraints", shares: Floats) -> Iterator[_Branch]:
        """The sets with one mitigation and all that are better, and those without it or any that is worse."""
        others = np.array(branch.open)
        prices = self._prices[others]
        fractions, multipliers = self._covers.solve(prices, shares)
        worth = multipliers @ shares
        # A set that meets every constraint is worth the multipliers' sum, and costs that less its bargains.
        bargains, surcharges = np.maximum(worth - prices, 0.0), np.maximum(prices - worth, 0.0)
        least = multipliers.sum() - bargains.sum() - _ROUNDING * (multipliers.sum() + worth.sum())
        better, worse = constraints.compare(others[np.argmax(worth * fractions)], others)
        for chosen, rest, further in (
            ((*branch.chosen, *others[better].tolist()), others[~better], least + surcharges[better].sum()),
            (branch.chosen, others[~worse], least + bargains[worse].sum()),
        ):
            steps = math.ceil(Fraction(max(0.0, further) * (1 - _ROUNDING)) / self._step)
            bound = max(branch.bound, self._in_steps(chosen), self._in_steps(branch.chosen) + steps)
            yield _Branch(bound, len(rest), chosen, tuple(rest.tolist()))

    def _in_steps(self, chosen: Iterable[int]) -> int:
        return sum(self._steps[index] for index in chosen)


class _Constraints:
    """The known attacks of all scenarios, as constraints on a set."""

    def __init__(self, minimums: Minimums, prices: Floats) -> None:
        tables = zip(*(each.hindrances for each in minimums), strict=True)
        self._hindrances = Hindrances(*map(np.vstack, tables))
        usages = [each.usage for each in minimums]
        diagonal = [[b if a is b else np.zeros((len(a), b.shape[1])) for b in usages] for a in usages]
        self._usage = np.block(diagonal)
        enough = np.repeat(list(minimums.values()), list(map(len, usages)))
        self._enough = enough * (1 - RELATIVE_TOLERANCE - _ROUNDING)
        self._stops = np.vstack([each.stops for each in minimums])
        self._merits = np.vstack([-prices, np.vstack(self._hindrances)[:, :-1], self._stops])
        reach = np.log(self._hindrances.factors * self._hindrances.scales).sum(axis=0)
        self.order: list[int] = np.argsort(reach[:-1], kind="stable").tolist()
        """Those that multiply much come last, where `shares` overrates the fewest others for their sake."""

    def compare(self, index: int, others: Indices) -> tuple[Flags, Flags]:
        """Which others are in every way as good as this one, and which as poor. Of equals the first wins.

        Swapping a mitigation for a better one spoils no set, so some cheapest set allows no such swap.
        """
        own, theirs = self._merits[:, [index]], self._merits[:, others]
        as_good, as_poor = (theirs >= own).all(axis=0), (theirs <= own).all(axis=0)
        return as_good & (~as_poor | (others <= index)), as_poor & (~as_good | (others >= index))

    def shares(self, chosen: Sequence[int], others: Sequence[int]) -> Floats:
        """For each attack that `chosen` does not stop, a row that adds up to 1 over any others that stop it.

        A mitigation adds more to a cost the more others are in place. So whatever the order, a set adds at
        most the sum of what each member adds to all the mitigations before it.
        """
        costs = self._usage @ self._hindrances.accumulated([*chosen, *others])[:, len(chosen) :]
        short = (costs[:, 0] < self._enough) & ~self._stops[:, list(chosen)].any(axis=1)
        costs = costs[short]
        gains = np.diff(costs) + _ROUNDING * costs[:, 1:]
        shares: Floats = np.fmin(gains / (self._enough[short, None] - costs[:, :1]), 1.0)
        shares[self._stops[short][:, list(others)]] = 1.0
        return shares
