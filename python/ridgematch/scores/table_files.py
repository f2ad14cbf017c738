"""Score files with one comparison a line, and files that list pairs."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Indices, sorted_unique
from ..base.errors import InputError, naming, warn
from ..base.output import StrPath
from ..labels.names import Finder
from ..matchers.protocol import ScoreKind
from ..tables.cells import Headings, heading, is_fraction, number
from ..tables.reading import Column, Table
from ..tables.text import read_text
from ..templates.identities import Identities
from .listed import Lists, Pairs
from .matrix import Matrix
from .polarity import SIGNIFICANT, separation

FLAGS = {
    **dict.fromkeys(("1", "+1", "1.0", "true", "yes", "genuine", "mated", "match", "target"), True),
    **dict.fromkeys(("-1", "0", "-1.0", "0.0", "false", "no", "impostor", "imposter"), False),
    **dict.fromkeys(("non-mated", "nonmated", "non-match", "nonmatch", "nontarget"), False),
    "non-target": False,
    # As NumPy and MATLAB save numbers.
    **{f"{flag:{form}}": flag > 0 for flag in (1, 0, -1) for form in (".18e", ".7e", "f")},
}
_WORDS = {
    "score": ("score", "scores", "match score", "distance", "distances", "similarity"),
    "truth": (
        "label",
        "class",
        "type",
        "same",
        "mated",
        "is genuine",
        "target",
        "targettype",
        "truth",
    ),
    "genuine": ("genuine", "genuine score", "genuine scores"),
    "impostor": ("impostor", "imposter", "impostor score", "impostor scores"),
    "probe finger": ("probe subject id", "real", "real id", "probe label"),
    "gallery finger": ("bio ref subject id", "claimed", "claimed id", "gallery label"),
    "probe": ("probe", "probe key", "probe template id", "query", "image", "row", "first"),
    "gallery": (
        "gallery",
        "bio ref template id",
        "reference",
        "template",
        "model",
        "column",
        "second",
    ),
    "attack": ("probe attack type",),
    "status": ("status",),
}
for _role, _number in (("probe", 1), ("gallery", 2)):
    _WORDS[_role] += tuple(
        f"{w}{gap}{_number}" for w in ("name", "file", "image") for gap in ("", " ")
    )
HEADER = Headings(_WORDS, {"score"}, {"genuine", "impostor"}, {"probe", "gallery"})
_BOB = {
    3: ("gallery finger", "probe finger", "probe"),
    4: ("gallery finger", "gallery", "probe finger", "probe"),
}
_Fields = dict[str, Column]


def score_column(table: Table) -> int | None:
    """Return the column headed as scores, or else the last numbers that are least like ids."""
    if "score" in table.roles:
        return table.roles["score"]

    def rank(at: int) -> tuple[bool, bool, int]:
        cells = table.sample(at)
        return (
            any(map(is_fraction, cells)),
            at >= table.width - 2 and not {*cells} <= FLAGS.keys(),
            at,
        )

    unnamed = {*table.numeric} - {*table.roles.values()}
    return max(unnamed, key=rank, default=None)


def parse_comparisons(table: Table) -> Lists | Pairs:
    """Read lines of a score with its truth, the names of its two samples, or their fingers."""
    if "score" not in table.roles and "impostor" in table.roles:
        return _side_by_side(table)
    if (at := score_column(table)) is None:
        raise InputError("holds no scores")
    if len(rivals := _may_be_scores(table)) > 1:
        raise InputError(
            f"the scores may be under {' or '.join(rivals)}; head their column 'score'"
        )
    numbers, texts = table.read([at])
    scores, (fields, kind) = numbers[:, 0], _fields(table, texts)
    if "status" in fields:
        scores[_meaning(fields["status"], {"fail": True})] = np.nan
    kept = np.ones(len(scores), np.bool)
    if "attack" in fields:
        kept = _meaning(fields["attack"], {"": True, "none": True})
    aside = int((~kept).sum())
    if "score" in table.roles:
        kinds: dict[str, ScoreKind] = {"distance": "distance", "similarity": "similarity"}
        kind = kinds.get(heading(table.header[at]).removesuffix("s"), kind)
    genuine = flags_in(fields["truth"])[kept] if "truth" in fields else None
    if not all(fields.keys() & {side, f"{side} finger"} for side in ("probe", "gallery")):
        if genuine is None:
            raise InputError(
                "no column says which scores are genuine; add a header such as 'label,score' or "
                "'probe,gallery,score'"
            )
        return Lists(scores[kept][genuine], scores[kept][~genuine], kind, aside)
    (rows, down), (columns, across) = (_samples(fields, side) for side in ("probe", "gallery"))
    rows, columns = _told_apart(rows, columns)
    pairs = Pairs(scores[kept], np.column_stack([down, across])[kept], rows, columns, aside)
    pairs.kind = kind
    if genuine is None or (rows.labels and columns.labels):
        return pairs
    return pairs.with_truth(genuine, "by the truth on each line")


def _may_be_scores(table: Table) -> list[str]:
    """Return the unknown headings over numbers that are no flags, if none says "score"."""
    unknown = {*table.numeric} - {*table.roles.values()}
    return [
        repr(table.header[at])
        for at in sorted(unknown if table.roles and "score" not in table.roles else ())
        if table.header[at] and not {*table.sample(at)} <= FLAGS.keys()
    ]


def _side_by_side(table: Table) -> Lists:
    texts, lists = table.read()[1], []
    for at in (table.roles["genuine"], table.roles["impostor"]):
        values, codes = texts[at]
        if None in (numbers := list(map(number, values))):
            raise table.fault(int(np.argmax(codes == numbers.index(None))), at, "is not a number")
        # Beside a longer list, an empty cell is the end of this one and not a failure.
        lists.append(np.array(numbers, np.float64)[codes][~_meaning(texts[at], {"": True})])
    return Lists(lists[0], lists[1])


def _fields(table: Table, texts: Mapping[int, Column]) -> tuple[_Fields, ScoreKind | None]:
    """Give columns their roles, by heading or else by content, and say what polarity they imply."""
    fields = {role: texts[at] for role, at in table.roles.items() if at in texts}
    if "genuine" in fields:
        fields["truth"] = fields.pop("genuine")
    # A column without a heading under a header is pandas' index.
    named = {*table.roles.values()} | {at for at, cell in enumerate(table.header) if not cell}
    rest = [column for at, column in texts.items() if at not in named]
    flags = [column for column in rest if _is_truth(column)]
    if fields.keys() & {"attack", "probe finger"}:
        bob = any(heading(cell).startswith("bio ref") for cell in table.header)
        return fields, "similarity" if bob else None
    if len(rest) == 3 and {value.upper() for value in rest[2].values} <= {"OK", "FAIL"}:
        return dict(zip(("probe", "gallery", "status"), rest, strict=True)), "similarity"
    headed = table.roles or (table.header and table.delimiter)
    if not headed and len(rest) in _BOB and max(texts) + 2 == table.width:
        bob_fields = dict(zip(_BOB[len(rest)], rest, strict=True))
        if _is_bob(bob_fields["gallery finger"], bob_fields["probe finger"], flags):
            return bob_fields, "similarity"
    if len(flags) == 1 or (len(rest) == 1 and not fields):
        truth = (flags or rest)[0]
        rest = [column for column in rest if column is not truth]
        fields.setdefault("truth", truth)
    lacking = [role for role in ("probe", "gallery") if role not in fields]
    if len(rest) == len(lacking) and not (table.header and "truth" in table.roles):
        fields |= zip(lacking, rest, strict=True)
    signed = not table.header and texts.keys() == {0} and "-1" in texts[0].values
    return fields, "similarity" if signed else None


def _is_truth(column: Column) -> bool:
    return {FLAGS.get(value.casefold()) for value in column.values} == {True, False}


def _is_bob(claimed: Column, real: Column, flags: Sequence[Column]) -> bool:
    """Tell bob's columns from a trial list, in which a sample is never an impostor to itself."""
    if len(flags) != 1:
        return True
    same = np.equal(np.array(claimed.listed()), np.array(real.listed()))
    bob = bool((same & ~flags_in(flags[0])).any())
    if bob and (flags[0] is claimed or flags[0] is real):
        raise InputError("a column of 0 and 1 may be the truth or a subject; add a header")
    return bob


def _meaning(column: Column, meanings: Mapping[str, bool]) -> NDArray[np.bool]:
    known = [meanings.get(value.casefold(), False) for value in column.values]
    return np.array(known, np.bool)[column.codes]


def flags_in(column: Column) -> NDArray[np.bool]:
    """Return which rows a column marks as genuine."""
    if odd := [value for value in column.values if value.casefold() not in FLAGS]:
        raise InputError(f"the label {odd[0][:40]!r} is neither genuine (1) nor impostor (-1 or 0)")
    return _meaning(column, FLAGS)


def _samples(fields: _Fields, side: str) -> tuple[Identities, Indices]:
    """Number each different finger and name together."""
    parts = [fields[role] for role in (f"{side} finger", side) if role in fields]
    if "" in parts[0].values:
        raise InputError(f"a row does not say which {side} sample it is of")
    first, last = parts[0], parts[-1]
    keys, codes = np.unique_inverse(first.codes * len(last.values) + last.codes)
    names = [last.values[code] for code in (keys % len(last.values)).tolist()]
    if f"{side} finger" not in fields:
        return Identities(names), codes
    labels = [first.values[code] for code in (keys // len(last.values)).tolist()]
    return Identities(names, [*labels], rule="by the ids on each line"), codes


def _told_apart(*sides: Identities) -> list[Identities]:
    """Put each sample's finger before its name, if several fingers use one name."""
    named = [list(zip(side.labels or (), side.names or (), strict=False)) for side in sides]
    if len(distinct := {*named[0], *named[1]}) == len({name for _, name in distinct}):
        return list(sides)
    return [
        side._replace(names=[" ".join(dict.fromkeys(map(str, both))) for both in own] or side.names)
        for side, own in zip(sides, named, strict=True)
    ]


def _listed_pairs(path: StrPath) -> tuple[Table, _Fields]:
    """Return the table of a file that names pairs, and its columns by role."""
    table = Table(read_text(path), HEADER)
    at = score_column(table) if table.width > 2 else None
    # Scores are of no use here, and are far quicker to read as numbers.
    unflagged = at is not None and not {*map(str.casefold, table.sample(at))} & FLAGS.keys()
    texts = table.read([at] if at is not None and unflagged else [])[1]
    if at in texts and not _is_truth(texts[at]):
        del texts[at]
    fields = _fields(table, texts)[0] if table.width > 2 else {}
    for role, at in zip(("probe", "gallery"), texts, strict=False):
        fields.setdefault(role, texts[table.roles.get(role, at)])
    if "gallery" not in fields:
        raise InputError("expected a probe and a gallery name on each line")
    return table, fields


def _found(matrix: Matrix, *names: Column) -> Indices:
    """Return the row and the column that each line names, or -1."""
    sides = []
    for own, known, size in zip(names, (matrix.rows, matrix.columns), matrix.shape, strict=True):
        find = Finder(known.names or [*map(str, range(size))])
        sides.append(np.array(find.indices(own.values), np.intp)[own.codes])
    return np.column_stack(sides)


def read_pairs(path: StrPath, matrix: Matrix) -> Indices:
    """Return the (row, column) of each line of a file that names a probe and a gallery sample."""
    with naming(path):
        table, fields = _listed_pairs(path)
        pairs = _found(matrix, fields["probe"], fields["gallery"])
        if (pairs < 0).any():
            line, side = np.argwhere(pairs < 0)[0].tolist()
            column = fields[("probe", "gallery")[side]]
            name = column.values[column.codes[line]]
            raise InputError(f"line {table.line(line)}: no sample is named {name[:80]!r}")
    return np.compress(matrix.self_columns[pairs[:, 0]] != pairs[:, 1], pairs, axis=0)


def with_truth_file(scores: Pairs, path: StrPath) -> Lists | Pairs:
    """Label scores by a list of the genuine pairs, or keep those of a list of flagged trials."""
    with naming(path):
        table, fields = _listed_pairs(path)
        if "truth" not in fields:
            genuine = _mates(scores, fields["probe"], fields["gallery"], path)
            return scores.with_truth(genuine, f"by the pairs in {path}")
        pairs = _found(scores, fields["probe"], fields["gallery"])
        if ((places := scores.places(*pairs.T)) < 0).any():
            raise InputError(f"line {table.line(int(places.argmin()))}: this trial has no score")
    aside = scores.set_aside + len(scores.pairs) - len(sorted_unique(places))
    trials = Pairs(scores.scores[places], pairs, scores.rows, scores.columns, aside)
    return trials.replaced(kind=scores.kind).with_truth(flags_in(fields["truth"]), f"by {path}")


def _mates(scores: Pairs, probes: Column, gallery: Column, path: StrPath) -> NDArray[np.bool]:
    """Mark the listed pairs and, in what scores as one set, their reverses and self-comparisons."""
    names, everyone = Column([*(scores.rows.names or ())], np.arange(scores.shape[0])), scores.pairs
    places = scores.places(*everyone.T)
    genuine, reverses, selves = (
        np.isin(places, scores.places(*_found(scores, *sides).T))
        for sides in ((probes, gallery), (gallery, probes), (names, names))
    )
    mates, strangers = scores.scores[genuine], scores.scores[~(genuine | reverses | selves)]
    for implied in (reverses & ~genuine, selves & ~genuine):
        lead = separation(scores.scores[implied], strangers)
        if abs(lead) > SIGNIFICANT and lead * separation(mates, strangers) >= 0:
            genuine |= implied
        elif implied.any():
            row, column = everyone[implied.argmax()]
            warn(
                f"{path}: lacks pairs such as {names.values[row]} against "
                f"{(scores.columns.names or ())[column]}, so they were counted as impostors; "
                "if a name on both sides is one sample, list them too"
            )
    return genuine


def parse_list(table: Table) -> Floats:
    """Read the scores of one class: one column, or all the cells of a single line."""
    numeric = table.numeric
    if len(table.head) == 1 and not table.header and len(numeric) == table.width:
        return table.read(numeric)[0].ravel()
    if not numeric and table.width == 2:
        raise InputError("holds pairs of names, not scores; pass the genuine pairs with --truth")
    if len(numeric) > len(_BOB[4]) + 1:
        raise InputError(f"{len(numeric):,} numbers a line: a list has one score a line")
    whole = all(cell.lstrip("+-").isdigit() for row in table.head for cell in row.cells)
    if table.width == 2 and whole and not table.header and table.delimiter == ",":
        raise InputError(
            f"line {table.head[0].line}: {','.join(table.head[0].cells)!r} may be two columns, or "
            "one number with a decimal comma; add a header line, such as 'score' or 'id,score'"
        )
    return table.read([table.roles.get("score", table.width - 1)])[0][:, 0]
