"""Saying what a file is when no reader takes it."""

import re

import numpy as np

_EXPORT = "export ISO or ANSI"
_TO_PNG = "save it as PNG"
_BIOMETRIC = {
    rb"ICRS2\d": f"a proprietary Innovatrics template; {_EXPORT}",
    rb"version https://git-lfs": "a Git LFS pointer; run git lfs pull",
    rb"(?s).{0,2000}NISTBiometricInformationExchangePackage": (
        "an ANSI/NIST-ITL transaction in XML; export its traditional encoding"
    ),
    rb"FAC\0": "an ISO face image record",
    rb"IIR\0": "an ISO iris image record",
}
_IMAGES = {
    rb"GIF8[79]a": f"a GIF image; {_TO_PNG}",
    rb"(?s)RIFF.{4}WEBP": f"a WebP image; {_TO_PNG}",
    rb"(?s).{4}ftyp(?:hei[cx]|mif1|avif)": f"a HEIF or AVIF image; {_TO_PNG}",
    rb"(?s).{128}DICM": f"a DICOM image; {_TO_PNG}",
}
_OTHER = {
    rb"%PDF-": "a PDF document; save its prints as PNG",
    rb"PK\x03\x04": "a zip archive or an office document; unpack or export it",
    rb"(?s)\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|.{257}ustar": "an archive; unpack it",
    rb"\x93NUMPY": "a NumPy array; pass np.load(path) to rm.load if it is an image",
    rb"SQLite format 3": "an SQLite database; for a gallery, use ridgematch gallery export",
    rb"\x89RMI": "an index, which search and duplicates take; name the prints that it was made of",
    rb"MATLAB \d|\x89HDF": "a MATLAB or HDF5 file; export a CSV table of x, y and angle",
    rb"\s*<[?!a-zA-Z][ -~]{4}": f"an XML or HTML document; {_EXPORT}",
    rb'\s*[\[{][\s\[{]*"': f"JSON that is no SourceAFIS template; {_EXPORT}",
}
_LEAST_SIDE, _MOST_SIDE = 64, 2048
RAW_BYTES = _MOST_SIDE**2
"""How much of a file `described` needs to recognise raw pixels."""
_MOST_CARD_BYTES = 2048


def never_a_stray(head: bytes) -> str | None:
    """Describe a file that was surely meant as a print, so that it is not passed over."""
    return _first_match(_BIOMETRIC, head)


def is_unsupported_image(head: bytes) -> bool:
    """Tell whether a file starts as an image of a format that is not decoded."""
    return _first_match(_IMAGES, head) is not None


def described(data: bytes) -> str | None:
    """Say what a file is, as far as its bytes show, and what to do."""
    if what := _first_match(_BIOMETRIC | _IMAGES | _OTHER, data):
        return what
    if data.replace(b"\0", b"").isascii() and data.count(b"\n") * _MOST_SIDE >= len(data):
        return "text that is no known listing of minutiae"
    if size := _raw_size(data):
        width, height = size
        return (
            f"raw grey pixels with no header, probably {width} x {height}; save it as PNG, or pass "
            f"np.fromfile(path, 'uint8').reshape({height}, {width}) to rm.load"
        )
    return None


def unknown(size: int) -> str:
    """Say what a file of `size` bytes may be, when its bytes show nothing."""
    what = "a proprietary or damaged template, or none at all"
    if size <= _MOST_CARD_BYTES:
        what += "; for a compact card record pass --format iso-compact (format='iso-compact')"
    return what


def _first_match(descriptions: dict[bytes, str], head: bytes) -> str | None:
    return next((what for magic, what in descriptions.items() if re.match(magic, head)), None)


def _raw_size(data: bytes) -> tuple[int, int] | None:
    """Return the width and height at which each row is most like the one above, if it is like."""
    widths = [w for w in range(_LEAST_SIDE, _MOST_SIDE + 1) if len(data) % w == 0]
    widths = [width for width in widths if _LEAST_SIDE <= len(data) // width <= _MOST_SIDE]
    if not widths:
        return None
    pixels = np.frombuffer(data, np.uint8).astype(np.int16)
    unlike = {width: np.abs(pixels[width:] - pixels[:-width]).mean() for width in widths}
    width = min(unlike, key=unlike.__getitem__)
    spread = np.abs(pixels - pixels.mean()).mean()
    return (width, len(data) // width) if unlike[width] < spread else None
