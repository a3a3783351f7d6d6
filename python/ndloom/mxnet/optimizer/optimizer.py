"""What the optimizers share, and the states that they keep."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy

from ..._files import leaves, transfer
from ..._files.records import Record
from .._registry import Registry
from ..base import MXNetError
from ..ndarray.ndarray import NDArray, from_saved, scalar_type


class Optimizer:
    """A subclass defines `create_state` and `update`.

    Gradients are multiplied by `rescale_grad` and limited to `clip_gradient`. A weight's rate and
    decay are multiplied as its entry in `param_dict`, its attributes in `sym`, or `set_lr_mult` and
    `set_wd_mult` say. With `multi_precision`, a float16 weight has a float32 master copy.
    """

    opt_registry: ClassVar[Registry]
    register: ClassVar[Any]
    create_optimizer: ClassVar[Any]
    aggregate_num = 0
    # Where MXNet's states have the master copy in their pair.
    _master_place = 0

    def __init__(
        self,
        rescale_grad: float = 1.0,
        param_idx2name: Mapping[Any, str] | None = None,
        wd: float = 0.0,
        clip_gradient: float | None = None,
        learning_rate: float | None = None,
        lr_scheduler: Any = None,
        sym: Any = None,
        begin_num_update: int = 0,
        multi_precision: bool = False,
        param_dict: Mapping[Any, Any] | None = None,
    ) -> None:
        self.rescale_grad, self.wd, self.clip_gradient = rescale_grad, wd, clip_gradient
        self.lr = 0.01 if learning_rate is None else learning_rate
        self.lr_scheduler, self.multi_precision = lr_scheduler, multi_precision
        if lr_scheduler is not None and learning_rate is not None:
            lr_scheduler.base_lr = learning_rate
        self.begin_num_update = self.num_update = begin_num_update
        self._index_update_count: dict[Any, int] = {}
        self.idx2name, self.param_dict = dict(param_idx2name or {}), param_dict or {}
        self._attributes = {} if sym is None else sym.attr_dict()
        self.set_lr_mult({})
        self.set_wd_mult({})

    @property
    def learning_rate(self) -> float:
        return self.lr if self.lr_scheduler is None else float(self.lr_scheduler(self.num_update))

    def set_learning_rate(self, lr: float) -> None:
        if self.lr_scheduler is not None:
            raise UserWarning("the learning rate cannot be set while a scheduler decides it")
        self.lr = lr

    def _declared(self, key: str) -> dict[Any, float]:
        return {name: float(each[key]) for name, each in self._attributes.items() if key in each}

    def set_lr_mult(self, args_lr_mult: Mapping[Any, float]) -> None:
        self.lr_mult = {**self._declared("__lr_mult__"), **args_lr_mult}

    def set_wd_mult(self, args_wd_mult: Mapping[Any, float]) -> None:
        """Of the weights in `param_idx2name`, only a `_weight` or `_gamma` decays by default."""
        spared = {x: 0.0 for x in self.idx2name.values() if not x.endswith(("_weight", "_gamma"))}
        self.wd_mult = {**spared, **self._declared("__wd_mult__"), **args_wd_mult}

    def _update_count(self, index: Any) -> None:
        for each in index if isinstance(index, list | tuple) else [index]:
            count = self._index_update_count.get(each, self.begin_num_update) + 1
            self._index_update_count[each] = count
            self.num_update = max(self.num_update, count)

    def _multiplier(self, index: Any, kind: str) -> float:
        if index in self.param_dict:
            return float(getattr(self.param_dict[index], kind))
        table = getattr(self, kind)
        return float(table.get(index, table.get(self.idx2name.get(index), 1)))

    def _get_lr(self, index: Any) -> float:
        return self.learning_rate * self._multiplier(index, "lr_mult")

    def _get_wd(self, index: Any) -> float:
        return self.wd * self._multiplier(index, "wd_mult")

    def create_state(self, index: Any, weight: NDArray) -> Any:
        """What `update` remembers of a weight."""

    def update(self, index: Any, weight: NDArray, grad: NDArray, state: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define update")

    def _has_master(self, weight: NDArray) -> bool:
        return self.multi_precision and scalar_type(weight.dtype) is numpy.float16

    def create_state_multi_precision(self, index: Any, weight: NDArray) -> Any:
        if not self._has_master(weight):
            return self.create_state(index, weight)
        master = weight.detach().astype("float32")
        state = self.create_state(index, master)
        return (state, master) if self._master_place else (master, state)

    def update_multi_precision(
        self, index: Any, weight: NDArray, grad: NDArray, state: Any
    ) -> None:
        if not self._has_master(weight):
            self.update(index, weight, grad, state)
            return
        master = state[self._master_place]
        self.update(index, master, grad.astype("float32"), state[1 - self._master_place])
        weight.detach()[:] = master

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "param_dict": {}}


Optimizer.opt_registry = _registry = Registry(Optimizer)
Optimizer.register = register = _registry.register
Optimizer.create_optimizer = create = _registry.create
_PROGRESS = ("num_update", "_index_update_count", "m_schedule", "lr")


def _revived(kind: str, payload: Any, location: str) -> Any:
    revive = leaves.revive if kind in leaves.RECORD_KINDS else from_saved
    return revive(kind, payload, location)


def _beside(state: Any, weight: NDArray) -> Any:
    if isinstance(state, tuple | list):
        return tuple(_beside(each, weight) for each in state)
    return state.as_in_context(weight.context) if isinstance(state, NDArray) else state


class Updater:
    """Applies an optimizer, and keeps its `states` by the weights' indices."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.states: dict[Any, Any] = {}
        self._loaded: set[Any] = set()

    def __call__(self, index: Any, grad: Any, weight: Any) -> None:
        if isinstance(index, list | tuple):
            for each in zip(index, grad, weight, strict=True):
                self(*each)
            return
        if index not in self.states:
            self.states[index] = self.optimizer.create_state_multi_precision(index, weight)
        elif index in self._loaded:
            self._loaded.remove(index)
            self.states[index] = _beside(self.states[index], weight)
        self.optimizer.update_multi_precision(index, weight, grad, self.states[index])

    def get_states(self, dump_optimizer: bool = False) -> bytes:
        """The states; with `dump_optimizer`, the counts of updates and the learning rate too."""
        progress = {key: x for key, x in vars(self.optimizer).items() if key in _PROGRESS}
        saved = (self.states, progress if dump_optimizer else {})
        transfer.write(file := io.BytesIO(), saved, leaves.describe, "safetensors")
        return file.getvalue()

    def set_states(self, states: bytes) -> None:
        """Takes what `get_states` gave here or in MXNet. The optimizer keeps its other settings."""
        file, place = io.BytesIO(states), leaves.restore_device
        match transfer.read(file, _revived, place, allow=lambda name: True).value:
            case (dict(found), dict(progress) | Record(state=dict(progress))):
                vars(self.optimizer).update({k: x for k, x in progress.items() if k in _PROGRESS})
            case dict(found):
                pass
            case _:
                raise MXNetError("the file holds no optimizer's states")
        indices = {name: index for index, name in self.optimizer.idx2name.items()}
        self.states = {indices.get(key, key): state for key, state in found.items()}
        self._loaded = set(self.states)


get_updater = Updater
