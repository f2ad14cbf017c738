"""Co-update: the paper's protocol, the predictors, and large N."""

import numpy as np
import pytest

import ridgematch as rm
from ridgematch import coupdate


@pytest.fixture(scope="module")
def matrices():
    sets = [rm.synthetic.generate(42, 20, seed, minutiae=25) for seed in (0, 1)]
    return [(rm.square_matrix(one), one.labels) for one in sets]


@pytest.mark.parametrize(("fmr", "impostors"), [(0, 0), (0.001, 0.2)])
def test_paper_protocol_from_matrices(benchmark, matrices, fmr, impostors):
    def run():
        traits = [coupdate.estimate(*matrix, fmr=fmr) for matrix in matrices]
        return coupdate.simulate(*traits, couplings=5, impostors=impostors)

    assert benchmark(run).frr.shape == (210, 51, 2)


def test_sharper_predictor(benchmark):
    traits = coupdate.random_traits(*coupdate.table1())
    assert benchmark(coupdate.predict_from_traits, *traits, couplings=5).frr.shape == (210, 51, 2)


def test_model_for_10000_clients_of_5000_samples(benchmark):
    rng = np.random.default_rng(0)
    m, fc = rng.integers(0, 1000, (10_000, 2)), rng.random((10_000, 2))
    assert benchmark(coupdate.predict, m, fc, 5000).frr.shape == (10_000, 51, 2)


def test_simulation_of_2000_samples_a_client(benchmark):
    m, fc, _ = coupdate.table1()
    traits = coupdate.random_traits(10 * m, fc, 2000)
    assert benchmark(coupdate.simulate, *traits, batch=100).frr.shape == (42, 51, 2)


def test_update_of_1000_users_in_two_files(benchmark, tmp_path):
    hands = [rm.synthetic.generate(1000, 2, seed) for seed in (0, 1)]
    files = [rm.Gallery(tmp_path / name, fusion="min") for name in ("left.db", "right.db")]
    for file, hand in zip(files, hands, strict=True):
        file.enrol_all(hand[::2], allow_poor=True, allow_duplicate=True)
    batch = list(zip(hands[0].labels, *hands, strict=True))[1::2]
    assert benchmark.pedantic(coupdate.update, (*files, batch)).mean() > 0.5
