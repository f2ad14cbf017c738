"""The library's one error type and one warning type."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TypeVar

from .printable import printable

_Result = TypeVar("_Result")


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, and the file if there is one."""

    def __str__(self) -> str:
        return printable(super().__str__())


class RidgematchWarning(UserWarning):
    """A result was given, but the user should know something about it."""

    def __str__(self) -> str:
        return printable(super().__str__())


class RefusedGuess(RidgematchWarning):
    """A set was left without labels. Whatever needs them says why again, as an error."""


def warn(message: str, category: type[Warning] = RidgematchWarning) -> None:
    """Give a warning that points at the user's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("ridgematch."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def naming(source: str | PathLike[str]) -> Iterator[None]:
    """Turn value and file-system errors into an `InputError` that starts with `source`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from error
    except ValueError as error:
        raise InputError(f"{source}: {error}") from error


def all_at_once(work: Callable[[slice], _Result], names: Iterable[str]) -> _Result:
    """Work on all of some items together. If that fails, name the first that fails alone."""
    try:
        return work(slice(None))
    except InputError:
        for at, name in enumerate(names):
            with naming(name):
                work(slice(at, at + 1))
        raise
