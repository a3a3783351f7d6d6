"""Norms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ... import _core, _functions
from ..._foundation.device import DeviceLike
from ..._foundation.dtypes import DTypeLike, int64
from .layer import ONES, ZEROS, Array, Layer, Lengths, Slot, Slots, Spatial


class _Norm(Layer):
    weight: Array
    bias: Array

    def _set_eps(self, eps: float) -> None:
        self._require(eps >= 0, f"eps must be at least 0, not {eps}")
        self.eps = eps

    def _check_channels(self, x: Array, count: int) -> None:
        if x.ndim < 2 or x.shape[1] != count:
            self._require(False, f"expected {count} channels, not shape {tuple(x.shape)}")


def _affine(shape: tuple[int, ...], weight: bool, bias: bool) -> Slots:
    return {
        "weight": Slot(shape, ONES) if weight else None,
        "bias": Slot(shape, ZEROS) if bias else None,
    }


class RunningNorm(_Norm, Spatial):
    running_mean: Array
    running_var: Array
    num_batches_tracked: Array

    # Checkpoints from before PyTorch counted batches are still published.
    _optional_entries: ClassVar[tuple[str, ...]] = ("num_batches_tracked",)

    def _slots(self, num_features: int, affine: bool, tracks: bool) -> Slots:
        self.num_features = self._count("num_features", num_features)
        self.affine, self.track_running_stats = affine, tracks
        shape = (self.num_features,)
        return _affine(shape, affine, affine) | {
            "running_mean": Slot(shape, ZEROS, is_trained=False) if tracks else None,
            "running_var": Slot(shape, ONES, is_trained=False) if tracks else None,
            "num_batches_tracked": Slot((), ZEROS, False, int64) if tracks else None,
        }

    def _by_running_statistics(self, x: Array) -> Array:
        return _functions.batch_norm(
            x, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps
        )


class BatchNorm(RunningNorm):
    """Standardizes each channel: by the batch in training, and otherwise by running statistics.

    `momentum` is a batch's share in those; with None, all batches so far have the same.
    """

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        *,
        affine: bool = True,
        track_running_stats: bool = True,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_eps(eps)
        self.momentum = None if momentum is None else self._share("momentum", momentum)
        self._declare(self._slots(num_features, affine, track_running_stats), dtype, device)

    def forward(self, x: Array) -> Array:
        if x.ndim != self.dims + 2 and (self.dims, x.ndim) != (1, 2):
            ranks = "2 or 3" if self.dims == 1 else self.dims + 2
            self._require(False, f"expected {ranks} axes, not shape {tuple(x.shape)}")
        self._check_channels(x, self.num_features)
        if not self.training and self.running_mean is not None:
            return self._by_running_statistics(x)
        if not self.training or not self.track_running_stats:
            return _functions.batch_norm(
                x, None, None, self.weight, self.bias, training=True, eps=self.eps
            )
        count = self.num_batches_tracked
        result = _functions.batch_norm(
            x,
            self.running_mean,
            self.running_var,
            self.weight,
            self.bias,
            training=True,
            momentum=1 / (_core.item(count) + 1) if self.momentum is None else self.momentum,
            eps=self.eps,
        )
        _functions.add(count, 1, out=count)
        return result


class InstanceNorm(RunningNorm):
    """Standardizes each channel of each sample, or outside training uses statistics if tracked."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        *,
        affine: bool = False,
        track_running_stats: bool = False,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_eps(eps)
        self.momentum = self._share("momentum", momentum)
        self._declare(self._slots(num_features, affine, track_running_stats), dtype, device)

    def _standardize(self, x: Array) -> Array:
        self._check_channels(x, self.num_features)
        if not self.training and self.running_mean is not None:
            return self._by_running_statistics(x)
        return _functions.instance_norm(
            x,
            self.weight,
            self.bias,
            self.eps,
            running_mean=self.running_mean,
            running_variance=self.running_var,
            momentum=self.momentum,
        )

    def forward(self, x: Array) -> Array:
        return self._over_batch(self._standardize, x)


class GroupNorm(_Norm):
    """Standardizes each sample's equal groups of channels, which lie along axis 1."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        *,
        affine: bool = True,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self.num_groups = self._count("num_groups", num_groups)
        self.num_channels = self._count("num_channels", num_channels)
        self._require(
            num_channels % num_groups == 0,
            f"{num_channels} channels do not make {num_groups} equal groups",
        )
        self._set_eps(eps)
        self.affine = affine
        self._declare(_affine((self.num_channels,), affine, affine), dtype, device)

    def forward(self, x: Array) -> Array:
        self._check_channels(x, self.num_channels)
        return _functions.group_norm(x, self.num_groups, self.weight, self.bias, self.eps)


class TrailingNorm(_Norm):
    def _set_shape(self, shape: Lengths) -> None:
        listed = shape if isinstance(shape, Sequence) else [shape]
        self._require(len(listed) > 0, "normalized_shape must have an axis")
        self.normalized_shape = tuple(self._count("normalized_shape", n, 0) for n in listed)

    def _axes(self, x: Array) -> tuple[int, ...]:
        ending, shape = self.normalized_shape, tuple(x.shape)
        if shape[-len(ending) :] != ending:
            self._require(False, f"expected a shape that ends in {ending}, not {shape}")
        return tuple(range(-len(ending), 0))


class LayerNorm(TrailingNorm):
    """Standardizes over the last axes, whose lengths are `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: Lengths,
        eps: float = 1e-5,
        *,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_shape(normalized_shape)
        self._set_eps(eps)
        self.elementwise_affine = affine = elementwise_affine
        self._declare(_affine(self.normalized_shape, affine, affine and bias), dtype, device)

    def forward(self, x: Array) -> Array:
        return _functions.layer_norm(x, self._axes(x), self.weight, self.bias, self.eps)


class RMSNorm(TrailingNorm):
    """Divides by the root mean square over the last axes, whose lengths are `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: Lengths,
        eps: float = 1e-5,
        *,
        elementwise_affine: bool = True,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self._set_shape(normalized_shape)
        self._set_eps(eps)
        self.elementwise_affine = elementwise_affine
        weight = Slot(self.normalized_shape, ONES) if elementwise_affine else None
        self._declare({"weight": weight}, dtype, device)

    def forward(self, x: Array) -> Array:
        return _functions.rms_norm(x, self._axes(x), self.weight, self.eps)
