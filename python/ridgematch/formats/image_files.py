"""The images that a file holds. Each is read again when it is wanted, so none waits in memory."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import naming
from . import images
from .images import Scan
from .pictures import Picture
from .reading import Content, File, Reading
from .registry import FAMILIES, Family, name_of
from .wsq_images import stop_decoders


class StoredImage(NamedTuple):
    """One image of a file."""

    file: File
    picture: Picture
    stated_dpi: tuple[int, int] | None
    """What the file says, across and down. It is not looked at if `given_dpi` is known."""
    given_dpi: int | None

    def scan(self) -> Scan:
        """Decode it."""
        return images.read_scan(self.file.content(), self.picture, self.given_dpi)


def images_in(file: File, family: Family, reading: Reading) -> tuple[Content, list[StoredImage]]:
    """List the images of single fingers, without decoding them."""
    with naming(file.path):
        data = file.content()
        every = family.pictures(data) if family.pictures else []
        indices = reading.select_single_fingers(file.path, [picture.position for picture in every])
        pictures = [every[index] for index in indices]
        stated = [None if reading.dpi else images.stated_dpi(data, each) for each in pictures]
    stored = [StoredImage(file, *each, reading.dpi) for each in zip(pictures, stated, strict=True)]
    positions = [picture.position for picture in pictures]
    return Content.of_views(name_of(family), file, positions), stored


def pixels_of(path: str, content: Content, reading: Reading) -> list[NDArray[np.uint8] | None]:
    """Return the image of each template that a file gave, or None where it was not extracted."""
    family = FAMILIES[content.format]
    if family.read or not Path(path).is_file():
        return [None] * len(content.names)
    _, stored = images_in(File(path, "", b""), family, reading)
    try:
        return [image.scan().pixels for image in stored]
    finally:
        stop_decoders()
