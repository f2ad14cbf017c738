"""Evaluating scores a tile at a time."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.arrays import Floats, Indices, as_floats, checked_pairs
from ..base.errors import InputError
from ..labels.fingers import Fingers, Labels
from ..matchers.protocol import ScoreKind, sign_of
from ..scores.tiling import Tile
from .counter import ScoreCounter
from .kept import KeptPairs, draw_lots
from .labelled import LabelledEvaluation
from .verification import Evaluation

MAX_DISTINCT = 1 << 21
KEPT_GENUINE, KEPT_IMPOSTORS = 20_000, 100_000
_BLOCK = 1 << 18


class Counts:
    """What is kept of each class of distances, genuine first. It holds no labels."""

    def __init__(
        self,
        counters: Iterable[ScoreCounter],
        kept: Iterable[KeptPairs],
        failed: Iterable[KeptPairs],
    ) -> None:
        self.counters, self.kept, self.failed = tuple(counters), tuple(kept), tuple(failed)

    def emptied(self) -> Self:
        """Return counts to fill elsewhere and merge here, which drop what these have ruled out."""
        counters = (ScoreCounter(own.max_distinct, own.significant_bits) for own in self.counters)
        kept, failed = map(KeptPairs.emptied, self.kept), map(KeptPairs.emptied, self.failed)
        return type(self)(counters, kept, failed)

    def add_tile(
        self,
        tile: Tile,
        sign: int,
        fingers: tuple[NDArray[np.int32], NDArray[np.int32]],
        places: tuple[Indices, Indices],
    ) -> None:
        """Count a tile, given the finger and the index of each of its rows and columns."""
        (rows, columns), (down, across) = places, fingers
        # Blocks that fit the processor's cache, whatever the tile's size.
        step = max(1, _BLOCK // max(1, len(columns)))
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            wanted = None if tile.wanted is None else tile.wanted[part]
            same = down[part, None] == across
            self.add(tile.scores[part] * sign, same, rows[part, None], columns, wanted)

    def add(
        self,
        distances: Floats,
        same: NDArray[np.bool],
        rows: Indices,
        columns: Indices,
        wanted: NDArray[np.bool] | None = None,
    ) -> None:
        """Count the `wanted` distances, of which the `same` are genuine."""
        scored, lots = distances == distances, draw_lots(rows, columns)
        has_failures = not scored.all()
        classes = zip(self.counters, self.kept, self.failed, (same, ~same), strict=True)
        for counter, kept, failed, members in classes:
            chosen = members if wanted is None else members & wanted
            if chosen.any():
                counter.add(distances[chosen])
                kept.offer(distances, chosen & scored, rows, columns, lots)
                if has_failures:
                    worst = np.full_like(distances, np.inf)
                    failed.offer(worst, chosen & ~scored, rows, columns, lots)

    def merge(self, other: Self) -> None:
        """Add everything that `other` has counted."""
        for counter, more in zip(self.counters, other.counters, strict=True):
            counter.merge(more)
        for kept, others in zip(self.kept + self.failed, other.kept + other.failed, strict=True):
            kept.merge(others)


class Accumulator:
    """Evaluates any number of scores in constant memory. It pickles and merges.

    Without labels, feed it with `add`. With labels, use `add_tile` or `add_pairs`; the result then
    has intervals and worst pairs too. No order of adding or merging changes the result.

    Args:
        kind: "distance" or "similarity".
        labels: The finger of each row of the whole matrix, and of each column unless
            `column_labels` are given.
        column_labels: The finger of each column.
        max_distinct: Rates are exact for up to this many different scores in each class, which
            covers ridgematch's own distances and any integer score. Past it, scores are rounded
            towards "unlike"; every threshold returned still gives its rates on the raw scores.
            None never rounds, and so gives up the bound on memory.
    """

    def __init__(
        self,
        kind: ScoreKind = "distance",
        *,
        labels: Labels | Fingers | None = None,
        column_labels: Labels | None = None,
        max_distinct: int | None = MAX_DISTINCT,
    ) -> None:
        if max_distinct is not None and max_distinct < 65_536:
            raise InputError(f"max_distinct must be at least 65,536, not {max_distinct}")
        self.kind = kind
        if not (labels is None or isinstance(labels, Fingers)):
            labels = Fingers.of(labels, column_labels)
        self.fingers = labels
        self._sign = sign_of(kind)
        self._counts = Counts(
            (ScoreCounter(max_distinct), ScoreCounter(max_distinct)),
            (KeptPairs(KEPT_GENUINE, worst=-1), KeptPairs(KEPT_IMPOSTORS, worst=1)),
            # Failures all tie at infinity, so only an even sample of them is kept.
            (KeptPairs(KEPT_GENUINE, worst=1), KeptPairs(KEPT_IMPOSTORS, worst=1)),
        )

    def add(self, genuine: ArrayLike = (), impostor: ArrayLike = ()) -> Self:
        """Count genuine and impostor scores of any shape."""
        if self.fingers is not None:
            raise InputError("this accumulator has labels: use add_tile or add_pairs")
        for counter, scores in zip(self._counts.counters, (genuine, impostor), strict=True):
            if (flat := as_floats(scores).ravel()).size:
                counter.add(flat * self._sign)
        return self

    def add_tile(self, tile: Tile) -> Self:
        """Count the wanted entries of one block of the matrix."""
        fingers, scores = self._labelled(), as_floats(tile.scores)
        rows, columns = (
            np.arange(*own.indices(size))
            for own, size in zip((tile.rows, tile.columns), fingers.shape, strict=True)
        )
        if scores.shape != (len(rows), len(columns)):
            raise InputError(
                f"a tile of shape {scores.shape} for {len(rows):,} labelled rows "
                f"and {len(columns):,} labelled columns"
            )
        sides = fingers.rows[rows], fingers.columns[columns]
        self._counts.add_tile(
            Tile(tile.rows, tile.columns, scores, tile.wanted), self._sign, sides, (rows, columns)
        )
        return self

    def add_pairs(self, pairs: ArrayLike, scores: ArrayLike) -> Self:
        """Count one score for each (row, column) of `pairs`."""
        fingers = self._labelled()
        indices, values = checked_pairs(pairs, fingers.shape), as_floats(scores)
        if values.shape != (len(indices),):
            raise InputError(f"scores of shape {values.shape} for {len(indices):,} pairs")
        for start in range(0, len(values), _BLOCK):
            rows, columns = indices[start : start + _BLOCK].T
            same = fingers.rows[rows] == fingers.columns[columns]
            self._counts.add(values[start : start + _BLOCK] * self._sign, same, rows, columns)
        return self

    def merge(self, other: Self) -> Self:
        """Add everything that `other` has counted. It must have the same kind and labels."""
        if other.kind != self.kind:
            raise InputError("cannot merge distances with similarities")
        mine, theirs = self.fingers, other.fingers
        if mine is not theirs and not (mine and theirs and mine.same_as(theirs)):
            raise InputError("cannot merge accumulators with different labels")
        self._counts.merge(other._counts)
        return self

    def result(self) -> Evaluation:
        """Return the rates so far; a `LabelledEvaluation` if there are labels."""
        first, second = self._counts.counters
        first.settle()
        second.settle()
        first.round_to(second.significant_bits)
        second.round_to(first.significant_bits)
        genuine, impostor = first.tally(), second.tally()
        if self.fingers is None:
            return Evaluation(genuine, impostor, self.kind, first.significant_bits)
        return LabelledEvaluation(
            genuine,
            impostor,
            self.kind,
            first.significant_bits,
            fingers=self.fingers,
            genuine_pairs=self._counts.kept[0].weighted(genuine.total),
            impostor_pairs=self._counts.kept[1].weighted(impostor.total),
            failed_pairs=(
                self._counts.failed[0].weighted(genuine.failures),
                self._counts.failed[1].weighted(impostor.failures),
            ),
        )

    def _labelled(self) -> Fingers:
        if self.fingers is None:
            raise InputError("tiles and pairs need labels: Accumulator(labels=...)")
        return self.fingers
