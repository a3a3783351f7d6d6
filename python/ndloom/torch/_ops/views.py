"""Other shapes for the same memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ... import _core, _parts
from ... import _functions as fn
from ..._foundation.shortcut import Plain
from .. import _graph
from .._size import Size
from .._tensor import Tensor
from ._arguments import (
    Dims,
    DType,
    at,
    axis_of,
    distinct_axes,
    in_dtype,
    listed,
    require,
    total_dtype,
    unpacked,
)
from ._forms import alias, both, fast, function, method, named


def given_lengths(packed: tuple[Any, ...], by_name: Sequence[int] | None) -> Sequence[int]:
    """Integers that come one by one, as one sequence, or as a keyword argument."""
    require(bool(packed) != (by_name is not None), "give the dimensions once", kind=TypeError)
    return unpacked(packed) if by_name is None else by_name


@both
@fast(fn.reshape, Plain.TENSOR, Plain.SHAPE)
def reshape(input: Tensor, *lengths: Any, shape: Sequence[int] | None = None) -> Tensor:
    """The same elements under a shape in which one length may be -1; a view if possible."""
    return fn.reshape(input, given_lengths(lengths, shape))


@method
@fast(_parts.view, Plain.TENSOR, Plain.SHAPE)
def view(
    input: Tensor, *lengths: Any, size: Sequence[int] | None = None, dtype: DType | None = None
) -> Tensor:
    """`reshape` that raises rather than copy; or, given a dtype, the same bytes read as that."""
    if len(lengths) == 1 and isinstance(lengths[0], DType):
        dtype, lengths = lengths[0], lengths[1:]
    if dtype is None:
        return _parts.view(input, given_lengths(lengths, size))
    require(not lengths and size is None, "give a shape or a dtype, not both", kind=TypeError)
    return _parts.reinterpret(input, dtype)


@method
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view` with the shape of `other`."""
    return _parts.view(input, other.shape)


@method
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape` to the shape of `other`."""
    return fn.reshape(input, other.shape)


@both
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """`input` with the dimensions from `start_dim` to `end_dim` merged; a view if possible."""
    shape = tuple(input.shape)
    first, last = axis_of(start_dim, len(shape)), axis_of(end_dim, len(shape))
    require(first <= last, "start_dim {} comes after end_dim {}", start_dim, end_dim)
    if first == last and shape:
        return input
    merged = math.prod(shape[first : last + 1])
    return fn.reshape(input, (*shape[:first], merged, *shape[last + 1 :]))


@both
def ravel(input: Tensor) -> Tensor:
    """All elements as one contiguous vector; a view if possible."""
    return fn.reshape(fn.contiguous(input), input.numel())


@both
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """A view with `dim` split into `sizes`, one of which may be -1."""
    require(input.ndim and sizes, "expected a dimension, and sizes to split it into")
    shape, axis = tuple(input.shape), axis_of(dim, input.ndim)
    known = math.prod(size for size in sizes if size != -1)
    if known and list(sizes).count(-1) == 1:
        sizes = [shape[axis] // known if size == -1 else size for size in sizes]
    require(math.prod(sizes) == shape[axis], "{} cannot split a length of {}", sizes, shape[axis])
    return fn.reshape(input, (*shape[:axis], *sizes, *shape[axis + 1 :]))


@both
@fast(fn.squeeze, Plain.TENSOR)
def squeeze(input: Tensor, *dims: Any, dim: Dims = None) -> Tensor:
    """A view without the dimensions of length one: all of them, or those among `dim`."""
    if dim is None and all(each is None for each in dims):
        return fn.squeeze(input)
    axes = distinct_axes(given_lengths(dims, None if dim is None else listed(dim)), input.ndim)
    return fn.squeeze(input, [axis for axis in axes if input.shape[axis] == 1])


@both
@fast(fn.expand_dims, Plain.TENSOR, Plain.INTS, axis="dim")
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new dimension of length one at `dim`."""
    return fn.expand_dims(input, axis_of(dim, input.ndim + 1))


@both
@fast(fn.swapaxes, Plain.TENSOR, Plain.INTS, Plain.INTS)
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped."""
    first, second = axis_of(dim0, input.ndim), axis_of(dim1, input.ndim)
    return fn.swapaxes(input, first, second) if input.ndim else input[...]


@both
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """`transpose`, under NumPy's names."""
    return transpose(input, axis0, axis1)


@both
def t(input: Tensor) -> Tensor:
    """A view of a matrix transposed, or of a vector or a number as it is."""
    require(input.ndim <= 2, "expected at most two dimensions, not {}", input.ndim)
    return fn.matrix_transpose(input) if input.ndim == 2 else input[...]


@both
@fast(fn.permute_dims, Plain.TENSOR, Plain.ORDER)
def permute(input: Tensor, *order: Any, dims: Sequence[int] | None = None) -> Tensor:
    """A view whose dimension `i` is the dimension `dims[i]` of `input`."""
    dims = given_lengths(order, dims)
    require(len(dims) == input.ndim, "the order {} does not match shape {}", dims, input.shape)
    return fn.permute_dims(input, distinct_axes(dims, input.ndim))


@both
def movedim(input: Tensor, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    """A view with the dimensions `source` at the places `destination`."""
    old, new = distinct_axes(source, input.ndim), distinct_axes(destination, input.ndim)
    require(len(old) == len(new), "{} and {} differ in number", source, destination)
    return fn.moveaxis(input, old, new)


@both
def broadcast_to(input: Tensor, *lengths: Any, size: Sequence[int] | None = None) -> Tensor:
    """A view that repeats dimensions of length one to fill a shape. A -1 keeps a length."""
    wanted = given_lengths(lengths, size)
    added = len(wanted) - input.ndim
    require(added >= 0, "{} has fewer dimensions than shape {}", wanted, input.shape)
    kept = (old if new == -1 else new for old, new in zip(input.shape, wanted[added:], strict=True))
    return fn.broadcast_to(input, (*wanted[:added], *kept))


@method
def expand(input: Tensor, *lengths: Any, size: Sequence[int] | None = None) -> Tensor:
    """The same as `broadcast_to`."""
    return broadcast_to(input, size=given_lengths(lengths, size))


@method
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand` to the shape of `other`."""
    return fn.broadcast_to(input, other.shape)


@function
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Views of the tensors, all of one shape."""
    return _parts.broadcast_arrays(tensors) if tensors else ()


@function
def broadcast_shapes(*shapes: int | Sequence[int]) -> Size:
    """The shape to which all of `shapes` broadcast."""
    blank = _parts.empty(Tensor, (), None, None)
    return Size(broadcast_tensors(blank, *(fn.broadcast_to(blank, x) for x in shapes))[0].shape)


@method
def sum_to_size(input: Tensor, *lengths: Any, size: Sequence[int] | None = None) -> Tensor:
    """The sums that undo a broadcast from the given shape."""
    shape = tuple(given_lengths(lengths, size))
    if shape == input.shape:
        return input
    sums = fn.sum_to_shape(in_dtype(input, total_dtype(input, None)), shape)
    return _graph.named(sums, "reshape")


@both
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """A view of the slice at `index` along `dim`, without that dimension."""
    return input[at(axis_of(dim, input.ndim), int(index))]


@both
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` slices along `dim`, beginning at `start`."""
    require(input.ndim, "expected at least one dimension")
    axis, start = axis_of(dim, input.ndim), int(start)
    whole = input.shape[axis]
    require(abs(start) <= whole, "{} lies outside a length of {}", start, whole, kind=IndexError)
    start += whole if start < 0 else 0
    require(0 <= length <= whole - start, "{} from {} does not fit in {}", length, start, whole)
    return input[at(axis, slice(start, start + length))]


@both
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view, as a new last dimension, of a diagonal of the matrices that two dimensions span."""
    return fn.diagonal(
        fn.moveaxis(input, distinct_axes((dim1, dim2), input.ndim), (-2, -1)), offset
    )


@both
def as_strided(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """A view of the tensor's storage with any shape, strides and offset."""
    require(all(step >= 0 for step in stride), "the strides {} must not be negative", stride)
    offset = _core.storage_offset(input) if storage_offset is None else storage_offset
    return _parts.as_strided(input, size, stride, offset)


@method
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """A view of the windows of `size` elements, `step` apart, along a new last dimension."""
    axis = axis_of(dimension, input.ndim)
    if input.ndim == 0:
        return unfold(input[None], 0, size, step)[0]
    return fn.sliding_windows(input, size, step, axis)


def _offer_at_least(rank: int, *subscripts: Any) -> None:
    """`subscripts` raise a tensor of no dimensions, of one, and so on, to `rank`."""

    def at_least(*tensors: Any) -> Any:
        given = unpacked(tensors)
        require(all(isinstance(x, Tensor) for x in given), "expected tensors", kind=TypeError)
        raised = tuple(x[subscripts[x.ndim]] if x.ndim < rank else x for x in given)
        return raised[0] if len(tensors) == 1 and given is tensors else raised

    doc = f"Views with dimensions of length one added until there are {rank}."
    function(named(at_least, f"atleast_{rank}d", doc))


_offer_at_least(1, None)
_offer_at_least(2, (None, None), None)
_offer_at_least(3, (None, None, None), (None, ..., None), (..., None))


def _in_place_view(make_view: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def become_view(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        recording = _core.is_grad_enabled()
        if input.requires_grad and input.is_leaf:
            require(not recording, "a leaf that requires grad cannot be changed while recording")
            _core.replace_data(input, make_view(input, *args, **kwargs))
            return input
        _core.set_grad_enabled(True)  # A tensor stays in its graph, even under no_grad.
        try:
            _core.rebind(input, make_view(input, *args, **kwargs))
        finally:
            _core.set_grad_enabled(recording)
        return input

    name = make_view.__name__
    return named(become_view, f"{name}_", f"`{name}`, applied to this tensor itself.")


def offer_copying_form(make_view: Callable[..., Any]) -> Callable[..., Any]:
    """Offers `torch.f_copy`, which returns copies where `f` returns views."""

    def copying(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        made = make_view(input, *args, **kwargs)
        return fn.copy(made) if isinstance(made, Tensor) else tuple(map(fn.copy, made))

    name = make_view.__name__
    return function(named(copying, f"{name}_copy", f"`{name}`, with its result copied."))


for _view in (squeeze, unsqueeze, transpose, swapaxes, t):
    method(_in_place_view(_view))
both(_in_place_view(as_strided))
for _copied in (view, squeeze, unsqueeze, transpose, t, permute, expand, select, diagonal, unfold):
    offer_copying_form(_copied)
offer_copying_form(as_strided)
method(offer_copying_form(narrow))

alias(swapdims="transpose", moveaxis="movedim")
