"""From a file, folder, glob or list of them to named files in natural order."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import InputError, naming
from ..base.output import StrPath
from ..labels.names import natural_key

Source = StrPath | Iterable[StrPath]

UNSUPPORTED_IMAGE_SUFFIXES = frozenset(
    {".gif", ".webp", ".heic", ".heif", ".avif", ".jxl", ".dcm", ".tga", ".pcx", ".psd", ".dib"}
)
"""These are not decoded, but each may be a sample, so it must not be skipped unasked."""
IMAGE_SUFFIXES = UNSUPPORTED_IMAGE_SUFFIXES.union(
    {".tif", ".tiff", ".png", ".bmp", ".jpg", ".jpeg", ".pgm", ".wsq", ".jp2", ".j2k"}
)
CONTAINER_SUFFIXES = frozenset(
    {".iso", ".fir", ".an2", ".an2k", ".eft", ".nist", ".dat", ".bin", ".b64"}
)
"""Of files that may hold either templates or images."""
TEMPLATE_SUFFIXES = {
    *IMAGE_SUFFIXES,
    *CONTAINER_SUFFIXES,
    *(".xyt", ".min", ".mnt", ".ist", ".fmr", ".ansi", ".raw", ".cbor", ".rmt"),
    *(".iso2005", ".iso2011", ".ansi2004", ".ansi2009", ".tpl", ".fpt", ".template"),
}
# Notes, what operating systems leave behind, and the maps that MINDTCT writes beside an .xyt.
_CLUTTER = re.compile(
    r"(?:readme|licen[cs]e|copying|changelog|notes?|sources)(?:\.txt|\.text)?"
    r"|thumbs\.db|desktop\.ini|icon\r|\..*|.*~"
    r"|.*\.(?:md|rst|pdf|html?|docx?|py|ipynb|sh|log|npy|brw|dm|hcm|lcm|lfm|qm)",
    re.IGNORECASE | re.DOTALL,
)
_IGNORED_DIRECTORY = re.compile(r"\..*|__macosx|.*\.zarr", re.IGNORECASE | re.DOTALL)


class Entry(NamedTuple):
    """A file, its template name and its lower-case suffix."""

    path: str
    name: str
    suffix: str
    named: bool
    """Whether the user named this very file, so that it is never passed over."""
    data: bytes | None = None
    """The content of a file that is in memory."""


def is_ignored(name: str, *, is_directory: bool) -> bool:
    """Tell whether a file or directory of this name is skipped when its parent is read."""
    return (_IGNORED_DIRECTORY if is_directory else _CLUTTER).fullmatch(name) is not None


def paths_of(source: Source) -> list[str]:
    """Return the files, folders and globs of a source as a list."""
    if isinstance(source, str | bytes) or not isinstance(source, Iterable):
        source = [source]
    paths = []
    for item in source:
        if not isinstance(item, str | os.PathLike):
            raise InputError(f"expected a file, folder or glob, not a {type(item).__name__}")
        paths.append(os.path.expanduser(item))  # noqa: PTH111
    return paths


def entry_of(path: str) -> Entry:
    """Name one file, without looking for it."""
    return next(_entries([(path, True)], {os.path.split(path)[0]}))


def find(source: Source) -> list[Entry]:
    """List the files of a source, subfolders included, named from the folder that they share."""
    found: list[tuple[str, bool]] = []
    roots: set[str] = set()
    for item in paths_of(source):
        for path, named in _expand(item):
            if os.path.isdir(path):  # noqa: PTH112 (several times quicker than Path)
                roots.add(path)
                with naming(path):
                    found += ((file, False) for file in files_in(path))
            else:
                roots.add(os.path.split(path)[0])
                found.append((path, named))
    if not found:
        return []
    return sorted(
        _entries(found, roots), key=lambda entry: natural_key(entry.name) + "\0" + entry.suffix
    )


def _expand(path: str) -> list[tuple[str, bool]]:
    if os.path.lexists(path):
        return [(path, True)]
    matches = glob.glob(path, recursive=True)  # noqa: PTH207 (Path cannot glob an absolute path)
    if not matches:
        cause = "no file matches" if glob.escape(path) != path else "no such file or folder"
        raise InputError(f"{path}: {cause}")
    paths = []
    for match in matches:
        is_directory = os.path.isdir(match)  # noqa: PTH112 (several times quicker than Path)
        if is_directory and "**" in path:  # The pattern has listed its files too.
            continue
        if not is_ignored(os.path.split(match)[1], is_directory=is_directory):
            paths.append((match, False))
    return paths


def files_in(folder: str, above: tuple[Path, ...] = ()) -> Iterator[str]:
    """Yield the files of a folder and its subfolders, but for clutter."""
    real = Path(folder).resolve()
    if real in above:  # A link back to a folder above.
        return
    with os.scandir(folder) as listing:
        entries = [
            entry for entry in listing if not is_ignored(entry.name, is_directory=entry.is_dir())
        ]
    for entry in entries:
        if entry.is_dir():
            yield from files_in(entry.path, (*above, real))
        elif entry.is_file() or entry.is_symlink():
            yield entry.path


def _entries(found: list[tuple[str, bool]], roots: set[str]) -> Iterator[Entry]:
    root = os.path.commonpath([os.path.abspath(root) for root in roots])  # noqa: PTH100
    prefixes: dict[str, str] = {}
    for path, named in found:
        folder, separator, filename = path.replace(os.sep, "/").rpartition("/")
        if folder not in prefixes:
            relative = os.path.relpath(folder + separator or ".", root).replace(os.sep, "/")
            prefixes[folder] = "" if relative == "." else f"{relative}/"
        stem, dot, suffix = filename.rpartition(".")
        if not stem or suffix.isdigit():
            stem, dot, suffix = filename, "", ""
        yield Entry(path, prefixes[folder] + stem, dot + suffix.lower(), named)


def one_for_each_print(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Split off the files that repeat a print, which would count as perfect genuine pairs.

    Those are an image beside a template of its name, and a `.min` beside its `.xyt`.
    """
    if len({entry.name for entry in entries}) == len(entries):
        return entries, []
    not_images = TEMPLATE_SUFFIXES - IMAGE_SUFFIXES
    templates = {entry.name for entry in entries if entry.suffix in not_images}
    listings = {entry.name for entry in entries if entry.suffix == ".xyt"}
    kept: list[Entry] = []
    repeats: list[Entry] = []
    for entry in entries:
        image = entry.suffix in IMAGE_SUFFIXES and entry.name in templates
        listing = entry.suffix == ".min" and entry.name in listings
        (repeats if (image or listing) and not entry.named else kept).append(entry)
    return kept, repeats


def check_templates_are_current(entries: list[Entry], skipped: list[Entry]) -> None:
    """Raise `InputError` if a skipped image is newer than the template of its name in `entries`."""
    images = {entry.name: entry.path for entry in skipped if entry.suffix in IMAGE_SUFFIXES}
    for entry in entries:
        if entry.name not in images or entry.suffix in IMAGE_SUFFIXES:
            continue
        image = images[entry.name]
        with naming(image):
            if Path(image).stat().st_mtime_ns > Path(entry.path).stat().st_mtime_ns:
                raise InputError(
                    f"is newer than the template {entry.path}; extract it again, or choose with "
                    "--format (format=): 'image', or the format of the templates"
                )
