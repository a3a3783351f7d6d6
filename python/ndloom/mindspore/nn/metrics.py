"""Measures of a model.

`update` takes a batch's predictions and labels, and `eval` gives the value.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from ... import _functions as fn
from ..._api.tensor import Tensor
from ..._api.tuples import topk

__all__ = [
    "F1", "MAE", "MSE", "Accuracy", "Fbeta", "Loss", "Metric", "Precision", "Recall",
    "Top1CategoricalAccuracy", "Top5CategoricalAccuracy", "TopKCategoricalAccuracy",
    "get_metric_fn",
]  # fmt: skip


class Metric:
    """A subclass defines `clear`, `update` and `eval`."""

    indexes: Sequence[int] | None = None
    clear: Any
    update: Any
    eval: Any

    def _convert_data(self, data: Any) -> Any:
        return Tensor(data).numpy()

    def set_indexes(self, indexes: Sequence[int]) -> Self:
        """Which of `update`'s arguments it uses."""
        self.indexes = indexes
        return self

    def __call__(self, *inputs: Any) -> Any:
        self.clear()
        self.update(*inputs)
        return self.eval()


class _Summing(Metric):
    """`_terms` gives a batch's sums, which `_value` turns into the result."""

    _terms: Any

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._sums: list[Any] = []

    def update(self, *inputs: Any) -> None:
        chosen = inputs if self.indexes is None else [inputs[index] for index in self.indexes]
        terms = self._terms(*(Tensor(x, "float64").detach() for x in chosen))
        self._sums = [a + b for a, b in zip(self._sums or [0] * len(terms), terms, strict=True)]

    def _value(self, *sums: Any) -> Any:
        return float(sums[0] / sums[1])

    def eval(self) -> Any:
        if not self._sums:
            raise RuntimeError(f"{type(self).__name__}: call update before eval")
        return self._value(*self._sums)


def _classes(scores: Tensor, labels: Tensor) -> Tensor:
    """Labels may be one-hot."""
    classes = fn.argmax(labels, 1) if labels.ndim == scores.ndim and labels.shape[1] > 1 else labels
    if classes.shape != (len(scores), *scores.shape[2:]):
        raise ValueError(
            f"labels of the shape {labels.shape} do not suit predictions of {scores.shape}"
        )
    return classes.astype("int64")


class Accuracy(_Summing):
    """The share of right samples, for "classification" or for "multilabel" rows of 0 and 1."""

    def __init__(self, eval_type: str = "classification") -> None:
        if eval_type not in ("classification", "multilabel"):
            raise ValueError(
                f"eval_type must be 'classification' or 'multilabel', not {eval_type!r}"
            )
        super().__init__()
        self._is_multilabel = eval_type == "multilabel"

    def _terms(self, scores: Tensor, labels: Tensor) -> list[Any]:
        hits = (
            fn.all(scores == labels, 1)
            if self._is_multilabel
            else fn.argmax(scores, 1) == _classes(scores, labels)
        )
        return [fn.sum(hits).item(), hits.size]


class TopKCategoricalAccuracy(_Summing):
    """The share of rows whose label is among the `k` greatest."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = k

    def _terms(self, scores: Tensor, labels: Tensor) -> list[Any]:
        best = topk(scores, min(self.k, scores.shape[1]))[1]
        return [fn.sum(best == _classes(scores, labels)[:, None]).item(), len(scores)]


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__(1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__(5)


class Fbeta(_Summing):
    """For each class, the harmonic mean of precision and recall, which counts `beta ** 2` times."""

    def __init__(self, beta: float) -> None:
        super().__init__()
        self._recall_share = 1 - 1 / (1 + beta**2)

    def _terms(self, scores: Tensor, labels: Tensor) -> list[Any]:
        found, wanted = (
            fn.one_hot(x, scores.shape[1], "float64")
            for x in (fn.argmax(scores, 1), _classes(scores, labels))
        )
        return [fn.sum(found * wanted, 0), fn.sum(fn.lerp(found, wanted, self._recall_share), 0)]

    def _value(self, *sums: Any) -> Any:
        return fn.divide_no_nan(*sums).numpy()

    def eval(self, average: bool = False) -> Any:
        return super().eval().mean() if average else super().eval()


class F1(Fbeta):
    def __init__(self) -> None:
        super().__init__(1)


class Precision(Fbeta):
    """For each class, the share of its predictions that are right."""

    _beta = 0.0

    def __init__(self, eval_type: str = "classification") -> None:
        if eval_type != "classification":
            raise ValueError(f"{type(self).__name__}: only 'classification' is supported")
        super().__init__(self._beta)


class Recall(Precision):
    """For each class, the share of its samples that are found."""

    _beta = float("inf")


class MAE(_Summing):
    """The absolute errors, summed within a sample."""

    _power = 1

    def _terms(self, found: Tensor, wanted: Tensor) -> list[Any]:
        return [fn.sum(abs(found - wanted.reshape(found.shape)) ** self._power).item(), len(wanted)]


class MSE(MAE):
    """The squared errors, summed within a sample."""

    _power = 2


class Loss(_Summing):
    """The mean of the batches' losses."""

    def _terms(self, loss: Tensor) -> list[Any]:
        return [fn.mean(loss).item(), 1]


_BY_NAME: dict[str, type] = {
    "accuracy": Accuracy,
    "acc": Accuracy,
    "recall": Recall,
    "precision": Precision,
    "F1": F1,
    "topk": TopKCategoricalAccuracy,
    "top_1_accuracy": Top1CategoricalAccuracy,
    "top_5_accuracy": Top5CategoricalAccuracy,
    "mae": MAE,
    "mse": MSE,
    "loss": Loss,
}


def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> Any:
    """A new metric of this name."""
    if name not in _BY_NAME:
        raise KeyError(f"the metric {name!r} is none of {', '.join(_BY_NAME)}")
    return _BY_NAME[name](*args, **kwargs)
