"""SourceAFIS templates: CBOR, JSON and gzipped JSON, in the old and the new shape."""

import json
import zlib
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..tables import text
from ..templates.template import Template
from .reading import MOST_RADIANS, Reading

GZIP_MAGIC = b"\x1f\x8b"

_CBOR_MAPS = range(0xA0, 0xC0)
_KINDS = {"E": 1, "B": 2, "ending": 1, "bifurcation": 2}
_MAX_UNPACKED_BYTES = 1 << 20


def parse(data: bytes, _: Reading) -> Template:
    """Read a template. SourceAFIS has scaled it to 500 dpi, and its radians run clockwise."""
    fields = _document(data)
    try:
        if "minutiae" in fields:
            keys = ("x", "y", "direction", "type")
            x, y, radians, types = ([each[key] for each in fields["minutiae"]] for key in keys)
        else:
            keys = ("positionsX", "positionsY", "directions", "types")
            x, y, radians, types = (fields[key] for key in keys)
        kinds = [_KINDS[word] for word in types]
        directions = np.asarray(radians, np.float64)
        size = int(fields["width"]), int(fields["height"])
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"is not a SourceAFIS template, or is damaged: {error!r:.80}") from error
    if not (np.abs(directions) <= MOST_RADIANS).all():
        raise InputError("is not a SourceAFIS template, or is damaged: directions must be radians")
    return Template(x, y, -np.degrees(directions), kind=kinds, size=size)


def unzip(data: bytes) -> tuple[bytes, bool]:
    """Return what gzipped bytes hold, up to a template's size limit, and whether that is all."""
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        return stream.decompress(data, _MAX_UNPACKED_BYTES), stream.eof
    except zlib.error as error:
        raise InputError(f"damaged gzip data: {error}") from error


def _document(data: bytes) -> Any:
    # Imported here so that loading other formats does not wait for it.
    import cbor2

    if data.startswith(GZIP_MAGIC):
        data, whole = unzip(data)
        if not whole:
            raise InputError("the gzip data is truncated, or holds more than 1 MiB")
    try:
        if data and data[0] in _CBOR_MAPS:
            return cbor2.loads(data)
        return json.loads(text.decode(data))
    except (cbor2.CBORError, ValueError, RecursionError) as error:
        raise InputError(f"damaged or truncated SourceAFIS template: {error}") from error
