"""How NumPy's arguments become tensors, and how results reach its `out`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ... import _core, _functions
from ..._api.creation import asarray, from_numpy
from ..._api.tensor import Tensor
from ..._foundation.base import AnyTensor
from ..._foundation.errors import AutogradError

F = TypeVar("F", bound=Callable[..., Any])

FUNCTIONS: dict[str, Callable[..., Any]] = {}


def implements(*names: str) -> Callable[[F], F]:
    """Registers a function under NumPy's names. Its parameters must be NumPy's, in their order."""

    def register(function: F) -> F:
        FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


class UnsupportedError(TypeError):
    """An argument that only NumPy's own code can honour."""


def require(**conditions: bool) -> None:
    """Leaves the call to NumPy unless each named argument's condition holds."""
    for name, holds in conditions.items():
        if not holds:
            raise UnsupportedError(name)


def is_foreign(value: Any) -> bool:
    """Whether `value` has rules of its own, as a masked array or a dialect's tensor does."""
    if isinstance(value, Tensor | np.generic) or type(value) in (np.ndarray, np.memmap):
        return False
    return isinstance(value, AnyTensor) or hasattr(type(value), "__array_ufunc__")


def is_weak(value: Any) -> bool:
    """Whether `value` is a Python number, which adapts to the dtype that it meets."""
    return type(value) in (int, float, complex)


def tensor(value: Any, beside: Tensor | None = None) -> Tensor:
    """`value` with the dtype that NumPy would give it. Host data joins `beside` on its device."""
    if isinstance(value, Tensor):
        return value
    if is_foreign(value):
        raise TypeError(f"NumPy cannot mix a {type(value).__name__} with ndloom tensors")
    if isinstance(value, list | tuple) and any(isinstance(item, Tensor) for item in value):
        return _functions.stack(promoted(*tensors(*value)))
    return asarray(np.asarray(value), device=None if beside is None else beside.device)


def tensors(*values: Any) -> list[Tensor]:
    """`tensor` of each value, beside the first that is one already."""
    first = next((value for value in values if isinstance(value, Tensor)), None)
    return [tensor(value, first) for value in values]


def cast(x: Tensor, dtype: Any) -> Tensor:
    """`x` in a NumPy dtype, or as it is for None."""
    return x if dtype is None else x.astype(np.dtype(dtype), copy=False)


def kind(x: Tensor) -> str:
    """NumPy's letter for the kind of the dtype."""
    return str(x.dtype.kind)


def inexact(x: Tensor) -> Tensor:
    """`x`, in float64 if it holds integers or bools."""
    return x if kind(x) in "fc" else cast(x, np.float64)


def contracted(product: Callable[..., Tensor], *factors: Tensor, **options: Any) -> Tensor:
    """A sum of products in the factors' dtype. For bools, that asks whether any is true."""
    dtype = factors[0].dtype
    if dtype.kind == "b":
        return product(*(cast(x, np.int64) for x in factors), **options) != 0
    result = product(*factors, **options)
    return result.astype(dtype, copy=False) if dtype.kind in "iu" else result


def promoted(*values: Any, dtype: Any = None, casting: Any = "same_kind") -> list[Tensor]:
    """The values as tensors of `dtype`, by default the one in which NumPy has them meet."""
    found = [
        value if is_weak(value) else x for value, x in zip(values, tensors(*values), strict=True)
    ]
    strong = [x for x in found if isinstance(x, Tensor)]
    if dtype is None:
        if len(strong) == len(found) and len({x.dtype for x in strong}) == 1:
            return strong
        dtype = np.result_type(*(x.dtype.dtype if isinstance(x, Tensor) else x for x in found))
    for x in strong:
        check_cast(x, dtype, casting)
    adapted = tensors(*(np.asarray(x, dtype) if is_weak(x) else x for x in found))
    return [cast(x, dtype) for x in adapted]


def check_cast(x: Tensor, dtype: Any, casting: Any) -> None:
    """Raises unless NumPy's rule `casting` lets `x` become `dtype`."""
    if x.dtype != dtype and not np.can_cast(x.dtype.dtype, dtype, casting):
        raise TypeError(f"cannot cast {x.dtype} to {np.dtype(dtype)} by the rule {casting!r}")


def mask(where: Any, beside: Tensor) -> Tensor:
    """A `where` argument as a tensor of bools."""
    is_array = isinstance(where, Tensor | np.ndarray)
    chosen = tensor(where if is_array else np.asarray(where, bool), beside)
    check_cast(chosen, bool, "safe")
    return chosen


def axes_of(x: Tensor, axis: Any) -> tuple[int, ...]:
    """The axes that `axis` names, counted from the front."""
    if axis is None:
        return tuple(range(x.ndim))
    named = tuple(axis) if isinstance(axis, tuple | list) else (axis,)
    for each in named:
        if not -x.ndim <= each < x.ndim:
            raise np.exceptions.AxisError(each, x.ndim)
    axes = tuple(each % x.ndim for each in named)
    if len(set(axes)) < len(axes):
        raise ValueError(f"axis {axis} names an axis twice")
    return axes


def reversed_axes(x: Tensor) -> Tensor:
    """NumPy's `T`, for any rank."""
    return _functions.permute_dims(x, tuple(reversed(range(x.ndim))))


def arranged(x: Tensor, order: str | None) -> Tensor:
    """`x` laid out in `order`. 'K' leaves the layout to us."""
    require(order=order in (None, "K", "C", "F"))
    if order == "F":
        return reversed_axes(reversed_axes(x).contiguous())
    return x.contiguous() if order == "C" else x


def single(out: Any) -> Any:
    """The one destination, which ufuncs wrap in a tuple."""
    return out[0] if isinstance(out, tuple) else out


def deliver(result: Tensor, out: Any, casting: str = "same_kind", where: Any = True) -> Any:
    """Writes `result` into a tensor or NumPy array and returns that, or without one `result`."""
    out = single(out)
    if out is None:
        return result
    if is_foreign(out) or not isinstance(out, Tensor | np.ndarray):
        raise TypeError(f"out must be an ndloom tensor or a NumPy array, not {type(out).__name__}")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, and the result {result.shape}")
    check_cast(result, out.dtype, casting)
    target = out
    if isinstance(out, np.ndarray):
        if result.requires_grad and _core.is_grad_enabled():
            raise AutogradError("a NumPy array cannot hold a gradient: detach() the tensor first")
        target, result = from_numpy(out), result.to("cpu")
    result = result.astype(target.dtype, copy=False)
    if where is not True:
        result = _functions.where(mask(where, result).to(result.device), result, tensor(target))
    target[...] = result
    return out
