"""The streams of random numbers: one for all devices, but for those seeded on their own."""

from __future__ import annotations

from .. import _core
from .._foundation.device import Device
from ._placement import device_of
from .context import Context

_own: dict[Device, _core.Stream] = {}


def stream_of(ctx: Context) -> _core.Stream:
    """The stream that draws on `ctx` come from."""
    return _own.get(device_of(ctx), _core.DEFAULT_STREAM) if _own else _core.DEFAULT_STREAM


def restart(seed: int, ctx: Context | None) -> None:
    """Seeds the device of one context, or with None all of them."""
    if ctx is None:
        _own.clear()
        _core.DEFAULT_STREAM.seed(seed % 2**64)
    else:
        _own[device_of(ctx)] = _core.Stream(seed % 2**64)
