"""Reading and writing ISO 19794-2 and ANSI 378 records, and reading ISO's card forms."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError, all_at_once
from ..templates import records
from ..templates.template import Template
from ..templates.template_set import Columns, TemplateSet, offsets_of
from . import card_tags
from . import fmr_layouts as layouts
from .pictures import CM_PER_INCH, nominal_dpi
from .reading import (
    PLAUSIBLE_DPI,
    STANDARD_DPI,
    Batch,
    Content,
    File,
    Reading,
    implausible_resolution,
    join,
)
from .writing import Minutiae

ANSI_WITH_ISO_ANGLES = "ansi-iso-angles"

_MINUTIA = np.dtype([("x", ">u2"), ("y", ">u2"), ("angle", "u1"), ("quality", "u1")])
_COORDINATE_BITS = 14
_MAX_COORDINATE = (1 << _COORDINATE_BITS) - 1
_MAX_COUNT = 255
_MULTI_FINGER_CODES = frozenset([*range(13, 16), *range(20, 87)])
"""Slaps, palms and soles. Writers use higher codes, such as 255, for an unknown finger."""
_RESERVED_KIND = 3
_NOT_REPORTED = 254
_TEXT = re.compile(rb"[ -~\t\r\n]{12,}")
_ISO_TURN, _ANSI_TURN = 256, 180
# ANSI 378 forbids a product owner of 0. IBIA registers this one for "vendor unknown".
_UNKNOWN_VENDOR = b"\x01\x03"
# Small enough for the temporaries to stay in cache.
_FILES_AT_ONCE = 256


def read(files: Sequence[File], reading: Reading) -> Batch:
    """Read every view of every record."""
    chunks = (files[at : at + _FILES_AT_ONCE] for at in range(0, len(files), _FILES_AT_ONCE))
    return join([_read_some(chunk, reading) for chunk in chunks])


def _read_some(files: Sequence[File], reading: Reading) -> Batch:
    return all_at_once(lambda part: _batch(files[part], reading), (file.path for file in files))


def _batch(files: Sequence[File], reading: Reading) -> Batch:
    contents, blocks, paths = [], [], []
    geometry: list[int] = []
    for file in files:
        format, _, _, views = _checked(file, reading)
        ansi = format.startswith("ansi") and reading.format != ANSI_WITH_ISO_ANGLES
        if any(view.position in _MULTI_FINGER_CODES for view in views):
            indices = reading.select_single_fingers(file.path, [view.position for view in views])
            views = [views[index] for index in indices]
        positions = []
        for position, width, height, across, down, minutiae in views:
            x_dpi, y_dpi = reading.dpi or _dpi(across), reading.dpi or _dpi(down)
            geometry += width, height, x_dpi, y_dpi, _ANSI_TURN if ansi else _ISO_TURN
            blocks.append(minutiae)
            paths.append(file.path)
            positions.append(position)
        contents.append(Content.of_views(format, file, positions))
    return Batch(_decode(blocks, np.reshape(geometry, (-1, 5)), paths, reading), contents)


def _checked(file: File, reading: Reading) -> layouts.Record:
    record = layouts.parse(file.data)
    if reading.format not in (None, record.format, ANSI_WITH_ISO_ANGLES):
        raise InputError(f"is an {record.format} record, not {reading.format}")
    if file.data[4:7] == b"020":
        reading.note(file.path, 'the version reads "020" where the standard has " 20"')
    if record.walked != record.declared or record.walked > len(file.data):
        reading.note(file.path, "a length field is off by a few bytes; the minutiae are whole")
    rest = file.data[max(record.walked, record.declared) :].strip(b"\0\r\n")
    if layouts.MAGIC in rest:
        raise InputError("holds several records end to end; save each in a file of its own")
    if rest:
        reading.note(file.path, "bytes after the end of the record were ignored")
    return record


@cache
def _dpi(per_cm: int) -> int:
    dpi = nominal_dpi(per_cm)
    if dpi not in PLAUSIBLE_DPI:
        raise implausible_resolution(f"{per_cm} px/cm ({dpi} dpi)")
    return dpi


def _decode(
    blocks: list[bytes], geometry: NDArray[np.int64], paths: list[str], reading: Reading
) -> Columns:
    width, height, x_dpi, y_dpi, turn = geometry.T
    counts = [len(block) // _MINUTIA.itemsize for block in blocks]
    owner = np.repeat(np.arange(len(blocks)), counts)
    minutiae = np.frombuffer(b"".join(blocks), _MINUTIA)
    kind = minutiae["x"] >> _COORDINATE_BITS
    # Pixels that are not square are made so by shrinking their finer side.
    dpi = np.minimum(x_dpi, y_dpi)
    x = (minutiae["x"] & _MAX_COORDINATE) * (dpi / x_dpi)[owner]
    y = (minutiae["y"] & _MAX_COORDINATE) * (dpi / y_dpi)[owner]
    if (kind == _RESERVED_KIND).any():
        raise InputError("damaged record: a minutia has the reserved type 3")
    # An ANSI writer that rounds 359 degrees up stores 180.
    if (minutiae["angle"] > turn[owner]).any():
        raise InputError(
            "an ANSI record with angles above 179, which are probably in ISO's unit; if so, "
            f"pass --format {ANSI_WITH_ISO_ANGLES} (format='{ANSI_WITH_ISO_ANGLES}')"
        )

    quality = np.where(minutiae["quality"] >= _NOT_REPORTED, 0, minutiae["quality"])
    for view in np.unique(owner[quality > 100]).tolist():
        reading.note(paths[view], "qualities above 100 were taken to run to 255, and rescaled")
        quality[owner == view] = np.rint(minutiae["quality"][owner == view] * (100 / 255))
    sizes = np.ceil([width * dpi / x_dpi, height * dpi / y_dpi]) * (np.minimum(width, height) > 0)
    return Columns(
        records.encode(x, y, minutiae["angle"] * (360 / turn)[owner], quality, kind),
        offsets_of(counts),
        dpi.astype(np.uint16),
        np.ascontiguousarray(sizes.T, np.uint16),
    )


def parse_compact_card(data: bytes, _: Reading) -> Template:
    """Read three bytes a minutia: x and y in 0.1 mm, then two bits of type and six of angle."""
    x, y, packed = _card_rows(data, 3, kind_at=2).T
    return _card_template(x / 10, y / 10, (packed & 63) * (360 / 64), packed >> 6)


def parse_normal_card(data: bytes, _: Reading) -> Template:
    """Read five bytes a minutia, as in a record but with coordinates in 0.01 mm."""
    rows = _card_rows(data, 5, kind_at=0)
    x, y = (rows[:, 0:4:2] << 8 | rows[:, 1:4:2]).T & _MAX_COORDINATE
    return _card_template(x / 100, y / 100, rows[:, 4] * (360 / _ISO_TURN), rows[:, 0] >> 6)


def _card_rows(data: bytes, size: int, kind_at: int) -> NDArray[np.int64]:
    if data.startswith(layouts.MAGIC):
        raise InputError("is a full ISO or ANSI record, not a card record; leave the format out")
    if _TEXT.fullmatch(data):
        raise InputError("is text, not a card record")
    data = card_tags.minutiae_of(data, size, kind_at)
    whole = len(data) - len(data) % size
    if not whole or any(data[whole:]):
        raise InputError(f"truncated card record: {len(data)} bytes, at {size} for each minutia")
    rows = np.frombuffer(data[:whole], np.uint8).reshape(-1, size).astype(np.int64)
    return rows[: -(-len(data.rstrip(b"\0")) // size)]  # Without zero padding.


def _card_template(
    x_mm: NDArray[np.floating],
    y_mm: NDArray[np.floating],
    angle: NDArray[np.floating],
    kind: NDArray[np.int64],
) -> Template:
    if (kind == _RESERVED_KIND).any():
        raise InputError("is damaged or no card record: a minutia has the reserved type 3")
    pixels_per_mm = STANDARD_DPI / (10 * CM_PER_INCH)
    return Template(x_mm * pixels_per_mm, y_mm * pixels_per_mm, angle, kind=kind)


def encode(templates: TemplateSet, *, ansi: bool) -> list[bytes]:
    """Return an ISO 2005 or ANSI 2004 record of one view for each template."""
    words, offsets, dpi, _ = templates.columns
    counts = templates.counts
    if counts.max() > _MAX_COUNT:
        raise InputError(
            f"{counts.max():,} minutiae, but ISO and ANSI records hold at most {_MAX_COUNT}; "
            "use the packed or csv format"
        )
    # A resolution that `read` would distrust is brought to the standard one.
    as_read = np.rint(np.rint(dpi / CM_PER_INCH) * CM_PER_INCH)
    plausible = (as_read >= PLAUSIBLE_DPI.start) & (as_read < PLAUSIBLE_DPI.stop)
    written_dpi = np.where(plausible, dpi, STANDARD_DPI)
    scaled = Minutiae.of(templates, written_dpi)
    x, y = scaled.from_zero(scaled.x), scaled.from_zero(scaled.y)
    extent = np.column_stack([scaled.largest(x), scaled.largest(y)]) + 1
    if extent.max() > _MAX_COORDINATE + 1:
        raise InputError(f"ISO and ANSI records hold coordinates up to {_MAX_COORDINATE:,} px")

    turn, header = (_ANSI_TURN, layouts.ANSI_2004) if ansi else (_ISO_TURN, layouts.ISO_2005)
    minutiae = np.empty(len(words), _MINUTIA)
    minutiae["x"] = records.KIND.of(words) << _COORDINATE_BITS | x
    minutiae["y"] = y
    minutiae["angle"] = np.rint(scaled.angle * (turn / 360)) % turn
    minutiae["quality"] = records.QUALITY.of(words)
    sizes = np.maximum(scaled.sizes, extent).clip(max=0xFFFF)
    resolutions = np.rint(written_dpi / CM_PER_INCH).astype(np.int64)
    encoded = []
    positions = templates.positions or np.zeros_like(counts)
    rows = np.c_[offsets[:-1], counts, sizes, resolutions, positions].tolist()
    for start, count, width, height, per_cm, position in rows:
        view = (
            layouts.VIEW_2004.pack(position, count)
            + minutiae[start : start + count].tobytes()
            + bytes(2)
        )
        fields = header.pack(header.size + len(view), width, height, per_cm, per_cm, 1)
        if ansi:
            fields = fields[:10] + _UNKNOWN_VENDOR + fields[12:]
        encoded.append(layouts.MAGIC + b" 20\0" + fields[8:] + view)
    return encoded
