"""The bootstrap over fingers.

Scores that share a finger rise and fall together, so fingers are what is drawn. If finger i is
drawn w[i] times, its genuine pairs count w[i] times, and its pairs with finger j w[i] * w[j] times.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Indices
from ..base.errors import InputError
from ..labels.fingers import Fingers
from ..labels.names import natural_key
from .kept import WeightedPairs
from .verification import check_rate, crossing

MIN_FINGERS = 3
MAX_RESAMPLES = 100_000
_CELLS_AT_ONCE = 1 << 21


def resampled_rates(
    fingers: Fingers,
    genuine: WeightedPairs,
    impostor: WeightedPairs,
    fmrs: Sequence[float],
    resamples: int,
    seed: int,
) -> Floats:
    """Return a row for the EER and one for the FNMR at each FMR, with a column a resample.

    The draws depend only on the seed and the fingers' labels. One that leaves a class empty
    gives NaN.
    """
    for fmr in fmrs:
        check_rate(fmr, "fmr")
    steps = _steps(genuine.distances, impostor.distances)
    draws = _accepted(fingers, genuine, impostor, steps, resamples, seed)
    return np.hstack([_rates(*accepted, fmrs) for accepted in draws])


def resampled_errors(
    fingers: Fingers,
    genuine: WeightedPairs,
    impostor: WeightedPairs,
    limit: float,
    resamples: int,
    seed: int,
) -> Floats:
    """Return a row of FNMRs and one of FMRs, where distances up to `limit` are accepted."""
    first, second = ((pairs.distances > limit).astype(np.intp) for pairs in (genuine, impostor))
    draws = _accepted(fingers, genuine, impostor, (first, second, 2), resamples, seed)
    with np.errstate(invalid="ignore"):
        return np.hstack([[1 - own[0] / own[1], other[0] / other[1]] for own, other in draws])


def natural_ranks(fingers: Fingers) -> Indices:
    """Return each finger's place by label, so that what it draws depends on no order of rows."""
    keys = np.array([natural_key(str(name)) for name in fingers.names], object)
    return keys.argsort(kind="stable").argsort()


def _accepted(
    fingers: Fingers,
    genuine: WeightedPairs,
    impostor: WeightedPairs,
    steps: tuple[Indices, Indices, int],
    resamples: int,
    seed: int,
) -> Iterator[tuple[Floats, Floats]]:
    """Yield each class's weight up to each step (row), for a few resamples (columns) at a time."""
    count = len(fingers.names)
    if count < MIN_FINGERS:
        raise InputError(f"intervals need at least {MIN_FINGERS} fingers, not {count}")
    if not 1 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"resamples must be from 1 to {MAX_RESAMPLES:,}, not {resamples}")
    genuine_steps, impostor_steps, step_count = steps
    mates = _StepCounts(fingers, genuine, genuine_steps, step_count)
    strangers = _StepCounts(fingers, impostor, impostor_steps, step_count)
    at_once = max(1, _CELLS_AT_ONCE // max(step_count, count, len(strangers.first)))
    random, ranks = np.random.default_rng(seed), natural_ranks(fingers)
    for start in range(0, resamples, at_once):
        draws = random.integers(count, size=(min(at_once, resamples - start), count))
        drawn = np.stack([np.bincount(draw, minlength=count) for draw in draws], axis=1)
        times = drawn[ranks].astype(float)
        yield mates.accepted(times), strangers.accepted(times)


def _steps(genuine: Floats, impostor: Floats) -> tuple[Indices, Indices, int]:
    """Number the straight stretches of the ROC from 1, and say on which each distance lies.

    A run of scores of one class is straight however it is weighted, so it can count as one.
    """
    values, positions = np.unique(np.r_[genuine, impostor], return_inverse=True)
    holds = np.zeros(len(values), np.int8)
    holds[positions[: len(genuine)]] |= 1
    holds[positions[len(genuine) :]] |= 2
    steps = np.cumsum((np.diff(holds, prepend=0) != 0) | (holds == 3))
    return steps[positions[: len(genuine)]], steps[positions[len(genuine) :]], int(steps[-1]) + 1


class _StepCounts:
    """How many pairs each finger has with each other on each step of the ROC."""

    def __init__(self, fingers: Fingers, pairs: WeightedPairs, on: Indices, steps: int) -> None:
        # Imported here so that an evaluation without intervals does not load SciPy.
        from scipy.sparse import csr_array

        count = len(fingers.names)
        a, b = fingers.rows[pairs.rows], fingers.columns[pairs.columns]
        groups, which = np.unique_inverse(on * count + np.minimum(a, b))
        step, self.first = np.divmod(groups, count)
        self._genuine = np.array_equal(a, b)
        self._partners = csr_array((pairs.weights, (which, np.maximum(a, b))), (len(groups), count))
        self._steps = csr_array(
            (np.ones(len(step)), (step, np.arange(len(step)))), (steps, len(step))
        )

    def accepted(self, times: Floats) -> Floats:
        """Return the weight accepted up to each step (row) under each draw (column)."""
        weights = self._partners @ times
        if not self._genuine:
            weights *= times.take(self.first, axis=0)
        return np.cumsum(self._steps @ weights, axis=0)


def _rates(genuine: Floats, impostor: Floats, fmrs: Sequence[float]) -> Floats:
    def at(rates: Floats, steps: NDArray[np.intp]) -> Floats:
        return rates[steps, np.arange(len(steps))]

    with np.errstate(invalid="ignore", divide="ignore"):
        fmr, fnmr = impostor / impostor[-1], (genuine[-1] - genuine) / genuine[-1]
        loose = (fmr < fnmr).sum(axis=0)
        eer = crossing(at(fmr, loose - 1), at(fnmr, loose - 1), at(fmr, loose), at(fnmr, loose))
    rates = np.array([eer, *(at(fnmr, (fmr <= target).sum(axis=0) - 1) for target in fmrs)])
    rates[:, np.isnan(eer)] = np.nan
    return rates
