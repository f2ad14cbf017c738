"""CSV tables with named columns and one row for each minutia."""

from collections.abc import Iterable, Mapping, Sequence
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Indices
from ..base.errors import InputError, all_at_once, warn
from ..labels import fields
from ..labels.files import label_columns
from ..tables import text
from ..tables.cells import Headings, heading, number
from ..tables.reading import Column, Numbers, Table
from ..tables.writing import csv_cells
from ..templates import records
from ..templates.identities import Identities
from ..templates.template import check_count, whole_dpi
from ..templates.template_set import Columns, TemplateSet, offsets_of
from .pictures import CM_PER_INCH
from .reading import MOST_RADIANS, STANDARD_DPI, Batch, Content, File, Reading

MAX_BYTES = 256 << 20

_KINDS = {
    **dict.fromkeys(("", "0", "0.0", "o", "other", "unknown"), 0),
    **dict.fromkeys(("1", "1.0", "e", "end", "ending", "ridge ending", "rig", "termination"), 1),
    **dict.fromkeys(("2", "2.0", "b", "bif", "bifurcation"), 2),
}
_ANGLES = ("angle", "theta", "t", "direction", "dir", "orientation")
_MINUTIA = {
    "x": ("x", "x px", "x pixels", "pos x", "position x"),
    "y": ("y", "y px", "y pixels", "pos y", "position y"),
    "angle": (*_ANGLES, "degrees", *(f"{a} {u}" for a in _ANGLES for u in ("deg", "degrees"))),
    "radians": ("radians", *(f"{a} {u}" for a in _ANGLES for u in ("rad", "radians"))),
    "quality": ("quality", "q", "reliability"),
    "kind": ("kind", "type", "minutia type"),
}
# Rows that agree in all of these are one template.
_TEMPLATE = fields.HEADINGS | {
    "template": ("template", "template id", "print", "print id", "sample", "sample id"),
    "impression": ("impression", "impression id", "view", "capture"),
    "id": ("id",),
    "dpi": ("dpi", "ppi"),
    "width": ("width",),
    "height": ("height",),
}
HEADER = Headings(_MINUTIA | _TEMPLATE, {"x", "y", "angle"}, {"x", "y"})
# A column that holds one value for this many rows, and then another, names templates.
_SHORTEST_RUN = 8
_STANDARD_PPCM = round(STANDARD_DPI / CM_PER_INCH)


def parse(file: File, reading: Reading) -> Batch:
    """Read a table that holds one template, or many told apart by name."""
    table = Table(text.decode(file.data), HEADER)
    if not table.roles.keys() & {"angle", "radians"}:
        raise InputError(
            "a table of minutiae needs a header row that names x, y and angle; "
            "for bare x y theta columns pass --format xyt (format='xyt')"
        )
    minutiae, texts = _minutiae(table)
    keys = _identity_columns(table, texts)
    if not (reading.dpi or "dpi" in keys):
        _refuse_unitless_resolution(table, texts)
    owner, firsts = _grouped(keys.values(), len(minutiae))
    _refuse_merged(table, texts, firsts[owner])
    count = len(firsts) if keys else 1
    cells = {
        role: column._replace(codes=column.codes[firsts]).listed() for role, column in keys.items()
    }
    identities = _identities(cells, count, file.name)
    dpi, width, height = (_whole(cells, role, count) for role in ("dpi", "width", "height"))
    listed = np.flatnonzero(~np.isnan(minutiae[:, 0]))
    rows = listed[owner[listed].argsort(kind="stable")]
    offsets = offsets_of(np.bincount(owner[rows], minlength=count))

    def columns(part: slice) -> Columns:
        first, last, _ = part.indices(count)
        own = offsets[first : last + 1]
        check_count(np.diff(own).max(initial=0))
        chosen = rows[own[0] : own[-1]]
        x, y, angle, quality, kind = minutiae[chosen].T
        if not np.isin(owner[chosen][quality % 1 > 0], owner[chosen][quality > 1]).all():
            raise InputError(records.FRACTIONAL_QUALITY)
        words = records.encode(x, y, angle, quality, kind)
        resolutions = [whole_dpi(reading.dpi or each or STANDARD_DPI) for each in dpi[part]]
        sizes = np.array([width[part], height[part]], np.uint16).T.copy()
        sizes[~sizes.all(axis=1)] = 0
        return Columns(words, own, np.array(resolutions, np.uint16), sizes)

    names = (f"template {name!r}" for name in identities.names or ())
    return Batch(all_at_once(columns, names), [Content("csv", identities)])


def _grouped(keys: Iterable[Column], rows: int) -> tuple[Indices, Indices]:
    """Return the template of each row, in order of appearance, and the first row of each."""
    group, firsts = np.zeros(rows, np.intp), np.zeros(min(rows, 1), np.intp)
    for values, codes in keys:
        if (codes != codes[firsts][group]).any():
            _, firsts, group = np.unique(group * len(values) + codes, True, True)
    return firsts.argsort().argsort()[group], np.sort(firsts)


def _minutiae(table: Table) -> tuple[Numbers, dict[int, Column]]:
    """Return x, y, angle, quality and kind in the units of `Template`, and the columns of text."""
    at = table.roles
    numeric = [at["x"], at["y"], at.get("angle", at.get("radians", 0))]
    values, texts = table.read([*numeric, at["quality"]] if "quality" in at else numeric)
    # A template without minutiae is listed as one row that has none of the three.
    listed = np.asarray(~np.isnan(values[:, :3]).all(axis=1))
    table.require_finite(np.where(listed[:, None], values[:, :3], 0), numeric)
    minutiae = np.zeros((len(values), 5))
    minutiae[:, : values.shape[1]] = values
    _, _, angle, quality, kind = minutiae.T
    if "angle" not in at:
        angle *= 180 / np.pi
    elif "deg" not in table.header[at["angle"]].casefold() and _like_radians(angle[listed]):
        raise InputError(
            "no angle is above 2 pi, so the unit is in doubt; "
            "head the column 'radians' or 'degrees'"
        )
    quality[np.isnan(quality)] = 0
    quality *= quality_scale(quality)
    if "kind" in at:
        kind += kinds_in(table, at["kind"], texts.pop(at["kind"]))
    return minutiae, texts


def _like_radians(angles: Numbers) -> bool:
    return bool(len(angles) >= 4 and np.abs(angles).max() <= MOST_RADIANS and (angles % 1).any())


def quality_scale(quality: Numbers) -> int:
    """Return the factor that brings qualities to a scale of 100."""
    return 100 if quality.max(initial=0) <= 1 and (quality % 1).any() else 1


def kinds_in(table: Table, at: int, column: Column) -> NDArray[np.int64]:
    """Return the minutia types that a column spells."""
    kinds = np.array([_KINDS.get(word.casefold(), -1) for word in column.values], np.int64)
    if (unknown := kinds[column.codes] < 0).any():
        raise table.fault(int(unknown.argmax()), at, "is no type: ending (1) or bifurcation (2)")
    return kinds[column.codes]


def _identity_columns(table: Table, texts: Mapping[int, Column]) -> dict[str, Column]:
    """Return the columns that tell templates apart."""
    keys = {role: texts[at] for role, at in table.roles.items() if role in _TEMPLATE}
    named = keys.keys() & {"template", "name"}
    if "id" in keys and (named or (_runs(keys["id"])[:4] == 1).all()):
        del keys["id"]  # It numbers the minutiae.
    # Merged cells leave a name on its template's first row only.
    given = [
        np.array(list(map(bool, column.values)), bool)[column.codes]
        for role, column in keys.items()
        if role not in ("position", "dpi", "width", "height")
    ]
    if (filled := np.any(given, axis=0)).any() and not filled.all():
        line = table.line(int(filled.argmin()))
        raise InputError(f"line {line}: names no template, though others do; fill in every row")
    return keys


def _refuse_unitless_resolution(table: Table, texts: Mapping[int, Column]) -> None:
    for at, column in texts.items():
        stated = column.values if heading(table.header[at]) == "resolution" else ()
        if {*map(number, filter(None, stated))} - {STANDARD_DPI, _STANDARD_PPCM}:
            raise InputError("the resolution has no unit; head its column 'dpi', or pass --dpi")


def _refuse_merged(table: Table, texts: Mapping[int, Column], leaders: Indices) -> None:
    """Refuse a column that parts a template into prints. `leaders` are each row's first row."""
    for at, column in texts.items():
        varies = (column.codes != column.codes[leaders]).any()
        if varies and np.quantile(_runs(column), 0.25, method="lower") >= _SHORTEST_RUN:
            raise InputError(
                f"the column {table.header[at]!r} seems to tell templates apart; if it does, "
                "name each in full in one column headed 'template', and if not, remove it"
            )


def _runs(column: Column) -> Indices:
    return np.diff(np.flatnonzero(np.diff(column.codes, prepend=-1, append=-1)))


def _identities(cells: Mapping[str, Sequence[str]], count: int, filename: str) -> Identities:
    found = fields.identities_of(cells, Identities(), "as stored")
    labels = found.labels or [""] * count
    parts = [labels, *(cells[role] for role in ("id", "template", "impression") if role in cells)]
    made = ["_".join(map(str, filter(None, row))) for row in zip(*parts, strict=True)]
    names = [a or b or filename for a, b in zip(cells.get("name", made), made, strict=True)]
    return found._replace(names=names) if all(labels) else Identities(names, None, *found[2:4])


def _whole(cells: Mapping[str, Sequence[str]], role: str, count: int) -> list[int]:
    column, values = cells.get(role, [""] * count), {}
    for cell in dict.fromkeys(column):
        value = number(cell or "0")
        if value is None or not 0 <= value <= 0xFFFF:
            raise InputError(f"the {role} cannot be {cell[:40]!r}")
        values[cell] = round(value)
    return [values[cell] for cell in column]


def write(templates: TemplateSet, stream: IO[bytes]) -> None:
    """Write a set as one table that loses nothing."""
    degrees = "angle"
    if records.ANGLE.of(templates.columns.records).max(initial=0) < 7 * records.STEPS_PER_DEGREE:
        degrees = "degrees"
    who = label_columns(templates.identities)
    header = ["template", *who, "dpi", "width", "height", "x", "y", degrees, "quality", "kind"]
    stream.write(csv_cells(header) + b"\r\n")
    for at, (template, *own) in enumerate(zip(templates, *who.values(), strict=True)):
        start = csv_cells((at, *own, template.dpi, *(template.size or (None, None))))
        quality, kind = records.QUALITY.of(template.records), records.KIND.of(template.records)
        values = np.array([template.x, template.y, template.angle, quality, kind]).T.ravel()
        lines = (start.replace(b"%", b"%%") + b",%r,%r,%r,%d,%d\r\n") * len(template)
        stream.write(lines % tuple(values.tolist()) or start + b",,,,,\r\n")
    if stream.tell() > MAX_BYTES:
        warn(f"ridgematch cannot read back a CSV table over {MAX_BYTES >> 20} MiB; keep a .rmt too")
