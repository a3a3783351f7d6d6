"""The tensor methods whose arguments differ from those of the operator of the same name.

Many have two forms: an older one after NumPy, and a newer one after PyTorch.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from .. import _functions as fn
from .. import _parts
from .._foundation.shortcut import Plain, shortcut
from . import _target
from ._arguments import (
    Axes,
    Operand,
    Pair,
    along,
    choose,
    converted,
    from_start,
    is_exact,
    unpacked,
)
from ._methods import attach, overwrite, with_synonyms
from .common import dtype as mstype
from .common.tensor import Tensor
from .ops import function as f

DType = mstype.Type | None

_REDUCING = {"axis": "axis dim", "keepdims": "keepdims keep_dims keepdim"}


def _names_dim(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether a call starts with one axis, as the forms after PyTorch do."""
    return isinstance(args[0], numbers.Integral) if args else "dim" in kwargs


def _extreme(values: Callable[..., Tensor], pairs: Callable[..., Any], native: Any) -> Any:
    def by_axis(
        self: Tensor,
        axis: Axes = None,
        keepdims: bool = False,
        *,
        initial: Operand | None = None,
        where: Any = True,
        return_indices: bool = False,
    ) -> Any:
        reduce = pairs if return_indices else values
        return reduce(self, axis, keepdims, initial=initial, where=where)

    def by_dim(self: Tensor, dim: int, keepdim: bool = False) -> Any:
        return pairs(self, dim, keepdim)

    def method(self: Tensor, *args: Any, **kwargs: Any) -> Any:
        form = (
            by_dim if _names_dim(args, kwargs) and kwargs.keys() <= {"dim", "keepdim"} else by_axis
        )
        return form(self, *args, **kwargs)

    method.__name__ = pairs.__name__
    method.__doc__ = (
        f"`ops.{values.__name__}` over everything or along `axis=`. With one positional axis, "
        f"`dim=` or `return_indices=True`, `ops.{pairs.__name__}`: the values and their indices."
    )
    return shortcut(native, Plain.TENSOR, axis="axis", keepdims="keepdims")(method)


def _spread(function: Callable[..., Tensor]) -> Any:
    def method(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if kwargs.keys().isdisjoint({"dim", "correction", "keepdim"}):
            return function(self, *args, **kwargs)
        kwargs["ddof"] = kwargs.pop("correction", 1)
        return with_synonyms(function)(self, *args, **kwargs)  # type: ignore[no-any-return]

    method.__name__ = function.__name__
    method.__doc__ = f"`ops.{function.__name__}`. With `dim=` or `keepdim=`, `correction` is 1."
    return method


class Overloads(Tensor):
    """Holds the methods until they are attached. It is never instantiated."""

    max = _extreme(f.amax, f.max, fn.max)
    min = _extreme(f.amin, f.min, fn.min)
    var = _spread(f.var)
    std = _spread(f.std)

    @property
    def H(self) -> Tensor:  # noqa: N802
        """The conjugate, with the axes in reverse order."""
        return fn.conj(self.T)

    @property
    def mH(self) -> Tensor:  # noqa: N802
        """The conjugate, with the last two axes swapped."""
        return f.adjoint(self)

    @shortcut(fn.add, Plain.TENSOR, Plain.OPERAND)
    def add(self, other: Operand, *, alpha: float = 1) -> Tensor:
        """This tensor plus `alpha` times `other`."""
        return f.add(self, other if alpha == 1 else other * alpha)

    sub = shortcut(fn.subtract, Plain.TENSOR, Plain.OPERAND)(with_synonyms(f.subtract))
    matmul = shortcut(fn.matmul, Plain.TENSOR, Plain.TENSOR)(with_synonyms(f.matmul))

    @shortcut(fn.sum, Plain.FLOATS, Plain.AXES, **_REDUCING)
    @with_synonyms
    def sum(
        self,
        axis: Axes = None,
        dtype: DType | bool = None,
        keepdims: bool = False,
        initial: Operand | None = None,
    ) -> Tensor:
        """`initial` plus the sum along `axis`. A bool in the place of `dtype` is `keepdims`."""
        if isinstance(dtype, bool):
            total = f.sum(self, axis, dtype)
        else:
            total = f.sum(self, axis, keepdims, dtype=dtype)
        return total if initial is None else converted(total + initial, total.dtype)

    @shortcut(fn.mean, Plain.FLOATS, Plain.AXES, **_REDUCING)
    @with_synonyms
    def mean(self, axis: Axes = None, keep_dims: bool = False, *, dtype: DType = None) -> Tensor:
        """The mean along `axis`, or of everything, computed in `dtype`."""
        return f.mean(converted(self, dtype), axis, keep_dims)

    prod = with_synonyms(f.prod)

    @with_synonyms
    def cumsum(self, axis: int | None = None, dtype: DType = None) -> Tensor:
        """The running sum along `axis`, or through all elements. Small integers become int32."""
        widened = mstype.int32 if is_exact(self) and self.itemsize < 4 else None
        source = f.ravel(self) if axis is None else self
        return f.cumsum(source, axis or 0, dtype or widened)

    def ptp(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        """The largest less the smallest element along `axis`."""
        return f.amax(self, axis, keepdims) - f.amin(self, axis, keepdims)

    def argmax_with_value(self, axis: int = 0, keep_dims: bool = False) -> tuple[Tensor, ...]:
        """The largest element along `axis`, and its index."""
        return f.max(self, axis, keep_dims)

    def argmin_with_value(self, axis: int = 0, keep_dims: bool = False) -> tuple[Tensor, ...]:
        """The smallest element along `axis`, and its index."""
        return f.min(self, axis, keep_dims)

    @with_synonyms
    def sort(self, axis: int = -1, descending: bool = False, stable: bool = False) -> Pair:
        """`ops.sort`, which is stable whether or not that is asked for."""
        return f.sort(self, axis, descending)

    @with_synonyms
    def argsort(self, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
        """`ops.argsort`, which is stable whether or not that is asked for."""
        return f.argsort(self, axis, descending)

    def searchsorted(self, v: Any, side: str = "left", sorter: Tensor | None = None) -> Tensor:
        """Where `v` would go in this sorted vector, as int32."""
        return f.searchsorted(self, Tensor(v), out_int32=True, side=side, sorter=sorter)

    def allclose(self, other: Tensor, *args: Any, **kwargs: Any) -> bool:
        """Whether `isclose` holds everywhere."""
        return bool(fn.all(f.isclose(self, other, *args, **kwargs)))

    def round(self, decimals: int = 0) -> Tensor:
        """The nearest numbers with so many decimals; halves go to the even neighbour."""
        return f.round(self, decimals=decimals)

    def float_power(self, other: Operand) -> Tensor:
        """The power, computed in float64."""
        return f.float_power(self, other)

    def softmax(self, axis: Axes, dtype: DType = None) -> Tensor:
        """Exponentials that sum to one along `axis`."""
        return f.softmax(self, axis, dtype=dtype)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DType = None) -> Tensor:
        """The sum of a diagonal."""
        return f.sum(f.diagonal(self, offset, axis1, axis2), -1, dtype=dtype)

    def qr(self, some: bool = True) -> tuple[Tensor, ...]:
        """Orthonormal columns and an upper triangle; without `some`, the first is square."""
        return f.qr(self, "reduced" if some else "complete")

    def astype(self, dtype: Any, copy: bool = True) -> Tensor:
        """The elements in `dtype`, which may also be NumPy's, Python's or a name.

        If they have it already, the result shares them whatever `copy` says.
        """
        return Tensor(self, mstype.pytype_to_dtype(dtype))

    def to(self, *args: Any, **kwargs: Any) -> Tensor:
        """The elements in a dtype, or in another tensor's; a copy if `copy` is set.

        A `device` must be the target, and `non_blocking` changes nothing.
        """
        if (args and isinstance(args[0], str)) or "device" in kwargs:
            _target.check_named("to", kwargs.pop("device") if "device" in kwargs else args[0])
            args = args[1:]
        return _converted_to(self, *args, **kwargs)

    def type(self, dtype: DType = None) -> Tensor | str:
        """The elements in `dtype`, or without one the name of their dtype."""
        return str(self.dtype) if dtype is None else Tensor(self, dtype)

    def is_signed(self) -> bool:
        """Whether the dtype holds negative numbers."""
        return self.dtype.is_signed

    @shortcut(fn.reshape, Plain.TENSOR, Plain.SHAPE)
    def reshape(self, *shape: Any) -> Tensor:
        """The elements under a shape, given whole or length by length; a view where possible."""
        return fn.reshape(self, unpacked(shape))

    @shortcut(fn.reshape, Plain.TENSOR, Plain.SHAPE)
    def view(self, *shape: Any) -> Tensor:
        """`reshape`; or, given a dtype, the same bytes read as that."""
        if shape and isinstance(shape[0], mstype.Type):
            return _parts.reinterpret(self, *shape)
        return fn.reshape(self, unpacked(shape))

    def resize(self, *new_shape: Any) -> Tensor:
        """A copy under any shape, with the elements that fit and then zeros."""
        return fn.resize(self, unpacked(new_shape))

    def flatten(self, *args: Any, **kwargs: Any) -> Tensor:
        """The axes from `start_dim` to `end_dim`, by default all, merged; `order` may lead."""
        if args and isinstance(args[0], str):
            kwargs["order"], args = args[0], args[1:]
        return _flattened(self, *args, **kwargs)

    def squeeze(self, *axes: Any, axis: Axes = None, dim: Axes = None) -> Tensor:
        """A view without those of the axes, or of all axes, that have length one."""
        chosen = [each for each in (*axes, axis, dim) if each is not None]
        return f.squeeze(self, unpacked(tuple(chosen)))

    def transpose(self, *axes: Any, dim0: int | None = None, dim1: int | None = None) -> Tensor:
        """A view with two axes swapped, with all in a given order, or by default reversed."""
        given = tuple(each for each in (*axes, dim0, dim1) if each is not None)
        if len(given) == 2:
            return fn.swapaxes(self, *given)
        return fn.permute_dims(self, unpacked(given)) if given else self.T

    @shortcut(fn.permute_dims, Plain.TENSOR, Plain.ORDER)
    def permute(self, *dims: Any) -> Tensor:
        """A view with the axes in this order."""
        return fn.permute_dims(self, unpacked(dims))

    def broadcast_to(self, *shape: Any) -> Tensor:
        """A view that repeats this tensor to fill a shape, in which -1 keeps a length."""
        return f.broadcast_to(self, unpacked(shape))

    expand = broadcast_to

    def tile(self, *dims: Any, reps: Any = None) -> Tensor:
        """Copies of the whole side by side, so many along each of the last axes."""
        return f.tile(self, unpacked(dims if reps is None else (*dims, reps)))

    def repeat(self, *repeats: Any) -> Tensor:
        """`tile`, with a count for every axis."""
        if len(unpacked(repeats)) < self.ndim:
            raise ValueError(f"repeat: {repeats} has too few counts for shape {self.shape}")
        return f.tile(self, unpacked(repeats))

    def sum_to_size(self, *size: Any) -> Tensor:
        """The sum over the axes along which `size` would broadcast to this shape."""
        return converted(fn.sum_to_shape(self, unpacked(size)), self.dtype)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
        """A view of a diagonal across two axes, as the last axis."""
        return f.diagonal(self, offset, axis1, axis2)

    def diag(self, diagonal: int | None = None) -> Tensor:
        """`ops.diag`. Given a `diagonal`, a vector is put on it, or it is read from a matrix."""
        return f.diag(self) if diagonal is None else fn.diag(self, diagonal)

    def where(self, condition: Tensor, y: Operand) -> Tensor:
        """This tensor where the condition holds, else `y`."""
        return f.where(condition, self, y)

    def select(self, *args: Any, **kwargs: Any) -> Tensor:
        """With `(dim, index)`, a view of one slice; with `(condition, y)`, `where`."""
        if "condition" in kwargs or (args and isinstance(args[0], Tensor)):
            return Overloads.where(self, *args, **kwargs)
        return _slice_at(self, *args, **kwargs)

    def gather(self, *args: Any, **kwargs: Any) -> Tensor:
        """With `(dim, index)`, `gather_elements`; with `(input_indices, axis)`, `ops.gather`."""
        return (f.gather_elements if _names_dim(args, kwargs) else f.gather)(self, *args, **kwargs)

    def take(self, indices: Tensor, axis: int | None = None, mode: str = "clip") -> Tensor:
        """The slices along `axis`, or elements; `mode` says what an index out of range does."""
        length = self.size if axis is None else self.shape[from_start("take", axis, self.ndim)]
        if choose("take", "mode", mode, "clip", "wrap", "raise") == "wrap":
            indices = indices % length
        return fn.take(
            self, fn.clip(indices, -length, length - 1) if mode == "clip" else indices, axis
        )

    def scatter_add(self, *args: Any, **kwargs: Any) -> Tensor:
        """A copy with additions: at `(dim, index, src)`, or at `(indices, updates)`."""
        return (_added_along if _names_dim(args, kwargs) else f.tensor_scatter_add)(
            self, *args, **kwargs
        )

    def index_add(self, *args: Any, **kwargs: Any) -> Tensor:
        """A copy with slices added: `(dim, index, source, alpha=1)`, or `(indices, y, axis)`."""
        return (_added_slices if _names_dim(args, kwargs) else f.index_add)(
            fn.copy(self), *args, **kwargs
        )

    def index_put(
        self, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
    ) -> Tensor:
        """A copy with `values` written, or added, at one tensor of indices for each first axis."""
        positions = fn.stack(_parts.broadcast_arrays(indices), -1)
        return (fn.scatter_nd_add if accumulate else fn.scatter_nd)(self, positions, values)

    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor:
        """A copy with the first elements of `source` where the mask holds, in order."""
        return fn.masked_scatter(self, fn.broadcast_to(mask, self.shape), source)

    def fill(self, value: Operand) -> Tensor:
        """A tensor like this one, with `value` everywhere."""
        return f.full_like(self, value)

    def new_zeros(self, size: Any, dtype: DType = None) -> Tensor:
        """Zeros, by default in this tensor's dtype."""
        return f.zeros(size, dtype or self.dtype)

    def new_ones(self, size: Any, dtype: DType = None) -> Tensor:
        """Ones, by default in this tensor's dtype."""
        return f.ones(size, dtype or self.dtype)

    def new_full(self, size: Any, fill_value: Operand, *, dtype: DType = None) -> Tensor:
        """`fill_value` everywhere, by default in this tensor's dtype."""
        return f.full(size, fill_value, dtype=dtype or self.dtype)

    def copy_(self, src: Tensor, non_blocking: bool = False) -> Tensor:
        """Writes `src`, broadcast and converted, into this tensor. Later reads wait if need be."""
        return overwrite(self, Tensor(src, self.dtype))

    def fill_(self, value: Operand) -> Tensor:
        """Writes `value` everywhere."""
        return overwrite(self, Tensor(value, self.dtype))

    def zero_(self) -> Tensor:
        """Writes zero everywhere."""
        return overwrite(self, 0)

    def uniform_(self, from_: float = 0, to: float = 1) -> Tensor:
        """Writes numbers spread evenly over `[from_, to)`."""
        return overwrite(self, f.uniform(self.shape, from_, to, dtype=self.dtype))

    def normal_(self, mean: float = 0, std: float = 1) -> Tensor:
        """Writes normally distributed numbers."""
        return overwrite(self, f.randn(self.shape, dtype=self.dtype) * std + mean)


def _converted_to(
    x: Tensor, dtype: DType | Tensor = None, non_blocking: bool = False, copy: bool = False
) -> Tensor:
    result = Tensor(x, dtype.dtype if isinstance(dtype, Tensor) else dtype)
    return fn.copy(result) if copy else result


def _flattened(x: Tensor, start_dim: int = 0, end_dim: int = -1, order: str = "C") -> Tensor:
    return f.flatten(x, order, start_dim=start_dim, end_dim=end_dim)


def _slice_at(x: Tensor, dim: int, index: int) -> Tensor:
    return x[along(from_start("select", dim, x.ndim), index)]


def _added_along(x: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return fn.scatter_add(x, dim, index, src)


def _added_slices(
    x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1
) -> Tensor:
    return f.index_add(x, index, source * alpha, dim)


attach(Overloads)
