"""Scopes in which products and convolutions run in a half type."""

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Callable
from typing import Any, Self

from ... import _core
from ..._api.trees import map_leaves
from .. import _autocast, _dtypes
from .._tensor import Tensor


def is_autocast_available(device_type: str) -> bool:
    """Whether `autocast` knows that kind of device."""
    return device_type in ("cpu", "cuda")


class autocast(contextlib.ContextDecorator):  # noqa: N801
    """A `with` block, or a decorator, in which products take `dtype` and losses float32.

    `cache_enabled` is a hint.
    """

    def __init__(
        self,
        device_type: str,
        dtype: _dtypes.dtype | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if not isinstance(device_type, str):
            raise ValueError(
                f"autocast: device_type must be a str, not {type(device_type).__name__}"
            )
        if enabled and not is_autocast_available(device_type):
            raise RuntimeError(
                f"autocast: device_type must be 'cpu' or 'cuda', not {device_type!r}"
            )
        self.device = device_type
        self.fast_dtype = dtype or _autocast.get_autocast_dtype(device_type)
        if enabled and device_type == "cuda" and not _core.num_gpus():
            warnings.warn("autocast: there is no GPU, so it is disabled", stacklevel=2)
            enabled = False
        if enabled and device_type == "cpu" and self.fast_dtype.itemsize != 2:
            warnings.warn(f"autocast: {dtype} is no half type, so it is disabled", stacklevel=2)
            enabled = False
        self._enabled = bool(enabled)
        self._outer: list[tuple[bool, _dtypes.dtype]] = []

    def _recreate_cm(self) -> autocast:
        return like_now(self.device, self._enabled, self.fast_dtype)

    def _become(self, enabled: bool, dtype: _dtypes.dtype) -> None:
        _autocast.set_autocast_enabled(self.device, enabled)
        _autocast.set_autocast_dtype(self.device, dtype)

    def __enter__(self) -> Self:
        kind = self.device
        self._outer.append(
            (_autocast.is_autocast_enabled(kind), _autocast.get_autocast_dtype(kind))
        )
        self._become(self._enabled, self.fast_dtype)
        return self

    def __exit__(self, *exception: object) -> None:
        self._become(*self._outer.pop())


def like_now(
    kind: str, enabled: bool | None = None, dtype: _dtypes.dtype | None = None
) -> autocast:
    """A scope that brings back the present settings, or those given."""
    return autocast(
        kind, dtype, _autocast.is_autocast_enabled(kind) if enabled is None else enabled
    )


def _cast(value: Any, device_type: str, dtype: _dtypes.dtype) -> Any:
    def convert(x: Any) -> Any:
        is_float = isinstance(x, Tensor) and x.is_floating_point() and x.dtype.itemsize < 8
        return x.to(dtype) if is_float and x.device.type == device_type else x

    return map_leaves(convert, value)


def custom_fwd(
    fwd: Callable[..., Any] | None = None, *, device_type: str, cast_inputs: Any = None
) -> Any:
    """For a `Function`'s forward. With `cast_inputs` it runs in that dtype, outside `autocast`."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any) -> Any:
        converts = cast_inputs is not None and _autocast.is_autocast_enabled(device_type)
        ctx._autocast_scope = like_now(device_type, False if converts else None)
        with ctx._autocast_scope:
            return fwd(ctx, *(_cast(args, device_type, cast_inputs) if converts else args))

    return forward


def custom_bwd(bwd: Callable[..., Any] | None = None, *, device_type: str) -> Any:
    """For a `Function`'s backward, which then runs under the same `autocast` as its forward."""
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: Any, *gradients: Any) -> Any:
        with ctx._autocast_scope:
            return bwd(ctx, *gradients)

    return backward
