"""One matcher on one dataset, or one score file: timed and evaluated."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import active_children
from pathlib import Path
from typing import NamedTuple, Self

from ..base.errors import InputError, naming
from ..base.output import StrPath
from ..labels.rules import LabelRule
from ..matchers.adapters import as_matcher
from ..matchers.protocol import Matcher, ScoreKind
from ..matchers.samples import Dataset as Dataset
from ..matrices.cluster import Cluster
from ..scores.entering import as_matrix, load_scores, of_samples
from ..scores.lazy import LazyMatrix
from ..scores.listed import Lists, Pairs, Scores
from ..scores.matrix import Matrix
from ..scores.order import doubt_of_order
from ..scores.polarity import told_kind
from ..scores.table_files import read_pairs
from ..templates.identities import Identities
from .api import evaluate_scores
from .fusion import FusionMethod, Normalisation, check_fusion, fuse_scores
from .groups import Groups, by_group, group_members
from .identification import Identification, identify
from .keeping import KeptMatrix
from .protocols import PairProtocol, protocol_name
from .suspects import Suspects, suspect_labels
from .verification import Evaluation, warn_if_reversed

_MOST_REMEMBERED = 1 << 25
"""A larger matrix is computed again for each question, unless it is to be kept."""


@dataclass(frozen=True)
class Plan:
    """Which pairs are scored, and what is asked of them beside the error rates. See `benchmark`."""

    protocol: PairProtocol | Path = "all"
    identification: bool = False
    groups: LabelRule | None = None
    suspects: bool = False
    fuse: FusionMethod | None = None
    normalisation: Normalisation = "z-score"
    keep: StrPath | None = None
    gallery: str | None = None
    """Its name, if the datasets are probes against one."""

    def __post_init__(self) -> None:
        check_fusion("sum" if self.fuse is None else self.fuse, self.normalisation)

    def remembers(self, entries: int) -> bool:
        """Tell whether to hold the scores of a matrix of this size, and not compute them twice."""
        again = self.identification or self.suspects or self.fuse or self.groups is not None
        return self.keep is not None or bool(again and entries <= _MOST_REMEMBERED)

    def for_development(self) -> "Plan":
        """Return the plan of a set that only gives thresholds. Listed pairs are another set's."""
        return Plan(self.protocol if isinstance(self.protocol, str) else "all", keep=self.keep)

    def resolved(self, scores: Scores) -> tuple[Scores, "Plan"]:
        """Read the files of the plan for these scores, so that no fault waits for the matching."""
        protocol = self.protocol
        if isinstance(protocol, Path):
            scores = scores.within() if isinstance(scores, Pairs) else scores
            protocol = [] if isinstance(scores, Lists) else read_pairs(protocol, scores)
        if self.groups is not None and isinstance(scores, Matrix):
            group_members(scores, self.groups)
        return scores, replace(self, protocol=protocol)


@dataclass
class Stopwatch:
    """Seconds spent inside `with` blocks. CPU time includes that of child processes."""

    seconds: float = 0
    cpu_seconds: float = 0

    def __enter__(self) -> Self:
        self._read(-1)
        return self

    def __exit__(self, *_: object) -> None:
        self._read(1)

    def _read(self, sign: int) -> None:
        times = os.times()
        self.seconds += sign * time.perf_counter()
        finished = times.children_user + times.children_system
        self.cpu_seconds += sign * (time.process_time() + finished + _cpu_of_workers())


def _cpu_of_workers() -> float:
    """Return the CPU seconds of running processes, which the system adds only when they end."""
    if not (workers := active_children()):
        return 0
    import psutil

    seconds = 0.0
    for worker in workers:
        with suppress(psutil.Error):
            seconds += sum(psutil.Process(worker.pid).cpu_times()[:2])
    return seconds


class Run(NamedTuple):
    """The evaluation of one matcher on one dataset, or of one score file."""

    dataset: str
    matcher: str
    result: Evaluation
    row_names: Sequence[str] | None = None
    column_names: Sequence[str] | None = None
    matching: Stopwatch | None = None
    """The time spent on matching alone; None for scores computed elsewhere."""
    identification: Identification | None = None
    set_aside: int = 0
    """Rows of a score file left out: presentation attacks, and samples against themselves."""
    label_rule: str = ""
    protocol: str = "all"
    identity: str = ""
    """The matcher's `identity`, if it is known."""
    extractor: str = ""
    """What made the templates from images, if that is known."""
    both_orders: bool = False
    """Whether each pair of a set counts twice, once with each sample as the probe."""
    gallery: str | None = None
    """Its name, if the dataset was matched against one."""
    groups: Groups | None = None
    suspects: Suspects | None = None


def run_matcher(
    dataset: Dataset,
    matcher: Matcher,
    *,
    name: str | None = None,
    protocol: PairProtocol | Path = "all",
    threads: int | None = None,
    client: Cluster = None,
) -> Run:
    """Score and evaluate a protocol's pairs a tile at a time, in constant memory.

    With a Dask `client`, all pairs are scored on its cluster.
    """
    name, watch = name or matcher.name, Stopwatch()
    with naming(f"{name} on {dataset.name}"), watch:
        matrix = matrix_of(dataset, matcher, threads)
    return run_scores(matrix, dataset.name, name, Plan(protocol), client, watch)


def matrix_of(
    dataset: Dataset,
    matcher: Matcher,
    threads: int | None,
    gallery: Dataset | None = None,
    plan: Plan | None = None,
) -> Matrix:
    """Return a matcher's matrix of a dataset. One that is recorded is found by name or order."""
    complete, count = as_matcher(matcher), len(dataset.samples)
    if complete.recorded is None or gallery is not None:
        if plan and plan.remembers(count * len((gallery or dataset).samples)):
            return KeptMatrix(dataset, gallery, complete, threads, plan.keep)
        return LazyMatrix(dataset, gallery, complete, threads)
    (recorded, keys), samples = complete.recorded, dataset.identities(count)
    matrix = as_matrix(recorded, kind=complete.kind)
    if keys is not None and samples.names is None:
        samples = samples._replace(names=list(map(str, dataset.samples)))
    named = Identities(None if keys is None else list(map(str, keys)))
    matrix = of_samples(matrix.replaced(rows=named, columns=named), samples, count)
    if keys is None and samples.names:
        # The caller has said that rows go by position, so only a contradiction matters.
        doubt_of_order(matrix, [samples.names], "the dataset's order")
    return matrix


def run_scores(
    scores: Scores,
    dataset: str,
    matcher: str,
    plan: Plan,
    client: Cluster = None,
    watch: Stopwatch | None = None,
) -> Run:
    """Evaluate scores under these names. Those that a matcher computes now are timed."""
    where = dataset if watch is None else f"{matcher} on {dataset}"
    with naming(where):
        scores, plan = plan.resolved(scores)
        protocol = plan.protocol
        assert not isinstance(protocol, Path)
        if isinstance(scores, KeptMatrix):
            if client is not None:
                raise InputError(
                    "a cluster gives only the error rates; for more, store the scores with "
                    "ridgematch matrix (store_matrix), and evaluate the store"
                )
            watch = None if scores.reused else watch
        elif not isinstance(scores, LazyMatrix):
            watch = client = None
        elif not scores.pairs_at_once:
            # Whatever loads on first use does so now, outside the timing.
            scores.block(slice(1), slice(1, 2))
        result = evaluate_scores(scores, protocol, client, watch)
        if watch and client is not None:
            watch.cpu_seconds = 0  # That of the workers is not known.
        run = Run(
            dataset,
            matcher,
            result,
            matching=watch,
            set_aside=scores.set_aside,
            protocol=protocol_name(protocol),
            gallery=plan.gallery,
            identification=identify(scores) if plan.identification else None,
            groups=None
            if plan.groups is None
            else by_group(scores, plan.groups, protocol=protocol),
            suspects=suspect_labels(scores) if plan.suspects else None,
        )
    warn_if_reversed(result, f"{where}: ")
    if isinstance(scores, Lists):
        return run
    rows, columns = scores.rows, scores.rows if scores.own else scores.columns
    return run._replace(
        row_names=rows.names,
        column_names=columns.names,
        label_rule=rows.rule,
        identity=scores.matcher_identity,
        extractor=" and ".join(dict.fromkeys(filter(None, (rows.extractor, columns.extractor)))),
        both_orders=scores.own and result.n_pairs == scores.shape[0] * (scores.shape[0] - 1),
    )


def run_fused(parts: Sequence[Scores], dataset: str, plan: Plan) -> Run:
    """Evaluate the fusion of some matchers' scores, as a matcher of its own."""
    with naming(f"fusion on {dataset}"):
        first, plan = plan.resolved(parts[0])
        protocol, method = plan.protocol, plan.fuse or "logistic"
        assert not isinstance(protocol, Path)
        fused = fuse_scores(
            [first, *parts[1:]], method=method, normalisation=plan.normalisation, protocol=protocol
        )
    # Ranks need whole rows, which a protocol of chosen pairs does not fuse.
    ranks = plan.identification and protocol_name(protocol) in ("all", "unordered")
    return run_scores(fused, dataset, "fused", replace(plan, identification=ranks, suspects=False))


def evaluate_file(
    path: StrPath,
    impostor: StrPath | None = None,
    kind: ScoreKind | None = None,
    *,
    format: str | None = None,
    labels: LabelRule | None = None,
    column_labels: LabelRule | None = None,
    truth: StrPath | None = None,
    protocol: PairProtocol | Path = "all",
    identification: bool = False,
) -> Run:
    """Evaluate a score file, a genuine and an impostor file, or a `.zarr` store.

    Args:
        path: The file or store, or the genuine scores. Text may be packed as `.gz`.
        impostor: The impostor scores.
        kind: Default: what the form of the file states, or else the polarity under which the
            genuine pairs are the more alike, with a warning if that is "similarity".
        format: "histogram" if line k (from 0) of `impostor` counts the scores equal to k.
            "table" or "matrix" settles a file that could be either.
        labels: The fingers of the samples, as for `load`. Default: those saved with the scores,
            or shown beyond doubt by the samples' names.
        column_labels: Likewise for the columns of a matrix of probes against a gallery.
        truth: For lines of `probe gallery score`, a file that lists the genuine pairs, or all
            the trials with a flag each.
        protocol: For a matrix, as for `evaluate`; or the `Path` of a file of two names a line.
        identification: Whether to work out ranks and open-set rates too. With `truth`, they are
            worked out wherever the scores allow.

    Returns:
        A `Run`, with the `Evaluation` as `.result` and the ranks as `.identification`.
    """
    scores = load_scores(
        path, impostor, kind, format=format, labels=labels, column_labels=column_labels, truth=truth
    )
    return run_file(scores, path, Plan(protocol, identification), truth is not None)


def run_file(scores: Scores, path: StrPath, plan: Plan, has_truth: bool) -> Run:
    """Evaluate what a file held. With a truth file, ranks come unasked where the scores allow."""
    if has_truth and isinstance(scores, Pairs):
        plan = replace(plan, identification=plan.identification or not scores.repeats)
    return run_scores(scores, str(path), "scores", plan)._replace(dataset=Path(path).name)


def guess_kind(dataset: Dataset, matcher: Matcher, threads: int | None = None) -> ScoreKind:
    """Tell the polarity from up to 100 genuine and 100 impostor pairs spread over the set."""
    return told_kind(matrix_of(dataset, matcher, threads))


def require_both_classes(dataset: Dataset, gallery: Dataset | None = None) -> None:
    """Refuse a dataset that has no genuine pair or no impostor pair."""
    samples = len(dataset.samples)
    fingers = set(dataset.identities(samples).required_labels())
    if gallery is not None:
        with naming(gallery.name):
            enrolled = gallery.identities(len(gallery.samples)).required_labels()
        if fingers.isdisjoint(enrolled):
            raise InputError(
                f"no probe has a label of the gallery, such as {enrolled[0]}; "
                "label both by a rule that gives a finger the same label in each"
            )
    elif not 1 < len(fingers) < samples:
        raise InputError(
            f"{samples:,} samples of {len(fingers):,} fingers: at least two fingers are needed, "
            "and two samples of one"
        )
