"""The files that a saved index was built from, so that a stale index is never used."""

import glob
import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from ..base.errors import InputError, naming
from ..base.output import StrPath
from ..formats import packed, sources
from ..formats.reading import File, Reading
from ..templates.template_set import TemplateSet
from .index_file import SUFFIX, is_index


class IndexSource(NamedTuple):
    """A file, directory or glob that an index was built from."""

    path: str
    """Absolute. The manifest has it relative to the index, so the two can be moved together."""
    status_digest: str
    """Of the files' names, sizes and times. While it is unchanged, no content is read."""
    content_digest: str

    @classmethod
    def record(cls, source: str) -> Self:
        """Describe `source`. Call it before the files are read, so that no change is missed."""
        entries = _list_files(source)
        path = os.path.abspath(os.path.expanduser(source))  # noqa: PTH100, PTH111 (keeps links)
        return cls(path, _hash_status(entries), _hash_content(entries))

    @classmethod
    def from_manifest(cls, item: Sequence[str], index_path: StrPath) -> Self:
        """Undo `to_manifest`."""
        path = os.path.normpath(Path(index_path).resolve().parent / item[0])
        return cls(path, *item[1:])

    def to_manifest(self, index_path: StrPath) -> Sequence[str]:
        """Return the item for the manifest of the index at `index_path`."""
        try:
            return self._replace(path=os.path.relpath(self.path, Path(index_path).resolve().parent))
        except ValueError:  # Windows has no relative path to another drive.
            return self

    def exists(self) -> bool:
        """Tell whether the path, or a match of the glob, exists."""
        return os.path.lexists(self.path) or bool(glob.glob(self.path, recursive=True))  # noqa: PTH207

    def has_changed(self) -> bool:
        """Tell whether the names or the content of the files differ from the recorded ones."""
        entries = _list_files(self.path)
        if _hash_status(entries) == self.status_digest:
            return False
        return _hash_content(entries) != self.content_digest


def check_index_is_current(
    index_path: Path, recorded: Sequence[IndexSource], equals_index: Callable[[TemplateSet], bool]
) -> None:
    """Raise `InputError` if the files that an index was built from have changed.

    `recorded` lists the templates, then any label file. Without the templates, the source is the
    file or directory named like the index, if there is one. `equals_index` tells whether the
    index contains exactly the templates of a set.
    """
    for source in recorded:
        if source.exists() and source.has_changed():
            raise make_stale_index_error(index_path, source.path)
    if recorded and recorded[0].exists():
        return
    real_path = index_path.resolve()
    packed_path, sibling_path = real_path.with_suffix(".rmt"), real_path.with_suffix("")
    if packed_path.is_file():
        if not equals_index(_read_packed(packed_path)):
            raise make_stale_index_error(index_path, packed_path)
    elif not recorded and is_index(real_path) and sibling_path.exists():
        # Comparing content could mean extracting every image. A removal changes the directory.
        paths = {Path(entry.path) for entry in _list_files(str(sibling_path))}
        if sibling_path.is_dir():
            paths |= {sibling_path, *(path.parent for path in paths)}
        if max(path.stat().st_mtime_ns for path in paths) > real_path.stat().st_mtime_ns:
            raise make_stale_index_error(index_path, sibling_path)


def make_stale_index_error(index_path: StrPath, source: StrPath) -> InputError:
    """Return the error for an index that does not reflect `source`."""
    return InputError(
        f"{index_path}: is stale: it was not built from the current content of {source}; "
        "build it again with ridgematch index --overwrite"
    )


def _list_files(source: str) -> list[sources.Entry]:
    return [entry for entry in sources.find(source) if entry.suffix != SUFFIX]


def _hash_status(entries: list[sources.Entry]) -> str:
    digest = hashlib.sha256()
    for entry in entries:
        with naming(entry.path):
            status = Path(entry.path).stat()
        values = entry.name, entry.suffix, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        digest.update(ascii(values).encode())
    return digest.hexdigest()


def _hash_content(entries: list[sources.Entry]) -> str:
    digest = hashlib.sha256()
    for entry in entries:
        with naming(entry.path), Path(entry.path).open("rb") as stream:
            file_digest = hashlib.file_digest(stream, "sha256").hexdigest()
        digest.update(ascii((entry.name, entry.suffix, file_digest)).encode())
    return digest.hexdigest()


def _read_packed(path: Path) -> TemplateSet:
    with naming(path):
        columns, (content,) = packed.parse(File(str(path), "", b""), Reading(None, None, "", None))
    return TemplateSet.from_columns(columns, content.identities)
