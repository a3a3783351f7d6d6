"""Activations."""

from __future__ import annotations

from typing import Any

from ..common import dtype as mstype
from ..common.tensor import Tensor
from ..ops import function as f
from ._bases import cell_of, parameter_of
from .cell import Cell

_plain = {
    "ReLU": f.relu,
    "ReLU6": f.relu6,
    "Sigmoid": f.sigmoid,
    "Tanh": f.tanh,
    "SiLU": f.silu,
    "SeLU": f.selu,
    "Mish": f.mish,
    "HSwish": f.hardswish,
    "HSigmoid": f.hardsigmoid,
    "LogSigmoid": f.logsigmoid,
    "Softsign": f.softsign,
    "FastGelu": f.fast_gelu,
    "Tanhshrink": f.tanhshrink,
}
_formulas: dict[str, Any] = {
    "LeakyReLU": lambda x, /, alpha=0.2: f.leaky_relu(x, alpha),
    "ELU": lambda x, /, alpha=1.0: f.elu(x, alpha),
    "CELU": lambda x, /, alpha=1.0: f.celu(x, alpha),
    "GELU": lambda x, /, approximate=True: f.gelu(x, "tanh" if approximate else "none"),
    "GLU": lambda x, /, axis=-1: f.glu(x, axis),
    "Softmax": lambda x, /, axis=-1: f.softmax(x, axis),
    "Softmin": lambda x, /, axis=-1: f.softmin(x, axis),
    "LogSoftmax": lambda x, /, axis=-1: f.log_softmax(x, axis),
    "Hardtanh": lambda x, /, min_val=-1.0, max_val=1.0: f.hardtanh(x, min_val, max_val),
    "HShrink": lambda x, /, lambd=0.5: f.hardshrink(x, lambd),
    "SoftShrink": lambda x, /, lambd=0.5: f.softshrink(x, lambd),
    "Threshold": lambda x, /, threshold, value: f.threshold(x, threshold, value),
}


def _alone(function: Any) -> Any:
    return lambda x, /: function(x)


_formulas |= {name: _alone(function) for name, function in _plain.items()}
CLASSES = {name: cell_of(formula, name) for name, formula in _formulas.items()}


class PReLU(Cell):
    """`LeakyReLU` with a trained slope for each channel."""

    def __init__(self, channel: int = 1, w: Any = 0.25) -> None:
        super().__init__()
        self.w = parameter_of(Tensor(w) if isinstance(w, list) else w, channel, mstype.float32, "a")

    def construct(self, x: Tensor) -> Tensor:
        return f.prelu(x, self.w.astype(x.dtype))


def get_activation(name: str | None) -> Any:
    """A new cell of this name, in lower case."""
    known = {key.lower(): kind for key, kind in (CLASSES | {"PReLU": PReLU}).items()}
    if name is not None and name not in known:
        raise KeyError(f"the activation {name!r} is none of {', '.join(known)}")
    return name and known[name]()


globals().update(CLASSES)
__all__ = [*CLASSES, "PReLU", "get_activation"]
