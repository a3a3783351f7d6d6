"""Layers that are a matrix, or a vector."""

from __future__ import annotations

from functools import partial

from ... import _core, _functions
from ..._foundation.device import DeviceLike
from ..._foundation.dtypes import DTypeLike
from .. import init
from .layer import Array, Layer, Slot, within_root_of


class Linear(Layer):
    """`x @ weight.T + bias`, over the last axis."""

    weight: Array
    bias: Array

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        *,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self.in_features = self._count("in_features", in_features, 0)
        self.out_features = self._count("out_features", out_features, 0)
        fill = within_root_of(self.in_features)
        slots = {
            "weight": Slot((self.out_features, self.in_features), fill),
            "bias": Slot((self.out_features,), fill) if bias else None,
        }
        self._declare(slots, dtype, device)

    def forward(self, x: Array) -> Array:
        return _functions.linear(x, self.weight, self.bias)


def _fill_table(table: Array, padding_index: int | None) -> None:
    init.normal(table)
    if padding_index is not None:
        init.constant(_core.detach(table)[padding_index], 0)


class Embedding(Layer):
    """The rows of a table at the given indices.

    The row `padding_idx` starts as zeros and gets no gradient. With `max_norm`, rows that are read
    are first shortened to that norm, in place.
    """

    weight: Array

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self.num_embeddings = rows = self._count("num_embeddings", num_embeddings, 0)
        self.embedding_dim = self._count("embedding_dim", embedding_dim, 0)
        if padding_idx is not None:
            padding_idx = self._count("padding_idx", padding_idx, -rows)
            self._require(padding_idx < rows, f"padding_idx {padding_idx} is not among {rows} rows")
            padding_idx %= rows
        self.padding_idx, self.max_norm, self.norm_type = padding_idx, max_norm, norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        fill = partial(_fill_table, padding_index=padding_idx)
        self._declare({"weight": Slot((rows, self.embedding_dim), fill)}, dtype, device)

    def forward(self, indices: Array) -> Array:
        return _functions.embedding(
            indices,
            self.weight,
            padding_index=self.padding_idx,
            max_norm=self.max_norm,
            ord=self.norm_type,
            scale_by_frequency=self.scale_grad_by_freq,
        )


class PReLU(Layer):
    """`leaky_relu` with a trained slope: one in all, or one for each channel along axis 1."""

    weight: Array

    def __init__(
        self,
        num_parameters: int = 1,
        slope: float = 0.25,
        *,
        dtype: DTypeLike = None,
        device: DeviceLike | None = None,
    ) -> None:
        self.num_parameters = self._count("num_parameters", num_parameters)
        fill = partial(init.constant, value=slope)
        self._declare({"weight": Slot((self.num_parameters,), fill)}, dtype, device)

    def forward(self, x: Array) -> Array:
        count, shape = self.num_parameters, tuple(x.shape)
        if count > 1 and shape[1:2] != (count,):
            self._require(False, f"expected {count} channels along axis 1, not shape {shape}")
        slopes = _functions.reshape(self.weight, (count, *[1] * (x.ndim - 2)) if count > 1 else ())
        return _functions.leaky_relu(x, slopes)
