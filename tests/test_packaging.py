"""What the project promises about its wheel and its CI."""

import importlib
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


def test_the_wheel_is_given_a_licence_for_each_crate_that_we_depend_on():
    def settings(path):
        return tomllib.loads((ROOT / path).read_text(encoding="utf-8"))

    files = settings("pyproject.toml")["project"]["license-files"]
    texts = "".join(p.read_text(encoding="utf-8") for file in files for p in ROOT.glob(file))
    wanted = {*settings("rust/bindings/Cargo.toml")["dependencies"], "fearless_simd", "ndarray"}
    for crate in settings("Cargo.lock")["package"]:
        if crate["name"] in wanted and "source" in crate:
            assert f"\n{crate['name']} {crate['version']} (" in texts


@pytest.mark.parametrize(("ci", "outcome"), [("true", "1 error"), ("", "1 skipped")])
def test_missing_real_data_fails_in_ci_only(tmp_path, ci, outcome):
    (tmp_path / "conftest.py").write_bytes((ROOT / "conftest.py").read_bytes())
    (tmp_path / "test_one.py").write_text("def test_one(data): assert data.is_dir()")
    environment = os.environ | {"CI": ci, "RIDGEMATCH_SHARED": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert outcome in run.stdout
    assert (run.returncode == 0) == (not ci)


def test_constraints_pin_every_declared_dependency_and_name_no_host():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    declared = settings["project"]["dependencies"] + settings["build-system"]["requires"]
    for group in settings["dependency-groups"].values():
        declared += [requirement for requirement in group if isinstance(requirement, str)]
    text = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    pins = [Requirement(line) for line in text.splitlines() if not line.startswith("#")]
    assert "://" not in text
    for requirement in map(Requirement, declared):
        versions = [pin.specifier for pin in pins if pin.name == requirement.name]
        assert versions, f"{requirement.name} is not pinned; run make constraints"
        for (specifier,) in versions:
            assert specifier.operator == "==" and specifier.version in requirement.specifier


@pytest.mark.parametrize(("package", "name"), [("gallery", "Settings"), ("coupdate", "Interval")])
def test_removed_aliases_do_not_resolve(package, name):
    assert not hasattr(importlib.import_module(f"ridgematch.{package}"), name)
