"""Finding files, ordering them and labelling them."""

import os
import re

import pytest

import ridgematch as rm
from ridgematch.labels.names import natural_sorted

XYT = "10 100 200 50\n30 80 45 60\n"


@pytest.fixture
def fill(put, tmp_path):
    def write(*names):
        for name in names:
            put(name, XYT)
        return tmp_path

    return write


def test_natural_order():
    names = ["2_1", "7_2", "7_10", "10_1", "a9", "A10", "b"]
    assert natural_sorted(reversed(names)) == names


def test_file_folder_glob_and_list_agree(fill, monkeypatch):
    folder = fill("7_10.xyt", "7_2.XYT", "10_1.xyt")
    files = sorted(folder.iterdir())
    monkeypatch.chdir(folder)
    for source in (
        folder,
        f"{folder}/",
        ".",
        "*",
        f"{folder}/**",
        files,
        iter(files),
        ["7*", "1*"],
    ):
        templates = rm.load(source)
        assert (templates.names, templates.labels) == (["7_2", "7_10", "10_1"], ["7", "7", "10"])


def test_formats_mix_in_name_order(fill, put, make_record):
    put("b.iso", make_record((0, [(1, 1, 1, 1, 1)]), (0, [])))
    templates = rm.load(fill("a.xyt", "c.xyt"))
    assert templates.names == ["a", "b#1", "b#2", "c"]
    assert templates.counts.tolist() == [2, 1, 0, 2]


@pytest.mark.filterwarnings("error")
def test_clutter_does_no_harm(fill, put):
    for name in ("README", "README.md", "readme.txt", ".DS_Store", "._1_1.xyt", "Thumbs.db"):
        put(name, b"\0\1 clutter")
    put("1_1.brw", b"\xff" * 9), put("__MACOSX/1_1.xyt", b"\0"), put(".git/a.xyt", b"\0")
    folder = fill("1_1.xyt")
    (folder / "loop").symlink_to(folder)
    assert rm.load(folder).names == rm.load(folder, "xyt").names == ["1_1"]


@pytest.mark.parametrize("name", ["results.txt", "table.csv", "info.json", "run.yaml", "all.zip"])
@pytest.mark.parametrize("format", [None, "xyt"])
def test_other_strays_are_passed_over_aloud(fill, put, name, format):
    put(name, "nothing, of use")
    with pytest.warns(rm.RidgematchWarning, match=f"{name}: passed over"):
        assert len(rm.load(fill("1_1.xyt"), format)) == 1


@pytest.mark.parametrize("name", ["1_2.iso", "1_2.png", "1_2.txt", "1_2.dat"])
@pytest.mark.parametrize("content", [b"", b"\x07garbage\0"])
def test_a_damaged_template_is_never_skipped(fill, put, name, content):
    put(name, content)
    with pytest.raises(rm.InputError, match=name):
        rm.load(fill("1_1.txt"))


def test_missing_things_are_named(tmp_path):
    (tmp_path / "empty").mkdir(), (tmp_path / "links").mkdir()
    (tmp_path / "links/a.xyt").symlink_to("gone")
    for source, cause in (
        (tmp_path / "a.xyt", r"a\.xyt: no such file"),
        (tmp_path / "*.iso", "no file matches"),
        (tmp_path / "empty", "empty: holds no templates"),
        (tmp_path / "links", r"a\.xyt: No such file"),
        ([], "holds no templates"),
        (7, "not a int"),
    ):
        with pytest.raises(rm.InputError, match=cause):
            rm.load(source)


def test_a_print_is_not_loaded_twice(fill, put):
    put("1_1.png", b"\x89PNG"), put("1_1.min", "0 Minutiae Detected\n")
    folder = fill("1_1.xyt")
    with pytest.warns(rm.RidgematchWarning, match="template file of the same name"):
        assert rm.load(folder).counts.tolist() == [2]
    assert rm.load(folder, "min").counts.tolist() == [0]


def test_image_newer_than_its_template_needs_a_format(fill, put):
    directory = fill("1_1.xyt")
    put("1_1.png", b"\x89PNG")
    os.utime(directory / "1_1.xyt", (1e9, 1e9))
    with pytest.raises(rm.InputError, match=r"1_1\.png: .*1_1\.xyt.*--format"):
        rm.load(directory)
    with pytest.warns(rm.RidgematchWarning):
        assert rm.load(directory, "xyt").names == ["1_1"]


def test_directories_named_like_documents_are_read_and_written(fill, tmp_path):
    names = [f"{subject}/1" for subject in ("ann", "j.md", "license", "notes", "sources")]
    fill(*(f"in/{name}.xyt" for name in names))
    for source in tmp_path / "in", tmp_path / "in" / "*":
        assert rm.load(source, labels="folder").names == names
    rm.save(rm.load(tmp_path / "in", labels="folder"), tmp_path / "out")
    assert rm.load(tmp_path / "out", labels="folder").names == names


@pytest.mark.parametrize("format", [None, "image"])
@pytest.mark.parametrize(
    ("name", "content"), [("2.gif", b"GIF89a"), ("2.scan", b"GIF89a"), ("2.tga", b"\0\0\3")]
)
def test_image_that_cannot_be_decoded_is_an_error(put, drawing, encoded, name, content, format):
    directory = put("1.png", encoded(drawing(), "PNG")).parent
    put(name, content)
    with pytest.raises(rm.InputError, match=name):
        rm.load(directory, format, extractor="mindtct")


def test_unsupported_image_is_skipped_if_the_format_names_templates(fill, put):
    put("logo.gif", b"GIF89a\xff")
    with pytest.warns(rm.RidgematchWarning, match=r"logo\.gif"):
        assert rm.load(fill("1_1.xyt"), "xyt").names == ["1_1"]


@pytest.mark.parametrize("names", [["#1", "b", "c"], ["a", "b", "##3"], ["#1", "#2", "#3"]])
def test_rows_whose_name_starts_with_a_hash_are_read(put, fill, names):
    comments = "# a, comment, of, width\n#another\n"
    rows = "".join(f"{name},10,20,30\n" for name in names)
    assert rm.load(put("a.csv", f"name,x,y,angle\n{rows}{comments}")).names == names
    directory = fill(*(f"in/{name}.xyt" for name in names)) / "in"
    labels = put("who.csv", "name,label\n" + "".join(f"{name},{name}!\n" for name in names))
    assert sorted(rm.load(directory, labels=labels).labels) == sorted(f"{n}!" for n in names)


def test_damaged_row_whose_name_starts_with_a_hash_is_an_error(put):
    with pytest.raises(rm.InputError, match="line 3: 'about 3'"):
        rm.load(put("a.csv", "name,x,y,angle\na,1,2,30\n#b,about 3,4,50\nc,5,6,70\n"))


def test_hash_before_a_number_is_a_comment_unless_the_column_holds_names(put):
    assert len(rm.load(put("a.xyt", XYT + "#11 12 13 14\n"))[0]) == 2
    assert len(rm.load(put("a.csv", "x,y,angle\n1,2,30\n#3,4,50\n5,6,70\n"))[0]) == 2
    with pytest.raises(rm.InputError, match=r"a\.csv: line 3: '#2'"):
        rm.load(put("a.csv", "name,x,y,angle\n1,1,2,30\n#2,3,4,50\n3,5,6,70\n"))


def test_files_that_share_a_name_keep_their_suffixes(fill, put, make_record):
    put("1_1.iso", make_record((0, [])))
    with pytest.warns(rm.RidgematchWarning, match="several files"):
        assert rm.load(fill("1_1.xyt")).names == ["1_1.iso", "1_1.xyt"]


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["a_b_1", "a_b_2", "01_1"], ["a_b", "a_b", "01"]),
        (["left", "right_thumb"], None),
        (["ann/1", "ann/2", "bob/1"], ["ann", "ann", "bob"]),
        (["ann/img_1", "ann/img_2", "bob/img_1"], ["ann", "ann", "bob"]),
        (["ann/0101_9", "ann/0102_9", "bob/0103_9"], ["ann", "ann", "bob"]),
        (["may/7_1", "may/8_1", "june/7_2", "june/8_2"], ["7", "8", "7", "8"]),
        (["may/7_1", "may/7_2", "june/7_3"], ["may", "may", "june"]),
    ],
)
def test_labels_follow_the_layout(fill, names, labels):
    read = rm.load(fill(*(f"{name}.xyt" for name in names)))
    assert read[names].labels == labels


def test_sets_that_reuse_finger_numbers_are_not_pooled(fill):
    folder = fill("db1/7_1.xyt", "db1/7_2.xyt", "db1/8_1.xyt", "db2/7_1.xyt")
    with pytest.warns(rm.RidgematchWarning, match="--labels name"):
        assert rm.load(folder).labels == ["db1/7", "db1/7", "db1/8", "db2/7"]
    assert rm.load(folder, labels="name").labels == ["7", "7", "8", "7"]


@pytest.mark.parametrize(
    ("rule", "labels"),
    [
        ("folder", ["a", "b"]),
        (r"s(\d+)-(L|R)", ["1_L", "2_R"]),
        (re.compile(r"(s)(?P<label>\d)"), ["1", "2"]),
        ({"a/s1-L": 5, "b/s2-R": 6}, [5, 6]),
        ([5, 6], [5, 6]),
    ],
)
def test_label_rules(fill, rule, labels):
    assert rm.load(fill("a/s1-L.xyt", "b/s2-R.xyt"), labels=rule).labels == labels


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "table",
    [
        "a/p,007\nb/q,8\n",
        "file,finger\np.xyt,007\nq.xyt,8\n",
        "\ufeffWho\r\nLabel;Age;File name\r\n007;3;C:\\d\\a\\p.xyt\r\n8;4;C:\\d\\b\\q.xyt\r\n",
        "p 007\nq\t8\n",
    ],
)
def test_labels_from_a_table(fill, put, table):
    folder = fill("a/p.xyt", "b/q.xyt")
    assert rm.load(folder, labels=str(put("who.csv", table))).labels == ["007", "8"]


def test_labels_that_do_not_fit_are_refused(fill, put, tmp_path):
    folder = fill("set/p.xyt", "set/q.xyt") / "set"
    for rule, cause in (
        ("name", "p has no finger"),
        ("fingers", "a regular expression with a group"),
        ("(", "no regular expression"),
        ("(p)", "q does not match"),
        (put("short.csv", "p,1\n"), "q has no label"),
        (put("twice.csv", "p,1\np,2\nq,1\n"), "several labels"),
        (tmp_path / "gone.csv", "gone.csv"),
        ([1], "1 labels for 2"),
    ):
        with pytest.raises(rm.InputError, match=cause):
            rm.load(folder, labels=rule)


def test_a_print_kept_in_two_formats_is_no_genuine_pair(fill, put, make_record):
    folder = fill("ann/1.xyt", "ann/2.xyt", "bob/1.xyt")
    put("ann/1.iso", make_record((1, [(1, 1, 1, 1, 1)])))
    with pytest.warns(rm.RidgematchWarning, match="several files are named ann/1"):
        assert rm.load(folder).labels is None
    assert rm.load(folder / "*/*.xyt").labels == ["ann", "ann", "bob"]


def test_a_file_of_labels_is_never_ignored_in_silence(fill, put):
    folder = fill("a_1.xyt", "a_2.xyt")
    table = put("labels.csv", "file,subject\na_1.xyt,ann\na_2.xyt,bob\n")
    with pytest.warns(rm.RidgematchWarning, match="labels.csv: not used"):
        assert rm.load(sorted(folder.iterdir())).labels == ["a", "a"]
    assert rm.load(folder, labels=table).labels == ["ann", "bob"]


def test_template_format_skips_an_unsupported_image_unless_it_is_named(tmp_path):
    template_path, image_path = tmp_path / "1_1.ist", tmp_path / "2_1.gif"
    template = rm.Template(range(20, 220, 20), range(15, 165, 15), range(0, 300, 30))
    template_path.write_bytes(template.to_bytes("iso2005"))
    image_path.write_bytes(b"GIF89a" + bytes(64))
    with pytest.warns(rm.RidgematchWarning) as warnings:
        assert len(rm.load(tmp_path, format="iso2005")) == 1
    assert any("it is an image" in str(warning.message) for warning in warnings)
    with pytest.raises(rm.InputError, match=r"2_1\.gif"):
        rm.load([template_path, image_path], format="iso2005")
