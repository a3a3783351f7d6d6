"""The GPUs, under names that do not say which kind they are."""

from __future__ import annotations

from ._device import device
from .cuda import current_device, set_device
from .cuda import device_count as device_count
from .cuda import empty_cache as empty_cache
from .cuda import is_available as is_available
from .cuda import max_memory_allocated as max_memory_allocated
from .cuda import memory_allocated as memory_allocated
from .cuda import memory_reserved as memory_reserved
from .cuda import reset_peak_memory_stats as reset_peak_memory_stats
from .cuda import synchronize as synchronize

current_device_index = current_device
set_device_index = set_device


def current_accelerator(check_available: bool = False) -> device | None:
    """`device("cuda")` if there is a GPU, else None. Availability is always checked."""
    return device("cuda") if is_available() else None
