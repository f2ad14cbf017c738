"""Label files: names with their labels, or labels alone in the order of the samples."""

from pathlib import Path

import numpy as np

from ..base.errors import InputError, naming, warn
from ..base.inputs import register_input
from ..base.output import StrPath
from ..tables.cells import Headings, heading
from ..tables.layout import header_in
from ..tables.reading import Table
from ..tables.text import read_text
from ..tables.writing import write_csv
from ..templates.identities import POSITIONS, Identities
from .fields import HEADINGS, identities_of
from .names import Finder, canonical, split_view

LABEL_FILE = "labels.csv"
"""Labels its folder by default, if it starts as `write_labels` does."""

_WORDS = HEADINGS | {
    "name": (*HEADINGS["name"], "template", "sample"),
    "label": (*HEADINGS["label"], "class"),
    "id": ("id",),
}
_FINGERS = POSITIONS[-1]
_HEADER = Headings(_WORDS, *({role} for role in ("identity", "label", "finger", "subject", "id")))


def read_labels(path: StrPath, known: Identities, count: int) -> Identities:
    """Label `count` samples from a file: by their names if both have names, or else in order."""
    with naming(path):
        rule = f"by {Path(path).name}"
        if Path(path).suffix.lower() == ".npy":
            register_input(path)
            return known.updated(count, labels=np.load(path).ravel())._replace(rule=rule)
        fields = fields_in(read_text(path), named=known.names is not None)
        listed = fields.pop("name", None)
        if listed is not None and known.names is not None:
            rows = list(zip(*fields.values(), strict=True))
            find = Finder(listed)
            chosen = [_only_row(name, find, rows) for name in known.names]
            fields = {role: [row[at] for row in chosen] for at, role in enumerate(fields)}
        elif (lines := len(next(iter(fields.values())))) != count:
            raise InputError(f"{lines:,} lines, but {count:,} labels are needed, one a line")
        found = identities_of(fields, known, rule)
        if "" in (labels := found.required_labels()):
            at = labels.index("")
            raise InputError(f"{known.names[at] if known.names else f'row {at + 1}'} has no label")
        return found


def fields_in(content: str, named: bool) -> dict[str, list[str]]:
    """Return the columns of a label file by role. `named` says that the samples have names."""
    lines = [line for line in content.splitlines() if line.strip()]
    # Where whole lines repeat, they are labels with blanks in them, not names and labels.
    table = Table(content, _HEADER, blanks=len(set(lines)) == len(lines))
    columns = [column.listed() for column in table.read()[1].values()]
    roles = dict(table.roles)
    if not roles:
        if len(table.head) == 1 and not (named and table.width == 2):
            return {"label": [column[0] for column in columns]}
        if table.width > 2:
            raise InputError("with more than two columns, it needs the headings name and label")
        return dict(zip(("name", "label")[-table.width :], columns, strict=False)) or {"label": []}
    if "id" in roles:
        role = "label" if roles.keys() <= {"id", "name", "hand", "position"} else "name"
        roles.setdefault(role, roles.pop("id"))
    if table.width == 2 and len(roles) == 1:
        roles["name"] = 1 - max(roles.values())
    if named and "name" not in roles and len(roles) < table.width:
        raise InputError("head the column of samples' names 'name'")
    fields = {role: columns[at] for role, at in roles.items()}
    _warn_if_half_a_label(
        fields, [h for at, h in enumerate(table.header) if at not in roles.values()]
    )
    return fields


def _warn_if_half_a_label(fields: dict[str, list[str]], ignored: list[str]) -> None:
    """Warn if an ignored column may be the person beside a finger, or the finger of a person."""
    given = fields.keys() - {"name", "hand"}
    if given == {"subject"}:
        ignored = [cell for cell in ignored if "finger" in heading(cell).split()]
    elif given - {"position"} != {"finger"} or len(set(fields["finger"])) > _FINGERS:
        return
    if ignored := [cell for cell in ignored if heading(cell) not in ("", "impression")]:
        warn(
            f"the label file's column {ignored[0]!r} is ignored; if the labels need it, "
            "head the people 'subject' and their fingers 'finger' or 'position'"
        )


def _only_row(name: str, find: Finder, rows: list[tuple[str, ...]]) -> tuple[str, ...]:
    found = [rows[at] for at in find.all(name) or find.all(split_view(name)[0])]
    if not found:
        raise InputError(f"{name} has no label")
    if len(found) > 1 and len(labels := {canonical(" ".join(row)) for row in found}) > 1:
        raise InputError(f"{name} has several labels: {', '.join(sorted(labels))}")
    return found[0]


def label_columns(identities: Identities) -> dict[str, list[object]]:
    """Return the headed columns from which `identities_of` gives these back."""
    names, labels, subjects, positions, *_ = identities
    columns: dict[str, list[object]] = {"name": list(names or ())}
    columns["identity" if subjects else "label"] = [*map(str, labels or [""] * len(names or ()))]
    if subjects:
        columns["subject"] = list(map(str, subjects))
    return columns | ({"position": list(positions)} if positions else {})


def write_labels(path: StrPath, identities: Identities) -> None:
    """Write a new file that `read_labels` reads."""
    columns = label_columns(identities)
    write_csv(path, list(columns), zip(*columns.values(), strict=True), overwrite=False)


def is_own_label_file(start: str) -> bool:
    """Tell by its first lines whether a file is headed as `write_labels` heads it."""
    return header_in(start, _HEADER)[:2] in (["name", "label"], ["name", "identity"])
