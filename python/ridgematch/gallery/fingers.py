"""Sorting one user's samples into fingers, by the distances among them."""

from collections.abc import Container
from functools import cache
from itertools import count
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Indices, clusters
from ..base.errors import InputError
from ..matchers.calibration import extrapolated_threshold
from ..templates.identities import POSITIONS

# The chance that two of a user's prints are linked falsely, for one pair and for all.
_LINK_FMR, _FALSE_LINKS = 1e-3, 3e-3
_PLAINLY_APART = extrapolated_threshold(0.03)
"""Two groups of prints are different fingers if their mean distance exceeds this."""
_NUMBERS = range(-(2**31), POSITIONS[-1] + 1)


def checked_finger(finger: object) -> int:
    """Return a finger's ISO position, or the number that `unnamed` gave it."""
    if isinstance(finger, bool) or not isinstance(finger, Integral) or int(finger) not in _NUMBERS:
        raise InputError(
            "finger is ISO's code: 1 to 5 from the right thumb, 6 to 10 from the left; "
            f"not {finger!r}"
        )
    return int(finger)


def unnamed(taken: Container[int]) -> int:
    """Return a number for a finger of unknown position: 0, then -1, -2 and so on."""
    return next(number for number in count(0, -1) if number not in taken)


def told_apart(square: NDArray[np.floating], good: NDArray[np.bool]) -> list[Indices]:
    """Return the samples of each finger, the largest first. Some samples may be in none.

    A finger needs a `good` capture. A sample that matches no other is a finger of its own only
    if half the good ones are like that: among more that agree, it is taken for a mistake.
    """
    cluster = clusters(square <= _link(len(square) * (len(square) - 1) // 2))
    groups = [np.flatnonzero(cluster == first) for first in np.unique(cluster[good])]
    groups.sort(key=len, reverse=True)
    singly = 2 * sum(len(group) == 1 for group in groups) >= good.sum()
    fingers: list[Indices] = []
    for group in groups:
        gaps = [square[np.ix_(group, own)].mean() if len(own) > 1 else 1 for own in fingers]
        if min(gaps, default=1) <= _PLAINLY_APART:
            nearest = int(np.argmin(gaps))
            fingers[nearest] = np.union1d(fingers[nearest], group)
        elif singly or len(group) > 1:
            fingers.append(group)
    return fingers


@cache
def _link(pairs: int) -> float:
    return extrapolated_threshold(min(_LINK_FMR, _FALSE_LINKS / max(1, pairs)))
