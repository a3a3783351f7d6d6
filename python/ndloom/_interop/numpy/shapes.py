"""NumPy's functions that view, join, split and repeat."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import _functions as fn
from ..._api.tensor import Tensor
from .operands import (
    FUNCTIONS,
    axes_of,
    deliver,
    implements,
    kind,
    promoted,
    require,
    reversed_axes,
    tensor,
    tensors,
)

# Each lambda has NumPy's names for its parameters.
FUNCTIONS.update(
    shape=lambda a: a.shape,
    ndim=lambda a: a.ndim,
    size=lambda a, axis=None: math.prod(a.shape[each] for each in axes_of(a, axis)),
    iscomplexobj=lambda x: kind(x) == "c",
    isrealobj=lambda x: kind(x) != "c",
    squeeze=lambda a, axis=None: fn.squeeze(a, axis),
    expand_dims=lambda a, axis: fn.expand_dims(a, axis),
    moveaxis=lambda a, source, destination: fn.moveaxis(a, source, destination),
    swapaxes=lambda a, axis1, axis2: fn.swapaxes(a, axis1, axis2),
    matrix_transpose=lambda x, /: fn.matrix_transpose(x),
    flip=lambda m, axis=None: fn.flip(m, axis),
    flipud=lambda m: fn.flip(m, 0),
    fliplr=lambda m: fn.flip(m, 1),
    roll=lambda a, shift, axis=None: fn.roll(a, shift, axis),
    tril=lambda m, k=0: fn.tril(m, k),
    triu=lambda m, k=0: fn.triu(m, k),
    diag=lambda v, k=0: fn.diag(v, k),
    unstack=lambda x, /, *, axis=0: tuple(fn.unstack(x, axis)),
)


@implements("result_type")
def _result_type(*values: Any) -> Any:
    return np.result_type(*(x.dtype.dtype if isinstance(x, Tensor) else x for x in values))


@implements("reshape")
def _reshape(a: Tensor, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> Tensor:
    require(order=order in ("C", "F"))
    lengths = tuple(shape) if np.iterable(shape) else (shape,)
    if order == "F":
        return reversed_axes(fn.reshape(reversed_axes(a), lengths[::-1], copy=copy))
    return fn.reshape(a, lengths, copy=copy)


@implements("ravel")
def _ravel(a: Tensor, order: str = "C") -> Tensor:
    return _reshape(a, -1, order).contiguous()


@implements("transpose")
def _transpose(a: Tensor, axes: Any = None) -> Tensor:
    return reversed_axes(a) if axes is None else fn.permute_dims(a, tuple(axes))


@implements("diagonal")
def diagonal(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """NumPy's, which by default looks at the first two axes."""
    return fn.diagonal(fn.moveaxis(a, (axis1, axis2), (-2, -1)), offset)


@implements("broadcast_to")
def _broadcast_to(array: Tensor, shape: Any, subok: bool = False) -> Tensor:
    # `subok` is about NumPy's own subclasses, of which a tensor is none.
    return fn.broadcast_to(array, shape)


@implements("broadcast_arrays")
def _broadcast_arrays(*args: Any, subok: bool = False) -> tuple[Any, ...]:
    first = next(x for x in args if isinstance(x, Tensor))
    shape = np.broadcast_shapes(*map(np.shape, args))

    def spread(x: Any) -> Any:
        # Matplotlib passes labels and None beside the numbers, and no tensor can hold those.
        if isinstance(x, Tensor) or np.asarray(x).dtype.kind in "biufc":
            return fn.broadcast_to(tensor(x, first), shape)
        return np.broadcast_to(x, shape)

    return tuple(map(spread, args))


def _at_least(x: Tensor, rank: int) -> Tensor:
    if rank == 3 and x.ndim in (1, 2):
        x = x[..., None]
    return x if x.ndim >= rank else x.reshape((1,) * (rank - x.ndim) + x.shape)


def _define_at_least(rank: int) -> None:
    @implements(f"atleast_{rank}d")
    def at_least(*arys: Any) -> Any:
        results = tuple(_at_least(x, rank) for x in tensors(*arys))
        return results if len(results) > 1 else results[0]


def _define_join(name: str, native: Callable[..., Tensor]) -> None:
    @implements(name)
    def join(
        arrays: Sequence[Any],
        axis: int | None = 0,
        out: Any = None,
        *,
        dtype: Any = None,
        casting: str = "same_kind",
    ) -> Any:
        if out is not None and dtype is not None:
            raise TypeError(f"{name}: give out or dtype, not both")
        dtype = dtype if out is None else out.dtype
        pieces = promoted(*tensors(*arrays), dtype=dtype, casting=casting)
        return deliver(native(pieces, axis), out)


def _define_stack(name: str, shaped: Callable[[Tensor], Tensor], axis: int) -> None:
    @implements(name)
    def stack(tup: Sequence[Any], **options: Any) -> Any:
        pieces = [shaped(x) for x in tensors(*tup)]
        return FUNCTIONS["concatenate"](pieces, min(axis, pieces[0].ndim - 1), **options)


for _rank in (1, 2, 3):
    _define_at_least(_rank)
_define_join("concatenate", fn.concat)
_define_join("stack", fn.stack)
_define_stack("vstack", lambda x: _at_least(x, 2), 0)
_define_stack("hstack", lambda x: _at_least(x, 1), 1)
_define_stack("dstack", lambda x: _at_least(x, 3), 2)
_define_stack("column_stack", lambda x: x if x.ndim > 1 else x.reshape(x.size, 1), 1)


@implements("append")
def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return FUNCTIONS["concatenate"]((arr, values), axis)


@implements("array_split")
def _array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    if np.ndim(indices_or_sections) == 0:
        return list(fn.split_evenly(tensor(ary), int(indices_or_sections), axis))
    return list(fn.split_at(tensor(ary), [int(cut) for cut in indices_or_sections], axis))


@implements("split")
def _split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    pieces = _array_split(ary, indices_or_sections, axis)
    if np.ndim(indices_or_sections) == 0 and pieces[0].shape != pieces[-1].shape:
        raise ValueError(f"split: axis {axis} does not divide into {len(pieces)} equal sections")
    return pieces


@implements("repeat")
def _repeat(a: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
    return fn.repeat(a, repeats if isinstance(repeats, int) else tensor(repeats, a), axis)


@implements("tile")
def _tile(A: Any, reps: Any) -> Tensor:  # noqa: N803
    return fn.tile(tensor(A), [int(n) for n in reps] if np.ndim(reps) else [int(reps)])
