"""A gallery kept ready for repeated searches."""

from collections.abc import Iterable

import numpy as np

from .._core import PreparedSet
from ..base.memory import require_memory
from ..matchers.adapters import as_matcher
from ..matchers.protocol import Matcher
from ..matchers.running import running
from ..templates.template import Template
from ..templates.template_set import Columns, TemplateSet, as_set

# Upper bounds on the prepared form: a fixed part, and a string for each of the best 64 minutiae.
_FIXED_BYTES, _STRING_BYTES, _STRINGS = 3300, 128, 64


class PreparedGallery(TemplateSet):
    """A `TemplateSet` that keeps its templates prepared, at about 9 KB for 50 minutiae.

    Preparing a template costs about 10 comparisons, so this makes each later `search` or `cdist`
    with a few probes that many times quicker. Distances are unchanged. Its `matcher` is the
    default of every call that is given the set.
    """

    def __init__(
        self,
        templates: Iterable[Template],
        threads: int | None = None,
        matcher: Matcher | None = None,
    ) -> None:
        super().__init__(as_set(templates))
        self.matcher = as_matcher(matcher)
        strings = int(np.minimum(self.counts, _STRINGS).sum())
        require_memory(
            len(self) * _FIXED_BYTES + strings * _STRING_BYTES,
            f"a prepared gallery of {len(self):,} templates",
            "search the templates unprepared, with many probes at a time",
        )
        with running(len(self), threads, "Preparing") as runner:
            self._prepared = self.matcher.engine.prepare(self.columns, runner)

    @property
    def nbytes(self) -> int:
        """The memory that the prepared form takes, in bytes."""
        return self._prepared.nbytes

    def for_matcher(self, matcher: object) -> Columns | PreparedSet:
        """Return the prepared form if it was made by `matcher`."""
        return self._prepared if matcher == self.matcher else self.columns

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (TemplateSet(self), None, self.matcher)
