"""The equations against enumeration and published values, and the designer's question."""

import csv
import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

import ridgematch as rm
from ridgematch.coupdate import batches_until, equations, predict, table1


@pytest.mark.parametrize(
    ("m", "fc", "step", "size", "frr"),
    [
        ((4, 1), (1, 0.35), 1, (1.170, 2.853), (0.769, 0.950)),
        ((4, 1), (1, 0.35), 10, (12.587, 19.167), (0.010, 0.665)),
        ((2, 1), (0.65, 0.2), 10, (5.017, 10.616), (0.708, 0.894)),
        ((2, 1), (0.65, 0.2), 50, (19.680, 20.000), (0.350, 0.800)),
    ],
)
def test_check_values(m, fc, step, size, frr):
    p = predict(m=m, fc=fc, n_total=20, batch=10, steps=50)
    assert p.size.shape == p.frr.shape == (51, 2)
    assert p.size[step] == pytest.approx(size, abs=5.001e-4)
    assert p.frr[step] == pytest.approx(frr, abs=5e-4)


def test_mean_of_table_1():
    mean = predict(*table1()).mean()
    assert mean.size[10] == pytest.approx((6.879, 14.001), abs=5e-4)
    assert mean.frr[10] == pytest.approx((0.511, 0.842), abs=5e-4)


def test_table_1_is_the_papers(data):
    with (data.parent / "papers" / "coupdate-table1.csv").open() as stream:
        published = np.array(list(csv.reader(stream))[1:], dtype=float)
    assert np.array_equal(table1().m, published[:, [1, 3]])
    assert np.array_equal(table1().fc, published[:, [2, 4]])


@pytest.mark.parametrize(("total", "draws"), [(1, 3), (3, 5), (5, 4), (4, 0)])
def test_equation_2_counts_every_sequence_of_draws(total, draws):
    counts = Counter(len(set(one)) for one in itertools.product(range(total), repeat=draws))
    expected = [counts[distinct] / total**draws for distinct in range(draws + 1)]
    assert equations.distinct_probabilities(total, draws) == pytest.approx(expected)


def test_equation_3_is_hypergeometric():
    new, distinct = np.arange(12)[:, None], np.arange(1, 12)
    expected = hypergeom.pmf(new, 20, 13, distinct)
    assert equations.new_probability(new, distinct, 20, 7) == pytest.approx(expected)


@given(st.integers(1, 5000), st.integers(0, 300), st.floats(0, 1))
def test_equation_4_is_the_sum_over_2_and_3(total, draws, filled):
    size, counts = round(filled * total), np.arange(draws + 1)
    new = equations.new_probability(counts[:, None], counts, total, size)
    summed = counts @ new @ equations.distinct_probabilities(total, draws)
    assert equations.expected_new(size, total, draws) == pytest.approx(summed, rel=1e-8, abs=1e-9)


@given(st.integers(2, 5000), st.floats(0, 1), st.floats(0, 1), st.booleans())
def test_equation_6_is_the_product(total, filled, degree, whole):
    size, m = round(filled * total) if whole else filled * total, int(degree**4 * (total - 1))
    product = math.prod(max(0, total - size - j) / (total - j) for j in range(m))
    assert equations.earlier_frr(size, total, m) == pytest.approx(product, abs=1e-9)


@pytest.mark.parametrize(("total", "batch"), [(20, 10), (5000, 2000)])
def test_frr_tends_to_the_isolated_share_or_to_zero(total, batch):
    arguments = (3, 2), (0.8, 0.4), total, batch, 1000
    assert predict(*arguments).frr[-1] == pytest.approx((0.2, 0.6), abs=1e-6)
    assert predict(*arguments, model="earlier").frr[-1] == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("model", ["paper", "earlier"])
def test_a_trait_that_matches_nothing_stays_at_1_and_teaches_nothing(model):
    p = predict((3, 0), (0.75, 0), model=model)
    assert (p.frr[:, 1] == 1).all() and (p.size[:, 0] == 1).all() and p.size[-1, 1] > 15


def test_many_clients_equal_each_alone():
    m, fc, _ = table1()
    totals = np.arange(84).reshape(42, 2) + 10
    together = pickle.loads(pickle.dumps(predict(m, fc, totals)))
    for row in range(42):
        assert together[row].frr == pytest.approx(predict(m[row], fc[row], totals[row]).frr)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fc": (1.2, 0.3)}, "fc must be from 0 to 1, not 1.2"),
        ({"fc": (0.5, -0.1)}, "fc must be from 0 to 1"),
        ({"fc": (0.5, np.nan)}, "finite"),
        ({"m": (20, 1)}, "below N"),
        ({"m": (-1, 1)}, "0 or more"),
        ({"m": 3}, "two values"),
        ({"m": [(1, 2), (1,)]}, "must be numbers"),
        ({"m": [(1, 2), (1, 2)]}, "same clients"),
        ({"n_total": 7.5}, "whole number"),
        ({"n_total": (9, 9, 9)}, "shape"),
        ({"batch": 0}, "batch"),
        ({"steps": 10**9}, "steps"),
        ({"initial": 21}, "initial"),
        ({"model": "new"}, "model"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(rm.InputError, match=message):
        predict(**{"m": (4, 1), "fc": (1, 0.35)} | change)


@pytest.mark.parametrize("target", [0.9, 0.85, 0.5, 0.39, 0.3])
def test_batches_until_reads_the_curve(target):
    curves = predict(*table1(), steps=500).mean().frr
    for wait, curve in zip(batches_until(target, *table1()), curves.T, strict=True):
        assert wait.batches == next((i for i, frr in enumerate(curve) if frr < target), None)
        assert wait.limit == pytest.approx(curve[-1], abs=1e-6)
        assert bool(wait.reason) == (wait.batches is None)


def test_batches_until_says_why_not():
    face, finger = batches_until(0.2, (3, 2), (0.8, 0.4))
    assert face.batches is None and "20.0% of the samples are isolated" in face.reason
    assert "never grows" not in finger.reason
    face, _ = batches_until(0.5, (3, 0), (1, 0))
    assert face.limit == pytest.approx(0.85)
    assert "never grows" in face.reason and "isolated" not in face.reason
    with pytest.raises(rm.InputError, match="5%"):
        batches_until(5, (3, 2), (1, 1))
