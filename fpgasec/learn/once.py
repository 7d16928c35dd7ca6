"""Work that the runs of one scenario share. On a large design it takes longer than a short run."""

import functools
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_KEPT = 2
"""Runs begin in the order of their scenarios, so only the latest are asked about again."""


def once(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Remember the latest results, which callers must not change. Threads wait for one that is under way."""
    remembered: Callable[..., Result] = functools.lru_cache(_KEPT)(function)
    lock = threading.Lock()

    @functools.wraps(function)
    def in_turn(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with lock:
            return remembered(*arguments, **named)

    return in_turn
