"""Counting a stream of distances in bounded memory."""

from dataclasses import replace
from typing import Self

import numpy as np

from ..base.arrays import Floats
from .tally import Tally

_BATCH, _LARGEST_BATCH = 1 << 20, 1 << 28
_FINEST_ROUNDING = 30


class ScoreCounter:
    """How often each distance has occurred.

    Past `max_distinct` different values, distances are rounded up to fewer significant bits.
    Rounding up keeps `distance <= threshold` exact at every value that remains, and rounding twice
    equals rounding once, so the outcome depends on no order of adding or merging.

    With no such limit, distances that seldom repeat are not counted, but sorted once at the end.
    """

    def __init__(self, max_distinct: int | None, significant_bits: int | None = None) -> None:
        self.max_distinct, self.significant_bits = max_distinct, significant_bits
        self._counted = Tally(np.empty(0, np.float32))
        self._waiting: list[Floats] = []
        self._waiting_count = 0

    def add(self, distances: Floats) -> None:
        """Take over a flat array of distances; NaN is a failure."""
        self._waiting.append(distances)
        self._waiting_count += len(distances)
        batch = _LARGEST_BATCH if self._is_raw() else max(_BATCH, len(self._counted.values))
        if self._waiting_count >= batch or len(self._waiting) > 10_000:
            self.settle()

    def merge(self, other: Self) -> None:
        """Add everything that another counter has seen."""
        tally = other.tally()
        self.round_to(other.significant_bits)
        self._count(tally)

    def tally(self) -> Tally:
        """Return the counts so far."""
        self.settle()
        return self._counted

    def settle(self) -> None:
        """Take in the distances that were waiting for a batch to fill."""
        if not self._waiting:
            return
        waiting, self._waiting, self._waiting_count = self._waiting, [], 0
        counted = self._counted
        raw = self._is_raw() and counted.total < _LARGEST_BATCH
        if raw:
            waiting.append(counted.values)
        batch = Tally.sorting(_drained(waiting))
        first = not (self.max_distinct or self.significant_bits or counted.total)
        if raw or (first and 2 * len(batch.distinct()[0]) > batch.total):
            self._counted = Tally(batch.values, batch.failures + counted.failures)
        else:
            self._count(batch)

    def round_to(self, bits: int | None) -> None:
        """Round up to `bits` significant bits, unless the counts are as coarse already."""
        if bits is not None and bits < (self.significant_bits or np.inf):
            self.significant_bits, counted = bits, self._counted
            self._counted = replace(counted, values=_rounded_up(counted.values, bits)).joined()

    def _is_raw(self) -> bool:
        return self._counted.running is None and self._counted.total > 0

    def _count(self, tally: Tally) -> None:
        (values, counts), (more, more_counts) = self._counted.distinct(), tally.distinct()
        if self.significant_bits is not None:
            more = _rounded_up(more, self.significant_bits)
        values, counts = np.r_[values, more], np.r_[counts, more_counts]
        # A stable sort finds the two sorted runs and only merges them.
        order, failures = values.argsort(kind="stable"), self._counted.failures + tally.failures
        self._counted = Tally.counting(values[order], counts[order], failures).joined()
        while self.max_distinct and len(self._counted.values) > self.max_distinct:
            self.round_to((self.significant_bits or _FINEST_ROUNDING + 1) - 1)

    def __getstate__(self) -> dict[str, object]:
        self.settle()
        return self.__dict__


def _drained(parts: list[Floats]) -> Floats:
    """Join arrays in any order, and free each once it is copied."""
    whole = np.empty(end := sum(map(len, parts)), np.result_type(*{part.dtype for part in parts}))
    while parts:
        part = parts.pop()
        whole[end - len(part) : end] = part
        end -= len(part)
    return whole


def _rounded_up(values: Floats, bits: int) -> Floats:
    mantissas, exponents = np.frexp(values)
    with np.errstate(over="ignore"):
        rounded: Floats = np.ldexp(np.ceil(mantissas * 2**bits), exponents - bits)
    return rounded
