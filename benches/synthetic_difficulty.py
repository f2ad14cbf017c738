"""Print our matcher's all-pairs error rates on synthetic sets of several shapes and seeds."""

import numpy as np

import ridgematch as rm

# Fingers, impressions, mean minutiae, and how many seeds.
SETS = [
    (50, 8, 50, 20),
    (100, 8, 50, 10),
    (50, 200, 50, 1),
    (100, 8, 25, 3),
    (100, 8, 100, 3),
]

if __name__ == "__main__":
    for fingers, impressions, minutiae, seeds in SETS:
        eers, fnmrs = [], []
        for seed in range(seeds):
            made = rm.synthetic.generate(fingers, impressions, seed, minutiae=minutiae)
            result = rm.evaluate(rm.pdist(made), labels=made.labels)
            eers.append(result.eer)
            fnmrs.append(result.fnmr_at(0.001))
        print(
            f"{fingers} x {impressions}, {minutiae} minutiae, {seeds} seeds: "
            f"EER {np.mean(eers):.1%} ({min(eers):.1%} to {max(eers):.1%}), "
            f"FNMR at 0.1% FMR {np.mean(fnmrs):.1%}",
            flush=True,
        )
