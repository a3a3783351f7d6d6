"""Kernel source is the same for both drivers, so what OpenCL runs can be compiled for CUDA."""

import pytest
from gpu.checks import assert_compiles_with_nvrtc, nvrtc_releases
from support import DTYPES, run_python

pytestmark = pytest.mark.gpu

PROGRAM = """
import contextlib
dtype = "{dtype}"
x = nl.ones((4, 4), dtype).to("gpu")
results = []
for name, arity in nl._core.functions._ARITIES.items():
    with contextlib.suppress(TypeError):
        results.append(getattr(nl, name)(*[x, 1, x][:arity]))
nl.synchronize()
for target in {dtypes}:
    with contextlib.suppress(TypeError):
        results.append(x.astype(target))
nl.synchronize()
if dtype in ("bool", "int8", "float16", "float64", "complex64"):
    for name in ("sum", "mean", "norm", "min", "argmax"):
        with contextlib.suppress(TypeError):
            results.append(getattr(nl, name)(x.T[::2], 0))
if dtype in ("int8", "float32", "complex128"):
    results += [x.prod(0), nl.cumulative_sum(x, 0), nl.cumulative_prod(x, 1), x[:, [0, 0]]]
    results += [nl.scatter(x, 0, [[0, 1]], 2), nl.scatter_add(x, 0, [[0, 1]], 2)]
    results += [nl.sort(nl.real(x)), nl.random.integers(4, 0, 9, device="gpu")]
if dtype in ("int8", "float16", "bfloat16", "float32", "float64", "complex128"):
    results.append(x[None] @ x[None, ::-1])
if dtype in ("float32", "float64"):
    results.append(nl.random.normal(4, dtype=dtype, device="gpu"))
    x.requires_grad = True
    gates = nl.gelu(x) + nl.gelu(x, "tanh") + nl.silu(x)
    results += [gates, *nl.gradients(gates, [x], [x])]
nl.synchronize()
"""


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_operation_compiles_with_nvrtc(dtype, tmp_path):
    if not nvrtc_releases():
        pytest.skip("`make nvidia` installs NVRTC")
    run_python(PROGRAM.format(dtype=dtype, dtypes=DTYPES), NDLOOM_CACHE_DIR=str(tmp_path))
    assert any("op_where_" in path.read_text() for path in tmp_path.glob("kernels/*.source"))
    assert_compiles_with_nvrtc(tmp_path)
