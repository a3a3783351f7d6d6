"""Libraries that PyTorch may use and ndloom does not. Programs ask for them, and set hints."""

from __future__ import annotations

from types import ModuleType, SimpleNamespace
from typing import Any

from .. import _core
from .._dialect.importer import offer_module


def _absent(name: str, **hints: Any) -> ModuleType:
    module = offer_module(f"{__name__}.{name}")
    vars(module).update(hints, is_available=lambda: False, is_built=lambda: False)
    return module


cudnn = _absent("cudnn", enabled=True, benchmark=False, deterministic=False, allow_tf32=True)
mps = _absent("mps")
mkl = _absent("mkl")
opt_einsum = _absent("opt_einsum", enabled=False, strategy=None)
mkldnn = _absent("mkldnn", enabled=True)
cuda = _absent("cuda", matmul=SimpleNamespace(allow_tf32=False))


def get_cpu_capability() -> str:
    """The instruction set that the kernels use."""
    return {"avx512": "AVX512", "avx2": "AVX2"}.get(_core.get_simd_target(), "DEFAULT")


cpu = offer_module(f"{__name__}.cpu")
vars(cpu)["get_cpu_capability"] = get_cpu_capability
