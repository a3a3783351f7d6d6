"""What all operators share: `out` and `name`, checks of their arguments, and custom gradients."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from ... import _core, _functions, _parts
from ..._dialect.annotations import require_evaluated
from ..base import MXNetError
from .ndarray import NDArray

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])
Axes = int | Sequence[int] | None

_ARRAY_TYPES = (NDArray, NDArray | None)
_MODULE = f"{__package__}.op"


def _as_setting(value: Any, inputs: Sequence[Any]) -> Any:
    """An array of one element may stand for a number, unless that would lose a gradient."""
    if not isinstance(value, NDArray) or value.size != 1 or any(value is x for x in inputs):
        return value
    return value if value.requires_grad and _core.is_scoped_recording() else _core.item(value)


def operator(function: Callable[..., Result]) -> Callable[..., Result]:
    """Makes a function that returns a new array, or a list of them, into an MXNet operator.

    Parameters annotated `NDArray` are checked. The results are row-major, have the context of the
    first array, go into `out` if that is given, and stay in the graph even where their gradient is
    zero. `name` labels the nodes of symbolic programs, and means nothing for arrays.
    """
    title = function.__name__
    parameters = list(inspect.signature(function).parameters.values())
    is_variadic = parameters[0].kind is inspect.Parameter.VAR_POSITIONAL
    count = len(parameters)
    require_evaluated(function)
    inputs = [
        (position, each.name, each.default is None)
        for position, each in enumerate(parameters)
        if each.annotation in _ARRAY_TYPES
    ]

    def arrays_among(args: Sequence[Any], kwargs: dict[str, Any]) -> Sequence[Any]:
        if is_variadic:
            if not args:
                raise MXNetError(f"{title}: there must be at least one array")
            return args
        arrays = []
        for position, key, is_optional in inputs:
            value = args[position] if position < len(args) else kwargs.get(key)
            if value is not None:
                arrays.append(value)
            elif not is_optional:
                raise MXNetError(f"{title}: the array {key!r} is missing")
        return arrays

    @functools.wraps(function)
    def invoke(*args: Any, out: Any = None, name: str | None = None, **kwargs: Any) -> Any:
        if not is_variadic and count < len(args) <= count + 2:
            args, out = args[:count], args[count]
        arrays = arrays_among(args, kwargs)
        for array in arrays:
            if not isinstance(array, NDArray):
                raise AssertionError(f"{title}: expected an NDArray, not {type(array).__name__}")
            if array is not arrays[0]:
                _require_same_device(arrays[0], array, title)
        try:
            result = function(*args, **kwargs)
        except TypeError as error:
            numbers = {key: _as_setting(each, arrays) for key, each in kwargs.items()}
            leading = [_as_setting(each, arrays) for each in args]
            before, after = (*args, *kwargs.values()), (*leading, *numbers.values())
            if all(old is new for old, new in zip(before, after, strict=True)):
                raise MXNetError(f"{title}: {error}") from error
            return invoke(*leading, out=out, **numbers)
        if isinstance(result, NDArray):
            return deliver(_finish(result, arrays, title), out, title)
        results: Any = result
        return deliver([_finish(each, arrays, title) for each in results], out, title)

    kind = inspect.Parameter.KEYWORD_ONLY if is_variadic else parameters[-1].kind
    parameters += [inspect.Parameter(key, kind, default=None) for key in ("out", "name")]
    parameters.sort(key=lambda each: each.kind)
    invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    invoke.__module__ = _MODULE
    invoke.inputs = [key for _, key, _ in inputs]  # type: ignore[attr-defined]
    return invoke


def named(name: str, summary: str) -> Callable[[Function], Function]:
    """Gives its name and docstring to a function that a factory makes."""

    def rename(function: Function) -> Function:
        function.__name__ = function.__qualname__ = name
        function.__doc__ = summary
        return function

    return rename


def also_method(function: Function) -> Function:
    """Makes an operator a method of NDArray too."""
    setattr(NDArray, function.__name__, function)
    return function


def _require_same_device(first: NDArray, other: NDArray, title: str) -> None:
    if first.device is not other.device and first.device != other.device:
        raise MXNetError(
            f"{title}: the operands are on different devices, {first.context} and {other.context}"
        )


def _finish(result: NDArray, inputs: Sequence[NDArray], title: str) -> NDArray:
    if not _core.is_contiguous(result):
        result = _functions.copy(result)
    beside(inputs[0], result)
    if result.requires_grad or not _core.is_scoped_recording():
        return result
    # A variable that the result does not vary with must still have its gradient overwritten.
    tracked = [array for array in inputs if array.requires_grad]

    def rule(_: NDArray, *saved: NDArray) -> list[NDArray]:
        if not all(map(is_float, saved)):
            raise MXNetError(f"{title}: integers have no gradient here; cast them to floats")
        return [filled_like(x, 0) for x in saved]

    return with_backward(title, tracked, result, tracked, rule)


def deliver(result: Any, out: Any, title: str) -> Any:
    """Writes an array, or a list of them, into `out` if that is given, and returns it."""
    if out is None:
        return result
    results = result if isinstance(result, list) else [result]
    targets = out if isinstance(out, list | tuple) else [out]
    if len(results) != len(targets):
        raise MXNetError(f"{title}: out has {len(targets)} arrays for {len(results)} results")
    for value, target in zip(results, targets, strict=True):
        if not isinstance(target, NDArray):
            raise TypeError(f"{title}: out must be an NDArray, not {type(target).__name__}")
        if (target.shape, target.dtype, target.device) != (value.shape, value.dtype, value.device):
            raise MXNetError(f"{title}: out is {describe(target)}, the result {describe(value)}")
    for value, target in zip(results, targets, strict=True):
        target[...] = value
    return out


def describe(array: NDArray) -> str:
    """The dtype, shape and context of an array, for a message."""
    return f"{_core.native_dtype(array)} {array.shape} on {array.context}"


def with_backward(
    title: str,
    inputs: Sequence[NDArray],
    result: NDArray,
    saved: Sequence[NDArray],
    rule: Callable[..., Sequence[NDArray]],
) -> NDArray:
    """`result`, whose gradient `g` gives those of `inputs` as `rule(g, *saved)`."""
    if not inputs or not _core.is_scoped_recording():
        return result
    return _core.with_gradient(
        title, inputs, [result], saved, lambda kept, gradients: [*rule(gradients[0], *kept)]
    )[0]


def beside(array: NDArray, new: NDArray) -> NDArray:
    """Puts a new array that is on the device of `array` in its context too."""
    _core.relabel(new, _core.label(array))
    return new


def filled_like(
    array: NDArray, value: float, shape: Sequence[int] | None = None, dtype: Any = None
) -> NDArray:
    """A constant on the device of `array`, by default with its shape and dtype."""
    shape = array.shape if shape is None else shape
    return _parts.full(NDArray, shape, value, dtype or array.dtype, array.device)


def integers(array: NDArray, values: Sequence[int]) -> NDArray:
    """An int64 vector on the device of `array`."""
    return _core.asarray(NDArray, values, "int64", array.device, True)


def counting(array: NDArray, count: int, dtype: Any = "int64") -> NDArray:
    """The numbers below `count`, on the device of `array`."""
    return _parts.arange(NDArray, 0, count, 1, dtype, array.device)


def cast_to(array: NDArray, dtype: Any) -> NDArray:
    """`array` in `dtype`; a copy only if it has another."""
    return _functions.astype(array, dtype, copy=False)


def along(vector: NDArray, axis: int, ndim: int) -> NDArray:
    """A view of `vector` that broadcasts along the other axes of an array with `ndim` of them."""
    return _functions.reshape(vector, (vector.size,) + (1,) * (ndim - 1 - axis))


def is_float(array: NDArray) -> bool:
    """Whether the dtype is a floating-point one."""
    return "float" in _core.native_dtype(array).name


def require_float(array: NDArray, title: str) -> None:
    """Refuses integers and bools."""
    if not is_float(array):
        raise MXNetError(f"{title}: only floats are supported, not {_core.native_dtype(array)}")


def require_shape(array: NDArray, shape: Sequence[int], title: str, role: str) -> None:
    """Refuses an input of any other shape."""
    if array.shape != tuple(shape):
        raise MXNetError(f"{title}: {role} must have shape {tuple(shape)}, not {array.shape}")


def require_rank(array: NDArray, least: int, title: str) -> None:
    """Refuses an input with fewer than `least` axes."""
    if array.ndim < least:
        raise MXNetError(f"{title}: expected at least {least} axes, not shape {array.shape}")


def require_choice(value: Any, choices: Collection[Any], title: str, role: str) -> None:
    """Refuses a parameter that is none of `choices`."""
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise MXNetError(f"{title}: {role} must be one of {listed}, not {value!r}")


def require_count(arrays: Sequence[NDArray], count: int | None, title: str) -> None:
    """Checks the parameter through which a variadic operator may be told its number of inputs."""
    if count not in (None, len(arrays)):
        raise MXNetError(f"{title}: expected {count} arrays, not {len(arrays)}")


def as_tuple(value: Any) -> tuple[Any, ...]:
    """A parameter that may be None, one number or a sequence, as a tuple."""
    if isinstance(value, Sequence):
        return tuple(value)
    return () if value is None else (value,)


def axis_of(array: NDArray, axis: int, title: str) -> int:
    """`axis` counted from the front."""
    if not -array.ndim <= axis < array.ndim:
        raise MXNetError(f"{title}: axis {axis} is out of range for shape {array.shape}")
    return range(array.ndim)[axis]
