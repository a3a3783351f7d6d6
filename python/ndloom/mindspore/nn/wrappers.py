"""A network together with its loss and its optimizer."""

from __future__ import annotations

from typing import Any

from ..common import dtype as mstype
from ..common.tensor import Tensor
from ..ops.function import value_and_grad
from .cell import Cell

__all__ = ["TrainOneStepCell", "WithEvalCell", "WithLossCell"]


class WithLossCell(Cell):
    """Takes data and labels, and gives the loss."""

    def __init__(self, backbone: Cell, loss_fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn

    @property
    def backbone_network(self) -> Cell:
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


class WithEvalCell(Cell):
    """Takes data and labels, and gives the loss, the outputs and the labels."""

    def __init__(self, network: Cell, loss_fn: Any, add_cast_fp32: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self._network, self._loss_fn, self.add_cast_fp32 = network, loss_fn, add_cast_fp32

    def construct(self, data: Any, label: Any) -> Any:
        outputs = self._network(data)
        outputs = outputs.astype(mstype.float32) if self.add_cast_fp32 else outputs
        return self._loss_fn(outputs, label), outputs, label


class TrainOneStepCell(Cell):
    """Takes a step on the loss that `network` gives, times `sens`, and returns that loss."""

    def __init__(
        self, network: Cell, optimizer: Any, sens: float | None = None, return_grad: bool = False
    ) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer, self.sens, self.return_grad = (
            network,
            optimizer,
            sens,
            return_grad,
        )
        vars(self)["weights"] = optimizer.parameters

    def construct(self, *inputs: Any) -> Any:
        def scaled() -> tuple[Any, Tensor]:
            loss = self.network(*inputs)
            return loss if self.sens is None else loss * self.sens, loss

        weights = self.optimizer.parameters
        (_, loss), gradients = value_and_grad(scaled, None, weights, has_aux=True)()
        self.optimizer(gradients)
        return (
            (loss, {x.name: g for x, g in zip(weights, gradients, strict=True)})
            if self.return_grad
            else loss
        )
