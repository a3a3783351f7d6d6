"""Libraries that PyTorch may use and ndloom does not. Programs ask for them, and set hints."""

from __future__ import annotations

from types import ModuleType


def _absent(name: str, **hints: bool) -> ModuleType:
    module = ModuleType(f"{__name__}.{name}")
    vars(module).update(hints, is_available=lambda: False, is_built=lambda: False)
    return module


cudnn = _absent("cudnn", enabled=True, benchmark=False, deterministic=False)
mps = _absent("mps")
mkl = _absent("mkl")
