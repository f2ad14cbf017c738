"""Text that has a few lines of header, then a row of x, y and radians for each minutia."""

import re

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError
from ..tables import text
from ..tables.reading import Table
from .reading import MOST_RADIANS


def read(
    data: bytes, header: re.Pattern[str], what: str
) -> tuple[dict[str, int], NDArray[np.float64]]:
    """Return the numbers in the header's named groups, and three or more columns.

    The group `count` gives the number of rows.
    """
    content = text.decode(data)
    found = header.match(content)
    if found is None:
        raise InputError(f"does not start as {what} does")
    stated = {name: int(value) for name, value in found.groupdict().items()}
    # Empty lines in place of the header keep the line numbers of errors right.
    skipped = "\n" * (len((found[0] + ".").splitlines()) - 1)
    table = Table(skipped + content[found.end() :].replace("\t", " "), lambda _: {})
    rows = np.empty((0, 3))
    if table.head:
        if table.width < 3:
            raise InputError(f"line {table.head[0].line}: a row of {what} needs x, y and direction")
        numeric = range(min(table.width, 4))
        rows, _ = table.read(numeric)
        table.require_finite(rows, numeric)
    if len(rows) != stated["count"]:
        raise InputError(f"{what} that declares {stated['count']} minutiae but lists {len(rows)}")
    if (beyond := np.abs(rows[:, 2]) > MOST_RADIANS).any():
        raise table.fault(
            int(beyond.argmax()), 2, f"is not in radians, as the directions of {what} are"
        )
    return stated, rows.T
