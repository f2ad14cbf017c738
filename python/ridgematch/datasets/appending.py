"""Adding templates to a packed file, in which each old one keeps its name and its index."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..base.errors import InputError, naming
from ..base.output import StrPath, check_place, replacing
from ..base.permissions import copy_permissions, set_mode
from ..formats import packed
from ..templates.template_set import TemplateSet
from .loading import load


def check_appendable(path: StrPath, format: str | None, *, overwrite: bool) -> Path:
    """Refuse to append to anything but a packed file that exists."""
    if overwrite:
        raise InputError("give --append or --overwrite (append= or overwrite=), not both")
    if Path(path).suffix.lower() != ".rmt" or format not in (None, "packed"):
        raise InputError(f"{path}: only a packed file (.rmt) can be appended to")
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file; leave out --append (append=) to start one")
    check_place(path)
    return Path(path)


def append(more: TemplateSet, path: Path) -> None:
    """Replace the file, whole or not at all, by one with `more` at its end."""
    # Without a lock, the later of two appends at once would undo the earlier.
    with _lock_for_writing(path.resolve()):
        old = load(path, "packed")
        with naming(path):
            both = old + _fitted(more, old)
        with replacing(path) as temp_path, temp_path.open("wb") as stream:
            packed.write(both, stream)


@contextmanager
def _lock_for_writing(path: Path) -> Iterator[None]:
    """Hold the lock file of `path`, which whoever may write `path` can take."""
    lock_path = path.with_name(f".{path.name}.lock")
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(lock_path):
            yield
        return
    import fcntl

    with ExitStack() as cleanup:
        with naming(lock_path):
            try:
                descriptor = os.open(lock_path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o644)
            except PermissionError:
                # Its creator could not foresee a later chmod of `path`. Reading suffices to lock.
                descriptor = os.open(lock_path, os.O_RDONLY | os.O_NOFOLLOW)
            cleanup.callback(os.close, descriptor)
            copy_permissions(path, lock_path)
            set_mode(lock_path, stat.S_IMODE(lock_path.stat().st_mode) | 0o644)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _fitted(more: TemplateSet, old: TemplateSet) -> TemplateSet:
    """Number unnamed templates on from the old ones, and refuse what would spoil those."""
    more = more.numbered_from(len(old))
    if repeated := sorted(set(more.names).intersection(old.names)):
        raise InputError(
            f"holds {len(repeated):,} of these names already, such as {repeated[0]}; "
            "nothing was added"
        )
    for what in ("labels", "subjects"):
        if len(more) and getattr(old, what) and getattr(more, what) is None:
            raise InputError(
                f"has {what} and the new prints have none; state them with --labels (labels=)"
            )
    return more
