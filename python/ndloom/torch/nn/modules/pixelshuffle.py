"""Layers that trade channels for pixels."""

from ._bases import REQUIRED, Applying

__all__ = ["PixelShuffle", "PixelUnshuffle"]


class PixelShuffle(
    Applying, function="pixel_shuffle", shown="upscale_factor", upscale_factor=REQUIRED
): ...


class PixelUnshuffle(
    Applying, function="pixel_unshuffle", shown="downscale_factor", downscale_factor=REQUIRED
): ...
