"""Batch norm."""

from __future__ import annotations

from typing import Any

from ....nn.descriptions import norms
from ..._creation import tensor
from .. import functional as F
from .. import init
from ._bases import Described
from .lazy import Deferred

__all__ = ["SyncBatchNorm", *(f"{lazy}BatchNorm{dims}d" for lazy in ("", "Lazy") for dims in "123")]


def reset_affine(norm: Any) -> None:
    for name, fill in (("weight", init.ones_), ("bias", init.zeros_)):
        if (x := getattr(norm, name, None)) is not None:
            fill(x)


class _NormBase(Described, norms.RunningNorm):
    _version = 2
    _shown = "=num_features eps momentum affine track_running_stats"

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.eps, self.momentum = eps, momentum
        self._declare(self._slots(num_features, affine, track_running_stats), dtype, device)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        reset_affine(self)

    def _check_input_dim(self, input: Any) -> None:
        raise NotImplementedError

    def _load_from_state_dict(
        self, state_dict: Any, prefix: str, metadata: Any, *rest: Any
    ) -> None:
        if (metadata.get("version") or 1) < 2 and self.track_running_stats:
            count = self.num_batches_tracked
            usable = count is not None and not count.is_meta
            state_dict.setdefault(f"{prefix}num_batches_tracked", count if usable else tensor(0))
        super()._load_from_state_dict(state_dict, prefix, metadata, *rest)


class _BatchNorm(_NormBase):
    def _check_input_dim(self, input: Any) -> None:
        if input.ndim != self.dims + 2 and (self.dims, input.ndim) != (1, 2):
            self._require(False, f"expected {self.dims + 2} dimensions, not shape {input.shape}")

    def forward(self, input: Any) -> Any:
        self._check_input_dim(input)
        running, share = (self.running_mean, self.running_var), self.momentum or 0.0
        count = self.num_batches_tracked if self.training and self.track_running_stats else None
        if self.training and not self.track_running_stats:
            running = None, None
        if count is not None and self.momentum is None:
            share = 1 / (int(count) + 1)
        by_batch = self.training or running[0] is None
        result = F.batch_norm(input, *running, self.weight, self.bias, by_batch, share, self.eps)
        if count is not None:
            count += 1
        return result


class SyncBatchNorm(_BatchNorm):
    """Batch norm in the one process that there is."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype)
        self._require(process_group is None, "there are no process groups")
        self.process_group = None

    def _check_input_dim(self, input: Any) -> None:
        self._require(input.ndim >= 2, f"shape {input.shape} has no channels")

    @classmethod
    def convert_sync_batchnorm(cls, module: Any, process_group: Any = None) -> Any:
        """`module`, with one of these in the place of each batch norm."""
        if isinstance(module, _BatchNorm):
            converted = cls(1, process_group=process_group)
            vars(converted).update(vars(module))
            module = converted
        for name, child in module.named_children():
            module.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return module


class BatchNorm1d(_BatchNorm):
    dims = 1


class BatchNorm2d(_BatchNorm):
    dims = 2


class BatchNorm3d(_BatchNorm):
    dims = 3


class LazyBatchNorm1d(Deferred, BatchNorm1d, width="num_features"): ...


class LazyBatchNorm2d(Deferred, BatchNorm2d, width="num_features"): ...


class LazyBatchNorm3d(Deferred, BatchNorm3d, width="num_features"): ...
