"""What metrics share, and those that are made of others or of a function."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .._registry import Registry
from ..ndarray import NDArray

__all__ = [
    "CompositeEvalMetric", "CustomMetric", "EvalMetric", "check_label_shapes", "create", "np",
    "register",
]  # fmt: skip

Names = Sequence[str] | None


def check_label_shapes(labels: Any, preds: Any, wrap: bool = False, shape: bool = False) -> Any:
    """Refuses different lengths, or shapes. `wrap` puts a lone array in a list."""
    sizes = [x.shape if shape else len(x) for x in (labels, preds)]
    if sizes[0] != sizes[1]:
        raise ValueError(f"labels of the size {sizes[0]} do not suit predictions of {sizes[1]}")
    return tuple([x] if wrap and isinstance(x, NDArray) else x for x in (labels, preds))


def pairs_of(labels: Any, preds: Any) -> Iterator[tuple[NDArray, NDArray]]:
    for label, pred in zip(*check_label_shapes(labels, preds, True), strict=True):
        yield label.detach().as_in_context(pred.context), pred.detach()


class EvalMetric:
    """`sum_metric / num_inst`. The global pair is the same, but survives `reset_local`."""

    def __init__(
        self, name: str, output_names: Names = None, label_names: Names = None, **kwargs: Any
    ) -> None:
        self.name, self.output_names, self.label_names = str(name), output_names, label_names
        self._has_global_stats = kwargs.pop("has_global_stats", False)
        self._kwargs = kwargs
        self.reset()

    def update(self, labels: Any, preds: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define update")

    def update_dict(self, label: Mapping[str, NDArray], pred: Mapping[str, NDArray]) -> None:
        """`update`, with the entries of `label_names` and `output_names` if there are any."""
        labels = [label[key] for key in self.label_names or label]
        self.update(labels, [pred[key] for key in self.output_names or pred])

    def _add(self, amount: float, count: int) -> None:
        self._has_global_stats = True
        self.sum_metric += amount
        self.global_sum_metric += amount
        self.num_inst += count
        self.global_num_inst += count

    def reset(self) -> None:
        self.sum_metric = self.global_sum_metric = 0.0
        self.num_inst = self.global_num_inst = 0

    def reset_local(self) -> None:
        self.sum_metric, self.num_inst = 0.0, 0

    def _value(self, total: float, count: int) -> float:
        return total / count if count else math.nan

    def get(self) -> tuple[Any, Any]:
        return self.name, self._value(self.sum_metric, self.num_inst)

    def get_global(self) -> tuple[Any, Any]:
        if not self._has_global_stats:
            return self.get()
        return self.name, self._value(self.global_sum_metric, self.global_num_inst)

    def get_name_value(self) -> list[tuple[str, Any]]:
        return _listed(*self.get())

    def get_global_name_value(self) -> list[tuple[str, Any]]:
        return _listed(*self.get_global())

    def get_config(self) -> dict[str, Any]:
        names = {"output_names": self.output_names, "label_names": self.label_names}
        return {**self._kwargs, "metric": type(self).__name__, "name": self.name, **names}

    def __str__(self) -> str:
        return f"EvalMetric: {dict(self.get_name_value())}"


def _listed(name: Any, value: Any) -> list[tuple[str, Any]]:
    return list(zip(name, value, strict=True)) if isinstance(name, list) else [(name, value)]


registry = Registry(EvalMetric)
register = registry.register


def create(metric: Any, *args: Any, **kwargs: Any) -> Any:
    """A metric from its name, from a function of NumPy arrays, or from a list of such."""
    if callable(metric):
        return CustomMetric(metric, *args, **kwargs)
    if isinstance(metric, list):
        return CompositeEvalMetric([create(each, *args, **kwargs) for each in metric])
    return registry.create(metric, *args, **kwargs)


class CompositeEvalMetric(EvalMetric):
    """Several metrics at once."""

    def __init__(
        self,
        metrics: Sequence[Any] | None = None,
        name: str = "composite",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        self.metrics = [create(each) for each in metrics or ()]
        super().__init__(name, *args, **kwargs)

    def add(self, metric: Any) -> None:
        self.metrics.append(create(metric))

    def get_metric(self, index: int) -> Any:
        return self.metrics[index]

    def _each(self, method: str, *args: Any) -> list[Any]:
        return [getattr(metric, method)(*args) for metric in self.metrics]

    def update(self, labels: Any, preds: Any) -> None:
        self._each("update", labels, preds)

    def update_dict(self, label: Mapping[str, NDArray], pred: Mapping[str, NDArray]) -> None:
        labels = {key: label[key] for key in self.label_names or label}
        self._each("update_dict", labels, {key: pred[key] for key in self.output_names or pred})

    def reset(self) -> None:
        self._each("reset")

    def reset_local(self) -> None:
        self._each("reset_local")

    def _joined(self, method: str) -> tuple[Any, Any]:
        pairs = [pair for each in self._each(method) for pair in each]
        return [name for name, _ in pairs], [value for _, value in pairs]

    def get(self) -> tuple[Any, Any]:
        return self._joined("get_name_value")

    def get_global(self) -> tuple[Any, Any]:
        return self._joined("get_global_name_value")


class CustomMetric(EvalMetric):
    """`feval(label, pred)` of NumPy arrays gives a value, or a sum and a count."""

    def __init__(
        self,
        feval: Callable[[Any, Any], Any],
        name: str | None = None,
        allow_extra_outputs: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        own = feval.__name__
        super().__init__(name or (f"custom({own})" if "<" in own else own), *args, **kwargs)
        self._feval, self._allow_extra_outputs = feval, allow_extra_outputs

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs_of(
            labels, preds[: len(labels)] if self._allow_extra_outputs else preds
        ):
            found = self._feval(label.asnumpy(), pred.asnumpy())
            self._add(*(found if isinstance(found, tuple) else (found, 1)))


def np(
    numpy_feval: Any, name: str | None = None, allow_extra_outputs: bool = False
) -> CustomMetric:
    """A `CustomMetric`."""
    return CustomMetric(numpy_feval, name, allow_extra_outputs)


registry.register_all(globals())
registry["composite"] = CompositeEvalMetric
