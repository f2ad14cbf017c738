"""Checking, by its scores, the order that a matrix without names is taken to have."""

import logging
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..base.arrays import Floats, Indices
from ..base.errors import InputError, warn
from ..base.printable import printable
from ..labels.files import fields_in
from ..labels.names import natural_key
from ..labels.rules import is_label_file
from ..matchers.protocol import sign_of
from ..tables.text import read_text
from ..templates.identities import Identities
from .matrix import Matrix
from .polarity import SIGNIFICANT, separation, trial_pairs

_LOG = logging.getLogger("ridgematch")
_ORDERS: dict[str, Callable[[str], str]] = {
    "the order of sorted() (10 before 2)": str,
    "the order of ls (10 before 2)": lambda name: re.sub(r"[\W_]", "", name.casefold()) + "z",
    "natural order (2 before 10)": natural_key,
}
_ADVICE = "to state their order, name them: in the file, in NAME.names.txt beside it, or by names="
_WITNESSED = 1000
# Pairs that share samples are not independent, so a lead must be both large and in proportion.
_DECISIVE_LEAD, _DECISIVE_RATIO = 16, 3


def doubt_of_order(
    matrix: Matrix,
    names: Sequence[Sequence[str]],
    assumed: str,
    witness: Callable[[], Matrix | None] = lambda: None,
) -> str:
    """Refuse labels that fit the scores plainly better when their samples are sorted otherwise.

    Args:
        names: Those of the samples that the rows are taken for and, unless `own`, the columns.
        assumed: That order, in words.
        witness: Gives another matcher's scores of the samples, if there are any. It is asked only
            if the labels cannot decide, as when all fingers have equally many samples.

    Returns:
        What to warn of if the scores cannot confirm the order, or else nothing.
    """
    taken = f"the rows have no names, so they were taken in {assumed}"
    if matrix.rows.labels is None or matrix.columns.labels is None:
        return f"{taken}, which cannot be checked without labels"
    mates, strangers = trial_pairs(matrix)
    genuine, impostor = matrix.entries(mates), matrix.entries(strangers)
    doubts, tried = [], [[list(range(len(own))) for own in names]]
    if abs(separation(genuine, impostor)) < SIGNIFICANT:
        doubts.append("but samples with one label then score no more alike than others")
    for words, key in _ORDERS.items():
        orders = [np.argsort([*map(key, own)], kind="stable").tolist() for own in names]
        if orders in tried:
            continue
        tried.append(orders)
        other = matrix.replaced(
            rows=Identities(labels=matrix.rows.labels).take(orders[0]),
            columns=Identities(labels=matrix.columns.labels).take(orders[-1]),
        )
        disputed = genuine[_apart(other, mates)], _only_mates(other, matrix)
        lead = separation(np.r_[genuine, disputed[1]], impostor)
        sign = sign_of(matrix.kind or ("similarity" if lead > 0 else "distance"))
        mine, theirs = (_evidence(sign * own, sign * impostor) for own in disputed)
        if not (_decides(mine, theirs) or _decides(theirs, mine)) and (known := witness()):
            moved = np.column_stack(
                [np.take(orders[0], mates[:, 0]), np.take(orders[-1], mates[:, 1])]
            )
            differs = np.flatnonzero((moved != mates).any(axis=1))[:_WITNESSED]
            mine, theirs = (
                _agreement(genuine[differs], known, own[differs]) for own in (mates, moved)
            )
        if _decides(theirs, mine):
            raise InputError(
                f"the rows have no names, and their scores fit {words}, not {assumed}; {_ADVICE}"
            )
        if not _decides(mine, theirs):
            doubts.append(f"which their scores cannot tell from {words}")
    if doubts:
        return f"{taken}, {doubts[0]}; {_ADVICE}"
    _LOG.info("%s", printable(f"unnamed rows were taken in {assumed}, which their scores bear out"))
    return ""


def check_listed_order(matrix: Matrix, rules: Sequence[object]) -> None:
    """Check a matrix without names that took its labels, line by line, from files with names."""
    names = list(map(_listed_names, rules))
    if all(names) and (doubt := doubt_of_order(matrix, names, f"the order of {rules[0]}")):
        warn(doubt)


def _listed_names(rule: object) -> list[str]:
    if not is_label_file(rule) or (path := Path(str(rule))).suffix.lower() == ".npy":
        return []
    return fields_in(read_text(path), named=False).get("name", [])


def _decides(evidence: float, against: float) -> bool:
    return evidence > _DECISIVE_RATIO * against + _DECISIVE_LEAD


def _apart(matrix: Matrix, pairs: Indices) -> Indices:
    """Return which of the pairs are of different fingers."""
    return np.flatnonzero(matrix.fingers.rows[pairs[:, 0]] != matrix.fingers.columns[pairs[:, 1]])


def _only_mates(matrix: Matrix, rival: Matrix) -> Floats:
    """Return scores of pairs that are genuine by one matrix's labels and not by its rival's."""
    mates = trial_pairs(matrix)[0]
    return matrix.entries(mates[_apart(rival, mates)])


def _evidence(distances: Floats, impostor: Floats) -> float:
    """Return the log likelihood ratio for distances lying below the impostors', not among them.

    Among them, minus the log of a distance's relative rank is exponential with a mean of 1.
    """
    distances, impostor = distances[~np.isnan(distances)], np.sort(impostor[~np.isnan(impostor)])
    ranks = (impostor.searchsorted(distances, "right") + 1) / (len(impostor) + 1)
    mean = max(1, -np.log(ranks).sum() / max(1, len(ranks)))
    return float(len(ranks) * (mean - 1 - math.log(mean)))


def _agreement(scores: Floats, witness: Matrix, pairs: Indices) -> float:
    """Return the log likelihood ratio for the witness finding the same genuine pairs hard."""
    both = np.array([scores, witness.entries(pairs)])
    both = both[:, ~np.isnan(both).any(axis=0)]
    ranks = [np.sort(own).searchsorted(own) for own in both]
    if not all(own.any() for own in ranks):
        return 0
    # Pairs that share a sample are not independent.
    trials = min(len(ranks[0]), len(np.unique(pairs))) - 2
    return -trials / 2 * math.log(max(1 - np.corrcoef(ranks)[0, 1] ** 2, 0.01))
