"""The fusion rule "sum": the evidence of a finger's templates is added up."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..matchers.calibration import extrapolated_threshold
from ..update.admission import Admission
from .fusion_correction import divide_odds, get_sum_divisor

SUM = "sum"
_CORROBORATION = extrapolated_threshold(1e-4)
_BY_CHANCE = 1 / extrapolated_threshold(0.1) - 1
"""The evidence that a stranger's print often has. Only what exceeds it is added."""


def summed(
    distances: ArrayLike, counted: ArrayLike, square: NDArray[np.floating] | None = None
) -> NDArray[np.float32]:
    """Add to the evidence, 1 / d - 1, of the nearest template that of the others.

    Each is weighted by its distance from the nearest, since copies of one print say nothing new.
    Without their `square` of distances, the result is the least that it could be.
    """
    evidence = np.where(counted, 1 / np.maximum(distances, 1e-12) - 1, 0)
    nearest = evidence.argmax(axis=-1)
    weights = (1 - np.eye(evidence.shape[-1]) if square is None else square)[nearest]
    more = (np.maximum(evidence - _BY_CHANCE, 0) * weights).sum(axis=-1)
    return np.asarray(1 / (1 + evidence.max(axis=-1) + more), np.float32)


@dataclass(frozen=True, eq=False)
class Pooled(Admission):
    """The rules for a finger of several templates, given their `square` with a diagonal of 0.

    A template counts only if another matches it, so one wrongly enrolled print lets nobody in.
    If none does, they are averaged.
    """

    square: NDArray[np.floating] = field(kw_only=True)

    @cached_property
    def counted(self) -> NDArray[np.bool]:
        """Which templates count in a sum."""
        return np.asarray((self.square <= _CORROBORATION).sum(axis=1) > 1)

    def fused(self, distances: ArrayLike, held: ArrayLike = True) -> NDArray[np.float32]:
        """Return a distance that strangers reach as seldom as they do that of one template."""
        if self.counted.any():
            uncorrected = summed(distances, np.logical_and(self.counted, held), self.square)
        else:
            uncorrected = super().fused(distances, held)
        return divide_odds(uncorrected, get_sum_divisor(len(self.square)))

    def nearest(self, distances: ArrayLike, among: ArrayLike) -> NDArray[np.float32]:
        """As in `Admission`, but a template that does not count is never the nearest."""
        counted = self.counted
        return super().nearest(distances, np.logical_and(counted | ~counted.any(), among))
