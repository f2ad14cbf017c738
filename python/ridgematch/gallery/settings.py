"""What a gallery records about its matcher and its rules."""

import json
import math
import sqlite3
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ..base.checks import whole_number
from ..base.errors import InputError
from ..matchers import calibration
from ..matchers.elastic import DEFAULT
from ..matchers.protocol import BaseMatcher, ScoreKind, sign_of
from ..selection.fusion import checked_fusion
from ..update.admission import Admission
from ..update.capacity import Capacity
from .database import DamagedGalleryError
from .history import Steps, record
from .migration import has_old_defaults
from .pooling import SUM

UPDATE_STRICTNESS = 10
"""How many times lower the FMR of admission is than that of verification."""
ANCHOR_FMR = 1e-4
THRESHOLDS = ("threshold", "update_threshold", "anchor_threshold")
USUAL_HISTORY = 10
RULES = ("fusion", "capacity", "policy", "history")
NAMES = THRESHOLDS + RULES


def given_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that are not None, in the form that the file records."""
    if unknown := settings.keys() - {*NAMES}:
        raise InputError(f"{min(unknown)} is not one of {', '.join(NAMES)}")
    given = {name: value for name, value in settings.items() if value is not None}
    if given.get("fusion", SUM) != SUM:
        given["fusion"] = checked_fusion(given["fusion"], f"{SUM!r}, ")
    if given.get("history", "all") != "all":
        given["history"] = whole_number("history", given["history"], 0)
    if "policy" in given:
        given["policy"] = Capacity(policy=given["policy"]).policy
    if "capacity" in given:
        given["capacity"] = int(Capacity(given["capacity"]).size)
    return given | {name: float(given[name]) for name in THRESHOLDS if name in given}


def _calibrated_thresholds(given: dict[str, Any]) -> dict[str, float]:
    def stricter(threshold: float, times: float) -> float:
        rate = calibration.false_match_rate(threshold) / times
        return min(threshold, calibration.extrapolated_threshold(rate)) if rate else threshold

    safe = calibration.DEFAULT_THRESHOLD
    if given.get("fusion") == "min":  # Each template is another chance of a false match.
        safe = stricter(safe, given.get("capacity", Capacity.size))
    usual = given.get("threshold", safe)
    return {
        "threshold": usual,
        "update_threshold": stricter(min(usual, safe), UPDATE_STRICTNESS),
        "anchor_threshold": max(usual, calibration.extrapolated_threshold(ANCHOR_FMR)),
    }


@dataclass(frozen=True)
class Rules:
    """A gallery's rules. The thresholds are scores of the matcher named, and of no other.

    `Admission` explains the thresholds, and `Capacity` the cap on each finger and its policy.
    `history` is how many of a user's updates can be rolled back, or "all".
    """

    matcher: str
    kind: ScoreKind
    threshold: float
    update_threshold: float | None
    anchor_threshold: float
    fusion: str = "mean"
    capacity: int = 10
    policy: str = "fifo"
    history: Steps = "all"

    @classmethod
    def for_matcher(cls, matcher: BaseMatcher, given: dict[str, Any]) -> Self:
        """Complete the settings given, with thresholds from the matcher if it knows its FMR."""
        sign = sign_of(matcher.kind)
        distances = {name: sign * given[name] for name in THRESHOLDS if name in given}
        if matcher.on_grid and not 0 <= given.get("threshold", 0) < 1:
            raise InputError(
                f"a threshold of {given['threshold']:g} accepts every finger or none: "
                "distances run from 0 (identical) to 1"
            )
        if matcher.calibrated:
            distances = _calibrated_thresholds(given) | distances
        elif "threshold" not in distances:
            raise InputError(f"the matcher {matcher.name} has no default threshold; give one")
        elif given.get("fusion") == SUM:
            raise InputError(f"the fusion {SUM!r} needs the default matcher, not {matcher.name}")
        usual = distances["threshold"]
        margin = usual - distances.get("update_threshold", usual)
        distances.setdefault("anchor_threshold", usual + margin)
        scores = {name: sign * float(value) for name, value in distances.items()}
        fusion = SUM if matcher.calibrated else "mean"
        chosen: dict[str, Any] = {"update_threshold": None, "fusion": fusion}
        chosen |= {"history": USUAL_HISTORY} | given | scores
        settings = cls(matcher.identity, matcher.kind, **chosen)
        _ = settings.admission, settings.cap  # Each refuses values that cannot be.
        return settings

    def changed(self, matcher: BaseMatcher, given: dict[str, Any]) -> Self:
        """Apply changes. Thresholds that were the matcher's defaults follow the new rules.

        Otherwise a new `threshold` resets the anchor's, and can tighten that of update.
        """
        kept = given_settings({name: getattr(self, name) for name in NAMES})
        rules = {name: kept[name] for name in RULES}
        if matcher.calibrated and self == self.for_matcher(matcher, rules):
            kept = rules
        elif "threshold" in given:
            del kept["anchor_threshold"]
            if self.admission.update_threshold > self.sign * given["threshold"]:
                kept["update_threshold"] = given["threshold"]
        return self.for_matcher(matcher, kept | given)

    def require_matcher(self, matcher: BaseMatcher, path: Path) -> None:
        """Refuse a matcher that these thresholds, of the file `path`, were not made for."""
        if (self.matcher, self.kind) != (matcher.identity, matcher.kind):
            raise InputError(
                f"{path}: its thresholds are for the matcher '{self.matcher}', not "
                f"'{matcher.identity}'; open it with that one, or change over with "
                "`ridgematch gallery adopt` or Gallery(path).adopt(matcher)"
            )

    @property
    def sign(self) -> int:
        """The factor that turns the matcher's scores into distances."""
        return sign_of(self.kind)

    @property
    def admission(self) -> Admission:
        """The thresholds, as distances. Without an update threshold nothing is admitted.

        Its fusion is the one that templates are selected for, which under "sum" is the mean.
        """
        strict = -math.inf if self.update_threshold is None else self.sign * self.update_threshold
        usual, loose = self.sign * self.threshold, self.sign * self.anchor_threshold
        return Admission(usual, strict, loose, "mean" if self.fusion == SUM else self.fusion)

    @property
    def cap(self) -> Capacity:
        """The size cap and its policy."""
        return Capacity(self.capacity, self.policy)

    @classmethod
    def read(cls, database: sqlite3.Connection, *, write: bool = False) -> Self:
        """Return the settings in force. An earlier release's default thresholds become today's.

        The file records that move only if `write`, so that reading never changes it.
        """
        try:
            ((text,),) = database.execute("SELECT json FROM settings")
            recorded = cls(**json.loads(text))
            if recorded.history != "all":
                whole_number("history", recorded.history, 0)
            _ = recorded.admission, recorded.cap  # Each rejects invalid values.
        except (TypeError, ValueError) as error:
            raise DamagedGalleryError("settings", error) from error
        if not has_old_defaults(vars(recorded)):
            return recorded
        moved = cls.for_matcher(DEFAULT, {name: getattr(recorded, name) for name in RULES})
        return moved.install(database, "migrate") if write else moved

    def install(self, database: sqlite3.Connection, action: str = "create") -> Self:
        """Put these settings in force, and log them."""
        text = json.dumps(asdict(self))
        database.execute("DELETE FROM settings")
        database.execute("INSERT INTO settings VALUES (?)", (text,))
        record(database, None, action, detail=text)
        return self
