"""Write docs/api.md from the docstrings: python docs/write_api.py."""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import pairwise
from pathlib import Path

import ridgematch as rm

PACKAGES = """matchers matrices synthetic evaluation selection update gallery coupdate
coupdate.equations experiments.selection experiments.coupdate experiments.findings reference plots
reports reports.selection reports.coupdate"""


def _heading(level: int, name: str, value: object) -> str:
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return f"{'#' * level} `{name}`"
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{'#' * level} `{name}{inspect.Signature(bare)}`"


def _text(value: object) -> str:
    """Return a docstring with its indented argument list as a Markdown one."""
    listed = re.sub(r"(?m)^    (\*?\w+): ", r"- `\1`: ", inspect.getdoc(value) or "")
    return re.sub(r"(?m)^ {8}", "  ", re.sub(r"(?m)^(Args|Attributes):$", r"\1:\n", listed))


def _fields(kind: type) -> Iterator[str]:
    """Yield the annotated fields that a docstring follows, which only the source holds."""
    # The optional members of every matcher stand once, under their base class.
    bases = (base for base in kind.__mro__ if base is kind or base is not rm.matchers.BaseMatcher)
    for base in (base for base in bases if base.__module__.startswith("ridgematch")):
        for statement, after in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(statement, ast.AnnAssign) and isinstance(after, ast.Expr):
                yield f"`.{statement.target.id}`: {inspect.cleandoc(after.value.value)}"


def _entry(name: str, value: object) -> Iterator[str]:
    yield f"{_heading(3, name, value)}\n\n{_text(value)}"
    if not inspect.isclass(value):
        return
    yield from _fields(value)
    for member, own in vars(value).items():
        inherited = any(own is vars(base).get(member) for base in value.__mro__[1:])
        # An alias goes by its function's own name.
        if member.startswith("_") or inherited or getattr(own, "__name__", member) != member:
            continue
        if isinstance(own, property | cached_property):
            yield f"`.{member}`: {_text(own)}"
        elif inspect.isfunction(own) or isinstance(own, classmethod):
            method = getattr(value, member)
            yield f"{_heading(0, f'.{member}', method).strip()}: {_text(method)}"


def _public(module: object) -> list[str]:
    """Return what a package exports, or the public names that a plain module defines."""
    own = (n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
    return getattr(module, "__all__", None) or [name for name in own if not name.startswith("_")]


def reference() -> str:
    """Return the page: each public function and class once, under its shortest name."""
    parts = ["# API reference\n\nWritten from the docstrings by `python docs/write_api.py`."]
    seen = []
    for path in ["", *PACKAGES.split()]:
        prefix = f"rm.{path}".rstrip(".")
        package = reduce(getattr, path.split("."), rm) if path else rm
        parts.append(f"## {prefix}\n\n{_text(package)}")
        for name in sorted(_public(package), key=str.lower):
            value = getattr(package, name)
            if (inspect.isclass(value) or inspect.isfunction(value)) and value not in seen:
                seen.append(value)
                parts += _entry(f"{prefix}.{name}", value)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8")
