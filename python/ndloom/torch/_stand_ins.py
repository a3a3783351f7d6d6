"""The names that libraries need in order to import and run eagerly, of what ndloom does not have.

This is the whole list. The sign before a name says what it is:

- `@` a decorator that returns its function;
- `?` a predicate that says false;
- `~` a hint or a registration for a compiler, which does nothing;
- `:` a `with` block that changes nothing;
- none: a class that has no instances, or a function. Calling either raises.
"""

from __future__ import annotations

import contextlib
import enum
import typing
from collections.abc import Callable
from typing import Any, NoReturn

from .._dialect.importer import offer_module

NAMES = {
    "": """
        SymBool SymFloat SymInt Stream ~set_float32_matmul_precision ~set_num_interop_threads
        ~set_warn_always ?is_anomaly_enabled sparse_coo_tensor
    """,
    "_C": "Graph Value ~_log_api_usage_once ?_get_tracing_state ~_jit_set_profiling_mode",
    "_custom_ops": "",
    "_dynamo": """
        @allow_in_graph @assume_constant_result @disable ~graph_break ~mark_dynamic ~mark_static
        ~mark_static_address ~reset ?is_compiling OptimizedModule
    """,
    "_dynamo._trace_wrapped_higher_order_op": ":TransformGetItemToIndex",
    "_dynamo.eval_frame": "OptimizedModule",
    "_dynamo.utils": "?is_compile_supported",
    "_higher_order_ops.associative_scan": "associative_scan",
    "_subclasses": "FakeTensor",
    "_subclasses.fake_tensor": "FakeTensor",
    "ao.quantization": "DeQuantStub QuantStub",
    "autograd.profiler": ":record_function",
    "autograd.graph": "save_on_cpu saved_tensors_hooks",
    "backends.cuda": ":sdp_kernel ?is_built",
    "backends.cudnn": ":flags",
    "compiler": """
        @allow_in_graph @assume_constant_result @disable ?is_compiling ?is_dynamo_compiling
        ?is_exporting ~cudagraph_mark_step_begin ~reset
    """,
    "cuda": "CUDAGraph Stream StreamContext graph ?is_current_stream_capturing",
    "distributed": """
        ?is_available ?is_initialized DeviceMesh ProcessGroup ReduceOp all_gather all_reduce barrier
        broadcast get_rank get_world_size init_process_group
    """,
    "distributed.tensor": "DTensor",
    "distributions.wishart": "Wishart",
    "fx": "@wrap Graph GraphModule Node Proxy Tracer symbolic_trace",
    "fx.node": "Node Target",
    "fx.proxy": "Proxy",
    "fx.graph_module": "_CodeOnlyModule _copy_attr",
    "fx._symbolic_trace": "?is_fx_tracing",
    "jit": """
        @_overload_method @_script_if_tracing @export @ignore @interface @script @script_if_tracing
        @unused ?is_scripting ?is_tracing ScriptFunction ScriptModule load save trace
    """,
    "library": "@register_fake",
    "mps": "?is_available",
    "nn.attention": ":sdpa_kernel",
    "nn.attention.flex_attention": "AuxRequest BlockMask create_block_mask flex_attention",
    "nn.parallel": "DistributedDataParallel",
    "onnx": "?is_in_onnx_export ~register_custom_op_symbolic export",
    "onnx.symbolic_helper": "@parse_args",
    "onnx.symbolic_opset11": "",
    "profiler": ":record_function ProfilerActivity profile",
    "utils.checkpoint": "get_device_states set_device_states",
    "xpu": "?is_available ?is_current_stream_capturing",
}


def _refuse_library(path: str) -> NoReturn:
    raise OSError(f"{path} is compiled against PyTorch, so ndloom cannot load it")


_LISTS = dict.fromkeys(("BroadcastingList1", "BroadcastingList2", "BroadcastingList3"), list)
_BACKENDS = "MATH FLASH_ATTENTION EFFICIENT_ATTENTION CUDNN_ATTENTION"

VALUES: dict[str, dict[str, Any]] = {
    "_dynamo.config": {"cache_size_limit": 8},
    "fx.graph_module": {"_USER_PRESERVED_ATTRIBUTES_KEY": "_user_preserved_attributes"},
    "jit": {"Final": typing.Final, "annotate": lambda the_type, the_value: the_value},
    "jit.annotations": {"List": list, "Dict": dict, "Tuple": tuple, "Optional": typing.Optional}
    | _LISTS,
    "nn.attention": {"SDPBackend": enum.Enum("SDPBackend", _BACKENDS)},
    "nn.attention.flex_attention": {"_DEFAULT_SPARSE_BLOCK_SIZE": 128},
    "ops": {"load_library": _refuse_library},
    "version": {"cuda": None, "hip": None, "xpu": None},
    "xpu": {"device_count": lambda: 0},
}


def _unchanged(target: Any = None, *hints: Any, **more_hints: Any) -> Any:
    return target if callable(target) else _unchanged


_BY_SIGN: dict[str, Callable[..., Any]] = {
    "@": _unchanged,
    "?": lambda *_, **__: False,
    "~": lambda *_, **__: None,
    ":": lambda *_, **__: contextlib.nullcontext(),
}


def _refused(module: str, name: str) -> Any:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"{module.removeprefix('ndloom.')}.{name} is only a name in ndloom, for libraries that "
            "import it; see docs/torch.md in ndloom's manual"
        )

    is_class = name.lstrip("_")[0].isupper()
    return type(name, (), {"__init__": refuse, "__module__": module}) if is_class else refuse


def add_stand_ins(in_distributions: bool = False) -> None:
    """That package is imported on first use, and then asks for its own."""
    for path in NAMES | VALUES:
        if path.startswith("distributions") != in_distributions:
            continue
        name = f"{__package__}.{path}".rstrip(".")
        members = vars(offer_module(name))
        members.update(VALUES.get(path, {}))
        for word in NAMES.get(path, "").split():
            stand_in = _BY_SIGN.get(word[0])
            members[word[1:] if stand_in else word] = stand_in or _refused(name, word)
