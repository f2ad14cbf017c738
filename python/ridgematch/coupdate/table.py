"""The 42 clients of Didaci, Marcialis and Roli (ICB 2009), from their Table 1."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CREDIT = (
    "Table 1 of L. Didaci, G. L. Marcialis and F. Roli (ICB 2009): 42 clients with 20 Equinox "
    "faces and 20 Biometrika Fx2000 fingerprints each"
)
_SAMPLES = 20

# Clients 1 to 42: the mean degree m, and how many of the 20 samples are connected.
# fmt: off
_FACE_DEGREES = (
     1,  3,  3,  4,  3,  3,  2,  3,  2,  3,  4,  4,  3,  5,  3,  3,  2,  4,  2,  3,  3,
     4,  4,  3,  4,  4,  3,  1,  3,  2,  4,  2,  5,  2,  2,  3,  4,  4,  5,  3,  3,  2,
)
_FACES_CONNECTED = (
     8, 16, 17, 17, 15, 17, 13, 17, 13, 17, 20, 10, 18, 18, 13, 16, 11, 17, 15, 17, 15,
    17, 16, 16, 15, 17, 18, 15, 15, 13, 16,  7, 18, 12, 19, 17, 15, 17, 18, 16, 16, 13,
)
_FINGER_DEGREES = (
     0,  2,  2,  2,  1,  1,  1,  1,  0,  1,  1,  1,  1,  1,  0,  2,  1,  1,  3,  2,  1,
     0,  1,  0,  2,  2,  1,  2,  0,  1,  0,  3,  1,  1,  2,  0,  1,  0,  1,  0,  2,  1,
)
_FINGERS_CONNECTED = (
     0,  8,  4,  4,  5,  2,  4,  4,  0,  3,  7,  5,  7,  3,  0,  7,  6,  2,  6, 10,  2,
     0,  3,  0,  9,  8,  7,  5,  0,  4,  0,  4,  3,  2,  4,  0,  2,  0,  3,  0,  8,  2,
)
# fmt: on


class Clients(NamedTuple):
    """The first three arguments of `predict`: one row a client and one column a trait."""

    m: NDArray[np.int64] | NDArray[np.float64]
    fc: NDArray[np.float64]
    n_total: int | NDArray[np.int64]


def table1() -> Clients:
    """Return the paper's clients, face then fingerprint. Its client 11 is row 10."""
    return Clients(
        np.column_stack([_FACE_DEGREES, _FINGER_DEGREES]),
        np.column_stack([_FACES_CONNECTED, _FINGERS_CONNECTED]) / _SAMPLES,
        _SAMPLES,
    )
