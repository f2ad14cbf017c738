"""An index, which chooses the few templates that are worth comparing with a probe."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np

from ..base.errors import InputError
from ..base.memory import require_memory
from ..base.output import StrPath
from ..base.progress import progress_bar
from ..matchers.adapters import as_matcher
from ..matchers.protocol import Matcher
from ..matchers.samples import Dataset, Samples
from ..templates.identities import Identities, joined, warn_if_unshared
from ..templates.template import Template
from ..templates.template_set import Columns, TemplateSet, as_set, joined_columns
from .index_file import SavedIndex, write_index
from .index_source import IndexSource, check_index_is_current
from .segments import SEGMENT, Segment, build

_BYTES_A_TEMPLATE = 2600
# A segment is built again with the new templates unless it is this many times larger. So there
# are few segments, and adding one template at a time stays cheap.
_LEFT_ALONE = 4


class Index:
    """Templates with an index of their minutia triangles, at under 3 KB for 50 minutiae.

    Give it to `search` as the gallery, or to `duplicates` as `against`. It only chooses candidates:
    every distance is the matcher's own. Results do not depend on how it was grown.

    Args:
        templates: The first templates, if any.
        threads: For building. By default, all cores.
        matcher: An `ElasticMatcher`, if not the default one.
    """

    def __init__(
        self,
        templates: Template | Iterable[Template] = (),
        threads: int | None = None,
        *,
        matcher: Matcher | None = None,
    ) -> None:
        self.matcher = as_matcher(matcher)
        _ = self.matcher.engine  # Any other matcher is refused here.
        self._segments: list[Segment] | SavedIndex = []
        self._identities = [Identities([])]
        self._count = 0
        self.sources: list[IndexSource] = []
        self._templates: TemplateSet | None = None
        self.add(templates, threads)

    @classmethod
    def open(cls, path: StrPath, *, matcher: Matcher | None = None) -> Self:
        """Open a saved index. A large one is read, and checked, when it is first used.

        Raises:
            InputError: The file is damaged, was made for a matcher with other parameters, or is
                stale: the templates that it was built from, or is named after, have changed.
        """
        index, saved = cls(matcher=matcher), SavedIndex(Path(path))
        if saved.matcher != repr(index.matcher):
            raise InputError(
                f"{path}: was made for {saved.matcher}, not {index.matcher!r}; build it again"
            )
        index._segments = saved.segments() if saved.small else saved
        index._identities, index._count = [saved.identities], len(saved.identities.names or ())
        index.sources = [IndexSource.from_manifest(item, path) for item in saved.sources]
        check_index_is_current(Path(path), index.sources, index._equals_set)
        return index

    def add(self, more: Template | Iterable[Template], threads: int | None = None) -> None:
        """Index more templates, which take the next places. Unnamed ones are named by place."""
        new = self.matcher.prepare(as_set(more))
        if not len(new):
            return
        require_memory(
            len(new) * _BYTES_A_TEMPLATE,
            f"an index of {len(new):,} templates",
            "duplicates with index=True (--index) needs no whole index, also with against=",
        )
        segments, done = list(self.segments), 0
        with progress_bar("Indexing", len(new)) as advance:
            while done < len(new):
                size = min(len(new) - done, SEGMENT - (self._count + done) % SEGMENT)
                parts = [new[done : done + size].columns]
                done += size
                _merge_tail(segments, parts, full=(self._count + done) % SEGMENT == 0)
                segments.append(build(joined_columns(parts), self.matcher, threads))
                advance(size)
        warn_if_unshared(self._identities[-1], new.identities)
        self._identities.append(new.numbered_from(self._count).identities)
        self._segments, self._templates = segments, None if self._count else new
        self._count += len(new)
        self.sources = []

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the index, with its templates, to one file. Its usual suffix is `.rmi`."""
        sources = [source.to_manifest(path) for source in self.sources]
        write_index(path, self.segments, self.identities, repr(self.matcher), sources, overwrite)

    def holds(self, templates: TemplateSet) -> bool:
        """Tell whether these are exactly its minutiae, in the same order."""
        if len(templates) != len(self):
            return False
        start = 0
        for segment in self.segments:
            given = templates[start : start + segment.size].columns
            if not all(np.array_equal(given[at], segment.columns[at]) for at in range(3)):
                return False
            start += segment.size
        return True

    def _equals_set(self, templates: TemplateSet) -> bool:
        return templates.names == self.identities.names and self.holds(templates)

    @property
    def templates(self) -> TemplateSet:
        """The templates, in the order of their places."""
        if self._templates is None:
            parts = [segment.columns for segment in self.segments] or [TemplateSet([]).columns]
            columns = joined_columns(parts)
            self._templates = TemplateSet.from_columns(columns, self.identities)
        return self._templates

    @property
    def identities(self) -> Identities:
        """Their names, labels, subjects and positions."""
        self._identities = [joined(self._identities)]
        return self._identities[0]

    @property
    def segments(self) -> list[Segment]:
        """The arrays that hold it, in runs of up to 32,768 templates."""
        if isinstance(self._segments, SavedIndex):
            self._segments = self._segments.segments()
        return self._segments

    @property
    def nbytes(self) -> int:
        """The memory that it takes with its templates, in bytes."""
        return sum(array.nbytes for own in self.segments for array in (*own.columns, *own[1:]))

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<Index: {len(self):,} templates>"


def _merge_tail(segments: list[Segment], parts: list[Columns], *, full: bool) -> None:
    """Move the templates of the last segments to the front of `parts`, where that pays."""
    while segments and segments[-1].size < SEGMENT:
        if not full and segments[-1].size > _LEFT_ALONE * sum(len(part.dpi) for part in parts):
            return
        parts.insert(0, segments.pop().columns)


def samples_of(side: Samples) -> Samples:
    """Return the templates of an `Index`, and anything else as it is."""
    return side.templates if isinstance(side, Index) else side


def resolved(
    samples: Samples, index: bool | Index, matcher: Matcher | None
) -> tuple[Index | None, Matcher | None]:
    """Return the `Index` that was given as the samples or beside them, if any, and the matcher."""
    if not isinstance(index, bool | np.bool | Index):
        raise InputError(f"index must be True, False or an Index, not {index!r}; see Index.open")
    given = samples if isinstance(samples, Index) else index
    if not isinstance(given, Index):
        return None, matcher
    if matcher is not None and as_matcher(matcher) != given.matcher:
        raise InputError(f"the index was made for another matcher: {given.matcher!r}")
    if given is not samples and not given.holds(as_set(Dataset.of("", samples).samples)):
        raise InputError("the index was made from other templates; build it again")
    return given, given.matcher
