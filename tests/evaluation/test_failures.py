"""Failures to match count as rejections in every table and comparison."""

import csv
import json

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.evaluation import Dataset, benchmark, by_group, compare

LABELS = np.arange(160) // 4
IS_GENUINE = np.equal.outer(LABELS, LABELS)


@pytest.fixture(scope="module")
def matrices():
    """Distances with no failure, with the hard pairs failed, and with those given the worst."""
    noise = np.random.default_rng(0).normal(size=IS_GENUINE.shape)
    complete = np.where(IS_GENUINE, 0, 3) + (noise + noise.T) / np.sqrt(2)
    is_hard = np.where(IS_GENUINE, complete > 1, complete < 0.5)
    return {
        "complete": complete,
        "failing": np.where(is_hard, np.nan, complete),
        "worst": np.where(is_hard, 100, complete),
    }


@pytest.fixture(scope="module")
def outcome(matrices):
    matchers = {name: rm.matchers.PrecomputedMatcher(matrix) for name, matrix in matrices.items()}
    dataset = Dataset("synthetic", range(len(LABELS)), LABELS)
    return benchmark(dataset, matchers, resamples=200, thresholds=[1.5])


def test_summary_equals_that_of_the_worst_score(outcome):
    complete, failing, worst = outcome.summary["results"]
    for key in "eer", "eer_interval", "zero_fmr", "auc", "operating_points", "thresholds":
        assert failing[key] == worst[key], key
    assert outcome["synthetic", "failing"].eer < complete["eer"] < failing["eer"]
    assert outcome.summary["comparisons"][0]["eer"] == outcome.summary["comparisons"][1]["eer"]


def test_comparisons_and_groups_equal_those_of_the_worst_score(matrices):
    complete, failing, worst = (rm.evaluate(m, labels=LABELS) for m in matrices.values())
    assert compare(failing, complete) == compare(worst, complete)
    rates = [
        by_group(matrices[name], LABELS % 2, LABELS).to_frame() for name in ("failing", "worst")
    ]
    assert rates[0].pop("failures").all() and not rates[1].pop("failures").any()
    assert rates[0].filter(regex="eer|fmr|fnmr").equals(rates[1].filter(regex="eer|fmr|fnmr"))


def test_every_output_shows_the_number_of_failures(outcome, matrices, tmp_path):
    expected = int(np.isnan(np.triu(matrices["failing"], 1)).sum())
    for suffix in "csv", "tex", "html", "svg":
        rm.reports.write_benchmark(outcome, tmp_path / f"out.{suffix}")
    with (tmp_path / "out.csv").open() as stream:
        assert [int(row["failures"]) for row in csv.DictReader(stream)] == [0, expected, 0]
    assert outcome.to_frame()["failures"].tolist() == [0, expected, 0]
    assert f"& {expected} &" in (tmp_path / "out.tex").read_text()
    assert f">{expected}<" in (tmp_path / "out.html").read_text()
    assert f"failing ({expected} failures)" in (tmp_path / "out.svg").read_text()


def test_matcher_that_fails_on_most_genuine_pairs_still_gets_a_report(cli, tmp_path, matrices):
    scores = np.where(IS_GENUINE & (matrices["complete"] > -1), np.nan, matrices["complete"])
    np.save(tmp_path / "m.npy", scores)
    np.save(tmp_path / "labels.npy", LABELS)
    options = "--labels", tmp_path / "labels.npy", "--kind", "distance", "-o", tmp_path / "r.html"
    result = cli("evaluate", tmp_path / "m.npy", *options, "--json")
    assert json.loads(result.out)["eer"] > 0.5
    assert "failures to match" in cli("evaluate", tmp_path / "m.npy", *options, "--overwrite").out
