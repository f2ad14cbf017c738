"""Reading a matrix that is stored on disk: a Zarr array, with a tile to a chunk."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..base.arrays import Floats, Indices
from ..base.checks import refuse_lone_flag
from ..base.errors import InputError, naming
from ..base.grid import to_distances
from ..base.memory import require_memory
from ..base.output import StrPath
from .matrix import Matrix, Places
from .matrix_files import attributes_of
from .tiling import Span, Tile, Tiling

if TYPE_CHECKING:
    import zarr

FORMAT = "ridgematch matrix"
CODES, FLOATS = 1, 2
"""The format's versions: our distances as 16-bit codes, and any matcher's scores as float64."""
METADATA = "zarr.json"
_FEWEST_CACHED, _MOST_CACHED_BYTES = 8, 1 << 29


class StoredMatrix(Matrix):
    """A stored matrix. `matrix[rows, columns]` reads scores; ours are float32 distances.

    Each index is an integer, a slice, a list of integers or a boolean mask. Two lists give every
    row with every column, as `numpy.ix_` does. Reading an unfinished tile raises `InputError`.
    """

    ndim = 2
    symmetric: bool
    """Whether it holds a set against itself, of which only the upper tiles are stored."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self._stamp = _stamp(self.path)
        self.array = _open_array(self.path)
        self.description: dict[str, Any] = dict(self.array.attrs)
        vars(self).update(attributes_of(self.description))
        (height, width), (down, across) = self.array.shape, self.array.chunks
        self.shape, self.symmetric = (height, width), self.description.get("symmetric", self.own)
        self.dtype = np.dtype(np.float32 if self.description["version"] == CODES else np.float64)
        self.matcher_identity = str(self.description["matcher"])
        self.spans = Tiling(self.shape, (down, across), self.own, self.symmetric)
        self._recent: dict[tuple[int, int], NDArray[Any]] = {}
        # Reading whole rows, a few at a time, needs a row of tiles.
        fitting = _MOST_CACHED_BYTES // (down * across * self.array.dtype.itemsize)
        self._room = max(_FEWEST_CACHED, min(self.spans.grid[1], fitting))

    @property
    def row_names(self) -> list[str]:
        """The name of each row's template. `.rows` also has subjects and finger positions."""
        return list(self.rows.names or ())

    @property
    def column_names(self) -> list[str]:
        """The name of each column's template; see also `.columns`."""
        return list(self.columns.names or ())

    @property
    def row_labels(self) -> list[Hashable] | None:
        """The finger of each row, if known."""
        return self.rows.labels and list(self.rows.labels)

    @property
    def column_labels(self) -> list[Hashable] | None:
        """The finger of each column, if known."""
        return self.columns.labels and list(self.columns.labels)

    def unfinished(self) -> list[Span]:
        """Return the tiles that are missing or damaged. It reads every tile."""
        return [span for span in self.spans if self._read(span) is None]

    def require_unchanged(self) -> None:
        """Refuse to go on if another store has taken the place of the one that was opened."""
        if _stamp(self.path) != self._stamp:
            raise InputError(f"{self.path}: was replaced or removed while it was in use")

    def tiles(self) -> Iterator[Tile]:
        """Yield the stored tiles, which cover each pair once, or in both orders if that matters."""
        return (span.tile(self.tile(span), self.symmetric) for span in self.spans)

    @override
    def tiling(self, half: bool) -> Tiling:
        return Tiling(self.shape, self.spans.tile_shape, self.own, half)

    @override
    def squares(self, groups: Sequence[Indices]) -> list[Floats]:
        # One read for all: group by group, each tile would be decoded many times.
        block = self.block(*[np.concatenate(groups)] * 2)
        ends = np.cumsum([0, *map(len, groups)])
        return [block[start:end, start:end] for start, end in pairwise(ends)]

    @override
    def block(self, rows: Places, columns: Places) -> Floats:
        rows, columns = map(_positions, (rows, columns), self.shape)
        require_memory(
            self.dtype.itemsize * rows.size * columns.size,
            f"a {rows.size:,} x {columns.size:,} part of {self.path}",
            "read it in smaller parts",
        )
        scores = np.empty((rows.size, columns.size), self.dtype)
        height, width = self.spans.tile_shape
        by_column = list(_by_tile(columns.ravel(), width))
        for down, row_places, tile_rows in _by_tile(rows.ravel(), height):
            for across, column_places, tile_columns in by_column:
                part = self._cached(down, across)[_crossed(tile_rows, tile_columns)]
                scores[_crossed(row_places, column_places)] = self._decoded(part)
        return scores.reshape(rows.shape + columns.shape)

    @override
    def tile(self, span: Span) -> Floats:
        return self._decoded(self._finished(span))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        keys = index if isinstance(index, tuple) else (index,)
        if len(keys) > 2:
            raise IndexError(f"a matrix takes two indices, not {len(keys)}")
        return self.block(*(*keys, slice(None))[:2])[()]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path,)

    def __repr__(self) -> str:
        return f"<StoredMatrix: {self.shape[0]:,} x {self.shape[1]:,} in {self.path}>"

    def _decoded(self, values: NDArray[Any]) -> Floats:
        return to_distances(values) if self.description["version"] == CODES else values

    def _cached(self, down: int, across: int) -> NDArray[Any]:
        if self.symmetric and down > across:
            return self._cached(across, down).T
        values = self._recent.pop((down, across), None)
        if values is None:
            values = self._finished(self.spans.span(down, across))
        self._recent = dict([*self._recent.items(), ((down, across), values)][-self._room :])
        return values

    def _finished(self, span: Span) -> NDArray[Any]:
        values = self._read(span)
        self.require_unchanged()
        if values is None:
            raise InputError(
                f"{self.path}: rows {span.rows.start:,} to {span.rows.stop - 1:,} against columns "
                f"{span.columns.start:,} to {span.columns.stop - 1:,} are unfinished or damaged; "
                "run the job that made it again to complete it"
            )
        return values

    def _read(self, span: Span) -> NDArray[Any] | None:
        try:
            values = np.asarray(self.array[span.rows, span.columns])
        except (RuntimeError, ValueError):
            return None
        return None if (values == self.array.fill_value).any() else values


def open_matrix(path: StrPath) -> StoredMatrix:
    """Open a store that `store_matrix` or `ridgematch matrix -o NAME.zarr` wrote."""
    return StoredMatrix(path)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = (path / METADATA).stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _open_array(path: Path) -> "zarr.Array[Any]":
    import zarr

    with naming(path):
        path.stat()
        if not (path / METADATA).is_file():
            raise InputError("is not a ridgematch matrix store")
        array = zarr.open(path, mode="r")
        if not isinstance(array, zarr.Array) or array.attrs.get("format") != FORMAT:
            raise InputError("is a Zarr store, but not a ridgematch matrix")
        if array.attrs.get("version") != (CODES if array.dtype == np.uint16 else FLOATS):
            raise InputError(f"has format version {array.attrs.get('version')}; upgrade ridgematch")
    return array


def _positions(key: Any, length: int) -> Indices:
    refuse_lone_flag(key)
    if isinstance(key, slice):
        return np.arange(*key.indices(length))
    return np.asarray(np.arange(length)[key])


def _crossed(rows: Indices, columns: Indices) -> tuple[Any, ...]:
    """Index every row with every column: by slices, which are far quicker, where both are runs."""
    if all((np.diff(own) == 1).all() for own in (rows, columns)):
        return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    return np.ix_(rows, columns)


def _by_tile(positions: Indices, side: int) -> Iterator[tuple[int, Indices, Indices]]:
    """Yield each tile that is touched, which of `positions` fall in it, and where."""
    tiles, within = np.divmod(positions, side)
    for tile in np.unique(tiles).tolist():
        places = np.flatnonzero(tiles == tile)
        yield tile, places, within[places]
