"""A drawing of one match."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..matchers import Match
from ..matchers import match as match_templates
from ..templates.template import Template
from .figures import axes_or_new, legend_label, mark_as_sample
from .minutiae import marks

_DPI = 500


def plot_match(
    a: Template,
    b: Template,
    match: Match | None = None,
    ax: Axes | None = None,
    *,
    names: tuple[str, str] = ("first", "second"),
) -> Axes:
    """Draw `a` aligned onto `b`, with each pair joined and the unpaired minutiae faint.

    `match` defaults to `ridgematch.match(a, b)`. The axes are those of `b`, at 500 dpi.
    """
    match = match_templates(a, b) if match is None else match
    ax = axes_or_new(ax, (6.5, 7))
    mark_as_sample(ax)
    ends = []
    for side, (template, colour, marker) in enumerate(
        ((match.align(a), "C0", "o"), (b, "C1", "s"))
    ):
        points, tips = marks(template, _DPI)
        paired = np.isin(np.arange(len(points)), match.pairs[:, side])
        for chosen, alpha, label in ((paired, 1, legend_label(names[side])), (~paired, 0.3, None)):
            tails = list(np.stack([points[chosen], tips[chosen]], axis=1))
            ax.add_collection(LineCollection(tails, colors=colour, alpha=alpha, linewidths=1.1))
            x, y = points[chosen].T
            ax.plot(x, y, marker, color=colour, alpha=alpha, fillstyle="none", ms=5, label=label)
        ends.append(points[match.pairs[:, side]])
    joins = list(np.stack(ends, axis=1))
    ax.add_collection(LineCollection(joins, colors="k", linewidths=1.8, label="pair", zorder=3))
    ax.autoscale()
    ax.set_aspect("equal", adjustable="datalim")
    ax.yaxis.set_inverted(True)
    ax.set(xlabel="x (px at 500 dpi)", ylabel="y (px at 500 dpi)")
    ax.set_title(
        f"Distance {match.distance:.4f}, {len(match.pairs)} pairs, rotation {match.rotation:.1f}°"
    )
    ax.legend()
    return ax
