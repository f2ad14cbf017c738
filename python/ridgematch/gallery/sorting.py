"""Sorting the samples that a person vouches for into fingers, and leaving out the unfit."""

from collections.abc import Container, Mapping

import numpy as np

from ..scores.lazy import LazyMatrix
from ..selection.distances import squares_of
from ..selection.users import Count
from ..templates.template import MIN_MINUTIAE
from . import samples
from .captures import fault_of
from .choosing import USUAL_K, Squares, distinct, warn_of
from .decisions import Judge
from .fingers import told_apart, unnamed
from .history import Holding, by_finger

_OVERRIDE = "pass allow_poor=True (--allow-poor) to take it anyway"
TOO_SMALL = f"the capture is too poor: no sample has {MIN_MINUTIAE} minutiae or more"
_STRAYS = (
    "a sample of {} matches none of the others, and was left out; "
    "if it is another finger, enrol it with finger= (--finger)"
)
_MULTIPLE_FINGERS = (
    "the samples match as {} different fingers; give each finger in a call of its own, with "
    "finger= (--finger), or omit it and enrol with multiple_fingers=True (--multiple-fingers)"
)
_POOR = f"a capture of {{}} is too poor, and was left out; {_OVERRIDE}"


def into_fingers(
    judge: Judge,
    offered: Mapping[str, list[Holding]],
    k: Count,
    *,
    split_positions: Container[int],
    allow_poor: bool,
) -> tuple[dict[str, list[Holding]], Squares, dict[str, str]]:
    """Return each user's fit samples with their fingers, any squares, and why others have none.

    Samples come with the position that their record or the caller gives. Those with one position
    must be of one finger, unless it is among `split_positions`.
    """
    offered = {user: distinct(own) for user, own in offered.items()}
    causes = {user: TOO_SMALL for user, own in offered.items() if not own}
    if not judge.matcher.calibrated:
        return {user: own for user, own in offered.items() if own}, {}, causes
    groups = [(user, own) for user, held in offered.items() for own in by_finger(held).values()]
    pool = samples.together([holding.sample for _, own in groups for holding in own])
    ends = np.cumsum([len(own) for _, own in groups], dtype=np.intp)
    places = np.split(np.arange(len(pool)), ends)[:-1]
    squares = squares_of(LazyMatrix(pool, None, judge.matcher), places) if groups else ()
    fit: dict[str, list[Holding]] = {}
    known: Squares = {}
    strays, poor = [], []
    for (user, own), square in zip(groups, squares, strict=True):
        faults = [not allow_poor and fault_of(holding.sample) for holding in own]
        good = np.array([not fault for fault in faults])
        if not (fingers := told_apart(square, good)):
            causes[user] = describe_poor_capture(str(faults[0]))
            continue
        if len(fingers) > 1 and own[0].finger not in split_positions:
            # Samples that match no other may be poor captures. Two matching groups are two fingers.
            is_ambiguous = sum(len(members) > 1 for members in fingers) < 2
            if not (is_ambiguous and allow_poor):
                causes[user] = _MULTIPLE_FINGERS.format(len(fingers))
                if is_ambiguous:
                    causes[user] += f". If they are poor captures of one finger, {_OVERRIDE}"
                continue
            fingers = [np.sort(np.concatenate(fingers))]
        kept = np.sort(np.concatenate(fingers))
        if good[kept].sum() < good.sum():
            strays.append(user)
        elif len(kept) < min(len(own), USUAL_K if k == "auto" else k):
            poor.append(user)
        taken, finger = fit.setdefault(user, []), own[0].finger
        for members in fingers:
            if finger == 0:
                finger = unnamed(by_finger(taken))
            taken += [own[at]._replace(finger=finger) for at in members]
            known[user, finger] = square[members[:, None], members]
            finger = 0
    warn_of([user for user in strays if user not in causes], _STRAYS)
    warn_of([user for user in poor if user not in causes], _POOR)
    return {user: own for user, own in fit.items() if user not in causes}, known, causes


def describe_poor_capture(reason: str) -> str:
    """Return the error message for a finger whose captures are all too poor."""
    return f"the capture is too poor: {reason}; {_OVERRIDE}"
