"""Some users' templates in memory, and the search of them."""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import matrices
from ..base.arrays import Indices
from ..base.machine import available_memory
from ..selection.fusion import fuse
from ..tables.reading import Column
from . import samples
from .decisions import Distances, FingerRules, Judge, Verification
from .fusion_correction import divide_odds, get_sum_divisor
from .history import Holding, Row
from .pooling import SUM, summed
from .settings import Rules

_ROOM_A_TEMPLATE = 24_000  # Twice the most that a prepared one takes, in bytes.
_LEAST_EFFORT = 0.25
_USERS_KEPT = 2000


class Layer:
    """The rows that `history.held_rows` gives, in order of user and then of finger."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.users, self.owners = Column.of(map(itemgetter(0), rows))
        fingers = np.fromiter(map(itemgetter(5), rows), np.intp)
        order = np.lexsort((fingers, self.owners))
        rows, self.fingers = [rows[at] for at in order.tolist()], fingers[order]
        self.starts = np.searchsorted(self.owners, np.arange(len(self.users) + 1))
        self.samples = samples.decode_all([row[1] for row in rows])
        self.origins: list[Any] = [sys.intern(row[2]) for row in rows]
        self._ready: Any = None
        self._searched = False
        self._judged: dict[tuple[int, Rules], tuple[list[Holding], FingerRules]] = {}

    @cached_property
    def place_of(self) -> dict[str, int]:
        """Each user's place in `users`."""
        return {user: at for at, user in enumerate(self.users)}

    def verdict(
        self, judge: Judge, place: int, probes: Sequence[Any], rows: Distances
    ) -> Verification:
        """Judge one user, whose templates' distances from each other are kept for the next time."""
        if (known := self._judged.get((place, judge.settings))) is None:
            if len(self._judged) >= _USERS_KEPT:
                self._judged = {}
            held = [
                Holding(self.samples[at], self.origins[at], finger=int(self.fingers[at]))
                for at in range(self.starts[place], self.starts[place + 1])
            ]
            known = self._judged[place, judge.settings] = held, judge.fingers(held)
        return judge.verdict(self.users[place], known[0], probes, (rows, known[1]))

    def searched(self, judge: Judge, indexed: bool) -> Any:
        """Return the templates: made ready from the second search, which suggests many more."""
        again, self._searched = self._searched, True
        form = matrices.Index if indexed else matrices.PreparedGallery
        if not isinstance(ready := self._ready, form):
            ready = self.samples
            if again and judge.matcher.on_grid and (indexed or self._fits_prepared()):
                ready = self._ready = form(self.samples, matcher=judge.matcher)
        return ready

    def _fits_prepared(self) -> bool:
        return len(self.owners) * _ROOM_A_TEMPLATE <= available_memory()

    def hopeful(
        self,
        judge: Judge,
        probes: Sequence[Any],
        live: NDArray[np.bool],
        k: int,
        share: float | None,
    ) -> Iterator[tuple[float, "Layer", int, Distances]]:
        """Yield the `live` users by the least that their distance can be, with their rows.

        `share` is this layer's part of an indexed gallery, of which k users are wanted.
        """
        searched, own = self.searched(judge, share is not None), np.arange(len(self.owners))
        if share is not None and isinstance(searched, matrices.Index):
            # Users who have changed since are found too, and must not crowd out the rest.
            leads = ceil((1 + k * share) * len(own) / live.sum())
            nearest, _ = matrices.search(probes, searched, leads, effort=max(share, _LEAST_EFFORT))
            found = np.unique(self.owners[nearest])
            own = np.concatenate([own[self.starts[at] : self.starts[at + 1]] for at in found])
            searched = self.samples[own]  # type: ignore[call-overload]
        rows = judge.distances(probes, searched)
        places, starts, bounds = self._bounds(judge, rows, own)
        for at in np.argsort(bounds, kind="stable"):
            if live[places[at]]:
                yield bounds[at], self, places[at], rows[:, starts[at] : starts[at + 1]]

    def _bounds(
        self, judge: Judge, rows: Distances, own: Indices
    ) -> tuple[Indices, Indices, Distances]:
        """Return the users of the templates `own`, where each one's start, and their bounds."""
        owners, fingers = self.owners[own], self.fingers[own]
        new_user = np.r_[True, owners[1:] != owners[:-1]]
        new_finger = new_user | np.r_[True, fingers[1:] != fingers[:-1]]
        table, held = _padded(rows, new_finger, 1)
        template_counts = held.sum(axis=1)
        if judge.settings.fusion == SUM:
            fused = divide_odds(summed(table, held), get_sum_divisor(template_counts))
        else:
            fused = fuse(table, judge.settings.fusion, held)
        table, held = _padded(fused, new_user[new_finger], np.inf)
        counts_by_user = np.zeros(held.shape, np.intp)
        counts_by_user[held] = template_counts
        bounds = judge.across_fingers(table.swapaxes(0, 1), counts_by_user)
        starts = np.flatnonzero(new_user)
        return owners[starts], np.r_[starts, len(own)], np.where(np.isnan(bounds), np.inf, bounds)


def _padded(
    rows: Distances, first: NDArray[np.bool], filler: float
) -> tuple[Distances, NDArray[np.bool]]:
    """Break each row into lines where `first` is true. Return them, and which places are used."""
    counts = np.diff(np.r_[np.flatnonzero(first), len(first)])
    used = np.arange(counts.max()) < counts[:, None]
    table = np.full((len(rows), *used.shape), filler, np.float32)
    table[:, used] = rows
    return table, used
