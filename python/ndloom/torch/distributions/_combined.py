"""Distributions that are made of others."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ... import _core, _parts
from ... import _functions as fn
from ..random import stream_of
from . import constraints
from ._discrete import Bernoulli, Categorical
from .distribution import Distribution
from .transforms import ComposeTransform, Transform
from .utils import _sum_rightmost

__all__ = """
Independent MixtureSameFamily RelaxedBernoulli RelaxedOneHotCategorical TransformedDistribution
""".split()  # noqa: SIM905

Flag = bool | None


class _Derived(Distribution):
    base_dist: Any
    has_rsample: Any = property(lambda self: self.base_dist.has_rsample)

    def _from_base(self, draws: Any) -> Any:
        return draws

    def sample(self, sample_shape: Sequence[int] = ()) -> Any:
        return self._from_base(self.base_dist.sample(sample_shape)).detach()

    def rsample(self, sample_shape: Sequence[int] = ()) -> Any:
        return self._from_base(self.base_dist.rsample(sample_shape))


class Independent(_Derived):
    """The same draws, with the last dimensions of the batch counted as part of one event."""

    mean = property(lambda self: self.base_dist.mean)
    mode = property(lambda self: self.base_dist.mode)
    variance = property(lambda self: self.base_dist.variance)

    def __init__(
        self, base_distribution: Any, reinterpreted_batch_ndims: int, validate_args: Flag = None
    ) -> None:
        self.base_dist, self.reinterpreted_batch_ndims = (
            base_distribution,
            reinterpreted_batch_ndims,
        )
        shape, rank = (
            base_distribution._extended_shape(),
            len(base_distribution.batch_shape) - reinterpreted_batch_ndims,
        )
        if rank < 0:
            raise ValueError(f"Independent: {base_distribution.batch_shape} has too few dimensions")
        super().__init__(shape[:rank], shape[rank:], validate_args)

    @property
    def support(self) -> Any:
        return constraints.independent(self.base_dist.support, self.reinterpreted_batch_ndims)

    def log_prob(self, value: Any) -> Any:
        return _sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Any:
        return _sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def expand(self, batch_shape: Sequence[int]) -> Independent:
        count = self.reinterpreted_batch_ndims
        return Independent(self.base_dist.expand((*batch_shape, *self.event_shape[:count])), count)

    def __repr__(self) -> str:
        return f"Independent({self.base_dist}, {self.reinterpreted_batch_ndims})"


class TransformedDistribution(_Derived):
    """The draws of another distribution, passed through `transforms` that keep their shape."""

    def __init__(self, base_distribution: Any, transforms: Any, validate_args: Flag = None) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else list(transforms)
        base, whole = base_distribution, ComposeTransform(self.transforms)
        # A transform's own parameters may broadcast the batch.
        parameters = [getattr(x, name, None) for x in self.transforms for name in ("loc", "scale")]
        shape = functools.reduce(
            _core.broadcast_shapes,
            (getattr(x, "shape", ()) for x in parameters),
            base._extended_shape(),
        )
        if tuple(shape) != base._extended_shape():
            base = base.expand(shape[: len(shape) - len(base.event_shape)])
        if whole.event_dim > len(base.event_shape):
            base = Independent(base, whole.event_dim - len(base.event_shape))
        self.base_dist = base
        super().__init__(base.batch_shape, base.event_shape, validate_args)

    @property
    def support(self) -> Any:
        last = self.transforms[-1].codomain if self.transforms else self.base_dist.support
        return constraints.independent(last, len(self.event_shape) - last.event_dim)

    def _from_base(self, draws: Any) -> Any:
        return ComposeTransform(self.transforms)(draws)

    def log_prob(self, value: Any) -> Any:
        if self._validate_args:
            self._validate_sample(value)
        change = 0.0
        for transform in self.transforms[::-1]:
            before = transform.inv(value)
            term = transform.log_abs_det_jacobian(before, value)
            change = change + _sum_rightmost(term, len(self.event_shape) - transform.event_dim)
            value = before
        return self.base_dist.log_prob(value) - change

    def _oriented(self, shares: Any) -> Any:
        return ComposeTransform(self.transforms).sign * (shares - 0.5) + 0.5

    def cdf(self, value: Any) -> Any:
        return self._oriented(self.base_dist.cdf(ComposeTransform(self.transforms).inv(value)))

    def icdf(self, value: Any) -> Any:
        return self._from_base(self.base_dist.icdf(self._oriented(value)))


class MixtureSameFamily(Distribution):
    """A `Categorical` choice among the components along the last dimension of a batch."""

    def __init__(
        self, mixture_distribution: Any, component_distribution: Any, validate_args: Flag = None
    ) -> None:
        parts = self.component_distribution = component_distribution
        self.mixture_distribution = mixture_distribution
        if mixture_distribution.param_shape[-1:] != parts.batch_shape[-1:]:
            raise ValueError("MixtureSameFamily: it takes one probability for each component")
        self._axis = -1 - len(parts.event_shape)
        super().__init__(parts.batch_shape[:-1], parts.event_shape, validate_args)

    def _along_components(self, x: Any) -> Any:
        return x.reshape(*x.shape, *[1] * len(self.event_shape))

    def _expected(self, values: Any) -> Any:
        return (self._along_components(self.mixture_distribution.probs) * values).sum(self._axis)

    mean = property(lambda self: self._expected(self.component_distribution.mean))

    @property
    def variance(self) -> Any:
        parts = self.component_distribution
        return self._expected(parts.variance + (parts.mean - self.mean.unsqueeze(self._axis)) ** 2)

    def log_prob(self, value: Any) -> Any:
        each = self.component_distribution.log_prob(value.unsqueeze(self._axis))
        return fn.logsumexp(each + fn.log_softmax(self.mixture_distribution.logits, -1), -1)

    def sample(self, sample_shape: Sequence[int] = ()) -> Any:
        chosen = self.mixture_distribution.expand(self.batch_shape).sample(sample_shape)
        draws = self.component_distribution.sample(sample_shape)
        return draws.take_along_dim(self._along_components(chosen[..., None]), self._axis).squeeze(
            self._axis
        )


class _Relaxed(Distribution):
    has_rsample = True
    probs = property(lambda self: self._hard.probs)
    logits = property(lambda self: self._hard.logits)
    temperature: Any

    def _soft_choice(self, logits: Any, sample_shape: Sequence[int]) -> Any:
        repeated = logits.expand(*sample_shape, *logits.shape)
        return _parts.gumbel_softmax(repeated, self.temperature, False, -1, stream_of(None))


class RelaxedOneHotCategorical(_Relaxed):
    """Draws of `gumbel_softmax`. It has no `log_prob`."""

    def __init__(
        self, temperature: Any, probs: Any = None, logits: Any = None, validate_args: Flag = None
    ) -> None:
        self.temperature, self._hard = temperature, Categorical(probs, logits, validate_args)
        super().__init__(self._hard.batch_shape, self._hard.param_shape[-1:], validate_args)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Any:
        return self._soft_choice(self.logits, sample_shape)


class RelaxedBernoulli(_Relaxed):
    """The same for two classes, as the share of the first."""

    def __init__(
        self, temperature: Any, probs: Any = None, logits: Any = None, validate_args: Flag = None
    ) -> None:
        self.temperature, self._hard = temperature, Bernoulli(probs, logits, validate_args)
        super().__init__(self._hard.batch_shape, (), validate_args)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Any:
        return self._soft_choice(
            fn.stack([self.logits, self.logits.new_zeros(self.batch_shape)], -1), sample_shape
        )[..., 0]
