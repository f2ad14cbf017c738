"""Reading a score file of any form."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, as_floats
from ..base.errors import InputError, naming, warn
from ..base.output import StrPath
from ..base.snapshot import load_array
from ..labels.fields import HEADINGS
from ..tables.cells import heading
from ..tables.reading import Table
from ..tables.text import read_text
from ..templates.identities import Identities, one_each
from .dense import DenseMatrix
from .listed import Lists, Pairs, Scores
from .matrix_files import is_matrix, names_beside, parse_matrix, with_files_beside
from .store import StoredMatrix
from .table_files import HEADER, parse_comparisons, parse_list, with_truth_file

FORMATS = ("lists", "histogram", "table", "matrix")

_NO_FEATURES = {"", "id", "index", "class", "target"}.union(*HEADINGS.values())
_NO_FEATURES -= {"position", "side"}  # A feature could well have these headings.
_TOTAL_ROW = re.compile(r'"?(total|sum|mean|average)"?[,;:\s]', re.IGNORECASE)


def read_scores(
    path: StrPath, format: str | None = None, truth: StrPath | None = None, two_sided: bool = False
) -> Scores:
    """Read a store, a matrix or lines of comparisons, with whatever the file says of them."""
    file = Path(path)
    if file.is_dir() and not (file / "zarr.json").exists():
        raise InputError(f"{path}: is no .zarr store; for a folder of prints, use benchmark")
    scores: Scores | None = StoredMatrix(path) if file.is_dir() else None
    with naming(path):
        if scores is None and file.suffix.lower() == ".npy":
            scores = with_files_beside(DenseMatrix(_array(file)), file)
        elif scores is None:
            table = _table(file)
            if table.width == 1:
                raise InputError(
                    "is one list of scores; give the genuine file, then the impostor file"
                )
            if format == "matrix" or (format is None and is_matrix(table, two_sided)):
                scores = with_files_beside(parse_matrix(table), file)
            else:
                scores = parse_comparisons(table)
        if truth is not None and not isinstance(scores, Pairs):
            raise InputError("a truth file goes with lines of 'probe gallery score'")
    return with_truth_file(scores, truth) if truth and isinstance(scores, Pairs) else scores


def read_lists(genuine: StrPath, impostor: StrPath, format: str | None) -> Lists:
    """Read a file for each class. In a "histogram", line k counts the impostor scores of k."""
    own, others = (_list(Path(file), format) for file in (genuine, impostor))
    if format != "histogram":
        return Lists(own, others)
    if not ((others >= 0) & (others == np.floor(others))).all() or others.sum() >= 2**53:
        raise InputError(f"{impostor}: a histogram holds whole counts, one a line")
    counts = others[others > 0].astype(np.int64)
    return Lists(own, as_floats(np.flatnonzero(others)), impostor_counts=counts)


def read_vectors(path: StrPath) -> tuple[Floats, Identities]:
    """Read a feature vector a row, from `.npy` or a table with an optional column of names."""
    file, names = Path(path), None
    with naming(path):
        if file.suffix.lower() == ".npy":
            vectors = as_floats(_array(file))
        else:
            table = _table(file)
            # A column without a heading is pandas' index.
            ids = {at for at, cell in enumerate(table.header) if heading(cell) in _NO_FEATURES}
            vectors, texts = table.read([at for at in table.numeric if at not in ids])
            if len(texts) > 1 and table.header[:1] == [""]:
                del texts[0]
            if len(texts) > 1:
                raise InputError(f"has {len(texts)} columns of text or ids; keep one, of names")
            names = next((column.listed() for column in texts.values()), None)
        if vectors.ndim != 2 or not vectors.size:
            raise InputError(f"must hold a row of features a sample, not shape {vectors.shape}")
        if len(gaps := np.argwhere(~np.isfinite(vectors))):
            raise InputError(f"vector {gaps[0, 0] + 1:,} has a missing or infinite feature")
        if names is None and (listed := names_beside(file)):
            names = one_each(f"names in {file.stem}.names.txt", listed[0], len(vectors))
    whole = (vectors % 1 == 0).all(axis=0) & (vectors != vectors[0]).any(axis=0)
    if (whole[0] or whole[-1]) and not whole.all():
        end = "first" if whole[0] else "last"
        warn(f"{path}: its {end} feature is all whole numbers; if they are labels, remove them")
    return vectors, Identities(names)


def _table(path: Path) -> Table:
    content = read_text(path)
    if total := _TOTAL_ROW.match(content[-(1 << 22) :].rstrip(" \t\r\n,;").rpartition("\n")[2]):
        raise InputError(f"the last row is headed {total[1]!r}, so it holds no scores; remove it")
    table = Table(content, HEADER)
    if not table.head:
        raise InputError("holds no scores")
    first, *rest = (row.cells for row in table.head)
    numbered = not table.header and first == [*map(str, range(table.width))]
    if numbered and rest and all("." in "".join(cells) for cells in rest):
        line = ",".join(first)
        warn(
            f"{path}: the line {line!r} was read as data; if pandas wrote it as a header, remove it"
        )
    return table


def _array(path: Path) -> NDArray[Any]:
    try:
        array = load_array(path)
    except InputError:
        raise
    except (ValueError, EOFError) as error:
        raise InputError("is damaged, or not a .npy array of numbers") from error
    if array.dtype.kind not in "fiu":
        raise InputError(f"holds {array.dtype}, not a list or matrix of scores")
    return array


def _list(path: Path, format: str | None) -> Floats:
    with naming(path):
        if path.suffix.lower() == ".npy":
            array = _array(path)
            if array.squeeze().ndim > 1:
                raise InputError(f"holds a matrix of shape {array.shape}; give it alone")
            return as_floats(array.ravel())
        table, classes = _table(path), set()
        with suppress(InputError):
            if format is None and table.width > 1 and (len(table.head) > 1 or table.header):
                classes = _classes(parse_comparisons(table))
        if len(classes) > 1:
            raise InputError(
                "holds both genuine and impostor scores, so give it alone; "
                "if its scores are all of one class, pass --format lists (format='lists')"
            )
        return parse_list(table)


def _classes(scores: Lists | Pairs) -> set[int]:
    if isinstance(scores, Lists):
        return {flag for flag, own in enumerate((scores.impostor, scores.genuine)) if len(own)}
    fingers = scores.fingers
    return {*(fingers.rows[scores.pairs[:, 0]] == fingers.columns[scores.pairs[:, 1]]).tolist()}
