import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.matchers import FunctionMatcher, PrecomputedMatcher, ProgramMatcher, VectorMatcher

# Scores a pair by its files' numbers of lines, and fails on a probe of three.
PROGRAM = """
import sys
files = open(sys.argv[2]).read().splitlines() if sys.argv[1] == "-M" else sys.argv[1:]
for probe, other in zip(files[::2], files[1::2]):
    a, b = (len(open(name).readlines()) for name in (probe, other))
    if a == 3:
        sys.exit("three lines")
    print("101_1 scored", 10 * a + b)
"""


def python(code):
    return [sys.executable, "-ISc", code]


def templates(*sizes):
    return [rm.Template(range(size), range(size), [90] * size) for size in sizes]


def test_function_matcher():
    matcher = FunctionMatcher(lambda a, b: None if a == b else a - b, "similarity", name="minus")
    assert isinstance(matcher, rm.Matcher)
    np.testing.assert_array_equal(matcher.scores([1, 5], [1, 2]), [[np.nan, -1], [4, 3]])
    assert matcher.pair_scores([1, 5], [1, 2], np.array([[1, 0], [0, 1]])).tolist() == [4, -1]
    with pytest.raises(rm.InputError, match="one number"):
        FunctionMatcher(lambda a, b: (a, b)).scores([1], [2])
    with pytest.raises(rm.InputError, match="kind"):
        FunctionMatcher(max, "score")


def test_vector_matcher():
    assert VectorMatcher().scores([[0, 0]], [[3, 4], [0, 1]]).tolist() == [[5, 1]]
    assert VectorMatcher("minkowski", p=1).scores([[0, 0]], [[3, 4]]).tolist() == [[7]]
    with pytest.raises(rm.InputError, match="VI="):
        VectorMatcher("mahalanobis")
    with pytest.raises(rm.InputError, match="one length"):
        VectorMatcher().scores([[0, 0], [1]], [[3, 4]])


def test_precomputed_matcher():
    matcher = PrecomputedMatcher([[0, 1], [2, 0]], names=["a", "b"])
    assert matcher.scores(["b"], ["a", "b"]).tolist() == [[2, 0]]
    assert not matcher.symmetric
    assert PrecomputedMatcher([[0, np.nan], [np.nan, 0]]).symmetric
    with pytest.raises(rm.InputError, match="no row for the sample 'c'"):
        matcher.scores(["c"], ["a"])
    with pytest.raises(rm.InputError, match="square"):
        PrecomputedMatcher([[0, 1]])


@pytest.mark.parametrize("make", [ProgramMatcher, ProgramMatcher.bozorth3])
def test_a_program_fails_on_some_pairs_only(make):
    matcher = make(python(PROGRAM))
    with pytest.warns(rm.RidgematchWarning, match="2 of 10 pairs.*three lines"):
        scores = matcher.scores(templates(1, 2, 3, 4, 5), templates(6, 7), threads=1)
    np.testing.assert_array_equal(scores, [[16, 17], [26, 27], [np.nan] * 2, [46, 47], [56, 57]])
    assert pickle.loads(pickle.dumps(matcher)).scores(templates(4), templates(5)) == 45


def test_file_names_reach_a_program_as_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["-M", "a b; echo $HOME {gallery}.xyt"]
    for count, name in enumerate(names, 1):
        Path(name).write_text("line\n" * count)
    assert ProgramMatcher(python(PROGRAM)).scores(names, names).tolist() == [[11, 12], [21, 22]]
    swapped = ProgramMatcher([*python(PROGRAM), "{gallery}", "{probe}"])
    assert swapped.scores(names[:1], names[1:]) == 21


def test_templates_leave_with_the_matcher():
    matcher = ProgramMatcher(python(PROGRAM))
    matcher.scores(templates(4), templates(5))
    folder = Path(matcher._folder())
    assert len(list(folder.iterdir())) == 2
    del matcher
    assert not folder.exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import sys; sys.exit('no licence')", "exit status 1 'no licence'"),
        ("print('done')", "expected one number"),
        ("print(1, 2)", "expected one number"),
        ("import time; time.sleep(60)", "no answer in"),
    ],
)
def test_a_program_that_never_scores_is_an_error(code, message):
    matcher = ProgramMatcher(python(code), timeout=0.2 if "sleep" in code else 60)
    with pytest.raises(rm.InputError, match=message):
        matcher.scores(templates(4), templates(5))


def test_bad_commands_are_refused_at_once(tmp_path):
    with pytest.raises(rm.InputError, match="no such program"):
        ProgramMatcher(tmp_path / "absent")
    with pytest.raises(rm.InputError, match="both"):
        ProgramMatcher([sys.executable, "{probe}"])
