"""The search's inner loops run as plain Python until compiled code would pay for its loading.

They are written once, in the part of Python that Numba accepts, over named tuples of lists. Compiled, they
get the same tuples with arrays in them and give the same results, so the moment of the switch is of no
account. A small design never loads Numba. On a first run another process compiles, so that this one can
keep to its time limit.
"""

import contextlib
import dataclasses
import functools
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_type_hints

from fpgasec.search.outcome import Limits

Columns = TypeVar("Columns", bound=NamedTuple)
Group = Literal["general", "anneal", "cuts"]

# In microseconds of plain Python: about as long as loading takes.
PATIENCE = 500_000
LEAST_SECONDS_LEFT = 1.5
COMPILER_BYTES = 300 << 20

_allowance = ContextVar("allowance", default=(math.inf, math.inf))


def allow(limits: Limits) -> None:
    """Say what this thread's search may take from now on.

    Loading cannot be cut short, so it does not begin just before the end. A compiler needs memory.
    """
    _allowance.set((time.monotonic() + limits.seconds, limits.memory))


class _Tiers:
    def __init__(self) -> None:
        self.kernels: dict[Group, Any] = {}
        self.spent = 0
        self.compiling: dict[Group, Future[None] | None] = {}
        """The groups that were not in the cache, each with its compiler's answer once one is started."""
        self.lock = threading.Lock()

    def compiled(self, group: Group, expected: int) -> Any:
        """A group's kernels as attributes, if they are ready and worth it for what takes Python so long."""
        if group not in self.kernels:
            self.spent += expected
            if self.spent > PATIENCE and (
                self.kernels or _allowance.get()[0] - time.monotonic() > LEAST_SECONDS_LEFT
            ):
                with self.lock:
                    self._load(group)
        return self.kernels.get(group)

    def _load(self, group: Group) -> None:
        from fpgasec.search import kernels

        if group not in self.compiling and not kernels.are_cached(group):
            self.compiling[group] = None
        if group not in self.compiling or ((answer := self.compiling[group]) and answer.done()):
            self.kernels[group] = kernels.load(group)
        elif _allowance.get()[1] > COMPILER_BYTES and all(
            each is None or each.done() for each in self.compiling.values()
        ):
            from fpgasec.processes import Worker

            with contextlib.suppress(OSError):
                worker = Worker()
                self.compiling[group] = answer = worker.submit(kernels.fill_cache, group)
                answer.add_done_callback(lambda _: worker.end())


_tiers = _Tiers()
compiled: Callable[[Group, int], Any] = _tiers.compiled


def spend(microseconds: int) -> None:
    """Count work that has been done already."""
    _tiers.spent += microseconds


def pack(columns: Columns) -> Columns:
    """The same tuple with arrays for its lists. Records are read by attribute, as dataclasses are."""
    return columns._make(map(_pack_column, columns, _kinds_in(type(columns))))


@functools.cache
def _kinds_in(columns: type) -> list[Any]:
    return [get_args(hint)[0] for hint in get_type_hints(columns).values()]


def _pack_column(items: Any, kind: Any) -> Any:
    import numpy as np

    if kind in (int, float):
        return np.asarray(items, dtype=kind)
    fields = [(field.name, field.type) for field in dataclasses.fields(kind)]
    read = attrgetter(*(name for name, _ in fields))
    return np.array(list(map(read, items)), dtype=np.dtype((np.record, np.dtype(fields, align=True))))
