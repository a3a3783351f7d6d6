"""Special functions of each element."""

from collections.abc import Callable

from .. import _functions as fn
from ._ops._arguments import Value, as_inexact
from ._ops._forms import FUNCTIONS, checked, named
from ._ops.pointwise import promoted
from ._tensor import Tensor

__all__ = """
digamma entr erf erfc erfcx erfinv exp2 expit expm1 gammainc gammaincc gammaln i0 i0e i1 i1e log1p
log_ndtr log_softmax logit logsumexp modified_bessel_i0 modified_bessel_i1 multigammaln ndtr ndtri
polygamma psi round sinc softmax xlog1py xlogy zeta
""".split()  # noqa: SIM905

digamma = psi = FUNCTIONS["digamma"]
erf = FUNCTIONS["erf"]
erfc = FUNCTIONS["erfc"]
erfinv = FUNCTIONS["erfinv"]
exp2 = FUNCTIONS["exp2"]
expit = FUNCTIONS["sigmoid"]
expm1 = FUNCTIONS["expm1"]
gammainc = FUNCTIONS["igamma"]
gammaincc = FUNCTIONS["igammac"]
gammaln = FUNCTIONS["lgamma"]
i0 = modified_bessel_i0 = FUNCTIONS["i0"]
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


def _of_one_tensor(native: Callable[[Tensor], Tensor], doc: str) -> Callable[[Tensor], Tensor]:
    def special(input: Tensor) -> Tensor:
        return native(as_inexact(input))

    return checked(named(special, native.__name__, doc))


entr = _of_one_tensor(fn.entr, "`-x * log(x)`: zero at zero, and minus infinity below it.")
ndtr = _of_one_tensor(fn.ndtr, "The area under the standard normal curve up to each element.")
ndtri = _of_one_tensor(fn.ndtri, "The inverse of `ndtr`.")
erfcx = _of_one_tensor(fn.erfcx, "`exp(x * x) * erfc(x)`, without overflow or underflow.")
i0e = _of_one_tensor(fn.i0e, "`exp(-abs(x)) * i0(x)`, without overflow.")
i1 = modified_bessel_i1 = _of_one_tensor(fn.i1, "The derivative of `i0`.")
i1e = _of_one_tensor(fn.i1e, "`exp(-abs(x)) * i1(x)`, without overflow.")
log_ndtr = _of_one_tensor(fn.log_ndtr, "The logarithm of `ndtr`, without underflow.")


@checked
def zeta(input: Value, other: Value) -> Tensor:
    """Hurwitz's zeta function: the sum of `(k + other) ** -input` over k from zero."""
    return fn.zeta(*promoted(input, other))


@checked
def xlog1py(input: Value, other: Value) -> Tensor:
    """`input * log1p(other)`, which is zero where `input` is, unless `other` is NaN."""
    return fn.xlog1py(*promoted(input, other))
