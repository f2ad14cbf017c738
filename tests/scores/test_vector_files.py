"""What stands beside the features in a file never reaches the matcher."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import ridgematch as rm

PEOPLE = np.repeat(np.arange(12), 4)
RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(12, 6))[PEOPLE] + RANDOM.normal(size=(48, 6))
NAMES = [f"s{who}_{at % 4}" for at, who in enumerate(PEOPLE)]
EXPECTED = pytest.approx(rm.evaluate(cdist(VECTORS, VECTORS), PEOPLE).auc)
FRAME = pd.DataFrame(VECTORS)
BENCHMARK = "benchmark", "v.csv", "-m", "vectors", "--json", "--resamples=0"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("who.txt", PEOPLE, "%d")


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("prefix", ["", "f"])
@pytest.mark.parametrize("more", [{}, {"label": PEOPLE}, {"subject": PEOPLE}, {"name": NAMES}])
def test_tables_as_pandas_saves_them(cli, index, prefix, more):
    FRAME.add_prefix(prefix).assign(**more).to_csv("v.csv", index=index)
    done = cli(*BENCHMARK, *(() if more else ("--labels", "who.txt")))
    assert done.json()["results"][0]["auc"] == EXPECTED


def test_a_matrix_under_numbered_columns(cli):
    pd.DataFrame(cdist(VECTORS, VECTORS)).to_csv("m.csv", index=False)
    assert cli("evaluate", "m.csv", "--labels", "who.txt", "--json").json()["auc"] == EXPECTED


@pytest.mark.parametrize("at", [0, 3, 6])
def test_labels_among_unheaded_features_are_refused(cli, at):
    np.savetxt("v.csv", np.insert(VECTORS, at, PEOPLE + 1, axis=1), delimiter=",")
    refused = cli(*BENCHMARK, "--labels", "who.txt")
    assert f"v.csv: feature {at + 1} only repeats the labels" in refused.err and not refused.out


def test_a_list_that_may_start_with_pandas_heading(cli):
    FRAME[0].to_csv("genuine.csv", index=False)
    FRAME[1].to_csv("impostor.csv", index=False, header=False)
    done = cli("evaluate", "genuine.csv", "impostor.csv")
    assert "genuine.csv: the line '0' was read as data" in done.err
    assert "impostor.csv: the line" not in done.err
