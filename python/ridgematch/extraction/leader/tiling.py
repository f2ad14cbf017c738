"""Running the network on an image of any size, in bounded memory."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .masking import LEAST_CONFIDENCE
from .network import SIDE_MULTIPLE, Network, Peaks

_TILE_PX = 768
_OVERLAP_PX = 64
"""What a tile sees beyond the part that it reports."""


class _Span(NamedTuple):
    """A tile along one axis."""

    seen: slice
    own: range


def find_peaks(network: Network, pixels: NDArray[np.uint8]) -> Peaks:
    """Return the peaks of the whole image."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    background = np.median(border)
    found = []
    for rows, columns in product(*map(_spans, pixels.shape)):
        tile = pixels[rows.seen, columns.seen]
        padding = [
            (spare // 2, spare - spare // 2) for spare in np.negative(tile.shape) % SIDE_MULTIPLE
        ]
        peaks = network.peaks(np.pad(tile, padding, constant_values=background), LEAST_CONFIDENCE)
        peaks = peaks.moved(columns.seen.start - padding[1][0], rows.seen.start - padding[0][0])
        found.append(peaks.where(np.isin(peaks.x, columns.own) & np.isin(peaks.y, rows.own)))
    return Peaks._make(map(np.concatenate, zip(*found, strict=True)))


def _spans(length: int) -> Iterator[_Span]:
    count = max(1, math.ceil((length - 2 * _OVERLAP_PX) / (_TILE_PX - 2 * _OVERLAP_PX)))
    inner = np.linspace(_OVERLAP_PX, length - _OVERLAP_PX, count + 1, dtype=int)[1:-1]
    for start, stop in pairwise([0, *inner.tolist(), length]):
        yield _Span(slice(max(0, start - _OVERLAP_PX), stop + _OVERLAP_PX), range(start, stop))
