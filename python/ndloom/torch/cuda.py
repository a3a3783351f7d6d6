"""The GPUs. An OpenCL device counts as a CUDA one."""

from __future__ import annotations

import functools
import time
from typing import Any

from .. import _core, _parts
from .._dialect.importer import offer_module
from .._foundation import device as _device
from ._device import DeviceLike, state, to_native
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._tensor import Tensor
from ._typed import CUDA_TYPES
from .amp import GradScaler, autocast, custom_bwd, custom_fwd
from .random import default_generator

globals().update(CUDA_TYPES)


class _Autocast(autocast):
    def __init__(self, enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> None:
        super().__init__("cuda", dtype, enabled, cache_enabled)


class _GradScaler(GradScaler):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cuda", *args, **kwargs)


amp = offer_module(f"{__name__}.amp")
vars(amp).update(
    autocast=_Autocast,
    GradScaler=_GradScaler,
    custom_fwd=functools.partial(custom_fwd, device_type="cuda"),
    custom_bwd=functools.partial(custom_bwd, device_type="cuda"),
)


def _gpu(given: DeviceLike | None) -> _device.Device:
    """The GPU that an argument names, by default the current one. It must exist."""
    native = to_native("cuda" if given is None else given)
    if native.kind != "gpu":
        raise ValueError(f"expected a cuda device, not {given}")
    _parts.empty(Tensor, 0, None, native)
    return native


def device_count() -> int:
    """How many GPUs can be used."""
    return _core.num_gpus()


def is_available() -> bool:
    """Whether there is a GPU."""
    return device_count() > 0


is_bf16_supported = is_available


def current_device() -> int:
    """The index of the GPU that plain 'cuda' means in this thread."""
    return _gpu(None).index


def set_device(device: DeviceLike) -> None:
    """Chooses the current GPU. A negative index changes nothing."""
    if not isinstance(device, int) or device >= 0:
        state.current_gpu = _gpu(device).index


class device:  # noqa: N801
    """A `with` block in which another GPU is the current one."""

    def __init__(self, device: DeviceLike | None) -> None:
        self._chosen = -1 if device is None else device

    def __enter__(self) -> None:
        self._outer = state.current_gpu
        set_device(self._chosen)

    def __exit__(self, *exception: object) -> None:
        state.current_gpu = self._outer


def get_device_name(device: DeviceLike | None = None) -> str:
    """What the GPU is."""
    return _core.describe_gpus()[_gpu(device).index].partition(": ")[2]


def synchronize(device: DeviceLike | None = None) -> None:
    """Waits for all pending work: that of `device`, and of the others too."""
    _gpu(device)
    _core.synchronize(Tensor)


def manual_seed(seed: Any) -> None:
    """Restarts the default generator, which the CPU shares. Without a GPU it does nothing."""
    if is_available():
        default_generator.manual_seed(int(seed))


manual_seed_all = manual_seed
empty_cache = _core.empty_cache


def _statistic(name: str, device: DeviceLike | None) -> int:
    return _core.memory_stats(_gpu(device))[name] if is_available() else 0


def memory_allocated(device: DeviceLike | None = None) -> int:
    """The bytes that tensors use on the GPU."""
    return _statistic("in_use", device)


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    """The most that `memory_allocated` has been since `reset_peak_memory_stats`."""
    return _statistic("peak", device)


def memory_reserved(device: DeviceLike | None = None) -> int:
    """`memory_allocated`, and the bytes that are kept for reuse."""
    return _statistic("in_use", device) + _statistic("cached", device)


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    """Makes `max_memory_allocated` start over."""
    _core.reset_peak_memory(_gpu(device))


class Event:
    """A point in the order of work. Recording one waits for all that came before it."""

    def __init__(self, enable_timing: bool = False) -> None:
        self._is_timed = enable_timing
        self._time: float | None = None

    def record(self) -> None:
        """Marks the present point."""
        synchronize()
        self._time = time.perf_counter()

    def synchronize(self) -> None:
        """Returns at once, since `record` has waited."""

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to another."""
        if self._time is None or end_event._time is None:
            raise ValueError("elapsed_time: both events must have been recorded")
        if not (self._is_timed and end_event._is_timed):
            raise ValueError("elapsed_time: both events must be made with enable_timing=True")
        return 1000 * (end_event._time - self._time)
