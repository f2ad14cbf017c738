"""Random values in single precision. A point or a direction is a complex number, with y up."""

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float32]
Points = NDArray[np.complex64]
Shape = int | tuple[int, ...]


def uniform(rng: np.random.Generator, shape: Shape, low: float = 0, high: float = 1) -> Reals:
    """Draw evenly from `low` to `high`."""
    return rng.random(shape, np.float32) * np.float32(high - low) + np.float32(low)


def normal(rng: np.random.Generator, shape: Shape, spread: float = 1) -> Reals:
    """Draw around 0 with this standard deviation."""
    return rng.standard_normal(shape, np.float32) * np.float32(spread)


def scatter(rng: np.random.Generator, shape: Shape, spread: float = 1) -> Points:
    """Draw points around the origin with this standard deviation on each axis."""
    radius = np.sqrt(np.log1p(-uniform(rng, shape)) * np.float32(-2 * spread**2))
    return heading(uniform(rng, shape, 0, 2 * np.pi), radius)


def heading(radians: Reals, length: Reals | float = 1) -> Points:
    """Return the vectors with these directions; many times faster than a complex `exp`."""
    return point(np.cos(radians) * length, np.sin(radians) * length)


def point(x: NDArray[np.floating], y: NDArray[np.floating]) -> Points:
    """Join coordinates into points."""
    points = np.empty(x.shape, np.complex64)
    points.real, points.imag = x, y
    return points
