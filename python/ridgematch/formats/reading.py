"""What every template reader takes and returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from ..base.errors import InputError, naming, warn
from ..labels.names import view_names
from ..templates.identities import Identities
from ..templates.template import Template
from ..templates.template_set import Columns, TemplateSet, joined_columns
from .pictures import find_single_fingers, finger_of
from .wrapping import unwrap

STANDARD_DPI = 500
PLAUSIBLE_DPI = range(295, 1205)
"""Fingerprint sensors lie well inside this range. Unit slips (99 or 500 px/cm) fall outside."""
MOST_RADIANS = 6.3
"""A full turn, however it was rounded."""


class File(NamedTuple):
    """A file to read. `data` is empty for a format whose reading is deferred."""

    path: str
    name: str
    data: bytes

    def content(self) -> bytes:
        """Return `data`, or else read the file now, and undo any wrapping as text."""
        return self.data or unwrap(Path(self.path).read_bytes())


class Content(NamedTuple):
    """What one file held: a name for each template, and whatever else it says of them."""

    format: str
    identities: Identities

    @classmethod
    def single(cls, format: str, file: File) -> Self:
        """Describe a file of one template, which takes the file's name."""
        return cls(format, Identities([file.name]))

    @classmethod
    def of_views(cls, format: str, file: File, positions: Sequence[int]) -> Self:
        """Describe a record of some impressions, given the position code of each."""
        if positions == [0]:
            return cls.single(format, file)
        fingers = list(map(finger_of, positions))
        names = view_names(
            file.name, [f or code for f, code in zip(fingers, positions, strict=True)]
        )
        return cls(format, Identities(names, positions=fingers if any(fingers) else None))

    @property
    def names(self) -> list[str]:
        """One for each template."""
        return self.identities.names or []


class Batch(NamedTuple):
    """The templates of some files, in order, and one `Content` a file."""

    columns: Columns
    contents: list[Content]


@dataclass
class Reading:
    """The options of one load, and the oddities met so far."""

    format: str | None
    dpi: int | None
    extractor: str | Callable[..., Template]
    threads: int | None
    max_image_count: int | None = None
    """More images than this are rejected before any is extracted."""
    _notes: dict[str, list[str]] = field(default_factory=dict)

    def note(self, path: str, message: str) -> None:
        """Record something that the user should know about a file."""
        self._notes.setdefault(message, []).append(path)

    def select_single_fingers(self, path: str, positions: Sequence[int]) -> list[int]:
        """Call `find_single_fingers` for the views of one file, and note if some are left out."""
        indices = find_single_fingers(positions)
        if len(indices) < len(positions):
            self.note(path, "its slaps and palms were passed over for its single fingers")
        return indices

    def warn(self) -> None:
        """Give one warning for each kind of note, however many files it concerns."""
        for message, paths in self._notes.items():
            others = len(set(paths)) - 1
            where = paths[0] + (f" and {others:,} more" if others else "")
            warn(f"{where}: {message}")
        self._notes.clear()


Reader = Callable[[Sequence[File], Reading], Batch]


def one_each(format: str, parse: Callable[[bytes, Reading], Template]) -> Reader:
    """Make a reader from a function that parses the one template of a file."""

    def read(files: Sequence[File], reading: Reading) -> Batch:
        templates = []
        for file in files:
            with naming(file.path):
                templates.append(parse(file.data, reading))
        contents = [Content.single(format, file) for file in files]
        return Batch(TemplateSet(templates).columns, contents)

    return read


def file_by_file(parse: Callable[[File, Reading], Batch]) -> Reader:
    """Make a reader from a function that parses one file of several templates."""

    def read(files: Sequence[File], reading: Reading) -> Batch:
        batches = []
        for file in files:
            with naming(file.path):
                batches.append(parse(file, reading))
        return join(batches)

    return read


def join(batches: Sequence[Batch]) -> Batch:
    """Put batches end to end. A single one is not copied."""
    columns = joined_columns([batch.columns for batch in batches])
    return Batch(columns, [content for batch in batches for content in batch.contents])


def implausible_resolution(stated: str) -> InputError:
    """Return the error for a resolution that no fingerprint sensor has."""
    return InputError(
        f"its resolution, {stated}, is implausible for a fingerprint; "
        "give the true one with --dpi (dpi=), usually 500"
    )
