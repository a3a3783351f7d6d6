"""Discrete Fourier transforms of any length.

They compute in float64 for float64 and complex128, and otherwise in float32, which is then the
precision of the result too. An axis is first cut, or padded with zeros, to the length that `n` or
`s` gives it. `norm` names the direction that is divided by the length; with `"ortho"` both are
divided by its square root.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from . import _parts
from ._api.tensor import Tensor
from ._foundation.device import DeviceLike
from ._foundation.dtypes import DTypeLike, float32

_Norm: TypeAlias = Literal["backward", "ortho", "forward"]
_Dims: TypeAlias = Sequence[int] | None


def fft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The spectrum of each line along `axis`."""
    return _parts.fft(x, n, axis, norm)


def ifft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The inverse of `fft`."""
    return _parts.ifft(x, n, axis, norm)


def rfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The `n // 2 + 1` lowest frequencies of a real signal; the others are their conjugates."""
    return _parts.rfft(x, n, axis, norm)


def irfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The real signal of length `n` that has these frequencies. By default `n` is even."""
    return _parts.irfft(x, n, axis, norm)


def hfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The real spectrum, of length `n`, of a Hermitian signal of which `x` is the first half."""
    return _parts.hfft(x, n, axis, norm)


def ihfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The inverse of `hfft`."""
    return _parts.ihfft(x, n, axis, norm)


def fftn(x: Tensor, /, s: _Dims = None, axes: _Dims = None, norm: _Norm = "backward") -> Tensor:
    """`fft` along each of `axes`: by default the last `len(s)`, or all. A length may be -1."""
    return _parts.fftn(x, s, axes, norm)


def ifftn(x: Tensor, /, s: _Dims = None, axes: _Dims = None, norm: _Norm = "backward") -> Tensor:
    """The inverse of `fftn`."""
    return _parts.ifftn(x, s, axes, norm)


def rfftn(x: Tensor, /, s: _Dims = None, axes: _Dims = None, norm: _Norm = "backward") -> Tensor:
    """`rfft` along the last of `axes`, and `fft` along the others."""
    return _parts.rfftn(x, s, axes, norm)


def irfftn(x: Tensor, /, s: _Dims = None, axes: _Dims = None, norm: _Norm = "backward") -> Tensor:
    """The inverse of `rfftn`."""
    return _parts.irfftn(x, s, axes, norm)


def hfftn(x: Tensor, /, s: _Dims = None, axes: _Dims = None, norm: _Norm = "backward") -> Tensor:
    """`fft` along all but the last of `axes`, and `hfft` along that."""
    return _parts.hfftn(x, s, axes, norm)


def ihfftn(x: Tensor, /, s: _Dims = None, axes: _Dims = None, norm: _Norm = "backward") -> Tensor:
    """The inverse of `hfftn`."""
    return _parts.ihfftn(x, s, axes, norm)


def fft2(x: Tensor, /, s: _Dims = None, axes: _Dims = (-2, -1), norm: _Norm = "backward") -> Tensor:
    """`fftn`, by default along the last two axes."""
    return _parts.fftn(x, s, axes, norm)


def ifft2(
    x: Tensor, /, s: _Dims = None, axes: _Dims = (-2, -1), norm: _Norm = "backward"
) -> Tensor:
    """`ifftn`, by default along the last two axes."""
    return _parts.ifftn(x, s, axes, norm)


def rfft2(
    x: Tensor, /, s: _Dims = None, axes: _Dims = (-2, -1), norm: _Norm = "backward"
) -> Tensor:
    """`rfftn`, by default along the last two axes."""
    return _parts.rfftn(x, s, axes, norm)


def irfft2(
    x: Tensor, /, s: _Dims = None, axes: _Dims = (-2, -1), norm: _Norm = "backward"
) -> Tensor:
    """`irfftn`, by default along the last two axes."""
    return _parts.irfftn(x, s, axes, norm)


def hfft2(
    x: Tensor, /, s: _Dims = None, axes: _Dims = (-2, -1), norm: _Norm = "backward"
) -> Tensor:
    """`hfftn`, by default along the last two axes."""
    return _parts.hfftn(x, s, axes, norm)


def ihfft2(
    x: Tensor, /, s: _Dims = None, axes: _Dims = (-2, -1), norm: _Norm = "backward"
) -> Tensor:
    """`ihfftn`, by default along the last two axes."""
    return _parts.ihfftn(x, s, axes, norm)


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequency of each element of `fft`'s result, for `n` samples that lie `d` apart."""
    return _parts.fftfreq(Tensor, n, d, float32 if dtype is None else dtype, device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: DeviceLike | None = None
) -> Tensor:
    """The frequency of each element of `rfft`'s result, for `n` samples that lie `d` apart."""
    return _parts.rfftfreq(Tensor, n, d, float32 if dtype is None else dtype, device)


def fftshift(x: Tensor, /, axes: int | _Dims = None) -> Tensor:
    """A copy with frequency zero in the middle of `axes`, by default of all."""
    return _parts.fftshift(x, axes)


def ifftshift(x: Tensor, /, axes: int | _Dims = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _parts.ifftshift(x, axes)


def stft(
    x: Tensor,
    /,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    *,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    align_to_window: bool = False,
) -> Tensor:
    """The spectra of overlapping frames along the last axis, as `(..., frequencies, frames)`.

    The options are PyTorch's. Frames start `hop_length` apart, by default `n_fft // 4`, and have
    the window in their middle. `center` pads both ends by `n_fft // 2`.
    """
    framing = n_fft, hop_length, win_length, window, center, normalized, onesided
    return _parts.stft(x, *framing, pad_mode, align_to_window)


def istft(
    x: Tensor,
    /,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    *,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The signal whose `stft` is nearest to `x`, cut or padded with zeros to `length`.

    It raises if the windows leave a sample without weight.
    """
    framing = n_fft, hop_length, win_length, window, center, normalized, onesided
    return _parts.istft(x, *framing, length, return_complex)
