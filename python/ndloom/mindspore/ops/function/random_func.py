"""Random tensors. Calls with the same `seed` continue one stream, which `set_seed` restarts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .... import _core, _parts
from .... import _functions as fn
from ... import _target
from ..._arguments import Operand, Shape, as_ints, as_number, converted, require_tensor, unpacked
from ...common import dtype as mstype
from ...common.seed import stream
from ...common.tensor import Tensor

__all__ = [
    "bernoulli", "gamma", "laplace", "multinomial", "normal", "rand", "rand_like", "randint",
    "randint_like", "randn", "randn_like", "random_categorical", "random_gamma", "random_poisson",
    "randperm", "shuffle", "standard_laplace", "standard_normal", "uniform",
]  # fmt: skip

DType = mstype.Type | None
Seed = int | _core.Stream | None


def _draw(
    sampler: Callable[..., Tensor], shape: Shape, seed: Seed, dtype: DType, *parameters: Any
) -> Tensor:
    return sampler(Tensor, as_ints(shape), *parameters, dtype, _target.device(), stream(seed))


def _as_float(parameter: Operand) -> Tensor:
    is_double = isinstance(parameter, Tensor) and parameter.dtype is mstype.float64
    return Tensor(parameter, None if is_double else mstype.float32)


def rand(*size: Any, dtype: DType = None, seed: Seed = None) -> Tensor:
    """Numbers spread evenly over `[0, 1)`; float32 by default."""
    return _parts.uniform(Tensor, unpacked(size), 0, 1, dtype, _target.device(), stream(seed))


def randn(*size: Any, dtype: DType = None, seed: Seed = None) -> Tensor:
    """Standard normal numbers; float32 by default."""
    return _parts.normal(Tensor, unpacked(size), 0, 1, dtype, _target.device(), stream(seed))


def randint(low: int, high: int, size: Shape, seed: Seed = None, *, dtype: DType = None) -> Tensor:
    """Integers spread evenly over `[low, high)`; int64 by default."""
    return _draw(_parts.integers, size, seed, dtype or mstype.int64, low, high)


def rand_like(input: Tensor, seed: Seed = None, *, dtype: DType = None) -> Tensor:
    """`rand` in the shape of `input`, and by default in its dtype."""
    return rand(require_tensor("rand_like", input).shape, dtype=dtype or input.dtype, seed=seed)


def randn_like(input: Tensor, seed: Seed = None, *, dtype: DType = None) -> Tensor:
    """`randn` in the shape of `input`; float32 by default."""
    return randn(require_tensor("randn_like", input).shape, dtype=dtype, seed=seed)


def randint_like(
    input: Tensor, low: int, high: int, seed: Seed = None, *, dtype: DType = None
) -> Tensor:
    """`randint` in the shape of `input`, and by default in its dtype."""
    shape = require_tensor("randint_like", input).shape
    return randint(low, high, shape, seed, dtype=dtype or input.dtype)


def standard_normal(shape: Shape, seed: Seed = None) -> Tensor:
    """Standard normal float32 numbers."""
    return randn(shape, seed=seed)


def normal(shape: Shape, mean: Operand, stddev: Operand, seed: Seed = None) -> Tensor:
    """Normal numbers. The shape and the two parameters broadcast."""
    return _draw(_parts.normal_around, shape, seed, None, mean, stddev)


def uniform(
    shape: Shape,
    minval: Operand,
    maxval: Operand,
    seed: Seed = None,
    dtype: mstype.Type = mstype.float32,
) -> Tensor:
    """Floats or integers spread evenly over `[minval, maxval)`. Float bounds broadcast."""
    if not dtype.is_floating_point:
        return randint(as_number(minval), as_number(maxval), shape, seed, dtype=dtype)
    bounds = Tensor(minval, dtype), Tensor(maxval, dtype)
    return _draw(_parts.uniform_between, shape, seed, dtype, *bounds)


def standard_laplace(shape: Shape, seed: Seed = None) -> Tensor:
    """Numbers whose density is `exp(-abs(x)) / 2`."""
    return laplace(shape, 0, 1, seed)


def laplace(shape: Shape, mean: Operand, lambda_param: Operand, seed: Seed = None) -> Tensor:
    """Laplace numbers around `mean`, scaled by `lambda_param`. All three broadcast."""
    return _draw(_parts.laplace, shape, seed, None, mean, lambda_param)


def gamma(shape: Shape, alpha: Operand, beta: Operand, seed: Seed = None) -> Tensor:
    """Gamma numbers of concentration `alpha` and scale `beta`. All three broadcast."""
    concentrations = _as_float(alpha)
    return _draw(_parts.gamma, shape, seed, concentrations.dtype, concentrations, beta)


def random_gamma(shape: Shape, alpha: Tensor, seed: Seed = None) -> Tensor:
    """For each place in `shape`, a standard gamma number for each concentration in `alpha`."""
    return converted(gamma((*as_ints(shape), *alpha.shape), alpha, 1, seed), alpha.dtype)


def random_poisson(
    shape: Shape, rate: Tensor, seed: Seed = None, dtype: DType = mstype.float32
) -> Tensor:
    """For each place in `shape`, a Poisson count for each mean in `rate`."""
    rates = fn.broadcast_to(_as_float(rate), (*as_ints(shape), *rate.shape))
    return converted(_parts.poisson(Tensor, rates, stream(seed)), dtype)


def bernoulli(input: Tensor, p: Operand = 0.5, seed: Seed = None) -> Tensor:
    """Ones with probability `p`, else zeros, in the shape and dtype of `input`."""
    chances = fn.broadcast_to(_as_float(p), input.shape)
    return converted(_parts.bernoulli(Tensor, chances, stream(seed)), input.dtype)


def multinomial(
    input: Tensor, num_samples: int, replacement: bool = True, seed: Seed = None
) -> Tensor:
    """For each row of weights, int32 positions drawn in proportion to them."""
    drawn = _parts.multinomial(Tensor, input, num_samples, replacement, stream(seed))
    return converted(drawn, mstype.int32)


def random_categorical(
    logits: Tensor, num_sample: int, seed: int = 0, dtype: DType = mstype.int64
) -> Tensor:
    """For each row of logits, positions drawn with the probabilities of its softmax."""
    return converted(multinomial(fn.softmax(logits), num_sample, True, seed or None), dtype)


def randperm(
    n: int | Tensor, seed: int = 0, offset: int = 0, dtype: DType = mstype.int64
) -> Tensor:
    """The numbers below `n` in a random order. `seed` and `offset` together choose the stream."""
    source = stream(None if seed in (0, -1) and not offset else seed % 2**32 + (offset << 32))
    return converted(_parts.permutation(Tensor, as_number(n), _target.device(), source), dtype)


def shuffle(x: Tensor, seed: Seed = None) -> Tensor:
    """The slices along the first axis in a random order."""
    return _parts.shuffle(Tensor, require_tensor("shuffle", x), stream(seed))
