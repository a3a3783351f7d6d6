"""First values of parameters."""

from __future__ import annotations

import json
import logging
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from .. import _parts
from . import ndarray as nd
from ._registry import Registry
from ._streams import stream_of
from .ndarray import NDArray

__all__ = [
    "Bilinear", "Constant", "InitDesc", "Initializer", "LSTMBias", "Load", "MSRAPrelu", "Mixed",
    "Normal", "One", "Orthogonal", "Uniform", "Xavier", "Zero", "create", "register",
]  # fmt: skip

# The method for each ending of a name.
_ROLES = {
    **{role: role for role in ("weight", "bias", "gamma", "beta")},
    **dict.fromkeys(("moving_mean", "running_mean", "moving_avg", "min"), "zero"),
    **dict.fromkeys(("moving_var", "running_var", "max"), "one"),
}


class InitDesc(str):
    """A parameter's name, with its attributes."""

    attrs: Mapping[str, Any]
    global_init: Any

    def __new__(
        cls, name: str, attrs: Mapping[str, Any] | None = None, global_init: Any = None
    ) -> Self:
        described = super().__new__(cls, name)
        described.attrs, described.global_init = attrs or {}, global_init
        return described


class Initializer:
    """Fills an array by the ending of its name. A subclass defines `_init_weight`."""

    _verbose = False
    _print_func: Callable[[NDArray], Any] | None = None

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def set_verbosity(self, verbose: bool = False, print_func: Any = None) -> Self:
        """Logs `print_func` of each array that it fills, by default the root mean square."""
        self._verbose, self._print_func = verbose, print_func
        return self

    def dumps(self) -> str:
        """The JSON from which `create` makes it again."""
        settings = getattr(self, "_kwargs", {})
        return json.dumps([type(self).__name__.lower(), settings], default=_as_list)

    def __call__(self, desc: str, arr: NDArray) -> None:
        if own := getattr(desc, "attrs", {}).get("__init__"):
            create(own)._init_weight(desc, arr)
        else:
            role = next((role for end, role in _ROLES.items() if desc.endswith(end)), "default")
            getattr(self, f"_init_{role}")(desc, arr)
        if self._verbose:
            measure = self._print_func or (lambda x: x.norm().asscalar() / math.sqrt(x.size))
            logging.info("Initialized %s: %s", desc, measure(arr))

    def _init_zero(self, name: str, arr: NDArray) -> None:
        arr[:] = 0

    def _init_one(self, name: str, arr: NDArray) -> None:
        arr[:] = 1

    _init_bias = _init_beta = _init_zero
    _init_gamma = _init_one

    def _init_weight(self, name: str, arr: NDArray) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define _init_weight")

    def _init_default(self, name: str, arr: NDArray) -> None:
        raise ValueError(f"{name} needs an init of its own: it ends in none of {', '.join(_ROLES)}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Initializer) and self.dumps() == other.dumps()

    def __hash__(self) -> int:
        return hash(type(self).__name__)


def _as_list(array: Any) -> Any:
    return (array.asnumpy() if isinstance(array, NDArray) else array).tolist()


class Zero(Initializer):
    """Zeros."""

    _init_weight = Initializer._init_zero


class One(Initializer):
    """Ones."""

    _init_weight = Initializer._init_one


class Constant(Initializer):
    """A number, or an array that is broadcast."""

    def __init__(self, value: Any) -> None:
        self.value = value
        super().__init__(value=value)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = self.value


class Uniform(Initializer):
    """Evenly up to `scale` either way."""

    def __init__(self, scale: float = 0.07) -> None:
        self.scale = scale
        super().__init__(scale=scale)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        nd.random.uniform(-self.scale, self.scale, out=arr)


class Normal(Initializer):
    """Normal draws around zero."""

    def __init__(self, sigma: float = 0.01) -> None:
        self.sigma = sigma
        super().__init__(sigma=sigma)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        nd.random.normal(0, self.sigma, out=arr)


class Orthogonal(Initializer):
    """`scale` times a random orthogonal matrix, which is equally likely with either `rand_type`."""

    def __init__(self, scale: float = 1.414, rand_type: str = "uniform") -> None:
        self.scale = scale
        super().__init__(scale=scale, rand_type=rand_type)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        shape, stream = (len(arr), arr.size // len(arr)), stream_of(arr.context)
        matrix = _parts.orthogonal(NDArray, shape, self.scale, "float32", arr.device, stream)
        arr[:] = matrix.reshape(arr.shape)


class Xavier(Initializer):
    """The bound or deviation is `sqrt(magnitude / fan)`, of the "in", "out" or "avg" fan."""

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        self.rnd_type, self.factor_type, self.magnitude = rnd_type, factor_type, magnitude
        super().__init__(rnd_type=rnd_type, factor_type=factor_type, magnitude=magnitude)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        if arr.ndim < 2:
            raise ValueError(f"Xavier needs a matrix, and {name} has the shape {arr.shape}")
        inward, outward = _parts.fans(arr.shape)
        fans = {"in": inward, "out": outward, "avg": (inward + outward) / 2}
        kinds = {"uniform": Uniform, "gaussian": Normal}
        if self.factor_type not in fans or self.rnd_type not in kinds:
            raise ValueError(f"Xavier: rnd_type is one of {[*kinds]}, factor_type of {[*fans]}")
        scale = math.sqrt(self.magnitude / fans[self.factor_type])
        kinds[self.rnd_type](scale)._init_weight(name, arr)


class MSRAPrelu(Xavier):
    """He's normal draws, for a rectifier with this `slope`."""

    def __init__(self, factor_type: str = "avg", slope: float = 0.25) -> None:
        super().__init__("gaussian", factor_type, 2 / (1 + slope**2))
        self._kwargs = {"factor_type": factor_type, "slope": slope}


class Bilinear(Initializer):
    """Filters with which a `Deconvolution` interpolates."""

    def _init_weight(self, name: str, arr: NDArray) -> None:
        factor = math.ceil(arr.shape[3] / 2)
        centre = (2 * factor - 1 - factor % 2) / (2 * factor)
        down, across = (1 - abs(nd.arange(n) / factor - centre) for n in arr.shape[2:])
        arr[:] = down[:, None] * across


class LSTMBias(Initializer):
    """Zeros, but `forget_bias` for an LSTM's forget gate."""

    def __init__(self, forget_bias: float = 1.0) -> None:
        self.forget_bias = forget_bias
        super().__init__(forget_bias=forget_bias)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = 0
        arr[len(arr) // 4 : len(arr) // 2] = self.forget_bias


class Load:
    """Copies from a dictionary or a file, and leaves other names to `default_init`."""

    def __init__(self, param: Any, default_init: Any = None, verbose: bool = False) -> None:
        saved: Any = param if isinstance(param, Mapping) else nd.load(param)
        self.param = {re.sub("^(arg|aux):", "", name): x for name, x in saved.items()}
        self.default_init, self.verbose = default_init, verbose

    def __call__(self, name: str, arr: NDArray) -> None:
        saved = self.param.get(name)
        if saved is None and self.default_init is not None:
            self.default_init(name, arr)
        elif saved is None or saved.shape != arr.shape:
            raise AssertionError(f"Load: no {name} of the shape {arr.shape} was saved")
        else:
            arr[:] = saved
        if self.verbose:
            logging.info("Initialized %s by %s", name, "default" if saved is None else "loading")


class Mixed:
    """The initializer of the first pattern that matches a name."""

    def __init__(self, patterns: Sequence[str], initializers: Sequence[Any]) -> None:
        self.map = list(zip(map(re.compile, patterns), initializers, strict=True))

    def __call__(self, name: str, arr: NDArray) -> None:
        chosen = next((each for pattern, each in self.map if pattern.match(name)), None)
        if chosen is None:
            raise ValueError(f"Mixed: no pattern matches {name}; end them with '.*'")
        chosen(name, arr)


_registry = Registry(Initializer, zeros=Zero, ones=One)
_registry.register_all(globals())
create, register = _registry.create, _registry.register
