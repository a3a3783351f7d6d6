"""Invertible functions, for `TransformedDistribution`."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from ... import _functions as fn
from .._dtypes import finfo
from . import constraints
from .utils import _sum_rightmost, broadcast_all

__all__ = """
AffineTransform ComposeTransform ExpTransform SigmoidTransform TanhTransform Transform
""".split()  # noqa: SIM905


class Transform:
    """A subclass defines `_call`, `_inverse` and `log_abs_det_jacobian(x, y)`.

    With a `cache_size` of one, the inverse of the last result is its input itself.
    """

    bijective = False
    domain: Any = constraints.real
    codomain: Any = constraints.real
    sign: Any

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"{type(self).__name__}: cache_size must be 0 or 1")
        self._cache_size = cache_size
        self._last: tuple[Any, Any] = None, None

    def _call(self, x: Any) -> Any:
        raise NotImplementedError

    def _inverse(self, y: Any) -> Any:
        raise NotImplementedError

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        raise NotImplementedError

    def __call__(self, x: Any) -> Any:
        y = self._call(x)
        if self._cache_size:
            self._last = x, y
        return y

    def _inv_call(self, y: Any) -> Any:
        return self._last[0] if y is self._last[1] else self._inverse(y)

    @property
    def event_dim(self) -> int:
        return int(self.codomain.event_dim)

    @property
    def inv(self) -> Transform:
        return _Inverse(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _Inverse(Transform):
    sign = property(lambda self: self._forward.sign)
    inv = property(lambda self: self._forward)

    def __init__(self, forward: Transform) -> None:
        super().__init__()
        self._forward, self.bijective = forward, forward.bijective
        self.domain, self.codomain = forward.codomain, forward.domain

    def _call(self, x: Any) -> Any:
        return self._forward._inv_call(x)

    def _inverse(self, y: Any) -> Any:
        return self._forward(y)

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return -self._forward.log_abs_det_jacobian(y, x)


class ComposeTransform(Transform):
    """Each of `parts` in turn."""

    sign = property(lambda self: math.prod(part.sign for part in self.parts))

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts, self.bijective = list(parts), all(part.bijective for part in parts)
        if parts:
            rank = max(part.event_dim for part in parts)
            ends = parts[0].domain, parts[-1].codomain
            self.domain, self.codomain = (
                constraints.independent(x, rank - x.event_dim) for x in ends
            )

    def _call(self, x: Any) -> Any:
        return functools.reduce(lambda value, part: part(value), self.parts, x)

    def _inverse(self, y: Any) -> Any:
        return functools.reduce(lambda value, part: part.inv(value), self.parts[::-1], y)

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        total = _sum_rightmost(x.new_zeros(x.shape), self.event_dim)
        for part in self.parts:
            after = part(x)
            term = part.log_abs_det_jacobian(x, after)
            total, x = total + _sum_rightmost(term, self.event_dim - part.event_dim), after
        return total


class _Rising(Transform):
    bijective, sign = True, 1


class ExpTransform(_Rising):
    codomain = constraints.positive
    _call: Any = staticmethod(fn.exp)
    _inverse: Any = staticmethod(fn.log)

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return x


class SigmoidTransform(_Rising):
    codomain = constraints.unit_interval
    _call: Any = staticmethod(fn.sigmoid)

    def _inverse(self, y: Any) -> Any:
        return fn.logit(y.clamp(finfo(y.dtype).tiny, 1 - finfo(y.dtype).eps))

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return fn.log_sigmoid(x) + fn.log_sigmoid(-x)


class TanhTransform(_Rising):
    codomain = constraints.interval(-1.0, 1.0)
    _call: Any = staticmethod(fn.tanh)
    _inverse: Any = staticmethod(fn.atanh)

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return math.log(4) + SigmoidTransform().log_abs_det_jacobian(2 * x, y)


class AffineTransform(Transform):
    """`loc + scale * x`, over events of `event_dim` dimensions."""

    bijective = True
    sign = property(lambda self: broadcast_all(self.scale)[0].sign())

    def __init__(self, loc: Any, scale: Any, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale = loc, scale
        self.domain = self.codomain = constraints.independent(constraints.real, event_dim)

    def _call(self, x: Any) -> Any:
        return self.loc + self.scale * x

    def _inverse(self, y: Any) -> Any:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return _sum_rightmost(broadcast_all(x, self.scale)[1].abs().log(), self.event_dim)
