"""Operator classes that create, arrange, index and update tensors."""
# ruff: noqa: N802

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from .... import _functions as fn
from ..._arguments import Axes, Operand, Pair, as_ints, choose, from_start, require_rank
from ..._arguments import Shape as Lengths
from ...common import dtype as mstype
from ...common.tensor import Tensor
from .. import function as f
from ..primitive import plain, primitive

__all__ = [
    "Assign", "BroadcastTo", "Bucketize", "Cast", "Concat", "DType", "Depend", "Diag", "DiagPart",
    "ExpandDims", "Eye", "Fill", "FillV2", "Flatten", "Gather", "GatherD", "GatherNd", "GatherV2",
    "Identity", "InTopK", "IndexAdd", "IndexFill", "InvertPermutation", "MaskedFill",
    "MaskedSelect", "MatrixBandPart", "Meshgrid", "MirrorPad", "NonZero", "OneHot", "Ones",
    "OnesLike", "Pack", "Pad", "Partial", "Print", "Range", "Rank", "Reshape", "ReverseSequence",
    "ReverseV2", "Roll", "ScalarToArray", "ScalarToTensor", "ScatterAdd", "ScatterDiv",
    "ScatterMax", "ScatterMin", "ScatterMul", "ScatterNd", "ScatterNdAdd", "ScatterNdDiv",
    "ScatterNdMax", "ScatterNdMin", "ScatterNdMul", "ScatterNdSub", "ScatterNdUpdate", "ScatterSub",
    "ScatterUpdate", "SearchSorted", "Select", "Shape", "Size", "Slice", "Sort", "Split", "Squeeze",
    "Stack", "StopGradient", "StridedSlice", "TensorScatterAdd", "TensorScatterDiv",
    "TensorScatterElements", "TensorScatterMax", "TensorScatterMin", "TensorScatterMul",
    "TensorScatterSub", "TensorScatterUpdate", "TensorShape", "Tile", "TopK", "Transpose", "Tril",
    "Triu", "TupleToArray", "Unique", "Unpack", "UnsortedSegmentMax", "UnsortedSegmentMin",
    "UnsortedSegmentProd", "UnsortedSegmentSum", "Unstack", "Zeros", "ZerosLike",
]  # fmt: skip

Tensors = tuple[Tensor, ...]

Assign = plain("Assign", f.assign)
Cast = plain("Cast", f.cast)
DType = plain("DType", f.dtype)
Depend = plain("Depend", f.depend)
Diag = plain("Diag", f.diag)
ExpandDims = plain("ExpandDims", f.expand_dims)
Eye = plain("Eye", f.eye)
Fill = plain("Fill", f.fill)
GatherD = plain("GatherD", f.gather_d)
GatherNd = plain("GatherNd", f.gather_nd)
GatherV2 = plain("GatherV2", f.gather)
Identity = plain("Identity", f.identity)
IndexFill = plain("IndexFill", f.index_fill)
MaskedFill = plain("MaskedFill", f.masked_fill)
MaskedSelect = plain("MaskedSelect", f.masked_select)
MatrixBandPart = plain("MatrixBandPart", f.matrix_band_part)
NonZero = plain("NonZero", f.argwhere)
Ones = plain("Ones", f.ones)
OnesLike = plain("OnesLike", f.ones_like)
Partial = plain("Partial", f.partial)
Print = plain("Print", f.print_)
Rank = plain("Rank", f.rank)
Reshape = plain("Reshape", f.reshape)
ScalarToArray = plain("ScalarToArray", f.scalar_to_array)
ScalarToTensor = plain("ScalarToTensor", f.scalar_to_tensor)
ScatterNd = plain("ScatterNd", f.scatter_nd)
Select = plain("Select", f.select)
Shape = plain("Shape", f.shape)
Size = plain("Size", f.size)
Slice = plain("Slice", f.slice)
StopGradient = plain("StopGradient", f.stop_gradient)
TensorScatterAdd = plain("TensorScatterAdd", f.tensor_scatter_add)
TensorScatterDiv = plain("TensorScatterDiv", f.tensor_scatter_div)
TensorScatterMax = plain("TensorScatterMax", f.tensor_scatter_max)
TensorScatterMin = plain("TensorScatterMin", f.tensor_scatter_min)
TensorScatterMul = plain("TensorScatterMul", f.tensor_scatter_mul)
TensorScatterSub = plain("TensorScatterSub", f.tensor_scatter_sub)
TensorScatterUpdate = plain("TensorScatterUpdate", f.tensor_scatter_update)
TensorShape = plain("TensorShape", f.dyn_shape)
Tile = plain("Tile", f.tile)
Transpose = plain("Transpose", f.transpose)
TupleToArray = plain("TupleToArray", f.tuple_to_array)
Unique = plain("Unique", f.unique)
UnsortedSegmentMax = plain("UnsortedSegmentMax", f.unsorted_segment_max)
UnsortedSegmentMin = plain("UnsortedSegmentMin", f.unsorted_segment_min)
UnsortedSegmentProd = plain("UnsortedSegmentProd", f.unsorted_segment_prod)
UnsortedSegmentSum = plain("UnsortedSegmentSum", f.unsorted_segment_sum)
Zeros = plain("Zeros", f.zeros)
ZerosLike = plain("ZerosLike", f.zeros_like)


def _update(name: str, scatter: Callable[..., Tensor], locks: bool = False) -> Any:
    def call(x: Tensor, indices: Tensor, updates: Tensor, *, use_locking: bool = locks) -> Tensor:
        return scatter(x, indices, updates)

    call.__name__ = name
    call.__doc__ = f"`ops.{scatter.__name__}`. Updates never race, whatever `use_locking` says."
    return primitive(call)


ScatterAdd = _update("ScatterAdd", f.scatter_add)
ScatterDiv = _update("ScatterDiv", f.scatter_div)
ScatterMax = _update("ScatterMax", f.scatter_max)
ScatterMin = _update("ScatterMin", f.scatter_min)
ScatterMul = _update("ScatterMul", f.scatter_mul)
ScatterSub = _update("ScatterSub", f.scatter_sub)
ScatterUpdate = _update("ScatterUpdate", f.scatter_update, locks=True)
ScatterNdAdd = _update("ScatterNdAdd", f.scatter_nd_add)
ScatterNdDiv = _update("ScatterNdDiv", f.scatter_nd_div)
ScatterNdMax = _update("ScatterNdMax", f.scatter_nd_max)
ScatterNdMin = _update("ScatterNdMin", f.scatter_nd_min)
ScatterNdMul = _update("ScatterNdMul", f.scatter_nd_mul)
ScatterNdSub = _update("ScatterNdSub", f.scatter_nd_sub)
ScatterNdUpdate = _update("ScatterNdUpdate", f.scatter_nd_update, locks=True)


@primitive
def IndexAdd(
    x: Tensor,
    indices: Tensor,
    y: Tensor,
    *,
    axis: int,
    use_lock: bool = True,
    check_index_bound: bool = True,
) -> Tensor:
    """Adds the slices of `y` along `axis` to those of `x` that `indices` names."""
    return f.index_add(x, indices, y, axis, use_lock, check_index_bound)


@primitive
def TensorScatterElements(
    x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: str = "none"
) -> Tensor:
    """A copy with `updates` written or added where `GatherD` would read."""
    return f.tensor_scatter_elements(x, indices, updates, axis, reduction)


@primitive
def Range(start: Operand, limit: Operand, delta: Operand, *, maxlen: int = 1000000) -> Tensor:
    """The numbers from `start` up to `limit` in steps of `delta`, of which `maxlen` may exist."""
    return f.range(start, limit, delta, maxlen)


@primitive
def FillV2(shape: Lengths, value: Tensor) -> Tensor:
    """A tensor's one number everywhere."""
    return f.full(shape, value)


@primitive
def OneHot(
    indices: Tensor, depth: int, on_value: Tensor, off_value: Tensor, *, axis: int = -1
) -> Tensor:
    """A new axis of length `depth`, with `on_value` at each index."""
    return f.one_hot(indices, depth, on_value, off_value, axis)


@primitive
def Meshgrid(vectors: Sequence[Tensor], *, indexing: str = "xy") -> Tensors:
    """For each vector, the grid of its coordinates."""
    return f.meshgrid(*vectors, indexing=indexing)


@primitive
def Gather(params: Tensor, indices: Tensor, axis: int, *, batch_dims: int = 0) -> Tensor:
    """The slices at `indices` along `axis`."""
    return f.gather(params, indices, axis, batch_dims)


@primitive
def StridedSlice(
    x: Tensor,
    begin: Lengths,
    end: Lengths,
    strides: Lengths,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Tensor:
    """A copy of a subscript of `x`, as `ops.strided_slice` describes."""
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return f.strided_slice(x, begin, end, strides, *masks)


@primitive
def Squeeze(x: Tensor, *, axis: Axes = ()) -> Tensor:
    """A view without those of the axes, or of all axes, that have length one."""
    return f.squeeze(x, axis)


@primitive
def Flatten(x: Tensor) -> Tensor:
    """A matrix that keeps the first axis and merges the others."""
    return f.flatten(require_rank("Flatten", x, 1)[..., None])


@primitive
def BroadcastTo(x: Tensor, *, shape: Lengths) -> Tensor:
    """A view that repeats `x` to fill `shape`."""
    return f.broadcast_to(x, shape)


@primitive
def Concat(tensors: Sequence[Tensor], *, axis: int = 0) -> Tensor:
    """Tensors of one dtype, joined along an existing axis."""
    return f.concat(tensors, axis)


@primitive
def Stack(tensors: Sequence[Tensor], *, axis: int = 0) -> Tensor:
    """Tensors of one shape and dtype, joined along a new axis."""
    return f.stack(tensors, axis)


@primitive
def Unstack(x: Tensor, *, axis: int = 0, num: int | None = None) -> Tensors:
    """Views of the slices along `axis`, of which there must be `num`."""
    slices = f.unstack(x, axis)
    if num not in (None, len(slices)):
        raise ValueError(f"Unstack: axis {axis} of shape {x.shape} does not have {num} slices")
    return slices


class Pack(Stack):  # type: ignore[misc, valid-type]
    """The older name of `Stack`."""


class Unpack(Unstack):  # type: ignore[misc, valid-type]
    """The older name of `Unstack`."""


@primitive
def Split(x: Tensor, *, axis: int = 0, output_num: int = 1) -> Tensors:
    """Views of `output_num` equal parts along `axis`."""
    if output_num <= 0 or x.shape[from_start("Split", axis, x.ndim)] % output_num:
        raise ValueError(f"Split: axis {axis} of shape {x.shape} has no {output_num} equal parts")
    return f.tensor_split(x, output_num, axis)


@primitive
def ReverseV2(x: Tensor, *, axis: Sequence[int]) -> Tensor:
    """A copy with the order reversed along `axis`."""
    return f.flip(x, axis)


@primitive
def ReverseSequence(x: Tensor, lengths: Tensor, *, seq_dim: int, batch_dim: int = 0) -> Tensor:
    """The start of each sequence reversed, over its own length."""
    return f.reverse_sequence(x, lengths, seq_dim, batch_dim)


@primitive
def Roll(x: Tensor, *, shifts: int | Sequence[int], dims: Axes = None) -> Tensor:
    """The elements shifted along `dims`, wrapping around."""
    return f.roll(x, shifts, dims)


@primitive
def Pad(x: Tensor, *, paddings: Sequence[tuple[int, int]]) -> Tensor:
    """A border of zeros, with a pair of widths for each axis."""
    return fn.pad(x, paddings)


@primitive
def MirrorPad(x: Tensor, paddings: Tensor, *, mode: str = "REFLECT") -> Tensor:
    """A border that mirrors `x`: about its outermost elements, or with 'SYMMETRIC' its edges."""
    skipped = int(choose("MirrorPad", "mode", mode, "REFLECT", "SYMMETRIC") == "REFLECT")
    widths = [(before, after) for before, after in map(as_ints, paddings)]
    if any(max(pair) > length - skipped for pair, length in zip(widths, x.shape, strict=False)):
        raise ValueError(f"MirrorPad: the widths {widths} reach beyond shape {x.shape}")
    return fn.pad(x, widths + [(0, 0)] * (x.ndim - len(widths)), mode=mode.lower())


@primitive
def Tril(x: Tensor, *, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros above a diagonal."""
    return f.tril(x, diagonal)


@primitive
def Triu(x: Tensor, *, diagonal: int = 0) -> Tensor:
    """Each matrix with zeros below a diagonal."""
    return f.triu(x, diagonal)


@primitive
def DiagPart(x: Tensor) -> Tensor:
    """The elements whose indices have two equal halves: the inverse of `Diag`."""
    half = require_rank("DiagPart", x, 2).shape[: x.ndim // 2]
    if x.shape != half * 2:
        raise ValueError(f"DiagPart: the halves of shape {x.shape} differ")
    side = math.prod(half)
    return fn.reshape(fn.diag(fn.reshape(x, (side, side))), half)


@primitive
def InvertPermutation(order: Sequence[int]) -> tuple[int, ...]:
    """The order of axes that undoes `order`."""
    if sorted(order) != list(range(len(order))):
        raise ValueError(f"InvertPermutation: {order} is not a permutation")
    return tuple(map(order.index, range(len(order))))


@primitive
def Sort(x: Tensor, *, axis: int = -1, descending: bool = False) -> Pair:
    """The elements in order along `axis`, and their int32 indices."""
    return f.sort(x, axis, descending)


@primitive
def TopK(x: Tensor, k: int, *, sorted: bool = True) -> Pair:
    """The `k` largest along the last axis, always in order, and their int32 indices."""
    return f.top_k(x, k, sorted)


@primitive
def InTopK(scores: Tensor, classes: Tensor, *, k: int) -> Tensor:
    """For each row of scores, whether its class is among the best `k`."""
    return f.intopk(scores, classes, k)


@primitive
def SearchSorted(
    sequence: Tensor, values: Tensor, *, dtype: mstype.Type = mstype.int64, right: bool = False
) -> Tensor:
    """Where `values` would go in the matching rows of `sequence`."""
    return f.cast(f.searchsorted(sequence, values, right=right), dtype)


@primitive
def Bucketize(x: Tensor, *, boundaries: list[float]) -> Tensor:
    """For each element, how many `boundaries` lie at or below it."""
    return f.bucketize(x, boundaries, right=True)
