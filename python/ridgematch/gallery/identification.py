"""Some probes against every user."""

import heapq
import sqlite3
from bisect import insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..matrices.thresholds import DEFAULT_FPIR, compute_fpir_threshold
from . import history
from .decisions import Judge, Verification
from .layer import Layer

_INDEXED_FROM = 20_000
_LARGEST_LAYER = 1 << 16
"""In templates. A deletion makes a whole layer ready again."""


class Part(NamedTuple):
    """A layer, and which of its users have not changed since it was read."""

    layer: Layer
    live: NDArray[np.bool]

    def users(self) -> list[str]:
        """Return those users."""
        return [self.layer.users[at] for at in np.flatnonzero(self.live).tolist()]

    def without(self, users: Iterable[str]) -> "Part":
        """Return it with some more users marked as changed."""
        live, places = self.live.copy(), self.layer.place_of
        live[[places[user] for user in users if user in places]] = False
        return Part(self.layer, live)


class Roster(NamedTuple):
    """Everyone as of one log entry. Users who change go into a later, smaller layer."""

    use_index: bool | None
    """Whether searches use an index. None leaves it to the number of templates."""
    entry: tuple[int, str] = 0, ""
    parts: Sequence[Part] = ()

    @property
    def templates(self) -> int:
        """How many templates are held."""
        return sum(int(np.diff(layer.starts) @ live) for layer, live in self.parts)

    def indexed(self, judge: Judge) -> bool:
        """Tell whether it is searched through an index."""
        usual = judge.matcher.calibrated and self.templates >= _INDEXED_FROM
        return usual if self.use_index is None else self.use_index

    def nearest(
        self, judge: Judge, probes: Sequence[Any], k: int, limit: float | None
    ) -> list[Verification]:
        """Return the k nearest users. They must verify, and be within `limit`, to be accepted."""
        total, indexed = sum(len(layer.owners) for layer, _ in self.parts), self.indexed(judge)
        layers = (
            layer.hopeful(judge, probes, live, k, len(layer.owners) / total if indexed else None)
            for layer, live in self.parts
        )
        found: list[Verification] = []
        for bound, layer, place, rows in heapq.merge(*layers, key=itemgetter(0)):
            if len(found) >= k and bound >= _distance(found[k - 1]):
                break
            insort(found, layer.verdict(judge, place, probes, rows), key=_distance)
        farthest = np.float32(
            judge.settings.sign * (self._limit(judge) if limit is None else limit)
        )
        return [
            one if one.distance <= farthest else replace(one, accepted=False, admissible=False)
            for one in found[:k]
        ]

    def _limit(self, judge: Judge) -> float:
        users = sum(int(live.sum()) for _, live in self.parts)
        if not (users and judge.matcher.calibrated):
            return judge.settings.threshold
        chances = self.templates if judge.settings.fusion == "min" else users
        return compute_fpir_threshold(DEFAULT_FPIR, chances)


def _distance(verdict: Verification) -> float:
    return verdict.distance if verdict.distance == verdict.distance else np.inf


def refreshed(roster: Roster, database: sqlite3.Connection) -> Roster:
    """Bring a roster up to date, reading again only the layers that must change."""
    entry, changed = history.latest(database), history.changed_since(database, roster.entry)
    if changed is None:
        return read(database, None, roster.use_index)
    if not changed:
        return roster._replace(entry=entry)
    fresh = [user for user in changed if user is not None]
    parts = [part.without(fresh) for part in roster.parts]
    spent = [part.live.mean() < 0.5 for part in parts]
    if None in changed:
        # Nothing of a deleted user may stay, even if the name has been enrolled again.
        present = history.names(database) - {*fresh}
        spent = [not present.issuperset(part.layer.users) for part in parts]
    fresh += [user for part in compress(parts, spent) for user in part.users()]
    parts = [part for part, out in zip(parts, spent, strict=True) if not out]
    # Each small layer stays over twice the size of the next, so they are few and seldom read again.
    while parts and parts[-1].live.sum() <= 2 * len(fresh):
        if len(parts[-1].layer.owners) > _LARGEST_LAYER // 2:
            break
        fresh = parts.pop().users() + fresh
    return Roster(roster.use_index, entry, [*parts, *read(database, fresh, roster.use_index).parts])


def read(database: sqlite3.Connection, users: Iterable[str] | None, index: bool | None) -> Roster:
    """Return a roster of some users, or of everyone."""
    rows = history.held_rows(database, users)
    count = -(-len(rows) // _LARGEST_LAYER)
    edges = [n * len(rows) // count for n in range(count)]
    for n in range(1, count):
        while edges[n] and rows[edges[n]][0] == rows[edges[n] - 1][0]:
            edges[n] -= 1
    layers = [Layer(rows[start:end]) for start, end in pairwise([*edges, len(rows)]) if start < end]
    parts = [Part(layer, np.ones(len(layer.users), np.bool)) for layer in layers]
    return Roster(index, history.latest(database), parts)
