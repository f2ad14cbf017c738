"""The distances that selection works on: finite, and with the two orders of a pair averaged."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.errors import InputError, warn
from ..scores.matrix import Matrix
from .basic import Square

MAX_SAMPLES = 10_000
"""The most samples of one user."""
_BATCH = 2048  # Samples fetched at once: enough to fill a store's tile or the matcher's threads.


def refuse_gaps(matrix: Matrix) -> None:
    """Refuse an array with a NaN off its diagonal, even where selection would not read it."""
    if matrix.may_have_gaps():
        everyone = np.arange(matrix.shape[0])
        for rows in np.array_split(everyone, len(everyone) // _BATCH + 1):
            distances_between(matrix, rows, everyone)


def squares_of(matrix: Matrix, users: Sequence[Indices]) -> Iterator[Square]:
    """Yield each user's distances, with a diagonal of 0."""
    for batch in _batches(users):
        for user, scores in zip(batch, matrix.squares(batch), strict=True):
            distances = _distances(matrix, scores)
            own = distances.diagonal().copy()
            np.fill_diagonal(distances, 0)
            _require_finite(distances, user, user)
            if matrix.in_memory and own.any():
                _warn_if_reversed(own, distances)
            yield (distances + distances.T) / 2


def distances_between(matrix: Matrix, rows: Indices, columns: Indices) -> Square:
    """Return a block of distances."""
    distances = _distances(matrix, matrix.block(rows, columns))
    if not matrix.symmetric:
        distances = (distances + _distances(matrix, matrix.block(columns, rows)).T) / 2
    distances[rows[:, None] == columns] = 0
    _require_finite(distances, rows, columns)
    return distances


def _batches(users: Sequence[Indices]) -> Iterator[list[Indices]]:
    batch: list[Indices] = []
    size = 0
    for user in users:
        if len(user) > MAX_SAMPLES:
            raise InputError(
                f"{len(user):,} samples of one user; selection takes at most {MAX_SAMPLES:,}"
            )
        if batch and size + len(user) > _BATCH:
            yield batch
            batch, size = [], 0
        batch.append(user)
        size += len(user)
    if batch:
        yield batch


def _distances(matrix: Matrix, scores: Floats) -> Square:
    return np.multiply(scores, matrix.sign, dtype=np.float64)


def _require_finite(block: Square, rows: Indices, columns: Indices) -> None:
    if not np.isfinite(block).all():
        row, column = np.argwhere(~np.isfinite(block))[0]
        value = "NaN" if np.isnan(block[row, column]) else "infinite"
        raise InputError(
            f"the score of samples {rows[row]} and {columns[column]} (counting from 0) is "
            f"{value}; selection needs a finite score for every pair"
        )


def _warn_if_reversed(own: Square, distances: Square) -> None:
    count = len(own)
    if count > 1 and np.isfinite(own).all() and own.min() > distances.sum() / count / (count - 1):
        warn(
            "samples are further from themselves than from each other, so these scores look "
            "reversed; check kind= (--kind), which is 'distance' or 'similarity'"
        )
