"""What the methods of one search share: the best attack so far, and the best bound."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeVar, cast

from fpgasec.mdp.replay import Attack
from fpgasec.model.scenario import RELATIVE_TOLERANCE, is_below

Result = TypeVar("Result")
Working = Generator[int, None, Result]
"""A computation that pauses to say how much work it has done, in units of roughly a microsecond."""
Attempt = Callable[[Sequence[int]], Attack | None]
"""Replays those of some actions that apply. If they reach the goal, offers and returns that attack."""

CLOSE_ENOUGH = 1 - 0.99 * RELATIVE_TOLERANCE


def finish(working: Working[Result]) -> Result:
    while True:
        try:
            next(working)
        except StopIteration as stop:
            return cast(Result, stop.value)


def take_turn(working: Working[None], least: float) -> Working[float]:
    """Let a method do at least so much work, or all that it has left, and return how much that was."""
    done = 0
    for work in working:
        yield work
        if (done := done + work) >= least:
            break
    return done


class CostUnit(NamedTuple):
    """Every attack costs a whole multiple of `size`, unless that is 0."""

    size: float

    @classmethod
    def of(cls, costs: Iterable[float]) -> "CostUnit":
        numerator, denominator = 0, 1
        for cost in set(costs):
            fraction = Fraction(cost).limit_denominator(10_000)
            if abs(fraction - cost) > 1e-14 * cost or denominator > 10**9:
                return cls(0.0)
            numerator = math.gcd(numerator, fraction.numerator)
            denominator = math.lcm(denominator, fraction.denominator)
        return cls(numerator / denominator)

    def _shows_in(self, bound: float) -> bool:
        return 0 < bound < self.size * 1e9

    def round_up(self, bound: float) -> float:
        if not self._shows_in(bound):
            return bound
        return max(bound, math.ceil(bound / self.size * (1 - 1e-12)) * self.size)

    def least_that_rounds_to(self, bound: float) -> float:
        if not self._shows_in(bound):
            return bound
        below = (math.ceil(bound / self.size) - 1) * self.size
        return min(bound, below * (1 + 1e-11) + 1e-6 * self.size)


@dataclass(slots=True)
class Incumbent:
    unit: CostUnit
    decide_at: float | None = None
    actions: tuple[int, ...] | None = None
    cost: float = math.inf
    bound: float = 0.0

    def offer(self, actions: Iterable[int], cost: float) -> None:
        if cost < self.cost * (1 - 1e-12):
            self.actions, self.cost = tuple(actions), cost

    def prove(self, bound: float) -> None:
        self.bound = max(self.bound, self.unit.round_up(bound))

    @property
    def aim(self) -> float:
        """A bound that would settle the search."""
        return min(self.cost, math.inf if self.decide_at is None else self.decide_at) * CLOSE_ENOUGH

    @property
    def is_settled(self) -> bool:
        # Two searches sum an attack's cost in different orders, so one's aim can fall short of the other's.
        return self.bound >= self.aim * (1 - 5e-12) or (
            self.decide_at is not None and is_below(self.cost, self.decide_at * (1 - 1e-12))
        )
