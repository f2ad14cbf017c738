"""Intervals from a partial batch, checked by how often they hold the truth."""

import math

import numpy as np
import pytest

import ridgematch as rm
from ridgematch import coupdate


def distances_of(trait, client):
    total = trait.n_total[client]
    matches = trait.matches[trait.starts[client] :][:total, :total]
    return np.where(matches, 0.3, 0.9) * (1 - np.eye(total))


def test_intervals_cover_the_truth_and_narrow_with_the_batch():
    trait, _ = coupdate.random_traits(*coupdate.table1())
    rng, widths = np.random.default_rng(0), []
    for size in 15, 50:
        found = []
        for client in range(42):
            drawn = rng.integers(20, size=size)
            batch = distances_of(trait, client)[np.ix_(drawn, drawn)]
            found.append(coupdate.estimate_from_batch(batch, 0.5)[:3])
        _, low, high = np.moveaxis(found, -1, 0)
        truth = np.column_stack([trait.n_total, trait.m, trait.fc])
        assert (((low <= truth) & (truth <= high)).mean(axis=0) >= 0.88).all()
        widths.append(np.median(high - low, axis=0))
    assert (widths[1] < widths[0] / 2).all()


def test_a_whole_population_gives_the_exact_values():
    trait, _ = coupdate.random_traits((3, 1), (0.75, 0.2))
    found = coupdate.estimate_from_batch(distances_of(trait, 0), 0.5, n_total=20)
    assert found[:3] == ((20, 20, 20), (3, 3, 3), (0.75, 0.75, 0.75))


def test_no_repeat_bounds_n_from_below_by_the_birthday_formula():
    found = coupdate.estimate_from_batch(0.3 * (1 - np.eye(12)), 0.5)
    lowest = next(n for n in range(12, 999) if math.perm(n, 12) / n**12 >= 0.025)
    assert found.n_total == (math.inf, lowest, math.inf)
    assert found.m.high == math.inf


def test_the_papers_estimator_counts_the_distinct_samples_that_match():
    # 0, 1 and 2 are a chain, 10 and 11 a couple and 20 is alone, though it comes twice.
    points = np.array([0, 1, 1, 2, 10, 11, 20, 20])
    distances = abs(points[:, None] - points)
    found = coupdate.estimate_from_batch(distances, 1, estimator="paper")
    assert [own.value for own in found[:3]] == [5, 1, 5 / 6]
    assert np.isnan([own[1:] for own in found[:3]]).all()
    assert coupdate.estimate_from_batch(distances, 0.5, estimator="paper").n_total.value == 0
    with pytest.raises(rm.InputError, match="counts N itself"):
        coupdate.estimate_from_batch(distances, 1, estimator="paper", n_total=20)


def test_near_repeats_count_as_one_and_similarities_work():
    points = np.array([0, 0.01, 1, 1.01, 1.02, 3])
    distances = abs(points[:, None] - points)
    found = coupdate.estimate_from_batch(distances, 1.5, same=0.05)
    assert (found.samples, found.distinct) == (6, 3)
    assert found == coupdate.estimate_from_batch(-distances, -1.5, same=-0.05, kind="similarity")
    with pytest.raises(rm.InputError, match="n_total"):
        coupdate.estimate_from_batch(distances, 1.5, n_total=4)
    with pytest.raises(rm.InputError, match="as strict"):
        coupdate.estimate_from_batch(distances, 1.5, same=2)


def test_each_client_of_a_matrix_is_its_own_batch():
    points = np.random.default_rng(0).integers(8, size=21)
    distances, labels = abs(points[:, None] - points), [*"ab" * 10, "c"]
    found = coupdate.estimate_from_batches(distances, labels, 1)
    assert found["b"] == coupdate.estimate_from_batch(distances[1:20:2, 1:20:2], 1)
    assert found["c"].n_total == (math.inf, 1, math.inf)


def test_negative_distances_are_not_taken_for_repeats():
    trait, _ = coupdate.random_traits((3, 1), (0.75, 0.2))
    found = coupdate.estimate_from_batch(distances_of(trait, 0) - 1, -0.5, estimator="paper")
    assert (found.distinct, found.m.value, found.fc.value) == (20, 3, 0.75)
