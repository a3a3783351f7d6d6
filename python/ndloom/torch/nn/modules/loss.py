"""Losses."""

from typing import Any

from .._losses import mode_of
from ._bases import Applying
from .distance import PairwiseDistance

__all__ = """
BCELoss BCEWithLogitsLoss CTCLoss CosineEmbeddingLoss CrossEntropyLoss GaussianNLLLoss
HingeEmbeddingLoss HuberLoss KLDivLoss L1Loss MSELoss MarginRankingLoss MultiLabelMarginLoss
MultiLabelSoftMarginLoss MultiMarginLoss NLLLoss PoissonNLLLoss SmoothL1Loss SoftMarginLoss
TripletMarginLoss TripletMarginWithDistanceLoss
""".split()  # noqa: SIM905


_REDUCED: dict[str, Any] = {"size_average": None, "reduce": None, "reduction": "mean"}


class _Loss(Applying, **_REDUCED):
    def _settle(self, settings: dict[str, Any]) -> None:
        legacy = settings.pop("size_average", None), settings.pop("reduce", None)
        if legacy != (None, None):
            settings["reduction"] = mode_of(settings["reduction"], *legacy)
        for name in ("weight", "pos_weight"):
            if name in settings:
                self.register_buffer(name, settings.pop(name))


class _WeightedLoss(_Loss, weight=None, **_REDUCED): ...


class _KeywordLoss(_Loss):
    _keyword_only = True


class L1Loss(_Loss, function="l1_loss"): ...


class MSELoss(_Loss, function="mse_loss"): ...


class SoftMarginLoss(_Loss, function="soft_margin_loss"): ...


class MultiLabelMarginLoss(_Loss, function="multilabel_margin_loss"): ...


class BCELoss(_WeightedLoss, function="binary_cross_entropy"): ...


class MultiLabelSoftMarginLoss(_WeightedLoss, function="multilabel_soft_margin_loss"): ...


class SmoothL1Loss(_Loss, function="smooth_l1_loss", **_REDUCED, beta=1.0): ...


class HuberLoss(_Loss, function="huber_loss", reduction="mean", delta=1.0): ...


class KLDivLoss(_Loss, function="kl_div", **_REDUCED, log_target=False): ...


class CTCLoss(_Loss, function="ctc_loss", blank=0, reduction="mean", zero_infinity=False): ...


class CosineEmbeddingLoss(_Loss, function="cosine_embedding_loss", margin=0.0, **_REDUCED): ...


class HingeEmbeddingLoss(_Loss, function="hinge_embedding_loss", margin=1.0, **_REDUCED): ...


class MarginRankingLoss(_Loss, function="margin_ranking_loss", margin=0.0, **_REDUCED): ...


class BCEWithLogitsLoss(
    _Loss, function="binary_cross_entropy_with_logits", weight=None, **_REDUCED, pos_weight=None
): ...


class MultiMarginLoss(
    _WeightedLoss, function="multi_margin_loss", p=1, margin=1.0, weight=None, **_REDUCED
): ...


class TripletMarginLoss(
    _Loss, function="triplet_margin_loss", margin=1.0, p=2.0, eps=1e-6, swap=False, **_REDUCED
): ...


class NLLLoss(
    _WeightedLoss,
    function="nll_loss",
    weight=None,
    size_average=None,
    ignore_index=-100,
    reduce=None,
    reduction="mean",
): ...


class CrossEntropyLoss(
    _WeightedLoss,
    function="cross_entropy",
    weight=None,
    size_average=None,
    ignore_index=-100,
    reduce=None,
    reduction="mean",
    label_smoothing=0.0,
): ...


class PoissonNLLLoss(
    _Loss,
    function="poisson_nll_loss",
    log_input=True,
    full=False,
    size_average=None,
    eps=1e-8,
    reduce=None,
    reduction="mean",
): ...


class GaussianNLLLoss(
    _KeywordLoss, function="gaussian_nll_loss", full=False, eps=1e-6, reduction="mean"
): ...


class TripletMarginWithDistanceLoss(
    _KeywordLoss,
    function="triplet_margin_with_distance_loss",
    distance_function=None,
    margin=1.0,
    swap=False,
    reduction="mean",
):
    def _settle(self, settings: dict[str, Any]) -> None:
        if settings["distance_function"] is None:
            settings["distance_function"] = PairwiseDistance()
