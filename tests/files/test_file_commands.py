"""`ridgematch inspect` and `ridgematch convert`."""

import subprocess
import sys

import pytest

import ridgematch as rm


@pytest.fixture
def folder(tmp_path, make_template):
    held = [make_template(0), make_template(1, 2), make_template(2, dpi=569, size=(300, 400))]
    rm.save(rm.TemplateSet(held, names=["1_1", "1_2", "$a^$_1"]), tmp_path / "in")
    return tmp_path / "in"


def test_inspect_reports_format_views_dpi_and_counts(cli, folder, put, make_record):
    path = put("two.dat", make_record((2, [(1, 1, 1, 1, 1)]), (7, []), resolution=(224, 224)))
    (file,) = cli("inspect", path, "--json").json()["files"]
    assert file["format"] == "iso2005"
    assert [(view["minutiae"], view["dpi"]) for view in file["views"]] == [(1, 569), (0, 569)]
    table = cli("inspect", folder).out
    assert "$a^$_1 iso2005 1 30 569 300 x 400" in " ".join(table.split())
    assert "3 templates of 2 to 30 minutiae (mean 20.7); 1 too small" in table


def test_inspect_draws_and_replaces_only_when_told(cli, folder, tmp_path):
    plot = tmp_path / "plot.png"
    assert cli("inspect", folder, "--plot", plot).status == 0
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "already exists" in cli("inspect", folder, "--plot", plot).err


def test_convert_through_every_format(cli, folder, tmp_path):
    result = cli("convert", folder, "-o", tmp_path / "a.rmt", "--json")
    assert result.json() == {"output": str(tmp_path / "a.rmt"), "format": "packed", "templates": 3}
    assert "1 of 3 templates have too few minutiae to match anything: 1_2" in result.err
    assert cli("convert", tmp_path / "a.rmt", tmp_path / "a.csv").status == 0
    assert cli("convert", tmp_path / "a.csv", "-o", tmp_path / "back").status == 0
    assert list(rm.load(tmp_path / "back")) == list(rm.load(folder))
    assert cli("convert", folder, "-o", tmp_path / "text", "--to", "xyt").status == 0
    assert rm.load(tmp_path / "text/*.xyt").counts.tolist() == [30, 2, 30]


def test_bad_input_is_one_line(cli, folder, put, tmp_path):
    damaged = put("cut.iso", (folder / "1_1.iso").read_bytes()[:50])
    for arguments, cause in (
        (("inspect", damaged), "cut.iso: truncated"),
        (("convert", damaged, tmp_path / "a.xyt"), "cut.iso: truncated"),
        (("convert", folder), "name the output"),
        (("convert", folder, "-o", tmp_path / "b", "--format", "xyt"), "input's format"),
    ):
        status, out, err = cli(*arguments)
        assert (status, out, len(err.splitlines())) == (2, "", 1)
        assert cause in err


def test_loading_templates_imports_nothing_heavy(folder):
    program = (
        "import sys, ridgematch; ridgematch.load(sys.argv[1]);"
        "print({'PIL', 'scipy', 'matplotlib', 'cbor2', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, folder]).strip() == b"set()"


def test_a_second_folder_of_prints_is_not_taken_for_the_output(cli, folder, put, tmp_path):
    put("other/3_1.iso", (folder / "1_1.iso").read_bytes())
    assert "name the output with -o" in cli("convert", folder, tmp_path / "other").err
    assert [path.name for path in (tmp_path / "other").iterdir()] == ["3_1.iso"]
