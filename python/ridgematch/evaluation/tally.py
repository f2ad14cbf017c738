"""One class of scores, sorted so that any rate is a binary search.

Inside this package similarities are negated, so that low always means alike.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Indices

_BLOCK, _MOST_BLOCKS = 1 << 18, 256


@dataclass(frozen=True, eq=False)
class Tally:
    """Distances in rising order, and the number of comparisons that gave no score."""

    values: Floats
    failures: int = 0
    running: NDArray[np.int64] | None = None
    """How many scores come before each value, then the total. None if each value counts once."""

    @classmethod
    def sorting(cls, distances: Floats) -> Self:
        """Take over an array and sort it in place."""
        distances.sort()
        scored = int(distances.searchsorted(distances.dtype.type(np.nan)))
        return cls(distances[:scored], len(distances) - scored)

    @classmethod
    def counting(cls, values: Floats, counts: NDArray[np.int64], failures: int = 0) -> Self:
        """Make a tally from rising values and how often each occurs."""
        return cls(values, failures, np.concatenate([[0], np.cumsum(counts)]))

    @property
    def total(self) -> int:
        """The number of scores, failures left out."""
        return len(self.values) if self.running is None else int(self.running[-1])

    def failures_as(self, distance: float) -> Self:
        """Return a tally in which each failure has this distance, which no other exceeds."""
        if not self.failures:
            return self
        if self.running is None:
            return type(self)(np.pad(self.values, (0, self.failures), constant_values=distance))
        running = np.r_[self.running, self.total + self.failures]
        return type(self)(np.r_[self.values, self.values.dtype.type(distance)], 0, running)

    def up_to(self, limits: Floats | np.floating) -> NDArray[np.int64]:
        """Count the distances at or below each limit."""
        return self._before(self.values.searchsorted(limits, "right"))

    def below(self, limits: Floats | np.floating) -> NDArray[np.int64]:
        """Count the distances strictly below each limit."""
        return self._before(self.values.searchsorted(limits, "left"))

    def _before(self, positions: Indices | np.intp) -> NDArray[np.int64]:
        return np.asarray(positions if self.running is None else self.running[positions])

    def at_rank(self, rank: int | Indices) -> Any:
        """Return the distance that has `rank` others before it, or one for each rank."""
        position = rank if self.running is None else self.running.searchsorted(rank, "right") - 1
        return self.values[position]

    def joined(self) -> Self:
        """Return a tally that holds each different distance once."""
        differs = self.values[1:] != self.values[:-1]
        edges = np.flatnonzero(np.r_[True, differs, True][: len(self.values) + 1])
        return type(self)(self.values[edges[:-1]], self.failures, self._before(edges))

    def distinct(self) -> tuple[Floats, NDArray[np.int64]]:
        """Return each different distance, and how often it occurs."""
        joined = self.joined()
        return joined.values, np.diff(np.asarray(joined.running))

    def moments(self) -> tuple[float, float]:
        """Return the mean and the population variance; NaN if a distance is infinite."""
        with np.errstate(invalid="ignore", over="ignore"):
            mean = sum((v * counts).sum() for v, counts in self._blocks()) / self.total
            squares = sum(((v - mean) ** 2 * counts).sum() for v, counts in self._blocks())
        return float(mean), float(squares / self.total)

    def _blocks(self) -> Iterator[tuple[Floats, NDArray[np.int64]]]:
        """Yield `distinct` in parts, which are the same however the scores are held."""
        ranks = np.arange(0, self.total, max(_BLOCK, self.total // _MOST_BLOCKS))
        for start, end in pairwise(
            [*self.values.searchsorted(self.at_rank(ranks)), len(self.values)]
        ):
            running = None if self.running is None else self.running[start : end + 1]
            yield Tally(self.values[start:end], 0, running).distinct()
