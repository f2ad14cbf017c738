"""What knowing each score's fingers adds: intervals, paired comparisons and the worst pairs."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from ..base.arrays import Floats
from ..base.errors import InputError
from ..labels.fingers import Fingers
from ..matchers.protocol import ScoreKind
from .frames import Record, Tabular
from .intervals import Comparison, Interval, RedrawnRate
from .kept import WeightedPairs
from .resampling import resampled_errors, resampled_rates
from .tally import Tally
from .verification import Evaluation, warn_if_unresolved

RESAMPLES = 1000


class ScoredPair(NamedTuple):
    """A row (probe) and column (gallery sample) of the matrix, with their score."""

    row: int
    column: int
    score: float


class WorstPairs(list[ScoredPair], Tabular):
    """A list of `ScoredPair`s, which a notebook and `to_frame()` show by name."""

    named: list[Record]
    """The `probe`, `gallery` and `score` of each. Samples without names go by their indices."""

    def _records(self) -> list[Record]:
        return self.named


class LabelledEvaluation(Evaluation):
    """An `Evaluation` that knows the fingers behind its scores."""

    row_names: Sequence[str] | None = None
    column_names: Sequence[str] | None = None

    def __init__(
        self,
        genuine: Tally,
        impostor: Tally,
        kind: ScoreKind,
        significant_bits: int | None,
        *,
        fingers: Fingers,
        genuine_pairs: WeightedPairs,
        impostor_pairs: WeightedPairs,
        failed_pairs: Sequence[WeightedPairs] = (),
    ) -> None:
        super().__init__(genuine, impostor, kind, significant_bits)
        self.fingers, self.n_fingers = fingers, len(fingers.names)
        self._pairs = genuine_pairs, impostor_pairs
        self._failed_pairs = failed_pairs

    @override
    def reject_failures(self) -> "LabelledEvaluation":
        if not self.failure_count:
            return self
        failed_genuine, failed_impostors = self._failed_pairs
        result = LabelledEvaluation(
            *self._rank_failures_last(),
            self.kind,
            self.significant_bits,
            fingers=self.fingers,
            genuine_pairs=failed_genuine.concatenate(self._pairs[0]),
            impostor_pairs=self._pairs[1].concatenate(failed_impostors),
        )
        result.row_names, result.column_names = self.row_names, self.column_names
        return result

    def interval(
        self,
        fmr: float | None = None,
        *,
        confidence: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> Interval:
        """Return a confidence interval for the EER or, given `fmr`, for the FNMR at that FMR."""
        return redrawn(self, [] if fmr is None else [fmr], resamples, seed)[-1].interval(confidence)

    def intervals_at(
        self,
        threshold: float,
        *,
        confidence: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> dict[str, Interval]:
        """Return intervals for the "fmr", "fnmr" and "hter" at a threshold chosen beforehand."""
        rates = redrawn_at(self, threshold, resamples, seed)
        return {name: rate.interval(confidence) for name, rate in rates.items()}

    def resampled(
        self, fmrs: Sequence[float], *, resamples: int = RESAMPLES, seed: int = 0
    ) -> Floats:
        """Redraw the fingers; return a row of EERs, then a row of FNMRs for each of `fmrs`."""
        return resampled_rates(self.fingers, *self._pairs, fmrs, resamples, seed)

    def worst_genuine(self, count: int = 10) -> WorstPairs:
        """Return the genuine pairs that scored as least alike."""
        return self._first(self._pairs[0], count)

    def worst_impostors(self, count: int = 10) -> WorstPairs:
        """Return the impostor pairs that scored as most alike."""
        return self._first(self._pairs[1], count)

    @cached_property
    def _fingers_seen(self) -> list[int]:
        """How many fingers have genuine pairs, and how many impostor pairs."""
        rows, columns = self.fingers.rows, self.fingers.columns
        return [len(np.union1d(rows[own.rows], columns[own.columns])) for own in self._pairs]

    def _first(self, pairs: WeightedPairs, count: int) -> WorstPairs:
        fields = pairs.rows[:count], pairs.columns[:count], self._sign * pairs.distances[:count]
        worst = WorstPairs(map(ScoredPair, *(field.tolist() for field in fields)))
        worst.named = [
            {
                "probe": str(row) if self.row_names is None else self.row_names[row],
                "gallery": str(column) if self.column_names is None else self.column_names[column],
                "score": score,
            }
            for row, column, score in worst
        ]
        return worst


def redrawn(
    result: LabelledEvaluation, fmrs: Sequence[float], resamples: int, seed: int
) -> list[RedrawnRate]:
    """Return the EER, then the FNMR at each of `fmrs`."""
    draws = result.resampled(fmrs, resamples=resamples, seed=seed)
    values = [result.eer, *(result.point_at(fmr, warn=False).fnmr for fmr in fmrs)]
    return [
        RedrawnRate.of(value, own, result._fingers_seen[0], result.n_genuine, genuine=True)
        for value, own in zip(values, draws, strict=True)
    ]


def redrawn_at(
    result: LabelledEvaluation, threshold: float, resamples: int, seed: int
) -> dict[str, RedrawnRate]:
    """Return the "fmr", "fnmr" and "hter" at a fixed threshold."""
    point, limit = result.rates_at(threshold), float(result._limit(threshold))
    misses, matches = resampled_errors(result.fingers, *result._pairs, limit, resamples, seed)
    mated, everyone = result._fingers_seen
    fnmr = RedrawnRate.of(point.fnmr, misses, mated, result.n_genuine, genuine=True)
    fmr = RedrawnRate.of(point.fmr, matches, everyone, result.n_impostor, genuine=False)
    return {"fmr": fmr, "fnmr": fnmr, "hter": RedrawnRate.mean([fmr, fnmr])}


def compare(
    first: Evaluation,
    second: Evaluation,
    fmr: float | None = None,
    *,
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Compare two matchers' EERs or, given `fmr`, their FNMRs, on the same redrawn fingers.

    Failures to match count as rejections, so that a matcher gains nothing by failing.
    """
    if not (isinstance(first, LabelledEvaluation) and isinstance(second, LabelledEvaluation)):
        raise InputError("a comparison resamples fingers, so evaluate both matchers with labels")
    if {*first.fingers.names} != {*second.fingers.names}:
        raise InputError("a paired comparison needs the same fingers, under the same labels")
    fmrs = [] if fmr is None else [fmr]
    a, b = (redrawn(r.reject_failures(), fmrs, resamples, seed)[-1] for r in (first, second))
    warn_if_unresolved(fmrs, min(first.n_impostor, second.n_impostor))
    return a.minus(b, confidence)
