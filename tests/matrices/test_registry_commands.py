"""The commands for an index, a registry, people and review."""

import html
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import ridgematch as rm
from ridgematch.reports import duplicates as review


@pytest.fixture
def sets(tmp_path, monkeypatch):
    """Four people enrolled again, of whom three are in a registry of five."""
    monkeypatch.chdir(tmp_path)
    prints = rm.synthetic.generate(12, 2, seed=8, fingers_each=2)
    new, registry = prints[1:16:2], prints[4::2]
    rm.save(new, "new.rmt")
    rm.save(registry, "registry.rmt")
    return new, registry


@pytest.mark.parametrize("by", ["print", "subject"])
def test_every_way_to_give_an_index_agrees(cli, sets, by):
    def results(registry, *more):
        search = cli("search", "new.rmt", registry, "-k", 2, "--by", by, "--json", *more)
        found = cli("duplicates", "new.rmt", "--against", registry, "--by", by, "--json", *more)
        return search.json(), found.json()

    due = results("registry.rmt")
    assert results("registry.rmt", "--index") == due and due[1]["pairs"]
    assert cli("index", "registry.rmt", "--json").json()["templates"] == 10
    assert results("registry.rmt", "--index") == results("registry.rmi", "--effort", 2) == due
    assert cli("duplicates", "registry.rmi", "--by", by).out.startswith("0 pairs")


@pytest.mark.parametrize("change", ["append", "remove"])
@pytest.mark.parametrize(
    ("source", "index", "is_from_python"),
    [
        ("registry.rmt", "registry.rmi", False),
        ("registry.rmt", "registry.rmi", True),
        ("registry.rmt", "other.rmi", False),
        ("files", "files.rmi", False),
        ("files", "files.rmi", True),
        ("files/*.iso", "other.rmi", False),
    ],
)
def test_named_index_is_rejected_after_its_source_changes(
    cli, sets, source, index, is_from_python, change
):
    new, registry = sets
    rm.save(registry, "files")
    if is_from_python:
        rm.Index(rm.load(source)).save(index)
        for path in Path("files"), *Path("files").iterdir(), Path(index):
            os.utime(path, (1e9, 1e9))
    else:
        cli("index", source, "-o", index)
    assert len(rm.Index.open(index)) == len(registry)
    if change == "append":
        rm.save(new, "registry.rmt", append=True)
        rm.save(new[0], "files/new.iso")
    else:
        rm.save(registry[1:], "registry.rmt", overwrite=True)
        Path("files", f"{registry.names[0]}.iso").unlink()
    with pytest.raises(rm.InputError, match=f"{index}: is stale"):
        rm.Index.open(index)
    assert cli("duplicates", "new.rmt", "--against", index).status == 2
    assert cli("search", "new.rmt", index).status == 2


def test_label_file_is_a_source_and_saving_again_keeps_the_sources(cli, sets):
    labels = "name,subject\n" + "".join(f"{name},ann\n" for name in sets[1].names)
    Path("subjects.csv").write_text(labels)
    cli("index", "registry.rmt", "--labels", "subjects.csv")
    Path("elsewhere").mkdir()
    rm.Index.open("registry.rmi").save("elsewhere/copy.rmi")
    assert len(rm.Index.open("elsewhere/copy.rmi")) == 10
    Path("subjects.csv").write_text(labels.replace("ann", "bob"))
    for path in "registry.rmi", "elsewhere/copy.rmi":
        with pytest.raises(rm.InputError, match=r"is stale.*subjects\.csv"):
            rm.Index.open(path)


def test_index_takes_one_template_of_a_packed_file(cli, sets):
    assert cli("index", "registry.rmt:#0", "-o", "one.rmi").status == 0
    assert len(rm.Index.open("one.rmi")) == 1


def test_index_opens_after_a_copy_with_or_without_its_source(cli, sets):
    Path("first").mkdir()
    rm.save(sets[1], "first/files")
    cli("index", "first/files")
    shutil.copytree("first", "second", copy_function=shutil.copyfile)
    shutil.copyfile("first/files.rmi", "alone.rmi")
    shutil.rmtree("first")
    assert len(rm.Index.open("second/files.rmi")) == len(rm.Index.open("alone.rmi")) == 10


def test_automatic_threshold_holds_one_probe_to_the_fpir(cli, sets):
    gallery, probes = rm.synthetic.generate(1000, 1, seed=1), rm.synthetic.generate(500, 1, seed=2)
    rm.save(gallery, "gallery.rmt")
    best_distances = rm.cdist(probes, gallery).min(axis=1)

    def get_threshold(*options):
        return cli("search", "new.rmt:#0", "gallery.rmt", "--json", *options).json()["threshold"]

    assert not (best_distances <= get_threshold("--threshold", "auto")).any()
    assert get_threshold("--threshold", "auto") == get_threshold("--fpir", "0.1%")
    assert 0 < np.mean(best_distances <= get_threshold("--fpir", "5%")) <= 0.05
    for options in ["--fpir", 0], ["--fpir", "1%", "--threshold", 0.4]:
        assert cli("search", "new.rmt", "gallery.rmt", *options).status == 2


def test_a_stale_index_is_refused(cli, sets):
    cli("index", "registry.rmt")
    rm.save(sets[1][::-1], "registry.rmt", overwrite=True)
    outcome = cli("search", "new.rmt", "registry.rmt", "--index")
    assert outcome.status == 2 and "registry.rmi: is stale" in outcome.err
    assert "add --index" in cli("search", "new.rmt", "registry.rmt", "--effort", 2).err


def test_search_decides_each_probe(cli, sets):
    command = "search", "new.rmt", "registry.rmt", "--threshold"
    results = cli(*command, 0.3, "--json").json()["results"]
    assert [own["match"] for own in results] == (rm.cdist(*sets).min(axis=1) <= 0.3).tolist()
    people = cli(*command, "auto", "--by", "subject", "-k", 1)
    assert "3 of 4 probes match" in people.err and people.out.count("no match") == 1
    assert "number or 'auto'" in cli(*command, "low").err


def test_the_report_draws_the_doubtful_first_and_keeps_names_as_text(cli, prints, tmp_path):
    names = [f"<b>{at}" for at in range(8)]
    rm.save(rm.TemplateSet(prints[:8], names=names), tmp_path / "p.rmt")
    found = cli("duplicates", tmp_path / "p.rmt", "--report", tmp_path / "r.html", "--json").json()
    page = (tmp_path / "r.html").read_text()
    headings = re.findall(r"<h2>\d+\. (.*) and (.*): ", page)
    due = sorted(found["pairs"], key=lambda pair: -pair["distance"])
    assert [tuple(map(html.unescape, own)) for own in headings] == [
        (pair["first"], pair["second"]) for pair in due
    ]
    assert page.count("<svg") == len(due) > 5 and "<b>" not in page
    joins = np.array(
        re.findall(r"M(\S+) (\S+)L(\S+) (-?\d+)", re.findall('"join" d="(.*)"', page)[-1]), int
    )
    assert np.median(np.hypot(*(joins[:, :2] - joins[:, 2:]).T)) < 8


def test_a_report_of_people_says_what_it_leaves_out(cli, sets, monkeypatch):
    monkeypatch.setattr(review, "MOST_DRAWN", 5)
    cli(
        "duplicates",
        "new.rmt",
        "--against",
        "registry.rmt",
        "--by",
        "subject",
        "--report",
        "r.html",
    )
    page = Path("r.html").read_text()
    assert page.count("<svg") == 4 and "Only the 2 most doubtful" in page


@pytest.mark.parametrize("step", ["reports.duplicates._drawing", "cli.options.write_csv"])
def test_the_same_command_resumes_after_ctrl_c_between_its_outputs(cli, sets, monkeypatch, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    command = "duplicates", "new.rmt", "--against", "registry.rmt", "-o", "p.csv"
    with monkeypatch.context() as patch:
        patch.setattr(f"ridgematch.{step}", interrupt)
        assert cli(*command, "--report", "r.html").status == 130
    pairs = cli(*command, "--report", "r.html", "--json").json()["pairs"]
    assert len(Path("p.csv").read_text().splitlines()) - 1 == len(pairs) > 0
    assert pairs[0]["first"] in Path("r.html").read_text()


def test_appending_says_that_it_leaves_the_index_behind(cli, sets):
    cli("index", "registry.rmt")
    outcome = cli("convert", "new.rmt", "-o", "registry.rmt", "--append")
    assert outcome.status == 0 and "registry.rmi lacks the new prints" in outcome.err
    assert "registry.rmi: unsupported format: an index" in cli("inspect", "registry.rmi").err
