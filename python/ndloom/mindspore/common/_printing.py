"""The text of `str` and `repr` for tensors."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ... import _core, _functions
from . import dtype as mstype

_EDGE = 3
_LONGEST_WHOLE_VECTOR = 1000
_FIXED_FORMATS = {mstype.float16: "11.4e", mstype.float32: "15.8e", mstype.float64: "15.8e"}


def as_numpy_prints(x: Any) -> str:
    """NumPy's `str` of the elements."""
    if x.dtype is not mstype.bfloat16:
        return str(x.asnumpy())
    import numpy

    widened = _functions.astype(x, mstype.float32).asnumpy()
    return numpy.array2string(widened, formatter={"float_kind": "{:f}".format})


def describe(x: Any) -> str:
    """The shape, the dtype and the elements."""
    if x.size == 0:
        elements = ""
    elif x.ndim == 0:
        elements = _shortest(_core.item(x))
    else:
        elements = _Table(x).rows(0)
    gap = "\n" if x.ndim > 1 else " "
    return f"Tensor(shape={list(x.shape)}, dtype={x.dtype}, value={gap}{elements})"


def _shortest(value: Any) -> str:
    if isinstance(value, complex):
        return f"{value.real:g}{value.imag:+g}j"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _words(values: list[Any], dtype: mstype.Type) -> Iterator[str]:
    if dtype in _FIXED_FORMATS:
        return (format(value, _FIXED_FORMATS[dtype]) for value in values)
    words = [_shortest(value) for value in values]
    width = len("False") if dtype is mstype.bool_ else max(map(len, words))
    return (word if dtype.is_complex else word.rjust(width) for word in words)


class _Table:
    """The elements in nested brackets, with the middle of each long axis left out."""

    def __init__(self, x: Any) -> None:
        longest = _LONGEST_WHOLE_VECTOR if x.ndim == 1 else 2 * _EDGE
        self._is_cut = [length > longest for length in x.shape]
        shown = _core.detach(x)
        for axis, length in enumerate(x.shape):
            if self._is_cut[axis]:
                head, _, tail = _functions.split(shown, (_EDGE, length - 2 * _EDGE, _EDGE), axis)
                shown = _functions.concat((head, tail), axis)
        self._shape = shown.shape
        self._words = _words(_core.tolist(_functions.reshape(shown, -1)), x.dtype)
        self._per_line = 12 if x.dtype in (*_FIXED_FORMATS, mstype.bool_) else 24

    def rows(self, axis: int) -> str:
        if axis == len(self._shape) - 1:
            parts = [next(self._words) for _ in range(self._shape[axis])]
            for start in range(self._per_line, len(parts), self._per_line):
                parts[start] = "\n " + parts[start]
            comma, omission = ", ", " ... "
        else:
            parts = [self.rows(axis + 1) for _ in range(self._shape[axis])]
            line = "\n" + " " * (axis + 1)
            comma, omission = "," + line, f",{line}...{line}"
        runs = [parts[:_EDGE], parts[_EDGE:]] if self._is_cut[axis] else [parts]
        return "[" + omission.join(comma.join(run) for run in runs) + "]"
