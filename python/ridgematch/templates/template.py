"""The minutiae of one impression."""

from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.errors import InputError
from . import encoder
from . import records as layout
from .records import Records

MIN_MINUTIAE = 4
"""A template with fewer minutiae is at distance 1 from everything, itself included."""
MATCHED_MINUTIAE = 128
"""Of a template with more minutiae, only this many of the best are matched."""
MAX_MINUTIAE = 2000
"""Larger templates are refused."""
MIN_DPI, MAX_DPI = 100, 4000


class Template:
    """The minutiae of one impression, in ISO's frame. Immutable, hashable, equal by value.

    Args:
        x: Pixels to the right of the top-left corner, within 32767 of it. Rounded to 1/16.
        y: Pixels down from that corner, likewise.
        angle: Degrees counter-clockwise as seen, pointing into the ridge. Rounded to 1/32.
        quality: 0 to 100 for each minutia, rounded to whole numbers. All 0 means unknown.
        kind: 1 for an ending, 2 for a bifurcation, 0 for unknown.
        dpi: Resolution, from 100 to 4000 dots an inch, rounded to a whole number.
        size: Image (width, height) in pixels, if known. Written to files; not used in matching.
    """

    __slots__ = ("_dpi", "_records", "_size")

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        angle: ArrayLike,
        quality: ArrayLike | None = None,
        kind: ArrayLike | None = None,
        dpi: float = 500,
        *,
        size: tuple[int, int] | None = None,
    ) -> None:
        records = layout.encode(x, y, angle, quality, kind)
        check_count(len(records))
        self._hold(records, whole_dpi(dpi), _checked_size(size))

    @classmethod
    def from_records(cls, records: Records, dpi: int, size: tuple[int, int] | None = None) -> Self:
        """Wrap values that have been checked already, without copying them."""
        template = cls.__new__(cls)
        template._hold(records, dpi, size)
        return template

    def _hold(self, records: Records, dpi: int, size: tuple[int, int] | None) -> None:
        records.flags.writeable = False
        self._records, self._dpi, self._size = records, dpi, size

    @property
    def records(self) -> Records:
        """The minutiae in stored form, eight bytes each."""
        return self._records

    @property
    def x(self) -> NDArray[np.float64]:
        """Pixels to the right of the origin."""
        return layout.pixels(layout.X.of(self._records))

    @property
    def y(self) -> NDArray[np.float64]:
        """Pixels down from the origin."""
        return layout.pixels(layout.Y.of(self._records))

    @property
    def angle(self) -> NDArray[np.float64]:
        """Degrees counter-clockwise as seen, in [0, 360)."""
        return layout.ANGLE.of(self._records) / layout.STEPS_PER_DEGREE

    @property
    def quality(self) -> NDArray[np.int64] | None:
        """0 to 100 for each minutia, or None if unknown."""
        quality = layout.QUALITY.of(self._records)
        return quality if quality.any() else None

    @property
    def kind(self) -> NDArray[np.int64] | None:
        """1 (ending), 2 (bifurcation) or 0 (unknown) for each minutia; None if all are unknown."""
        kind = layout.KIND.of(self._records)
        return kind if kind.any() else None

    @property
    def dpi(self) -> int:
        """Resolution in dots an inch."""
        return self._dpi

    @property
    def size(self) -> tuple[int, int] | None:
        """Image (width, height) in pixels, or None if unknown."""
        return self._size

    def to_bytes(self, format: str = "iso2005") -> bytes:
        """Return what `save` would write as "iso2005", "ansi2004", "xyt", "csv" or "packed".

        `load` reads the bytes back. Only the last two lose nothing.
        """
        return encoder.encode(self, format)

    def __len__(self) -> int:
        return len(self._records)

    def _value(self) -> tuple[object, ...]:
        return self._records.tobytes(), self._dpi, self._size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())

    def __reduce__(self) -> tuple[object, ...]:
        return self.from_records, (self._records, self._dpi, self._size)

    def __repr__(self) -> str:
        return f"<Template: {len(self)} minutiae at {self._dpi} dpi>"


def check_count(minutiae: int) -> None:
    """Refuse a template of more than `MAX_MINUTIAE`."""
    if minutiae > MAX_MINUTIAE:
        raise InputError(f"{minutiae:,} minutiae; a template holds at most {MAX_MINUTIAE:,}")


def whole_dpi(dpi: object) -> int:
    """Check a resolution in dots an inch and round it."""
    if not (isinstance(dpi, Real) and MIN_DPI <= float(dpi) <= MAX_DPI):
        raise InputError(f"dpi must be a number from {MIN_DPI} to {MAX_DPI}, not {dpi!r}")
    return round(float(dpi))


def _checked_size(size: tuple[int, int] | None) -> tuple[int, int] | None:
    if size is None:
        return None
    if len(size) != 2 or not all(1 <= side <= 65535 for side in size):
        raise InputError(f"size must be (width, height), each from 1 to 65535 px, not {size!r}")
    return int(size[0]), int(size[1])
