"""Temporary directories for outputs, which even a killed process does not leave for long.

The name of a directory follows from its output and a slot number, so the next writer finds it
without listing the parent. A writer locks a file in it; an unlocked directory is abandoned.
"""

import hashlib
import itertools
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .errors import InputError
from .permissions import PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE
from .stopping import stopping_cleanly

STAGING_SUFFIX = ".partial"
_MIN_SLOTS_CHECKED = 8


@contextmanager
def staging(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a private directory from which a rename to `path`, or into it, is atomic.

    It is removed however the block ends, even by SIGTERM, and errors name `path` in its place.
    """
    target = Path(os.path.realpath(path))
    parent = target if os.path.isdir(target) else target.parent  # noqa: PTH112 (never raises)
    with stopping_cleanly(), ExitStack() as cleanup:
        try:
            remove_abandoned_staging(target)
            yield _create_locked_directory(parent, target.name, cleanup)
        except OSError as error:
            raise InputError(f"{path}: could not be written: {error.strerror or error}") from error


def remove_abandoned_staging(path: Path) -> None:
    """Remove the temporary directories that killed writers of `path` left behind."""
    target = Path(os.path.realpath(path))
    parents = [target.parent, target] if os.path.isdir(target) else [target.parent]  # noqa: PTH112
    for parent in parents:
        for slot, directory in enumerate(_iter_slots(parent, target.name)):
            try:
                is_directory = stat.S_ISDIR(directory.lstat().st_mode)
            except OSError:
                if slot >= _MIN_SLOTS_CHECKED:
                    break
                continue
            # Another user's directory cannot be entered.
            with suppress(OSError), ExitStack() as locks:
                if is_directory and _try_lock(directory, locks):
                    shutil.rmtree(directory)


def _create_locked_directory(parent: Path, target_name: str, cleanup: ExitStack) -> Path:
    """Create and lock the first free slot. `cleanup` removes and unlocks it."""
    slots = _iter_slots(parent, target_name)
    while True:
        directory = next(slots)
        try:
            directory.mkdir(PRIVATE_DIRECTORY_MODE)
        except FileExistsError:
            continue
        # Without support for locks, no other writer can treat it as abandoned either.
        with suppress(OSError):
            if not _try_lock(directory, cleanup):
                continue  # Another writer treated it as abandoned before it was locked.
        cleanup.callback(shutil.rmtree, directory, ignore_errors=True)
        return directory


def _iter_slots(parent: Path, target_name: str) -> Iterator[Path]:
    # A digest, because the name itself may already have the maximum length.
    digest = hashlib.sha256(os.fsencode(target_name)).hexdigest()[:12]
    for slot in itertools.count():
        yield parent / f".{digest}-{slot}{STAGING_SUFFIX}"


def _try_lock(directory: Path, locks: ExitStack) -> bool:
    """Lock `directory` until `locks` is closed. Return false if it is in use or was removed."""
    if sys.platform == "win32":
        raise OSError("flock is not available on Windows")
    import fcntl

    lock_path = directory / "lock"
    try:
        descriptor = os.open(lock_path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, PRIVATE_FILE_MODE)
        locks.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), lock_path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
