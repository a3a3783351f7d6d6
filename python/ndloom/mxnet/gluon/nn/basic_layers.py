"""Dense layers and their like. A length of 0 is inferred from the first input."""

from typing import Any

from ...base import MXNetError
from ..block import HybridBlock
from ._containers import HybridLambda, HybridSequential, Lambda, Sequential
from ._norms import BatchNorm, BatchNormReLU, GroupNorm, InstanceNorm, LayerNorm
from .activations import Activation

__all__ = [
    "BatchNorm", "BatchNormReLU", "Dense", "Dropout", "Embedding", "Flatten", "GroupNorm",
    "HybridLambda", "HybridSequential", "InstanceNorm", "Lambda", "LayerNorm", "Sequential",
]  # fmt: skip


class Affine(HybridBlock):
    """An operator of a weight and perhaps a bias, and perhaps then an activation."""

    _op_name: str
    _kwargs: dict[str, Any]

    def _declare(
        self,
        shape: tuple[int, ...],
        bias_length: int | None,
        initializers: tuple[Any, Any],
        activation: str | None,
        **settings: Any,
    ) -> None:
        def declared(name: str, shape: tuple[int, ...], init: Any) -> Any:
            return self.params.get(
                name, shape=shape, init=init, allow_deferred_init=True, **settings
            )

        self._kwargs["no_bias"] = bias_length is None
        self.weight = declared("weight", shape, initializers[0])
        self.bias = (
            None if bias_length is None else declared("bias", (bias_length,), initializers[1])
        )
        with self.name_scope():
            self.act = Activation(activation, prefix=f"{activation}_") if activation else None

    def hybrid_forward(self, F: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        result = getattr(F, self._op_name)(x, weight, bias, name="fwd", **self._kwargs)
        return result if self.act is None else self.act(result)


class Dense(Affine):
    """`nd.FullyConnected`."""

    _op_name = "FullyConnected"

    def __init__(
        self,
        units: int,
        activation: str | None = None,
        use_bias: bool = True,
        flatten: bool = True,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_units: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._units, self._in_units, self._flatten = units, in_units, flatten
        self._kwargs = {"num_hidden": units, "flatten": flatten}
        initializers = (weight_initializer, bias_initializer)
        self._declare(
            (units, in_units), units if use_bias else None, initializers, activation, dtype=dtype
        )

    def __repr__(self) -> str:
        units, inputs = self.weight.shape
        return f"{type(self).__name__}({inputs or None} -> {units}, {self.act or 'linear'})"


class Embedding(HybridBlock):
    """`nd.Embedding`."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        sparse_grad: bool = False,
        **kwargs: Any,
    ) -> None:
        if sparse_grad:
            raise MXNetError("Embedding: only dense gradients are supported, not sparse_grad")
        super().__init__(**kwargs)
        self._kwargs = {"input_dim": input_dim, "output_dim": output_dim, "dtype": dtype}
        settings = {"init": weight_initializer, "dtype": dtype, "allow_deferred_init": True}
        self.weight = self.params.get("weight", shape=(input_dim, output_dim), **settings)

    def hybrid_forward(self, F: Any, x: Any, weight: Any) -> Any:
        return F.Embedding(x, weight, name="fwd", **self._kwargs)

    def __repr__(self) -> str:
        return "{}({} -> {}, {})".format(type(self).__name__, *self._kwargs.values())


class Dropout(HybridBlock):
    """`nd.Dropout`."""

    def __init__(self, rate: float, axes: tuple[int, ...] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rate, self._axes = rate, axes

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return (
            F.Dropout(x, p=self._rate, axes=self._axes, name="fwd") if self._rate else F.identity(x)
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p = {self._rate}, axes={self._axes})"


class Flatten(HybridBlock):
    """`nd.flatten`."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.flatten(x)

    def __repr__(self) -> str:
        return type(self).__name__
