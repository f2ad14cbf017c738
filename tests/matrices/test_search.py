import pickle

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.matrices import close_pairs


@pytest.mark.parametrize("k", [1, 7, 10**9])
def test_search_equals_a_sorted_matrix_with_ties_by_index(many_prints, k):
    probes, gallery = many_prints[:9], many_prints[np.arange(2300) % 1100]
    matrix = rm.cdist(probes, gallery)
    expected = matrix.argsort(kind="stable")[:, :k]
    for form in (gallery, rm.PreparedGallery(gallery)):
        indices, distances = rm.search(probes, form, k)
        assert np.array_equal(indices, expected)
        assert np.array_equal(distances, np.take_along_axis(matrix, expected, 1))


def test_search_with_nothing_on_either_side(prints):
    assert [part.shape for part in rm.search(prints, [])] == [(40, 0), (40, 0)]
    assert [part.shape for part in rm.search([], prints)] == [(0, 10), (0, 10)]
    with pytest.raises(rm.InputError, match="k must be"):
        rm.search(prints, prints, k=0)


def test_a_prepared_gallery_is_a_set_that_brings_its_matcher(prints):
    classic = rm.ElasticMatcher.classic()
    gallery = pickle.loads(pickle.dumps(rm.PreparedGallery(prints, matcher=classic)))
    assert gallery.names == prints.names and list(gallery[2:4]) == list(prints[2:4])
    found = rm.search(prints[0], gallery, k=40)[1]
    assert np.array_equal(found, np.sort(rm.cdist(prints[0], prints, matcher=classic)))
    assert np.array_equal(rm.pdist(gallery), rm.pdist(prints, matcher=classic))


def test_a_prepared_template_of_50_minutiae_is_under_12_kb():
    template = rm.Template(*np.random.default_rng(0).uniform(0, 300, (3, 50)))
    assert 6400 < rm.PreparedGallery([template]).nbytes < 12_000


def test_duplicates_equal_a_thresholded_matrix(many_prints):
    matrix = rm.square_matrix(many_prints)
    threshold = float(np.sort(matrix, axis=None)[3000])
    found = rm.duplicates(many_prints, threshold)
    assert np.array_equal(found.pairs, np.argwhere(np.triu(matrix <= threshold, 1)))
    assert np.array_equal(found.distances, matrix[*found.pairs.T])
    assert found.distances.max() == threshold


def test_groups_follow_chains(prints):
    found = rm.duplicates(prints[[0, 4, 8, 4, 0, 12, 4]])
    assert found.groups == [[0, 4], [1, 3, 6]] and len(found) == 4
    assert rm.duplicates([]).groups == []


def test_the_default_threshold_tightens_with_the_set(prints, many_prints):
    few, many = rm.duplicates(prints[:5]), rm.duplicates(many_prints)
    assert many.threshold < few.threshold == rm.ElasticMatcher().threshold()
    assert few.expected_false_pairs < many.expected_false_pairs == pytest.approx(0.1)
    assert len(many) and all(many_prints.labels[i] == many_prints.labels[j] for i, j in many.pairs)


def test_a_bad_threshold_and_a_flood_of_pairs_are_refused(prints, monkeypatch):
    with pytest.raises(rm.InputError, match="from 0 to 1"):
        rm.duplicates(prints, float("nan"))
    monkeypatch.setattr(close_pairs, "MAX_PAIRS", 100)
    with pytest.raises(rm.InputError, match="make the threshold stricter"):
        rm.duplicates(prints, 1)


def test_prepared_gallery_brings_its_matcher_to_every_call(prints):
    classic = rm.ElasticMatcher.classic()
    gallery, expected = (
        rm.PreparedGallery(prints, matcher=classic),
        rm.cdist(prints, prints, matcher=classic),
    )
    assert np.array_equal(rm.cdist(prints, gallery), expected)
    assert np.array_equal(rm.square_matrix(gallery), expected)
    assert rm.score_pairs(prints, gallery, [[0, 1]]) == expected[0, 1]
    assert np.array_equal(rm.search(prints, gallery, 3)[1], np.sort(expected)[:, :3])
    assert np.array_equal(
        rm.cdist(prints, gallery, matcher=rm.ElasticMatcher()), rm.square_matrix(prints)
    )


@pytest.mark.parametrize("sample_shape", [(1,), (5,), (5, 5)])
def test_search_takes_one_array_as_one_probe(sample_shape):
    gallery, matcher = (
        np.random.default_rng(0).random((5, *sample_shape)),
        rm.matchers.VectorMatcher(),
    )
    for probe in gallery[3], gallery[3].tolist():
        assert rm.search(probe, gallery, 1, matcher=matcher)[0].tolist() == [[3]]
    assert rm.search(gallery, gallery, 1, matcher=matcher)[0].ravel().tolist() == list(range(5))
