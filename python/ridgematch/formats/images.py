"""Fingerprint images as 8-bit grey pixels at a resolution that extractors work at."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from ..base.errors import InputError
from . import wsq_images
from .grey import grey_levels
from .pictures import Picture
from .reading import PLAUSIBLE_DPI, STANDARD_DPI, implausible_resolution

MAX_INCHES = 4
"""The longest side. A finger with all its joints is 3 inches long."""
MAX_PIXELS = 25_000_000
MIN_SIDE = 32

_FORMATS = ("TIFF", "PNG", "BMP", "JPEG", "JPEG2000", "PPM")
# Programs write 72 or 96 dpi, or a bare aspect ratio, when they do not know the resolution.
_PLACEHOLDER_DPI = (0, 1, 72, 96)
# Extractors expect the ridge spacing of 500 dpi, and tolerate this much without resampling.
NATIVE_DPI = range(450, 601)
_SIDEWAYS = (5, 6, 7, 8)  # The EXIF orientations that swap the axes.
_RAW_MODES = {8: "L", 16: "I;16B"}


class Scan(NamedTuple):
    """Pixels, 0 for black, and their resolution in dots an inch."""

    pixels: NDArray[np.uint8]
    dpi: int


def stated_dpi(data: bytes, picture: Picture) -> tuple[int, int] | None:
    """Return the resolution across and down that a file gives for one of its images."""
    with _decoding():
        return _stated_dpi(_open(data, picture), picture)


def read_scan(data: bytes, picture: Picture, dpi: int | None = None) -> Scan:
    """Decode an image. One far from 500 dpi, or with oblong pixels, is resampled to 500 dpi."""
    with _decoding():
        image = _open(data, picture)
        x_dpi, y_dpi = (dpi, dpi) if dpi else _stated_dpi(image, picture) or (STANDARD_DPI,) * 2
        _check_extent(image.size, x_dpi, y_dpi)
        if image.format == "TIFF" and getattr(image, "is_animated", False):
            raise InputError("a TIFF of several pages; save each print as a file of its own")
        if image.format == "WSQ":
            image = wsq_images.decode(data[picture.span], image.size)
        x_dpi, y_dpi = _upright(image, (x_dpi, y_dpi))
        pixels = _eight_bits(image)
    if picture.is_mirrored:
        pixels = np.fliplr(pixels).copy()
    if x_dpi == y_dpi and x_dpi in NATIVE_DPI:
        return Scan(pixels, x_dpi)
    return Scan(at_standard_dpi(pixels, x_dpi, y_dpi), STANDARD_DPI)


def at_standard_dpi(pixels: NDArray[np.uint8], x_dpi: int, y_dpi: int) -> NDArray[np.uint8]:
    """Resample grey pixels to 500 dpi."""
    height, width = pixels.shape
    size = (width * STANDARD_DPI // x_dpi, height * STANDARD_DPI // y_dpi)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))


def as_tiff(source: Image.Image | NDArray[Any]) -> bytes:
    """Return the bytes of an uncompressed grey file, which keeps an image's resolution."""
    stream = io.BytesIO()
    with _decoding():
        image = _image_of(source) if isinstance(source, np.ndarray) else source
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        dpi = _upright(image, _recorded_dpi(image))
        Image.fromarray(_eight_bits(image)).save(stream, "TIFF", dpi=dpi)
    return stream.getvalue()


def _image_of(levels: NDArray[Any]) -> Image.Image:
    if levels.ndim != 2 or levels.dtype.kind not in "buif" or not levels.size:
        raise InputError(
            f"an array of {levels.dtype} and shape {levels.shape} is no image; "
            "give rows by columns of grey levels"
        )
    if not (levels.min() >= 0 and np.isfinite(levels.max())):
        raise InputError("grey levels must be finite, and 0 (black) or more")
    bytewise = levels.dtype.kind in "ui" and levels.max() <= 255
    return Image.fromarray(levels.astype(np.uint8 if bytewise else np.float32))


def _upright(image: Image.Image, dpi: tuple[int, int]) -> tuple[int, int]:
    return dpi[::-1] if image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS else dpi


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"too large: the limit is {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise InputError(
            "damaged image, or a kind that cannot be decoded; save it as PNG"
        ) from error
    except Exception as error:  # Decoders raise all manner of errors on damaged data.
        raise InputError(f"damaged or truncated image: {error}") from error


def _open(data: bytes, picture: Picture) -> Image.Image:
    encoded = data[picture.span]
    if picture.raw_bits is not None and picture.size:
        if picture.raw_bits not in _RAW_MODES:
            raise InputError(f"uncompressed pixels of {picture.raw_bits} bits; 8 and 16 are read")
        width, height = picture.size
        if len(encoded) != width * height * picture.raw_bits // 8:
            raise InputError(f"damaged image: {len(encoded):,} bytes for {width} x {height} pixels")
        return Image.frombytes(_RAW_MODES[picture.raw_bits], picture.size, encoded)
    if encoded.startswith(wsq_images.MAGIC):
        return wsq_images.header(encoded)
    return Image.open(io.BytesIO(encoded), formats=_FORMATS)


def _recorded_dpi(image: Image.Image) -> tuple[int, int]:
    # A TIFF's resolution may be 0/0.
    x_dpi, y_dpi = np.nan_to_num(np.array(image.info.get("dpi", (0, 0)), np.float64)).tolist()
    return round(x_dpi), round(y_dpi)


def _stated_dpi(image: Image.Image, picture: Picture) -> tuple[int, int] | None:
    x_dpi, y_dpi = picture.dpi or _recorded_dpi(image)
    if x_dpi in _PLACEHOLDER_DPI and y_dpi in _PLACEHOLDER_DPI:
        return None
    for value in (x_dpi, y_dpi):
        if value not in PLAUSIBLE_DPI:
            raise implausible_resolution(f"{value} dpi")
    return x_dpi, y_dpi


def _check_extent(size: tuple[int, int], x_dpi: int, y_dpi: int) -> None:
    width, height = size
    inches = (width / x_dpi, height / y_dpi)
    shape = f"{width:,} x {height:,} pixels at {x_dpi} dpi"
    if max(inches) > MAX_INCHES or width * height > MAX_PIXELS:
        raise InputError(
            f"too large: {shape}; the limit is {MAX_INCHES} inches a side and {MAX_PIXELS:,} "
            "pixels. Crop it to one finger, or give the true resolution with --dpi (dpi=)"
        )
    if min(inches) * STANDARD_DPI < MIN_SIDE:
        raise InputError(f"too small for a fingerprint: {shape}")


def _eight_bits(image: Image.Image) -> NDArray[np.uint8]:
    levels = grey_levels(image)
    if levels.dtype == np.uint8:
        return levels
    # Deep images seldom fill their range.
    np.nan_to_num(levels, copy=False, posinf=0).clip(min=0, out=levels)
    levels *= 255 / (levels.max() or 1)
    return np.asarray(levels.round(out=levels), np.uint8)
