"""Exact error rates of one-to-one comparisons."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain
from operator import sub
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats
from ..base.errors import InputError, warn
from ..matchers.protocol import ScoreKind, sign_of
from .frames import Record, Tabular
from .tally import Tally


class OperatingPoint(NamedTuple):
    """A threshold and the rates, as fractions, that it gives on the raw scores."""

    threshold: float
    fmr: float
    fnmr: float

    @property
    def hter(self) -> float:
        """The half total error rate: the mean of FMR and FNMR."""
        return (self.fmr + self.fnmr) / 2


class Curve(NamedTuple):
    """Operating points, from the one that accepts nothing to the one that accepts everything."""

    thresholds: Floats
    fmr: Floats
    fnmr: Floats


class Roc(NamedTuple):
    """The same points as a `Curve`, with the true match rate, 1 - FNMR."""

    thresholds: Floats
    fmr: Floats
    tmr: Floats


class Evaluation(Tabular):
    """The error rates of a set of genuine and impostor scores. Made by `evaluate`.

    A pair is accepted when `distance <= threshold`, or `similarity >= threshold`. Rates are
    fractions. NaN scores are failures to match: they are counted, and left out of FMR and FNMR.
    """

    significant_bits: int | None
    """None, unless an `Accumulator` met too many distinct scores and rounded them to this."""

    def __init__(
        self, genuine: Tally, impostor: Tally, kind: ScoreKind, significant_bits: int | None = None
    ) -> None:
        self.kind = kind
        self.significant_bits = significant_bits
        self._sign = sign_of(kind)
        for name, tally in (("genuine", genuine), ("impostor", impostor)):
            if not tally.total:
                cause = f": all {tally.failures:,} are NaN" if tally.failures else ""
                raise InputError(f"there are no {name} scores{cause}")
        dtype = np.result_type(genuine.values, impostor.values)
        self._float: type[np.floating] = dtype.type
        self._genuine = replace(genuine, values=genuine.values.astype(dtype, copy=False))
        self._impostor = replace(impostor, values=impostor.values.astype(dtype, copy=False))
        self.n_genuine, self.n_impostor = genuine.total, impostor.total
        self.genuine_failures, self.impostor_failures = genuine.failures, impostor.failures
        self.failure_count = genuine.failures + impostor.failures
        self.n_pairs = genuine.total + impostor.total + self.failure_count

    @property
    def eer(self) -> float:
        """The equal error rate: where the straight-line ROC crosses FMR = FNMR."""
        strict, loose = self._around_crossing
        return float(crossing(*self._exactly(strict), *self._exactly(loose)))

    @property
    def eer_point(self) -> OperatingPoint:
        """The real operating point nearest to FMR = FNMR; the stricter of two equally near."""
        return min(self._around_crossing, key=lambda point: abs(sub(*self._exactly(point))))

    @property
    def eer_threshold(self) -> float:
        """The threshold of `eer_point`."""
        return self.eer_point.threshold

    @property
    def fvc_eer_interval(self) -> tuple[float, float]:
        """FVC's EER interval, with failures to match given the worst score, as FVC does."""
        if not self.failure_count:
            return self._interval_at_crossing()
        # FVC's worst score is a similarity of 0. On other scales nothing short of infinity is.
        worst = 0 if max(self._genuine.values[-1], self._impostor.values[-1]) <= 0 else np.inf
        tallies = self._genuine.failures_as(worst), self._impostor.failures_as(worst)
        return Evaluation(*tallies, self.kind)._interval_at_crossing()

    @property
    def fvc_eer(self) -> float:
        """FVC's EER: the middle of `fvc_eer_interval`."""
        return sum(self.fvc_eer_interval) / 2

    @property
    def fvc_eer_star(self) -> float:
        """FVC's EER*: `fvc_eer` with failures to match left out."""
        return sum(self._interval_at_crossing()) / 2

    @property
    def zero_fmr(self) -> float:
        """The lowest FNMR with no false match."""
        return self.point_at(0).fnmr

    @property
    def zero_fnmr(self) -> float:
        """The lowest FMR with no false non-match."""
        return self.fmr_at(0)

    def fnmr_at(self, fmr: float) -> float:
        """Return the lowest FNMR whose FMR does not exceed `fmr`."""
        return self.point_at(fmr).fnmr

    def threshold_at(self, fmr: float) -> float:
        """Return the loosest score that, as a threshold, keeps FMR at or below `fmr`."""
        return self.point_at(fmr).threshold

    def point_at(self, fmr: float, *, warn: bool = True) -> OperatingPoint:
        """Return `threshold_at(fmr)` with the rates it really gives."""
        allowed = allowed_errors(fmr, self.n_impostor, "fmr")
        if warn:
            warn_if_unresolved([fmr], self.n_impostor)
        if allowed == self.n_impostor:
            return self._point(np.maximum(self._genuine.values[-1], self._impostor.values[-1]))
        return self._point_before(self._impostor.at_rank(allowed))

    def fmr_at(self, fnmr: float) -> float:
        """Return the lowest FMR whose FNMR does not exceed `fnmr`."""
        needed = self.n_genuine - allowed_errors(fnmr, self.n_genuine, "fnmr")
        return self._point(self._genuine.at_rank(needed - 1)).fmr if needed else 0.0

    def rates_at(self, threshold: float, *, include_failures: bool = False) -> OperatingPoint:
        """Return FMR and FNMR at a threshold. Float32 scores are compared in float32.

        With `include_failures`, failed comparisons count as rejections, which gives the false
        accept and false reject rates of the whole system.
        """
        point = self._point(self._limit(threshold))._replace(threshold=float(threshold))
        return self.with_failures(point) if include_failures else point

    def with_failures(self, point: OperatingPoint) -> OperatingPoint:
        """Restate an operating point with failed comparisons counted as rejections."""
        matches, misses = self._errors(point)
        return OperatingPoint(
            point.threshold,
            matches / (self.n_impostor + self.impostor_failures),
            (misses + self.genuine_failures) / (self.n_genuine + self.genuine_failures),
        )

    def reject_failures(self) -> "Evaluation":
        """Return the evaluation in which each failure to match has the worst score, as in FVC."""
        if not self.failure_count:
            return self
        return Evaluation(*self._rank_failures_last(), self.kind, self.significant_bits)

    def _rank_failures_last(self) -> tuple[Tally, Tally]:
        return self._genuine.failures_as(np.inf), self._impostor.failures_as(np.inf)

    def det(self) -> Curve:
        """Return FMR and FNMR at every distinct score."""
        return self._curve(np.union1d(self._genuine.distinct()[0], self._impostor.distinct()[0]))

    def roc(self) -> Roc:
        """Return FMR and the true match rate at every distinct score."""
        thresholds, fmr, fnmr = self.det()
        return Roc(thresholds, fmr, 1 - fnmr)

    @cached_property
    def auc(self) -> float:
        """The chance that a genuine pair outscores an impostor pair; a tie counts half."""
        values, counts = self._genuine.distinct()
        ahead = (self._impostor.below(values) + self._impostor.up_to(values)) / 2
        return float(1 - np.average(ahead, weights=counts) / self.n_impostor)

    @cached_property
    def d_prime(self) -> float:
        """The gap between the class means over the root of their mean population variance.

        Negative if impostors score as more alike than genuine pairs.
        """
        genuine_mean, genuine_variance = self._genuine.moments()
        impostor_mean, impostor_variance = self._impostor.moments()
        gap = impostor_mean - genuine_mean
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(gap / np.sqrt((genuine_variance + impostor_variance) / 2)) if gap else 0.0

    def score_counts(self) -> dict[str, tuple[Floats, NDArray[np.int64]]]:
        """Return, for "genuine" and "impostor", each distinct score and how often it occurs."""
        classes = {"genuine": self._genuine.distinct(), "impostor": self._impostor.distinct()}
        return {name: (self._sign * values, counts) for name, (values, counts) in classes.items()}

    def _curve(self, limits: Floats) -> Curve:
        return Curve(
            self._sign * np.r_[self._nothing_accepted(), limits].astype(limits.dtype),
            np.r_[0, self._impostor.up_to(limits)] / self.n_impostor,
            (self.n_genuine - np.r_[0, self._genuine.up_to(limits)]) / self.n_genuine,
        )

    def _records(self) -> list[Record]:
        names = "eer", "zero_fmr", "zero_fnmr", "auc", "d_prime", "n_genuine", "n_impostor"
        figures = {name: getattr(self, name) for name in names}
        failures = self.failure_count
        limit = shortest(self.eer_threshold, self)
        return [{**figures, "failures": failures, "kind": self.kind, "eer_threshold": limit}]

    def _limit(self, threshold: float) -> np.floating:
        """Return a threshold as a distance, in the precision of the scores."""
        if math.isnan(threshold):
            raise InputError("the threshold is NaN")
        with np.errstate(over="ignore"):
            return self._float(self._sign * threshold)

    def _interval_at_crossing(self) -> tuple[float, float]:
        """Return both rates at the better of the two points around the crossing: FVC's rule."""
        strict, loose = self._around_crossing
        if loose.fmr == loose.fnmr or sum(self._exactly(loose)) <= sum(self._exactly(strict)):
            return loose.fnmr, loose.fmr
        return strict.fmr, strict.fnmr

    def _errors(self, point: OperatingPoint) -> tuple[int, int]:
        return round(point.fmr * self.n_impostor), round(point.fnmr * self.n_genuine)

    def _exactly(self, point: OperatingPoint) -> tuple[Fraction, Fraction]:
        """Return FMR and FNMR as fractions, so that no tie hangs on a rounding."""
        matches, misses = self._errors(point)
        return Fraction(matches, self.n_impostor), Fraction(misses, self.n_genuine)

    def _point(self, limit: np.floating) -> OperatingPoint:
        return OperatingPoint(
            self._sign * float(limit),
            int(self._impostor.up_to(limit)) / self.n_impostor,
            (self.n_genuine - int(self._genuine.up_to(limit))) / self.n_genuine,
        )

    def _point_before(self, limit: np.floating) -> OperatingPoint:
        """Return the loosest operating point that rejects the distance `limit`."""
        stricter = [
            tally.at_rank(count - 1)
            for tally in (self._genuine, self._impostor)
            if (count := int(tally.below(limit)))
        ]
        if stricter:
            return self._point(np.max(stricter))
        return OperatingPoint(self._sign * float(self._nothing_accepted()), 0.0, 1.0)

    def _nothing_accepted(self) -> np.floating:
        best = np.minimum(self._genuine.values[0], self._impostor.values[0])
        # No number is stricter than an infinite score, but every comparison with NaN fails.
        with np.errstate(over="ignore"):
            return self._float(np.nan if best == -np.inf else np.nextafter(best, -np.inf))

    @cached_property
    def _around_crossing(self) -> tuple[OperatingPoint, OperatingPoint]:
        """The last point with FMR < FNMR and the first with FMR >= FNMR."""

        def crossed(limit: np.floating) -> bool:
            point = self._point(limit)
            return point.fmr >= point.fnmr

        first = np.min(
            [
                tally.values[bisect_left(tally.values, True, key=crossed)]
                for tally in (self._genuine, self._impostor)
            ]
        )
        return self._point_before(first), self._point(first)

    def __repr__(self) -> str:
        failures = self.failure_count
        return (
            f"<Evaluation: EER {self.eer:.2%} on {self.n_genuine:,} genuine and "
            f"{self.n_impostor:,} impostor scores{f', {failures:,} failed' if failures else ''}>"
        )


def outline(result: Evaluation, shares: Floats) -> Curve:
    """Return the points of `det()` at some quantiles of each class, and the point before each."""
    tallies = result._genuine, result._impostor
    limits = np.concatenate(
        [t.at_rank(np.rint(shares * (t.total - 1)).astype(int)) for t in tallies]
    )
    before = [own.at_rank(np.maximum(own.below(limits), 1) - 1) for own in tallies]
    return result._curve(np.union1d(limits, before))


def shortest(threshold: float, *results: Evaluation) -> float:
    """Round a threshold to the fewest digits at which each result keeps its rates."""
    # Between the thresholds of rounded counts, the rates of the raw scores are unknown.
    if not math.isfinite(threshold) or any(result.significant_bits for result in results):
        return threshold
    rates = [result.rates_at(threshold)[1:] for result in results]
    roundings = ROUND_HALF_EVEN, ROUND_CEILING, ROUND_FLOOR
    exact, contexts = (
        Decimal(threshold),
        (Context(d, how) for d in range(1, 17) for how in roundings),
    )
    # Whole numbers come first, and keep all their digits.
    whole = (exact.to_integral_value(how) for how in roundings)
    for short in map(float, chain(whole, (context.plus(exact) for context in contexts))):
        if [result.rates_at(short)[1:] for result in results] == rates:
            return short
    return threshold


def crossing(strict_fmr: Any, strict_fnmr: Any, loose_fmr: Any, loose_fnmr: Any) -> Any:
    """Return the rate at which the line between two operating points has FMR = FNMR.

    The rates may be exact fractions, or arrays.
    """
    short, over = strict_fnmr - strict_fmr, loose_fmr - loose_fnmr
    return (loose_fmr * short + strict_fmr * over) / (short + over)


def check_rate(rate: float, name: str) -> None:
    """Refuse a rate that is not a fraction."""
    if not 0 <= rate <= 1:
        raise InputError(f"{name} must be a fraction from 0 to 1 (0.001 is 0.1%), not {rate!r}")


def allowed_errors(rate: float, total: int, name: str) -> int:
    """Return the largest count whose share of `total` does not exceed `rate`."""
    check_rate(rate, name)
    # The nearest count, not the floor: 0.29 * 100 is 28.999..., and yet 29 / 100 <= 0.29.
    nearest = round(float(rate) * total)
    return nearest if nearest / total <= rate else nearest - 1


def warn_if_unresolved(
    targets: Sequence[float],
    total: int,
    where: str = "",
    *,
    rate: str = "FMR",
    trials: str = "impostor pairs",
) -> None:
    """Warn, once, of target rates finer than one error in `total` trials."""
    fine = [target for target in targets if target and not allowed_errors(target, total, rate)]
    if fine:
        warn(
            f"{where}{total:,} {trials} cannot resolve an {rate} of "
            f"{' or '.join(f'{100 * target:g}%' for target in fine)}, so the values are those at "
            f"an {rate} of 0; use at least {np.ceil(1 / min(fine)):,.0f} {trials}, "
            f"or ask for a higher {rate}"
        )


def warn_if_reversed(result: Evaluation, where: str = "") -> None:
    """Warn if impostors score as more alike than genuine pairs."""
    if result.eer > 0.5:
        other = "similarity" if result.kind == "distance" else "distance"
        warn(
            f"{where}the scores look reversed (EER {result.eer:.1%}); if each is a {other}, "
            f"pass kind='{other}' (--kind {other})"
        )
