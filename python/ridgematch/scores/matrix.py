"""The one interface of every matrix of scores, wherever its entries are."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..base.arrays import Floats, Indices
from ..base.errors import InputError
from ..labels.fingers import Fingers
from ..matchers.protocol import ScoreKind, sign_of
from ..templates.identities import Identities
from .tiling import Span, Tiling

Places = Indices | slice

_SIDE = 1024
_STRIP = 1 << 23
_OR_VECTORS = "; feature vectors need matcher=VectorMatcher() (--matcher vectors)"


class Matrix:
    """Scores of probes (rows) against gallery samples (columns). NaN is a failure to match.

    A subclass gives `block`, and overrides the other ways of reading where it has a faster one.
    """

    shape: tuple[int, int]
    own: bool
    """Whether it is a set against itself, whose diagonal compares each sample with itself."""
    symmetric: bool = False
    """Whether it is known to equal its transpose."""
    kind: ScoreKind | None = None
    """None until the polarity is stated, or told from the scores."""
    rows: Identities = Identities()
    columns: Identities = Identities()
    selves: Indices | None = None
    """Unless `own`: for each row, the column of the very same sample or -1. None if unknown."""
    pairs_at_once = 0
    """As for a matcher: if not 0, ask `entries` for the pairs needed, at least this many a time."""
    in_memory = False
    matcher_identity: str = ""
    """The `identity` of the matcher that computed it, if that is known."""
    samples: Any = None
    """The samples of the rows, if they are at hand."""

    def block(self, rows: Places, columns: Places) -> Floats:
        """Return each of some rows with each of some columns."""
        raise NotImplementedError

    def entries(self, pairs: Indices) -> Floats:
        """Return the score of each (row, column), reading one tile at a time."""
        tiles = pairs // _SIDE @ (self.shape[1], 1)
        order, parts = tiles.argsort(), []
        for chosen in np.split(order, np.flatnonzero(np.diff(tiles[order])) + 1):
            (rows, down), (columns, across) = (np.unique_inverse(own) for own in pairs[chosen].T)
            parts.append(self.block(rows, columns)[down, across])
        return np.concatenate(parts)[order.argsort()]

    def squares(self, groups: Sequence[Indices]) -> list[Floats]:
        """Return the square matrix of each group of samples."""
        return [self.block(group, group) for group in groups]

    def tiling(self, half: bool) -> Tiling:
        """Return the tiles in which it is best read: all, or only the upper `half`."""
        return Tiling(self.shape, (_SIDE, _SIDE), self.own, half)

    def tile(self, span: Span) -> Floats:
        """Return the scores of one tile."""
        return self.block(span.rows, span.columns)

    def strips(self) -> Iterator[tuple[slice, Floats]]:
        """Yield whole rows, a few at a time, as distances. A sample against itself is NaN."""
        step, all_selves = max(1, _STRIP // self.shape[1]), self.self_columns
        for top in range(0, self.shape[0], step):
            rows = slice(top, top + step)
            distances, selves = self.block(rows, slice(None)) * self.sign, all_selves[rows]
            distances[selves >= 0, selves[selves >= 0]] = np.nan
            yield rows, distances

    def mirrored(self) -> bool:
        """Find out whether the two orders of a pair have one score, so that it counts once."""
        return self.symmetric

    def may_have_gaps(self) -> bool:
        """Tell whether it is seen, at little cost, to hold a NaN."""
        return False

    def within(self) -> "Matrix":
        """Return it as one set against itself, or refuse."""
        if not self.shape[0]:
            raise InputError("the matrix must be square and not empty")
        if self.own:
            return self
        if not np.array_equal(self.self_columns, np.arange(self.shape[1])):
            raise InputError(
                "the matrix must be square, with the same samples in the same order as its rows "
                f"and its columns; its shape is {self.shape}{_OR_VECTORS}"
            )
        return self.replaced(own=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.block(slice(None), slice(None)), dtype, copy=copy or None)

    def replaced(self, **attributes: Any) -> Self:
        """Return a copy with other labels, or another polarity, that shares the scores."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), **attributes)
        vars(other).pop("fingers", None)
        return other

    @cached_property
    def fingers(self) -> Fingers:
        """The labels, as numbers."""
        labels = self.rows.required_labels()
        if not self.own and self.columns.labels is None:
            raise InputError(
                "a {:,} x {:,} matrix of probes against a gallery needs labels for its columns "
                "too (column_labels=, --column-labels)".format(*self.shape)
                + _OR_VECTORS
            )
        return Fingers.of(labels, None if self.own else self.columns.labels)

    def mated_fingers(self) -> Fingers:
        """Return `fingers`, or refuse labels that give no genuine pair."""
        fingers = self.fingers
        mates = np.bincount(fingers.columns, minlength=len(fingers.names))[fingers.rows]
        if len(mates) and (mates <= (self.self_columns >= 0)).all():
            raise InputError(
                "no two samples share a label, so there are no genuine scores; if rows and columns "
                "are different samples, label the columns too (column_labels=, --column-labels)"
            )
        return fingers

    @property
    def sign(self) -> int:
        """The factor that turns its scores into distances."""
        return sign_of(self.kind or "distance")

    @property
    def self_columns(self) -> Indices:
        """For each row, the column that compares the sample with itself, or -1."""
        if self.own:
            return np.arange(self.shape[0])
        return np.full(self.shape[0], -1) if self.selves is None else self.selves

    @property
    def set_aside(self) -> int:
        """How many scores are of no pair: a sample against itself, but for a set's diagonal."""
        return 0 if self.own else int((self.self_columns >= 0).sum())


class Subset(Matrix):
    """Some samples of a set's own matrix, in any order."""

    def __init__(self, whole: Matrix, order: Indices) -> None:
        self._whole, self._order = whole, order
        self.shape, self.own, self.kind = (len(order),) * 2, True, whole.kind
        self.pairs_at_once, self.in_memory = whole.pairs_at_once, whole.in_memory
        self.matcher_identity = whole.matcher_identity

    @override
    def block(self, rows: Places, columns: Places) -> Floats:
        return self._whole.block(self._order[rows], self._order[columns])

    @override
    def entries(self, pairs: Indices) -> Floats:
        return self._whole.entries(self._order[pairs])

    @override
    def mirrored(self) -> bool:
        return self._whole.mirrored()
