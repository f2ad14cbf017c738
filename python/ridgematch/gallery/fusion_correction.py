"""Corrections that give a fused distance the false match rate (FMR) of a single comparison.

A non-mated probe that resembles one impression of a finger resembles them all, so fused scores
are correlated. `benches/fusion_correction.py` measures the factor by which that inflates the odds,
1 / d - 1, of non-mated comparisons. It is nearly the same at every FMR from 1e-2 to 1e-6, so the
odds are divided by its largest value over all sets, rounded up.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SUM_DIVISORS = np.array([1, 1.4, 1.5, 1.6, 1.7, 2.0, 2.0, 2.15, 2.15, 2.25])
"""For 1 to 10 templates. One template is not fused, so it keeps the matcher's distance."""
_SUM_DIVISOR_STEP = 0.11
"""For each further template. The sum, and so the divisor, grows at most linearly."""
MULTI_FINGER_DIVISOR = 1.5
"""For two or more probes against two or more fingers, after Fisher's method."""


def get_sum_divisor(template_count: ArrayLike) -> NDArray[np.float64]:
    """Return the divisor for the fusion "sum" of one finger's templates."""
    measured_count = np.minimum(template_count, len(_SUM_DIVISORS))
    extra_count = np.subtract(template_count, measured_count)
    return np.asarray(_SUM_DIVISORS[measured_count - 1] + _SUM_DIVISOR_STEP * extra_count)


def divide_odds(distances: ArrayLike, divisor: ArrayLike) -> NDArray[np.float32]:
    """Return the distances whose odds are `divisor` times lower."""
    scaled = np.multiply(distances, divisor, dtype=np.float64)
    return np.asarray(scaled / (scaled + 1 - np.asarray(distances)), np.float32)
