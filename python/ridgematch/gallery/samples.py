"""Samples as the file holds them: minutiae templates, or arrays for any other matcher."""

import io
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from typing_extensions import override

from ..base.errors import InputError
from ..templates.template import Template
from ..templates.template_set import Columns, TemplateSet, offsets_of
from .database import DamagedGalleryError

_TEMPLATE = struct.Struct("<c3H")  # b"T", dpi, width, height; then eight bytes a minutia.


class Stored(TemplateSet):
    """Templates from the file. They were warned of once, when they were offered."""

    @override
    def warn_of_too_large(self) -> None:
        pass


def encode(sample: Any) -> bytes:
    """Return a template packed, or an array in NumPy's own format."""
    if isinstance(sample, Template):
        head = _TEMPLATE.pack(b"T", sample.dpi, *(sample.size or (0, 0)))
        return head + sample.records.astype("<u8").tobytes()
    stream = io.BytesIO()
    np.save(stream, sample, allow_pickle=False)
    return stream.getvalue()


@contextmanager
def _translate_decode_errors() -> Iterator[None]:
    try:
        yield
    except (AttributeError, EOFError, IndexError, TypeError, ValueError, struct.error) as error:
        raise DamagedGalleryError("samples", error) from error


@_translate_decode_errors()
def decode(data: bytes) -> Any:
    """Undo `encode`."""
    if not data.startswith(b"T"):
        return np.load(io.BytesIO(data), allow_pickle=False)
    _, dpi, width, height = _TEMPLATE.unpack_from(data)
    records = np.frombuffer(data, "<u8", offset=_TEMPLATE.size).astype(np.uint64)
    return Template.from_records(records, dpi, (width, height) if width else None)


@_translate_decode_errors()
def decode_all(stored: Sequence[bytes]) -> Sequence[Any]:
    """Return what `together` would make of decoded samples, without an object for each."""
    if not stored[0].startswith(b"T"):
        return list(map(decode, stored))
    # With one more byte in front, each head takes a whole word, as a minutia does.
    words = np.frombuffer(b"\0".join([b"", *stored]), "<u8")
    minutia_counts, header_sizes = np.divmod(np.fromiter(map(len, stored), np.int64), 8)
    if (header_sizes != _TEMPLATE.size).any():
        raise ValueError("a template is truncated")
    offsets = offsets_of(minutia_counts)
    starts = offsets[:-1] + np.arange(len(stored))
    heads = words[starts].view("<u2").reshape(-1, 4).astype(np.uint16)
    records = np.delete(words, starts).astype(np.uint64, copy=False)
    columns = Columns(records, offsets, heads[:, 1].copy(), heads[:, 2:])
    return Stored.from_columns(columns)


def listed(samples: Any, like: Any) -> list[Any]:
    """Return one sample or several as a list. `like` is one that the gallery holds, or None."""
    if isinstance(samples, Template) or not isinstance(samples, Iterable):
        samples = [samples]
    items = list(samples)
    if items and not isinstance(items[0], Template):
        depth = like.ndim if isinstance(like, np.ndarray) else 1
        if np.ndim(items[0]) < depth:
            items = [items]
        items = [item if isinstance(item, Template) else _array(item) for item in items]
    if not items:
        raise InputError("no samples were given")
    wanted = _description(items[0] if like is None else like)
    for item in items:
        if _description(item) != wanted:
            raise InputError(f"got {_description(item)} where the gallery takes {wanted}")
    return items


def together(samples: Sequence[Any]) -> Sequence[Any]:
    """Return templates as a set, which our matcher takes fastest, and arrays as they are."""
    loose = (
        not isinstance(samples, TemplateSet) and len(samples) and isinstance(samples[0], Template)
    )
    return TemplateSet(samples) if loose else samples


def _array(sample: Any) -> Any:
    array = np.asarray(sample)
    if array.dtype.kind not in "buif" or not np.isfinite(array).all():
        raise InputError(
            "a sample must be a Template or an array of finite numbers; "
            "read files with ridgematch.load"
        )
    return array


def _description(sample: Any) -> str:
    if isinstance(sample, Template):
        return "a minutiae template"
    return f"an array of shape {np.shape(sample)}"
