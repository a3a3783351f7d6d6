"""The parts of complex numbers."""

import functools

from ... import _core, _parts
from ... import _functions as fn
from .. import _graph
from .._dtypes import float32, float64
from .._tensor import Tensor
from ._arguments import Value, as_inexact, require, require_one_dtype
from ._forms import both, function, writable_function
from .pointwise import offer_unary
from .views import offer_copying_form

offer_unary(writable_function, "conj_physical", fn.conj)


def _is_recorded(input: Tensor) -> bool:
    return input.requires_grad and _core.is_grad_enabled()


@function
def view_as_real(input: Tensor) -> Tensor:
    """The real and imaginary parts along a new last dimension; a copy if that is recorded."""
    require(input.dtype.is_complex, "expected a complex dtype, not {}", input.dtype)
    if _is_recorded(input):
        return fn.stack([fn.real(input), fn.imag(input)], -1)
    return _parts.reinterpret(input[..., None], input.dtype.to_real())


@function
def view_as_complex(input: Tensor) -> Tensor:
    """The reverse of `view_as_real`; a copy if that is recorded."""
    require(input.dtype in (float32, float64), "expected float32 or float64, not {}", input.dtype)
    require(input.shape[-1:] == (2,), "the last length of {} must be 2", input.shape)
    kind = input.dtype.to_complex()
    if not _is_recorded(input):
        return _parts.reinterpret(input, kind)[..., 0]
    result = _parts.reinterpret(fn.copy(_core.detach(input)), kind)[..., 0]
    return _core.with_gradient(
        "view_as_complex", [input], [result], [], lambda _, gradients: [view_as_real(gradients[0])]
    )[0]


def _require_parts(first: Tensor, second: Tensor) -> None:
    require_one_dtype(first, second)
    require(first.dtype in (float32, float64), "expected float32 or float64, not {}", first.dtype)


@function
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """Complex numbers with the given parts."""
    _require_parts(real, imag)
    return _graph.named(fn.make_complex(real, imag), "complex")


@function
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """Complex numbers with the given magnitudes and angles."""
    require_one_dtype(abs, angle)
    abs, angle = as_inexact(abs), as_inexact(angle)
    _require_parts(abs, angle)
    return fn.polar(abs, angle)


@function
def real(input: Tensor) -> Tensor:
    """The real parts, as `view_as_real` gives them; a real tensor itself."""
    return view_as_real(input)[..., 0] if input.dtype.is_complex else input


@function
def imag(input: Tensor) -> Tensor:
    """The imaginary parts of a complex tensor, as `view_as_real` gives them."""
    return view_as_real(input)[..., 1]


@both
def conj(input: Tensor) -> Tensor:
    """The complex conjugates, as a copy; a real tensor itself."""
    return fn.conj(input) if input.dtype.is_complex else input


@both
def resolve_conj(input: Tensor) -> Tensor:
    """`input` itself, since conjugates are never left pending."""
    return input


@both
def resolve_neg(input: Tensor) -> Tensor:
    """`input` itself, since negations are never left pending."""
    return input


@both
def is_conj(input: Tensor) -> bool:
    """False, since conjugates are never left pending."""
    return False


@both
def is_neg(input: Tensor) -> bool:
    """False, since negations are never left pending."""
    return False


@both
def angle(input: Tensor) -> Tensor:
    """The angle of each element in the complex plane, in radians."""
    # Adding zero clears the sign of a real zero, which PyTorch ignores.
    return fn.angle(input if input.dtype.is_complex else as_inexact(input) + 0)


@both
def adjoint(input: Tensor) -> Tensor:
    """The conjugate transpose of each matrix."""
    return fn.matrix_transpose(conj(input)) if input.ndim else conj(input)


def _hermitian(input: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    if input.ndim not in (0, 2):
        raise RuntimeError(f"H: shape {list(input.shape)} is no matrix; mH takes a batch")
    return adjoint(input)


def _set_part(part: int, input: Tensor, value: Value) -> None:
    if part == 0 and not input.dtype.is_complex:
        input[...] = value
        return
    # Through a copy, which serves whether or not the write is recorded.
    pairs = fn.copy(view_as_real(input))
    pairs[..., part] = value
    input[...] = view_as_complex(pairs)


offer_copying_form(view_as_real)
offer_copying_form(view_as_complex)

for _name, _property in (
    ("real", property(real, functools.partial(_set_part, 0))),
    ("imag", property(imag, functools.partial(_set_part, 1))),
    ("H", property(_hermitian)),
    ("mH", property(adjoint)),
):
    setattr(Tensor, _name, _property)
