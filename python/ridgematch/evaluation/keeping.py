"""A matrix that computes each score once: in this run, or in all that share a folder."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..base.arrays import Floats, Indices, sorted_unique
from ..base.errors import InputError, warn
from ..base.machine import usable_cores
from ..base.memory import require_memory
from ..base.output import StrPath
from ..base.printable import printable
from ..matchers.adapters import FunctionMatcher
from ..matchers.program import TRIAL_PAIR_COUNT, ProgramMatcher
from ..matchers.protocol import BaseMatcher
from ..matchers.samples import Dataset, take
from ..scores.lazy import LazyMatrix
from ..scores.matrix import Matrix, Places
from ..scores.tiling import Span
from .digest import digest_of
from .score_cache import ScoreCache

_LOG = logging.getLogger("ridgematch")
_PAIRS_CHECKED = 16
_MIN_BATCH_COUNT = 50


class _Sheet:
    """The scores known so far, which all copies of a matrix share."""

    def __init__(self, shape: tuple[int, int], symmetric: bool) -> None:
        self.known, self._symmetric = np.zeros(shape, bool), symmetric
        self.scores: NDArray[Any] = np.zeros(shape, np.float32)

    def put(self, pairs: Indices, scores: Floats) -> None:
        self.scores = self.scores.astype(np.result_type(self.scores, scores), copy=False)
        for rows, columns in [pairs.T[::-1]] * self._symmetric + [pairs.T]:
            self.scores[rows, columns], self.known[rows, columns] = scores, True


class KeptMatrix(Matrix):
    """A matcher's matrix that remembers what it computes, and writes it under `folder` if given.

    Scores are filed under a digest of the samples and the matcher. Since no digest sees all that a
    matcher depends on, a few kept pairs are also scored again before any is used.
    """

    def __init__(
        self,
        probes: Dataset,
        gallery: Dataset | None,
        matcher: BaseMatcher,
        threads: int | None,
        folder: StrPath | None,
    ) -> None:
        self._job = probes, gallery, matcher, threads
        # Preparing may be the slow part, so it waits until a score is missing.
        bare = LazyMatrix(probes, gallery, BaseMatcher())
        self.shape, self.own, self.selves = bare.shape, bare.own, bare.selves
        self.rows, self.columns, self._sides = bare.rows, bare.columns, (bare.probes, bare.gallery)
        self.kind, self.pairs_at_once = matcher.kind, matcher.pairs_at_once
        self.matcher_identity = matcher.identity
        self.symmetric = self.own and matcher.symmetric
        size = 13 * self.shape[0] * self.shape[1]
        require_memory(size, "keeping these scores", "store them with ridgematch matrix")
        self._sheet = _Sheet(self.shape, self.symmetric)
        self._cache: ScoreCache | None = None
        if folder is not None:
            directory = Path(folder) / digest_of(self._sides[: 2 - self.own], matcher)
            self._cache = ScoreCache(directory, _get_min_batch_size(matcher, threads))
            self._load(self._cache)
        self.reused = bool(self._sheet.known.any())
        if not self.reused:
            self._computed  # noqa: B018 (prepares now, while the caller's stopwatch runs)

    @override
    def block(self, rows: Places, columns: Places) -> Floats:
        down, across = np.arange(self.shape[0])[rows], np.arange(self.shape[1])[columns]
        missing = ~self._sheet.known[np.ix_(down, across)]
        places = np.argwhere(missing)
        pairs = np.column_stack([down[places[:, 0]], across[places[:, 1]]])
        if self._cache or self.pairs_at_once or 2 * len(pairs) <= missing.size:
            self._compute(pairs)
        elif self.symmetric and isinstance(rows, slice) and np.array_equal(down, across):
            upper = pairs[:, 0] <= pairs[:, 1]
            scores = self._computed.tile(Span(rows, rows, True))[missing]
            self._sheet.put(pairs[upper], scores[upper])
        else:
            self._sheet.put(pairs, self._computed.block(rows, columns)[missing])
        return self._sheet.scores[np.ix_(down, across)]

    @override
    def entries(self, pairs: Indices) -> Floats:
        self._compute(pairs[~self._sheet.known[pairs[:, 0], pairs[:, 1]]])
        return self._sheet.scores[pairs[:, 0], pairs[:, 1]]

    @cached_property
    def _computed(self) -> LazyMatrix:
        return LazyMatrix(*self._job)

    def _compute(self, pairs: Indices) -> None:
        if self.symmetric:
            codes = sorted_unique(np.sort(pairs, axis=1) @ (self.shape[1], 1))
            pairs = np.column_stack(np.divmod(codes, self.shape[1]))
        if self._cache is not None:
            max_batch_size = max(self.pairs_at_once or len(pairs), len(pairs) // _MIN_BATCH_COUNT)
            self._cache.compute_and_save(pairs, self._score_pairs, max_batch_size)
        elif len(pairs):
            self._score_pairs(pairs)

    def _score_pairs(self, pairs: Indices) -> Floats:
        scores = self._computed.entries(pairs)
        self._sheet.put(pairs, scores)
        return scores

    def _load(self, cache: ScoreCache) -> None:
        for pairs, scores in cache.iter_saved(self.shape):
            self._sheet.put(pairs, scores)
        if not (known := np.flatnonzero(self._sheet.known)).size:
            return
        name = self._job[2].name
        if self._still_holds(cache, np.random.default_rng().choice(known, _PAIRS_CHECKED)):
            _LOG.info("%s", printable(f"{name}: using the scores kept in {cache.directory}"))
            return
        warn(f"{name} no longer gives the scores kept in {cache.directory}, so they are replaced")
        self._sheet.known[:] = False
        cache.remove_saved()

    def _still_holds(self, cache: ScoreCache, codes: Indices) -> bool:
        rows, columns = np.divmod(codes, self.shape[1])
        kept, everyone = self._sheet.scores[rows, columns], np.arange(len(codes))

        few = LazyMatrix(take(self._sides[0], rows), take(self._sides[1], columns), *self._job[2:])
        if _confirms_saved_scores(few.entries(np.column_stack([everyone, everyone])), kept):
            return True
        # A matcher may prepare a few samples otherwise than it does the whole set.
        scores = self._computed.entries(np.column_stack([rows, columns]))
        if np.isnan(scores).all():
            raise InputError(
                f"{self._job[2].name} failed on all {len(codes)} pairs that check the scores saved "
                f"in {cache.directory}; they are unchanged, so fix the matcher and run again"
            )
        return _confirms_saved_scores(scores, kept)


def _confirms_saved_scores(scores: Floats, saved_scores: Floats) -> bool:
    # A failure may be temporary, so it neither confirms nor contradicts a saved score.
    is_scored = ~np.isnan(scores)
    if not is_scored.any():
        return False
    return np.allclose(scores[is_scored], saved_scores[is_scored], 1e-5, 1e-7)


def _get_min_batch_size(matcher: BaseMatcher, threads: int | None) -> int:
    """Return the fewest pairs that give work to all the matcher's processes."""
    if isinstance(matcher, ProgramMatcher):
        # Its first batch also tests the command, and one failing pair must not abort the run.
        return max(TRIAL_PAIR_COUNT, threads or usable_cores())
    return matcher.processes if isinstance(matcher, FunctionMatcher) else 1
