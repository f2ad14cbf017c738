"""Computing a matrix into a store, and resuming where an earlier run stopped."""

import hashlib
import pickle
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import InputError, naming
from ..base.grid import NOT_COMPUTED
from ..base.output import StrPath, check_place, replacing
from ..base.permissions import copy_permissions, make_private_directory
from ..base.staging import STAGING_SUFFIX
from ..base.stopping import stopping_cleanly
from ..matchers.protocol import Matcher
from ..matchers.samples import Samples
from ..scores.lazy import LazyMatrix
from ..scores.matrix_files import description_of
from ..scores.store import CODES, FLOATS, FORMAT, METADATA, StoredMatrix
from ..scores.tiling import Span, Tiling
from ..templates.template_set import TemplateSet
from .cluster import Cluster
from .tiles import packed_tile, run

# NaN is a failure to match, so another value must stand for "not computed".
_FLOAT_NOT_COMPUTED = -1.2345e308
_SCORES_CHECKED = 32
_LOCK = ".lock"
_TILE_FILE = re.compile(r"\d+(\.\w+\.partial)?")


def store_matrix(
    path: StrPath,
    templates: Samples,
    gallery: Samples | None = None,
    threads: int | None = None,
    *,
    matcher: Matcher | None = None,
    overwrite: bool = False,
    client: Cluster = None,
) -> StoredMatrix:
    """Compute `templates` against `gallery`, or against themselves, into a Zarr store.

    Our distances take about two bytes a pair. Calling it again with the same arguments after any
    interruption computes only the missing tiles. A store of other inputs is refused, unless
    `overwrite` is set, which replaces it. One that another job is filling is always refused. A
    Dask `client` moves the work to its cluster, whose workers need no access to `path`.
    """
    matrix = LazyMatrix(templates, gallery, matcher, threads)
    target, description = Path(path), _describe(matrix)
    with stopping_cleanly(), _locked(target):
        recorded = _recorded(target)
        changed = "" if recorded is None else _difference(recorded.description, description)
        missing = recorded.unfinished() if recorded is not None and not changed else []
        if recorded is not None and not changed and not _scores_agree(recorded, missing, matrix):
            changed = "a matcher that gave other scores"
        if changed and not overwrite:
            raise InputError(
                f"{target}: was made with {changed}, so it cannot be resumed; choose another "
                "name, or pass --overwrite (overwrite=True) to replace it"
            )
        resuming = recorded is not None and not changed
        # Tiles go before the description changes, so no interruption mixes two matrices.
        with naming(target):
            for file in target.glob("c/*/*"):
                if _TILE_FILE.fullmatch(file.name) and (file.suffix or not resuming):
                    file.unlink()
        if not resuming:
            _write_description(target, matrix.tiling(matrix.symmetric, divided=True), description)
        store = StoredMatrix(target)
        _fill(store, run(matrix, packed_tile, client, missing if resuming else store.spans))
    return store


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    """Be the store's only writer. The system frees the lock however the process ends."""
    from filelock import FileLock, Timeout

    _recorded(target)  # No lock is put in a folder that is not ours.
    check_place(target)
    lock = FileLock(target / _LOCK)
    with naming(target):
        make_private_directory(target.resolve())
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            raise InputError("another job is writing it; wait, or choose another name") from None
    with held:
        yield


def _recorded(target: Path) -> StoredMatrix | None:
    """Return the store, or None if there is nothing yet. Refuse anything else."""
    with naming(target):
        unused = not target.exists() or (target.is_dir() and all(map(_is_aid, target.iterdir())))
    return None if unused else StoredMatrix(target)


def _is_aid(file: Path) -> bool:
    """Tell whether a job may have left this before it described its store."""
    return file.name == _LOCK or file.suffix == STAGING_SUFFIX


def _write_description(target: Path, tiling: Tiling, description: dict[str, Any]) -> None:
    import zarr
    from zarr.codecs import ZstdCodec

    files: dict[str, Any] = {}
    coded = description["version"] == CODES
    zarr.create_array(
        files,
        shape=tiling.shape,
        chunks=tiling.tile_shape,
        dtype=np.uint16 if coded else np.float64,
        fill_value=NOT_COMPUTED if coded else _FLOAT_NOT_COMPUTED,
        compressors=ZstdCodec(level=1, checksum=True),
        attributes=description,
    )
    with replacing(target / METADATA) as scratch:
        scratch.write_bytes(files[METADATA].to_bytes())


def _fill(store: StoredMatrix, tiles: Iterable[tuple[Span, Any]]) -> None:
    import zarr

    with naming(store.path):
        array = zarr.open_array(store.path, mode="r+")

    def write(span: Span, values: Any) -> None:
        # No lock stops anyone from removing the folder and starting another store there.
        store.require_unchanged()
        with naming(store.path):
            array[span.rows, span.columns] = values
            # Zarr follows the umask, and writes no file for a tile that equals the fill value.
            chunk = span.rows.start // array.chunks[0], span.columns.start // array.chunks[1]
            tile_path = store.path / array.metadata.encode_chunk_key(chunk)
            if tile_path.exists():
                copy_permissions(store.path / METADATA, tile_path)

    # One tile is written while the next is computed.
    writing: Future[None] | None = None
    with ThreadPoolExecutor(1) as writer:
        for span, values in tiles:
            if writing is not None:
                writing.result()
            writing = writer.submit(write, span, values)
    if writing is not None:
        writing.result()
    store.require_unchanged()


def _describe(matrix: LazyMatrix) -> dict[str, Any]:
    description = description_of(matrix)
    for side, given, count in zip(("rows", "columns"), matrix.given, matrix.shape, strict=False):
        samples, digest = given.samples, hashlib.sha256()
        if matrix.matcher.on_grid:
            samples = matrix.probes if side == "rows" else matrix.gallery
        templates = isinstance(samples, TemplateSet)
        for part in samples.columns[:3] if templates else map(pickle.dumps, samples):
            digest.update(part)
        names = description[side]["names"] or range(count)
        description[side] |= {"sha256": digest.hexdigest(), "names": list(map(str, names))}
    version = CODES if matrix.matcher.on_grid else FLOATS
    about = {"matcher": matrix.matcher.identity, "symmetric": matrix.symmetric}
    return {"format": FORMAT, "version": version, **about, **description}


def _difference(recorded: dict[str, Any], wanted: dict[str, Any]) -> str:
    """Name the first input that differs, among those that the store has recorded."""
    for side, text in (("rows", "other templates"), ("columns", "another gallery")):
        old, new = recorded[side] or {}, wanted[side] or {}
        if bool(old) != bool(new) or any(old[key] != new.get(key) for key in old):
            return text
    matcher = ("version", "matcher", "kind", "symmetric")
    return "another matcher" * any(recorded.get(key, wanted[key]) != wanted[key] for key in matcher)


def _scores_agree(store: StoredMatrix, missing: list[Span], matrix: LazyMatrix) -> bool:
    """Score some stored pairs again, since a function can change and keep its name."""
    span = next((span for span in store.spans if span not in missing), None)
    if span is None or matrix.matcher.on_grid:
        return True
    corner = np.array([span.rows.start, span.columns.start])
    pairs = corner + np.random.default_rng(0).integers(span.shape, size=(_SCORES_CHECKED, 2))
    return np.allclose(store.entries(pairs), matrix.entries(pairs), 1e-4, 1e-6, equal_nan=True)
