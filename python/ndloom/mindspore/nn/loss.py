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


_formulas: dict[str, Any] = {
    "SoftmaxCrossEntropyWithLogits": _of_logits,
    "MSELoss": lambda x, y, /, reduction="mean": f.mse_loss(x, y, reduction),
    "RMSELoss": lambda x, y, /: fn.sqrt(f.mse_loss(x, y)),
    "L1Loss": lambda x, y, /, reduction="mean": f.l1_loss(x, y, reduction),
    "MAELoss": lambda x, y, /, reduction="mean": f.l1_loss(x, y, reduction),
    "SmoothL1Loss": lambda x, y, /, beta=1.0, reduction="none": f.smooth_l1_loss(
        x, y, beta, reduction
    ),
    "HuberLoss": lambda x, y, /, reduction="mean", delta=1.0: f.huber_loss(x, y, reduction, delta),
    "SoftMarginLoss": lambda x, y, /, reduction="mean": f.soft_margin_loss(x, y, reduction),
    "KLDivLoss": lambda x, y, /, reduction="mean": f.kl_div(x, y, reduction),
    "BCELoss": lambda x, y, /, weight=None, reduction="mean": f.binary_cross_entropy(
        x, y, weight, reduction
    ),
    "BCEWithLogitsLoss": lambda x, y, /, reduction="mean", weight=None, pos_weight=None: (
        f.binary_cross_entropy_with_logits(x, y, weight, pos_weight, reduction)
    ),
    "NLLLoss": lambda x, y, /, weight=None, ignore_index=-100, reduction="mean": f.nll_loss(
        x, y, weight, ignore_index, reduction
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
