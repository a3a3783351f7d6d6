"""What `Model` calls around its runs, epochs and steps."""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from ... import _functions as fn
from ..common.tensor import Tensor
from .serialization import load_param_into_net, save_checkpoint

__all__ = [
    "Callback", "CheckpointConfig", "EarlyStopping", "History", "LambdaCallback",
    "LearningRateScheduler", "LossMonitor", "ModelCheckpoint", "ReduceLROnPlateau", "RunContext",
    "TimeMonitor",
]  # fmt: skip

_EVENTS = ("begin", "epoch_begin", "step_begin", "step_end", "epoch_end", "end")


class _State(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        return self.get(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


class RunContext:
    """`original_args` has the run's state, such as `cur_step_num` and `net_outputs`."""

    def __init__(self, original_args: Mapping[str, Any]) -> None:
        self._state, self._stops = _State(original_args), False

    def original_args(self) -> _State:
        return self._state

    def request_stop(self) -> None:
        self._stops = True

    def get_stop_requested(self) -> bool:
        return self._stops


class Callback:
    """Each `on_train_` and `on_eval_` method defaults to the bare one, such as `step_end`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Its run has ended."""

    def _forward(self, event: str, run_context: RunContext) -> None:
        if (method := getattr(self, event, None)) is not None:
            method(run_context)


for _event in _EVENTS:
    for _mode in ("train", "eval"):
        setattr(
            Callback, f"on_{_mode}_{_event}", functools.partialmethod(Callback._forward, _event)
        )


class LambdaCallback(Callback):
    """Functions of the run's context, by the names of the methods that they stand for."""

    def __init__(self, **functions: Callable[[RunContext], object] | None) -> None:
        if unknown := [
            name for name in functions if not name.startswith("on_") or not hasattr(self, name)
        ]:
            raise TypeError(f"LambdaCallback: there is no event {unknown[0]}")
        vars(self).update({name: each for name, each in functions.items() if each})


def _loss_of(state: _State) -> float:
    outputs = state.net_outputs
    return float(fn.mean(outputs[0] if isinstance(outputs, tuple | list) else outputs))


def _step_in_epoch(state: _State) -> int:
    return int((state.cur_step_num - 1) % state.batch_num + 1)


class LossMonitor(Callback):
    """Prints the loss after every `per_print_times` steps, and raises if it is not finite."""

    def __init__(self, per_print_times: int = 1) -> None:
        self._period = per_print_times

    def on_train_step_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        place, loss = f"epoch: {state.cur_epoch_num} step: {_step_in_epoch(state)}", _loss_of(state)
        if not math.isfinite(loss):
            raise ValueError(f"{place}: the loss is {loss}, so training stops")
        if self._period and state.cur_step_num % self._period == 0:
            print(f"{place}, loss is {loss}", flush=True)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        if (state := run_context.original_args()).metrics:
            print(f"Eval result: epoch {state.cur_epoch_num}, metrics: {state.metrics}")


class TimeMonitor(Callback):
    """Prints each epoch's time, and that of a step; by default there is one for each batch."""

    def __init__(self, data_size: int | None = None) -> None:
        self.data_size, self._starts = data_size, dict[str, float]()

    def epoch_begin(self, run_context: RunContext) -> None:
        self._starts[run_context.original_args().mode] = time.perf_counter()

    def epoch_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        spent, steps = (
            1000 * (time.perf_counter() - self._starts[state.mode]),
            self.data_size or state.batch_num,
        )
        print(
            f"{state.mode.title()} epoch time: {spent:.3f} ms,",
            f"per step time: {spent / steps:.3f} ms",
            flush=True,
        )


class History(Callback):
    """Keeps each epoch's number in `epoch`, and its last loss and its metrics in `history`."""

    def __init__(self) -> None:
        self.epoch: dict[str, list[int]] = {"epoch": []}
        self.history: dict[str, list[Any]] = {}

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        self.epoch["epoch"].append(state.cur_epoch_num)
        for name, value in {"net_output": _loss_of(state), **(state.metrics or {})}.items():
            self.history.setdefault(name, []).append(value)


class LearningRateScheduler(Callback):
    """Sets the rate to `learning_rate_function(rate, step)` after each step."""

    def __init__(self, learning_rate_function: Callable[[float, int], float]) -> None:
        self._function = learning_rate_function

    def on_train_step_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        rate = state.optimizer.learning_rate
        rate.set_data(self._function(float(rate), state.cur_step_num))


class _Watching(Callback):
    """Counts the epochs since a measure last improved by `min_delta`."""

    def __init__(
        self, monitor: str, mode: str, min_delta: float, best: float | None = None
    ) -> None:
        if mode not in ("auto", "min", "max"):
            raise ValueError(f"mode must be 'auto', 'min' or 'max', not {mode!r}")
        self._sign = -1 if mode == "max" or (mode == "auto" and "acc" in monitor) else 1
        self.monitor, self.min_delta, self.wait = monitor, abs(min_delta), 0
        self.best = self._sign * math.inf if best is None else best

    def _has_improved(self, state: _State) -> bool | None:
        """None if the epoch has no such measure."""
        measures = {"loss": _loss_of(state), **(state.eval_results or {})}
        if (value := measures.get(self.monitor)) is None:
            return None
        improved = bool(self._sign * (self.best - value) > self.min_delta)
        self.best, self.wait = (value, 0) if improved else (self.best, self.wait + 1)
        return improved


class EarlyStopping(_Watching):
    """Ends the training after `patience` epochs without improvement."""

    def __init__(
        self,
        monitor: str = "eval_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: bool = False,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, mode, min_delta, baseline)
        self.patience, self.verbose, self.restore_best_weights = (
            patience,
            verbose,
            restore_best_weights,
        )
        self.stopped_epoch, self._best_weights = 0, dict[str, Tensor]()

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        improved = self._has_improved(state)
        if improved and self.restore_best_weights:
            self._best_weights = {x.name: x.value() for x in state.network.get_parameters()}
        if improved is False and self.wait >= self.patience:
            self.stopped_epoch = state.cur_epoch_num
            run_context.request_stop()
            if self._best_weights:
                load_param_into_net(state.network, self._best_weights)
            if self.verbose:
                print(f"Epoch {self.stopped_epoch:05d}: early stopping")


class ReduceLROnPlateau(_Watching):
    """Multiplies the rate by `factor` after `patience` epochs without improvement."""

    def __init__(
        self,
        monitor: str = "eval_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, mode, min_delta)
        self.factor, self.patience, self.verbose = factor, patience, verbose
        self.cooldown, self.min_lr, self._cooling = cooldown, min_lr, 0

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        improved, rate = self._has_improved(state), state.optimizer.learning_rate
        self._cooling = max(self._cooling - 1, 0)
        if self._cooling:
            self.wait = 0
        elif improved is False and self.wait >= self.patience and float(rate) > self.min_lr:
            rate.set_data(max(float(rate) * self.factor, self.min_lr))
            self.wait, self._cooling = 0, self.cooldown
            if self.verbose:
                print(f"Epoch {state.cur_epoch_num:05d}: the learning rate is now {float(rate)}")


class CheckpointConfig:
    """When to save, and how many files to keep.

    `append_info` has "epoch_num", "step_num" or dictionaries.
    """

    def __init__(
        self,
        save_checkpoint_steps: int | None = 1,
        save_checkpoint_seconds: float | None = 0,
        keep_checkpoint_max: int | None = 5,
        *,
        saved_network: Any = None,
        append_info: Sequence[Any] | None = None,
        **options: Any,
    ) -> None:
        self.save_checkpoint_steps, self.save_checkpoint_seconds = (
            save_checkpoint_steps,
            save_checkpoint_seconds,
        )
        self.keep_checkpoint_max, self.saved_network = keep_checkpoint_max, saved_network
        self.append_info, self.options = append_info or (), options
        if unknown := options.keys() - {"integrated_save", "async_save", "crc_check", "format"}:
            raise TypeError(f"CheckpointConfig: {min(unknown)} is not supported")


class ModelCheckpoint(Callback):
    """Saves the network and its optimizer as `prefix-epoch_step.ckpt`, and again at the end."""

    def __init__(
        self,
        prefix: str = "CKP",
        directory: str | None = None,
        config: CheckpointConfig | None = None,
    ) -> None:
        self._directory, self._config = Path(directory or "."), config or CheckpointConfig()
        self._directory.mkdir(parents=True, exist_ok=True)
        # An earlier run's files are left alone.
        self._prefix, number = prefix, 0
        while any(x.name.startswith(f"{self._prefix}-") for x in self._directory.iterdir()):
            self._prefix = f"{prefix}_{(number := number + 1)}"
        self._files: list[Path] = []
        self._last_step, self._last_time = 0, time.monotonic()

    @property
    def latest_ckpt_file_name(self) -> str:
        return str(self._files[-1].resolve()) if self._files else ""

    def _save(self, state: _State) -> None:
        config, counts = (
            self._config,
            {"epoch_num": state.cur_epoch_num, "step_num": state.cur_step_num},
        )
        name = f"{self._prefix}-{state.cur_epoch_num}_{_step_in_epoch(state)}"
        path = self._directory / f"{name}.{config.options.get('format', 'ckpt')}"
        extras = {
            k: x
            for each in config.append_info
            for k, x in (each if isinstance(each, dict) else {each: counts[each]}).items()
        }
        network = state.train_network if config.saved_network is None else config.saved_network
        save_checkpoint(network, path, append_dict=extras, **config.options)
        self._files = [*(each for each in self._files if each != path), path]
        while 0 < (config.keep_checkpoint_max or 0) < len(self._files):
            self._files.pop(0).unlink(missing_ok=True)
        self._last_step, self._last_time = state.cur_step_num, time.monotonic()

    def on_train_begin(self, run_context: RunContext) -> None:
        self._last_step = 0

    def on_train_step_end(self, run_context: RunContext) -> None:
        state, config = run_context.original_args(), self._config
        if config.save_checkpoint_steps:
            is_due = state.cur_step_num - self._last_step >= config.save_checkpoint_steps
        else:
            is_due = 0 < (config.save_checkpoint_seconds or 0) <= time.monotonic() - self._last_time
        if is_due:
            self._save(state)

    def on_train_end(self, run_context: RunContext) -> None:
        if (state := run_context.original_args()).cur_step_num != self._last_step:
            self._save(state)
