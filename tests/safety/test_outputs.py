"""An output destroys nothing, holds only the new result, and is refused before the work."""

import json
import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.base.inputs import guarding_inputs, register_input
from ridgematch.base.output import whole_file
from ridgematch.cli import main
from ridgematch.cli.printing import print_json


@pytest.mark.parametrize(
    "command",
    [
        "duplicates in.csv -o in.csv",
        "duplicates . -o in/../in.csv --format csv",
        "matrix in.csv -o ./in.csv",
        "matrix in.rmt in.csv -o in.csv",
        "matrix in --labels fingers.csv -o fingers.csv",
        "matrix in --labels x.columns.txt -o x.npy",
        "search in.rmt in.csv -o in.csv",
        "convert in.rmt -o in.rmt",
        "convert in -o in",
        "convert in/1_1.iso -o in",
        "select in -k 2 -o in",
        "select m.npy -k 2 -o m.npy",
        "select m.npy -k 2 -o m.names.txt",
        "evaluate m.npy --pairs pairs.html -o pairs.html",
        "benchmark in --pairs pairs.html -o pairs.html",
        "experiment selection in.csv -o in.csv",
        "coupdate estimate in.csv in.rmt -o in.csv",
    ],
)
def test_no_input_is_replaced(here, contents, cli, prints, command):
    rm.matrices.save_matrix("m.npy", rm.square_matrix(prints), prints.names)
    Path("pairs.html").write_text("1_1 1_2\n1_1 2_1\n")
    for name in ("fingers.csv", "x.columns.txt"):
        Path(name).write_text("name,label\n" + "".join(f"{n},{n[0]}\n" for n in prints.names))
    before = contents()
    status, _, error = cli(*command.split(), "--overwrite")
    assert status == 2 and "is also an input" in error and error.count("\n") == 1
    assert contents() == before


@pytest.mark.skipif(os.name != "posix", reason="links need a privilege on Windows")
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("names", [("in.csv", "link.csv"), ("link.csv", "in.csv")])
def test_nor_through_a_link(contents, cli, link, names):
    link("in.csv", "link.csv")
    before = contents()
    assert cli("duplicates", names[0], "-o", names[1], "--overwrite").status == 2
    assert contents() == before


def test_overwriting_a_folder_leaves_no_old_template(gallery, contents, cli, prints):
    gallery.export("out")
    Path("out/README.md").write_text("mine")
    assert gallery.export("out", overwrite=True) == 6
    gallery.delete("ann")
    assert cli("select", "in", "-k", 3, "-o", "chosen").status == 0
    before = contents()
    with pytest.raises(rm.InputError, match=r"out: holds ann_1\.iso and 2 more"):
        gallery.export("out", overwrite=True)
    with pytest.raises(rm.InputError, match="would stay"):
        rm.save(prints, "in", "xyt", overwrite=True)
    assert "would stay" in cli("select", "in", "-k", 2, "-o", "chosen", "--overwrite").err
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "matrix in -o locked/m.npy",
        "matrix in -o locked/m.zarr",
        "duplicates in -o locked/d.csv",
        "convert in -o locked",
        "convert in -o locked/new",
        "select in -o locked/new.rmt",
        "benchmark in -o locked/r.html",
        "gallery enrol-all locked/g.db in",
    ],
)
def test_an_unwritable_output_is_refused_before_any_work(here, cli, monkeypatch, command):
    Path("locked").mkdir()
    mkdir = os.mkdir

    def refuse_in_locked(path, *mode):  # A mode would not stop root.
        if Path(path).parent.name == "locked":
            raise PermissionError(13, "Permission denied", path)
        mkdir(path, *mode)

    monkeypatch.setattr(os, "mkdir", refuse_in_locked)
    monkeypatch.setattr(rm, "load", lambda *_, **__: pytest.fail("the work began"))
    status, _, error = cli(*command.split())
    (output,) = (Path(word) for word in command.split() if "locked" in word)
    assert status == 2
    assert Path(error.split(": ")[1]) == output and error.endswith(": Permission denied\n")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_device_or_pipe_is_never_replaced(here, prints):
    os.mkfifo("pipe.rmt")
    with pytest.raises(rm.InputError, match="device or a pipe"):
        rm.save(prints, "pipe.rmt", overwrite=True)


@pytest.mark.parametrize(
    "command",
    [
        "duplicates same.rmt --json",
        "duplicates same.rmt",
        "duplicates same.rmt -o pairs.csv --overwrite",
        "search same.rmt same.rmt -k 200 --json",
        "search same.rmt same.rmt -k 200",
    ],
)
def test_long_results_are_streamed(here, prints, monkeypatch, command):
    def peak_bytes(copies):
        rm.save([prints[0]] * copies, "same.rmt", overwrite=True)
        tracemalloc.start()
        with Path("printed").open("w") as printed, pytest.raises(SystemExit, match=r"^0$"):
            monkeypatch.setattr(sys, "stdout", printed)
            main(command.split())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    monkeypatch.setattr("ridgematch.cli.printing._AT_ONCE", 100)
    monkeypatch.setattr("ridgematch.matrices.found._PAIRS_AT_ONCE", 100)
    peak_bytes(2)  # Modules load now.
    lines = 200 * 200 if "search" in command else 200 * 199 // 2
    assert peak_bytes(200) < 200 * lines
    assert "-o" in command or Path("printed").read_text().count("\n") > 200


def test_streamed_json_is_strict(capsys):
    rows = [{"a": np.float32(0.5)}, {"a": np.nan, (1, 2): np.arange(2)}, {"a": iter([1, np.inf])}]
    print_json({"rows": iter(rows), "none": iter([]), "empty": {}, np.int64(3): (np.bool(True),)})
    assert json.loads(capsys.readouterr().out) == {
        "rows": [{"a": 0.5}, {"a": None, "(1, 2)": [0, 1]}, {"a": [1, None]}],
        "none": [],
        "empty": {},
        "3": [True],
    }


def test_the_inode_of_a_replaced_output_may_be_used_again(tmp_path):
    """File systems hand a freed inode to the next new file. A link does that without fail."""
    output, heir = tmp_path / "m.csv", tmp_path / "heir"
    output.write_text("old")
    heir.hardlink_to(output)
    with guarding_inputs():
        with whole_file(output, overwrite=True) as scratch:
            scratch.write_text("new")
            with pytest.raises(rm.InputError, match="also an input"):
                register_input(heir)
        register_input(heir)
        assert heir.read_text() == "old"
    assert output.read_text() == "new"
