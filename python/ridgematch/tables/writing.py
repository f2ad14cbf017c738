"""CSV files in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from ..base.output import StrPath, whole_file

_FORMULA = re.compile(r"[-=+@]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?")
# Where the list separator is a semicolon, a spreadsheet starts a cell there, even inside quotes.
_INNER_FORMULA = re.compile(r"""([;\t\r\n])(?=[ "']*[-=+@])""")
_ESCAPED_INNER_FORMULA = re.compile(r"""([;\t\r\n])'(?=[ "']*[-=+@])""")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Files of version 0.2.0 also have an apostrophe before what a spreadsheet would only reformat.
_ESCAPABLE = re.compile(
    r"[-=+@#'\s].*|true|false"
    r"|(?![1-9]\d{0,10}\Z|0\Z)[$(.]?\d[-+\d.,:/ e%)]*(?:[ap]m)?"
    rf"|{_MONTH}[-/ ]?\d+|\d+[-/ ]?{_MONTH}[-/ \d]*",
    re.IGNORECASE | re.DOTALL,
)


def escape_cell(text: str) -> str:
    """Put an apostrophe before each formula, and where reading would otherwise change `text`."""
    text = _INNER_FORMULA.sub(r"\1'", text)
    if _ends_in_whitespace(text):
        return f"'{text}'"
    is_formula = _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    if is_formula or text[:1].isspace() or _remove_outer_escape(text) != text:
        return f"'{text}"
    return text


def unescape_cell(cell: str) -> str:
    """Undo `escape_cell`."""
    if "'" not in cell:
        return cell
    return _ESCAPED_INNER_FORMULA.sub(r"\1", _remove_outer_escape(cell))


def _remove_outer_escape(cell: str) -> str:
    if not cell.startswith("'"):
        return cell
    if cell.endswith("'") and _ends_in_whitespace(cell[1:-1]):
        return cell[1:-1]
    return cell[1:] if _ESCAPABLE.fullmatch(cell[1:]) else cell


def _ends_in_whitespace(text: str) -> bool:
    return text.rstrip("'")[-1:].isspace()


def write_csv(
    path: StrPath,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    overwrite: bool,
    private: bool = True,
) -> None:
    """Write a whole CSV file. Cells that are strings go through `escape_cell`."""
    with (
        whole_file(path, overwrite=overwrite, private=private) as temp_path,
        temp_path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        writer, quoting_writer = csv.writer(stream), csv.writer(stream, quoting=csv.QUOTE_ALL)
        escape = lru_cache(escape_cell)  # A name tends to repeat down its column.
        for row in chain([header], rows):
            cells = [escape(cell) if isinstance(cell, str) else cell for cell in row]
            looks_like_comment = isinstance(cells[0], str) and cells[0].startswith("#")
            (quoting_writer if looks_like_comment else writer).writerow(cells)


def csv_cells(row: Iterable[object]) -> bytes:
    """Return a row as `write_csv` spells it, without its line end."""
    line = io.StringIO()
    csv.writer(line).writerow(escape_cell(cell) if isinstance(cell, str) else cell for cell in row)
    return line.getvalue().removesuffix("\r\n").encode(errors="backslashreplace")
