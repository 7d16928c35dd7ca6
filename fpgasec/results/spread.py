"""How widely the price of an attack varies with luck.

Each step is paid for once, and again for each failure; failures are geometric. So the extra cost has the
generating function G(z) = product of p / (1 - (1 - p) z^c), and one inverse FFT of G gives its distribution
on a grid. The work depends on the number of distinct steps, never on how rare a success is. The result is
exact when the costs are multiples of a unit that fits the grid. Otherwise each attempt's cost is split
between the two grid points beside it, which keeps the mean.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

from fpgasec.results.attack import Spread, Step

_LEVELS = (0.1, 0.5, 0.9)
_SLACK = 1e-9
# G is read on a circle just inside the unit circle, which damps by this factor the tail that wraps around.
_DAMPING = 1e-11
_MOST_POINTS = 1 << 15
_MOST_WORK = 1 << 21


def spread_of(steps: Sequence[Step]) -> Spread:
    lucky, first_time = math.fsum(step.cost for step in steps), math.prod(step.success for step in steps)
    risky = Counter((step.cost, step.success) for step in steps if step.success < 1)
    failures = _Failures(risky, negligible=max(lucky * 1e-15, 1e-300))
    extras = [(0.0, True) if first_time >= level - _SLACK else failures.quantile(level) for level in _LEVELS]
    p10, p50, p90 = (
        float(f"{lucky + extra:.15g}") if exact else max(lucky, float(f"{lucky + extra:.3g}"))
        for extra, exact in extras
    )
    p50 = max(p10, p50)
    exact = all(exact for _, exact in extras)
    return Spread(first_time=first_time, p10=p10, p50=p50, p90=max(p50, p90), exact=exact)


class _Failures:
    """The cost of all failed attempts."""

    def __init__(self, risky: Counter[tuple[float, float]], negligible: float) -> None:
        self.negligible = negligible
        self.risky = sorted(risky.items())
        self.points = min(_MOST_POINTS, max(2048, _MOST_WORK // (len(risky) or 1)))
        self.quantiles = cache(self._quantiles)

    def quantile(self, level: float) -> tuple[float, bool]:
        """The value, and whether it is exact. The grid narrows until it resolves the value."""
        mean = math.fsum(n * (c / p) * (1 - p) for (c, p), n in self.risky)
        deviation = math.hypot(*((c / p) * math.sqrt(n * (1 - p)) for (c, p), n in self.risky))
        reach = mean + 3 * deviation  # Cantelli's inequality puts the 90th percentile below this.
        while reach > self.negligible:
            unit = _common_unit([c for (c, _), _ in self.risky if c <= reach])
            exact = reach <= unit * self.points
            step = unit if exact else reach / self.points
            index = self.quantiles(step, math.ceil(reach / step) + 2, exact)[level]
            if exact or index > self.points // 16:
                return index * step, exact
            reach = (index + 8) * step * 1.25
        return 0.0, False

    def _quantiles(self, step: float, points: int, exact: bool) -> dict[float, int]:
        import numpy as np

        size = 2 << points.bit_length()
        radius = _DAMPING ** (1 / size)
        turns = np.arange(size // 2 + 1)
        roots = np.exp(-2j * np.pi * np.arange(size) / size)

        def one_less_power(power: int) -> "np.ndarray | float":
            return 1 - radius**power * roots[turns * power % size] if power < points else 1.0

        transform = np.ones(len(turns), complex)
        for (cost, success), count in self.risky:
            cells = min(cost / step, points)
            whole, part = (round(cells), 0.0) if exact and cells >= 1 else (int(cells), cells % 1)
            if exact and not math.isclose(whole, cells):
                whole = points  # It is off the grid, so beyond the reach.
            gap = (1 - part) * one_less_power(whole) + (part * one_less_power(whole + 1) if part else 0)
            transform *= (success / (success + (1 - success) * gap)) ** count
        below = np.cumsum(np.fft.irfft(transform, size)[:points] / radius ** np.arange(points))
        return {level: int(np.count_nonzero(below < level - _SLACK)) for level in _LEVELS}


def _common_unit(costs: list[float]) -> float:
    """The largest number of which each cost, read as a decimal, is a multiple."""
    from fractions import Fraction

    fractions = [Fraction(f"{cost:.12g}") for cost in costs]
    numerator = math.gcd(*(fraction.numerator for fraction in fractions))
    return numerator / math.lcm(*(fraction.denominator for fraction in fractions))
