"""Special functions of each element."""

from __future__ import annotations

import math
from collections.abc import Callable

from .. import _functions as fn
from ._dtypes import float64
from ._ops._arguments import Value, as_inexact, in_dtype
from ._ops._forms import FUNCTIONS, checked
from ._ops.pointwise import promoted
from ._tensor import Tensor

__all__ = """
digamma entr erf erfc erfinv exp2 expit expm1 gammaln log1p log_softmax logit logsumexp multigammaln
ndtr ndtri polygamma psi round sinc softmax xlog1py xlogy
""".split()  # noqa: SIM905

digamma = psi = FUNCTIONS["digamma"]
erf = FUNCTIONS["erf"]
erfc = FUNCTIONS["erfc"]
erfinv = FUNCTIONS["erfinv"]
exp2 = FUNCTIONS["exp2"]
expit = FUNCTIONS["sigmoid"]
expm1 = FUNCTIONS["expm1"]
gammaln = FUNCTIONS["lgamma"]
log1p = FUNCTIONS["log1p"]
log_softmax = FUNCTIONS["log_softmax"]
logit = FUNCTIONS["logit"]
logsumexp = FUNCTIONS["logsumexp"]
multigammaln = FUNCTIONS["mvlgamma"]
polygamma = FUNCTIONS["polygamma"]
round = FUNCTIONS["round"]
sinc = FUNCTIONS["sinc"]
softmax = FUNCTIONS["softmax"]
xlogy = FUNCTIONS["xlogy"]


def _in_double(formula: Callable[[Tensor], Tensor], input: Tensor) -> Tensor:
    return in_dtype(formula(in_dtype(input, float64)), as_inexact(input).dtype)


@checked
def entr(input: Tensor) -> Tensor:
    """`-x * log(x)`: zero at zero, and minus infinity below it."""
    return _in_double(lambda x: fn.where(x < 0, -math.inf, 0 - fn.xlogy(x, x)), input)


@checked
def ndtr(input: Tensor) -> Tensor:
    """The area under the standard normal curve up to each element."""
    return _in_double(lambda x: fn.erfc(x * -math.sqrt(0.5)) / 2, input)


@checked
def ndtri(input: Tensor) -> Tensor:
    """The inverse of `ndtr`."""
    return _in_double(lambda p: 0 - fn.erfcinv(2 * p) * math.sqrt(2), input)


@checked
def xlog1py(input: Value, other: Value) -> Tensor:
    """`input * log1p(other)`, which is zero where `input` is, unless `other` is NaN."""
    return fn.xlog1py(*promoted(input, other))
