"""What all optimizers share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, ClassVar, TypeAlias

from .. import _core, _parts
from .._api.tensor import Tensor
from .._files import leaves

Parameters: TypeAlias = Iterable[Tensor] | Iterable[Mapping[str, Any]]


class Optimizer:
    """Updates parameters from their gradients.

    It takes tensors, or groups of them: dictionaries with `params`, perhaps a `name`, and any
    settings that differ from the optimizer's. `param_groups` holds those, and their settings may be
    changed between steps. `state` has a dictionary for each parameter, counted through all groups.
    """

    _algorithm: ClassVar[str]

    def __init__(self, parameters: Parameters, **defaults: Any) -> None:
        self.defaults = defaults
        self.param_groups: list[dict[str, Any]] = []
        self.state: list[dict[str, Any]] = []
        given = self._listed(parameters)
        are_groups = all(isinstance(each, Mapping) for each in given)
        self._extend(given if given and are_groups else [{"params": given}])

    def _listed(self, parameters: Iterable[Any]) -> list[Any]:
        if isinstance(parameters, Set):
            raise TypeError(f"{self._algorithm}: a saved state needs ordered parameters, not a set")
        return [parameters] if isinstance(parameters, _core.TensorBase) else list(parameters)

    def _extend(self, groups: list[Mapping[str, Any]]) -> None:
        if not all("params" in group for group in groups):
            raise ValueError(f"{self._algorithm}: a group lacks 'params'")
        added = [
            self.defaults | {**each, "params": self._listed(each["params"])} for each in groups
        ]
        _core.check_optimizer(self._algorithm, self.param_groups + added)
        self.param_groups += added
        self.state += [{} for group in added for _ in group["params"]]

    def _parameters(self) -> Iterator[Tensor]:
        return (parameter for group in self.param_groups for parameter in group["params"])

    def _gradients(self) -> list[Tensor]:
        return [gradient for each in self._parameters() if (gradient := each.grad) is not None]

    def add_param_group(self, group: Mapping[str, Any]) -> None:
        """Adds a dictionary with `params` and any settings of their own."""
        self._extend([group])

    @property
    def lr(self) -> float:
        """The first group's learning rate. Setting it sets that of all groups."""
        return float(self.param_groups[0]["lr"])

    @lr.setter
    def lr(self, value: float) -> None:
        _core.check_optimizer(self._algorithm, [each | {"lr": value} for each in self.param_groups])
        for group in self.param_groups:
            group["lr"] = value

    def zero_grad(self) -> None:
        """Sets the gradients to None."""
        for parameter in self._parameters():
            parameter.grad = None

    def clip_grad_norm(self, max_norm: float, ord: float = 2.0) -> Tensor:
        """Scales all gradients alike to limit their joint norm; returns the norm from before."""
        return _parts.clip_gradient_norm(self._gradients(), max_norm, ord)

    def clip_grad_value(self, limit: float) -> None:
        """Limits the size of each element of each gradient."""
        _parts.clip_gradient_values(self._gradients(), limit)

    def step(self) -> None:
        """Updates each parameter that has a gradient."""
        _core.step_optimizer(self._algorithm, self.param_groups, self.state)

    def state_dict(self) -> dict[str, Any]:
        """The settings and states, laid out as PyTorch's are. Tensors are not copied."""
        return _core.save_optimizer(self._algorithm, self.param_groups, self.state, leaves.revive)

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        """Copies them back. An error names the entry at fault, and changes nothing."""
        _core.load_optimizer(self._algorithm, self.param_groups, self.state, saved, leaves.describe)

    def __repr__(self) -> str:
        groups = (
            ", ".join(f"{key}={value!r}" for key, value in group.items() if key != "params")
            for group in self.param_groups
        )
        return f"{type(self).__name__}({'; '.join(groups)})"
