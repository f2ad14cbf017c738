"""DEND: complete-link clustering, and one prototype from each cluster."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Indices
from .basic import Square, mdist


@dataclass(frozen=True)
class Dendrogram:
    """A complete-link dendrogram cut into exactly K clusters.

    Attributes:
        linkage: The merges, in the form that `scipy.cluster.hierarchy.dendrogram` draws.
        cut_height: The distance midway between the last merge made and the first one left.
        clusters: Each sample's cluster, as a position in `templates`.
        templates: Each cluster's medoid, in ascending order.
    """

    linkage: NDArray[np.float64]
    cut_height: float
    clusters: Indices
    templates: Indices


def cut_dendrogram(distances: Square, k: int) -> Dendrogram:
    """Cluster one user's samples. Equal distances count as ordered by their pair of indices."""
    count = len(distances)
    linkage = _complete_link(distances)
    members = {sample: [sample] for sample in range(count)}
    # Cut by merge order: a cut by height gives fewer than k clusters under ties.
    for step, (left, right) in enumerate(linkage[: count - k, :2].astype(int).tolist()):
        members[count + step] = sorted(members.pop(left) + members.pop(right))
    by_medoid = {_medoid(distances, cluster): cluster for cluster in members.values()}
    templates = sorted(by_medoid)
    clusters = np.empty(count, dtype=np.intp)
    for number, template in enumerate(templates):
        clusters[by_medoid[template]] = number
    heights = [distances.min(), *linkage[:, 2], distances.max()]
    cut_height = float(heights[count - k] + heights[count - k + 1]) / 2
    return Dendrogram(linkage, cut_height, clusters, np.array(templates, dtype=np.intp))


def _complete_link(distances: Square) -> NDArray[np.float64]:
    # Imported here because SciPy takes longer to load than the other methods take to run.
    from scipy.cluster.hierarchy import linkage

    if len(distances) == 1:
        return np.empty((0, 4))
    condensed = distances[~np.tri(len(distances), dtype=np.bool)]
    # Complete link depends only on the order of the distances. Ranks have no ties, so the
    # result does not depend on how SciPy breaks them.
    order = np.argsort(condensed, kind="stable")
    ranks = np.empty(len(order))
    ranks[order] = np.arange(len(order))
    merges = np.asarray(linkage(ranks, "complete"), dtype=np.float64)
    merges[:, 2] = condensed[order[merges[:, 2].astype(np.intp)]]
    return merges


def _medoid(distances: Square, cluster: list[int]) -> int:
    if len(cluster) <= 2:
        return cluster[0]
    return cluster[int(mdist(distances[cluster][:, cluster], 1)[0])]
