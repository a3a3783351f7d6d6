"""A softmax over many classes, of which the rare ones are cheap."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from .... import _functions as fn
from .container import ModuleList, Sequential
from .linear import Linear
from .module import Module

__all__ = ["AdaptiveLogSoftmaxWithLoss"]


class _ASMoutput(NamedTuple):
    output: Any
    loss: Any


class AdaptiveLogSoftmaxWithLoss(Module):
    """Classes below the first of `cutoffs` are chosen at once, others through a cluster."""

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        if not cutoffs or any(a >= b for a, b in itertools.pairwise([0, *self.cutoffs])):
            raise ValueError(f"cutoffs must rise from above 0 to below {n_classes}, not {cutoffs}")
        self.in_features, self.n_classes = in_features, n_classes
        self.div_value, self.head_bias = div_value, head_bias
        self.shortlist_size, self.n_clusters = cutoffs[0], len(cutoffs)
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for depth, (first, end) in enumerate(itertools.pairwise(self.cutoffs), 1):
            widths = itertools.pairwise(
                [in_features, int(in_features // div_value**depth), end - first]
            )
            self.tail.append(Sequential(*(Linear(*pair, False, device, dtype) for pair in widths)))

    def reset_parameters(self) -> None:
        for module in self.modules():
            if isinstance(module, Linear):
                module.reset_parameters()

    def forward(self, input_: Any, target_: Any) -> _ASMoutput:
        """Each target's log-probability, and minus their mean."""
        rows, targets = input_.reshape(-1, input_.shape[-1]), target_.reshape(-1)
        if len(rows) != len(targets) or ((targets < 0) | (targets >= self.n_classes)).any():
            raise RuntimeError(
                f"expected a target below {self.n_classes} for each of {len(rows)} rows"
            )
        in_head, losses = targets.clone(), rows.new_zeros(len(rows))
        for cluster, (first, end) in enumerate(itertools.pairwise(self.cutoffs)):
            (places,) = ((targets >= first) & (targets < end)).nonzero(as_tuple=True)
            if len(places):
                in_head[places] = self.shortlist_size + cluster
                scores = self.tail[cluster](rows[places])
                losses[places] = fn.cross_entropy(scores, targets[places] - first, reduction="none")
        losses = losses + fn.cross_entropy(self.head(rows), in_head, reduction="none")
        return _ASMoutput(-losses.reshape(target_.shape), losses.mean())

    def log_prob(self, input: Any) -> Any:
        """Those of all classes."""
        head, first = self.head(input).log_softmax(1), self.shortlist_size
        tails = (
            each(input).log_softmax(1) + head[:, first + i, None]
            for i, each in enumerate(self.tail)
        )
        return fn.concat([head[:, :first], *tails], 1)

    def predict(self, input: Any) -> Any:
        """The likeliest class of each row."""
        return self.log_prob(input).argmax(1)
