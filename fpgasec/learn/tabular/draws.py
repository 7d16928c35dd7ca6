"""A run's random numbers. Each is a function of a counter, so a seed gives the same ones everywhere."""

from typing import Any

import numpy as np

from fpgasec.jit.intrinsics import folded_product
from fpgasec.jit.kernels import inlined

HALF_DRAWS = 1 << 32
RANDOM_STRIDE = np.uint64(0xA076_1D64_78BD_642F)
"""The next draw is that at a counter which has been advanced by this."""


@inlined
def draw_at(counter: Any) -> Any:
    """The output function of Wang Yi's wyrand."""
    return folded_product(counter, counter ^ np.uint64(0xE703_7ED1_A0B4_28DB))


@inlined
def fraction(draw: Any) -> Any:
    """A draw as a number from 0 up to 1."""
    return np.int64(draw >> np.uint64(11)) * 2.0**-53


@inlined
def uniform(run: Any) -> Any:
    """The run's next draw, as a `fraction`."""
    run.random += RANDOM_STRIDE
    return fraction(draw_at(run.random))


@inlined
def pick(draw: Any, count: Any) -> Any:
    """One of `count`, by the high half of a draw."""
    return np.int64((draw >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))


@inlined
def explores(draw: Any, exploring_draws: Any) -> Any:
    """By the low half of a draw, of which there are `HALF_DRAWS`."""
    return np.int64(draw) & HALF_DRAWS - 1 < exploring_draws
