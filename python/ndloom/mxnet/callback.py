"""What `Module.fit` can call after each batch or epoch."""

import logging
import time
from collections.abc import Callable
from typing import Any

from ._checkpoints import BatchEndParam, save_checkpoint

__all__ = ["Speedometer", "do_checkpoint", "log_train_metric", "module_checkpoint"]


def _every(period: int, action: Callable[..., None]) -> Callable[..., None]:
    def callback(epoch: int, *model: Any) -> None:
        if (epoch + 1) % max(int(period), 1) == 0:
            action(epoch + 1, *model)

    return callback


def do_checkpoint(prefix: str, period: int = 1) -> Callable[..., None]:
    """Saves the model after every `period` epochs."""
    return _every(period, lambda *model: save_checkpoint(prefix, *model))


def module_checkpoint(
    mod: Any, prefix: str, period: int = 1, save_optimizer_states: bool = False
) -> Callable[..., None]:
    """The same, through a module."""
    return _every(
        period, lambda epoch, *_: mod.save_checkpoint(prefix, epoch, save_optimizer_states)
    )


def _read(param: BatchEndParam, resets: bool) -> list[tuple[str, float]]:
    if param.eval_metric is None:
        return []
    values: list[tuple[str, float]] = param.eval_metric.get_name_value()
    if resets:
        param.eval_metric.reset_local()
    return values


def log_train_metric(period: int, auto_reset: bool = False) -> Callable[[BatchEndParam], None]:
    """Logs the metric after every `period` batches."""

    def callback(param: BatchEndParam) -> None:
        for pair in _read(param, auto_reset) if param.nbatch % period == 0 else ():
            logging.info("Iter[%d] Batch[%d] Train-%s=%f", param.epoch, param.nbatch, *pair)

    return callback


class Speedometer:
    """Logs the speed and the metric after every `frequent` batches."""

    def __init__(self, batch_size: int, frequent: int = 50, auto_reset: bool = True) -> None:
        self.batch_size, self.frequent, self.auto_reset = batch_size, frequent, auto_reset
        self._since: tuple[int, float] | None = None

    def __call__(self, param: BatchEndParam) -> None:
        now = (param.nbatch, time.perf_counter())
        if self._since is None or param.nbatch <= self._since[0]:
            self._since = now
        elif param.nbatch % self.frequent == 0:
            (first, start), self._since = self._since, now
            speed = (param.nbatch - first) * self.batch_size / (now[1] - start)
            values = "".join(f"\t{name}={x:f}" for name, x in _read(param, self.auto_reset))
            text = "Epoch[%d] Batch [%d-%d]\tSpeed: %.2f samples/sec%s"
            logging.info(text, param.epoch, first, param.nbatch, speed, values)
