"""Decoding, resizing and cropping.

A size is `(width, height)`; Python's `random` draws the crops.
"""

import random
from collections.abc import Sequence
from typing import Any

from ... import _functions
from ..._dialect import pictures, pixels
from .. import ndarray as nd
from ..base import MXNetError
from ..ndarray import NDArray
from ..ndarray._files import read_bytes
from ..ndarray._operator import deliver

__all__ = [
    "center_crop", "color_normalize", "copyMakeBorder", "fixed_crop", "imdecode", "imread",
    "imresize", "random_crop", "random_size_crop", "resize_short", "scale_down",
]  # fmt: skip

Size = Sequence[int]
_Cropped = tuple[NDArray, tuple[int, int, int, int]]
_BY_DIRECTION, _AT_RANDOM = 9, 10
_CROP_ATTEMPTS = 10


def imdecode(buf: Any, flag: int = 1, to_rgb: bool = True, out: NDArray | None = None) -> NDArray:
    """The bytes of an image file, in colour or with `flag=0` in gray.

    Without `to_rgb` it is BGR.
    """
    content = buf.asnumpy().astype("uint8") if isinstance(buf, NDArray) else buf
    try:
        image = NDArray(pictures.decode(bytes(memoryview(content)), "RGB" if flag else "L"))
    except ValueError as error:
        raise MXNetError(f"imdecode: {error}") from error
    result: NDArray = deliver(image if to_rgb else nd.flip(image, 2), out, "imdecode")
    return result


def imread(filename: Any, *args: Any, **kwargs: Any) -> NDArray:
    """`imdecode` of a file."""
    content = read_bytes(filename)
    try:
        return imdecode(content, *args, **kwargs)
    except MXNetError as error:
        raise MXNetError(f"{filename}: {error}") from error


def imresize(src: NDArray, w: int, h: int, interp: int = 1, out: NDArray | None = None) -> NDArray:
    """`nd.image.resize`."""
    return nd.image.resize(src, (int(w), int(h)), False, interp, out=out)


def _get_interp_method(interp: int, sizes: Sequence[int] = ()) -> int:
    """For the old and the new height and width: 9 is cubic up and area down, and 10 is any."""
    if interp == _AT_RANDOM:
        return random.randint(0, 4)
    if interp != _BY_DIRECTION:
        return interp
    changes = [new - old for old, new in zip(sizes[:2], sizes[2:], strict=True)] or [1]
    return 2 if min(changes) > 0 else 3 if max(changes) < 0 else 1


def resized(src: NDArray, size: Size, interp: int) -> NDArray:
    return imresize(
        src, size[0], size[1], _get_interp_method(interp, (*src.shape[:2], *size[::-1]))
    )


def resize_short(src: NDArray, size: int, interp: int = 2) -> NDArray:
    """Gives the shorter side the length `size`."""
    return resized(src, [n * size // min(src.shape[:2]) for n in src.shape[1::-1]], interp)


def scale_down(src_size: Size, size: Size) -> tuple[int, int]:
    """The largest size of the proportions of `size` that exceeds neither."""
    limit, wanted = min((1, 1), *zip(src_size, size, strict=True), key=lambda x: x[0] / x[1])
    return int(size[0] * limit / wanted), int(size[1] * limit / wanted)


def fixed_crop(
    src: NDArray, x0: int, y0: int, w: int, h: int, size: Size | None = None, interp: int = 2
) -> NDArray:
    """A rectangle, resized if there is a `size`."""
    part = nd.image.crop(src, x0, y0, w, h)
    return part if size is None or tuple(size) == (w, h) else resized(part, size, interp)


def _placed(src: NDArray, part: Size, place: Any, size: Size, interp: int) -> _Cropped:
    box = (place(src.shape[1] - part[0]), place(src.shape[0] - part[1]), part[0], part[1])
    return fixed_crop(src, *box, size, interp), box


def _anywhere(spare: int) -> int:
    return random.randint(0, spare)


def center_crop(src: NDArray, size: Size, interp: int = 2) -> _Cropped:
    """The middle part, and its left, top, width and height."""
    return _placed(src, scale_down(src.shape[1::-1], size), lambda spare: spare // 2, size, interp)


def random_crop(src: NDArray, size: Size, interp: int = 2) -> _Cropped:
    """Like `center_crop`, but anywhere."""
    return _placed(src, scale_down(src.shape[1::-1], size), _anywhere, size, interp)


def random_size_crop(
    src: NDArray, size: Size, area: Any, ratio: Sequence[float], interp: int = 2
) -> _Cropped:
    """`random_crop` of a part whose share of the area and whose width over height are in ranges."""
    shares = area if isinstance(area, Sequence) else (area, 1)
    part = pixels.random_part(src.shape[1::-1], shares, ratio, _CROP_ATTEMPTS)
    return _placed(src, part, _anywhere, size, interp) if part else center_crop(src, size, interp)


def color_normalize(src: NDArray, mean: Any, std: Any = None) -> NDArray:
    """Subtracts `mean` and divides by `std`, in place."""
    if mean is not None:
        src -= mean
    if std is not None:
        src /= std
    return src


def copyMakeBorder(  # noqa: N802
    src: NDArray, top: int, bot: int, left: int, right: int, type: int = 0, values: Any = ()
) -> NDArray:
    """Pads by OpenCV's `type` of border, of which 0 has a value for each channel."""
    mode = {0: "constant", 1: "edge", 2: "symmetric", 3: "wrap", 4: "reflect"}[type]
    fills = [*(values if isinstance(values, Sequence) else [values]), *[0] * src.shape[2]]
    channels = zip(_functions.unstack(src, 2), fills, strict=False)
    widths = [(top, bot), (left, right)]
    return _functions.stack([_functions.pad(x, widths, mode=mode, value=v) for x, v in channels], 2)
