"""A context is a native device and, on the CPU, a label that results inherit."""

from __future__ import annotations

from typing import TypeVar

from .. import _core
from .._foundation import device as _device
from .base import MXNetError
from .context import Context, current_context

T = TypeVar("T", bound=_core.TensorBase)

_GPU = Context.devstr2type["gpu"]
_HOST_TYPES = [Context.devstr2type[name] for name in ("cpu", "cpu_pinned", "cpu_shared")]
# Its arrays have no elements. Running a graph there infers its shapes.
SHAPES_ONLY = Context("cpu")


def resolve(ctx: Context | None) -> Context:
    """The context that an operator's `ctx` argument stands for."""
    if ctx is None:
        return current_context()
    if not isinstance(ctx, Context):
        raise MXNetError(f"ctx must be a Context, such as cpu() or gpu(0), not {ctx!r}")
    if not isinstance(ctx.device_id, int) or ctx.device_id < 0:
        return _with_plain_id(ctx)
    return ctx


def _with_plain_id(ctx: Context) -> Context:
    if not hasattr(ctx.device_id, "__index__") or ctx.device_id < 0:
        raise MXNetError(f"the id of a context must be a whole number, not {ctx.device_id!r}")
    return Context(ctx.device_type, int(ctx.device_id))


def device_of(ctx: Context) -> _device.Device:
    """The native device that holds the arrays of `ctx`."""
    if ctx is SHAPES_ONLY:
        return _device.meta
    return _device.gpu(ctx.device_id) if ctx.device_typeid == _GPU else _device.cpu


def labelled(new: T, ctx: Context) -> T:
    """Marks a new array, which is on the right native device already, as belonging to `ctx`."""
    if ctx.device_typeid != _GPU:
        _core.relabel(new, ctx.device_id * len(_HOST_TYPES) + _HOST_TYPES.index(ctx.device_typeid))
    return new


def context_of(array: _core.TensorBase) -> Context:
    """The context that `array` belongs to."""
    device = _core.native_device(array)
    if device.kind == "gpu":
        return Context("gpu", device.index)
    if device.kind == "meta":
        return SHAPES_ONLY
    device_id, kind = divmod(_core.label(array), len(_HOST_TYPES))
    return Context(Context.devtype2str[_HOST_TYPES[kind]], device_id)
