"""The operators of `nd`, as the nodes of a graph see them."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from .. import ndarray as nd
from ..base import MXNetError
from ..ndarray._custom import properties_of
from ._attributes import is_note, parse

Settings = Mapping[str, Any]

# The inputs that an operator has only with some settings.
_IS_PRESENT: dict[str, Callable[[Settings], Any]] = {
    "bias": lambda s: not s["no_bias"],
    "gamma": lambda s: s.get("act_type", "prelu") == "prelu",
    "length": lambda s: s["use_length"],
    "like": lambda s: s["mode"] == "like",
    "state_cell": lambda s: s["mode"] == "lstm",
    "sequence_length": lambda s: s["use_sequence_length"],
    "data_lengths": lambda s: s["use_data_lengths"],
    "label_lengths": lambda s: s["use_label_lengths"],
}
_STATES = ("moving_mean", "moving_var")


def _numbered(count: int) -> list[str]:
    return [f"output{index}" for index in range(count)] if count > 1 else ["output"]


def _with_moments(spread: str) -> Callable[[Settings], list[str]]:
    return lambda s: ["output", "mean", spread] if s["output_mean_var"] else ["output"]


def _rnn_outputs(settings: Settings) -> list[str]:
    count = 1 + bool(settings["state_outputs"]) * (1 + (settings["mode"] == "lstm"))
    return ["output", "state_output", "statecell_output"][:count]


_PAIRS = "moments box_encode bipartite_matching linalg_gelqf linalg_syevd linalg_slogdet"
# By the function's own name, for those with several outputs.
_OUTPUTS: dict[str, Callable[[Settings], list[str]]] = {
    **dict.fromkeys(_PAIRS.split(), lambda _: _numbered(2)),
    **dict.fromkeys(("BatchNorm", "SyncBatchNorm"), _with_moments("var")),
    **dict.fromkeys(("LayerNorm", "GroupNorm"), _with_moments("std")),
    "RNN": _rnn_outputs,
    "LeakyReLU": lambda s: ["output", "mask"] if s["act_type"] == "rrelu" else ["output"],
    "MultiBoxTarget": lambda _: ["loc_target", "loc_mask", "cls_target"],
    "Custom": lambda s: properties_of(s).list_outputs(),
    **dict.fromkeys(("CTCLoss", "box_nms"), lambda _: ["output0"]),
    "split": lambda s: _numbered(s["num_outputs"]),
    "_split_v2": lambda s: _numbered(s["sections"] or len(s["indices"])),
    "topk": lambda s: _numbered(1 + (s["ret_typ"] == "both")),
    "sample_multinomial": lambda s: _numbered(1 + bool(s["get_prob"])),
    "amp_multicast": lambda s: _numbered(s["num_outputs"]),
}
# The names that MXNet writes, which other programs that read its files expect.
_USUAL_NAMES = {
    "reshape": "Reshape",
    "concat": "Concat",
    "split": "SliceChannel",
    "flatten": "Flatten",
    "cast": "Cast",
    "pad": "Pad",
    "swapaxes": "SwapAxis",
    "stop_gradient": "BlockGrad",
    "identity": "_copy",
    "_plus": "elemwise_add",
    "_minus": "elemwise_sub",
    "_mul": "elemwise_mul",
    "_div": "elemwise_div",
}
_MOST_OUTPUTS = 100_000


class Operator:
    """`name` is that in files, and `kind` that of its function, which all aliases share."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self.function, self.kind = (
            _USUAL_NAMES.get(name, name),
            function,
            function.__name__,
        )
        parameters = inspect.signature(function).parameters
        kinds = {each.kind for each in parameters.values()}
        self.is_variadic = inspect.Parameter.VAR_POSITIONAL in kinds
        self._takes_any_setting = inspect.Parameter.VAR_KEYWORD in kinds
        named = [key for key, each in parameters.items() if each.kind.name[:3] != "VAR"]
        # A sampler's arrays come before its shape.
        of_sampler = named[: named.index("shape")] if self.kind.startswith("sample_") else []
        self.inputs: list[str] = [] if self.is_variadic else getattr(function, "inputs", of_sampler)
        self.setting_names = [key for key in named if key not in (*self.inputs, "out", "name")]
        self.defaults = {key: parameters[key].default for key in self.setting_names}

    def settings_of(self, attributes: Mapping[str, str]) -> dict[str, Any]:
        """The arguments that a node's attributes give. Arrays are made where the graph runs."""
        given = {key: text for key, text in attributes.items() if not is_note(key) and key != "ctx"}
        if self.kind == "Custom":
            return given
        unknown = [key for key in given if key not in self.defaults and not self._takes_any_setting]
        missing = [
            k for k, v in self.defaults.items() if v is inspect.Parameter.empty and k not in given
        ]
        for fault, keys in (("has no setting", unknown), ("needs the setting", missing)):
            if keys:
                raise MXNetError(f"{self.name} {fault} {keys[0]!r}")
        settings = {key: parse(text) for key, text in given.items()}
        for key, value in settings.items():
            if isinstance(value, str) and isinstance(self.defaults.get(key), int | float | tuple):
                raise MXNetError(f"{self.name}: {key} must be made of numbers, not {value!r}")
        count = settings.get("num_outputs", settings.get("sections") or 1)
        if not isinstance(count, int) or not 0 < count <= _MOST_OUTPUTS:
            raise MXNetError(f"{self.name} has from 1 to {_MOST_OUTPUTS} outputs, not {count!r}")
        return settings

    def input_names(self, settings: Settings) -> list[str] | None:
        """None if there may be any number."""
        if self.kind == "Custom":
            properties = properties_of(settings)
            return [*properties.list_arguments(), *properties.list_auxiliary_states()]
        if self.kind == "UpSampling" and settings["sample_type"] == "bilinear":
            return ["data", "weight"]
        if self.is_variadic:
            return None
        full = {**self.defaults, **settings}
        return [key for key in self.inputs if key not in _IS_PRESENT or _IS_PRESENT[key](full)]

    def state_names(self, settings: Settings) -> Sequence[str]:
        """The inputs that it writes to."""
        return properties_of(settings).list_auxiliary_states() if self.kind == "Custom" else _STATES

    def output_names(self, settings: Settings) -> list[str]:
        if self.kind not in _OUTPUTS:
            return ["output"]
        return _OUTPUTS[self.kind]({**self.defaults, **settings})


def _operators_in(module: ModuleType) -> dict[str, Any]:
    """Those that MXNet's graphs can hold."""
    draws = ("random_", "sample_", "uniform", "normal", "shuffle")
    return {
        name: value
        for name, value in vars(module).items()
        if callable(value)
        and (hasattr(value, "inputs") or name.startswith(draws) or name == "Custom")
        and name not in ("isnan", "isinf", "isfinite", "split_v2", "histogram")
    }


# The functions of each module of `sym`, and the prefix of their names in files.
FAMILIES: dict[str, tuple[str, dict[str, Any]]] = {
    "op": ("", _operators_in(nd.op)),
    "contrib": ("_contrib_", _operators_in(nd.contrib)),
    "image": ("_image_", _operators_in(nd.image)),
    "linalg": ("_linalg_", _operators_in(nd.linalg)),
    "_internal": (
        "",
        {
            name: value
            for name, value in vars(nd._internal).items()
            if name[0] == "_" and inspect.isfunction(value)
            if hasattr(value, "inputs") or "ctx" in inspect.signature(value).parameters
        },
    ),
}
_FUNCTIONS = {
    prefix + name: function
    for prefix, functions in FAMILIES.values()
    for name, function in functions.items()
}
_HIDDEN = ("random_", "sample_", "shuffle", "ravel_multi_index", "unravel_index")
_FUNCTIONS |= {f"_{name}": each for name, each in _FUNCTIONS.items() if name.startswith(_HIDDEN)}
_FUNCTIONS["CuDNNBatchNorm"] = nd.BatchNorm


@functools.cache
def find(name: str) -> Operator:
    if name not in _FUNCTIONS:
        raise MXNetError(f"ndloom does not have the operator {name!r}")
    return Operator(name, _FUNCTIONS[name])
