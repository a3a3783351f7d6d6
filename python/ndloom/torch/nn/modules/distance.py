"""Distances between vectors."""

from typing import Any

from .. import functional as F
from ._bases import Applying

__all__ = ["CosineSimilarity", "PairwiseDistance"]


class CosineSimilarity(Applying, function="cosine_similarity", dim=1, eps=1e-8): ...


class PairwiseDistance(Applying, p=2.0, eps=1e-6, keepdim=False):
    def _settle(self, settings: dict[str, Any]) -> None:
        settings["norm"] = settings.pop("p")

    def forward(self, x1: Any, x2: Any) -> Any:
        return F.pairwise_distance(x1, x2, self.norm, self.eps, self.keepdim)
