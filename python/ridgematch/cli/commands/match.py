"""`ridgematch match`: one print against another."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ridgematch as rm

from .. import options
from ..groups import App
from ..printing import note, print_json

app = App()


@app.command()
def match(
    first: Annotated[str, Argument(help="A template, an image, or one print: ALL.rmt:NAME.")],
    second: Annotated[str, Argument(help="Another.")],
    files: options.Files,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="Accept at or below this distance.")
    ] = None,
    fmr: Annotated[
        str | None, Option(help="Or: the false match rate to allow, as 0.001 or 0.1%.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the match in this file: .png, .svg or .pdf.")
    ] = None,
    classic: options.Classic = False,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Compare two prints, and say whether they are of the same finger."""
    if threshold is not None and fmr is not None:
        raise rm.InputError("give --threshold or --fmr, not both")
    if plot is not None:
        rm.plots.check_figure_path(plot, overwrite=overwrite)
    matcher = rm.ElasticMatcher(recurrence_1997=classic)
    if threshold is None and (matcher.calibrated or fmr is not None):
        threshold = matcher.threshold(None if fmr is None else options.fraction(fmr))
    a, b = (_only_template(source, files) for source in (first, second))
    result = rm.match(a, b, matcher)
    accepted = None if threshold is None else result.accepted(threshold)
    if plot is not None:
        axes = rm.plots.plot_match(a, b, result, names=(Path(first).name, Path(second).name))
        rm.plots.save_figure(axes.figure, plot, overwrite=overwrite)
        note(f"wrote {plot}")
    if json:
        print_json(
            {
                "distance": result.distance,
                "threshold": threshold,
                "match": accepted,
                "minutiae": [len(a), len(b)],
                "pairs": result.pairs,
                "rotation": result.rotation,
                "translation": result.translation,
            }
        )
        return
    verdict = f"{'match' if accepted else 'no match'} at threshold {threshold or 0:.4f}"
    print(f"distance {result.distance:.4f}{'' if accepted is None else f': {verdict}'}")
    print(f"{len(result.pairs)} pairs among {len(a)} and {len(b)} minutiae")


def _only_template(source: str, files: options.Files) -> "rm.Template":
    templates = files.load(source, max_image_count=1)
    if len(templates) != 1:
        raise rm.InputError(
            f"{source}: holds {len(templates):,} templates, and match takes one; "
            "name one of a packed file as FILE.rmt:NAME, or compare all with ridgematch search"
        )
    return templates[0]
