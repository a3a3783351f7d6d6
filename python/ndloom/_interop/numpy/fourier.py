"""`numpy.fft`."""

from __future__ import annotations

from typing import Any

from ... import fft
from ..._api.tensor import Tensor
from .operands import deliver, implements, inexact, require, tensor


def _define_along_one(name: str) -> None:
    @implements(f"fft.{name}")
    def transform(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
        return deliver(getattr(fft, name)(inexact(tensor(a)), n, axis, norm or "backward"), out)


def _define_along_several(name: str, default: tuple[int, int] | None) -> None:
    @implements(f"fft.{name}")
    def transform(
        a: Any, s: Any = None, axes: Any = default, norm: Any = None, out: Any = None
    ) -> Any:
        # For the axis that doubles, NumPy reads -1 as the input's length.
        require(s=s is None or not name.startswith("irfft") or s[-1] != -1)
        return deliver(getattr(fft, name)(inexact(tensor(a)), s, axes, norm or "backward"), out)


def _define_shift(name: str) -> None:
    @implements(f"fft.{name}")
    def shift(x: Tensor, axes: Any = None) -> Any:
        return getattr(fft, name)(x, axes)


for _name in ("fft", "ifft", "rfft", "irfft"):
    _define_along_one(_name)
    _define_along_several(f"{_name}2", (-2, -1))
    _define_along_several(f"{_name}n", None)
_define_along_one("hfft")
_define_along_one("ihfft")
_define_shift("fftshift")
_define_shift("ifftshift")
