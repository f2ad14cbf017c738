"""What `keep=` saves, and when."""

import os
import time

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.evaluation import Dataset, benchmark

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")

DATASET = Dataset("numbers", list(range(24)), np.arange(24) // 4)
PAIR_COUNT = 24 * 23 // 2


def score(first, second):
    """Its behaviour depends on the environment, which the cache's key does not cover."""
    if os.environ.get("FAILING_SAMPLE") in ("all", str(first)):
        return None
    return abs(first - second)


def run_benchmark(directory, function=score):
    matcher = rm.matchers.FunctionMatcher(function, symmetric=True)
    return benchmark(DATASET, matcher, keep=directory, resamples=0).runs[0].result


def count_saved_scores(directory):
    return sum(len(np.load(path)["scores"]) for path in directory.rglob("*.npz"))


def test_run_in_which_the_matcher_fails_keeps_the_saved_scores(tmp_path, monkeypatch):
    expected = run_benchmark(tmp_path).eer
    files = set(tmp_path.rglob("*.npz"))
    monkeypatch.setenv("FAILING_SAMPLE", "all")
    with pytest.raises(rm.InputError, match="failed on all 16 pairs"):
        run_benchmark(tmp_path)
    assert set(tmp_path.rglob("*.npz")) == files
    monkeypatch.delenv("FAILING_SAMPLE")
    assert run_benchmark(tmp_path).eer == expected
    assert set(tmp_path.rglob("*.npz")) == files


def test_temporary_failure_is_scored_again(tmp_path, monkeypatch):
    monkeypatch.setenv("FAILING_SAMPLE", "22")
    assert run_benchmark(tmp_path).genuine_failures == 1
    monkeypatch.delenv("FAILING_SAMPLE")
    assert run_benchmark(tmp_path).genuine_failures == 0
    assert count_saved_scores(tmp_path) == PAIR_COUNT


@pytest.mark.parametrize("is_batched", [False, True])
@pytest.mark.parametrize("seconds_per_pair", [0.5, 3, 40])
def test_scores_are_saved_every_minute(tmp_path, monkeypatch, seconds_per_pair, is_batched):
    unsaved_counts = []

    def score_slowly(first, second):
        unsaved_counts.append(len(unsaved_counts) + 1 - count_saved_scores(tmp_path))
        return abs(first - second)

    matcher = rm.matchers.FunctionMatcher(score_slowly, symmetric=True)
    if is_batched:
        matcher.pairs_at_once = 0
    monkeypatch.setattr(time, "monotonic", lambda: len(unsaved_counts) * seconds_per_pair)
    dataset = Dataset("numbers", list(range(18)), np.arange(18) // 3)
    benchmark(dataset, matcher, keep=tmp_path, resamples=0)
    assert max(unsaved_counts) * seconds_per_pair <= 60


@pytest.mark.parametrize(
    "arrays",
    [
        {"pairs": [[0, 1]], "scores": ["text"]},
        {"pairs": [[0, -1]], "scores": [7.0]},
        {"pairs": [[0, 1], [0, 2]], "scores": [7.0]},
        {"pairs": [[0.0, 1.0]], "scores": [7.0]},
        None,
    ],
)
def test_damaged_file_is_scored_again(tmp_path, arrays):
    expected = run_benchmark(tmp_path).eer
    path = next(tmp_path.rglob("*.npz"))
    if arrays:
        np.savez(path, **arrays)
    else:  # An unknown compression method, in the central directory.
        data = bytearray(path.read_bytes())
        data[data.index(b"PK\1\2") + 10] = 99
        path.write_bytes(data)
    with pytest.warns(rm.RidgematchWarning, match=f"{path.name}: is damaged"):
        assert run_benchmark(tmp_path).eer == expected


def test_closure_may_have_an_unbound_variable(tmp_path):
    def score_with_closure(first, second):
        return offset if first < 0 else abs(first - second)

    assert run_benchmark(tmp_path, score_with_closure).n_pairs == PAIR_COUNT
    offset = 0
