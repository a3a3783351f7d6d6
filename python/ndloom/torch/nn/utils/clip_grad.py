"""Limits on gradients. `foreach` is a hint."""

from __future__ import annotations

from typing import Any

from .... import _core, _parts
from .... import _functions as fn
from ..._creation import tensor
from ..._tensor import Tensor

__all__ = ["clip_grad_norm_", "clip_grad_value_", "get_total_norm"]


def _listed(tensors: Any) -> list[Any]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _gradients(parameters: Any) -> list[Tensor]:
    return [x.grad for x in dict.fromkeys(_listed(parameters)) if x.grad is not None]


def get_total_norm(
    tensors: Any, norm_type: float = 2.0, error_if_nonfinite: bool = False, foreach: Any = None
) -> Tensor:
    """The norm of all the tensors' elements."""
    listed = [_core.detach(x) for x in _listed(tensors)]
    total = _parts.global_norm(listed, float(norm_type)) if listed else tensor(0.0)
    if error_if_nonfinite and not fn.isfinite(total):
        raise RuntimeError(f"the total norm is {float(total)}, so nothing can be clipped to it")
    return total


def clip_grad_norm_(
    parameters: Any,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: Any = None,
) -> Tensor:
    """Scales the gradients alike to limit their joint norm, and returns the norm from before."""
    gradients = _gradients(parameters)
    if error_if_nonfinite or not gradients or max_norm == float("inf"):
        total = get_total_norm(gradients, norm_type, error_if_nonfinite)
        if not gradients or max_norm == float("inf"):
            return total
    return _parts.clip_gradient_norm(gradients, float(max_norm), float(norm_type), 1e-6)


def clip_grad_value_(parameters: Any, clip_value: float, foreach: Any = None) -> None:
    """Keeps each element of the gradients between `-clip_value` and `clip_value`."""
    if gradients := _gradients(parameters):
        _parts.clip_gradient_values(gradients, float(clip_value))
