"""Operators that crop, resize and sample (batch, channel, height, width) images."""

# ruff: noqa: N802

import math

from ... import _functions
from ..base import MXNetError
from ._operator import Axes, as_tuple, counting, operator, require_choice, require_count
from .ndarray import NDArray

__all__ = ["BilinearSampler", "Crop", "GridGenerator", "ROIPooling", "SpatialTransformer"]

_PARITIES = {
    "to_even_down": (0, -1),
    "to_even_up": (0, 1),
    "to_odd_down": (1, -1),
    "to_odd_up": (1, 1),
}


def _size_of(images: NDArray, title: str) -> tuple[int, ...]:
    if images.ndim != 4:
        raise MXNetError(f"{title}: expected an array of four axes, not shape {images.shape}")
    return images.shape[2:]


@operator
def Crop(
    *data: NDArray,
    offset: Axes = (0, 0),
    h_w: Axes = (0, 0),
    center_crop: bool = False,
    num_args: int | None = None,
) -> NDArray:
    """The part at `offset` or at the centre, of the size `h_w` or that of a second array."""
    require_count(data, num_args, "Crop")
    whole = _size_of(data[0], "Crop")
    size = _size_of(data[1], "Crop") if len(data) == 2 else as_tuple(h_w)
    spare = [n - kept for n, kept in zip(whole, size, strict=True)]
    top, left = starts = [n // 2 for n in spare] if center_crop else as_tuple(offset)
    if len(data) > 2 or min(size) < 1 or not all(0 <= starts[i] <= spare[i] for i in (0, 1)):
        raise MXNetError(f"Crop: the size {size} at {tuple(starts)} does not fit in {whole}")
    return data[0][:, :, top : top + size[0], left : left + size[1]].copy()


@operator
def ROIPooling(data: NDArray, rois: NDArray, pooled_size: Axes, spatial_scale: float) -> NDArray:
    """The maxima of the cells of each region `(image, left, top, right, bottom)`."""
    return _of_real_regions(
        _functions.roi_max_pool(data, _first_for_none(rois), as_tuple(pooled_size), spatial_scale),
        rois,
    )


def _first_for_none(rois: NDArray) -> NDArray:
    """Padding has a negative number for its image."""
    return _functions.where(rois[:, :1] < 0, 0, rois)


def _of_real_regions(pooled: NDArray, rois: NDArray) -> NDArray:
    return _functions.where(_functions.reshape(rois[:, :1] < 0, (-1, 1, 1, 1)), 0, pooled)


@operator
def ROIAlign(
    data: NDArray,
    rois: NDArray,
    pooled_size: Axes,
    spatial_scale: float,
    sample_ratio: int = -1,
    position_sensitive: bool = False,
    aligned: bool = False,
) -> NDArray:
    """`ROIPooling` by means of bilinear samples.

    If `position_sensitive`, each cell has channels.
    """
    size, samples = as_tuple(pooled_size), sample_ratio if sample_ratio > 0 else None
    regions = _first_for_none(rois)
    pooled = _functions.roi_align(data, regions, size, spatial_scale, samples, bool(aligned))
    if position_sensitive:
        cells = math.prod(pooled.shape[2:])
        own = _functions.diagonal(_functions.reshape(pooled, (len(rois), -1, cells, cells)))
        pooled = _functions.reshape(own, (len(rois), -1, *pooled.shape[2:]))
    return _of_real_regions(pooled, rois)


@operator
def AdaptiveAvgPooling2D(data: NDArray, output_size: Axes = ()) -> NDArray:
    """The means of nearly equal windows, so many that the images get `output_size`."""
    _size_of(data, "AdaptiveAvgPooling2D")
    return _functions.adaptive_avg_pool(data, as_tuple(output_size) or 1)


def _resized_length(length: int, wanted: int, scale: float | None, mode: str) -> int:
    if mode in _PARITIES:
        parity, change = _PARITIES[mode]
        return length if length % 2 == parity else length + change
    if scale is None:
        return wanted
    is_odd = mode == "odd_scale" and length % 2
    return int((length - 1) * scale) + 1 if is_odd else int(length * scale)


@operator
def BilinearResize2D(
    data: NDArray,
    like: NDArray | None = None,
    height: int = 1,
    width: int = 1,
    scale_height: float | None = None,
    scale_width: float | None = None,
    mode: str = "size",
    align_corners: bool = True,
) -> NDArray:
    """Images of a given "size" or scale, "like" others, or of an odd or even size."""
    title = "BilinearResize2D"
    require_choice(mode, ("size", "like", "odd_scale", *_PARITIES), title, "mode")
    if (like is None) == (mode == "like") or (mode == "odd_scale" and scale_height is None):
        raise MXNetError(f"{title}: like goes with the mode 'like', and scales with 'odd_scale'")
    sides = (_size_of(data, title), (height, width), (scale_height, scale_width or scale_height))
    size = [_resized_length(*side, mode) for side in zip(*sides, strict=True)]
    return _functions.interpolate(
        data,
        size if like is None else _size_of(like, title),
        mode="bilinear",
        align_corners=bool(align_corners),
    )


@operator
def BilinearSampler(data: NDArray, grid: NDArray, cudnn_off: bool | None = None) -> NDArray:
    """The images at the points whose x and y, from -1 to 1, are the channels of `grid`.

    `cudnn_off` is a hint with no effect.
    """
    return _functions.grid_sample(data, _functions.moveaxis(grid, 1, -1), align_corners=True)


@operator
def GridGenerator(data: NDArray, transform_type: str, target_shape: Axes = (0, 0)) -> NDArray:
    """A grid for `BilinearSampler`, from "affine" rows of six or a "warp" in pixels."""
    require_choice(transform_type, ("affine", "warp"), "GridGenerator", "transform_type")
    if transform_type == "affine":
        maps = _functions.reshape(data, (len(data), 2, 3))
        shape = (len(data), 1, *as_tuple(target_shape))
        return _functions.moveaxis(_functions.affine_grid(maps, shape, align_corners=True), -1, 1)
    height, width = _size_of(data, "GridGenerator")
    across, down = _functions.unstack(data, 1)
    across = (across + counting(data, width, data.dtype)) / ((width - 1) / 2) - 1
    down = (down + counting(data, height, data.dtype)[:, None]) / ((height - 1) / 2) - 1
    return _functions.stack([across, down], 1)


@operator
def SpatialTransformer(
    data: NDArray,
    loc: NDArray,
    target_shape: Axes = (0, 0),
    transform_type: str = "affine",
    sampler_type: str = "bilinear",
    cudnn_off: bool | None = None,
) -> NDArray:
    """`BilinearSampler` on the affine grid of `loc`. `cudnn_off` is a hint with no effect."""
    require_choice(transform_type, ("affine",), "SpatialTransformer", "transform_type")
    require_choice(sampler_type, ("bilinear",), "SpatialTransformer", "sampler_type")
    return BilinearSampler(data, GridGenerator(loc, "affine", target_shape))
