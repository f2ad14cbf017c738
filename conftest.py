"""Fixtures shared by the tests and the benchmarks."""

import importlib.util
import json
import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A job started in the background ignores Ctrl-C, as would its children, but some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which cannot be redistributed."""
    shared = os.environ.get("RIDGEMATCH_SHARED", Path(__file__).parent.parent / "shared")
    folder = Path(shared).resolve() / "data"
    if not folder.is_dir():
        # A skip would let CI pass without its tests of accuracy.
        stop = pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
        stop("real data not found: set RIDGEMATCH_SHARED to the folder that holds data/")
    return folder


@pytest.fixture(scope="session")
def leader():
    """Skip where the default extractor's runtime has no wheels."""
    if importlib.util.find_spec("onnxruntime") is None:
        pytest.skip("onnxruntime is not installed")


@pytest.fixture(scope="session")
def encode_wsq():
    """Return a function from a Pillow image to WSQ bytes.

    It calls the encoder directly, because the plugin of wsq 0.9 cannot save under Pillow 13.1.
    """
    codec = pytest.importorskip("_wsq")
    compression_ratio = 12

    def encode(image):
        pixels = image.convert("L").tobytes()
        return codec.compress(pixels, image.height, image.width, compression_ratio)

    return encode


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""
    from ridgematch.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
