"""How many runs this machine can hold at once."""

import contextlib
from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_USABLE_SHARE = 0.8


def free_memory() -> int:
    """The bytes that tables may take, within the limits of the machine, its container and this process."""
    process = psutil.Process()
    room = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            room.append(int(Path(path).read_text()) - process.memory_info().rss)
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - process.memory_info().vms)
    return max(1, int(min(room) * _USABLE_SHARE))


def fit(jobs: int, memory: int) -> tuple[int, int]:
    """The runs at once and the cap of each. The cap is lowered only where even one run would not fit."""
    free = free_memory()
    return max(1, min(jobs, free // memory)), min(memory, free)
