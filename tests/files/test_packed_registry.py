"""Appending to a packed file, and naming one of its prints."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import ridgematch as rm
from ridgematch.formats import packed


@pytest.fixture
def registry(prints, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rm.save(prints[20:], "all.rmt")
    return tmp_path / "all.rmt"


def test_appending_keeps_names_places_and_labels(cli, prints, registry):
    rm.save(prints[:8], "day.rmt")
    assert cli("convert", "day.rmt", "-o", registry, "--append").out.startswith("Added 8 ")
    grown, due = rm.load(registry), prints[20:] + prints[:8]
    assert list(grown) == list(due) and grown.identities[:2] == due.identities[:2]


def test_unnamed_prints_are_numbered_on_and_appends_at_once_all_count(prints, tmp_path):
    rm.save(list(prints[:2]), path := tmp_path / "p.rmt")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda one: rm.save(one, path, append=True), prints[2:10]))
    assert rm.load(path).names == list("0123456789") and set(rm.load(path)) == set(prints[:10])


def test_an_append_that_would_spoil_the_file_changes_nothing(prints, registry):
    before = registry.read_bytes()
    for more, path, cause in [
        (prints[19:22], registry, "holds 2 of these names already"),
        (prints[0], registry, "has labels and the new prints have none"),
        (prints, "other.rmt", "no such file"),
        (prints, "all.csv", "only a packed file"),
    ]:
        with pytest.raises(rm.InputError, match=cause):
            rm.save(more, path, append=True)
    assert registry.read_bytes() == before


def test_many_addresses_open_their_file_once_and_keep_their_order(prints, registry, monkeypatch):
    opened, snapshot = [], packed.snapshot
    monkeypatch.setattr(packed, "snapshot", lambda path: opened.append(path) or snapshot(path))
    rm.save(prints[0], "lone.rmt")
    with pytest.warns(rm.RidgematchWarning, match="only some of the files hold labels"):
        found = rm.load(["all.rmt:7_1", "lone.rmt", "all.rmt:#0", "all.rmt:7_1"])
    assert list(found) == [prints["7_1"], prints[0], prints[20], prints["7_1"]]
    assert [path.name for path in opened] == ["all.rmt", "lone.rmt"]


def test_one_print_is_addressed_by_name_or_index(cli, prints, registry):
    distance = cli("match", "all.rmt:6_2", "all.rmt:#2", "--json").json()["distance"]
    assert distance == rm.match(prints["6_2"], prints[22]).distance
    files = cli("inspect", "all.rmt:7_1", "all.rmt:#0", "--json").json()["files"]
    assert [view["name"] for file in files for view in file["views"]] == ["7_1", "6_1"]
    assert rm.load(f"{registry}:10_4").labels == ["10"]
    for missing in ("1_1", "#20"):
        assert (
            f"all.rmt: holds no prints named {missing}" in cli("inspect", f"all.rmt:{missing}").err
        )


@pytest.mark.parametrize("address", ["", ":#0"])
def test_subjects_are_not_dropped_in_silence(prints, tmp_path, address):
    rm.save(rm.TemplateSet(prints[:2], subjects="ab"), tmp_path / "a.rmt")
    rm.save(rm.TemplateSet(list(prints[2:4]), "cd", "cd"), tmp_path / "b.rmt")
    with pytest.warns(rm.RidgematchWarning, match="only some of the files hold subjects"):
        assert rm.load([f"{tmp_path}/a.rmt{address}", tmp_path / "b.rmt"]).subjects is None


def test_a_name_from_a_macs_folder_is_addressed_as_it_is_typed(prints, tmp_path):
    rm.save(rm.TemplateSet(prints[:2], names=["ann", "Jose\u0301"]), tmp_path / "a.rmt")
    assert list(rm.load(f"{tmp_path}/a.rmt:Jos\xe9")) == [prints[1]]
