"""Self-update on a stream of attempts, some of them by impostors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Indices
from ..base.checks import whole_number
from ..base.errors import InputError
from ..base.progress import progress_bar
from ..evaluation.api import evaluate_lists
from ..labels.rules import LabelRule
from ..matchers.protocol import Matcher, ScoreKind
from ..scores.entering import as_matrix
from ..scores.matrix import Matrix
from ..selection.basic import Square
from ..selection.distances import squares_of
from ..selection.fusion import fuse
from ..selection.users import Count, choose
from .admission import Admission
from .capacity import Capacity

_STRETCH = 64
_SAMPLE = np.dtype([("index", "i8"), ("supervised", "?"), ("foreign", "?"), ("uses", "i8")])
_OUTCOME = np.dtype(
    [("distance", "f4"), ("accepted", "?"), ("admitted", "?"), ("held", "i4"), ("foreign", "i4")]
)


@dataclass(frozen=True)
class Stream:
    """What happened under one policy. Each array has an entry a period; rates are fractions.

    Attributes:
        fnmr: The share of genuine attempts rejected.
        fmr: The share of impostor attempts accepted.
        eer: The equal error rate of the attempts' fused distances.
        genuine_admitted: Genuine samples that became templates.
        impostors_admitted: Impostors' samples that became templates.
        size: The mean number of templates that an attempt met.
        contamination: The share of those that were an impostor's.
        genuine_attempts: How many genuine attempts there were.
        impostor_attempts: How many impostor attempts.
    """

    fnmr: NDArray[np.float64]
    fmr: NDArray[np.float64]
    eer: NDArray[np.float64]
    genuine_admitted: NDArray[np.int64]
    impostors_admitted: NDArray[np.int64]
    size: NDArray[np.float64]
    contamination: NDArray[np.float64]
    genuine_attempts: NDArray[np.int64]
    impostor_attempts: NDArray[np.int64]


def simulate(
    distances: Any,
    labels: LabelRule | None = None,
    *,
    admission: Admission,
    policies: Sequence[str] = ("none", "fifo", "lfu", "mdist"),
    capacity: int = 10,
    enrolment: int = 25,
    k: Count = 5,
    method: str = "auto",
    impostor_share: float = 0.5,
    periods: int = 7,
    kind: ScoreKind | None = None,
    matcher: Matcher | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> dict[str, Stream]:
    """Enrol each user on their first samples, then present the rest in order, amid impostors.

    Each attempt is judged before it can change the gallery, and every policy meets the same
    attempts. Arguments not listed are those of `select_all`.

    Args:
        admission: The thresholds and the fusion rule.
        policies: Policies of `Capacity` to compare; "none" never updates.
        capacity: The most templates a user may hold.
        enrolment: How many of each user's samples the k first templates are selected from.
        impostor_share: The share of attempts made with other users' later samples.
        periods: Into how many equal spans of time the results are split.
    """
    matrix = as_matrix(distances, labels, kind=kind, matcher=matcher, threads=threads)
    users = matrix.fingers.members()
    whole_number("enrolment", enrolment, 1)
    whole_number("periods", periods, 1)
    if not 0 <= impostor_share < 1:
        raise InputError(f"impostor_share must be from 0 to under 1, not {impostor_share}")
    caps = {name: None if name == "none" else Capacity(capacity, name) for name in policies}
    early = {label: own[:enrolment] for label, own in users.items()}
    enrolled = choose(matrix, early, k, method, admission.fusion, seed)
    later = [own[enrolment:] for own in users.values()]
    return run(matrix, [*enrolled.values()], later, admission, caps, impostor_share, periods, seed)


def run(
    matrix: Matrix,
    enrolled: Sequence[Indices],
    later: Sequence[Indices],
    admission: Admission,
    caps: dict[str, Capacity | None],
    impostor_share: float,
    periods: int,
    seed: int,
) -> dict[str, Stream]:
    """Simulate, given each user's templates and later samples as indices into `matrix`."""
    everyone, rng = np.concatenate(later), np.random.default_rng(seed)
    if not len(everyone):
        raise InputError("no user has samples left after enrolment; lower `enrolment`")
    outcomes: dict[str, list[NDArray[Any]]] = {name: [] for name in caps}
    genuine, period, start = [], [], 0
    with progress_bar("Simulating", len(later)) as advance:
        for templates, own in zip(enrolled, later, strict=True):
            others = len(everyone) - len(own)
            attacks = min(others, round(len(own) * impostor_share / (1 - impostor_share)))
            drawn = rng.choice(others, attacks, replace=False)
            is_own = rng.permutation(len(own) + attacks) < len(own)
            attempts = np.empty(len(is_own), dtype=np.intp)
            attempts[is_own], attempts[~is_own] = own, everyone[drawn + (drawn >= start) * len(own)]
            played = _one_user(matrix, templates, attempts, is_own, admission, caps)
            for name, rows in played.items():
                outcomes[name].append(rows)
            genuine.append(is_own)
            period.append(np.arange(len(is_own)) * periods // max(1, len(is_own)))
            start += len(own)
            advance(1)
    return {
        name: _summary(
            np.concatenate(rows), np.concatenate(genuine), np.concatenate(period), periods
        )
        for name, rows in outcomes.items()
    }


def _one_user(
    matrix: Matrix,
    templates: Indices,
    attempts: Indices,
    is_own: NDArray[np.bool],
    admission: Admission,
    caps: dict[str, Capacity | None],
) -> dict[str, NDArray[Any]]:
    """Play one user's attempts under each policy, matching a stretch of them at a time."""
    history = np.zeros(len(templates) + len(attempts), dtype=_SAMPLE)
    history["index"] = np.concatenate([templates, attempts])
    history["supervised"][: len(templates)] = True
    history["foreign"][len(templates) :] = ~is_own
    held = dict.fromkeys(caps, history[: len(templates)])
    outcomes = {name: [np.zeros(0, dtype=_OUTCOME)] for name in caps}
    for start in range(len(templates), len(history), _STRETCH):
        stretch = history[start : start + _STRETCH]
        indices = np.unique(np.concatenate([stretch, *held.values()])["index"])
        (square,) = squares_of(matrix, [indices])
        for name, cap in caps.items():
            samples = np.concatenate([held[name], stretch])
            places = indices.searchsorted(samples["index"])
            kept, rows = _play(square[places][:, places], samples, len(stretch), admission, cap)
            held[name] = samples[kept]
            outcomes[name].append(rows)
    return {name: np.concatenate(rows) for name, rows in outcomes.items()}


def _play(
    square: Square, samples: NDArray[Any], attempts: int, admission: Admission, cap: Capacity | None
) -> tuple[Indices, NDArray[Any]]:
    """Return who stays, and the outcomes. `samples` are the templates, then the attempts."""
    at = first = len(samples) - attempts
    held, outcomes = np.arange(first), np.zeros(attempts, dtype=_OUTCOME)
    supervised, uses = samples["supervised"], samples["uses"]
    while at < len(square):
        # The gallery stands still until the next admission, so those attempts are judged at once.
        ahead = square[at : at + 32, held]
        admitted = admission.admits(ahead, supervised[held]) & (cap is not None)
        count = int(admitted.argmax()) + 1 if admitted.any() else len(ahead)
        span = outcomes[at - first : at - first + count]
        span["distance"] = fuse(ahead[:count], admission.fusion)
        span["accepted"] = admission.verifies(ahead[:count], supervised[held])
        span["admitted"] = admitted[:count]
        span["held"], span["foreign"] = len(held), samples["foreign"][held].sum()
        at += count
        if cap is not None and admitted[count - 1]:
            uses[held[ahead[count - 1].argmin()]] += 1
            held = np.append(held, at - 1)
            among = square[held][:, held]
            held = held[cap.survivors(supervised[held], uses[held], among.copy, admission.fusion)]
    return held, outcomes


def _summary(
    outcomes: NDArray[Any], genuine: NDArray[np.bool], period: Indices, periods: int
) -> Stream:
    def total(values: NDArray[Any]) -> NDArray[np.int64]:
        return np.bincount(period, values, periods).astype(np.int64)

    def eer(number: int) -> float:
        own, other = (outcomes["distance"][(period == number) & c] for c in (genuine, ~genuine))
        return evaluate_lists(own, other, "distance").eer if len(own) and len(other) else math.nan

    own, other, held = total(genuine), total(~genuine), total(outcomes["held"])
    with np.errstate(invalid="ignore"):
        return Stream(
            fnmr=total(genuine & ~outcomes["accepted"]) / own,
            fmr=total(~genuine & outcomes["accepted"]) / other,
            eer=np.array([eer(number) for number in range(periods)]),
            genuine_admitted=total(genuine & outcomes["admitted"]),
            impostors_admitted=total(~genuine & outcomes["admitted"]),
            size=held / (own + other),
            contamination=total(outcomes["foreign"]) / held,
            genuine_attempts=own,
            impostor_attempts=other,
        )
