"""One minutia as one 64-bit word: the form that templates, files and the Rust core share.

From the low bit: kind (2 bits), quality (7), angle (14), y (20), x (20). Coordinates count
sixteenths of a pixel from -32768 px, and angles thirty-seconds of a degree.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.errors import InputError

Records = NDArray[np.uint64]

STEPS_PER_PIXEL = 16
STEPS_PER_DEGREE = 32
MAX_COORDINATE = 32767
FRACTIONAL_QUALITY = "quality runs from 0 to 100, but these are fractions: multiply by 100"
_ORIGIN = (MAX_COORDINATE + 1) * STEPS_PER_PIXEL


class Field(NamedTuple):
    """A run of bits in a record."""

    shift: int
    bits: int

    def of(self, records: Records) -> NDArray[np.int64]:
        """Return this field of each record, in grid steps."""
        return (records.view(np.int64) >> self.shift) & ((1 << self.bits) - 1)


KIND, QUALITY, ANGLE, Y, X = Field(0, 2), Field(2, 7), Field(9, 14), Field(23, 20), Field(43, 20)


def pixels(steps: NDArray[np.int64]) -> NDArray[np.float64]:
    """Convert the `X` or `Y` field to pixels."""
    return (steps - _ORIGIN) / STEPS_PER_PIXEL


def encode(
    x: ArrayLike,
    y: ArrayLike,
    angle: ArrayLike,
    quality: ArrayLike | None = None,
    kind: ArrayLike | None = None,
) -> Records:
    """Check minutiae, in the units of `Template`, and round them into records."""
    given = {"x": x, "y": y, "angle": angle, "quality": quality, "kind": kind}
    columns = {
        name: _column(name, values)
        for name, values in given.items()
        if values is not None or name in ("x", "y", "angle")
    }
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise InputError(f"minutiae arrays differ in length: {lengths}")

    degrees = np.fmod(columns["angle"], 360)
    words = (_round(degrees * STEPS_PER_DEGREE) % (360 * STEPS_PER_DEGREE)) << ANGLE.shift
    for name, field in (("x", X), ("y", Y)):
        _require_within(name, columns[name], -MAX_COORDINATE, MAX_COORDINATE)
        words |= (_round(columns[name] * STEPS_PER_PIXEL) + _ORIGIN) << field.shift
    if quality is not None:
        words |= _quality_steps(columns["quality"]) << QUALITY.shift
    if kind is not None:
        if not np.equal.outer((0, 1, 2), columns["kind"]).any(axis=0).all():
            raise InputError("kind must be 0 (unknown), 1 (ending) or 2 (bifurcation)")
        words |= columns["kind"].astype(np.int64) << KIND.shift
    return words.view(np.uint64)


def _column(name: str, values: ArrayLike | None) -> NDArray[np.float64]:
    try:
        column = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a flat array of numbers") from error
    if column.ndim != 1:
        raise InputError(f"{name} must be a flat array of numbers, not of shape {column.shape}")
    if not np.isfinite(column).all():
        position = np.flatnonzero(~np.isfinite(column))[0]
        raise InputError(f"{name}[{position}] is {column[position]}; values must be finite")
    return column


def _quality_steps(quality: NDArray[np.float64]) -> NDArray[np.int64]:
    _require_within("quality", quality, 0, 100)
    if quality.max(initial=0) <= 1 and (quality % 1).any():
        raise InputError(FRACTIONAL_QUALITY)
    return _round(quality)


def _require_within(name: str, column: NDArray[np.float64], low: int, high: int) -> None:
    outside = (column < low) | (column > high)
    if outside.any():
        raise InputError(f"{name} must be from {low} to {high}, not {column[outside][0]:g}")


def _round(values: NDArray[np.float64]) -> NDArray[np.int64]:
    # Halves round up, not to even, so that a translation moves every minutia alike.
    return np.floor(values + 0.5).astype(np.int64)
