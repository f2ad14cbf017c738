from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import ridgematch as rm
from ridgematch.evaluation import identify

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")

GALLERY = ["a", "b", "a", "c", "d"]
PROBES = ["a", "x", "c", "y", "d", "a"]
score = st.sampled_from([0.0, 1.0, 2.0, 3.0, np.nan])


def best_of_each(row, labels):
    best = {}
    for label, value in zip(labels, row, strict=True):
        if not np.isnan(value):
            best[label] = min(value, best.get(label, np.inf))
    return best


def chance_found(best, mate, rank, threshold=np.inf):
    """Try every way of breaking the ties."""
    if best.get(mate, np.nan) <= threshold:
        return np.mean([mate in sorted(order, key=best.get)[:rank] for order in permutations(best)])
    return 0


@given(arrays(float, (6, 5), elements=score, fill=st.nothing()), st.sampled_from([1, -1]))
def test_rates_match_brute_force(matrix, sign):
    result = identify(sign * matrix, PROBES, GALLERY, "distance" if sign == 1 else "similarity")
    searches = [(best_of_each(row, GALLERY), p) for row, p in zip(matrix, PROBES, strict=True)]
    mated = [search for search in searches if search[1] in GALLERY]
    strangers = [best for best, probe in searches if probe not in GALLERY]
    cmc = [np.mean([chance_found(*search, rank) for search in mated]) for rank in (1, 2, 3, 4)]
    assert result.cmc() == pytest.approx(cmc)
    assert result.rank(2) == pytest.approx(cmc[1])

    points = {}
    for limit in (-1, 0, 1, 2, 3):
        fpir = np.mean([any(v <= limit for v in best.values()) for best in strangers])
        points[limit] = fpir, 1 - np.mean([chance_found(*search, 1, limit) for search in mated])
        assert (result.fpir(sign * limit), result.fnir(sign * limit)) == pytest.approx(
            points[limit]
        )
    for target in (0, 0.5, 1):
        lowest = min(fnir for fpir, fnir in points.values() if fpir <= target)
        assert result.fnir_at(target) == pytest.approx(lowest)
    for threshold, *rates in zip(*result.open_set(), strict=True):
        assert rates == pytest.approx(points[sign * threshold])


def test_a_constant_matcher_does_no_better_than_chance():
    labels = np.repeat(np.arange(5), 3)
    assert identify(np.ones((15, 15)), labels).cmc() == pytest.approx([0.2, 0.4, 0.6, 0.8, 1])


def test_a_sample_does_not_find_itself(monkeypatch):
    monkeypatch.setattr("ridgematch.scores.matrix._STRIP", 3)
    matrix = np.array([[0, 5, 4], [5, 0, 6], [4, 6, 0]])
    for form in (matrix, np.triu(matrix), np.tril(matrix)):
        result = identify(form, ["a", "a", "b"])
        assert (result.n_mated, result.n_non_mated, result.rank(1)) == (2, 1, 0.5)
        assert (result.fpir(3.9), result.fpir(4)) == (0, 1)


def test_missing_classes_are_errors():
    with pytest.raises(rm.InputError, match="no probe has a mate"):
        identify([[1, 2]], ["x"], ["a", "b"])
    with pytest.raises(rm.InputError, match="not in the gallery"):
        identify([[1, 2]], ["a"], ["a", "b"]).fpir(1)


def test_a_list_of_each_pair_once_ranks_as_its_matrix_does(tmp_path):
    prints = rm.synthetic.generate(12, 3, minutiae=20)
    square, names = rm.square_matrix(prints), prints.names
    lines = (
        f"{names[i]} {names[j]} {square[i, j]:.9f}\n" for i in range(36) for j in range(i + 1, 36)
    )
    (tmp_path / "pairs.txt").write_text("".join(lines))
    listed = rm.evaluation.evaluate_file(tmp_path / "pairs.txt", identification=True)
    whole = identify(square, prints.labels)
    assert whole.rank(1) < 1
    assert np.array_equal(listed.identification.cmc(), whole.cmc())
