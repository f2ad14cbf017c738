"""An index in one file.

Little-endian: the header, a JSON manifest, the CRC-32 of those two, and then each segment: its
offsets, records, postings, dpi, sizes and triangle counts, and the lengths of its lists, deflated.
"""

import json
import operator
import os
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import Indexer
from ..base.errors import InputError, naming
from ..base.inputs import register_input
from ..base.machine import available_memory, usable_cores
from ..base.output import StrPath, whole_file
from ..templates.identities import Identities, plain
from ..templates.template_set import Columns
from .segments import Segment

SUFFIX = ".rmi"
MAGIC = b"\x89RMI\r\n\x1a\n"
VERSION = 1

# Magic, version, and the bytes of JSON.
_HEADER = Struct("<8s Q Q")
_CHECKSUM = Struct("<I")
_TYPES = ("<i8", "<u8", "<u4", "<u2", "<u2", "<u2", "u1")
_SMALL_BYTES = 1 << 28
_MAX_LENGTHS_BYTES = 1 << 26
"""Far more than a valid table of list lengths takes."""


class _Entry(NamedTuple):
    """What the manifest says of a segment."""

    sizes: list[int]
    """The bytes of each array."""
    checksum: int


def is_index(path: StrPath) -> bool:
    """Tell whether a name is that of a saved index."""
    return Path(path).suffix.lower() == SUFFIX


def beside(prints: StrPath) -> Path:
    """Return where the index of a file or a folder of prints is kept by default."""
    path = Path(prints)
    path = path if path.name not in ("", "..") else path.resolve()
    return path.with_suffix(SUFFIX) if path.suffix == ".rmt" else Path(f"{path}{SUFFIX}")


def write_index(
    path: StrPath,
    segments: Sequence[Segment],
    known: Identities,
    matcher: str,
    sources: Sequence[Sequence[str]],
    overwrite: bool,
) -> None:
    """Write the segments of an index, who their templates are, and what matcher it is for."""
    with whole_file(path, overwrite=overwrite) as scratch, scratch.open("wb") as stream:
        bodies = [_arrays(segment) for segment in segments]
        entries = [_Entry([part.nbytes for part in body], _checksum(body)) for body in bodies]
        manifest = {"matcher": matcher, "segments": entries, "identities": known.stored()}
        if sources:
            manifest["sources"] = sources
        words = json.dumps(manifest, separators=(",", ":"), default=plain).encode()
        head = _HEADER.pack(MAGIC, VERSION, len(words)) + words
        stream.write(head + _CHECKSUM.pack(zlib.crc32(head)))
        stream.writelines(part.data for body in bodies for part in body)


class SavedIndex:
    """A file whose manifest has been checked. Nothing else of it is trusted until it is copied."""

    def __init__(self, path: Path) -> None:
        self._name, self._path = str(path), path.resolve()
        with naming(path), path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            header = stream.read(_HEADER.size)
            words = stream.read(_manifest_bytes(header, size))
            if stream.read(_CHECKSUM.size) != _CHECKSUM.pack(zlib.crc32(header + words)):
                raise InputError("damaged index: its checksum is wrong; build it again")
            with _translate_decode_errors():
                self._read_manifest(json.loads(words))
            sizes = (sum(entry.sizes) for entry in self._entries)
            *self._starts, self._size = accumulate(sizes, initial=stream.tell())
            if size != self._size:
                raise InputError(
                    f"truncated or damaged index: {size:,} bytes of {self._size:,}; build it again"
                )
        register_input(path)
        self.small = size <= _SMALL_BYTES

    def _read_manifest(self, manifest: dict[str, Any]) -> None:
        self._entries = [_Entry(*entry) for entry in manifest["segments"]]
        self.matcher: str = manifest["matcher"]
        self.identities = Identities.from_stored(manifest["identities"])
        self.sources = [
            (str(path), str(status_digest), str(content_digest))
            for path, status_digest, content_digest in manifest.get("sources", ())
        ]
        for entry in self._entries:
            if len(entry.sizes) != len(_TYPES) or min(map(operator.index, entry.sizes)) < 0:
                raise ValueError("invalid array sizes")
        template_count = sum(entry.sizes[0] // 8 - 1 for entry in self._entries)
        if (name_count := len(self.identities.names or ())) != template_count:
            raise ValueError(f"{name_count:,} names for {template_count:,} templates")

    def segments(self) -> list[Segment]:
        """Read and check private copies of the segments: mapped from disk, if memory is short."""
        mapped = not self.small and self._size > available_memory() // 2
        with naming(self._name), ThreadPoolExecutor(usable_cores()) as readers:
            each = self._entries, self._starts, [mapped] * len(self._entries)
            return list(readers.map(self._segment, *each))

    def _segment(self, entry: _Entry, start: int, mapped: bool) -> Segment:
        with self._path.open("rb") as stream:
            stream.seek(start)
            copy = np.empty(sum(entry.sizes), np.uint8)
            if stream.readinto(copy.data) != len(copy) or zlib.crc32(copy.data) != entry.checksum:
                raise InputError("the index is damaged, or has changed since it was opened")
        parts = np.split(_on_disk(copy) if mapped else copy, np.cumsum(entry.sizes[:-1]))
        with _translate_decode_errors():
            return _decode_segment(parts)


@contextmanager
def _translate_decode_errors() -> Iterator[None]:
    """Report content that is invalid although its checksum is right."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, zlib.error) as error:
        raise InputError(f"damaged index ({error}); build it again") from error


def _decode_segment(parts: Sequence[NDArray[np.uint8]]) -> Segment:
    arrays: list[Any] = [part.view(dtype) for part, dtype in zip(parts, _TYPES, strict=True)]
    offsets, records, postings, dpi, sizes, triangles, deflated = arrays
    lengths = np.frombuffer(zlib.decompressobj().decompress(deflated, _MAX_LENGTHS_BYTES), "<u4")
    if lengths.sum(dtype=np.uint64) > len(postings):
        raise ValueError("the lists are longer than the postings")
    columns = Columns(records, offsets, dpi, sizes.reshape(len(dpi), 2))
    segment = Segment(columns, triangles, np.cumsum(lengths, dtype=np.uint32), postings)
    Indexer.check_segment(segment)
    return segment


def _manifest_bytes(header: bytes, file_size: int) -> int:
    if not header.startswith(MAGIC):
        raise InputError("is not an index; ridgematch index builds one")
    if len(header) < _HEADER.size:
        raise InputError(f"truncated index: only {file_size} bytes; build it again")
    _, version, words = _HEADER.unpack(header)
    if version != VERSION:
        raise InputError(
            f"index of version {version}, but this ridgematch reads version {VERSION}: "
            "it is damaged, or needs a newer ridgematch"
        )
    return int(min(words, file_size))


def _arrays(segment: Segment) -> list[NDArray[Any]]:
    records, offsets, dpi, sizes = segment.columns
    lengths = np.diff(segment.starts, prepend=np.uint32(0)).astype("<u4")
    deflated = np.frombuffer(zlib.compress(lengths.data, 1), np.uint8)
    arrays = offsets, records, segment.postings, dpi, sizes.ravel(), segment.triangles, deflated
    return [np.ascontiguousarray(own, dtype) for own, dtype in zip(arrays, _TYPES, strict=True)]


def _checksum(arrays: Sequence[NDArray[Any]]) -> int:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    return checksum


def _on_disk(array: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Move an array to a mapped file that has no name, so that nothing can truncate it."""
    with tempfile.TemporaryFile() as stream:
        stream.write(array.data)
        stream.flush()
        return np.memmap(stream, np.uint8, "r").view(np.ndarray)
