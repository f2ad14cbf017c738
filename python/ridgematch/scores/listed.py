"""Scores that come as lists: of two classes, or of named pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..base.arrays import Floats, Indices, components, pair_count, sorted_unique
from ..base.errors import InputError
from ..labels.fingers import Fingers
from ..labels.names import bare, natural_sorted
from ..matchers.protocol import ScoreKind
from ..templates.identities import Identities, joined
from .matrix import Matrix, Places


@dataclass(frozen=True, eq=False)
class Lists:
    """Genuine and impostor scores, of unknown fingers."""

    genuine: Floats
    impostor: Floats
    kind: ScoreKind | None = None
    set_aside: int = 0
    impostor_counts: NDArray[np.int64] | None = None
    """For a histogram, how often each of the rising impostor scores occurs."""


class Pairs(Matrix):
    """A matrix of which only some entries are listed. Score k is that of `pairs[k]`."""

    in_memory = True
    pairs_at_once = 1 << 18

    def __init__(
        self, scores: Floats, pairs: Indices, rows: Identities, columns: Identities, aside: int = 0
    ) -> None:
        self.scores, self.pairs, self.rows, self.columns = scores, pairs, rows, columns
        self.shape = len(rows.names or ()), len(columns.names or ())
        self.own, self._aside = False, aside

    def with_truth(self, genuine: NDArray[np.bool], rule: str) -> "Pairs | Lists":
        """Make fingers of the samples that genuine pairs join, unless an impostor pair does too.

        Each is called after its first sample. A number would mean someone else in another file.
        """
        height, probes, others = self.shape[0], self.rows.names or (), self.columns.names or ()
        ends = self.pairs + np.array([0, height])
        # A name on both sides may be one sample, or two.
        for mark in ("", " (gallery)"):
            names, nodes = np.unique_inverse([*probes, *(name + mark for name in others)])
            fingers = components(nodes[ends[genuine]], len(names))
            if np.array_equal(np.equal(*fingers[nodes[ends]].T), genuine):
                labels = names[np.unique(fingers, return_index=True)[1][fingers[nodes]]].tolist()
                rows = self.rows._replace(labels=labels[:height], rule=rule)
                columns = self.columns._replace(labels=labels[height:], rule=rule)
                return self.replaced(rows=rows, columns=columns)
        return Lists(self.scores[genuine], self.scores[~genuine], self.kind, self._aside)

    @override
    def mated_fingers(self) -> Fingers:
        if self.rows.labels is None:
            raise InputError(
                "the names do not show beyond doubt which pairs are genuine; "
                "list those pairs with --truth, or pass --labels"
            )
        return super().mated_fingers()

    @property
    def counted(self) -> NDArray[np.bool]:
        """Which of the listed pairs are of two different samples."""
        return np.asarray(self.self_columns[self.pairs[:, 0]] != self.pairs[:, 1])

    @property
    @override
    def set_aside(self) -> int:
        return self._aside + int((~self.counted).sum())

    @property
    def repeats(self) -> bool:
        """Whether some pair is listed twice."""
        return len(self._sorted[0]) < len(self.pairs)

    @property
    def each_pair_once(self) -> bool:
        """Whether it lists pairs of one set, each once, so that each score serves both orders."""
        shared = int((self.self_columns >= 0).sum())
        count = sum(self.shape) - shared
        if self.own or count <= 2 or shared < count // 2 or self.counted.sum() > pair_count(count):
            return False
        places = np.where(self.self_columns >= 0, self.self_columns, np.arange(-self.shape[0], 0))
        rows, columns = self.pairs[self.counted].T
        ends = np.sort(np.column_stack([places[rows], columns]), axis=1)
        return len(sorted_unique(ends @ (self.shape[1], 1))) == len(ends)

    def distances(self) -> tuple[Indices, Indices, Floats]:
        """Return the row, the column and the distance of each entry but self-comparisons, once."""
        pairs = np.r_[self.pairs, self.pairs[:, ::-1]] if self.own else self.pairs
        places = np.unique(pairs @ (self.shape[1], 1), return_index=True)[1]
        rows, columns = pairs[places].T
        other = self.self_columns[rows] != columns
        return rows[other], columns[other], self.scores[places[other] % len(self.pairs)] * self.sign

    def places(self, rows: Indices, columns: Indices) -> Indices:
        """Return where pairs are listed, or -1. In one set, either order will do."""
        (keys, firsts), found = self._sorted, np.array(-1)
        for down, across in [(columns, rows)] * self.own + [(rows, columns)]:
            wanted = down * self.shape[1] + across
            nearest = keys.searchsorted(wanted).clip(max=len(keys) - 1)
            found = np.where(keys[nearest] == wanted, firsts[nearest], found)
        return np.where((rows < 0) | (columns < 0), -1, found)

    @cached_property
    def _sorted(self) -> tuple[Indices, Indices]:
        return np.unique(self.pairs @ (self.shape[1], 1), return_index=True)

    @override
    def block(self, rows: Places, columns: Places) -> Floats:
        height, width = map(np.arange, self.shape)
        places = self.places(height[rows, None], width[columns])
        return np.where(places < 0, np.nan, self.scores[places])

    @override
    def entries(self, pairs: Indices) -> Floats:
        places = self.places(*pairs.T)
        if (places < 0).any():
            row, column = pairs[places.argmin()]
            probe, other = (self.rows.names or ())[row], (self.columns.names or ())[column]
            raise InputError(
                f"no score is listed for {probe} against {other}; pass the score file as --pairs "
                "too, and all matchers will use its pairs"
            )
        return self.scores[places]

    @override
    def mirrored(self) -> bool:
        return self.own and np.array_equal(self.entries(self.pairs[:, ::-1]), self.scores, True)

    def within(self) -> "Pairs":
        """Return the matrix of all the samples named, in natural order."""
        if self.own:
            return self
        both = joined([self.rows, self.columns])
        names = list(map(bare, both.names or ()))
        first = dict(zip(reversed(names), reversed(range(len(names))), strict=True))
        order = {name: at for at, name in enumerate(natural_sorted(first))}
        samples = both.take([first[name] for name in order])
        nodes = np.array([order[name] for name in names], np.intp)
        return self.among(samples, nodes[: self.shape[0]], nodes[self.shape[0] :])

    def among(self, samples: Identities, rows: Indices, columns: Indices) -> "Pairs":
        """Return the matrix of `samples`, given which of them each row and column is, or -1."""
        pairs = np.column_stack([rows[self.pairs[:, 0]], columns[self.pairs[:, 1]]])
        if not (known := (pairs >= 0).all(axis=1)).any():
            example = (samples.names or ["?"])[0]
            raise InputError(f"no line names two samples of the dataset, such as {example}")
        one = Pairs(self.scores[known], pairs[known], samples, samples)
        one.own, one.kind = True, self.kind
        if not np.array_equal(one.entries(one.pairs), one.scores, equal_nan=True):
            raise InputError("a pair is listed twice, with different scores")
        return one


Scores = Lists | Matrix
