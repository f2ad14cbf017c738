"""Runs summed up as plain data, for JSON, tables and reports."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.errors import InputError
from .frames import Tabular, frame_of, html_of
from .groups import Groups
from .identification import Identification
from .intervals import RedrawnRate, check_confidence
from .labelled import RESAMPLES, LabelledEvaluation, redrawn
from .records import Summary, records
from .resampling import MAX_RESAMPLES, MIN_FINGERS
from .runs import Run
from .verification import Evaluation, OperatingPoint, check_rate, shortest, warn_if_unresolved

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Settings:
    """What a summary reports.

    Args:
        fmrs: The FMRs, as fractions, at which to give FNMR; also the FPIRs for FNIR.
        resamples: Draws of the fingers for each interval. 0 gives no intervals.
        confidence: The level of the intervals.
        seed: Of the draws. The kth dataset, from 0, uses `seed + k`.
        thresholds: Further thresholds at which to give the rates. Groups are compared at the
            first, or without one at the threshold for the first of `fmrs`.
    """

    fmrs: Sequence[float] = (0.01, 0.001)
    resamples: int = RESAMPLES
    confidence: float = 0.95
    seed: int = 0
    thresholds: Sequence[float] = ()

    def __post_init__(self) -> None:
        for fmr in self.fmrs:
            check_rate(fmr, "fmr")
        check_confidence(self.confidence)
        if not 0 <= self.resamples <= MAX_RESAMPLES:
            raise InputError(f"resamples must be from 0 to {MAX_RESAMPLES:,}, not {self.resamples}")


class Benchmark(Tabular):
    """Finished runs, and their `summary`: what `ridgematch benchmark --json` prints.

    `benchmark["dataset", "matcher"]` is the `Evaluation` of one run. The thresholds of each
    `development` run are applied to the runs of the same matcher. The summary counts failures to
    match as rejections: its rates are those of each evaluation's `reject_failures()`.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        settings: Settings | None = None,
        *,
        development: Sequence[Run] = (),
    ) -> None:
        if not runs:
            raise InputError("a benchmark needs at least one dataset and one matcher")
        self.runs, self.settings = list(runs), settings or Settings()
        self.datasets = list(dict.fromkeys(run.dataset for run in runs))
        self.matchers = list(dict.fromkeys(run.matcher for run in runs))
        self._evaluations = {(run.dataset, run.matcher): run.result for run in runs}
        runs, development = _reject_failures(runs), _reject_failures(development)
        self._runs = {(run.dataset, run.matcher): run for run in runs}
        self._development = {run.matcher: run for run in development}
        for dataset in dict.fromkeys(run.dataset for run in (*runs, *development)):
            own = (run for run in (*runs, *development) if run.dataset == dataset)
            fewest = min(run.result.n_impostor for run in own)
            warn_if_unresolved(self.settings.fmrs, fewest, f"{dataset}: ")
        self._redrawn = {key: self._redraw(run) for key, run in self._runs.items()}
        complete = [m for m in self.matchers if all((d, m) in self._runs for d in self.datasets)]
        groups = [[dataset] for dataset in self.datasets]
        if len(groups) > 1:
            groups.append(self.datasets)
        self.summary: Summary = {
            **asdict(self.settings),
            "results": [self._result(run) for run in runs],
            "means": [self._mean(matcher) for matcher in complete if len(self.datasets) > 1],
            "comparisons": [
                self._compare(datasets, matcher)
                for datasets in groups
                for matcher in self.matchers[1:]
                if all(self._paired(dataset, matcher) for dataset in datasets)
            ],
        }

    def __getitem__(self, key: tuple[str, str]) -> Evaluation:
        return self._evaluations[key]

    def to_frame(self, part: str = "results") -> "DataFrame":
        """Return a part of the summary as a pandas DataFrame. Rates are fractions.

        Args:
            part: "results" (with the means), "comparisons", "operating_points", "thresholds",
                "transferred", "groups", "group_gaps", "suspect_samples" or "suspect_fingers".
        """
        return frame_of(records(self.summary, part))

    def _repr_html_(self) -> str:
        shown = "^(dataset|matcher|pairs|failures|eer|eer_low|eer_high|fnmr_at.*|zero_fmr|rank_1)$"
        return html_of(self.to_frame().filter(regex=shown))

    def _how(self, run: Run) -> dict[str, Any]:
        """Return the keywords of a run's intervals, with no resamples if it can have none."""
        result, settings = run.result, self.settings
        possible = isinstance(result, LabelledEvaluation) and result.n_fingers >= MIN_FINGERS
        return {
            "confidence": settings.confidence,
            "resamples": settings.resamples * possible,
            "seed": settings.seed + self.datasets.index(run.dataset),
        }

    def _redraw(self, run: Run) -> list[RedrawnRate]:
        how = self._how(run)
        if not (how["resamples"] and isinstance(run.result, LabelledEvaluation)):
            return []
        return redrawn(run.result, self.settings.fmrs, how["resamples"], how["seed"])

    def _averaged(self, datasets: Sequence[str], matcher: str) -> list[RedrawnRate]:
        """Return the EER and the FNMRs as means over datasets; nothing if one has no resamples."""
        rates = zip(*(self._redrawn[dataset, matcher] for dataset in datasets), strict=False)
        return list(map(RedrawnRate.mean, rates))

    def _rates(self, datasets: Sequence[str], matcher: str) -> Summary:
        fmrs = self.settings.fmrs
        results = [self._runs[dataset, matcher].result for dataset in datasets]
        rates = [[own.eer, *(own.point_at(f, warn=False).fnmr for f in fmrs)] for own in results]
        eer, *fnmrs = (float(np.mean(own)) for own in zip(*rates, strict=True))
        found = [r.interval(self.settings.confidence) for r in self._averaged(datasets, matcher)]
        eer_interval, *intervals = found or (None,) * (1 + len(fmrs))
        return {
            "failures": self._count_failures(datasets, matcher),
            "eer": eer,
            "eer_interval": eer_interval,
            "operating_points": [
                {"target_fmr": fmr, "fnmr": fnmr, "fnmr_interval": interval}
                for fmr, fnmr, interval in zip(fmrs, fnmrs, intervals, strict=True)
            ],
        }

    def _count_failures(self, datasets: Sequence[str], matcher: str) -> int:
        results = [self[dataset, matcher] for dataset in datasets]
        return sum(result.failure_count for result in results)

    def _result(self, run: Run) -> Summary:
        result, without_failures = run.result, self[run.dataset, run.matcher]
        entry: Summary = {"dataset": run.dataset, "matcher": run.matcher, "kind": result.kind}
        entry |= self._rates([run.dataset], run.matcher)
        for point in entry["operating_points"]:
            point.update(_described(result, result.point_at(point["target_fmr"], warn=False)))
        entry["eer_point"] = _described(result, result.eer_point)
        entry["zero_fmr_point"] = _described(result, result.point_at(0))
        entry["thresholds"] = [self._fixed(run, limit) for limit in self.settings.thresholds]
        entry |= {name: getattr(result, name) for name in _FIGURES}
        entry |= {name: getattr(without_failures, name) for name in _FIGURES_OF_SCORED_PAIRS}
        entry |= {name: getattr(run, name) for name in _OF_THE_RUN}
        entry |= {"identity": run.identity or None, "extractor": run.extractor or None}
        entry |= _speed([run])
        if isinstance(without_failures, LabelledEvaluation):
            entry |= {"n_fingers": without_failures.n_fingers, "label_rule": run.label_rule}
            entry["worst_genuine"] = without_failures.worst_genuine().named
            entry["worst_impostors"] = without_failures.worst_impostors().named
        if run.identification is not None:
            entry["identification"] = _searches(run.identification, self.settings.fmrs)
        if run.matcher in self._development:
            entry["transferred"] = self._transferred(run, self._development[run.matcher])
        if run.groups is not None:
            entry |= self._groups(run, run.groups)
        if run.suspects is not None:
            names = "suspect_samples", "suspect_fingers", "suspect_threshold"
            entry |= dict(zip(names, run.suspects, strict=True))
        return entry

    def _fixed(self, run: Run, threshold: float) -> Summary:
        """Describe a threshold that was not chosen on these scores."""
        result, how = run.result, self._how(run)
        point, intervals = result.rates_at(threshold), {}
        if how["resamples"] and isinstance(result, LabelledEvaluation):
            intervals = result.intervals_at(threshold, **how)
        return (
            _described(result, point)
            | {"short_threshold": threshold, "hter": point.hter}
            | {f"{rate}_interval": intervals.get(rate) for rate in ("fmr", "fnmr", "hter")}
        )

    def _transferred(self, run: Run, development: Run) -> list[Summary]:
        source = development.result
        if source.kind != run.result.kind:
            raise InputError(
                f"{development.dataset} holds each score as a {source.kind}, "
                f"but {run.dataset} as a {run.result.kind}"
            )
        points = {None: source.eer_point}
        targets = {fmr: source.point_at(fmr, warn=False) for fmr in self.settings.fmrs}
        return [
            {"development": development.dataset, "target_fmr": target}
            | self._fixed(run, point.threshold)
            | {"short_threshold": shortest(point.threshold, source, run.result)}
            | {"development_fmr": point.fmr, "development_fnmr": point.fnmr}
            for target, point in (points | targets).items()
        ]

    def _groups(self, run: Run, groups: Groups) -> Summary:
        usual = run.result.point_at([*self.settings.fmrs, 0.01][0], warn=False).threshold
        limit, how = [*self.settings.thresholds, shortest(usual, run.result)][0], self._how(run)
        return {"groups": groups.rates(limit, **how), "group_gaps": groups.gaps(limit, **how)}

    def _mean(self, matcher: str) -> Summary:
        runs = [self._runs[dataset, matcher] for dataset in self.datasets]
        fvc_eers = [self[dataset, matcher].fvc_eer for dataset in self.datasets]
        zero_fmrs = [run.result.zero_fmr for run in runs]
        means = {"fvc_eer": float(np.mean(fvc_eers)), "zero_fmr": float(np.mean(zero_fmrs))}
        return {"matcher": matcher, **self._rates(self.datasets, matcher), **means, **_speed(runs)}

    def _paired(self, dataset: str, matcher: str) -> bool:
        keys = (dataset, matcher), (dataset, self.matchers[0])
        if not all(self._redrawn.get(key) for key in keys):
            return False
        first, second = (self[key] for key in keys)
        assert isinstance(first, LabelledEvaluation) and isinstance(second, LabelledEvaluation)
        return {*first.fingers.names} == {*second.fingers.names}

    def _compare(self, datasets: Sequence[str], matcher: str) -> Summary:
        rates, base = (self._averaged(datasets, own) for own in (matcher, self.matchers[0]))
        eer, *fnmrs = (
            own.minus(other, self.settings.confidence)._asdict()
            for own, other in zip(rates, base, strict=True)
        )
        return {
            "dataset": datasets[0] if len(datasets) == 1 else None,
            "matcher": matcher,
            "baseline": self.matchers[0],
            "failures": self._count_failures(datasets, matcher),
            "baseline_failures": self._count_failures(datasets, self.matchers[0]),
            "least_p_value": rates[0].least_p_value(base[0]),
            "eer": eer,
            "fnmr": [
                {"target_fmr": f, **c} for f, c in zip(self.settings.fmrs, fnmrs, strict=True)
            ],
        }


_OF_THE_RUN = ("protocol", "gallery", "both_orders", "set_aside")
_FIGURES = ("eer_threshold", "zero_fmr", "zero_fnmr", "auc")
_FIGURES_OF_SCORED_PAIRS = (
    *("fvc_eer", "fvc_eer_interval", "fvc_eer_star", "d_prime"),
    *("n_genuine", "n_impostor", "genuine_failures", "impostor_failures", "significant_bits"),
)
"""These leave failures out, or have their own rule for them."""


def _reject_failures(runs: Sequence[Run]) -> list[Run]:
    return [run._replace(result=run.result.reject_failures()) for run in runs]


def _described(result: Evaluation, point: OperatingPoint) -> Summary:
    """Return a threshold with its rates, each also under its documented longer key."""
    return point._asdict() | {
        "short_threshold": shortest(point.threshold, result),
        "fmr_with_failures": point.fmr,
        "fnmr_with_failures": point.fnmr,
    }


def _speed(runs: Sequence[Run]) -> Summary:
    watches = [run.matching for run in runs if run.matching is not None]
    pairs = sum(run.result.n_pairs for run in runs)
    seconds, cpu = sum(w.seconds for w in watches), sum(w.cpu_seconds for w in watches)
    if len(watches) < len(runs):
        seconds = cpu = 0
    return {
        "pairs": pairs,
        "seconds": seconds or None,
        "cpu_seconds": cpu or None,
        "pairs_per_second": pairs / seconds if seconds else None,
        "pairs_per_cpu_second": pairs / cpu if cpu else None,
    }


def _searches(searches: Identification, fpirs: Sequence[float]) -> Summary:
    fpirs = fpirs if searches.n_non_mated else ()
    warn_if_unresolved(fpirs, searches.n_non_mated, rate="FPIR", trials="probes without a mate")
    return {
        "n_mated": searches.n_mated,
        "n_non_mated": searches.n_non_mated,
        "mate_failures": searches.mate_failures,
        "cmc": searches.cmc().tolist(),
        "open_set": [{"target_fpir": f, "fnir": searches.fnir_at(f, warn=False)} for f in fpirs],
    }
