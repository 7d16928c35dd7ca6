"""One allowance of time, spent over many searches."""

import time
from dataclasses import replace

from fpgasec.search.outcome import Limits


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._began = limits, time.monotonic()
        self._deadline = self._began + limits.seconds

    @property
    def seconds_spent(self) -> float:
        return time.monotonic() - self._began

    @property
    def spent(self) -> bool:
        return self._limits.stop.is_set() or time.monotonic() >= self._deadline

    def share(self, parts: int = 1, decide_at: float | None = None) -> Limits:
        """Limits for one search, which gets one of so many parts of the time that is left."""
        left = max(0.0, self._deadline - time.monotonic())
        return replace(self._limits, seconds=left / parts, decide_at=decide_at)
