"""N, m and fc of one client from a batch that holds only some of the samples they can produce."""

import math
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaln, expit

from ..base.arrays import Indices
from ..base.checks import whole_number
from ..base.errors import InputError, naming
from ..labels.rules import LabelRule
from ..matchers.protocol import ScoreKind, accepted
from ..scores.entering import as_matrix
from .equations import Floats, distinct_probabilities
from .model import MAX_TOTAL
from .trait import mean_degree

MAX_SAMPLES = 5000

_ROUNDING_NOISE = 1e-9
_COMPLETIONS = 1000
_UNSEEN_DRAWN = 200


class Estimate(NamedTuple):
    """An estimate with its bounds. Infinity: the batch sets no limit. NaN: none were sought."""

    value: float
    low: float
    high: float


class BatchEstimate(NamedTuple):
    """What one batch says of its client."""

    n_total: Estimate
    m: Estimate
    fc: Estimate
    samples: int
    distinct: int


def estimate_from_batch(
    distances: Any,
    threshold: float,
    *,
    estimator: Literal["repeats", "paper"] = "repeats",
    same: float | None = None,
    n_total: int | None = None,
    level: float = 0.95,
    kind: ScoreKind | None = None,
    seed: int = 0,
) -> BatchEstimate:
    """Estimate one client's N, m and fc from a batch of their samples.

    Args:
        distances: The matrix of one client's samples of one trait, a probe a row.
        threshold: The update threshold, set beforehand.
        estimator: "repeats" takes N from how often samples repeat, so a batch with no repeat
            bounds it from below only. "paper" takes the count of distinct samples that match
            another for N, their mean degree for m and their share for fc; it has no intervals.
        same: Samples at least this alike are one sample. Default: a distance of 0, or none
            for similarities and under a negative threshold.
        n_total: N, if it is known.
        level: The coverage that the intervals aim at.
        kind: "distance" if low scores mean alike, "similarity" if high ones do.
        seed: Of the draws behind the intervals of m and fc.
    """
    matrix = as_matrix(distances, kind=kind)
    if matrix.shape[0] > MAX_SAMPLES:
        raise InputError(
            f"a batch is a square matrix of 1 to {MAX_SAMPLES:,} samples, not {matrix.shape}"
        )
    scores, kind = matrix.block(slice(None), slice(None)), matrix.kind or "distance"
    if estimator not in ("repeats", "paper"):
        raise InputError(f"estimator must be 'repeats' or 'paper', not {estimator!r}")
    if estimator == "paper" and n_total is not None:
        raise InputError("the paper's estimator counts N itself, so leave out n_total (--n-total)")
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1 (0.95 is 95%), not {level}")
    if same is None and kind == "distance" and threshold >= 0:
        same = _ROUNDING_NOISE
    elif same is not None and not accepted(np.array(float(same)), threshold, kind):
        raise InputError("same must be at least as strict as the threshold")
    kept = np.arange(len(scores)) if same is None else _distinct(accepted(scores, same, kind))
    matches = accepted(scores[np.ix_(kept, kept)], threshold, kind)
    degrees = matches.sum(axis=1) - matches.diagonal()
    if estimator == "paper":
        return BatchEstimate(*_counted(degrees), len(scores), len(kept))

    rng = np.random.default_rng(whole_number("seed", seed, 0))
    tail = (1 - level) / 2
    if n_total is None:
        total, totals = _total(rng, len(scores), len(kept), tail)
    else:
        whole_number("n_total", n_total, len(kept), MAX_TOTAL)
        total, totals = Estimate(n_total, n_total, n_total), np.full(_COMPLETIONS, n_total)
    m, fc = _complete(rng, degrees, totals)
    if np.isinf(total.high):
        m[(totals == MAX_TOTAL) & (m > 0)] = np.inf
    return BatchEstimate(total, _interval(m, tail), _interval(fc, tail), len(scores), len(kept))


def estimate_from_batches(
    distances: Any, labels: LabelRule | None, threshold: float, **options: Any
) -> dict[Hashable, BatchEstimate]:
    """Call `estimate_from_batch`, with these options, for each client of a labelled matrix."""
    matrix = as_matrix(
        distances, labels, kind=options.get("kind"), matcher=options.pop("matcher", None)
    )
    estimates = {}
    for name, own in matrix.fingers.members().items():
        with naming(f"client {name}"):
            options["kind"] = matrix.kind
            estimates[name] = estimate_from_batch(matrix.block(own, own), threshold, **options)
    return estimates


def _distinct(repeats: NDArray[np.bool]) -> Indices:
    """Keep each sample that repeats no sample kept before it."""
    kept = np.zeros(len(repeats), np.bool)
    for sample, row in enumerate(repeats):
        kept[sample] = not (row & kept).any()
    return np.flatnonzero(kept)


def _counted(degrees: Indices) -> tuple[Estimate, Estimate, Estimate]:
    connected = int(np.count_nonzero(degrees))
    values = connected, mean_degree(degrees), connected / len(degrees)
    n_total, m, fc = (Estimate(value, math.nan, math.nan) for value in values)
    return n_total, m, fc


def _total(
    rng: np.random.Generator, draws: int, distinct: int, tail: float
) -> tuple[Estimate, Indices]:
    """Invert equation 2: return N's likeliest value and exact interval, and plausible values."""
    spaced = np.geomspace(1, MAX_TOTAL - distinct + 1, 1000)
    candidates = distinct - 1 + np.unique(spaced.round().astype(np.int64))
    chances = distinct_probabilities(candidates, draws)
    more = chances[:, distinct + 1 :].sum(axis=1)
    as_many = more + chances[:, distinct]

    def first_with(rising: Floats, chance: ArrayLike) -> Indices:
        place = np.searchsorted(np.maximum.accumulate(rising), np.asarray(chance))
        return np.asarray(candidates[np.minimum(place, len(candidates) - 1)])

    def bound(total: ArrayLike) -> float:
        return math.inf if total == MAX_TOTAL else int(np.asarray(total))

    likeliest = MAX_TOTAL if distinct == draws else candidates[chances[:, distinct].argmax()]
    refuted = first_with(more, 1 - tail)
    highest = refuted if refuted == MAX_TOTAL else max(refuted - 1, likeliest)
    interval = Estimate(bound(likeliest), bound(first_with(as_many, tail)), bound(highest))
    return interval, first_with((more + as_many) / 2, rng.random(_COMPLETIONS))


def _complete(rng: np.random.Generator, degrees: Indices, totals: Indices) -> tuple[Floats, Floats]:
    """Return m and fc of many plausible whole graphs, each of one of the `totals`.

    A sample is either inert, or matches each other sample with a chance of its own, drawn from a
    beta distribution. So a sample that is alone in the batch may still have matches outside it.
    """
    seen = len(degrees)
    active, alpha, beta = (values[:, None] for values in _posterior(rng, degrees))
    unseen = totals[:, None] - seen
    unlucky = active * np.exp(betaln(alpha, beta + seen - 1) - betaln(alpha, beta))
    is_active = rng.random((len(totals), seen)) * (unlucky + 1 - active) <= unlucky
    chance = rng.beta(alpha + degrees, beta + seen - 1 - degrees) * (is_active | (degrees > 0))
    inside = degrees + rng.binomial(unseen, chance)

    # A bounded number of the unseen samples stands for all of them.
    shape = len(totals), _UNSEEN_DRAWN
    chance = rng.beta(alpha, beta, shape) * (rng.random(shape) < active)
    outside = rng.binomial(totals[:, None] - 1, chance) * (np.arange(_UNSEEN_DRAWN) < unseen)
    weight = np.maximum(unseen[:, 0] / _UNSEEN_DRAWN, 1)
    ends = inside.sum(axis=1) + weight * outside.sum(axis=1)
    connected = np.count_nonzero(inside, axis=1) + weight * np.count_nonzero(outside, axis=1)
    return np.floor(ends / np.maximum(connected, 1) + 0.5), connected / totals


def _posterior(rng: np.random.Generator, degrees: Indices) -> tuple[Floats, Floats, Floats]:
    """Draw the active share and the beta distribution's two parameters, given these degrees."""
    mean = expit(np.linspace(-10, 6, 81))[:, None]
    concentration = np.array([3, 10, 30, 300]) / (1 - mean)
    active = np.append(np.linspace(0.02, 0.98, 25), [1, 1, 1])[:, None, None]
    alpha, beta = mean * concentration, (1 - mean) * concentration
    values, counts = np.unique(degrees, return_counts=True)
    log_likelihood = np.zeros((len(active), *alpha.shape))
    for degree, count in zip(values, counts, strict=True):
        log_chance = betaln(alpha + degree, beta + len(degrees) - 1 - degree) - betaln(alpha, beta)
        if degree:
            log_likelihood += count * (np.log(active) + log_chance)
        else:
            log_likelihood += count * np.log(1 - active + active * np.exp(log_chance) + 1e-300)
    # Each match shows in two degrees, so the evidence is halved. The mean has Jeffreys' prior.
    weights = np.exp((log_likelihood - log_likelihood.max()) / 2) * np.sqrt(mean * (1 - mean))
    chosen = rng.choice(weights.size, _COMPLETIONS, p=weights.ravel() / weights.sum())
    share, row, column = np.unravel_index(chosen, weights.shape)
    return active.ravel()[share], alpha[row, column], beta[row, column]


def _interval(draws: Floats, tail: float) -> Estimate:
    return Estimate(*np.quantile(draws, [0.5, tail, 1 - tail], method="inverted_cdf").tolist())
