"""Rows without names are taken in an order only if their scores do not contradict it."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import ridgematch as rm
from ridgematch.evaluation import benchmark, fuse_scores
from ridgematch.matchers import PrecomputedMatcher


@pytest.fixture
def prints(tmp_path, monkeypatch):
    """Fingers of unequal numbers of prints, so that a wrong order changes the rates."""
    monkeypatch.chdir(tmp_path)
    whole = rm.synthetic.generate(12, 6, seed=3)
    rm.save(whole[np.delete(np.arange(72), [0, 1, 7, 20, 55, 56, 57])], "set", "xyt")
    prints = rm.load("set")
    rows = zip(prints.names, prints.labels, strict=True)
    Path("who.csv").write_text("name,label\n" + "".join(f"{a},{b}\n" for a, b in rows))
    return prints


def by_classes(matrix, labels):
    same, upper = np.equal.outer(labels, labels), ~np.tri(len(labels), dtype=bool)
    return rm.evaluate(matrix[same & upper], matrix[~same & upper])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "command", ["benchmark set -m scores:m.npy", "evaluate m.npy --labels who.csv"]
)
def test_a_matrix_in_sorted_order_is_refused_until_it_is_named(cli, prints, command, sign):
    expected, order = by_classes(rm.square_matrix(prints), prints.labels), np.argsort(prints.names)

    def outcome():
        done = cli(*command.split(), "--json", "--resamples=0")
        return done.json().get("results", [done.json()])[0]["auc"], "no names" in done.err

    np.save("m.npy", sign * rm.square_matrix(prints))
    assert outcome() == (pytest.approx(expected.auc), False)
    np.save("m.npy", sign * rm.square_matrix(prints[order]))
    refused = cli(*command.split())
    assert "fit the order of sorted()" in refused.err and not refused.out
    Path("m.names.txt").write_text("\n".join(sorted(prints.names)))
    assert outcome() == (pytest.approx(expected.auc), False)


@pytest.mark.parametrize("seed", range(5))
def test_a_weak_matcher_in_natural_order_is_evaluated(cli, prints, seed):
    trait = prints.counts + np.random.default_rng(seed).normal(0, 10 * seed, len(prints))
    np.save("m.npy", matrix := np.abs(trait[:, None] - trait))
    done = cli("benchmark", "set", "-m", "distance:scores:m.npy", "--json", "--resamples=0")
    same, upper = np.equal.outer(prints.labels, prints.labels), ~np.tri(len(prints), dtype=bool)
    gaps = matrix[same & upper][:, None] - matrix[~same & upper]
    assert done.json()["results"][0]["auc"] == pytest.approx(np.mean((1 - np.sign(gaps)) / 2))


def test_rows_in_no_known_order_are_not_taken_silently(cli, prints):
    np.save("m.npy", rm.square_matrix(prints[np.random.default_rng(0).permutation(len(prints))]))
    assert "no more alike than others" in cli("benchmark", "set", "-m", "m.npy").err


def test_fingers_of_one_size_are_told_apart_by_another_matcher(cli, prints):
    rm.save(rm.synthetic.generate(25, 6, seed=3), "even", "xyt")
    even = rm.load("even")
    classic = rm.square_matrix(even, matcher=rm.ElasticMatcher.classic())
    np.save("m.npy", classic)
    taken = cli("benchmark", "even", "-m", "m.npy", "--json")
    assert taken.json()["results"][0]["auc"] == pytest.approx(by_classes(classic, even.labels).auc)
    assert "natural order (2 before 10), which their scores bear out" in taken.err
    order = np.argsort(even.names)
    np.save("m.npy", classic[np.ix_(order, order)])
    assert "fit the order of sorted()" in cli("benchmark", "even", "-m", "m.npy").err
    with pytest.raises(rm.InputError, match="fit the order of sorted"):
        fuse_scores([even, np.load("m.npy")])


def test_vectors_against_a_label_file(cli, prints):
    random, fingers = np.random.default_rng(0), np.unique_inverse(prints.labels)[1]
    vectors = random.normal(size=(12, 8))[fingers] + random.normal(0, 0.5, (len(prints), 8))
    command = ["benchmark", "v.npy", "-m", "vectors", "--labels", "who.csv", "--json"]
    expected = pytest.approx(by_classes(cdist(vectors, vectors), fingers).auc)
    np.save("v.npy", vectors)
    assert cli(*command).json()["results"][0]["auc"] == expected
    np.save("v.npy", vectors[np.argsort(prints.names)])
    assert "fit the order of sorted()" in cli(*command).err
    Path("v.names.txt").write_text("\n".join(sorted(prints.names)))
    assert cli(*command).json()["results"][0]["auc"] == expected


def test_arrays_in_python(prints):
    other = prints[np.argsort(prints.names)]
    with pytest.raises(rm.InputError, match="fit the order of sorted"):
        benchmark(prints, PrecomputedMatcher(rm.square_matrix(other)))
    with pytest.raises(rm.InputError, match="fit natural order"):
        fuse_scores([other, rm.square_matrix(prints)])
    with pytest.raises(rm.InputError, match="labels are in another order"):
        fuse_scores([other, rm.square_matrix(prints)], Path("who.csv"))
