"""Helpers that many tests share."""

import functools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest

BUILD = Path(__file__).parents[2] / os.environ.get("NDLOOM_TEST_BUILD", "build/dev")
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]
EPSILON = {
    "float16": 2.0**-10,
    "bfloat16": 2.0**-7,
    "float32": 2.0**-23,
    "float64": 2.0**-52,
    "complex64": 2.0**-23,
    "complex128": 2.0**-52,
}
# Well above the size below which operations run at once.
LARGE = 100_003


@functools.cache
def gpu_driver():
    return "cuda" if "(cuda," in nl._core.describe_gpus()[0] else "opencl"


def sample_on_opencl(device, wanted):
    """Skips all but the wanted cases where compiling each kernel takes about a second."""
    if device != "cpu" and gpu_driver() == "opencl" and not wanted:
        pytest.skip("OpenCL runs a sample of these cases, as it compiles kernels slowly")


def to_numpy(x):
    """A copy that leaves the tensor unshared. NumPy has no bfloat16, so that gives float32."""
    x = x.detach().to("cpu")
    return np.array(x.astype("float32") if x.dtype == nl.bfloat16 else x)


def random_tensor(shape, dtype, device="cpu", seed=0):
    """Covers the whole range of an integer dtype, and a moderate one of the others."""
    generator = np.random.default_rng(seed)
    if dtype == "bool":
        values = generator.random(shape) < 0.5
    elif dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = generator.integers(info.min, info.max, shape, dtype, endpoint=True)
    else:
        values = 2 * generator.standard_normal(shape)
        if dtype in COMPLEXES:
            values = values + 2j * generator.standard_normal(shape)
    return nl.tensor(values, dtype).to(device)


def widened(array):
    return array.astype(np.result_type(array, np.float64))


def assert_equal(x, expected):
    assert x.shape == np.shape(expected)
    np.testing.assert_array_equal(to_numpy(x), expected)


def assert_close(x, expected, ulps=4, scale=0.0, name=""):
    """Within `ulps` rounding errors of the larger of `expected` and `scale`."""
    assert x.shape == np.shape(expected), name
    tolerance = ulps * EPSILON[x.dtype.name]
    np.testing.assert_allclose(
        widened(to_numpy(x)), expected, rtol=tolerance, atol=tolerance * scale, err_msg=name
    )


def run_python(program, check=True, **environment):
    """Runs a program in a process of its own, with `nl` and `np` imported; returns its output."""
    source = "import numpy as np\nimport ndloom as nl\n" + textwrap.dedent(program)
    done = subprocess.run(
        [sys.executable, "-c", source],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert (done.returncode == 0) == check, done.stderr
    return (done.stdout if check else done.stderr).strip()


# Ways to take a 5x5 matrix, or less, from a 10x10 one.
LAYOUTS = {
    "contiguous": lambda x: x[:5, :5].copy(),
    "transposed": lambda x: x[:5, :5].copy().T,
    "stepped": lambda x: x[::-2, 1::2],
    "broadcast": lambda x: nl.broadcast_to(x[3, :5], (5, 5)),
    "0-d": lambda x: x[2, 3],
    "empty": lambda x: x[:0, :0],
}


CAP_ADDRESS_SPACE = """
    import resource
    nl.synchronize()
    with open("/proc/self/statm") as statm:
        used = int(statm.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20), resource.RLIM_INFINITY))
"""


def run_capped(program, **environment):
    # glibc reserves 64 MiB for a thread at its first malloc, and a worker's may follow the cap.
    return run_python(program, MALLOC_ARENA_MAX="1", **environment)
