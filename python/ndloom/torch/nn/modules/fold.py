"""Patches of images."""

from ._bases import REQUIRED, Applying

__all__ = ["Fold", "Unfold"]


class Unfold(
    Applying,
    function="unfold",
    shown="kernel_size dilation padding stride",
    kernel_size=REQUIRED,
    dilation=1,
    padding=0,
    stride=1,
): ...


class Fold(
    Applying,
    function="fold",
    shown="output_size kernel_size dilation padding stride",
    output_size=REQUIRED,
    kernel_size=REQUIRED,
    dilation=1,
    padding=0,
    stride=1,
): ...
