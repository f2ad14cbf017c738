"""Labels for the rows and columns of a matrix, and which of its entries are self-comparisons."""

import os
import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from ..base.arrays import Indices
from ..base.errors import InputError, warn
from ..labels.guessing import evident
from ..labels.names import bare
from ..labels.rules import LabelRule, is_label_file, stated
from ..templates.identities import Identities, joined
from .listed import Pairs
from .matrix import Matrix
from .order import check_listed_order

_BY_NAME = (str, os.PathLike, re.Pattern, Mapping)
_SCORES_LOOKED_AT = 1 << 20
_SELVES_ON_TOP = 0.8
"""Samples that are compared with themselves beat the rest of their rows at least this often."""


def labelled(matrix: Matrix, labels: LabelRule | None, column_labels: LabelRule | None) -> Matrix:
    """Label a matrix as the user says, or else as it has stored, or else as its names show."""
    (height, width), rows, columns = matrix.shape, matrix.rows, matrix.columns
    told = bool(rows.labels and columns.labels)
    if labels is not None:
        rows = stated(labels, rows, height)
    if column_labels is not None:
        columns = stated(column_labels, columns, width)
        # That says that they are other samples, unless the matrix knows better.
        selves = np.full(height, -1) if matrix.selves is None else matrix.selves
        matrix = matrix.replaced(own=matrix.own and matrix.symmetric, selves=selves)
    elif not matrix.own and columns.names and isinstance(labels, _BY_NAME):
        columns = stated(labels, columns, width)
    sides = [rows] if matrix.own else [rows, columns]
    guess = rows.labels is None and not rows.rule and all(side.names for side in sides)
    if guess and any(map(_mostly_repeated, sides)):
        sides = [
            side._replace(labels=list(side.names or ()), rule="by their names") for side in sides
        ]
        return matrix.replaced(rows=sides[0], columns=sides[-1], selves=np.full(height, -1))
    if guess:
        sides = _by_names(sides, sides)
    elif is_label_file(labels) and _no_mates(sides):
        # A list of names, such as 101_1, was given for a list of labels.
        sides = _by_names(sides, [Identities([*map(str, side.labels or ())]) for side in sides])
    if sides[0] is not matrix.rows or sides[-1] is not matrix.columns:
        matrix = matrix.replaced(rows=sides[0], columns=sides[-1])
    if rows.names is None and labels is not None:
        check_listed_order(matrix, [labels] if matrix.own else [labels, column_labels])
    return _with_selves(matrix, guess, told) if matrix.selves is None and rows.names else matrix


def _mostly_repeated(side: Identities) -> bool:
    uses = Counter(side.names)
    return 2 * sum(count for count in uses.values() if count > 1) > uses.total()


def _no_mates(sides: list[Identities]) -> bool:
    labels = [label for side in sides for label in side.labels or ()]
    return len(set(labels)) == len(labels) and all(side.labels for side in sides)


def _by_names(sides: list[Identities], named: list[Identities]) -> list[Identities]:
    """Read both sides by one rule, or their labels would never meet."""
    counts = [len(side.names or ()) for side in named]
    both = evident(joined(named), counts)
    if both.labels is None:
        return sides
    parts = both.labels[: counts[0]], both.labels[counts[0] :]
    return [s._replace(labels=own, rule=both.rule) for s, own in zip(sides, parts, strict=False)]


def _with_selves(matrix: Matrix, guess: bool, told: bool) -> Matrix:
    """Take a name on both sides for one sample, if its scores bear that out.

    `told` says that the labels came with the scores.
    """
    selves = matrix.self_columns
    if not matrix.own:
        places = {bare(name): at for at, name in enumerate(matrix.columns.names or ())}
        selves = np.array([places.get(bare(name), -1) for name in matrix.rows.names or ()], np.intp)
    if told and isinstance(matrix, Pairs):
        # The file calls such a pair genuine, so it must stand out from a probe's other mates.
        fingers, (rows, columns) = matrix.fingers, matrix.pairs.T
        mated = rows[(fingers.rows[rows] == fingers.columns[columns]) & (selves[rows] != columns)]
        judged = np.where(np.bincount(mated, minlength=len(selves)), selves, -1)
        agreed = ((selves < 0) | (fingers.columns[selves] == fingers.rows)).all()
        same = agreed and (judged >= 0).any() and _look_so(matrix, judged)
        return matrix.replaced(selves=np.where(same, selves, -1))
    if matrix.rows.labels is None or _look_so(matrix, selves):
        return matrix.replaced(selves=selves)
    doubt = "rows and columns share names, but those do not score as samples against themselves"
    fix = "if they are different samples, label the columns too (--column-labels)"
    if guess:
        raise InputError(f"{doubt}; give --labels, and {fix}")
    warn(f"{doubt}, so they were counted" if not matrix.own else f"{doubt}; {fix}")
    return matrix.replaced(selves=selves if matrix.own else np.full(len(selves), -1))


def _look_so(matrix: Matrix, selves: Indices) -> bool:
    rows = np.flatnonzero(selves >= 0)
    rows = rows[:: len(rows) * matrix.shape[1] // _SCORES_LOOKED_AT + 1]
    block = matrix.block(rows, slice(None))
    own = block[np.arange(len(rows)), selves[rows]]
    block, own = block[~np.isnan(own)], own[~np.isnan(own)]
    if len(set(own.tolist())) == 1 < len(own) or not len(own):
        return True
    on_top = (np.mean(own == best.reduce(block, axis=1)) for best in (np.fmin, np.fmax))
    return max(on_top) >= _SELVES_ON_TOP or matrix.mirrored()
