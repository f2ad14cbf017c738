"""The generator's layout, and its likeness to real MINDTCT output."""

import pickle

import numpy as np
import pytest
from scipy.spatial import KDTree

import ridgematch as rm
from ridgematch.synthetic import generate


def test_names_labels_and_seeds():
    made = generate(2, 3, seed=5)
    assert made.names == ["1_1", "1_2", "1_3", "2_1", "2_2", "2_3"]
    assert made.labels == ["1"] * 3 + ["2"] * 3
    assert list(made) == list(generate(2, 3, seed=5)) == list(pickle.loads(pickle.dumps(made)))
    assert not set(made) & set(generate(2, 3, seed=6))


@pytest.mark.parametrize("shape", [(1, 1), (1, 1300), (1300, 1), (3, 501)])
def test_any_shape_gives_distinct_templates_inside_the_image(shape):
    made = generate(*shape)
    assert len(set(made)) == shape[0] * shape[1]
    for template in made:
        width, height = template.size
        assert ((template.x >= 0) & (template.x < width)).all()
        assert ((template.y >= 0) & (template.y < height)).all()


@pytest.mark.parametrize("minutiae", [15, 50, 200])
def test_mean_count(minutiae):
    assert generate(300, 4, minutiae=minutiae).counts.mean() == pytest.approx(minutiae, rel=0.04)


@pytest.mark.parametrize(
    "bad",
    [{"fingers": 0}, {"impressions": 2.5}, {"seed": -1}, {"minutiae": 14}, {"fingers": 10**12}],
)
def test_bad_arguments(bad):
    with pytest.raises(rm.InputError):
        generate(**bad)


def statistics(templates):
    """Quartiles of the gap and the angle to the nearest minutia, and of quality."""
    gaps, turns, qualities = [], [], []
    for template in templates:
        if len(template) >= 4:
            points = np.column_stack([template.x, template.y])
            gap, nearest = KDTree(points).query(points, [2])
            gaps += gap.ravel().tolist()
            turns += abs(
                (template.angle - template.angle[nearest.ravel()] + 90) % 180 - 90
            ).tolist()
            qualities += template.quality.tolist()
    return [np.percentile(values, [25, 50, 75]) for values in (gaps, turns, qualities)]


def test_statistics_lie_among_those_of_real_sets(data):
    real = [statistics(rm.load(folder)) for folder in (data / "minutiae" / "mindtct").iterdir()]
    ours = np.array(statistics(generate(50, 8)))
    assert (ours >= np.min(real, axis=0) - 1).all() and (ours <= np.max(real, axis=0) + 1).all()


@pytest.mark.parametrize(("fingers", "impressions", "seed"), [(50, 8, 0), (100, 8, 1), (30, 40, 2)])
def test_as_hard_as_real_prints(fingers, impressions, seed):
    made = generate(fingers, impressions, seed)
    assert 0.02 <= rm.evaluate(rm.pdist(made), labels=made.labels).eer <= 0.05


def test_fingers_age():
    made = generate(40, 200)
    early = (np.arange(40)[:, None] * 200 + np.arange(20)).ravel()
    soon, late = (
        rm.score_pairs(made, made, np.column_stack([early, early + gap])).mean() for gap in (5, 175)
    )
    assert late > soon + 0.01
