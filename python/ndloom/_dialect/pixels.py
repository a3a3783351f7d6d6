"""Changes of `(..., height, width, channel)` images, as the dialects had them from OpenCV."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .. import _core, _functions, _parts

Image = TypeVar("Image", bound=_core.TensorBase)
_LUMA = (0.299, 0.587, 0.114)
_LANCZOS_REACH = 4


def _vector(like: Image, values: Sequence[float]) -> Image:
    return _core.asarray(
        type(like), values, _core.native_dtype(like), _core.native_device(like), True
    )


def in_floats(image: Image, change: Callable[[Image], Image], rounds: bool = False) -> Image:
    """Integers are changed as float32, and then clamped and cut or rounded."""
    if "float" in (dtype := _core.native_dtype(image)).name:
        return change(image)
    changed = change(_functions.astype(image, "float32"))
    return _functions.astype(_functions.round_half_away(changed) if rounds else changed, dtype)


def _filter_matrix(like: Any, length: int, wanted: int, mode: str) -> Any:
    """Each new pixel's weights on the old ones."""

    def counting(start: int, stop: int) -> Any:
        return _parts.arange(type(like), start, stop, 1, "float64", _core.native_device(like))

    step, reach = length / wanted, _LANCZOS_REACH
    starts = _functions.expand_dims(counting(0, wanted), 1) * step
    if mode == "area":
        old = counting(0, length)
        weights = _functions.relu(
            _functions.minimum(starts + step, old + 1) - _functions.maximum(starts, old)
        )
    else:
        old = counting(-reach, length + reach)
        gaps = old - (starts + (step - 1) / 2)
        weights = _functions.where(
            abs(gaps) < reach, _functions.sinc(gaps) * _functions.sinc(gaps / reach), 0
        )
        clamped = _functions.astype(_functions.clip(old, 0, length - 1), "int64")
        weights = _functions.segment_reduce(weights.T, clamped, length).T
    return _functions.astype(
        weights / _functions.sum(weights, 1, keepdims=True), _core.native_dtype(like)
    )


def resized(image: Image, size: Sequence[int], mode: str) -> Image:
    """To `(height, width)`, by "nearest", "linear", "cubic", "area" or "lanczos"."""

    def change(planes: Any) -> Any:
        if mode not in ("area", "lanczos"):
            return _functions.interpolate(planes, size, mode=mode)
        down, across = (
            _filter_matrix(planes, *x, mode) for x in zip(planes.shape[2:], size, strict=True)
        )
        return _functions.linear(_functions.matmul(down, planes), across)

    planes = _functions.moveaxis(_functions.reshape(image, (-1, *image.shape[-3:])), -1, 1)
    planes = change(planes) if mode == "nearest" else in_floats(planes, change, rounds=True)
    return _functions.reshape(
        _functions.moveaxis(planes, 1, -1), (*image.shape[:-3], *size, image.shape[-1])
    )


def random_part(
    size: Sequence[int],
    area: Sequence[float],
    ratio: Sequence[float],
    attempts: int,
    draw: Any = random.uniform,
) -> tuple[int, int] | None:
    """A width and height within `size`, whose share of the area and whose ratio are in ranges."""
    for _ in range(attempts):
        pixels = math.prod(size) * draw(*area)
        aspect = math.exp(draw(*map(math.log, ratio)))
        width, height = round(math.sqrt(pixels * aspect)), round(math.sqrt(pixels / aspect))
        if 0 < width <= size[0] and 0 < height <= size[1]:
            return width, height
    return None


def _gray(image: Image) -> Image:
    if image.shape[-1] == 1:
        return image
    return _functions.sum(image * _vector(image, _LUMA), -1, keepdims=True)


def with_brightness(image: Image, factor: float) -> Image:
    return in_floats(image, lambda x: x * factor)


def with_contrast(image: Image, factor: float) -> Image:
    return in_floats(image, lambda x: _functions.lerp(_functions.mean(_gray(x)), x, factor))


def with_saturation(image: Image, factor: float) -> Image:
    return in_floats(image, lambda x: _functions.lerp(_gray(x), x, factor))


def with_hue(image: Image, turns: float) -> Image:
    """Turns the hue by a share of the circle, and keeps the greatest and the least channel."""

    def change(x: Any) -> Any:
        red, green, blue = _functions.split_evenly(x, 3, -1)
        high, low = (fold(x, -1, keepdims=True) for fold in (_functions.max, _functions.min))
        chroma = high - low
        others = _functions.where(high == green, blue - red + 2 * chroma, red - green + 4 * chroma)
        sixths = _functions.divide_no_nan(
            _functions.where(high == red, green - blue, others), chroma
        )
        phase = (sixths + _vector(x, [6 * turns + n for n in (5, 3, 1)])) % 6
        return high - chroma * _functions.clip(_functions.minimum(phase, 4 - phase), 0, 1)

    return _functions.copy(image) if image.shape[-1] == 1 else in_floats(image, change, rounds=True)
