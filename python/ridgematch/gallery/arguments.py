"""Checking the users, probes and fingers that `Gallery`'s methods are given."""

import re
from numbers import Integral
from typing import Any

from ..base.errors import InputError
from ..matchers.samples import Dataset
from .decisions import MOST_PROBES
from .fingers import checked_finger
from .history import Holding, by_finger
from .samples import listed

_UNDECODED = re.compile(r"[\ud800-\udfff]")
"""What Python makes of bytes in an argument or a file name that are not text."""


def checked_name(user: object) -> str:
    """Return a user's name as text."""
    if (
        not isinstance(user, str | Integral)
        or not str(user).strip()
        or _UNDECODED.search(str(user))
    ):
        raise InputError(f"a user's name must be text or a whole number, not {user!r}")
    return str(user)


def checked_probes(probe: Any, like: Any) -> list[Any]:
    """Return one probe, or one for each finger, as `listed` does."""
    probes = listed(probe, like)
    if len(probes) > MOST_PROBES:
        raise InputError(f"expected one probe, or one for each finger, not {len(probes):,}")
    return probes


def of_finger(user: str, held: list[Holding], finger: int | None) -> list[Holding]:
    """Return the templates of one finger, which the user must have, or of all."""
    if finger is not None and checked_finger(finger) not in (fingers := by_finger(held)):
        raise InputError(
            f"user {user!r} has no finger {finger}, only {', '.join(map(str, fingers))}"
        )
    return [holding for holding in held if finger in (None, holding.finger)]


def supervised(offered: list[Any], source: Any, finger: int | None) -> list[Holding]:
    """Give the samples listed from `source` the `finger` stated, or the ones in their records."""
    positions = Dataset.of("", source).more.positions if finger is None else None
    fingers = positions or [checked_finger(0 if finger is None else finger)] * len(offered)
    pairs = zip(offered, fingers, strict=True)
    return [Holding(sample, "supervised", finger=own) for sample, own in pairs]
