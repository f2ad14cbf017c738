"""Templates as points with their directions."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..base.arrays import Floats
from ..extraction.quality import capture_quality
from ..templates.records import KIND
from ..templates.template import Template
from ..templates.template_set import TemplateSet
from .figures import axes_or_new, literal, mark_as_sample

_STYLES = (
    ("type unknown", "D", "tab:green"),
    ("ending", "o", "tab:red"),
    ("bifurcation", "s", "tab:blue"),
)
_TAIL_INCHES = 0.03
_PALEST = 0.25
_PANELS_ACROSS = 4


def marks(template: Template, dpi: float) -> tuple[Floats, Floats]:
    """Return each minutia's place, and the tip of its tail, in pixels at `dpi`."""
    points, angles = (
        np.column_stack([template.x, template.y]) * (dpi / template.dpi),
        np.radians(template.angle),
    )
    return points, points + _TAIL_INCHES * dpi * np.column_stack([np.cos(angles), -np.sin(angles)])


def plot_template(
    template: Template, ax: Axes | None = None, *, image: ArrayLike | None = None
) -> Axes:
    """Draw minutiae as seen on the finger's image, each with a tail along its direction.

    Minutiae of low quality are paler. `image`, an array or a Pillow image of the print, is drawn
    beneath, scaled to the template's size.
    """
    ax = axes_or_new(ax, (5, 6))
    mark_as_sample(ax)
    if image is not None:
        pixels = np.asarray(image)
        width, height = template.size or pixels.shape[1::-1]
        ax.imshow(pixels, cmap="gray", alpha=0.5, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    quality = np.full(len(template), 100) if template.quality is None else template.quality
    opacity = np.interp(quality, (0, 100), (_PALEST, 1))
    points, tips = marks(template, template.dpi)
    kinds = KIND.of(template.records)
    for kind, (label, marker, colour) in enumerate(_STYLES):
        chosen = kinds == kind
        if chosen.any():
            x, y = points[chosen].T
            colours = [to_rgba(colour, alpha) for alpha in opacity[chosen].tolist()]
            ax.scatter(x, y, 20, marker=marker, facecolors="none", edgecolors=colours, label=label)
            tails = np.stack([points[chosen], tips[chosen]], axis=1)
            ax.add_collection(LineCollection(list(tails), colors=colours, linewidths=1))
    if template.size:
        ax.update_datalim([(0, 0), template.size])
    ax.autoscale_view()
    ax.yaxis.set_inverted(True)
    ax.set(aspect="equal", xlabel="x (px)", ylabel="y (px)")
    if len(template):
        ax.legend(loc="best", fontsize="small")
    return ax


def template_sheet(templates: TemplateSet, images: Sequence[ArrayLike | None]) -> Figure:
    """Draw a few templates side by side, each over its image if it has one."""
    across = max(1, min(len(templates), _PANELS_ACROSS))
    down = max(1, math.ceil(len(templates) / across))
    figure = Figure(figsize=(4.5 * across, 5.2 * down), layout="constrained")
    for index, (template, image) in enumerate(zip(templates, images, strict=True)):
        ax = plot_template(template, figure.add_subplot(down, across, index + 1), image=image)
        facts = f"{len(template)} minutiae, {template.dpi} dpi"
        if template.quality is not None:
            facts += f", quality {capture_quality(template):.0f}"
        ax.set_title(f"{literal(templates.names[index])}\n{facts}", fontsize="medium")
    return figure
