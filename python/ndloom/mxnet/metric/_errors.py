"""Metrics of predicted numbers. Each is the mean over the updates of a batch's value."""

from typing import Any

from ... import _core, _functions
from ..ndarray import NDArray
from ._base import EvalMetric, Names, check_label_shapes, pairs_of, registry

__all__ = ["MAE", "MSE", "RMSE", "Loss", "PearsonCorrelation"]


class _OfBatches(EvalMetric):
    def __init__(
        self, name: str | None = None, output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name or type(self).__name__.lower(), output_names, label_names)

    def _measure(self, errors: NDArray) -> NDArray:
        raise NotImplementedError

    def update(self, labels: Any, preds: Any) -> None:
        for pair in pairs_of(labels, preds):
            label, pred = ((x[:, None] if x.ndim == 1 else x).astype("float64") for x in pair)
            self._add(_core.item(self._measure(label - pred)), 1)


class MAE(_OfBatches):
    """The mean absolute error."""

    def _measure(self, errors: NDArray) -> NDArray:
        return _functions.mean(abs(errors))


class MSE(_OfBatches):
    """The mean squared error."""

    def _measure(self, errors: NDArray) -> NDArray:
        return _functions.mean(errors * errors)


class RMSE(MSE):
    """The root of `MSE`."""

    def _measure(self, errors: NDArray) -> NDArray:
        return _functions.sqrt(super()._measure(errors))


class PearsonCorrelation(_OfBatches):
    """The correlation of labels and predictions of one shape."""

    def __init__(self, name: str = "pearsonr", *args: Any, **kwargs: Any) -> None:
        super().__init__(name, *args, **kwargs)

    def update(self, labels: Any, preds: Any) -> None:
        for pair in pairs_of(labels, preds):
            rows = [x.astype("float64").reshape(-1) for x in check_label_shapes(*pair, shape=True)]
            self._add(_core.item(_functions.corrcoef(_functions.stack(rows))[0, 1]), 1)


class Loss(_OfBatches):
    """The mean of all the predictions' elements, which are losses. It needs no labels."""

    def update(self, labels: Any, preds: Any) -> None:
        for pred in [preds] if isinstance(preds, NDArray) else preds:
            self._add(_core.item(_functions.sum(pred.detach())), pred.size)


registry.register_all(globals())
registry["pearsonr"] = PearsonCorrelation
