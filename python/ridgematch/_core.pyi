from collections.abc import Sequence
from typing import ClassVar, Self, final

import numpy as np
from numpy.typing import NDArray

from .matchers.running import Runner
from .matrices.segments import Segment
from .templates.template import Template
from .templates.template_set import Columns

__all__ = ["Indexer", "Matcher", "PreparedSet", "__version__", "mindtct", "simd_levels"]
__version__: str

_Hits = tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.uint16]]

def mindtct(pixels: NDArray[np.uint8], dpi: int) -> NDArray[np.int32]: ...
def simd_levels() -> list[str]: ...

@final
class PreparedSet:
    @property
    def nbytes(self) -> int: ...

_AnySet = Columns | PreparedSet

@final
class Matcher:
    def __new__(cls, parameters: object, level: str) -> Self: ...
    def explain(self, a: Template, b: Template) -> tuple[int, list[tuple[int, int]]]: ...
    def prepare(self, set: Columns, runner: Runner) -> PreparedSet: ...
    def matrix(
        self,
        rows: _AnySet,
        columns: _AnySet | None,
        out: NDArray[np.float32],
        runner: Runner,
    ) -> None: ...
    def condensed(self, set: _AnySet, out: NDArray[np.float32], runner: Runner) -> None: ...
    def nearest(self, probes: _AnySet, gallery: _AnySet, k: int, runner: Runner) -> _Hits: ...
    def close_pairs(
        self, rows: _AnySet, columns: _AnySet | None, limit: int, runner: Runner
    ) -> _Hits: ...
    def listed(
        self, probes: Columns, gallery: Columns, pairs: NDArray[np.uintp], runner: Runner
    ) -> NDArray[np.uint16]: ...

@final
class Indexer:
    MOST_TEMPLATES: ClassVar[int]
    def __new__(cls, matcher: Matcher, level: str) -> Self: ...
    @staticmethod
    def check_segment(segment: Segment) -> None: ...
    def build(
        self, set: Columns, runner: Runner
    ) -> tuple[NDArray[np.uint16], NDArray[np.uint32], NDArray[np.uint32]]: ...
    def close_pairs(
        self,
        probes: Columns,
        segment: Segment,
        runner: Runner,
        sieve: tuple[float, int],
        lead: int,
        limit: int,
        most: int,
    ) -> _Hits: ...
    def nearest(
        self,
        probes: Columns,
        segments: Sequence[Segment],
        runner: Runner,
        sieve: tuple[float, int],
        shortlist: int,
        k: int,
    ) -> _Hits: ...
