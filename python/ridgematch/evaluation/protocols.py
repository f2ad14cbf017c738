"""Which pairs of a set are compared."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Indices, checked_pairs
from ..base.errors import InputError
from ..labels.fingers import Fingers, Labels
from ..labels.names import natural_key

ProtocolName = Literal["all", "unordered", "fvc"]
PairProtocol = ProtocolName | ArrayLike
"""A name or an (m, 2) list of row and column indices.

"all" is every pair of different samples, in both orders unless the scores are symmetric.
"unordered" is every pair once, with the earlier sample as the probe. "fvc" is every genuine pair
once, and impostor pairs among the fingers' first impressions; there the later sample is the probe.
For "fvc", samples are in the natural order of their names, or else in the order of their rows.
"""

_BATCH = 1 << 18


def protocol_name(protocol: PairProtocol) -> str:
    """Return the protocol's name, which is "pairs" for a list."""
    if not isinstance(protocol, str):
        return "pairs"
    if protocol not in get_args(ProtocolName):
        names = ", ".join(map(repr, get_args(ProtocolName)))
        raise InputError(f"protocol must be {names} or a list of pairs, not {protocol!r}")
    return protocol


def protocol_pairs(labels: Labels, protocol: PairProtocol = "fvc") -> Indices:
    """Return a protocol's (probe, gallery) index pairs; for "all", in both orders."""
    return np.concatenate([np.empty((0, 2), np.intp), *pair_batches(Fingers.of(labels), protocol)])


def pair_batches(
    fingers: Fingers, protocol: PairProtocol, names: Sequence[str] | None = None
) -> Iterator[Indices]:
    """Yield a protocol's pairs in batches of bounded size. `names` order the samples for "fvc"."""
    name = protocol_name(protocol)
    if name == "pairs":
        pairs = checked_pairs(protocol, fingers.shape)
        yield from (pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH))
        return
    waiting: list[Indices] = []
    count = 0
    for sample, others in _partners(fingers, name, names):
        pairs = np.column_stack([np.full(len(others), sample), others])
        # FVC enrols the earlier impression, and matches the later images against it.
        waiting.append(pairs[:, ::-1] if name == "fvc" else pairs)
        count += len(others)
        if count >= _BATCH:
            yield np.concatenate(waiting)
            waiting, count = [], 0
    if count:
        yield np.concatenate(waiting)


def pair_count(fingers: Fingers, protocol: PairProtocol) -> int:
    """Return how many pairs `pair_batches` gives."""
    name, size = protocol_name(protocol), len(fingers.rows)
    if name == "pairs":
        return len(checked_pairs(protocol, fingers.shape))
    if name == "fvc":
        groups = np.r_[np.bincount(fingers.rows), len(fingers.names)]
        return int((groups * (groups - 1) // 2).sum())
    return size * (size - 1) // (1 if name == "all" else 2)


def _partners(
    fingers: Fingers, name: str, sample_names: Sequence[str] | None
) -> Iterator[tuple[np.intp, Indices]]:
    everyone = np.arange(len(fingers.rows))
    if name == "all":
        yield from ((probe, np.delete(everyone, probe)) for probe in everyone)
        return
    groups = [everyone]
    if name == "fvc" and len(everyone):
        order = everyone
        if sample_names:
            order = np.array(list(map(natural_key, sample_names)), object).argsort(kind="stable")
        ordered_fingers = fingers.rows[order]
        by_finger = order[ordered_fingers.argsort(kind="stable")]
        groups = np.split(by_finger, np.bincount(fingers.rows).cumsum()[:-1])
        first_impressions = np.unique(ordered_fingers, return_index=True)[1]
        groups.append(order[np.sort(first_impressions)])
    for group in groups:
        yield from ((probe, group[place + 1 :]) for place, probe in enumerate(group))
