"""The older weight norm and spectral norm, which set the weight in a hook before each call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..modules.module import Module
from ..parameter import Parameter
from . import parametrizations as shared


@dataclass
class _Hook:
    name: str
    dim: Any

    def compute(self, module: Any, is_call: bool) -> Any:
        raise NotImplementedError

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute(module, True))

    def install(self, module: Module, **tensors: Any) -> Module:
        delattr(module, self.name)
        for suffix, x in tensors.items():
            register = (
                module.register_parameter if isinstance(x, Parameter) else module.register_buffer
            )
            register(self.name + suffix, x)
        setattr(module, self.name, self.compute(module, False).detach())
        module.register_forward_pre_hook(self)
        return module

    @classmethod
    def remove(cls, module: Module, name: str, *suffixes: str) -> Module:
        for number, hook in module._forward_pre_hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                setattr(module, name, Parameter(hook.compute(module, False)))
                for suffix in suffixes:
                    delattr(module, name + suffix)
                del module._forward_pre_hooks[number]
                return module
        raise ValueError(f"{type(module).__name__}.{name} has no {cls.__name__}")


class WeightNorm(_Hook):
    def compute(self, module: Any, is_call: bool) -> Any:
        directions, lengths = (getattr(module, self.name + suffix) for suffix in ("_v", "_g"))
        return shared.with_lengths(directions, lengths, self.dim)


@dataclass
class SpectralNorm(_Hook):
    rounds: int
    eps: float

    def compute(self, module: Any, is_call: bool) -> Any:
        weight, left, right = (getattr(module, self.name + end) for end in ("_orig", "_u", "_v"))
        rounds = self.rounds if is_call and module.training else 0
        shared.refine(shared.as_matrix(weight, self.dim).T, right, left, rounds, self.eps)
        return shared.over_largest_value(weight, self.dim, left, right)


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    """Replaces a weight by its lengths and directions, under its name with `_g` and `_v`."""
    weight = getattr(module, name).detach()
    lengths = shared.lengths_of(weight, dim)
    return WeightNorm(name, dim).install(module, _g=Parameter(lengths), _v=Parameter(weight))


def remove_weight_norm(module: Module, name: str = "weight") -> Module:
    """Makes the weight a parameter again, with its present value."""
    return WeightNorm.remove(module, name, "_g", "_v")


def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Module:
    """Divides a weight, kept under its name with `_orig`, by its largest singular value."""
    weight, axis = getattr(module, name), shared.output_axis(module, dim)
    left, right = shared.random_directions(shared.as_matrix(weight, axis), eps)
    hook = SpectralNorm(name, axis, n_power_iterations, eps)
    return hook.install(module, _orig=weight, _u=left, _v=right)


def remove_spectral_norm(module: Module, name: str = "weight") -> Module:
    """Makes the weight a parameter again, with its present value."""
    return SpectralNorm.remove(module, name, "_orig", "_u", "_v")
