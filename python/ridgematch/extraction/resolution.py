"""Checking the resolution of images against the spacing of their ridges."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from statistics import median

from ..base.errors import InputError, naming
from ..formats.image_files import StoredImage
from ..formats.images import NATIVE_DPI, Scan
from ..formats.reading import STANDARD_DPI, Reading
from .ridge_period import is_plausible, ridge_period

_USUAL_PERIOD_PX = 9
_COMMON_DPI = (180, 250, 1000, 2000)
_IMAGES_MEASURED = 15
"""Of each folder."""

_OVERRULED = (
    "it states {stated} dpi, but its ridges fit only 500, so it was read at 500; "
    "--dpi (dpi=) overrides both"
)


def settled(images: Sequence[StoredImage], reading: Reading, pool: Executor) -> list[StoredImage]:
    """Return the images with a resolution that their ridges allow, or refuse them.

    Those of one folder that state the same resolution, or none, are judged together.
    """
    groups: dict[tuple[Path, tuple[int, int] | None, bool], list[int]] = {}
    for index, image in enumerate(images):
        if image.given_dpi is None and image.stated_dpi != (STANDARD_DPI, STANDARD_DPI):
            # Editors write an image's own tag, but not the resolution of a biometric record.
            is_tag = image.picture.dpi is None
            key = Path(image.file.path).parent, image.stated_dpi, is_tag
            groups.setdefault(key, []).append(index)
    result = list(images)
    for (_, stated, is_tag), indices in groups.items():
        members = [images[index] for index in indices]
        sample = members[:: math.ceil(len(members) / _IMAGES_MEASURED)]
        periods = [period for period in pool.map(_period_of, sample) if period is not None]
        period = median(periods) if periods else None
        fits_stated = period is None or is_plausible(period)
        if stated and stated[0] == stated[1] and stated[0] not in NATIVE_DPI:
            fits_standard = period is None or is_plausible(period * stated[0] / STANDARD_DPI)
            if fits_standard and fits_stated and is_tag:
                raise InputError(
                    f"{_describe_files(members)}: it states {stated[0]} dpi, as an image editor "
                    f"may write, but its ridges also allow {STANDARD_DPI}; "
                    "give the true resolution with --dpi (dpi=)"
                )
            # Some JPEG 2000 encoders write 1000 dpi whatever the scan, and image editors 300.
            if fits_standard and not fits_stated:
                for index in indices:
                    result[index] = images[index]._replace(given_dpi=STANDARD_DPI)
                    reading.note(images[index].file.path, _OVERRULED.format(stated=stated[0]))
                continue
        if period is not None and not fits_stated:
            raise InputError(f"{_describe_files(members)}: {_describe_mismatch(stated, period)}")
    return result


def check_ridge_period(image: StoredImage, scan: Scan) -> None:
    """Raise `InputError` if the ridges of one image contradict the resolution it was read at."""
    period = ridge_period(scan.pixels)
    if period is not None and not is_plausible(period):
        raise InputError(_describe_mismatch(image.stated_dpi, period))


def _period_of(image: StoredImage) -> float | None:
    with naming(image.file.path):
        return ridge_period(image.scan().pixels)


def _describe_files(images: Sequence[StoredImage]) -> str:
    return images[0].file.path + (f" and {len(images) - 1:,} more" if images[1:] else "")


def _describe_mismatch(stated: tuple[int, int] | None, period: float) -> str:
    if stated:
        return (
            f"it states {stated[0]} dpi, but its ridges are implausibly close or wide; "
            "give the true resolution with --dpi (dpi=)"
        )
    implied = STANDARD_DPI * period / _USUAL_PERIOD_PX
    dpi = min(_COMMON_DPI, key=lambda common: abs(math.log(common / implied)))
    return (
        f"no resolution is stated, and ridges {period:.1f} px apart are implausible at "
        f"the usual resolution; --dpi {dpi} (dpi={dpi}) would fit, or give the scanner's own"
    )
