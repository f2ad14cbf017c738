"""Fingers, subjects and positions: where they come from, and that every file keeps them."""

import stat
import sys
import unicodedata

import numpy as np
import pytest

import ridgematch as rm

PEOPLE = [
    (subject, code, take) for subject in ("ann", "bob", "cy") for code in (2, 7) for take in "ab"
]
NAMES = [f"{subject}-{code}-{take}" for subject, code, take in PEOPLE]


@pytest.fixture(scope="module")
def people():
    subjects, positions, _ = zip(*PEOPLE, strict=True)
    labels = [f"finger {n // 2}" for n in range(12)]
    made = rm.synthetic.generate(6, 2, seed=4)
    return rm.TemplateSet(made, labels, NAMES, subjects=subjects, positions=positions)


def identities(known):
    return known.names, known.labels, known.subjects, known.positions


@pytest.mark.parametrize("target", [("a.rmt",), ("a.csv",), ("iso",), ("text", "xyt")])
def test_saved_sets_keep_all_three(tmp_path, people, target):
    rm.save(people, tmp_path / target[0], *target[1:])
    assert identities(rm.load(tmp_path / target[0])) == identities(people)


@pytest.mark.parametrize("name", ["m.npy", "m.csv", "m.zarr"])
def test_saved_matrices_keep_all_three(cli, tmp_path, people, name):
    from ridgematch.scores.entering import as_scores

    rm.save(people, tmp_path / "a.rmt")
    assert cli("matrix", tmp_path / "a.rmt", "-o", tmp_path / name).status == 0
    assert identities(as_scores(tmp_path / name).rows) == identities(people)


def test_a_record_keeps_its_position(tmp_path, people):
    rm.save(people[[2]], tmp_path / "one.iso")
    assert rm.load(tmp_path / "one.iso").positions == [7]


def test_named_groups_give_subjects_and_positions(tmp_path, people):
    words = [name.replace("-2-", "-Right_Index-").replace("-7-", "-Left_Index-") for name in NAMES]
    rm.save(rm.TemplateSet(list(people), names=words), tmp_path / "set")
    read = rm.load(tmp_path / "set", labels=r"(?P<subject>[a-z]+)-(?P<position>\w+)-")[words]
    assert (read.subjects, read.positions) == (people.subjects, people.positions)
    assert read.labels[:3] == ["ann_2", "ann_2", "ann_7"]


@pytest.mark.parametrize("header", ["name,subject,finger", "finger,file,person", "subject,finger"])
def test_every_reader_makes_one_finger_of_a_subject_and_a_finger(cli, tmp_path, people, header):
    rm.save(rm.TemplateSet(list(people), names=NAMES), tmp_path / "set")
    cells = [
        {"name": name, "file": f"set/{name}.iso", "subject": s, "person": s, "finger": str(code)}
        for name, (s, code, _) in zip(NAMES, PEOPLE, strict=True)
    ]
    table = tmp_path / "who.csv"
    table.write_text("\n".join([header, *(",".join(map(c.get, header.split(","))) for c in cells)]))
    read = rm.load(tmp_path / "set", labels=table)
    assert (len(set(read.labels)), read.subjects) == (6, people.subjects)
    distances = rm.square_matrix(read)
    np.save(tmp_path / "bare.npy", distances)
    rm.matrices.save_matrix(tmp_path / "named.csv", distances, NAMES)
    for name in ("bare.npy", "named.csv"):
        assert (
            cli("evaluate", tmp_path / name, "--labels", table, "--json").json()["n_fingers"] == 6
        )
        assert len(cli("select", tmp_path / name, "--labels", table, "--json").json()["names"]) == 6


def test_labels_that_look_alike_are_one_finger(tmp_path, people):
    spellings = [
        "Zoë left",
        unicodedata.normalize("NFD", "Zoë left"),
        "Zoë\xa0left",
        "Zoë left\u200b",
    ]
    labels = [*spellings, *["other"] * 8]
    assert rm.evaluate(rm.pdist(people), labels=labels).n_fingers == 2
    assert len(rm.select_all(people, labels, k=1)) == 2
    rm.save(people, tmp_path / "a.rmt")
    rows = "".join(f"{name},{label}\n" for name, label in zip(NAMES, labels, strict=True))
    (tmp_path / "who.csv").write_text(rows, encoding="utf-8")
    assert len(set(rm.load(tmp_path / "a.rmt", labels=tmp_path / "who.csv").labels)) == 2


def test_sets_are_indexed_by_name_and_joined(people):
    assert people["bob-2-b"] == people[5] and "bob-2-b" in people
    assert people[["cy-7-a", "ann-2-a"]].subjects == ["cy", "ann"]
    whole = people[:5] + people[5:]
    assert (list(whole), identities(whole)) == (list(people), identities(people))
    assert (rm.TemplateSet(list(people[:2])) + people[2]).names == ["0", "1", "2"]
    with pytest.raises(KeyError, match="several"):
        (people + people)["ann-2-a"]
    with pytest.raises(KeyError, match="none is named"):
        people["dee"]
    with pytest.warns(rm.RidgematchWarning, match="only one of the two sets"):
        assert (people + list(people)).labels is None
    with pytest.raises(rm.InputError, match="from 0"):
        rm.TemplateSet(people[:1], positions=[11])


def test_a_lone_flag_is_no_index(tmp_path, people):
    store = rm.store_matrix(tmp_path / "m.zarr", people)
    for indexed in (people, store):
        for flag in (people.labels == "finger 3", np.True_):
            with pytest.raises(IndexError, match="not a mask"):
                indexed[flag]
    assert people[np.array(people.labels) == "finger 3"].names == NAMES[6:8]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_templates_of_a_private_file_are_saved_privately(tmp_path, people):
    rm.save(people, tmp_path / "private.rmt")
    (tmp_path / "private.rmt").chmod(0o600)
    read = rm.load(tmp_path / "private.rmt")
    for name, part in {"a.csv": read, "b.iso": read[0], "c.rmt": people + read[:2]}.items():
        rm.save(part, tmp_path / name)
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600


@pytest.mark.parametrize("code", ["-1", "-2.0", "11"])
def test_a_number_that_is_no_position_is_not_taken_for_one(tmp_path, code):
    (tmp_path / "a.csv").write_text(f"name,position,x,y,angle\na,{code},1,2,30\n")
    with pytest.raises(rm.InputError, match=f"position '{code}' is neither"):
        rm.load(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("header", "ignored"),
    [
        ("Employee,Finger", "Employee"),
        ("ID,Finger", "ID"),
        ("Subject,Finger No", "Finger No"),
        ("Impression,Finger", None),
        ("Subject,Age", None),
    ],
)
def test_half_a_label_is_not_ignored_in_silence(prints, tmp_path, recwarn, header, ignored):
    rm.save(rm.TemplateSet(prints[:2], names="ab"), tmp_path / "p.rmt")
    (tmp_path / "who.csv").write_text(f"File,{header}\na,ann,2\nb,bob,2\n")
    rm.load(tmp_path / "p.rmt", labels=tmp_path / "who.csv")
    assert [str(own.message).split("'")[2] for own in recwarn] == [ignored] * bool(ignored)
