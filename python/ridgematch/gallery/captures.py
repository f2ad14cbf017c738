"""Whether a capture is good enough to enrol, or to be worth a refusal."""

import numpy as np

from ..templates.template import Template

_FEWEST_MINUTIAE = 12
_NOISE_QUALITY = 32
"""Noise yields many minutiae, but the mean quality of even their best quarter is below this."""
# A small area is enough if it holds the equal of this many certain minutiae.
_PATCH_MM2, _CERTAIN_MINUTIAE = 50, 10
_MM_PER_INCH = 25.4


def fault_of(template: Template) -> str:
    """Say what makes a capture too poor, or return "" if nothing does."""
    if len(template) < _FEWEST_MINUTIAE:
        return f"it has {len(template)} minutiae, and {_FEWEST_MINUTIAE} are needed"
    if (quality := template.quality) is None:
        return ""
    if np.sort(quality)[-(len(quality) // 4) :].mean() < _NOISE_QUALITY:
        return "it shows no clear minutiae, as in noise or a smudge"
    if ((quality / 100) ** 2).sum() >= _CERTAIN_MINUTIAE:
        return ""
    area = np.ptp(template.x) * np.ptp(template.y) * (_MM_PER_INCH / template.dpi) ** 2
    return f"its minutiae span only {area:.0f} square mm" if area < _PATCH_MM2 else ""
