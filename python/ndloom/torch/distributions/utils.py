"""Conversions of parameters."""

from __future__ import annotations

import functools
from typing import Any

from ... import _functions as fn
from ... import _parts
from .._creation import tensor
from .._dtypes import finfo, get_default_dtype
from .._tensor import Tensor

lazy_property = functools.cached_property


def broadcast_all(*values: Any) -> tuple[Any, ...]:
    """Tensors of one shape. Numbers take the dtype and device of the first tensor."""
    model = next((x for x in values if isinstance(x, Tensor)), None)
    dtype, device = (get_default_dtype(), None) if model is None else (model.dtype, model.device)
    tensors = [
        x if isinstance(x, Tensor) else tensor(x, dtype=dtype, device=device) for x in values
    ]
    return tuple(
        tensors if len({x.shape for x in tensors}) == 1 else _parts.broadcast_arrays(tensors)
    )


def clamp_probs(probs: Any) -> Any:
    """Keeps probabilities off zero and one."""
    eps = finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def probs_to_logits(probs: Any, is_binary: bool = False) -> Any:
    return (fn.logit if is_binary else fn.log)(clamp_probs(probs))


def logits_to_probs(logits: Any, is_binary: bool = False) -> Any:
    return fn.sigmoid(logits) if is_binary else fn.softmax(logits, -1)


def _sum_rightmost(value: Any, dim: int) -> Any:
    return value.sum([*range(-dim, 0)]) if dim else value
