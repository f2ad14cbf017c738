"""Where the images in a file lie, and what the file says of them, before any is decoded."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import InputError
from ..templates.identities import POSITIONS

CM_PER_INCH = 2.54
# The position codes that ISO 19794 and ANSI/NIST-ITL share.
_FINGER_OF = {code: code for code in POSITIONS} | {11: 1, 12: 6}
"""11 and 12 are the thumbs, pressed flat."""
_THUMBS = (1, 6)
_SLAPS = {13: "the right four fingers", 14: "the left four fingers", 15: "both thumbs"}
_SLAPS |= dict.fromkeys(range(40, 55), "several fingers")
_LAST_FINGER_CODE = 19


class Picture(NamedTuple):
    """One image in a file. By default, the whole of the file."""

    span: slice = slice(None)
    size: tuple[int, int] | None = None
    """Width and height in pixels."""
    raw_bits: int | None = None
    """Bits a pixel, if the pixels are not compressed."""
    dpi: tuple[int, int] | None = None
    """Across and down."""
    position: int = 0
    """As the file codes it."""
    is_mirrored: bool = False
    """Whether the file says that left and right are exchanged."""


def finger_of(position: int) -> int:
    """Return the finger, 0 to 10, of a position code."""
    return _FINGER_OF.get(position, 0)


def dpi_of(unit: int, across: int, down: int) -> tuple[int, int] | None:
    """Convert a resolution whose unit is 1 for inches or 2 for centimetres."""
    if unit not in (1, 2) or not (across and down):
        return None
    return (across, down) if unit == 1 else (nominal_dpi(across), nominal_dpi(down))


def nominal_dpi(per_cm: float) -> int:
    """Convert pixels a centimetre to dpi, preferring the round figure that gives them."""
    dpi = round(per_cm * CM_PER_INCH)
    nominal = round(dpi, -1)
    return nominal if nominal % 50 == 0 and round(nominal / CM_PER_INCH) == round(per_cm) else dpi


def find_single_fingers(positions: Sequence[int]) -> list[int]:
    """Return the indices of the position codes that are neither slaps nor palms.

    Raises:
        InputError: There is a slap or a palm, and no finger other than a thumb.
    """
    descriptions = list(map(_more_than_a_finger, positions))
    indices = [index for index, description in enumerate(descriptions) if description is None]
    if any(descriptions) and all(finger_of(positions[index]) in _THUMBS for index in indices):
        what = next(filter(None, descriptions))
        raise InputError(f"holds {what}; ridgematch needs a sample of each finger alone")
    return indices


def _more_than_a_finger(position: int) -> str | None:
    if position in _SLAPS:
        return f"a slap of {_SLAPS[position]} (position {position})"
    return f"a palm or a sole (position {position})" if position > _LAST_FINGER_CODE else None
