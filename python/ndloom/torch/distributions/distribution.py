"""The base of distributions, and of those that the core has the formulas of."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from ... import _core, _parts
from ... import _functions as fn
from .._dtypes import get_default_dtype
from .._size import Size
from .._tensor import Tensor
from ..autograd.grad_mode import no_grad
from ..random import stream_of


class Distribution:
    """A batch of distributions. `validate_args=False` spares the checks of their arguments."""

    has_rsample = False
    has_enumerate_support = False
    arg_constraints: Any = {}  # noqa: RUF012
    support: Any = None
    _validate_args = True

    def __init__(
        self,
        batch_shape: Sequence[int] = (),
        event_shape: Sequence[int] = (),
        validate_args: bool | None = None,
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        for name, constraint in self.arg_constraints.items() if self._validate_args else ():
            if name in vars(self):
                self._check(f"parameter {name}", vars(self)[name], constraint)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        Distribution._validate_args = value

    def _check(self, what: str, value: Any, constraint: Any) -> None:
        if not value.is_meta and not constraint.check(value).all():
            raise ValueError(
                f"{type(self).__name__}: {what} must satisfy {constraint}, but is {value}"
            )

    def _validate_sample(self, value: Any) -> None:
        if not isinstance(value, Tensor):
            raise ValueError(f"{type(self).__name__}: a value must be a Tensor, not {value!r}")
        if value.shape[value.ndim - len(self.event_shape) :] != self.event_shape:
            raise ValueError(f"{type(self).__name__}: {value.shape} must end in {self.event_shape}")
        if self.support is not None:
            self._check("a value", value, self.support)

    @property
    def batch_shape(self) -> Size:
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        return self._event_shape

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        return Size((*sample_shape, *self.batch_shape, *self.event_shape))

    def _lacks(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define that")

    rsample: Any = _lacks
    log_prob: Any = _lacks
    cdf: Any = _lacks
    icdf: Any = _lacks
    entropy: Any = _lacks
    enumerate_support: Any = _lacks
    expand: Any = _lacks
    mean: Any = property(_lacks)
    mode: Any = property(_lacks)
    variance: Any = property(_lacks)

    @property
    def stddev(self) -> Any:
        return self.variance.sqrt()

    def sample(self, sample_shape: Sequence[int] = ()) -> Any:
        """Draws, outside the graph."""
        with no_grad():
            return self.rsample(sample_shape)

    def perplexity(self) -> Any:
        return self.entropy().exp()

    def __repr__(self) -> str:
        given = ((name, vars(self)[name]) for name in self.arg_constraints if name in vars(self))
        shown = (f"{name}: {x if x.numel() == 1 else x.shape}" for name, x in given)
        return f"{type(self).__name__}({', '.join(shown)})"


class Native(Distribution):
    """One of the core's families. `_parameters` names the attributes that it takes."""

    _family: ClassVar[str]
    _parameters: ClassVar[str] = "loc scale"

    def _values(self) -> list[Any]:
        tensors = [getattr(self, name) for name in self._parameters.split()]
        return [x if x.is_floating_point() else x.to(get_default_dtype()) for x in tensors]

    def _ask(self, formula: Any, *args: Any) -> Any:
        try:
            return formula(self._values(), self._family, *args)
        except RuntimeError as error:
            if "is not implemented" in str(error):
                raise NotImplementedError(*error.args) from None
            raise

    def _at(self, formula: Any, value: Any) -> Any:
        if self._validate_args:
            self._validate_sample(value)
        return self._ask(formula, _core.asarray(Tensor, value, None, None, None))

    def _draw(self, sample_shape: Sequence[int]) -> Any:
        return self._ask(_parts.family_sample, tuple(sample_shape), stream_of(None))

    def sample(self, sample_shape: Sequence[int] = ()) -> Any:
        with no_grad():
            return self._draw(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Any:
        """Draws that have gradients."""
        return self._draw(sample_shape) if self.has_rsample else self._lacks()

    def log_prob(self, value: Any) -> Any:
        return self._at(_parts.family_log_probability, value)

    def cdf(self, value: Any) -> Any:
        return self._at(_parts.family_cdf, value)

    def icdf(self, value: Any) -> Any:
        return self._ask(_parts.family_quantile, value)

    def entropy(self) -> Any:
        return self._ask(_parts.family_entropy)

    mean = property(lambda self: self._ask(_parts.family_mean))
    mode = property(lambda self: self._ask(_parts.family_mode))
    variance = property(lambda self: self._ask(_parts.family_variance))

    def expand(self, batch_shape: Sequence[int]) -> Self:
        """The same distributions, broadcast."""
        twin, rank = copy.copy(self), len(self.batch_shape)
        tensors = {name: x for name, x in vars(self).items() if isinstance(x, Tensor)}
        vars(twin).update(
            {
                name: fn.broadcast_to(x, (*batch_shape, *x.shape[rank:]))
                for name, x in tensors.items()
            }
        )
        twin._batch_shape = Size(batch_shape)
        return twin
