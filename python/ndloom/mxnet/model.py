"""Checkpoints, and the oldest way to run one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._checkpoints import BatchEndParam, load_checkpoint, load_params, save_checkpoint
from .io import DataIter, NDArrayIter
from .module import Module
from .symbol import Symbol

__all__ = ["BatchEndParam", "FeedForward", "load_checkpoint", "load_params", "save_checkpoint"]


class FeedForward:
    """A trained model. `Module` trains one."""

    def __init__(
        self,
        symbol: Symbol,
        ctx: Any = None,
        *,
        numpy_batch_size: int = 128,
        arg_params: Mapping[str, Any] | None = None,
        aux_params: Mapping[str, Any] | None = None,
        allow_extra_params: bool = False,
        begin_epoch: int = 0,
    ) -> None:
        self.symbol, self.ctx, self.numpy_batch_size = symbol, ctx, numpy_batch_size
        self.arg_params, self.aux_params = arg_params or {}, aux_params or {}
        self.allow_extra_params, self.begin_epoch = allow_extra_params, begin_epoch
        self._module: Module | None = None

    @staticmethod
    def load(prefix: str, epoch: int, ctx: Any = None, **kwargs: Any) -> FeedForward:
        symbol, arguments, states = load_checkpoint(prefix, epoch)
        kwargs.update(arg_params=arguments, aux_params=states, begin_epoch=epoch)
        return FeedForward(symbol, ctx, **kwargs)

    def save(self, prefix: str, epoch: int | None = None) -> None:
        number = self.begin_epoch if epoch is None else epoch
        save_checkpoint(prefix, number, self.symbol, self.arg_params, self.aux_params)

    def _bound_to(self, batches: DataIter) -> Module:
        names = [each[0] for each in batches.provide_data]
        if self._module is None or self._module.data_names != names:
            labels = [x for x in self.symbol.list_arguments() if x.endswith("label")]
            self._module = module = Module(self.symbol, names, labels, context=self.ctx)
            module.bind(batches.provide_data, for_training=False)
            module.set_params(self.arg_params, self.aux_params, allow_extra=self.allow_extra_params)
        return self._module

    def predict(self, X: Any, num_batch: int | None = None, *, reset: bool = True) -> Any:  # noqa: N803
        """The output for an iterator or an array of samples, as a NumPy array or a list of them."""
        is_iterator = isinstance(X, DataIter)
        batches = X if is_iterator else NDArrayIter(X, None, min(len(X), self.numpy_batch_size))
        found = self._bound_to(batches).predict(
            batches, num_batch, reset=reset, always_output_list=True
        )
        return found[0].asnumpy() if len(found) == 1 else [each.asnumpy() for each in found]

    def score(self, X: DataIter, eval_metric: Any = "acc", num_batch: int | None = None) -> Any:  # noqa: N803
        """The metric's value on an iterator's batches."""
        values = [value for _, value in self._bound_to(X).score(X, eval_metric, num_batch)]
        return values[0] if len(values) == 1 else values
