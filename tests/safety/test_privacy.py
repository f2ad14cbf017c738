"""Modes of outputs and of scratch files."""

import os
import signal
import struct
import tempfile
from pathlib import Path

import pytest

import ridgematch as rm

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs file modes and signals")


def modes(path):
    """The modes of a file, or of a folder and all in it."""
    return {one.stat().st_mode & 0o777 for one in (Path(path), *Path(path).rglob("*"))}


@pytest.mark.parametrize(
    "command",
    [
        "convert in.rmt -o out.csv",
        "convert in.rmt -o out --to xyt --labels (.)",
        "convert in -o out.rmt",
        "convert in/1_1.iso -o out.ansi",
        "select in.rmt -k 2 -o out",
        "inspect in/1_1.iso --plot out.svg",
        "match in/1_2.iso in/1_1.iso --plot out.svg",
        "index in.rmt -o out.rmi",
        "duplicates in.rmt -o out.csv --report out.html",
        "search in.rmt in.rmt -o out.csv",
        "matrix in.rmt -o out.npy",
        "benchmark in.rmt -o out.html --resamples 0 --keep out",
    ],
)
def test_new_output_with_templates_or_named_scores_is_owner_only(here, cli, command):
    for name in ("in.rmt", "in/1_1.iso"):
        Path(name).chmod(0o644)
    assert cli(*command.split()).status == 0
    assert set().union(*map(modes, here.glob("out*"))) - {0o700} == {0o600}


def test_new_output_from_python_is_owner_only(here, prints):
    rm.save(prints, "out.rmt")
    rm.Index(prints).save("out.rmi")
    rm.reports.write_duplicates(rm.duplicates(prints), prints, "out.html")
    rm.plots.save_figure(rm.plots.plot_template(prints[0]).figure, "out.png")
    assert [modes(path) for path in here.glob("out*")] == [{0o600}] * 4


def test_store_is_owner_only_in_a_directory_that_others_may_read(here, prints):
    Path("m.zarr").mkdir(0o755)
    rm.store_matrix("m.zarr", prints)
    assert modes("m.zarr/zarr.json") == modes("m.zarr/c/0/0") == {0o600}


def test_error_rates_follow_the_umask(here, cli):
    outputs = ["-o", "out.csv", "-o", "out.tex", "-o", "out.svg"]
    assert cli("benchmark", "in.rmt", "--resamples", 0, *outputs).status == 0
    assert [modes(path) for path in here.glob("out*")] == [{0o644}] * 3


ACCESS_ACL = "system.posix_acl_access"


def set_acl(path, attribute=ACCESS_ACL):
    """Let the owner and user 1234 read and write `path`, and the owning group do nothing."""
    no_id = 2**32 - 1
    entries = [(1, 6, no_id), (2, 6, 1234), (4, 0, no_id), (16, 6, no_id), (32, 0, no_id)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(path, attribute, acl)
    except (AttributeError, OSError):
        pytest.skip("the file system has no POSIX ACLs")
    return acl


def test_replaced_file_keeps_its_acl(here, prints):
    paths = ["in.rmt", "in.csv", "in/1_1.iso"]
    expected = [set_acl(path) for path in paths]
    rm.save(rm.TemplateSet(prints[:1], names=["new"]), "in.rmt", append=True)
    rm.save(prints, "in.csv", overwrite=True)
    rm.save(prints, "in", overwrite=True)
    assert [os.getxattr(path, ACCESS_ACL) for path in paths] == expected


def test_replaced_file_does_not_inherit_the_directory_acl(here, prints):
    Path("in.rmt").chmod(0o640)
    set_acl(here, "system.posix_acl_default")
    rm.save(prints, "in.rmt", overwrite=True)
    assert ACCESS_ACL not in os.listxattr("in.rmt")
    assert modes("in.rmt") == {0o640}


@pytest.mark.skipif(os.name != "posix" or os.getuid() != 0, reason="needs to change the user")
@pytest.mark.parametrize("mode_at_first_append", [0o600, 0o660])
def test_group_member_can_append_after_the_owner(script, prints, mode_at_first_append):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "registry.rmt")
        rm.save(prints[:2], path)
        path.parent.chmod(0o777)
        os.chown(path, 1001, 2000)
        path.chmod(mode_at_first_append)
        process = script(f"""
            path, templates = {str(path)!r}, rm.synthetic.generate(3, 2)
            rm.save(templates[:1], path + ".rmt")  # Imports the modules while they are readable.
            rm.load(path)
            os.umask(0o077)
            os.setegid(2000)
            for user_id, index in (1001, 2), (1002, 4):
                os.seteuid(user_id)
                rm.save(templates[index : index + 1], path, append=True)
                os.seteuid(0)
                os.chmod(path, 0o660)
        """)
        assert process.returncode == 0, process.stderr
        assert len(rm.load(path)) == 4


@pytest.mark.skipif(os.name != "posix" or os.getuid() != 0, reason="needs to change the user")
def test_owner_keeps_access_after_an_append_by_a_user_in_the_acl(script, prints):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "registry.rmt")
        rm.save(prints[:2], path)
        path.parent.chmod(0o777)
        os.chown(path, 1001, 1001)
        set_acl(path)
        process = script(f"""
            path, templates = {str(path)!r}, rm.synthetic.generate(3, 2)
            rm.save(templates[:1], path + ".rmt")  # Imports the modules while they are readable.
            rm.load(path)
            os.setegid(2000)
            for index, user_id in enumerate([1234, 1001, 1234, 5555], 2):
                os.seteuid(user_id)
                try:
                    rm.save(templates[index : index + 1], path, append=True)
                except rm.InputError:
                    print(user_id)
                os.seteuid(0)
        """)
        assert process.stdout == b"5555\n", process.stderr
        assert len(rm.load(path)) == 5


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(here, cli, prints, mode):
    files = [Path(name) for name in ("in.csv", "in/1_1.iso", "m.npy", "m.names.txt")]
    for file in files:
        file.touch()
        file.chmod(mode)
    rm.save(prints, "in.csv", overwrite=True)
    rm.save(prints, "in", overwrite=True)
    assert cli("matrix", "in.rmt", "-o", "m.npy", "--overwrite").status == 0
    assert [modes(file) for file in files] == [{mode}] * 4


def test_an_exports_labels_are_private_too(gallery, prints):
    gallery.enrol("a/b_c", prints[8])
    Path("out").mkdir(0o700)
    gallery.export("out")
    assert Path("out/labels.csv").exists()
    assert modes("out") == {0o600, 0o700}


@pytest.mark.parametrize(
    "call",
    [
        "rm.Gallery('users.db').export('out.csv')",
        "rm.Gallery('users.db').export('out')",
        "rm.save(rm.load('in'), 'in.rmt', overwrite=True)",
        "main(['gallery', 'export', 'users.db', 'out.rmt'])",
        "main(['convert', 'in.rmt', '-o', 'in', '--overwrite'])",
        "rm.Gallery('new.db')",
    ],
)
def test_scratch_is_private_and_is_removed_on_sigterm(gallery, contents, script, call):
    before = contents()
    run = script(f"""
        import signal
        from pathlib import Path

        def terminate(*_):
            scratch = [path for path in Path().rglob("*") if ".partial" in str(path)]
            print({{path.stat().st_mode & 0o077 for path in scratch if path.is_file()}}, flush=True)
            os.kill(os.getpid(), signal.SIGTERM)

        def chmod(path, mode):
            terminate() if path.is_file() and path.stat().st_size else os.chmod(path, mode)

        Path.chmod = chmod
        os.link = Path.replace = Path.rename = terminate
        {call}
    """)
    assert run.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM), run.stderr
    assert run.stdout == b"{0}\n" and contents() == before


@pytest.mark.parametrize(
    "call",
    [
        "rm.pdist(rm.load('in.rmt')[:3], matcher=rm.matchers.ProgramMatcher('sh stop.sh'))",
        "main(['benchmark', 'in.rmt', '-m', 'program:sh stop.sh'])",
    ],
)
def test_so_are_the_templates_written_for_a_program(here, script, call):
    Path("stop.sh").write_text('echo "$1" > given; kill -TERM $PPID; sleep 1')
    Path("scratch").mkdir()
    run = script(call, env=os.environ | {"TMPDIR": str(here / "scratch")})
    assert run.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM), run.stderr
    assert "scratch" in Path("given").read_text() and not list(Path("scratch").iterdir())
