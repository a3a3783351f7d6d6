"""Tables of embeddings."""

from __future__ import annotations

from typing import Any, Self

from ....nn.descriptions import dense
from ...autograd.grad_mode import no_grad
from .. import functional as F
from .. import init
from ..parameter import Parameter
from ._bases import Described

__all__ = ["Embedding", "EmbeddingBag"]


class _Table(Described):
    weight: Parameter

    def _make(self, given: Any, sparse: bool, *args: Any, device: Any, **options: Any) -> None:
        self._build(dense.Embedding, *args, **options, device=device if given is None else "meta")
        self.sparse = sparse
        if given is None:
            self.reset_parameters()
        else:
            self._require(
                given.shape == self.weight.shape, f"a weight of {given.shape} does not fit"
            )
            self.weight = Parameter(given)

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            with no_grad():
                self.weight[self.padding_idx] = 0

    @classmethod
    def from_pretrained(
        cls, embeddings: Any, freeze: bool = True, *args: Any, **kwargs: Any
    ) -> Self:
        """A layer over a given matrix. The other arguments go to the constructor."""
        constructor: Any = cls
        layer: Self = constructor(*embeddings.shape, *args, **kwargs, _weight=embeddings)
        return layer.requires_grad_(not freeze)


class Embedding(_Table):
    """The rows of a table at the given indices."""

    _shown = """=num_embeddings =embedding_dim padding_idx?None max_norm?None norm_type?2.0
    scale_grad_by_freq?False sparse?False"""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Any = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        options = {
            "max_norm": max_norm,
            "norm_type": norm_type,
            "scale_grad_by_freq": scale_grad_by_freq,
        }
        shape = (num_embeddings, embedding_dim)
        self._make(_weight, sparse, *shape, padding_idx, **options, device=device, dtype=dtype)
        self.weight.requires_grad = not _freeze

    def forward(self, input: Any) -> Any:
        options = (self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse)
        return F.embedding(input, self.weight, self.padding_idx, *options)


class EmbeddingBag(_Table):
    """The sum, mean or maximum of each bag of rows."""

    _shown = """=num_embeddings =embedding_dim max_norm?None norm_type?2.0 scale_grad_by_freq?False
    mode! padding_idx?None"""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Any = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        options = {
            "max_norm": max_norm,
            "norm_type": norm_type,
            "scale_grad_by_freq": scale_grad_by_freq,
        }
        shape = (num_embeddings, embedding_dim)
        self._make(_weight, sparse, *shape, padding_idx, **options, device=device, dtype=dtype)
        self.mode, self.include_last_offset = mode, include_last_offset

    def forward(self, input: Any, offsets: Any = None, per_sample_weights: Any = None) -> Any:
        options = (self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse)
        last = (per_sample_weights, self.include_last_offset, self.padding_idx)
        return F.embedding_bag(input, self.weight, offsets, *options, *last)
