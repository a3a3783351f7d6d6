"""Changes of an image, as objects that hold their settings."""

import inspect
import json
import random
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ... import _functions
from ..._dialect import pixels
from .. import ndarray as nd
from ..ndarray import NDArray
from . import image
from .image import Size

__all__ = [
    "Augmenter", "BrightnessJitterAug", "CastAug", "CenterCropAug", "ColorJitterAug",
    "ColorNormalizeAug", "ContrastJitterAug", "CreateAugmenter", "ForceResizeAug",
    "HorizontalFlipAug", "HueJitterAug", "LightingAug", "RandomCropAug", "RandomGrayAug",
    "RandomOrderAug", "RandomSizedCropAug", "ResizeAug", "SaturationJitterAug", "SequentialAug",
]  # fmt: skip

_IMAGENET_MEAN, _IMAGENET_STD = (123.68, 116.28, 103.53), (58.395, 57.12, 57.375)


class Augmenter:
    """A subclass defines `__call__`."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def dumps(self) -> str:
        return json.dumps([type(self).__name__.lower(), self._kwargs], default=str)

    def __call__(self, src: NDArray) -> NDArray:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class _OfFunction(Augmenter):
    _function: ClassVar[Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = inspect.signature(self._function).bind(None, *args, **kwargs)
        given.apply_defaults()
        super().__init__(**dict([*given.arguments.items()][1:]))
        vars(self).update(self._kwargs)

    def __call__(self, src: NDArray) -> NDArray:
        found = self._function(src, *(getattr(self, key) for key in self._kwargs))
        result: NDArray = found[0] if isinstance(found, tuple) else found
        return result


def _augmenter(function: Callable[..., Any], name: str | None = None) -> Any:
    """The class whose settings are the function's other arguments."""
    members = {
        "_function": staticmethod(function),
        "__doc__": function.__doc__,
        "__module__": __name__,
    }
    return type(name or function.__name__, (_OfFunction,), members)


ResizeAug = _augmenter(image.resize_short, "ResizeAug")
RandomCropAug = _augmenter(image.random_crop, "RandomCropAug")
CenterCropAug = _augmenter(image.center_crop, "CenterCropAug")
RandomSizedCropAug = _augmenter(image.random_size_crop, "RandomSizedCropAug")

# ruff: noqa: N802


@_augmenter
def ForceResizeAug(src: NDArray, size: Size, interp: int = 2) -> NDArray:
    """Resizes without regard to the proportions."""
    return image.resized(src, size, interp)


@_augmenter
def SequentialAug(src: NDArray, ts: Sequence[Any]) -> NDArray:
    """Several, in order."""
    for each in ts:
        src = each(src)
    return src


@_augmenter
def RandomOrderAug(src: NDArray, ts: Sequence[Any]) -> Any:
    """Several, in a random order."""
    return SequentialAug(random.sample(ts, len(ts)))(src)


@_augmenter
def BrightnessJitterAug(src: NDArray, brightness: float) -> NDArray:
    """Changes the brightness by up to this share."""
    return src * (1 + random.uniform(-brightness, brightness))


@_augmenter
def ContrastJitterAug(src: NDArray, contrast: float) -> NDArray:
    """Changes the contrast by up to this share."""
    return pixels.with_contrast(src, 1 + random.uniform(-contrast, contrast))


@_augmenter
def SaturationJitterAug(src: NDArray, saturation: float) -> NDArray:
    """Changes the saturation by up to this share."""
    return pixels.with_saturation(src, 1 + random.uniform(-saturation, saturation))


@_augmenter
def HueJitterAug(src: NDArray, hue: float) -> NDArray:
    """Turns the hue by up to this share of half the circle."""
    return nd.image.random_hue(src, -hue / 2, hue / 2)


@_augmenter
def ColorJitterAug(src: NDArray, brightness: float, contrast: float, saturation: float) -> NDArray:
    """The three changes, in a random order."""
    return nd.image.random_color_jitter(src, brightness, contrast, saturation, 0)


@_augmenter
def LightingAug(src: NDArray, alphastd: float, eigval: Any, eigvec: Any) -> NDArray:
    """Adds a random amount of each principal component of the colours."""
    amounts = nd.random.normal(0, alphastd, 3) * nd.array(eigval)
    return src + nd.dot(nd.array(eigvec), amounts).as_in_context(src.context)


@_augmenter
def ColorNormalizeAug(src: NDArray, mean: Any, std: Any) -> NDArray:
    """`color_normalize`."""
    return image.color_normalize(
        src, *(x if x is None else nd.array(x, src.context) for x in (mean, std))
    )


@_augmenter
def RandomGrayAug(src: NDArray, p: float) -> NDArray:
    """Takes the colour away, with the probability `p`."""
    if random.random() >= p:
        return src
    return nd.tile(
        _functions.sum(src * nd.array([0.21, 0.72, 0.07], src.context), 2, keepdims=True), 3
    )


@_augmenter
def HorizontalFlipAug(src: NDArray, p: float) -> NDArray:
    """Mirrors, with the probability `p`."""
    return nd.flip(src, 1) if random.random() < p else src


@_augmenter
def CastAug(src: NDArray, typ: Any = "float32") -> NDArray:
    """Converts to a dtype."""
    return src.astype(typ)


def CreateAugmenter(
    data_shape: Sequence[int],
    resize: int = 0,
    rand_crop: bool = False,
    rand_resize: bool = False,
    rand_mirror: bool = False,
    mean: Any = None,
    std: Any = None,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    hue: float = 0,
    pca_noise: float = 0,
    rand_gray: float = 0,
    inter_method: int = 2,
) -> list[Augmenter]:
    """The usual list, for `(channel, height, width)`. A `mean` or `std` of True is ImageNet's."""
    size = (data_shape[2], data_shape[1])
    crop = (RandomCropAug if rand_crop else CenterCropAug)(size, inter_method)
    mean, std = _IMAGENET_MEAN if mean is True else mean, _IMAGENET_STD if std is True else std
    steps = [
        resize > 0 and ResizeAug(resize, inter_method),
        RandomSizedCropAug(size, 0.08, (3 / 4, 4 / 3), inter_method) if rand_resize else crop,
        rand_mirror and HorizontalFlipAug(0.5),
        CastAug(),
        (brightness or contrast or saturation) and ColorJitterAug(brightness, contrast, saturation),
        hue and HueJitterAug(hue),
        pca_noise and LightingAug(pca_noise, nd.image.EIGENVALUES, nd.image.EIGENVECTORS),
        rand_gray and RandomGrayAug(rand_gray),
        (mean is not None or std is not None) and ColorNormalizeAug(mean, std),
    ]
    return [each for each in steps if each]
