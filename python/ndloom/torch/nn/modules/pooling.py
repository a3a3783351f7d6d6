"""Pooling."""

from typing import Any

from ._bases import REQUIRED, Applying
from .utils import _ntuple

__all__ = """
AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d
AdaptiveMaxPool3d AvgPool1d AvgPool2d AvgPool3d FractionalMaxPool2d FractionalMaxPool3d LPPool1d
LPPool2d LPPool3d MaxPool1d MaxPool2d MaxPool3d MaxUnpool1d MaxUnpool2d MaxUnpool3d
""".split()  # noqa: SIM905


class _Strided(Applying):
    """Its stride defaults to its window. The settings in `_listed` have an entry for each axis."""

    _listed: tuple[str, ...] = ()

    def _settle(self, settings: dict[str, Any]) -> None:
        if settings.get("stride", 1) is None:
            settings["stride"] = settings["kernel_size"]
        each = _ntuple(int(self._function[-2]))
        settings.update(
            {name: each(settings[name]) for name in self._listed if settings[name] is not None}
        )


class _MaxPoolNd(
    _Strided,
    shown="kernel_size stride padding dilation ceil_mode",
    kernel_size=REQUIRED,
    stride=None,
    padding=0,
    dilation=1,
    return_indices=False,
    ceil_mode=False,
): ...


class _AvgPoolNd(
    _Strided,
    shown="kernel_size stride padding",
    kernel_size=REQUIRED,
    stride=None,
    padding=0,
    ceil_mode=False,
    count_include_pad=True,
    divisor_override=None,
): ...


class _LPPoolNd(
    Applying,
    shown="norm_type kernel_size stride ceil_mode",
    norm_type=REQUIRED,
    kernel_size=REQUIRED,
    stride=None,
    ceil_mode=False,
): ...


class _AdaptiveMaxPoolNd(
    Applying, shown="output_size", output_size=REQUIRED, return_indices=False
): ...


class _AdaptiveAvgPoolNd(Applying, shown="output_size", output_size=REQUIRED): ...


class _MaxUnpoolNd(
    _Strided, shown="kernel_size stride padding", kernel_size=REQUIRED, stride=None, padding=0
):
    _listed = ("kernel_size", "stride", "padding")

    def forward(self, input: Any, indices: Any, output_size: Any = None) -> Any:
        return super().forward(input, indices, output_size=output_size)


class _FractionalMaxPoolNd(
    _Strided,
    kernel_size=REQUIRED,
    output_size=None,
    output_ratio=None,
    return_indices=False,
    _random_samples=None,
):
    _listed = ("kernel_size", "output_size", "output_ratio")

    def _settle(self, settings: dict[str, Any]) -> None:
        if (settings["output_size"] is None) == (settings["output_ratio"] is None):
            raise ValueError(f"{self._get_name()}: give either output_size or output_ratio")
        super()._settle(settings)
        self.register_buffer("_random_samples", None)


class AvgPool1d(
    _AvgPoolNd,
    function="avg_pool1d",
    kernel_size=REQUIRED,
    stride=None,
    padding=0,
    ceil_mode=False,
    count_include_pad=True,
):
    _listed = ("kernel_size", "stride", "padding")


class AvgPool2d(_AvgPoolNd, function="avg_pool2d"): ...


class AvgPool3d(_AvgPoolNd, function="avg_pool3d"): ...


class MaxPool1d(_MaxPoolNd, function="max_pool1d"): ...


class MaxPool2d(_MaxPoolNd, function="max_pool2d"): ...


class MaxPool3d(_MaxPoolNd, function="max_pool3d"): ...


class LPPool1d(_LPPoolNd, function="lp_pool1d"): ...


class LPPool2d(_LPPoolNd, function="lp_pool2d"): ...


class LPPool3d(_LPPoolNd, function="lp_pool3d"): ...


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd, function="adaptive_max_pool1d"): ...


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd, function="adaptive_max_pool2d"): ...


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd, function="adaptive_max_pool3d"): ...


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd, function="adaptive_avg_pool1d"): ...


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd, function="adaptive_avg_pool2d"): ...


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd, function="adaptive_avg_pool3d"): ...


class MaxUnpool1d(_MaxUnpoolNd, function="max_unpool1d"): ...


class MaxUnpool2d(_MaxUnpoolNd, function="max_unpool2d"): ...


class MaxUnpool3d(_MaxUnpoolNd, function="max_unpool3d"): ...


class FractionalMaxPool2d(_FractionalMaxPoolNd, function="fractional_max_pool2d"): ...


class FractionalMaxPool3d(_FractionalMaxPoolNd, function="fractional_max_pool3d"): ...
