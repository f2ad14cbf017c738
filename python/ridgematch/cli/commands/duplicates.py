"""`ridgematch duplicates`: the same finger or person twice, within a set or in a registry."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ridgematch as rm

from ...base.errors import naming
from ...base.output import whole_file
from .. import options
from ..groups import App
from ..printing import note, print_json
from ..searching import Searching

app = App()


@app.command()
def duplicates(
    templates: options.Prints,
    searching: Searching,
    results: options.CsvOutput,
    threshold: Annotated[
        float | None, Option(help="Report pairs at least this alike. Default: by the set's size.")
    ] = None,
    against: Annotated[
        str | None, Option(help="A registry: report only pairs of a new print and one of these.")
    ] = None,
    report: Annotated[
        Path | None, Option(help="Draw the pairs in this .html page, the doubtful ones first.")
    ] = None,
    checkpoint: Annotated[
        Path | None,
        Option(help="Keep finished work here until the end. Default: beside the output."),
    ] = None,
) -> None:
    """Find prints of the same finger, or people enrolled twice. Run it again to resume."""
    options.check_output(report, (".html",), results.overwrite)
    if checkpoint and checkpoint.resolve() in {p.resolve() for p in (results.output, report) if p}:
        raise rm.InputError(f"{checkpoint}: is an output; name another checkpoint")
    sides, how = searching.sides(templates, *[against] if against else [])
    prints, registry = sides[0], sides[1] if against else None
    if report is not None:
        _ = how["matcher"].engine  # No other matcher aligns prints.
    if checkpoint is None and how["matcher"].on_grid and (output := results.output or report):
        checkpoint = Path(f"{output}.checkpoint")
    with rm.matrices.connect(searching.job.scheduler) as client:
        how |= {"against": registry, "checkpoint": checkpoint, "client": client}
        found = rm.duplicates(prints, threshold, **how)

    names = [searching.names(side) for side in sides]
    header = ("group", "first", "second", how["matcher"].kind)

    def lines() -> Iterator[tuple[int, Any, Any, float]]:
        for group, first, second, score in found.by_group():
            yield group + 1, names[0][first], names[-1][second], score

    if found and not results.output:
        results.show(header, lines())
    # The two files appear together, or one that was left alone would stop the job from resuming.
    with whole_file(report, overwrite=results.overwrite) if report else nullcontext() as draft:
        if draft:
            draft.unlink()
            with naming(str(report)):
                rm.reports.write_duplicates(
                    found, prints, draft, against=registry, matcher=how["matcher"]
                )
        if results.output:
            results.show(header, lines())
    if report:
        note(f"wrote {report}")
    if checkpoint is not None:
        checkpoint.unlink(missing_ok=True)

    people, everyone = searching.by == "subject", [name for own in names for name in own]
    count, expected = (
        sum(len(set(own) if people else own) for own in names),
        found.expected_false_pairs,
    )
    if results.json:
        print_json(
            {
                "templates": len(everyone),
                **({"subjects": count} if people else {}),
                "threshold": found.threshold,
                "expected_false_pairs": expected,
                "pairs": (dict(zip(header, line, strict=True)) for line in lines()),
                "groups": ([everyone[member] for member in group] for group in found.groups),
            }
        )
        return
    chance = "" if expected is None else f", at which {expected:.2g} false pairs are expected"
    what = "people" if people else "templates"
    print(f"{len(found):,} pairs in {len(found.groups):,} groups among {count:,} {what}")
    print(f"threshold {found.threshold:.4f}{chance}")
