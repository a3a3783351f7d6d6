"""Which functions change their arguments' dtype inside `autocast`, and where that is on."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

from .. import _core
from . import _dtypes
from ._tensor import Tensor

__all__ = """
clear_autocast_cache get_autocast_cpu_dtype get_autocast_dtype get_autocast_gpu_dtype
is_autocast_cache_enabled is_autocast_cpu_enabled is_autocast_enabled set_autocast_dtype
set_autocast_enabled
""".split()  # noqa: SIM905

_NARROWED = """
__matmul__ addbmm addmm baddbmm bmm conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d
conv_transpose3d einsum linear matmul mm multi_head_attention_forward prelu recur
scaled_dot_product_attention vecdot
"""
_WIDENED = """
binary_cross_entropy_with_logits cdist cosine_embedding_loss cross_entropy ctc_loss grid_sample
hinge_embedding_loss huber_loss kl_div l1_loss margin_ranking_loss mse_loss multi_margin_loss
multilabel_margin_loss nll_loss poisson_nll_loss prod smooth_l1_loss soft_margin_loss
triplet_margin_loss
"""
_WIDENED_ON_CPU = """
avg_pool3d binary_cross_entropy cholesky inverse max_pool3d nanquantile polar quantile stft trace
view_as_complex
"""
_NARROWED_ON_GPU = "addmv addr mv multi_dot"
_WIDENED_ON_GPU = """
acos asin cosh cosine_similarity cumprod cumsum dist erfinv exp expm1 group_norm layer_norm log
log10 log1p log2 log_softmax logsumexp norm normalize pdist pow reciprocal renorm rsqrt sinh softmax
softmin softplus sum tan
"""
# For each kind of device, whether a function narrows or widens.
_NARROWS = {
    kind: dict.fromkeys(narrowed.split(), True) | dict.fromkeys(widened.split(), False)
    for kind, narrowed, widened in (
        ("cpu", _NARROWED, _WIDENED + _WIDENED_ON_CPU),
        ("cuda", _NARROWED + _NARROWED_ON_GPU, _WIDENED + _WIDENED_ON_GPU),
    )
}


class _State(threading.local):
    def __init__(self) -> None:
        self.enabled: dict[str, bool] = {}
        self.dtypes = {"cpu": _dtypes.bfloat16}


_state = _State()
_candidates: list[Any] = []


def consider(function: Any) -> None:
    """Notes an overridable function, to be watched once the program first uses `autocast`."""
    if any(function.__name__ in rules for rules in _NARROWS.values()):
        function.is_watched = "__matmul__" in vars(Tensor)
        _candidates.append(function)


@functools.cache
def _start_watching() -> None:
    for function in _candidates:
        function.is_watched = True
    plain = _core.TensorBase.__matmul__
    setattr(Tensor, "__matmul__", lambda a, b: call(plain, (a, b), {}))  # noqa: B010


def _converted(value: Any, name: str) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_converted(entry, name) for entry in value)
    if not isinstance(value, Tensor) or not value.is_floating_point():
        return value
    kind = value.device.type
    if value.dtype is _dtypes.float64 or not is_autocast_enabled(kind):
        return value
    narrows = _NARROWS.get(kind, {}).get(name)
    if narrows is None:
        return value
    return value.to(get_autocast_dtype(kind) if narrows else _dtypes.float32)  # type: ignore[attr-defined]


def call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if any(_state.enabled.values()) and "out" not in kwargs:
        args = _converted(args, function.__name__)
        kwargs = {key: _converted(value, function.__name__) for key, value in kwargs.items()}
    return function(*args, **kwargs)


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Whether this thread is inside an `autocast` for that kind of device."""
    return _state.enabled.get(device_type, False)


def set_autocast_enabled(device_type: str, enabled: bool) -> None:
    """Turns `autocast` on or off for this thread."""
    if enabled:
        _start_watching()
    _state.enabled[device_type] = enabled


def get_autocast_dtype(device_type: str) -> _dtypes.dtype:
    """The dtype of products inside `autocast`."""
    return _state.dtypes.get(device_type, _dtypes.float16)


def set_autocast_dtype(device_type: str, dtype: _dtypes.dtype) -> None:
    """Chooses that dtype, for this thread."""
    _state.dtypes[device_type] = dtype


def is_autocast_cache_enabled() -> bool:
    """False: converted weights are not kept."""
    return False


def clear_autocast_cache() -> None:
    """There is nothing to clear."""


is_autocast_cpu_enabled = functools.partial(is_autocast_enabled, "cpu")
get_autocast_cpu_dtype = functools.partial(get_autocast_dtype, "cpu")
get_autocast_gpu_dtype = functools.partial(get_autocast_dtype, "cuda")
