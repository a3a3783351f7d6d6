"""Loss scaling, which keeps small float16 gradients from vanishing."""

from __future__ import annotations

import warnings
from typing import Any

from ... import _core
from ... import _functions as fn
from ..._api.trees import map_leaves
from .._dtypes import float16

_SAVED = ("scale", "growth_factor", "backoff_factor", "growth_interval")


class GradScaler:
    """Multiplies a loss, and divides its gradients before a step, or skips it if they overflowed.

    The scale then shrinks. It grows after `growth_interval` good steps in a row.
    """

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 65536.0,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and device == "cuda" and not _core.num_gpus():
            warnings.warn("GradScaler: there is no GPU, so it is disabled", stacklevel=2)
            enabled = False
        if enabled and not backoff_factor < 1 < growth_factor:
            raise ValueError("GradScaler: growth_factor must be above 1, and backoff_factor below")
        self._enabled, self._scale, self._growth_tracker = enabled, float(init_scale), 0
        self._growth_factor, self._backoff_factor = growth_factor, backoff_factor
        self._growth_interval = growth_interval
        # By optimizer, since the last update.
        self._is_finite: dict[int, bool] = {}
        self._stepped: set[int] = set()

    def scale(self, outputs: Any) -> Any:
        """A loss, or several, times the scale."""
        return map_leaves(lambda x: x * self._scale, outputs) if self._enabled else outputs

    def unscale_(self, optimizer: Any) -> None:
        """Divides the gradients now, so that they can be clipped before `step`."""
        if not self._enabled:
            return
        if id(optimizer) in self._is_finite:
            raise RuntimeError("unscale_: this optimizer has been unscaled since the last update()")
        parameters = (x for group in optimizer.param_groups for x in group["params"])
        gradients = [_core.detach(x.grad) for x in parameters if x.grad is not None]
        if any(x.dtype is float16 for x in gradients):
            raise ValueError("unscale_: float16 gradients would vanish; keep parameters in float32")
        checks = [fn.all(fn.isfinite(fn.divide(x, self._scale, out=x))) for x in gradients]
        self._is_finite[id(optimizer)] = all(checks)

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Unscales if need be, and steps unless a gradient is infinite or NaN."""
        if self._enabled:
            if "closure" in kwargs or id(optimizer) in self._stepped:
                raise RuntimeError("step: it takes no closure, and comes once between updates")
            if id(optimizer) not in self._is_finite:
                self.unscale_(optimizer)
            self._stepped.add(id(optimizer))
        return optimizer.step(*args, **kwargs) if self._is_finite.get(id(optimizer), True) else None

    def update(self, new_scale: Any = None) -> None:
        """Ends a round of steps, and adjusts the scale or sets it."""
        if not self._enabled:
            return
        if new_scale is not None:
            self._scale = float(new_scale)
        elif not self._is_finite:
            raise RuntimeError("update: no optimizer has stepped since the last one")
        elif all(self._is_finite.values()):
            self._growth_tracker = (self._growth_tracker + 1) % self._growth_interval
            if self._growth_tracker == 0 and self._scale * self._growth_factor < 2.0**128:
                self._scale *= self._growth_factor
        else:
            self._scale, self._growth_tracker = self._scale * self._backoff_factor, 0
        self._is_finite, self._stepped = {}, set()

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        return self._scale if self._enabled else 1.0

    def state_dict(self) -> dict[str, Any]:
        saved = {name: getattr(self, f"_{name}") for name in _SAVED}
        return saved | {"_growth_tracker": self._growth_tracker} if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if self._enabled:
            if not state_dict:
                raise RuntimeError("load_state_dict: the state is that of a disabled GradScaler")
            vars(self).update({f"_{name}": state_dict[name] for name in _SAVED})
            self._growth_tracker = state_dict["_growth_tracker"]
