import csv
import subprocess
import sys

import numpy as np
import pytest

import ridgematch as rm


@pytest.fixture
def saved(prints, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rm.save(prints[:12], "prints", format="xyt")
    return rm.load("prints")


def test_version_names_the_simd_level(cli, monkeypatch):
    monkeypatch.setenv("RIDGEMATCH_SIMD", "portable")
    assert cli("--version").out == f"ridgematch {rm.__version__} (SIMD: portable)\n"
    monkeypatch.setenv("RIDGEMATCH_SIMD", "mmx")
    assert "RIDGEMATCH_SIMD is 'mmx'" in cli("--version").err


def test_help_loads_nothing_heavy():
    script = "import sys, ridgematch.cli; print({'numpy', 'scipy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_match(cli, saved, tmp_path):
    same = cli("match", "prints/1_1.xyt", "prints/1_1.xyt", "--json", "--plot", "m.png").json()
    assert same["match"] is True and (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    expected = rm.match(saved[0], saved[4]).distance
    assert (
        f"distance {expected:.4f}: no match" in cli("match", "prints/1_1.xyt", "prints/2_1.xyt").out
    )
    classic = cli("match", "prints/1_1.xyt", "prints/2_1.xyt", "--classic", "--json").json()
    assert classic["match"] is None and classic["distance"] != expected
    loose = cli("match", "prints/1_1.xyt", "prints/2_1.xyt", "--fmr", "1%", "--json").json()
    assert loose["threshold"] == rm.ElasticMatcher().threshold(0.01)
    assert "holds 12 templates" in cli("match", "prints", "prints/1_1.xyt").err


def test_matrix_with_names_beside_it(cli, saved, tmp_path):
    assert cli("matrix", "prints/1_*", "prints", "-o", "m.npy", "--json").json()["shape"] == [4, 12]
    assert np.array_equal(np.load("m.npy"), rm.cdist(saved[:4], saved))
    assert (tmp_path / "m.columns.txt").read_text().split() == saved.names
    assert "already exists" in cli("matrix", "prints", "-o", "m.npy").err
    assert cli("matrix", "prints", "-o", "m.npy", "--overwrite").status == 0
    assert np.load("m.npy").dtype == np.float32
    assert np.array_equal(np.load("m.npy"), rm.square_matrix(saved))
    assert (tmp_path / "m.names.txt").read_text().split() == saved.names
    assert not (tmp_path / "m.columns.txt").exists()


def test_every_kind_of_matrix_file_evaluates_alike(cli, saved):
    results = []
    for name in ("m.npy", "m.csv", "m.zarr"):
        assert cli("matrix", "prints", "-o", name).status == 0
        results.append(cli("evaluate", name, "--kind", "distance", "--json").json()["auc"])
    assert results == [rm.evaluate(rm.square_matrix(saved), labels=saved.labels).auc] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["matrix", "nowhere", "-o", "m.npy"], "nowhere"),
        (["matrix", "prints", "-o", "m.mat"], "must end in"),
        (["matrix", "prints", "-o", "nowhere/m.npy"], "does not exist"),
        (["matrix", "prints", "-o", "nowhere/m.zarr"], "nowhere/m.zarr"),
        (["match", "bad.xyt", "prints/1_1.xyt"], "bad.xyt"),
        (["duplicates", "prints", "-o", "pairs.txt"], "must end in .csv"),
    ],
)
def test_errors_are_one_line(cli, saved, tmp_path, arguments, cause):
    (tmp_path / "bad.xyt").write_text("10 20 200 50\n11 nan 40 50\n")
    outcome = cli(*arguments)
    assert outcome.status == 2 and cause in outcome.err and outcome.err.count("\n") == 1


def test_search(cli, saved):
    indices, distances = rm.search(saved[1], saved, 3)
    (result,) = cli("search", "prints/1_2.xyt", "prints", "-k", 3, "--json").json()["results"]
    assert [hit["name"] for hit in result["nearest"]] == [saved.names[i] for i in indices[0]]
    assert [hit["distance"] for hit in result["nearest"]] == distances[0].tolist()
    assert len(cli("search", "prints", "prints", "-k", 2).out.splitlines()) == 25


def test_duplicates_keep_names_as_text_in_a_spreadsheet(cli, prints, tmp_path):
    rm.save(rm.TemplateSet(prints[[0, 4, 0]], names=["=1+1", "b", "c"]), tmp_path / "p.rmt")
    result = cli("duplicates", tmp_path / "p.rmt", "-o", tmp_path / "d.csv", "--json").json()
    assert result["groups"] == [["=1+1", "c"]] and result["expected_false_pairs"] < 0.01
    with (tmp_path / "d.csv").open(newline="") as stream:
        assert list(csv.reader(stream))[1] == ["1", "'=1+1", "c", "0.0"]
