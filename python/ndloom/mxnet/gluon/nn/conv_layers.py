"""Layers that slide a window over channel-first images."""

from collections.abc import Sequence
from typing import Any, ClassVar

from ...base import MXNetError
from ..block import HybridBlock
from .basic_layers import Affine

_Lengths = int | Sequence[int]
_LAYOUTS = ("NCW", "NCHW", "NCDHW")


class _Windowed(HybridBlock):
    _rank: ClassVar[int]
    _kwargs: dict[str, Any]

    def _set_window(self, layout: str | None, **lengths: _Lengths) -> None:
        own = _LAYOUTS[self._rank - 1]
        if layout not in (None, own):
            raise MXNetError(
                f"{type(self).__name__}: only the layout {own} is supported, not {layout}"
            )
        self._kwargs = {"layout": own}
        for key, value in lengths.items():
            self._kwargs[key] = (
                tuple(value) if isinstance(value, Sequence) else (value,) * self._rank
            )
            if len(self._kwargs[key]) != self._rank:
                raise AssertionError(
                    f"{type(self).__name__}: {key} needs {self._rank} numbers: {value}"
                )


class _Conv(_Windowed, Affine):
    """`nd.Convolution`."""

    _op_name = "Convolution"

    def __init__(
        self,
        channels: int,
        kernel_size: _Lengths,
        strides: _Lengths = 1,
        padding: _Lengths = 0,
        dilation: _Lengths = 1,
        groups: int = 1,
        layout: str | None = None,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._channels, self._in_channels = channels, in_channels
        self._set_window(layout, kernel=kernel_size, stride=strides, dilate=dilation, pad=padding)
        self._kwargs.update(num_filter=channels, num_group=groups)
        rows, columns = (channels, in_channels)[:: 1 if self._op_name == "Convolution" else -1]
        shape = (rows, columns // groups, *self._kwargs["kernel"])
        initializers = (weight_initializer, bias_initializer)
        self._declare(shape, channels if use_bias else None, initializers, activation)

    def _alias(self) -> str:
        return "conv"

    def __repr__(self) -> str:
        given, (rows, columns) = self._kwargs, self.weight.shape[:2]
        parts = [
            f"{columns or None} -> {rows}, kernel_size={given['kernel']}, stride={given['stride']}",
            any(given["pad"]) and f"padding={given['pad']}",
            max(given["dilate"]) > 1 and f"dilation={given['dilate']}",
            given["num_group"] > 1 and f"groups={given['num_group']}",
            self.bias is None and "bias=False",
            self.act,
        ]
        return f"{type(self).__name__}({', '.join(str(part) for part in parts if part)})"


class _ConvTranspose(_Conv):
    """`nd.Deconvolution`. The other arguments are those of a convolution, from `dilation` on."""

    _op_name = "Deconvolution"

    def __init__(
        self,
        channels: int,
        kernel_size: _Lengths,
        strides: _Lengths = 1,
        padding: _Lengths = 0,
        output_padding: _Lengths = 0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(channels, kernel_size, strides, padding, *args, **kwargs)
        is_listed = isinstance(output_padding, Sequence)
        self._kwargs["adj"] = self.outpad = (
            output_padding if is_listed else (output_padding,) * self._rank
        )


class _Pooling(_Windowed):
    def _set_pooling(self, kind: str, is_global: bool, ceil_mode: bool) -> None:
        convention = "full" if ceil_mode else "valid"
        self._kwargs.update(pool_type=kind, global_pool=is_global, pooling_convention=convention)

    def _alias(self) -> str:
        return "pool"

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Pooling(x, name="fwd", **self._kwargs)

    def __repr__(self) -> str:
        text = (
            "{}(size={kernel}, stride={stride}, padding={pad}, ceil_mode={}, "
            "global_pool={global_pool}, pool_type={pool_type}, layout={layout})"
        )
        return text.format(
            type(self).__name__, self._kwargs["pooling_convention"] == "full", **self._kwargs
        )


class _MaxPool(_Pooling):
    """The greatest of each window. `strides` defaults to `pool_size`."""

    def __init__(
        self,
        pool_size: _Lengths = 2,
        strides: _Lengths | None = None,
        padding: _Lengths = 0,
        layout: Any = None,
        ceil_mode: Any = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        # MXNet's classes have these two in either order.
        if isinstance(layout, bool):
            layout, ceil_mode = ceil_mode or None, layout
        self._set_window(layout, kernel=pool_size, stride=strides or pool_size, pad=padding)
        self._set_pooling("max", False, ceil_mode)


class _AvgPool(_MaxPool):
    """The mean of each window, with or without its padding."""

    def __init__(self, *args: Any, count_include_pad: bool = True, **kwargs: Any) -> None:
        *usual, counts_padding = args if len(args) == 6 else (*args, count_include_pad)
        super().__init__(*usual, **kwargs)
        self._kwargs.update(pool_type="avg", count_include_pad=counts_padding)


class _GlobalMaxPool(_Pooling):
    """The greatest of each channel."""

    _kind = "max"

    def __init__(self, layout: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._set_window(layout, kernel=1, stride=1, pad=0)
        self._set_pooling(self._kind, True, True)


class _GlobalAvgPool(_GlobalMaxPool):
    """The mean of each channel."""

    _kind = "avg"


class ReflectionPad2D(HybridBlock):
    """Mirrors the edges: by one width, or by the eight of `nd.pad`."""

    def __init__(self, padding: _Lengths = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._padding = padding if isinstance(padding, Sequence) else (0,) * 4 + (padding,) * 4

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.pad(x, mode="reflect", pad_width=self._padding)


def _of_each_rank(pattern: str, base: type) -> list[Any]:
    members = {"__doc__": base.__doc__, "__module__": __name__}
    return [type(pattern.format(rank), (base,), {**members, "_rank": rank}) for rank in (1, 2, 3)]


Conv1D, Conv2D, Conv3D = _of_each_rank("Conv{}D", _Conv)
Conv1DTranspose, Conv2DTranspose, Conv3DTranspose = _of_each_rank(
    "Conv{}DTranspose", _ConvTranspose
)
MaxPool1D, MaxPool2D, MaxPool3D = _of_each_rank("MaxPool{}D", _MaxPool)
AvgPool1D, AvgPool2D, AvgPool3D = _of_each_rank("AvgPool{}D", _AvgPool)
GlobalMaxPool1D, GlobalMaxPool2D, GlobalMaxPool3D = _of_each_rank(
    "GlobalMaxPool{}D", _GlobalMaxPool
)
GlobalAvgPool1D, GlobalAvgPool2D, GlobalAvgPool3D = _of_each_rank(
    "GlobalAvgPool{}D", _GlobalAvgPool
)

__all__ = [
    "AvgPool1D", "AvgPool2D", "AvgPool3D", "Conv1D", "Conv1DTranspose", "Conv2D", "Conv2DTranspose",
    "Conv3D", "Conv3DTranspose", "GlobalAvgPool1D", "GlobalAvgPool2D", "GlobalAvgPool3D",
    "GlobalMaxPool1D", "GlobalMaxPool2D", "GlobalMaxPool3D", "MaxPool1D", "MaxPool2D", "MaxPool3D",
    "ReflectionPad2D",
]  # fmt: skip
