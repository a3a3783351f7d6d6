"""A module for each length of sequence, all with the same parameters."""

import logging
from collections.abc import Callable
from typing import Any

from ..io import DataBatch
from .base_module import BaseModule
from .module import Module


class BucketingModule(BaseModule):
    """`sym_gen(key)` gives a symbol and the names of its data and labels. A batch has its key."""

    def __init__(
        self,
        sym_gen: Callable[[Any], Any],
        default_bucket_key: Any = None,
        logger: Any = logging,
        context: Any = None,
        **kwargs: Any,
    ) -> None:
        self.logger, self._default_key = logger, default_bucket_key
        kwargs.update(logger=logger, context=context)
        self._make: Callable[[Any], Module] = lambda key: Module(*sym_gen(key), **kwargs)
        self._first = self._current = self._make(default_bucket_key)
        self._buckets = {default_bucket_key: self._first}

    def __getattr__(self, name: str) -> Any:
        is_shared = name in (
            "bind",
            "init_params",
            "init_optimizer",
            "get_params",
            "save_checkpoint",
        )
        return getattr(vars(self).get("_first" if is_shared else "_current"), name)

    def switch_bucket(self, bucket_key: Any, data_shapes: Any, label_shapes: Any = None) -> None:
        first = self._first
        if bucket_key not in self._buckets:
            module = self._make(bucket_key)
            modes = (first.for_training, first.inputs_need_grad)
            module.bind(data_shapes, label_shapes, *modes, shared_module=first)
            self._buckets[bucket_key] = module
        self._current = self._buckets[bucket_key]
        self._current.params_initialized = first.params_initialized
        if first.optimizer_initialized:
            self._current.borrow_optimizer(first)

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        key = self._default_key if data_batch.bucket_key is None else data_batch.bucket_key
        self.switch_bucket(key, data_batch.provide_data, data_batch.provide_label)
        self._current.forward(data_batch, is_train)
