"""Draw docs/matcher.png from two synthetic prints: python docs/draw_matcher.py."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import ridgematch as rm
from ridgematch.reference import descriptors, minutiae, strings


def main() -> None:
    """Show one string, its alignment with another, and the final pairs."""
    matcher = rm.ElasticMatcher()
    prints = rm.synthetic.generate(fingers=1, impressions=2, seed=3)
    weighed = [minutiae.weigh(template, matcher) for template in prints]
    around = [[strings.neighbours(own, i) for i in range(len(own))] for own in weighed]
    cells = [[descriptors.describe(elements) for elements in own] for own in around]
    i, j = descriptors.reference_pairs(descriptors.agreements(*cells, matcher), matcher)[0]
    a, b = strings.as_string(around[0][i]), strings.as_string(around[1][j])
    aligned = strings.align(a, b, matcher)

    figure = Figure(figsize=(12, 4.3), layout="constrained")
    star, table, overlay = figure.subplots(1, 3)
    points = np.array([minutia.position for minutia in weighed[0]]) / 2
    for place, element in enumerate(a, 1):
        star.plot(*points[[i, element.minutia]].T, color="0.8", linewidth=0.7, zorder=1)
        star.annotate(str(place), points[element.minutia] + 4, fontsize=7)
    star.scatter(*points.T, s=12, zorder=2)
    star.scatter(*points[i], s=70, color="black", zorder=3)
    star.set(title="1. Neighbours of a reference, by angle", aspect="equal", xticks=[], yticks=[])

    boxed = [[strings.in_box(element, other, matcher) for other in b] for element in a]
    table.scatter(*(np.argwhere(boxed).T + 1), s=40, marker="s", color="0.8", label="in the box")
    places = [[element.minutia for element in string] for string in (a, b)]
    path = np.array([(places[0].index(p), places[1].index(q)) for p, q in aligned]) + 1
    table.plot(*path.T, "o-", color="black", markersize=3, linewidth=1, label="aligned")
    table.set(title="2. Two strings aligned", xlabel="first string", ylabel="second string")
    table.legend(frameon=False)

    rm.plots.plot_match(*prints, ax=overlay)
    overlay.set_title(f"3. Paired and scored: distance {rm.match(*prints).distance:.2f}")
    figure.savefig(Path(__file__).with_name("matcher.png"), dpi=90)


if __name__ == "__main__":
    main()
