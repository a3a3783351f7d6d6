"""Limits on the size of gradients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .... import _functions as fn
from ..._arguments import Operand, converted, is_exact, require_tensor
from ...common import dtype as mstype
from ...common.tensor import Tensor
from .math_func import clamp

__all__ = ["clip_by_global_norm", "clip_by_norm", "clip_by_value"]


def _joint_norm(tensors: Sequence[Tensor], order: float) -> Tensor:
    wide = (converted(x, mstype.float32 if x.itemsize < 4 else None) for x in tensors)
    return fn.norm(fn.stack([fn.norm(x, ord=order) for x in wide]), ord=order)


def clip_by_value(
    x: Any, clip_value_min: Operand | None = None, clip_value_max: Operand | None = None
) -> Any:
    """A tensor, or each in a list or tuple, limited to a range and kept in its dtype."""
    if not isinstance(x, Tensor):
        return tuple(
            clip_by_value(require_tensor("clip_by_value", y), clip_value_min, clip_value_max)
            for y in x
        )
    return converted(clamp(x, clip_value_min, clip_value_max), x.dtype)


def _listed(x: Tensor | Sequence[Tensor]) -> Sequence[Tensor]:
    return [x] if isinstance(x, Tensor) else x


def _scaled(x: Tensor | Sequence[Tensor], scale: Tensor) -> Tensor | tuple[Tensor, ...]:
    """Floats keep their dtype."""
    parts = tuple(y * scale if is_exact(y) else converted(y * scale, y.dtype) for y in _listed(x))
    return parts[0] if isinstance(x, Tensor) else parts


def clip_by_global_norm(
    x: Tensor | Sequence[Tensor], clip_norm: float = 1.0, use_norm: None = None
) -> Tensor | tuple[Tensor, ...]:
    """The tensors, scaled alike so that their joint Euclidean norm is at most `clip_norm`."""
    if use_norm is not None or clip_norm <= 0:
        raise ValueError("clip_by_global_norm: clip_norm must be positive, and use_norm None")
    return _scaled(x, clip_norm / fn.maximum(_joint_norm(_listed(x), 2), clip_norm))


def clip_by_norm(
    x: Tensor | Sequence[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor | tuple[Tensor, ...]:
    """The tensors, scaled alike so that their joint `norm_type`-norm is at most `max_norm`."""
    norm = _joint_norm(_listed(x), norm_type)
    if error_if_nonfinite and not math.isfinite(norm):
        raise RuntimeError(f"clip_by_norm: a norm of {float(norm)} cannot be scaled down")
    return _scaled(x, fn.minimum(max_norm / (norm + 1e-6), 1))
