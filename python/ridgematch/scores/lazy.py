"""A matrix whose entries a matcher computes when they are read."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from typing_extensions import override

from ..base.arrays import Floats, Indices
from ..matchers.adapters import as_matcher
from ..matchers.protocol import Matcher
from ..matchers.samples import Dataset, Samples, key, take
from ..templates.identities import Identities
from ..templates.template_set import TemplateSet
from .matrix import Matrix, Places
from .tiling import Span, Tiling


class LazyMatrix(Matrix):
    """`probes` against `gallery`, or against themselves. Each sample is prepared once."""

    def __init__(
        self,
        probes: Samples,
        gallery: Samples | None = None,
        matcher: Matcher | None = None,
        threads: int | None = None,
    ) -> None:
        self.given = [Dataset.of("", side) for side in (probes, gallery) if side is not None]
        for side in reversed(self.given):
            if matcher is None and isinstance(side.samples, TemplateSet):
                matcher = getattr(side.samples, "matcher", None)  # That of a `PreparedGallery`.
        self.matcher, self.threads, self.own = as_matcher(matcher), threads, gallery is None
        distinct = self.given[:1] if gallery is probes else self.given
        prepared = [self.matcher.prepare(side.samples, threads=threads) for side in distinct]
        self.samples, self.probes, self.gallery = self.given[0].samples, prepared[0], prepared[-1]
        self.rows = self.given[0].identities(len(self.probes))
        self.columns = self.given[-1].identities(len(self.gallery))
        self.shape = len(self.probes), len(self.gallery)
        self.symmetric = self.own and self.matcher.symmetric
        self.kind, self.pairs_at_once = self.matcher.kind, self.matcher.pairs_at_once
        self.matcher_identity = self.matcher.identity

    @cached_property
    def selves(self) -> Indices:  # type: ignore[override]
        """For each probe, a gallery sample that is an exact copy, or -1."""
        if self.own:
            return np.arange(self.shape[0])
        places = {key(sample): at for at, sample in enumerate(self.given[-1].samples)}
        return np.array([places.get(key(sample), -1) for sample in self.samples], np.intp)

    def anonymous(self) -> "LazyMatrix":
        """Return it with only what matching needs, to send to other machines."""
        probes, gallery = (
            TemplateSet.from_columns(side.columns) if isinstance(side, TemplateSet) else side
            for side in (self.probes, self.gallery)
        )
        unknown: dict[str, object] = {
            "given": [],
            "samples": None,
            "selves": None,
            "rows": Identities(),
            "columns": Identities(),
        }
        return self.replaced(probes=probes, gallery=probes if self.own else gallery, **unknown)

    @override
    def block(self, rows: Places, columns: Places) -> Floats:
        sides = take(self.probes, rows), take(self.gallery, columns)
        return self.matcher.block(*sides, threads=self.threads)

    @override
    def entries(self, pairs: Indices) -> Floats:
        return self.matcher.pair_scores(self.probes, self.gallery, pairs, threads=self.threads)

    @override
    def squares(self, groups: Sequence[Indices]) -> list[Floats]:
        return self.matcher.scores_within(self.probes, groups, threads=self.threads)

    def tiling(self, half: bool, *, divided: bool = False) -> Tiling:
        """Return the tiles in which it is best computed; see `Tiling.of`."""
        return Tiling.of(self.shape, self.own, half, divided=divided)

    @override
    def tile(self, span: Span) -> Floats:
        if span.diagonal:
            return self.matcher.own_scores(self.probes[span.rows], threads=self.threads)
        return self.block(span.rows, span.columns)
