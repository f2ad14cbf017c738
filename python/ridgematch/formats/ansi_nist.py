"""ANSI/NIST-ITL transactions: the images of Types 4 and 14, and the minutiae of Type 9."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from struct import Struct
from struct import error as StructError
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError
from ..templates.template import Template
from ..templates.template_set import TemplateSet
from .pictures import Picture, dpi_of, nominal_dpi
from .reading import (
    PLAUSIBLE_DPI,
    STANDARD_DPI,
    Batch,
    Content,
    File,
    Reading,
    implausible_resolution,
)

MAGIC = re.compile(rb"1\.0*1:\d+\x1d")
MAGIC_WITH_MINUTIAE = re.compile(MAGIC.pattern + rb"(?:[^\x1d]*\x1d)?1\.0*3:[^\x1d]*\x1e0*9\x1f")
"""The third field is the table of contents."""
MINUTIAE_FORMAT = "ansi-nist-minutiae"

_FIELD, _SUBFIELD, _ITEM = b"\x1d", b"\x1e", b"\x1f"
_LENGTH = re.compile(rb"(\d+)\.0*1:(\d+)")
_BINARY_TYPES = range(3, 9)
# Image designation, first finger position, width, height, compression.
_TYPE_4 = Struct(">4x B x B 6x HH B")
_END_JOINT_OR_TIP = 19
_UNITS_PER_INCH = 2540
"""Minutiae are placed in hundredths of a millimetre."""
_WORST_LEGACY_QUALITY = 63


class _Record(NamedTuple):
    type: int
    fields: dict[int, bytes]
    """Empty for a binary record."""
    body: slice
    """The whole of a binary record, or the image of a tagged one."""

    def rows(self, field: int) -> list[list[bytes]]:
        """Split a field into subfields, and those into items."""
        return [row.split(_ITEM) for row in self.fields.get(field, b"").split(_SUBFIELD) if row]

    def number(self, field: int) -> int:
        """Return the first item of a field, or 0 if it is absent."""
        return int(self.rows(field)[0][0] or 0) if self.fields.get(field) else 0


def pictures(data: bytes) -> list[Picture]:
    """Return the images of Types 4 and 14."""
    with _parsing():
        records = list(_records(data))
        mirrored = {record.number(2) for record in records if _is_mirrored(record)}
        found = [
            picture._replace(is_mirrored=designation in mirrored)
            for designation, picture in _designated_pictures(records, data)
        ]
    if not found:
        types = ", ".join(map(str, sorted({record.type for record in records})))
        raise InputError(
            f"an ANSI/NIST-ITL transaction with no Type-4 or Type-14 image, only Types {types}"
        )
    return found


def parse(file: File, reading: Reading) -> Batch:
    """Read the minutiae of every Type-9 record."""
    data = file.content()
    with _parsing():
        records = list(_records(data))
        designated_images = list(_designated_pictures(records, data))
        images = dict(designated_images)
        nines = [record for record in records if record.type == 9]
        found = [_minutiae(nine, images.get(nine.number(2)), reading) for nine in nines]
        designations = {nine.number(2) for nine in nines}
    if not found:
        raise InputError("an ANSI/NIST-ITL transaction with no Type-9 minutiae")
    codes = [position for _, position in found]
    if reading.format is None:
        for designation, image in designated_images:
            if designation not in designations or image is not images[designation]:
                codes.append(image.position)
    indices = reading.select_single_fingers(file.path, codes)
    if image_count := sum(index >= len(found) for index in indices):
        raise InputError(
            f"{image_count} of its finger images have no Type-9 minutiae; choose with --format "
            f"(format=): 'image' extracts all the images, and '{MINUTIAE_FORMAT}' reads only Type 9"
        )
    templates, positions = zip(*(found[index] for index in indices), strict=True)
    content = Content.of_views(MINUTIAE_FORMAT, file, positions)
    return Batch(TemplateSet(templates).columns, [content])


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError, StructError) as error:
        raise InputError(
            "damaged ANSI/NIST-ITL transaction: a field is missing or malformed"
        ) from error


def _records(data: bytes) -> Iterator[_Record]:
    """Walk by lengths, because images hold any bytes. The first record lists the others."""
    first, at = _record(data, 0, 1)
    yield first
    for kind, *_ in first.rows(3)[1:]:
        record, at = _record(data, at, int(kind))
        yield record


def _record(data: bytes, start: int, kind: int) -> tuple[_Record, int]:
    """Return the record at an offset, and the offset of the next."""
    if kind in _BINARY_TYPES:
        length = int.from_bytes(data[start : start + 4])
    else:
        tag = _LENGTH.match(data, start)
        length = int(tag[2]) if tag and int(tag[1]) == kind else 0
    end = start + length
    if not start < end <= len(data):
        raise InputError(
            f"truncated or damaged ANSI/NIST-ITL transaction, at its Type-{kind} record"
        )
    if kind in _BINARY_TYPES:
        return _Record(kind, {}, slice(start, end)), end
    # The last byte of a tagged record is a separator.
    image_tag = b"%b%d.999:" % (_FIELD, kind)
    image_at = data.find(image_tag, start, end)
    text_end, image_start = (
        (image_at, image_at + len(image_tag)) if image_at > 0 else (end - 1, end)
    )
    tagged = (field.partition(b":") for field in data[start:text_end].split(_FIELD))
    fields = {int(name.partition(b".")[2]): value for name, _, value in tagged}
    return _Record(kind, fields, slice(image_start, end - 1)), end


def _designated_pictures(records: list[_Record], data: bytes) -> Iterator[tuple[int, Picture]]:
    """Yield each image with the number that ties it to its minutiae."""
    for record in records:
        if record.type == 4:
            designation, position, width, height, compression = _TYPE_4.unpack(
                data[record.body][: _TYPE_4.size]
            )
            # Field 12 is the resolution as transmitted, in pixels a millimetre.
            per_mm = float(records[0].fields.get(12) or 0)
            dpi = nominal_dpi(10 * per_mm) if per_mm else STANDARD_DPI
            span = slice(record.body.start + _TYPE_4.size, record.body.stop)
            raw_bits = None if compression else 8
            yield designation, Picture(span, (width, height), raw_bits, (dpi, dpi), position)
        elif record.type == 14 and record.body.start < record.body.stop:
            designation, width, height, *scale = map(record.number, (2, 6, 7, 8, 9, 10))
            raw_bits = record.number(12) if record.fields[11] == b"NONE" else None
            position = record.number(14 if record.number(13) == _END_JOINT_OR_TIP else 13)
            yield (
                designation,
                Picture(record.body, (width, height), raw_bits, dpi_of(*scale), position),
            )


def _minutiae(record: _Record, image: Picture | None, reading: Reading) -> tuple[Template, int]:
    """Return a Type-9 record's template, and its position code or else that of its image."""
    image_position = image.position if image else 0
    is_mirrored = _is_mirrored(record)  # Only the extended fields define a reversal.
    if 137 in record.fields and not is_mirrored:
        return _incits_378(record, reading), record.number(134) or image_position
    if 300 in record.fields or is_mirrored:
        return _extended(record), record.number(302) or image_position
    if 10 in record.fields:
        return _legacy(record, image), record.number(6) or image_position
    raise InputError(
        "its Type-9 minutiae are in a vendor's own fields, not the legacy, INCITS 378 or extended "
        "ones" + "; --format image (format='image') extracts from its images" * (image is not None)
    )


def _incits_378(record: _Record, reading: Reading) -> Template:
    """Pixels from the top-left corner, and angles in units of 2 degrees."""
    _, x, y, angle, kind, quality = _columns([row[:6] for row in _counted(record, 137, 136)], 6)
    stated = dpi_of(*map(record.number, (130, 131, 132))) or (0, 0)
    x_dpi, y_dpi = (reading.dpi, reading.dpi) if reading.dpi else stated
    if not reading.dpi and not (x_dpi in PLAUSIBLE_DPI and y_dpi in PLAUSIBLE_DPI):
        raise implausible_resolution(f"{x_dpi} x {y_dpi} dpi")
    width, height = record.number(128), record.number(129) * x_dpi // y_dpi
    size = (width, height) if width and height else None
    return Template(x, y * x_dpi / y_dpi, 2 * angle, quality, kind, x_dpi, size=size)


def _extended(record: _Record) -> Template:
    """From the top-left corner of a region, with directions as in ISO."""
    rows = record.rows(331)
    x, y, angle = _columns([row[:3] for row in rows], 3)
    left, top = (int(offset or 0) for offset in [*record.rows(300)[0], b"", b""][2:4])
    kind = [{b"E": 1, b"B": 2}.get(row[3], 0) for row in rows]
    scale = STANDARD_DPI / _UNITS_PER_INCH
    if _is_mirrored(record):
        region_width = record.number(300)
        x, angle = region_width - x, 180 - angle
    return Template((x + left) * scale, (y + top) * scale, angle, kind=kind)


def _is_mirrored(record: _Record) -> bool:
    """Read field 9.315: L for a print that is laterally reversed, and U for one that may be."""
    code = record.fields.get(315, b"").strip().upper() if record.type == 9 else b""
    if code not in (b"", b"L"):
        raise InputError(
            f"field 9.315 is {code.decode('latin1')!r}, so the print may be laterally reversed; "
            "set the field to L if it is, and remove the field if it is not"
        )
    return code == b"L"


def _legacy(record: _Record, image: Picture | None) -> Template:
    """From the bottom-left corner, with directions opposite to ISO's."""
    rows = [[*row, b"", b""] for row in _counted(record, 12, 10)]
    # Coordinates have four digits each, or five in a palm.
    places = [(row[1][:-3], row[1][-3:], row[2] or b"0") for row in rows]
    x, y, angle, rank = _columns(
        [[xy[: len(xy) // 2], xy[len(xy) // 2 :], *rest] for xy, *rest in places], 4
    )
    # 0 and 1 tell nothing of quality; 2 is the best.
    quality = np.interp(rank, (2, _WORST_LEGACY_QUALITY), (100, 1)) * (rank > 1).any()
    kind = [{b"A": 1, b"B": 2}.get(row[3], 0) for row in rows]
    dpi, size = STANDARD_DPI, None
    if image and image.dpi and image.dpi[0] == image.dpi[1]:
        dpi, size = image.dpi[0], image.size
    x, y = x * dpi / _UNITS_PER_INCH, y * dpi / _UNITS_PER_INCH
    # Without its image the height is unknown, and the largest y stands in.
    height = size[1] if size else y.max(initial=0)
    return Template(x, height - y, angle + 180, np.rint(quality), kind, dpi, size=size)


def _counted(record: _Record, field: int, count_field: int) -> list[list[bytes]]:
    rows, declared = record.rows(field), record.number(count_field)
    if len(rows) != declared:
        raise InputError(f"a Type-9 record declares {declared} minutiae but lists {len(rows)}")
    return rows


def _columns(rows: list[list[bytes]], width: int) -> NDArray[np.int64]:
    return (
        np.array([[int(item) for item in row] for row in rows], np.int64)
        .reshape(len(rows), width)
        .T
    )
