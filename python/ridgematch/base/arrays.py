"""The arrays that every layer passes on: scores and indices."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]


def as_floats(scores: ArrayLike, what: str = "scores") -> Floats:
    """Return float32 scores as they are and any others as float64. Masked ones become NaN."""
    if isinstance(scores, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(scores), np.nan, as_floats(scores.data, what))
    try:
        array = np.asarray(scores)
        if array.dtype == np.float32:
            return array
        return array.astype(
            np.float64, casting="unsafe" if array.dtype == object else "same_kind", copy=False
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be an array of real numbers") from error


def checked_pairs(pairs: ArrayLike, shape: tuple[int, int]) -> Indices:
    """Return pairs as an (m, 2) array of indices that lie within a matrix of `shape`."""
    array = np.asarray(pairs)
    if not array.size:
        return np.empty((0, 2), np.intp)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iu":
        raise InputError("pairs must be a list of (row, column) indices")
    if array.min() < 0 or array[:, 0].max() >= shape[0] or array[:, 1].max() >= shape[1]:
        outside = array[((array < 0) | (array >= shape)).any(axis=1)][0]
        raise InputError(f"the pair {outside.tolist()} lies outside a matrix of shape {shape}")
    return array.astype(np.intp, copy=False)


def pair_count(samples: int) -> int:
    """Return the number of unordered pairs among so many samples."""
    return samples * (samples - 1) // 2


def sorted_unique(codes: Indices) -> Indices:
    """Return `numpy.unique`. Asked for no counts, it hashes, which is many times slower."""
    return np.unique(codes, return_counts=True)[0]


def is_symmetric(square: NDArray[np.number]) -> bool:
    """Tell whether a matrix equals its transpose, NaN included, without copying it."""
    side = 512
    corners = ((a, b) for a in range(0, len(square), side) for b in range(a, len(square), side))
    return all(
        np.array_equal(
            square[a : a + side, b : b + side], square.T[a : a + side, b : b + side], True
        )
        for a, b in corners
    )


def components(pairs: Indices, count: int) -> Indices:
    """Number the groups that chains of pairs make of `count` items, in order of their first."""
    # Imported here because SciPy takes longer to load than a small job takes.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def clusters(linked: NDArray[np.bool]) -> Indices:
    """Give each row of a small square the first row that a chain of links joins it to."""
    first = np.arange(len(linked))
    while ((lower := np.where(linked, first, first[:, None]).min(axis=1)) < first).any():
        first = lower[lower]
    return first
