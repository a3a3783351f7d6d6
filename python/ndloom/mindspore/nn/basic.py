"""Dense layers, dropout, and changes of shape."""

# ruff: noqa: N802

from __future__ import annotations

from typing import Any

from ... import _functions as fn
from ...nn.descriptions import dense
from ..common import dtype as mstype
from ..common.tensor import Tensor
from ..ops import function as f
from ._bases import Described, cell_of, parameter_of
from .activation import get_activation
from .cell import Cell

__all__ = [
    "Dense", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d", "Embedding", "Flatten", "Identity",
    "Pad", "PixelShuffle", "Upsample", "ZeroPad2d",
]  # fmt: skip


class Dense(Described, dense.Linear):
    """`x @ weight.T + bias`, and then perhaps an activation."""

    _shown = "in_channels out_channels has_bias"

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        activation: Any = None,
        dtype: Any = mstype.float32,
    ) -> None:
        inits = {"weight": weight_init, "bias": bias_init}
        self._build(dense.Linear, in_channels, out_channels, has_bias, dtype=dtype, inits=inits)
        self.in_channels, self.out_channels, self.has_bias = in_channels, out_channels, has_bias
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, x: Tensor) -> Any:
        result = f.dense(x, *self._converted("weight", "bias"))
        return result if self.activation is None else self.activation(result)


class Embedding(Cell):
    """The rows of a table, of which that of `padding_idx` starts as zeros.

    `use_one_hot` is a hint.
    """

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: Any = mstype.float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size, self.padding_idx = (
            vocab_size,
            embedding_size,
            padding_idx,
        )
        self.embedding_table = parameter_of(
            embedding_table, (vocab_size, embedding_size), dtype, "embedding_table"
        )
        if padding_idx is not None:
            self.embedding_table[padding_idx] = 0

    def construct(self, ids: Tensor) -> Tensor:
        return fn.embedding(ids, self.embedding_table)


@cell_of
def Dropout(
    x: Tensor,
    /,
    keep_prob: float = 0.5,
    p: float | None = None,
    dtype: Any = None,
    *,
    training: bool,
) -> Tensor:
    """Zeros each element with the probability `p`, or `1 - keep_prob`.

    The result has `x`'s dtype.
    """
    return f.dropout(x, 1 - keep_prob if p is None else p, training)


def _of_channels(function: Any, name: str) -> Any:
    return cell_of(lambda x, /, p=0.5, *, training: function(x, p, training), name)


Dropout1d = _of_channels(f.dropout1d, "Dropout1d")
Dropout2d = _of_channels(f.dropout2d, "Dropout2d")
Dropout3d = _of_channels(f.dropout3d, "Dropout3d")
Identity = cell_of(lambda x, /: x, "Identity")
PixelShuffle = cell_of(
    lambda x, /, upscale_factor: f.pixel_shuffle(x, upscale_factor), "PixelShuffle"
)


@cell_of
def Flatten(x: Tensor, /, start_dim: int = 1, end_dim: int = -1) -> Tensor:
    """Merges a range of axes."""
    return f.flatten(x, start_dim=start_dim, end_dim=end_dim)


@cell_of
def Pad(x: Tensor, /, paddings: Any, mode: str = "CONSTANT") -> Tensor:
    """A pair of widths for each axis, of zeros or of a "REFLECT" or "SYMMETRIC" image."""
    return fn.pad(x, paddings, mode=mode.lower())


@cell_of
def ZeroPad2d(x: Tensor, /, padding: Any) -> Tensor:
    """Zeros on the left, the right, the top and the bottom."""
    return f.pad(x, (padding,) * 4 if isinstance(padding, int) else padding)


@cell_of
def Upsample(
    x: Tensor,
    /,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """`ops.interpolate`."""
    return f.interpolate(x, size, scale_factor, mode, align_corners, recompute_scale_factor)
