"""The graph of matches, m and fc of every client, from a labelled matrix."""

from typing import Any

import numpy as np

from ..base.errors import InputError
from ..evaluation import evaluate
from ..labels.rules import LabelRule
from ..matchers.protocol import Matcher, ScoreKind, accepted
from ..scores.dense import kept
from ..scores.entering import as_matrix
from ..templates.template_set import offsets_of
from .trait import Trait, check_cells

MAX_FALSE_MATCHES = 50_000_000


def estimate(
    distances: Any,
    labels: LabelRule | None = None,
    *,
    fmr: float = 0,
    threshold: float | None = None,
    kind: ScoreKind | None = None,
    matcher: Matcher | None = None,
) -> Trait:
    """Find which samples match, and so each client's `m`, `fc` and `n_total`.

    Args:
        distances: A set against itself, a probe a row, in any form that `evaluate` takes.
            NaN is no match, and the diagonal is ignored.
        labels: The client of each row. A set or a store has its own.
        fmr: Set the threshold on these scores, as the loosest with at most this FMR.
        threshold: Use this one instead, in the units of the scores.
        kind: "distance" or "similarity". Default: as for `evaluate`.
        matcher: What scores the samples, if samples are given. Default: ours.
    """
    matrix = as_matrix(distances, labels, kind=kind, matcher=matcher)
    clients = matrix.mated_fingers().rows
    counts = np.bincount(clients)
    check_cells(counts)
    from_data = threshold is None
    if threshold is None:
        if len(counts) < 2:
            raise InputError("one client gives no impostor scores to set a threshold on; pass one")
        if matrix.samples is not None:  # It is read twice, but matched once.
            matrix = kept(matrix, np.arange(len(clients)))
        threshold = evaluate(matrix).threshold_at(fmr)
    elif fmr:
        raise InputError("give a threshold or an FMR, not both")

    number = np.argsort(np.argsort(clients, kind="stable"))
    place = number - offsets_of(counts)[clients]
    matches = np.zeros((len(clients), counts.max()), np.bool)
    false_matches, false_count, half = [], 0, matrix.symmetric
    for span in matrix.tiling(half):
        scores = matrix.tile(span) if half else matrix.block(span.rows, span.columns)
        close = accepted(scores, threshold, matrix.kind or "distance")
        if (wanted := span.tile(scores, half).wanted) is not None:
            close &= wanted
        pairs = np.argwhere(close) + np.array([span.rows.start, span.columns.start])
        probes, templates = (np.vstack([pairs, pairs[:, ::-1]]) if half else pairs).T
        genuine = clients[probes] == clients[templates]
        matches[number[templates[genuine]], place[probes[genuine]]] = True
        false_matches.append(number[np.column_stack([templates[~genuine], probes[~genuine]])])
        if (false_count := false_count + len(false_matches[-1])) > MAX_FALSE_MATCHES:
            raise InputError(
                f"the threshold accepts over {MAX_FALSE_MATCHES:,} impostor pairs; tighten it"
            )
    names = matrix.fingers.names
    return Trait(names, counts, matches, np.concatenate(false_matches), float(threshold), from_data)
