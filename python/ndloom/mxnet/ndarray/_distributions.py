"""The distributions behind every spelling of the samplers, and the ways to draw from them."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ... import _core, _functions, _parts
from .._placement import device_of, labelled, resolve
from .._streams import stream_of
from ..base import MXNetError, numeric_types
from ..context import Context
from ._operator import as_tuple, beside, cast_to, deliver, require_choice, require_shape
from .ndarray import NDArray, scalar_type

FLOATS = tuple(map(scalar_type, ("float32", "float64", "float16")))


@dataclass(frozen=True)
class Distribution:
    """A family of distributions."""

    name: str
    # A sampler of the core. Its parameters are numbers, or arrays that broadcast.
    draw: Callable[..., NDArray]
    # Takes the parameters as numbers or as arrays, and gives each condition that they must meet.
    conditions: Callable[..., Sequence[Any]]
    domain: str
    # A faster way for parameters that are numbers.
    native: Callable[..., NDArray] | None = None


def _for_each_rate(sampler: Callable[..., NDArray]) -> Callable[..., NDArray]:
    def draw(cls: type, shape: Any, rate: Any, dtype: Any, device: Any, stream: Any) -> NDArray:
        rates = _core.asarray(NDArray, rate, _working_dtype(dtype), device, None)
        return sampler(cls, _functions.broadcast_to(rates, shape), stream)

    return draw


UNIFORM = Distribution(
    "uniform", _parts.uniform_between, lambda a, b: [a <= b], "low <= high", _parts.uniform
)
NORMAL = Distribution(
    "normal", _parts.normal_around, lambda _, b: [b > 0], "scale > 0", _parts.normal
)
GAMMA = Distribution("gamma", _parts.gamma, lambda a, b: [a > 0, b > 0], "alpha > 0 and beta > 0")
EXPONENTIAL = Distribution(
    "exponential", _for_each_rate(_parts.exponential), lambda a: [a > 0], "a positive rate"
)
POISSON = Distribution("poisson", _for_each_rate(_parts.poisson), lambda a: [a >= 0], "lam >= 0")
NEGATIVE_BINOMIAL = Distribution(
    "negative_binomial",
    _parts.negative_binomial,
    lambda k, p: [k > 0, p > 0, p <= 1],
    "k > 0 and 0 < p <= 1",
)
GENERALIZED_NEGATIVE_BINOMIAL = Distribution(
    "generalized_negative_binomial",
    _parts.gamma_poisson,
    lambda mu, alpha: [mu >= 0, alpha >= 0],
    "mu >= 0 and alpha >= 0",
)


def destination(
    shape: Any,
    dtype: Any,
    ctx: Context | None,
    out: NDArray | None,
    dtypes: Sequence[Any],
    title: str,
) -> tuple[tuple[int, ...], Any, Context]:
    """The shape, dtype and context to draw in: as given, else those of `out`, else the defaults."""
    if out is not None:
        shape = out.shape if shape is None else shape
        dtype = out.dtype if dtype is None else dtype
        ctx = out.context
    chosen = dtypes[0] if dtype is None else scalar_type(dtype)
    require_choice(chosen, dtypes, title, "dtype")
    return as_tuple(shape) or (1,), chosen, resolve(ctx)


def _working_dtype(dtype: Any) -> str:
    return "float64" if dtype is scalar_type("float64") else "float32"


def _draw_with_numbers(
    family: Distribution,
    parameters: Sequence[float],
    shape: Any,
    dtype: Any,
    ctx: Context | None,
    out: NDArray | None,
) -> NDArray:
    """An array of `shape` from the one distribution that `parameters` choose."""
    shape, dtype, ctx = destination(shape, dtype, ctx, out, FLOATS, family.name)
    if not all(family.conditions(*parameters)):
        raise MXNetError(f"{family.name}: needs {family.domain}, but was given {parameters}")
    draw = family.native or family.draw
    draws = draw(NDArray, shape, *map(float, parameters), dtype, device_of(ctx), stream_of(ctx))
    delivered: NDArray = deliver(labelled(cast_to(draws, dtype), ctx), out, family.name)
    return delivered


def _draw_with_arrays(
    family: Distribution,
    parameters: Sequence[NDArray],
    shape: Any,
    dtype: Any,
    out: NDArray | None,
) -> NDArray:
    """`shape` draws, along new last axes, for each element of the arrays `parameters`."""
    for each in parameters:
        if not isinstance(each, NDArray):
            raise AssertionError(f"{family.name}: every parameter must be an NDArray, not {each!r}")
        require_shape(each, parameters[0].shape, family.name, "every parameter")
    first, extra = parameters[0], as_tuple(shape)
    _, dtype, _ = destination(shape, dtype, None, out, FLOATS, family.name)
    values = [cast_to(_core.detach(each), _working_dtype(dtype)) for each in parameters]
    # Unlike a number, an array of standard deviations may hold zeros.
    conditions = [values[1] >= 0] if family is NORMAL else family.conditions(*values)
    if not all(_functions.all(condition) for condition in conditions):
        raise MXNetError(f"{family.name}: needs {family.domain} in every element")
    columns = [_functions.reshape(each, first.shape + (1,) * len(extra)) for each in values]
    stream = stream_of(first.context)
    draws = family.draw(NDArray, first.shape + extra, *columns, dtype, first.device, stream)
    draws = _functions.contiguous(cast_to(draws, dtype))
    delivered: NDArray = deliver(beside(first, draws), out, family.name)
    return delivered


def sampler(
    family: Distribution, *settings: str
) -> Callable[[Callable[..., Sequence[Any]]], Callable[..., NDArray]]:
    """Makes a sampler out of a function that returns the parameters of `family`.

    After that function's own arguments it takes `settings`, which are "shape", "dtype" and "ctx" in
    some order, then `out` and `name`. Parameters that are arrays decide the context themselves.
    """
    keys = (*settings, "out", "name")

    def decorate(parameters_of: Callable[..., Sequence[Any]]) -> Callable[..., NDArray]:
        own = list(inspect.signature(parameters_of).parameters.values())
        shared = [inspect.Parameter(key, own[0].kind, default=None) for key in keys]
        signature = inspect.Signature(own + shared)

        @functools.wraps(parameters_of)
        def function(*args: Any, **kwargs: Any) -> NDArray:
            positional = dict(zip(signature.parameters, args, strict=False))
            given = positional | kwargs
            if len(given) != len(args) + len(kwargs) or given.keys() - signature.parameters.keys():
                raise MXNetError(f"{family.name}: the arguments do not fit {signature}")
            chosen = {key: given.pop(key, None) for key in keys}
            return _draw(family, parameters_of(**given), chosen)

        function.__signature__ = signature  # type: ignore[attr-defined]
        return function

    return decorate


def _draw(family: Distribution, parameters: Sequence[Any], settings: dict[str, Any]) -> NDArray:
    shape, dtype, out = settings["shape"], settings["dtype"], settings["out"]
    if any(isinstance(each, NDArray) for each in parameters):
        return _draw_with_arrays(family, parameters, shape, dtype, out)
    if not all(isinstance(each, numeric_types) for each in parameters):
        raise ValueError(f"{family.name}: parameters must be numbers or NDArrays, not {parameters}")
    return _draw_with_numbers(family, parameters, shape, dtype, settings.get("ctx"), out)
