"""The tensor methods that are operators under another spelling."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from .. import _core
from .. import _functions as fn
from ._arguments import Operand, is_exact
from .common import dtype as mstype
from .common.tensor import Tensor
from .ops import function as f

Method = Callable[..., Any]

# Methods accept both NumPy's and PyTorch's words for these parameters.
_SYNONYMS = [
    ("axis", "dim", "dims"),
    ("keepdims", "keep_dims", "keepdim"),
    ("split_size_or_sections", "split_size"),
    ("other", "y", "x2", "tensor2", "divisor"),
]

_AS_THEY_ARE = """
    abs absolute acos acosh addbmm addcdiv addcmul addmm addmv addr adjoint amax amin aminmax angle
    arccos arccosh arcsin arcsinh arctan arctan2 arctanh argwhere asin asinh atan atan2 atanh
    baddbmm bincount bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor bmm
    ceil cholesky cholesky_inverse cholesky_solve clamp clip conj copysign cos cosh cov cross cummax
    cummin cumprod deg2rad det diagflat diagonal_scatter diff digamma div divide dot dsplit eigvals
    eq equal erf erfc erfinv exp expand_as expand_dims expm1 flip fliplr flipud floor floor_divide
    fmax fmin fmod frac gather_elements gather_nd gcd ge ger greater greater_equal gt hardshrink
    heaviside histc hsplit hypot imag index_fill inner inplace_update inv inverse invert is_complex
    is_floating_point isfinite isinf isnan isneginf isposinf isreal lcm ldexp le lerp less
    less_equal lgamma log log10 log1p log2 log_matrix_determinant logaddexp logaddexp2 logcumsumexp
    logdet logical_and logical_not logical_or logical_xor logit logsumexp lstsq lt masked_fill
    masked_select matrix_determinant matrix_power maximum minimum mm moveaxis movedim msort mul
    multinomial multiply mvlgamma nan_to_num nanmean nanmedian nanquantile ne neg negative nextafter
    nonzero norm not_equal numel outer positive pow quantile rad2deg ravel real reciprocal renorm
    reverse roll rot90 rsqrt select_scatter sgn sigmoid sign signbit sin sinc sinh slice_scatter
    slogdet soft_shrink sqrt square subtract svd swapaxes swapdims t tan tanh tensor_split top_k
    topk tril triu trunc type_as unbind unique_consecutive unsorted_segment_max unsorted_segment_min
    unsorted_segment_prod unsqueeze view_as vsplit xdivy xlogy
"""
_WITH_SYNONYMS = """
    all any approximate_equal argmax argmin chunk count_nonzero index_select isclose median
    nansum narrow remainder repeat_interleave scatter split
"""
_RENAMED: dict[str, Method] = {
    "bitwise_not": f.invert,
    "nelement": f.numel,
    "reshape_as": f.view_as,
    "scatter_div": f.tensor_scatter_div,
    "scatter_max": f.tensor_scatter_max,
    "scatter_min": f.tensor_scatter_min,
    "scatter_mul": f.tensor_scatter_mul,
    "scatter_sub": f.tensor_scatter_sub,
    "true_divide": f.div,
}
_CASTS = {
    "bfloat16": mstype.bfloat16,
    "bool": mstype.bool_,
    "byte": mstype.uint8,
    "double": mstype.float64,
    "float": mstype.float32,
    "half": mstype.float16,
    "int": mstype.int32,
    "long": mstype.int64,
    "short": mstype.int16,
}
_IN_PLACE = """
    add addmm clamp div erfinv exp floor floor_divide log masked_fill masked_scatter mul remainder
    sigmoid sign sub tanh
"""


def with_synonyms(function: Method) -> Method:
    """`function`, which now also takes the other words for its keywords."""
    own = inspect.signature(function).parameters
    renamed = {word: name for words in _SYNONYMS for name in words if name in own for word in words}

    @functools.wraps(function)
    def method(*args: Any, **kwargs: Any) -> Any:
        keywords = {renamed.get(key, key): value for key, value in kwargs.items()}
        if len(keywords) < len(kwargs):
            raise TypeError(f"{function.__name__}: two of {', '.join(kwargs)} mean the same")
        return function(*args, **keywords)

    return method


def _cast(name: str, dtype: mstype.Type) -> Method:
    def method(self: Tensor) -> Tensor:
        return Tensor(self, dtype)

    method.__name__ = name
    method.__doc__ = f"The elements as {dtype.native.name}."
    return method


def overwrite(x: Tensor, result: Operand) -> Tensor:
    """Writes `result` into `x`, unless that would drop fractions, and returns `x`."""
    if isinstance(result, Tensor) and is_exact(x) and not is_exact(result):
        raise TypeError(f"a result of dtype {result.dtype} cannot be written into {x.dtype}")
    x[...] = result
    return x


def _in_place(name: str) -> Method:
    compute = getattr(Tensor, name)

    def method(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        # A gradient may need the old elements, which a copy keeps.
        source = fn.copy(self) if _core.node_of(self) else self
        return overwrite(self, compute(source, *args, **kwargs))

    method.__name__ = f"{name}_"
    method.__doc__ = f"`{name}`, written into this tensor."
    return method


def attach(overloads: type) -> None:
    """Gives `Tensor` these methods, and the public members of `overloads`."""
    members = {name: getattr(f, name) for name in _AS_THEY_ARE.split()} | _RENAMED
    members |= {name: with_synonyms(getattr(f, name)) for name in _WITH_SYNONYMS.split()}
    members |= {name: _cast(name, dtype) for name, dtype in _CASTS.items()}
    members |= {name: member for name, member in vars(overloads).items() if name[0] != "_"}
    for name, member in members.items():
        setattr(Tensor, name, member)
    for name in _IN_PLACE.split():
        setattr(Tensor, f"{name}_", _in_place(name))
