"""Changes of `(height, width, channel)` NumPy images. A size is a number or `(height, width)`."""

# ruff: noqa: N802

import enum
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ... import _functions
from ..._api.tensor import Tensor
from ..._dialect import pictures, pixels
from .config import draws

__all__ = [
    "HWC2CHW", "Border", "CenterCrop", "Decode", "HorizontalFlip", "Inter", "Normalize", "Pad",
    "RandomColorAdjust", "RandomCrop", "RandomCropDecodeResize", "RandomHorizontalFlip",
    "RandomResizedCrop", "RandomVerticalFlip", "Rescale", "Resize", "ToTensor",
]  # fmt: skip


class Inter(enum.IntEnum):
    NEAREST = 0
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4


class Border(enum.StrEnum):
    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


_MODES = {
    Inter.NEAREST: "nearest",
    Inter.LINEAR: "linear",
    Inter.CUBIC: "cubic",
    Inter.AREA: "area",
}


class _Transform:
    _function: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        inspect.signature(self._function).bind(None, *args, **kwargs)
        self._args, self._kwargs = args, kwargs

    def _apply(self, image: Tensor) -> Any:
        return self._function(image, *self._args, **self._kwargs)

    def __call__(self, image: Any) -> Any:
        given = Tensor(numpy.asarray(image))
        is_flat = given.ndim == 2
        result = self._apply(given[..., None] if is_flat else given)
        return _functions.contiguous(
            result[..., 0] if is_flat and result.shape[2] == 1 else result
        ).numpy()


def _transform(function: Callable[..., Any]) -> Any:
    """The class whose settings are the function's other arguments."""
    members = {
        "_function": staticmethod(function),
        "__doc__": function.__doc__,
        "__module__": __name__,
    }
    return type(function.__name__, (_Transform,), members)


def _pair(size: Any) -> Any:
    return size if isinstance(size, Sequence) else (size, size)


@_transform
def Decode(content: Tensor) -> Tensor:
    """The bytes of a file as RGB."""
    return pictures.decode(content.numpy().tobytes(), "RGB", upright=False)


@_transform
def Resize(image: Tensor, size: Any, interpolation: Inter = Inter.LINEAR) -> Any:
    """One number is the length of the shorter side."""
    old = image.shape[:2]
    new = size if isinstance(size, Sequence) else [n * size // min(old) for n in old]
    return pixels.resized(image, new, _MODES[interpolation])


@_transform
def Rescale(image: Tensor, rescale: float, shift: float) -> Tensor:
    """`image * rescale + shift`, as float32."""
    return image.astype("float32") * rescale + shift


@_transform
def Normalize(
    image: Tensor, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True
) -> Tensor:
    """`(image - mean) / std` for each channel, as float32."""
    centre, spread = (
        Tensor(x, "float32").reshape((-1,) if is_hwc else (-1, 1, 1)) for x in (mean, std)
    )
    return (image.astype("float32") - centre) / spread


@_transform
def HWC2CHW(image: Tensor) -> Tensor:
    """Puts the channels first."""
    return _functions.moveaxis(image, -1, -3)


@_transform
def ToTensor(image: Tensor, output_type: Any = numpy.float32) -> Tensor:
    """`HWC2CHW`, as shares of 255."""
    return (_functions.moveaxis(image, -1, -3).astype("float32") / 255).astype(output_type)


@_transform
def Pad(
    image: Tensor, padding: Any, fill_value: Any = 0, padding_mode: Border = Border.CONSTANT
) -> Tensor:
    """One width; those across and down; or those of the left, top, right and bottom."""
    left, top, right, bottom = (tuple(_pair(padding)) * 2)[:4]
    fills = fill_value if isinstance(fill_value, Sequence) else [fill_value] * image.shape[2]
    channels = zip(_functions.unstack(image, 2), fills, strict=False)
    widths = [(top, bottom), (left, right)]
    return _functions.stack(
        [_functions.pad(x, widths, mode=str(padding_mode), value=v) for x, v in channels], 2
    )


def _part(image: Tensor, size: Sequence[int], place: Callable[[int], int]) -> Tensor:
    spare = [n - wanted for n, wanted in zip(image.shape, size, strict=False)]
    if min(spare) < 0:
        raise RuntimeError(f"a crop of {tuple(size)} does not fit an image of {image.shape}")
    top, left = map(place, spare)
    return image[top : top + size[0], left : left + size[1]]


def _anywhere(spare: int) -> int:
    return draws().randint(0, spare)


def _lacking(image: Tensor, size: Any) -> list[int]:
    return [max(wanted - n, 0) for n, wanted in zip(image.shape, _pair(size), strict=False)]


@_transform
def CenterCrop(image: Tensor, size: Any) -> Tensor:
    """The middle part, with zeros around an image that is too small."""
    down, across = _lacking(image, size)
    if down or across:
        image = Pad._function(
            image, (across - across // 2, down - down // 2, across // 2, down // 2)
        )
    return _part(image, _pair(size), lambda spare: spare // 2)


@_transform
def RandomCrop(
    image: Tensor,
    size: Any,
    padding: Any = None,
    pad_if_needed: bool = False,
    fill_value: Any = 0,
    padding_mode: Border = Border.CONSTANT,
) -> Tensor:
    """A part from anywhere, after `Pad`."""
    image = Pad._function(image, padding, fill_value, padding_mode) if padding else image
    if pad_if_needed:
        image = Pad._function(image, _lacking(image, size)[::-1], fill_value, padding_mode)
    return _part(image, _pair(size), _anywhere)


@_transform
def RandomResizedCrop(
    image: Tensor,
    size: Any,
    scale: Sequence[float] = (0.08, 1.0),
    ratio: Sequence[float] = (3 / 4, 4 / 3),
    interpolation: Inter = Inter.LINEAR,
    max_attempts: int = 10,
) -> Any:
    """A part whose share of the area and whose width over height are in ranges, resized."""
    whole = image.shape[1::-1]
    part = pixels.random_part(whole, scale, ratio, max_attempts, draws().uniform) or whole
    return pixels.resized(_part(image, part[::-1], _anywhere), _pair(size), _MODES[interpolation])


class RandomCropDecodeResize(RandomResizedCrop):  # type: ignore[misc, valid-type]
    """`Decode`, and then `RandomResizedCrop`."""

    def __call__(self, content: Any) -> Any:
        return super().__call__(Decode()(content))


@_transform
def HorizontalFlip(image: Tensor) -> Tensor:
    """The mirror image."""
    return image[:, ::-1]


@_transform
def RandomHorizontalFlip(image: Tensor, prob: float = 0.5) -> Tensor:
    """Mirrors, with this probability."""
    return image[:, ::-1] if draws().random() < prob else image


@_transform
def RandomVerticalFlip(image: Tensor, prob: float = 0.5) -> Tensor:
    """Reverses the rows, with this probability."""
    return image[::-1] if draws().random() < prob else image


@_transform
def RandomColorAdjust(
    image: Tensor,
    brightness: Any = (1, 1),
    contrast: Any = (1, 1),
    saturation: Any = (1, 1),
    hue: Any = (0, 0),
) -> Tensor:
    """The four changes in a random order, each within a range or up to an amount either way."""
    changes = (
        pixels.with_brightness,
        pixels.with_contrast,
        pixels.with_saturation,
        pixels.with_hue,
    )
    steps = list(zip(changes, (brightness, contrast, saturation, hue), (1, 1, 1, 0), strict=True))
    for change, amount, usual in draws().sample(steps, len(steps)):
        low, high = (
            amount
            if isinstance(amount, Sequence)
            else (max(usual - amount, usual - 1), usual + amount)
        )
        image = image if low == high == usual else change(image, draws().uniform(low, high))
    return image
