"""Many templates in a few flat arrays."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from ..base.checks import refuse_lone_flag
from ..base.errors import InputError, warn
from .identities import Identities, joined, one_each, warn_if_unshared
from .records import Records
from .template import MATCHED_MINUTIAE, MIN_MINUTIAE, Template

if TYPE_CHECKING:
    from .._core import PreparedSet

_Several = slice | Sequence[int] | Sequence[str] | NDArray[np.integer | np.bool]
_NAMES_SHOWN = 3


class _NoSuchName(KeyError, IndexError):
    """A set is looked into both as a mapping and as a sequence."""


class Columns(NamedTuple):
    """A set's contiguous arrays. Template i is `records[offsets[i]:offsets[i + 1]]`."""

    records: Records
    offsets: NDArray[np.int64]
    dpi: NDArray[np.uint16]
    sizes: NDArray[np.uint16]
    """One (width, height) row a template, in pixels; zeros where unknown."""


class TemplateSet(Sequence[Template]):
    """A sequence of templates, each with a name and, optionally, whose finger it is.

    An integer or a name gives a `Template`. A slice, a list of indices or of names, or a boolean
    mask gives a `TemplateSet`. `+` joins two sets, in which equal labels are one finger.

    Args:
        templates: The templates, or a set, whose other values are then the defaults.
        labels: The finger of each.
        names: Default: "0", "1", and so on.
        subjects: The person of each.
        positions: ISO's code of each finger: 1 to 5 from the right thumb, 6 to 10 from the left,
            and 0 if unknown.
    """

    columns: Columns
    labels: list[Hashable] | None
    subjects: list[Hashable] | None
    positions: list[int] | None
    label_rule: str
    """Where the labels come from. Without labels: why a guess at them was refused, if one was."""
    extractor: str
    """The name of the extractor, if `load` made the templates from images; packed files keep it."""

    def __init__(
        self,
        templates: Iterable[Template],
        labels: Iterable[Hashable] | None = None,
        names: Iterable[str] | None = None,
        *,
        subjects: Iterable[Hashable] | None = None,
        positions: Iterable[int] | None = None,
    ) -> None:
        if isinstance(templates, TemplateSet):
            columns, known = templates.columns, templates.identities
        else:
            columns, known = _columns_of(list(templates)), Identities()
        given = {"names": names, "labels": labels, "subjects": subjects, "positions": positions}
        self._hold(columns, known.updated(len(columns.dpi), **given))

    @classmethod
    def from_columns(cls, columns: Columns, identities: Identities | None = None) -> Self:
        """Wrap arrays and lists that have been checked already, without copying them."""
        templates = cls.__new__(cls)
        templates._hold(columns, identities or Identities())
        return templates

    def _hold(self, columns: Columns, identities: Identities) -> None:
        self.columns = columns
        names, self.labels, self.subjects, self.positions, self.label_rule, self.extractor = (
            identities
        )
        self._names = _numbers(len(self)) if names is None else names

    @property
    def names(self) -> list[str]:
        """The name of each template. It may be assigned."""
        return self._names

    @names.setter
    def names(self, names: list[str]) -> None:
        self._names = one_each("names", names, len(self))
        vars(self).pop("_places", None)

    @property
    def identities(self) -> Identities:
        """The names, labels, subjects and positions together."""
        return Identities(
            self.names, self.labels, self.subjects, self.positions, self.label_rule, self.extractor
        )

    @property
    def counts(self) -> NDArray[np.int64]:
        """The number of minutiae in each template."""
        return np.diff(self.columns.offsets)

    def numbered_from(self, start: int) -> "TemplateSet":
        """Return the set, with its names counting from `start` if they are the default ones."""
        if self.names != _numbers(len(self)):
            return self
        return TemplateSet(self, names=map(str, range(start, start + len(self))))

    def for_matcher(self, matcher: object) -> "Columns | PreparedSet":
        """Return the form of these templates that the Rust engine of `matcher` reads fastest."""
        return self.columns

    def too_small(self) -> NDArray[np.intp]:
        """Return the indices of templates with too few minutiae (under 4) to match anything."""
        return np.flatnonzero(self.counts < MIN_MINUTIAE)

    def warn_of_too_small(self) -> None:
        """Name the templates that `too_small` lists, if there are any."""
        self._warn_of(self.too_small(), "have too few minutiae to match anything")

    def too_large(self) -> NDArray[np.intp]:
        """Return the indices of templates that are cut to their best 128 minutiae in matching."""
        return np.flatnonzero(self.counts > MATCHED_MINUTIAE)

    def warn_of_too_large(self) -> None:
        """Name the templates that `too_large` lists, if there are any."""
        most = MATCHED_MINUTIAE
        self._warn_of(self.too_large(), f"have over {most} minutiae; the best {most} are matched")

    def _warn_of(self, chosen: NDArray[np.intp], fault: str) -> None:
        if len(chosen):
            names = ", ".join(str(self.names[at]) for at in chosen[:_NAMES_SHOWN].tolist())
            more = ", ..." * (len(chosen) > _NAMES_SHOWN)
            warn(f"{len(chosen):,} of {len(self):,} templates {fault}: {names}{more}")

    def __len__(self) -> int:
        return len(self.columns.dpi)

    def __contains__(self, item: object) -> bool:
        return item in self._places if isinstance(item, str) else super().__contains__(item)

    def __add__(self, more: Template | Iterable[Template]) -> "TemplateSet":
        parts = self, as_set(more)
        identities = joined([part.identities for part in parts])
        if all(part.names == _numbers(len(part)) for part in parts):
            identities = identities._replace(names=None)
        warn_if_unshared(self.identities, parts[1].identities)
        columns = joined_columns([part.columns for part in parts])
        return TemplateSet.from_columns(columns, identities)

    @overload
    def __getitem__(self, index: int | np.integer | str) -> Template: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, index: _Several) -> "TemplateSet": ...
    def __getitem__(self, index: int | np.integer | str | _Several) -> "Template | TemplateSet":
        refuse_lone_flag(index)
        if isinstance(index, str):
            index = self._place(index)
        if isinstance(index, int | np.integer):
            return self._template(range(len(self))[index])
        if isinstance(index, slice):
            return self._subset(np.arange(*index.indices(len(self))))
        chosen = np.asarray(index)
        if chosen.dtype.kind == "U":
            chosen = np.array([self._place(name) for name in chosen.tolist()], np.intp)
        if chosen.dtype == np.bool:
            return self._subset(np.arange(len(self))[chosen])
        if chosen.size and (chosen.ndim != 1 or chosen.dtype.kind not in "iu"):
            raise IndexError("a set takes an integer, a name, a list of either, a slice or a mask")
        positions = chosen.astype(np.intp)
        if ((positions < -len(self)) | (positions >= len(self))).any():
            raise IndexError(f"an index is outside the {len(self):,} templates")
        return self._subset(positions % max(1, len(self)))

    @cached_property
    def _places(self) -> dict[str, int | None]:
        places: dict[str, int | None] = {}
        for at, name in enumerate(self.names):
            places[name] = None if name in places else at
        return places

    def _place(self, name: str) -> int:
        if (place := self._places.get(name)) is None:
            raise _NoSuchName(
                f"{'several templates are' if name in self else 'none is'} named {name}"
            )
        return place

    def _template(self, position: int) -> Template:
        records, offsets, dpi, sizes = self.columns
        width, height = sizes[position].tolist()
        return Template.from_records(
            records[offsets[position] : offsets[position + 1]],
            int(dpi[position]),
            (width, height) if width else None,
        )

    def _subset(self, positions: NDArray[np.intp]) -> "TemplateSet":
        records, offsets, dpi, sizes = self.columns
        starts = offsets[positions]
        counts = offsets[positions + 1] - starts
        packed = offsets_of(counts)
        if len(positions) and (np.diff(positions) == 1).all():
            records = records[starts[0] : starts[0] + packed[-1]]
        else:
            records = records[np.repeat(starts - packed[:-1], counts) + np.arange(packed[-1])]
        columns = Columns(records, packed, dpi[positions], sizes[positions])
        return TemplateSet.from_columns(columns, self.identities.take(positions.tolist()))

    def __repr__(self) -> str:
        fingers = "" if self.labels is None else f" of {len(set(self.labels)):,} fingers"
        return f"<{type(self).__name__}: {len(self):,} templates{fingers}>"


def as_set(templates: Template | Iterable[Template]) -> TemplateSet:
    """Return a set as it is, and make one from a template or from any iterable of them."""
    if isinstance(templates, TemplateSet):
        return templates
    if isinstance(templates, str | bytes | PathLike):
        raise InputError(f"{templates!r} is not templates; read files with ridgematch.load")
    return TemplateSet([templates] if isinstance(templates, Template) else templates)


def offsets_of(counts: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int64]:
    """Return `Columns.offsets` for templates with these numbers of minutiae."""
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    offsets[1:] = np.cumsum(counts)
    return offsets


def joined_columns(parts: Sequence[Columns]) -> Columns:
    """Put the arrays of several sets end to end. Those of a single one are not copied."""
    if len(parts) == 1:
        return parts[0]
    records, offsets, dpi, sizes = zip(*parts, strict=True)
    counts = np.concatenate([np.diff(own) for own in offsets])
    return Columns(
        np.concatenate(records), offsets_of(counts), np.concatenate(dpi), np.concatenate(sizes)
    )


def _columns_of(templates: Sequence[Template]) -> Columns:
    for position, template in enumerate(templates):
        if not isinstance(template, Template):
            raise InputError(
                f"item {position} is a {type(template).__name__}, not a Template; "
                "read files with ridgematch.load"
            )
    return Columns(
        np.concatenate([np.empty(0, np.uint64), *(template.records for template in templates)]),
        offsets_of([len(template) for template in templates]),
        np.array([template.dpi for template in templates], dtype=np.uint16),
        np.array([template.size or (0, 0) for template in templates], np.uint16).reshape(-1, 2),
    )


def _numbers(count: int) -> list[str]:
    return list(map(str, range(count)))
