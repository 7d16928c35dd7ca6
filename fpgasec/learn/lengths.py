"""The lengths of a run's episodes, summed up in bounded memory as they come."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

CURVE_POINTS = 1000


class EpisodeLengths:
    def __init__(self) -> None:
        self.episodes = 0
        self.steps = 0
        self._counts: Counter[int] = Counter()
        self._stretch = 1
        self._sums = np.zeros(CURVE_POINTS, np.int64)

    def add(self, logged: NDArray[np.int64]) -> None:
        """Add lengths as the kernels log them: with the bits inverted for an episode that was cut off."""
        if not len(logged):
            return
        values, counts = np.unique(logged, return_counts=True)
        self._counts.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        lengths = np.maximum(logged, ~logged)
        first, self.episodes = self.episodes, self.episodes + len(logged)
        while self.episodes > self._stretch * CURVE_POINTS:
            self._stretch *= 2
            self._sums = np.pad(self._sums[::2] + self._sums[1::2], (0, CURVE_POINTS // 2))
        points = np.arange(first // self._stretch, (self.episodes - 1) // self._stretch + 1)
        sums = np.add.reduceat(lengths, np.maximum(points * self._stretch - first, 0))
        self._sums[points] += sums
        self.steps += int(sums.sum())

    def histogram(self) -> tuple[tuple[int, int], ...]:
        """(length, episodes) for those that finished."""
        return tuple(sorted(item for item in self._counts.items() if item[0] >= 0))

    def curve(self) -> tuple[tuple[int, float], ...]:
        """(last episode of a stretch, mean length in it)."""
        starts = range(0, self.episodes, self._stretch)
        ends = [min(start + self._stretch, self.episodes) for start in starts]
        sums = self._sums.tolist()
        return tuple(
            (end, total / (end - start)) for start, end, total in zip(starts, ends, sums, strict=False)
        )
