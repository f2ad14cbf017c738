"""Writing files so that they appear whole or not at all, even after a power cut."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError, naming
from .inputs import register_outputs
from .permissions import PRIVATE_FILE_MODE, copy_permissions, set_mode
from .staging import staging

StrPath = str | os.PathLike[str]

_MIN_FILES_FOR_SYNCFS = 100


def check_writable(path: StrPath, *, overwrite: bool) -> None:
    """Refuse an output file that cannot or must not be written, before any long work starts."""
    target = Path(path)
    register_outputs([target])
    check_replaceable(target, overwrite=overwrite)
    check_place(target)


def check_replaceable(target: Path, *, overwrite: bool) -> None:
    """Refuse a name that is taken, unless by an ordinary file that may be overwritten."""
    with naming(target):
        if target.is_dir():
            raise InputError("is a folder; name a file")
        if target.exists() and not target.is_file():
            raise InputError("is a device or a pipe; name a file")
        if target.exists() and not overwrite:
            raise InputError("already exists; pass --overwrite (overwrite=True) to replace")


def check_place(path: StrPath) -> None:
    """Refuse a file or folder that could not be written there. Only trying tells for sure."""
    target = Path(path)
    with naming(target):
        if not target.parent.is_dir():
            raise InputError(f"the folder {target.parent} does not exist")
    with staging(target):
        pass


@contextmanager
def whole_file(path: StrPath, *, overwrite: bool, private: bool = True) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that becomes `path` if the block succeeds.

    A new file is owner-only if `private`, and otherwise follows the umask.
    """
    check_writable(path, overwrite=overwrite)
    with replacing(path, private=private) as temp_path:
        yield temp_path


@contextmanager
def replacing(path: StrPath, *, private: bool = True) -> Iterator[Path]:
    """Do as `whole_file` with no checks: for a file of our own that is read and then rewritten."""
    target = Path(os.path.realpath(path))
    with staging(path) as directory:
        temp_path = directory / f"new{Path(path).suffix}"
        temp_path.touch()
        default_mode = stat.S_IMODE(temp_path.stat().st_mode)
        set_mode(temp_path, PRIVATE_FILE_MODE)
        yield temp_path
        sync_file(temp_path)
        if target.exists():
            copy_permissions(target, temp_path)
        elif not private:
            set_mode(temp_path, default_mode)
        temp_path.replace(target)
        sync_directory(target.parent)


def sync_file(path: StrPath) -> None:
    """Write the content of a file to the disk, so that a rename cannot get there before it."""
    with Path(path).open("rb+", buffering=0) as stream:
        os.fsync(stream.fileno())


def sync_files(directory: Path, filenames: Sequence[str]) -> None:
    """Call `sync_file` on files under `directory`. For many, Linux syncs their file system once."""
    if sys.platform == "linux" and len(filenames) >= _MIN_FILES_FOR_SYNCFS:
        import ctypes

        descriptor = os.open(directory, os.O_RDONLY)
        try:
            if ctypes.CDLL(None).syncfs(descriptor) == 0:
                return
        finally:
            os.close(descriptor)
    for filename in filenames:
        sync_file(directory / filename)


def sync_directory(path: Path) -> None:
    """Write the entries of a directory to the disk, where the system allows that."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
