"""One trait of many clients as a graph of which samples match, and the pairing of two traits."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Indices
from ..base.checks import whole_number
from ..base.errors import InputError
from ..templates.template_set import offsets_of
from .table import Clients

MAX_CELLS = 1_000_000_000
"""The most samples in all, times the most samples of one client."""
MAX_COUPLINGS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Trait:
    """Which samples match which. Made by `estimate` or `random_traits`.

    Samples are numbered client by client. `m`, `fc` and `n_total` have one value a client.
    """

    clients: list[Hashable]
    n_total: Indices
    matches: NDArray[np.bool]
    """Row t tells which of its own client's samples template t accepts; never t itself."""
    false_matches: Indices = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """One (template, probe) row for each accepted pair from two clients."""
    threshold: float | None = None
    """In the units of the scores given; None for a random graph."""
    threshold_from_data: bool = False
    """Whether the threshold was set on these same samples, which flatters the results."""

    @cached_property
    def starts(self) -> Indices:
        """The number of each client's first sample."""
        return offsets_of(self.n_total)[:-1]

    @cached_property
    def degrees(self) -> list[Indices]:
        """For each client, how many of their other samples accept each sample."""
        blocks = np.split(self.matches, self.starts[1:])
        return [block[:, : len(block)].sum(axis=0) for block in blocks]

    @cached_property
    def fc(self) -> NDArray[np.float64]:
        """The share of each client's samples with a degree above 0."""
        return np.array([np.count_nonzero(degrees) for degrees in self.degrees]) / self.n_total

    @cached_property
    def m(self) -> Indices:
        """The mean degree of each client's connected samples, halves rounded up; 0 if none."""
        return np.array(list(map(mean_degree, self.degrees)))

    @cached_property
    def first_templates(self) -> list[Indices]:
        """For each client, the samples of degree m, or else of the nearest degree above 0."""

        def typical(degrees: Indices, m: int) -> Indices:
            gaps = np.where(degrees > 0, abs(degrees - m), len(degrees))
            return np.flatnonzero(degrees == degrees[gaps.argmin()])

        return list(map(typical, self.degrees, self.m))

    def __repr__(self) -> str:
        return (
            f"<Trait: {len(self.clients):,} clients, {len(self.matches):,} samples, "
            f"mean m {self.m.mean():.1f}, mean fc {self.fc.mean():.2f}>"
        )


def mean_degree(degrees: Indices) -> int:
    """Return m: the mean of the degrees above 0, halves rounded up; 0 if there are none."""
    connected = max(1, int(np.count_nonzero(degrees)))
    return (2 * int(degrees.sum()) + connected) // (2 * connected)


def couple(first: Trait, second: Trait, couplings: int | None = None, seed: int = 0) -> Indices:
    """Return, for each coupling (row) and client of `first` (column), their client of `second`.

    By default there is one coupling, by label. A number asks for that many chimerical couplings,
    which join the traits of different people at random.
    """
    if couplings is None:
        advice = "label both by person (--labels), or pair them at random (--couplings, couplings=)"
        require_same_clients(first, second, advice)
        places = {client: place for place, client in enumerate(second.clients)}
        return np.array([[places[client] for client in first.clients]])
    if len(first.clients) != len(second.clients):
        raise InputError(
            f"the traits have different clients, {len(first.clients):,} and "
            f"{len(second.clients):,} of them; chimerical pairing needs as many of each "
            "(`experiment coupdate` cuts both to one size)"
        )
    rows = whole_number("couplings", couplings, 1, MAX_COUPLINGS)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    return rng.permuted(np.tile(np.arange(len(first.clients)), (rows, 1)), axis=1)


def parameters(first: Trait, second: Trait, couplings: int | None = None, seed: int = 0) -> Clients:
    """Return m, fc and N for `predict`, one row for each client that `simulate` would run."""
    partners = couple(first, second, couplings, seed)
    return Clients._make(
        np.column_stack([np.tile(own, len(partners)), other[partners.ravel()]])
        for own, other in (
            (first.m, second.m),
            (first.fc, second.fc),
            (first.n_total, second.n_total),
        )
    )


def check_cells(n_total: Indices) -> None:
    """Refuse clients whose graphs would not fit in `MAX_CELLS`."""
    if (cells := int(n_total.sum()) * int(n_total.max())) > MAX_CELLS:
        raise InputError(
            f"{n_total.sum():,} samples, with up to {n_total.max():,} a client, make "
            f"{cells:,} pairs; the limit is {MAX_CELLS:,}"
        )


def require_same_clients(first: Trait, second: Trait, advice: str) -> None:
    """Refuse two traits unless they have the same labels, in any order."""
    for name, own, other in ("first", first, second), ("second", second, first):
        known = set(other.clients)
        if alone := [client for client in own.clients if client not in known]:
            raise InputError(
                f"the traits have different clients: {len(alone):,} in the {name} only, "
                f"such as {alone[0]!r}; {advice}"
            )
