"""A benchmark's summary as tables of text, for the terminal and for the report."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ..evaluation.identification import RANKS_SHOWN
from ..evaluation.records import Summary, records

Grid = tuple[list[str], list[list[str]]]
"""A header and rows."""
_Cell = Callable[[dict[str, Any]], str]

KEYS = ("dataset", "matcher", "difference", "rate", "group", "for", "sample", "finger")
"""The headings, always first in their table, that say what a row is about."""
_SPEEDS = {"pairs_per_second": "pairs/s", "pairs_per_cpu_second": "pairs/CPU s"}
_PROTOCOLS = {
    "all": "all pairs",
    "unordered": "each pair once",
    "fvc": "FVC",
    "pairs": "listed pairs",
}


def percent(rate: float, interval: Sequence[float] | None = None, sign: str = "") -> str:
    """Print a fraction as a percentage, never so rounded that a rate above 0 reads as 0."""

    def digits(value: float) -> str:
        return f"{100 * value:{sign}.{'2g' if 0 < abs(value) < 0.001 else '2f'}}"

    return f"{digits(rate)}%" + (f" [{', '.join(map(digits, interval))}]" if interval else "")


def target(rate: float) -> str:
    """Print a target rate as a percentage, in as many digits as it has."""
    return f"{100 * rate:g}%"


def threshold(value: float) -> str:
    """Print a threshold in all its digits, so that it gives the same rates when typed back."""
    return repr(value + 0.0).removesuffix(".0")


def score(value: float) -> str:
    """Print a score that is only to be read."""
    return f"{value:.5g}"


def side_by_side(summary: Summary, *, speeds: bool = True) -> Grid:
    """Return a row for each run, then each matcher's means over the datasets."""
    rows = records(summary, "results")
    columns = _texts("dataset", "matcher") | {"pairs": _count("pairs")}
    if any(row["failures"] for row in rows):
        columns["failures"] = _count("failures")
    columns["EER"] = _rate("eer")
    columns |= {_rate_name(fmr): _rate(f"fnmr_at_{fmr:g}") for fmr in summary["fmrs"]}
    columns["ZeroFMR"] = _rate("zero_fmr")
    if any("rank_1" in row for row in rows):
        columns["rank 1"] = _rate("rank_1")
    if speeds and any(row["seconds"] for row in rows):
        columns |= {heading: _speed(key) for key, heading in _SPEEDS.items()}
    return _grid(rows, columns)


def provenance(summary: Summary) -> Grid:
    """Return what each run was made of."""
    columns = _texts("dataset", "matcher") | {
        "identity": lambda run: run["identity"] or "not recorded",
        "extractor": lambda run: run["extractor"] or "not recorded",
        "protocol": _protocol,
        "genuine": _count("n_genuine"),
        "impostor": _count("n_impostor"),
        "fingers": _count("n_fingers"),
        "labelled": lambda run: run.get("label_rule") or "by the score file",
    }
    return _grid(summary["results"], columns)


def _protocol(run: dict[str, Any]) -> str:
    given = run["protocol"] == "all" and not run["identity"]
    parts = [
        "all scores given" if given else _PROTOCOLS[run["protocol"]],
        run["both_orders"] and "both orders",
        run["gallery"] and f"against {run['gallery']}",
    ]
    return ", ".join(filter(None, parts))


def further(summary: Summary) -> Iterator[tuple[str, Grid]]:
    """Yield a title and a table for each further part that the summary has."""
    run = _texts(*("dataset", "matcher") * (len(summary["results"]) > 1))
    errors = {"FMR": _rate("fmr"), "FNMR": _rate("fnmr")}
    fixed = {"threshold": lambda row: threshold(row["short_threshold"]), **errors}
    fixed["HTER"] = _rate("hter")
    chosen = records(summary, "transferred")
    parts: dict[str, tuple[str, dict[str, _Cell]]] = {
        "comparisons": ("Paired comparisons", _texts("dataset") | _gap("matcher")),
        "thresholds": ("Rates at the thresholds given", run | fixed),
        "transferred": (
            f"Thresholds chosen on {chosen[0]['development'] if chosen else ''}",
            run | {"for": _aim} | fixed,
        ),
        "groups": (
            "Rates by group",
            run
            | _texts("group")
            | {"genuine": _count("n_genuine"), "EER": _rate("eer")}
            | {"threshold": lambda row: threshold(row["threshold"]), **errors},
        ),
        "group_gaps": ("Gaps between groups", run | _gap("group")),
        "suspect_samples": (
            "Samples that match another finger and not their own",
            run | _texts("sample", "label", "matches") | _scores("score", "own_score"),
        ),
        "suspect_fingers": (
            "Fingers that match each other",
            run | _texts("finger", "other") | _scores("score"),
        ),
    }
    for part, (title, columns) in parts.items():
        if rows := records(summary, part):
            yield title, _grid(rows, columns)


def _grid(rows: Sequence[dict[str, Any]], columns: Mapping[str, _Cell]) -> Grid:
    return list(columns), [[cell(row) for cell in columns.values()] for row in rows]


def _texts(*keys: str) -> dict[str, _Cell]:
    return {key: partial(_shown, str, key) for key in keys}


def _scores(*keys: str) -> dict[str, _Cell]:
    return {key.replace("_", " "): partial(_shown, score, key) for key in keys}


def _count(key: str) -> _Cell:
    return partial(_shown, "{:,}".format, key)


def _speed(key: str) -> _Cell:
    return partial(_shown, lambda speed: f"{float(f'{speed:.3g}'):,.10g}", key)


def _shown(form: Callable[[Any], str], key: str, row: dict[str, Any]) -> str:
    return "-" if row.get(key) is None else form(row[key])


def _rate(key: str) -> _Cell:
    def cell(row: dict[str, Any]) -> str:
        ends = [row[end] for end in (f"{key}_low", f"{key}_high") if end in row]
        return percent(row[key], ends) if key in row else "-"

    return cell


def _rate_name(fmr: float) -> str:
    return f"FNMR at {target(fmr)} FMR"


def _aim(row: dict[str, Any]) -> str:
    return "EER" if row["target_fmr"] is None else f"FMR <= {target(row['target_fmr'])}"


def _gap(subject: str) -> dict[str, _Cell]:
    return {
        "difference": lambda row: f"{row[subject]} - {row['baseline']}",
        "rate": lambda r: _rate_name(r["target_fmr"]) if "target_fmr" in r else r["rate"].upper(),
        "gap": lambda row: percent(row["difference"], (row["low"], row["high"]), "+"),
        "p": _p_value,
    }


def _p_value(row: dict[str, Any]) -> str:
    """Print a p-value, or the bound that it is if no resample reached zero."""
    p = row["p_value"]
    if p > row["least_p_value"]:
        return f"p={p:.2g}"
    step = 10.0 ** (math.floor(math.log10(p)) - 1)
    return f"p<={math.ceil(p / step) * step:.2g}"


def figures(entry: Summary) -> Grid:
    """Return the headline figures of one run."""
    low, high = map(percent, entry["fvc_eer_interval"])
    failures = entry["failures"]
    rows = [
        ["kind", entry["kind"]],
        ["genuine scores", f"{entry['n_genuine']:,}"],
        ["impostor scores", f"{entry['n_impostor']:,}"],
        *([["failures to match", f"{failures:,}"]] if failures else []),
        ["EER", percent(entry["eer"], entry["eer_interval"])],
        ["EER, FVC rule", f"{percent(entry['fvc_eer'])} (from {low} to {high})"],
        *[["EER*, failures left out", percent(entry["fvc_eer_star"])]] * bool(failures),
        ["ZeroFMR", percent(entry["zero_fmr"])],
        ["ZeroFNMR", percent(entry["zero_fnmr"])],
        ["AUC", f"{entry['auc']:.6f}"],
        ["d'", f"{entry['d_prime']:.3f}"],
    ]
    if searches := entry.get("identification"):
        cmc = searches["cmc"]
        rows.append(["probes with a mate", f"{searches['n_mated']:,}"])
        rows.append(["probes without", f"{searches['n_non_mated']:,}"])
        rows += [[f"rank {k}", percent(cmc[k - 1])] for k in RANKS_SHOWN if k <= len(cmc)]
        rows += [
            [f"FNIR at {target(point['target_fpir'])} FPIR", percent(point["fnir"])]
            for point in searches["open_set"]
        ]
    return ["figure", "value"], rows


def operating_points(entry: Summary) -> Grid:
    """Return the thresholds of one run, with the rates that each gives."""
    points = {"nearest EER": entry["eer_point"]}
    points |= {f"FMR <= {target(p['target_fmr'])}": p for p in entry["operating_points"]}
    points |= {"no false match": entry["zero_fmr_point"]}
    points |= {f"threshold {threshold(p['threshold'])}": p for p in entry["thresholds"]}
    accept = "accept if <=" if entry["kind"] == "distance" else "accept if >="
    header = ["operating point", accept, "FMR", "FNMR"]
    return header, [
        [
            name,
            threshold(point["short_threshold"]),
            percent(point["fmr"]),
            percent(point["fnmr"], point.get("fnmr_interval")),
        ]
        for name, point in points.items()
    ]


def remarks(summary: Summary) -> list[str]:
    """Return what a reader must know to read the tables."""
    results = summary["results"]
    lines = []
    if any(entry["eer_interval"] for entry in results):
        lines.append(
            f"In brackets: {target(summary['confidence'])} intervals, "
            f"from {summary['resamples']:,} resamples of the fingers. They allow for errors that "
            "so few fingers could have missed."
        )
    extracted = dict.fromkeys((e["dataset"], e["extractor"]) for e in results if e["extractor"])
    lines += [f"The minutiae of {data} are from the extractor {name}." for data, name in extracted]
    twice = dict.fromkeys(entry["matcher"] for entry in results if entry["both_orders"])
    if twice and not all(entry["both_orders"] for entry in results):
        lines.append(
            f"Not known to be symmetric, so each pair counts in both orders: {', '.join(twice)}. "
            "The others count it once, as all do under the protocol 'unordered'."
        )
    if any(math.isfinite(entry.get("suspect_threshold", math.nan)) for entry in results):
        found = any(e.get("suspect_samples") or e.get("suspect_fingers") for e in results)
        lines.append(
            "Suspect labels still count in the rates." if found else "No label is suspect."
        )
    if any(entry.get("group_gaps") for entry in results):
        lines.append("The p-values of the gaps are not corrected for the number of tests.")
    for entry in results:
        where = f"{entry['matcher']} on {entry['dataset']}: " if len(results) > 1 else ""
        if entry["failures"]:
            lines.append(
                f"{where}{entry['genuine_failures']:,} genuine and {entry['impostor_failures']:,} "
                "impostor comparisons failed, and count as rejections."
            )
        if math.isnan(entry.get("suspect_threshold", 0)):
            lines.append(f"{where}the scores are too weak to check the labels by.")
        if entry["set_aside"]:
            lines.append(
                f"{where}{entry['set_aside']:,} scores were set aside: "
                "presentation attacks, or samples against themselves."
            )
        if entry["significant_bits"]:
            lines.append(
                f"{where}to bound memory, only thresholds of {entry['significant_bits']} "
                "significant bits were considered."
            )
    return lines
