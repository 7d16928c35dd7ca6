"""The search's inner loops run as plain Python until machine code would pay for its loading.

They are written once, in the part of Python that Numba accepts, over named tuples of lists. Compiled, they
get the same tuples with arrays in them and give the same results, so the moment of the switch is of no
account. On a first run another process compiles, so that this one can keep to its time limit.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, Literal

from fpgasec.search.outcome import Limits

Group = Literal["general", "anneal", "cuts"]

# In microseconds of plain Python: about as long as loading takes, and what shows that compiling may pay.
PATIENCE = 30_000
PATIENCE_TO_COMPILE = 500_000
LEAST_SECONDS_TO_COMPILE = 1.5
COMPILER_BYTES = 300 << 20

_allowance = ContextVar("allowance", default=(math.inf, math.inf))


def allow(limits: Limits) -> None:
    """Say what this thread's search may take from now on, since a compiler needs time and memory."""
    _allowance.set((time.monotonic() + limits.seconds, limits.memory))


class _Tiers:
    def __init__(self) -> None:
        self.kernels: dict[Group, Any] = {}
        self.spent = 0
        self.compiling: dict[Group, Future[list[bytes]] | None] = {}
        """The groups that were looked for in the cache, each with its compiler's answer if it has one."""
        self.lock = threading.Lock()

    def compiled(self, group: Group, expected: int) -> Any:
        """A group's kernels as attributes, if they are ready and worth it for what takes Python so long."""
        if group not in self.kernels:
            self.spent += expected
            if self.spent > PATIENCE:
                with self.lock:
                    self._load(group)
        return self.kernels.get(group)

    def _load(self, group: Group) -> None:
        from fpgasec.search import kernels

        if group in self.kernels:
            return
        if group not in self.compiling:
            self.compiling[group] = None
            if code := kernels.cached_code(group):
                self.kernels[group] = kernels.load(group, code)
        elif answer := self.compiling[group]:
            if answer.done() and not answer.exception():
                self.kernels[group] = kernels.load(group, answer.result())
        elif self._may_compile:
            from fpgasec.processes import Worker

            with contextlib.suppress(OSError):
                worker = Worker()
                self.compiling[group] = answer = worker.submit(kernels.machine_code, group)
                answer.add_done_callback(lambda _: worker.end())

    @property
    def _may_compile(self) -> bool:
        deadline, memory = _allowance.get()
        return (
            self.spent > PATIENCE_TO_COMPILE
            and deadline - time.monotonic() > LEAST_SECONDS_TO_COMPILE
            and memory > COMPILER_BYTES
            and all(each is None or each.done() for each in self.compiling.values())
        )


_tiers = _Tiers()
compiled: Callable[[Group, int], Any] = _tiers.compiled
