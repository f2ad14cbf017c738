"""Counting scores on the workers that compute them."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Indices, as_floats
from ..base.errors import InputError
from ..matrices.cluster import Cluster
from ..matrices.tiles import Work, run_each, scores_of
from ..scores.lazy import LazyMatrix
from ..scores.matrix import Matrix
from ..scores.tiling import Span, without_selves
from .accumulator import Accumulator, Counts
from .protocols import PairProtocol, protocol_name


def count_on_cluster(
    accumulator: Accumulator, matrix: Matrix, protocol: PairProtocol, client: Cluster
) -> None:
    """Fill an accumulator. A task gets its own fingers as numbers, and sends back `Counts`."""
    name, counts, fingers = protocol_name(protocol), accumulator._counts, matrix.fingers
    if name not in ("all", "unordered") or not isinstance(matrix, LazyMatrix):
        raise InputError("a cluster runs only all the pairs of a set")
    half = name == "unordered" or matrix.symmetric

    def work_for(span: Span) -> Work[Counts]:
        sides = fingers.rows[span.rows], fingers.columns[span.columns]
        selves = None if matrix.own else matrix.self_columns[span.rows]
        # The later the task, the fewer of its pairs can still be among those kept.
        return partial(_counted, counts.emptied(), sides, selves, half)

    for _, more in run_each(matrix, work_for, client, matrix.tiling(half, divided=True)):
        counts.merge(more)


def _counted(
    counts: Counts,
    fingers: tuple[NDArray[np.int32], NDArray[np.int32]],
    selves: Indices | None,
    half: bool,
    part: LazyMatrix,
    span: Span,
) -> Counts:
    tile = span.tile(as_floats(scores_of(part, span)), half)
    tile = tile if selves is None else without_selves(tile, selves)
    counts.add_tile(tile, part.sign, fingers, (np.r_[span.rows], np.r_[span.columns]))
    for counter in counts.counters:
        counter.settle()  # In the task's thread, and not in the one that sends its result.
    return counts
