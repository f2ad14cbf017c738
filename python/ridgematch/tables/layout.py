"""How a table is laid out: its delimiter, its titles, its header and its width."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..base.errors import InputError
from .cells import is_fraction, is_number

RolesOf = Callable[[Sequence[str]], dict[str, int]]

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
TITLE_ROWS = 10
NO_DELIMITER = "\x1f"
"""A delimiter that text does not hold, so that each line is one cell."""
MATRIX_CORNER = "probe/gallery"
"""The first cell of a matrix whose names could be taken for scores."""

_SAMPLE_LINES = 200
_BY_CHANCE = 4
"""A row of data may count up from 0 for this many cells."""
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.IGNORECASE)
_CLEARLY_A_FRACTION = re.compile(r",0\d|e", re.IGNORECASE)
# With thousands separators, which reading then refuses by name.
_GROUPED = re.compile(r"-?\d{1,3}([.,'\s]\d{3})+([.,]\d+)?")
_FREE_DIGIT = re.compile(r"(?<![\w.])\.?\d")


class Row(NamedTuple):
    """The trimmed cells of one line, less the empty ones at its end."""

    line: int
    cells: list[str]
    span: int
    """The number of cells with those empty ones: they are missing values, not a cut."""


class Layout(NamedTuple):
    """What the first rows show."""

    header: list[str]
    roles: dict[str, int]
    """The column of each role that the header names."""
    width: int
    head: list[Row]
    """The first rows of data."""


def delimiter_of(content: str) -> str | None:
    """Return the semicolon, tab or comma that parts most lines, or None for blanks."""
    sample = "".join(line[0] for line in islice(LINE.finditer(content), _SAMPLE_LINES))
    lines = [line for line in re.sub(r'"[^"]*"', "q", sample).splitlines() if line.strip()]
    body = lines[min(TITLE_ROWS, (len(lines) - 1) // 2) :]
    # In order of precedence, because a comma between semicolons or tabs is a decimal mark.
    best = max(";\t,", key=lambda mark: sum(mark in line for line in lines))
    if not any(2 * sum(best in line for line in own) > len(own) for own in (body, lines)):
        return None
    if best == "\t" and not all("\t" in line for line in lines):
        return None if len({len(line.split()) for line in lines}) == 1 else best
    return None if best == "," and _commas_are_decimal(lines) else best


def _commas_are_decimal(lines: Sequence[str]) -> bool:
    split = [line.split() for line in lines]
    words = [word for line in split for word in line if "," in word.rstrip(",")]
    if not (words and all(map(_COMMA_NUMBER.fullmatch, words))):
        return False
    return (
        any((len(line) > 1) == ("," in "".join(line)) for line in split)
        or any(map(_CLEARLY_A_FRACTION.search, words))
        or {word.partition(",")[0] for word in words} <= {"0", "-0"}
    )


def split_rows(content: str, delimiter: str | None) -> Iterator[Row]:
    """Yield the rows that are not empty, honouring quotes."""
    lines = (line[0] for line in LINE.finditer(content))
    if delimiter is None:
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter or " ", skipinitialspace=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(reader.line_num, cells, len(raw))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from error


def header_in(start: str, roles_of: RolesOf) -> list[str]:
    """Return the first row that names roles in the start of a file, which may be no table."""
    rows = islice(split_rows(start, delimiter_of(start)), TITLE_ROWS)
    return next((cells for _, cells, _ in rows if roles_of(cells)), [])


def layout_of(rows: list[Row], delimited: bool, roles_of: RolesOf) -> Layout:
    """Find a header by the roles that it names, or else by how it differs from the rows below."""
    best = Layout([], {}, 0, [])
    for at, (_, cells, _) in enumerate(rows[:TITLE_ROWS]):
        roles, below = roles_of(cells), rows[at + 1 :]
        if len(roles) <= len(best.roles):
            continue
        # A title such as "Scores" or "Scores of the first trial" can pass for a header.
        fits = not below or len(cells) == get_width(below)
        if (delimited and len(cells) > 1) or (fits and len(cells) <= max(3, 2 * len(roles))):
            best = Layout(cells, roles, len(cells), below)
    return best if best.roles or not rows else _by_shape(rows)


def get_width(rows: Sequence[Row]) -> int:
    """Return the most common number of cells, less the columns that are empty throughout."""
    usual = Counter(row.span for row in reversed(rows)).most_common(1)[0][0]
    return min(usual, max(len(row.cells) for row in rows))


def numeric_columns(rows: Sequence[Row], width: int) -> list[int]:
    """Return the columns in which most cells are numbers."""
    votes = [0] * width
    for row in rows:
        for at, cell in enumerate(row.cells[:width]):
            votes[at] += bool(cell) and (1 if is_number(cell) or _GROUPED.fullmatch(cell) else -1)
    return [at for at, vote in enumerate(votes) if vote >= 0]


def _by_shape(rows: list[Row]) -> Layout:
    width = get_width(rows)
    numeric = numeric_columns(rows[min(TITLE_ROWS, len(rows) // 2) :], width)
    header: list[str] = []
    doubtful = None
    for at, row in enumerate(rows[: TITLE_ROWS + 1]):
        cells, full = row.cells, len(row.cells) <= width <= row.span
        values = [cells[column] for column in numeric if column < len(cells)]
        alone = len(cells) == 1 < width and not (header or is_number(cells[0]))
        if _heads_a_matrix(cells, rows[at + 1 :]):
            return Layout(cells, {}, len(cells), rows[at + 1 :])
        if full and not alone and all(map(is_number, values)):
            if doubtful:
                text = " ".join(doubtful.cells)[:40]
                raise InputError(f"line {doubtful.line}: {text!r} is not like the rows below it")
            return Layout(header, {}, width, rows[at:])
        # A damaged first row must not be dropped as a title.
        close = abs(len(cells) - width) <= 1 and not alone
        names = len(values) > 1 and not any(map(is_number, values))
        digits = any(map(_FREE_DIGIT.search, values if full else cells))
        if all(map(is_number, cells)) or (close and digits and not names):
            doubtful = doubtful or row
        elif close and len(cells) <= width:
            header = cells + [""] * (min(row.span, width) - len(cells))
    return Layout([], {}, width, rows)


def _heads_a_matrix(cells: list[str], below: Sequence[Row]) -> bool:
    """Tell a header whose names may be whole numbers: by its empty corner, or the rows' names."""
    if cells[0] == MATRIX_CORNER:
        return True
    if not below or len(cells) < 2 or any(map(is_fraction, cells)):
        return False
    # pandas numbers the columns that have no names.
    numbers = [cell for cell in cells if is_number(cell)]
    counts_up = len(numbers) > _BY_CHANCE and numbers == [*map(str, range(len(numbers)))]
    if counts_up and any(map(is_fraction, below[0].cells)):
        return True
    repeated = len(cells) > 2 and all(
        a == b.cells[0] for a, b in zip(cells[1:], below, strict=False)
    )
    return not cells[0] or (repeated and len(below) > 1 and not is_number(cells[0]))
