"""Metrics of predicted classes."""

import math
from collections import Counter
from typing import Any

from ... import _core, _functions
from ..ndarray import NDArray
from ._base import EvalMetric, Names, check_label_shapes, pairs_of, registry

__all__ = [
    "F1", "MCC", "Accuracy", "CrossEntropy", "NegativeLogLikelihood", "Perplexity", "TopKAccuracy",
]  # fmt: skip


def _flat_integers(array: NDArray) -> NDArray:
    return _functions.reshape(array.astype("int64"), -1)


def _total(array: NDArray) -> Any:
    return _core.item(_functions.sum(array))


class Accuracy(EvalMetric):
    """The share of right classes, which are the greatest along `axis` unless they are given."""

    def __init__(self, axis: int = 1, name: str = "accuracy", *args: Any, **kwargs: Any) -> None:
        super().__init__(name, *args, axis=axis, **kwargs)
        self.axis = axis

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs_of(labels, preds):
            chosen = pred if pred.shape == label.shape else _functions.argmax(pred, self.axis)
            wanted, found = check_label_shapes(_flat_integers(label), _flat_integers(chosen))
            self._add(_total(wanted == found), len(wanted))


class TopKAccuracy(EvalMetric):
    """The share of rows whose label is among the `top_k` greatest."""

    def __init__(self, top_k: int = 1, name: str = "top_k_accuracy", *args: Any, **kw: Any) -> None:
        super().__init__(f"{name}_{top_k}", *args, top_k=top_k, **kw)
        self.top_k = top_k

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs_of(labels, preds):
            wanted, _ = check_label_shapes(_flat_integers(label), pred)
            best = _functions.argsort(pred)[:, -self.top_k :].astype("int64")
            self._add(_total(best == wanted[:, None]), len(wanted))


class _OfTwoClasses(EvalMetric):
    """The "macro" average is the mean over the updates, and the "micro" one counts all together."""

    def __init__(
        self,
        name: str | None = None,
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        self.average = average
        super().__init__(name or type(self).__name__.lower(), output_names, label_names)

    def _score(self, true_no: int, false_yes: int, false_no: int, true_yes: int) -> float:
        raise NotImplementedError

    def _scored(self, counts: Counter[int]) -> tuple[float, int]:
        weight = 1 if self.average == "macro" else counts.total()
        return self._score(*(counts[case] for case in range(4))) * weight, weight

    def update(self, labels: Any, preds: Any) -> None:
        counts: Counter[int] = Counter()
        for label, pred in pairs_of(labels, preds):
            wanted, _ = check_label_shapes(_flat_integers(label), pred)
            if len(_functions.unique_values(wanted)) > 2:
                raise ValueError(f"{type(self).__name__} is for two classes")
            is_found = _flat_integers(_functions.argmax(pred, 1)) == 1
            counts.update(_core.tolist((wanted == 1) * 2 + is_found))
        if self.average == "macro":
            self._add(*self._scored(counts))
            return
        self._local += counts
        self._global += counts
        self._has_global_stats = True
        self.sum_metric, self.num_inst = self._scored(self._local)
        self.global_sum_metric, self.global_num_inst = self._scored(self._global)

    def reset(self) -> None:
        super().reset()
        self._local: Counter[int] = Counter()
        self._global: Counter[int] = Counter()

    def reset_local(self) -> None:
        super().reset_local()
        self._local.clear()


class F1(_OfTwoClasses):
    """The harmonic mean of precision and recall, for class 1."""

    def _score(self, true_no: int, false_yes: int, false_no: int, true_yes: int) -> float:
        return 2 * true_yes / max(2 * true_yes + false_yes + false_no, 1)


class MCC(_OfTwoClasses):
    """Matthews's correlation coefficient."""

    def _score(self, true_no: int, false_yes: int, false_no: int, true_yes: int) -> float:
        margins = [true + false for true in (true_no, true_yes) for false in (false_no, false_yes)]
        return (true_yes * true_no - false_yes * false_no) / math.sqrt(
            math.prod(filter(None, margins))
        )


def _shares_of(label: NDArray, pred: NDArray, axis: int) -> NDArray:
    """What was predicted for each right class."""
    rows = _functions.reshape(_functions.moveaxis(pred, axis, -1), (-1, pred.shape[axis]))
    wanted, _ = check_label_shapes(_flat_integers(label), rows)
    return _functions.reshape(_functions.take_along_axis(rows, wanted[:, None]), -1).astype(
        "float64"
    )


class CrossEntropy(EvalMetric):
    """The mean of `-log(eps + p)`, where `p` was predicted for the right class."""

    def __init__(
        self, eps: float = 1e-12, name: str = "cross-entropy", *args: Any, **kw: Any
    ) -> None:
        super().__init__(name, *args, eps=eps, **kw)
        self.eps = eps

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs_of(labels, preds):
            self._add(-_total(_functions.log(_shares_of(label, pred, -1) + self.eps)), label.size)


class NegativeLogLikelihood(CrossEntropy):
    """`CrossEntropy`, under another name."""

    def __init__(self, eps: float = 1e-12, name: str = "nll-loss", *args: Any, **kw: Any) -> None:
        super().__init__(eps, name, *args, **kw)


class Perplexity(EvalMetric):
    """The exponential of the cross entropy of the labels other than `ignore_label`."""

    def __init__(
        self,
        ignore_label: int | None,
        axis: int = -1,
        name: str = "perplexity",
        *args: Any,
        **kw: Any,
    ) -> None:
        super().__init__(name, *args, ignore_label=ignore_label, **kw)
        self.ignore_label, self.axis = ignore_label, axis

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs_of(labels, preds):
            wanted = _flat_integers(label)
            counts = wanted == wanted if self.ignore_label is None else wanted != self.ignore_label
            logs = _functions.log(
                _functions.maximum(_shares_of(wanted * counts, pred, self.axis), 1e-10)
            )
            self._add(-_total(logs * counts.astype("float64")), _total(counts))

    def _value(self, total: float, count: int) -> float:
        return math.exp(super()._value(total, count))


registry.register_all(globals())
registry.update(acc=Accuracy, ce=CrossEntropy, nll_loss=NegativeLogLikelihood)
registry.update(top_k_accuracy=TopKAccuracy, top_k_acc=TopKAccuracy)
