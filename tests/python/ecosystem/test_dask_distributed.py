import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import dask.array as da
import ndloom as nl
import numpy as np
import pytest
from against_numpy import assert_same
from distributed import Client, futures_of
from distributed.protocol import deserialize, serialize

EXAMPLE = Path(__file__).parents[3] / "examples/data_parallel.py"

da.register_chunk_type(nl.Tensor)


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(EXAMPLE))


@pytest.fixture(scope="module")
def client(example):
    with example["loopback_cluster"]() as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("layout", [lambda x: x, lambda x: x.T, lambda x: x[100:]])
def test_a_message_carries_the_tensors_own_memory(layout):
    x = layout(nl.random.normal((500, 400)))
    header, frames = serialize(x)
    payload = np.frombuffer(max(frames, key=lambda frame: memoryview(frame).nbytes), "uint8")
    assert np.shares_memory(payload, x)
    received = [bytearray(frame) for frame in frames]
    y = deserialize(header, received)
    assert np.shares_memory(np.frombuffer(max(received, key=len), "uint8"), y)
    assert_same(y, x.numpy())


def test_chunks_are_tensors_on_the_workers(client):
    array = np.random.default_rng(0).standard_normal((120, 80))
    x = da.from_array(nl.tensor(array), chunks=40)
    for stage in (np.tanh, lambda a: a - a.mean(axis=0), lambda a: a.T @ a, lambda a: a.sum(1)):
        x, array = client.persist(stage(x)), stage(array)
        assert set(client.gather(client.map(type, futures_of(x)))) == {nl.Tensor}
        assert_same(x.compute(), array, 1e-11)


def test_a_tensor_travels_between_workers(client):
    first, second = client.nthreads()
    x = client.submit(nl.arange, 100_000, workers=[first])
    y = client.submit(nl.negative, x, workers=[second])
    assert_same(y.result(), -np.arange(100_000))
    assert set(client.who_has([x])[x.key]) == {first, second}


@pytest.mark.parametrize("takes_address", [True, False])
def test_the_example_matches_one_process(client, takes_address):
    command = [sys.executable, EXAMPLE, *[client.scheduler.address] * takes_address]
    losses, gap = subprocess.check_output(command, text=True, timeout=300).splitlines()
    before, after = map(float, losses.removeprefix("loss: ").split(" -> "))
    assert after < before / 4
    assert gap == "largest difference from one process: 0"


def test_training_survives_the_death_of_a_worker(client, example):
    steps = example["train_on"](client)
    for _ in range(example["STEPS"] // 2):
        next(steps)
    holders = [w for w, keys in client.has_what().items() if "load_shard" in str(keys)]
    os.kill(client.run(os.getpid, workers=holders[:1])[holders[0]], signal.SIGKILL)
    *_, (_, parameters) = steps
    assert holders[0] not in client.nthreads()
    *_, (_, expected) = example["train_alone"]()
    assert [p.tolist() for p in parameters] == [p.tolist() for p in expected]
    client.wait_for_workers(2, timeout=120)
