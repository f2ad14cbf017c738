"""Co-update on real samples (the paper's Figure 1), in memory or in two gallery files."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError
from ..evaluation import evaluate
from ..gallery import Gallery, Holding, Rules, choosing
from ..gallery.decisions import Judge
from ..gallery.history import prints_of
from ..gallery.samples import listed
from ..labels.fingers import Labels
from ..matchers.adapters import as_matcher
from ..matchers.calibration import DEFAULT_THRESHOLD
from ..matchers.protocol import Matcher
from ..matchers.samples import key


class MemoryGallery:
    """Users' templates of one trait. A probe verifies if any template accepts it.

    Args:
        matcher: Default: ours.
        threshold: A score of that matcher, as from `threshold_at`. Default: the matcher's own.
        capacity: The most templates a user. Default: no limit, as in the paper.
        policy: Which templates to evict; see `update.Capacity`.
    """

    def __init__(
        self,
        matcher: Matcher | None = None,
        threshold: float | None = None,
        *,
        capacity: int | None = None,
        policy: str = "fifo",
    ) -> None:
        self.matcher = as_matcher(matcher)
        size = sys.maxsize if capacity is None else capacity
        given: dict[str, Any] = {"fusion": "min", "capacity": size, "policy": policy}
        if threshold is None and self.matcher.calibrated:
            # A file's default allows for `capacity` templates, which without a cap accepts nobody.
            threshold = DEFAULT_THRESHOLD
        if threshold is not None:
            given |= {"threshold": threshold, "update_threshold": threshold}
        self.settings = Rules.for_matcher(self.matcher, given)
        self._judge = Judge(self.matcher, self.settings)
        self._held: dict[Hashable, list[Holding]] = {}

    def enrol(self, user: Hashable, *samples: Any) -> None:
        """Add a user with one supervised template or several."""
        if user in self._held:
            raise InputError(f"user {user!r} is enrolled already")
        if not (held := choosing.distinct([Holding(sample, "supervised") for sample in samples])):
            raise InputError(f"user {user!r} needs a sample that can be matched")
        self._held[user] = choosing.within_cap(self._judge, held)

    def admit(self, user: Hashable, samples: Iterable[Any]) -> None:
        """Add samples that another trait has vouched for, unless they are held already."""
        self._held[user] = choosing.vouched(self._judge, self.holdings(user), samples)

    def admit_all(self, samples: Mapping[Any, Iterable[Any]]) -> None:
        """Call `admit` for each user and their samples."""
        for user, own in samples.items():
            self.admit(user, own)

    def verify(self, user: Hashable, probe: Any) -> bool:
        """Tell whether a template of the user, other than the probe's own copy, accepts it."""
        held = self.holdings(user)
        row, others = _compare(self._judge, [probe], held)
        return bool(self.settings.admission.verifies(row, held=others)[0])

    def holdings(self, user: Hashable) -> list[Holding]:
        """Return a user's templates, oldest first, each with its origin."""
        if user not in self._held:
            raise InputError(f"no user {user!r} is enrolled")
        return list(self._held[user])

    def templates(self, user: Hashable) -> list[Any]:
        """Return a user's templates, oldest first."""
        return [holding.sample for holding in self.holdings(user)]

    def users(self) -> dict[Hashable, int]:
        """Return each user's number of templates."""
        return {user: len(held) for user, held in self._held.items()}


def threshold_at(
    samples: Sequence[Any],
    labels: Labels | None = None,
    *,
    matcher: Matcher | None = None,
    fmr: float = 0,
) -> float:
    """Return the loosest threshold with at most this FMR over all pairs of labelled samples."""
    return evaluate(samples, labels=labels, matcher=as_matcher(matcher)).threshold_at(fmr)


def update(
    first: Gallery | MemoryGallery,
    second: Gallery | MemoryGallery,
    batch: Iterable[tuple[Any, Any, Any]],
    *,
    supervised_only: bool | None = None,
) -> NDArray[np.bool]:
    """Give each gallery the samples whose partner the other gallery verifies.

    The whole batch is judged before either gallery changes, so a bad item changes nothing.

    Args:
        first: The gallery of one trait.
        second: The gallery of the other, with the same users.
        batch: (claimed user, sample for `first`, sample for `second`), each from one person.
        supervised_only: Whether only supervised templates vouch, so that a mistake cannot spread.
            Default: true for a gallery file, and false in memory, as in the paper.

    Returns:
        One row an item: whether its first and its second sample were vouched for.
    """
    galleries = first, second
    if first is second or (
        isinstance(first, Gallery)
        and isinstance(second, Gallery)
        and first.path.samefile(second.path)
    ):
        raise InputError("co-update needs two galleries, one for each trait")
    items = list(batch)
    claims: dict[Any, list[int]] = {}
    for position, item in enumerate(items):
        if not isinstance(item, tuple | list) or len(item) != 3:
            raise InputError(f"item {position} of the batch is not (user, sample, sample)")
        claims.setdefault(item[0], []).append(position)

    vouched = np.zeros((len(items), 2), np.bool)
    for master, gallery in enumerate(galleries):
        probes = {user: [items[at][1 + master] for at in own] for user, own in claims.items()}
        for own, passed in zip(
            claims.values(), _vouches(gallery, probes, supervised_only), strict=True
        ):
            vouched[own, 1 - master] = passed
    for slave, gallery in enumerate(galleries):
        new: dict[Any, list[Any]] = {}
        for at in np.flatnonzero(vouched[:, slave]):
            new.setdefault(items[at][0], []).append(items[at][1 + slave])
        gallery.admit_all(new)
    return vouched


def _vouches(
    gallery: Gallery | MemoryGallery, probes: dict[Any, list[Any]], supervised_only: bool | None
) -> Iterator[NDArray[np.bool]]:
    """Yield, user by user, which probes verify well enough to vouch for their partners."""
    settings, stored = gallery.settings, isinstance(gallery, Gallery)
    if isinstance(gallery, Gallery):
        settings.require_matcher(gallery.matcher, gallery.path)
        if settings.update_threshold is None:
            raise InputError(f"{gallery.path}: co-update needs an update_threshold; configure one")
    supervised_only = stored if supervised_only is None else supervised_only
    trusted = ("supervised",) if supervised_only else ("supervised", "vouched")
    judge = Judge(gallery.matcher, settings)
    for user, own in probes.items():
        held = gallery.holdings(user)
        distances, others = _compare(judge, listed(own, held[0].sample) if stored else own, held)
        vouching = np.array([holding.origin in trusted for holding in held])
        yield judge.admits(judge.fingers(held), distances, vouching, usable=others)


def _compare(
    judge: Judge, probes: Sequence[Any], held: Sequence[Holding]
) -> tuple[NDArray[np.float32], NDArray[np.bool]]:
    """Return the distances, and a mask without the probes' own copies and failed comparisons."""
    templates = prints_of(held)
    distances = judge.distances(probes, templates)
    keys = list(map(key, templates))
    copies = np.array([[own == other for other in keys] for own in map(key, probes)])
    return distances, ~copies & ~np.isnan(distances)
