"""The byte layouts of ISO 19794-2 and ANSI 378 finger minutiae records ("FMR")."""

from collections.abc import Callable
from functools import partial
from struct import Struct
from struct import error as StructError
from typing import NamedTuple

from ..base.errors import InputError

MAGIC = b"FMR\0"

# Headers give: record length, width, height, x and y resolution, number of views.
ISO_2005 = Struct(">8x I 2x HHHH B x")
ANSI_2004 = Struct(">8x H 6x HHHH B x")
_ANSI_2004_LONG = Struct(">10x I 6x HHHH B x")
# Finger position, number of minutiae.
VIEW_2004 = Struct(">B 2x B")

# Record length, number of views.
_ANSI_2009 = Struct(">8x I 7x B x")
_ANSI_2007_DRAFT = Struct(">8x I 6x B x")
# Finger position, width, height, x and y resolution, number of minutiae.
_VIEW_2009 = Struct(">B 7x HHHH B")

# Record length, number of views, whether views carry certificates.
_ISO_2011 = Struct(">8x I H B")
# Length of the view, number of quality blocks.
_CAPTURE_2011 = Struct(">I 14x B")
# Finger position, x and y resolution, width, height, minutia size (high nibble), their number.
_VIEW_2011 = Struct(">B x HH x HH B B")
_QUALITY_BLOCK_BYTES, _CERTIFICATE_BYTES = 5, 3

_U8, _U16 = Struct(">B"), Struct(">H")
MINUTIA_BYTES = 6
# Real writers, and the standards' own examples, miscount a record by a byte or two.
_SLACK_BYTES = 4
_NBIS_PY_HEADER_BYTES = 26


class View(NamedTuple):
    """One impression. Resolutions are in pixels a centimetre."""

    position: int
    width: int
    height: int
    x_resolution: int
    y_resolution: int
    minutiae: bytes
    """Six bytes each; a zero quality is added to the five-byte form."""


class Record(NamedTuple):
    """A record as one layout sees it."""

    format: str
    declared: int
    walked: int
    views: list[View]


def _minutiae(data: bytes, at: int, count: int, size: int = MINUTIA_BYTES) -> tuple[bytes, int]:
    """Return the minutiae at an offset, and the offset after the extension area that follows."""
    end = at + count * size
    (extension,) = _U16.unpack_from(data, end)
    minutiae = data[at:end]
    if size != MINUTIA_BYTES:
        minutiae = b"".join(data[start : start + size] + b"\0" for start in range(at, end, size))
    return minutiae, end + _U16.size + extension


def _walk_2004(format: str, header: Struct, data: bytes) -> Record:
    declared, width, height, x_resolution, y_resolution, count = header.unpack_from(data)
    at, views = header.size, []
    for _ in range(count):
        position, minutia_count = VIEW_2004.unpack_from(data, at)
        minutiae, at = _minutiae(data, at + VIEW_2004.size, minutia_count)
        views.append(View(position, width, height, x_resolution, y_resolution, minutiae))
    return Record(format, declared, at, views)


def _walk_2009(header: Struct, data: bytes) -> Record:
    declared, count = header.unpack_from(data)
    at, views = header.size, []
    for _ in range(count):
        position, width, height, x_ppcm, y_ppcm, minutia_count = _VIEW_2009.unpack_from(data, at)
        minutiae, at = _minutiae(data, at + _VIEW_2009.size, minutia_count)
        views.append(View(position, width, height, x_ppcm, y_ppcm, minutiae))
    return Record("ansi2009", declared, at, views)


def view_2011(data: bytes, start: int, certified: int) -> tuple[int, int]:
    """Return a view's length, and the offset after the blocks that ISO 19794-2 and -4 share."""
    length, qualities = _CAPTURE_2011.unpack_from(data, start)
    at = start + _CAPTURE_2011.size + qualities * _QUALITY_BLOCK_BYTES
    if certified:
        at += _U8.size + _U8.unpack_from(data, at)[0] * _CERTIFICATE_BYTES
    return length, at


def _walk_2011(data: bytes) -> Record:
    declared, count, certified = _ISO_2011.unpack_from(data)
    at, views = _ISO_2011.size, []
    for _ in range(count):
        start = at
        length, at = view_2011(data, start, certified)
        position, x_ppcm, y_ppcm, width, height, form, number = _VIEW_2011.unpack_from(data, at)
        if form >> 4 not in (5, MINUTIA_BYTES):
            raise StructError
        minutiae, at = _minutiae(data, at + _VIEW_2011.size, number, form >> 4)
        if abs(at - start - length) > _SLACK_BYTES:
            raise StructError
        views.append(View(position, width, height, x_ppcm, y_ppcm, minutiae))
    return Record("iso2011", declared, at, views)


_WALKS_2004 = (
    partial(_walk_2004, "iso2005", ISO_2005),
    partial(_walk_2004, "ansi2004", ANSI_2004),
    partial(_walk_2004, "ansi2004", _ANSI_2004_LONG),
)
_WALKS: dict[bytes, tuple[Callable[[bytes], Record], ...]] = {
    b" 20\0": _WALKS_2004,
    b"020\0": _WALKS_2004,
    b"030\0": (_walk_2011, partial(_walk_2009, _ANSI_2009), partial(_walk_2009, _ANSI_2007_DRAFT)),
    b"035\0": (partial(_walk_2009, _ANSI_2009),),
}


def parse(data: bytes) -> Record:
    """Walk a record under each layout of its version, and return the one that fits its length.

    ISO and ANSI share version numbers, so nothing else tells them apart.
    """
    if not data.startswith(MAGIC):
        raise InputError("is not an ISO or ANSI minutiae record: it does not start with FMR")
    if len(data) < _ISO_2011.size:
        raise InputError(f"truncated record: only {len(data)} bytes")
    version = data[4:8]
    if version not in _WALKS:
        raise InputError(f"unsupported version {version!r} of an ISO or ANSI minutiae record")
    near, empty = None, False
    for walk in _WALKS[version]:
        try:
            record = walk(data)
        except StructError:
            continue
        gap = abs(record.walked - record.declared)
        if gap > _SLACK_BYTES or record.declared > len(data):
            continue
        if not record.views:
            empty = True
        elif gap == 0:
            return record
        else:
            near = near or record
    if near is None:
        raise InputError(_fault(data, empty))
    return near


def _fault(data: bytes, empty: bool) -> str:
    short = _U16.unpack_from(data, 8)[0] if data[4:8] in (b" 20\0", b"020\0") else 0
    declared = short if short >= ANSI_2004.size else int.from_bytes(data[8:12])
    if declared > len(data):
        return f"truncated record: it declares {declared:,} bytes but has {len(data):,}"
    blank = len(data) >= _NBIS_PY_HEADER_BYTES and not any(data[18:25])
    if blank and declared == _NBIS_PY_HEADER_BYTES + MINUTIA_BYTES * data[25] and data[25]:
        return "unsupported format: nbis-py's private layout under an ISO header; export .xyt"
    if empty or (not short and data[4:8] == b" 20\0" and data[22:23] == b"\0"):
        return "the record has no views (no finger is stored in it)"
    return f"damaged or truncated record: its views do not fill the {declared:,} bytes it declares"
