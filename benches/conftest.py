"""Fixtures for the benchmarks."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def bozorth3():
    """The path of a release build of benches/bozorth3. `-M LIST` scores many pairs in one run."""
    cargo = shutil.which("cargo")
    if cargo is None:
        pytest.skip("cargo is needed to build the bozorth3 peer")
    build = subprocess.run(
        [cargo, "build", "--release", "--locked", "--message-format=json-render-diagnostics"],
        cwd=Path(__file__).parent / "bozorth3",
        stdout=subprocess.PIPE,
        check=True,
    )
    messages = map(json.loads, build.stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))
