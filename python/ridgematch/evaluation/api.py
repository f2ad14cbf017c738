"""`evaluate`: one call for scores of every form."""

import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from operator import length_hint
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, Indices, as_floats
from ..base.errors import InputError
from ..base.progress import progress_bar
from ..labels.rules import LabelRule
from ..matchers.protocol import Matcher, ScoreKind, sign_of
from ..matchers.samples import Dataset
from ..matrices.cluster import Cluster
from ..matrices.tiles import tiles_of
from ..scores.dense import condensed_side
from ..scores.entering import are_templates, as_scores, lists_by_truth, refuse_flags
from ..scores.listed import Lists, Pairs, Scores
from ..scores.matrix import Matrix
from ..scores.polarity import SIGNIFICANT, genuine_lead
from ..scores.tiling import Tile, without_selves
from .accumulator import MAX_DISTINCT, Accumulator
from .labelled import LabelledEvaluation
from .on_cluster import count_on_cluster
from .protocols import PairProtocol, pair_batches, pair_count, protocol_name
from .tally import Tally
from .verification import Evaluation, warn_if_reversed

MAX_UNROUNDED_ENTRIES = 1 << 28
"""A larger matrix is counted in bounded memory, as a store is."""
# A matcher that takes pairs gets about a hundredth of them at a time, so that progress shows.
_LARGEST_BATCH = 1 << 14


@overload
def evaluate(
    genuine: Any, impostor: ArrayLike | None = ..., kind: ScoreKind = ..., *, truth: ArrayLike = ...
) -> Evaluation: ...
@overload
def evaluate(
    genuine: Any,
    *,
    kind: ScoreKind | None = ...,
    labels: LabelRule | None,
    column_labels: LabelRule | None = ...,
    protocol: PairProtocol = ...,
    matcher: Matcher | None = ...,
) -> LabelledEvaluation: ...
def evaluate(
    genuine: Any,
    impostor: Any = None,
    kind: ScoreKind | None = None,
    *,
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    protocol: PairProtocol = "all",
    truth: ArrayLike | None = None,
    matcher: Matcher | None = None,
) -> Evaluation:
    """Return the exact error rates of two lists of scores, of flagged scores, or of a matrix.

    Args:
        genuine: Scores of pairs from one finger. Or all scores, with `truth`. Or a matrix in any
            form: square, condensed as from `pdist`, one triangle, probes by gallery, a store, the
            path of a score file, or samples to match.
        impostor: Scores of pairs from different fingers. After a matrix, its `labels`.
        kind: "distance" if low scores mean alike, "similarity" if high ones do. Default: what a
            store, file or matcher says, and otherwise "distance".
        labels: The finger of each row of the matrix. Sets, stores and saved matrices have theirs.
        column_labels: The finger of each column. Without them the matrix is a set against
            itself, and its diagonal is left out.
        protocol: Which entries of a matrix count: "all" (both triangles, unless they mirror each
            other), "unordered" (the upper triangle), "fvc", or a list of (row, column) pairs.
        truth: One flag for each score, true for a genuine pair.
        matcher: What scores the samples, if samples are given. Default: ours.
    """
    if truth is not None and impostor is not None:
        raise InputError("give all the scores with truth=, or two lists without it")
    if truth is not None:
        genuine = lists_by_truth(genuine, truth)
    elif (
        impostor is not None
        and labels is None
        and (matcher is not None or _are_labels(impostor, genuine))
    ):
        labels = impostor
    elif impostor is not None:
        lists = _flat(genuine, "genuine"), _flat(impostor, "impostor")
        refuse_flags(genuine, impostor)
        genuine = Lists(*lists, "distance")
    result = evaluate_scores(
        as_scores(genuine, labels, column_labels, kind, matcher=matcher), protocol
    )
    warn_if_reversed(result)
    return result


def _are_labels(second: Any, first: Any) -> bool:
    """Tell the labels of a matrix from impostor scores, or refuse if only chance could."""
    if isinstance(first, Matrix | Dataset | str | os.PathLike) or are_templates(first):
        return True
    scores = as_floats(first)
    if scores.ndim == 2 and min(scores.shape) > 1:
        return True
    count = condensed_side(scores.size) if scores.ndim == 1 else None
    if count is None or count < 3 or length_hint(second) != count:
        return False
    if isinstance(next(iter(second)), str):
        return True
    if np.asarray(second).dtype.kind not in "iu" or not 1 < len(np.unique(second)) < count:
        return False
    matrix = as_scores(scores, second)
    if isinstance(matrix, Matrix) and abs(genuine_lead(matrix)) > SIGNIFICANT:
        return True
    if (scores % 1 > 0).any():
        raise InputError(
            f"the {count} whole numbers may be impostor scores, or the labels of a condensed "
            "matrix; pass labels as labels=, and scores as floats"
        )
    return False


def _flat(scores: ArrayLike, name: str) -> Floats:
    array = as_floats(scores, f"{name} scores")
    if array.squeeze().ndim > 1:
        raise InputError(f"{name} scores must be a flat list, not of shape {array.shape}")
    return array.ravel()


def evaluate_lists(genuine: ArrayLike, impostor: ArrayLike, kind: ScoreKind) -> Evaluation:
    """Evaluate two lists that are known to be scores, with no warning if they look reversed."""
    return evaluate_scores(Lists(_flat(genuine, "genuine"), _flat(impostor, "impostor"), kind))


def evaluate_scores(
    scores: Scores,
    protocol: PairProtocol = "all",
    client: Cluster = None,
    matching: AbstractContextManager[object] | None = None,
) -> Evaluation:
    """Evaluate what `as_scores` gave. All reading or computing of scores is inside `matching`."""
    kind = scores.kind or "distance"
    if isinstance(scores, Lists) and protocol_name(protocol) != "all":
        raise InputError("a protocol chooses from a matrix, but these scores come as lists")
    if isinstance(scores, Lists):
        sign, counts = sign_of(kind), scores.impostor_counts
        genuine, impostor = Tally.sorting(scores.genuine * sign), scores.impostor * sign
        if counts is None:
            return Evaluation(genuine, Tally.sorting(impostor), kind)
        return Evaluation(genuine, Tally.counting(impostor[::sign], counts[::sign]), kind)

    scores = arranged(scores, protocol)
    accumulator = accumulator_for(scores)
    if client is not None:
        with matching or nullcontext():
            count_on_cluster(accumulator, scores, protocol, client)
        return named_result(accumulator, scores)
    parts = parts_of(scores, protocol)
    while True:
        with matching or nullcontext():
            part = next(parts, None)
        if part is None:
            return named_result(accumulator, scores)
        accumulator.add_tile(part) if isinstance(part, Tile) else accumulator.add_pairs(*part)


def arranged(matrix: Matrix, protocol: PairProtocol) -> Matrix:
    """Return the matrix in which a protocol counts its rows and columns."""
    name = protocol_name(protocol)
    if isinstance(matrix, Pairs) and name != "all":
        return matrix.within()
    if name in ("unordered", "fvc") and not matrix.own:
        raise InputError(f"the {name!r} protocol needs the matrix of a set against itself")
    return matrix


def accumulator_for(matrix: Matrix) -> Accumulator:
    """Return an accumulator that rounds scores only if they may not fit in memory."""
    size = len(matrix.scores) if isinstance(matrix, Pairs) else math.prod(matrix.shape)
    limit = None if matrix.in_memory and size <= MAX_UNROUNDED_ENTRIES else MAX_DISTINCT
    return Accumulator(matrix.kind or "distance", labels=matrix.mated_fingers(), max_distinct=limit)


def named_result(accumulator: Accumulator, matrix: Matrix) -> LabelledEvaluation:
    """Return what an `accumulator_for` a matrix has counted, with the names of the samples."""
    result = accumulator.result()
    assert isinstance(result, LabelledEvaluation)
    result.row_names = matrix.rows.names
    result.column_names = matrix.rows.names if matrix.own else matrix.columns.names
    return result


def parts_of(matrix: Matrix, protocol: PairProtocol) -> Iterator[Tile | tuple[Indices, Floats]]:
    """Yield the scores of the protocol's pairs, in whichever way the matrix is best read."""
    name = protocol_name(protocol)
    if name == "all" and matrix.own and matrix.mirrored():
        protocol = name = "unordered"
    if isinstance(matrix, Pairs) and not matrix.own:
        yield matrix.pairs[matrix.counted], matrix.scores[matrix.counted]
    elif name in ("all", "unordered") and not (matrix.pairs_at_once and matrix.own):
        for tile in tiles_of(matrix, name == "unordered"):
            yield tile if matrix.own else without_selves(tile, matrix.self_columns[tile.rows])
    else:
        total = pair_count(matrix.fingers, protocol)
        size = max(matrix.pairs_at_once or total, min(total // 100, _LARGEST_BATCH))
        with progress_bar("Scores", total) as advance:
            for batch in pair_batches(matrix.fingers, protocol, matrix.rows.names):
                for pairs in np.array_split(batch, -(-len(batch) // size)):
                    yield pairs, matrix.entries(pairs)
                    advance(len(pairs))
