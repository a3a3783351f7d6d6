"""Norms. Without `affine`, `gamma` and `beta` exist but are not trained."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from ... import _core
from ... import _functions as fn
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ._bases import parameter_of
from .cell import Cell
from .conv import require_channels_first

__all__ = ["BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "GroupNorm", "LayerNorm"]


class _Norm(Cell):
    def _declare(
        self, shape: Any, gamma_init: Any, beta_init: Any, dtype: Any, affine: bool = True
    ) -> None:
        self.gamma = parameter_of(gamma_init, shape, dtype, "gamma", affine)
        self.beta = parameter_of(beta_init, shape, dtype, "beta", affine)


class BatchNorm2d(_Norm):
    """By the batch in training, or as `use_batch_statistics` says. `momentum` is the old share."""

    _ranks: ClassVar[tuple[int, ...]] = (4,)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        data_format: str = "NCHW",
        dtype: Any = mstype.float32,
    ) -> None:
        super().__init__()
        require_channels_first(data_format)
        if not 0 <= momentum <= 1:
            raise ValueError(f"{type(self).__name__}: momentum must be from 0 to 1, not {momentum}")
        self.num_features, self.eps, self.momentum = num_features, eps, 1 - momentum
        self.use_batch_statistics = use_batch_statistics
        self.moving_mean = parameter_of(moving_mean_init, num_features, dtype, "mean", False)
        self.moving_variance = parameter_of(moving_var_init, num_features, dtype, "variance", False)
        self._declare(num_features, gamma_init, beta_init, dtype, affine)

    def construct(self, x: Tensor) -> Tensor:
        if x.ndim not in self._ranks:
            raise ValueError(
                f"{type(self).__name__}: expected {self._ranks} axes, not shape {x.shape}"
            )
        training = self.training if self.use_batch_statistics is None else self.use_batch_statistics
        running = (_core.detach(self.moving_mean), _core.detach(self.moving_variance))
        return fn.batch_norm(
            x,
            *running,
            self.gamma,
            self.beta,
            training=training,
            momentum=self.momentum,
            eps=self.eps,
        )

    def extend_repr(self) -> str:
        return f"num_features={self.num_features}, eps={self.eps}, momentum={1 - self.momentum}"


class BatchNorm1d(BatchNorm2d):
    """The like, for rows or sequences."""

    _ranks = (2, 3)


class BatchNorm3d(BatchNorm2d):
    """The like, for volumes."""

    _ranks = (5,)


class LayerNorm(_Norm):
    """Over the axes from `begin_norm_axis`. The parameters have those from `begin_params_axis`."""

    def __init__(
        self,
        normalized_shape: Sequence[int],
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        epsilon: float = 1e-7,
        dtype: Any = mstype.float32,
    ) -> None:
        super().__init__()
        if not isinstance(normalized_shape, list | tuple):
            raise TypeError(
                f"LayerNorm: the shape must be a tuple or a list, not {normalized_shape!r}"
            )
        self.normalized_shape, self.epsilon = tuple(normalized_shape), epsilon
        self.begin_norm_axis, self.begin_params_axis = begin_norm_axis, begin_params_axis
        self._declare(normalized_shape, gamma_init, beta_init, dtype)

    def construct(self, x: Tensor) -> Tensor:
        if x.shape[self.begin_params_axis :] != self.normalized_shape:
            raise ValueError(f"LayerNorm: shape {x.shape} does not end in {self.normalized_shape}")
        return fn.layer_norm(
            x, range(x.ndim)[self.begin_norm_axis :], self.gamma, self.beta, self.epsilon
        )


class GroupNorm(_Norm):
    """Over each group of channels of each sample."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        dtype: Any = mstype.float32,
    ) -> None:
        super().__init__()
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(f"GroupNorm: {num_channels} channels do not make {num_groups} groups")
        self.num_groups, self.num_channels, self.eps = num_groups, num_channels, eps
        self._declare(num_channels, gamma_init, beta_init, dtype, affine)

    def construct(self, x: Tensor) -> Tensor:
        return fn.group_norm(x, self.num_groups, self.gamma, self.beta, self.eps)
