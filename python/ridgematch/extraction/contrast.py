"""How much darker the ridges of a 500 dpi image are than its valleys, on a coarse grid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float32]

_BLOCK_PX = 8
_WINDOW_BLOCKS = 3
"""About three ridges."""
_BLACK_NOISE = 32
"""Grey levels added to a divisor, so that noise in the dark does not count as contrast."""
_BLANK_CONTRAST = 0.2
"""A fraction of the image's highest contrast. Anything above it is foreground."""
_BLANK_MEDIAN_CONTRAST = 0.5
"""So is anything above this fraction of the median, since lettering may set the highest."""
_NOISE_CONTRAST = 0.05
"""A fraction of the highest contrast. Blocks below it do not count towards the median."""


class Contrast:
    """The lightest and the darkest grey of each block of an image."""

    def __init__(self, pixels: NDArray[np.uint8]) -> None:
        smooth = _smoothed(pixels)
        self._lightest, self._darkest = _blocks(smooth, np.maximum), _blocks(smooth, np.minimum)

    def extent(self, margin_px: int) -> tuple[slice, slice] | None:
        """Return the rows and columns that hold all but blank background, if there are any."""
        # The median passes over specks and the lines along a sensor's edge.
        contrast = ndimage.median_filter(_contrast(self._lightest, self._darkest), 5, mode="mirror")
        if not (highest := contrast.max()):
            return None
        median = np.median(contrast[contrast > _NOISE_CONTRAST * highest])
        marked = contrast > min(_BLANK_CONTRAST * highest, _BLANK_MEDIAN_CONTRAST * median)
        rows, columns = (
            slice(
                max(0, axis.min() * _BLOCK_PX - margin_px), (axis.max() + 1) * _BLOCK_PX + margin_px
            )
            for axis in np.nonzero(marked)
        )
        return rows, columns

    def at(self, x: NDArray[Any], y: NDArray[Any]) -> Floats:
        """Return the contrast near each point, from 0 to 1."""
        lightest = ndimage.maximum_filter(self._lightest, _WINDOW_BLOCKS)
        darkest = ndimage.minimum_filter(self._darkest, _WINDOW_BLOCKS)
        blocks = ndimage.uniform_filter(_contrast(lightest, darkest), _WINDOW_BLOCKS)
        places = (np.array([y, x]) + 0.5) / _BLOCK_PX - 0.5
        return ndimage.map_coordinates(blocks, places, order=1, mode="nearest")


def _smoothed(pixels: NDArray[np.uint8]) -> Floats:
    """Average 3 x 3 pixels, and extend the image to whole blocks."""
    padding = [(1, 1 + -side % _BLOCK_PX) for side in pixels.shape]
    wide = np.pad(pixels, padding, "edge").astype(np.uint16)
    rows = wide[:-2] + wide[1:-1] + wide[2:]
    return np.asarray(rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:], np.float32) / np.float32(9)


def _blocks(values: Floats, combine: np.ufunc) -> Floats:
    for _ in range(2):
        values = combine.reduce(values.reshape(-1, _BLOCK_PX, values.shape[1]), axis=1).T.copy()
    return values


def _contrast(lightest: Floats, darkest: Floats) -> Floats:
    return (lightest - darkest) / (lightest + _BLACK_NOISE)
