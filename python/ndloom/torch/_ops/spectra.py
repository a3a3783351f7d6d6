"""The short-time Fourier transform."""

from ... import _functions as fn
from ... import _parts
from .._tensor import Tensor
from ._arguments import require
from ._forms import both


@both
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """The spectra of overlapping frames. Unless `return_complex`, each is a pair of reals."""
    is_complex = input.is_complex() or (window is not None and window.is_complex())
    require(is_complex or return_complex is not None, "a real signal needs return_complex")
    framing = n_fft, hop_length, win_length, window, bool(center), bool(normalized), onesided
    spectra = _parts.stft(input, *framing, pad_mode, bool(align_to_window))
    return (
        fn.stack([fn.real(spectra), fn.imag(spectra)], -1) if return_complex is False else spectra
    )


@both
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The signal whose `stft` is nearest to `input`."""
    require(input.is_complex(), "expected complex spectra, not {}", input.dtype)
    framing = n_fft, hop_length, win_length, window, bool(center), bool(normalized), onesided
    return _parts.istft(input, *framing, length, bool(return_complex))
