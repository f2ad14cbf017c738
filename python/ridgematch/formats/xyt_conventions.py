"""Which convention `.xyt` files follow, from the traces that their writers leave.

Nothing in the format says so, and a wrong choice mirrors every print.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError
from .reading import MOST_RADIANS

NATIVE, M1, TOP_LEFT = "xyt", "xyt-m1", "xyt-afis"

_MINDTCT_STEP = 11.25
_MINDTCT_DEGREES = np.floor(np.arange(32) * _MINDTCT_STEP + 0.5)
_IS_M1_ANGLE = np.isin(np.arange(180), (90 - _MINDTCT_DEGREES) % 360 // 2)
# In real native files as few as one angle in twelve reaches 180, so a short run of low angles
# says nothing, and only a very long one proves units of two degrees.
_TOO_MANY_FOR_NATIVE, _ENOUGH_FOR_M1 = 20, 200
_ENOUGH_FOR_MINDTCT = 8


class Traces(NamedTuple):
    """Counts over the minutiae of one file, or summed over several."""

    minutiae: int
    not_m1: int
    """Angles that are not whole numbers from 0 to 179."""
    not_mindtct_m1: int
    not_mindtct: int
    """Angles away from MINDTCT's 32 directions, taken as degrees."""
    not_radians: int
    fractions: int
    unsorted: int
    """Lines whose x is below that of the line before."""
    rising: int
    """Lines with the x of the line before and a larger y. In MINDTCT's order, y then runs down."""
    falling: int

    @property
    def from_mindtct_m1(self) -> bool:
        """Whether the angles are those of `mindtct -m1` and not those of plain `mindtct`."""
        return self.minutiae >= 4 and not self.not_mindtct_m1 and self.not_mindtct >= 2

    @property
    def in_mindtct_order(self) -> bool:
        """Whether the angles and the order are MINDTCT's, so that `rising` means something."""
        enough = self.minutiae >= _ENOUGH_FOR_MINDTCT
        return enough and not self.not_mindtct and 10 * self.unsorted <= self.minutiae

    @property
    def seems_top_left(self) -> bool:
        """Whether this is MINDTCT output with y downward, unless someone sorted it by x and y."""
        return self.in_mindtct_order and self.rising >= 2 and self.rising > 3 * self.falling

    @property
    def could_mislead(self) -> bool:
        """Whether native lines, alone or in a folder, could make `decide` doubt or err."""
        return not self.not_m1 or bool(self.rising and not self.not_mindtct)


def traces_of(table: NDArray[np.float64], counts: Sequence[int]) -> NDArray[np.int64]:
    """Return the fields of `Traces`, one row a file, for files whose lines lie end to end."""
    x, y, angle = table.T[:3]
    owner = np.repeat(np.arange(len(counts)), counts)
    whole = np.rint(angle)
    m1 = (angle == whole) & (angle >= 0) & (angle < 180)
    follows = np.diff(owner, prepend=-1) == 0
    dx, dy = np.diff(x, prepend=0), np.diff(y, prepend=0)
    marks = (
        ~m1,
        ~(m1 & _IS_M1_ANGLE[whole.clip(0, 179).astype(np.intp)]),
        _off_mindtct(angle),
        np.abs(angle) > MOST_RADIANS,
        angle != whole,
        follows & (dx < 0),
        follows & (dx == 0) & (dy > 0),
        follows & (dx == 0) & (dy < 0),
    )
    totals = [np.bincount(owner[mark], minlength=len(counts)) for mark in marks]
    return np.column_stack([counts, *totals])


def _off_mindtct(angle: NDArray[np.float64]) -> NDArray[np.bool]:
    return np.greater_equal(np.abs(angle - np.rint(angle / _MINDTCT_STEP) * _MINDTCT_STEP), 2)


def decide(traces: NDArray[np.int64], paths: Sequence[str], *, lettered: bool) -> list[str]:
    """Return the convention of each file of one folder, or refuse where the doubt is real.

    Args:
        traces: From `traces_of`.
        paths: The files, for messages.
        lettered: Whether lines end in E or B, as those of the `afis` package do.
    """
    files = [Traces(*row) for row in traces.tolist()]
    folder = Traces(*traces.sum(axis=0).tolist())
    convention = _of_folder(folder, lettered, paths[int(traces[:, 0].argmax())])
    if convention == M1:
        return [M1] * len(files)

    strays = [file.minutiae >= _ENOUGH_FOR_MINDTCT and file.from_mindtct_m1 for file in files]
    mixed = any(strays)
    for path, file, stray in zip(paths, files, strays, strict=True):
        if mixed and file.minutiae and not stray and not file.not_m1:
            raise _doubt(path, "its folder mixes native and -m1 files, and it could be either")
        if convention == NATIVE and file.seems_top_left:
            raise _doubt(path, _TOP_LEFT_DOUBT)
    return [M1 if stray else convention for stray in strays]


_TOP_LEFT_DOUBT = "the angles are degrees, but the order of the lines suggests that y runs down"


def _of_folder(folder: Traces, lettered: bool, path: str) -> str:
    if folder.minutiae >= 4 and folder.fractions and not folder.not_radians:
        raise _doubt(path, "the angles look like radians (a CSV column 'radians' can hold those)")
    if folder.from_mindtct_m1:
        return M1
    if not folder.not_m1 and folder.not_mindtct:
        if folder.minutiae >= _ENOUGH_FOR_M1 and folder.not_radians:
            return M1
        if folder.minutiae >= _TOO_MANY_FOR_NATIVE:
            raise _doubt(path, f"all {folder.minutiae:,} angles are below 180")
    if lettered:
        return NATIVE if folder.in_mindtct_order and folder.falling > folder.rising else TOP_LEFT
    if folder.seems_top_left:
        raise _doubt(path, _TOP_LEFT_DOUBT)
    return NATIVE


def _doubt(path: str, cause: str) -> InputError:
    return InputError(
        f"{path}: the .xyt convention is in doubt: {cause}; settle it with --format (format=): "
        f"{NATIVE} for NIST's native one (y up, degrees), {M1} for mindtct -m1 (y down, units "
        f"of 2 degrees), or {TOP_LEFT} (y down, degrees)"
    )
