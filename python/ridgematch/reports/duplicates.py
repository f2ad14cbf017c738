"""A page on which to review suspected duplicates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.output import StrPath
from ..matchers import ElasticMatcher, Match, match
from ..matchers.samples import Dataset, Samples
from ..matrices import Duplicates
from ..matrices.index import samples_of
from ..plots.minutiae import marks
from ..templates.template_set import TemplateSet, as_set
from . import page

MOST_DRAWN = 500
"""A page draws up to this many pairs of prints, and says how many it leaves out."""
_DPI, _MARGIN = 500, 20


class _Drawing(NamedTuple):
    """Two aligned prints as SVG paths, in pixels at 500 dpi."""

    names: tuple[str, str]
    found: Match
    box: str
    strokes: list[tuple[str, str]]
    """The style and the path of each group of marks."""


def write_duplicates(
    found: Duplicates,
    templates: Samples,
    path: StrPath,
    *,
    against: Samples | None = None,
    matcher: ElasticMatcher | None = None,
    overwrite: bool = False,
) -> None:
    """Write one HTML page that draws the pairs aligned, the doubtful ones first.

    `templates`, `against` and `matcher` are those that `duplicates` was given. The page draws up
    to 500 pairs of prints.
    """
    if (against is None) != (found.registry_start == 0) and len(found):
        raise InputError("give against= exactly if duplicates was given it")
    first = _as_set(templates)
    second = first if against is None else _as_set(against)
    suspects: list[tuple[tuple[object, object], float, list[_Drawing]]] = []
    drawn = 0
    for place, prints in _doubtful_first(found):
        if (drawn := drawn + len(prints)) > MOST_DRAWN and suspects:
            break
        i, j = found.pairs[place].tolist()
        left, right = found.subjects or (first.names, second.names)
        drawings = [
            _drawing((first.names[a], second.names[b]), match(first[a], second[b], matcher))
            for a, b in prints
        ]
        suspects.append(((left[i], right[j]), float(found.distances[place]), drawings))
    page.write("duplicates.html", {"found": found, "suspects": suspects}, path, overwrite=overwrite)


def _as_set(samples: Samples) -> TemplateSet:
    return as_set(Dataset.of("", samples_of(samples)).samples)


def _doubtful_first(found: Duplicates) -> Iterator[tuple[int, list[list[int]]]]:
    """Yield the place of each pair, with the pairs of prints behind it."""
    for place in np.argsort(-found.distances, kind="stable")[: MOST_DRAWN + 1].tolist():
        if found.fingers is None:
            yield place, [found.pairs[place].tolist()]
        else:
            start, stop = np.searchsorted(found.fingers[:, 0], [place, place + 1])
            yield place, found.fingers[start:stop, 1:].tolist()


def _drawing(names: tuple[str, str], found: Match) -> _Drawing:
    strokes, places = [], []
    for side, template in enumerate((found.align(), found.b)):
        rows = np.rint(np.hstack(marks(template, _DPI))).astype(int)
        paired = np.isin(np.arange(len(rows)), found.pairs[:, side])
        for chosen, style in ((~paired, "unpaired"), (paired, "paired")):
            path = "".join(_mark(*mark, round_head=side == 0) for mark in rows[chosen].tolist())
            strokes.append((f"{('first', 'second')[side]} {style}", path))
        places.append(rows[:, :2])
    ends = np.hstack([own[chosen] for own, chosen in zip(places, found.pairs.T, strict=True)])
    strokes.append(("join", "".join(f"M{x} {y}L{u} {v}" for x, y, u, v in ends.tolist())))
    every = np.vstack(places) if len(found.a) + len(found.b) else np.zeros((1, 2), int)
    box = [*(every.min(axis=0) - _MARGIN), *(np.ptp(every, axis=0) + 2 * _MARGIN)]
    return _Drawing(names, found, " ".join(map(str, box)), strokes)


def _mark(x: int, y: int, tip_x: int, tip_y: int, *, round_head: bool) -> str:
    """Return a tail and a head. The heads differ in shape, for those who see no colour."""
    head = "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0" if round_head else "m-4-4h8v8h-8z"
    return f"M{tip_x} {tip_y}L{x} {y}{head}"
