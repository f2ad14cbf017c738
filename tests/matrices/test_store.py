import errno
import json
import pickle
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import zarr

import ridgematch as rm


@pytest.fixture(scope="module")
def square(many_prints):
    return rm.square_matrix(many_prints)


@pytest.fixture
def store(many_prints, tmp_path):
    return rm.store_matrix(tmp_path / "m.zarr", many_prints)


def chunks(path):
    return {file: file.stat().st_mtime_ns for file in path.glob("c/*/*")}


def test_a_store_reads_as_the_matrix(store, square, many_prints):
    opened = pickle.loads(pickle.dumps(rm.open_matrix(store.path)))
    mask = np.arange(1100) % 7 == 0
    for index in [np.s_[:], np.s_[600:, :10], np.s_[::-3, 540:560], np.s_[-1], np.s_[3, 900], mask]:
        assert np.array_equal(opened[index], square[index])
    assert np.array_equal(opened[[900, 2, 900], [5, 700]], square[np.ix_([900, 2, 900], [5, 700])])
    assert opened[5:5].shape == (0, 1100) and np.asarray(opened).dtype == np.float32
    assert (opened.column_names, opened.row_labels) == (many_prints.names, many_prints.labels)
    assert len(chunks(store.path)) == 3
    with pytest.raises(IndexError):
        opened[1100, 0]
    codes = zarr.open_array(store.path)
    assert (codes.dtype, codes.fill_value, codes[1099, 0]) == (np.uint16, 65535, 65535)


def test_probes_against_a_gallery(many_prints, tmp_path):
    store = rm.store_matrix(tmp_path / "m.zarr", many_prints[:30], many_prints)
    assert (
        np.array_equal(store[:, :], rm.cdist(many_prints[:30], many_prints)) and not store.symmetric
    )
    assert rm.store_matrix(tmp_path / "none.zarr", many_prints[:3], [])[:, :].shape == (3, 0)


def test_evaluation_reads_a_store(store, square, many_prints):
    assert rm.evaluate(store).eer == rm.evaluate(square, labels=many_prints.labels).eer


@pytest.mark.parametrize("harm", ["remove", "truncate", "flip"])
def test_a_bad_tile_is_never_read_and_is_all_that_is_redone(store, square, many_prints, harm):
    tile = store.path / "c/0/1"
    content = tile.read_bytes()
    tile.unlink()
    if harm != "remove":
        flipped = content[:999] + bytes([content[999] ^ 1]) + content[1000:]
        tile.write_bytes(flipped if harm == "flip" else content[:999])
    assert np.array_equal(store[:5, :5], square[:5, :5])
    for read in (lambda: store[900, 0], lambda: list(store.tiles())):
        with pytest.raises(rm.InputError, match=r"m\.zarr: .* unfinished"):
            read()
    before = chunks(store.path)
    # Repeating a command that had --overwrite must not throw its progress away.
    resumed = rm.store_matrix(store.path, many_prints, overwrite=harm == "remove")
    assert np.array_equal(resumed[:], square)
    assert [file for file, at in chunks(store.path).items() if before.get(file) != at] == [tile]


def test_other_inputs_are_refused_unless_overwriting(prints, tmp_path):
    path = rm.store_matrix(tmp_path / "m.zarr", prints).path
    same_names = rm.TemplateSet(prints[::-1], prints.labels, prints.names)
    for arguments, cause in [
        ({"templates": same_names}, "other templates"),
        ({"templates": prints, "gallery": prints}, "another gallery"),
        ({"templates": prints, "matcher": rm.ElasticMatcher(gate=0)}, "another matcher"),
    ]:
        with pytest.raises(rm.InputError, match=cause):
            rm.store_matrix(path, **arguments)
    assert np.array_equal(rm.open_matrix(path)[:], rm.square_matrix(prints))
    assert rm.store_matrix(path, prints[:9], overwrite=True).shape == (9, 9)
    assert list(tmp_path.iterdir()) == [path]


def test_what_is_not_our_store_is_never_replaced(prints, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/keep.txt").write_text("mine")
    zarr.create_array(tmp_path / "other.zarr", shape=(2,), dtype="u1")
    newer = rm.store_matrix(tmp_path / "newer.zarr", prints).path / "zarr.json"
    metadata = json.loads(newer.read_text())
    metadata["attributes"]["version"] = 2
    newer.write_text(json.dumps(metadata))
    before = set(tmp_path.rglob("*"))
    for name, cause in [("notes", "not a"), ("other.zarr", "not a"), ("newer.zarr", "upgrade")]:
        with pytest.raises(rm.InputError, match=cause):
            rm.store_matrix(tmp_path / name, prints, overwrite=True)
    assert set(tmp_path.rglob("*")) == before


def test_a_full_disk_costs_only_the_tiles_in_flight(many_prints, square, tmp_path, monkeypatch):
    path, replace = tmp_path / "m.zarr", Path.replace

    def replace_until_full(self, target):
        if (path / "c/0/0").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_until_full)
        with pytest.raises(rm.InputError, match=r"m\.zarr: No space left"):
            rm.store_matrix(path, many_prints)
    assert len(rm.open_matrix(path).unfinished()) == 2
    assert np.array_equal(rm.store_matrix(path, many_prints)[:], square)


def test_a_job_killed_at_random_moments_resumes_to_the_same_result(many_prints, square, tmp_path):
    picks = np.arange(3100) % 1100
    rm.save(rm.TemplateSet(list(many_prints[picks])), tmp_path / "prints.rmt")
    path, delays = tmp_path / "m.zarr", random.Random(0)
    command = [sys.executable, "-m", "ridgematch", "matrix", tmp_path / "prints.rmt", "-o", path]
    for _ in range(3):
        done = len(chunks(path))
        with subprocess.Popen(command) as process:
            while process.poll() is None and len(list(path.glob("c/*/*"))) <= done:
                time.sleep(0.001)
            time.sleep(delays.choice([0, 0.002, 0.03]))
            process.kill()
    assert rm.open_matrix(path).unfinished()
    subprocess.run(command, check=True)
    expected = square[np.ix_(picks, picks)]
    copies = np.equal.outer(picks, picks) & ~np.eye(len(picks), dtype=bool)
    expected[copies & np.isin(picks, many_prints.too_small())] = 1
    assert np.array_equal(rm.open_matrix(path)[:], expected)
    assert len(chunks(path)) == 21


def test_a_store_of_format_version_1_opens():
    store = rm.open_matrix(Path(__file__).parent / "version1.zarr")
    assert store.row_names == ["1_1", "1_2", "2_1", "2_2"] and store.row_labels == list("1122")
    assert np.rint(store[:] * 65534).tolist() == [
        [0, 1183, 63901, 45307],
        [1183, 0, 62039, 43911],
        [63901, 62039, 0, 2781],
        [45307, 43911, 2781, 0],
    ]
