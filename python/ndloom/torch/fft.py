"""Fourier transforms. `norm` names the direction that is divided by the length."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

from .. import _parts
from ._creation import Options, create
from ._ops._arguments import Dims, as_inexact
from ._ops._forms import checked, named
from ._tensor import Tensor

_KINDS = ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
__all__ = [
    *(kind + rank for kind in _KINDS for rank in ("", "2", "n")),
    *("fftfreq", "fftshift", "ifftshift", "rfftfreq"),
]


def _along_one(kind: str) -> Callable[..., Tensor]:
    def transform(
        input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
    ) -> Any:
        return getattr(_parts, kind)(as_inexact(input), n, dim, norm or "backward")

    return checked(named(transform, kind, "The transform along `dim`, cut or padded to `n`."))


def _along_several(kind: str, rank: str, usual: Dims) -> Callable[..., Tensor]:
    def transform(
        input: Tensor, s: Sequence[int] | None = None, dim: Dims = usual, norm: str | None = None
    ) -> Any:
        return getattr(_parts, f"{kind}n")(as_inexact(input), s, dim, norm or "backward")

    return checked(
        named(transform, kind + rank, "The transform along `dim`, cut or padded to `s`.")
    )


for _kind in _KINDS:
    globals()[_kind] = _along_one(_kind)
    globals()[f"{_kind}2"] = _along_several(_kind, "2", (-2, -1))
    globals()[f"{_kind}n"] = _along_several(_kind, "n", None)


def fftfreq(n: int, d: float = 1.0, **options: Unpack[Options]) -> Tensor:
    """The frequencies of `fft`'s results, for samples `d` apart."""
    return create("fftfreq", lambda *kind: _parts.fftfreq(Tensor, n, d, *kind), None, options)


def rfftfreq(n: int, d: float = 1.0, **options: Unpack[Options]) -> Tensor:
    """The frequencies of `rfft`'s results."""
    return create("rfftfreq", lambda *kind: _parts.rfftfreq(Tensor, n, d, *kind), None, options)


@checked
def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """Rolls the frequency zero to the middle."""
    return _parts.fftshift(input, dim)


@checked
def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """The reverse of `fftshift`."""
    return _parts.ifftshift(input, dim)
