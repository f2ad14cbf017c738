"""The threshold of a search that makes many comparisons."""

from ..base.errors import InputError
from ..matchers import calibration
from ..matchers.protocol import BaseMatcher

FALSE_PAIRS = 0.1
"""The default threshold expects at most this many false pairs in the whole set."""
DEFAULT_FPIR = 1e-3
"""The fraction of non-mated searches that may give a match."""
FPIR_SAFETY_FACTOR = 4
"""On the hardest sets, the measured false match rate is about this many times the calibrated."""


def tightened(false_pairs: float, compared: float) -> float:
    """Return the default threshold, or the stricter one that expects only so many false pairs."""
    strict = calibration.extrapolated_threshold(false_pairs / max(1, compared))
    return min(calibration.DEFAULT_THRESHOLD, strict)


def compute_fpir_threshold(fpir: float, comparison_count: int) -> float:
    """Return the distance at which a search of `comparison_count` comparisons holds `fpir`."""
    if not 0 < fpir < 1:
        raise InputError(f"fpir must be a fraction above 0 and below 1; got {fpir!r}")
    fmr = fpir / (FPIR_SAFETY_FACTOR * max(1, comparison_count))
    return calibration.extrapolated_threshold(fmr)


def settled(
    threshold: float | None, compared: int, matcher: BaseMatcher
) -> tuple[float, float | None]:
    """Return the threshold for so many pairs, and the false ones to expect if that is known."""
    if threshold is None:
        matcher.require_calibrated()
        threshold = tightened(FALSE_PAIRS, compared)
    if matcher.on_grid and not 0 <= threshold <= 1:
        raise InputError(f"threshold is a distance from 0 to 1, not {threshold!r}")
    expected = calibration.false_match_rate(threshold) * compared if matcher.calibrated else None
    return float(threshold), expected
