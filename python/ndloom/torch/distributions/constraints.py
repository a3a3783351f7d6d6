"""The sets in which parameters and draws lie."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._ops.decompositions import cholesky_ex


class Constraint:
    """A subclass defines `check`, which says of each event whether it is in the set."""

    is_discrete = False
    event_dim = 0

    def check(self, value: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define check")


class _Rule(Constraint):
    def __init__(
        self, name: str, test: Callable[[Any], Any], event_dim: int = 0, **facts: Any
    ) -> None:
        self._name, self._test, self.event_dim = name, test, event_dim
        vars(self).update(facts)

    def check(self, value: Any) -> Any:
        return self._test(value)

    def __deepcopy__(self, memo: dict[int, Any]) -> _Rule:
        return self

    def __repr__(self) -> str:
        return self._name


def greater_than(lower_bound: Any) -> Constraint:
    name = f"GreaterThan(lower_bound={lower_bound})"
    return _Rule(name, lambda x: x > lower_bound, lower_bound=lower_bound)


def greater_than_eq(lower_bound: Any) -> Constraint:
    name = f"GreaterThanEq(lower_bound={lower_bound})"
    return _Rule(name, lambda x: x >= lower_bound, lower_bound=lower_bound)


def less_than(upper_bound: Any) -> Constraint:
    name = f"LessThan(upper_bound={upper_bound})"
    return _Rule(name, lambda x: x < upper_bound, upper_bound=upper_bound)


def interval(lower_bound: Any, upper_bound: Any) -> Constraint:
    name = f"Interval(lower_bound={lower_bound}, upper_bound={upper_bound})"
    bounds = {"lower_bound": lower_bound, "upper_bound": upper_bound}
    return _Rule(name, lambda x: (x >= lower_bound) & (x <= upper_bound), **bounds)


def integer_interval(lower_bound: Any, upper_bound: Any) -> Constraint:
    within = interval(lower_bound, upper_bound)
    return _Rule(f"Integer{within}", lambda x: (x % 1 == 0) & within.check(x), is_discrete=True)


def independent(base_constraint: Constraint, reinterpreted_batch_ndims: int) -> Constraint:
    """Holds where `base_constraint` does throughout the last dimensions."""
    count = reinterpreted_batch_ndims
    return _Rule(
        f"IndependentConstraint({base_constraint}, {count})",
        lambda x: (
            base_constraint.check(x).all([*range(-count, 0)]) if count else base_constraint.check(x)
        ),
        base_constraint.event_dim + count,
        is_discrete=base_constraint.is_discrete,
    )


def _is_symmetric(x: Any) -> Any:
    return x.isclose(x.mT, atol=1e-6).all((-2, -1))


def _is_lower_cholesky(x: Any) -> Any:
    return (x == x.tril()).all((-2, -1)) & (x.diagonal(0, -2, -1) > 0).all(-1)


real = _Rule("Real()", lambda x: x == x)
real_vector = independent(real, 1)
positive = greater_than(0.0)
nonnegative = greater_than_eq(0.0)
unit_interval = interval(0.0, 1.0)
boolean = _Rule("Boolean()", lambda x: (x == 0) | (x == 1), is_discrete=True)
nonnegative_integer = integer_interval(0, float("inf"))
positive_integer = integer_interval(1, float("inf"))
simplex = _Rule("Simplex()", lambda x: (x >= 0).all(-1) & ((x.sum(-1) - 1).abs() < 1e-6), 1)
one_hot = _Rule(
    "OneHot()", lambda x: boolean.check(x).all(-1) & (x.sum(-1) == 1), 1, is_discrete=True
)
symmetric = _Rule("Symmetric()", _is_symmetric, 2)
lower_cholesky = _Rule("LowerCholesky()", _is_lower_cholesky, 2)
positive_definite = _Rule(
    "PositiveDefinite()", lambda x: _is_symmetric(x) & (cholesky_ex(x.detach())[1] == 0), 2
)
