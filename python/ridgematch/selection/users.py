"""Selection for one user and for many."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal

import numpy as np

from ..base.arrays import Indices
from ..base.errors import InputError
from ..base.progress import progress_bar
from ..labels.rules import LabelRule
from ..matchers.protocol import Matcher, ScoreKind
from ..scores.entering import as_matrix
from ..scores.matrix import Matrix
from .auto import User, auto_alone, beats_mdist, fewest_errors, knee
from .basic import Square, kmedoids, mdist
from .distances import distances_between, refuse_gaps, squares_of
from .fusion import checked_fusion
from .hierarchy import Dendrogram, cut_dendrogram

METHODS = ("auto", "dend", "mdist", "kmedoids", "random")
GROUP = 64
"""The most users whom "auto" takes together, and the most impostor samples it draws from them."""

Count = int | Literal["auto"]


def select(
    distances: Any,
    k: Count = 5,
    method: str = "auto",
    *,
    fusion: str = "mean",
    kind: ScoreKind | None = None,
    matcher: Matcher | None = None,
    seed: int = 0,
) -> Indices:
    """Choose k templates from one user's samples. Return k distinct indices, ascending.

    Args:
        distances: The samples' matrix, in any form that `evaluate` takes, or the samples.
            The two orders of each pair are averaged, and the diagonal is not used.
        k: From 1 to the number of samples, or "auto" for the knee of the coverage curve.
        method: "auto", "dend", "mdist", "kmedoids" or "random".
        fusion: How a probe's distances will be fused, "mean" or "min". "auto" selects for it.
        kind: "distance" or "similarity". Default: as for `evaluate`.
        matcher: What scores the samples, if samples are given. Default: ours.
        seed: Seed of "random".
    """
    matrix = as_matrix(distances, kind=kind, matcher=matcher)
    _require_enough(k, matrix.shape[0])
    return choose(matrix, {0: np.arange(matrix.shape[0])}, k, method, fusion, seed)[0]


def select_all(
    distances: Any,
    labels: LabelRule | None = None,
    k: Count = 5,
    method: str = "auto",
    fusion: str = "mean",
    *,
    kind: ScoreKind | None = None,
    matcher: Matcher | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> dict[Hashable, Indices]:
    """Choose templates for every user. Return each label's indices into the whole, ascending.

    The arguments are those of `select`. `labels` names each sample's user; a set or a store
    brings its own. A user with k samples or fewer keeps them all. Only pairs within a user are
    read or matched, and for "auto" each sample against at most 64 impostors, drawn by `seed`.
    """
    matrix = as_matrix(distances, labels, kind=kind, matcher=matcher, threads=threads)
    return choose(matrix, matrix.fingers.members(), k, method, fusion, seed)


def dendrogram(
    distances: Any, k: Count = 5, *, kind: ScoreKind | None = None, matcher: Matcher | None = None
) -> Dendrogram:
    """Return the dendrogram, cut height, clusters and templates of DEND. Arguments as `select`."""
    matrix = as_matrix(distances, kind=kind, matcher=matcher)
    _require_enough(k, matrix.shape[0])
    (square,) = squares_of(matrix, [np.arange(matrix.shape[0])])
    return cut_dendrogram(square, _count_for(square, k))


def choose(
    matrix: Matrix, users: Mapping[Hashable, Indices], k: Count, method: str, fusion: str, seed: int
) -> dict[Hashable, Indices]:
    """Select from each user's given candidates, which are indices into `matrix`."""
    check_choice(k, method)
    refuse_gaps(matrix)
    method, fusion, rng = plain_name(method), checked_fusion(fusion), np.random.default_rng(seed)
    groups = _groups(list(users.values()))
    surveyed, survey = None, None
    if method == "auto" and len(users) > 1:
        # One group settles the rule for all: the one where most users have a choice to make.
        least = 1 if k == "auto" else k
        surveyed = max(groups, key=lambda group: sum(len(user) > least for user in group))
        survey = _with_impostors(matrix, surveyed, k, rng)
        if not beats_mdist([user for user in survey if user.k < len(user.own)], fusion):
            method = "mdist"
    chosen: list[Indices] = []
    with progress_bar("Selecting", len(users)) as advance:
        for group in groups:
            if survey and method == "auto":
                known = survey if group is surveyed else _with_impostors(matrix, group, k, rng)
                found = iter(fewest_errors([u for u in known if u.k < len(u.own)], fusion))
                positions = [next(found) if u.k < len(u.own) else np.arange(u.k) for u in known]
            else:
                squares = squares_of(matrix, group)
                positions = [_one(square, k, method, fusion, rng) for square in squares]
            chosen += [np.sort(user[kept]) for user, kept in zip(group, positions, strict=True)]
            advance(len(group))
    return dict(zip(users, chosen, strict=True))


def check_choice(k: object, method: str = "auto") -> None:
    """Refuse a number of templates or a method that cannot be."""
    if k != "auto" and (not isinstance(k, Integral) or isinstance(k, bool) or int(k) < 1):
        raise InputError(f"k must be a whole number, 1 or more, or 'auto', not {k!r}")
    if plain_name(method) not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")


def plain_name(method: str) -> str:
    """Spell a method as `METHODS` does, where papers write "DEND" or "k-medoids"."""
    return str(method).lower().replace("-", "").replace("_", "")


def _require_enough(k: Count, samples: int) -> None:
    check_choice(k)
    if k != "auto" and k > samples:
        raise InputError(f"k is {k}, but there are only {samples} samples to choose from")


def _count_for(square: Square, k: Count) -> int:
    return knee(square) if k == "auto" else min(int(k), len(square))


def _one(square: Square, k: Count, method: str, fusion: str, rng: np.random.Generator) -> Indices:
    count = _count_for(square, k)
    if count == len(square):
        return np.arange(count)
    match method:
        case "dend":
            return cut_dendrogram(square, count).templates
        case "mdist":
            return mdist(square, count)
        case "kmedoids":
            return kmedoids(square, count)
        case "random":
            return rng.permutation(len(square))[:count]
    return auto_alone(square, count, fusion)


def _groups(users: list[Indices]) -> list[list[Indices]]:
    count = -(-len(users) // GROUP)
    return [users[n * len(users) // count : (n + 1) * len(users) // count] for n in range(count)]


def _with_impostors(
    matrix: Matrix, group: Sequence[Indices], k: Count, rng: np.random.Generator
) -> list[User]:
    """Fetch each user's distances to one sample of the group, drawn from its users in turn."""
    squares = list(squares_of(matrix, group))
    samples = np.concatenate(group)
    owners = np.repeat(np.arange(len(group)), [len(user) for user in group])
    turns = np.concatenate([rng.permutation(len(user)) for user in group])
    drawn = np.sort(np.argsort(turns, kind="stable")[:GROUP])
    distances = distances_between(matrix, samples[drawn], samples).T
    return [
        User(own, distances[owners == number][:, owners[drawn] != number], _count_for(own, k))
        for number, own in enumerate(squares)
    ]
