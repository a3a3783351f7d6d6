"""Loops over the batches of an iterator."""

import itertools
import logging
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy

from .. import metric
from .. import ndarray as nd
from .._checkpoints import BatchEndParam, load_arrays, save_arrays
from ..initializer import Uniform
from ..io import DataBatch

DEFAULT_INITIALIZER = Uniform(0.01)
DEFAULT_SETTINGS = (("learning_rate", 0.01),)


def _notify(callbacks: Any, *args: Any) -> None:
    for callback in callbacks if isinstance(callbacks, list | tuple) else filter(None, [callbacks]):
        callback(*args)


class BaseModule:
    """A subclass has the steps that these loops call."""

    symbol: Any
    bind: Any
    init_params: Any
    init_optimizer: Any
    get_params: Any
    forward: Any
    backward: Any
    update: Any
    update_metric: Any
    get_outputs: Any

    def __init__(self, logger: Any = logging) -> None:
        self.logger = logger
        self.binded = self.for_training = self.inputs_need_grad = False
        self.params_initialized = self.optimizer_initialized = False

    def forward_backward(self, data_batch: DataBatch) -> None:
        self.forward(data_batch, is_train=True)
        self.backward()

    def set_params(
        self,
        arg_params: Mapping[str, nd.NDArray],
        aux_params: Mapping[str, nd.NDArray],
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        self.init_params(None, arg_params, aux_params, allow_missing, force_init, allow_extra)

    def save_params(self, fname: str) -> None:
        save_arrays(fname, *self.get_params())

    def load_params(self, fname: str) -> None:
        self.set_params(*load_arrays(fname))

    def _evaluated(self, batches: Any, count: int | None, reset: bool) -> Iterator[tuple[int, Any]]:
        if reset:
            batches.reset()
        for number, batch in enumerate(itertools.islice(batches, count)):
            self.forward(batch, is_train=False)
            yield number, batch

    def score(
        self,
        eval_data: Any,
        eval_metric: Any,
        num_batch: int | None = None,
        batch_end_callback: Any = None,
        score_end_callback: Any = None,
        reset: bool = True,
        epoch: int = 0,
    ) -> list[tuple[str, Any]]:
        """The metric's names and values."""
        measure, number = metric.create(eval_metric), -1
        measure.reset()
        for number, batch in self._evaluated(eval_data, num_batch, reset):
            self.update_metric(measure, batch.label)
            _notify(batch_end_callback, BatchEndParam(epoch, number, measure, locals()))
        _notify(score_end_callback, BatchEndParam(epoch, number + 1, measure, locals()))
        return list(measure.get_name_value())

    def iter_predict(
        self, eval_data: Any, num_batch: int | None = None, reset: bool = True
    ) -> Iterator[tuple[list[nd.NDArray], int, Any]]:
        """Each batch's outputs without their padding, its number, and the batch."""
        for number, batch in self._evaluated(eval_data, num_batch, reset):
            yield [x[: len(x) - (batch.pad or 0)].copy() for x in self.get_outputs()], number, batch

    def predict(
        self,
        eval_data: Any,
        num_batch: int | None = None,
        merge_batches: bool = True,
        reset: bool = True,
        always_output_list: bool = False,
    ) -> Any:
        """The outputs for an iterator's batches, or the first output for one array."""
        if isinstance(eval_data, nd.NDArray | numpy.ndarray):
            self.forward(DataBatch([eval_data]), is_train=False)
            return self.get_outputs()[0].copy()
        batches = [outputs for outputs, _, _ in self.iter_predict(eval_data, num_batch, reset)]
        if not merge_batches:
            return batches
        merged = [nd.concat(*each, dim=0) for each in zip(*batches, strict=True)]
        return merged[0] if len(merged) == 1 and not always_output_list else merged

    def fit(
        self,
        train_data: Any,
        eval_data: Any = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Any = None,
        batch_end_callback: Any = None,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_SETTINGS,
        eval_end_callback: Any = None,
        eval_batch_end_callback: Any = None,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Mapping[str, nd.NDArray] | None = None,
        aux_params: Mapping[str, nd.NDArray] | None = None,
        allow_missing: bool = False,
        force_rebind: bool = False,
        force_init: bool = False,
        begin_epoch: int = 0,
        num_epoch: int | None = None,
        validation_metric: Any = None,
        monitor: None = None,
    ) -> None:
        """Binds, initializes, and trains from `begin_epoch` up to `num_epoch`."""
        if num_epoch is None or monitor is not None:
            raise AssertionError("fit: num_epoch must be given, and a monitor is not supported")
        self.bind(train_data.provide_data, train_data.provide_label, force_rebind=force_rebind)
        self.init_params(initializer, arg_params, aux_params, allow_missing, force_init)
        self.init_optimizer(kvstore, optimizer, optimizer_params)
        measure = metric.create(eval_metric)
        for epoch in range(begin_epoch, num_epoch):
            start = time.perf_counter()
            measure.reset()
            for number, data_batch in enumerate(train_data):
                self.forward_backward(data_batch)
                self.update()
                self.update_metric(measure, data_batch.label)
                _notify(batch_end_callback, BatchEndParam(epoch, number, measure, locals()))
            for pair in measure.get_global_name_value():
                self.logger.info("Epoch[%d] Train-%s=%f", epoch, *pair)
            self.logger.info("Epoch[%d] Time cost=%.3f", epoch, time.perf_counter() - start)
            _notify(epoch_end_callback, epoch, self.symbol, *self.get_params())
            if eval_data is not None:
                callbacks = (eval_batch_end_callback, eval_end_callback)
                for pair in self.score(
                    eval_data, validation_metric or measure, None, *callbacks, True, epoch
                ):
                    self.logger.info("Epoch[%d] Validation-%s=%f", epoch, *pair)
            train_data.reset()
