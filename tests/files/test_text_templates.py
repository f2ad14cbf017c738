""".xyt, .min and CSV files as people save them."""

import math

import numpy as np
import pytest

import ridgematch as rm

XYT = "10 100 200 50\n30 80 45 60\n20 40 359 70\n"
FROM_XYT = rm.Template([10, 30, 20], [0, 20, 60], [20, 225, 179], [50, 60, 70])
CSV = "x,y,angle,quality,type\n10.5,100,200,50,ending\n30,80,45,60,B\n"
FROM_CSV = rm.Template([10.5, 30], [100, 80], [200, 45], [50, 60], [1, 2])
MIN = """Image (w,h) 300 400

2 Minutiae Detected

   0 :   29,  237 :  2 :  0.113 :RIG : DIS :  1 :   60, 173;  1
   1 :   34,  259 : 24 :  0.900 :BIF : APP :  3
"""
FROM_MIN = rm.Template([29, 34], [237, 259], [67.5, 180], [11, 90], [1, 2], size=(300, 400))


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.rstrip(),
        lambda text: text + "\0" * 50,
        lambda text: "# made by hand\n" + text,
        lambda text: text.replace(" ", "\t"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("é.XYT", XYT, FROM_XYT),
        ("a.txt", XYT, FROM_XYT),
        ("a.CSV", CSV, FROM_CSV),
        ("a.min", MIN, FROM_MIN),
    ],
    ids=["xyt", "txt", "csv", "min"],
)
def test_any_way_of_saving_text_gives_the_same_template(put, save, name, text, expected):
    assert list(rm.load(put(name, save(text)))) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "x y theta quality\n" + XYT,
        "Scan of 3 May\nX\tY\tT\tQ\n" + XYT.replace(" ", "\t"),
        XYT.replace(" ", ", "),
        XYT.replace(" ", ",0;"),
        XYT.replace(" ", ",0 "),
        XYT.replace(" ", ".0   "),
        "010 100 200 050\n030 080 045 060\n020 040 359 070\n",
        "1e1 1.0e+02 -160 0.5\n30 80 45 0.6\n20 40 -1 0.7\n",
    ],
)
def test_xyt_spellings(put, text):
    assert rm.load(put("a.xyt", text))[0] == FROM_XYT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (XYT + "5 6", "line 4: 2 columns"),
        (XYT + "5 6 7", "line 4: 3 columns, but others have 4"),
        ("1 2 3 4 5 6\n", "line 1: 6 columns"),
        ("1 2 nan\n", "line 1: 'nan' is not a finite"),
        (XYT + "1 inf 3 4\n", "line 4: 'inf' is not a finite"),
        ("1O 100 200 50\n" + XYT, "line 1: '1O 100"),
        ("1O 1OO 2OO 50\n" + XYT, "line 1"),
        ("3\n" + XYT, "line 1: '3' is not like"),
        ("y x theta quality\n" + XYT, ".xyt columns"),
        ("hello there\n", "line 1: 2 columns"),
        ("1 2 300 400\n", "quality must be from 0 to 100"),
        ("1 2 3000\n", "3000 is not an angle"),
        ("70000 2 300\n", "x must be from"),
        ("1 2 300 4 Z\n", "line 1: 'Z' is no type"),
        ("1 2 300\n" * 2001, "2,001 minutiae"),
        ("1 2 300\n" * 200_000, "too large"),
        ("1 2 0.5\n3 4 1.25\n5 6 3.1\n7 8 6.2\n", "radians"),
        (b"1 2 3\n\xff\xfe\x80", "not UTF-8"),
        (bytes(300), "zero bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_xyt_file_is_named_with_its_fault_even_among_good_ones(put, tmp_path, text, cause):
    path = put("bad.xyt", text)
    with pytest.raises(rm.InputError, match=rf"bad\.xyt: .*{cause}"):
        rm.load(path)
    if cause != "radians":
        put("a.xyt", XYT), put("z.xyt", XYT)
        with pytest.raises(rm.InputError, match=rf"bad\.xyt: .*{cause}"):
            rm.load(tmp_path)


def test_files_of_unlike_shapes_stay_apart_in_a_folder(put, tmp_path):
    for name, text in enumerate(["", XYT, "1 2 300\n\n4 5 6\n", "\n", XYT, ""]):
        put(f"{name}.xyt", text)
    templates = rm.load(tmp_path)
    assert templates.counts.tolist() == [0, 3, 2, 0, 3, 0]
    assert templates[1] == templates[4] == FROM_XYT


def lines(angles, seed=0):
    x, y = np.random.default_rng(seed).integers(0, 300, (2, len(angles)))
    return "".join(f"{a} {b} {angle}\n" for a, b, angle in zip(x, y, angles, strict=True))


LOW = list(range(3, 180, 6))
MINDTCT_M1 = [5, 17, 28, 33, 39, 50, 62, 95, 140, 174]


def test_a_few_low_angles_are_native(put):
    assert rm.load(put("a.xyt", lines([10, 20, 30, 45, 90])))[0].angle[0] == 190


def test_native_lines_sorted_by_x_and_y_are_native(put):
    text = "".join(f"{i // 3} {i * 7} {i * 13}\n" for i in range(27))
    assert rm.load(put("a.xyt", text))[0].angle[1] == 193


def test_many_low_angles_are_in_doubt_until_an_option_or_the_folder_settles_them(put, tmp_path):
    path = put("a.xyt", lines(LOW))
    with pytest.raises(rm.InputError, match=r"a\.xyt.*in doubt.*--format.*xyt-m1"):
        rm.load(path)
    assert rm.load(path, "xyt")[0].angle[0] == 183
    assert rm.load(path, "xyt-m1")[0].angle[0] == 6
    put("b.xyt", XYT)
    assert rm.load(tmp_path)[0].angle[0] == 183


def test_a_small_file_follows_its_m1_folder_and_each_folder_decides_alone(put, tmp_path):
    put("m1/a.xyt", lines([45, 90])), put("m1/b.xyt", lines(MINDTCT_M1))
    put("native/a.xyt", lines([45, 90])), put("native/b.xyt", XYT)
    assert [template.angle[0] for template in rm.load(tmp_path)] == [90, 10, 225, 20]


def test_a_mixed_folder_is_read_only_if_each_file_shows_its_convention(put, tmp_path):
    put("a.xyt", lines(MINDTCT_M1)), put("b.xyt", XYT)
    assert [template.angle[0] for template in rm.load(tmp_path)] == [10, 20]
    put("c.xyt", lines([45, 90]))
    with pytest.raises(rm.InputError, match=r"c\.xyt.*mixes"):
        rm.load(tmp_path)


def test_m1_cannot_be_forced_on_whole_degrees(put):
    with pytest.raises(rm.InputError, match="200 is not an angle in units of 2 degrees"):
        rm.load(put("a.xyt", XYT), "xyt-m1")


def test_five_columns_are_top_left_with_types(put):
    (template,) = rm.load(put("a.xyt", "10 100 200 50 E\n30 80 45 60 B\n"))
    assert template == rm.Template([10, 30], [100, 80], [200, 45], [50, 60], [1, 2])


def test_min_without_its_size_line_and_with_rows_missing(put):
    assert rm.load(put("a.min", MIN.split("\n", 1)[1]))[0].size is None
    with pytest.raises(rm.InputError, match="declares 2 minutiae but lists 1"):
        rm.load(put("a.min", MIN.rsplit("\n", 2)[0]))
    with pytest.raises(rm.InputError, match="line 6: damaged or truncated"):
        rm.load(put("a.min", MIN[:-20]))


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t"),
        "sep=;\n" + CSV.replace(",", ";"),
        "Minutiae of one finger,,,,\n,,,,\n" + CSV + ",,,,\n",
        'id,Type,"Theta (deg)",Y,X,note,Q\n0,1,200,100,10.5,"a, b",0.5\n1,2,45,80,30,,0.6\n',
        f"x,y,radians,quality,kind\n10.5,100,{math.radians(200)},50,1\n30,80,{math.pi / 4},60,2\n",
    ],
)
def test_csv_spellings(put, text):
    assert list(rm.load(put("a.csv", text))) == [FROM_CSV]


@pytest.mark.parametrize(
    ("columns", "rows", "names", "labels"),
    [
        ("file", ["7_1", "7_1", "7_2"], ["7_1", "7_2"], ["7", "7"]),
        ("id", ["a", "a", "b"], ["a", "b"], None),
        ("impression,id", ["1,7", "1,7", "2,7"], ["7_1", "7_2"], ["7", "7"]),
        (
            "subject,finger,impression",
            ["s,1,1", "s,1,1", "s,2,1"],
            ["s_1_1", "s_2_1"],
            ["s_1", "s_2"],
        ),
    ],
)
def test_a_table_of_several_templates(put, columns, rows, names, labels):
    text = f"{columns},x,y,angle\n" + "".join(f"{row},1,2,30\n" for row in rows)
    templates = rm.load(put("a.csv", text))
    assert (templates.names, templates.labels, templates.counts.tolist()) == (names, labels, [2, 1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,5,6\n", "header row"),
        ("x,y\n1,2\n", "header row"),
        ("x,y,angle\n1,2\n", "line 2: 2 columns"),
        ("x,y,angle,quality\n1,2,30,4\n1,2,3", "line 3: 3 columns"),
        ("fp,x,y,angle\n" + "a,1,2,30\n" * 9 + "b,1,2,30\n" * 9, "'fp' seems to"),
        ("name,x,y,angle\na,1,2,30\n,3,4,50\nb,1,2,30\n", "line 3: names no template"),
        ("x,y,angle\n1,5,2,5,30\n", "line 2: 5 columns"),
        ('x,y,angle\n"1,125",2.5,30\n', "no thousands separator"),
        ("name,x,y,angle\na,1,2,30\nSource: lab\n", "line 3: 1 columns"),
        ("x,y,angle,theta\n1,2,3,4\n", "two columns"),
        ("x,y,angle,type\n1,2,3,loop\n", "line 2: 'loop' is no type"),
        ("x,y,angle\n" + "1,2,0.5\n" * 9, "'radians' or 'degrees'"),
        ("name,x,y,angle,q\na,1,2,30,60\nb,1,2,30,0.6\n", "template 'b': .*fractions"),
        ("x,y,angle,dpi\n1,2,3,72\n", "dpi"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(put, text, cause):
    with pytest.raises(rm.InputError, match=rf"a\.csv: .*{cause}"):
        rm.load(put("a.csv", text))


@pytest.mark.parametrize(
    ("missed", "known"),
    [("fid", "impression"), ("folder", "file"), ("id", "sample"), ("file", "name")],
)
def test_a_second_column_of_names_never_merges_prints(put, missed, known):
    def table(*names):
        rows = "".join(f"{name},1,2,30\n" * 9 for name in names)
        return put("a.csv", f"{known},{missed},x,y,angle\n{rows}")

    with pytest.raises(rm.InputError, match=f"'{missed}' seems to tell templates apart"):
        rm.load(table("1,ann", "2,ann", "1,bob", "2,bob"))
    assert rm.load(table("1,ann", "2,ann", "3,bob")).counts.tolist() == [9, 9, 9]


def test_a_note_on_one_minutia_does_not_part_a_template(put):
    rows = "a,1,2,30,\n" * 9
    text = f"name,x,y,angle,note\n{rows}a,1,2,30,scar\n{rows}"
    assert rm.load(put("a.csv", text)).counts.tolist() == [19]


def test_the_rows_of_templates_may_be_interleaved(put):
    rng = np.random.default_rng(0)
    rows = rng.integers((0, 0, 0, 0, 10), (4, 3, 300, 300, 360), (200, 5)).tolist()
    text = "".join(f"s{a},{b},{500 + a},{b},9,{x},{y},{t}\n" for a, b, x, y, t in rows)
    found = rm.load(put("a.csv", "label,impression,dpi,width,height,x,y,angle\n" + text))
    due = {}
    for a, b, *minutia in rows:
        due.setdefault((a, b), []).append(minutia)
    assert found.names == [f"s{a}_{b}" for a, b in due]
    assert list(found) == [
        rm.Template(*np.transpose(own), dpi=500 + a, size=(b, 9) if b else None)
        for (a, b), own in due.items()
    ]


@pytest.mark.parametrize(
    ("rows", "cause"), [("b,1e6,2,30\n", "x must be"), ("b,1,2,30\n" * 2001, "2,001 minutiae")]
)
def test_the_bad_template_of_a_table_is_named(put, rows, cause):
    with pytest.raises(rm.InputError, match=f"template 'b': {cause}"):
        rm.load(put("a.csv", f"name,x,y,angle\na,1,2,30\n{rows}c,1,2,30\n"))


def test_fractions_of_quality_are_scaled_file_by_file(put):
    put("a.xyt", "-1.5 2 200.25 0.5\n3 4 300 0.25\n")
    first, second = rm.load(put("b.xyt", "1 2 200 1\n3 4.5 300 60\n").parent)
    assert first == rm.Template([-1.5, 3], [2, 0], [20.25, 120], [50, 25])
    assert second == rm.Template([1, 3], [2.5, 0], [20, 120], [1, 60])


def test_saving_a_table_too_large_to_load_warns(tmp_path, make_template, monkeypatch):
    monkeypatch.setattr("ridgematch.formats.minutiae_csv.MAX_BYTES", 100)
    with pytest.warns(rm.RidgematchWarning, match="cannot read back"):
        rm.save(make_template(), tmp_path / "a.csv")


def test_a_coordinate_beyond_16_bits_does_not_wrap(put):
    with pytest.raises(rm.InputError, match="70000"):
        rm.load(put("a.xyt", b"70000 20 200\n10 20 300\n"))


def test_a_resolution_without_a_unit_is_refused_unless_it_is_the_usual_one():
    def table(resolution):
        return f"x,y,angle,Resolution\n10,20,30,{resolution}\n".encode()

    assert [rm.load(table(usual))[0].dpi for usual in (500, 197, "")] == [500] * 3
    assert rm.load(table(1000), dpi=1000)[0].dpi == 1000
    with pytest.raises(rm.InputError, match="head its column 'dpi'"):
        rm.load(table(1000))
