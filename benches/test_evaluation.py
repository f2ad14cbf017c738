"""Speed and memory of evaluation, on synthetic scores."""

import time
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from score_analysis import Scores

import ridgematch as rm
from ridgematch.evaluation import Accumulator, evaluate_file

FMRS = (0.01, 0.001, 0.0001)


@pytest.fixture(scope="module")
def ten_million():
    random = np.random.default_rng(0)
    return random.normal(3, 1, 100_000), random.normal(0, 1, 9_900_000)


def ours(genuine, impostor):
    result = rm.evaluate(genuine, impostor, kind="similarity")
    return [result.eer, *map(result.fnmr_at, FMRS)]


def score_analysis(genuine, impostor):
    scores = Scores(pos=genuine, neg=impostor)
    return [scores.eer()[1], *scores.fnr(scores.threshold_at_fpr(np.array(FMRS)))]


def cost(function, *arguments):
    """Return the least CPU seconds of five calls, and the peak bytes of one more."""
    seconds = []
    for _ in range(5):
        start = time.process_time()
        function(*arguments)
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak


def test_ten_million_scores_against_score_analysis(benchmark, ten_million):
    assert benchmark(ours, *ten_million) == pytest.approx(score_analysis(*ten_million), abs=1e-4)
    seconds, peak = cost(ours, *ten_million)
    peer_seconds, peer_peak = cost(score_analysis, *ten_million)
    print(
        f"\nours {seconds:.3f} s, {peak / 1e6:.0f} MB; "
        f"score-analysis {peer_seconds:.3f} s, {peer_peak / 1e6:.0f} MB"
    )
    assert peer_seconds / seconds >= 4
    assert peak < peer_peak


def accumulate(block, tiles_a_side):
    side = len(block)
    accumulator = Accumulator(labels=np.arange(side * tiles_a_side) // 8)
    spans = [slice(side * at, side * (at + 1)) for at in range(tiles_a_side)]
    for rows in spans:
        for columns in spans:
            accumulator.add_tile(
                SimpleNamespace(rows=rows, columns=columns, scores=block, wanted=None)
            )
    return accumulator.result()


def test_accumulator_on_the_distance_grid(benchmark):
    codes = np.random.default_rng(0).normal(55_000, 2500, (2048, 2048)).clip(0, 65534).round()
    block = np.float32(codes / 65534)
    benchmark.pedantic(accumulate, (block, 2), rounds=3)
    (_, small_peak), (seconds, peak) = cost(accumulate, block, 2), cost(accumulate, block, 6)
    print(f"\n{36 * block.size / seconds / 1e6:.0f} million scores/s, {peak / 1e6:.0f} MB")
    assert peak < 1.25 * small_peak


@pytest.mark.parametrize("fingers", [100, 1000])
def test_interval(benchmark, fingers):
    labels = np.arange(4 * fingers) // 4
    noise = np.random.default_rng(0).normal(size=(len(labels),) * 2)
    result = rm.evaluate(noise - 4 * (labels[:, None] == labels), labels)
    low, high = benchmark.pedantic(result.interval, rounds=3)
    assert low < result.eer < high


@pytest.mark.parametrize("form", ["lists", "bob"])
def test_a_million_lines(benchmark, tmp_path, form):
    same = np.arange(1_000_000) % 100 == 0
    scores = np.random.default_rng(0).normal(3 * same)
    if form == "lists":
        paths = [tmp_path / "genuine.txt", tmp_path / "impostor.txt"]
        np.savetxt(paths[0], scores[same], "%.8f")
        np.savetxt(paths[1], scores[~same], "%.8f")
    else:
        paths = [tmp_path / "scores.txt"]
        rows = enumerate(scores.tolist())
        paths[0].write_text(
            "".join(
                f"s{(n + n // 100) % 100} s{n // 100 % 100} p{n // 100} {s:.8f}\n" for n, s in rows
            )
        )
    run = benchmark.pedantic(evaluate_file, paths, {"kind": "similarity"}, rounds=3)
    assert run.result.n_genuine == 10_000


@pytest.mark.parametrize("count", [10, 1000, 10_000])
@pytest.mark.parametrize("call", [rm.evaluate, rm.evaluation.identify])
def test_a_matrix_of_unrounded_scores(benchmark, call, count):
    labels = np.arange(count) // 5
    matrix = np.random.default_rng(0).random((count, count), np.float32)
    matrix[labels[:, None] == labels] /= 100
    benchmark.pedantic(call, (np.minimum(matrix, matrix.T), labels))


@pytest.mark.parametrize("call", [rm.evaluation.identify, rm.evaluation.suspect_labels])
def test_a_sparse_list_of_many_samples(benchmark, tmp_path, call):
    random, rows = np.random.default_rng(0), np.repeat(np.arange(20_000), 12)
    mated = np.arange(len(rows)) % 12 < 4
    columns = np.where(mated, rows // 5 * 5 + (rows + 1 + np.arange(len(rows)) % 4) % 5, 0)
    columns[~mated] = random.integers(20_000, size=(~mated).sum())
    pairs = np.unique(np.sort(np.c_[rows, columns]), axis=0)
    scores = random.normal(size=len(pairs)) - 7 * np.equal(*(pairs // 5).T)
    lines = (
        f"{a // 5}_{a} {b // 5}_{b} {s:.5f}\n" for (a, b), s in zip(pairs, scores, strict=True)
    )
    (path := tmp_path / "pairs.txt").write_text("".join(lines))
    benchmark.pedantic(call, (path, "name"))


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
@pytest.mark.parametrize(
    ("count", "minutiae", "option"),
    [
        (10, 50, "--report=report.html"),
        (1000, 15, "--report=report.html"),
        (1000, 200, "--protocol=all"),
        (1000, 50, "--matcher=mine.py:gap"),
        (10_000, 50, "--protocol=fvc"),
    ],
)
def test_the_benchmark_command(benchmark, cli, tmp_path, monkeypatch, count, minutiae, option):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def gap(a, b): return abs(len(a) - len(b))")
    rm.save(rm.synthetic.generate(count // 5, 5, seed=9, minutiae=minutiae), "set.rmt")
    outcome = benchmark.pedantic(cli, ("benchmark", "set.rmt", option, "--json"))
    benchmark.extra_info["matching_seconds"] = outcome.json()["results"][0]["seconds"]


def test_ours_beside_bozorth3(cli, data, bozorth3):
    sets = [data / "minutiae/mindtct" / name for name in ("fvc2002_db1_b", "fvc2002_db3_b")]
    matchers = ["--matcher=ours", f"--matcher=bozorth3:{bozorth3}"]
    summary = cli("benchmark", *sets, *matchers, "--protocol=unordered", "--json").json()
    own, peer = summary["means"]
    assert own["pairs"] == peer["pairs"] == 2 * 3160
    assert own["eer"] < peer["eer"] < 0.1
