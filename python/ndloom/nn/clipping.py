"""Limits on the gradients of parameters. Those that have none are passed over."""

from __future__ import annotations

from collections.abc import Iterable

from .. import _parts
from .._api.creation import zeros
from .._api.tensor import Tensor


def _gradients(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    listed = [parameters] if isinstance(parameters, Tensor) else parameters
    return [x.grad for x in {id(x): x for x in listed}.values() if x.grad is not None]


def clip_gradient_norm(
    parameters: Tensor | Iterable[Tensor], max_norm: float, ord: float = 2.0
) -> Tensor:
    """Scales the gradients alike, in place, to limit their joint norm. Returns the earlier norm."""
    gradients = _gradients(parameters)
    return _parts.clip_gradient_norm(gradients or [zeros(0)], max_norm, ord)


def clip_gradient_values(parameters: Tensor | Iterable[Tensor], limit: float) -> None:
    """Keeps each element of the gradients between `-limit` and `limit`, in place."""
    _parts.clip_gradient_values(_gradients(parameters) or [zeros(0)], limit)
