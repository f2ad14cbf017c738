"""Error rates of one-to-many searches."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Indices
from ..base.errors import InputError
from ..labels.rules import LabelRule
from ..matchers.protocol import Matcher, ScoreKind, sign_of
from ..scores.entering import as_scores
from ..scores.listed import Lists, Pairs
from ..scores.matrix import Matrix
from .frames import Record, Tabular
from .verification import allowed_errors, warn_if_unresolved

RANKS_SHOWN = (1, 2, 5, 10, 20)


class _Searches(NamedTuple):
    """What each probe found, in distances. A candidate is a finger, at its best template."""

    mated: NDArray[np.bool]
    mate: Floats
    rival: Floats
    """The best of the other candidates."""
    ahead: Indices
    """The number of other candidates that beat the mate."""
    tied: Indices
    candidates: Indices


class OpenSetCurve(NamedTuple):
    """FPIR and FNIR at each score at which one of them changes, from strict to loose."""

    thresholds: Floats
    fpir: Floats
    fnir: Floats


class Identification(Tabular):
    """The outcome of searching a gallery with probes. Made by `identify`.

    Ranks count fingers, not templates. A mate that ties with others is given each of the tied
    ranks with equal chance. A mate whose comparisons all failed (NaN) is never found.
    """

    def __init__(self, searches: _Searches, kind: ScoreKind) -> None:
        self.kind = kind
        self._sign = sign_of(kind)
        mated = searches.mated
        self.n_mated, self.n_non_mated = int(mated.sum()), int((~mated).sum())
        if not self.n_mated:
            raise InputError("no probe has a mate in the gallery")
        self.n_candidates = int(searches.candidates.max())
        self._mate = searches.mate[mated]
        self._ahead, self._tied = searches.ahead[mated], searches.tied[mated]
        self._false_alarms = np.sort(searches.rival[~mated])
        self.mate_failures = int(np.isnan(self._mate).sum())

    def cmc(self) -> Floats:
        """Return the share of mated probes found within rank 1, 2, ... `n_candidates`."""
        scored = ~np.isnan(self._mate)
        ahead, spread = self._ahead[scored], self._tied[scored] + 1
        size = self.n_candidates + 1
        # A probe's share rises evenly over its tied ranks: add the slopes, then sum twice.
        slopes = np.bincount(ahead, 1 / spread, size) - np.bincount(
            ahead + spread, 1 / spread, size
        )
        found = slopes.cumsum().cumsum()[:-1]
        bounds = (
            np.bincount(last, minlength=size).cumsum()[:-1] for last in (ahead + spread - 1, ahead)
        )
        rates: Floats = np.clip(found, next(bounds), next(bounds)) / self.n_mated
        return rates

    def rank(self, k: int = 1) -> float:
        """Return the share of mated probes whose mate is among the first `k` candidates."""
        return float(self._chances(k).mean())

    def fpir(self, threshold: float) -> float:
        """Return the share of probes without a mate for which some candidate is accepted."""
        return float((self._alarms() <= self._limit(threshold)).mean())

    def fnir(self, threshold: float, rank: int | None = 1) -> float:
        """Return the share of mated probes whose mate is rejected or outside `rank` (None: any)."""
        return float((1 - self._chances(rank) * (self._mate <= self._limit(threshold))).mean())

    def fnir_at(self, fpir: float, rank: int | None = 1, *, warn: bool = True) -> float:
        """Return the lowest FNIR whose FPIR does not exceed `fpir`."""
        alarms = self._alarms()
        allowed = allowed_errors(fpir, len(alarms), "fpir")
        if warn:
            warn_if_unresolved([fpir], len(alarms), rate="FPIR", trials="probes without a mate")
        # Accept all that beats the first alarm not allowed; failed searches sort last, as NaN.
        rejected = self._mate >= (alarms[allowed] if allowed < len(alarms) else np.nan)
        return float((1 - self._chances(rank) * ~rejected).mean())

    def open_set(self, rank: int | None = 1) -> OpenSetCurve:
        """Return FPIR and FNIR at every threshold that matters."""
        alarms, order = self._alarms(), self._mate.argsort()
        limits = np.union1d(alarms, self._mate)
        limits = limits[~np.isnan(limits)]
        found = np.r_[0, self._chances(rank)[order].cumsum()]
        return OpenSetCurve(
            self._sign * limits,
            alarms.searchsorted(limits, "right") / len(alarms),
            1 - found[self._mate[order].searchsorted(limits, "right")] / self.n_mated,
        )

    def _records(self) -> list[Record]:
        ranks = [k for k in RANKS_SHOWN if k <= self.n_candidates]
        return [{"rank": k, "identification_rate": self.rank(k)} for k in ranks]

    def _chances(self, rank: int | None) -> Floats:
        if rank is not None and rank < 1:
            raise InputError(f"ranks start at 1, not {rank}")
        places = (rank or self.n_candidates) - self._ahead
        chances: Floats = np.clip(places / (self._tied + 1), 0, 1) * ~np.isnan(self._mate)
        return chances

    def _limit(self, threshold: float) -> float:
        if math.isnan(threshold):
            raise InputError("the threshold is NaN")
        return self._sign * float(threshold)

    def _alarms(self) -> Floats:
        if not self.n_non_mated:
            raise InputError("FPIR needs probes whose finger is not in the gallery; there are none")
        return self._false_alarms

    def __repr__(self) -> str:
        return (
            f"<Identification: rank 1 {self.rank(1):.2%} on {self.n_mated:,} mated probes, "
            f"{self.n_non_mated:,} without a mate>"
        )


def identify(
    matrix: Any,
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    kind: ScoreKind | None = None,
    *,
    matcher: Matcher | None = None,
) -> Identification:
    """Treat each row of a matrix as one probe's search of the gallery in its columns.

    The arguments are those of `evaluate`. In a set against itself, each sample searches all the
    others.
    """
    scores = as_scores(matrix, labels, column_labels, kind, matcher=matcher)
    if isinstance(scores, Lists):
        raise InputError("identification needs to know the probe and the candidate of each score")
    searches = _listed(scores) if isinstance(scores, Pairs) else _whole(scores)
    return Identification(searches, scores.kind or "distance")


def _whole(matrix: Matrix) -> _Searches:
    """Search a matrix a few rows at a time."""
    fingers = matrix.fingers
    if 0 in matrix.shape:
        raise InputError("the matrix is empty")
    order = fingers.columns.argsort(kind="stable")
    enrolled, starts = np.unique(fingers.columns[order], return_index=True)
    templates = np.bincount(fingers.columns, minlength=len(fingers.names))
    parts = []
    for rows, distances in matrix.strips():
        own, selves = fingers.rows[rows], matrix.self_columns[rows]
        best = np.fmin.reduceat(distances.take(order, axis=1), starts, axis=1)
        firsts = np.arange(len(best)) * len(enrolled)
        searches = _searches(firsts, best.ravel(), (own[:, None] == enrolled).ravel())
        parts.append(searches._replace(mated=templates[own] > (selves >= 0)))
    return _Searches(*map(np.concatenate, zip(*parts, strict=True)))


def _listed(pairs: Pairs) -> _Searches:
    """Search a list of comparisons."""
    if pairs.repeats and not pairs.own:
        raise InputError("identification needs each probe named, but some pairs are listed twice")
    pairs = pairs.within() if pairs.each_pair_once else pairs
    probes, columns, distances = pairs.distances()
    candidates = pairs.fingers.columns[columns]
    order = (probes * len(pairs.fingers.names) + candidates).argsort(kind="stable")
    probes, candidates = probes[order], candidates[order]
    starts = np.flatnonzero(np.diff(probes, prepend=-1) | np.diff(candidates, prepend=-1))
    best = np.fmin.reduceat(distances[order], starts)
    firsts = np.flatnonzero(np.diff(probes[starts], prepend=-1))
    return _searches(firsts, best, pairs.fingers.rows[probes[starts]] == candidates[starts])


def _searches(firsts: Indices, distances: Floats, genuine: NDArray[np.bool]) -> _Searches:
    """Sum up candidates that are listed probe by probe; each probe's start at one of `firsts`."""
    lengths = np.diff(firsts, append=len(distances))
    rivals = np.where(genuine, np.nan, distances)
    mate = np.fmin.reduceat(np.where(genuine, distances, np.nan), firsts)
    own_mate = np.repeat(mate, lengths)
    return _Searches(
        np.logical_or.reduceat(genuine, firsts),
        mate,
        np.fmin.reduceat(rivals, firsts),
        np.add.reduceat(rivals < own_mate, firsts, dtype=np.intp),
        np.add.reduceat(rivals == own_mate, firsts, dtype=np.intp),
        lengths,
    )
