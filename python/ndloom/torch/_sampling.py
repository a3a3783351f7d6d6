"""Random tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Unpack

from .. import _core, _functions, _parts
from .._foundation.device import Device
from . import _dtypes
from ._creation import Options, create, create_like
from ._size import given_size
from ._tensor import Tensor, also_method, assigned, deliver
from .random import Generator, stream_of

__all__ = """
bernoulli multinomial normal poisson rand rand_like randint randint_like randn randn_like randperm
""".split()  # noqa: SIM905

Sampler = Callable[[Any, _dtypes.dtype, Device], Tensor]


_COMPLEX_FORMS: dict[Any, Any] = {
    _parts.uniform: _parts.complex_uniform,
    _parts.normal: _parts.complex_normal,
    _parts.normal_around: _parts.normal_around,
}


def _sampler(native: Any, first: Any, second: Any, generator: Generator | None) -> Sampler:
    def draw(shape: Any, dtype: _dtypes.dtype, device: Device) -> Any:
        form = native
        if not dtype.is_floating_point:
            if not dtype.is_complex or native not in _COMPLEX_FORMS:
                raise NotImplementedError(f"{native.__name__}: not defined for {dtype}")
            form = _COMPLEX_FORMS[native]
        return form(Tensor, shape, first, second, dtype, device, stream_of(generator))

    return draw


def _integer_sampler(low: int, high: int, generator: Generator | None) -> Sampler:
    def draw(shape: Any, dtype: _dtypes.dtype, device: Device) -> Tensor:
        exact = dtype if dtype.level == _dtypes.int64.level else _dtypes.int64
        draws = _parts.integers(Tensor, shape, low, high, exact, device, stream_of(generator))
        return _functions.astype(draws, dtype, copy=False)

    return draw


def _standard(name: str, native: Any, summary: str) -> Any:
    """The function and its `_like` form."""

    def sized(
        *lengths: Any,
        size: Sequence[int] | None = None,
        generator: Generator | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        shape, draw = given_size(lengths, size, name), _sampler(native, 0, 1, generator)
        return create(name, lambda *kind: draw(shape, *kind), None, options)

    def like(
        input: Tensor, *, generator: Generator | None = None, **options: Unpack[Options]
    ) -> Tensor:
        return create_like(like.__name__, input, _sampler(native, 0, 1, generator), options)

    sized.__name__ = sized.__qualname__ = name
    like.__name__ = like.__qualname__ = f"{name}_like"
    sized.__doc__ = f"A tensor of the given size, drawn {summary}."
    like.__doc__ = f"`{name}` with the size of `input`, and by default its dtype and device."
    return sized, like


rand, rand_like = _standard("rand", _parts.uniform, "evenly from [0, 1)")
randn, randn_like = _standard("randn", _parts.normal, "from the standard normal distribution")


def _bounds(args: Sequence[Any], low: Any, high: Any, name: str) -> tuple[int, int]:
    given = [*args, *(bound for bound in (low, high) if bound is not None)]
    if len(given) not in (1, 2) or (low is not None and high is None):
        raise TypeError(f"{name}: expected high, or low and high")
    return (0, given[0]) if len(given) == 1 else (given[0], given[1])


def randint(
    *args: Any,
    low: int | None = None,
    high: int | None = None,
    size: Sequence[int] | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """`randint(high, size)` or `randint(low, high, size)`: integers drawn evenly, below `high`."""
    if size is None and args:
        *args, size = args  # type: ignore[assignment]
    if not isinstance(size, Sequence):
        raise TypeError("randint: the last argument must be the size, as a sequence")
    draw = _integer_sampler(*_bounds(args, low, high, "randint"), generator)
    return create("randint", lambda *kind: draw(size, *kind), _dtypes.int64, options)


def randint_like(
    input: Tensor,
    *args: int,
    low: int | None = None,
    high: int | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """`randint` with the size of `input`, and by default its dtype and device."""
    draw = _integer_sampler(*_bounds(args, low, high, "randint_like"), generator)
    return create_like("randint_like", input, draw, options)


def randperm(n: int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """The numbers below `n` in a random order."""

    def make(dtype: _dtypes.dtype, device: Device) -> Tensor:
        _parts.full(Tensor, (), max(n - 1, 0), dtype, None)  # Raises if the dtype is too small.
        order = _parts.permutation(Tensor, n, device, stream_of(generator))
        return _functions.astype(order, dtype, copy=False)

    return create("randperm", make, _dtypes.int64, options)


def normal(
    mean: Any = 0.0,
    std: Any = 1.0,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Normal draws: one for each element of tensor parameters, or `size` of them for numbers."""
    tensors = [parameter for parameter in (mean, std) if isinstance(parameter, Tensor)]
    if bool(tensors) == (size is not None):
        raise TypeError("normal: give a size if, and only if, mean and std are both numbers")
    if not tensors:
        draw = _sampler(_parts.normal, mean, std, generator)
        return create("normal", lambda *kind: draw(size, *kind), None, options)
    if not _functions.all(std >= 0) if isinstance(std, Tensor) else std < 0:
        raise RuntimeError("normal: a standard deviation is negative")
    shape = _core.broadcast_shapes(tensors[0].shape, tensors[-1].shape)

    def make(dtype: _dtypes.dtype, device: Device) -> Tensor:
        # As in any operation, a tensor with no axes joins the others as a number does.
        center, spread = (
            x.item() if shape and isinstance(x, Tensor) and x.ndim == 0 else x for x in (mean, std)
        )
        draw = _sampler(_parts.normal_around, center, spread, generator)
        return _core.detach(draw(shape, dtype, device))

    return create("normal", make, tensors[0].dtype, {"device": tensors[0].device, **options})


@also_method
def bernoulli(
    input: Tensor,
    p: float | None = None,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Ones with the probabilities in `input`, or with `p` if that is given, and else zeros."""
    chances = _core.detach(input)
    if p is not None:
        chances = _parts.full(Tensor, input.shape, p, _dtypes.float64, input.device)
    draws = _parts.bernoulli(Tensor, chances, stream_of(generator))
    return deliver(_functions.astype(draws, input.dtype), out, "bernoulli")


@also_method
def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """For a vector of weights, or each row of a matrix, positions drawn in proportion to them."""
    if input.ndim not in (1, 2) or num_samples <= 0:
        raise RuntimeError(f"multinomial: cannot draw {num_samples} from size {list(input.shape)}")
    draws = _parts.multinomial(Tensor, input, num_samples, bool(replacement), stream_of(generator))
    return deliver(draws, out, "multinomial")


def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Poisson draws with the rates in `input`."""
    return _parts.poisson(Tensor, _core.detach(input), stream_of(generator))


def _refill(x: Tensor, draw: Sampler, name: str) -> Tensor:
    return assigned(x, draw(x.shape, x.dtype, _core.native_device(x)), name)


def _range_of(args: Sequence[Any], named: dict[str, Any], usual: tuple[Any, Any]) -> list[Any]:
    """The bounds called `from` and `to`; the first is no name that Python lets a parameter have."""
    if named.keys() - {"from", "to"} or len(args) + len(named) > 2:
        raise TypeError(f"expected the arguments from and to, not {[*args, *named]}")
    return [*args, *[named.get("from", usual[0]), named.get("to", usual[1])][len(args) :]]


@also_method
def uniform_(self: Tensor, *args: Any, generator: Generator | None = None, **named: Any) -> Tensor:
    """`uniform_(from=0, to=1)`: fills the tensor with numbers drawn evenly from that range."""
    low, high = _range_of(args, named, (0, 1))
    return _refill(self, _sampler(_parts.uniform, low, high, generator), "uniform_")


@also_method
def random_(self: Tensor, *args: Any, generator: Generator | None = None, **named: Any) -> Tensor:
    """`random_(from=0, to=None)` or `random_(to)`: fills the tensor with integers below `to`.

    By default they go as far as the dtype holds every integer.
    """
    low, high = _range_of((0, *args) if len(args) == 1 and not named else args, named, (0, None))
    if high is None and self.dtype.is_floating_point:
        high = round(2 / _dtypes.finfo(self.dtype).eps) + 1
    elif high is None:
        high = 2 if self.dtype is _dtypes.bool else _dtypes.iinfo(self.dtype).max + 1
    return _refill(self, _integer_sampler(low, high, generator), "random_")


@also_method
def normal_(
    self: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fills the tensor with normal draws."""
    return _refill(self, _sampler(_parts.normal, mean, std, generator), "normal_")


@also_method
def log_normal_(
    self: Tensor, mean: float = 1, std: float = 2, *, generator: Generator | None = None
) -> Tensor:
    """Fills the tensor with the exponentials of normal draws."""
    return _refill(self, _sampler(_parts.log_normal, mean, std, generator), "log_normal_")


@also_method
def bernoulli_(self: Tensor, p: Any = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fills the tensor with ones, each with probability `p`, and else with zeros."""
    chances = _core.asarray(Tensor, p, _dtypes.float64, self.device, None)
    draws = bernoulli(_functions.broadcast_to(chances, self.shape), generator=generator)
    return assigned(self, draws, "bernoulli_")


@also_method
def exponential_(self: Tensor, lambd: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fills the tensor with exponential draws of rate `lambd`."""
    if not self.dtype.is_floating_point:
        raise RuntimeError(f"exponential_: not defined for {self.dtype}")
    rates = _parts.full(Tensor, self.shape, lambd, _dtypes.float64, self.device)
    return assigned(self, _parts.exponential(Tensor, rates, stream_of(generator)), "exponential_")


@also_method
def geometric_(self: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fills the tensor with counts of the trials up to a success of probability `p`."""
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_: p must lie between 0 and 1, not {p}")
    draws = _parts.geometric(Tensor, self.shape, p, self.dtype, self.device, stream_of(generator))
    return assigned(self, draws, "geometric_")


@also_method
def cauchy_(
    self: Tensor, median: float = 0, sigma: float = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fills the tensor with Cauchy draws."""
    return _refill(self, _sampler(_parts.cauchy, median, sigma, generator), "cauchy_")
