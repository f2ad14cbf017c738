"""The nearest gallery prints of each probe, or the nearest people of each person."""

from functools import partial
from typing import Literal

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.checks import whole_number
from ..base.errors import InputError
from ..base.memory import require_memory
from ..matchers.protocol import Matcher, sign_of
from ..matchers.samples import Dataset, Samples
from ..scores.lazy import LazyMatrix
from ..scores.tiling import Span
from ..templates.template_set import TemplateSet
from .close_pairs import mention_index
from .cluster import Cluster
from .index import Index, resolved, samples_of
from .people import People, alike, judge, like_groups, subset, wants_people
from .prepared import PreparedGallery
from .segments import checked_effort, nearest_in
from .tiles import run

_WORKING_BYTES_A_HIT = 100
# Each finger of a probe puts forward this many people, and this many more for each result.
_LEADS, _LEADS_A_RESULT = 10, 2


def search(
    probes: Samples,
    gallery: Samples,
    k: int = 10,
    threads: int | None = None,
    *,
    by: Literal["print", "subject"] = "print",
    index: bool | Index = False,
    effort: float = 1.0,
    matcher: Matcher | None = None,
    client: Cluster = None,
) -> tuple[Indices, Floats]:
    """Return the gallery indices and the scores of each probe's `k` nearest samples.

    Both have a row for each probe, nearest first and ties by index, and fewer than `k` columns if
    the gallery is smaller. The scores are those of `cdist`, but the matrix never exists.

    Args:
        probes: One sample, or many.
        gallery: Samples, a `PreparedGallery` or an `Index`. The last two bring their own matcher.
        k: Results for each probe.
        threads: By default, all cores.
        by: With "subject" there is a row for each person, in order of their first print. It holds
            the index of each near person's first print, and the fused distance of their fingers.
        index: Whether to build an index first, and compare only what it puts forward.
        effort: With an index, how many times the usual number of candidates to compare.
        matcher: By default, ours.
        client: A Dask client, to move an exhaustive search to its cluster.
    """
    k, people, effort = whole_number("k", k, 1), wants_people(by), checked_effort(effort)
    for side in (gallery, probes):
        if matcher is None and isinstance(side, PreparedGallery) and not isinstance(gallery, Index):
            matcher = side.matcher
    if not isinstance(gallery, TemplateSet) and _is_one_array(probes, gallery):
        probes = np.asarray(probes)[None]
    given, matcher = resolved(gallery, index, matcher)
    if client is not None and (given is not None or index):
        raise InputError(
            "an index is searched on this machine; on a cluster, use duplicates with against= "
            "and index=True (--against, --index)"
        )
    if given is None and index:
        given = Index(Dataset.of("", gallery).samples, threads, matcher=matcher)
    if given is not None and not people:
        prints = given.matcher.prepare(Dataset.of("", probes).samples)
        return _nearest_indexed(prints, given, k, effort, threads)

    matrix = LazyMatrix(probes, samples_of(gallery), matcher, threads)
    if people:
        return _nearest_people(matrix, k, given, effort, client)
    mention_index(matrix, matrix.shape[0] * matrix.shape[1], client)
    return _nearest_prints(matrix, k, client)


def _is_one_array(probes: Samples, gallery: Samples) -> bool:
    """Tell whether `probes` is one vector or image: it has the shape of a gallery sample."""
    try:
        sample = np.asarray(Dataset.of("", gallery).samples[0])
        is_array = sample.ndim > 0 and sample.dtype.kind in "buif"
        return is_array and len(probes) == len(sample) and np.shape(probes) == sample.shape
    except (LookupError, TypeError, ValueError):  # The samples are not rectangular arrays.
        return False


def _require_room(probes: int, results: int) -> None:
    require_memory(
        _WORKING_BYTES_A_HIT * probes * results,
        f"keeping {results:,} results for each of {probes:,} probes",
        "lower k, or search fewer probes at a time",
    )


def _nearest_indexed(
    probes: Samples, index: Index, k: int, effort: float, threads: int | None
) -> tuple[Indices, Floats]:
    _require_room(len(probes), min(k, len(index)))
    sides = index.segments, probes.columns
    return nearest_in(*sides, index.matcher, k=k, effort=effort, threads=threads)


def _nearest_prints(matrix: LazyMatrix, k: int, client: Cluster) -> tuple[Indices, Floats]:
    shape = matrix.shape[0], min(k, matrix.shape[1])
    _require_room(*shape)
    if client is None:
        return matrix.matcher.nearest(matrix.probes, matrix.gallery, k, threads=matrix.threads)

    indices = np.full(shape, matrix.shape[1])
    scores = np.full(shape, np.nan, np.float32 if matrix.matcher.on_grid else np.float64)
    for (rows, _, _), (more, their) in run(matrix, partial(_nearest_in_tile, k), client):
        more, their = np.hstack([indices[rows], more]), np.hstack([scores[rows], their])
        best = np.lexsort((more, their * sign_of(matrix.matcher.kind)))[:, : shape[1]]
        indices[rows], scores[rows] = (np.take_along_axis(own, best, 1) for own in (more, their))
    return indices, scores


def _nearest_in_tile(k: int, part: LazyMatrix, span: Span) -> tuple[Indices, Floats]:
    indices, scores = part.matcher.nearest(part.probes, part.gallery, k, threads=part.threads)
    return indices + span.columns.start, scores


def _nearest_people(
    matrix: LazyMatrix, k: int, index: Index | None, effort: float, client: Cluster
) -> tuple[Indices, Floats]:
    """Judge the people whom any one finger puts forward, and keep the nearest."""
    rows, columns = People.of_matrix(matrix)
    asking, registered = rows.everyone, columns.everyone
    k = min(k, len(registered))
    # The first k people make up the number, should too few have a finger in common.
    pairs = [np.column_stack([np.repeat(asking, k), np.tile(registered[:k], len(asking))])]
    groups = [(own, others) for own, others in like_groups(rows, columns) if others is not None]
    if index is None:
        mention_index(matrix, sum(len(own) * len(others) for own, others in groups), client)
    for own, others in groups:
        if not len(others):
            continue
        prints_each = len(others) / len(np.unique(columns.owners[others]))
        wanted = (_LEADS + _LEADS_A_RESULT * k) * prints_each
        if index is None:
            found = others[_nearest_prints(subset(matrix, own, others), round(wanted), client)[0]]
        else:
            # The index holds all positions, so most of the strangers that it finds are dropped.
            wanted = round(wanted * len(index) / len(others))
            found, _ = _nearest_indexed(matrix.probes[own], index, wanted, effort, matrix.threads)
        first, second = np.repeat(own, found.shape[1]), found.ravel()
        leads = np.column_stack([rows.owners[first], columns.owners[second]])
        pairs.append(leads[alike(rows.positions[first], columns.positions[second])])

    judged = np.unique(np.concatenate(pairs), axis=0)
    distances = judge(matrix, rows, columns, judged).distances
    order = np.lexsort((judged[:, 1], distances, judged[:, 0]))
    best = order[np.searchsorted(judged[:, 0], asking)[:, None] + np.arange(k)]
    return judged[best, 1], distances[best]
