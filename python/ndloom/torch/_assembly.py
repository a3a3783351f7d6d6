"""The last steps in making the `torch` namespace, once all its parts are there."""

from __future__ import annotations

from .._dialect.importer import offer_module
from . import _overrides, fft, linalg, special
from ._stand_ins import add_stand_ins
from .nn import functional

# What `torch` has of `nn.functional`, with the same arguments.
_SHARED = """
adaptive_avg_pool1d avg_pool1d conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d
conv_transpose3d max_pool1d max_pool2d max_pool3d
"""
_OF_FUNCTIONAL = "broadcast_shapes broadcast_tensors cdist einsum istft meshgrid norm split stft"


def assemble(package: str) -> None:
    top = offer_module(package)
    vars(top).update({name: getattr(functional, name) for name in _SHARED.split()})
    vars(top)["torch"] = top
    for module in (functional, top, fft, linalg, special, top.Tensor):
        _overrides.open_to_overrides(module)
    older = vars(offer_module(f"{package}.functional"))
    older.update({name: getattr(top, name) for name in _OF_FUNCTIONAL.split()})
    vars(offer_module(f"{package}._C")).update(
        DisableTorchFunction=_overrides.DisableTorchFunctionSubclass,
        DisableTorchFunctionSubclass=_overrides.DisableTorchFunctionSubclass,
        _disabled_torch_function_impl=_overrides.disabled_torch_function,
        Generator=top.Generator,
    )
    add_stand_ins()
