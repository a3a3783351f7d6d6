"""Tensors as text."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

from .. import _core
from . import _dtypes
from ._device import get_default_device
from ._graph import grad_fn
from ._tensor import Tensor, also_method

__all__ = ["set_printoptions"]

_PREFIX = "tensor("


@dataclasses.dataclass
class _Options:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": _Options(),
    "short": _Options(precision=2, edgeitems=2),
    "full": _Options(threshold=math.inf),
}
_options = _Options()


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Changes how tensors print, starting from the `profile` 'default', 'short' or 'full'.

    A tensor of more than `threshold` elements shows `edgeitems` at each end of each dimension.
    `sci_mode` forces exponents on or off; None lets the values decide.
    """
    global _options
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"set_printoptions: {profile!r} is not one of {', '.join(_PROFILES)}")
    given: dict[str, Any] = {
        "precision": precision,
        "threshold": threshold,
        "edgeitems": edgeitems,
        "linewidth": linewidth,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    start = _options if profile is None else _PROFILES[profile]
    _options = dataclasses.replace(start, sci_mode=sci_mode, **changes)


def _shown(x: Tensor, elides: bool) -> Any:
    """Nested lists of the elements to print, with `...` where some are left out."""
    edge = _options.edgeitems
    if not elides or x.ndim == 0:
        return _core.tolist(x)
    if len(x) <= 2 * edge:
        return [_shown(row, elides) for row in x]
    kept = [_shown(x[i], elides) for i in (*range(edge), *range(-edge, 0))]
    return [*kept[:edge], ..., *kept[edge:]]


def _numbers(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list):
        for part in nested:
            yield from _numbers(part)
    elif nested is not ...:
        yield nested


class _Column:
    """One notation and one width for a set of real numbers."""

    def __init__(self, values: list[Any], are_floats: bool) -> None:
        self._pattern = ""
        if are_floats:
            values = [value for value in values if value != 0 and math.isfinite(value)]
            self._pattern = self._notation([abs(value) for value in values])
        self.width = max((len(format(value, self._pattern)) for value in values), default=1)

    @staticmethod
    def _notation(sizes: list[float]) -> str:
        least, most = min(sizes, default=1.0), max(sizes, default=1.0)
        is_spread = most / least > 1000 or most > 1e8 or least < 1e-4
        if sizes and (is_spread if _options.sci_mode is None else _options.sci_mode):
            return f".{_options.precision}e"
        return "#.0f" if all(size.is_integer() for size in sizes) else f".{_options.precision}f"

    def text(self, value: Any) -> str:
        return format(value, self._pattern).rjust(self.width)


class _Printer:
    def __init__(self, values: list[Any], dtype: _dtypes.dtype) -> None:
        self._imaginary = _Column([v.imag for v in values], True) if dtype.is_complex else None
        reals = [value.real for value in values] if dtype.is_complex else values
        self._real = _Column(reals, dtype.is_complex or dtype.is_floating_point)
        self._width = self._real.width + 2 + (self._imaginary.width + 1 if self._imaginary else 0)

    def _element(self, value: Any) -> str:
        if value is ...:
            return " ..." if _options.edgeitems else "..."
        if self._imaginary is None:
            return self._real.text(value)
        imaginary = self._imaginary.text(value.imag).lstrip()
        return f"{self._real.text(value.real)}{'' if imaginary[0] == '-' else '+'}{imaginary}j"

    def block(self, nested: Any, rank: int, indent: int) -> str:
        if rank == 0:
            return self._element(nested)
        if rank == 1:
            count = max(1, (_options.linewidth - indent) // self._width)
            starts = range(0, len(nested), count)
            parts = [", ".join(map(self._element, nested[at : at + count])) for at in starts]
        else:
            parts = ["..." if p is ... else self.block(p, rank - 1, indent + 1) for p in nested]
        separator = "," + "\n" * max(1, rank - 1) + " " * (indent + 1)
        return f"[{separator.join(parts)}]"


def _suffixes(x: Tensor) -> Iterator[str]:
    default_device = get_default_device()
    if x.device != default_device or x.is_meta:
        yield f"device='{x.device}'"
    implied = [_dtypes.get_default_dtype()]
    if x.is_meta:
        yield f"size={tuple(x.shape)}"
    elif x.numel() > 0:
        implied = [_dtypes.of_python_kind(kind) for kind in (bool, int, float, complex)]
    elif x.ndim != 1:
        yield f"size={tuple(x.shape)}"
    if x.dtype not in implied:
        yield f"dtype={x.dtype}"
    if (node := grad_fn(x)) is not None:
        yield f"grad_fn=<{node.name()}>"
    elif x.requires_grad:
        yield "requires_grad=True"


@also_method
def __repr__(self: Tensor) -> str:  # noqa: N807
    body = "..." if self.is_meta else "[]"
    if self.numel() > 0 and not self.is_meta:
        nested = _shown(_core.detach(self), self.numel() > _options.threshold)
        body = _Printer([*_numbers(nested)], self.dtype).block(nested, self.ndim, len(_PREFIX))
    is_own_class = type(self) is not Tensor and self._overrides_functions  # type: ignore[attr-defined]
    prefix = f"{type(self).__name__}(" if is_own_class else _PREFIX
    text = prefix + body
    # PyTorch reckons the body's last line two characters longer than it is.
    column = len(text.rpartition("\n")[2]) + 2
    for suffix in _suffixes(self):
        column += len(suffix) + 2
        if column > _options.linewidth:
            text += ",\n" + " " * len(_PREFIX) + suffix
            column = len(_PREFIX) + len(suffix)
        else:
            text += ", " + suffix
    return text + ")"
