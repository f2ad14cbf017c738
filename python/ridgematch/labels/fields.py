"""How a table's columns, or a pattern's groups, make a label, a subject and a position."""

from collections.abc import Hashable, Mapping, Sequence

from ..base.errors import InputError
from ..tables.cells import heading
from ..templates.identities import POSITIONS, Identities
from .fingers import unified

HEADINGS = {
    "name": ("name", "file", "filename", "file name", "path", "image", "image id"),
    "identity": ("identity",),
    "subject": ("subject", "subject id", "person", "person id", "user", "user id"),
    "hand": ("hand", "side"),
    "finger": ("finger", "finger id", "finger name"),
    "label": ("label", "labels"),
    "position": ("position", "finger position", "fgp"),
}

_FINGERS = ("thumb", "index", "middle", "ring", "little")
_CODES = {
    "": 0,
    **{str(code): code for code in POSITIONS},
    **{
        f"{hand} {finger}": first + at
        for hand, first in (("right", 1), ("left", 6))
        for at, finger in enumerate(_FINGERS)
    },
}


def identities_of(fields: Mapping[str, Sequence[str]], known: Identities, rule: str) -> Identities:
    """Add to what is `known` of some samples the fields that `HEADINGS` lists.

    An `identity` is the whole label. Otherwise the label joins the subject to what names the
    finger: the hand, finger and label fields or, without them, the position.
    """
    positions = known.positions
    if "position" in fields:
        positions = list(map(_position, fields["position"]))
    parts = [fields[role] for role in ("subject", "hand", "finger", "label") if role in fields]
    if positions and "subject" in fields and not fields.keys() & {"finger", "label"}:
        parts.append([str(code or "") for code in positions])
    if "identity" in fields:
        parts = [fields["identity"]]
    # A row without its subject would join every other such row of the same finger.
    labels = ["_".join(filter(None, row)) if row[0] else "" for row in zip(*parts, strict=True)]
    subjects: Sequence[Hashable] | None = fields.get("subject")
    subjects = unified(subjects) if subjects and all(subjects) else known.subjects
    return Identities(known.names, unified(labels) if parts else None, subjects, positions, rule)


def _position(cell: str) -> int:
    words = heading(cell).removesuffix(" finger")
    code = _CODES.get(words.removesuffix(" 0").lstrip("0"))
    if code is None or (code and cell.startswith("-")):
        raise InputError(
            f"the finger position {cell[:40]!r} is neither ISO's code, from 0 to 10, "
            "nor words such as 'left index'"
        )
    return code
