"""Settings for the whole process, of which the device is the one that matters."""

from __future__ import annotations

import gc
from typing import Any

from .. import _core, _functions, _parts
from .._foundation import device as _device
from . import _target
from ._arguments import choose
from .common import dtype as mstype
from .common.tensor import Tensor

__all__ = ["GRAPH_MODE", "PYNATIVE_MODE", "get_context", "set_context", "set_device"]

GRAPH_MODE = 0
PYNATIVE_MODE = 1

# These tune MindSpore's compiler, memory pool and logs. They are kept, and change no result.
_hints: dict[str, Any] = {
    "check_bprop": False,
    "compile_cache_path": "",
    "deterministic": "OFF",
    "enable_compile_cache": False,
    "enable_graph_kernel": False,
    "enable_reduce_precision": True,
    "jit_config": {},
    "jit_syntax_level": 2,
    "max_call_depth": 1000,
    "max_device_memory": "1024GB",
    "memory_optimize_level": "O0",
    "mempool_block_size": "1GB",
    "pynative_synchronize": False,
    "reserve_class_name_in_scope": True,
    "runtime_num_threads": 30,
    "save_graphs": False,
    "save_graphs_path": ".",
}
_settings: dict[str, Any] = {"mode": PYNATIVE_MODE, "device_target": "CPU", "device_id": 0} | _hints


def set_context(**kwargs: Any) -> None:
    """Changes settings; a failed call changes none.

    `device_target` ('CPU' or 'GPU') and `device_id` choose where all tensors live, and move those
    that exist. Either `mode` runs eagerly. The other settings are hints that change no result.
    """
    for key in kwargs:
        choose("set_context", "a setting", key, *_settings)
    wanted = _settings | kwargs
    choose("set_context", "mode", wanted["mode"], GRAPH_MODE, PYNATIVE_MODE)
    place = _device_for(wanted["device_target"], wanted["device_id"])
    if place != _target.device():
        _move_all_tensors(place)
        _target.choose(place)
    _settings.update(kwargs)


def get_context(attr_key: str) -> Any:
    """The value of one setting."""
    return _settings[choose("get_context", "the setting", attr_key, *_settings)]


def set_device(device_target: str, device_id: int | None = None) -> None:
    """Chooses where all tensors live, as `set_context` does."""
    set_context(device_target=device_target, device_id=device_id or 0)


def _device_for(target: str, index: int) -> _device.Device:
    choose("set_context", "device_target", target, "CPU", "GPU", "Ascend")
    if not isinstance(index, int):
        raise TypeError(f"set_context: device_id must be an int, not {index!r}")
    if index < 0:
        raise ValueError(f"set_context: device_id cannot be negative, but is {index}")
    if target == "Ascend":
        raise RuntimeError("set_context: ndloom does not run on Ascend; use 'GPU' or 'CPU'")
    if target == "CPU":
        return _device.cpu
    try:
        _parts.empty(Tensor, 1, None, _device.gpu(index))
    except RuntimeError as missing:
        raise RuntimeError(f"set_context: {str(missing).removeprefix('empty: ')}") from None
    return _device.gpu(index)


def _move_all_tensors(place: _device.Device) -> None:
    """Copies each storage once, so that views still share. Operators then never check devices."""
    living = [x for x in gc.get_objects() if issubclass(type(x), Tensor)]
    # Bools can be read as bytes, but not the reverse.
    living.sort(key=lambda x: x.dtype is not mstype.bool_)
    storages: dict[int, Tensor] = {}
    moved = [_moved(_core.detach(x), place, storages) for x in living]
    for storage in storages.values():
        _core.wait(storage)  # Running out of memory must come before the first change.
    for x, copy in zip(living, moved, strict=True):
        _core.rebind(x, copy)


def _moved(x: Tensor, place: _device.Device, storages: dict[int, Tensor]) -> Tensor:
    if x.size == 0:
        return _functions.to_device(x, place)
    address = _core.storage_address(x)
    if address not in storages:
        first = _parts.as_strided(x, 1, 1, 0)
        byte = first if x.itemsize == 1 else _parts.reinterpret(first, mstype.uint8)
        whole = _parts.as_strided(byte, _core.storage_bytes(x), 1, 0)
        storages[address] = _functions.to_device(whole, place)
    first = _parts.reinterpret(storages[address][: x.itemsize], x.dtype)
    return _core.detach(_parts.as_strided(first, x.shape, x.stride(), _core.storage_offset(x)))
