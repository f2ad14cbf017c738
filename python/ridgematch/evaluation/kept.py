"""The pairs that an accumulator remembers, for intervals and for lists of the worst."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Indices


class WeightedPairs(NamedTuple):
    """Pairs from the worst on, each standing for `weights` pairs of its class."""

    rows: Indices
    columns: Indices
    distances: Floats
    weights: Floats

    def concatenate(self, other: "WeightedPairs") -> "WeightedPairs":
        """Return these pairs, followed by those of `other`."""
        return WeightedPairs._make(map(np.concatenate, zip(self, other, strict=True)))


class _Lowest:
    """The pairs whose keys lie strictly below the (size + 1)th lowest key ever offered."""

    def __init__(self, size: int, cutoff: float = np.inf) -> None:
        self._size, self.cutoff = size, np.float64(cutoff)
        # Booleans take the type of whatever is joined to them.
        self._fields: list[NDArray[Any]] = [np.empty(0, np.bool)] * 4
        self._waiting: list[list[NDArray[Any]]] = []
        self._waiting_count = 0

    def offer(self, keys: NDArray[Any], wanted: NDArray[np.bool], *fields: NDArray[Any]) -> None:
        """Consider the wanted entries; `fields` are rows, columns and distances, broadcastable."""
        low = keys < self.cutoff
        chosen = np.unravel_index(np.flatnonzero(low & wanted), keys.shape)
        if len(chosen[0]):
            self._add([np.broadcast_to(field, keys.shape)[chosen] for field in (keys, *fields)])

    def emptied(self) -> Self:
        return type(self)(self._size, self.cutoff)

    def merge(self, other: Self) -> None:
        self._add(other.fields())
        self.cutoff = min(self.cutoff, other.cutoff)

    def fields(self) -> list[NDArray[Any]]:
        """Return the keys, rows, columns and distances."""
        fields = [np.concatenate(parts) for parts in zip(self._fields, *self._waiting, strict=True)]
        keys = fields[0]
        if len(keys) > self._size:
            self.cutoff = min(self.cutoff, np.float64(np.partition(keys, self._size)[self._size]))
        kept = np.flatnonzero(keys < self.cutoff)
        self._fields, self._waiting, self._waiting_count = [f[kept] for f in fields], [], 0
        return self._fields

    def _add(self, fields: list[NDArray[Any]]) -> None:
        self._waiting.append(fields)
        self._waiting_count += len(fields[0])
        if self._waiting_count > self._size or len(self._waiting) > 1000:
            self.fields()

    def __getstate__(self) -> dict[str, object]:
        self.fields()
        return self.__dict__


class KeptPairs:
    """The worst pairs of one class, and an even sample of the rest: all of a small class.

    Which pairs are kept depends on no order of adding or merging.

    Args:
        size: How many pairs of each of the two sorts to keep.
        worst: 1 if low distances are the worst (impostors), -1 if high ones are.
    """

    def __init__(self, size: int, worst: int) -> None:
        self._direction = worst
        self._worst, self._sample = _Lowest(size), _Lowest(size)

    def offer(
        self,
        distances: Floats,
        wanted: NDArray[np.bool],
        rows: Indices,
        columns: Indices,
        lots: NDArray[np.uint32],
    ) -> None:
        """Consider the wanted distances; `lots` are from `draw_lots`."""
        fields = rows.astype(np.int32), columns.astype(np.int32), distances
        self._worst.offer(distances * self._direction, wanted, *fields)
        self._sample.offer(lots, wanted, *fields)

    def emptied(self) -> Self:
        """Return a copy with no pairs, which takes only those that this one still could."""
        other = copy(self)
        other._worst, other._sample = self._worst.emptied(), self._sample.emptied()
        return other

    def merge(self, other: Self) -> None:
        """Consider all that another has kept."""
        self._worst.merge(other._worst)
        self._sample.merge(other._sample)

    def weighted(self, total: int) -> WeightedPairs:
        """Return the pairs, weighted to stand for the `total` that were offered."""
        _, *worst = self._worst.fields()
        _, *sample = self._sample.fields()
        others = sample[2] * self._direction >= self._worst.cutoff
        rows, columns, distances = (np.r_[a, b[others]] for a, b in zip(worst, sample, strict=True))
        weights = np.ones(len(rows))
        weights[len(worst[0]) :] = (total - len(worst[0])) / max(1, int(others.sum()))
        order = np.lexsort((columns, rows, distances * self._direction))
        return WeightedPairs(
            rows[order], columns[order], distances[order].astype(float), weights[order]
        )


def draw_lots(rows: Indices, columns: Indices) -> NDArray[np.uint32]:
    """Give each pair a number that looks random, but is the same in every process."""
    return _scrambled(2 * rows) + _scrambled(2 * columns + 1)


def _scrambled(indices: Indices) -> NDArray[np.uint32]:
    words = indices.astype(np.uint64) + 1
    for _ in range(3):
        words *= 0x9E3779B97F4A7C15
        words ^= words >> 32
    return words.astype(np.uint32)
