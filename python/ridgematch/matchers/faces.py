"""The eigenface matcher, and reading folders of face images."""

import hashlib
from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..base.arrays import Floats
from ..base.errors import InputError, naming
from ..base.inputs import register_input
from ..formats.sources import IMAGE_SUFFIXES, Source, find
from ..labels.guessing import evident
from ..labels.rules import LabelRule, announce, stated
from ..templates.identities import Identities
from .adapters import VectorMatcher
from .protocol import BaseMatcher
from .samples import Samples

MAX_COMPONENTS = 10_000
"""Training is refused if both the images and the pixels of one image number more than this."""


_FACE_SUFFIXES = IMAGE_SUFFIXES - {".wsq"} | {".ppm"}


class Faces(NamedTuple):
    """Face images as one (count, height, width) array of grey levels, with names and people."""

    images: NDArray[Any]
    labels: list[Hashable] | None
    names: list[str]


def load_faces(source: Source, *, labels: LabelRule | None = None) -> Faces:
    """Read equally sized images from a folder, glob or list, in natural name order.

    `labels` is as in `ridgematch.load`: by default a folder for each person, or names like `7_2`.
    """
    entries = [entry for entry in find(source) if entry.named or entry.suffix in _FACE_SUFFIXES]
    if not entries:
        raise InputError(f"{source}: holds no face images")
    images: list[NDArray[Any]] = []
    for entry in entries:
        with naming(entry.path):
            images.append(_grey_levels(entry.path))
            if images[-1].shape != images[0].shape:
                this, first = ("{1} x {0}".format(*images[i].shape) for i in (-1, 0))
                raise InputError(
                    f"is {this} pixels but {entries[0].path} is {first}; "
                    "crop and scale all faces to one size"
                )
    names = [entry.name for entry in entries]
    known = Identities(names)
    if labels is None and all(name.count("/") == 1 for name in names):
        labels = "folder"
    found = evident(known, folders=True) if labels is None else stated(labels, known, len(names))
    announce(found)
    return Faces(np.stack(images), found.labels, names)


def _grey_levels(path: str) -> NDArray[Any]:
    from PIL import Image

    from ..formats.grey import grey_levels

    register_input(path)
    try:
        with Image.open(path) as image:
            return grey_levels(image)
    except (Image.DecompressionBombError, SyntaxError) as error:
        raise InputError(str(error)) from error


class FaceMatcher(BaseMatcher):
    """Distances between faces projected onto their principal components (eigenfaces).

    A sample is a 2-D array of grey levels, of the size of the training images. Where lighting
    varies, turn on all three of `standardise`, `whiten` and `metric="cosine"`.

    Args:
        training: Aligned, equally sized images from which to learn the components.
        energy: The share of the variance that the components kept must explain.
        standardise: Give each image mean 0 and standard deviation 1 first.
        whiten: Scale each component to unit variance.
        metric: "euclidean", or "cosine" for one minus the cosine of the angle.
    """

    name = "eigenfaces"
    symmetric = True

    identity = ""
    """Changes with the options and with the training images."""

    def __init__(
        self,
        training: ArrayLike | Sequence[ArrayLike],
        *,
        energy: float = 0.95,
        standardise: bool = False,
        whiten: bool = False,
        metric: Literal["euclidean", "cosine"] = "euclidean",
    ) -> None:
        if not 0 < energy <= 1:
            raise InputError(f"energy must be above 0 and at most 1, not {energy}")
        if metric not in ("euclidean", "cosine"):
            raise InputError(f"metric must be 'euclidean' or 'cosine', not {metric!r}")
        images = _stacked(training)
        if min(len(images), images[0].size) > MAX_COMPONENTS:
            raise InputError(f"{len(images):,} training images; use at most {MAX_COMPONENTS:,}")
        self._shape, self._standardise, self._metric = images.shape[1:], standardise, metric
        pixels = self._pixels(images)
        self._mean = pixels.mean(axis=0)
        pixels -= self._mean
        axes, variances = _principal_axes(pixels, energy)
        self._axes = axes / np.sqrt(variances) if whiten else axes
        digest = hashlib.sha256(images.astype("<f4").tobytes()).hexdigest()[:16]
        self.identity = (
            f"eigenfaces energy={energy:g} standardise={standardise} whiten={whiten} "
            f"metric={metric} training={digest}"
        )

    @classmethod
    def for_lighting(cls, training: Samples, varied: bool) -> Self:
        """Learn plain eigenfaces, or with all three options if the lighting is `varied`."""
        metric: Any = "cosine" if varied else "euclidean"
        return cls(training, standardise=varied, whiten=varied, metric=metric)

    @property
    def components(self) -> int:
        """The number of eigenfaces kept."""
        return int(self._axes.shape[1])

    def features(self, images: ArrayLike | Sequence[ArrayLike]) -> NDArray[np.float64]:
        """Project images, giving one row of `components` numbers each."""
        stack = _stacked(images)
        if stack.shape[1:] != self._shape:
            raise InputError(
                f"images of shape {stack.shape[1:]}, but the matcher was trained on {self._shape}"
            )
        return np.asarray((self._pixels(stack) - self._mean) @ self._axes)

    def prepare(self, samples: Samples, *, threads: int | None = None) -> Samples:
        """Project each image, into a record that `scores` does not project again."""
        features = self.features(samples) if len(samples) else np.empty((0, self.components))
        return np.ascontiguousarray(features).view([("features", float, (self.components,))])[:, 0]

    def scores(self, probes: Samples, gallery: Samples, *, threads: int | None = None) -> Floats:
        """Return the distance of each probe (row) to each gallery image (column)."""
        sides = (
            own
            if isinstance(own, np.ndarray) and own.dtype.names
            else FaceMatcher.prepare(self, own)
            for own in (probes, gallery)
        )
        distances = VectorMatcher(self._metric).scores(*(own["features"] for own in sides))
        return distances.astype(np.float32)

    def _pixels(self, images: NDArray[Any]) -> NDArray[np.float64]:
        pixels = images.reshape(len(images), -1).astype(np.float64)
        if self._standardise:
            pixels -= pixels.mean(axis=1, keepdims=True)
            spread = pixels.std(axis=1, keepdims=True)
            pixels /= np.where(spread > 0, spread, 1)
        return pixels


def _stacked(images: ArrayLike | Sequence[ArrayLike]) -> NDArray[Any]:
    wanted = "faces must be one or more arrays of grey levels, all of one shape"
    try:
        stack = np.asarray(images)
    except ValueError as error:
        raise InputError(wanted) from error
    if stack.dtype.kind not in "uif" or stack.ndim < 2 or not stack.size:
        raise InputError(f"{wanted}; read image files with load_faces")
    if not np.isfinite(stack).all():
        raise InputError("a face image holds NaN or infinity")
    return stack


def _principal_axes(
    centred: NDArray[np.float64], energy: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the fewest unit axes, as columns, that explain `energy`, and their variances."""
    count, width = centred.shape
    # The smaller of the two Gram matrices has the same non-zero eigenvalues.
    values, vectors = np.linalg.eigh(centred @ centred.T if count < width else centred.T @ centred)
    values, vectors = values[::-1], vectors[:, ::-1]
    if values[0] <= 0:
        raise InputError("eigenfaces need at least two different training images")
    values = values[values > values[0] * 1e-10]
    kept = min(len(values), int(np.searchsorted(np.cumsum(values), energy * values.sum())) + 1)
    values, vectors = values[:kept], vectors[:, :kept]
    axes = centred.T @ vectors / np.sqrt(values) if count < width else vectors
    return axes, values / (count - 1)
