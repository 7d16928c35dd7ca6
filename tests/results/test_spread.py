import math
import random
from collections import defaultdict
from types import SimpleNamespace

import pytest
from scipy import stats

import fpgasec.results.spread

LEVELS = (0.1, 0.5, 0.9)


def spread_of(steps):
    return fpgasec.results.spread.spread_of(
        [SimpleNamespace(cost=cost, success=success) for cost, success in steps]
    )


def percentiles(spread):
    return [spread.p10, spread.p50, spread.p90]


def by_convolution(steps):
    """In tenths, so that equal sums are equal."""
    chances = {0: 1.0}
    for cost, success in steps:
        after = defaultdict(float)
        for paid, chance in chances.items():
            for attempts in range(1, 70):
                after[paid + attempts * round(cost * 10)] += (
                    chance * success * (1 - success) ** (attempts - 1)
                )
        chances = {paid: chance for paid, chance in after.items() if chance > 1e-15}
    found, below = [], 0.0
    for paid in sorted(chances):
        below += chances[paid]
        found += [paid / 10 for level in LEVELS[len(found) :] if below >= level - 1e-9]
    return found


@pytest.mark.parametrize("seed", range(12))
def test_small_attacks_are_exact(seed):
    rng = random.Random(seed)
    steps = [(rng.choice([1, 2, 0.5, 0.1, 7, 30]), rng.choice([1, 0.95, 0.5, 0.25])) for _ in range(3)]
    spread = spread_of(steps)
    assert spread.exact
    assert percentiles(spread) == pytest.approx(by_convolution(steps), rel=1e-12)
    assert spread.first_time == pytest.approx(math.prod(success for _, success in steps))


def test_certain_steps_have_no_spread():
    assert percentiles(spread_of([(3, 1), (4, 1)])) == [7, 7, 7]
    assert (spread_of([]).first_time, spread_of([]).p90) == (1, 0)


def test_many_equal_steps_are_negative_binomial():
    expected = [3 * (1000 + stats.nbinom.ppf(level, 1000, 0.2)) for level in LEVELS]
    assert percentiles(spread_of([(3, 0.2)] * 1000)) == expected


@pytest.mark.parametrize("success", [1e-6, 1e-20, 1e-99])
def test_rare_successes_are_exponential(success):
    expected = [stats.gamma.ppf(level, 2) / success for level in LEVELS]
    spread = spread_of([(1, success)] * 2)
    assert not spread.exact
    assert percentiles(spread) == pytest.approx(expected, rel=0.01)


def test_a_dear_step_that_seldom_fails_does_not_blur_the_rest():
    spread = spread_of([(1e9, 0.99), (1, 0.01)])
    assert [p - 1e9 for p in percentiles(spread)] == [stats.geom.ppf(level / 0.99, 0.01) for level in LEVELS]


def test_a_thousand_different_steps_are_nearly_normal():
    rng = random.Random(1)
    steps = [(rng.uniform(1, 3), rng.uniform(0.3, 0.6)) for _ in range(1000)]
    mean = sum(cost / success for cost, success in steps)
    deviation = math.sqrt(sum((cost / success) ** 2 * (1 - success) for cost, success in steps))
    expected = [stats.norm.ppf(level, mean, deviation) for level in LEVELS]
    assert percentiles(spread_of(steps)) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("seed", range(20))
def test_extreme_prices_stay_within_cantellis_bounds(seed):
    rng = random.Random(seed)
    steps = [
        (10 ** rng.uniform(-300, 40), rng.choice([0.5, 0.999, 10 ** rng.uniform(-50, 0)])) for _ in range(4)
    ]
    mean = sum(cost / success for cost, success in steps)
    deviation = math.hypot(*(cost / success * math.sqrt(1 - success) for cost, success in steps))
    spread = spread_of(steps)
    assert math.fsum(cost for cost, _ in steps) * (1 - 1e-12) <= spread.p10 <= spread.p50 <= spread.p90
    assert (mean - deviation) * 0.99 <= spread.p50 <= (mean + deviation) * 1.01
