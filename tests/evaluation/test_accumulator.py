import pickle
from itertools import combinations, permutations
from types import SimpleNamespace

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.evaluation import Accumulator, accumulator, compare, protocol_pairs

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")


def labelled_matrix(fingers, impressions, seed=0, symmetric=True, gap=2.0):
    random = np.random.default_rng(seed)
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(fingers), impressions))
    ease = random.normal(gap, 0.7, fingers)[labels]
    noise = random.normal(size=(len(labels),) * 2)
    matrix = (noise - (labels[:, None] == labels) * ease).round(2)
    return (np.triu(matrix) + np.triu(matrix, 1).T if symmetric else matrix), labels


def by_pairs(matrix, labels, pairs, kind="distance"):
    classes = {True: [], False: []}
    for row, column in pairs:
        classes[bool(labels[row] == labels[column])].append(matrix[row, column])
    return rm.evaluate(classes[True], classes[False], kind)


def assert_same(result, expected):
    assert (result.n_genuine, result.n_impostor) == (expected.n_genuine, expected.n_impostor)
    np.testing.assert_array_equal(result.det(), expected.det())
    assert (result.eer, result.point_at(0.01)) == (expected.eer, expected.point_at(0.01))
    assert (result.auc, result.d_prime) == pytest.approx((expected.auc, expected.d_prime))


def tiles_of(matrix, side):
    spans = [slice(start, start + side) for start in range(0, len(matrix), side)]
    above = np.triu(np.ones(matrix.shape, bool), 1)
    return [
        SimpleNamespace(rows=r, columns=c, scores=matrix[r, c], wanted=above[r, c])
        for r in spans
        for c in spans
    ]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("ridgematch.scores.matrix._SIDE", 7)
    monkeypatch.setattr("ridgematch.evaluation.protocols._BATCH", 11)


@pytest.mark.parametrize("kind", ["distance", "similarity"])
@pytest.mark.parametrize("symmetric", [True, False])
def test_protocols_choose_the_stated_pairs(small_blocks, kind, symmetric):
    matrix, labels = labelled_matrix(6, 4, symmetric=symmetric)
    once = list(combinations(range(24), 2))
    firsts = {labels.tolist().index(finger) for finger in range(6)}
    fvc = [(j, i) for i, j in once if labels[i] == labels[j] or {i, j} <= firsts]
    every = once if symmetric else list(permutations(range(24), 2))
    listed = [(j, i) for i, j in fvc]
    for protocol, pairs in (("all", every), ("unordered", once), ("fvc", fvc), (listed, listed)):
        result = rm.evaluate(matrix, labels=labels, kind=kind, protocol=protocol)
        assert_same(result, by_pairs(matrix, labels, pairs, kind))


def test_fvc_protocol_has_its_published_size():
    labels = np.repeat(np.arange(100), 8)
    pairs = protocol_pairs(labels, "fvc")
    genuine = labels[pairs[:, 0]] == labels[pairs[:, 1]]
    assert (genuine.sum(), (~genuine).sum()) == (2800, 4950)


@pytest.mark.parametrize("protocol", ["all", "fvc"])
def test_condensed_and_half_filled_matrices_read_as_the_whole(small_blocks, protocol):
    matrix, labels = labelled_matrix(5, 4)
    expected = rm.evaluate(matrix, labels=labels, protocol=protocol)
    below = np.tri(20, dtype=bool)
    forms = [matrix[~below], np.triu(matrix), np.tril(matrix), np.where(below, np.nan, matrix)]
    for form in forms:
        result = rm.evaluate(form, labels=labels, protocol=protocol)
        assert_same(result, expected)
        assert result.impostor_failures == 0
    assert_same(rm.evaluate(matrix.tolist(), labels.tolist(), protocol=protocol), expected)


def test_probes_against_a_gallery_keep_their_diagonal():
    result = rm.evaluate([[1, 7], [8, 2]], labels=["a", "b"], column_labels=["a", "b"])
    assert (result.n_genuine, result.n_impostor, result.eer) == (2, 2, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs labels"),
        ({"labels": [1, 1]}, "2 labels for 3"),
        ({"labels": [1, 2, 3]}, "no two samples share a label"),
        ({"labels": [1, 1, 1]}, "no impostor"),
        ({"labels": [1, 1, np.nan]}, "None or NaN"),
        ({"labels": [1, 1, 2], "protocol": [(0, 3)]}, "outside"),
        ({"labels": [1, 1, 2], "protocol": "best"}, "protocol must be"),
        ({"labels": [1, 1, 2], "column_labels": [1, 2, 2], "protocol": "fvc"}, "against itself"),
    ],
)
def test_bad_matrices_are_named(options, message):
    with pytest.raises(rm.InputError, match=message):
        rm.evaluate(np.ones((3, 3)), **options)


@pytest.mark.parametrize("kept", [50, 100_000])
def test_no_order_of_adding_or_merging_changes_the_result(monkeypatch, kept):
    monkeypatch.setattr(accumulator, "KEPT_GENUINE", kept)
    monkeypatch.setattr(accumulator, "KEPT_IMPOSTORS", kept)
    matrix, labels = labelled_matrix(12, 5)
    matrix[3, 40] = matrix[40, 3] = np.nan
    expected = rm.evaluate(matrix, labels)
    tiles = tiles_of(matrix, 13)[::-1]
    parts = [Accumulator(labels=labels) for _ in range(3)]
    for number, tile in enumerate(tiles):
        parts[number % 3].add_tile(tile)
    first, *others = pickle.loads(pickle.dumps(parts))
    result = first.merge(others[1]).merge(others[0]).result()
    assert_same(result, expected)
    assert result.genuine_failures + result.impostor_failures == 1
    assert result.interval() == expected.interval()
    assert result.worst_impostors() == expected.worst_impostors()
    assert result.worst_genuine() == expected.worst_genuine()


def test_every_distance_of_the_grid_is_counted_exactly():
    distances = np.float32(np.arange(65535) / 65534)
    result = Accumulator(max_distinct=65536).add(distances[:999], distances).add([], distances)
    assert result.result().significant_bits is None
    assert_same(result.result(), rm.evaluate(distances[:999], np.tile(distances, 2)))


@pytest.mark.parametrize("kind", ["distance", "similarity"])
def test_rounded_scores_stay_bounded_and_thresholds_stay_true(kind):
    random, sign = np.random.default_rng(1), 1 if kind == "distance" else -1
    genuine, impostor = sign * random.normal(-2, 1, 5000), sign * random.normal(0, 1, 300_000)
    whole = Accumulator(kind, max_distinct=65536).add(genuine, impostor)
    merged = Accumulator(kind, max_distinct=65536).add(genuine)
    for part in np.array_split(impostor, 3):
        merged.merge(
            pickle.loads(pickle.dumps(Accumulator(kind, max_distinct=65536).add([], part)))
        )
    result = merged.result()
    assert_same(result, whole.result())
    assert result.significant_bits
    assert len(pickle.dumps(merged)) < 16 * 2 * 65536
    for threshold, fmr, fnmr in (result.point_at(0.001), result.eer_point):
        assert fmr == np.mean(sign * impostor <= sign * threshold)
        assert fnmr == np.mean(sign * genuine > sign * threshold)
    assert result.eer == pytest.approx(rm.evaluate(genuine, impostor, kind).eer, abs=1e-3)


def test_unlike_accumulators_do_not_merge():
    with pytest.raises(rm.InputError, match="similarities"):
        Accumulator().merge(Accumulator("similarity"))
    with pytest.raises(rm.InputError, match="labels"):
        Accumulator(labels=[1, 1, 2]).merge(Accumulator(labels=[1, 2, 2]))


def test_worst_pairs_are_the_worst():
    matrix, labels = labelled_matrix(8, 4)
    result = rm.evaluate(-matrix, labels, "similarity")
    pairs = sorted(combinations(range(32), 2), key=matrix.__getitem__)
    impostors = [(i, j, -matrix[i, j]) for i, j in pairs if labels[i] != labels[j]]
    assert result.worst_impostors(5) == impostors[:5]
    genuine = [-matrix[i, j] for i, j in pairs if labels[i] == labels[j]]
    assert [pair.score for pair in result.worst_genuine(5)] == genuine[::-1][:5]


def test_resamples_equal_evaluating_copies_of_the_drawn_fingers():
    matrix, labels = labelled_matrix(7, 4)
    matrix = matrix.round(1)
    rates = rm.evaluate(matrix, labels).resampled([0, 0.1], resamples=20, seed=5)
    fingers = sorted(set(labels.tolist()))
    for draw, row in zip(np.random.default_rng(5).integers(7, size=(20, 7)), rates.T, strict=True):
        drawn = [np.flatnonzero(labels == fingers[index]) for index in draw]
        genuine = [matrix[pair] for own in drawn for pair in combinations(own, 2)]
        blocks = [matrix[np.ix_(a, b)] for a, b in combinations(drawn, 2) if a[0] != b[0]]
        expected = rm.evaluate(genuine, np.ravel(blocks))
        assert row == pytest.approx([expected.eer, expected.zero_fmr, expected.fnmr_at(0.1)])


def test_intervals_from_a_sample_of_the_pairs_stay_near_the_exact_ones(monkeypatch):
    matrix, labels = labelled_matrix(60, 6)
    exact = rm.evaluate(matrix, labels)
    monkeypatch.setattr(accumulator, "KEPT_IMPOSTORS", 4000)
    sampled = rm.evaluate(matrix, labels)
    for fmr in (None, 0.01):
        low, high = exact.interval(fmr)
        assert sampled.interval(fmr) == pytest.approx((low, high), abs=0.15 * (high - low))


def test_pairing_finds_a_gap_that_separate_intervals_hide():
    matrix, labels = labelled_matrix(30, 6)
    better = rm.evaluate(matrix - 0.2 * (labels[:, None] == labels), labels)
    worse = rm.evaluate(matrix, labels)
    assert better.interval().high > worse.interval().low
    gap = compare(better, worse)
    assert gap.difference == better.eer - worse.eer
    assert gap.low < gap.difference < gap.high < 0
    assert gap.p_value < 0.01
    assert compare(worse, worse, fmr=0.01) == (0, 0, 0, 1)
    with pytest.raises(rm.InputError, match="same fingers"):
        compare(worse, rm.evaluate(matrix, labels + 100))
    with pytest.raises(rm.InputError, match="with labels"):
        compare(worse, rm.evaluate([1], [2]))


def test_only_a_huge_matrix_is_rounded(monkeypatch):
    labels = np.arange(300) // 3
    matrix = np.random.default_rng(0).normal(size=(300, 300)) - 3 * (labels[:, None] == labels)
    monkeypatch.setattr("ridgematch.evaluation.api.MAX_DISTINCT", 65_536)
    exact = rm.evaluate(matrix, labels)
    monkeypatch.setattr("ridgematch.evaluation.api.MAX_UNROUNDED_ENTRIES", matrix.size - 1)
    rounded = rm.evaluate(matrix, labels)
    assert exact.significant_bits is None
    assert rounded.significant_bits
    assert rounded.eer == pytest.approx(exact.eer, abs=1e-4)


@pytest.mark.parametrize("decimals", [1, 15])
@pytest.mark.parametrize("largest", [3000, 1 << 28])
def test_scores_held_or_counted_give_the_same_exact_figures(monkeypatch, decimals, largest):
    monkeypatch.setattr("ridgematch.evaluation.counter._BATCH", 500)
    monkeypatch.setattr("ridgematch.evaluation.counter._LARGEST_BATCH", largest)
    monkeypatch.setattr("ridgematch.evaluation.tally._BLOCK", 100)
    random = np.random.default_rng(0)
    genuine, impostor = (random.normal(mean, 1, 9000).round(decimals) for mean in (0, 2))
    halves = Accumulator(max_distinct=None), Accumulator(max_distinct=None)
    for start in range(0, 9000, 300):
        own = halves[start % 900 == 0].add(genuine[start : start + 300], [np.nan])
        own.add([], impostor[start : start + 300])
        if start == 4500:
            early = own.result()
            before = early.det()
    result, limits = halves[0].merge(halves[1]).result(), np.union1d(genuine, impostor)
    assert np.array_equal(early.det(), before)
    assert np.array_equal(
        result.det().fmr[1:], np.sort(impostor).searchsorted(limits, "right") / 9000
    )
    assert result.impostor_failures == 30
    gap = (impostor.mean() - genuine.mean()) / np.sqrt((genuine.var() + impostor.var()) / 2)
    assert result.d_prime == rm.evaluate(genuine, impostor).d_prime == pytest.approx(gap)
