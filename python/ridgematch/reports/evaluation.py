"""A benchmark as a file: a page, a table or a figure, by its suffix."""

from pathlib import Path

from matplotlib.axes import Axes

from .._core import __version__
from ..base.errors import InputError
from ..base.output import StrPath, check_writable
from ..evaluation import Benchmark, Evaluation, Run
from ..evaluation.records import Summary, records
from ..plots.figures import detached_axes, literal, save_figure
from ..plots.rates import det_panels, plot_cmc, plot_det, plot_histogram
from ..tables.latex import write_latex
from ..tables.writing import write_csv
from . import evaluation_tables as tables
from . import page

_SUFFIXES = (".html", ".htm", ".csv", ".tex", ".pdf", ".png", ".svg")


def write_benchmark(benchmark: Benchmark, path: StrPath, *, overwrite: bool = False) -> None:
    """Write what the suffix names.

    `.html` is one self-contained page of everything. `.csv` has every figure of each run, as
    fractions, and `.tex` the table of rates, for the booktabs package. `.pdf`, `.png` and `.svg`
    have the DET curves, with a panel for each dataset.
    """
    check_report_path(path, overwrite=overwrite)
    summary = benchmark.summary
    match Path(path).suffix.lower():
        case ".csv":
            rows = records(summary, "results")
            header = list(dict.fromkeys(key for row in rows for key in row))
            cells = ([*map(row.get, header)] for row in rows)
            write_csv(path, header, cells, overwrite=overwrite, private=False)
        case ".tex":
            grid = tables.side_by_side(summary, speeds=False)
            write_latex(path, *grid, 2, tables.remarks(summary), overwrite=overwrite)
        case ".html" | ".htm":
            page.write("evaluation.html", _values(benchmark), path, overwrite=overwrite)
        case _:
            panels = {dataset: _results(benchmark, dataset) for dataset in benchmark.datasets}
            save_figure(det_panels(panels), path, overwrite=overwrite)


def check_report_path(path: StrPath, *, overwrite: bool) -> None:
    """Refuse a file that `write_benchmark` could not write, before any long work starts."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: the name must end in {', '.join(_SUFFIXES)}; --json prints JSON")
    check_writable(path, overwrite=overwrite)


def _values(benchmark: Benchmark) -> page.Values:
    summary = benchmark.summary
    return {
        "benchmark": benchmark,
        "side_by_side": tables.side_by_side(summary),
        "provenance": tables.provenance(summary),
        "remarks": tables.remarks(summary),
        "further": tables.further(summary),
        # Drawn as the page asks for them, so that many runs' figures are not all held at once.
        "dets": (_det(benchmark, dataset) for dataset in benchmark.datasets),
        "details": map(_details, benchmark.runs, summary["results"]),
        "version": __version__,
    }


def _results(benchmark: Benchmark, dataset: str) -> dict[str, Evaluation]:
    """Return the results for the DET curves. A matcher's number of failures follows its name."""
    results = {}
    for run in benchmark.runs:
        if run.dataset == dataset:
            failure_count = run.result.failure_count
            label = f"{run.matcher} ({failure_count:,} failures)" if failure_count else run.matcher
            results[label] = run.result.reject_failures()
    return results


def _det(benchmark: Benchmark, dataset: str) -> Axes:
    everything = [run.result.reject_failures() for run in benchmark.runs]
    ax = plot_det(_results(benchmark, dataset), detached_axes(), room_for=everything)
    ax.set_title(literal(dataset))
    return ax


def _details(run: Run, entry: Summary) -> page.Values:
    searches = run.identification
    return {
        "run": run,
        "histogram": plot_histogram(run.result, detached_axes()),
        "cmc": None if searches is None else plot_cmc(searches, detached_axes()),
        "figures": tables.figures(entry),
        "thresholds": tables.operating_points(entry),
        "worst": {
            side: [
                (pair["probe"], pair["gallery"], tables.score(pair["score"])) for pair in entry[key]
            ]
            for side, key in (("genuine", "worst_genuine"), ("impostor", "worst_impostors"))
            if key in entry
        },
    }
