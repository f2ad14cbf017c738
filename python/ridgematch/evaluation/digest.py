"""A digest of samples and a matcher, which changes if either does."""

import hashlib
import os
import pickle
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from numbers import Number
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._core import __version__
from ..base.errors import InputError
from ..matchers.protocol import BaseMatcher
from ..matchers.samples import Samples
from ..templates.template_set import TemplateSet

_DEPTH = 50
_INSTALLED = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_PLAIN = (str, bytes, Number, Path, type(None))


def digest_of(sides: Sequence[Samples], matcher: BaseMatcher) -> str:
    """Digest the content of the samples, and the matcher's identity, code and settings."""
    digest = hashlib.sha256(repr((__version__, matcher.identity, list(map(len, sides)))).encode())
    for parts in (*map(_contents, sides), _makeup(matcher, {}, _DEPTH)):
        for part in parts:
            digest.update(len(part).to_bytes(8) + part)
    return digest.hexdigest()[:32]


def _contents(samples: Samples) -> Iterator[bytes]:
    if isinstance(samples, TemplateSet):
        yield from (column.tobytes() for column in samples.columns)
        return
    for sample in samples:
        try:
            yield pickle.dumps(sample) + _file_digest(sample)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"to keep their scores, samples must pickle: {error}") from error


def _file_digest(value: object) -> bytes:
    """Digest what a path names, or nothing if `value` is none."""
    if not (isinstance(value, str | os.PathLike) and os.path.isfile(value)):  # noqa: PTH113
        return b""
    with Path(value).open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _makeup(value: Any, seen: dict[int, object], depth: int) -> Iterator[bytes]:
    """Yield the code and values that can be reached from a matcher, the same in every process."""
    if isinstance(value, _PLAIN):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield repr((value.shape, value.dtype)).encode() + value.tobytes()
    elif isinstance(value, ModuleType):
        yield _file_digest(vars(value).get("__file__"))
    elif depth and id(value) not in seen:
        # Held, so that no later object gets its id.
        seen[id(value)] = value
        yield type(value).__qualname__.encode()
        for part in _parts(value):
            yield from _makeup(part, seen, depth - 1)


def _parts(value: Any) -> Sequence[Any]:
    match value:
        case Mapping():
            return list(value.items())
        case list() | tuple():
            return value
        case set() | frozenset():
            return sorted(repr(item) for item in value if isinstance(item, _PLAIN))
        case partial():
            return value.func, value.args, value.keywords
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case MethodType():
            return value.__func__, value.__self__
        case CodeType():
            return value.co_code, value.co_names, *value.co_consts
        case FunctionType() | type() if _is_ours(value):
            return [value.__qualname__]
        case FunctionType() | type() if library := _library_of(value):
            return value.__qualname__, library
        case FunctionType():
            used = [value.__globals__.get(name) for name in _names(value.__code__)]
            cells = list(map(_read_cell, value.__closure__ or ()))
            return value.__code__, value.__defaults__, value.__kwdefaults__, *used, *cells
        case type():
            members = (item for own in value.__mro__ for item in vars(own).items())
            return [member for name, member in members if name != "__firstlineno__"]
    state = getattr(value, "__dict__", {})
    if not _is_ours(type(value)):
        return type(value), *state.items()
    # Our matchers' private members are caches. The files that a program's command names count.
    files = list(map(_file_digest, state.get("command", ())))
    return type(value), files, *(item for item in state.items() if item[0][0] != "_")


def _read_cell(cell: CellType) -> object:
    """Return a closure's variable, or None if it is unbound."""
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _names(code: CodeType) -> list[str]:
    inner = (_names(own) for own in code.co_consts if isinstance(own, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _is_ours(definition: FunctionType | type) -> bool:
    return str(definition.__module__).startswith("ridgematch.")


def _library_of(definition: FunctionType | type) -> ModuleType | None:
    """Return the module of an installed definition, whose file then stands for it."""
    module = sys.modules.get(definition.__module__)
    installed = str(getattr(module, "__file__", "")).startswith(_INSTALLED)
    return module if installed or definition.__module__ == "builtins" else None
