"""What `--matcher` names, and the scores that it gives for some files."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from ..base.errors import InputError, naming, warn
from ..evaluation.runs import Plan, Stopwatch, matrix_of
from ..matchers.adapters import FunctionMatcher, VectorMatcher
from ..matchers.elastic import ElasticMatcher
from ..matchers.faces import FaceMatcher
from ..matchers.program import ProgramMatcher
from ..matchers.protocol import Matcher, ScoreKind
from ..matchers.samples import Samples
from ..scores.entering import as_matrix, as_scores, of_samples
from ..scores.files import read_scores
from ..scores.matrix import Matrix
from ..scores.order import doubt_of_order
from .sources import Form, Source
from .users_code import guarded_call, guarded_matcher, object_in

_SPEC = re.compile(
    r"(?:(?![^=]* --?\w)([^=:/\\{\s][^=:/\\{]*)=)?"  # A name, but not `tool --option=`.
    r"((?:(?:distance|similarity|symmetric|paths):)*)(.*)",
    re.DOTALL,
)
_SCORE_SUFFIXES = (".npy", ".zarr", ".csv", ".tsv", ".txt", ".gz")


@dataclass
class Entrant:
    """A matcher as named on the command line."""

    name: str
    form: Form
    make: Callable[[Samples], Matcher] | None = None
    """Gives the matcher, which may learn from the samples. None for a file of scores."""
    kind: ScoreKind | None = "distance"
    """None until the polarity is stated, or told from the scores."""
    score_file: str = ""

    def matcher(self, samples: Samples) -> Matcher:
        """Return the matcher for a job that has no labels to tell its polarity by."""
        if self.make is None:
            raise InputError(f"{self.name}: scores from a file go with benchmark, and no other job")
        if self.kind is None:
            raise InputError(f"{self.name}: put distance: or similarity: before the matcher")
        return self.make(samples)

    def matrix(
        self,
        source: Source,
        watch: Stopwatch | None = None,
        plan: Plan | None = None,
        gallery: Source | None = None,
        teacher: Source | None = None,
    ) -> Matrix:
        """Return the scores of a dataset against a gallery or itself. `watch` times preparing.

        A matcher that learns does so from `teacher`, or else from the columns' samples.
        """
        dataset = source.dataset(self.form)
        enrolled = gallery.dataset(self.form) if gallery else None
        if self.make is None:
            if gallery is not None:
                raise InputError(
                    f"{self.name}: for a file of probes against a gallery, use ridgematch evaluate"
                )
            matrix = self._recorded(source)
        else:
            matcher = self.make((teacher or gallery or source).dataset(self.form).samples)
            with naming(f"{self.name} on {dataset.name}"), watch or Stopwatch():
                matrix = matrix_of(dataset, matcher, source.reading.threads, enrolled, plan)
        if self.make is not None or (self.kind and matrix.in_memory):
            matrix = matrix.replaced(kind=self.kind)
        with naming(self.name):
            matrix = as_matrix(matrix) if gallery is None else cast(Matrix, as_scores(matrix))
        self.kind = matrix.kind
        return matrix

    def _recorded(self, source: Source) -> Matrix:
        dataset = source.files
        path, count = self.score_file.replace("{dataset}", dataset.name), len(dataset.samples)
        scores, samples = read_scores(path), dataset.identities(count)
        with naming(path):
            matrix = of_samples(scores, samples, count)
            if isinstance(scores, Matrix) and scores.rows.names is None and samples.names:
                stated, order = matrix.replaced(kind=self.kind), "natural order (2 before 10)"
                if doubt := doubt_of_order(stated, [samples.names], order, source.our_scores):
                    warn(f"{path}: {doubt}")
        return matrix


def entrant_of(
    spec: str, kind: ScoreKind | None, program_format: str = "original", processes: int = 1
) -> Entrant:
    """Parse `[NAME=][distance:|similarity:][symmetric:][paths:]MATCHER`."""
    parsed = _SPEC.fullmatch(spec)
    assert parsed is not None
    name, traits, named = parsed.groups()
    if "distance" in traits or "similarity" in traits:
        kind = "distance" if "distance" in traits else "similarity"
    symmetric = "symmetric" in traits
    form: Form = "files" if "paths" in traits else "templates"
    matcher: Matcher
    with naming(f"--matcher {spec}"):
        scheme, rest = _scheme_of(named)
        if form == "files" and scheme not in ("python", "program"):
            raise InputError("paths: goes with a Python matcher")
        if scheme == "scores":
            return Entrant(
                name or Path(rest).name.replace("{dataset}", "*"), "files", None, kind, rest
            )
        if scheme.startswith("eigenfaces"):
            learn = partial(FaceMatcher.for_lighting, varied=scheme.endswith("lighting"))
            return Entrant(name or scheme, "faces", learn)
        if scheme == "python":
            matcher, kind = _python(rest, kind, symmetric, processes)
        elif scheme == "vectors":
            matcher, form, kind = VectorMatcher(rest or "euclidean"), "vectors", "distance"
        elif scheme == "program":
            form = "files" if program_format == "original" else "templates"
            written = "xyt" if form == "files" else program_format
            matcher = ProgramMatcher(rest, kind or "distance", symmetric=symmetric, format=written)
        elif scheme == "bozorth3":
            matcher, kind = (
                ProgramMatcher.bozorth3(rest or scheme, symmetric=symmetric),
                "similarity",
            )
        else:
            matcher, kind = ElasticMatcher(recurrence_1997=scheme == "classic"), "distance"
    return Entrant(name or matcher.name, form, lambda _: matcher, kind)


def _scheme_of(matcher: str) -> tuple[str, str]:
    scheme, colon, rest = matcher.partition(":")
    if colon and scheme in ("bozorth3", "program", "python", "scores", "vectors"):
        return scheme, rest
    if matcher in ("ours", "classic", "vectors", "eigenfaces", "eigenfaces-lighting"):
        return matcher, ""
    if Path(matcher).stem == "bozorth3" and Path(matcher).suffix in ("", ".exe"):
        return "bozorth3", matcher
    if re.fullmatch(r"(.+\.py|[\w.]+):\w+|\S+\.py", matcher) and not shutil.which(matcher):
        return "python", matcher
    if Path(matcher).suffix.lower() in _SCORE_SUFFIXES and "{probe}" not in matcher:
        return "scores", matcher
    if re.fullmatch(r"[\w-]*", matcher) and not Path(matcher).is_file():
        raise InputError(
            "choose ours, classic, bozorth3[:PATH], program:COMMAND, python:MODULE_OR_FILE:NAME, "
            "scores:FILE, vectors[:METRIC], eigenfaces or eigenfaces-lighting"
        )
    return "program", matcher


def _python(
    target: str, kind: ScoreKind | None, symmetric: bool, processes: int
) -> tuple[Matcher, ScoreKind | None]:
    module, _, attribute = target.rpartition(":")
    if not module:
        raise InputError("name a module or file and an object in it, as python:mine.py:score")
    found = object_in(module, attribute)
    if isinstance(found, Matcher) or not callable(found):
        matcher = guarded_matcher(module, found)
        if processes > 1:
            warn(f"--processes is for functions, so {matcher.name} runs in one")
        return matcher, matcher.kind
    function = FunctionMatcher(
        found, kind or "distance", symmetric=symmetric, name=attribute, processes=processes
    )
    if processes > 1:
        # The guard must travel with the function to where it runs.
        function.function = partial(guarded_call, module, found)
    return guarded_matcher(module, function), kind
