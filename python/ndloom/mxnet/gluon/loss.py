"""Losses, with a value for each sample. They are written in operators, so that they export.

Each is multiplied by `weight`, and by a `sample_weight` that the call may give.
"""

import math
from typing import Any

from .block import HybridBlock

__all__ = [
    "CTCLoss", "CosineEmbeddingLoss", "HingeLoss", "HuberLoss", "KLDivLoss", "L1Loss", "L2Loss",
    "LogisticLoss", "Loss", "PoissonNLLLoss", "SigmoidBCELoss", "SigmoidBinaryCrossEntropyLoss",
    "SoftmaxCELoss", "SoftmaxCrossEntropyLoss", "SquaredHingeLoss", "TripletLoss",
]  # fmt: skip

_Weight = float | None
_TINY = 1e-12


def _apply_weighting(F: Any, loss: Any, weight: _Weight = None, sample_weight: Any = None) -> Any:
    loss = loss if sample_weight is None else F.broadcast_mul(loss, sample_weight)
    return loss if weight is None else loss * weight


def _reshape_like(F: Any, x: Any, y: Any) -> Any:
    return F.reshape_like(x, y)


def _softplus(F: Any, x: Any) -> Any:
    return F.Activation(x, act_type="softrelu")


class Loss(HybridBlock):
    """A subclass defines `hybrid_forward`."""

    def __init__(self, weight: _Weight = None, batch_axis: int | None = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight, self._batch_axis = weight, batch_axis

    def _of_samples(self, F: Any, terms: Any, sample_weight: Any) -> Any:
        weighted = _apply_weighting(F, terms, self._weight, sample_weight)
        return F.mean(weighted, axis=self._batch_axis, exclude=True)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_axis={self._batch_axis}, w={self._weight})"


class _OfElements(Loss):
    def _terms(self, F: Any, pred: Any, label: Any) -> Any:
        raise NotImplementedError

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._of_samples(F, self._terms(F, pred, F.reshape_like(label, pred)), sample_weight)


class L1Loss(_OfElements):
    """The absolute error."""

    def _terms(self, F: Any, pred: Any, label: Any) -> Any:
        return F.abs(pred - label)


class L2Loss(_OfElements):
    """Half the squared error."""

    def __init__(self, weight: _Weight = 1.0, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def _terms(self, F: Any, pred: Any, label: Any) -> Any:
        return F.square(pred - label) * 0.5


class HuberLoss(_OfElements):
    """Quadratic for errors up to `rho`, and linear beyond."""

    def __init__(self, rho: float = 1, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._rho = rho

    def _terms(self, F: Any, pred: Any, label: Any) -> Any:
        return F.smooth_l1(pred - label, scalar=self._rho**-0.5)


class HingeLoss(_OfElements):
    """How far `pred * label` falls short of `margin`."""

    def __init__(self, margin: float = 1, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._margin = margin

    def _terms(self, F: Any, pred: Any, label: Any) -> Any:
        return F.relu(self._margin - pred * label)


class SquaredHingeLoss(HingeLoss):
    """The square of `HingeLoss`."""

    def _terms(self, F: Any, pred: Any, label: Any) -> Any:
        return F.square(super()._terms(F, pred, label))


class LogisticLoss(_OfElements):
    """The cross entropy of logits, with "signed" labels of -1 and 1 or "binary" ones."""

    def __init__(
        self,
        weight: _Weight = None,
        batch_axis: int = 0,
        label_format: str = "signed",
        **kwargs: Any,
    ) -> None:
        if label_format not in ("signed", "binary"):
            raise ValueError(f"label_format must be 'signed' or 'binary', not {label_format!r}")
        super().__init__(weight, batch_axis, **kwargs)
        self._label_format = label_format

    def _terms(self, F: Any, pred: Any, label: Any) -> Any:
        share = (label + 1) / 2 if self._label_format == "signed" else label
        return share * _softplus(F, -pred) + (1 - share) * _softplus(F, pred)


class SigmoidBinaryCrossEntropyLoss(Loss):
    """The cross entropy of logits, or of probabilities. `pos_weight` weighs the positive term."""

    def __init__(self, from_sigmoid: bool = False, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._from_sigmoid = from_sigmoid

    def hybrid_forward(
        self, F: Any, pred: Any, label: Any, sample_weight: Any = None, pos_weight: Any = None
    ) -> Any:
        label = F.reshape_like(label, pred)
        if self._from_sigmoid:
            if_true, if_false = -F.log(pred + _TINY), -F.log(1 - pred + _TINY)
        else:
            if_true, if_false = _softplus(F, -pred), _softplus(F, pred)
        terms = _apply_weighting(F, label * if_true, None, pos_weight) + (1 - label) * if_false
        return self._of_samples(F, terms, sample_weight)


class SoftmaxCrossEntropyLoss(Loss):
    """The cross entropy along `axis`, of classes or else shares.

    `from_logits` skips the softmax.
    """

    def __init__(
        self,
        axis: int = -1,
        sparse_label: bool = True,
        from_logits: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._axis, self._sparse_label, self._from_logits = axis, sparse_label, from_logits

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        logs = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        along = {"axis": self._axis, "keepdims": True}
        if self._sparse_label:
            return self._of_samples(F, -F.pick(logs, label, **along), sample_weight)
        return self._of_samples(
            F, -F.sum(logs * F.reshape_like(label, logs), **along), sample_weight
        )


SigmoidBCELoss, SoftmaxCELoss = SigmoidBinaryCrossEntropyLoss, SoftmaxCrossEntropyLoss


class KLDivLoss(Loss):
    """The divergence of `label` from log-probabilities, or without `from_logits` from a softmax."""

    def __init__(self, from_logits: bool = True, axis: int = -1, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._from_logits, self._axis = from_logits, axis

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        logs = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        terms = _apply_weighting(
            F, label * (F.log(label + _TINY) - logs), self._weight, sample_weight
        )
        return F.sum(terms, axis=self._batch_axis, exclude=True)


class CTCLoss(Loss):
    """`nd.CTCLoss`, with the last class as the blank."""

    def __init__(
        self, layout: str = "NTC", label_layout: str = "NT", weight: _Weight = None, **kwargs: Any
    ) -> None:
        if layout not in ("NTC", "TNC") or label_layout not in ("NT", "TN"):
            raise AssertionError(
                f"the layouts are NTC or TNC and NT or TN: {layout}, {label_layout}"
            )
        super().__init__(weight, label_layout.find("N"), **kwargs)
        self._layout = layout

    def hybrid_forward(
        self,
        F: Any,
        pred: Any,
        label: Any,
        pred_lengths: Any = None,
        label_lengths: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        pred = F.swapaxes(pred, 0, 1) if self._layout == "NTC" else pred
        label = F.swapaxes(label, 0, 1) if self._batch_axis else label
        lengths = (pred_lengths, label_lengths)
        losses = F.CTCLoss(pred, label, *lengths, *(x is not None for x in lengths), "last")
        return _apply_weighting(F, losses, self._weight, sample_weight)


class TripletLoss(Loss):
    """How far the negative falls short of being `margin` farther, in squared distance."""

    def __init__(self, margin: float = 1, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._margin = margin

    def hybrid_forward(self, F: Any, pred: Any, positive: Any, negative: Any) -> Any:
        near, far = (F.square(F.reshape_like(each, pred) - pred) for each in (positive, negative))
        excess = F.sum(near - far, axis=self._batch_axis, exclude=True) + self._margin
        return _apply_weighting(F, F.relu(excess), self._weight)


class PoissonNLLLoss(Loss):
    """The mean over the batch, for rates or their logarithms.

    `compute_full` adds Stirling's term.
    """

    def __init__(
        self,
        weight: _Weight = None,
        from_logits: bool = True,
        batch_axis: int = 0,
        compute_full: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._compute_full = from_logits, compute_full

    def hybrid_forward(
        self, F: Any, pred: Any, target: Any, sample_weight: Any = None, epsilon: float = 1e-8
    ) -> Any:
        counts = F.reshape_like(target, pred)
        rates, logs = (F.exp(pred), pred) if self._from_logits else (pred, F.log(pred + epsilon))
        terms = rates - counts * logs
        if self._compute_full:
            n = F.maximum(counts, 1)
            terms = terms + (n * F.log(n) - n + F.log(2 * math.pi * n) / 2) * (counts > 1)
        return F.mean(_apply_weighting(F, terms, self._weight, sample_weight))


class CosineEmbeddingLoss(Loss):
    """One minus the cosine for the label 1, and its excess over `margin` for -1, as a column."""

    def __init__(
        self, weight: _Weight = None, batch_axis: int = 0, margin: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def hybrid_forward(
        self, F: Any, input1: Any, input2: Any, label: Any, sample_weight: Any = None
    ) -> Any:
        first, label = F.reshape_like(input1, input2), label.reshape((-1, 1))
        lengths = F.maximum(F.norm(first, axis=-1) * F.norm(input2, axis=-1), _TINY)
        cosine = (F.sum(first * input2, axis=-1) / lengths).reshape((-1, 1))
        terms = (1 - cosine) * (label == 1) + F.relu(cosine - self._margin) * (label == -1)
        return _apply_weighting(F, terms, self._weight, sample_weight)
