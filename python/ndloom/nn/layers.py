"""The described layers, as modules."""

from __future__ import annotations

from typing import Any

from .._api.creation import empty
from .._foundation.device import DeviceLike
from .._foundation.dtypes import DTypeLike, as_dtype
from .activations import GELU, ReLU
from .containers import ModuleList
from .descriptions import (
    attention,
    convolution,
    dense,
    dropout,
    norms,
    pooling,
    recurrent,
    transformer,
)
from .descriptions.layer import Layer, Slots
from .module import Module
from .tensors import Buffer, Parameter


class _Native(Layer, Module):
    def _declare(self, slots: Slots, dtype: DTypeLike, device: DeviceLike | None) -> None:
        if dtype is not None and as_dtype(dtype).kind != "f":
            raise TypeError(f"{type(self).__name__}: {as_dtype(dtype)} is not a float dtype")
        for name, slot in slots.items():
            x = None
            if slot is not None:
                kind = Parameter if slot.is_trained else Buffer
                x = kind(empty(slot.shape, slot.dtype or dtype, device=device))
                slot.fill(x)
            setattr(self, name, x)

    def _part(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return _PARTS[name](*args, **kwargs)


class Linear(dense.Linear, _Native): ...


class Embedding(dense.Embedding, _Native): ...


class PReLU(dense.PReLU, _Native): ...


class Conv1d(convolution.Conv, _Native):
    dims = 1


class Conv2d(convolution.Conv, _Native):
    dims = 2


class Conv3d(convolution.Conv, _Native):
    dims = 3


class ConvTranspose1d(convolution.ConvTranspose, _Native):
    dims = 1


class ConvTranspose2d(convolution.ConvTranspose, _Native):
    dims = 2


class ConvTranspose3d(convolution.ConvTranspose, _Native):
    dims = 3


class MaxPool1d(pooling.MaxPool, _Native):
    dims = 1


class MaxPool2d(pooling.MaxPool, _Native):
    dims = 2


class MaxPool3d(pooling.MaxPool, _Native):
    dims = 3


class AvgPool1d(pooling.AvgPool, _Native):
    dims = 1


class AvgPool2d(pooling.AvgPool, _Native):
    dims = 2


class AvgPool3d(pooling.AvgPool, _Native):
    dims = 3


class AdaptiveMaxPool1d(pooling.AdaptiveMaxPool, _Native):
    dims = 1


class AdaptiveMaxPool2d(pooling.AdaptiveMaxPool, _Native):
    dims = 2


class AdaptiveMaxPool3d(pooling.AdaptiveMaxPool, _Native):
    dims = 3


class AdaptiveAvgPool1d(pooling.AdaptiveAvgPool, _Native):
    dims = 1


class AdaptiveAvgPool2d(pooling.AdaptiveAvgPool, _Native):
    dims = 2


class AdaptiveAvgPool3d(pooling.AdaptiveAvgPool, _Native):
    dims = 3


class BatchNorm1d(norms.BatchNorm, _Native):
    dims = 1


class BatchNorm2d(norms.BatchNorm, _Native):
    dims = 2


class BatchNorm3d(norms.BatchNorm, _Native):
    dims = 3


class InstanceNorm1d(norms.InstanceNorm, _Native):
    dims = 1


class InstanceNorm2d(norms.InstanceNorm, _Native):
    dims = 2


class InstanceNorm3d(norms.InstanceNorm, _Native):
    dims = 3


class GroupNorm(norms.GroupNorm, _Native): ...


class LayerNorm(norms.LayerNorm, _Native): ...


class RMSNorm(norms.RMSNorm, _Native): ...


class Dropout(dropout.Dropout, _Native): ...


class Dropout1d(dropout.ChannelDropout, _Native):
    dims = 1


class Dropout2d(dropout.ChannelDropout, _Native):
    dims = 2


class Dropout3d(dropout.ChannelDropout, _Native):
    dims = 3


class MultiheadAttention(attention.MultiheadAttention, _Native): ...


class TransformerEncoderLayer(transformer.TransformerEncoderLayer, _Native): ...


class TransformerDecoderLayer(transformer.TransformerDecoderLayer, _Native): ...


class TransformerEncoder(transformer.TransformerStack, _Native): ...


class TransformerDecoder(transformer.TransformerStack, _Native): ...


class RNN(recurrent.RNN, _Native): ...


class LSTM(recurrent.LSTM, _Native): ...


class GRU(recurrent.GRU, _Native): ...


class RNNCell(recurrent.RNNCell, _Native): ...


class LSTMCell(recurrent.LSTMCell, _Native): ...


class GRUCell(recurrent.GRUCell, _Native): ...


_PARTS: dict[str, type] = {
    part.__name__: part
    for part in (Dropout, GELU, LayerNorm, Linear, ModuleList, MultiheadAttention, ReLU)
}
