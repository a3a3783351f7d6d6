"""Norms. `scale` and `center` say whether `gamma` and `beta` are trained."""

from typing import Any

import numpy

from ..block import HybridBlock


class _Norm(HybridBlock):
    _kwargs: dict[str, Any]
    gamma: Any

    def _declare(self, length: int, **vectors: tuple[Any, bool]) -> None:
        """Each vector has its initializer, and whether it is trained."""
        for name, (init, is_trained) in vectors.items():
            settings = {"grad_req": "write" if is_trained else "null", "differentiable": is_trained}
            vector = self.params.get(
                name, shape=(length,), init=init, allow_deferred_init=True, **settings
            )
            setattr(self, name, vector)

    def __repr__(self) -> str:
        channels = self.gamma.shape[0] or (None if isinstance(self, BatchNorm) else 0)
        settings = ", ".join(f"{key}={value!r}" for key, value in self._kwargs.items())
        return f"{type(self).__name__}({settings}, in_channels={channels})"


class BatchNorm(_Norm):
    """`nd.BatchNorm`, with its running statistics."""

    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        running_mean_initializer: Any = "zeros",
        running_variance_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"axis": axis, "eps": epsilon, "momentum": momentum, "fix_gamma": not scale}
        self._kwargs["use_global_stats"] = use_global_stats
        self.in_channels = in_channels
        self._declare(
            in_channels,
            gamma=(gamma_initializer, scale),
            beta=(beta_initializer, center),
            running_mean=(running_mean_initializer, False),
            running_var=(running_variance_initializer, False),
        )

    def cast(self, dtype: Any) -> None:
        super().cast("float32" if numpy.dtype(dtype) == "float16" else dtype)

    def hybrid_forward(
        self, F: Any, x: Any, gamma: Any, beta: Any, running_mean: Any, running_var: Any
    ) -> Any:
        return F.BatchNorm(x, gamma, beta, running_mean, running_var, name="fwd", **self._kwargs)


class BatchNormReLU(BatchNorm):
    """`BatchNorm`, and then `relu`."""

    def hybrid_forward(self, F: Any, *args: Any, **vectors: Any) -> Any:
        return F.relu(super().hybrid_forward(F, *args, **vectors))


class LayerNorm(_Norm):
    """`nd.LayerNorm`."""

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._axis, self._epsilon = axis, epsilon
        self._kwargs = {"eps": epsilon, "axis": axis, "center": center, "scale": scale}
        self._declare(
            in_channels, gamma=(gamma_initializer, scale), beta=(beta_initializer, center)
        )

    def hybrid_forward(self, F: Any, x: Any, gamma: Any, beta: Any) -> Any:
        return F.LayerNorm(x, gamma, beta, axis=self._axis, eps=self._epsilon)


class InstanceNorm(LayerNorm):
    """`nd.InstanceNorm`, with the channels along `axis`."""

    def __init__(
        self,
        axis: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(axis, epsilon, center, scale, *args, **kwargs)

    def hybrid_forward(self, F: Any, x: Any, gamma: Any, beta: Any) -> Any:
        def swapped(y: Any) -> Any:
            return y if self._axis == 1 else F.swapaxes(y, 1, self._axis)

        return swapped(F.InstanceNorm(swapped(x), gamma, beta, eps=self._epsilon, name="fwd"))


class GroupNorm(_Norm):
    """`nd.GroupNorm`."""

    def __init__(
        self,
        num_groups: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"eps": epsilon, "num_groups": num_groups}
        self._declare(num_groups, gamma=(gamma_initializer, scale), beta=(beta_initializer, center))

    def hybrid_forward(self, F: Any, x: Any, gamma: Any, beta: Any) -> Any:
        return F.GroupNorm(x, gamma, beta, **self._kwargs)
