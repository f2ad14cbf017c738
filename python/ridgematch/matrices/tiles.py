"""Working through a matrix a tile at a time, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from numpy.typing import NDArray

from ..base.arrays import Floats
from ..base.grid import to_codes, to_distances
from ..base.progress import progress_bar
from ..matchers.protocol import Matcher
from ..matchers.samples import Samples
from ..scores.lazy import LazyMatrix
from ..scores.matrix import Matrix
from ..scores.tiling import Span, Tile
from .cluster import Cluster

Result = TypeVar("Result")
Work = Callable[[LazyMatrix, Span], Result]


def run(
    matrix: LazyMatrix, work: Work[Result], client: Cluster, only: Iterable[Span] | None = None
) -> Iterator[tuple[Span, Result]]:
    """Yield each span with the result of `work` on it: in order here, in any on a cluster.

    It gets a matrix of the span's samples alone, and where they lie in the whole. The spans are
    `only` those given, or else all that a symmetric matcher needs.
    """
    spans = matrix.tiling(matrix.symmetric, divided=client is not None) if only is None else only
    return run_each(matrix, lambda _: work, client, spans)


def run_each(
    matrix: LazyMatrix,
    work_for: Callable[[Span], Work[Result]],
    client: Cluster,
    spans: Iterable[Span],
) -> Iterator[tuple[Span, Result]]:
    """As `run`, with work of its own for each span, which is asked for only when it is due."""
    tasks = ((work_for(span), _part(matrix, span), span) for span in spans)
    results: Iterator[tuple[Span, Result]] = (
        (span, work(part, span)) for work, part, span in tasks
    )
    if client is not None:
        # Imported here because Dask is optional.
        from .workers import run_on_workers

        results = run_on_workers(client, matrix.matcher, tasks)
    return _with_progress(matrix.matcher.name, spans, results)


def _part(matrix: LazyMatrix, span: Span) -> LazyMatrix:
    probes = matrix.probes[span.rows]
    gallery = probes if span.diagonal else matrix.gallery[span.columns]
    return matrix.replaced(probes=probes, gallery=gallery, own=span.diagonal, shape=span.shape)


def _with_progress(
    name: str, spans: Iterable[Span], results: Iterator[tuple[Span, Result]]
) -> Iterator[tuple[Span, Result]]:
    with progress_bar(name, sum(span.pairs for span in spans)) as advance:
        for span, result in results:
            advance(span.pairs)
            yield span, result


def scores_of(part: LazyMatrix, span: Span) -> Floats:
    """Return the scores of the span that some work was given."""
    height, width = span.shape
    return part.tile(Span(slice(0, height), slice(0, width), span.diagonal))


def packed_tile(part: LazyMatrix, span: Span) -> NDArray[Any]:
    """Return a tile as it is sent and stored: our distances as 16-bit codes."""
    scores = scores_of(part, span)
    return to_codes(scores) if part.matcher.on_grid else scores


def tiles_of(matrix: Matrix, half: bool, client: Cluster = None) -> Iterator[Tile]:
    """Yield the tiles of any matrix, or of its upper `half`."""
    if client is None:
        spans = matrix.tiling(half)
        results = _with_progress("Scores", spans, ((span, matrix.tile(span)) for span in spans))
    else:
        assert isinstance(matrix, LazyMatrix)
        sent = run(matrix, packed_tile, client, matrix.tiling(half, divided=True))
        results = (
            (span, to_distances(own) if matrix.matcher.on_grid else own) for span, own in sent
        )
    return (span.tile(scores, half) for span, scores in results)


def pair_tiles(
    samples: Samples,
    *,
    matcher: Matcher | None = None,
    threads: int | None = None,
    client: Cluster = None,
) -> Iterator[Tile]:
    """Yield tiles that cover each pair of a set once, or in both orders if order matters.

    With a Dask `client` they come in any order.
    """
    matrix = LazyMatrix(samples, None, matcher, threads)
    return tiles_of(matrix, matrix.symmetric, client)
