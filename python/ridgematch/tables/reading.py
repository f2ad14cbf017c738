"""The one reader of users' text tables."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError
from .cells import MISSING, is_number, number
from .comments import remove_comments
from .layout import (
    LINE,
    NO_DELIMITER,
    TITLE_ROWS,
    RolesOf,
    Row,
    delimiter_of,
    layout_of,
    numeric_columns,
    split_rows,
)
from .writing import unescape_cell

Numbers = NDArray[np.float64]

_HEAD_ROWS, _HEAD_CELLS = 200, 20_000
# Less text than this is read in less time than pandas takes to start.
_SHORT_TEXT = 1 << 16
_MIN_ROWS_IF_WIDE = 256
_CELLS_AT_ONCE = 4096
_EMPTY_CELL_ALONE = re.compile(r'^""(?=\r?$)', re.MULTILINE)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Column(NamedTuple):
    """A column of text, as numbers that index its different values."""

    values: list[str]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        """Number the cells in order of first appearance."""
        numbering: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(numbering.__getitem__, cells), np.intp)
        return cls(list(numbering), codes)

    def mapped(self, values: Iterable[str]) -> Self:
        """Replace each different value. Those that become equal get one number."""
        merged = self.of(values)
        return merged._replace(codes=merged.codes[self.codes])

    def listed(self) -> list[str]:
        """Return the value of each row."""
        return [self.values[code] for code in self.codes.tolist()]


class Table:
    """A text table, with any delimiter, titles, comments, empty rows and decimal commas.

    Only its first rows are looked at until `read` is called.

    Args:
        content: The text.
        roles_of: Given a row's cells, the column of each role if they are a header.
        blanks: Whether blanks part the cells of lines that have no delimiter.
    """

    def __init__(self, content: str, roles_of: RolesOf, *, blanks: bool = True) -> None:
        if "\0" in content:
            raise InputError("is damaged or not text: it holds zero bytes")
        content, self._ambiguous_row = remove_comments(content, blanks=blanks)
        self._content = _EMPTY_CELL_ALONE.sub("nan", content) if '""' in content else content
        self.delimiter = delimiter_of(self._content) or (None if blanks else NO_DELIMITER)
        self._unread = split_rows(self._content, self.delimiter)
        first = list(islice(self._unread, TITLE_ROWS + 2))
        room = _HEAD_CELLS // max((row.span for row in first), default=1)
        first += islice(self._unread, min(_HEAD_ROWS, room))
        layout = layout_of(first, self.delimiter is not None, roles_of)
        self.header, self.roles, self.width, self.head = layout

    @cached_property
    def numeric(self) -> list[int]:
        """The columns whose first cells are mostly numbers."""
        return numeric_columns(self.head, self.width)

    def sample(self, column: int) -> list[str]:
        """Return the first cells of a column."""
        return [row.cells[column] for row in self.head if column < len(row.cells)]

    def rows(self) -> Iterator[Row]:
        """Yield the rows of data."""
        if len(self._content) < _SHORT_TEXT:
            self.head += self._unread
            yield from self.head
        elif self.head:
            rows = split_rows(self._content, self.delimiter)
            yield from (row for row in rows if row.line >= self.head[0].line)

    def line(self, index: int) -> int:
        """Return the line of row `index` of the data."""
        return next(islice(self.rows(), index, None)).line

    def fault(self, index: int, column: int, cause: str) -> InputError:
        """Return an error that names the line and the cell, for row `index` of the data."""
        line, cells, _ = next(islice(self.rows(), index, None))
        return InputError(f"line {line}: {''.join(cells[column : column + 1])[:40]!r} {cause}")

    def read(self, numeric: Sequence[int] = ()) -> tuple[Numbers, dict[int, Column]]:
        """Return the `numeric` columns side by side, NaN where missing, and the others as text."""
        others = sorted({*range(self.width)} - {*numeric})
        found = None
        if self._ambiguous_row and 0 in others:
            line, cells, _ = self._ambiguous_row
            raise InputError(
                f"line {line}: {cells[0][:40]!r} may be a name or the start of a comment; "
                "put a name in double quotes, or a space after the # of a comment"
            )
        if self._is_long() and self.head:
            # Anything irregular is left to the slower reading, which can name the line.
            with suppress(ValueError):
                found = self._by_pandas(list(numeric), others)
        numbers, texts = found or self._row_by_row(list(numeric), others)
        columns = {at: Column.of(cells) for at, cells in zip(others, texts.T, strict=True)}
        return numbers, {
            at: column.mapped(unescape_cell(value.strip()) for value in column.values)
            for at, column in columns.items()
        }

    def require_finite(self, numbers: Numbers, columns: Sequence[int]) -> None:
        """Refuse the first missing or infinite value of some columns that were read."""
        if not np.isfinite(numbers).all():
            index, at = np.argwhere(~np.isfinite(numbers))[0].tolist()
            raise self.fault(index, columns[at], "is not a finite number")

    def _is_long(self) -> bool:
        """Tell whether there are enough rows to amortise pandas' costs per call and per column."""
        if len(self._content) < _SHORT_TEXT:
            return False
        min_line_count = min(self.width, _MIN_ROWS_IF_WIDE)
        return len(list(islice(LINE.finditer(self._content), min_line_count))) == min_line_count

    def _by_pandas(
        self, numeric: list[int], others: list[int]
    ) -> tuple[Numbers, NDArray[np.object_]]:
        import pandas as pd

        start = next(islice(LINE.finditer(self._content), self.head[0].line - 1, None)).start()
        body = self._content[start:].encode()
        sample = [cell for row in self.head for cell in row.cells if "," in cell]
        comma = any(is_number(cell) and not _THOUSANDS.fullmatch(cell) for cell in sample)
        missing = [spelling for word in MISSING for spelling in (word, word.lower())]
        types: Any = dict.fromkeys(numeric, np.dtype(float)) | dict.fromkeys(others, object)
        gaps: Any = dict.fromkeys(numeric, missing)
        # Before 3.1, pandas loses a number's last digit unless it is asked not to.
        inexact = np.lib.NumpyVersion(pd.__version__) < "3.1.0"
        exact: Any = {"float_precision": "round_trip"} if inexact else {}
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=self.delimiter or r"\s+",
            header=None,
            dtype=types,
            na_values=gaps,
            keep_default_na=False,
            skipinitialspace=True,
            decimal="," if comma else ".",
            **exact,
        )
        if frame.shape[1] != self.width:
            raise ValueError
        numbers, texts = frame[numeric].to_numpy(np.float64), frame[others].to_numpy(object)
        last = frame[self.width - 1]
        if self.width > 1 and (last.isna() if self.width - 1 in numeric else last == "").any():
            # pandas fills a row that stops short, and keeps one of nothing but delimiters.
            mark = self.delimiter
            cells = body.count(mark.encode()) + len(frame) if mark else len(body.split())
            if (
                b'"' in body
                or cells != frame.size
                or (np.isnan(numbers).all(1) & (texts == "").all(1)).any()
            ):
                raise ValueError
        return numbers, texts

    def _row_by_row(
        self, numeric: list[int], others: list[int]
    ) -> tuple[Numbers, NDArray[np.object_]]:
        numbers, texts = [np.empty((0, len(numeric)))], [np.empty((0, len(others)), object)]
        marks = _DecimalMarks()
        rows, lenient = self.rows(), self.roles and self._content.endswith(("\n", "\r"))
        # Under a header, text may be left off the end of a row, unless the file was cut short.
        least = max(numeric, default=0) + 1 if lenient and self.delimiter else self.width
        while batch := list(islice(rows, _CELLS_AT_ONCE // max(1, self.width) + 1)):
            for line, cells, span in batch:
                if span < least or len(cells) > self.width:
                    raise InputError(
                        f"line {line}: {span:,} columns, but others have {self.width:,}"
                    )
            grid = np.array([r.cells + [""] * (self.width - len(r.cells)) for r in batch], object)
            numbers.append(marks.values(grid[:, numeric], batch))
            texts.append(grid[:, others])
        marks.check()
        return np.concatenate(numbers), np.concatenate(texts)


class _DecimalMarks:
    """Turns cells into numbers, and remembers enough to tell a decimal comma from thousands."""

    def __init__(self) -> None:
        self._comma = ""
        self._points = self._plain = self._fractions = False

    def values(self, cells: NDArray[np.object_], rows: Sequence[Row]) -> Numbers:
        flat = cells.ravel().tolist()
        values, joined = list(map(number, flat)), "".join(flat)
        if None in values:
            at = values.index(None)
            line = rows[at // cells.shape[1]].line
            raise InputError(f"line {line}: {flat[at][:40]!r} is not a number")
        commas = [at for at, cell in enumerate(flat) if "," in cell] if "," in joined else []
        if commas and not self._comma:
            self._comma = f"line {rows[commas[0] // cells.shape[1]].line}: {flat[commas[0]][:40]!r}"
        self._points |= "." in joined
        self._plain |= len(commas) < len(flat)
        self._fractions |= not all(_THOUSANDS.fullmatch(flat[at]) for at in commas)
        return np.reshape(values, cells.shape).astype(np.float64)  # type: ignore[arg-type]

    def check(self) -> None:
        if self._comma and (self._points or (self._plain and not self._fractions)):
            raise InputError(
                f"{self._comma} has a comma that may not be a decimal mark; "
                "use decimal points throughout, and no thousands separator"
            )
