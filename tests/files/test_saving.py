"""What is written reads back the same, with no option."""

import csv
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ridgematch as rm
from ridgematch.scores.files import read_scores
from ridgematch.tables.writing import escape_cell, unescape_cell

pytestmark = pytest.mark.filterwarnings("error")

NAMES = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1)
ESCAPED_NAMES = {
    "=1+1": "'=1+1",
    "+a": "'+a",
    "-x": "'-x",
    "@a": "'@a",
    "a;=1+1": "a;'=1+1",
    'a;"@b': "a;'\"@b",
    " a": "' a",
    "'007": "''007",
}
PLAIN_NAMES = ["000001", "1e5", "1-2", "3.10", "1" * 16, "TRUE", "mar1", "'a", "-1", "#7", "a;b"]


@st.composite
def templates(draw, dpi=(500,)):
    angles = draw(
        st.sampled_from(
            [
                st.floats(0, 360),
                st.floats(0, 6),
                st.integers(180, 359),
                st.integers(0, 31).map(lambda step: step * 11.25),
                st.sampled_from([185, 196, 208, 213, 219, 230]),
            ]
        )
    )
    place = draw(st.sampled_from([st.floats(0, 1000), st.integers(0, 4)]))
    minutia = st.tuples(place, place, angles, st.integers(0, 100), st.integers(0, 2))
    rows = draw(st.lists(minutia, min_size=draw(st.sampled_from([0, 25])), max_size=40))
    if draw(st.booleans()):
        rows.sort()
    size = draw(st.sampled_from([None, (1001, 1200)]))
    return rm.Template(*np.reshape(rows, (-1, 5)).T, draw(st.sampled_from(dpi)), size=size)


def same(a, b):
    return (a is None and b is None) or np.array_equal(a, b)


@pytest.mark.parametrize(("suffix", "degrees"), [(".iso", 360 / 512), (".ansi", 1), (".xyt", 0.5)])
@settings(max_examples=60)
@given(template=templates(dpi=(500, 500, 250, 569, 1000, 2000)))
def test_one_template_survives_up_to_the_formats_resolution(
    tmp_path_factory, suffix, degrees, template
):
    path = tmp_path_factory.getbasetemp() / f"one{suffix}"
    rm.save(template, path, overwrite=True)
    (read,) = rm.load(path)
    keeps_dpi = suffix != ".xyt" and 300 <= template.dpi <= 1200
    assert (len(read), read.dpi) == (len(template), template.dpi if keeps_dpi else 500)
    x, y = np.array([template.x, template.y]) * (read.dpi / template.dpi)
    if suffix == ".xyt" and len(template):
        y -= np.rint(y.min())
    assert np.abs([read.x - x, read.y - y]).max(initial=0) <= 0.5 + 1e-9
    assert np.abs((read.angle - template.angle + 180) % 360 - 180).max(initial=0) <= degrees
    assert same(read.quality, template.quality)
    assert suffix == ".xyt" or same(read.kind, template.kind)


@pytest.mark.parametrize("suffix", [".csv", ".rmt"])
@settings(max_examples=50)
@given(
    entries=st.lists(
        st.tuples(
            templates(dpi=(100, 569)),
            NAMES | st.sampled_from([*ESCAPED_NAMES, *PLAIN_NAMES]),
            NAMES,
        ),
        max_size=3,
    ),
    labelled=st.booleans(),
)
def test_a_set_survives_exactly(tmp_path_factory, suffix, entries, labelled):
    held, names, labels = zip(*entries, strict=True) if entries else ((), (), ())
    original = rm.TemplateSet(held, labels if labelled and entries else None, names)
    path = tmp_path_factory.getbasetemp() / f"set{suffix}"
    rm.save(original, path, overwrite=True)
    read = rm.load(path)
    assert (list(read), read.names) == (list(original), original.names)
    assert read.labels == original.labels or original.labels is None


def test_xyt_stays_plain_numbers_where_it_declares_itself_native(tmp_path):
    rm.save(rm.Template([1, 2], [0, 5], [190, 200]), tmp_path / "a.xyt")
    assert (tmp_path / "a.xyt").read_text() == "1 5 +10\n2 0 20\n"


def test_iso_bytes(tmp_path, make_record):
    rm.save(rm.Template([10], [20], [90], [50], [2], size=(300, 400)), tmp_path / "a.iso")
    expected = bytearray(make_record((0, [(2, 10, 20, 64, 50)])))
    expected[26] = 0  # The quality of the view is unknown.
    assert (tmp_path / "a.iso").read_bytes() == expected


@pytest.mark.parametrize("suffix", [".iso", ".xyt"])
def test_negative_coordinates_are_moved_into_the_image(tmp_path, suffix):
    rm.save(rm.Template([-5, 10], [-7, 3], [0, 90]), tmp_path / f"a{suffix}")
    (read,) = rm.load(tmp_path / f"a{suffix}")
    assert (read.x.tolist(), read.y.tolist()) == ([0, 15], [0, 10])


def test_csv_keeps_names_as_text_in_a_spreadsheet(tmp_path, make_template):
    names = [*ESCAPED_NAMES, *PLAIN_NAMES]
    rm.save(rm.TemplateSet([make_template(count=1)] * len(names), names, names), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as stream:
        cells = [(row["name"], row["label"]) for row in csv.DictReader(stream)]
    assert cells == [(cell, cell) for cell in [*ESCAPED_NAMES.values(), *PLAIN_NAMES]]
    assert rm.load(tmp_path / "a.csv").names == names


@settings(max_examples=500)
@given(NAMES | st.text("'= 1a;\t", min_size=1))
def test_escaping_is_reversible_and_leaves_no_formula(name):
    cell = escape_cell(name)
    assert unescape_cell(cell.strip()) == name
    assert not any(part.lstrip(" ").startswith("=") for part in cell.split(";"))


def test_names_that_version_0_2_escaped_still_read(put):
    rows = "".join(f"'{name},1,2,30\n" for name in PLAIN_NAMES[:-1])
    assert rm.load(put("a.csv", f"name,x,y,angle\n{rows}")).names == PLAIN_NAMES[:-1]


@pytest.mark.parametrize(
    "names", [["001", "002", "003"], ["1.1", "1.2", "2.1"], ["1", "#2", "# 3"], ["1e5", "-1", "a"]]
)
@pytest.mark.parametrize("column_names", [None, ["7.5", "8.5", "9.5"], ["007", "008", "009"]])
def test_csv_matrix_keeps_names_that_look_like_numbers(tmp_path, names, column_names):
    distances = np.random.default_rng(0).random((3, 3))
    rm.matrices.save_matrix(tmp_path / "m.csv", distances, names, column_names)
    matrix = read_scores(tmp_path / "m.csv")
    assert (matrix.rows.names, matrix.columns.names) == (names, column_names or names)
    assert np.array_equal(matrix, distances)


@pytest.mark.parametrize("format", ["iso2005", "ansi2004", "xyt"])
@pytest.mark.parametrize(
    ("names", "labels", "label_file"),
    [
        (["7_1", "7_2", "8_1"], ["7", "7", "8"], False),
        (["a/1", "a/2", "b/1"], ["a", "a", "b"], False),
        (["0", "1", "2"], ["=x", "=x", "007"], True),
    ],
)
def test_a_folder_keeps_names_and_labels(
    tmp_path, make_template, format, names, labels, label_file
):
    original = rm.TemplateSet(map(make_template, range(3)), labels, names)
    rm.save(original, tmp_path / "out", format)
    read = rm.load(tmp_path / "out")
    assert (read.names, read.labels) == (names, labels)
    assert [t.x.tolist() for t in read] == [t.x.tolist() for t in original]
    assert (tmp_path / "out/labels.csv").exists() == label_file


def test_nothing_is_replaced_or_left_behind_by_a_refusal(tmp_path, make_template):
    one, large = make_template(), make_template(count=256)
    rm.save([one], tmp_path / "old")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    for held, path, options, cause in (
        ([make_template(1), one], "old", {}, "already exists"),
        ([make_template(1), large], "old", {"overwrite": True}, "template '1': 256 minutiae"),
        ([one, large], "new", {}, "at most 255"),
        ([one, one], "a.iso", {}, "holds one template"),
        ([one], "a.png", {}, "suffix names no format"),
        ([one], "a.bin", {"format": "iso2011"}, "cannot be written"),
        ([one], "gone/a.rmt", {}, "does not exist"),
        (rm.TemplateSet([one], names=["../up"]), "new", {}, "cannot name a file"),
        (rm.TemplateSet([one], names=["/up"]), "new", {}, "cannot name a file"),
        (rm.TemplateSet([one, one], names=["a", "A"]), "new", {}, "two templates"),
    ):
        with pytest.raises(rm.InputError, match=cause):
            rm.save(held, tmp_path / path, **options)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def first_packed_set():
    return rm.TemplateSet(
        [
            rm.Template([1.5, -2], [3, 4], [10.25, 359], [5, 100], [1, 2], 569, size=(30, 40)),
            rm.Template([], [], []),
        ],
        [7, ("é", 2)],
        ["7_1", "指"],
    )


def test_a_packed_file_of_version_1_still_reads():
    read, expected = rm.load(Path(__file__).with_name("version1.rmt")), first_packed_set()
    assert (list(read), read.names, read.labels) == (
        list(expected),
        expected.names,
        expected.labels,
    )


def test_a_packed_set_can_be_pickled_and_replaced(tmp_path):
    path = tmp_path / "a.rmt"
    rm.save(first_packed_set(), path)
    read = rm.load(path)
    assert list(pickle.loads(pickle.dumps(read))) == list(first_packed_set())
    rm.save(read[:1], path, overwrite=True)
    assert list(rm.load(path)) == list(read[:1])


def test_a_packed_template_of_50_minutiae_takes_under_500_bytes(tmp_path, make_template):
    names = [f"{i // 8}_{i % 8}" for i in range(1000)]
    rm.save(rm.TemplateSet([make_template(count=50)] * 1000, names, names), tmp_path / "a.rmt")
    assert (tmp_path / "a.rmt").stat().st_size < 500 * 1000


def test_any_damage_to_a_packed_file_is_an_error(put):
    good = Path(__file__).with_name("version1.rmt").read_bytes()
    for at in range(len(good)):
        for damaged in (good[:at], good[:at] + bytes([good[at] ^ 16]) + good[at + 1 :]):
            with pytest.raises(rm.InputError, match=r"a\.rmt"):
                rm.load(put("a.rmt", damaged))
    with pytest.raises(rm.InputError, match=r"version 2.*newer"):
        rm.load(put("a.rmt", good[:8] + b"\2" + good[9:]))


def test_packed_sets_that_reuse_names_are_kept_apart(tmp_path, make_template):
    for name in ("db1", "db2"):
        rm.save(rm.TemplateSet([make_template()], ["7"], ["7_1"]), tmp_path / f"{name}.rmt")
    with pytest.warns(rm.RidgematchWarning, match="repeats names"):
        read = rm.load(tmp_path)
    assert (read.names, read.labels) == (["db1/7_1", "db2/7_1"], ["db1/7", "db2/7"])
