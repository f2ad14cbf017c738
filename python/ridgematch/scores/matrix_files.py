"""Matrices as text and as `.npy` files, with what is kept beside them."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError, naming
from ..base.output import StrPath, check_writable, whole_file
from ..labels.names import natural_sorted
from ..tables.cells import is_fraction
from ..tables.layout import MATRIX_CORNER
from ..tables.reading import Table
from ..tables.text import read_text
from ..tables.writing import unescape_cell, write_csv
from ..templates.identities import Identities, plain
from .dense import DenseMatrix
from .matrix import Matrix

_WIDEST_TABLE = 5


def is_matrix(table: Table, two_sided: bool) -> bool:
    """Tell a grid of scores from lines of one score each. `two_sided`: it has column labels."""
    if table.roles or table.width <= 2:
        return not table.roles and len(table.header) == table.width == 2
    numeric = table.numeric
    fractional = sum(any(map(is_fraction, table.sample(at))) for at in numeric)
    names = [row.cells[0] for row in table.head]
    if len(numeric) > _WIDEST_TABLE or fractional > 1 or {*names} & {*table.header}:
        return True
    if len(numeric) < table.width - 1 or fractional == 1:
        return False
    if len(table.head) != len(numeric) or two_sided or table.header:
        return two_sided or bool(table.header)
    square = table.read(numeric)[0]
    extremes = (best.reduce(square, axis=1) for best in (np.fmin, np.fmax))
    if not any(np.array_equal(square.diagonal(), own) for own in extremes):
        raise InputError("may be a matrix or a list of pairs; pass --format matrix or table")
    return True


def parse_matrix(table: Table) -> Matrix:
    """Read a grid of scores, with or without a row of names and columns of text."""
    header = [""] * (table.width - len(table.header)) + list(map(unescape_cell, table.header))
    numeric = table.numeric
    if table.header and (header[0] in ("", MATRIX_CORNER) or header[1] == table.head[0].cells[0]):
        numeric = [at for at in numeric if at]
    # Any column that holds a fraction is one of scores, however many of its cells are damaged.
    others = {*range(1, table.width)} - {*numeric}
    numeric = sorted({*numeric, *(at for at in others if any(map(is_fraction, table.sample(at))))})
    if not numeric:
        raise InputError("holds no scores")
    scores: Floats
    scores, texts = table.read(numeric)
    columns = [header[at] for at in numeric] if table.header else None
    named = [column.listed() for column in texts.values()]
    rows = max(named, key=lambda own: ({*own} == {*(columns or ())}, len({*own})), default=None)
    if rows and columns and (whole := _pivoted(scores, rows, columns)):
        scores, rows = whole
        columns = rows
    if scores.shape[0] == scores.shape[1]:
        rows, columns = rows or columns, columns or rows
        places = {name: at for at, name in enumerate(columns or ())}
        if rows and rows != columns and len(places) == len(rows) and places.keys() == {*rows}:
            scores, columns = scores[:, [places[name] for name in rows]], rows
    matrix = DenseMatrix(scores)
    own = matrix.own and rows == columns
    return matrix.replaced(rows=Identities(rows), columns=Identities(columns), own=own)


def _pivoted(
    scores: Floats, rows: list[str], columns: list[str]
) -> tuple[Floats, list[str]] | None:
    """Return the matrix and the names of one set, if each pair is scored in one order at most."""
    down, across = {*rows}, {*columns}
    names = rows if rows == columns else natural_sorted(down | across)
    distinct = (len(down), len(across)) == scores.shape
    if not (distinct and len(down & across) >= len(names) - 2 > 0 and np.isnan(scores).any()):
        return None
    places, square = {name: at for at, name in enumerate(names)}, np.full((len(names),) * 2, np.nan)
    square[np.ix_([places[name] for name in rows], [places[name] for name in columns])] = scores
    twice = np.tril(~np.isnan(square) & ~np.isnan(square.T), -1).any()
    return None if twice else (np.fmin(square, square.T), names)


def _beside(path: Path) -> tuple[Path, Path, Path]:
    """Return the files of a matrix's row names, its column names, and all else known of it."""
    return path.with_suffix(".names.txt"), path.with_suffix(".columns.txt"), Path(f"{path}.json")


def names_beside(path: Path) -> list[list[str]]:
    """Return the names of the rows, and of any other columns, that are listed beside a file."""
    lists = _beside(path)[:2]
    with naming(lists[0]):
        return [_lines(read_text(file)) for file in takewhile(Path.is_file, lists)]


def with_files_beside(matrix: Matrix, path: Path) -> Matrix:
    """Add what `save_matrix` keeps beside a matrix. Lists of names may be anyone's."""
    row_file, _, about = _beside(path)
    if matrix.rows.names is None and (names := names_beside(path)):
        if (shape := (len(names[0]), len(names[-1]))) != matrix.shape:
            raise InputError(f"{row_file} is for a matrix of shape {shape}, not {matrix.shape}")
        rows, columns = Identities(names[0]), Identities(names[-1])
        matrix = matrix.replaced(rows=rows, columns=columns, own=len(names) == 1)
    if not about.is_file():
        return matrix
    with naming(about):
        try:
            known = matrix.replaced(**attributes_of(json.loads(read_text(about))))
        except (LookupError, TypeError) as error:
            raise InputError("does not describe a matrix; remove it") from error
        for said, found in ((known.rows, matrix.rows), (known.columns, matrix.columns)):
            if [*map(_one_line, said.names or ())] != [*map(_one_line, found.names or ())]:
                raise InputError("describes other samples than the matrix has; remove it")
    return known


def description_of(matrix: Matrix) -> dict[str, Any]:
    """Return what a file keeps of a matrix besides its scores, as JSON gives it back."""
    columns = None if matrix.own else matrix.columns.stored()
    known = {"kind": matrix.kind, "rows": matrix.rows.stored(), "columns": columns}
    if not matrix.own:
        known["selves"] = matrix.self_columns.tolist()
    return dict(json.loads(json.dumps(known, default=plain)))


def attributes_of(description: dict[str, Any]) -> dict[str, Any]:
    """Undo `description_of`: return the attributes of the matrix."""
    rows, own = Identities.from_stored(description["rows"]), description["columns"] is None
    selves = range(len(rows.names or ())) if own else description.get("selves")
    return {
        "kind": description.get("kind", "distance"),
        "own": own,
        "rows": rows,
        "columns": rows if own else Identities.from_stored(description["columns"]),
        "selves": None if selves is None else np.array(selves, np.intp),
    }


def check_matrix_path(path: StrPath, *, overwrite: bool = False) -> None:
    """Refuse a path that `save_matrix` would, so that it can be done before the long work."""
    target = Path(path)
    if target.suffix.lower() not in (".npy", ".csv"):
        raise InputError(f"{target}: the name of a matrix must end in .npy, .csv or .zarr")
    for file in (target, *_beside(target)[0 if target.suffix.lower() == ".npy" else 2 :]):
        check_writable(file, overwrite=overwrite)


def save_matrix(
    path: StrPath,
    distances: Floats,
    row_names: Sequence[str],
    column_names: Sequence[str] | None = None,
    *,
    overwrite: bool = False,
    about: Matrix | None = None,
) -> None:
    """Write `NAME.csv` with the names in it, or `NAME.npy` with `NAME.names.txt` beside it.

    `column_names` are for probes against a gallery; for `.npy` they go in `NAME.columns.txt`.
    The labels, subjects, positions and polarity of `about` go in `NAME.npy.json` or its like.
    """
    target = Path(path)
    check_matrix_path(target, overwrite=overwrite)
    row_file, column_file, about_file = _beside(target)
    texts = {about_file: "" if about is None else json.dumps(description_of(about))}
    with ExitStack() as files:
        if is_csv := target.suffix.lower() == ".csv":
            lines = ([name, *line] for name, line in zip(row_names, distances, strict=True))
            header = row_names if column_names is None else column_names
            corner = MATRIX_CORNER if any(map(is_fraction, header)) else ""
            write_csv(target, [corner, *header], lines, overwrite=overwrite)
        else:
            with files.enter_context(whole_file(target, overwrite=overwrite)).open("wb") as stream:
                np.save(stream, distances)
        for file, names in () if is_csv else ((row_file, row_names), (column_file, column_names)):
            texts[file] = "".join(f"{_one_line(name)}\n" for name in names or ())
        for file, text in texts.items():
            if text:
                scratch = files.enter_context(whole_file(file, overwrite=overwrite))
                scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
    for file in (file for file, text in texts.items() if not text):
        file.unlink(missing_ok=True)


def _one_line(name: str) -> str:
    return " ".join(name.encode(errors="backslashreplace").decode().splitlines()).strip()


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
