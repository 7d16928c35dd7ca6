"""How `--memory` is shared among processes and searches, and how many runs this machine can hold."""

import contextlib
import math
from pathlib import Path

from fpgasec.errors import refusal
from fpgasec.model.design import Design
from fpgasec.processes import running_workers

# What a process holds apart from its search, as benchmarks/solve_limits.py measures it.
_LIBRARY_BYTES = 140 << 20
_BYTES_AN_ACTION = 900
_BYTES_A_PRICE = 32
_LEAST_SEARCH_BYTES = 16 << 20
_AMPLE_SEARCH_BYTES = 128 << 20
"""A further process starts only if that leaves each search so much."""

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_USABLE_SHARE = 0.8


def process_bytes(design: Design, scenarios: int = 1) -> int:
    """What a process needs for Python, the libraries, the table and so many scenarios' prices."""
    return _LIBRARY_BYTES + len(design.actions) * (_BYTES_AN_ACTION + _BYTES_A_PRICE * scenarios)


def share_memory(memory: int, needed: int, jobs: int) -> tuple[int, int]:
    """How many processes with this need fit the cap, ours included, and the bytes for each search."""
    if memory < needed + _LEAST_SEARCH_BYTES:
        least = math.ceil((needed + _LEAST_SEARCH_BYTES) / 2**20)
        raise refusal(
            f"--memory {memory / 2**20:.12g}MB is less than the process needs for this model; "
            f"give at least {least}MB"
        )
    processes = max(1, min(jobs, memory // (needed + _AMPLE_SEARCH_BYTES)))
    return processes, memory // processes - needed


class MemoryWatch:
    """Tells when this process and its workers hold more than a cap, in case a search exceeds its share."""

    def __init__(self, memory: int, needed: int) -> None:
        self._memory, self._needed = memory, needed
        self._callers_bytes: int | None = None

    def is_exceeded(self) -> bool:
        import psutil

        held: int = psutil.Process().memory_info().rss
        if self._callers_bytes is None:
            # A program that calls fpgasec may hold any amount of its own.
            self._callers_bytes = max(0, held - self._needed)
        for pid in list(running_workers):
            with contextlib.suppress(psutil.Error):
                held += psutil.Process(pid).memory_info().rss
        return held - self._callers_bytes > self._memory


def free_memory() -> int:
    """The bytes that tables may take, within the limits of the machine, its container and this process."""
    import psutil

    process = psutil.Process()
    room = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            room.append(int(Path(path).read_text()) - process.memory_info().rss)
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - process.memory_info().vms)
    return max(1, int(min(room) * _USABLE_SHARE))


def fit_runs(jobs: int, memory: int) -> tuple[int, int]:
    """The runs at once and the cap of each. The cap is lowered only where even one run would not fit."""
    free = free_memory()
    return max(1, min(jobs, free // memory)), min(memory, free)
