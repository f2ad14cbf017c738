import gzip
import json

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.evaluation import evaluate_file
from ridgematch.scores.entering import load_scores

pytestmark = pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")

GENUINE, IMPOSTOR = [0.5, 0.75], [0.05, 0.125, 0.25, 0.625]
PAIRS = [
    ("1_1", "1_2", 0.5),
    ("1_1", "2_1", 0.05),
    ("1_1", "2_2", 0.125),
    ("1_2", "2_1", 0.25),
    ("1_2", "2_2", 0.625),
    ("2_1", "2_2", 0.75),
]
GRID = ["1,0.5,0.05,0.125", "0.5,1,0.25,0.625", "0.05,0.25,1,0.75", "0.125,0.625,0.75,1"]
NAMES = ["1_1", "1_2", "2_1", "2_2"]


def lines(pattern):
    return "".join(
        pattern.format(a=a, b=b, fa=a[0], fb=b[0], s=s, sign=1 if a[0] == b[0] else -1) + "\n"
        for a, b, s in PAIRS
    )


MATRIX = f",{','.join(NAMES)}\n" + "".join(f"{n},{r}\n" for n, r in zip(NAMES, GRID, strict=True))
FORMS = {
    "bob2": lines("{sign} {s}"),
    "bob4": lines("{fa} {fb} {b} {s}"),
    "bob5": lines("{fa} {a} {fb} {b} {s}"),
    "bob csv": "bio_ref_subject_id,probe_subject_id,probe_attack_type,score\n1,1,print,0.9\n"
    + lines("{fa},{fb},,{s}"),
    "fvc": lines("{a}.tif {b}.tpl OK {s}"),
    "names": lines("{a}.xyt {b}.xyt {s}") + "1_1.xyt 1_1.xyt 1.0\n",
    "score first": lines("{s} dir/{a}.xyt dir/{b}.xyt"),
    "headed": "Score,Label\n" + lines("{s},{sign}"),
    "pandas": ",probe,gallery,score\n" + lines("7,{a},{b},{s}"),
    "two columns": "genuine,impostor\n0.5,0.05\n0.75,0.125\n,0.25\n,0.625\n",
    "matrix": MATRIX,
    "matrix with a corner": "name" + MATRIX,
    "matrix with a header": "\n".join([",".join(NAMES), *GRID]),
    "triangle": ",1_1,1_2,2_1,2_2\n1_1,,,,\n1_2,0.5,,,\n2_1,0.05,0.25,,\n2_2,0.125,0.625,0.75,\n",
}
SAVED = {
    "plain": str.encode,
    "windows": lambda t: ("\ufeff" + t.replace("\n", "\r\n\r\n")).encode(),
    "unicode": lambda t: t.replace(",", "\t").replace(" ", "\t").encode("utf-16"),
    "german": lambda t: (
        t.replace(",", ";").replace(" ", ";").replace("0.", "0,").replace("1.0", "1") + "\n;;\n"
    ).encode(),
    "titled": lambda t: f"Scores of the first trial\n\n{t}".encode(),
}


def scores_in(result):
    return [sorted(np.repeat(*counts)) for counts in result.score_counts().values()]


@pytest.fixture
def file(tmp_path):
    def write(content, name="scores.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scores(file, form, saved):
    result = evaluate_file(file(SAVED[saved](FORMS[form]))).result
    assert scores_in(result) == [GENUINE, IMPOSTOR]
    assert (result.kind, result.impostor_failures) == ("similarity", 0)


@pytest.mark.parametrize(
    "content",
    [
        "0.05\n1.5\n12\n",
        "0,05\r\n1,5\r\n12\r\n",
        '"0,05"\n"1,5"\n12\n',
        "\ufeffscore\n0,05\n\n1,5\n12\n",
        "a b 0.05\na c 1.5\nb c 12\n",
        "a b 0,05\na c 1,5\nb c 12\n",
        ",0\n0,0.05\n1,1.5\n2,12\n",
        "score;id\n0,05;7\n1,5;8\n12;9\n",
        "0.05, 1.5, 12",
        "# note\n5e-2\n1.5\n12.0\n",
    ],
)
def test_lists_as_people_save_them(file, content):
    assert load_scores(file(content), file("1", "other.txt")).genuine.tolist() == [0.05, 1.5, 12]


def test_packed_lists(file, tmp_path):
    np.save(tmp_path / "impostor.npy", IMPOSTOR)
    run = evaluate_file(file(gzip.compress(b"0.5\n0.75\n"), "g.txt.gz"), tmp_path / "impostor.npy")
    assert scores_in(run.result) == [GENUINE, IMPOSTOR]


def test_failures_in_files_are_counted(file):
    log = evaluate_file(file(FORMS["fvc"] + "1_1.tif 1_3.tpl FAIL 0.0\n")).result
    assert (log.n_genuine, log.genuine_failures) == (2, 1)
    table = evaluate_file(file(FORMS["headed"] + ",1\nNaN,-1\n#N/A,-1\n")).result
    assert (table.genuine_failures, table.impostor_failures) == (1, 2)


@pytest.mark.parametrize(
    "labels",
    [
        "a\na\nb\nb\n",
        "label\n7\n7\n8\n8\n",
        "\n".join(NAMES),
        "a,a,b,b",
        "left thumb\nleft thumb\nright thumb\nright thumb\n",
        "name,label\nw,1\nx,1\ny,2\nz,2\n",
    ],
)
def test_labels_given_apart(file, tmp_path, labels):
    np.save(tmp_path / "m.npy", np.loadtxt(GRID, delimiter=","))
    for path in (file("\n".join(GRID)), tmp_path / "m.npy"):
        result = evaluate_file(path, labels=file(labels, "labels.txt")).result
        assert scores_in(result) == [GENUINE, IMPOSTOR]


def test_names_beside_a_matrix(file, tmp_path):
    matrix = np.loadtxt(GRID, delimiter=",")
    np.save(tmp_path / "m.npy", matrix)
    file("\n".join(NAMES), "m.names.txt")
    assert scores_in(evaluate_file(tmp_path / "m.npy").result) == [GENUINE, IMPOSTOR]
    np.save(tmp_path / "m.npy", matrix[::2, 1::2])
    with pytest.raises(rm.InputError, match=r"m\.names\.txt is for a matrix"):
        evaluate_file(tmp_path / "m.npy")
    file("1_1\n2_1\n", "m.names.txt")
    file("1_2\n2_2\n", "m.columns.txt")
    assert scores_in(evaluate_file(tmp_path / "m.npy").result) == [GENUINE, [0.125, 0.25]]


def test_a_sample_on_both_sides_is_not_its_own_mate(file):
    run = evaluate_file(file("\n".join(MATRIX.splitlines()[:3])), identification=True)
    assert scores_in(run.result) == [[0.5, 0.5], IMPOSTOR]
    assert (run.set_aside, run.identification.rank(1)) == (2, 0.5)


def test_an_empty_diagonal_is_no_header(file):
    grid = "\n".join(",".join("" if c == "1" else c for c in row.split(",")) for row in GRID)
    assert scores_in(evaluate_file(file(grid), labels=[1, 1, 2, 2]).result) == [GENUINE, IMPOSTOR]


def test_repeated_names_are_the_labels(file):
    for labels in (["s_1", "s_1", "s_2", "s_2"], ["7", "7", "8", "8"]):
        rows = [f"{name},{row}" for name, row in zip(labels, GRID, strict=True)]
        result = evaluate_file(file("\n".join([",".join(["", *labels]), *rows]))).result
        assert scores_in(result) == [GENUINE, IMPOSTOR]


def test_a_list_of_named_pairs(file):
    pairs = file("gallery,probe,note\n1_2.xyt,1_1.xyt,x\n1_1,2_2\n", "pairs.csv")
    assert scores_in(evaluate_file(file(MATRIX), protocol=pairs).result) == [[0.5], [0.125]]
    with pytest.raises(rm.InputError, match="line 1: no sample is named '3_1'"):
        evaluate_file(file(MATRIX), protocol=file("1_1 3_1", "pairs.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no scores"),
        ("0.5\n0.7\n", "one list of scores"),
        ("1 0.5\n-1 0.2x\n1 0.6\n", "line 2: '0.2x' is not a number"),
        ("1 0.5\n-1 0.2\n2 0.6\n", "'2' is neither genuine"),
        ("1;0.5\n-1;1,200\n1;0.7\n", "thousands"),
        ("a a x 1\na b y 2\na b 3\n", "line 3: 3 columns"),
        ("label,score\n1,0.5\n0,0.25\n1", "line 4: 1 columns"),
        ("q t 0.5\nq u 0.2\n", "--truth"),
        (MATRIX.replace(",0.75,1", ""), "line 5: 3 columns, but others have 5"),
        ("1 0.2 0.3\n0.2 1 0.4\n0.3 0.4 1\n", "needs labels"),
        (b"\x89PNG\xff\xfe\x80", "not UTF-8"),
        (b"PK\x03\x04\x14\0\0\0\xff", "it is binary"),
    ],
)
def test_faults_name_the_file_and_the_cause(file, content, message):
    with pytest.raises(rm.InputError, match=rf"scores\.csv: .*{message}"):
        evaluate_file(file(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,5\n2,25\n", "decimal comma"),
        ("0.5x\n1\n2\n", "line 1"),
        ("1\n101_1\n", "line 2"),
        ("a.txt b.txt\nc.txt d.txt", "--truth"),
        ("id,score\na,about 0.5\nb,0.6\n", "line 2"),
        ("id,score\na,0.5\nTotal,0.5\n", "Total"),
        *((FORMS[form], "give it alone") for form in ("bob2", "bob4", "bob csv")),
    ],
)
def test_doubtful_lists_are_refused(file, content, message):
    with pytest.raises(rm.InputError, match=message):
        load_scores(file(content), file("1", "other.txt"))


def test_damaged_and_oversized_files(file, monkeypatch):
    for name, content in (("a.npy", b"\x93NUMPY"), ("a.gz", gzip.compress(b"1 1\n" * 99)[:-9])):
        with pytest.raises(rm.InputError, match="damaged"):
            load_scores(file(content, name))
    monkeypatch.setattr("ridgematch.tables.text.MAX_TEXT_BYTES", 100)
    with pytest.raises(rm.InputError, match="too large"):
        load_scores(file(gzip.compress(b"1 1\n" * 99), "a.gz"))


def by_fvc_protocol(path):
    """The reference figures and the sample log took this matrix's rows as the templates."""
    matrix = load_scores(path)
    scores = matrix.block(slice(None), slice(None))
    return rm.evaluate(scores.T, labels=matrix.rows.labels, kind="similarity", protocol="fvc")


def reference_result(folder, key):
    name, _, detail = key.partition(" (")
    if name.startswith("toy"):
        cases = {
            "all equal": ([5, 5], [5, 5]),
            "top tie": ([0, 1, 1, 1], [0, 0, 0, 1]),
            "zeros": ([0, 0, *range(5, 13)], [0] * 10),
            "impostor on top": ([2, 3, 4], [0, 1, 9]),
            "distances given as scores": ([1, 2], [8, 9]),
            "NaN": ([np.nan, 3, 4], [0, 1, 2]),
        }
        return rm.evaluate(*cases[name[4:].partition(":")[0]], kind="similarity")
    if "+" in name:
        genuine, impostor = map(str.strip, name.split("+"))
        return evaluate_file(folder / genuine, folder / "pyeer" / impostor).result
    if "FVC" in detail:
        return by_fvc_protocol(folder / name)
    protocol = "unordered" if "triangle" in detail else "all"
    return evaluate_file(folder / name, protocol=protocol).result


def test_real_files_give_the_reference_figures(data):
    expected = json.loads((data / "scores/expected_metrics.json").read_text())
    del expected["_note"]
    assert len(expected) == 15
    for key, entry in expected.items():
        result = reference_result(data / "scores", key)
        rates = [result.fnmr_at(0.01), result.fnmr_at(0.001), result.zero_fmr]
        assert rates == pytest.approx(entry["fvc_fmr100_fmr1000_zerofmr"], abs=5e-7), key
        if "toy NaN" not in key:
            assert [result.eer] == pytest.approx(entry["linear_interpolated_eer"], abs=5e-7), key
            counts = result.n_genuine, result.n_impostor
            assert counts == (entry["n_genuine"], entry["n_impostor"]), key


def test_the_other_real_files_load(data):
    def run(*names, **options):
        return evaluate_file(*(data / "scores" / name for name in names), **options)

    histogram = run("pyeer/hist_exp1_true.txt", "pyeer/hist_exp1_false.txt", format="histogram")
    assert scores_in(histogram.result) == scores_in(
        run("pyeer/exp3_true.txt", "pyeer/exp3_false.txt").result
    )
    assert run("bob/dev-4col.tar.gz").result.eer == run("bob/dev-4col.txt").result.eer
    log = run("generated/fvc_match_log.txt").result
    assert log.eer == by_fvc_protocol(data / "scores/openafis/fvc2002_DB1_B_matrix.csv").eer
    for name in ("bozorth3", "sourceafis"):
        matrix = run(f"generated/{name}_fvc2002_DB1_B.txt", labels=np.repeat(range(10), 8)).result
        assert (matrix.n_genuine, matrix.n_impostor, matrix.kind) == (560, 5760, "similarity")

    closed = run("bob/scores-cmc-4col.txt", identification=True).identification
    assert (closed.n_mated, closed.n_candidates, closed.rank(1)) == (100, 20, 0.76)
    opened = run("bob/scores-cmc-4col-open-set.txt", identification=True).identification
    assert (opened.n_mated, opened.n_non_mated, opened.rank(1)) == (7, 2, 1)

    folder = data / "scores/pyeer"
    truth = dict(map(str.split, (folder / "cmc_exp1_tp.txt").read_text().splitlines()))
    with gzip.open(folder / "cmc_exp1_scores.txt.gz", "rt") as stream:
        rising = sorted(map(str.split, stream), key=lambda row: float(row[2]))
    top = {query: template for query, template, _ in rising}
    searches = run(
        "pyeer/cmc_exp1_scores.txt.gz", truth=folder / "cmc_exp1_tp.txt", identification=True
    )
    assert searches.identification.rank(1) == np.mean([top[q] == t for q, t in truth.items()])

    with pytest.raises(rm.InputError, match="test_m1"):
        run("bob/test_m1.txt")


def test_an_fvc_log_with_failures_gives_both_of_fvcs_figures(tmp_path, cli):
    genuine = [f"{n}_2.tif {n}_1.tpl {'OK 0.9' if n > 2 else 'FAIL 0'}" for n in range(1, 11)]
    impostor = [f"{n + 1}_1.tif {n}_1.tpl OK {n / 100}" for n in range(1, 11)]
    (tmp_path / "log.txt").write_text("\n".join(genuine + impostor))
    shown = " ".join(cli("evaluate", tmp_path / "log.txt").out.split())
    assert "EER, FVC rule 20" in shown and "EER*, failures left out 0" in shown
