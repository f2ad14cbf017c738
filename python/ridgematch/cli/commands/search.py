"""`ridgematch search`: the nearest prints, or people, of each probe."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

import ridgematch as rm

from .. import options
from ..groups import App
from ..printing import note, print_json
from ..searching import Searching

app = App()


@app.command()
def search(
    probes: options.Prints,
    gallery: options.Prints,
    searching: Searching,
    results: options.CsvOutput,
    k: Annotated[int, Option("-k", "--k", "--top", min=1, help="Results a probe.")] = 10,
    threshold: Annotated[
        str | None,
        Option(
            metavar="SCORE|auto",
            help="Decide each probe: a match if a result is at least this alike. "
            "'auto' holds each probe to an FPIR of 0.1%, and all to 0.1 false matches.",
        ),
    ] = None,
    fpir: Annotated[
        float | None,
        options.rate_option(
            help="Decide each probe at this rate of matches among non-mated probes, "
            "in place of the two rules of --threshold auto."
        ),
    ] = None,
) -> None:
    """List the nearest gallery prints of each probe."""
    from ...matchers.protocol import accepted

    if fpir is not None and threshold not in (None, "auto"):
        raise rm.InputError(f"give --fpir or --threshold {threshold}, not both")
    (rows, columns), how = searching.sides(probes, gallery)
    asking, names, matcher = searching.names(rows), searching.names(columns), how["matcher"]
    searched = len(names)
    if searching.by == "subject":
        asking, searched = list(dict.fromkeys(asking)), len(set(names))
    limit = _resolve_threshold(threshold, fpir, len(asking), searched, matcher)
    with rm.matrices.connect(searching.job.scheduler) as client:
        indices, scores = rm.search(rows, columns, k, client=client, **how)
    close = None if limit is None else accepted(scores, limit, matcher.kind)

    def decision(*place: int) -> dict[str, bool]:
        return {} if close is None else {"match": bool(close[place].any())}

    def found() -> Iterator[dict[str, Any]]:
        for row, probe in enumerate(asking):
            nearest = [
                {"name": names[at], "index": at, "distance": score, **decision(row, rank)}
                for rank, (at, score) in enumerate(
                    zip(indices[row].tolist(), scores[row], strict=True)
                )
            ]
            yield {"probe": probe, **decision(row), "nearest": nearest}

    def lines() -> Iterator[tuple[Any, ...]]:
        for result in found():
            for rank, hit in enumerate(result["nearest"], 1):
                verdict = [] if close is None else ["match" if hit["match"] else "no match"]
                yield result["probe"], rank, hit["name"], *verdict, hit["distance"]

    results.show(
        ("probe", "rank", "name", *["decision"] * (close is not None), matcher.kind), lines()
    )
    if results.json:
        decided = {} if limit is None else {"threshold": limit}
        print_json({"k": indices.shape[1], "kind": matcher.kind, **decided, "results": found()})
    elif close is not None:
        note(
            f"{close.any(axis=1).sum():,} of {len(asking):,} probes match at threshold {limit:.4f}"
        )


def _resolve_threshold(
    threshold: str | None, fpir: float | None, probe_count: int, gallery_size: int, matcher: Any
) -> float | None:
    """Return the score that decides each probe, or None if no decision was requested."""
    from ...matchers.calibration import DEFAULT_THRESHOLD
    from ...matrices.thresholds import DEFAULT_FPIR, compute_fpir_threshold, settled

    if fpir is not None:
        matcher.require_calibrated()
        return min(DEFAULT_THRESHOLD, compute_fpir_threshold(fpir, gallery_size))
    if threshold is None:
        return None
    limit, _ = settled(_score(threshold), probe_count * gallery_size, matcher)
    if threshold == "auto":
        return min(limit, compute_fpir_threshold(DEFAULT_FPIR, gallery_size))
    return limit


def _score(threshold: str) -> float | None:
    try:
        return None if threshold == "auto" else float(threshold)
    except ValueError:
        raise rm.InputError(f"--threshold is a number or 'auto', not {threshold!r}") from None
