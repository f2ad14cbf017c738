"""Whether some probes are a user's. Nothing here is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import factorial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.arrays import Indices
from ..matchers.chances import best_of, joint
from ..matchers.protocol import BaseMatcher
from ..templates.identities import POSITIONS
from ..update.admission import Admission
from . import samples
from .captures import fault_of
from .fusion_correction import MULTI_FINGER_DIVISOR, divide_odds
from .history import Holding, prints_of
from .pooling import SUM, Pooled
from .settings import Rules

MOST_PROBES = POSITIONS[-1]

_Outcome = TypeVar("_Outcome")
Distances = NDArray[np.float32]
FingerRules = list[tuple[Indices, Admission]]
Compared = tuple[Distances, FingerRules]


@dataclass(frozen=True)
class Verification:
    """How a probe compares with one user. True in a condition only if it is accepted.

    Attributes:
        user: The user's name.
        distance: The fused distance; for a matcher of similarities, the fused score negated.
        accepted: Whether the probe is taken to be the user.
        admissible: Whether it also passes the stricter test of unsupervised update.
        finger: The user's nearest finger, numbered as in `Holding`.
        poor_capture: Whether it was refused, and a probe is too poor to enrol: try again.
    """

    user: str
    distance: float
    accepted: bool
    admissible: bool
    finger: int = 0
    poor_capture: bool = False

    def __bool__(self) -> bool:
        return self.accepted


class Outcomes(list[_Outcome]):
    """A list that, like its slices, is true in a condition only if one of its items is."""

    def __bool__(self) -> bool:
        return any(self)

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return type(self)(found) if isinstance(index, slice) else found


class Candidates(Outcomes[Verification]):
    """The users nearest to a probe, nearest first. True in a condition only if one is accepted."""

    @property
    def poor_capture(self) -> bool:
        """Whether all were refused, and a probe is too poor to enrol: try again."""
        return any(candidate.poor_capture for candidate in self)


@dataclass(frozen=True)
class Judge:
    """A gallery's settings, with the matcher that they were made for."""

    matcher: BaseMatcher
    settings: Rules

    def distances(self, probes: Sequence[Any], gallery: Sequence[Any]) -> Distances:
        """Return a row of distances for each probe."""
        sides = self.matcher.prepare(samples.together(probes)), self._prepared(gallery)
        return np.asarray(self.settings.sign * self.matcher.block(*sides), dtype=np.float32)

    def square(self, prints: Sequence[Any]) -> Distances:
        """Return the distances among some samples."""
        scores = self.matcher.own_scores(self._prepared(prints))
        return np.asarray(self.settings.sign * scores, dtype=np.float32)

    def verdict(
        self,
        user: str,
        held: Sequence[Holding],
        probes: Sequence[Any],
        compared: Compared | None = None,
    ) -> Verification:
        """Decide on some probes. What `compared` would return for them may be known."""
        rows, fingers = compared or self.compared(probes, held)
        anchors = np.array([one.origin != "self" for one in held])
        fused, anchored = np.empty((2, len(rows), len(fingers)), np.float32)
        for at, (own, rules) in enumerate(fingers):
            fused[:, at] = anchored[:, at] = rules.fused(rows[:, own])
            if not anchors[own].all():
                # With no anchor near enough, what self-update admitted does not count.
                near = rules.nearest(rows[:, own], anchors[own])
                far = ~(near <= np.float32(rules.anchor_threshold))
                anchored[far, at] = rules.fused(rows[far][:, own], anchors[own])
        template_counts = np.array([len(indices) for indices, _ in fingers])
        distance = decisive = self.across_fingers(fused, template_counts)
        if not anchors.all():
            decisive = self.across_fingers(anchored, template_counts)
        accepted = bool(decisive <= np.float32(self.settings.sign * self.settings.threshold))
        supervised = np.array([one.origin == "supervised" for one in held])
        admissible = accepted and bool(self.admits(fingers, rows, supervised, len(rows)).any())
        nearest = fingers[np.fmin.reduce(fused, axis=0, initial=np.inf).argmin()][0][0]
        return Verification(user, float(distance), accepted, admissible, held[nearest].finger)

    def compared(self, probes: Sequence[Any], held: Sequence[Holding]) -> Compared:
        """Return a row of distances for each of a few probes, and the `fingers`."""
        if self.settings.fusion != SUM:
            return self.distances(probes, prints_of(held)), self.fingers(held)
        self.matcher.prepare(probes)  # For its warnings.
        count, usual = len(probes), self.settings.admission
        rows, fingers = np.empty((count, len(held)), np.float32), []
        # One square a finger, since preparing its templates again would cost more than its pairs.
        for own in _places(held):
            square = self.square([*probes, *(held[at].sample for at in own)])
            np.fill_diagonal(square, 0)
            rows[:, own], among = square[:count, count:], square[count:, count:]
            fingers.append((own, Pooled(**vars(usual), square=among) if len(own) > 1 else usual))
        return rows, fingers

    def fingers(self, held: Sequence[Holding]) -> FingerRules:
        """Return the places of each finger's templates, and the rules for them."""
        if self.settings.fusion == SUM:
            return self.compared([], held)[1]
        return [(own, self.settings.admission) for own in _places(held)]

    def admits(
        self,
        fingers: FingerRules,
        rows: Distances,
        trusted: NDArray[np.bool],
        attempts: int = 1,
        usable: ArrayLike = True,
    ) -> NDArray[np.bool]:
        """Tell which probes pass, for some finger, the test of `Admission.admits`."""
        usable = np.broadcast_to(usable, rows.shape)
        if self.matcher.calibrated and attempts * len(fingers) > 1:
            rows = best_of(rows, attempts * len(fingers))
        passed = [r.admits(rows[:, own], trusted[own], usable[:, own]) for own, r in fingers]
        return np.asarray(np.any(passed, axis=0))

    def across_fingers(self, table: Distances, template_counts: Indices) -> Distances:
        """Fuse the distances from each probe (row) to each of a user's fingers (column).

        `template_counts` has an item for each column, which is 0 if the column is padding.
        """
        probe_count, finger_counts = table.shape[-2], np.count_nonzero(template_counts, axis=-1)
        if table.shape[-2:] == (1, 1) or not self.matcher.calibrated:
            return np.asarray(np.fmin.reduce(table, axis=-1).mean(axis=-1))
        # Assign each probe to its nearest finger, then keep the minimum distance per finger.
        is_nearest = table.argmin(axis=-1, keepdims=True) == np.arange(table.shape[-1])
        distances = np.where(is_nearest, table, 1).min(axis=-2)
        pair_counts = np.minimum(probe_count, finger_counts)
        is_multi_finger = pair_counts > 1
        if self.settings.fusion == "min":
            # The threshold allows for the minimum over one finger's templates, not over several.
            corrected = best_of(distances, np.maximum(template_counts, 1))
            distances = np.where(is_multi_finger[..., None], corrected, distances)
        larger_counts = np.maximum(probe_count, finger_counts)
        factorials = np.array([float(factorial(n)) for n in range(larger_counts.max() + 1)])
        assignment_counts = factorials[larger_counts] / factorials[larger_counts - pair_counts]
        fused = joint(distances, pair_counts, assignment_counts)
        return divide_odds(fused, np.where(is_multi_finger, MULTI_FINGER_DIVISOR, 1))

    def explained(self, verdicts: list[Verification], probes: Sequence[Any]) -> Candidates:
        """If all the verdicts are refusals, mark whether a probe was too poor."""
        poor = not any(verdicts) and self.matcher.calibrated and any(map(fault_of, probes))
        return Candidates(replace(one, poor_capture=True) if poor else one for one in verdicts)

    def _prepared(self, held: Sequence[Any]) -> Any:
        # Our matcher would only warn again of what it has warned of at enrolment.
        prints = samples.together(held)
        return prints if self.matcher.on_grid else self.matcher.prepare(prints)


def _places(held: Sequence[Holding]) -> list[Indices]:
    fingers = [one.finger for one in held]
    return [np.flatnonzero(np.equal(fingers, finger)) for finger in dict.fromkeys(fingers)]
