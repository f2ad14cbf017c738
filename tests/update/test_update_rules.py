import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import ridgematch as rm
from ridgematch.selection import METHODS
from ridgematch.update import POLICIES, Admission, Capacity


def line(*positions):
    return np.abs(np.subtract.outer(positions, positions))


def test_batch_forgets_and_augment_lets_the_templates_compete():
    distances = line(5, 6, 0, 4, 9, 50)
    current, new = {"a": [0, 1], "b": [5]}, {"a": [2, 3, 4], "b": []}
    for update, expected in (rm.update.batch, [3]), (rm.update.augment, [0]):
        after = update(distances, current, new, 1, "mdist")
        assert {user: own.tolist() for user, own in after.items()} == {"a": expected, "b": [5]}


@pytest.mark.parametrize("method", METHODS)
def test_update_takes_any_selector_and_templates(method):
    prints = rm.synthetic.generate(2, 8, seed=0)
    current, new = {1: [0, 1], 2: [8, 9]}, {1: range(4, 8), 2: range(12, 16)}
    for user, own in rm.update.augment(prints, current, new, 3, method).items():
        assert len(set(own) & {*current[user], *new[user]}) == 3


def test_indices_outside_the_matrix_are_refused():
    with pytest.raises(rm.InputError, match="user 'a'"):
        rm.update.batch(line(0, 1), {}, {"a": [-1]})


@given(
    st.lists(st.tuples(st.floats(0, 1, width=32) | st.just(np.nan), st.booleans()), min_size=1),
    st.sampled_from(["mean", "min"]),
)
def test_admission_equals_its_definition(templates, fusion):
    distances, supervised = map(np.array, zip(*templates, strict=True))
    rules = Admission(0.5, 0.25, 0.75, fusion)
    nearest = distances[supervised].min(initial=np.inf)
    verified = np.float32(getattr(np, fusion)(distances)) <= 0.5 and nearest <= 0.75
    assert rules.verifies(distances, supervised) == verified
    assert rules.admits(distances, supervised) == (verified and nearest <= 0.25)


@pytest.mark.parametrize("limits", [(0.5, 0.6), (0.5, 0.4, 0.45), (np.nan, 0), (0.5, np.nan)])
def test_thresholds_out_of_order_are_refused(limits):
    with pytest.raises(rm.InputError, match="threshold"):
        Admission(*limits)


@given(
    st.lists(st.booleans(), min_size=1, max_size=12), st.integers(1, 8), st.sampled_from(POLICIES)
)
def test_the_cap_is_kept_and_supervised_templates_keep_half(supervised, size, policy):
    rng = np.random.default_rng(size)
    uses, distances = rng.integers(0, 3, len(supervised)), line(*rng.random(len(supervised)))
    kept = Capacity(size, policy).survivors(supervised, uses, distances.copy)
    assert len(set(kept)) == len(kept) == min(size, len(supervised))
    assert np.array(supervised)[kept].sum() >= min(sum(supervised), size / 2)


@pytest.mark.parametrize(
    ("policy", "evicted"), [("fifo", 1), ("lfu", 2), ("mdist", 3), ("dend", 2)]
)
def test_each_policy_evicts_its_own_choice(policy, evicted):
    supervised, uses = [True, False, False, False, False], [0, 5, 1, 2, 0]
    kept = Capacity(4, policy).survivors(supervised, uses, line(0, 10, 11, 90, 20).copy)
    assert set(range(5)) - set(kept) == {evicted}


@pytest.fixture(scope="module")
def drifting():
    """Six users whose 40 samples wander from where they began."""
    rng = np.random.default_rng(0)
    drift = np.linspace(0, 1, 40)[:, None] * rng.normal(size=(6, 1, 5))
    points = (2 * rng.normal(size=(6, 1, 5)) + drift + rng.normal(size=(6, 40, 5)) / 3).reshape(
        -1, 5
    )
    return points, np.arange(240) // 40


def test_the_stream_shows_the_gain_and_counts_impostors_that_get_in(drifting):
    points, labels = drifting
    options = {"enrolment": 5, "k": 3, "capacity": 6, "periods": 2}
    careful, careless = (
        rm.update.simulate(cdist(points, points), labels, admission=rules, **options)
        for rules in (Admission(1.5, 1.5, fusion="min"), Admission(99, 99))
    )
    assert careful["fifo"].fnmr[-1] < careful["none"].fnmr[-1]
    assert careful["fifo"].impostors_admitted.sum() == careful["none"].genuine_admitted.sum() == 0
    assert careless["fifo"].impostors_admitted.sum() == 6 * 35
    assert careless["fifo"].fmr.tolist() == [1, 1]
    assert 0.15 < careless["fifo"].contamination[-1] < 0.35
    assert careless["fifo"].size[-1] == 6


def test_a_stream_is_matched_in_proportion_to_its_length():
    compared = []

    def distance(a, b):
        compared.append((a, b))
        return abs(a - b)

    matcher = rm.matchers.FunctionMatcher(distance, symmetric=True)
    rules = Admission(99, 99)
    streams = rm.update.simulate(range(1000), [0] * 1000, admission=rules, matcher=matcher)
    assert streams["none"].genuine_attempts.sum() == 975
    assert len(compared) < 80 * 1000


@pytest.mark.parametrize("fusion", ["mean", "min"])
@pytest.mark.parametrize("policy", ["fifo", "lfu", "mdist"])
def test_the_stream_decides_as_a_gallery_does(drifting, policy, fusion, tmp_path, monkeypatch):
    monkeypatch.setattr("ridgematch.update.stream._STRETCH", 7)
    points, matcher = drifting[0][:40], rm.matchers.VectorMatcher()
    limits = {"threshold": 1.5, "update_threshold": 1.4, "anchor_threshold": 1.8, "fusion": fusion}
    run = rm.update.simulate(
        points,
        [0] * 40,
        admission=Admission(**limits),
        policies=[policy],
        capacity=4,
        enrolment=3,
        periods=37,
        matcher=matcher,
    )[policy]
    gallery = rm.Gallery(tmp_path / "g", matcher, capacity=4, policy=policy, **limits)
    gallery.enrol("u", points[:3])
    for step, probe in enumerate(points[3:]):
        verdict = gallery.verify("u", probe)
        assert (run.fnmr[step], run.genuine_admitted[step]) == (not verdict, verdict.admissible)
        gallery.update("u", probe)
    assert 3 < run.genuine_admitted.sum() < 37
