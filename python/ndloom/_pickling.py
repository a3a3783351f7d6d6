"""Pickles and copies of every tensor class.

Pickles name this module and `rebuild_tensor`, so neither may ever move. The standard library's
modules are imported where they are used, to keep `import ndloom` quick.
"""

from __future__ import annotations

import math
from typing import Any, SupportsIndex, TypeVar

from . import _core, _functions, _parts
from ._api.tensor import Tensor
from ._files.leaves import restore_device, spell_device
from ._foundation.base import AnyTensor
from ._foundation.dialect_names import DIALECTS, PREFIX

T = TypeVar("T", bound=_core.TensorBase)

VERSION = 1


def _native(x: _core.TensorBase) -> Tensor:
    return _core.TensorBase.__new__(Tensor, x)


def _finish(cls: type[T], elements: Tensor, requires_grad: bool, label: int) -> T:
    leaf = _core.detach(elements)
    leaf.requires_grad = requires_grad
    result = _core.TensorBase.__new__(cls, leaf)
    _core.relabel(result, label)
    return result


def _reference_to(cls: type) -> type | str:
    """Our own classes go by a name that is the same with and without `install()`."""
    module = cls.__module__.removeprefix(PREFIX)
    if module.partition(".")[0] in DIALECTS:
        return f"{PREFIX}{module}:{cls.__qualname__}"
    return cls


def reduce_tensor(
    x: _core.TensorBase, protocol: SupportsIndex, keeps_requires_grad: bool = True
) -> tuple[Any, ...]:
    """What `__reduce_ex__` returns. Protocol 5 is lent the memory of a dense tensor on the CPU."""
    import pickle

    native = _native(x)
    order = sorted(range(native.ndim), key=lambda axis: -abs(native.strides[axis]))
    if 0 in native.strides:
        order.sort()
    dense = _functions.permute_dims(native.detach(), order).to("cpu").contiguous()
    memory = memoryview(_parts.reinterpret(dense.reshape(-1), "uint8"))
    fields = {
        "dtype": native.dtype.name,
        "shape": native.shape,
        "order": tuple(order),
        "device": spell_device(native.device),
        "label": _core.label(x),
        "requires_grad": keeps_requires_grad and native.requires_grad,
    }
    data = pickle.PickleBuffer(memory) if int(protocol) >= 5 else memory.tobytes()
    return rebuild_tensor, (VERSION, _reference_to(type(x)), fields, data), x.__getstate__()


def _adopt(data: Any, dtype: str) -> Tensor:
    """A flat tensor over the bytes of `data`, or over a copy if it cannot use them in place."""
    import pickle

    memory = pickle.PickleBuffer(data).raw()
    is_bool = dtype == "bool"
    raw = _core.asarray(Tensor, memory.cast("?" if is_bool else "B"), None, None, None)
    if memory.readonly or _core.storage_address(raw) % 8 != 0:
        raw = raw.copy()
    return raw if is_bool else _parts.reinterpret(raw, dtype)


def rebuild_tensor(version: int, *content: Any) -> Any:
    """The tensor that `reduce_tensor` took apart, in this release or an earlier one."""
    import pickle
    import pkgutil

    if version != VERSION:
        raise pickle.UnpicklingError(
            f"this tensor was pickled in format {version}, and this release of ndloom reads "
            f"format {VERSION}: install a later one"
        )
    cls, fields, data = content
    shape, order = fields["shape"], fields["order"]
    flat = _adopt(data, fields["dtype"])
    if flat.size != math.prod(shape):
        raise pickle.UnpicklingError(f"a tensor of shape {shape} came with {flat.size} elements")
    cls = pkgutil.resolve_name(cls) if isinstance(cls, str) else cls
    # A dialect may have a rule of its own for where tensors live.
    device = getattr(cls, "_restore_device", restore_device)(fields["device"])
    dense = flat.to(device).reshape([shape[axis] for axis in order])
    elements = _functions.permute_dims(dense, [order.index(axis) for axis in range(len(order))])
    return _finish(cls, elements, fields["requires_grad"], fields["label"])


def duplicate(
    x: T, memo: dict[int, Any] | None = None, elements: _core.TensorBase | None = None
) -> T:
    """A leaf like `x` over `elements`, by default a copy of its own.

    Its attributes are those of `x`, or with a `memo` deep copies of them.
    """
    import copy

    native = _native(x)
    content = native.detach().copy() if elements is None else _native(elements)
    twin = _finish(type(x), content, native.requires_grad, _core.label(x))
    state: Any = x.__getstate__()
    if memo is not None:
        memo[id(x)] = twin
        state = copy.deepcopy(state, memo)
    if state is not None and hasattr(twin, "__setstate__"):
        twin.__setstate__(state)
    else:
        restore_attributes(twin, state)
    return twin


def restore_attributes(x: _core.TensorBase, state: Any) -> None:
    """The reverse of `object.__getstate__`."""
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    if attributes:
        vars(x).update(attributes)
    for name, value in slots.items():
        setattr(x, name, value)


for _protocol, _method in (
    ("__reduce_ex__", reduce_tensor),
    ("__copy__", duplicate),
    ("__deepcopy__", duplicate),
):
    setattr(AnyTensor, _protocol, _method)
