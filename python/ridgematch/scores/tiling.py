"""Cutting a matrix into tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Indices, pair_count

# Smaller tiles spend over a tenth of their time preparing; larger ones are slow to redo.
_SMALLEST_SIDE, _LARGEST_SIDE = 512, 2048
# Between those, a divided side has this many parts.
_PARTS = 6


class Tile(NamedTuple):
    """A block of a matrix."""

    rows: slice
    columns: slice
    scores: Floats
    wanted: NDArray[np.bool] | None
    """The entries that count, or None for all: others are self-comparisons or mirror images."""


def without_selves(tile: Tile, selves: Indices) -> Tile:
    """Leave out of a tile of probes the column, if any, that is each row's own sample."""
    columns = np.arange(tile.columns.start, tile.columns.stop)
    return tile._replace(wanted=selves[:, None] != columns) if selves.max() >= 0 else tile


class Span(NamedTuple):
    """Where a tile lies. On the `diagonal`, its rows and columns are the same samples."""

    rows: slice
    columns: slice
    diagonal: bool

    @property
    def shape(self) -> tuple[int, int]:
        """Its height and width."""
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def pairs(self) -> int:
        """The number of comparisons that a symmetric matcher needs for it."""
        height, width = self.shape
        return pair_count(height) if self.diagonal else height * width

    def tile(self, scores: Floats, symmetric: bool = True) -> Tile:
        """Return the tile that holds these scores."""
        unwanted = np.tri if symmetric else np.eye
        wanted = ~unwanted(len(scores), dtype=np.bool) if self.diagonal else None
        return Tile(self.rows, self.columns, scores, wanted)


@dataclass(frozen=True)
class Tiling:
    """The tiles of a matrix. That of a set against itself (`own`) may need only its upper half."""

    shape: tuple[int, int]
    tile_shape: tuple[int, int]
    own: bool
    symmetric: bool = True

    @classmethod
    def of(cls, shape: tuple[int, int], own: bool, half: bool, *, divided: bool = False) -> Self:
        """Choose tiles to compute.

        If `divided`, even a small matrix gets several, to share among workers or to resume from.
        """
        return cls(shape, (_side(shape[0], divided), _side(shape[1], divided)), own, half)

    @property
    def grid(self) -> tuple[int, int]:
        """The number of tiles down and across the whole matrix."""
        return -(-self.shape[0] // self.tile_shape[0]), -(-self.shape[1] // self.tile_shape[1])

    def span(self, down: int, across: int) -> Span:
        """Return the tile at a place in the grid."""
        height, width = self.tile_shape
        return Span(
            slice(down * height, min((down + 1) * height, self.shape[0])),
            slice(across * width, min((across + 1) * width, self.shape[1])),
            self.own and down == across,
        )

    def __iter__(self) -> Iterator[Span]:
        downs, acrosses = self.grid
        for down in range(downs):
            for across in range(down if self.own and self.symmetric else 0, acrosses):
                yield self.span(down, across)


def _side(length: int, divided: bool) -> int:
    """Divide evenly, so that the last tile is not a sliver."""
    parts = max(
        1, min(_PARTS, length // _SMALLEST_SIDE) if divided else 1, -(-length // _LARGEST_SIDE)
    )
    return max(1, -(-length // parts))
