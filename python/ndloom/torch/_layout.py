"""The names of ways to lay elements out in memory."""

from __future__ import annotations

from typing import Any, TypeVar

from .. import _core, _functions

__all__ = """
channels_last channels_last_3d contiguous_format layout legacy_contiguous_format memory_format
preserve_format strided
""".split()  # noqa: SIM905

T = TypeVar("T", bound=_core.TensorBase)


class _Named:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class layout(_Named):  # noqa: N801
    """How a tensor stores its elements. Every tensor here is `strided`."""

    __module__ = "ndloom.torch"


class memory_format(_Named):  # noqa: N801
    """The order in which a tensor's dimensions lie in memory."""

    __module__ = "ndloom.torch"


strided = layout("strided")
contiguous_format = legacy_contiguous_format = memory_format("contiguous_format")
preserve_format = memory_format("preserve_format")
channels_last = memory_format("channels_last")
channels_last_3d = memory_format("channels_last_3d")

_RANKS = {channels_last: 4, channels_last_3d: 5}


def check_layout(given: Any, name: str) -> None:
    if given is not None and given is not strided:
        raise TypeError(f"{name}: layout must be torch.strided, not {given!r}")


def has_format(x: _core.TensorBase, wanted: memory_format) -> bool:
    if wanted in _RANKS:
        channels = x.ndim == _RANKS[wanted] and _functions.moveaxis(_core.detach(x), 1, -1)
        return channels is not False and _core.is_contiguous(channels)
    if wanted not in (contiguous_format, preserve_format):
        raise TypeError(f"memory_format must be a torch.memory_format, not {wanted!r}")
    return _core.is_contiguous(x)


def copy_in_format(x: T, wanted: memory_format) -> T:
    if wanted is preserve_format:
        return _functions.positive(x)
    if wanted is contiguous_format:
        return _functions.copy(x)
    if wanted not in _RANKS:
        raise TypeError(f"memory_format must be a torch.memory_format, not {wanted!r}")
    if x.ndim != _RANKS[wanted]:
        raise RuntimeError(f"{wanted} needs {_RANKS[wanted]} dimensions, not {x.ndim}")
    return _functions.moveaxis(_functions.copy(_functions.moveaxis(x, 1, -1)), -1, 1)
