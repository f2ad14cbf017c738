"""Several fingers for a user, the fusion rule "sum", and the checks at enrolment."""

import pickle

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.gallery import EnrolmentError
from ridgematch.gallery.captures import fault_of
from ridgematch.gallery.supervised_update import SupervisedUpdate

FUSIONS = "sum", "mean", "min"


def prints(finger, seeds, part=slice(None), quality=None):
    minutiae = np.random.default_rng([finger, 1]).random((3, 40)) * [[300], [300], [360]]
    noisy = (minutiae + np.random.default_rng(seed).normal(size=(3, 40)) for seed in seeds)
    return [rm.Template(*own[:, part], quality) for own in noisy]


def one(finger, seed=99):
    return prints(finger, [seed])[0]


def noise(seed):
    return prints(seed, [0], quality=np.arange(40) // 2 + 5)[0]


def counts(gallery, user):
    fingers = [holding.finger for holding in gallery.holdings(user)]
    return {finger: fingers.count(finger) for finger in fingers}


@pytest.fixture
def gallery(tmp_path):
    return rm.Gallery(tmp_path / "g")


@pytest.mark.parametrize("fusion", FUSIONS)
@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (7, 3), (1,) * 10])
def test_unstated_fingers_are_never_averaged_together(tmp_path, fusion, sizes):
    gallery = rm.Gallery(tmp_path / "g", fusion=fusion)
    offered = [own for finger, size in enumerate(sizes) for own in prints(finger, range(size))]
    for finger in None, 2:
        with pytest.raises(EnrolmentError, match="multiple_fingers"):
            gallery.enrol("ann", offered, finger=finger)
    gallery.enrol("ann", offered, multiple_fingers=True)
    assert list(counts(gallery, "ann").values()) == [min(5, size) for size in sizes]
    for finger in range(len(sizes)):
        assert gallery.verify("ann", one(finger)).finger == -finger
        assert gallery.verify("ann", one(finger))
        assert gallery.identify(one(finger))
    assert not gallery.verify("ann", one(50))


def test_selection_capacity_update_and_rollback_go_finger_by_finger(tmp_path):
    gallery = rm.Gallery(tmp_path / "g", capacity=4)
    gallery.enrol("ann", prints(1, range(6)), 3, finger=2)
    gallery.enrol("ann", prints(2, range(6)), 2, finger=7)
    with pytest.raises(rm.InputError, match="finger 7 of user 'ann' is enrolled already"):
        gallery.enrol("ann", one(3), finger=7)
    enrolled = gallery.holdings("ann")
    assert counts(gallery, "ann") == {2: 3, 7: 2}
    assert not gallery.verify("ann", one(1), finger=7)

    gallery.update("ann", prints(2, range(10, 16)))
    gallery.admit("ann", one(1, 20))
    assert counts(gallery, "ann") == {2: 4, 7: 4}
    gallery.update("ann", one(1, 21), "batch")
    assert counts(gallery, "ann") == {2: 1, 7: 4}
    gallery.update("ann", [one(1, 22), one(2, 22)], "augment")
    assert counts(gallery, "ann") == {2: 2, 7: 3}
    for _ in range(4):
        gallery.rollback("ann")
    assert gallery.holdings("ann") == enrolled


def test_positions_come_from_a_set_and_go_into_an_export(gallery, tmp_path):
    people = rm.TemplateSet(map(one, range(4)), subjects="aabb", positions=[2, 7, 2, 7])
    gallery.enrol_all(people, people.subjects)
    assert counts(gallery, "b") == {2: 1, 7: 1}
    gallery.export(tmp_path / "all.rmt")
    assert rm.load(tmp_path / "all.rmt").positions == people.positions


def test_two_weak_fingers_pass_together_but_one_shown_twice_does_not(gallery):
    gallery.enrol("ann", one(1, 0), finger=1)
    gallery.enrol("ann", one(2, 0), finger=2)
    weak = [prints(finger, [5], slice(14))[0] for finger in (1, 2)]
    alone = min(gallery.verify("ann", probe).distance for probe in weak)
    gallery.configure(threshold=0.9 * alone)
    assert gallery.verify("ann", weak)
    assert gallery.identify(weak, threshold=1)[0] == gallery.verify("ann", weak)
    assert not any(gallery.verify("ann", [probe, probe]) for probe in weak)


def test_more_fingers_and_probes_give_a_stranger_no_more_chances(gallery):
    fingers = rm.synthetic.generate(440, 1, seed=1)
    users = rm.TemplateSet(fingers[:400], np.arange(400) // 4, positions=np.arange(400) % 4 + 1)
    gallery.enrol_all(users, allow_poor=True)
    limit = gallery.matcher.threshold(0.02)
    single = np.mean(rm.cdist(fingers[400:], users) <= limit)
    for size in 1, 4:
        probes = (fingers[at : at + size] for at in range(400, 440, size))
        distances = [found.distance for own in probes for found in gallery.identify(own, 100)]
        assert np.mean(np.array(distances) <= limit) < 2 * single


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
@pytest.mark.parametrize("fusion", FUSIONS)
def test_identify_equals_verifying_everyone(tmp_path, fusion):
    gallery, made = rm.Gallery(tmp_path / "g", fusion=fusion), rm.synthetic.generate(60, 4, seed=2)
    kept = np.random.default_rng(0).random(240) < 0.6
    gallery.enrol_all(
        made[kept], (np.arange(240) // 8)[kept], allow_poor=True, multiple_fingers=True
    )
    for probe in made[~kept][:8]:
        verdicts = sorted((gallery.verify(user, probe).distance, user) for user in gallery)
        assert [(v.distance, v.user) for v in gallery.identify(probe, 3)] == verdicts[:3]


def test_copies_of_a_template_add_no_evidence(gallery):
    gallery.enrol("once", one(1, 0))
    gallery.enrol("often", [one(1, 0), *prints(1, range(1, 9))], 9, allow_duplicate=True)
    for stranger in map(one, range(2, 30)):
        nearest = rm.cdist([stranger], gallery.templates("often")).min()
        assert gallery.verify("often", stranger).distance >= nearest


def test_one_wrong_print_lets_nobody_in_however_it_arrives(gallery):
    for user, finger in ("ann", None), ("bob", 2):
        with pytest.warns(rm.RidgematchWarning, match="matches none of the others"):
            gallery.enrol(user, [*prints(len(gallery), range(3)), one(9, 0)], finger=finger)
    with pytest.raises(EnrolmentError, match="replace"):
        gallery.update("ann", one(9, 0), "augment")
    with pytest.warns(rm.RidgematchWarning, match="skipped 1 of 2"):
        assert gallery.update("bob", [one(1, 7), one(9, 0)], "augment", finger=2).added == 1
    assert gallery.admit("bob", one(9, 0))
    assert gallery.admit("ann", one(9, 0))
    assert not gallery.identify(one(9), threshold=1)
    assert not gallery.update("bob", one(9))
    assert gallery.verify("bob", one(1))


@pytest.mark.parametrize(
    ("capture", "cause"),
    [
        (noise(5), "no clear minutiae"),
        (prints(5, [0], slice(9))[0], "9 minutiae"),
        (rm.Template(np.arange(16) % 4 * 30, np.arange(16) // 4 * 30, range(16), [60] * 16), "mm"),
    ],
)
def test_a_poor_capture_is_refused_with_its_cause_unless_allowed(gallery, capture, cause):
    gallery.enrol("ann", prints(1, range(2)))
    with pytest.raises(EnrolmentError, match=f"{cause}.*allow_poor"):
        gallery.enrol("bob", capture)
    with pytest.raises(rm.InputError, match=cause):
        gallery.update("ann", capture, "batch")
    assert gallery.verify("ann", capture).poor_capture
    assert gallery.identify(capture).poor_capture
    assert not gallery.verify("ann", one(2)).poor_capture
    with pytest.warns(rm.RidgematchWarning, match="too poor"):
        assert gallery.enrol("carol", [one(3), capture]).added == 1
    assert gallery.enrol("bob", capture, allow_poor=True)


def test_one_finger_under_two_names_is_refused_unless_allowed(gallery):
    gallery.enrol("ann", prints(1, range(2)))
    batch = [one(2), one(1), one(3), one(3, 98), noise(4)], ["a", "b", "c", "d", "e"]
    with pytest.raises(EnrolmentError, match="'ann' has the same finger"):
        gallery.enrol("ann", one(1), finger=3)
    with pytest.raises(EnrolmentError) as refusal:
        gallery.enrol_all(*batch, allow_poor=True)
    assert pickle.loads(pickle.dumps(refusal.value)).causes.keys() == {"b", "d"}
    assert list(gallery) == ["ann"]
    with pytest.warns(rm.RidgematchWarning, match="2 more"):
        gallery.enrol_all(*batch, skip_refused=True)
    assert list(gallery) == ["a", "ann", "c"]
    assert gallery.enrol("b", one(1), allow_duplicate=True)
    gallery.delete("c")
    assert gallery.enrol("d", one(3))


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_the_quality_gate_passes_99_percent_of_real_prints(data):
    for source in (data / "minutiae").iterdir():
        real = [own for folder in source.iterdir() for own in rm.load(folder, labels="name")]
        assert np.mean([bool(fault_of(own)) for own in real]) <= 0.01, source


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_real_probes_among_1000_users(data, gallery):
    folders = sorted((data / "minutiae" / "mindtct").iterdir())
    real = rm.TemplateSet(own for folder in folders for own in rm.load(folder))
    owners, later = np.arange(len(real)) // 8, np.arange(len(real)) % 8 >= 5
    # Some of these fingers are in two sets, under different numbers.
    gallery.enrol_all(real[~later], owners[~later], allow_duplicate=True)
    others = rm.synthetic.generate(869, 5, seed=0)
    gallery.enrol_all(others, [f"other {label}" for label in others.labels])
    found = [[v.user for v in gallery.identify(probe, 2) if v] for probe in real[later]]
    assert sum(str(owner) not in own for owner, own in zip(owners[later], found, strict=True)) <= 16
    assert not any(user.startswith("other") for own in found for user in own)


def test_replacement_of_the_only_finger_keeps_its_recorded_position(gallery):
    gallery.enrol("ann", prints(1, range(2)), finger=2)
    new = rm.TemplateSet(prints(2, range(3)), positions=[7] * 3)
    gallery.update("ann", new, "batch", replace=True)
    assert counts(gallery, "ann") == {7: 3}
    assert gallery.verify("ann", one(2)) and not gallery.verify("ann", one(1))


def test_one_recorded_position_cannot_hold_two_fingers(gallery):
    samples = rm.TemplateSet(prints(1, range(3)) + prints(2, range(3)), positions=[2] * 6)
    with pytest.raises(EnrolmentError, match="multiple_fingers"):
        gallery.enrol("ann", samples, allow_poor=True)
    with pytest.raises(EnrolmentError, match="multiple_fingers"):
        gallery.enrol_all(samples, ["ann"] * 6)
    samples = rm.TemplateSet(samples, subjects=["ann"] * 6)
    with pytest.raises(EnrolmentError, match="multiple_fingers"):
        gallery.enrol_all(samples, samples.subjects)
    with pytest.raises(rm.InputError, match="multiple_fingers"):
        gallery.enrol("ann", samples, finger=2, multiple_fingers=True)
    assert not gallery.users()


def test_only_by_subject_implies_multiple_fingers_on_the_command_line(cli, tmp_path):
    rm.save(prints(1, range(2)) + prints(2, range(2)), tmp_path / "a.rmt")
    command = "gallery", "enrol-all", tmp_path / "g", tmp_path / "a.rmt"
    labels = tmp_path / "labels.csv"
    labels.write_text("name,subject\n" + "".join(f"{name},ann\n" for name in range(4)))
    assert "--multiple-fingers" in cli(*command, "--labels", labels).err
    assert cli(*command, "--labels", labels, "--by", "subject").status == 0


def test_subjects_as_labels_imply_multiple_fingers(gallery):
    samples = rm.TemplateSet(prints(1, range(2)) + prints(2, range(2)), subjects=["ann"] * 4)
    gallery.enrol_all(samples, samples.subjects)
    assert counts(gallery, "ann") == {0: 2, -1: 2}


@pytest.mark.parametrize("strategy", ["augment", "batch"])
@pytest.mark.parametrize("finger", [None, 2])
@pytest.mark.parametrize("mated_count", [0, 2])
def test_supervised_update_rejects_another_finger(gallery, strategy, finger, mated_count):
    gallery.enrol("ann", prints(1, range(2)), finger=2)
    before = gallery.path.read_bytes()
    samples = prints(1, range(5, 5 + mated_count)) + prints(2, range(3))
    with pytest.raises(EnrolmentError, match="replace"):
        gallery.update("ann", samples, strategy, finger=finger)
    assert gallery.path.read_bytes() == before


@pytest.mark.parametrize("options", [{"finger": 7}, {"replace": True}])
def test_new_or_replaced_finger_gets_the_checks_of_enrolment(gallery, options):
    gallery.enrol("ann", prints(1, range(2)), finger=2)
    gallery.enrol("bob", prints(2, range(2)))
    for samples, expected in [
        (prints(2, range(5, 8)), "'bob'"),
        (prints(3, range(2)) + prints(4, range(2)), "different fingers"),
        (noise(5), "allow_poor"),
    ]:
        with pytest.raises(EnrolmentError, match=expected):
            gallery.update("ann", samples, "batch", **options)
    assert not gallery.verify("ann", one(2))
    gallery.update("ann", prints(3, range(2)), "batch", **options)
    assert gallery.verify("ann", one(3))
    assert gallery.verify("ann", one(1)).accepted == ("finger" in options)


def test_replacement_cannot_copy_another_finger_of_the_user(gallery):
    gallery.enrol("ann", one(1, 0), finger=2)
    gallery.enrol("ann", one(2, 0), finger=7)
    with pytest.raises(EnrolmentError, match="finger="):
        gallery.update("ann", one(3), "batch", replace=True)
    with pytest.raises(EnrolmentError, match="allow_duplicate"):
        gallery.update("ann", one(2), "batch", finger=2, replace=True)


def test_supervised_update_sees_an_enrolment_made_during_its_check(gallery, monkeypatch):
    gallery.enrol("ann", one(1, 0), finger=2)
    check_duplicates = SupervisedUpdate.check_duplicates

    def check_then_enrol(*arguments):
        check_duplicates(*arguments)
        if "bob" not in gallery:
            rm.Gallery(gallery.path).enrol("bob", one(2, 0))

    monkeypatch.setattr(SupervisedUpdate, "check_duplicates", check_then_enrol)
    with pytest.raises(EnrolmentError, match="'bob'"):
        gallery.update("ann", one(2), "augment", finger=7)


def test_supervised_update_with_another_matcher_must_verify(tmp_path):
    gallery = rm.Gallery(tmp_path / "g", rm.matchers.VectorMatcher(), threshold=1)
    gallery.enrol("ann", [[0.0]])
    with pytest.raises(EnrolmentError, match="replace"):
        gallery.update("ann", [[5.0]], "batch")
    assert gallery.update("ann", [[0.9], [1.8]], "augment").added == 2
    gallery.update("ann", [[5.0]], "batch", replace=True)
    assert gallery.verify("ann", [5.5])


def test_skip_refused_skips_a_user_who_is_enrolled_already(gallery):
    gallery.enrol("ann", one(1, 0))
    with pytest.warns(rm.RidgematchWarning, match="'ann'"):
        gallery.enrol_all([one(2), one(2, 98)], ["ann", "bob"], skip_refused=True)
    assert gallery.users() == {"ann": 1, "bob": 1}


@pytest.mark.parametrize("batch_size", [None, 1])
@pytest.mark.parametrize("is_enrolled", [False, True])
def test_duplicate_of_a_rejected_user_is_enrolled(gallery, monkeypatch, batch_size, is_enrolled):
    if batch_size:
        monkeypatch.setattr("ridgematch.gallery.duplicates._BATCH_SIZE", batch_size)
        monkeypatch.setattr("ridgematch.gallery.duplicates._MAX_DUPLICATE_PAIRS_PER_TEMPLATE", 0)
    samples = [one(1, 0), one(1, 1), one(2, 1), one(2, 2)]
    samples = rm.TemplateSet(samples, ["ann", "bob", "bob", "carol"], positions=[2, 2, 7, 7])
    if is_enrolled:
        gallery.enrol_all(samples[:1])
    with pytest.warns(rm.RidgematchWarning, match="'bob'"):
        gallery.enrol_all(samples[1:] if is_enrolled else samples, skip_refused=True)
    assert list(gallery) == ["ann", "carol"]


@pytest.mark.parametrize("index", [None, False])
def test_copies_of_one_finger_stay_below_the_limit_on_pairs(tmp_path, monkeypatch, index):
    monkeypatch.setattr("ridgematch.gallery.duplicates._BATCH_SIZE", 20)
    monkeypatch.setattr("ridgematch.matrices.close_pairs.MAX_PAIRS", 1000)
    gallery = rm.Gallery(tmp_path / "g", index=index)
    with pytest.raises(EnrolmentError) as error:
        gallery.enrol_all([*prints(1, range(599)), one(2)], range(600))
    assert error.value.causes.keys() == {str(user) for user in range(1, 599)}


@pytest.mark.parametrize(("held", "typed"), [("Jose\u0301", "Jos\xe9"), ("Jos\xe9", "Jose\u0301")])
def test_either_unicode_form_of_a_name_is_the_same_user(gallery, held, typed):
    gallery.enrol(held, one(1, 0), finger=2)
    gallery.enrol(typed, one(2, 0), finger=7)
    assert gallery.users() == {held: 2} and typed in gallery
    assert gallery.verify(typed, one(1)).user == held
    assert gallery.update(typed, one(1)) and gallery.rollback(typed).removed == 1
    gallery.delete(typed)
    assert not gallery.users()
