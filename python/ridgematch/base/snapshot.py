"""Large inputs as arrays that no later change to their files can reach.

A mapped file shows whatever is written to it, kills the process if it is truncated, and on Windows
cannot be replaced. So only a private copy is ever mapped.
"""

import io
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .inputs import register_input
from .memory import require_memory

_MOST_BYTES_IN_MEMORY = 1 << 25
_BLOCK_BYTES = 1 << 20


@contextmanager
def snapshot(path: Path) -> Iterator[IO[bytes]]:
    """Yield a copy of a file: in memory if it is small, or else in a file that has no name."""
    register_input(path)
    with path.open("rb") as source, ExitStack() as stack:
        before = os.fstat(source.fileno())
        copy = _on_disk(source) if before.st_size > _MOST_BYTES_IN_MEMORY else None
        if copy is None:
            require_memory(before.st_size, "a copy of it", "set TMPDIR to a folder with room")
            source.seek(0)
            copy = io.BytesIO(source.read())
        stack.enter_context(copy).seek(0)
        after = os.fstat(source.fileno())
        if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
            raise InputError("changed while it was being read; try again")
        yield copy


def bytes_of(copy: IO[bytes]) -> NDArray[np.uint8]:
    """Return a `snapshot` as a read-only array, which outlives it."""
    if isinstance(copy, io.BytesIO):
        return np.frombuffer(copy.getvalue(), np.uint8)
    return np.memmap(copy, np.uint8, "r")


def load_array(path: Path) -> NDArray[Any]:
    """Return the array of a `.npy` file, from a `snapshot`."""
    header = np.lib.format
    with snapshot(path) as copy:
        short = header.read_magic(copy) == (1, 0)
        read = header.read_array_header_1_0 if short else header.read_array_header_2_0
        shape, by_columns, dtype = read(copy)
        start = copy.tell()
        values = bytes_of(copy)[start : start + math.prod(shape) * dtype.itemsize]
    if dtype.hasobject:
        raise ValueError("an array of objects")
    return values.view(dtype).reshape(shape, order="F" if by_columns else "C")


def _on_disk(source: IO[bytes]) -> IO[bytes] | None:
    """Copy a stream into the temporary folder, unless that is full or read-only."""
    try:
        with ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy, _BLOCK_BYTES)
            copy.flush()
            on_failure.pop_all()
    except OSError:
        return None
    return copy
