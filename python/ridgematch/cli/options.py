"""Options that several commands share.

All are imported for `--help`, so they reach the library only when they are used.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import ridgematch as rm

from ..base.errors import InputError
from ..base.output import check_writable
from ..extraction import DEFAULT_EXTRACTOR
from ..tables.writing import write_csv
from .printing import note, print_table

if TYPE_CHECKING:
    from ..benchmark.entrants import Entrant
    from ..benchmark.sources import Source
    from ..formats.reading import Reading
    from ..scores.matrix import Matrix


def fraction(rate: str | float) -> float:
    """Read a rate or a share, as 0.001 or 0.1%."""
    try:
        # An exponent, not a division, so that 0.07% is exactly the float 0.0007.
        return float(str(rate).replace(" ", "").replace("%", "e-2"))
    except ValueError:
        raise InputError(f"a rate is written as 0.001 or 0.1%, not {rate!r}") from None


def count_of(k: str | None, method: str) -> Any:
    """Check `--method`, and return the value of `-k`."""
    count = k if k is None else int(k) if k.isdecimal() else k.lower()
    rm.selection.users.check_choice(1 if count is None else count, method)
    return count


rate_option = partial(Option, parser=fraction, metavar="0.05|5%")

MATCHERS = (
    "ours (the default), classic, bozorth3[:PATH], program:COMMAND, python:MODULE_OR_FILE:NAME, "
    "vectors[:METRIC] (for a file of feature vectors), eigenfaces or eigenfaces-lighting. It may "
    "start with NAME=, and with distance:, similarity:, symmetric: or paths: (a Python matcher "
    "gets files, not templates)."
)

Sources = Annotated[list[str], Argument(help="Templates or images: files, folders or globs.")]
Prints = Annotated[str, Argument(help="A file, folder or quoted glob.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", "--force", help="Replace an output that exists.")]
Threads = Annotated[int | None, Option(min=1, help="Threads to use. Default: all cores.")]
Seed = Annotated[int, Option(min=0, help="Seed of the random choices.")]
Matcher = Annotated[str | None, Option("--matcher", help=f"One of: {MATCHERS}")]
Classic = Annotated[bool, Option("--classic", help="Use the 1997 recurrence, as a baseline.")]
Method = Annotated[str, Option(help="auto, dend, mdist, kmedoids or random.")]
Fusion = Annotated[str, Option(help="How distances to a user's templates combine: mean or min.")]
Whiten = Annotated[bool, Option("--whiten", help="Whiten the eigenfaces, for varied lighting.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Kind = Annotated[
    Literal["distance", "similarity"] | None,
    Option(help="Whether low or high scores mean alike. Default: told from the scores."),
]
Labels = Annotated[
    str | None,
    Option(
        help="Where finger labels come from: 'name', 'folder', a file, or a regular expression. "
        "Default: those stored, or a guess from the names that is checked."
    ),
]


@dataclass(frozen=True)
class Extracting:
    """How images are read."""

    dpi: Annotated[float | None, Option(help="Resolution, overriding what the files say.")] = None
    extractor: Annotated[
        str, Option(help="For images: leader, the lighter mindtct, or python:MODULE_OR_FILE:NAME.")
    ] = DEFAULT_EXTRACTOR
    threads: Threads = None


@dataclass(frozen=True)
class Files(Extracting):
    """How templates and images are read."""

    format: Annotated[str | None, Option(help="Format of the input. Default: by content.")] = None

    def reading(self) -> "Reading":
        """Check the options."""
        extractor: rm.Extractor | str = self.extractor
        if self.extractor.startswith("python:"):
            from ..benchmark.users_code import guarded_extractor

            extractor = guarded_extractor(self.extractor.removeprefix("python:"))
        return rm.datasets.loading.reading_of(self.format, self.dpi, extractor, self.threads)

    def load(
        self, source: str | list[str], labels: Any = False, *, max_image_count: int | None = None
    ) -> "rm.TemplateSet":
        """Load templates. Unless `labels` is given, even as None, none are guessed."""
        reading = replace(self.reading(), max_image_count=max_image_count)
        return rm.datasets.loading.labelled_set(source, reading, labels)

    def source(self, paths: list[str], labels: Any = False, name: str = "") -> "Source":
        """Return a dataset that any matcher can be run on."""
        from ..benchmark.sources import Source

        return Source(name or paths[0], paths, self.reading(), labels)


@dataclass(frozen=True)
class Matching:
    """A job of one matcher on many pairs."""

    files: Files
    matcher: Matcher = None
    classic: Classic = False
    scheduler: Scheduler = None

    def sides(self, *paths: str | None, labels: Any = False) -> tuple[list[Any], dict[str, Any]]:
        """Return the dataset at each path, and the keywords of a call that matches them."""
        from ..benchmark.entrants import entrant_of

        if self.classic and self.matcher:
            raise InputError("give --classic or --matcher, not both")
        entrant = entrant_of(self.matcher or ("classic" if self.classic else "ours"), None)
        sides = [self.files.source([p], labels).dataset(entrant.form) for p in paths if p]
        matcher = entrant.matcher(sides[-1].samples if sides else None)
        return sides, {"matcher": matcher, "threads": self.files.threads}


@dataclass(frozen=True)
class Scoring:
    """One set against itself: a file of its scores, or its samples and a matcher."""

    files: Files
    labels: Labels = None
    kind: Kind = None
    matcher: Matcher = None

    def matrix(self, paths: list[str], entrant: "Entrant | None" = None) -> "Matrix":
        """Open the scores. An `entrant` takes the place of `--matcher`."""
        from ..benchmark.entrants import entrant_of
        from ..scores.entering import as_matrix
        from ..scores.polarity import warn_if_unlike

        source = self.files.source(paths, self.labels)
        if entrant is None and self.matcher is None and source.holds_scores():
            return as_matrix(paths[0], self.labels, kind=self.kind)
        matrix = (entrant or entrant_of(self.matcher or "ours", self.kind)).matrix(source)
        warn_if_unlike(matrix)
        return matrix

    def synthetic_matcher(self) -> "rm.Matcher":
        """Return the matcher for synthetic prints, which are in no file."""
        from ..benchmark.entrants import entrant_of

        return entrant_of(self.matcher or "ours", self.kind, "xyt").matcher(None)


@dataclass(frozen=True)
class Faces:
    """Eigenfaces as the matcher, learnt from all the images."""

    faces: Annotated[bool, Option("--faces", help="The images are faces: use eigenfaces.")] = False
    standardise: Annotated[bool, Option("--standardise", help="Standardise each face.")] = False
    whiten: Whiten = False
    cosine: Annotated[bool, Option("--cosine", help="Compare faces by cosine distance.")] = False

    def entrant(self) -> "Entrant | None":
        """Return the matcher, if any of these options asks for it."""
        from ..benchmark.entrants import Entrant

        metric: Any = "cosine" if self.cosine else "euclidean"
        options = {"standardise": self.standardise, "whiten": self.whiten, "metric": metric}
        learn = partial(rm.matchers.FaceMatcher, **options)
        return Entrant("eigenfaces", "faces", learn) if any(vars(self).values()) else None


@dataclass(frozen=True)
class CsvOutput:
    """Results that are printed, or written to a table. It is checked before the long work."""

    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the results to this .csv file.")
    ] = None
    overwrite: Overwrite = False
    json: Json = False

    def __post_init__(self) -> None:
        check_output(self.output, (".csv",), self.overwrite)

    def show(self, header: tuple[str, ...], rows: Iterable[tuple[Any, ...]]) -> None:
        """Write the rows, or else print them unless JSON is wanted. Each ends in a score."""
        if self.output is not None:
            write_csv(self.output, header, rows, overwrite=self.overwrite)
            note(f"wrote {self.output}")
        elif not self.json:
            print_table(header, ((*row[:-1], f"{row[-1]:.4f}") for row in rows))


def check_output(path: Path | None, suffixes: tuple[str, ...], overwrite: bool) -> None:
    """Refuse an output of another kind, or one that cannot be written."""
    if path is not None:
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: the name must end in {suffixes[0]}; --json prints JSON")
        check_writable(path, overwrite=overwrite)
