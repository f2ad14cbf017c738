"""Telling from the scores themselves whether they are distances or similarities."""

import math

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.errors import warn
from ..matchers.protocol import ScoreKind
from .listed import Lists, Pairs, Scores
from .matrix import Matrix

SIGNIFICANT = 3
"""By how many standard errors two classes must differ for chance to be ruled out."""

_FEWEST_MATES = 20
_TRIED, _TRIED_IF_COSTLY = 5000, 100


def told_kind(scores: Scores) -> ScoreKind:
    """Return the polarity under which genuine pairs are the more alike.

    Without such pairs, samples against themselves stand in for them.
    """
    if isinstance(scores, Lists):
        genuine, impostor, counts = scores.genuine, scores.impostor, scores.impostor_counts
        if counts is not None and len(counts):
            impostor = np.random.default_rng(0).choice(impostor, _TRIED, p=counts / counts.sum())
        lead = separation(*(own[:: len(own) // _TRIED + 1] for own in (genuine, impostor)))
    else:
        lead = 0 if scores.rows.labels is None else genuine_lead(scores)
        if not lead and scores.own:
            some = np.arange(min(scores.shape[0], math.isqrt(_TRIED_IF_COSTLY)))
            block = scores.block(some, some)
            lead = separation(block.diagonal(), block[some[:, None] != some])
    return "similarity" if lead > 0 else "distance"


def warn_if_unlike(matrix: Matrix) -> None:
    """Catch faces taken for fingerprints, in which an extractor finds minutiae all the same."""
    enough = matrix.rows.labels and matrix.shape[0] - _FEWEST_MATES >= len(matrix.fingers.names) > 1
    if enough and abs(genuine_lead(matrix)) < SIGNIFICANT:
        warn(
            "samples with one label are no more alike than others; "
            "pass --faces if they are faces, and check --labels"
        )


def genuine_lead(matrix: Matrix) -> float:
    """Return the `separation` of a sample of a labelled matrix's genuine and impostor pairs."""
    most = _TRIED if matrix.in_memory else _TRIED_IF_COSTLY
    sides = (own[:most] for own in trial_pairs(matrix))
    return separation(*(matrix.entries(own) if len(own) else np.empty(0) for own in sides))


def trial_pairs(matrix: Matrix) -> list[Indices]:
    """Draw some of a labelled matrix's genuine pairs, and some impostor pairs, in no order."""
    pairs, fingers = matrix.pairs if isinstance(matrix, Pairs) else _drawn(matrix), matrix.fingers
    pairs = pairs[matrix.self_columns[pairs[:, 0]] != pairs[:, 1]]
    same = fingers.rows[pairs[:, 0]] == fingers.columns[pairs[:, 1]]
    return [
        pairs[np.random.default_rng(0).permutation(np.flatnonzero(own))[:_TRIED]]
        for own in (same, ~same)
    ]


def _drawn(matrix: Matrix) -> Indices:
    fingers, random = matrix.fingers, np.random.default_rng(0)
    rows = random.integers(matrix.shape[0], size=_TRIED)
    order = fingers.columns.argsort(kind="stable")
    low, high = (
        fingers.columns[order].searchsorted(fingers.rows[rows], s) for s in ("left", "right")
    )
    mates = order[random.integers(low, np.maximum(high, low + 1)) % len(order)]
    columns = np.r_[mates, random.integers(matrix.shape[1], size=_TRIED)]
    return np.column_stack(
        np.divmod(np.unique(np.tile(rows, 2) * len(order) + columns), len(order))
    )


def separation(first: Floats, second: Floats) -> float:
    """Return by how many standard errors `first` ranks above `second` (Mann and Whitney's z)."""
    first, second = first[~np.isnan(first)], np.sort(second[~np.isnan(second)])
    if not (pairs := len(first) * len(second)):
        return 0
    wins = (second.searchsorted(first, "left") + second.searchsorted(first, "right")).sum() / 2
    return float(wins - pairs / 2) / math.sqrt(pairs * (len(first) + len(second) + 1) / 12)
