"""Instance norm."""

from __future__ import annotations

from typing import Any

from .. import functional as F
from .batchnorm import _NormBase
from .lazy import Deferred

__all__ = [f"{lazy}InstanceNorm{dims}d" for lazy in ("", "Lazy") for dims in "123"]


class _InstanceNorm(_NormBase):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype)

    def forward(self, input: Any) -> Any:
        tensors = (self.running_mean, self.running_var, self.weight, self.bias)
        by_sample = self.training or not self.track_running_stats
        return self._over_batch(
            F.instance_norm, input, *tensors, by_sample, self.momentum or 0.0, self.eps
        )


class _LazyInstanceNorm(Deferred):
    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, device, dtype)


class InstanceNorm1d(_InstanceNorm):
    dims = 1


class InstanceNorm2d(_InstanceNorm):
    dims = 2


class InstanceNorm3d(_InstanceNorm):
    dims = 3


class LazyInstanceNorm1d(_LazyInstanceNorm, InstanceNorm1d, width="num_features"): ...


class LazyInstanceNorm2d(_LazyInstanceNorm, InstanceNorm2d, width="num_features"): ...


class LazyInstanceNorm3d(_LazyInstanceNorm, InstanceNorm3d, width="num_features"): ...
