"""Layers that resize images."""

from typing import Any

from ._bases import Applying

__all__ = ["Upsample", "UpsamplingBilinear2d", "UpsamplingNearest2d"]


class Upsample(
    Applying,
    function="interpolate",
    shown="scale_factor?None size?None mode!",
    size=None,
    scale_factor=None,
    mode="nearest",
    align_corners=None,
    recompute_scale_factor=None,
):
    def _settle(self, settings: dict[str, Any]) -> None:
        if scale := settings["scale_factor"]:
            settings["scale_factor"] = (
                tuple(map(float, scale)) if isinstance(scale, tuple) else float(scale)
            )
        settings["name"] = self._get_name()


class UpsamplingNearest2d(Upsample):
    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor)


class UpsamplingBilinear2d(Upsample):
    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)
