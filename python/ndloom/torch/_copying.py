"""`copy` and `pickle`, where PyTorch's rules are not the native ones."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from .. import _core, _functions, _parts
from .._pickling import duplicate
from ._tensor import Tensor, also_method, whole_storage


def relocate(x: Tensor, moved: dict[Any, Tensor], move: Callable[[Tensor], Tensor]) -> Tensor:
    """`x` as a view of what `move` makes of its storage. `moved` lets aliases stay aliases."""
    if x.is_meta:
        return move(_core.detach(x))
    key = (_core.storage_address(x), _core.storage_bytes(x), x.dtype, x.device)
    if key not in moved:
        moved[key] = move(whole_storage(x))
    start = _core.storage_offset(moved[key]) + _core.storage_offset(x)
    return _core.detach(_parts.as_strided(moved[key], x.shape, x.strides, start))


@also_method
def __getstate__(self: Tensor) -> dict[str, Any] | None:  # noqa: N807
    return vars(self) or None


@also_method
def __copy__(self: Tensor) -> Tensor:  # noqa: N807
    return duplicate(self, elements=self)


@also_method
def __deepcopy__(self: Tensor, memo: dict[Any, Any]) -> Tensor:  # noqa: N807
    if not self.is_leaf:
        raise RuntimeError(
            "deepcopy: only a leaf of the graph can be copied; use detach().clone() for a result"
        )
    twin = duplicate(self, memo, relocate(self, memo.setdefault(__name__, {}), _functions.copy))
    if self.grad is not None:
        twin.grad = copy.deepcopy(self.grad, memo)
    return twin
