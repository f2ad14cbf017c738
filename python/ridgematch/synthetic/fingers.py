"""What belongs to a finger and not to one impression: ridge flow, minutiae and habits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .draws import Points, Reals, heading, normal, point, scatter, uniform

ELONGATION = 1.12
"""Pads and contacts are ellipses: their half-axes are a radius over and times this."""
PAD_RADIUS = 1.5
"""In contact radii, as are all lengths here that are not marked as pixels."""
HABITS = 3

_WHORLS, _ARCHES = 0.3, 0.06
_CELL_PIXELS = 10
_TRANSIENT_SHARE = 0.3
_AGEING_PERIOD = 500, 1100


@dataclass(frozen=True)
class Fingers:
    """A group of fingers, one a row."""

    cores: Points
    deltas: Points
    positions: Points
    directions: Points
    kinds: NDArray[np.int8]
    clarity: Reals
    """From 0 to 1 for each minutia: clear ones are found more often, with higher quality."""
    fading: Reals
    """How much clarity a minutia loses when wear or a crease is at its worst."""
    fading_phase: Reals
    ageing_rate: Reals
    """Radians an impression of the slow cycle that wear and placement follow."""
    drift: Points
    habit_centres: Points
    habit_turns: Reals
    skin: Reals
    """Added to each capture's noise level: some fingers always print worse."""


def draw_fingers(rng: np.random.Generator, count: int, minutiae: int, radius: float) -> Fingers:
    """Draw fingers with `minutiae` each, for a contact of `radius` pixels."""
    cores, deltas = _singular_points(rng, count, radius)
    positions, distinct = _spaced_positions(rng, (count, minutiae), radius)
    shape = positions.shape
    return Fingers(
        cores=cores,
        deltas=deltas,
        positions=positions,
        directions=along_ridges(rng, positions, cores[:, None], deltas[:, None]),
        kinds=rng.integers(1, 3, shape, np.int8),
        clarity=np.where(distinct, uniform(rng, shape), np.float32(-np.inf)),
        fading=(uniform(rng, shape) < _TRANSIENT_SHARE) * np.float32(3),
        fading_phase=uniform(rng, shape, 0, 2 * np.pi),
        ageing_rate=np.float32(2 * np.pi) / uniform(rng, count, *_AGEING_PERIOD),
        drift=heading(uniform(rng, count, 0, 2 * np.pi), 0.25),
        habit_centres=heading(
            uniform(rng, (count, HABITS), 0, 2 * np.pi), uniform(rng, (count, HABITS), 0.15, 0.35)
        ),
        habit_turns=normal(rng, (count, HABITS), np.radians(8)),
        skin=uniform(rng, count, 0.02, 0.1),
    )


def along_ridges(rng: np.random.Generator, at: Points, cores: Points, deltas: Points) -> Points:
    """Return unit vectors that follow the ridge flow, each one way or the other at random.

    The flow is a zero-pole field: it turns by half the angle to each core, less half the angle
    to each delta. The last axis of `cores` and `deltas` holds a finger's two of each.
    """
    towards_cores = (at - cores[..., 0]) * (at - cores[..., 1])
    towards_deltas = (at - deltas[..., 0]) * (at - deltas[..., 1])
    doubled = np.angle(towards_cores * towards_deltas.conj())
    return heading(doubled / 2 + (uniform(rng, at.shape) < 0.5) * np.float32(np.pi))


def _singular_points(rng: np.random.Generator, count: int, radius: float) -> tuple[Points, Points]:
    """Place two cores and two deltas a finger; a core on top of a delta cancels it."""
    pattern = uniform(rng, count)
    whorl, arch = pattern < _WHORLS, pattern > 1 - _ARCHES
    side = np.where(uniform(rng, count) < 0.5, 1, -1)
    cores = scatter(rng, (count, 2), 15) + np.array([25j, -20j])
    deltas = scatter(rng, (count, 2), 25) + np.outer(side, [115, -115]) - 135j
    deltas[arch, 0] = cores[arch, 0] - 45j
    deltas[~whorl, 1] = cores[~whorl, 1]
    return (cores / radius).astype(np.complex64), (deltas / radius).astype(np.complex64)


def _spaced_positions(
    rng: np.random.Generator, shape: tuple[int, int], radius: float
) -> tuple[Points, NDArray[np.bool]]:
    """Spread points over the pad, and mark one point in each occupied cell, a ridge wide."""
    spread = heading(uniform(rng, shape, 0, 2 * np.pi), np.sqrt(uniform(rng, shape)))
    cells = PAD_RADIUS * radius / _CELL_PIXELS
    column = np.rint(spread.real * (cells / ELONGATION))
    row = np.rint(spread.imag * (cells * ELONGATION))
    keys = np.sort((column.astype(np.int32) + 512) * 1024 + row.astype(np.int32) + 512, axis=1)
    distinct = np.diff(keys, axis=1, prepend=-1) > 0
    column, row = np.divmod(keys, 1024)
    x, y = (axis - 512 + uniform(rng, shape, -0.3, 0.3) for axis in (column, row))
    return point(x, y) * np.float32(_CELL_PIXELS / radius), distinct
