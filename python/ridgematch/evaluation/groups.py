"""Error rates by group of samples, such as sensor or age, and the gaps between groups."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ..base.arrays import Indices
from ..base.errors import InputError, warn
from ..labels.fingers import Fingers
from ..labels.groups import groups_of
from ..labels.names import natural_sorted
from ..labels.rules import LabelRule
from ..matchers.protocol import Matcher, ScoreKind
from ..scores.entering import as_scores
from ..scores.listed import Lists
from ..scores.matrix import Matrix
from ..scores.tiling import Tile
from .api import accumulator_for, arranged, named_result, parts_of
from .frames import Record, Rows, Tabular
from .intervals import Comparison, RedrawnRate
from .labelled import RESAMPLES, LabelledEvaluation, redrawn, redrawn_at
from .protocols import PairProtocol
from .verification import shortest

MAX_GROUPS = 50
_RATES = ("eer", "fmr", "fnmr")


class Groups(Tabular):
    """The evaluation of each group, as `groups[name]`, and of all pairs, as `overall`.

    A group's pairs have both samples in it. Two groups that share fingers, as sensors do, also
    give one named "a vs b", of the pairs across them. A system has one threshold for everyone,
    so FMR and FNMR are given at one: by default that of an overall FMR of 1%. In its rates
    and gaps, failures to match count as rejections.
    """

    def __init__(self, overall: LabelledEvaluation, parts: dict[str, LabelledEvaluation]) -> None:
        self.overall, self._parts, self.names = overall, parts, list(parts)
        self._drawn: dict[tuple[str, float, int, int], dict[str, RedrawnRate]] = {}

    def __getitem__(self, name: Hashable) -> LabelledEvaluation:
        if str(name) not in self._parts:
            raise InputError(f"there is no group {name}; there are {', '.join(self.names)}")
        return self._parts[str(name)]

    def rates(
        self,
        threshold: float | None = None,
        *,
        confidence: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> Rows:
        """Return each group's EER, FMR and FNMR, with intervals unless `resamples` is 0."""
        rows, limit = Rows(), self._threshold(threshold)
        for name, part in self._parts.items():
            with_failures = part.reject_failures()
            values = with_failures.eer, *with_failures.rates_at(limit)[1:]
            drawn = self._redrawn(name, limit, resamples, seed) if resamples else {}
            row = {"group": name, "n_genuine": part.n_genuine, "n_impostor": part.n_impostor}
            row["failures"] = part.failure_count
            for rate, value in zip(_RATES, values, strict=True):
                interval = drawn[rate].interval(confidence) if drawn else None
                row |= {rate: value, f"{rate}_interval": interval}
            rows.append(row | {"threshold": limit})
        return rows

    def gap(
        self,
        first: Hashable,
        second: Hashable,
        threshold: float | None = None,
        *,
        confidence: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> dict[str, Comparison]:
        """Test the first group's "eer", "fmr" and "fnmr" minus the second's.

        The fingers of all groups are redrawn together, so the test is paired where they are shared.
        """
        limit = self._threshold(threshold)
        one, other = (self._redrawn(name, limit, resamples, seed) for name in (first, second))
        return {rate: one[rate].minus(other[rate], confidence) for rate in _RATES}

    def gaps(
        self,
        threshold: float | None = None,
        *,
        confidence: float = 0.95,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> Rows:
        """Return the `gap` of each group to the first, with no correction for their number."""
        limit, rows = self._threshold(threshold), Rows()
        for name in self.names[1:] if resamples else ():
            one, base = (
                self._redrawn(own, limit, resamples, seed) for own in (name, self.names[0])
            )
            rows += (
                {"group": name, "baseline": self.names[0], "rate": rate}
                | one[rate].minus(base[rate], confidence)._asdict()
                | {"least_p_value": one[rate].least_p_value(base[rate])}
                for rate in _RATES
            )
        return rows

    def _redrawn(
        self, name: Hashable, threshold: float, resamples: int, seed: int
    ) -> dict[str, RedrawnRate]:
        key = str(name), threshold, resamples, seed
        if key not in self._drawn:
            part = self[name].reject_failures()
            (eer,) = redrawn(part, [], resamples, seed)
            self._drawn[key] = {"eer": eer, **redrawn_at(part, *key[1:])}
        return self._drawn[key]

    def _threshold(self, threshold: float | None) -> float:
        if threshold is not None:
            return threshold
        overall = self.overall.reject_failures()
        return shortest(overall.threshold_at(0.01), overall)

    def _records(self) -> list[Record]:
        return self.rates()._records()


def by_group(
    scores: Any,
    groups: LabelRule,
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    kind: ScoreKind | None = None,
    *,
    column_groups: LabelRule | None = None,
    protocol: PairProtocol = "all",
    matcher: Matcher | None = None,
) -> Groups:
    """Evaluate each group of samples. The other arguments are those of `evaluate`.

    Args:
        groups: The group of each sample: a list; a mapping, or a file of two columns, from the
            names of samples, fingers or subjects; "FILE:HEADING" for a file of more columns; or a
            regular expression on the samples' names.
        column_groups: Likewise for a gallery. Default: by the same mapping, file or expression.
    """
    given = as_scores(scores, labels, column_labels, kind, matcher=matcher)
    if isinstance(given, Lists):
        raise InputError("for rates by group, the scores must name both samples of each pair")
    matrix = arranged(given, protocol)
    members = group_members(matrix, groups, column_groups)
    cells, count = _cells(members, matrix.mated_fingers()), len(members.names)
    overall, counters = accumulator_for(matrix), {cell: accumulator_for(matrix) for cell in cells}
    for part in parts_of(matrix, protocol):
        pairs, values = _listed(part) if isinstance(part, Tile) else part
        overall.add_pairs(pairs, values)
        down, across = members.rows[pairs[:, 0]], members.columns[pairs[:, 1]]
        codes = np.minimum(down, across) * count + np.maximum(down, across)
        for (one, other), counter in counters.items():
            inside = np.flatnonzero(codes == one * count + other)
            counter.add_pairs(pairs[inside], values[inside])
    results = {}
    for cell, name in cells.items():
        try:
            results[name] = named_result(counters[cell], matrix)
        except InputError as error:
            warn(f"the group {name} is left out: {error}")
    if not results:
        raise InputError("no group has both genuine and impostor pairs")
    return Groups(named_result(overall, matrix), results)


def group_members(
    matrix: Matrix, groups: LabelRule, column_groups: LabelRule | None = None
) -> Fingers:
    """Number the groups of the rows and of the columns."""
    rows = columns = groups_of(groups, matrix.rows, matrix.shape[0])
    if not matrix.own:
        if column_groups is None and not isinstance(
            groups, str | os.PathLike | re.Pattern | Mapping
        ):
            raise InputError("a list gives the groups of the probes; pass column_groups= too")
        rule = groups if column_groups is None else column_groups
        columns = groups_of(rule, matrix.columns, matrix.shape[1])
    members = Fingers.of(rows, columns)
    if len(members.names) > MAX_GROUPS:
        raise InputError(
            f"{len(members.names):,} groups are more than {MAX_GROUPS}; put ages and such in bands"
        )
    return members


def _cells(members: Fingers, fingers: Fingers) -> dict[tuple[int, int], str]:
    """Name each group, and then each couple of groups that shares a finger."""
    names = list(map(str, members.names))
    holds = np.zeros((2, len(names), len(fingers.names)), bool)
    holds[0, members.rows, fingers.rows] = holds[1, members.columns, fingers.columns] = True
    shared = np.argwhere(holds[0] @ holds[1].T)
    couples: Iterable[tuple[int, int]] = {(min(a, b), max(a, b)) for a, b in shared.tolist()}
    named = {" vs ".join(natural_sorted({names[a], names[b]})): (a, b) for a, b in couples}
    order = sorted(natural_sorted(named), key=lambda name: len(set(named[name])))
    return {named[name]: name for name in order}


def _listed(tile: Tile) -> tuple[Indices, Any]:
    wanted = np.ones(tile.scores.shape, bool) if tile.wanted is None else tile.wanted
    corner = np.array([tile.rows.start, tile.columns.start])
    return np.argwhere(wanted) + corner, tile.scores[wanted]
