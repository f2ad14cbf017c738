import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy.spatial import distance

import ridgematch as rm


def test_every_matrix_call_equals_single_matches(prints):
    expected = np.array([[rm.match(a, b).distance for b in prints] for a in prints], np.float32)
    pairs = np.random.default_rng(0).integers(len(prints), size=(500, 2))
    for threads in (1, 2, 5):
        assert np.array_equal(rm.square_matrix(prints, threads), expected)
        assert np.array_equal(rm.pdist(prints, threads), distance.squareform(expected))
        assert np.array_equal(rm.cdist(prints[:7], list(prints), threads), expected[:7])
        assert np.array_equal(rm.cdist(prints, prints[3], threads), expected[:, 3:4])
        assert np.array_equal(rm.score_pairs(prints, prints, pairs, threads), expected[*pairs.T])


def test_matrices_that_cross_the_engines_tile_edges(prints):
    # Most are too small to match, which keeps this quick.
    kinds = rm.TemplateSet([*prints[:5], rm.Template([], [], [])])
    picks = np.minimum(np.random.default_rng(0).integers(40, size=4200), 5)
    expected = rm.cdist(kinds, kinds)[np.ix_(picks, picks)]
    large = kinds[picks]
    assert np.array_equal(rm.cdist(large[:2100], large), expected[:2100])
    pairs = np.column_stack([np.arange(4200), np.arange(4200)[::-1]])
    assert np.array_equal(rm.score_pairs(large, large, pairs), expected[*pairs.T])
    np.fill_diagonal(expected, 0)
    assert np.array_equal(rm.square_matrix(large), expected)
    assert np.array_equal(rm.pdist(large), distance.squareform(expected))


@pytest.mark.parametrize("rows", [3, 40])
def test_pairs_of_two_sets_whichever_side_is_used_more(prints, rows):
    others = prints[::-1]
    pairs = np.random.default_rng(0).integers((rows, 9), size=(1500, 2))
    assert np.array_equal(rm.score_pairs(prints, others, pairs), rm.cdist(prints, others)[*pairs.T])


def test_empty_inputs_give_empty_results(prints):
    assert rm.pdist([]).shape == rm.pdist(prints[:1]).shape == (0,)
    assert rm.cdist([], prints).shape == (0, 40) and rm.cdist(prints, []).shape == (40, 0)
    assert rm.square_matrix(prints[:1]).tolist() == [[0]]
    assert rm.score_pairs(prints, prints, []).shape == (0,)


class Difference:
    name, kind = "difference", "distance"

    def __init__(self, symmetric):
        self.symmetric = symmetric

    def scores(self, probes, gallery, *, threads=None):
        difference = np.subtract.outer(probes, gallery)
        return abs(difference) if self.symmetric else difference


@pytest.mark.parametrize("symmetric", [True, False])
def test_any_matcher_fills_the_same_matrices(symmetric):
    samples, matcher = np.random.default_rng(0).random(2100), Difference(symmetric)
    expected, pairs = matcher.scores(samples, samples), np.array([[5, 2], [0, 9], [5, 7]])
    assert np.array_equal(rm.square_matrix(samples, matcher=matcher), expected)
    assert np.array_equal(rm.pdist(samples, matcher=matcher), expected[np.triu_indices(2100, 1)])
    assert np.array_equal(
        rm.score_pairs(samples, samples, pairs, matcher=matcher), expected[*pairs.T]
    )
    covered = np.zeros(expected.shape, int)
    for tile in rm.matrices.pair_tiles(samples, matcher=matcher):
        assert np.array_equal(tile.scores, expected[tile.rows, tile.columns])
        covered[tile.rows, tile.columns] += 1 if tile.wanted is None else tile.wanted
    assert np.array_equal(covered, 1 - (np.tri if symmetric else np.eye)(2100))


@pytest.mark.parametrize("pairs", [[[0, 40]], [[-1, 0]], [[0.5, 1]], [1, 2]])
def test_bad_pairs_are_refused(prints, pairs):
    with pytest.raises(rm.InputError, match="pair"):
        rm.score_pairs(prints, prints, pairs)


@pytest.mark.parametrize("threads", [0, -1, 1.5, 10**6])
def test_bad_thread_counts_are_refused(prints, threads):
    with pytest.raises(rm.InputError, match="threads"):
        rm.pdist(prints, threads)


def test_a_matrix_too_large_for_memory_is_refused_with_its_size():
    million = rm.TemplateSet([rm.Template([], [], [])] * 1000)[np.arange(10**6) % 1000]
    with pytest.raises(rm.InputError, match=r"1,000,000 x 1,000,000 matrix needs 2,000\.0 GB"):
        rm.pdist(million)
    with pytest.raises(rm.InputError, match=r"needs 4,000\.0 GB"):
        rm.cdist(million, million)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_child_forked_after_threads_were_used_can_match(prints):
    expected = rm.pdist(prints)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(rm.pdist, (prints,)).get(60), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupt_from_another_thread_cancels_the_work(many_prints):
    """The timer can only fire if the GIL is released; uncancelled, this would run for minutes."""
    endless = many_prints[np.arange(30_000) % len(many_prints)]
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        rm.search(endless, endless, k=1)
    assert rm.pdist(many_prints[:2]).shape == (1,)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_leaves_no_output(many_prints, tmp_path):
    rm.save(many_prints[np.arange(12_000) % len(many_prints)], tmp_path / "prints.rmt")
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "ridgematch", "matrix", "prints.rmt", "-o", "m.npy"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        while b"Matching" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["prints.rmt"]
