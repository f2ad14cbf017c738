"""Pairs a second on one core, preparation included, beside a bozorth3."""

import itertools
import subprocess
import time

import pytest
import real_sets

import ridgematch as rm
from ridgematch import _core

SETS = [
    ("mindtct", "fvc2002_db1_b"),
    ("leader-low", "fvc2002_db1_b"),
    ("mindtct", "neuro_crossmatch"),
]


def pdist_rate(benchmark, prints, threads=1):
    pairs = len(benchmark.pedantic(rm.pdist, (prints, threads), rounds=3))
    return pairs / benchmark.stats["min"]


def seconds(call, rounds=3):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


@pytest.mark.parametrize(("source", "name"), SETS)
def test_beside_bozorth3(benchmark, bozorth3, data, tmp_path, source, name):
    prints = real_sets.load(source, name)
    ours = pdist_rate(benchmark, real_sets.jittered(prints, 2000))
    # Large jobs are nearly all strangers, and those are also bozorth3's best case.
    middle = len(prints) // 16 * 8
    halves = [real_sets.jittered(half, 1400) for half in (prints[:middle], prints[middle:])]
    strangers = 1400**2 / seconds(lambda: rm.cdist(*halves, 1))
    files = sorted((data / "minutiae" / source / name).iterdir())[:80]
    pairs = [(a, b) for a, b in itertools.combinations(files, 2) if a.stem[:-1] != b.stem[:-1]]
    (tmp_path / "mates.lis").write_text("".join(f"{a}\n{b}\n" for a, b in pairs))
    command = [bozorth3, "-M", tmp_path / "mates.lis"]
    peer = len(pairs) / seconds(lambda: subprocess.check_output(command))
    print(
        f"\n{source} {name}: {ours:,.0f} pairs/s; among strangers {strangers:,.0f}, "
        f"{strangers / peer:.0f} times bozorth3's {peer:,.0f}"
    )


@pytest.mark.parametrize("level", _core.simd_levels()[1:])
def test_other_simd_levels(benchmark, data, monkeypatch, level):
    monkeypatch.setenv("RIDGEMATCH_SIMD", level)
    prints = real_sets.jittered(real_sets.load(*SETS[0]), 500 if level == "portable" else 2000)
    print(f"\n{level}: {pdist_rate(benchmark, prints):,.0f} pairs/s")


def test_two_threads(benchmark):
    prints = rm.synthetic.generate(fingers=250, impressions=8)
    two = pdist_rate(benchmark, prints, threads=2)
    one = 1999 * 1000 / seconds(lambda: rm.pdist(prints, 1))
    print(
        f"\nsynthetic: {one:,.0f} pairs/s on one thread, {two:,.0f} on two: {two / one:.2f} times"
    )


def test_preparation(benchmark, data):
    prints = real_sets.jittered(real_sets.load(*SETS[0]), 2000)
    benchmark.pedantic(rm.PreparedGallery, (prints, 1), rounds=5)
    each = benchmark.stats["min"] / len(prints)
    pair = seconds(lambda: rm.pdist(prints, 1)) / (1999 * 1000)
    print(f"\npreparing a template: {each * 1e6:.1f} us, or {each / pair:.0f} comparisons")


def test_starting_a_row(benchmark, data):
    """Each probe meets one template, so this is the start of a row and one comparison."""
    prints = real_sets.jittered(real_sets.load(*SETS[0]), 500)
    probes, one = rm.PreparedGallery(prints), rm.PreparedGallery(prints[:1])
    benchmark.pedantic(rm.search, (probes, one), {"k": 1, "threads": 1}, rounds=20)
    print(f"\na row of one pair: {benchmark.stats['min'] / len(prints) * 1e6:.1f} us")
