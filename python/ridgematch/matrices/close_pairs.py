"""All the pairs of a matrix within a threshold, tile by tile: exhaustively or through an index."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.errors import InputError, warn
from ..base.machine import usable_cores
from ..scores.lazy import LazyMatrix
from ..scores.tiling import Span
from .checkpoint import KEY_BYTES, Checkpoint
from .cluster import Cluster
from .segments import SEGMENT, Segment, Sieve, build, close_pairs_in, sieve_for
from .tiles import Work, run

MAX_PAIRS = 50_000_000
"""Finding more pairs than this is an error."""

_Found = tuple[Indices, Floats]
# Near the diagonal, probes go in steps of this many, each against only the templates up to it.
_DIAGONAL_STEP = 8192
_PAIRS_A_CORE_SECOND, _LONG_SECONDS = 800_000, 600


@dataclass(frozen=True)
class Method:
    """How to find close pairs."""

    effort: float | None
    """Of the index, or None to compare every pair."""
    client: Cluster
    checkpoint: Checkpoint | None
    max_pair_count: int | None = None
    """A limit below `MAX_PAIRS`, for a caller that can continue in another way."""


class TooManyPairsError(InputError):
    """The search stopped, because more pairs than the limit lie within the threshold."""


def close_pairs(
    matrix: LazyMatrix, threshold: float, method: Method, built: Sequence[Segment] = ()
) -> _Found:
    """Return the accepted pairs, in order, and their scores. Within one set, those with i < j.

    An index is made as it is needed, unless the gallery's has been `built`.
    """
    max_pair_count = min(method.max_pair_count or MAX_PAIRS, MAX_PAIRS)
    spans: Iterable[Span]
    work: Work[_Found]
    if method.effort is None:
        divided = method.client is not None or method.checkpoint is not None
        spans, work = matrix.tiling(half=True, divided=divided), partial(_exhaustive, threshold)
    else:
        _ = matrix.matcher.engine  # Any other matcher is refused here.
        usable = built if method.client is None and not matrix.own else ()
        edges = [0, *accumulate(segment.size for segment in usable)]
        ready = dict(zip(pairwise(edges), usable, strict=True))
        spans = list(_indexed_spans(matrix, list(ready)))
        sieve = sieve_for(matrix.matcher, threshold, method.effort, matrix.shape[1])
        work = _Indexed(threshold, sieve, matrix.own, ready, max_pair_count)

    found, count = [(np.empty((0, 2), np.intp), np.empty(0, np.float32))], 0
    for hits in _tiles(matrix, threshold, method, spans, work):
        found.append(hits)
        if (count := count + len(hits[0])) > max_pair_count:
            raise TooManyPairsError(
                f"over {max_pair_count:,} pairs lie within {threshold:g}; make the threshold "
                "stricter, or store the whole matrix"
            )
    pairs, scores = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((pairs[:, 1], pairs[:, 0]))
    return pairs[order], scores[order]


def mention_index(matrix: LazyMatrix, pairs: int, client: Cluster) -> None:
    """Say that there is an index, if comparing so many pairs will take over ten minutes."""
    if not matrix.matcher.on_grid or pairs < _PAIRS_A_CORE_SECOND * _LONG_SECONDS:
        return
    cores = min(matrix.threads or usable_cores(), usable_cores())
    if client is not None:
        # Imported here because Dask is optional.
        from .workers import worker_threads

        cores = max(1, worker_threads(client)) * (matrix.threads or 1)
    if (seconds := pairs / (_PAIRS_A_CORE_SECOND * cores)) > _LONG_SECONDS:
        warn(
            f"comparing all {pairs:,} pairs will take roughly {seconds / 60:,.0f} minutes; "
            "--index (index=True) is tens of times quicker, and loses very few true pairs"
        )


def _tiles(
    matrix: LazyMatrix, threshold: float, method: Method, spans: Iterable[Span], work: Work[_Found]
) -> Iterator[_Found]:
    """Yield the result of each tile: from the checkpoint, or else computed and recorded."""
    if (checkpoint := method.checkpoint) is None:
        yield from (found for _, found in run(matrix, work, method.client, spans))
        return
    job = hashlib.sha256(repr((matrix.matcher.identity, threshold, method.effort)).encode())
    for side in (matrix.probes,) if matrix.own else (matrix.probes, matrix.gallery):
        for part in side.columns[:3]:
            job.update(np.ascontiguousarray(part).data)

    def key(span: Span) -> bytes:
        return hashlib.sha256(job.digest() + repr(span).encode()).digest()[:KEY_BYTES]

    missing, resumed = [], 0
    for span in spans:
        if (found := checkpoint.finished.get(key(span))) is None:
            missing.append(span)
        else:
            resumed += 1
            yield found
    if resumed:
        logging.getLogger("ridgematch").info(
            "resumed from %s: %d of %d tiles were done",
            *(checkpoint.path, resumed, resumed + len(missing)),
        )
    for span, found in run(matrix, work, method.client, missing):
        checkpoint.add(key(span), *found)
        yield found


def _exhaustive(threshold: float, part: LazyMatrix, span: Span) -> _Found:
    sides = part.probes, None if span.diagonal else part.gallery
    pairs, scores = part.matcher.close_pairs(*sides, threshold, threads=part.threads)
    return pairs + np.array([span.rows.start, span.columns.start]), scores


def _indexed_spans(matrix: LazyMatrix, segments: list[tuple[int, int]]) -> Iterator[Span]:
    """Yield probes as rows and a segment as columns. Within one set, the later print probes."""
    height, width = matrix.shape
    for left, right in segments or pairwise([*range(0, width, SEGMENT), width]):
        if matrix.own:
            for top, bottom in pairwise([*range(left, right, _DIAGONAL_STEP), right]):
                yield Span(slice(top, bottom), slice(left, bottom), False)
        for top, bottom in pairwise([*range(right if matrix.own else 0, height, SEGMENT), height]):
            yield Span(slice(top, bottom), slice(left, right), False)


@dataclass
class _Indexed:
    """The work on a tile. It keeps the last segment that it built, which the next tile may need."""

    threshold: float
    sieve: Sieve
    own: bool
    ready: dict[tuple[int, int], Segment]
    max_pair_count: int
    last: dict[tuple[int, int], Segment] = field(default_factory=dict)

    def __call__(self, part: LazyMatrix, span: Span) -> _Found:
        edges = span.columns.start, span.columns.stop
        if (segment := self.ready.get(edges) or self.last.get(edges)) is None:
            self.last.clear()
            segment = self.last[edges] = build(part.gallery.columns, part.matcher, part.threads)
        pairs, scores = close_pairs_in(
            segment,
            part.probes.columns,
            part.matcher,
            threshold=self.threshold,
            sieve=self.sieve,
            lead=span.rows.start - span.columns.start if self.own else SEGMENT,
            most=self.max_pair_count,
            threads=part.threads,
        )
        pairs += np.array([span.rows.start, span.columns.start])
        return pairs[:, ::-1] if self.own else pairs, scores
