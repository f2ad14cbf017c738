"""Who is verified, and which samples an unsupervised update may take in."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.errors import InputError
from ..selection.fusion import checked_fusion, fuse


@dataclass(frozen=True)
class Admission:
    """The thresholds of a gallery that updates itself. All are distances, compared in float32.

    The methods take `distances` from a probe to one user's templates, along the last axis, and
    boolean masks of the same shape. `held` marks the entries that are templates, so that
    galleries of different sizes can share one array. A NaN among them never verifies.

    Args:
        threshold: A probe verifies if its fused distance is at most this.
        update_threshold: A probe that verifies is admitted if it is also this close to a
            supervised template. Admitted templates admit nothing, so a chain cannot move on.
        anchor_threshold: A probe verifies only if it is this close to a template that
            self-update did not admit. This bounds the harm of a sample made to match two fingers.
        fusion: "mean" or "min".
    """

    threshold: float
    update_threshold: float
    anchor_threshold: float = math.inf
    fusion: str = "mean"

    def __post_init__(self) -> None:
        object.__setattr__(self, "fusion", checked_fusion(self.fusion))
        if not math.isfinite(self.threshold):
            raise InputError(f"threshold must be a finite number, not {self.threshold}")
        if not self.update_threshold <= self.threshold:
            raise InputError("update_threshold must be at least as strict as threshold")
        if not self.anchor_threshold >= self.threshold:
            raise InputError("anchor_threshold must not be stricter than threshold")

    def fused(self, distances: ArrayLike, held: ArrayLike = True) -> NDArray[np.float32]:
        """Return the fused distance."""
        return fuse(distances, self.fusion, held)

    def nearest(self, distances: ArrayLike, among: ArrayLike) -> NDArray[np.float32]:
        """Return the distance to the nearest of some templates."""
        return fuse(distances, "min", among)

    def distance(
        self, distances: ArrayLike, anchors: ArrayLike = True, held: ArrayLike = True
    ) -> NDArray[np.float32]:
        """Return the fused distance, or infinity where no anchor is near enough."""
        nearest_anchor = self.nearest(distances, np.logical_and(anchors, held))
        anchored = nearest_anchor <= np.float32(self.anchor_threshold)
        return np.where(anchored, self.fused(distances, held), np.float32(np.inf))

    def verifies(
        self, distances: ArrayLike, anchors: ArrayLike = True, held: ArrayLike = True
    ) -> NDArray[np.bool]:
        """Tell whether the probe is accepted as the user."""
        return self.distance(distances, anchors, held) <= np.float32(self.threshold)

    def admits(
        self, distances: ArrayLike, supervised: ArrayLike = True, held: ArrayLike = True
    ) -> NDArray[np.bool]:
        """Tell whether the probe may become a template, or vouch for a sample of another trait."""
        nearest = self.nearest(distances, np.logical_and(supervised, held))
        close = nearest <= np.float32(self.update_threshold)
        return close & (self.fused(distances, held) <= np.float32(self.threshold))
