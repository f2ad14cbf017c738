"""Loading and saving. Run with `pytest benches/test_files.py`; the templates are random."""

import numpy as np
import pytest
from PIL import Image

import ridgematch as rm
from ridgematch.templates import records
from ridgematch.templates.identities import Identities
from ridgematch.templates.template_set import Columns


def random_set(count, minutiae=50):
    rng, size = np.random.default_rng(0), 1000 * minutiae
    x, y, angle = rng.integers(0, 360, (3, size))
    block = records.encode(x, y, angle, rng.integers(1, 101, size), rng.integers(1, 3, size))
    columns = Columns(
        np.resize(block, count * minutiae),
        np.arange(count + 1) * minutiae,
        np.full(count, 500, np.uint16),
        np.zeros((count, 2), np.uint16),
    )
    labels = [str(index // 8) for index in range(count)]
    names = [f"{label}_{index % 8}" for index, label in enumerate(labels)]
    return rm.TemplateSet.from_columns(columns, Identities(names, labels))


CASES = pytest.mark.parametrize(
    ("format", "name", "count"),
    [
        ("iso2005", "folder", 100_000),
        ("xyt", "folder", 100_000),
        ("csv", "set.csv", 10_000),
        ("packed", "set.rmt", 1_000_000),
    ],
)


@CASES
def test_load(benchmark, tmp_path, format, name, count):
    path = tmp_path / name
    rm.save(random_set(count), path, format)
    if path.is_file():
        benchmark.extra_info["bytes_per_template"] = path.stat().st_size / count
    assert len(benchmark.pedantic(rm.load, (path,), rounds=3)) == count


@CASES
def test_save(benchmark, tmp_path, format, name, count):
    benchmark.pedantic(rm.save, (random_set(count), tmp_path / name, format))
    assert len(rm.load(tmp_path / name)) == count


@pytest.mark.parametrize(("count", "minutiae"), [(10, 50), (1000, 15), (1000, 200), (10_000, 50)])
@pytest.mark.parametrize("command", ["inspect --json", "convert -o set.rmt", "convert -o folder"])
def test_commands(benchmark, cli, tmp_path, monkeypatch, command, count, minutiae):
    monkeypatch.chdir(tmp_path)
    rm.save(random_set(count, minutiae), "prints", "xyt")
    assert benchmark.pedantic(cli, (*command.split(), "prints")).status == 0


@pytest.mark.parametrize("threads", [1, 2])
def test_extract_80_images(benchmark, data, threads):
    folder = data / "images/fvc2002_db1_b"
    assert len(benchmark.pedantic(rm.load, (folder,), {"threads": threads})) == 80


def test_decode_40_wsq_images(benchmark, data, tmp_path, encode_wsq):
    for path in sorted((data / "images/fvc2002_db1_b").iterdir())[:40]:
        (tmp_path / f"{path.stem}.wsq").write_bytes(encode_wsq(Image.open(path)))
    options = {"dpi": 500, "threads": 1, "extractor": lambda *_: rm.Template([], [], [])}
    assert len(benchmark.pedantic(rm.load, (tmp_path,), options, rounds=3)) == 40
