"""The files that the running command reads, so that no output replaces one of them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .errors import InputError

_FileId = tuple[int, int]


@dataclass
class _CommandFiles:
    inputs: list[str | os.PathLike[str]] = field(default_factory=list)
    existing_outputs: dict[_FileId, Path] = field(default_factory=dict)


_command: _CommandFiles | None = None


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """Run one command, in whose every thread the functions below take effect."""
    global _command
    outer, _command = _command, _CommandFiles()
    try:
        yield
    finally:
        _command = outer


def register_input(path: str | os.PathLike[str]) -> None:
    """Record that the command reads `path`. Raise `InputError` if it is also an output."""
    if _command is not None:
        _command.inputs.append(path)
        if _command.existing_outputs:
            _check_input(_command, path)


def register_outputs(paths: Iterable[Path]) -> None:
    """Record that the command writes `paths`. Raise `InputError` if one is also an input."""
    if _command is None:
        return
    existing = {file_id: path for path in paths if (file_id := _get_file_id(path))}
    if not existing.keys() <= _command.existing_outputs.keys():
        _command.existing_outputs |= existing
        for path in _command.inputs:
            _check_input(_command, path)


def _check_input(command: _CommandFiles, path: str | os.PathLike[str]) -> None:
    file_id = _get_file_id(path)
    output = command.existing_outputs.get(file_id) if file_id else None
    # Once an output has been replaced, its old inode may go to any new file.
    if output and _get_file_id(output) == file_id:
        raise InputError(f"the output {output} is also an input; name another output")


def _get_file_id(path: str | os.PathLike[str]) -> _FileId | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 (several times quicker than Path)
        return status.st_dev, status.st_ino
    return None
