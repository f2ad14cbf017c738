"""A user's own function, program or score file in `ridgematch benchmark`."""

import sys
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.evaluation import protocol_pairs
from ridgematch.matchers import FunctionMatcher

FIGURES = ("eer", "eer_interval", "auc", "n_genuine", "n_impostor")


@pytest.fixture
def prints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    rm.save(rm.synthetic.generate(fingers=10, impressions=3, seed=1), "set", "xyt")
    return rm.load("set")


@pytest.fixture
def results(cli):
    def run(*options):
        return cli("benchmark", "set", "--resamples=50", "--json", *options).json()["results"]

    return run


def figures(entry):
    return [entry[name] for name in FIGURES]


def write_scores(prints, pairs, line="set/{}.xyt set/{}.xyt {!r}", header=""):
    scores = (-rm.score_pairs(prints, prints, pairs)).tolist()
    rows = zip(pairs, scores, strict=True)
    lines = [line.format(prints.names[i], prints.names[j], score) for (i, j), score in rows]
    Path("mine.txt").write_text(header + "\n".join(reversed(lines)))


@pytest.mark.parametrize(
    ("line", "header"),
    [
        ("set/{}.xyt set/{}.xyt {!r}", ""),
        ("{2!r},{1},{0}", "score,gallery,probe\n"),
        ("C:\\db\\{}.tif C:\\db\\{}.tpl OK {!r}", ""),
    ],
)
def test_a_list_of_scores_gives_the_rates_of_its_matcher(prints, results, line, header):
    write_scores(prints, list(np.ndindex(30, 30)), line, header)
    ours, listed = results("-m", "ours", "-m", "mine.txt")
    assert figures(listed) == figures(ours)
    assert (listed["kind"], listed["seconds"]) == ("similarity", None)
    # The samples against themselves, which the file lists, are not genuine pairs.
    ours, listed = results("-m", "ours", "-m", "scores:mine.txt", "--pairs", "mine.txt")
    assert figures(listed) == figures(ours)
    assert (ours["n_genuine"], ours["n_impostor"]) == (60, 810)


def test_a_list_of_each_pair_once_gives_the_ranks_of_the_whole_matrix(prints, results):
    write_scores(prints, protocol_pairs(prints.labels, "unordered"))
    square = rm.square_matrix(prints) + np.diag(np.full(30, np.inf))
    nearest = np.array(prints.labels)[square.argmin(axis=1)]
    ours, listed = results("-m", "ours", "-m", "mine.txt", "--identification")
    assert listed["identification"] == ours["identification"]
    assert listed["identification"]["n_mated"] == 30
    assert listed["identification"]["cmc"][0] == pytest.approx(np.mean(nearest == prints.labels))


def test_a_pair_that_a_list_lacks_is_an_error_and_no_failure(cli, prints, results):
    write_scores(prints, protocol_pairs(prints.labels, "fvc")[:, ::-1])
    assert "no score is listed for 1_1 against 2_2" in cli("benchmark", "set", "-m", "mine.txt").err
    ours, listed = results("-m", "ours", "-m", "mine.txt", "--protocol=fvc")
    assert figures(listed) == figures(ours)


def test_a_list_keeps_both_orders_and_its_failures(prints, results):
    Path("mine.txt").write_text("1_1 1_2 OK 9\n1_2 1_1 FAIL 0\n1_1 2_1 OK 3\n2_1 1_1 OK 10\n")
    (entry,) = results("-m", "similarity:mine.txt", "--pairs", "mine.txt")
    assert (entry["n_genuine"], entry["genuine_failures"], entry["auc"]) == (1, 1, 0.25)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1_1 1_2 5\n1_1 2_1 1\n1_1 1_2 6\n", "listed twice"),
        ("a b 5\na c 1\n", "no line names two samples"),
        ("label,score\n1,5\n0,1\n", "ridgematch evaluate"),
    ],
)
def test_lists_that_do_not_fit(cli, prints, content, message):
    Path("mine.txt").write_text(content)
    assert message in cli("benchmark", "set", "-m", "mine.txt").err


def test_a_matrix_is_found_by_paths_or_its_order_is_checked(cli, prints, results):
    order = np.argsort(prints.names)
    np.save("m.npy", rm.square_matrix(prints[order]))
    assert "the order of sorted()" in cli("benchmark", "set", "-m", "m.npy").err
    Path("m.names.txt").write_text("".join(f"set/{name}.xyt\n" for name in sorted(prints.names)))
    ours, matrix = results("-m", "ours", "-m", "m.npy")
    assert figures(matrix) == figures(ours)


def test_a_function_may_take_paths_and_print(prints, results):
    Path("mine.py").write_text(
        "print('loading')\n"
        "def gap(a, b): return abs(len(a) - len(b))\n"
        "def lines(a, b):\n"
        "    print(a, b)\n"
        "    return gap(*(open(path).readlines() for path in (a, b)))\n"
    )
    of_templates, of_paths = results("-m", "mine.py:gap", "-m", "paths:python:mine.py:lines")
    assert figures(of_paths) == figures(of_templates)


@pytest.mark.parametrize("polarity", ["", "distance:"])
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def score(a, b):\n    return a.minutiae", "mine.py, line 2: AttributeError"),
        ("def score(a, b):\n    return (a.x - b.x).sum()", "mine.py, line 2: ValueError"),
        ("def score(a): return 0", "a function of two samples"),
        ("import sys\nsys.exit(3)", "mine.py, line 2: SystemExit"),
        ("scor", "mine.py, line 1: NameError"),
        ("class score:\n    def __init__(self, model): pass", "no arguments"),
        ("class score:\n    def scores(self, a, b): pass", "needs name, kind"),
    ],
)
def test_a_fault_in_a_function_is_one_line(cli, prints, polarity, code, message):
    Path("mine.py").write_text(code)
    status, _, err = cli("benchmark", "set", "-m", f"{polarity}python:mine.py:score")
    assert (status, err.count("\n")) == (2, 1)
    assert message in err


def test_an_equals_sign_in_a_command_is_no_name(cli, prints):
    assert "absent: no such program" in cli("benchmark", "set", "-m", "absent --fast=1").err


def test_a_slow_function_gets_small_batches_so_that_progress_shows(prints):
    batches = []

    class Counting(FunctionMatcher):
        def pair_scores(self, probes, gallery, pairs, *, threads=None):
            batches.append(len(pairs))
            return np.zeros(len(pairs))

    rm.evaluation.benchmark(prints, Counting(max), fmrs=[0.1], resamples=0)
    assert sum(batches) == 870
    assert max(batches) <= 256


@pytest.mark.parametrize("convert", [str, int])
def test_labels_after_a_condensed_matrix_are_not_impostor_scores(prints, convert):
    labels = list(map(convert, prints.labels))
    result = rm.evaluate(rm.pdist(prints), labels)
    assert (result.n_genuine, result.n_impostor) == (30, 405)
    assert rm.evaluate([1, 1, 2, 2, 3, 3], [7, 7, 8, 8]).n_impostor == 4


def test_scores_and_prints_each_point_to_their_command(cli, prints):
    Path("scores.txt").write_text("a a x 1\na b y 2\n")
    assert "use ridgematch evaluate" in cli("benchmark", "scores.txt").err
    assert "use benchmark" in cli("evaluate", "set").err
