import numpy as np
import pytest
from scipy.spatial.distance import cdist

import ridgematch as rm
from ridgematch.reports import selection as report


@pytest.fixture(scope="module")
def crowd():
    return rm.synthetic.generate(10_000, 25, seed=0)


@pytest.mark.parametrize("method", ["dend", "mdist", "auto"])
def test_select_for_10000_users_of_25_impressions(benchmark, crowd, method):
    chosen = benchmark.pedantic(rm.select_all, (crowd,), {"method": method}, rounds=1)
    assert sum(map(len, chosen.values())) == 50_000


@pytest.mark.parametrize(("users", "minutiae"), [(2, 50), (400, 15), (400, 50), (400, 200)])
def test_select_all_by_size(benchmark, users, minutiae):
    prints = rm.synthetic.generate(users, 25, seed=7, minutiae=minutiae)
    assert len(benchmark.pedantic(rm.select_all, (prints,), rounds=1)) == users


@pytest.mark.parametrize("impressions", [200, 2000])
def test_self_update_stream_of_10_users(benchmark, impressions):
    prints, rules = rm.synthetic.generate(10, impressions, seed=7), rm.update.Admission(0.6, 0.5)
    streams = benchmark.pedantic(rm.update.simulate, (prints,), {"admission": rules}, rounds=1)
    assert streams["fifo"].genuine_attempts.sum() == 10 * (impressions - 25)


@pytest.mark.parametrize("samples", [25, 2500])
@pytest.mark.parametrize("method", ["dend", "mdist", "kmedoids", "auto"])
def test_select_from_one_matrix(benchmark, method, samples):
    points = np.random.default_rng(0).normal(size=(samples, 10))
    assert len(benchmark(rm.select, cdist(points, points), 5, method)) == 5


def test_whole_experiment_with_its_report(benchmark, tmp_path):
    def run():
        results = rm.experiments.selection.run()
        report.write(results, tmp_path / "selection.html")
        return results

    assert len(benchmark.pedantic(run, rounds=1).index_sets) == 53_130
