"""The index, against brute force."""

import itertools
import json
import os
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch import _core
from ridgematch.matrices import close_pairs, index_file

pytestmark = pytest.mark.filterwarnings("ignore:.* templates have ")

ALL = 1e9
"""An effort at which every pair is a candidate."""
VERSION_1 = Path(__file__).with_name("version1.rmi")


@pytest.fixture(scope="module")
def crowd():
    return rm.synthetic.generate(fingers=130, impressions=3, seed=3)


@pytest.fixture(scope="module")
def square(crowd):
    return rm.square_matrix(crowd)


@pytest.fixture
def small_segments(monkeypatch):
    for module in (rm.matrices.index, close_pairs):
        monkeypatch.setattr(module, "SEGMENT", 100)
    monkeypatch.setattr(close_pairs, "_DIAGONAL_STEP", 30)


def same(first, second):
    return all(map(np.array_equal, first, second))


def results(crowd, index=None, **options):
    """With little effort, so that they depend on the votes."""
    options["effort"] = 0.1
    found = rm.duplicates(crowd, 0.9, index=True, **options)
    index = index or rm.Index(crowd, options.get("threads"))
    return found.pairs, found.distances, *rm.search(crowd[:40], index, 8, **options)


def test_duplicates_are_nearly_all_the_exhaustive_ones_with_exact_distances(crowd, square):
    found, due = rm.duplicates(crowd, index=True), rm.duplicates(crowd)
    assert np.array_equal(found.distances, square[*found.pairs.T])
    assert set(map(tuple, found.pairs)) <= set(map(tuple, due.pairs))
    assert len(found) >= 0.99 * len(due) > 200
    assert 0 < len(rm.duplicates(crowd, 1, index=True)) < 0.3 * found.compared


def test_full_effort_is_exhaustive(crowd, square, small_segments):
    found = rm.duplicates(crowd, 0.8, index=True, effort=ALL)
    assert np.array_equal(found.pairs, np.argwhere(np.triu(square <= np.float32(0.8), 1)))
    assert same(
        rm.search(crowd[:9], crowd, 7, index=True, effort=ALL), rm.search(crowd[:9], crowd, 7)
    )


@pytest.mark.parametrize("k", [1, 10, 1000])
def test_search_gives_k_real_candidates_even_to_a_blank_probe(crowd, k):
    probes = [*crowd[:5], rm.Template([], [], [])]
    with pytest.warns(rm.RidgematchWarning, match="too few minutiae"):
        (indices, distances), matrix = (
            rm.search(probes, rm.Index(crowd), k),
            rm.cdist(probes, crowd),
        )
    assert {len(set(row)) for row in indices.tolist()} == {min(k, len(crowd))}
    assert np.array_equal(distances, np.take_along_axis(matrix, indices, 1))
    assert (np.diff(distances) >= 0).all() and indices[:5, 0].tolist() == [0, 1, 2, 3, 4]


def test_a_turned_and_rescaled_print_is_found(crowd):
    index, t = rm.Index(crowd), crowd[200]
    for degrees in (37, 180, 290):
        moved = (t.x + 1j * t.y) * np.exp(-1j * np.radians(degrees)) * 2
        probe = rm.Template(moved.real, moved.imag, t.angle + degrees, t.quality, dpi=1000)
        assert rm.search(probe, index, 1, effort=0.03)[0].tolist() == [[200]]


@pytest.mark.parametrize("level", _core.simd_levels())
def test_every_simd_level_and_thread_count_agrees(crowd, level, monkeypatch):
    due, built = results(crowd[:150], threads=1), rm.Index(crowd[:150]).segments[0]
    monkeypatch.setenv("RIDGEMATCH_SIMD", level)
    assert same(results(crowd[:150], threads=3), due)
    assert same(rm.Index(crowd[:150], threads=3).segments[0][1:], built[1:])


def test_results_do_not_depend_on_how_it_grew(crowd, request):
    due = results(crowd)
    request.getfixturevalue("small_segments")
    index = rm.Index()
    for part in np.split(np.arange(len(crowd)), [1, 2, 70, 71, 72, 99, 100, 340, 385]):
        index.add(crowd[part])
    assert [segment.size for segment in index.segments] == [100, 100, 100, 85, 5]
    assert same(results(crowd, pickle.loads(pickle.dumps(index))), due)
    assert index.templates.identities[:2] == crowd.identities[:2] and index.holds(crowd)


def test_unnamed_templates_are_numbered_on_and_lost_labels_are_told(prints):
    index = rm.Index(prints[:2])
    with pytest.warns(rm.RidgematchWarning, match="only one of the two sets has labels"):
        index.add(prints[2])
    assert index.templates.names == ["1_1", "1_2", "2"]


def test_many_copies_of_one_print_overflow_nothing(crowd):
    index = rm.Index(crowd[[1] + [0] * 700 + [9]])
    found = rm.duplicates(crowd[[0, 9]], 0, against=index)
    assert found.pairs.tolist() == [[0, at] for at in range(1, 701)] + [[1, 701]]


def test_odd_templates_find_themselves():
    rng, line = np.random.default_rng(0), np.arange(60) * 11
    odd = [
        rm.Template(*rng.uniform(-30000, 30000, (3, 2000)), dpi=100),
        rm.Template(line, line, line),
        rm.Template(line % 70, line // 70 * 9, line * 0),
        rm.Template([0, 40, 0, 50], [0, 0, 30, 60], [0, 80, 170, 300]),
    ]
    assert rm.search(odd, rm.Index(odd), 1)[0].ravel().tolist() == [0, 1, 2, 3]
    assert rm.duplicates(odd + odd, 0, index=True).groups == [[0, 4], [1, 5], [2, 6], [3, 7]]


def test_nothing_on_either_side(prints, tmp_path):
    rm.Index().save(tmp_path / "none.rmi")
    assert rm.search(prints, rm.Index.open(tmp_path / "none.rmi"))[0].shape == (40, 0)
    assert rm.search([], rm.Index(prints))[1].shape == (0, 10)
    assert not rm.duplicates([], index=True) and not rm.duplicates(prints, against=rm.Index())


@pytest.mark.parametrize("form", ["set", "new index", "index"])
def test_against_a_registry(crowd, square, small_segments, form):
    new, registry = crowd[::3], crowd[np.arange(len(crowd)) % 3 > 0]
    against = rm.Index(registry) if form == "index" else registry
    found = rm.duplicates(new, 0.3, against=against, index=form == "new index", effort=ALL)
    across = square[::3, np.arange(len(crowd)) % 3 > 0]
    assert np.array_equal(found.pairs, np.argwhere(across <= np.float32(0.3)))
    assert found.compared == across.size
    assert all(len({(new + registry).labels[at] for at in group}) == 1 for group in found.groups)


@pytest.mark.parametrize("large", [False, True])
def test_a_saved_index_gives_the_same_and_grows(
    crowd, tmp_path, monkeypatch, small_segments, large
):
    if large:
        monkeypatch.setattr(index_file, "_SMALL_BYTES", 0)
        monkeypatch.setattr(index_file, "available_memory", lambda: 0)
    rm.Index(crowd[:250]).save(path := tmp_path / "p.rmi")
    index = rm.Index.open(path)
    index.add(crowd[250:])
    with pytest.raises(rm.InputError, match="already exists"):
        index.save(path)
    index.save(path, overwrite=True)
    assert same(results(crowd, rm.Index.open(path)), results(crowd))
    assert rm.Index.open(path).templates.names == crowd.names


def test_no_damage_to_a_file_goes_unnoticed(prints, tmp_path):
    rm.Index(prints[:3]).save(path := tmp_path / "p.rmi")
    whole = path.read_bytes()
    for at in [0, 8, 16, 23, *range(30, len(whole), len(whole) // 25), len(whole) - 1]:
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(data)
            with pytest.raises(rm.InputError, match=r"p\.rmi: "):
                rm.Index.open(path)


def test_a_large_file_that_changes_gives_an_error_or_the_old_result(prints, tmp_path, monkeypatch):
    monkeypatch.setattr(index_file, "_SMALL_BYTES", 0)
    rm.Index(prints).save(path := tmp_path / "p.rmi")
    used, unused = rm.Index.open(path), rm.Index.open(path)
    before = rm.search(prints, used)
    os.truncate(path, 5000)
    assert same(rm.search(prints, used), before)
    with pytest.raises(rm.InputError, match="has changed"):
        rm.search(prints, unused)


def test_an_index_is_bound_to_its_templates_and_matcher(prints, tmp_path):
    classic = rm.ElasticMatcher.classic()
    index = rm.Index(prints, matcher=classic)
    index.save(path := tmp_path / "p.rmi")
    assert same(rm.search(prints, index, 40), rm.search(prints, prints, 40, matcher=classic))
    for refused, cause in [
        (lambda: rm.Index.open(path), "was made for ElasticMatcher"),
        (lambda: rm.search(prints, index, matcher=rm.ElasticMatcher()), "another matcher"),
        (lambda: rm.duplicates(prints[::-1], 0.5, index=index), "other templates"),
        (
            lambda: rm.Index(prints, matcher=rm.matchers.FunctionMatcher(max)),
            "needs an ElasticMatcher",
        ),
        (lambda: rm.search(prints, index, effort=0), "effort must be"),
    ]:
        with pytest.raises(rm.InputError, match=cause):
            refused()


def test_version_1_opens_and_holds_what_is_built_today():
    index = rm.Index.open(VERSION_1)
    assert index.templates.names == ["1_1", "1_2", "2_1", "2_2"]
    # If this fails, the triangles have changed, and old files would silently find less.
    assert same(index.segments[0][1:], rm.Index(index.templates).segments[0][1:])
    assert rm.duplicates(index.templates[2], 0, against=index).pairs.tolist() == [[0, 2]]


def test_a_long_exhaustive_job_mentions_the_index(prints, monkeypatch):
    monkeypatch.setattr(close_pairs, "_PAIRS_A_CORE_SECOND", 1)
    for call in (lambda: rm.duplicates(prints, threads=1), lambda: rm.search(prints, prints, 1, 1)):
        with pytest.warns(rm.RidgematchWarning, match="--index"):
            call()


def test_real_pairs_are_kept(data):
    prints = rm.load(data / "minutiae" / "leader-low" / "fvc2002_db1_b")
    threshold = rm.ElasticMatcher().threshold()
    kept, due = (len(rm.duplicates(prints, threshold, index=index)) for index in (True, False))
    assert kept >= 0.99 * due > 250


def rewrite_index(path, change):
    """Call `change` on the manifest and the segment's arrays, and give them right checksums."""
    data = path.read_bytes()
    manifest_end = 24 + int.from_bytes(data[16:24], "little")
    manifest = json.loads(data[24:manifest_end])
    offsets = np.cumsum([manifest_end + 4, *manifest["segments"][0][0]])
    arrays = [data[start:end] for start, end in itertools.pairwise(offsets)]
    manifest["segments"][0][0] = None
    change(manifest, arrays)
    body = b"".join(arrays)
    for segment in manifest.get("segments", ()):
        segment[:] = segment[0] or list(map(len, arrays)), zlib.crc32(body)
    text = json.dumps(manifest).encode()
    head = data[:16] + len(text).to_bytes(8, "little") + text
    path.write_bytes(head + zlib.crc32(head).to_bytes(4, "little") + body)


def overflow_list_lengths(_, arrays):
    lengths = np.frombuffer(zlib.decompress(arrays[6]), "<u4").copy()
    lengths[[1, -1]] += 2**31
    arrays[6] = zlib.compress(lengths.tobytes())


@pytest.mark.parametrize(
    "change",
    [
        overflow_list_lengths,
        lambda _, arrays: arrays.__setitem__(6, b"not zlib"),
        lambda _, arrays: arrays.__setitem__(6, zlib.compress(bytes(8))),
        lambda _, arrays: arrays.__setitem__(5, arrays[5][2:]),
        lambda _, arrays: arrays.__setitem__(2, arrays[2][1:]),
        lambda _, arrays: arrays.pop(),
        lambda manifest, _: manifest.pop("matcher"),
        lambda manifest, _: manifest["identities"]["names"].pop(),
        lambda manifest, _: manifest["segments"][0].__setitem__(0, ["8"] * 7),
    ],
)
def test_invalid_index_with_right_checksums_is_reported_as_damaged(tmp_path, prints, change):
    rm.Index(prints).save(tmp_path / "a.rmi")
    rewrite_index(tmp_path / "a.rmi", lambda *_: None)
    assert len(rm.Index.open(tmp_path / "a.rmi")) == len(prints)
    rewrite_index(tmp_path / "a.rmi", change)
    with pytest.raises(rm.InputError, match=r"a\.rmi: .*damaged index"):
        rm.Index.open(tmp_path / "a.rmi")
