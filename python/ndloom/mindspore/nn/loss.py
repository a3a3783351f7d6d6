"""Losses. `reduction` is "mean", "sum" or "none"."""

from __future__ import annotations

from typing import Any

from ... import _functions as fn
from .._arguments import choose
from ..common.tensor import Tensor
from ..ops import function as f
from ..ops.function.loss_func import _reduced
from ._bases import cell_of
from .cell import Cell


class LossBase(Cell):
    """A subclass's `construct` may end in `get_loss`."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = choose(type(self).__name__, "reduction", reduction, "mean", "sum", "none")

    def get_loss(self, x: Tensor, weights: Any = 1.0) -> Tensor:
        return _reduced(type(self).__name__, x * weights, self.reduction)


def _of_logits(
    logits: Tensor, labels: Tensor, /, sparse: bool = False, reduction: str = "none"
) -> Tensor:
    """The cross entropy of rows of logits, with classes if `sparse` and else with shares."""
    if labels.shape != logits.shape[: 1 if sparse else 2] or logits.ndim != 2:
        raise ValueError(
            f"SoftmaxCrossEntropyWithLogits: labels {labels.shape} do not suit {logits.shape}"
        )
    return fn.cross_entropy(
        logits, labels if sparse else labels.astype(logits.dtype), reduction=reduction
    )


def _cross_entropy(
    logits: Tensor,
    labels: Tensor,
    /,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`ops.cross_entropy`."""
    return f.cross_entropy(logits, labels, weight, ignore_index, reduction, label_smoothing)


def _binary_of_logits(
    logits: Tensor,
    labels: Tensor,
    /,
    reduction: str = "mean",
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`ops.binary_cross_entropy_with_logits`."""
    return f.binary_cross_entropy_with_logits(logits, labels, weight, pos_weight, reduction)


_formulas: dict[str, Any] = {
    "SoftmaxCrossEntropyWithLogits": _of_logits,
    "MSELoss": lambda logits, labels, /, reduction="mean": f.mse_loss(logits, labels, reduction),
    "RMSELoss": lambda logits, labels, /: fn.sqrt(f.mse_loss(logits, labels)),
    "L1Loss": lambda logits, labels, /, reduction="mean": f.l1_loss(logits, labels, reduction),
    "MAELoss": lambda logits, labels, /, reduction="mean": f.l1_loss(logits, labels, reduction),
    "SmoothL1Loss": lambda logits, labels, /, beta=1.0, reduction="none": f.smooth_l1_loss(
        logits, labels, beta, reduction
    ),
    "HuberLoss": lambda logits, labels, /, reduction="mean", delta=1.0: f.huber_loss(
        logits, labels, reduction, delta
    ),
    "SoftMarginLoss": lambda logits, labels, /, reduction="mean": f.soft_margin_loss(
        logits, labels, reduction
    ),
    "KLDivLoss": lambda logits, labels, /, reduction="mean": f.kl_div(logits, labels, reduction),
    "BCELoss": lambda logits, labels, /, weight=None, reduction="mean": f.binary_cross_entropy(
        logits, labels, weight, reduction
    ),
    "BCEWithLogitsLoss": _binary_of_logits,
    "NLLLoss": lambda logits, labels, /, weight=None, ignore_index=-100, reduction="mean": (
        f.nll_loss(logits, labels, weight, ignore_index, reduction)
    ),
    "CrossEntropyLoss": _cross_entropy,
    "MarginRankingLoss": lambda a, b, y, /, margin=0.0, reduction="mean": f.margin_ranking_loss(
        a, b, y, margin, reduction
    ),
    "CosineEmbeddingLoss": lambda a, b, y, /, margin=0.0, reduction="mean": f.cosine_embedding_loss(
        a, b, y, margin, reduction
    ),
    "CTCLoss": lambda logs, y, steps, lengths, /, blank=0, reduction="mean", zero_infinity=False: (
        fn.ctc_loss(
            logs,
            y,
            Tensor(steps),
            Tensor(lengths),
            blank=blank,
            reduction=reduction,
            zero_infinity=zero_infinity,
        )
    ),
}
globals().update({name: cell_of(formula, name, LossBase) for name, formula in _formulas.items()})
__all__ = [*_formulas, "LossBase"]
