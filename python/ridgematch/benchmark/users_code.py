"""Running a user's Python matcher or extractor from the command line."""

import importlib
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from copy import copy
from functools import partial
from pathlib import Path
from threading import Lock
from traceback import walk_tb
from typing import Any

from ..base.errors import InputError
from ..base.inputs import register_input
from ..extraction.protocol import Extractor
from ..matchers.adapters import as_matcher
from ..matchers.protocol import BaseMatcher, Matcher


def object_in(module: str, attribute: str) -> Any:
    """Return a member of a `.py` file or of a module. A class is called, with no arguments."""
    is_file = module.endswith(".py")
    if is_file:
        register_input(module)
    # As for a script, or for `python -m`, the user's own modules can be imported.
    sys.path.append(str(Path(module).absolute().parent if is_file else Path.cwd()))
    try:
        with guarded(module):
            members = (
                runpy.run_path(module, run_name=module)
                if is_file
                else vars(importlib.import_module(module))
            )
    except (ImportError, SyntaxError) as error:
        raise InputError(str(error)) from error
    if attribute not in members:
        raise InputError(f"{module} has no {attribute}")
    found = members[attribute]
    try:
        with guarded(module):
            return found() if isinstance(found, type) else found
    except TypeError as error:
        raise InputError(f"the class must take no arguments: {error}") from error


def guarded_matcher(module: str, matcher: Matcher) -> BaseMatcher:
    """Return a copy of a matcher whose every call of the user's code is `guarded`."""
    original = as_matcher(matcher)
    safe = copy(original)
    for name in ("prepare", "scores", "pair_scores"):
        vars(safe)[name] = partial(guarded_call, module, getattr(original, name))
    return safe


def guarded_extractor(target: str) -> Extractor:
    """Return the extractor that `MODULE_OR_FILE:NAME` names. Its calls run one at a time."""
    module, _, attribute = target.rpartition(":")
    if not module:
        raise InputError("name a module or file and a function in it, as python:mine.py:extract")
    found, lock = object_in(module, attribute), Lock()
    if not callable(found):
        raise InputError(f"{attribute} in {module} is not a function")

    def extract(*arguments: Any) -> Any:
        # Threads cannot each redirect the one standard output.
        with lock:
            return guarded_call(module, found, *arguments)

    extract.__name__ = attribute
    return extract


def guarded_call(module: str, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call the code of a user's `module`, `guarded`."""
    with guarded(module):
        return method(*arguments, **options)


@contextmanager
def guarded(module: str) -> Iterator[None]:
    """Keep what `module` prints out of the results, and report what it raises with its line."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        fault: BaseException | None = error
        while fault is not None:
            for frame, line in reversed(list(walk_tb(fault.__traceback__))):
                if frame.f_globals.get("__name__") == module:
                    # In another process, the code itself no longer knows its file.
                    where = f"{frame.f_globals.get('__file__', module)}, line {line}"
                    raise InputError(f"{where}: {type(fault).__name__}: {fault}") from None
            fault = fault.__cause__
        raise
