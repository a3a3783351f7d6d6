"""Limits on the size of gradients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .... import _parts
from ..._arguments import Operand, converted, require_tensor
from ...common.tensor import Tensor
from .math_func import clamp

__all__ = ["clip_by_global_norm", "clip_by_norm", "clip_by_value"]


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


def _listed(x: Tensor | Sequence[Tensor]) -> list[Tensor]:
    return [x] if isinstance(x, Tensor) else list(x)


def _clipped(x: Tensor | Sequence[Tensor], *settings: float) -> Tensor | tuple[Tensor, ...]:
    parts = _parts.clip_by_global_norm(_listed(x), *settings)
    return parts[0] if isinstance(x, Tensor) else parts


def clip_by_global_norm(
    x: Tensor | Sequence[Tensor], clip_norm: float = 1.0, use_norm: None = None
) -> Tensor | tuple[Tensor, ...]:
    """The tensors, scaled alike so that their joint Euclidean norm is at most `clip_norm`."""
    if use_norm is not None or clip_norm <= 0:
        raise ValueError("clip_by_global_norm: clip_norm must be positive, and use_norm None")
    return _clipped(x, clip_norm)


def clip_by_norm(
    x: Tensor | Sequence[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor | tuple[Tensor, ...]:
    """The tensors, scaled alike so that their joint `norm_type`-norm is at most `max_norm`."""
    if error_if_nonfinite and not math.isfinite(norm := _parts.global_norm(_listed(x), norm_type)):
        raise RuntimeError(f"clip_by_norm: a norm of {float(norm)} cannot be scaled down")
    return _clipped(x, max_norm, norm_type, 1e-6)
