"""Running what a `benchmark` or `evaluate` command names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..base.errors import InputError, naming
from ..evaluation.benchmarking import short_names, told_apart
from ..evaluation.runs import (
    Plan,
    Run,
    Stopwatch,
    require_both_classes,
    run_file,
    run_fused,
    run_scores,
)
from ..matchers.protocol import ScoreKind
from ..matrices.cluster import Cluster
from ..scores.entering import load_scores
from .entrants import Entrant, entrant_of
from .sources import Source

_Job = Run | Callable[[], Run]


@dataclass(frozen=True)
class Contest:
    """Some matchers, and how each dataset is put to them."""

    specs: Sequence[str]
    kind: ScoreKind | None
    program_format: str
    processes: int
    gallery: Source | None
    development: Source | None
    client: Cluster

    def runs(self, sources: Sequence[Source], plan: Plan) -> tuple[list[Run], list[Run]]:
        """Return a run for each dataset and matcher, and those of the development set.

        Everything is read and checked first, so that no fault waits for the end of a long run.
        """
        how = self.kind, self.program_format, self.processes
        entrants = [entrant_of(spec, *how) for spec in self.specs or ["ours"]]
        several = len(sources) > 1 or self.development is not None
        if several and any(e.score_file and "{dataset}" not in e.score_file for e in entrants):
            raise InputError(
                "one score file cannot serve several datasets; put {dataset} in its path"
            )
        tests = [job for own in sources for job in self._jobs(own, entrants, plan, self.gallery)]
        trials = []
        if self.development is not None:
            trials = list(self._jobs(self.development, entrants, plan.for_development(), None))
        return _done(tests), _done(trials)

    def _jobs(
        self, source: Source, entrants: Sequence[Entrant], plan: Plan, gallery: Source | None
    ) -> Iterator[_Job]:
        (path,) = source.paths
        if Path(path).suffix.lower() in (".zarr", ".npy") and entrants[0].form != "vectors":
            if self.specs or gallery or plan.fuse:
                raise InputError(
                    f"{path}: holds scores, not samples to match; to set it beside other matchers, "
                    f"name its dataset and pass --matcher scores:{path}"
                )
            scores = load_scores(path, kind=self.kind, labels=source.labels or None)
            run = run_file(scores, path, plan, has_truth=False)
            yield run._replace(dataset=source.name, matcher="precomputed")
            return
        matrices = []
        for name, entrant in zip(told_apart([e.name for e in entrants]), entrants, strict=True):
            dataset, watch = source.dataset(entrant.form), Stopwatch()
            enrolled = gallery.dataset(entrant.form) if gallery else None
            with naming(path):
                if len(dataset.samples) == 1:
                    raise InputError("one sample is no dataset; name its folder, or quote a glob")
                require_both_classes(dataset, enrolled)
            matrices.append(entrant.matrix(source, watch, plan, gallery, self.development))
            scores, checked = plan.resolved(matrices[-1])
            job = partial(run_scores, scores, source.name, name, checked, self.client, watch)
            # Scores from a file take no time, and may lack a pair.
            yield job() if entrant.score_file else job
        if plan.fuse:
            yield partial(run_fused, matrices, source.name, plan)


def _done(jobs: Sequence[_Job]) -> list[Run]:
    return [job if isinstance(job, Run) else job() for job in jobs]


def file_runs(paths: Sequence[Path], plan: Plan, **reading: Any) -> list[Run]:
    """Evaluate one score file or two lists; or, to be fused, a file for each matcher."""
    if not plan.fuse:
        if len(paths) not in (1, 2):
            raise InputError(
                "give one score file, or a genuine file and an impostor file; more go with --fuse"
            )
        scores = load_scores(paths[0], paths[1] if paths[1:] else None, **reading)
        return [run_file(scores, paths[0], plan, reading.get("truth") is not None)]
    parts = [load_scores(path, **reading) for path in paths]
    names = short_names(list(map(str, paths)))
    runs = [
        run_scores(own, str(path), name, plan)._replace(dataset="scores")
        for own, path, name in zip(parts, paths, names, strict=True)
    ]
    return [*runs, run_fused(parts, "scores", plan)]
