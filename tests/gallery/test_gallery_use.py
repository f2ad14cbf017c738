import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.matrices.thresholds import FPIR_SAFETY_FACTOR
from ridgematch.update import POLICIES


def finger(seed, count=40):
    return np.random.default_rng(seed).random((3, count)) * [[300], [300], [360]]


def impression(minutiae, seed):
    return rm.Template(*(minutiae + np.random.default_rng(seed).normal(size=minutiae.shape)))


def impressions(owner, seeds):
    return [impression(finger(owner), seed) for seed in seeds]


@pytest.fixture
def gallery(tmp_path):
    gallery = rm.Gallery(tmp_path / "users.db")
    gallery.enrol("alice", impressions(1, range(8)))
    gallery.enrol("bob", impressions(2, range(2)))
    return gallery


def test_enrol_verify_identify(gallery):
    (alice,), (stranger,) = impressions(1, [50]), impressions(3, [50])
    assert gallery.users() == {"alice": 5, "bob": 2}
    row = rm.cdist([alice], gallery.templates("alice"))
    for fusion, expected in ("mean", row.mean()), ("min", row.min()):
        gallery.configure(fusion=fusion)
        assert gallery.verify("alice", alice).distance == pytest.approx(expected)
    gallery.configure(fusion="sum")
    odds, square = 1 / row[0] - 1, rm.square_matrix(gallery.templates("alice"))
    chance_odds = 1 / 0.812 - 1
    summed_odds = odds.max() + square[odds.argmax()] @ (odds - chance_odds)
    expected = 1 / (1 + summed_odds / 1.7)
    assert gallery.verify("alice", alice).distance == pytest.approx(expected, rel=1e-5)
    assert gallery.verify("alice", alice)
    assert not gallery.verify("bob", alice)
    assert gallery.identify(alice) == [gallery.verify(user, alice) for user in ("alice", "bob")]
    assert not any(gallery.identify(stranger))
    assert not any(gallery.identify(alice, threshold=0))

    rm.Gallery(gallery.path).enrol(7, stranger)
    assert pickle.loads(pickle.dumps(gallery)).identify(stranger, k=1)[0].user == "7"


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_repeated_searches_follow_another_writers_changes(tmp_path):
    prints = rm.synthetic.generate(31, 3, seed=0)
    searcher, writer = rm.Gallery(tmp_path / "g"), rm.Gallery(tmp_path / "g")
    assert searcher.identify(prints[0]) == []
    for change in (
        lambda: writer.enrol_all(prints[3:]),
        lambda: writer.enrol("new", prints[1:3]),
        lambda: writer.update("9", prints[0], "batch", replace=True, allow_duplicate=True),
        lambda: writer.rollback("9"),
        lambda: writer.delete("new"),
    ):
        change()
        verdicts = [writer.verify(user, prints[0]) for user in writer]
        expected = sorted((verdict.distance, verdict.user) for verdict in verdicts)[:4]
        assert [(one.distance, one.user) for one in searcher.identify(prints[0], 4)] == expected


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_searches_between_updates_prepare_few_templates_again(tmp_path, monkeypatch):
    prints, prepared = rm.synthetic.generate(200, 2, seed=0), []
    gallery, original = rm.Gallery(tmp_path / "g"), rm.TemplateSet.for_matcher
    gallery.enrol_all(prints[::2], allow_poor=True)
    for _ in range(2):
        gallery.identify(prints[0])

    def spy(self, matcher):
        prepared.append(len(self))
        return original(self, matcher)

    for user in range(1, 20):
        gallery.update(user, prints[2 * user - 1], "batch", replace=True, allow_poor=True)
        for _ in range(2):
            gallery.identify(prints[0])
    expected = sorted(gallery.verify(user, prints[1]).distance for user in gallery)
    monkeypatch.setattr(rm.TemplateSet, "for_matcher", spy)
    assert [one.distance for one in gallery.identify(prints[1], 500)] == expected
    assert set(prepared) == {1}, "only the probe is unprepared"


def test_templates_that_disagree_are_reported(gallery):
    with pytest.warns(rm.RidgematchWarning, match="'carol' verifies against the rest"):
        gallery.enrol("carol", impressions(3, [0]) + impressions(4, [0]), allow_poor=True)
    assert not gallery.verify("carol", impressions(3, [1]))
    with warnings.catch_warnings(action="error"):
        gallery.enrol("dave", impressions(6, range(4)))
        gallery.enrol("erin", impressions(8, [0]))
        gallery.update("erin", impressions(8, [1]), "augment")


def test_supervised_update_does_not_shrink_a_user_to_the_default_k(gallery):
    gallery.enrol("carol", impressions(3, range(9)), k=8)
    gallery.update("carol", impressions(3, [20]), "augment")
    gallery.update("bob", impressions(2, range(20, 29)), "augment")
    assert gallery.users() == {"alice": 5, "bob": 5, "carol": 8}


def test_enrol_all_selects_as_select_all_does_and_is_all_or_nothing(gallery):
    prints = rm.synthetic.generate(3, 8, seed=0)
    with pytest.raises(rm.InputError, match="'bob' is enrolled already"):
        gallery.enrol_all(prints, ["carol"] * 12 + ["bob"] * 12)
    assert "carol" not in gallery
    gallery.enrol_all(prints, k=3)
    for user, chosen in rm.select_all(prints, k=3).items():
        assert gallery.templates(user) == list(prints[chosen])


def test_update_admits_the_owner_once_and_no_one_else(gallery):
    (own,), (other,) = impressions(1, [50]), impressions(2, [50])
    assert gallery.update("alice", [other, own, own]).detail == "admitted 1 of 3"
    assert gallery.holdings("alice")[-1][:2] == (own, "self")


def test_each_update_rolls_back_to_the_state_before(gallery):
    states = []
    for number, strategy in enumerate(["self", "self", "augment", "batch"], 1):
        states.append(gallery.holdings("alice"))
        offered = impressions(1, range(10 * number, 10 * number + 8))
        assert gallery.update("alice", offered, strategy).added
    assert set(gallery.templates("alice")) <= set(offered)
    gallery.update("alice", impressions(2, [1]))
    for state in reversed(states):
        gallery.rollback("alice")
        assert gallery.holdings("alice") == state
    with pytest.raises(rm.InputError, match="no update to roll back"):
        gallery.rollback("alice")
    actions = [change.action.removesuffix("-update") for change in gallery.log("alice")]
    assert actions == ["enrol", "self", "self", "augment", "batch", "self", *["rollback"] * 4]


@pytest.mark.parametrize("fusion", ["sum", "mean", "min"])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_chain_cannot_walk_the_gallery_to_another_finger(tmp_path, policy, fusion):
    owner, intruder = finger(1, 60), finger(2, 60)
    gallery = rm.Gallery(tmp_path / "g", policy=policy, fusion=fusion)
    gallery.enrol("owner", impression(owner, 0))
    chain = [
        impression(np.hstack([owner[:, owner[0] >= edge], intruder[:, intruder[0] < edge]]), edge)
        for edge in range(0, 301, 3)
    ]
    assert gallery.update("owner", chain).added
    assert not gallery.verify("owner", impression(intruder, 1))
    assert gallery.holdings("owner")[0][:2] == (impression(owner, 0), "supervised")
    assert gallery.users()["owner"] <= 10


@pytest.mark.parametrize("fusion", ["sum", "mean", "min"])
def test_chains_of_real_prints_fail_and_it_is_the_anchor_that_stops_them(data, tmp_path, fusion):
    prints = rm.load(data / "minutiae" / "mindtct" / "neuro_crossmatch")[::8]
    gallery, verdicts = rm.Gallery(tmp_path / "g", fusion=fusion), []
    for user in range(len(prints)):
        a, b = (np.array([t.x, t.y, t.angle, t.quality]) for t in (prints[user], prints[user - 1]))
        chain = [np.hstack([a[:, a[0] >= x], b[:, b[0] < x]]) for x in range(0, 520, 13)]
        gallery.enrol(user, prints[user])
        gallery.update(user, [rm.Template(*minutiae) for minutiae in chain])
        verdicts.append(gallery.verify(user, prints[user - 1]))
    assert not any(verdicts)
    threshold = gallery.settings.threshold
    assert np.mean([verdict.distance <= threshold for verdict in verdicts]) > 0.2


def test_a_vouched_sample_verifies_but_admits_nothing(gallery):
    gallery.configure(fusion="minimum")
    gallery.admit("bob", impressions(9, [0]))
    verdict = gallery.verify("bob", impressions(9, [1]))
    assert (verdict.accepted, verdict.admissible) == (True, False)


def test_a_threshold_never_meets_another_matchers_distances(gallery, tmp_path):
    classic, (probe,) = rm.ElasticMatcher.classic(), impressions(1, [50])
    with pytest.raises(rm.InputError, match="adopt"):
        rm.Gallery(gallery.path, classic)
    assert rm.Gallery(gallery.path).adopt(classic, threshold=0.5).matcher == classic.identity
    assert rm.Gallery(gallery.path, classic).verify("alice", probe)
    for use in (
        lambda: gallery.verify("alice", probe),
        lambda: gallery.identify(probe),
        lambda: gallery.update("alice", probe),
        lambda: gallery.enrol("carol", probe),
        lambda: gallery.configure(threshold=0.1),
    ):
        with pytest.raises(rm.InputError, match="adopt"):
            use()
    assert (len(gallery), gallery.export(tmp_path / "all.rmt")) == (2, 7)
    assert gallery.adopt().threshold == rm.ElasticMatcher().threshold()
    assert gallery.verify("alice", probe)


def test_settings_are_kept_and_never_silently_ignored(gallery):
    gallery.configure(threshold=0.25, capacity=6)
    assert rm.Gallery(gallery.path, threshold=0.25).settings.capacity == 6
    assert gallery.settings.update_threshold <= 0.25
    with pytest.raises(rm.InputError, match="use configure"):
        rm.Gallery(gallery.path, threshold=0.5)
    with pytest.raises(rm.InputError, match="at least as strict"):
        gallery.configure(update_threshold=0.3)
    with pytest.raises(rm.InputError, match="accepts every"):
        gallery.configure(threshold=40)


def test_minimum_fusion_tightens_the_default_threshold_but_not_a_given_one(gallery):
    usual = gallery.settings.threshold
    assert gallery.settings.update_threshold < usual <= gallery.settings.anchor_threshold
    assert gallery.configure(fusion="min").threshold < usual
    gallery.configure(threshold=0.25)
    assert gallery.configure(fusion="mean").threshold == 0.25


def test_identification_asks_for_more_as_the_gallery_grows(gallery, monkeypatch):
    (probe,) = impressions(1, [50])
    rate = gallery.matcher.false_match_rate(gallery.verify("alice", probe).distance)
    monkeypatch.setattr(
        "ridgematch.gallery.identification.DEFAULT_FPIR", 2.5 * FPIR_SAFETY_FACTOR * rate
    )
    assert gallery.identify(probe)[0]
    gallery.enrol("carol", impressions(3, [0]))
    assert gallery.verify("alice", probe)
    assert not gallery.identify(probe)[0]


def test_arrays_and_similarities(tmp_path):
    matcher = rm.matchers.FunctionMatcher(lambda a, b: 10 - abs(a - b).sum(), "similarity")
    with pytest.raises(rm.InputError, match="no default threshold"):
        rm.Gallery(tmp_path / "g", matcher)
    gallery = rm.Gallery(tmp_path / "g", matcher, threshold=7, update_threshold=9, fusion="min")
    gallery.enrol("u", np.zeros((1, 2, 2)))
    steps = [np.full((2, 2), step / 4) for step in range(1, 9)]
    assert [gallery.update("u", step).added for step in steps] == [1, 0, 0, 0, 0, 0, 0, 0]
    assert [bool(gallery.verify("u", step)) for step in steps] == [True] * 4 + [False] * 4
    with pytest.raises(rm.InputError, match=r"takes an array of shape \(2, 2\)"):
        gallery.enrol("v", np.zeros((1, 3, 3)))
    gallery.export(tmp_path / "all.npz")
    assert np.array_equal(np.load(tmp_path / "all.npz")["samples"], [np.zeros((2, 2)), steps[0]])


def test_vector_matchers_with_other_options_are_other_matchers(tmp_path):
    rm.Gallery(tmp_path / "g", rm.matchers.VectorMatcher("minkowski", p=1), threshold=1)
    with pytest.raises(rm.InputError, match="adopt"):
        rm.Gallery(tmp_path / "g", rm.matchers.VectorMatcher("minkowski", p=3))


def test_bad_requests_change_nothing(gallery):
    before, (probe,) = gallery.path.read_bytes(), impressions(1, [50])
    for use, message in [
        (lambda: gallery.verify("nobody", probe), "no user 'nobody'"),
        (lambda: gallery.verify("alice", [probe] * 11), "one probe"),
        (lambda: gallery.verify("alice", "probe.xyt"), "ridgematch.load"),
        (lambda: gallery.verify("alice", probe, finger=3), "no finger 3, only 0"),
        (lambda: gallery.update("alice", probe, finger=3), "no finger 3"),
        (lambda: gallery.enrol("carol", probe, finger="thumb"), "ISO's code"),
        (lambda: gallery.enrol("carol", probe, finger=11), "ISO's code"),
        (lambda: gallery.backup(gallery.path, overwrite=True), "gallery itself"),
        (lambda: gallery.backup(f"{gallery.path}-journal"), "its journal"),
        (lambda: gallery.prune(-1), "steps"),
        (lambda: gallery.configure(history="some"), "history"),
        (lambda: gallery.configure(fusion="max"), "'sum', 'mean' or 'min'"),
        (lambda: gallery.enrol("", probe), "name must be"),
        (lambda: gallery.enrol("Zo\udceb", probe), "name must be"),
        (lambda: gallery.enrol("carol", []), "no samples"),
        (lambda: gallery.enrol("carol", probe, k=11), "capacity is 10"),
        (lambda: gallery.update("alice", probe, "replace"), "strategy must be"),
        (lambda: gallery.delete("alice", "nobody"), "no user 'nobody'"),
        (lambda: gallery.admit_all({"alice": probe, "nobody": probe}), "no user 'nobody'"),
        (lambda: gallery.export(gallery.path, "packed", overwrite=True), "gallery itself"),
    ]:
        with pytest.raises(rm.InputError, match=message):
            use()
    with pytest.warns(rm.RidgematchWarning), pytest.raises(rm.InputError, match="4 minutiae"):
        gallery.update("alice", rm.Template([1], [1], [1]), "batch")
    assert gallery.path.read_bytes() == before


def test_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [f"{owner}_{shot}" for owner in (1, 2) for shot in range(4)]
    rm.save(rm.TemplateSet(impressions(1, range(4)) + impressions(2, range(4)), None, names), "p")
    user = "x'); DROP TABLE samples; --"

    def run(*arguments):
        return cli("gallery", *arguments, "--json")

    assert run("list", "g.db").status == 2
    assert run("enrol", "g.db", user, "p/1_0.iso", "--method", "best").status == 2
    assert not (tmp_path / "g.db").exists()
    assert run("enrol", "g.db", user, "p/1_[012].iso", "-k", 2).json()["changes"][0]["added"] == 2
    assert run("verify", "g.db", user, "p/1_3.iso").json()["accepted"]
    assert run("verify", "g.db", user, "p/2_3.iso").status == 1
    assert run("update", "g.db", user, "p/?_3.iso").json()["changes"][0]["added"] == 1
    assert run("rollback", "g.db", user).json()["changes"][0]["removed"] == 1
    assert "has the same finger" in run("enrol-all", "g.db", "p").err
    assert run("delete", "g.db", user).status == run("enrol-all", "g.db", "p").status == 0
    assert run("identify", "g.db", "p/2_0.iso").json()["candidates"][0]["user"] == "2"
    found = run("identify", "g.db", "p/?_1.iso", "-k", 1).json()["candidates"]
    assert [(one["probe"], one["user"]) for one in found] == [("1_1", "1"), ("2_1", "2")]
    assert run("list", "g.db").json() == {"users": {"1": 4, "2": 4}}
    assert run("export", "g.db", "-o", "out").json()["templates"] == 8
    assert list(rm.load("out")) == list(rm.load("p"))
    assert run("settings", "g.db", "--capacity", 7).json()["capacity"] == 7
    assert run("adopt", "g.db").json()["capacity"] == 7
    assert run("log", "g.db").json()["changes"][-1]["action"] == "adopt"
    assert run("settings", "g.db", "--history", 3).json()["history"] == 3
    assert run("prune", "g.db", "--steps", 0).json()["changes"][0]["action"] == "prune"
    assert run("backup", "g.db", "copy.db").status == 0
    assert run("log", "copy.db").json() == run("log", "g.db").json()
    assert run("enrol", "two.db", "ann", "p/1_0.iso", "--finger", 2).status == 0
    assert run("enrol", "two.db", "ann", "p/2_0.iso", "--finger", 7).status == 0
    assert run("verify", "two.db", "ann", "p/2_1.iso").json()["finger"] == 7
    assert run("verify", "two.db", "ann", "p/2_1.iso", "--finger", 2).status == 1
    assert len(run("identify", "two.db", "p/?_1.iso", "--together").json()["candidates"]) == 1
    assert run("enrol", "both.db", "ann", "p").status == 2
    assert run("enrol", "both.db", "ann", "p", "--multiple-fingers").status == 0
    assert run("enrol", "one.db", "ann", "p/1_0.iso").status == 0
    assert run("update", "one.db", "ann", "p/2_0.iso", "--strategy", "batch").status == 2
    assert run("update", "one.db", "ann", "p/2_0.iso", "--strategy", "batch", "--replace").json()
    assert run("enrol-all", "by.db", "p", "--by", "subject").status == 2
    assert run("create", "g.db").status == 2
    assert run("create", "h.db", "--fusion", "min").json()["fusion"] == "min"


@pytest.mark.parametrize("command", ["create", "settings"])
def test_settings_commands_run_in_a_process_that_has_imported_nothing(gallery, command):
    path = gallery.path.with_name("new.db") if command == "create" else gallery.path
    subprocess.run([sys.executable, "-m", "ridgematch", "gallery", command, path], check=True)


@pytest.mark.parametrize("command", [("enrol", "g.db", "ann"), ("enrol-all", "g.db")])
def test_a_refused_first_enrolment_leaves_no_file(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    rm.save(rm.TemplateSet([impression(finger(1, 8), 0)], ["ann"]), "poor.rmt")
    assert "too poor" in cli("gallery", *command, "poor.rmt").err
    assert "capacity" in cli("gallery", *command, "poor.rmt", "--allow-poor", "-k", 11).err
    assert [path.name for path in tmp_path.iterdir()] == ["poor.rmt"]


def test_a_first_enrolment_joins_a_gallery_that_appears_meanwhile(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rm.save(impressions(1, [0]), "ann.rmt")
    enrol = rm.Gallery.enrol

    def overtaken(*arguments, **options):
        monkeypatch.setattr(rm.Gallery, "enrol", enrol)
        rm.Gallery("g.db").enrol("bob", impressions(2, [0]))
        return enrol(*arguments, **options)

    monkeypatch.setattr(rm.Gallery, "enrol", overtaken)
    assert cli("gallery", "enrol", "g.db", "ann", "ann.rmt").status == 0
    assert rm.Gallery("g.db").users() == {"ann": 1, "bob": 1}


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_a_bulk_enrolment_finds_duplicates_and_keeps_what_searches_prepared(tmp_path, monkeypatch):
    monkeypatch.setattr("ridgematch.gallery.duplicates._MANY", 3)
    gallery, prints = rm.Gallery(tmp_path / "g"), [impressions(n, [0])[0] for n in range(40)]
    gallery.enrol_all(prints[:37], range(37))
    for _ in range(2):
        gallery.identify(prints[0])
    ready = gallery._roster.parts[0].layer._ready
    with pytest.raises(rm.gallery.EnrolmentError, match="'d' was refused: user '5' has"):
        gallery.enrol_all(prints[37:] + impressions(5, [1]), "abcd")
    assert isinstance(ready, rm.PreparedGallery)
    assert gallery._roster.parts[0].layer._ready is ready


def test_searches_and_enrolments_do_not_warn_of_other_users_templates(tmp_path):
    gallery = rm.Gallery(tmp_path / "g", index=True)
    with pytest.warns(rm.RidgematchWarning, match="over 128"):
        gallery.enrol("ann", impression(finger(1, 150), 0))
    with warnings.catch_warnings(action="error"):
        for _ in range(2):
            assert not gallery.identify(impressions(2, [0]))
        gallery.enrol("bob", impressions(2, [0]))


def test_a_label_as_a_number_and_as_text_is_one_user(gallery):
    prints = impressions(7, range(3))
    gallery.enrol_all(prints, [7, 7, "7"])
    assert gallery.templates(7) == prints
