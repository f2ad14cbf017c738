"""Choosing which templates users hold, finger by finger. Nothing here is stored."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from typing_extensions import override

from ..base.arrays import Floats, Indices
from ..base.errors import InputError, warn
from ..matchers.samples import key
from ..scores.lazy import LazyMatrix
from ..scores.matrix import Matrix
from ..selection.distances import squares_of
from ..selection.fusion import fuse
from ..selection.users import Count, check_choice, choose
from ..templates.template import MIN_MINUTIAE, Template
from . import samples
from .decisions import Judge
from .history import Holding, by_finger, prints_of

USUAL_K = 5
Squares = dict[tuple[str, int], Floats]
"""By user and finger, the distances among its samples."""


class _Pool(LazyMatrix):
    """Samples, finger after finger. If the fingers' squares are `known`, they are not matched."""

    known: list[tuple[int, Floats]]
    """For each sample: where its finger starts, and that finger's square."""

    @override
    def squares(self, groups: Sequence[Indices]) -> list[Floats]:
        if not self.known:
            return super().squares(groups)
        found = ((own, *self.known[own[0]]) for own in groups)
        return [square[own[:, None] - start, own - start] for own, start, square in found]


def self_update(
    judge: Judge, held: list[Holding], offered: Sequence[Any], finger: int | None
) -> tuple[list[Holding], int]:
    """Offer samples in turn. Return the templates then held, and how many were admitted."""
    if judge.settings.update_threshold is None:
        raise InputError("self-update needs an update_threshold; set one with configure")
    admitted = 0
    for sample in offered:
        tried = [holding for holding in held if finger in (None, holding.finger)]
        rows, _ = compared = judge.compared([sample], tried)
        verdict = judge.verdict("", tried, [sample], compared)
        if verdict.admissible and key(sample) not in map(key, prints_of(held)):
            own = [holding.finger == verdict.finger for holding in tried]
            nearest = tried[np.where(own, rows[0], np.inf).argmin()]
            held = [h._replace(uses=h.uses + 1) if h is nearest else h for h in held]
            new = Holding(sample, "self", finger=verdict.finger)
            held = within_cap(judge, [*held, new], new.finger)
            admitted += 1
    return held, admitted


def vouched(
    judge: Judge, held: list[Holding], offered: Iterable[Any], finger: int | None = None
) -> list[Holding]:
    """Add, in turn and within the cap, samples that another trait has vouched for."""
    for new in distinct([Holding(sample, "vouched") for sample in offered]):
        if key(new.sample) not in map(key, prints_of(held)):
            own = nearest_finger(judge, held, new.sample) if finger is None else finger
            held = within_cap(judge, [*held, new._replace(finger=own)], own)
    return held


def nearest_finger(judge: Judge, held: Sequence[Holding], sample: Any) -> int:
    """Return the finger that a sample is most like."""
    return judge.verdict("", held, [sample]).finger if len(by_finger(held)) > 1 else held[0].finger


def distinct(offered: Sequence[Holding]) -> list[Holding]:
    """Return the first of each sample, if it can be matched."""
    usable = [
        one
        for one in offered
        if not isinstance(one.sample, Template) or len(one.sample) >= MIN_MINUTIAE
    ]
    if len(usable) < len(offered):
        warn("templates with too few minutiae to match anything were left out")
    unique: dict[Hashable, Holding] = {}
    for holding in usable:
        unique.setdefault(key(holding.sample), holding)
    return list(unique.values())


def checked_k(judge: Judge, k: Count | None, method: str) -> Count:
    """Return the number of templates to select for a finger."""
    capacity = judge.settings.capacity
    k = min(USUAL_K, capacity) if k is None else k
    check_choice(k, method)
    if k != "auto" and k > capacity:
        raise InputError(
            f"k is {k}, but the gallery's capacity is {capacity} templates a finger; raise it "
            "with `ridgematch gallery settings --capacity` or configure(capacity=)"
        )
    return k


def selected(
    judge: Judge,
    candidates: Mapping[str, Sequence[Holding]],
    k: Count,
    method: str,
    squares: Squares | None = None,
) -> dict[str, list[Holding]]:
    """Choose the templates of each user's fingers from their candidates."""
    capacity, fusion = judge.settings.capacity, judge.settings.admission.fusion
    pool: list[Holding] = []
    known: list[tuple[int, Floats]] = []
    fingers: dict[Hashable, Indices] = {}
    for user, held in candidates.items():
        for finger, own in by_finger(held).items():
            fingers[user, finger] = np.arange(len(pool), len(pool) + len(own))
            known += [(len(pool), squares[user, finger])] * len(own) if squares else []
            pool += own
    matrix = _Pool(samples.together(prints_of(pool)), None, judge.matcher).replaced(known=known)
    chosen = dict(fingers)
    if k == "auto" or any(len(own) > k for own in fingers.values()):
        chosen = choose(matrix, fingers, k, method, fusion, seed=0)
    over = {finger: own for finger, own in fingers.items() if len(chosen[finger]) > capacity}
    chosen |= choose(matrix, over, capacity, method, fusion, seed=0)
    _warn_of_discord(judge, matrix, chosen)
    return {
        user: [pool[at] for finger in by_finger(held) for at in chosen[user, finger]]
        for user, held in candidates.items()
    }


def within_cap(judge: Judge, held: list[Holding], finger: int = 0) -> list[Holding]:
    """Evict templates of one finger until the cap is kept."""
    own = by_finger(held)[finger]
    kept = judge.settings.cap.survivors(
        [holding.origin == "supervised" for holding in own],
        [holding.uses for holding in own],
        lambda: judge.square(prints_of(own)),
        judge.settings.admission.fusion,
    )
    return [holding for holding in held if holding.finger != finger] + [own[at] for at in kept]


def _warn_of_discord(judge: Judge, matrix: Matrix, chosen: Mapping[Any, Indices]) -> None:
    several = {finger: own for finger, own in chosen.items() if len(own) > 1}
    threshold = judge.settings.admission.threshold
    fusion = "min" if judge.settings.fusion != "mean" else "mean"
    squares = zip(several, squares_of(matrix, [*several.values()]), strict=True)
    warn_of(
        [
            user
            for (user, _), square in squares
            if fuse(square, fusion, ~np.eye(len(square), dtype=np.bool)).min() > threshold
        ],
        "no template of {} verifies against the rest: they are poor captures or not of one "
        "finger, so expect rejections",
    )


def warn_of(users: Sequence[str], message: str) -> None:
    """Give one warning for all of some users, who take the place of `{}`."""
    if users:
        more = f" (and of {len(set(users)) - 1:,} more)" if len(set(users)) > 1 else ""
        warn(message.format(f"user {users[0]!r}{more}"))
