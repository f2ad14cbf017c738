"""Files as a dataset, in each of the forms that matchers need."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError, naming
from ..base.inputs import register_input
from ..datasets import loading
from ..formats import minutiae_csv, sources
from ..formats.reading import Reading
from ..formats.registry import HEAD_BYTES
from ..labels.fingers import Fingers
from ..labels.rules import announce
from ..matchers.adapters import VectorMatcher
from ..matchers.faces import load_faces
from ..matchers.samples import Dataset
from ..scores.files import read_vectors
from ..scores.labelling import labelled
from ..scores.lazy import LazyMatrix
from ..scores.matrix import Matrix
from ..tables import text
from ..tables.layout import header_in
from ..templates.identities import Identities
from ..templates.template_set import TemplateSet

Form = Literal["templates", "files", "faces", "vectors"]


class Source:
    """One dataset, read at most once in each form. With `labels` False it gets none."""

    def __init__(
        self, name: str, paths: Sequence[str], reading: Reading, labels: str | Literal[False] | None
    ) -> None:
        self.name, self.paths, self.reading, self.labels = name, list(paths), reading, labels

    def dataset(self, form: Form) -> Dataset:
        """Return the samples in one form."""
        dataset: Dataset = getattr(self, form)
        return dataset

    def holds_scores(self) -> bool:
        """Tell whether it is one store or score file, and not samples."""
        path = Path(self.paths[0])
        if len(self.paths) > 1 or self.reading.format is not None:
            return False
        if path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt"):
            with path.open("rb") as stream:
                return not header_in(text.preview(stream.read(HEAD_BYTES)), minutiae_csv.HEADER)
        return path.suffix.lower() in (".npy", ".gz", ".zarr") or (path / "zarr.json").is_file()

    def our_scores(self) -> Matrix | None:
        """Return our matcher's matrix of `files`, if that needs no more images to be extracted."""
        minutiae = sources.TEMPLATE_SUFFIXES - {
            *sources.IMAGE_SUFFIXES,
            *sources.CONTAINER_SUFFIXES,
        }
        suffixes = (Path(file).suffix.lower() for file in self.files.samples)
        if "templates" in vars(self) or minutiae.issuperset(suffixes):
            with suppress(InputError):
                if self.templates.names == self.files.names:
                    return LazyMatrix(self.templates)
        return None

    @cached_property
    def templates(self) -> Dataset:
        """Minutiae, extracted if the files are images."""
        try:
            held = loading.labelled_set(self.paths, self.reading, self.labels)
        except InputError as error:
            if Path(self.paths[0]).is_file() and self.holds_scores():
                raise InputError(f"{error}; for scores, use ridgematch evaluate") from error
            raise
        return Dataset.of(self.name, held)

    @cached_property
    def faces(self) -> Dataset:
        """Grey levels."""
        return Dataset(self.name, *load_faces(self.paths, labels=self.labels or None))

    @cached_property
    def vectors(self) -> Dataset:
        """Rows of features."""
        if len(self.paths) > 1:
            raise InputError("give all the feature vectors in one .npy or .csv file")
        rows, known = read_vectors(self.paths[0])
        with naming(self.paths[0]):
            if self.labels is not False:
                matrix = LazyMatrix(Dataset.of(self.name, rows, known), None, VectorMatcher())
                known = labelled(matrix, self.labels, None).rows
                _refuse_label_feature(rows, known)
        announce(known, self.name)
        return Dataset.of(self.name, rows, known)

    @cached_property
    def files(self) -> Dataset:
        """Paths, so that they may be of any format; templates if one file holds the set."""
        rule = self.labels or loading.stored_label_file(self.paths)
        entries = loading.entries_of(self.paths, self.reading, rule)
        if len(entries) < 2:
            return self.templates
        usual = Counter(entry.suffix for entry in entries).most_common(1)[0][0]
        kept = [e for e in entries if e.suffix == usual or e.suffix in sources.TEMPLATE_SUFFIXES]
        for entry in {*entries} - {*kept}:
            self.reading.note(entry.path, "passed over: not a template or an image")
        self.reading.warn()
        known, files = Identities([entry.name for entry in kept]), [entry.path for entry in kept]
        for file in files:
            register_input(file)

        def prints(chosen: list[int]) -> TemplateSet:
            named = [kept[at]._replace(named=True) for at in chosen]
            found = loading.read_entries(named, self.reading).templates
            if len(found) != len(chosen):
                raise InputError("the files do not hold one print each")
            return found

        if self.labels is not False:
            known = loading.labels_by(rule, known, files, prints)
            announce(known, self.name)
        return Dataset.of(self.name, files, known)


def _refuse_label_feature(vectors: Floats, known: Identities) -> None:
    """Refuse a feature that numbers the fingers, since the matcher would be told the answer."""
    _, firsts, codes, _ = np.unique_all(Fingers.of(known.labels or ()).rows)
    if 2 < len(firsts) <= len(vectors) // 2:
        fixed = (vectors == vectors[firsts[codes]]).all(axis=0)
        for at in () if fixed.all() else np.flatnonzero(fixed):
            if len(set(vectors[firsts, at])) == len(firsts):
                raise InputError(f"feature {at + 1:,} only repeats the labels; remove it")
