"""The files in which `keep=` saves the scores of one matcher on one dataset."""

import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..base.arrays import Floats, Indices, checked_pairs
from ..base.errors import naming, warn
from ..base.output import check_place, whole_file
from ..base.permissions import make_private_directory

_SAVE_INTERVAL_SECONDS = 10
_BATCH_GROWTH = 2


class ScoreCache:
    """A directory of `.npz` files, each with some pairs and their scores.

    A failure to match (NaN) is not cached, since its cause may be temporary.
    """

    def __init__(self, directory: Path, min_batch_size: int) -> None:
        self.directory = directory
        self._batch_size = self._min_batch_size = min_batch_size
        self._loaded_files: list[Path] = []
        with naming(directory.parent):
            make_private_directory(directory)
        check_place(directory / "scores")

    def iter_saved(self, shape: tuple[int, int]) -> Iterator[tuple[Indices, Floats]]:
        """Yield the pairs and scores of each file. A damaged one is removed, with a warning."""
        self._loaded_files = sorted(self.directory.glob("*.npz"))
        for path in self._loaded_files:
            with naming(path), path.open("rb") as stream:
                try:
                    with np.load(stream) as arrays:
                        pairs, scores = checked_pairs(arrays["pairs"], shape), arrays["scores"]
                    is_valid = scores.shape == (len(pairs),) and scores.dtype.kind == "f"
                except Exception:  # The ZIP and NumPy readers raise many types on damaged data.
                    is_valid = False
            if is_valid:
                yield _drop_failures(pairs, scores)
            else:
                warn(f"{path}: is damaged, so its pairs are scored again")
                path.unlink(missing_ok=True)

    def remove_saved(self) -> None:
        """Remove the files that `iter_saved` read."""
        for path in self._loaded_files:
            path.unlink(missing_ok=True)

    def compute_and_save(
        self, pairs: Indices, compute: Callable[[Indices], Floats], max_batch_size: int
    ) -> None:
        """Call `compute` on batches of `pairs`, sized by its speed so that saves are frequent."""
        pending: list[tuple[Indices, Floats]] = []
        start, last_save_time = 0, time.monotonic()
        try:
            while start < len(pairs):
                batch = pairs[start : start + min(self._batch_size, max_batch_size)]
                start_time = time.monotonic()
                pending.append(_drop_failures(batch, compute(batch)))
                end_time = time.monotonic()
                start += len(batch)
                self._adapt_batch_size(len(batch), end_time - start_time)
                if end_time - last_save_time >= _SAVE_INTERVAL_SECONDS:
                    self._save(pending)
                    last_save_time = end_time
        finally:
            self._save(pending)

    def _adapt_batch_size(self, pair_count: int, seconds: float) -> None:
        if seconds > _SAVE_INTERVAL_SECONDS:
            # Not below the minimum, or some of the matcher's workers would be idle.
            target_size = int(pair_count * _SAVE_INTERVAL_SECONDS / seconds)
            self._batch_size = max(target_size, self._min_batch_size)
        elif _BATCH_GROWTH * seconds <= _SAVE_INTERVAL_SECONDS:
            self._batch_size = max(self._batch_size, _BATCH_GROWTH * pair_count)

    def _save(self, pending: list[tuple[Indices, Floats]]) -> None:
        """Write the `pending` batches to a new file, and empty the list."""
        if any(len(pairs) for pairs, _ in pending):
            pairs, scores = map(np.concatenate, zip(*pending, strict=True))
            pending.clear()
            path = self.directory / f"{secrets.token_hex(8)}.npz"
            with whole_file(path, overwrite=False) as temp_path:
                np.savez(temp_path, pairs=pairs.astype(np.int32), scores=scores)


def _drop_failures(pairs: Indices, scores: Floats) -> tuple[Indices, Floats]:
    is_scored = ~np.isnan(scores)
    return pairs[is_scored], scores[is_scored]
