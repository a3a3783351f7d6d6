"""Calls of NumPy's ufuncs: its choice of loop, then our kernel."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _functions as fn
from ..._api.tensor import Tensor
from ..._foundation import dtypes as _dtypes
from .operands import (
    arranged,
    cast,
    contracted,
    deliver,
    is_weak,
    kind,
    mask,
    promoted,
    require,
    tensor,
    tensors,
)

_SAME_NAME = """
    add bitwise_and bitwise_or bitwise_xor cbrt ceil copysign cos cosh divide equal exp exp2 expm1
    floor fmax fmin fmod gcd greater greater_equal hypot isfinite isinf isnan lcm ldexp
    less less_equal log log10 log1p log2 logaddexp logaddexp2 logical_and logical_not logical_or
    logical_xor maximum minimum multiply negative nextafter not_equal positive remainder
    sign signbit sin sinh sqrt square subtract tan tanh trunc
"""


def _reciprocal(x: Tensor) -> Tensor:
    return fn.reciprocal(x) if kind(x) in "fc" else fn.trunc_divide(1, x)


def _floor_divide(dividend: Any, divisor: Any) -> Tensor:
    a, b = promoted(dividend, divisor)
    quotient = fn.floor_divide(a, b)
    if kind(quotient) != "f":
        return quotient
    # At infinities NumPy agrees with Python, where the array API standard does not.
    quotient = fn.where(fn.isinf(b) & (fn.sign(a) == -fn.sign(b)), -1, quotient)
    return fn.where(fn.isinf(a) & (b != 0), math.nan, quotient)


def _modf(x: Tensor) -> tuple[Tensor, Tensor]:
    whole = fn.trunc(x)
    return fn.copysign(fn.where(fn.isinf(x), 0, x - whole), x), whole


KERNELS: dict[str, Callable[..., Any]] = {
    **{name: getattr(fn, name) for name in _SAME_NAME.split()},
    **{f"arc{name}": getattr(fn, f"a{name}") for name in ("sin", "cos", "tan", "tan2")},
    **{f"arc{name}": getattr(fn, f"a{name}") for name in ("sinh", "cosh", "tanh")},
    **dict.fromkeys(("absolute", "fabs"), fn.abs),
    **dict.fromkeys(("power", "float_power"), fn.pow),
    **dict.fromkeys(("deg2rad", "radians"), fn.deg2rad),
    **dict.fromkeys(("rad2deg", "degrees"), fn.rad2deg),
    "conjugate": fn.conj,
    "divmod": lambda a, b: (_floor_divide(a, b), fn.remainder(a, b)),
    "floor_divide": _floor_divide,
    "heaviside": fn.heaviside,
    "invert": fn.bitwise_invert,
    "left_shift": fn.bitwise_left_shift,
    "matmul": lambda a, b: contracted(fn.matmul, *promoted(a, b)),
    "modf": _modf,
    "reciprocal": _reciprocal,
    "right_shift": fn.bitwise_right_shift,
    "rint": fn.round,
    "vecdot": lambda a, b, axis=-1: contracted(fn.vecdot, *promoted(a, b), axis=axis),
}

_SCIPY_KERNELS: dict[str, Callable[..., Any]] = {
    **{name: getattr(fn, name) for name in ("erf", "erfc", "erfinv", "erfcinv", "logit", "xlogy")},
    "expit": fn.sigmoid,
}


def is_known(ufunc: Any) -> bool:
    """Whether we have a kernel for this very ufunc. Another library's may share a name."""
    name = ufunc.__name__
    if name in _SCIPY_KERNELS:
        return getattr(sys.modules.get("scipy.special"), name, None) is ufunc
    return name in KERNELS and getattr(np, name, None) is ufunc


def _loop_operands(
    ufunc: Any, inputs: tuple[Any, ...], outs: tuple[Any, ...], signature: Any, casting: str
) -> tuple[list[Any], tuple[Any, ...]]:
    """The inputs in the dtypes of the loop that NumPy would run, and that loop's result dtypes."""
    first = next((x for x in (*inputs, *outs) if isinstance(x, Tensor)), None)
    values = [x if is_weak(x) else tensor(x, first) for x in inputs]
    if any(isinstance(x, Tensor) and x.dtype is _dtypes.bfloat16 for x in values):
        # NumPy has no such dtype and so no opinion: our own promotion applies.
        require(dtype=signature is None)
        return values, (None,) * ufunc.nout
    given = [x.dtype.dtype if isinstance(x, Tensor) else type(x) for x in values]
    given += [None if out is None else np.dtype(out.dtype) for out in outs]
    fixed = {} if signature is None else {"signature": signature}
    loop = ufunc.resolve_dtypes(tuple(given), casting=casting, **fixed)
    operands = [
        cast(x, dtype) if isinstance(x, Tensor) else tensor(np.asarray(x, dtype), first)
        for x, dtype in zip(values, loop, strict=False)
    ]
    return operands, loop[ufunc.nin :]


def call(
    ufunc: Any,
    *inputs: Any,
    out: tuple[Any, ...] | None = None,
    where: Any = True,
    dtype: Any = None,
    signature: Any = None,
    casting: str = "same_kind",
    order: str = "K",
    subok: bool = True,
    **core_axes: Any,
) -> Any:
    """`ufunc(*inputs)`. Without `out`, what `where` leaves out is zero."""
    name = ufunc.__name__
    require(subok=subok, **{key: (name, key) == ("vecdot", "axis") for key in core_axes})
    outs = out or (None,) * ufunc.nout
    if dtype is not None:
        signature = (None,) * ufunc.nin + (np.dtype(dtype),) * ufunc.nout
    operands, dtypes = _loop_operands(ufunc, inputs, outs, signature, casting)
    if where is not True:
        where = mask(where, next(x for x in operands if isinstance(x, Tensor)))
        # What is left out must not divide by zero, nor put a NaN into a gradient.
        operands = [fn.where(where, x, True) if isinstance(x, Tensor) else x for x in operands]
    computed = (KERNELS.get(name) or _SCIPY_KERNELS[name])(*operands, **core_axes)
    results = []
    parts = computed if ufunc.nout > 1 else (computed,)
    for part, result_dtype, target in zip(parts, dtypes, outs, strict=True):
        result = cast(part, result_dtype)
        if target is None:
            result = result if where is True else fn.where(where, result, False)
            results.append(arranged(result, order))
        else:
            spread = result if ufunc.signature else fn.broadcast_to(result, target.shape)
            results.append(deliver(spread, target, casting, where))
    return tuple(results) if ufunc.nout > 1 else results[0]


def outer(ufunc: Any, a: Any, b: Any, **options: Any) -> Any:
    """`ufunc.outer`."""
    # Whether a Python number adapts to the array's dtype here depends on NumPy's release.
    if (is_weak(a) or is_weak(b)) and np.add.outer(np.zeros(1, "uint8"), 1).dtype == "uint8":
        return call(ufunc, a, b, **options)
    a, b = tensors(a, b)
    return call(ufunc, a.reshape(a.shape + (1,) * b.ndim), b, **options)
