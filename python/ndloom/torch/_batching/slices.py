"""A tensor that stands for each slice of another."""

from __future__ import annotations

import threading
from typing import Any, Self

from ... import _core, _parts
from ... import _functions as fn
from .._tensor import Tensor


class Unbatchable(Exception):  # noqa: N818
    """Makes `vmap` call its function once for each slice instead."""


class _State(threading.local):
    count: int | None = None
    """The number of slices, while a function runs on them all."""


state = _State()


class Slices(Tensor):
    """Has the shape and dtype of one slice of `whole`, along its first axis.

    Its own elements are on the meta device, so code that gets past `__torch_function__` fails
    rather than compute with a wrong slice.
    """

    whole: Any

    def __new__(cls, whole: Any) -> Self:
        made = _core.TensorBase.__new__(
            cls, _parts.empty(Tensor, whole.shape[1:], whole.dtype, "meta")
        )
        made.whole = whole
        return made

    device: Any = property(lambda self: self.whole.device)
    is_cpu: Any = property(lambda self: self.whole.is_cpu)
    is_cuda: Any = property(lambda self: self.whole.is_cuda)
    is_meta: Any = property(lambda self: self.whole.is_meta)
    requires_grad: Any = property(lambda self: self.whole.requires_grad)


def whole_of(x: Any) -> Any:
    """All slices, also of a tensor that is the same in each."""
    if isinstance(x, Slices):
        return x.whole
    if x.is_meta:
        raise Unbatchable
    return fn.broadcast_to(x, (state.count, *x.shape))  # type: ignore[arg-type]
