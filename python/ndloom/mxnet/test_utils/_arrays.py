"""Helpers for tests: comparisons, and random arrays and shapes from NumPy's generator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ... import _functions
from .. import ndarray as nd
from ..base import MXNetError
from ..context import Context, current_context, num_gpus
from ..ndarray.ndarray import NDArray

__all__ = [
    "almost_equal", "assert_allclose", "assert_almost_equal", "assert_almost_equal_ignore_nan",
    "assert_almost_equal_with_err", "assert_exception", "assign_each", "assign_each2",
    "collapse_sum_like", "compare_ndarray_tuple", "create_2d_tensor", "create_vector",
    "default_atols", "default_context", "default_dtype", "default_numeric_eps", "default_rtols",
    "effective_dtype", "get_atol", "get_etol", "get_rtol", "get_tolerance", "get_tols", "list_gpus",
    "np_reduce", "rand_coord_2d", "rand_ndarray", "rand_shape_2d", "rand_shape_3d", "rand_shape_nd",
    "random_arrays", "random_sample", "random_uniform_arrays", "same", "same_array",
    "set_default_context",
]  # fmt: skip

_Tolerance = float | dict[Any, float] | None
_FLOATS = ("float16", "float32", "float64")
_EXACT = ("bool", "int8", "uint8", "int32", "uint32", "int64", "uint64")


def default_context() -> Context:
    """The current context."""
    return current_context()


def set_default_context(ctx: Context) -> None:
    """Makes `ctx` this thread's current context."""
    Context.default_ctx = ctx


def default_dtype() -> Any:
    """float32."""
    return numpy.float32


def list_gpus() -> range:
    """The ids of the GPUs."""
    return range(num_gpus())


def _by_dtype(floats: Sequence[float], exact: Sequence[str] = _EXACT) -> dict[Any, float]:
    named = {**dict(zip(_FLOATS, floats, strict=True)), **dict.fromkeys(exact, 0)}
    return {numpy.dtype(name): value for name, value in named.items()}


def default_rtols() -> dict[Any, float]:
    """The relative tolerance of each dtype."""
    return _by_dtype((1e-2, 1e-4, 1e-5))


def default_atols() -> dict[Any, float]:
    """The absolute tolerance of each dtype."""
    return _by_dtype((1e-1, 1e-3, 1e-20))


def default_numeric_eps() -> dict[Any, float]:
    """A step for finite differences in each float dtype."""
    return _by_dtype((2**-6, 2**-9, 2**-14), ())


def effective_dtype(dat: Any) -> Any:
    """The dtype whose precision `dat` was computed with, which is its own on every device."""
    return numpy.dtype(dat.dtype)


def get_tolerance(dat: Any, tol: _Tolerance, default_tol: dict[Any, float]) -> float:
    """`tol` if it is a number; else its entry for the dtype of `dat`, or that of `default_tol`."""
    if tol is not None and not isinstance(tol, dict):
        return tol
    return {**default_tol, **(tol or {})}[effective_dtype(dat)]


def get_tols(x: Any, y: Any, rtol: _Tolerance, atol: _Tolerance) -> tuple[float, float]:
    """The relative and absolute tolerances for comparing `x` with `y`: the looser of theirs."""
    both = [side if hasattr(side, "dtype") else numpy.asarray(side) for side in (x, y)]
    return (
        max(get_tolerance(side, rtol, default_rtols()) for side in both),
        max(get_tolerance(side, atol, default_atols()) for side in both),
    )


def get_rtol(rtol: float | None = None, dtype: Any = numpy.float64) -> float:
    """`rtol`, or the default for `dtype`."""
    return default_rtols()[numpy.dtype(dtype)] if rtol is None else rtol


def get_atol(atol: float | None = None, dtype: Any = numpy.float64) -> float:
    """`atol`, or the default for `dtype`."""
    return default_atols()[numpy.dtype(dtype)] if atol is None else atol


def get_etol(etol: float | None = None) -> float:
    """`etol`, or zero: the fraction of elements that may differ."""
    return 0 if etol is None else etol


def _host(array: Any) -> Any:
    return array.asnumpy() if isinstance(array, NDArray) else numpy.asarray(array)


def _require_same_shape(a: Any, b: Any) -> None:
    if a.shape != b.shape:
        raise AssertionError(f"the shapes {a.shape} and {b.shape} differ")


def same(a: Any, b: Any) -> bool:
    """Whether the shapes and all the elements are equal."""
    return bool(numpy.array_equal(_host(a), _host(b)))


def same_array(array1: NDArray, array2: NDArray) -> bool:
    """Whether the two are one array in memory, found by changing the first for a moment."""
    original = array1.copy()
    if not same(original, array2):
        return False
    array1[:] = original == 0
    shared = same(array1, array2)
    array1[:] = original
    return shared


def almost_equal(
    a: Any,
    b: Any,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> bool:
    """Whether `|a - b| <= atol + rtol * |b|` everywhere. The defaults are those of float64."""
    a, b = _host(a), _host(b)
    if not use_broadcast:
        _require_same_shape(a, b)
    return bool(numpy.allclose(a, b, get_rtol(rtol), get_atol(atol), equal_nan))


def assert_almost_equal_with_err(
    a: Any,
    b: Any,
    rtol: _Tolerance = None,
    atol: _Tolerance = None,
    etol: float | None = None,
    names: Sequence[str] = ("a", "b"),
    equal_nan: bool = False,
    mismatches: Sequence[int] = (10, 10),
) -> None:
    """`assert_almost_equal`, but a fraction `etol` of the elements may differ."""
    a, b = numpy.broadcast_arrays(_host(a), _host(b))
    relative, absolute = get_tols(a, b, rtol, atol)
    places = numpy.argwhere(~numpy.isclose(a, b, relative, absolute, equal_nan))
    if len(places) <= get_etol(etol) * a.size:
        return
    lines = [f"{len(places)} of {a.size} elements differ beyond rtol={relative}, atol={absolute}"]
    for place in map(tuple, places[: mismatches[0]].tolist()):
        lines.append(f"  at {place}: {names[0]}={a[place]}, {names[1]}={b[place]}")
    raise AssertionError("\n".join(lines))


def assert_almost_equal(
    a: Any,
    b: Any,
    rtol: _Tolerance = None,
    atol: _Tolerance = None,
    names: Sequence[str] = ("a", "b"),
    equal_nan: bool = False,
    use_broadcast: bool = True,
    mismatches: Sequence[int] = (10, 10),
) -> None:
    """Raises AssertionError unless the arrays agree within the tolerances of their dtypes.

    The message counts every element that differs, and lists the first `mismatches[0]`.
    """
    if not use_broadcast:
        _require_same_shape(_host(a), _host(b))
    assert_almost_equal_with_err(a, b, rtol, atol, 0, names, equal_nan, mismatches)


def assert_allclose(
    a: Any, b: Any, rtol: float = 1e-7, atol: float = 0, equal_nan: bool = True
) -> None:
    """`assert_almost_equal` with the defaults of NumPy's `assert_allclose`."""
    assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan)


def assert_almost_equal_ignore_nan(
    a: Any,
    b: Any,
    rtol: _Tolerance = None,
    atol: _Tolerance = None,
    names: Sequence[str] = ("a", "b"),
) -> None:
    """`assert_almost_equal` for the places where neither array is NaN."""
    a, b = _host(a), _host(b)
    skipped = numpy.isnan(a) | numpy.isnan(b)
    assert_almost_equal(numpy.where(skipped, 0, a), numpy.where(skipped, 0, b), rtol, atol, names)


def compare_ndarray_tuple(
    t1: Any, t2: Any, rtol: _Tolerance = None, atol: _Tolerance = None
) -> None:
    """`assert_almost_equal` on the matching arrays of two nested tuples. None matches anything."""
    if t1 is None or t2 is None:
        return
    if not isinstance(t1, tuple):
        assert_almost_equal(t1, t2, rtol, atol)
        return
    for first, second in zip(t1, t2, strict=False):
        compare_ndarray_tuple(first, second, rtol, atol)


def assert_exception(
    f: Callable[..., Any], exception_type: type[BaseException], *args: Any, **kwargs: Any
) -> None:
    """Raises AssertionError unless `f(*args, **kwargs)` raises `exception_type`."""
    try:
        f(*args, **kwargs)
    except exception_type:
        return
    raise AssertionError(f"{exception_type.__name__} was not raised")


def np_reduce(dat: Any, axis: Any, keepdims: bool, numpy_reduce_func: Callable[..., Any]) -> Any:
    """Reduces a NumPy array one axis at a time, with a function that takes `axis`."""
    axes = range(dat.ndim) if axis is None else numpy.atleast_1d(axis) % dat.ndim
    for each in sorted(axes, reverse=True):
        dat = numpy_reduce_func(dat, axis=each)
        dat = numpy.expand_dims(dat, each) if keepdims else dat
    return dat


def collapse_sum_like(a: Any, shape: Sequence[int]) -> Any:
    """Sums a NumPy array over the axes along which `shape` would be broadcast to it."""
    aligned = (1,) * (a.ndim - len(shape)) + tuple(shape)
    axes = tuple(axis for axis, length in enumerate(aligned) if length != a.shape[axis])
    return a.sum(axes).reshape(shape)


def assign_each(the_input: Any, function: Callable[[Any], Any] | None) -> Any:
    """A float64 NumPy array of `function` of each element; with None, a copy."""
    return numpy.vectorize(function, [float])(the_input) if function else numpy.array(the_input)


def assign_each2(input1: Any, input2: Any, function: Callable[[Any, Any], Any] | None) -> Any:
    """`assign_each` for a function of two arrays of one shape; with None, a copy of the first."""
    if function is None:
        return numpy.array(input1)
    _require_same_shape(input1, input2)
    return numpy.vectorize(function, [float])(input1, input2)


def random_arrays(*shapes: Sequence[int]) -> Any:
    """Standard normal float32 NumPy arrays: one for one shape, else a list."""
    arrays = [numpy.array(numpy.random.randn(*shape), numpy.float32) for shape in shapes]
    return arrays[0] if len(arrays) == 1 else arrays


def random_uniform_arrays(
    *shapes: Sequence[int], low: float = 0.0, high: float = 1.0, dtype: Any = numpy.float32
) -> list[Any]:
    """A list of NumPy arrays spread evenly between `low` and `high`."""
    return [numpy.random.uniform(low, high, shape).astype(dtype) for shape in shapes]


def random_sample(population: Sequence[Any], k: int) -> list[Any]:
    """`k` different members of `population`, in a random order."""
    if not 0 <= k <= len(population):
        raise AssertionError(f"cannot choose {k} of {len(population)}")
    shuffled = list(population)
    numpy.random.shuffle(shuffled)
    return shuffled[:k]


def rand_ndarray(
    shape: Sequence[int],
    stype: str = "default",
    density: float | None = None,
    dtype: Any = None,
    modifier_func: Callable[[Any], Any] | None = None,
    shuffle_csr_indices: bool = False,
    distribution: str | None = None,
    ctx: Context | None = None,
) -> NDArray:
    """A standard normal NDArray.

    `density`, `modifier_func`, `shuffle_csr_indices` and `distribution` describe sparse arrays, and
    as in MXNet have no bearing on a dense one.
    """
    if stype != "default":
        raise MXNetError(f"rand_ndarray: only dense arrays are supported, not {stype!r}")
    return nd.array(random_arrays(shape), ctx, dtype)


def rand_shape_nd(num_dim: int, dim: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    """A shape of `num_dim` random lengths up to `dim`."""
    return tuple(numpy.random.randint(0 if allow_zero_size else 1, dim + 1, num_dim).tolist())


def rand_shape_2d(dim0: int = 10, dim1: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    """Two random lengths, each up to its limit."""
    return rand_shape_nd(1, dim0, allow_zero_size) + rand_shape_nd(1, dim1, allow_zero_size)


def rand_shape_3d(
    dim0: int = 10, dim1: int = 10, dim2: int = 10, allow_zero_size: bool = False
) -> tuple[int, ...]:
    """Three random lengths, each up to its limit."""
    return rand_shape_2d(dim0, dim1, allow_zero_size) + rand_shape_nd(1, dim2, allow_zero_size)


def rand_coord_2d(x_low: int, x_high: int, y_low: int, y_high: int) -> tuple[int, int]:
    """A random point in a rectangle, whose upper bounds are left out."""
    return numpy.random.randint(x_low, x_high), numpy.random.randint(y_low, y_high)


def create_vector(size: int, dtype: Any = numpy.int64) -> NDArray:
    """The numbers below `size`."""
    return nd.arange(size, dtype=dtype)


def create_2d_tensor(rows: int, columns: int, dtype: Any = numpy.int64) -> NDArray:
    """A matrix in which each element is the number of its row."""
    return _functions.reshape(nd.arange(rows, repeat=columns, dtype=dtype), (rows, columns))
