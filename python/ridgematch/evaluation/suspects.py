"""Labels that the scores contradict."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.errors import InputError, warn
from ..labels.rules import LabelRule
from ..matchers.protocol import Matcher, ScoreKind
from ..scores.entering import as_scores
from ..scores.listed import Lists, Pairs
from ..scores.matrix import Matrix
from .frames import Rows

_SPARSE = 0.25
# By default a match beats all but this share of the chance likenesses, by a share of the way from
# there to the median score against one's own finger. A couple of fingers must go further than a
# sample, against which there is also its own finger's word. See benches/suspect_labels.py.
_BY_CHANCE, _SAMPLE_MARGIN, _FINGER_MARGIN = 0.01, 0.1, 0.3


class Suspects(NamedTuple):
    """What `suspect_labels` found. Both lists show as tables, and have `to_frame()`."""

    samples: Rows
    """Each `sample` that `matches` another finger and not its `label`, with its `score` against
    that finger and its `own_score`. The best matches come first."""
    fingers: Rows
    """Each `finger` of which most samples match both it and an `other`, with their `score`."""
    threshold: float
    """The score that counted as a match. NaN if the matcher is too weak to check labels."""

    def _repr_html_(self) -> str:
        return "".join(rows._repr_html_() for rows in (self.samples, self.fingers))


def suspect_labels(
    scores: Any,
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    kind: ScoreKind | None = None,
    *,
    threshold: float | None = None,
    matcher: Matcher | None = None,
) -> Suspects:
    """List samples that match another finger and not their own, and fingers that match each other.

    A sample's score against a finger is its median over that finger's other samples. The default
    `threshold` comes from each sample's second-best other finger, which a wrong label leaves
    alone. The other arguments are those of `evaluate`.
    """
    matrix = as_scores(scores, labels, column_labels, kind, matcher=matcher)
    if isinstance(matrix, Lists):
        raise InputError("to check labels, the scores must name both samples of each pair")
    if isinstance(matrix, Pairs) and (matrix.self_columns >= 0).any():
        matrix = matrix.within()
    fingers, sign = matrix.mated_fingers(), matrix.sign
    if (enrolled := len(np.unique(fingers.columns))) < 3:
        raise InputError(f"checking labels needs at least 3 fingers, not {enrolled}")
    if isinstance(matrix, Pairs) and len(matrix.pairs) < _SPARSE * math.prod(matrix.shape):
        own, rival, best, second = _listed(matrix)
    else:
        own, rival, best, second = _likenesses(matrix)
    limit, strict = _default_limits(own, second) if threshold is None else (sign * threshold,) * 2
    strays = np.flatnonzero((best <= limit) & (own > limit))
    samples = Rows(
        {
            "sample": matrix.rows.names[at] if matrix.rows.names else at,
            "label": fingers.names[fingers.rows[at]],
            "matches": fingers.names[rival[at]],
            "score": sign * float(best[at]),
            "own_score": sign * float(own[at]),
        }
        for at in strays[best[strays].argsort(kind="stable")].tolist()
    )
    twofold = np.flatnonzero((best <= strict) & ~(own > limit))
    votes, sizes = defaultdict(list), np.bincount(fingers.rows)
    for at in twofold:
        votes[int(fingers.rows[at]), int(rival[at])].append(best[at])
    couples = {
        (min(couple), max(couple)): float(np.median(distances))
        for couple, distances in votes.items()
        if 2 * len(distances) > sizes[couple[0]]
    }
    alike = Rows(
        {"finger": fingers.names[one], "other": fingers.names[other], "score": sign * distance}
        for (one, other), distance in sorted(couples.items(), key=lambda couple: couple[1])
    )
    return Suspects(samples, alike, sign * limit)


def _likenesses(matrix: Matrix) -> tuple[Floats, Indices, Floats, Floats]:
    """Return each row's distance to its own finger, its rival, and the two least to others."""
    fingers, parts = matrix.fingers, []
    order = fingers.columns.argsort(kind="stable")
    enrolled, starts, sizes = np.unique(
        fingers.columns[order], return_index=True, return_counts=True
    )
    for strip, distances in matrix.strips():
        rows = np.arange(len(distances))
        medians = np.full((len(rows), len(fingers.names)), np.nan)
        for size in np.unique(sizes):
            members = order[starts[sizes == size, None] + np.arange(size)]
            medians[:, enrolled[sizes == size]] = _lower_median(distances[:, members])
        own = medians[rows, fingers.rows[strip]]
        medians[rows, fingers.rows[strip]] = np.nan
        rival, runner_up = medians.argpartition(1, axis=1)[:, :2].T
        parts.append((own, rival, medians[rows, rival], medians[rows, runner_up]))
    own, rival, best, second = map(np.concatenate, zip(*parts, strict=True))
    return own, rival, best, second


def _listed(pairs: Pairs) -> tuple[Floats, Indices, Floats, Floats]:
    """Return the same for a list that holds few of the entries of a vast matrix."""
    rows, columns, distances = pairs.distances()
    count, scored = len(pairs.fingers.names), ~np.isnan(distances)
    cells, distances = (rows * count + pairs.fingers.columns[columns])[scored], distances[scored]
    order = np.lexsort((distances, cells))
    cells, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
    (rows, others), medians = np.divmod(cells, count), distances[order[starts + (sizes - 1) // 2]]
    own, best, second = np.full((3, pairs.shape[0]), np.nan)
    mated, rival = pairs.fingers.rows[rows] == others, np.zeros(len(own), np.intp)
    own[rows[mated]] = medians[mated]
    order = np.flatnonzero(~mated)[np.lexsort((medians[~mated], rows[~mated]))]
    ranks = np.arange(len(order)) - rows[order].searchsorted(rows[order])
    first, runner_up = order[ranks == 0], order[ranks == 1]
    rival[rows[first]], best[rows[first]] = others[first], medians[first]
    second[rows[runner_up]] = medians[runner_up]
    return own, rival, best, second


def _lower_median(distances: Floats) -> Floats:
    """Reduce the last axis, passing over NaN. Of two in the middle, take the more alike."""
    middle = ((~np.isnan(distances)).sum(axis=-1, keepdims=True) - 1) // 2
    return np.take_along_axis(np.sort(distances), middle, axis=-1)[..., 0]


def _default_limits(own: Floats, second: Floats) -> tuple[float, float]:
    own, second = own[np.isfinite(own)], second[np.isfinite(second)]
    if not (len(own) and len(second)):
        raise InputError("too few pairs have scores to tell a match from chance; pass threshold=")
    chance, typical = float(np.quantile(second, _BY_CHANCE)), float(np.median(own))
    if typical >= chance:
        warn("most samples match their own finger no better than chance, so no label was checked")
        return math.nan, math.nan
    lead = chance - typical
    return chance - _SAMPLE_MARGIN * lead, chance - _FINGER_MARGIN * lead
