"""Operators that are written in Python, for `nd.Custom` and `sym.Custom`."""

from collections.abc import Callable, Sequence
from typing import Any

from .ndarray._custom import PROPERTIES

__all__ = ["CustomOp", "CustomOpProp", "register"]

_Arrays = Sequence[Any]


class CustomOp:
    """Computes into the arrays that it is given, through `assign`."""

    def forward(
        self, is_train: bool, req: list[str], in_data: _Arrays, out_data: _Arrays, aux: _Arrays
    ) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def backward(
        self,
        req: list[str],
        out_grad: _Arrays,
        in_data: _Arrays,
        out_data: _Arrays,
        in_grad: _Arrays,
        aux: _Arrays,
    ) -> None:
        """Leaves the gradients at zero."""

    def assign(self, dst: Any, req: str, src: Any) -> None:
        """Stores `src` in `dst`, or adds it, as `req` asks."""
        if req != "null":
            dst[:] = dst + src if req == "add" else src


class CustomOpProp:
    """Describes an operator. Its constructor gets the settings as strings."""

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def list_arguments(self) -> list[str]:
        return ["data"]

    def list_outputs(self) -> list[str]:
        return ["output"]

    def list_auxiliary_states(self) -> list[str]:
        return []

    def infer_shape(self, in_shape: list[Any]) -> tuple[Any, ...]:
        """The shapes of the arguments, of the outputs and of the auxiliary states."""
        return in_shape, [in_shape[0]] * len(self.list_outputs()), []

    def infer_type(self, in_type: list[Any]) -> tuple[Any, ...]:
        """The same for dtypes."""
        outputs, states = self.list_outputs(), self.list_auxiliary_states()
        return in_type, in_type[:1] * len(outputs), in_type[:1] * len(states)

    def create_operator(self, ctx: Any, in_shapes: list[Any], in_dtypes: list[Any]) -> CustomOp:
        raise NotImplementedError(f"{type(self).__name__} must define create_operator")


def register(reg_name: str) -> Callable[[type], type]:
    """A class decorator that makes a `CustomOpProp` the `op_type` of this name."""

    def keep(cls: type) -> type:
        PROPERTIES[reg_name] = cls
        return cls

    return keep
