"""Reading and writing the elements that indices or masks choose."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ... import _core, _parts
from ... import _functions as fn
from .. import _graph
from .._dtypes import bool as boolean
from .._dtypes import int32, int64, uint8
from .._tensor import Tensor
from ._arguments import (
    ArgumentError,
    Value,
    along,
    as_tensor,
    at,
    axis_of,
    counting,
    filled,
    in_dtype,
    require,
    require_mask,
    require_one_dtype,
)
from ._forms import both, checked, function, method, named, writable

_REDUCTIONS = ("sum", "prod", "mean", "amax", "amin")
_OLD_REDUCTIONS = {"add": "sum", "multiply": "prod"}


def _lifted(input: Tensor) -> Tensor:
    return input if input.ndim else input[None]


def _require_integers(index: Tensor, kind: type[Exception] = RuntimeError) -> None:
    if index.dtype is not int64 and index.dtype is not int32:
        raise ArgumentError(f"indices must be of int64 or int32, not {index.dtype}", kind)


def require_positions(index: Tensor, length: int, kind: type[Exception]) -> None:
    """Refuses indices outside a dimension, and negative ones, which the core would take."""
    _require_integers(index)
    position = _parts.index_outside(index, length)
    if position is not None:
        raise ArgumentError(f"index {position} is out of range for a length of {length}", kind)


def _lines(input: Tensor, dim: int, index: Tensor) -> tuple[Tensor, int, Tensor]:
    """The checked arguments of a gather or a scatter, each with at least one dimension."""
    axis, source = axis_of(dim, input.ndim), _lifted(input)
    if 0 in index.shape:
        return source, axis, filled(input, [0] * source.ndim, 0, int64)
    require_positions(index, source.shape[axis], RuntimeError)
    return source, axis, _lifted(index)


@both
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """Each line along `dim`, read at the matching line of `index`."""
    require(not sparse_grad, "there are no sparse gradients", kind=NotImplementedError)
    result = fn.gather(*_lines(input, dim, index))
    return result if result.shape == index.shape else fn.reshape(result, index.shape)


def _writes(write: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Offers `Tensor.f_`, which touches only what it changes, and `f`, which works on a copy."""
    in_place = method(write)
    name, doc = write.__name__[:-1], f"On a copy: {write.__doc__}"
    renamed = checked(named(write, name, doc))

    def on_copy(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return renamed(fn.copy(input), *args, **kwargs)

    on_copy.__signature__ = inspect.signature(write)  # type: ignore[attr-defined]
    both(named(on_copy, name, doc))
    return in_place


def _written(input: Tensor, label: str) -> Tensor:
    return _graph.named(input, label) if input.requires_grad and _core.is_grad_enabled() else input


def _scatter(
    input: Tensor, dim: int, index: Tensor, src: Value, reduce: str | None, include_self: bool
) -> Tensor:
    if _parts.is_plain_write(input, dim, index, src, False):
        return fn.scatter_into(input, dim, index, src, reduce=reduce, include_self=include_self)
    target, axis, index = _lines(input, dim, index)
    shape = index.shape
    if 0 in shape:
        return input
    if isinstance(src, Tensor):
        require_one_dtype(input, src)
        if src.shape != shape:
            corner = _lifted(src)[tuple(map(slice, index.shape[: src.ndim]))]
            message = "src of shape {} does not cover an index of shape {}"
            require(corner.shape == index.shape, message, src.shape, index.shape)
            src = corner
    fn.scatter_into(target, axis, index, src, reduce=reduce, include_self=include_self)
    label = "scatter_add" if reduce == "sum" and include_self else "scatter_reduce"
    return _written(input, label if reduce else "scatter")


@_writes
def scatter_(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Value | None = None,
    *,
    value: complex | None = None,
    reduce: str | None = None,
) -> Tensor:
    """Writes `src` or `value` where `gather` would read; `reduce` is 'add' or 'multiply'."""
    written = src if value is None else value
    if written is None or (src is not None and value is not None):
        raise ArgumentError("give either src or value", TypeError)
    if reduce not in (None, "add", "multiply"):
        raise ArgumentError(f"reduce is 'add' or 'multiply', not {reduce!r}")
    return _scatter(input, dim, index, written, reduce and _OLD_REDUCTIONS[reduce], True)


@_writes
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """Adds `src` where `gather` would read."""
    return _scatter(input, dim, index, src, "sum", True)


@_writes
def scatter_reduce_(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter_`, combining what meets by 'sum', 'prod', 'mean', 'amax' or 'amin'."""
    if reduce not in _REDUCTIONS:
        require(reduce in ("max", "min"), "reduce is one of {}, not {!r}", _REDUCTIONS, reduce)
        reduce = f"a{reduce}"
    return _scatter(input, dim, index, src, reduce, include_self)


def _vector(index: Tensor) -> Tensor:
    if index.ndim == 1:
        return index
    require(index.ndim == 0, "index must be a vector, not {}", index.shape, kind=IndexError)
    return index[None]


@both
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """A copy of the slices at `index` along `dim`."""
    length, positions = _lifted(input).shape[axis_of(dim, input.ndim)], _vector(index)
    require_positions(positions, length, IndexError)
    result: Tensor = along(lambda x, axis: fn.take(x, positions, axis), input, dim)
    return result


def _put_slices(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str | None, include_self: bool
) -> Tensor:
    target, slices = _lifted(input), _lifted(source)
    shape = [*target.shape]
    axis, positions = axis_of(dim, len(shape)), _vector(index)
    require_positions(positions, shape[axis], IndexError)
    require_one_dtype(input, source)
    shape[axis] = len(positions)
    if [*slices.shape] != shape:
        raise ArgumentError(f"source must have shape {shape}, not {[*source.shape]}")
    fn.put(target, positions, slices, axis, reduce=reduce, include_self=include_self)
    return input


@_writes
def index_add_(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: complex = 1
) -> Tensor:
    """Adds the slices of `alpha * source` at `index` along `dim`."""
    scaled = source if alpha == 1 else source * filled(source, (), alpha)
    if _parts.is_plain_write(input, dim, index, scaled, True):
        return fn.put(input, index, scaled, dim, reduce="sum")
    return _written(_put_slices(input, dim, index, scaled, "sum", True), "index_add")


@_writes
def index_reduce_(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    """`index_add_`, combining what meets by 'prod', 'mean', 'amax' or 'amin'."""
    require(reduce in _REDUCTIONS[1:], "reduce is one of {}, not {!r}", _REDUCTIONS[1:], reduce)
    return _written(_put_slices(input, dim, index, source, reduce, include_self), "index_reduce")


@_writes
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """Writes the slices of `source` at `index` along `dim`."""
    if _parts.is_plain_write(input, dim, index, source, True):
        return fn.put(input, index, source, dim)
    return _written(_put_slices(input, dim, index, source, None, True), "index_copy")


@_writes
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Value) -> Tensor:
    """Fills the slices at `index` along `dim` with `value`."""
    _require_integers(index, IndexError)
    require(getattr(value, "ndim", 0) == 0, "value must be a number or have no dimensions")
    _lifted(input)[at(axis_of(dim, input.ndim), _vector(index))] = value
    return input


@function
@_writes
def index_put_(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Tensor:
    """`input[indices] = values`; with `accumulate` it adds, once for each repeat of an index."""
    require_one_dtype(input, values)
    key = tuple(indices)
    if not accumulate:
        input[key] = values
        return input
    tensors = [x != 0 if x.dtype is uint8 else x for x in key if isinstance(x, Tensor)]
    if len(tensors) == len(key):
        return _parts.add_at(input, tuple(tensors), values)
    # PyTorch takes only tensors. Other entries mean what they do in a subscript.
    places = fn.reshape(counting(input, input.numel()), input.shape)[key]
    return put_(input, places, fn.broadcast_to(values, places.shape), True)


@_writes
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """Writes, or adds, `source` at the row-major positions `index`."""
    require_one_dtype(input, source)
    _require_integers(index)
    if source.shape != index.shape:
        count = index.numel()
        require(source.numel() == count, "source needs {} elements", count, kind=IndexError)
        source = fn.reshape(source, index.shape)
    return fn.put(input, index, source, reduce="sum" if accumulate else None)


@both
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at the row-major positions `index`."""
    _require_integers(index)
    return fn.take(input, index)


@both
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with the other dimensions broadcast; without `dim`, on the flattened tensors."""
    if dim is None:
        return take(input, fn.reshape(indices, indices.numel()))
    _require_integers(indices)
    return fn.take_along_axis(input, indices, dim)


@writable
def masked_fill(input: Tensor, mask: Tensor, value: Value) -> Tensor:
    """A copy with `value` wherever `mask` is true."""
    require_mask(mask)
    if isinstance(value, Tensor):
        require(value.ndim == 0, "value must have no dimensions, not shape {}", value.shape)
        filler = fn.to_device(in_dtype(value, input.dtype), input.device)
    else:
        filler = filled(input, (), value)
    return fn.contiguous(fn.where(mask, filler, input))


@both
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where `mask` is true."""
    require_mask(mask)
    input, mask = _parts.broadcast_arrays((input, mask))
    return input[mask]


@writable
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy with the first elements of `source`, in order, wherever `mask` is true."""
    require_one_dtype(input, source)
    require_mask(mask)
    return fn.masked_scatter(input, mask, source)


@both
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """One row of coordinates for each element that is not zero, or one vector per dimension."""
    return fn.nonzero(_lifted(input)) if as_tuple else _parts.argwhere(input)


@both
def argwhere(input: Tensor) -> Tensor:
    """One row of coordinates for each element that is not zero."""
    return _parts.argwhere(input)


@both
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """`nonzero`, cut or padded to `size` rows."""
    require(size >= 0, "size must not be negative, not {}", size)
    rows = argwhere(input)[:size]
    return fn.pad(rows, [(0, size - len(rows)), (0, 0)], value=fill_value)


@function
def where(condition: Tensor, input: Value | None = None, other: Value | None = None) -> Any:
    """`input` where `condition` holds, else `other`; with neither, the places where it does."""
    if input is None and other is None:
        return nonzero(condition, as_tuple=True)
    if input is None or other is None:
        raise ArgumentError("give both input and other, or neither", TypeError)
    is_mask = condition.dtype in (boolean, uint8)
    require(is_mask, "the condition must be of torch.bool, not {}", condition.dtype)
    if not isinstance(other, Tensor):
        input = as_tensor(input, condition)
    return fn.where(condition, input, other)


def _where_method(input: Tensor, condition: Tensor, other: Value) -> Tensor:
    result: Tensor = where(condition, input, other)
    return result


method(named(_where_method, "where", "This tensor where `condition` holds, else `other`."))
