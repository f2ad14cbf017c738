"""The formats that can be read and written, and telling them apart by content."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..base.errors import InputError
from ..tables import text
from ..tables.layout import delimiter_of, header_in
from ..templates.template_set import TemplateSet
from . import (
    ansi_nist,
    finger_image_record,
    fingernet_mnt,
    fmr,
    fmr_layouts,
    mcc_text,
    mindtct_min,
    minutiae_csv,
    packed,
    sourceafis,
    unsupported,
    xyt,
)
from .pictures import Picture
from .reading import Reader, file_by_file, one_each
from .wrapping import unwrap
from .xyt_conventions import M1, NATIVE, TOP_LEFT

HEAD_BYTES = 1 << 14
"""How much of a file `recognise` needs."""


class Family(NamedTuple):
    """Formats that share a reader. Those of images have none, since they need an extractor."""

    what: str
    read: Reader | None = None
    max_bytes: int = 1 << 20
    binary: bool = False
    """Whether it may come wrapped in base64 or hexadecimal text."""
    deferred: bool = False
    """Whether a file is too large to keep in memory until its turn, and is opened again."""
    pictures: Callable[[bytes], list[Picture]] | None = None
    """Lists the images in a file."""


_images = partial(Family, max_bytes=128 << 20, binary=True, deferred=True)

RECORD = Family("an ISO or ANSI record", fmr.read, 32 << 20, binary=True)
XYT = Family("an .xyt file", xyt.read)
MIN = Family("a .min file", one_each("min", mindtct_min.parse))
MNT = Family(fingernet_mnt.WHAT, one_each("mnt", fingernet_mnt.parse))
MCC = Family(mcc_text.WHAT, one_each("mcc", mcc_text.parse))
SOURCEAFIS = Family("a SourceAFIS template", one_each("sourceafis", sourceafis.parse), binary=True)
TABLE = Family("a CSV table", file_by_file(minutiae_csv.parse), minutiae_csv.MAX_BYTES)
PACKED = Family("a packed file", file_by_file(packed.parse), 1 << 60, binary=True, deferred=True)
IMAGE = _images("an image", pictures=lambda _: [Picture()])
IMAGE_RECORD = _images("a finger image record", pictures=finger_image_record.pictures)
NIST_IMAGES = _images("an ANSI/NIST-ITL transaction of images", pictures=ansi_nist.pictures)
NIST_MINUTIAE = NIST_IMAGES._replace(
    what="an ANSI/NIST-ITL transaction of minutiae", read=file_by_file(ansi_nist.parse)
)

FAMILIES = {
    **dict.fromkeys(("iso2005", "iso2011", "ansi2004", "ansi2009"), RECORD),
    fmr.ANSI_WITH_ISO_ANGLES: RECORD,
    "iso-compact": Family("a card", one_each("iso-compact", fmr.parse_compact_card), binary=True),
    "iso-normal": Family("a card", one_each("iso-normal", fmr.parse_normal_card), binary=True),
    **dict.fromkeys((NATIVE, M1, TOP_LEFT), XYT),
    "min": MIN,
    "mnt": MNT,
    "mcc": MCC,
    ansi_nist.MINUTIAE_FORMAT: NIST_MINUTIAE,
    "sourceafis": SOURCEAFIS,
    "csv": TABLE,
    "packed": PACKED,
    "image": IMAGE,
    "iso19794-4": IMAGE_RECORD,
    "ansi-nist-image": NIST_IMAGES,
}
Encoder = Callable[[TemplateSet], list[bytes]]
ENCODERS: dict[str, Encoder] = {
    "iso2005": partial(fmr.encode, ansi=False),
    "ansi2004": partial(fmr.encode, ansi=True),
    "xyt": xyt.encode,
}
"""The formats that are written with a file for each template, and below, their suffixes."""
SUFFIXES = {"iso2005": ".iso", "ansi2004": ".ansi", "xyt": ".xyt"}
SET_WRITERS = {"csv": minutiae_csv.write, "packed": packed.write}
"""The formats that are written with a whole set to one binary stream."""
CARDS = ("iso-compact", "iso-normal")
"""Formats without a header, whose first bytes may be anything."""
_ALIASES = {"iso": "iso2005", "ansi": "ansi2004"}

_MAGIC = (
    (re.compile(re.escape(fmr_layouts.MAGIC)), RECORD),
    (re.compile(re.escape(packed.MAGIC)), PACKED),
    (finger_image_record.MAGIC, IMAGE_RECORD),
    (ansi_nist.MAGIC_WITH_MINUTIAE, NIST_MINUTIAE),
    (ansi_nist.MAGIC, NIST_IMAGES),
    # TIFF, PNG, JPEG, JPEG 2000 boxed and bare, WSQ, BMP, PGM.
    (
        re.compile(
            rb"II[*+]\0|MM\0[*+]|\x89PNG|\xff\xd8\xff|\0\0\0\x0cjP  |\xff\x4f\xff\x51"
            rb"|\xff\xa0\xff|BM.{4}\0{4}|P[1-6]\s",
            re.DOTALL,
        ),
        IMAGE,
    ),
)
_SOURCEAFIS_KEYS = re.compile(rb'positionsX|"minutiae"\s*:\s*\[\s*(\]|{[^}]*"direction")')
_NUMERIC_LINE = re.compile(r"^[ \t]*([-+]?[\d.]+[ \t,;]+){2}[-+]?\d", re.MULTILINE)
_PLAIN_XYT = re.compile(rb"(?:\d+ \d+ \+?\d+(?: \d+)?\r?\n){2}")


def canonical(format: str | None) -> str | None:
    """Return the name of a format as `FAMILIES` spells it."""
    if format is None:
        return None
    spelled = str(format).lower().lstrip(".").replace("_", "-")
    name = _ALIASES.get(spelled, spelled)
    if name not in FAMILIES:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FAMILIES)}")
    return name


def name_of(family: Family) -> str:
    """Return the first format of a family."""
    return next(name for name, own in FAMILIES.items() if own is family)


def for_images(family: Family | None) -> Family | None:
    """Return the family that reads the images of such a file, if it may hold any."""
    if family is NIST_MINUTIAE:
        return NIST_IMAGES
    return family if family and family.pictures else None


def declared(head: bytes, suffix: str = "") -> Family | None:
    """Return the family that a file declares by its magic bytes or header, if it does."""
    for magic, evident in _MAGIC:
        if magic.match(head):
            return evident
    if suffix == ".xyt" and _PLAIN_XYT.match(head):
        return None  # The commonest file by far needs no closer look.
    inner = unwrap(head)
    if inner is not head and (family := declared(inner)) and family.binary:
        return family
    if head.startswith(sourceafis.GZIP_MAGIC):
        return SOURCEAFIS if _SOURCEAFIS_KEYS.search(sourceafis.unzip(head)[0]) else None
    if _SOURCEAFIS_KEYS.search(head.replace(b"\0", b"")):
        return SOURCEAFIS
    start = text.preview(head)
    if mindtct_min.COUNT_LINE.search(start):
        return MIN
    if mcc_text.recognises(start):
        return MCC
    return MNT if fingernet_mnt.recognises(start, suffix) else None


def recognise(head: bytes, suffix: str) -> Family | None:
    """Return the family of a file from its first bytes. Only plain text needs the suffix."""
    if family := declared(head, suffix):
        return family
    if suffix == ".xyt" and _PLAIN_XYT.match(head):
        return XYT
    if what := unsupported.never_a_stray(head):
        raise InputError(f"unsupported format: {what}")
    return _plain_text(text.preview(head), suffix)


def _plain_text(start: str, suffix: str) -> Family | None:
    if suffix in (".xyt", ".mnt"):
        return FAMILIES[suffix[1:]]
    if "\0" in start:
        return None
    spreadsheet = suffix in (".csv", ".tsv")
    if (spreadsheet or delimiter_of(start) in (",", ";")) and header_in(start, minutiae_csv.HEADER):
        return TABLE
    lines = [line for line in start.splitlines() if line.strip()]
    if 2 * sum(map(bool, map(_NUMERIC_LINE.match, lines))) > len(lines):
        return TABLE if spreadsheet else XYT
    return None
