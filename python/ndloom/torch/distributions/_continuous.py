"""Distributions over real numbers and vectors."""

# ruff: noqa: RUF012
from __future__ import annotations

from functools import cached_property
from typing import Any

from ... import _core
from .._ops.decompositions import cholesky
from .._ops.solvers import inv
from . import constraints
from .constraints import positive, real
from .distribution import Native
from .utils import broadcast_all

__all__ = """
Beta Cauchy Chi2 Dirichlet Exponential Gamma Gumbel Laplace LogNormal MultivariateNormal Normal
StudentT Uniform
""".split()  # noqa: SIM905

Flag = bool | None


class _Scalar(Native):
    has_rsample = True
    support: Any = real

    def _take(self, validate_args: Flag, *values: Any) -> None:
        tensors = broadcast_all(*values)
        vars(self).update(zip(self._parameters.split(), tensors, strict=True))
        super().__init__(tensors[0].shape, validate_args=validate_args)


class _Located(_Scalar):
    arg_constraints = {"loc": real, "scale": positive}

    def __init__(self, loc: Any, scale: Any, validate_args: Flag = None) -> None:
        self._take(validate_args, loc, scale)


class Normal(_Located):
    _family = "normal"
    stddev = property(lambda self: self.scale)


class Laplace(_Located):
    _family = "laplace"


class Cauchy(_Located):
    _family = "cauchy"


class Gumbel(_Located):
    _family = "gumbel"


class LogNormal(_Located):
    _family, support = "log_normal", positive


class Uniform(_Scalar):
    _family, _parameters = "uniform", "low high"
    support = property(lambda self: constraints.interval(self.low, self.high))
    arg_constraints = property(lambda self: {"low": constraints.less_than(self.high), "high": real})

    def __init__(self, low: Any, high: Any, validate_args: Flag = None) -> None:
        self._take(validate_args, low, high)


class Exponential(_Scalar):
    _family, _parameters = "exponential", "rate"
    arg_constraints, support = {"rate": positive}, constraints.nonnegative

    def __init__(self, rate: Any, validate_args: Flag = None) -> None:
        self._take(validate_args, rate)


class Gamma(_Scalar):
    _family, _parameters = "gamma", "concentration rate"
    arg_constraints, support = dict.fromkeys(_parameters.split(), positive), constraints.nonnegative

    def __init__(self, concentration: Any, rate: Any, validate_args: Flag = None) -> None:
        self._take(validate_args, concentration, rate)


class Chi2(Gamma):
    df = property(lambda self: self.concentration * 2)

    def __init__(self, df: Any, validate_args: Flag = None) -> None:
        super().__init__(df / 2, 0.5, validate_args)


class Beta(_Scalar):
    _family, _parameters = "beta", "concentration1 concentration0"
    arg_constraints, support = (
        dict.fromkeys(_parameters.split(), positive),
        constraints.unit_interval,
    )

    def __init__(
        self, concentration1: Any, concentration0: Any, validate_args: Flag = None
    ) -> None:
        self._take(validate_args, concentration1, concentration0)


class StudentT(_Scalar):
    _family, _parameters = "student_t", "df loc scale"
    arg_constraints = {"df": positive, "loc": real, "scale": positive}

    def __init__(
        self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: Flag = None
    ) -> None:
        self._take(validate_args, df, loc, scale)


class Dirichlet(Native):
    _family, _parameters = "dirichlet", "concentration"
    arg_constraints = {"concentration": constraints.independent(positive, 1)}
    support, has_rsample = constraints.simplex, True

    def __init__(self, concentration: Any, validate_args: Flag = None) -> None:
        if concentration.ndim < 1:
            raise ValueError("Dirichlet: concentration must have a dimension")
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)


class MultivariateNormal(Native):
    """It takes one of the three matrices."""

    _family, _parameters = "multivariate_normal", "loc scale_tril"
    support, has_rsample = constraints.real_vector, True
    arg_constraints = {
        "loc": constraints.real_vector,
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }

    def __init__(
        self,
        loc: Any,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: Flag = None,
    ) -> None:
        matrices = zip(
            [*self.arg_constraints][1:],
            (covariance_matrix, precision_matrix, scale_tril),
            strict=True,
        )
        given = {name: x for name, x in matrices if x is not None}
        if (
            len(given) != 1
            or loc.ndim < 1
            or next(iter(given.values())).shape[-2:] != loc.shape[-1:] * 2
        ):
            raise ValueError(
                "MultivariateNormal: give vectors, and one kind of matrix of their width"
            )
        name, matrix = given.popitem()
        batch = _core.broadcast_shapes(loc.shape[:-1], matrix.shape[:-2])
        self.loc = loc.expand(*batch, -1)
        vars(self)[name] = matrix.expand(*batch, -1, -1)
        super().__init__(batch, loc.shape[-1:], validate_args)
        if scale_tril is None:
            factor: Any = cholesky(matrix if precision_matrix is None else inv(matrix))
            scale_tril = factor.expand(*batch, -1, -1)
        self.scale_tril = scale_tril.expand(*batch, -1, -1)

    @cached_property
    def covariance_matrix(self) -> Any:
        return self.scale_tril @ self.scale_tril.mT

    @cached_property
    def precision_matrix(self) -> Any:
        return self.scale_tril.cholesky_inverse()
