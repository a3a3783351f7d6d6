"""Weight norm and spectral norm."""

from __future__ import annotations

from typing import Any

from .... import _functions as fn
from ..._sampling import randn
from ...autograd.grad_mode import no_grad
from ..modules.module import Module
from .parametrize import register_parametrization

__all__ = ["spectral_norm", "weight_norm"]


def _other_axes(x: Any, dim: int | None) -> list[int] | None:
    return None if dim in (None, -1) else [axis for axis in range(x.ndim) if axis != dim % x.ndim]


def lengths_of(weight: Any, dim: int | None) -> Any:
    """The norm of each slice along `dim`, or of the whole for None or -1."""
    axes = _other_axes(weight, dim)
    return fn.norm(weight, axis=axes, keepdims=axes is not None)


def with_lengths(directions: Any, lengths: Any, dim: int | None) -> Any:
    return directions * (lengths / lengths_of(directions, dim))


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Any, weight_v: Any) -> Any:
        return with_lengths(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Any) -> tuple[Any, Any]:
        return lengths_of(weight, self.dim), weight


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    """Trains the lengths of a weight's slices apart from their directions."""

    def rename_old_keys(state_dict: Any, prefix: str, *others: Any) -> None:
        for place, suffix in enumerate("gv"):
            if (old := f"{prefix}{name}_{suffix}") in state_dict:
                state_dict[f"{prefix}parametrizations.{name}.original{place}"] = state_dict.pop(old)

    module._register_load_state_dict_pre_hook(rename_old_keys)
    return register_parametrization(module, name, _WeightNorm(dim), unsafe=True)


def as_matrix(weight: Any, dim: int) -> Any:
    return weight.movedim(dim, 0).flatten(1)


def random_directions(matrix: Any, eps: float) -> list[Any]:
    """Where a search for the first left and right singular vectors starts."""
    kind = {"dtype": matrix.dtype, "device": matrix.device}
    return [fn.normalize(randn(n, **kind), eps=eps) for n in matrix.shape]


def refine(matrix: Any, first: Any, second: Any, rounds: int, eps: float) -> None:
    """Steps of the power method, in place: `first` is made from `second`, and then the reverse."""
    with no_grad():
        for _ in range(rounds):
            first.copy_(fn.normalize(matrix @ second, eps=eps))
            second.copy_(fn.normalize(matrix.T @ first, eps=eps))


def over_largest_value(weight: Any, dim: int, left: Any, right: Any) -> Any:
    # Copies, since the next call refines the vectors before this one's gradient is taken.
    return weight / (left.clone() @ (as_matrix(weight, dim) @ right.clone()))


def output_axis(module: Module, dim: int | None) -> int:
    return int(getattr(module, "transposed", False)) if dim is None else dim


class _SpectralNorm(Module):
    def __init__(
        self, weight: Any, n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        super().__init__()
        if n_power_iterations < 1:
            raise ValueError(f"n_power_iterations must be positive, not {n_power_iterations}")
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        if weight.ndim > 1:
            matrix = as_matrix(weight, dim)
            for name, x in zip(("_u", "_v"), random_directions(matrix, eps), strict=True):
                self.register_buffer(name, x)
            refine(matrix, self._u, self._v, 15, eps)

    def forward(self, weight: Any) -> Any:
        if weight.ndim == 1:
            return fn.normalize(weight, eps=self.eps)
        rounds = self.n_power_iterations if self.training else 0
        refine(as_matrix(weight, self.dim), self._u, self._v, rounds, self.eps)
        return over_largest_value(weight, self.dim, self._u, self._v)

    def right_inverse(self, value: Any) -> Any:
        return value


def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Module:
    """Divides a weight by its largest singular value, which each call in training tracks."""
    norm = _SpectralNorm(getattr(module, name), n_power_iterations, output_axis(module, dim), eps)
    return register_parametrization(module, name, norm)
