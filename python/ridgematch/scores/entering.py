"""The one way in for scores: whatever takes them calls `as_scores`, and so takes every form."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, as_floats
from ..base.errors import InputError, naming, warn
from ..base.output import StrPath
from ..labels.names import Finder
from ..labels.rules import LabelRule, announce
from ..matchers.protocol import Matcher, ScoreKind, checked_kind
from ..matchers.samples import Dataset
from ..tables.reading import Column
from ..templates.identities import Identities
from ..templates.template import Template
from .dense import DenseMatrix
from .files import FORMATS, read_lists, read_scores
from .labelling import labelled
from .lazy import LazyMatrix
from .listed import Lists, Pairs, Scores
from .matrix import Matrix, Subset
from .polarity import SIGNIFICANT, separation, told_kind
from .table_files import flags_in

_PLAINLY_FLAGS = 20


def as_scores(
    data: Any,
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    kind: ScoreKind | None = None,
    *,
    matcher: Matcher | None = None,
    threads: int | None = None,
) -> Scores:
    """Return scores with their names, labels and polarity.

    Args:
        data: A matrix (square, condensed, one triangle, probes by gallery, or stored), the path of
            a score file, or samples to match: templates, or anything with a `matcher`.
        labels: The finger of each row, in place of those that `data` has or its names show.
        column_labels: Likewise for columns that are other samples than the rows.
        kind: Default: what `data` says. An array holds distances, and a file's scores may tell.
    """
    scores: Scores
    if isinstance(data, Lists | Matrix):
        scores = data
    elif matcher is not None or isinstance(data, Dataset) or are_templates(data):
        scores, kind = LazyMatrix(data, None, matcher, threads), None
    elif isinstance(data, str | os.PathLike):
        return load_scores(data, kind=kind, labels=labels, column_labels=column_labels)
    else:
        scores = DenseMatrix(data)
        scores.kind = "distance"
    if isinstance(scores, Matrix):
        scores = labelled(scores, labels, column_labels)
        if kind not in (None, scores.kind) and scores.kind and not scores.in_memory:
            raise InputError(f"the store knows its polarity, so kind must be {scores.kind!r}")
    elif not (labels is None and column_labels is None):
        raise InputError("labels go with a matrix or named pairs, not with two lists of scores")
    if kind is None and scores.kind is None:
        kind = told_kind(scores)
        if kind == "similarity":
            warn(
                "alike samples score higher, so the scores were read as similarities; "
                "pass kind='similarity' (--kind similarity) to state it"
            )
    if kind is None or kind == scores.kind:
        return scores
    kind = checked_kind(kind)
    return replace(scores, kind=kind) if isinstance(scores, Lists) else scores.replaced(kind=kind)


def as_matrix(data: Any, labels: LabelRule | None = None, **options: Any) -> Matrix:
    """Call `as_scores` for a job that needs one set against itself."""
    scores = as_scores(data, labels, **options)
    with naming(data) if isinstance(data, str | os.PathLike) else nullcontext():
        return _named(scores).within()


def _named(scores: Scores) -> Matrix:
    if isinstance(scores, Lists):
        raise InputError(
            "these scores do not name both samples of each pair, so only ridgematch evaluate "
            "takes them; give a matrix or lines of 'probe gallery score'"
        )
    return scores


def load_scores(
    path: StrPath,
    impostor: StrPath | None = None,
    kind: ScoreKind | None = None,
    *,
    format: str | None = None,
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    truth: StrPath | None = None,
) -> Scores:
    """Read one score file or store, or a genuine and an impostor file; see `evaluate_file`."""
    if format not in (None, *FORMATS):
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    if format is not None and (format in ("lists", "histogram")) != (impostor is not None):
        raise InputError(f"the format {format} takes {'one file' if impostor else 'two files'}")
    if impostor is not None and truth is not None:
        raise InputError("a truth file goes with one score file, not with two lists")
    read = (
        read_scores(path, format, truth, two_sided=column_labels is not None)
        if impostor is None
        else read_lists(path, impostor, format)
    )
    with naming(path):
        if isinstance(read, Lists) and impostor is not None and format is None:
            refuse_flags(read.genuine, read.impostor)
        scores = as_scores(read, labels, column_labels, kind)
    if isinstance(scores, Matrix):
        both = [*(scores.rows.labels or ()), *(scores.columns.labels or ())]
        announce(scores.rows._replace(labels=both or None), str(path))
    return scores


def lists_by_truth(scores: ArrayLike, truth: ArrayLike) -> Lists:
    """Part scores by a flag for each: true, 1 or a word such as "target" for a genuine pair."""
    values, flags = as_floats(scores), np.asarray(truth)
    if values.shape != flags.shape:
        raise InputError(f"truth has shape {flags.shape}, but the scores have {values.shape}")
    distinct, codes = np.unique_inverse(flags.ravel())
    genuine = flags_in(Column(list(map(str, distinct.tolist())), codes))
    return Lists(values.ravel()[genuine], values.ravel()[~genuine], "distance")


def refuse_flags(first: ArrayLike, second: ArrayLike) -> None:
    """Refuse two lists of which one says, for each score of the other, whether it is genuine."""
    arrays = np.ravel(first), np.ravel(second)
    for flags, scores in (arrays, arrays[::-1]) if len(arrays[0]) == len(arrays[1]) else ():
        if _are_flags(as_floats(flags)) and not _are_flags(values := as_floats(scores)):
            sure = flags.dtype.kind != "f" and (flags.dtype == bool or (values % 1 > 0).any())
            lead = separation(values[flags > 0], values[flags <= 0])
            if sure or len(flags) >= _PLAINLY_FLAGS or abs(lead) > SIGNIFICANT:
                raise InputError(
                    "one of the two lists holds only flags, such as 0 and 1, and not scores; "
                    "use evaluate(scores, truth=flags), or one file of 'label,score' lines"
                )


def _are_flags(values: Floats) -> bool:
    return {*values[:1000].tolist()} <= {-1, 0, 1} and {*values.tolist()} in ({0, 1}, {-1, 1})


def of_samples(scores: Scores, samples: Identities, count: int) -> Matrix:
    """Return the matrix of a dataset's `count` samples, found in `scores` by name or by order."""
    names, find = samples.names or [], Finder(samples.names or [])
    scores = _named(scores)
    if isinstance(scores, Pairs):
        sides = (np.array(find.indices(side.names or ())) for side in (scores.rows, scores.columns))
        return scores.among(samples, *sides)
    found = scores.within()
    if scores.rows.names is not None:
        places = {at: row for row, at in enumerate(find.indices(scores.rows.names))}
        if missing := [name for at, name in enumerate(names) if at not in places]:
            raise InputError(f"the matrix has no row for the sample {missing[0]!r}")
        if (order := [places[at] for at in range(count)]) != list(range(scores.shape[0])):
            found = Subset(found, np.array(order, np.intp))
    elif scores.shape[0] != count:
        raise InputError(
            f"the matrix has {scores.shape[0]:,} rows and no names, "
            f"but the dataset has {count:,} samples"
        )
    return found.replaced(rows=samples, columns=samples, selves=np.arange(count))


def are_templates(data: Any) -> bool:
    """Tell whether `data` is a sequence of templates, and so not scores."""
    return isinstance(data, Sequence) and len(data) > 0 and isinstance(data[0], Template)
