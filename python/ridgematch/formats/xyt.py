"""NIST's `.xyt` text: one line of x, y, theta and optionally quality and type for each minutia."""

import io
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError, all_at_once, naming
from ..tables import text
from ..tables.reading import Table
from ..templates import records
from ..templates.template import check_count
from ..templates.template_set import Columns, TemplateSet, offsets_of
from .minutiae_csv import HEADER, kinds_in, quality_scale
from .reading import STANDARD_DPI, Batch, Content, File, Reading, join
from .writing import Minutiae
from .xyt_conventions import M1, NATIVE, Traces, decide, traces_of

_COLUMNS = ("x", "y", "angle", "quality", "kind")
_PLAIN_BYTES = b"0123456789.- \t\r\n"
# A plus sign before the first angle is how `encode` declares a file native. NIST's tools read it.
_DECLARED = re.compile(rb"\d+ \d+ \+\d")
_MAX_ANGLE = 720
_FILES_AT_ONCE = 256


class _Lines(NamedTuple):
    """A file's minutiae as stored, in three to five columns."""

    table: NDArray[np.number]
    lettered: bool = False


def read(files: Sequence[File], reading: Reading) -> Batch:
    """Read files, each folder of them in the convention that all its files together show."""
    chunks = [slice(at, at + _FILES_AT_ONCE) for at in range(0, len(files), _FILES_AT_ONCE)]
    parsed = [lines for chunk in chunks for lines in _parse_some(files[chunk])]
    if reading.format is not None:
        conventions = [reading.format] * len(files)
    else:
        traces = np.concatenate([traces_of(*_stacked(parsed[chunk])) for chunk in chunks])
        conventions = _conventions(files, parsed, traces)
    dpi = reading.dpi or STANDARD_DPI
    return join([_batch(files[c], parsed[c], conventions[c], dpi) for c in chunks])


def _conventions(
    files: Sequence[File], parsed: Sequence[_Lines], traces: NDArray[np.int64]
) -> list[str]:
    folders: dict[tuple[str, bool], list[int]] = {}
    for index, (file, lines) in enumerate(zip(files, parsed, strict=True)):
        if not _DECLARED.match(file.data):
            folders.setdefault((file.path.rpartition(os.sep)[0], lines.lettered), []).append(index)
    conventions = [NATIVE] * len(files)
    for (_, lettered), members in folders.items():
        decided = decide(traces[members], [files[i].path for i in members], lettered=lettered)
        for index, convention in zip(members, decided, strict=True):
            conventions[index] = convention
    return conventions


def _parse_some(files: Sequence[File]) -> list[_Lines]:
    """Parse files in one call if they hold nothing but numbers, and otherwise one by one."""
    bodies = [file.data.strip() for file in files]
    joined = b"\n".join(bodies).replace(b" +", b" ")
    if joined.strip() and not joined.translate(None, _PLAIN_BYTES):
        ends = offsets_of([body.count(b"\n") + bool(body) for body in bodies]).tolist()
        # On failure, the careful path below finds the line at fault.
        with suppress(ValueError):
            whole = b"." not in joined
            table: NDArray[Any] = np.loadtxt(io.BytesIO(joined), "i2" if whole else "f8", ndmin=2)
            if len(table) == ends[-1] and table.shape[1] in (3, 4) and np.isfinite(table).all():
                tables = [table[start:end] for start, end in pairwise(ends)]
                for own in () if whole else tables:
                    own[:, 3:] *= quality_scale(own[:, 3:])
                return list(map(_Lines, tables))
    if len(files) > 1:
        return [lines for file in files for lines in _parse_some([file])]
    with naming(files[0].path):
        if files[0].data and not any(files[0].data):
            raise InputError("damaged: it holds nothing but zero bytes")
        return [_parse(text.decode(files[0].data))]


def _parse(content: str) -> _Lines:
    table = Table(content.replace("\t", " "), HEADER)
    if any(table.roles.get(role, at) != at for at, role in enumerate(_COLUMNS)) or (
        "radians" in table.roles
    ):
        raise InputError(
            ".xyt columns are x, y, theta in degrees, quality and type, in that order; "
            "pass --format csv (format='csv') to read columns by name"
        )
    if not table.head:
        return _Lines(np.empty((0, 3)))
    if not 3 <= table.width <= len(_COLUMNS):
        raise InputError(f"line {table.head[0].line}: {table.width} columns, but .xyt has 3 to 5")
    numeric = range(min(table.width, 4))
    values, texts = table.read(numeric)
    table.require_finite(values, numeric)
    values[:, 3:] *= quality_scale(values[:, 3:])
    if table.width < len(_COLUMNS):
        return _Lines(values)
    return _Lines(np.c_[values, kinds_in(table, 4, texts[4])], texts[4].values[0].isalpha())


def _stacked(parsed: Sequence[_Lines]) -> tuple[NDArray[np.float64], list[int]]:
    """Put files end to end, in all five columns, and count the lines of each."""
    counts = [len(lines.table) for lines in parsed]
    table = np.zeros((sum(counts), len(_COLUMNS)), order="F")
    for lines, start in zip(parsed, offsets_of(counts).tolist(), strict=False):
        table[start : start + len(lines.table), : lines.table.shape[1]] = lines.table
    return table, counts


def _batch(
    files: Sequence[File], parsed: Sequence[_Lines], conventions: Sequence[str], dpi: int
) -> Batch:
    paths = (file.path for file in files)
    columns = all_at_once(lambda part: _columns(parsed[part], conventions[part], dpi), paths)
    pairs = zip(files, conventions, strict=True)
    return Batch(columns, [Content.single(convention, file) for file, convention in pairs])


def _columns(parsed: Sequence[_Lines], conventions: Sequence[str], dpi: int) -> Columns:
    table, counts = _stacked(parsed)
    check_count(max(counts))
    x, y, angle, quality, kind = table.T
    offsets, sizes = offsets_of(counts), np.array(counts)
    native = np.repeat([convention == NATIVE for convention in conventions], counts)
    m1 = np.repeat([convention == M1 for convention in conventions], counts)
    beyond = np.abs(angle) > np.where(m1, 180, _MAX_ANGLE)
    if beyond.any():
        unit = "units of 2 degrees" if m1[beyond.argmax()] else "degrees"
        raise InputError(f"{angle[beyond][0]:g} is not an angle in {unit}")
    # A native file does not record the image height, so its largest y stands in.
    height = np.repeat(np.maximum.reduceat(y, offsets[:-1][sizes > 0]), sizes[sizes > 0])
    y = np.where(native, height - y, y)
    angle = np.where(m1, 2 * angle, angle + 180 * native)
    return Columns(
        records.encode(x, y, angle, quality, kind),
        offsets,
        np.full(len(counts), dpi, np.uint16),
        np.zeros((len(counts), 2), np.uint16),
    )


def encode(templates: TemplateSet) -> list[bytes]:
    """Return each template as native `.xyt` text, at 500 dpi since the format records no other."""
    scaled = Minutiae.of(templates, STANDARD_DPI)
    height = np.maximum(scaled.largest(scaled.y), scaled.sizes[:, 1])
    x, y = scaled.from_zero(scaled.x), height[scaled.owner] - scaled.y
    quality = records.QUALITY.of(templates.columns.records)
    table = np.column_stack([x, y, np.rint(scaled.angle + 180).astype(np.int64) % 360, quality])
    if table.max(initial=0) > records.MAX_COORDINATE:
        raise InputError(f"at 500 dpi it spans more than {records.MAX_COORDINATE:,} px")
    traces = traces_of(table.astype(np.float64), templates.counts.tolist()).tolist()
    widths = np.where(scaled.largest(quality), 4, 3).tolist()
    encoded = []
    for start, width, row in zip(templates.columns.offsets.tolist(), widths, traces, strict=False):
        own = Traces(*row)
        lines = (b"%d " * (width - 1) + b"%d\n") * own.minutiae
        if own.could_mislead:
            lines = lines.replace(b"%d %d %d", b"%d %d +%d", 1)
        encoded.append(lines % tuple(table[start : start + own.minutiae, :width].ravel().tolist()))
    return encoded
