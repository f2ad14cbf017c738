"""A matrix in an array: whole, condensed, or with one triangle left empty."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..base.arrays import Floats, Indices, as_floats, is_symmetric, pair_count
from ..base.errors import InputError, warn
from ..base.memory import require_matrix
from .matrix import Matrix, Places
from .tiling import Span


class DenseMatrix(Matrix):
    """An array, which is converted a block at a time so that a mapped one is never copied whole."""

    in_memory = True

    def __init__(self, scores: Any) -> None:
        try:
            array = scores if isinstance(scores, np.ndarray) else as_floats(scores)
        except InputError as error:
            raise InputError(
                "expected a square matrix of real numbers; to match samples, pass matcher="
            ) from error
        if array.ndim != 2:
            array, self.symmetric = _expanded(array), True
        self._array: NDArray[Any] = np.asarray(array) if isinstance(array, np.matrix) else array
        self.shape = array.shape[0], array.shape[1]
        self.own = self.shape[0] == self.shape[1]

    @override
    def block(self, rows: Places, columns: Places) -> Floats:
        if self._filled is not None:
            everyone = np.arange(self.shape[0])
            return self._at(everyone[rows, None], everyone[columns])
        crossed = not (isinstance(rows, slice) or isinstance(columns, slice))
        return as_floats(self._array[np.asarray(rows)[:, None] if crossed else rows, columns])

    @override
    def entries(self, pairs: Indices) -> Floats:
        return self._at(pairs[:, 0], pairs[:, 1])

    @override
    def tile(self, span: Span) -> Floats:
        if self._filled is not None and span.rows.start <= span.columns.start:
            return as_floats(self._filled[span.rows, span.columns])
        return self.block(span.rows, span.columns)

    @override
    def mirrored(self) -> bool:
        return self.own and (
            self.symmetric or self._filled is not None or is_symmetric(self._array)
        )

    @override
    def may_have_gaps(self) -> bool:
        return not (self.symmetric or isinstance(self._array, np.memmap)) and np.isnan(
            self._array.min()
        )

    def _at(self, rows: Indices, columns: Indices) -> Floats:
        if self._filled is None:
            return as_floats(self._array[rows, columns])
        return as_floats(self._filled[np.minimum(rows, columns), np.maximum(rows, columns)])

    @cached_property
    def _filled(self) -> NDArray[Any] | None:
        """If one triangle is all NaN or zeros: the array, turned so that the other is on top."""
        if not self.own or self.shape[0] < 3:
            return None
        for name, turned in (("upper", self._array), ("lower", self._array.T)):
            if _is_empty_below(turned) and not _is_empty_below(turned.T):
                if turned[1, 0] == 0:
                    warn(
                        f"one triangle of the matrix is all zeros, so only the {name} one was used"
                    )
                return turned
        return None


def _is_empty_below(square: NDArray[Any]) -> bool:
    return not abs(square[1, 0]) > 0 and not any(
        (np.abs(as_floats(square[row, :row])) > 0).any() for row in range(1, len(square))
    )


def condensed_side(size: int) -> int | None:
    """Return how many samples have `size` pairs, if any number has."""
    side = (1 + math.isqrt(1 + 8 * size)) // 2
    return side if pair_count(side) == size else None


def _expanded(condensed: NDArray[Any]) -> Floats:
    side = condensed_side(condensed.size)
    if condensed.ndim != 1 or side is None:
        raise InputError(
            f"scores of shape {condensed.shape} are neither a square matrix nor a condensed one; "
            "for a plain list, give the impostor scores too, or truth="
        )
    from scipy.spatial.distance import squareform

    values = as_floats(condensed)
    require_matrix(side, side, values.itemsize * side * side)
    square: Floats = squareform(values)
    np.fill_diagonal(square, np.nan)
    return square


def kept(matrix: Matrix, samples: Indices) -> DenseMatrix:
    """Read or compute, once, the scores among some samples of a set's own matrix."""
    known = matrix.rows.take(samples.tolist())
    square = DenseMatrix(matrix.squares([samples])[0])
    return square.replaced(rows=known, columns=known, kind=matrix.kind, selves=square.self_columns)
