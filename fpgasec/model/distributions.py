"""The distributions of uncertain values: their parameters, range, quantiles and median."""

import math
import sys

from fpgasec.model.scenario import Distribution

PARAMETERS = {
    "uniform": ("lo", "hi"),
    "loguniform": ("lo", "hi"),
    "triangular": ("lo", "mode", "hi"),
    "beta": ("a", "b"),
    "lognormal": ("median", "sigma"),
}

_LARGEST_EXPONENT = math.log(sys.float_info.max) - 1


def unmet_condition(distribution: Distribution) -> str | None:
    """What the parameters must satisfy, if they do not."""
    first, *_, last = values = distribution.parameters
    condition, holds = {
        "uniform": ("lo <= hi", first <= last),
        "loguniform": ("0 < lo <= hi", 0 < first <= last),
        "triangular": ("lo <= mode <= hi", first <= values[1] <= last),
        "beta": ("a > 0 and b > 0", first > 0 and last > 0),
        "lognormal": ("median > 0 and sigma >= 0", first > 0 and last >= 0),
    }[distribution.family]
    return None if holds else condition


def value_range(distribution: Distribution) -> tuple[float, float]:
    """The bounds of what it can draw. `beta` and `lognormal` come near 0, but never draw it."""
    first, *_, last = distribution.parameters
    match distribution.family:
        case "beta":
            return 0.0, 1.0
        case "lognormal":
            return (0.0, math.inf) if last else (first, first)
    return first, last


def never_draws_zero(distribution: Distribution) -> bool:
    return distribution.family in ("beta", "lognormal")


def median(distribution: Distribution) -> float:
    return quantile(distribution, 0.5)


def quantile(distribution: Distribution, share: float) -> float:
    """The value that this share of the draws is below. It is finite and in range for any share in [0, 1]."""
    low, high = value_range(distribution)
    if low == high:
        return low
    floor = sys.float_info.min if never_draws_zero(distribution) else low
    inside = min(max(share, sys.float_info.epsilon), 1 - sys.float_info.epsilon)
    return min(max(_unclamped_quantile(distribution, inside), floor), high, sys.float_info.max)


def _unclamped_quantile(distribution: Distribution, share: float) -> float:
    first, *_, last = distribution.parameters
    match distribution.family:
        case "uniform":
            return first * (1 - share) + last * share
        case "loguniform":
            return float(first ** (1 - share) * last**share)
        case "triangular":
            width = last - first
            rising = (distribution.parameters[1] - first) / width
            if share <= rising:
                return first + width * math.sqrt(share * rising)
            return last - width * math.sqrt((1 - share) * (1 - rising))
        case "lognormal":
            from statistics import NormalDist

            return first * math.exp(min(last * NormalDist().inv_cdf(share), _LARGEST_EXPONENT))
        case "beta":
            from scipy.special import betaincinv

            return float(betaincinv(first, last, share))
