"""`DataParallel`, on one device."""

from __future__ import annotations

from typing import Any

from ... import _core
from ..._api.trees import map_leaves
from .._device import device
from .._tensor import Tensor
from .modules.module import Module

__all__ = ["DataParallel"]


class DataParallel(Module):
    """Runs `module` on the whole batch, on the first of `device_ids`, or where it is without GPUs.

    With nothing to split, `dim` has no effect.
    """

    def __init__(
        self, module: Module, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        super().__init__()
        self.module, self.device_ids = module, []
        if _core.num_gpus():
            self.device_ids = [device((device_ids or [0])[0]).index or 0]
            self.output_device = self.device_ids[0] if output_device is None else output_device
            self.dim = dim
            module.to(self.device_ids[0])

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if not self.device_ids:
            return self.module(*inputs, **kwargs)

        def moved(tree: Any, place: Any) -> Any:
            return map_leaves(lambda x: x.to(place) if isinstance(x, Tensor) else x, tree)  # type: ignore[attr-defined]

        inputs, kwargs = moved((inputs, kwargs), self.device_ids[0])
        output = self.module(*inputs, **kwargs)
        return (
            output
            if self.output_device == self.device_ids[0]
            else moved(output, self.output_device)
        )
