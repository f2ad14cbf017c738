"""The options that `search` and `duplicates` share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import ridgematch as rm

from . import options

if TYPE_CHECKING:
    from ..templates.identities import Identities


@dataclass(frozen=True)
class Searching:
    """A search of prints or of people, exhaustive or through an index."""

    job: options.Matching
    by: Annotated[
        Literal["print", "subject"], Option(help="Compare prints, or people on their like fingers.")
    ] = "print"
    labels: Annotated[
        str | None,
        Option(help="For --by subject: a file or a regular expression that gives the subjects."),
    ] = None
    index: Annotated[
        bool,
        Option(
            "--index",
            help="Compare only what an index puts forward: NAME.rmi beside the prints, if "
            "ridgematch index has made it, or else a new one. An .rmi file may also be the prints.",
        ),
    ] = False
    effort: Annotated[
        float | None, Option(help="With an index: how many times the usual candidates to compare.")
    ] = None

    def sides(self, *paths: str) -> tuple[list[Any], dict[str, Any]]:
        """Return the prints at each path, the last of which is searched, and keywords."""
        from ..matrices.index import samples_of
        from ..matrices.index_file import beside, is_index
        from ..matrices.index_source import make_stale_index_error

        if self.labels is not None and self.by != "subject":
            raise rm.InputError("--labels is for --by subject")
        indexed = is_index(paths[-1])
        if self.effort is not None and not (self.index or indexed):
            raise rm.InputError("--effort is for an index; add --index")
        labels = self.labels if self.by == "subject" else False
        loaded, how = self.job.sides(*(p for p in paths if not is_index(p)), labels=labels)
        rest, matcher = iter(loaded), how["matcher"]
        sides: list[Any] = [
            rm.Index.open(path, matcher=matcher) if is_index(path) else next(rest) for path in paths
        ]
        sides[:-1] = map(samples_of, sides[:-1])
        index: bool | rm.Index = self.index
        if self.index and not indexed and (saved := beside(paths[-1])).is_file():
            index = rm.Index.open(saved, matcher=matcher)
            if not index.holds(sides[-1].samples):
                raise make_stale_index_error(saved, paths[-1])
        effort = 1.0 if self.effort is None else self.effort
        return sides, how | {"by": self.by, "index": index, "effort": effort}

    def names(self, side: Any) -> list[Any]:
        """Return what to call each print of a side: its name, or its subject."""
        from ..matchers.samples import Dataset

        known: Identities = side.more if isinstance(side, Dataset) else side.identities
        if self.by == "subject":
            return known.subjects or []
        return list((side.names if isinstance(side, Dataset) else known.names) or [])
