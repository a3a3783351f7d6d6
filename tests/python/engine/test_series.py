"""Passes that run band by band give the bits of passes that run whole."""

import ndloom as nl
import numpy as np
import pytest
from support import CAP_ADDRESS_SPACE, assert_close, run_capped, to_numpy


def softmax(x, axis=-1):
    e = nl.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def layer_norm(x):
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred * centred).mean(-1, keepdims=True)
    return centred / nl.sqrt(variance + 1e-5) * nl.arange(x.shape[-1]) + x[:1]


def keeps_its_steps(x):
    peak = x.max(-1, keepdims=True)
    shifted = x - peak
    return shifted / (shifted.sum(-1, keepdims=True) - 1), shifted, peak


def in_place(x):
    x -= x.mean(-1, keepdims=True)
    x /= abs(x).max(-1, keepdims=True) + 1
    return x


def reads_other_rows(x):
    scaled = x / (abs(x).sum(-1, keepdims=True) + 1)
    return scaled[::-1] + scaled, scaled[1:] - scaled[:-1], scaled - scaled[0]


def overwrites_what_other_rows_read(x):
    before = (x[::-1] * 2).sum(-1, keepdims=True)
    x += before
    return x


def overwrites_a_broadcast_row(x):
    totals = (x * x[0]).sum(-1, keepdims=True)
    x *= totals
    return x


PROGRAMS = [
    softmax,
    layer_norm,
    keeps_its_steps,
    in_place,
    reads_other_rows,
    overwrites_what_other_rows_read,
    overwrites_a_broadcast_row,
    lambda x: softmax(x, 0),
    lambda x: softmax(x, 1),
    lambda x: softmax(x.T),
    lambda x: softmax(x[::-1, ::2]),
    lambda x: softmax(x).sum(),
    lambda x: softmax(x * 2).sum(0),
    lambda x: nl.where(nl.arange(x.shape[-1]) == x.argmax(-1, keepdims=True), 0, x),
    lambda x: (x - x.mean(-1, keepdims=True)).astype("float64").std(-1),
]
SHAPES = [(131, 1001), (30011, 3), (23, 40000), (9, 7, 33, 65), (257, 257)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
def test_the_engines_agree(shape, dtype):
    values = np.random.default_rng(0).standard_normal(shape).astype(dtype)

    def run(engine, threads):
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        for program in PROGRAMS:
            results = program(nl.tensor(values))
            nl.synchronize()
            results = results if isinstance(results, tuple) else [results]
            yield [to_numpy(result).tobytes() for result in results]

    expected = list(run("sync", 1))
    for threads in (1, 2):
        differing = [i for i, got in enumerate(run("fused", threads)) if got != expected[i]]
        assert not differing


@pytest.mark.parametrize("shape", [(700, 1001), (2600, 2501)])
def test_softmax_allocates_only_its_result(shape):
    nl.set_engine("fused")
    nl.set_num_threads(2)
    x = nl.random.normal(shape)
    nl.synchronize()
    before = nl.memory_stats()["in_use"]
    nl.reset_peak_memory()
    y = softmax(x)
    assert nl.explain(y).count("band by band") == 2
    y.wait()
    assert nl.memory_stats()["peak"] - before < 1.1 * 4 * x.size
    e = np.exp(to_numpy(x).astype(float))
    assert_close(y, e / e.sum(-1, keepdims=True), ulps=16)


def test_a_profile_counts_one_trip_through_memory():
    nl.set_engine("fused")
    nl.set_num_threads(2)
    x = nl.random.normal((100, 20000))
    with nl.profile() as profile:
        y = softmax(x)
    (kernel,) = profile.kernels
    assert kernel.operations == ["max", "subtract", "exp", "sum", "divide"]
    assert 4 * y.size == kernel.bytes_read <= kernel.bytes_written < 4.01 * y.size


def test_a_failure_reaches_only_what_depends_on_it():
    program = f"""
    nl.set_num_threads(2)
    x = nl.ones((4000, 10000), "uint8") + nl.arange(2, dtype="uint8")[1]
    {CAP_ADDRESS_SPACE}
    peaks = x.max(1, keepdims=True)
    too_large = (x - peaks).astype("complex128")
    print("band by band" in nl.explain(too_large))
    try:
        too_large.wait()
    except MemoryError:
        print(peaks.min().item())
    """
    assert run_capped(program, NDLOOM_ENGINE="fused").split() == ["True", "2"]
