"""DET, ROC and CMC curves, and score histograms."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Literal, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from ..base.arrays import Floats
from ..evaluation import Evaluation, Identification
from ..evaluation.verification import outline
from ..matchers.protocol import sign_of
from .figures import axes_or_new, in_percent, legend_label, literal

_Result = TypeVar("_Result", Evaluation, Identification)

_DET_TICKS = (1e-9, 1e-7, 1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
# So that curves can be told apart in grey print too.
_LINE_STYLES = ("-", "--", "-.", ":", (0, (7, 2)), (0, (4, 1, 1, 1, 1, 1)), (0, (1, 3)))
# Even steps along a normal-deviate axis, so that millions of points draw as thousands.
_DRAWN_SHARES = ndtr(np.linspace(-7.5, 7.5, 2000))
_BINS = 60


def plot_det(
    results: Evaluation | Mapping[str, Evaluation],
    ax: Axes | None = None,
    *,
    room_for: Iterable[Evaluation] = (),
) -> Axes:
    """Draw FNMR against FMR on normal-deviate axes, with a dot at each EER.

    A mapping draws one named curve for each result. These axes have no place for a rate of 0, so
    a curve ends at its last error. The limits also leave `room_for` the results of other panels.
    """
    ax, named = axes_or_new(ax), _named(results)
    everything = [*named.values(), *room_for]
    least_fmr = min(0.01, *(0.5 / result.n_impostor for result in everything))
    least_fnmr = min(0.01, *(0.5 / result.n_genuine for result in everything))
    for (name, result), style in zip(named.items(), cycle(_LINE_STYLES)):
        fmr, fnmr = _points(result)
        erring = (fmr >= least_fmr) & (fnmr >= least_fnmr)
        label = legend_label(name) + " (no errors)" * bool(name and not result.eer)
        shown = fmr[erring].clip(max=0.999), fnmr[erring].clip(max=0.999)
        (line,) = ax.plot(*shown, linestyle=style, label=label)
        if result.eer:
            ax.plot(result.eer, result.eer, "o", color=line.get_color())
    if not any(result.eer for result in named.values()):
        ax.text(0.5, 0.5, "No errors at the best threshold", ha="center", transform=ax.transAxes)
    ax.plot([least_fmr, 0.999], [least_fmr, 0.999], color="0.8", linewidth=0.8, zorder=1.6)
    right = min(0.99, max(0.6, *(result.eer + 0.1 for result in everything)))
    top = min(0.99, max(0.2, *(result.zero_fmr + 0.1 for result in everything)))
    bottom = min(result.point_at(right, warn=False).fnmr for result in everything) / 2
    scale = (lambda rate: ndtri(np.clip(rate, 1e-15, 1 - 1e-15)), ndtr)
    ax.set_xscale("function", functions=scale)
    ax.set_yscale("function", functions=scale)
    for axis, least in ((ax.xaxis, least_fmr), (ax.yaxis, least_fnmr)):
        # Far in the tail, labels are long and decades close, so every other one goes.
        ticks = [t for t in _DET_TICKS if least > 1e-6 or t not in (1e-7, 1e-5, 0.001)]
        axis.set_major_locator(FixedLocator(ticks))
    in_percent(ax.xaxis)
    ax.set(
        xlim=(0.85 * least_fmr, right),
        ylim=(max(bottom, 0.85 * least_fnmr), top),
        xlabel="FMR",
        ylabel="FNMR",
    )
    return _finished(ax, named, "upper right")


def det_panels(panels: Mapping[str, Mapping[str, Evaluation]]) -> Figure:
    """Return a figure with the DET curves of each dataset in a panel, all on the same axes."""
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(0.4 + 4.4 * columns, 3.8 * rows), layout="constrained")
    everything = [result for own in panels.values() for result in own.values()]
    for place, (name, results) in enumerate(panels.items(), 1):
        ax = plot_det(results, figure.add_subplot(rows, columns, place), room_for=everything)
        ax.set_title(literal(name))
    return figure


def plot_roc(results: Evaluation | Mapping[str, Evaluation], ax: Axes | None = None) -> Axes:
    """Draw the true match rate against FMR, which is on a logarithmic axis."""
    ax, named = axes_or_new(ax), _named(results)
    least = min(0.5 / result.n_impostor for result in named.values())
    for (name, result), style in zip(named.items(), cycle(_LINE_STYLES)):
        fmr, fnmr = _points(result)
        ax.plot(fmr.clip(least), 1 - fnmr, linestyle=style, label=legend_label(name))
    ax.set(xscale="log", xlim=(least, 1), xlabel="FMR", ylabel="True match rate (1 - FNMR)")
    in_percent(ax.xaxis)
    return _finished(ax, named, "lower right")


def plot_cmc(
    results: Identification | Mapping[str, Identification], ax: Axes | None = None, ranks: int = 20
) -> Axes:
    """Draw the share of probes whose mate is found within each of the first `ranks`."""
    curves = {name: result.cmc()[:ranks] for name, result in _named(results).items()}
    ax = plot_series(curves, "Rank", "Identification rate", ax)
    low, high = ax.get_ylim()
    ax.set_ylim(low, min(high, 1 + (1 - low) / 20))
    return ax


def plot_series(
    curves: Mapping[str, ArrayLike], xlabel: str, ylabel: str, ax: Axes | None = None
) -> Axes:
    """Draw named rates against 1, 2, 3 and so on: ranks, numbers of templates or periods."""
    ax = axes_or_new(ax)
    for name, rates in curves.items():
        ax.plot(np.arange(np.size(rates)) + 1, rates, marker=".", label=legend_label(name))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _finished(ax, curves, "best")


def plot_histogram(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Draw the share of each class in each bin, on a logarithmic axis that shows the tails."""
    ax, scores = axes_or_new(ax), outline(result, _DRAWN_SHARES).thresholds[1:]
    finite = scores[np.isfinite(scores)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    if (finite == np.round(finite)).all():
        # Whole scores get bins of a whole width, or some bins would hold more values than others.
        width = (high - low) // _BINS + 1
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.linspace(low, high, _BINS + 1) if high > low else low + np.array([-0.5, 0.5])
    # The outer bins also hold the infinite scores.
    step = sign_of(result.kind)
    inner = [result.rates_at(edge)[1:] for edge in edges[1:-1][::step]]
    fmr, fnmr = np.abs(np.diff([(0, 1), *inner, (1, 0)], axis=0))[::step].T
    for name, shares in (("genuine", fnmr), ("impostor", fmr)):
        ax.stairs(shares, edges, fill=True, alpha=0.55, label=name)
    if np.isfinite(result.eer_threshold):
        ax.axvline(result.eer_threshold, color="0.2", linestyle=":", label="EER threshold")
    ax.set(yscale="log", xlabel=result.kind.capitalize(), ylabel="Share of the class")
    in_percent(ax.yaxis)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return ax


def _named(results: _Result | Mapping[str, _Result]) -> Mapping[str, _Result]:
    return results if isinstance(results, Mapping) else {"": results}


def _points(result: Evaluation) -> tuple[Floats, Floats]:
    """Return the ROC with points added along ties, which are straight only on linear axes."""
    _, fmr, fnmr = outline(result, _DRAWN_SHARES)
    ties = np.flatnonzero((np.diff(fmr) > 0) & (np.diff(fnmr) < 0) & (np.diff(fmr) > fmr[:-1] / 4))
    shares = np.geomspace(1e-4, 0.99, 40)
    places = np.repeat(ties + 1, len(shares))
    x, y = (
        np.insert(
            rate, places, (rate[ties, None] + np.outer(rate[ties + 1] - rate[ties], shares)).ravel()
        )
        for rate in (fmr, fnmr)
    )
    return x, y


def _finished(
    ax: Axes, names: Iterable[str], corner: Literal["upper right", "lower right", "best"]
) -> Axes:
    in_percent(ax.yaxis)
    ax.grid(color="0.9")
    if any(names):
        ax.legend(loc=corner)
    return ax
