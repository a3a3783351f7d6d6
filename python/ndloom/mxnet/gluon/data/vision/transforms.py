"""Changes of an image, as blocks. A size is a number or `(width, height)`."""

# ruff: noqa: N802

import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from .... import image
from ...block import Block, HybridBlock
from ...nn import Sequential

__all__ = [
    "Cast", "CenterCrop", "Compose", "CropResize", "Normalize", "RandomApply", "RandomBrightness",
    "RandomColorJitter", "RandomContrast", "RandomFlipLeftRight", "RandomFlipTopBottom",
    "RandomHue", "RandomLighting", "RandomResizedCrop", "RandomSaturation", "Resize", "ToTensor",
]  # fmt: skip


class Compose(Sequential):
    """Several, in order."""

    def __init__(self, transforms: Sequence[Block]) -> None:
        super().__init__()
        self.add(*transforms)


class RandomApply(Sequential):
    """A transform, with the probability `p`."""

    def __init__(self, transforms: Block, p: float = 0.5) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    def forward(self, x: Any) -> Any:
        return self.transforms(x) if random.random() < self.p else x


class _OfFunction(HybridBlock):
    _function: ClassVar[Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        inspect.signature(self._function).bind(None, None, *args, **kwargs)
        self._args, self._kwargs = args, kwargs

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self._function(F, x, *self._args, **self._kwargs)


def _transform(function: Callable[..., Any]) -> Any:
    """The class whose settings are the function's arguments after `F` and the image."""
    members = {
        "_function": staticmethod(function),
        "__doc__": function.__doc__,
        "__module__": __name__,
    }
    return type(function.__name__, (_OfFunction,), members)


def _pair(size: Any) -> Any:
    return size if isinstance(size, Sequence) else (size, size)


@_transform
def Cast(F: Any, data: Any, dtype: Any = "float32") -> Any:
    """Converts to a dtype."""
    return F.cast(data, dtype)


@_transform
def ToTensor(F: Any, data: Any) -> Any:
    """`nd.image.to_tensor`."""
    return F.image.to_tensor(data)


@_transform
def Normalize(F: Any, data: Any, mean: Any = 0.0, std: Any = 1.0) -> Any:
    """`nd.image.normalize`."""
    return F.image.normalize(data, *(tuple(x) if hasattr(x, "__len__") else x for x in (mean, std)))


@_transform
def Resize(F: Any, data: Any, size: Any, keep_ratio: bool = False, interpolation: int = 1) -> Any:
    """`nd.image.resize`."""
    return F.image.resize(data, size, keep_ratio, interpolation)


@_transform
def CropResize(
    F: Any,
    data: Any,
    x: int,
    y: int,
    width: int,
    height: int,
    size: Any = None,
    interpolation: int | None = None,
) -> Any:
    """A rectangle, resized if there is a `size`."""
    part = F.image.crop(data, x, y, width, height)
    return (
        F.image.resize(part, size, False, 1 if interpolation is None else interpolation)
        if size
        else part
    )


@_transform
def CenterCrop(F: Any, data: Any, size: Any, interpolation: int = 1) -> Any:
    """`image.center_crop`. It needs an array."""
    return image.center_crop(data, _pair(size), interpolation)[0]


@_transform
def RandomResizedCrop(
    F: Any,
    data: Any,
    size: Any,
    scale: Any = (0.08, 1.0),
    ratio: Any = (3 / 4, 4 / 3),
    interpolation: int = 1,
) -> Any:
    """`image.random_size_crop`. It needs an array."""
    return image.random_size_crop(data, _pair(size), scale, ratio, interpolation)[0]


@_transform
def RandomFlipLeftRight(F: Any, data: Any) -> Any:
    """Mirrors, half of the time."""
    return F.image.random_flip_left_right(data)


@_transform
def RandomFlipTopBottom(F: Any, data: Any) -> Any:
    """Reverses the rows, half of the time."""
    return F.image.random_flip_top_bottom(data)


@_transform
def RandomBrightness(F: Any, data: Any, brightness: float) -> Any:
    """Changes the brightness by up to this share."""
    return F.image.random_brightness(data, max(0, 1 - brightness), 1 + brightness)


@_transform
def RandomContrast(F: Any, data: Any, contrast: float) -> Any:
    """Changes the contrast by up to this share."""
    return F.image.random_contrast(data, max(0, 1 - contrast), 1 + contrast)


@_transform
def RandomSaturation(F: Any, data: Any, saturation: float) -> Any:
    """Changes the saturation by up to this share."""
    return F.image.random_saturation(data, max(0, 1 - saturation), 1 + saturation)


@_transform
def RandomHue(F: Any, data: Any, hue: float) -> Any:
    """Turns the hue by up to this share of the circle."""
    return F.image.random_hue(data, max(0, 1 - hue), 1 + hue)


@_transform
def RandomColorJitter(
    F: Any,
    data: Any,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    hue: float = 0,
) -> Any:
    """`nd.image.random_color_jitter`."""
    return F.image.random_color_jitter(data, brightness, contrast, saturation, hue)


@_transform
def RandomLighting(F: Any, data: Any, alpha: float) -> Any:
    """`nd.image.random_lighting`."""
    return F.image.random_lighting(data, alpha)
