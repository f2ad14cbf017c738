"""Plots of template selection and update."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from scipy.cluster import hierarchy

from ..evaluation.verification import Evaluation
from ..selection import Dendrogram
from ..templates.template import Template
from .figures import axes_or_new, in_percent, legend_label, mark_as_sample
from .minutiae import plot_template
from .rates import plot_roc, plot_series

_MEMBERS_SHOWN = 5


def plot_dendrogram(tree: Dendrogram, ax: Axes | None = None) -> Axes:
    """Draw a dendrogram with its cut. Leaves count from 1, and the templates are bold."""
    ax = axes_or_new(ax)
    count = len(tree.clusters)
    cluster_of = tree.clusters.tolist()
    for left in tree.linkage[: count - len(tree.templates), 0].astype(int):
        cluster_of.append(cluster_of[left])
    leaves = [0]
    if count > 1:
        # SciPy refuses negative heights, which negated similarities have.
        floor = min(0.0, tree.linkage[0, 2])
        shape: Any = hierarchy.dendrogram(
            tree.linkage - [0, 0, floor, 0],
            no_plot=True,
            link_color_func=lambda node: (
                f"C{cluster_of[node]}" if node < len(cluster_of) else "0.5"
            ),
        )
        leaves, lowest = shape["leaves"], tree.linkage[0, 2]
        for x, y, colour in zip(shape["icoord"], shape["dcoord"], shape["color_list"], strict=True):
            ax.plot((np.array(x) - 5) / 10, np.array(y) + floor, color=colour, linewidth=1.2)
        if tree.linkage[-1, 2] > lowest:
            ax.set_ylim(bottom=max(floor, lowest - (tree.linkage[-1, 2] - lowest) / 10))
    ax.axhline(tree.cut_height, color="black", linestyle="--", linewidth=1)
    ax.set_xticks(range(count), [str(leaf + 1) for leaf in leaves], fontsize="x-small")
    for leaf, label in zip(leaves, ax.get_xticklabels(), strict=True):
        label.set(
            color=f"C{cluster_of[leaf]}", weight="bold" if leaf in tree.templates else "normal"
        )
    ax.set(xlabel="Sample", ylabel="Distance")
    return ax


def sample_sheet(
    samples: Sequence[Any],
    rows: Sequence[Sequence[int]],
    marked: Sequence[int] = (),
    *,
    means: NDArray[np.floating] | None = None,
) -> Figure:
    """Draw the first few templates or images of each row, with a thick border on those marked.

    Each has its number above it, and its mean distance from `means` below.
    """
    across = min(_MEMBERS_SHOWN, max(map(len, rows)))
    height = 1.4 if means is None else 1.7
    figure = Figure(figsize=(1.25 * across, height * len(rows)), layout="constrained")
    for down, members in enumerate(rows):
        for place, index in enumerate(members[:across]):
            ax = figure.add_subplot(len(rows), across, down * across + place + 1)
            if isinstance(samples[index], Template):
                plot_template(samples[index], ax)
                for line in ax.lines:
                    line.set(markersize=1.5)
                if legend := ax.get_legend():
                    legend.remove()
            else:
                mark_as_sample(ax)
                ax.imshow(np.atleast_2d(samples[index]), cmap="gray")
            ax.set(xticks=[], yticks=[], ylabel="")
            ax.set_xlabel("" if means is None else f"mean {means[index]:.4g}", fontsize="small")
            ax.set_title(str(index + 1), fontsize="small", pad=3)
            for spine in ax.spines.values():
                spine.set(**({"linewidth": 3, "color": "tab:orange"} if index in marked else {}))
    return figure


def plot_rocs(results: Mapping[str, Evaluation], ax: Axes | None = None) -> Axes:
    """Draw the genuine accept rate against FMR, on a logarithmic axis as the paper does."""
    ax = plot_roc(
        {f"{name} (EER {result.eer:.2%})": result for name, result in results.items()}, ax
    )
    # The curves rise from 0 along the left edge; showing that would flatten their differences.
    span = max(0.01, *(result.zero_fmr for result in results.values()))
    ax.set(ylabel="Genuine accept rate", ylim=(1 - 1.05 * span, 1 + 0.05 * span))
    return _first_line_wider(ax)


def plot_eer_histogram(
    eers: NDArray[np.floating], marks: Mapping[str, float], ax: Axes | None = None
) -> Axes:
    """Draw the EERs of many template sets, with a line at the EER of each method."""
    ax = axes_or_new(ax)
    ax.hist(eers, bins=40, color="0.75")
    for number, (name, eer) in enumerate(marks.items()):
        ax.axvline(eer, color=f"C{number}", label=legend_label(name))
    in_percent(ax.xaxis)
    ax.set(xlabel="EER", ylabel="Index sets")
    return _first_line_wider(ax)


def plot_rates(
    curves: Mapping[str, ArrayLike], xlabel: str, ylabel: str, ax: Axes | None = None
) -> Axes:
    """Draw error rates, from 0 up, against the number of templates or the period."""
    ax = plot_series(curves, xlabel, ylabel, ax)
    ax.set_ylim(bottom=0)
    return _first_line_wider(ax)


def _first_line_wider(ax: Axes) -> Axes:
    """Keep the first line in sight where a later one is the same, and redraw the legend."""
    ax.lines[0].set_linewidth(3)
    ax.legend()
    return ax
