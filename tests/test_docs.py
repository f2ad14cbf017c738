"""Every example in the README and the manual runs, apart from those fenced as long."""

import os
import re
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch, request):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", BLOCK.sub("", text)):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"

    if page.name in ("images.md", "gallery.md"):
        request.getfixturevalue("leader")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(text):
        assert language in ("python", "sh", "python long", "sh long", "text", "csv")
        if language.startswith("python"):
            program = compile(code, page.name, "exec")
        if language == "python":
            exec(program, names)
        elif language == "sh":
            # By a bare name, Windows would start the bash of its Linux subsystem.
            subprocess.run([shutil.which("bash"), "-euc", code], check=True)


def test_the_api_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs/write_api.py"))["reference"]()
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == written, "run docs/write_api.py"
