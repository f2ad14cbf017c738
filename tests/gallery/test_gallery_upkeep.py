"""Backups, bounded history, and the migration from format 1."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.gallery import history


def template(seed):
    finger = np.random.default_rng(0).random((3, 40)) * [[300], [300], [360]]
    return rm.Template(*(finger + np.random.default_rng(seed).normal(size=(3, 40))))


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def state(gallery):
    return gallery.settings, gallery.log(), {user: gallery.holdings(user) for user in gallery}


def test_a_backup_is_whole_and_private_while_another_writes(tmp_path):
    gallery = rm.Gallery(tmp_path / "g", capacity=4, threshold=0.3)
    gallery.enrol("ann", template(1), finger=3)
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(lambda: [gallery.update("ann", template(n)) for n in range(2, 30)])
        while not writer.done():
            gallery.backup(tmp_path / "copy", overwrite=True)
            copy = rm.Gallery(tmp_path / "copy")
            assert copy.templates("ann")[-1] == template(len(copy.log("ann")))
    assert all(writer.result())
    with pytest.raises(rm.InputError, match="exists"):
        gallery.backup(tmp_path / "copy")
    gallery.backup(tmp_path / "copy", overwrite=True)
    assert state(copy) == state(gallery)
    assert os.name != "posix" or copy.path.stat().st_mode & 0o077 == 0
    for own in gallery, copy:
        own.rollback("ann")
    assert copy.holdings("ann") == gallery.holdings("ann")


@pytest.mark.parametrize("setting", [None, "all"])
def test_history_is_bounded_and_the_steps_kept_roll_back_exactly(tmp_path, setting):
    gallery, states = rm.Gallery(tmp_path / "g", capacity=3, history=setting), []
    gallery.enrol("ann", template(1))
    for seed in range(2, 62):
        states.append(gallery.holdings("ann"))
        gallery.update("ann", template(seed))
    if setting == "all":
        size = gallery.path.stat().st_size
        assert query(gallery.path, "SELECT count(*) FROM samples") == [(61,)]
        gallery.prune()
        assert gallery.path.stat().st_size < size
    assert query(gallery.path, "SELECT count(*) FROM samples") == [(3 + 10,)]
    assert template(20).records.tobytes() not in gallery.path.read_bytes()
    for held in states[:-11:-1]:
        gallery.rollback("ann")
        assert gallery.holdings("ann") == held
    with pytest.raises(rm.InputError, match="no update to roll back"):
        gallery.rollback("ann")


def test_format_1_is_migrated_by_its_first_change_or_not_at_all(tmp_path, monkeypatch):
    original = Path(__file__).with_name("format1.db")
    gallery = rm.Gallery(shutil.copy(original, tmp_path))
    settings, log, held = before = state(gallery)
    assert (settings.fusion, settings.history) == ("mean", "all")

    def killed(*_, **__):
        # A kill leaves the file and its journal as they are at this moment.
        shutil.copytree(tmp_path, tmp_path / "killed")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(history, "record", killed)
        with pytest.raises(KeyboardInterrupt):
            gallery.rollback("Zoë")
    assert (tmp_path / "killed" / "format1.db-journal").exists()
    assert state(rm.Gallery(tmp_path / "killed" / "format1.db")) == before
    assert gallery.path.read_bytes() == original.read_bytes()

    gallery.rollback("Zoë")
    assert query(gallery.path, "PRAGMA user_version") == [(2,)]
    assert (gallery.settings, gallery.log()[:-1]) == (settings, log)
    assert gallery.holdings("alice") == held["alice"]
    assert gallery.rollback("alice").removed == gallery.rollback("alice").removed == 1


def test_a_file_of_format_2_stays_usable(tmp_path):
    gallery = rm.Gallery(shutil.copy(Path(__file__).with_name("format2.db"), tmp_path))
    assert (gallery.settings.fusion, gallery.settings.history) == ("sum", 3)
    held = [(one.finger, one.origin) for one in gallery.holdings("ann")]
    assert held == [(2, "supervised"), (7, "supervised"), (7, "self")]
    assert [one.finger for one in gallery.holdings("Zoë")] == [0, -1]
    assert gallery.rollback("ann").removed == 1
    gallery.adopt()
    assert gallery.verify("ann", gallery.templates("ann")[1]).finger == 7


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
def test_an_indexed_gallery_follows_changes_and_keeps_nothing_of_the_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr("ridgematch.gallery.identification._LARGEST_LAYER", 256)
    prints = rm.synthetic.generate(400, 3, seed=0)
    probes, writer = prints[2::3], rm.Gallery(tmp_path / "g", index=False)
    gallery = rm.Gallery(tmp_path / "g", index=True)
    gallery.enrol_all(prints[np.arange(1200) % 3 < 2], allow_poor=True)
    usual, again = rm.Gallery(tmp_path / "g"), [f"again {label}" for label in prints.labels]
    with pytest.raises(rm.gallery.EnrolmentError) as refusal:
        usual.enrol_all(prints, again, allow_poor=True)
    assert len(refusal.value.causes) == 400
    assert usual.identify(probes[1]) == writer.identify(probes[1])
    assert gallery.identify(probes[1])
    writer.update("2", probes[1], "augment")
    for probe in probes[:20]:
        assert [v for v in gallery.identify(probe) if v] == [v for v in writer.identify(probe) if v]
    with pytest.raises(rm.gallery.EnrolmentError, match="'2' has the same finger"):
        gallery.enrol("again", probes[1])

    def indexes():
        ready = [layer._ready for layer, _ in gallery._roster.parts]
        return [own for own in ready if isinstance(own, rm.Index)]

    before = indexes()
    gallery.delete("2")
    assert 0 < len(indexes()) == len(before) - 2, "those that held the user's old and new prints"
    assert not any(own in index.templates for index in indexes() for own in prints[3:6])
    writer.delete("400")
    for _ in range(2):
        assert not gallery.identify(probes[1])
        assert "400" not in [found.user for found in gallery.identify(probes[399])]
    assert sum(map(len, indexes())) == sum(gallery.users().values())
    assert list(tmp_path.iterdir()) == [gallery.path]
