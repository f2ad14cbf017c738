import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.gallery import database

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs file modes, fork and SIGKILL")


def template(seed, finger=0):
    """An impression of a finger, with minutiae that no other seed shares."""
    finger = np.random.default_rng([finger, 1]).random((3, 40)) * [[300], [300], [360]]
    return rm.Template(*(finger + np.random.default_rng(seed).normal(size=(3, 40))))


def start(script, *arguments):
    prelude = f"import contextlib, runpy, sys\nglobals().update(runpy.run_path({__file__!r}))\n"
    return subprocess.Popen([sys.executable, "-c", prelude + textwrap.dedent(script), *arguments])


@posix_only
def test_the_file_and_its_exports_are_private_whatever_the_umask(tmp_path):
    umask = os.umask(0)
    try:
        gallery = rm.Gallery(tmp_path / "odd ?#% name.db")
        gallery.enrol("a", template(1))
        gallery.export(tmp_path / "out.rmt")
        gallery.export(tmp_path / "out")
        gallery.export(tmp_path)
    finally:
        os.umask(umask)
    assert [path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")] == [0] * 5


def test_a_journal_left_from_a_removed_gallery_is_not_played_into_a_new_one(tmp_path):
    (tmp_path / "g-journal").touch()
    with pytest.raises(rm.InputError, match="remove it first"):
        rm.Gallery(tmp_path / "g")


def test_creation_without_hard_links_replaces_no_gallery(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    gallery = rm.Gallery(tmp_path / "g")
    gallery.enrol("a", template(1))
    database.create(gallery.path, gallery.settings.install)  # As a process that lost the race.
    assert gallery.users() == {"a": 1}
    assert list(tmp_path.iterdir()) == [gallery.path]


def test_deleting_leaves_no_minutia_and_no_name(tmp_path):
    gallery = rm.Gallery(tmp_path / "g", capacity=4)
    users = [f"person-{number}-" for number in range(6)]
    samples = {
        user: [template(100 * n + i + 1, n) for i in range(12)] for n, user in enumerate(users)
    }
    for user in users:
        gallery.enrol(user, samples[user][:2])
    for step in range(2, 12):
        for user in users:
            gallery.update(user, samples[user][step], "batch" if step == 6 else "self")

    def traces(user):
        content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        records = [record.tobytes() for sample in samples[user] for record in sample.records]
        return sum(piece in content for piece in [user.encode(), *records])

    assert traces(users[2]) == 1 + 12 * 40
    gallery.delete(users[2])
    assert (traces(users[2]), traces(users[3])) == (0, 1 + 12 * 40)
    assert (gallery.log(users[2]), gallery.log()[-1].action) == ([], "delete")


def test_other_files_are_refused_and_left_untouched(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("not a gallery\n" * 20)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE samples (x);")
        for suffix in "", "-wal":
            shutil.copy(tmp_path / f"other{suffix}", tmp_path / f"crashed{suffix}")
    rm.Gallery(tmp_path / "newer")
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.execute("PRAGMA user_version = 3")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in "empty", "text", "other", "crashed", "newer", "":
        message = "newer than" if name == "newer" else "is not a gallery"
        with pytest.raises(rm.InputError, match=message):
            rm.Gallery(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_of_format_1_stays_usable_whatever_the_matcher_has_become(tmp_path):
    def shifted(by):
        turns = np.arange(30)
        return rm.Template(by + 7 * (turns * 11 % 30), 8 * turns, turns * turns * 13, dpi=500)

    gallery = rm.Gallery(shutil.copy(Path(__file__).with_name("format1.db"), tmp_path))
    assert gallery.users() == {"alice": 3, "Zoë": 1}
    assert gallery.templates("alice") == [shifted(1), shifted(2), shifted(3)]
    assert [one.origin for one in gallery.holdings("alice")] == ["supervised", "self", "vouched"]
    actions = ["create", *["enrol"] * 3, "self-update", "co-update", "batch-update", "delete"]
    assert [change.action for change in gallery.log()] == actions
    assert gallery.export(tmp_path / "all.rmt") == 4
    gallery.rollback("Zoë")
    assert gallery.templates("Zoë") == [shifted(4)]
    assert gallery.adopt().capacity == 8
    assert gallery.verify("alice", shifted(9))


def test_a_truncated_gallery_is_a_clear_error(tmp_path):
    rm.Gallery(tmp_path / "g").enrol("a", template(1))
    os.truncate(tmp_path / "g", 9000)
    with pytest.raises(rm.InputError, match="malformed"):
        rm.Gallery(tmp_path / "g").users()


def write_until_killed(path, name, acknowledge):
    gallery = rm.Gallery(path, capacity=6)
    for turn in range(10**6):
        user, fresh = f"{name}-{turn}", [template(seed) for seed in range(1, 10)]
        for change, arguments in [
            (partial(gallery.enrol, allow_duplicate=True), (user, fresh[:3])),
            (partial(gallery.update, allow_duplicate=True), (user, fresh[3:6], "batch")),
            (gallery.update, (user, fresh[6:])),
            (gallery.rollback, (user,)),
            (gallery.prune, (0,)),
            (gallery.delete, (user,)),
        ]:
            change(*arguments)
            os.write(acknowledge, b".")


def kill_writers(path):
    """Kill a writer 100 times. Each change it reported must be there, and at most one more."""
    gallery, rng = rm.Gallery(path, capacity=6), np.random.default_rng(0)
    gallery.enrol("bystander", [template(20), template(21)])
    fresh, interrupted = [template(seed) for seed in range(1, 10)], 0
    states = [None, fresh[:3], fresh[3:6], fresh[3:], fresh[3:6], fresh[3:6]]
    for name in range(100):
        logged, (reading, writing) = len(gallery.log()), os.pipe()
        if (child := os.fork()) == 0:
            try:
                write_until_killed(path, name, writing)
            finally:
                os._exit(1)
        os.close(writing)
        with os.fdopen(reading, "rb") as reports:
            first = reports.read(1)
            time.sleep(rng.random() * 0.04)
            os.kill(child, signal.SIGKILL)
            assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
            reported = len(first + reports.read())
        interrupted += Path(f"{path}-journal").exists()

        gallery = rm.Gallery(path)
        done = len(gallery.log()) - logged
        assert done in (reported, reported + 1)
        user = f"{name}-{done // 6}"
        assert (gallery.templates(user) if user in gallery else None) == states[done % 6]
        assert gallery.templates("bystander") == [template(20), template(21)]
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert interrupted, "no kill fell inside a transaction"


@posix_only
def test_a_writer_killed_at_100_random_moments_leaves_the_gallery_whole(tmp_path):
    assert start("kill_writers(sys.argv[1])", tmp_path / "g").wait() == 0


def test_two_processes_creating_and_writing_at_once_lose_nothing(tmp_path):
    script = """
        path, me, other = sys.argv[1:]
        Path(path + me).touch()
        while not Path(path + other).exists():
            time.sleep(0.001)
        gallery = rm.Gallery(path, capacity=100)
        with contextlib.suppress(rm.InputError):
            gallery.enrol("shared", template(1))
        for turn in range(30):
            gallery.enrol(f"{me}-{turn}", template(turn, int(me) + turn))
            with contextlib.suppress(rm.gallery.EnrolmentError):
                gallery.enrol(f"twin {me}-{turn}", template(int(me), 1000 + turn))
            gallery.update("shared", template(int(me) + turn))
    """
    writers = [start(script, tmp_path / "g", *pair) for pair in [("100", "200"), ("200", "100")]]
    assert [writer.wait() for writer in writers] == [0, 0]
    gallery = rm.Gallery(tmp_path / "g")
    assert len(gallery) == 91, "each finger that both offered is enrolled once"
    seeds = [1, *range(100, 130), *range(200, 230)]
    assert set(gallery.templates("shared")) == set(map(template, seeds))


def test_reader_forgets_a_user_whom_a_restored_backup_lacks(tmp_path):
    for attempt in range(3):  # At least one attempt falls within one second.
        path, backup = tmp_path / f"{attempt}.db", tmp_path / f"{attempt}.backup"
        reader = rm.Gallery(path)
        reader.backup(backup)
        reader.enrol("ann", template(1, finger=1))
        assert reader.identify(template(2, finger=1))
        shutil.copyfile(backup, path)
        rm.Gallery(path).enrol("bob", template(1, finger=2))
        assert not reader.identify(template(2, finger=1))
        assert reader.identify(template(2, finger=2))[0].user == "bob"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM settings",
        "UPDATE settings SET json = '{'",
        "UPDATE settings SET json = '[]'",
        "UPDATE settings SET json = json_remove(json, '$.threshold')",
        "UPDATE settings SET json = json_set(json, '$.threshold', 'high')",
        "UPDATE settings SET json = json_set(json, '$.capacity', null)",
        "UPDATE settings SET json = json_set(json, '$.history', -1)",
        "UPDATE settings SET json = json_set(json, '$.fusion', 'max')",
        "UPDATE settings SET json = json_set(json, '$.unknown', 1)",
        "UPDATE samples SET data = substr(data, 1, 3)",
        "UPDATE samples SET data = substr(data, 1, 30)",
        "UPDATE samples SET data = 7",
        "DELETE FROM log",
    ],
)
def test_damaged_content_is_an_error_that_names_the_file(tmp_path, statement):
    rm.Gallery(tmp_path / "users.db").enrol("ann", template(1))
    with closing(sqlite3.connect(tmp_path / "users.db")) as connection, connection:
        connection.execute(statement)
    with pytest.raises(rm.InputError, match=r"users\.db: .*damaged"):
        rm.Gallery(tmp_path / "users.db").identify(template(2))
