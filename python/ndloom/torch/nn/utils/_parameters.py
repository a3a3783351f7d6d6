"""All of a module's parameters at once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .... import _functions as fn
from ..._tensor import Tensor


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """Their elements, one after another."""
    return fn.concat([fn.reshape(x, -1) for x in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Makes each parameter a view of its part of such a vector."""
    start = 0
    for x in parameters:
        x.data = fn.reshape(vec.data[start : start + x.numel()], x.shape)
        start += x.numel()


def skip_init(module_cls: Any, *args: Any, device: Any = "cpu", **kwargs: Any) -> Any:
    """A module whose tensors have arbitrary values."""
    return module_cls(*args, **kwargs, device="meta").to_empty(device=device)
