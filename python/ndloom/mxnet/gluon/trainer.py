"""An optimizer, applied to parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .. import autograd
from .. import ndarray as nd
from ..base import MXNetError
from ..kvstore import KVStore
from ..ndarray._files import read_bytes, write_bytes
from ..optimizer import Updater, create
from .parameter import Parameter, ParameterDict


class Trainer:
    """Sums each parameter's gradients over its contexts, and updates all its copies alike.

    That gives the same result with any local `kvstore`, and with or without `update_on_kvstore`.
    """

    def __init__(
        self,
        params: Any,
        optimizer: Any,
        optimizer_params: Mapping[str, Any] | None = None,
        kvstore: Any = "device",
        compression_params: None = None,
        update_on_kvstore: bool | None = None,
    ) -> None:
        if isinstance(params, ParameterDict | dict):
            params = [params[name] for name in sorted(params)]
        if not isinstance(params, list | tuple) or not all(
            isinstance(x, Parameter) for x in params
        ):
            raise ValueError(
                f"Trainer: expected a list or a dictionary of Parameters, not {params!r:.80}"
            )
        if compression_params:
            raise MXNetError("Trainer: compressing gradients is not supported")
        if optimizer_params and not isinstance(optimizer, str):
            raise AssertionError(
                "Trainer: optimizer_params are for an optimizer that is given by name"
            )
        if isinstance(kvstore, str):
            KVStore(kvstore)
        self._params: list[Parameter] = list(dict.fromkeys(params))
        self._optimizer = create(optimizer, **(optimizer_params or {}))
        self._optimizer.param_dict = dict(enumerate(self._params))
        self._scale, self._updater = self._optimizer.rescale_grad, Updater(self._optimizer)

    @property
    def optimizer(self) -> Any:
        return self._optimizer

    @property
    def learning_rate(self) -> float:
        return float(self._optimizer.learning_rate)

    def set_learning_rate(self, lr: float) -> None:
        self._optimizer.set_learning_rate(lr)

    def _with_new_gradients(self, skips_others: bool) -> list[tuple[int, Parameter]]:
        found = []
        for index, each in enumerate(self._params):
            if each.grad_req == "null" or (skips_others and each._deferred_init):
                continue
            if each._has_new_gradient():
                found.append((index, each))
            elif not skips_others:
                raise UserWarning(
                    f"The gradient of Parameter '{each.name}' has not been updated by backward "
                    "since the last step. If that is meant, pass ignore_stale_grad=True"
                )
        return found

    def allreduce_grads(self) -> None:
        """Gives each context the sum of all their gradients."""
        for each in self._params:
            if (
                each._data
                and each._data[1:]
                and each.grad_req != "null"
                and each._has_new_gradient()
            ):
                gradients = [x.detach() for x in each.list_grad()]
                total = nd.add_n(*(x.as_in_context(gradients[0].context) for x in gradients))
                for gradient in gradients:
                    total.copyto(gradient)

    def update(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """A step along the gradients as they are, over `batch_size`."""
        self._optimizer.rescale_grad = self._scale / batch_size
        with autograd.pause():
            for index, each in self._with_new_gradients(ignore_stale_grad):
                first, *others = each.list_data()
                self._updater(index, first.grad, first)
                for other in others:
                    first.copyto(other)
                each._mark_gradients_used()

    def step(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """`allreduce_grads`, and then `update`."""
        self.allreduce_grads()
        self.update(batch_size, ignore_stale_grad)

    def save_states(self, fname: Any) -> None:
        write_bytes(fname, self._updater.get_states(dump_optimizer=True))

    def load_states(self, fname: Any) -> None:
        self._updater.set_states(read_bytes(fname))
