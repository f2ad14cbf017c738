"""Finger image records ("FIR"): ISO 19794-4 of 2005 and 2011, and ANSI INCITS 381."""

import re
from struct import Struct
from struct import error as StructError

from ..base.errors import InputError
from .fmr_layouts import view_2011
from .pictures import Picture, dpi_of

MAGIC = re.compile(b"FIR\0")

# Scale unit, the image's resolution across and down, bits a pixel, compression.
_ISO_2005 = Struct(">19x B 4x HH B B 2x")
_ANSI_381 = Struct(">23x B 4x HH B B 2x")
_RECORD_LENGTH_2005 = slice(8, 14)
# Length of the view, finger position, width, height.
_VIEW_2005 = Struct(">I B 4x HH x")

# Number of views, whether they carry certificates.
_ISO_2011 = Struct(">12x H B x")
# Finger position, the five fields of the 2005 header, width, height, bytes of the image.
_VIEW_2011 = Struct(">B x B 4x HH B B x HH I")

# The second packs pixels bit to bit, which at 8 bits changes nothing.
_UNCOMPRESSED = (0, 1)


def pictures(data: bytes) -> list[Picture]:
    """Return the image of each view."""
    version = data[4:7]
    if version not in (b"010", b"020"):
        raise InputError(f"a finger image record of unknown version {version.decode('latin1')!r}")
    try:
        found = _views_2011(data) if version == b"020" else _views_2005(data)
    except StructError:
        found = []
    if not found:
        raise InputError("truncated or damaged finger image record")
    return found


def _views_2005(data: bytes) -> list[Picture]:
    """Both standards say "010". Only under the right header do the views fill the record."""
    end = int.from_bytes(data[_RECORD_LENGTH_2005])
    for header in (_ISO_2005, _ANSI_381):
        unit, across, down, bits, compression = header.unpack_from(data)
        raw_bits = bits if compression in _UNCOMPRESSED else None
        at, found = header.size, []
        while at + _VIEW_2005.size < end <= len(data):
            length, position, width, height = _VIEW_2005.unpack_from(data, at)
            if length <= _VIEW_2005.size:
                break
            span, at = slice(at + _VIEW_2005.size, at + length), at + length
            found.append(
                Picture(span, (width, height), raw_bits, dpi_of(unit, across, down), position)
            )
        if at == end:
            return found
    return []


def _views_2011(data: bytes) -> list[Picture]:
    count, certified = _ISO_2011.unpack_from(data)
    start, found = _ISO_2011.size, []
    for _ in range(count):
        length, at = view_2011(data, start, certified)
        position, *scale, bits, compression, width, height, size = _VIEW_2011.unpack_from(data, at)
        span = slice(at + _VIEW_2011.size, at + _VIEW_2011.size + size)
        start += length
        if span.stop > min(start, len(data)):
            return []
        raw_bits = bits if compression in _UNCOMPRESSED else None
        found.append(Picture(span, (width, height), raw_bits, dpi_of(*scale), position))
    return found
