"""PyTorch's optimizers, over the core's. `foreach`, `fused` and `capturable` are hints."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from ... import _core
from ... import optim as native
from .._creation import tensor
from .._dtypes import float32, promote_types
from .._tensor import Tensor
from ..autograd.grad_mode import enable_grad
from .optimizer import Optimizer, ParamsT

__all__ = """
ASGD Adadelta Adagrad Adam AdamW Adamax NAdam RAdam RMSprop Rprop SGD
""".split()  # noqa: SIM905

_OWN_DEFAULTS = {"foreach": None, "fused": None, "capturable": False, "differentiable": False}
# PyTorch holds these in tensors, and the core as numbers.
_NUMBERS = ("step", "mu_product", "eta", "mu")


def _as_default(value: Any) -> Any:
    return 0 if type(value) is float and value == 0 else value


class _Native(Optimizer):
    """The class's keyword `arguments` lists the constructor's. Defaults are the native class's."""

    _algorithm: ClassVar[str]
    _settings: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, arguments: str = "") -> None:
        super().__init_subclass__()
        if arguments:
            cls._algorithm = cls.__name__
            _, *settings = inspect.signature(getattr(native, cls.__name__)).parameters.values()
            cls._settings = {each.name: _as_default(each.default) for each in settings}
            setattr(cls, "__init__", _constructor(arguments, cls._settings | _OWN_DEFAULTS))  # noqa: B010

    def _for_core(self, group: dict[str, Any], parameters: list[Any]) -> dict[str, Any]:
        if group.get("differentiable"):
            raise NotImplementedError(f"{self._algorithm}: a step cannot be differentiated")
        settings = {name: group.get(name, default) for name, default in self._settings.items()}
        return settings | {"lr": float(settings["lr"]), "params": parameters}

    def _restored(self, parameter: Any, name: str, value: Any) -> Any:
        if name in _NUMBERS:
            return tensor(float(value), dtype=float32, device="cpu")
        if not isinstance(value, Tensor):
            return value
        if value.shape != parameter.shape:
            raise ValueError(
                f"load_state_dict: {name!r} of {value.shape} is for no {parameter.shape}"
            )
        return value.to(parameter.device, promote_types(parameter.dtype, float32), copy=True)  # type: ignore[attr-defined]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient, after calling `closure` for the loss."""
        with enable_grad():
            loss = None if closure is None else closure()
        groups = [
            self._for_core(group, [x for x in dict.fromkeys(group["params"]) if x.grad is not None])
            for group in self.param_groups
        ]
        parameters = [x for group in groups for x in group["params"]]
        states = [
            {
                name: float(x) if name in _NUMBERS else x
                for name, x in self.state.get(p, {}).items()
                if x is not None
            }
            for p in parameters
        ]
        try:
            if parameters:
                _core.step_optimizer(self._algorithm, groups, states)
        finally:
            for parameter, state in zip(parameters, states, strict=True):
                for name, x in state.items():
                    self.state[parameter][name] = _held(x) if name in _NUMBERS else x
        return loss


def _held(number: float) -> Tensor:
    return _core.asarray(Tensor, number, float32, None, None)


def _constructor(arguments: str, defaults: dict[str, Any]) -> Callable[..., None]:
    parameter = inspect.Parameter
    plain, _, keywords = (part.split() for part in f"lr {arguments}".partition("*"))
    signature = inspect.Signature(
        [parameter(name, parameter.POSITIONAL_OR_KEYWORD) for name in ("self", "params")]
        + [
            parameter(name, parameter.POSITIONAL_OR_KEYWORD, default=defaults[name])
            for name in plain
        ]
        + [parameter(name, parameter.KEYWORD_ONLY, default=defaults[name]) for name in keywords]
    )

    def construct(self: _Native, params: ParamsT, *args: Any, **kwargs: Any) -> None:
        bound = signature.bind(self, params, *args, **kwargs)
        bound.apply_defaults()
        settings = {name: bound.arguments[name] for name in plain + keywords}
        if self._algorithm == "AdamW":
            settings["decoupled_weight_decay"] = True
        Optimizer.__init__(self, params, settings)
        _core.check_optimizer(self._algorithm, [self._for_core(settings, [_held(0)])])

    vars(construct)["__signature__"] = signature
    return construct


_HINTS = "foreach maximize differentiable"


class SGD(_Native, arguments=f"momentum dampening weight_decay nesterov * {_HINTS} fused"): ...


class Adam(
    _Native,
    arguments=f"betas eps weight_decay amsgrad * {_HINTS} capturable fused decoupled_weight_decay",
): ...


class AdamW(Adam, arguments=f"betas eps weight_decay amsgrad * {_HINTS} capturable fused"): ...


class Adamax(_Native, arguments=f"betas eps weight_decay {_HINTS} capturable"): ...


class NAdam(
    _Native,
    arguments=f"betas eps weight_decay momentum_decay decoupled_weight_decay * {_HINTS} capturable",
): ...


class RAdam(
    _Native, arguments=f"betas eps weight_decay decoupled_weight_decay * {_HINTS} capturable"
): ...


class RMSprop(
    _Native, arguments=f"alpha eps weight_decay momentum centered capturable {_HINTS}"
): ...


class Adagrad(
    _Native, arguments=f"lr_decay weight_decay initial_accumulator_value eps {_HINTS} fused"
): ...


class Adadelta(_Native, arguments=f"rho eps weight_decay {_HINTS} capturable"): ...


class ASGD(_Native, arguments=f"lambd alpha t0 weight_decay {_HINTS} capturable"): ...


class Rprop(_Native, arguments=f"etas step_sizes * {_HINTS} capturable"): ...
