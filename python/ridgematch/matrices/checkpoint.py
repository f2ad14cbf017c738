"""The finished tiles of a deduplication, in a file from which it resumes.

After `MAGIC` come records, little-endian: a tile's key, its number of pairs, the pairs as int64,
their distances as float32, and the CRC-32 of the record so far. A key is a digest of all that the
tile's result depends on, so no record is ever used for another job.
"""

import os
import zlib
from pathlib import Path
from struct import Struct

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.errors import InputError, naming
from ..base.inputs import register_input
from ..base.output import StrPath, check_place, replacing

MAGIC = b"ridgematch checkpoint 1\n"
KEY_BYTES = 16

_HEAD = Struct(f"<{KEY_BYTES}s Q")
_CHECKSUM = Struct("<I")
_PAIR_BYTES, _DISTANCE_BYTES = 16, 4


class Checkpoint:
    """A file of finished tiles, which is created when the first is added."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.finished: dict[bytes, tuple[Indices, Floats]] = {}
        check_place(self.path)
        with naming(self.path):
            if self.path.exists():
                self._read()

    def add(self, key: bytes, pairs: Indices, distances: Floats) -> None:
        """Record a tile."""
        if not self.path.exists():
            with replacing(self.path) as temp_path:
                temp_path.write_bytes(MAGIC)
        record = _HEAD.pack(key, len(pairs)) + pairs.astype("<i8").tobytes()
        record += distances.astype("<f4").tobytes()
        with naming(self.path), self.path.open("ab") as stream:
            stream.write(record + _CHECKSUM.pack(zlib.crc32(record)))

    def _read(self) -> None:
        """Take the whole records, and cut off what a kill or a full disk left of another."""
        register_input(self.path)
        with self.path.open("rb") as stream:
            if stream.read(len(MAGIC)) != MAGIC:
                raise InputError("is not a checkpoint of this ridgematch; name another file")
            size, sound = os.fstat(stream.fileno()).st_size, len(MAGIC)
            while len(head := stream.read(_HEAD.size)) == _HEAD.size:
                key, count = _HEAD.unpack(head)
                body = stream.read(min(size, count * (_PAIR_BYTES + _DISTANCE_BYTES)))
                if stream.read(_CHECKSUM.size) != _CHECKSUM.pack(zlib.crc32(head + body)):
                    break
                pairs = np.frombuffer(body, "<i8", 2 * count).astype(np.intp).reshape(-1, 2)
                self.finished[key] = pairs, np.frombuffer(body[count * _PAIR_BYTES :], "<f4")
                sound = stream.tell()
        if sound < size:
            os.truncate(self.path, sound)
