"""A real Dask cluster of two worker processes, on loopback."""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import time

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

import ridgematch as rm
from ridgematch.evaluation.accumulator import Counts
from ridgematch.matchers import elastic

DUPLICATES = [sys.executable, "-m", "ridgematch", "duplicates"]
SPEEDS = ("seconds", "cpu_seconds", "pairs_per_second", "pairs_per_cpu_second")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **LOOPBACK) as cluster, Client(cluster) as client:
        yield client


def test_results_equal_local_ones(client, many_prints, tmp_path):
    square, probes = rm.square_matrix(many_prints), many_prints[:20]
    assert np.array_equal(rm.square_matrix(many_prints, client=client), square)
    assert np.array_equal(
        rm.cdist(probes, many_prints, client=client), rm.cdist(probes, many_prints)
    )
    assert np.array_equal(
        rm.store_matrix(tmp_path / "m.zarr", many_prints, client=client)[:], square
    )
    for k in (3, 700):
        there = rm.search(probes, many_prints, k, client=client)
        assert all(map(np.array_equal, there, rm.search(probes, many_prints, k)))
    found = rm.duplicates(many_prints, 0.7, client=client)
    assert np.array_equal(found.pairs, np.argwhere(np.triu(square <= np.float32(0.7), 1)))
    assert rm.search(probes, [], client=client)[0].shape == (20, 0)
    for options in ({"index": True}, {"index": True, "against": probes}):
        there = rm.duplicates(many_prints, client=client, **options)
        assert np.array_equal(there.pairs, rm.duplicates(many_prints, **options).pairs)


@pytest.mark.filterwarnings("ignore::ridgematch.RidgematchWarning")
@pytest.mark.parametrize("case", ["own", "gallery", "floats"])
def test_an_evaluation_is_counted_on_the_workers(client, many_prints, monkeypatch, case):
    monkeypatch.setattr("ridgematch.evaluation.accumulator.KEPT_GENUINE", 200)
    monkeypatch.setattr("ridgematch.evaluation.accumulator.KEPT_IMPOSTORS", 2000)
    monkeypatch.setattr("ridgematch.evaluation.api.MAX_DISTINCT", 65_536)
    dataset, options = many_prints, {"gallery": many_prints[50:]} if case == "gallery" else {}
    if case == "floats":
        random, labels = np.random.default_rng(0), np.arange(1600) // 4
        vectors = random.normal(size=(400, 5))[labels] + random.normal(0, 0.4, (1600, 5))
        dataset = rm.evaluation.Dataset("vectors", vectors, labels)
        options = {"matchers": rm.matchers.VectorMatcher()}
    here = rm.evaluation.benchmark(dataset, resamples=20, **options)
    sizes, merge = [], Counts.merge
    monkeypatch.setattr(Counts, "merge", lambda a, b: sizes.append(pickle.dumps(b)) or merge(a, b))
    there = rm.evaluation.benchmark(dataset, resamples=20, client=client, **options)
    assert np.array_equal(there.runs[0].result.det(), here.runs[0].result.det())
    (remote,), (local,) = there.summary["results"], here.summary["results"]
    assert {key for key in local if remote[key] != local[key]} == {*SPEEDS}
    assert remote["pairs_per_cpu_second"] is None
    assert bool(local["significant_bits"]) == (case == "floats")
    # Less than the tiles themselves, at two bytes a pair for ours and eight for others.
    assert 0 < sum(map(len, sizes)) < local["pairs"] * (8 if case == "floats" else 2)


@pytest.mark.parametrize("command", ["search", "duplicates", "benchmark"])
def test_commands_take_a_scheduler(client, cli, prints, tmp_path, command):
    rm.save(prints, path := tmp_path / "prints.rmt")
    arguments = [command, path, *([path] if command == "search" else []), "--json"]
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    there, here = cli(*arguments, "--scheduler", client.scheduler.address), cli(*arguments)
    assert client.run(lambda dask_worker: dask_worker.state.executed_count) != before
    if command == "benchmark":
        assert there.json()["results"][0]["eer"] == here.json()["results"][0]["eer"]
    else:
        assert there.json() == here.json()


def test_a_worker_with_another_matcher_version_is_refused(client, prints):
    def set_version(version):
        importlib.import_module(elastic.__name__).ALGORITHM_VERSION = version

    worker = next(iter(client.nthreads()))
    client.run(set_version, 0, workers=[worker])
    try:
        with pytest.raises(rm.InputError, match=r"a worker has .*elastic-0"):
            rm.duplicates(prints, client=client)
    finally:
        client.run(set_version, elastic.ALGORITHM_VERSION, workers=[worker])


def test_killing_a_worker_changes_nothing(client, many_prints):
    prints = many_prints[np.arange(2600) % 1100]
    victim = next(iter(client.run(os.getpid).values()))
    assembled = np.zeros((2600, 2600), np.float32)
    for count, tile in enumerate(rm.matrices.pair_tiles(prints, client=client)):
        if count == 2:
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
        assembled[tile.rows, tile.columns] = tile.scores
    assert np.array_equal(np.triu(assembled), np.triu(rm.square_matrix(prints)))


def test_a_killed_client_leaves_nothing_behind(client, many_prints, tmp_path):
    def held():
        tasks = client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        return tasks + sum(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values())

    rm.save(many_prints[np.arange(8000) % 1100], path := tmp_path / "p.rmt")
    command = [*DUPLICATES, path, "--threshold", "0"]
    assert eventually(lambda: not held())
    with subprocess.Popen([*command, "--scheduler", client.scheduler.address]) as job:
        started = eventually(held)
        job.kill()
    assert started and eventually(lambda: not held())
    plugins = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    assert not any("ridgematch" in name for name in plugins)


def test_a_tile_that_kills_its_workers_is_one_line(prints):
    config = dask.config.set({"distributed.scheduler.allowed-failures": 0})
    with (
        config,
        LocalCluster(n_workers=1, **LOOPBACK) as cluster,
        Client(cluster) as client,
        pytest.raises(rm.InputError, match=r"died on the same tile.*same command again"),
    ):
        rm.cdist(
            prints[:2],
            prints[:2],
            matcher=rm.matchers.FunctionMatcher(lambda a, b: os._exit(1)),
            client=client,
        )


def test_no_workers_and_a_lost_scheduler_are_one_line_each(prints, tmp_path):
    rm.save(prints, path := tmp_path / "p.rmt")
    with LocalCluster(n_workers=0, protocol="tcp", **LOOPBACK) as cluster:
        command = [*DUPLICATES, path, "--scheduler", cluster.scheduler_address]
        job = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        waiting = job.stderr.readline()
    with job:
        lost = job.stderr.read()
    assert lost.count("\n") == 1, lost
    assert "no workers" in waiting and "scheduler was lost" in lost and job.returncode == 2
    assert "same command again" in waiting and "same command again" in lost
