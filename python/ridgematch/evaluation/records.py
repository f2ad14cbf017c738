"""The parts of a benchmark's summary as flat rows, for DataFrames, CSV files and tables."""

from typing import Any

from ..base.errors import InputError
from .frames import Record, flat

Summary = dict[str, Any]

MEAN = "mean"
"""The dataset of a row that is a mean over datasets."""
_OF_A_RUN = (
    *("operating_points", "thresholds", "transferred"),
    *("groups", "group_gaps", "suspect_samples", "suspect_fingers"),
)


def records(summary: Summary, part: str) -> list[Record]:
    """Return the rows of one part. Each starts with its dataset and matcher."""
    if part == "results":
        return list(map(_result, summary["results"] + summary["means"]))
    if part == "comparisons":
        return [
            flat(entry) | {"dataset": entry["dataset"] or MEAN, "rate": rate} | gap
            for entry in summary["comparisons"]
            for rate, gap in [("eer", entry["eer"]), *(("fnmr", gap) for gap in entry["fnmr"])]
        ]
    if part not in _OF_A_RUN:
        raise InputError(f"choose results, comparisons, {', '.join(_OF_A_RUN)}; not {part!r}")
    return [
        {"dataset": entry["dataset"], "matcher": entry["matcher"]} | flat(row)
        for entry in summary["results"]
        for row in entry.get(part, ())
    ]


def _result(entry: Summary) -> Record:
    first = {"dataset": entry.get("dataset", MEAN)}
    first |= {name: entry[name] for name in ("matcher", "pairs", "failures", "eer", "eer_interval")}
    for point in entry["operating_points"]:
        name = f"fnmr_at_{point['target_fmr']:g}"
        first |= {name: point["fnmr"], f"{name}_interval": point["fnmr_interval"]}
    if "identification" in entry:
        first["rank_1"] = entry["identification"]["cmc"][0]
    return flat(first | entry)
