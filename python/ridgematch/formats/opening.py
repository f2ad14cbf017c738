"""Reading files into memory, and sorting templates from strays."""

import os
import stat
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from io import BytesIO, FileIO
from pathlib import Path

from ..base.errors import InputError, naming
from ..base.inputs import register_input
from ..base.progress import progress_bar
from ..tables import text
from . import registry, sources, unsupported
from .reading import File, Reading
from .registry import HEAD_BYTES, Family
from .sources import Entry
from .wrapping import unwrap

Stream = FileIO | BytesIO

_FILES_AT_ONCE = 64
_PIECE_BYTES = 1 << 24


def open_all(entries: Sequence[Entry], reading: Reading) -> tuple[list[File], list[Family]]:
    """Return the files that hold templates or images, and the family of each."""
    files, families, unknown, suffixes = [], [], [], set()
    with progress_bar("Reading", len(entries)) as advance, closing(_streams(entries)) as streams:
        for entry, stream in streams:
            try:
                family, data = _read(entry, stream, reading)
            except (OSError, ValueError):
                with naming(entry.path):
                    raise
            if family is None:
                unknown.append((entry, data))
            else:
                files.append(File(entry.path, entry.name, data))
                families.append(family)
                suffixes.add(entry.suffix)
            advance(1)
    for entry, head in unknown:
        # A file that is named like a template is a damaged one, not a stray.
        expected = (
            sources.IMAGE_SUFFIXES
            if reading.format == "image"
            else sources.TEMPLATE_SUFFIXES | suffixes
        )
        if entry.named or entry.suffix in expected or unsupported.is_unsupported_image(head):
            raise InputError(f"{entry.path}: {_unrecognised(entry, head)}")
        if reading.format != "image" or not registry.declared(head):
            reading.note(entry.path, "passed over: not a template or an image")
    return files, families


def _streams(entries: Sequence[Entry]) -> Generator[tuple[Entry, Stream], None, None]:
    """Open files some at a time and ask for them all at once: three times quicker from disk."""
    for start in range(0, len(entries), _FILES_AT_ONCE):
        opened: list[tuple[Entry, Stream]] = []
        try:
            for entry in entries[start : start + _FILES_AT_ONCE]:
                if entry.data is not None:
                    opened.append((entry, BytesIO(entry.data)))
                    continue
                register_input(entry.path)
                try:
                    stream = FileIO(entry.path)
                    opened.append((entry, stream))
                    if sys.platform == "linux" and not entry.named:
                        os.posix_fadvise(stream.fileno(), 0, HEAD_BYTES, os.POSIX_FADV_WILLNEED)
                except OSError as error:
                    raise InputError(f"{entry.path}: {error.strerror}") from error
            yield from opened
        finally:
            for _, each in opened:
                each.close()


def _take(stream: Stream, size: int) -> bytes:
    """Read up to `size` bytes. A pipe gives them in pieces."""
    pieces = []
    while size and (piece := stream.read(min(size, _PIECE_BYTES))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _read(entry: Entry, stream: Stream, reading: Reading) -> tuple[Family | None, bytes]:
    head = _take(stream, HEAD_BYTES)
    family = _family(entry, head, reading.format)
    if family is None:
        return None, head
    if len(head) < HEAD_BYTES and not family.deferred:
        return family, unwrap(head) if family.binary else head
    status = os.fstat(stream.fileno()) if isinstance(stream, FileIO) else None
    text.check_size(status.st_size if status else 0, family.max_bytes, family.what)
    # Memory and pipes cannot be opened again, and a packed file is mapped only as it is.
    on_disk = status is not None and stat.S_ISREG(status.st_mode)
    if family.deferred and on_disk and (family.pictures or unwrap(head) is head):
        return family, b""
    data = head + _take(stream, family.max_bytes)
    text.check_size(len(data), family.max_bytes, family.what)
    return family, unwrap(data) if family.binary else data


def _family(entry: Entry, head: bytes, format: str | None) -> Family | None:
    if format is None:
        return registry.recognise(head, entry.suffix)
    family = registry.FAMILIES[format]
    if format in registry.CARDS:
        return family
    evident = registry.declared(head, entry.suffix)
    if family.read is None and (images := registry.for_images(evident)):
        evident = images
        family = images if family is registry.IMAGE else family
    if evident and evident is not family:
        if (
            family is registry.IMAGE
            and not entry.named
            and entry.suffix not in sources.IMAGE_SUFFIXES
        ):
            return None
        raise InputError(f"is {evident.what}, but the input's format was given as {format}")
    if family.read is None:
        return evident
    if entry.named or entry.suffix in sources.TEMPLATE_SUFFIXES:
        return family
    return registry.recognise(head, entry.suffix) and family


def _unrecognised(entry: Entry, head: bytes) -> str:
    if not head:
        return "the file is empty"
    if entry.suffix in (".csv", ".tsv"):
        return "a table of minutiae needs a header row that names x, y and angle"
    data = entry.data or head
    if entry.data is None and len(head) == HEAD_BYTES and Path(entry.path).is_file():
        with Path(entry.path).open("rb") as stream:
            data = stream.read(unsupported.RAW_BYTES + 1)
    what = unsupported.described(data)
    if what is None and entry.suffix in sources.IMAGE_SUFFIXES:
        return (
            "damaged or unsupported image: it does not start as TIFF, PNG, BMP, JPEG, JPEG 2000, "
            "PGM or WSQ does"
        )
    return f"unsupported format: {what or unsupported.unknown(len(data))}"
