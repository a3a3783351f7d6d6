"""Operator classes that draw random numbers."""

from __future__ import annotations

from ..._arguments import Operand, Shape, as_number
from ...common import dtype as mstype
from ...common.seed import new_stream
from ...common.tensor import Tensor
from .. import function as f
from ..primitive import Primitive

__all__ = [
    "Dropout", "Gamma", "Multinomial", "RandomGamma", "RandomPoisson", "RandomShuffle",
    "StandardLaplace", "StandardNormal", "UniformInt", "UniformReal",
]  # fmt: skip


class _Sampler(Primitive):
    """With a seed, each object has its own stream; without, it continues the global one."""

    def __init__(self, seed: int = 0, seed2: int = 0) -> None:
        super().__init__()
        self.add_prim_attr("seed", seed).add_prim_attr("seed2", seed2)
        self._stream = new_stream(seed, seed2)


class StandardNormal(_Sampler):
    """Standard normal float32 numbers."""

    def __call__(self, shape: Shape) -> Tensor:
        return f.standard_normal(shape, self._stream)


class StandardLaplace(_Sampler):
    """Float32 numbers whose density is `exp(-abs(x)) / 2`."""

    def __call__(self, shape: Shape) -> Tensor:
        return f.standard_laplace(shape, self._stream)


class UniformReal(_Sampler):
    """Float32 numbers spread evenly over `[0, 1)`."""

    def __call__(self, shape: Shape) -> Tensor:
        return f.rand(shape, seed=self._stream)


class UniformInt(_Sampler):
    """Int32 numbers spread evenly over `[minval, maxval)`."""

    def __call__(self, shape: Shape, minval: Operand, maxval: Operand) -> Tensor:
        return f.uniform(shape, minval, maxval, self._stream, mstype.int32)


class Gamma(_Sampler):
    """Gamma numbers of concentration `alpha` and scale `beta`."""

    def __call__(self, shape: Shape, alpha: Tensor, beta: Tensor) -> Tensor:
        return f.gamma(shape, alpha, beta, self._stream)


class RandomGamma(_Sampler):
    """For each place in a shape, a standard gamma number for each concentration."""

    def __call__(self, shape: Shape, alpha: Tensor) -> Tensor:
        return f.random_gamma(shape, alpha, self._stream)


class RandomShuffle(_Sampler):
    """The slices along the first axis in a random order."""

    def __call__(self, x: Tensor) -> Tensor:
        return f.shuffle(x, self._stream)


class RandomPoisson(_Sampler):
    """For each place in a shape, a Poisson count for each mean."""

    def __init__(self, seed: int = 0, seed2: int = 0, dtype: mstype.Type = mstype.int64) -> None:
        super().__init__(seed, seed2)
        self.dtype = dtype

    def __call__(self, shape: Shape, rate: Tensor) -> Tensor:
        return f.random_poisson(shape, rate, self._stream, self.dtype)


class Multinomial(_Sampler):
    """For each row of weights, positions drawn in proportion to them, with replacement."""

    def __init__(self, seed: int = 0, seed2: int = 0, dtype: mstype.Type = mstype.int32) -> None:
        super().__init__(seed, seed2)
        self.dtype = dtype

    def __call__(self, x: Tensor, num_samples: int) -> Tensor:
        return f.cast(f.multinomial(x, as_number(num_samples), True, self._stream), self.dtype)


class Dropout(_Sampler):
    """Each element kept with probability `keep_prob` and scaled up; also the mask of those."""

    def __init__(self, keep_prob: float = 0.5, Seed0: int = 0, Seed1: int = 0) -> None:  # noqa: N803
        super().__init__(Seed0, Seed1)
        if not 0 < keep_prob <= 1:
            raise ValueError(f"Dropout: keep_prob must lie in (0, 1], not be {keep_prob}")
        self.keep_prob = keep_prob

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        mask = f.bernoulli(x, self.keep_prob, self._stream)
        return x * mask / self.keep_prob, mask
