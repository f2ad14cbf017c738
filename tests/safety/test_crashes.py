"""A power cut, a kill or a full disk loses nothing, and leaves no copy of the templates."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.base.output import whole_file

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL and resource limits")

WRITES = {
    "append": "rm.save(rm.TemplateSet(rm.load('in.rmt')[:1], names=['x']), 'in.rmt', append=True)",
    "overwrite": "rm.save(rm.load('in.rmt'), 'in.csv', overwrite=True)",
    "new directory": "rm.save(rm.load('in.rmt'), 'out')",
    "existing directory": "rm.save(rm.load('in.rmt'), 'in', overwrite=True)",
    "backup": "rm.Gallery('users.db').backup('backup.db')",
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_content_is_synced_before_the_rename_and_the_directory_after(gallery, monkeypatch, write):
    synced_inodes, renamed_directories = [], []
    fsync, replace = os.fsync, Path.replace

    def record_fsync(descriptor):
        synced_inodes.append(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    def check_rename(source, target):
        files = [path for path in (source, *source.rglob("*")) if path.is_file()]
        assert {path.stat().st_ino for path in files} <= set(synced_inodes)
        replace(source, target)
        renamed_directories.append((Path(target).parent.stat().st_ino, len(synced_inodes)))

    monkeypatch.setattr(os, "fsync", record_fsync)
    monkeypatch.setattr(Path, "replace", check_rename)
    monkeypatch.setattr(Path, "rename", check_rename)
    exec(write, {"rm": rm})
    inode, sync_count = renamed_directories[-1]
    assert inode in synced_inodes[sync_count:]


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_next_write_removes_the_copy_that_a_killed_writer_left(here, gallery, script, write):
    process = script(f"""
        import pathlib, signal
        pathlib.Path.replace = pathlib.Path.rename = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        {write}
    """)
    assert process.returncode == -signal.SIGKILL
    assert list(here.rglob("*.partial"))
    exec(write, {"rm": rm})
    assert not list(here.rglob("*.partial"))


def test_delete_removes_the_copy_that_a_killed_prune_left(here, gallery, script):
    process = script("""
        import shutil, signal
        shutil.rmtree = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
        rm.Gallery("users.db").prune()
    """)
    assert process.returncode == -signal.SIGKILL
    gallery.delete("Łukasz")
    files = [path for path in here.rglob("*") if path.is_file()]
    assert not [path for path in files if "Łukasz".encode() in path.read_bytes()]


def test_write_in_progress_is_not_treated_as_abandoned(here):
    with whole_file("out.txt", overwrite=True) as first:
        first.write_text("first")
        with whole_file("out.txt", overwrite=True) as second:
            second.write_text("second")
    assert Path("out.txt").read_text() == "first"
    assert not list(here.rglob("*.partial"))


def test_prune_on_a_full_disk_reports_what_it_did(here, script, many_prints):
    gallery = rm.Gallery("full.db")
    templates = rm.synthetic.generate(1, 4, seed=0)
    gallery.enrol("ann", templates[:2])
    gallery.update("ann", templates[2:], "batch")
    gallery.enrol_all(many_prints[::4], allow_poor=True, allow_duplicate=True)
    # The erasure needs a few pages at the start of the file, and shrinking needs a whole copy.
    process = script("""
        import resource
        from ridgematch.gallery import database

        def compact_on_full_disk(path, compact=database.compact):
            resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(path) // 2,) * 2)
            compact(path)

        database.compact = compact_on_full_disk
        main(["gallery", "prune", "full.db", "--steps", "0"])
    """)
    assert process.returncode == 0 and b"warning" in process.stderr
    assert gallery.log()[-1].action == "prune"
    assert gallery.templates("ann") == list(templates[2:])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("call", ["delete('0')", "prune()"])
def test_rewriting_a_gallery_does_not_copy_it_into_memory(here, script, call):
    gallery = rm.Gallery("large.db", rm.matchers.VectorMatcher(), threshold=1)
    gallery.enrol_all(np.random.default_rng(0).random((8000, 1000)), range(8000))
    process = script(f"""
        import pathlib, re

        def read_peak_bytes():
            status = pathlib.Path("/proc/self/status").read_text()
            return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status)[1])

        gallery = rm.Gallery("large.db")
        before = read_peak_bytes()
        gallery.{call}
        print(read_peak_bytes() - before)
    """)
    assert int(process.stdout) < gallery.path.stat().st_size / 3, process.stderr
