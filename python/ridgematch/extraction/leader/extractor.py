"""From pixels to a template with LEADER."""

import numpy as np
from numpy.typing import NDArray

from ...formats.images import at_standard_dpi
from ...formats.reading import STANDARD_DPI
from ...templates.template import Template
from ..contrast import Contrast
from .masking import on_the_finger
from .network import Network
from .tiling import find_peaks

_MARGIN_PX = 12
"""Background that the network sees around the print."""


class Leader:
    """The extractor. Making one loads the network."""

    def __init__(self) -> None:
        self._network = Network()

    def __call__(self, pixels: NDArray[np.uint8], dpi: int) -> Template:
        """Return the minutiae, with their confidence in percent as quality."""
        size = (pixels.shape[1], pixels.shape[0])
        standard = at_standard_dpi(pixels, dpi, dpi)
        contrast = Contrast(standard)
        extent = contrast.extent(_MARGIN_PX)
        if extent is None:
            return Template([], [], [], dpi=dpi, size=size)
        rows, columns = extent
        peaks = find_peaks(self._network, standard[rows, columns])
        peaks = on_the_finger(peaks.moved(columns.start, rows.start), contrast)
        x, y = (np.array([peaks.x, peaks.y]) + 0.5) * (dpi / STANDARD_DPI) - 0.5
        quality, kind = np.rint(100 * peaks.confidence), np.where(peaks.ending >= 0.5, 1, 2)
        return Template(x, y, peaks.angle, quality, kind, dpi, size=size)
