"""Lines of named pairs give what their matrix gives, whatever else the lines say."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest

import ridgematch as rm
from ridgematch.evaluation import compare, evaluate_file, fuse_scores, identify

pytestmark = pytest.mark.filterwarnings("error::ridgematch.RidgematchWarning")

FINGERS = np.repeat(np.arange(8), 4)
NAMES = [f"{finger + 1}_{at % 4 + 1}" for at, finger in enumerate(FINGERS)]
LABELS = [name.split("_")[0] for name in NAMES]
SAME = np.equal.outer(FINGERS, FINGERS)
ONCE, BOTH = [*combinations(range(32), 2)], [*permutations(range(32), 2)]
EVERY = [*product(range(32), repeat=2)]
MIXED = [pair[:: (-1) ** at] for at, pair in enumerate(ONCE)]
LINES = {
    "names": ("", "{a} {b} {score}"),
    "trials": ("", "{a} {b} {score} {word}"),
    "ids": ("probe_label,probe,gallery_label,gallery,score\n", "{x},{a},{y},{b},{score}"),
}


def square(seed):
    upper = np.triu(np.random.default_rng(seed).normal(10, 1, SAME.shape) - 2 * SAME, 1)
    return upper + upper.T


SCORES = square(0)


@pytest.fixture
def listed(tmp_path):
    def write(pairs, form="names", scores=SCORES, names=NAMES, file="scores.txt"):
        header, line = LINES[form]
        words = np.where(SAME, "target", "nontarget")
        lines = (
            line.format(
                a=names[i],
                b=names[j],
                x=LABELS[i],
                y=LABELS[j],
                score=scores[i, j],
                word=words[i, j],
            )
            for i, j in pairs
        )
        (tmp_path / file).write_text(header + "\n".join(lines))
        return tmp_path / file

    return write


def figures(result):
    return result.n_genuine, result.n_impostor, result.auc


def by_hand(pairs, scores=SCORES):
    classes = ([scores[p] for p in pairs if SAME[p] == mated] for mated in (True, False))
    return figures(rm.evaluate(*classes))


@pytest.mark.parametrize("form", LINES)
def test_a_sample_against_itself_is_left_out(listed, form):
    run = evaluate_file(listed(EVERY, form))
    assert (figures(run.result), run.set_aside) == (by_hand(BOTH), 32)


@pytest.mark.parametrize("form", ["trials", "ids"])
@pytest.mark.parametrize("pairs", [EVERY, [p for p in EVERY if p[0] == p[1] or not SAME[p]]])
def test_two_sittings_that_share_names_keep_their_genuine_pairs(listed, form, pairs):
    scores = np.random.default_rng(0).normal(10, 1, SAME.shape) - 5 * SAME
    assert figures(evaluate_file(listed(pairs, form, scores)).result) == by_hand(pairs, scores)


@pytest.mark.parametrize("form", LINES)
@pytest.mark.parametrize("pairs", [ONCE, MIXED, ONCE[:20] + ONCE[25:]])
def test_a_pair_listed_once_serves_both_searches(listed, form, pairs):
    known = np.full(SAME.shape, np.nan)
    for i, j in pairs:
        known[i, j] = known[j, i] = SCORES[i, j]
    found = identify(listed(pairs, form))
    assert (found.n_mated, found.n_non_mated) == (32, 0)
    assert found.rank(1) == np.mean(FINGERS[np.nanargmin(known, axis=1)] == FINGERS)


@pytest.mark.parametrize("pairs", [MIXED, [p[::-1] for p in ONCE], BOTH, EVERY])
def test_a_truth_file_may_list_each_genuine_pair_once(listed, tmp_path, pairs):
    truth = tmp_path / "truth.txt"
    truth.write_text("".join(f"{NAMES[i]} {NAMES[j]}\n" for i, j in ONCE if SAME[i, j]))
    result = evaluate_file(listed(pairs), truth=truth).result
    assert figures(result) == by_hand([(i, j) for i, j in pairs if i != j])


def test_probes_and_a_gallery_that_are_numbered_apart(listed, tmp_path):
    mates, truth = np.roll(np.arange(32), 5), tmp_path / "truth.txt"
    genuine = np.eye(32, dtype=bool)[mates]
    scores = np.random.default_rng(0).normal(10, 1, SAME.shape) - 4 * genuine
    truth.write_text("".join(f"{NAMES[i]} {NAMES[j]}\n" for i, j in enumerate(mates)))
    with pytest.warns(rm.RidgematchWarning, match="counted as impostors"):
        result = evaluate_file(listed(EVERY, scores=scores), truth=truth).result
    assert figures(result) == figures(rm.evaluate(scores[genuine], scores[~genuine]))


def test_two_trial_lists_do_not_pair_clients_by_their_place(listed):
    faces, fingers = (
        rm.coupdate.estimate(listed(ONCE, "trials", names=names))
        for names in ([f"face{n}" for n in range(32)], [f"print{99 - n}" for n in range(32)])
    )
    with pytest.raises(rm.InputError, match="different clients"):
        rm.coupdate.simulate(faces, fingers)


@pytest.mark.parametrize("form", LINES)
@pytest.mark.parametrize("pairs", [ONCE, MIXED])
def test_a_matrix_is_fused_with_a_list(listed, tmp_path, form, pairs):
    rm.matrices.save_matrix(tmp_path / "m.npy", square(1), NAMES)
    fused = fuse_scores([tmp_path / "m.npy", listed(pairs, form)])
    np.testing.assert_allclose(fused, fuse_scores([square(1), SCORES], LABELS))


def test_the_order_of_rows_changes_no_interval_comparison_or_fusion():
    order = np.random.default_rng(0).permutation(32)
    labels, moved = np.take(LABELS, order), np.ix_(order, order)
    first, second = rm.evaluate(SCORES, LABELS), rm.evaluate(square(1), LABELS)
    shuffled = rm.evaluate(square(1)[moved], labels)
    assert shuffled.interval() == pytest.approx(second.interval())
    assert compare(first, shuffled).p_value == compare(first, second).p_value
    fused = fuse_scores([SCORES[moved], square(1)[moved]], labels, method="sum")
    expected = fuse_scores([SCORES, square(1)], LABELS, method="sum")
    np.testing.assert_allclose(fused, np.asarray(expected)[moved])


@pytest.mark.parametrize("names", [NAMES, [f"{5 * int(n[0])}{n[1:]}" for n in NAMES]])
def test_a_pivot_of_each_pair_once_is_the_sets_matrix(listed, tmp_path, names):
    lines = pd.read_csv(listed(ONCE, names=names), sep=" ", names=["probe", "gallery", "score"])
    lines.pivot(index="probe", columns="gallery", values="score").to_csv(tmp_path / "m.csv")
    run = evaluate_file(tmp_path / "m.csv", identification=True)
    assert (figures(run.result), run.result.n_pairs) == (by_hand(ONCE), len(ONCE))
    assert run.identification.rank(1) == identify(SCORES, LABELS).rank(1)


@pytest.mark.parametrize("score", ["{:.0f}", "{}"])
def test_scores_are_not_guessed_among_unknown_headings(tmp_path, score):
    lines = (f"{NAMES[i]},{NAMES[j]},{score.format(SCORES[i, j])},{1 / j}\n" for i, j in ONCE)
    (tmp_path / "s.csv").write_text("probe,gallery,dist,seconds\n" + "".join(lines))
    with pytest.raises(rm.InputError, match=r"s\.csv: the scores may be under 'dist' or 'seconds'"):
        evaluate_file(tmp_path / "s.csv")


def test_flags_as_numpy_saves_them(tmp_path):
    np.savetxt(tmp_path / "s.txt", [(SAME[pair], SCORES[pair]) for pair in ONCE])
    assert figures(evaluate_file(tmp_path / "s.txt").result) == by_hand(ONCE)


def test_a_file_that_cannot_be_fused_is_named(cli, tmp_path):
    np.save(tmp_path / "bare.npy", SCORES)
    assert (
        "bare.npy: cannot tell" in cli("evaluate", *[tmp_path / "bare.npy"] * 2, "--fuse=sum").err
    )
