"""One symbol, with its parameters and optimizer."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from .. import ndarray as nd
from .._checkpoints import Arrays, load_checkpoint, save_checkpoint
from ..context import cpu
from ..executor import Executor
from ..initializer import InitDesc
from ..io import DataBatch, DataDesc
from ..kvstore import KVStore
from ..ndarray._files import read_bytes, write_bytes
from ..optimizer import Updater, create
from ..symbol import Symbol
from .base_module import DEFAULT_INITIALIZER, DEFAULT_SETTINGS, BaseModule


def _described(shapes: Any) -> list[DataDesc]:
    return [each if isinstance(each, DataDesc) else DataDesc(*each) for each in shapes or ()]


class Module(BaseModule):
    """Arguments that are neither data nor labels are parameters.

    Of several contexts, the first runs.
    """

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: Any = logging,
        context: Any = None,
        *,
        fixed_param_names: Sequence[str] | None = None,
    ) -> None:
        super().__init__(logger)
        arguments = symbol.list_arguments()
        self.symbol, self.data_names, self.label_names = (
            symbol,
            [*data_names],
            list(label_names or ()),
        )
        self._fixed = set(fixed_param_names or ())
        if unknown := {*data_names, *self._fixed} - set(arguments):
            raise ValueError(f"Module: the symbol has no argument {min(unknown)!r}: {arguments}")
        self.output_names = symbol.list_outputs()
        self._context = (context[0] if isinstance(context, list | tuple) else context) or cpu()
        self._param_names = [x for x in arguments if x not in (*self.data_names, *self.label_names)]
        self._waiting: tuple[Arrays, Arrays] | None = None
        self._waiting_states: str | None = None
        self._bound: Executor | None = None

    @staticmethod
    def load(prefix: str, epoch: int, load_optimizer_states: bool = False, **kwargs: Any) -> Module:
        symbol, arguments, states = load_checkpoint(prefix, epoch)
        module = Module(symbol, **kwargs)
        module._waiting, module.params_initialized = (arguments, states), True
        module._waiting_states = f"{prefix}-{epoch:04d}.states" if load_optimizer_states else None
        return module

    def save_checkpoint(self, prefix: str, epoch: int, save_optimizer_states: bool = False) -> None:
        save_checkpoint(prefix, epoch, self.symbol, *self.get_params())
        if save_optimizer_states:
            self.save_optimizer_states(f"{prefix}-{epoch:04d}.states")

    @property
    def _executor(self) -> Executor:
        if self._bound is None:
            raise AssertionError("Module: call bind first")
        return self._bound

    @property
    def output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return [(name, x.shape) for name, x in self._executor.output_dict.items()]

    def bind(
        self,
        data_shapes: Any,
        label_shapes: Any = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Module | None = None,
        grad_req: Any = "write",
    ) -> None:
        """Makes the arrays for inputs of these shapes. Parameters keep their values."""
        if self.binded and not force_rebind:
            self.logger.warning("The module is bound already")
            return
        waiting = self.get_params() if self.params_initialized and not shared_module else None
        data, labels = _described(data_shapes), _described(label_shapes)
        if [each.name for each in data] != self.data_names:
            raise ValueError(f"bind: the shapes {data} are not those of {self.data_names}")
        trained = [name for name in self._param_names if for_training and name not in self._fixed]
        wanted = trained + self.data_names * inputs_need_grad
        self._bound = self.symbol.simple_bind(
            self._context,
            {
                x: grad_req if isinstance(grad_req, str) else grad_req.get(x, "write")
                for x in wanted
            },
            {each.name: each.dtype for each in data + labels},
            shared_arg_names=self._param_names if shared_module else (),
            shared_exec=shared_module._executor if shared_module else None,
            **{each.name: each.shape for each in data + labels},
        )
        self.data_shapes, self.label_shapes = data, labels or None
        self.for_training, self.inputs_need_grad, self.binded = for_training, inputs_need_grad, True
        if shared_module:
            self.params_initialized = shared_module.params_initialized
        elif waiting:
            self.set_params(*waiting, allow_extra=True)

    def reshape(self, data_shapes: Any, label_shapes: Any = None) -> None:
        """Takes inputs of other shapes from now on."""
        data, labels = _described(data_shapes), _described(label_shapes)
        executor = self._executor.reshape(True, True, **{x.name: x.shape for x in data + labels})
        for name in self._param_names:
            if executor.arg_dict[name] is not self._executor.arg_dict[name] and not name.endswith(
                "label"
            ):
                raise ValueError(f"reshape: the inputs {data} would change the shape of {name}")
        self._bound, self.data_shapes, self.label_shapes = executor, data, labels or None

    def _own_arrays(self) -> tuple[Arrays, Arrays]:
        # A label that was not named as one is bound, but is neither loaded nor saved.
        names = [name for name in self._param_names if not name.endswith("label")]
        return {name: self._executor.arg_dict[name] for name in names}, self._executor.aux_dict

    def get_params(self) -> tuple[Arrays, Arrays]:
        """Copies of the arguments and of the auxiliary states."""
        if not self.params_initialized:
            raise AssertionError("Module: call init_params first")
        if self._waiting and not self.binded:
            return self._waiting
        arguments, states = (
            {k: x.copyto(cpu()) for k, x in each.items()} for each in self._own_arrays()
        )
        return arguments, states

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Mapping[str, nd.NDArray] | None = None,
        aux_params: Mapping[str, nd.NDArray] | None = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        """Copies what is given, and leaves the rest to `initializer`."""
        if self.params_initialized and not force_init:
            warnings.warn("The parameters are initialized already; see force_init", stacklevel=2)
            return
        fresh: Arrays = {}
        for own, given in zip(self._own_arrays(), (arg_params, aux_params), strict=True):
            missing = {name: x for name, x in own.items() if name not in (given or ())}
            if missing and given is not None and not allow_missing:
                raise RuntimeError(f"init_params: {min(missing)} is missing; see allow_missing")
            fresh |= missing
        known = {k: x for k, x in (arg_params or {}).items() if not k.endswith("label")}
        self._executor.copy_params_from(known, aux_params, allow_extra)
        attributes = self.symbol.attr_dict()
        for name in sorted(fresh) if initializer is not None else ():
            initializer(InitDesc(name, attributes.get(name)), fresh[name])
        self.params_initialized, self._waiting = True, None

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_SETTINGS,
        force_init: bool = False,
    ) -> None:
        """One that is made from its name divides the gradients by the batch's size."""
        if self.optimizer_initialized and not force_init:
            self.logger.warning("The optimizer is initialized already")
            return
        if isinstance(kvstore, str):
            KVStore(kvstore)
        first, names = self.data_shapes[0], dict(enumerate(self._param_names))
        settings = {"rescale_grad": 1 / first.shape[DataDesc.get_batch_axis(first.layout)]}
        settings.update(optimizer_params)
        self._optimizer = create(optimizer, sym=self.symbol, param_idx2name=names, **settings)
        self._optimizer.idx2name = self._optimizer.idx2name or names
        self._updater, self.optimizer_initialized = Updater(self._optimizer), True
        if self._waiting_states:
            self.load_optimizer_states(self._waiting_states)

    def borrow_optimizer(self, shared_module: Module) -> None:
        self._optimizer, self._updater = shared_module._optimizer, shared_module._updater
        self.optimizer_initialized = True

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        bound = self._executor.arg_dict
        if not self.params_initialized:
            raise AssertionError("Module: call init_params or set_params first")
        data = dict(zip(self.data_names, data_batch.data, strict=True))
        given = zip(self.label_names, getattr(data_batch, "label", None) or (), strict=False)
        labels = {name: x for name, x in given if self.label_shapes and name in bound}
        if any(x.shape != bound[name].shape for name, x in (data | labels).items()):
            self.reshape(
                *([(name, x.shape) for name, x in each.items()] for each in (data, labels))
            )
        self._executor.forward(
            self.for_training if is_train is None else is_train, **data, **labels
        )

    def backward(self, out_grads: Any = None) -> None:
        self._executor.backward(out_grads)

    def update(self) -> None:
        if not self.optimizer_initialized:
            raise AssertionError("Module: call init_optimizer first")
        indices = {name: index for index, name in self._optimizer.idx2name.items()}
        for name, weight in self._own_arrays()[0].items():
            if (gradient := self._executor.grad_dict[name]) is not None:
                self._updater(indices.get(name, name), gradient, weight)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return [x if merge_multi_context else [x] for x in self._executor.outputs]

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        if not self.inputs_need_grad:
            raise AssertionError("get_input_grads: bind with inputs_need_grad first")
        gradients = (self._executor.grad_dict[name] for name in self.data_names)
        return [x if merge_multi_context else [x] for x in gradients]

    def update_metric(self, eval_metric: Any, labels: Sequence[nd.NDArray]) -> None:
        named = dict(zip(self.label_names, labels or (), strict=False))
        eval_metric.update_dict(named, self._executor.output_dict)

    def save_optimizer_states(self, fname: str) -> None:
        write_bytes(fname, self._updater.get_states())

    def load_optimizer_states(self, fname: str) -> None:
        self._updater.set_states(read_bytes(fname))
