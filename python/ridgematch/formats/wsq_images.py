"""WSQ images, through the `wsq` package's build of NIST's decoder."""

import importlib
import inspect
import io
import os
import re
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from PIL import Image

from ..base.errors import InputError

MAGIC = b"\xff\xa0"

_DPI = re.compile(rb"\nPPI (\d{1,5})\n")
# Each message follows its length in four bytes. Each image is decoded in a fork of its own, because
# the decoder keeps tables between calls, and a damaged file may spoil them without a crash.
_PROGRAM = """
import faulthandler, os, sys
sys.path[:0] = sys.argv[1:]
import _wsq
while size := int.from_bytes(sys.stdin.buffer.read(4)):
    data = sys.stdin.buffer.read(size)
    if not (hasattr(os, "fork") and os.fork()):
        faulthandler.dump_traceback_later(60, exit=True)
        pixels = _wsq.decompress(data)[0]
        sys.stdout.buffer.write(len(pixels).to_bytes(4) + pixels)
        sys.stdout.buffer.flush()
        os._exit(0)
    if os.wait()[1]:
        break
"""
_idle: dict[int, list[Popen[bytes]]] = defaultdict(list)
"""By the process that started them, so that a fork of ours starts its own."""


def header(data: bytes) -> Image.Image:
    """Return an image that knows its size and resolution, and must not be loaded."""
    try:
        importlib.import_module("wsq")  # Registers the format with Pillow.
    except ImportError as error:
        raise InputError("reading WSQ needs the wsq package: pip install wsq") from error
    image = Image.open(io.BytesIO(data), formats=["WSQ"])
    if stated := _DPI.search(data):
        image.info["dpi"] = (int(stated[1]),) * 2
    return image


def decode(data: bytes, size: tuple[int, int]) -> Image.Image:
    """Decode in another process, because NIST's decoder crashes on some damaged files.

    That process waits for the next image until `stop_decoders` is called.
    """
    idle, whole = _idle[os.getpid()], False
    try:
        child = idle.pop()
    except IndexError:
        # The package may be importable only through this process's sys.path.
        codec_directory = Path(inspect.getfile(importlib.import_module("_wsq"))).parent
        command = [sys.executable, "-P", "-c", _PROGRAM, str(codec_directory)]
        child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert child.stdin
    assert child.stdout
    try:
        child.stdin.write(len(data).to_bytes(4) + data)
        child.stdin.flush()
        pixels = child.stdout.read(int.from_bytes(child.stdout.read(4)))
        whole = len(pixels) == size[0] * size[1]
    finally:
        if whole and hasattr(os, "fork"):
            idle.append(child)
        else:
            _stop(child)
    if not whole:
        raise InputError("damaged or truncated WSQ image")
    return Image.frombytes("L", size, pixels)


def stop_decoders() -> None:
    """End the processes that are waiting for an image."""
    with suppress(IndexError):
        while True:
            _stop(_idle[os.getpid()].pop())


def _stop(child: Popen[bytes]) -> None:
    # Closing its input would not do: a fork of ours may hold that open.
    child.communicate(bytes(4))
