"""Operators that reduce over axes. A result keeps its input's dtype, and has at least one axis."""

from collections.abc import Callable, Sequence
from typing import Any

from ... import _core, _functions, _parts
from ..._foundation.shortcut import Plain, shortcut
from ..base import MXNetError
from ._operator import (
    Axes,
    also_method,
    as_tuple,
    axis_of,
    beside,
    cast_to,
    filled_like,
    is_float,
    named,
    operator,
    require_choice,
    require_count,
    with_backward,
)
from .ndarray import NDArray, scalar_type

__all__ = [
    "all_finite", "argmax", "argmax_channel", "argmin", "cumsum", "histogram", "max", "max_axis",
    "mean", "min", "min_axis", "moments", "multi_all_finite", "multi_sum_sq", "nanprod", "nansum",
    "norm", "prod", "sum", "sum_axis",
]  # fmt: skip

_Operator = Callable[..., NDArray]


def _reduction(name: str, formula: _Operator, summary: str) -> _Operator:
    @named(name, f"{summary} over `axis`, or with `exclude` over the others; by default over all.")
    def function(
        data: NDArray, axis: Axes = None, keepdims: bool = False, exclude: bool = False
    ) -> NDArray:
        axes = [axis_of(data, each, name) for each in as_tuple(axis)] or None
        if axes and exclude:
            axes = [each for each in range(data.ndim) if each not in axes]
        result = formula(data, axes, keepdims=bool(keepdims))
        return data.copy() if result is data else cast_to(result, data.dtype)

    return operator(function)


def _direct(native: _Operator, complete: _Operator) -> _Operator:
    return shortcut(native, Plain.FLOATS, Plain.AXES, axis="axis", keepdims="keepdims")(complete)


def _mean(data: NDArray, axes: Axes, keepdims: bool) -> NDArray:
    if is_float(data):
        return _functions.mean(data, axes, keepdims=keepdims)
    whole = cast_to(data, "uint8") if data.dtype is scalar_type("bool") else data
    # No integer stands for the mean of nothing, so that is zero, like the sum.
    native: _Operator = _parts.truncated_mean if data.size else _functions.sum
    return native(whole, axes, keepdims=keepdims)


def _extreme(native: _Operator) -> _Operator:
    """A maximum or minimum that gives the whole gradient to each element that ties."""

    def formula(data: NDArray, axes: Axes, keepdims: bool) -> NDArray:
        if not (data.requires_grad and _core.is_scoped_recording()):
            return native(data, axes, keepdims=keepdims)

        def rule(g: NDArray, values: NDArray) -> list[NDArray]:
            extremes = native(_core.detach(values), axes, keepdims=True)
            return [_functions.where(values == extremes, _functions.reshape(g, extremes.shape), 0)]

        result = native(_core.detach(data), axes, keepdims=keepdims)
        return with_backward(native.__name__, [data], result, [data], rule)

    return formula


sum = sum_axis = also_method(_direct(_functions.sum, _reduction("sum", _functions.sum, "The sum")))
mean = also_method(_direct(_functions.mean, _reduction("mean", _mean, "The mean")))
prod = also_method(_direct(_functions.prod, _reduction("prod", _functions.prod, "The product")))
nansum = also_method(_reduction("nansum", _functions.nansum, "The sum of all but NaN"))
nanprod = also_method(_reduction("nanprod", _functions.nanprod, "The product of all but NaN"))
max = max_axis = also_method(_reduction("max", _extreme(_functions.max), "The largest element"))
min = min_axis = also_method(_reduction("min", _extreme(_functions.min), "The smallest element"))


def _position(name: str, native: _Operator, extreme: str) -> _Operator:
    summary = f"The position of the first {extreme} along `axis`, or among all elements."

    @named(name, f"{summary} It has the dtype of `data`.")
    def function(data: NDArray, axis: int | None = None, keepdims: bool = False) -> NDArray:
        chosen = None if axis is None else axis_of(data, axis, name)
        return cast_to(native(data, chosen, keepdims=bool(keepdims)), data.dtype)

    return also_method(operator(function))


argmax = _position("argmax", _functions.argmax, "maximum")
argmin = _position("argmin", _functions.argmin, "minimum")


@also_method
@operator
def argmax_channel(data: NDArray) -> NDArray:
    """`argmax` along axis 1."""
    return argmax(data, 1)


@also_method
@shortcut(_functions.norm, Plain.FLOATS, axis="axis", keepdims="keepdims")
@operator
def norm(
    data: NDArray, ord: int = 2, axis: Axes = None, out_dtype: Any = None, keepdims: bool = False
) -> NDArray:
    """The L1 or L2 norm of the elements along `axis`, or of all of them."""
    require_choice(ord, (1, 2), "norm", "ord")
    dtype = data.dtype if out_dtype is None else scalar_type(out_dtype)
    source = data if is_float(data) and dtype is data.dtype else cast_to(data, "float64")
    result = _functions.norm(source, as_tuple(axis) or None, ord=ord, keepdims=bool(keepdims))
    return cast_to(result, dtype)


@operator
def moments(data: NDArray, axes: Axes = None, keepdims: bool = False) -> list[NDArray]:
    """The mean and the variance, which divides by n, over `axes`; by default over all."""
    chosen = as_tuple(axes) or None
    source = data if is_float(data) else cast_to(data, "float64")
    statistics = (_functions.mean, _functions.var)
    return [cast_to(f(source, chosen, keepdims=bool(keepdims)), data.dtype) for f in statistics]


@operator
def cumsum(a: NDArray, axis: int | None = None, dtype: Any = None) -> NDArray:
    """The running sum along `axis`, or through all elements; by default in the dtype of `a`."""
    source = _functions.reshape(a, -1) if axis is None else a
    chosen = a.dtype if dtype is None else scalar_type(dtype)
    return _functions.cumulative_sum(source, axis or 0, dtype=chosen)


def histogram(
    a: NDArray, bins: int | NDArray = 10, range: Sequence[float] | None = None
) -> Sequence[NDArray]:
    """The counts in `bins` equal bins over `range`, or between given edges, and those edges.

    The counts are int64. With neither edges nor a range, the bins span the data and both results
    are float32.
    """
    if isinstance(bins, NDArray):
        return [_parts.histogram_with_edges(a, bins, None, False), bins.copy()]
    if not hasattr(bins, "__index__"):
        raise ValueError(f"histogram: bins must be an integer or an NDArray, not {bins!r}")
    if range is None:
        both = _parts.histogram(a, bins, None, None, None, False)
        return tuple(cast_to(each, "float32") for each in both)
    counts, edges = _parts.histogram(a, bins, range[0], range[1], None, False)
    return [counts, cast_to(edges, a.dtype)]


def _all_finite(arrays: Sequence[NDArray], init_output: bool, out: NDArray | None) -> NDArray:
    if not init_output and out is None:
        raise MXNetError("all_finite: init_output=False needs an out to combine the result with")
    flag = filled_like(arrays[0], 1, (1,), "float32") if init_output or out is None else out
    for array in arrays:
        flag = flag * cast_to(_functions.all(_functions.isfinite(array)), "float32")
    result: NDArray = beside(arrays[0], flag) if out is None else flag.copyto(out)
    return result


def all_finite(
    data: NDArray, init_output: bool = True, out: NDArray | None = None, name: str | None = None
) -> NDArray:
    """`[1.]` if no element is infinite or NaN, else `[0.]`.

    Without `init_output`, a zero in `out` stays. `name` has no meaning for arrays.
    """
    return _all_finite([data], init_output, out)


def multi_all_finite(
    *data: NDArray,
    num_arrays: int = 1,
    init_output: bool = True,
    out: NDArray | None = None,
    name: str | None = None,
) -> NDArray:
    """`all_finite` for `num_arrays` arrays together."""
    require_count(data, num_arrays, "multi_all_finite")
    return _all_finite(data, init_output, out)


@operator
def multi_sum_sq(*data: NDArray, num_arrays: int) -> NDArray:
    """The sum of the squares of each array, as one float32 vector."""
    require_count(data, num_arrays, "multi_sum_sq")
    squares = [_functions.square(cast_to(array, "float32")) for array in data]
    return _functions.concat([_functions.sum(each) for each in squares])
