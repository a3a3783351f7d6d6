"""A network with all that its training needs."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..nn import Cell, TrainOneStepCell, WithEvalCell, WithLossCell
from ..nn.metrics import Loss, get_metric_fn
from .callback import RunContext

_Notify = Callable[[str], None]


class Model:
    """Without `loss_fn`, the network gives its own loss, and `eval_network` what the metrics read.

    `eval_indexes` are the places of the loss, the predictions and the labels in that. The sink
    settings are hints about feeding an accelerator.
    """

    def __init__(
        self,
        network: Cell,
        loss_fn: Any = None,
        optimizer: Any = None,
        metrics: Any = None,
        eval_network: Cell | None = None,
        eval_indexes: Sequence[int] | None = None,
        amp_level: str = "O0",
    ) -> None:
        if amp_level != "O0":
            raise NotImplementedError(
                f"Model: only the amp_level 'O0' is supported, not {amp_level!r}"
            )
        self.predict_network, self._loss_fn, self._optimizer = network, loss_fn, optimizer
        with_loss = network if loss_fn is None else WithLossCell(network, loss_fn)
        self.train_network = (
            with_loss if optimizer is None else TrainOneStepCell(with_loss, optimizer)
        )
        self._metrics = (
            metrics if isinstance(metrics, dict) else {x: get_metric_fn(x) for x in metrics or ()}
        )
        if eval_network is None and loss_fn is not None:
            eval_network, eval_indexes = WithEvalCell(network, loss_fn), (0, 1, 2)
        self.eval_network, self._eval_indexes = eval_network, eval_indexes

    @contextlib.contextmanager
    def _running(self, mode: str, callbacks: Any, run: RunContext) -> Iterator[_Notify]:
        listed = (
            callbacks
            if isinstance(callbacks, list | tuple)
            else [callbacks] * (callbacks is not None)
        )

        def notify(event: str) -> None:
            run.original_args().mode = mode
            for each in listed:
                getattr(each, f"on_{mode}_{event}")(run)

        with contextlib.ExitStack() as stack:
            for each in listed:
                stack.enter_context(each)
            notify("begin")
            yield notify
            notify("end")

    def _context(self, **state: Any) -> RunContext:
        networks = {"network": self.predict_network, "train_network": self.train_network}
        return RunContext(
            {**networks, "loss_fn": self._loss_fn, "optimizer": self._optimizer, **state}
        )

    def fit(
        self,
        epoch: int,
        train_dataset: Any,
        valid_dataset: Any = None,
        valid_frequency: int | Sequence[int] = 1,
        callbacks: Any = None,
        dataset_sink_mode: bool = False,
        valid_dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """Trains up to `epoch`, and evaluates after every so many epochs, or after those listed."""
        if dataset_sink_mode and sink_size > 0:
            raise NotImplementedError(
                "Model: an epoch is one pass over the data, so sink_size must be -1"
            )
        count = train_dataset.get_dataset_size()
        run = self._context(
            epoch_num=epoch, batch_num=count, train_dataset=train_dataset, cur_step_num=0
        )
        state = run.original_args()
        checked = (
            range(0, epoch + 1, valid_frequency)
            if isinstance(valid_frequency, int)
            else valid_frequency
        )
        with self._running("train", callbacks, run) as notify:
            for state.cur_epoch_num in range(initial_epoch + 1, epoch + 1):
                notify("epoch_begin")
                for state.train_dataset_element in train_dataset.create_tuple_iterator():
                    state.cur_step_num += 1
                    notify("step_begin")
                    if not self.train_network.training or not self.predict_network.training:
                        self.train_network.set_train()
                    state.net_outputs = self.train_network(*state.train_dataset_element)
                    notify("step_end")
                    if run.get_stop_requested():
                        break
                state.metrics = state.eval_results = None
                if valid_dataset is not None and state.cur_epoch_num in checked:
                    self._evaluate(valid_dataset, callbacks, run)
                notify("epoch_end")
                if run.get_stop_requested():
                    break

    def train(
        self,
        epoch: int,
        train_dataset: Any,
        callbacks: Any = None,
        dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """`fit`, without evaluation."""
        self.fit(
            epoch,
            train_dataset,
            None,
            1,
            callbacks,
            dataset_sink_mode,
            False,
            sink_size,
            initial_epoch,
        )

    def _evaluate(self, dataset: Any, callbacks: Any, outer: RunContext) -> dict[str, Any]:
        if not self._metrics or self.eval_network is None:
            raise ValueError("Model: evaluation needs metrics, and a loss_fn or an eval_network")
        run = RunContext(
            {**outer.original_args(), "batch_num": dataset.get_dataset_size(), "cur_step_num": 0}
        )
        state, mean_loss, places = run.original_args(), Loss(), self._eval_indexes
        self.eval_network.set_train(False)
        for metric in self._metrics.values():
            metric.clear()
        with self._running("eval", callbacks, run) as notify:
            notify("epoch_begin")
            for batch in dataset.create_tuple_iterator():
                state.cur_step_num += 1
                notify("step_begin")
                state.net_outputs = outputs = self.eval_network(*batch)
                for metric in (*self._metrics.values(), *[mean_loss] * bool(places)):
                    chosen = places and (places[:1] if isinstance(metric, Loss) else places[1:])
                    metric.update(*([outputs[place] for place in chosen] if chosen else outputs))
                notify("step_end")
            found = {name: metric.eval() for name, metric in self._metrics.items()}
            results = {**found, "eval_loss": mean_loss.eval()} if places else found
            for each in (state, outer.original_args()):
                each.update(metrics=found, eval_results=results)
            notify("epoch_end")
        return found

    def eval(
        self, valid_dataset: Any, callbacks: Any = None, dataset_sink_mode: bool = False
    ) -> dict[str, Any]:
        """Each metric's value."""
        return self._evaluate(valid_dataset, callbacks, self._context(epoch_num=1, cur_epoch_num=1))

    def predict(self, *predict_data: Any) -> Any:
        return self.predict_network.set_train(False)(*predict_data)
