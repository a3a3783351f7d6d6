"""Distributions over counts and classes. Most take either `probs` or `logits`."""

# ruff: noqa: RUF012
from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from ... import _functions as fn
from .._creation import arange
from . import constraints
from .distribution import Native
from .utils import broadcast_all, logits_to_probs, probs_to_logits

__all__ = """
Bernoulli Binomial Categorical Geometric Multinomial NegativeBinomial OneHotCategorical Poisson
""".split()  # noqa: SIM905

Flag = bool | None


class Chances(Native):
    """Holds the one of `probs` and `logits` that it was given, and makes the other when asked."""

    _parameters = "probs logits"
    _is_binary = True
    arg_constraints = {
        "probs": constraints.unit_interval,
        "logits": constraints.real,
        "total_count": constraints.nonnegative,
    }

    def _given(self, probs: Any, logits: Any) -> tuple[str, Any]:
        if (probs is None) == (logits is None):
            raise ValueError(f"{type(self).__name__}: give either probs or logits")
        return ("logits", logits) if probs is None else ("probs", probs)

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Flag = None) -> None:
        name, value = self._given(probs, logits)
        (value,) = broadcast_all(value)
        if not self._is_binary:
            if value.ndim < 1:
                raise ValueError(f"{type(self).__name__}: {name} must have a dimension")
            value = (
                fn.log_softmax(value, -1) if probs is None else value / value.sum(-1, keepdim=True)
            )
        vars(self)[name] = value
        batch = value.shape if self._is_binary else value.shape[:-1]
        super().__init__(batch, self._event_shape_for(value), validate_args)

    def _event_shape_for(self, parameter: Any) -> Sequence[int]:
        return ()

    def __getattr__(self, name: str) -> Any:
        if name == "probs":
            return logits_to_probs(vars(self)["logits"], self._is_binary)
        if name == "logits":
            return probs_to_logits(vars(self)["probs"], self._is_binary)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    @property
    def param_shape(self) -> Any:
        return self.probs.shape

    def _listed(self, values: Any, expand: bool) -> Any:
        column = values.view(len(values), *[1] * len(self.batch_shape), *self.event_shape)
        return column.expand(self._extended_shape([len(values)])) if expand else column


class Bernoulli(Chances):
    _family, support, has_enumerate_support = "bernoulli", constraints.boolean, True

    def enumerate_support(self, expand: bool = True) -> Any:
        return self._listed(self.probs.new_tensor([0, 1]), expand)


class Geometric(Chances):
    """The failures before the first success."""

    _family, support = "geometric", constraints.nonnegative_integer


class _Counted(Chances):
    _parameters = "probs logits total_count"

    def __init__(
        self,
        total_count: Any = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: Flag = None,
    ) -> None:
        name, value = self._given(probs, logits)
        value, count = broadcast_all(value, total_count)
        self.total_count = count.type_as(value)
        super().__init__(**{name: value}, validate_args=validate_args)


class Binomial(_Counted):
    _family = "binomial"
    support = property(lambda self: constraints.integer_interval(0, self.total_count))


class NegativeBinomial(_Counted):
    """The successes before `total_count` failures."""

    _family, support = "negative_binomial", constraints.nonnegative_integer


class Poisson(Native):
    _family, _parameters = "poisson", "rate"
    arg_constraints, support = {"rate": constraints.nonnegative}, constraints.nonnegative_integer

    def __init__(self, rate: Any, validate_args: Flag = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape, validate_args=validate_args)


class Classes(Chances):
    _is_binary = False
    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}


class Categorical(Classes):
    _family, has_enumerate_support = "categorical", True
    support = property(lambda self: constraints.integer_interval(0, self.param_shape[-1] - 1))
    mean = variance = property(lambda self: self.probs.new_full(self.batch_shape, float("nan")))

    def enumerate_support(self, expand: bool = True) -> Any:
        return self._listed(arange(self.param_shape[-1], device=self.probs.device), expand)


class ClassVectors(Classes):
    def _event_shape_for(self, parameter: Any) -> Sequence[int]:
        return tuple(parameter.shape[-1:])


class OneHotCategorical(ClassVectors):
    _family, support, has_enumerate_support = "categorical", constraints.one_hot, True
    mean = property(lambda self: self.probs)
    variance = property(lambda self: Bernoulli(self.probs).variance)
    mode = property(lambda self: self._hot(self.probs.argmax(-1)))

    def _hot(self, classes: Any) -> Any:
        return fn.one_hot(classes, self.event_shape[0], self.probs.dtype)

    def _draw(self, sample_shape: Sequence[int]) -> Any:
        return self._hot(super()._draw(sample_shape))

    def _ask(self, formula: Any, *args: Any) -> Any:
        is_value = formula.__name__ == "family_log_probability"
        return super()._ask(formula, *([args[0].argmax(-1)] if is_value else args))

    def enumerate_support(self, expand: bool = True) -> Any:
        return self._listed(
            self._hot(arange(self.event_shape[0], device=self.probs.device)), expand
        )


class Multinomial(ClassVectors):
    _family, _parameters = "multinomial", "probs logits _trials"
    _trials = property(lambda self: self.probs.new_tensor(self.total_count))
    support = property(
        lambda self: constraints.independent(constraints.interval(0, self.total_count), 1)
    )

    def __init__(
        self,
        total_count: int = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: Flag = None,
    ) -> None:
        self.total_count = operator.index(total_count)
        super().__init__(probs, logits, validate_args)
