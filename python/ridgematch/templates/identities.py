"""Who some samples are: each one's name, finger, subject and finger position."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from ..base.errors import InputError, warn

POSITIONS = range(11)
"""ISO's codes: 0 is unknown, 1 to 5 the right thumb to little finger, and 6 to 10 the left."""

_LISTS = ("names", "labels", "subjects", "positions")


class Identities(NamedTuple):
    """Lists with an item for each sample, or None for what is unknown."""

    names: list[str] | None = None
    labels: list[Hashable] | None = None
    """The finger: two samples are a genuine pair if their labels are equal."""
    subjects: list[Hashable] | None = None
    positions: list[int] | None = None
    rule: str = ""
    """Where the labels come from. Without labels: why a guess at them was refused, if one was."""
    extractor: str = ""
    """What made the templates from images, if that is known."""

    def updated(self, count: int, **given: Iterable[Any] | None) -> Self:
        """Replace the lists that are given, each of which must have `count` items."""
        lists: dict[str, Any] = {
            what: one_each(what, items, count) for what, items in given.items() if items is not None
        }
        if "positions" in lists:
            lists["positions"] = list(map(_position, lists["positions"]))
        return self._replace(**lists, rule="as given" if "labels" in lists else self.rule)

    def take(self, indices: Sequence[int]) -> Self:
        """Return those of some samples."""
        lists: list[Any] = [own and [own[at] for at in indices] for own in self[: len(_LISTS)]]
        return self._replace(**dict(zip(_LISTS, lists, strict=True)))

    def required_labels(self) -> list[Hashable]:
        """Return the labels, or refuse and say why there are none."""
        if self.labels is None:
            cause = self.rule or "no labels were given, and no names such as 101_1 show them"
            raise InputError(
                f"cannot tell which samples are of the same finger: {cause}. This needs labels "
                "(--labels, labels=): 'name', 'folder', a label file or a regular expression"
            )
        return self.labels

    def described(self) -> str:
        """Say how many fingers there are, and by what rule."""
        fingers = len(set(self.required_labels()))
        return f"{fingers:,} finger{'s' * (fingers != 1)}, labelled {self.rule}"

    def stored(self) -> dict[str, Any]:
        """Return what files keep, for JSON with `plain` as its default."""
        lists = zip(_LISTS, self, strict=False)
        kept = {what: own for what, own in lists if own is not None or what in _LISTS[:2]}
        kept |= {"extractor": self.extractor} if self.extractor else {}
        return kept | ({"refused": self.rule} if self.labels is None and self.rule else {})

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Undo `stored` and JSON, which writes tuples as lists."""
        names, labels, subjects, positions = map(stored.get, _LISTS)
        labels, subjects = (
            list(map(_hashable, own)) if own and list in set(map(type, own)) else own
            for own in (labels, subjects)
        )
        rule = stored.get("refused", "") if labels is None else "as stored"
        return cls(names, labels, subjects, positions, rule, stored.get("extractor", ""))


def joined(parts: Sequence[Identities]) -> Identities:
    """Put named samples end to end. Labels and subjects are kept if every part has them."""
    if len(parts) == 1:
        return parts[0]
    filled = [part for part in parts if part.names] or parts
    lists: list[Any] = [
        None if None in own else list(chain.from_iterable(own))
        for own in zip(*(part[:3] for part in filled), strict=True)
    ]
    positions = None
    if any(part.positions for part in filled):
        positions = [at for part in filled for at in part.positions or [0] * len(part.names or ())]
    rule = " and ".join(dict.fromkeys(part.rule for part in filled)) if lists[1] else ""
    extractor = " and ".join(dict.fromkeys(part.extractor for part in filled if part.extractor))
    return Identities._make([*lists, positions, rule, extractor])


def unshared(parts: Sequence[Identities]) -> list[str]:
    """Name the lists that `joined` drops because only some of the parts have them."""
    return [
        what
        for what in ("labels", "subjects")
        if len({getattr(part, what) is None for part in parts if part.names}) > 1
    ]


def warn_if_unshared(first: Identities, second: Identities) -> None:
    """Say what `joined` will drop, because only one of two sets has it."""
    for what in unshared([first, second]):
        warn(f"only one of the two sets has {what}, so the joined set has none")


def plain(label: object) -> object:
    """Return what JSON keeps of a label that is not text, a number or a tuple."""
    return label.item() if isinstance(label, np.generic) else str(label)


def one_each(what: str, values: Iterable[Any], count: int) -> list[Any]:
    """Return a list that must have an item for each of `count` samples."""
    if not isinstance(values, Iterable):
        raise InputError(f"{what} must be a flat list with an item for each sample, not {values!r}")
    items: list[Any] = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if len(items) != count:
        raise InputError(f"{len(items):,} {what} for {count:,} samples")
    return items


def _position(code: object) -> int:
    if code is not None and not (isinstance(code, Integral) and int(code) in POSITIONS):
        raise InputError(f"a finger position is ISO's code, from 0 (unknown) to 10, not {code!r}")
    return int(code or 0)


def _hashable(label: Any) -> Hashable:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label
