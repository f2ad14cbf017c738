"""Normalising several matchers' scores and fusing them, fitted on other subjects."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Indices
from ..base.checks import whole_number
from ..base.errors import InputError, naming, warn
from ..base.memory import require_memory
from ..labels.fingers import Fingers
from ..labels.names import Finder
from ..labels.rules import LabelRule
from ..matchers.protocol import ScoreKind
from ..scores.dense import DenseMatrix
from ..scores.entering import as_scores
from ..scores.listed import Lists, Pairs
from ..scores.matrix import Matrix
from ..scores.order import doubt_of_order
from .api import arranged
from .protocols import PairProtocol, pair_batches, protocol_name
from .resampling import natural_ranks

FusionMethod = Literal["logistic", "sum"]
Normalisation = Literal["z-score", "min-max"]

_MOST_FITTED = 200_000
"""Pairs of each class that one fit uses. More would only cost time."""
_RIDGE = 1e-4
"""Keeps the logistic weights finite where the classes do not overlap."""


def fuse_scores(
    scores: Sequence[Any],
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    kind: ScoreKind | Sequence[ScoreKind] | None = None,
    *,
    method: FusionMethod = "logistic",
    normalisation: Normalisation = "z-score",
    protocol: PairProtocol = "all",
    folds: int = 5,
    seed: int = 0,
) -> Matrix:
    """Fuse several matchers' scores of the same pairs into similarities, cross-validated.

    No pair is scored by a fit that saw either of its subjects; where subjects are unknown, each
    finger counts as one. A matcher that failed on a pair counts as undecided, unless all did.

    Args:
        scores: A matrix in any form for each matcher; one alone is only normalised. Samples are
            lined up by name if they have names, and otherwise by order.
        labels: As for `evaluate`. Those of the first matrix count.
        column_labels: As for `evaluate`.
        kind: The polarity of all, or of each. Default: as for `evaluate`.
        method: "logistic" gives a log likelihood ratio; "sum" adds the normalised scores, and
            gives the sum from the impostors' median, in their interquartile ranges.
        normalisation: By the impostors' mean and deviation, or by the range of all scores.
        protocol: The pairs to fuse. Pass the same to `evaluate`.
        folds: Into how many parts the subjects are dealt. Each fit leaves out two.
        seed: Of the dealing.

    Returns:
        A labelled matrix for `evaluate` or `identify`. `numpy.asarray` gives its entries, with NaN
        for the pairs that were not fused.
    """
    check_fusion(method, normalisation)
    matrices = [arranged(own, protocol) for own in _matrices(scores, labels, column_labels, kind)]
    first = matrices[0]
    listed = isinstance(first, Pairs) or protocol_name(protocol) in ("fvc", "pairs")
    if not listed:
        size = first.shape[0] * first.shape[1] * (64 + 16 * len(matrices))
        require_memory(size, "fusing these matrices", "fuse fewer pairs, by a protocol")
    mirrored = all(own.mirrored() for own in matrices)
    pairs = _pairs(first, protocol, mirrored)
    table = np.empty((len(pairs), len(matrices)))
    for at, own in enumerate(matrices):
        with naming(f"scores {at + 1} of those to fuse"):
            whole = own.within() if at and isinstance(own, Pairs) and own.each_pair_once else own
            table[:, at] = whole.entries(_lined_up(pairs, first, whole))
            if at and not (first.rows.names and own.rows.names):
                _check_order(first, own)
        table[:, at] *= -own.sign
    genuine = first.fingers.rows[pairs[:, 0]] == first.fingers.columns[pairs[:, 1]]
    down, across = _folds(first, pairs, whole_number("folds", folds, 3, 20), seed)
    fused = np.empty(len(pairs))
    # Pairs within a fold, as all genuine ones are, borrow the fit that also leaves out the next
    # fold. A fit on more subjects would have a scale of its own, and so betray them.
    partner = np.where(down == across, (down + 1) % folds, across)
    for one, other in combinations(range(folds), 2):
        held = [(own == one) | (own == other) for own in (down, across, partner)]
        training, scored = ~(held[0] | held[1]), np.flatnonzero(held[0] & held[2])
        classes = (table[_some(training & own, seed)] for own in (genuine, ~genuine))
        fused[scored] = _fitted(next(classes), next(classes), method, normalisation)(table[scored])
    identity = f"{method} of {len(matrices)} after {normalisation}, in {folds} folds"
    known = {
        "own": first.own,
        "selves": first.self_columns,
        "rows": first.rows,
        "columns": first.columns,
    }
    made = (
        Pairs(fused, pairs, first.rows, first.columns)
        if isinstance(first, Pairs)
        else _dense(first.shape, pairs, fused, mirrored)
    )
    return made.replaced(**known, kind="similarity", matcher_identity=identity)


def check_fusion(method: str, normalisation: str) -> None:
    """Refuse an unknown method or normalisation."""
    if method not in get_args(FusionMethod):
        raise InputError(f"scores are fused by 'logistic' or 'sum', not {method!r}")
    if normalisation not in get_args(Normalisation):
        raise InputError(f"normalisation must be 'z-score' or 'min-max', not {normalisation!r}")


def _matrices(scores: Sequence[Any], labels: Any, column_labels: Any, kind: Any) -> list[Matrix]:
    if not (isinstance(scores, list | tuple) and scores):
        raise InputError("give a list with the scores of each matcher")
    kinds: list[Any] = [kind] * len(scores) if kind is None or isinstance(kind, str) else list(kind)
    if len(kinds) != len(scores):
        raise InputError(f"{len(kinds)} kinds for {len(scores)} matchers")
    matrices = []
    for own, polarity in zip(scores, kinds, strict=True):
        if isinstance(matrix := as_scores(own, labels, column_labels, polarity), Lists):
            raise InputError("to be fused, scores must name both samples of each pair")
        matrices.append(matrix)
    matrices[0].mated_fingers()
    return matrices


def _pairs(matrix: Matrix, protocol: PairProtocol, mirrored: bool) -> Indices:
    """List the protocol's pairs, in both orders unless all the matchers are symmetric."""
    if isinstance(matrix, Pairs) and not matrix.own:
        return matrix.pairs[matrix.counted]
    name = protocol_name(protocol)
    if name == "all" and not matrix.own:
        return np.argwhere(matrix.self_columns[:, None] != np.arange(matrix.shape[1]))
    once = name == "all" and mirrored
    batches = pair_batches(matrix.fingers, "unordered" if once else protocol, matrix.rows.names)
    return np.concatenate([*batches])


def _lined_up(pairs: Indices, first: Matrix, other: Matrix) -> Indices:
    """Return where `other` holds the pairs of `first`."""
    places = []
    for axis, side in enumerate(("rows", "columns")):
        mine, theirs = ((m.rows if m.own else getattr(m, side)).names for m in (first, other))
        if mine and theirs and mine != theirs:
            found = Finder(theirs).indices(mine)
            if -1 in found:
                raise InputError(f"no one sample is named {mine[found.index(-1)]}")
            places.append(np.array(found)[pairs[:, axis]])
        elif first.shape[axis] == other.shape[axis]:
            places.append(pairs[:, axis])
        else:
            raise InputError(f"the shape is {other.shape}, but that of the first is {first.shape}")
    return np.column_stack(places)


def _check_order(first: Matrix, other: Matrix) -> None:
    """Refuse to line two matrices up by order if their labels or their scores say otherwise."""
    for mine, theirs in (first.rows, other.rows), (first.columns, other.columns):
        if mine.labels != theirs.labels and {*(mine.labels or ())} == {*(theirs.labels or ())}:
            raise InputError("its labels are in another order than the first's; name its rows")
    names = [side.names or [] for side in (first.rows, first.columns)[: 2 - first.own]]
    if all(names) and other.in_memory:
        known = {"rows": first.rows, "columns": first.columns, "selves": first.selves}
        like = other.replaced(**known, own=first.own)
        witness = None if isinstance(first, Pairs) else first
        if doubt := doubt_of_order(like, names, "the first's order", lambda: witness):
            warn(doubt)


def _folds(matrix: Matrix, pairs: Indices, folds: int, seed: int) -> tuple[Indices, Indices]:
    """Deal the subjects into folds, and return those of the two samples of each pair."""
    rows, columns = matrix.rows.subjects, (matrix.rows if matrix.own else matrix.columns).subjects
    people = Fingers.of(rows, columns) if rows and columns else matrix.fingers
    if len(people.names) < folds:
        raise InputError(f"{folds} folds need {folds} subjects or more, not {len(people.names)}")
    dealt = np.random.default_rng(seed).permutation(len(people.names)) % folds
    dealt = dealt[natural_ranks(people)].astype(np.int8)
    return dealt[people.rows[pairs[:, 0]]], dealt[people.columns[pairs[:, 1]]]


def _some(chosen: NDArray[np.bool], seed: int) -> Indices:
    places = np.flatnonzero(chosen)
    if len(places) <= _MOST_FITTED:
        return places
    return np.random.default_rng(seed).choice(places, _MOST_FITTED, replace=False)


def _fitted(
    genuine: Floats, impostor: Floats, method: FusionMethod, normalisation: Normalisation
) -> Callable[[Floats], Floats]:
    """Learn to fuse rows of similarities, which have a column for each matcher."""
    mates, strangers = (np.where(np.isfinite(own), own, np.nan) for own in (genuine, impostor))
    if any(np.isnan(own).all(axis=0).any() for own in (mates, strangers)):
        raise InputError("too few subjects have scores to fit a fusion on others than those scored")
    both = np.r_[mates, strangers]
    low, high = np.nanmin(both, axis=0), np.nanmax(both, axis=0)
    centre, scale = low, high - low
    if normalisation == "z-score":
        centre, deviation = np.nanmean(strangers, axis=0), np.nanstd(strangers, axis=0)
        scale = np.where(deviation > 0, deviation, scale)
    undecided = (np.nanmean(mates, axis=0) + np.nanmean(strangers, axis=0)) / 2

    def normalised(rows: Floats) -> Floats:
        finite = np.where(np.isinf(rows), rows.clip(low, high), rows)
        filled = np.where(np.isnan(rows), undecided, finite)
        return np.asarray((filled - centre) / np.where(scale > 0, scale, 1))

    weights, offset = np.ones(len(low)), 0.0
    if method == "logistic":
        weights, offset = _logistic(normalised(genuine), normalised(impostor))
    elif len(weights) > 1:
        # One outlier shifts a whole fit's sums, and all fits' sums must share one threshold.
        lower, middle, upper = np.quantile(normalised(impostor).sum(axis=1), [0.25, 0.5, 0.75])
        spread = float(upper - lower) or 1
        weights, offset = weights / spread, float(-middle / spread)
    return lambda rows: np.where(
        np.isnan(rows).all(axis=1), np.nan, (normalised(rows) * weights).sum(axis=1) + offset
    )


def _logistic(genuine: Floats, impostor: Floats) -> tuple[NDArray[np.float64], float]:
    """Return the weights and the offset of a logistic regression whose classes count equally."""
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit

    # In units of the whole spread, so that the ridge means the same after either normalisation.
    unit = np.hypot(impostor.std(axis=0), genuine.std(axis=0))
    unit[unit == 0] = 1
    classes = (genuine, 1), (impostor, -1)
    signed = [sign * np.c_[own / unit, np.ones(len(own))] for own, sign in classes]

    def loss(terms: Any) -> tuple[float, Any]:
        weights = np.r_[terms[:-1], 0]
        value, slope = _RIDGE * weights @ weights, 2 * _RIDGE * weights
        for own in signed:
            margins = own @ terms
            value -= log_expit(margins).mean()
            slope -= expit(-margins) @ own / len(own)
        return value, slope

    terms = minimize(loss, np.zeros(len(unit) + 1), jac=True, method="BFGS").x
    return terms[:-1] / unit, float(terms[-1])


def _dense(shape: tuple[int, int], pairs: Indices, fused: Floats, mirrored: bool) -> Matrix:
    require_memory(8 * shape[0] * shape[1], "the fused matrix", "fuse fewer samples")
    array = np.full(shape, np.nan)
    if mirrored:
        array[pairs[:, 1], pairs[:, 0]] = fused
    array[pairs[:, 0], pairs[:, 1]] = fused
    return DenseMatrix(array)
