"""Norms that keep no statistics."""

from __future__ import annotations

from typing import Any

from ....nn.descriptions import norms
from .. import functional as F
from ._bases import REQUIRED, Applying, Described
from .batchnorm import reset_affine

__all__ = ["GroupNorm", "LayerNorm", "LocalResponseNorm", "RMSNorm"]


class _Affine(Described, norms.TrailingNorm):
    def _set_eps(self, eps: float) -> None:
        self.eps = eps

    def reset_parameters(self) -> None:
        reset_affine(self)


class LayerNorm(_Affine):
    """Standardizes over the last dimensions, whose lengths are `normalized_shape`."""

    _shown = "=normalized_shape eps elementwise_affine"

    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        options = {"elementwise_affine": elementwise_affine, "bias": bias}
        self._build(norms.LayerNorm, normalized_shape, eps, **options, device=device, dtype=dtype)
        self.reset_parameters()

    def forward(self, input: Any) -> Any:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(_Affine):
    """Divides by the root mean square over the last dimensions."""

    _shown = "=normalized_shape eps elementwise_affine"

    def __init__(
        self,
        normalized_shape: Any,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        options = {"elementwise_affine": elementwise_affine, "device": device, "dtype": dtype}
        self._build(norms.RMSNorm, normalized_shape, eps, **options)
        self.reset_parameters()

    def forward(self, x: Any) -> Any:
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)


class GroupNorm(_Affine):
    """Standardizes each sample's equal groups of channels."""

    _shown = "=num_groups =num_channels eps affine"

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        options = {"affine": affine, "device": device, "dtype": dtype}
        self._build(norms.GroupNorm, num_groups, num_channels, eps, **options)
        self.reset_parameters()

    def forward(self, input: Any) -> Any:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)


class LocalResponseNorm(
    Applying,
    function="local_response_norm",
    shown="=size alpha beta k",
    size=REQUIRED,
    alpha=1e-4,
    beta=0.75,
    k=1.0,
): ...
