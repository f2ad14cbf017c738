"""Each matrix call, from small to large inputs. The data are synthetic."""

import functools
import itertools

import numpy as np
import pytest

import ridgematch as rm

every_count = pytest.mark.parametrize("count", [10, 1000, 10_000])
every_size = pytest.mark.parametrize("minutiae", [15, 50, 200])


@functools.cache
def prints(count, minutiae=50):
    return rm.synthetic.generate(fingers=count // 5, impressions=5, seed=9, minutiae=minutiae)


def measure(benchmark, pairs, call, *arguments):
    benchmark.pedantic(call, arguments, rounds=1 if pairs > 1e7 else 3 if pairs > 1e4 else 30)
    benchmark.extra_info["pairs_a_second"] = pairs / benchmark.stats["min"]


@every_size
def test_match(benchmark, minutiae):
    benchmark(rm.match, *prints(10, minutiae)[:2])


@every_count
@every_size
def test_pdist(benchmark, count, minutiae):
    measure(benchmark, count * (count - 1) / 2, rm.pdist, prints(count, minutiae))


@every_count
@pytest.mark.parametrize("call", [rm.square_matrix, rm.duplicates])
def test_other_calls_on_all_pairs(benchmark, count, call):
    measure(benchmark, count * (count - 1) / 2, call, prints(count))


@every_count
def test_store(benchmark, count, tmp_path):
    paths = (tmp_path / f"{number}.zarr" for number in itertools.count())
    measure(
        benchmark,
        count * (count - 1) / 2,
        lambda own: rm.store_matrix(next(paths), own),
        prints(count),
    )


@every_count
@every_size
@pytest.mark.parametrize("form", [rm.TemplateSet, rm.PreparedGallery])
def test_one_probe(benchmark, count, minutiae, form):
    gallery = form(prints(count, minutiae))
    measure(benchmark, count, rm.search, gallery[0], gallery)


@every_count
def test_random_pairs(benchmark, count):
    pairs = np.random.default_rng(0).integers(count, size=(20 * count, 2))
    measure(benchmark, len(pairs), rm.score_pairs, prints(count), prints(count), pairs)
