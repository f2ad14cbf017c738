"""The edit-distance recurrence of Jain, Hong and Bolle (1997), kept as a baseline."""

from typing import NamedTuple

from .geometry import wrapped
from .strings import Element, Pair

# For radius, radial angle and direction, in pixels and degrees.
UNITS = (2.0, 360 / 256, 360 / 256)
WEIGHTS = (1.0, 2.0, 0.1)
BOX = (8.0, 7.5, 30.0)
ADAPTATION = (0.5, 0.5, 0.0)
PENALTY = 620.0


class _Path(NamedTuple):
    """The cheapest way to an entry of the table, and where it left the centre of the box."""

    cost: float = 0.0
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)
    pairs: tuple[Pair, ...] = ()

    def penalised(self) -> "_Path":
        return self._replace(cost=self.cost + PENALTY)


def align(a: list[Element], b: list[Element]) -> list[Pair]:
    """Return the minutiae that the cheapest edit of one string into the other pairs."""
    table = [[_Path()] * (len(b) + 1) for _ in range(len(a) + 1)]
    for m, element in enumerate(a, 1):
        for n, other in enumerate(b, 1):
            table[m][n] = min(
                _substitute(table[m - 1][n - 1], element, other),
                table[m - 1][n].penalised(),
                table[m][n - 1].penalised(),
                key=lambda path: path.cost,
            )
    return list(table[-1][-1].pairs)


def _substitute(before: _Path, element: Element, other: Element) -> _Path:
    cost, centre = before.cost, list(before.centre)
    for axis in range(3):
        gap = wrapped(element[axis] - other[axis]) * UNITS[axis]
        residual = gap - centre[axis]
        if abs(residual) > BOX[axis]:
            return before.penalised()
        cost += WEIGHTS[axis] * abs(gap)
        centre[axis] += ADAPTATION[axis] * residual
    return _Path(cost, tuple(centre), (*before.pairs, (element.minutia, other.minutia)))
