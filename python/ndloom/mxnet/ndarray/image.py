"""Operators on `(height, width, channel)` images, and on batches of them."""

import math
from collections.abc import Sequence
from typing import Any

from ... import _core, _functions
from ..._dialect import pixels
from ..base import MXNetError
from . import random
from ._boxes import vector_like
from ._operator import Axes, along, as_tuple, cast_to, operator, require_choice
from .ndarray import NDArray

__all__ = [
    "adjust_lighting", "crop", "flip_left_right", "flip_top_bottom", "normalize",
    "random_brightness", "random_color_jitter", "random_contrast", "random_flip_left_right",
    "random_flip_top_bottom", "random_hue", "random_lighting", "random_saturation", "resize",
    "to_tensor",
]  # fmt: skip

# The principal components of ImageNet's colours, as AlexNet's augmentation uses them.
EIGENVALUES = (55.46, 4.794, 1.148)
EIGENVECTORS = ((-0.5675, 0.7192, 0.4009), (-0.5808, -0.0045, -0.814), (-0.5836, -0.6948, 0.4203))
_INTERPOLATIONS = ("nearest", "linear", "cubic", "area", "lanczos")


def _require_images(data: NDArray, title: str) -> None:
    if data.ndim not in (3, 4):
        raise MXNetError(f"{title}: expected an image of 3 axes or a batch, not shape {data.shape}")


def _draw(low: float, high: float) -> Any:
    return _core.item(random.uniform(low, high))


@operator
def to_tensor(data: NDArray) -> NDArray:
    """Divides by 255, as float32, and puts the channels before the height."""
    _require_images(data, "to_tensor")
    return _functions.moveaxis(cast_to(data, "float32") / 255, -1, -3)


@operator
def normalize(data: NDArray, mean: Any = 0, std: Any = 1) -> NDArray:
    """`(data - mean) / std`, with numbers for all channels of `to_tensor`'s result, or for each."""
    _require_images(data, "normalize")
    centre, spread = (along(vector_like(data, as_tuple(x)), 0, 3) for x in (mean, std))
    return (data - centre) / spread


@operator
def resize(data: NDArray, size: Axes = (), keep_ratio: bool = False, interp: int = 1) -> NDArray:
    """Images of the size `(width, height)`, or with `keep_ratio` of that shorter side.

    `interp` is OpenCV's number: 0 nearest, 1 linear, 2 cubic, 3 area, 4 Lanczos.
    """
    _require_images(data, "resize")
    require_choice(interp, range(5), "resize", "interp")
    sides, old = as_tuple(size), data.shape[-3:-1]
    if not 1 <= len(sides) <= 2 or min(*sides, *old) < 1:
        raise MXNetError(f"resize: cannot take shape {data.shape} to the size {size}")
    new = [sides[-1], sides[0]]
    if keep_ratio and len(sides) == 1:
        new = [n * sides[0] // min(old) for n in old]
    return _functions.copy(pixels.resized(data, new, _INTERPOLATIONS[interp]))


@operator
def crop(data: NDArray, x: int, y: int, width: int, height: int) -> NDArray:
    """The rectangle whose top left pixel is in column `x` and row `y`."""
    _require_images(data, "crop")
    if not (0 <= x < x + width <= data.shape[-2] and 0 <= y < y + height <= data.shape[-3]):
        raise MXNetError(f"crop: {width}x{height} at ({x}, {y}) does not fit shape {data.shape}")
    return data[..., y : y + height, x : x + width, :].copy()


@operator
def flip_left_right(data: NDArray) -> NDArray:
    """The mirror image."""
    _require_images(data, "flip_left_right")
    return _functions.flip(data, -2).copy()


@operator
def flip_top_bottom(data: NDArray) -> NDArray:
    """The rows in reverse order."""
    _require_images(data, "flip_top_bottom")
    return _functions.flip(data, -3).copy()


@operator
def random_flip_left_right(data: NDArray) -> NDArray:
    """`flip_left_right`, half of the time."""
    return flip_left_right(data) if _draw(0, 1) < 0.5 else data.copy()


@operator
def random_flip_top_bottom(data: NDArray) -> NDArray:
    """`flip_top_bottom`, half of the time."""
    return flip_top_bottom(data) if _draw(0, 1) < 0.5 else data.copy()


@operator
def random_brightness(data: NDArray, min_factor: float, max_factor: float) -> NDArray:
    """Multiplies by a random factor."""
    return pixels.with_brightness(data, _draw(min_factor, max_factor))


@operator
def random_contrast(data: NDArray, min_factor: float, max_factor: float) -> NDArray:
    """Multiplies the distance from the mean gray by a random factor."""
    return pixels.with_contrast(data, _draw(min_factor, max_factor))


@operator
def random_saturation(data: NDArray, min_factor: float, max_factor: float) -> NDArray:
    """Multiplies each pixel's distance from its gray by a random factor."""
    return pixels.with_saturation(data, _draw(min_factor, max_factor))


@operator
def random_hue(data: NDArray, min_factor: float, max_factor: float) -> NDArray:
    """Turns the hue by a random share of the circle."""
    return pixels.with_hue(data, _draw(min_factor, max_factor))


@operator
def random_color_jitter(
    data: NDArray, brightness: float, contrast: float, saturation: float, hue: float
) -> NDArray:
    """The four random changes in a random order, each up to its amount either way."""
    changes = [random_brightness, random_contrast, random_saturation, random_hue]
    steps = list(zip(changes, (1, 1, 1, 0), (brightness, contrast, saturation, hue), strict=True))
    for change, middle, amount in sorted(steps, key=lambda _: _draw(0, 1)):
        if amount > 0:
            data = change(data, middle - amount, middle + amount)
    return data.copy()


@operator
def adjust_lighting(data: NDArray, alpha: Sequence[float]) -> NDArray:
    """Adds `alpha` of each principal component of natural colours."""
    if data.shape[-1] == 1:
        return data.copy()
    shift = [sum(map(math.prod, zip(row, EIGENVALUES, alpha, strict=True))) for row in EIGENVECTORS]
    return pixels.in_floats(data, lambda x: x + vector_like(x, shift))


@operator
def random_lighting(data: NDArray, alpha_std: float = 0.05) -> NDArray:
    """`adjust_lighting` by normally distributed amounts."""
    return adjust_lighting(data, _core.tolist(random.normal(0, alpha_std, 3)))
