"""Measure each fusion rule's non-mated distribution, by the number of templates and of probes.

The first two tables give the divisors that `ridgematch.gallery.fusion_correction` must cover. The
last gives the false accept rates with those corrections. Pass a seed for other synthetic fingers.
"""

import itertools
import sys
from typing import NamedTuple

import numpy as np
from real_sets import MINUTIAE, SQUEEZED, mirrored

import ridgematch as rm
from ridgematch.gallery import Holding, Rules
from ridgematch.gallery.decisions import Judge
from ridgematch.gallery.fusion_correction import MULTI_FINGER_DIVISOR, get_sum_divisor
from ridgematch.matchers.calibration import extrapolated_threshold
from ridgematch.matrices.thresholds import DEFAULT_FPIR, compute_fpir_threshold

FUSIONS = ("sum", "mean", "min")
TEMPLATE_COUNTS = range(1, 11)
PROBE_COUNTS = range(1, 5)
MULTI_FINGER_TRIAL_COUNT = 200_000
MIN_ERROR_COUNT = 10
"""A quantile is used only if this many trials lie beyond it."""
USER_COUNT = 100


class Population(NamedTuple):
    """Enrolled fingers, and the distance from each probe to each of their impressions."""

    name: str
    fingers: list
    distances: np.ndarray
    """Indexed by probe, finger and impression."""
    probe_fingers: np.ndarray
    """The finger that each probe or its mirror image came from. Its comparisons are left out."""


def make_population(name, templates, impression_count, probes, probe_fingers):
    starts = range(0, len(templates), impression_count)
    fingers = [list(templates[start : start + impression_count]) for start in starts]
    distances = rm.cdist(probes, templates).reshape(len(probes), -1, impression_count)
    return Population(name, fingers, distances, probe_fingers)


def make_real_population(name, directories):
    """One set is probed with its own templates, and several with only their mirror images.

    Some fingers are in two sets, under different labels.
    """
    templates = rm.TemplateSet(t for path in directories for t in rm.load(path, labels="name"))
    probes = templates if len(directories) == 1 else mirrored(templates)
    return make_population(name, templates, 8, probes, np.arange(len(templates)) // 8)


def iter_populations(seed):
    templates = rm.synthetic.generate(1000, 10, seed=seed)
    probes = rm.synthetic.generate(4000, 1, seed=seed + 1)
    yield make_population("synthetic", templates, 10, probes, -1 - np.arange(len(probes)))
    squeezed = MINUTIAE.joinpath(*SQUEEZED)
    for source in ("mindtct", "leader-low", "leader", "secugen-iso"):
        directories = sorted(set((MINUTIAE / source).iterdir()) - {squeezed})
        yield make_real_population(f"{source}, mirrored", directories)
        if "neuro_crossmatch" in directories[-1].name:
            yield make_real_population(f"{source}, CrossMatch", directories[-1:])
    yield make_real_population("squeezed", [squeezed])


def make_judge(fusion):
    matcher = rm.ElasticMatcher()
    return Judge(matcher, Rules.for_matcher(matcher, {"fusion": fusion}))


def fuse_templates(judge, population, template_count):
    """Return the fused distance from each probe (row) to each finger (column)."""
    columns = []
    for index, impressions in enumerate(population.fingers):
        holdings = [Holding(template, "supervised") for template in impressions[:template_count]]
        ((_, rule),) = judge.fingers(holdings)
        columns.append(rule.fused(population.distances[:, index, :template_count]))
    return np.column_stack(columns)


def compute_non_mated(judge, population, fused, template_count, probe_count):
    """Return distances of `probe_count` fingers to users with as many other fingers."""
    finger_count = len(population.fingers)
    if probe_count == 1:
        return fused[population.probe_fingers[:, None] != np.arange(finger_count)]
    random = np.random.default_rng(0)
    shape = MULTI_FINGER_TRIAL_COUNT, probe_count
    trials = []
    while sum(map(len, trials)) < MULTI_FINGER_TRIAL_COUNT:
        probes = random.integers(len(fused), size=shape)
        fingers = random.integers(finger_count, size=shape)
        involved = np.sort(np.hstack([population.probe_fingers[probes], fingers]))
        all_differ = np.diff(involved).all(axis=1)
        trials.append(fused[probes[all_differ, :, None], fingers[all_differ, None, :]])
    tables = np.concatenate(trials)[:MULTI_FINGER_TRIAL_COUNT]
    return judge.across_fingers(tables, np.full(shape, template_count))


def measure_odds_ratio(distances):
    """Return the largest ratio of measured to calibrated odds, at FMRs from 1e-2 down."""
    rates = [rate for rate in 0.1 ** np.arange(2, 7) if rate * len(distances) >= MIN_ERROR_COUNT]
    measured = np.quantile(distances, rates or [1e-2])
    expected = np.array([extrapolated_threshold(rate) for rate in rates or [1e-2]])
    return ((1 / measured - 1) / (1 / expected - 1)).max()


def measure_population(population):
    """Yield (fusion, template count, probe count), the odds ratio, the FMR and the FPIR."""
    for fusion, template_count in itertools.product(FUSIONS, TEMPLATE_COUNTS):
        if template_count > population.distances.shape[-1]:
            continue
        judge = make_judge(fusion)
        fused = fuse_templates(judge, population, template_count)
        for probe_count in PROBE_COUNTS:
            distances = compute_non_mated(judge, population, fused, template_count, probe_count)
            comparison_count = USER_COUNT
            if fusion == "min":
                comparison_count *= template_count * probe_count
            threshold = judge.settings.threshold
            search_threshold = min(
                threshold, compute_fpir_threshold(DEFAULT_FPIR, comparison_count)
            )
            fmr = np.mean(distances <= threshold)
            fpir = USER_COUNT * np.mean(distances <= search_threshold)
            yield (fusion, template_count, probe_count), measure_odds_ratio(distances), fmr, fpir


def main():
    ratios, rate_lines = {}, []
    for population in iter_populations(seed=int(sys.argv[1]) if sys.argv[1:] else 11):
        results = list(measure_population(population))
        for key, ratio, _, _ in results:
            ratios[key] = max(ratios.get(key, 0), ratio)
        for fusion in FUSIONS:
            rates = np.array([row[2:] for row in results if row[0][0] == fusion])
            fmr, fpir = rates.max(axis=0)
            rate_lines.append(f"  {population.name:<26}{fusion:<6}{fmr:.4%}  {fpir:.3%}")

    print("The fusion 'sum' with one probe: templates, divisor needed, divisor used")
    for count in TEMPLATE_COUNTS:
        divisor = get_sum_divisor(count)
        print(f"  {count:>2}  {ratios['sum', count, 1] * divisor:.2f}  {divisor:.2f}")
    print(f"Divisor needed for 2 to 4 probes, by templates; {MULTI_FINGER_DIVISOR} is used")
    for fusion, probe_count in itertools.product(FUSIONS, PROBE_COUNTS[1:]):
        needed = [ratios[fusion, count, probe_count] for count in TEMPLATE_COUNTS]
        cells = (f"{ratio * MULTI_FINGER_DIVISOR:.2f}" for ratio in needed)
        print(f"  {fusion:<6}{probe_count} ", *cells)
    print(f"The highest FMR, and FPIR among {USER_COUNT} users, of all those counts")
    print(*rate_lines, sep="\n")


if __name__ == "__main__":
    main()
