"""Telling comments from rows whose first name starts with `#`."""

import re
from itertools import islice

from .cells import is_number
from .layout import NO_DELIMITER, Row, delimiter_of, get_width, numeric_columns, split_rows

# A quoted cell is kept whole. A spreadsheet's error, such as #N/A, is no comment.
_HASH_LINE = re.compile(r'"[^"]*"|(?<![^\r\n])[ \t]*(#(?!N/A|NUM!|VALUE!|DIV/0!)[^\r\n]*)')
_NAME_START = re.compile(r"#+[^\s#]")
_DIGIT = re.compile(r"\d")
_SAMPLE_ROW_COUNT = 200


def remove_comments(content: str, *, blanks: bool) -> tuple[str, Row | None]:
    """Empty the comment lines. Return the text, and the first removed line that may be a row.

    A line that starts with `#` is a row if no space follows, and it has the columns of the other
    rows. Where their first column holds numbers, it is removed: the caller knows if they are names.
    """
    if "#" not in content:
        return content, None
    candidates = _HASH_LINE.sub(_keep_unless_plain_comment, content)
    without_hash_lines = _HASH_LINE.sub(lambda match: "" if match[1] else match[0], candidates)
    if candidates == without_hash_lines:
        return candidates, None
    delimiter, rows = _sample_rows(without_hash_lines, blanks)
    if len(rows) < 2:  # All but a header may start with `#`.
        delimiter, rows = _sample_rows(candidates, blanks)
    width = get_width(rows)
    numeric = numeric_columns(rows[len(rows) // 2 :], width)
    ambiguous_row = None

    def keep_if_row(match: re.Match[str]) -> str:
        nonlocal ambiguous_row
        if not match[1]:
            return match[0]
        row = next(split_rows(match[1], delimiter))
        values = [row.cells[column] for column in numeric if 0 < column < len(row.cells)]
        # Prose seldom has the delimiters of a row, so there a damaged number is reported.
        has_values = all(
            is_number(value) or (delimiter and _DIGIT.search(value)) for value in values
        )
        if not (len(row.cells) <= width <= row.span and has_values):
            return ""
        if 0 not in numeric:
            return match[0]
        if ambiguous_row is None:
            ambiguous_row = row._replace(line=candidates.count("\n", 0, match.start()) + 1)
        return ""

    return _HASH_LINE.sub(keep_if_row, candidates), ambiguous_row


def _keep_unless_plain_comment(match: re.Match[str]) -> str:
    return "" if match[1] and not _NAME_START.match(match[1]) else match[0]


def _sample_rows(content: str, blanks: bool) -> tuple[str | None, list[Row]]:
    delimiter = delimiter_of(content) or (None if blanks else NO_DELIMITER)
    return delimiter, list(islice(split_rows(content, delimiter), _SAMPLE_ROW_COUNT))
