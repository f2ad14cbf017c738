"""Generating synthetic impressions."""

import pytest

import ridgematch as rm


@pytest.mark.parametrize("shape", [(50, 200), (10_000, 25), (250_000, 1)], ids=str)
def test_generate(benchmark, shape):
    assert len(benchmark.pedantic(rm.synthetic.generate, shape, rounds=2)) == shape[0] * shape[1]
