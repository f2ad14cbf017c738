"""Matchers made from a function, from feature vectors, and from scores computed elsewhere."""

import json
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from inspect import signature
from typing import Any

import numpy as np

from ..base.arrays import Floats, Indices, as_floats, is_symmetric
from ..base.checks import whole_number
from ..base.errors import InputError
from .elastic import DEFAULT
from .protocol import BaseMatcher, Matcher, ScoreKind, checked_kind
from .running import MAX_THREADS
from .samples import Samples

_REQUIRED = ("name", "kind", "symmetric", "scores")
_OPTIONAL = ("identity", "prepare", "pair_scores")


def as_matcher(matcher: Matcher | None) -> BaseMatcher:
    """Return ours for None, and give any other matcher the optional members that it lacks."""
    if matcher is None:
        return DEFAULT
    return matcher if isinstance(matcher, BaseMatcher) else _Completed(matcher)


class _Completed(BaseMatcher):
    identity = ""

    def __init__(self, matcher: Matcher) -> None:
        for name in (*_REQUIRED, *_OPTIONAL):
            with suppress(AttributeError):
                setattr(self, name, getattr(matcher, name))
        if not vars(self).keys() >= {*_REQUIRED}:
            raise InputError(
                "expected a function in a FunctionMatcher, or a Matcher, which needs name, kind "
                "and symmetric as well as scores"
            )
        self.kind, self.identity = checked_kind(self.kind), str(self.identity or self.name)


class FunctionMatcher(BaseMatcher):
    """A Python function of a probe and a gallery sample.

    Args:
        function: Returns the score, or None or NaN for a failure to match. What it raises is
            passed on. It is called from one thread of each process.
        kind: "distance" if low scores mean alike, "similarity" if high ones do.
        symmetric: Whether the order of the two samples never matters, which halves the work.
        name: For tables. Default: the function's.
        processes: How many processes share the pairs. They get copies of the function and the
            samples, so it pays from about a millisecond a pair.
    """

    pairs_at_once = 256

    def __init__(
        self,
        function: Callable[[Any, Any], float | None],
        kind: ScoreKind = "distance",
        *,
        symmetric: bool = False,
        name: str | None = None,
        processes: int = 1,
    ) -> None:
        try:
            # Compiled functions often have no signature to check.
            with suppress(ValueError):
                signature(function, follow_wrapped=False).bind("probe", "gallery")
        except TypeError as error:
            raise InputError(f"expected a function of two samples: {error}") from error
        self.function, self.kind, self.symmetric = function, checked_kind(kind), symmetric
        self.name = name or getattr(function, "__name__", None) or "function"
        self.processes = whole_number("processes", processes, 1, MAX_THREADS)
        self.pairs_at_once *= self.processes

    def scores(self, probes: Samples, gallery: Samples, *, threads: int | None = None) -> Floats:
        """Return the score of each probe (row) against each gallery sample (column)."""
        if self.processes > 1:
            pairs = np.indices((len(probes), len(gallery))).reshape(2, -1).T
            return self.pair_scores(probes, gallery, pairs).reshape(len(probes), len(gallery))
        others = list(gallery)
        scores = np.empty((len(probes), len(others)))
        for row, probe in zip(scores, probes, strict=True):
            row[:] = self._numbers([self.function(probe, other) for other in others])
        return scores

    def pair_scores(
        self, probes: Samples, gallery: Samples, pairs: Indices, *, threads: int | None = None
    ) -> Floats:
        """Return the score of each (probe, gallery) pair of indices."""
        if self.processes == 1:
            return self._numbers(_called(self.function, *_sides(probes, gallery, pairs)))
        from joblib import Parallel, delayed

        # Several parts for each process, in case some pairs are slower than others.
        parts = np.array_split(pairs, max(4 * self.processes, len(pairs) >> 16))
        jobs = (delayed(_called)(self.function, *_sides(probes, gallery, own)) for own in parts)
        done = Parallel(self.processes, max_nbytes=None)(jobs)
        return self._numbers([score for scores in done for score in scores])

    def _numbers(self, results: list[float | None]) -> Floats:
        try:
            return np.array(results, np.float64).reshape(len(results))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name} must return one number, or None") from error


def _sides(probes: Samples, gallery: Samples, pairs: Indices) -> tuple[list[Any], list[Any]]:
    """Return the probe and the gallery sample of each pair, making each sample only once."""
    rows, columns = pairs.T.tolist()
    first, second = {i: probes[i] for i in set(rows)}, {j: gallery[j] for j in set(columns)}
    return list(map(first.get, rows)), list(map(second.get, columns))


def _called(function: Callable[[Any, Any], Any], *sides: list[Any]) -> list[Any]:
    return list(map(function, *sides))


class VectorMatcher(BaseMatcher):
    """Distances between feature vectors.

    Args:
        metric: The name of a metric of `scipy.spatial.distance.cdist`.
        name: For tables. Default: the metric.
        options: Passed to the metric, such as `p` for "minkowski".
    """

    symmetric = True

    def __init__(
        self, metric: str = "euclidean", *, name: str | None = None, **options: Any
    ) -> None:
        # SciPy would estimate these from each tile, and give one pair several distances.
        needed = {"seuclidean": "V", "se": "V", "s": "V"}.get(metric.lower())
        needed = "VI" if metric.lower() in ("mahalanobis", "mahal", "mah") else needed
        if needed and needed not in options:
            raise InputError(f"the {metric} metric needs its spread given, as {needed}=...")
        self.metric, self.options, self.name = metric, options, name or metric

    @property
    def identity(self) -> str:
        """The metric and its options."""
        options = {name: np.asarray(value).tolist() for name, value in self.options.items()}
        return f"{self.metric} {json.dumps(options, sort_keys=True)}"

    def scores(self, probes: Samples, gallery: Samples, *, threads: int | None = None) -> Floats:
        """Return the distance of each probe (row) to each gallery vector (column)."""
        from scipy.spatial.distance import cdist

        if not (len(probes) and len(gallery)):
            return np.empty((len(probes), len(gallery)))
        metric: Any = self.metric
        sides = _vectors(probes), _vectors(gallery)
        try:
            return np.asarray(cdist(*sides, metric, **self.options))
        except ValueError as error:
            raise InputError(f"the metric {metric} cannot be used: {error}") from error


def _vectors(samples: Samples) -> Floats:
    try:
        return np.asarray(samples, np.float64).reshape(len(samples), -1)
    except (TypeError, ValueError) as error:
        raise InputError("samples must be vectors of numbers, all of one length") from error


class PrecomputedMatcher(BaseMatcher):
    """Scores looked up in a square matrix. A sample is a row number, or one of `names`.

    Args:
        matrix: An array or a `StoredMatrix`, with a row for each sample as the probe.
        kind: "distance" if low scores mean alike, "similarity" if high ones do.
        names: The samples, in the order of the matrix.
        symmetric: Default: whether the matrix equals its transpose.
        name: For tables.
    """

    def __init__(
        self,
        matrix: Any,
        kind: ScoreKind = "distance",
        *,
        names: Sequence[Hashable] | None = None,
        symmetric: bool | None = None,
        name: str = "precomputed",
    ) -> None:
        # A store says whether it is symmetric, and must not be read whole.
        known = getattr(matrix, "symmetric", None)
        self.matrix: Any = np.asarray(matrix) if known is None else matrix
        shape = self.matrix.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise InputError(f"a precomputed matrix must be square, not of shape {shape}")
        if known is None and self.matrix.dtype.kind not in "fiu":
            raise InputError("a precomputed matrix must hold numbers")
        self.samples: Sequence[Hashable] = range(shape[0]) if names is None else list(names)
        self._index = {sample: index for index, sample in enumerate(self.samples)}
        if not len(self._index) == len(self.samples) == shape[0]:
            raise InputError(f"the matrix needs {shape[0]:,} different names")
        self.kind, self.name, self.recorded = checked_kind(kind), name, (self.matrix, names)
        declared = known if symmetric is None else symmetric
        self.symmetric = is_symmetric(self.matrix) if declared is None else declared

    def scores(self, probes: Samples, gallery: Samples, *, threads: int | None = None) -> Floats:
        """Return the stored score of each probe (row) against each gallery sample (column)."""
        rows, columns = self.indices(probes), self.indices(gallery)
        return as_floats(self.matrix[rows[:, None], columns]).reshape(len(rows), len(columns))

    def indices(self, samples: Samples) -> Indices:
        """Return the row of each sample."""
        try:
            return np.array([self._index[sample] for sample in samples], np.intp)
        except (KeyError, TypeError) as error:
            raise InputError(f"the matrix has no row for the sample {error}") from error
