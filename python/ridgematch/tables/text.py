"""Files as text, within a limit on their size."""

import gzip
import io
import json
import tarfile
import zlib
from pathlib import Path

from ..base.errors import InputError
from ..base.inputs import register_input
from ..base.output import StrPath

MAX_TEXT_BYTES = 1 << 30
"""Larger text files, packed or not, are refused."""

_PADDING = "\0\x1a"


def decode(data: bytes) -> str:
    """Turn UTF-8 or UTF-16 bytes, with or without a byte-order mark, into text, less padding."""
    try:
        return data.decode(json.detect_encoding(data)).rstrip(_PADDING)
    except UnicodeDecodeError as error:
        fix = "it is binary, so export it as text" if b"\0\0" in data else "save it as UTF-8"
        raise InputError(f"is not UTF-8 text (byte {error.start:,}); {fix}") from error


def preview(data: bytes) -> str:
    """Decode as `decode` does, but never fail: for a look at bytes that may not be text."""
    return data.decode(json.detect_encoding(data), "replace").rstrip(_PADDING)


def read_text(path: StrPath) -> str:
    """Return the text of a plain file, a `.gz`, or a `.tar.gz` of one file."""
    register_input(path)
    name = Path(path).name.lower()
    check_size(Path(path).stat().st_size, MAX_TEXT_BYTES, "a text file")
    try:
        with (gzip.open if name.endswith((".gz", ".tgz")) else open)(path, "rb") as stream:
            data = stream.read(MAX_TEXT_BYTES + 1)
        check_size(len(data), MAX_TEXT_BYTES, "a text file")
        return decode(_only_member(data) if name.endswith((".tar", ".tar.gz", ".tgz")) else data)
    except (EOFError, zlib.error, tarfile.TarError) as error:
        raise InputError("the archive is damaged") from error


def check_size(size: int, limit: int, what: str) -> None:
    """Refuse a file of more than `limit` bytes."""
    if size > limit:
        raise InputError(f"too large: the limit for {what} is {limit >> 20:,} MiB")


def _only_member(data: bytes) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        files = [m for m in archive if m.isfile() and not Path(m.name).name.startswith(".")]
        if len(files) != 1:
            raise InputError(f"the archive holds {len(files)} files; unpack it and name one")
        return data[files[0].offset_data :][: files[0].size]
