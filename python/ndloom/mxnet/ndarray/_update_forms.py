"""The optimizers' steps in mixed precision (`mp_`) and for many weights at once (`multi_`)."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ... import _core, _functions
from ..base import MXNetError
from . import _updates
from ._operator import as_tuple, cast_to, named, operator, require_count, require_shape
from .ndarray import NDArray

__all__ = [
    "mp_lamb_update_phase1", "mp_lamb_update_phase2", "mp_nag_mom_update", "mp_sgd_mom_update",
    "mp_sgd_update", "multi_mp_sgd_mom_update", "multi_mp_sgd_update", "multi_sgd_mom_update",
    "multi_sgd_update", "preloaded_multi_mp_sgd_mom_update", "preloaded_multi_mp_sgd_update",
    "preloaded_multi_sgd_mom_update", "preloaded_multi_sgd_update",
]  # fmt: skip

_Step = Callable[..., NDArray]
_Steps = Callable[..., NDArray | list[NDArray]]


def _arrays_of(step: _Step) -> list[inspect.Parameter]:
    parameters = inspect.signature(step).parameters.values()
    return [each for each in parameters if each.annotation is NDArray]


def _mixed_precision(step: _Step, gives_weight: bool = True) -> _Step:
    arrays = _arrays_of(step)
    settings = list(inspect.signature(step).parameters.values())[len(arrays) : -2]
    signature = inspect.Signature([*arrays, arrays[0].replace(name="weight32"), *settings])
    summary = f"`{step.__name__}` on `weight32`, the float32 master copy of a narrower `weight`."

    @named(f"mp_{step.__name__}", summary)
    def function(*args: Any, **kwargs: Any) -> NDArray:
        given = signature.bind(*args, **kwargs).arguments
        dtype = given["weight"].dtype
        master: NDArray = _core.detach(given.pop("weight32"))
        slope = arrays[1].name
        result = step(**{**given, "weight": master, slope: cast_to(given[slope], master.dtype)})
        if not gives_weight:
            return result
        master[...] = _core.detach(result)
        return _functions.astype(master, dtype)

    function.__signature__ = signature  # type: ignore[attr-defined]
    return operator(function)


def _apply_to_each(
    step: _Step, data: Sequence[NDArray], lrs: Any, wds: Any, count: int, settings: dict[str, Any]
) -> NDArray | list[NDArray]:
    width = len(_arrays_of(step))
    require_count(data, count * width, f"multi_{step.__name__}")
    if not len(lrs) == len(wds) == count:
        raise MXNetError(f"multi_{step.__name__}: lrs and wds must each have {count} entries")
    # Checked now, so that a later weight does not fail after the earlier ones' state has moved.
    for index, array in enumerate(data):
        weight = data[index - index % width]
        require_shape(array, weight.shape, f"multi_{step.__name__}", "each array of a weight")
    weights = [
        step(*data[index * width : (index + 1) * width], lr=lrs[index], wd=wds[index], **settings)
        for index in range(count)
    ]
    return weights if count > 1 else weights[0]


def _for_many(step: _Step) -> _Steps:
    summary = f"`{step.__name__}` for `num_weights` weights, whose arrays follow one another."

    @named(f"multi_{step.__name__}", summary)
    def function(
        *data: NDArray, lrs: Any, wds: Any, num_weights: int = 1, **settings: Any
    ) -> NDArray | list[NDArray]:
        return _apply_to_each(step, data, as_tuple(lrs), as_tuple(wds), num_weights, settings)

    return operator(function)


def _preloaded(step: _Step) -> _Steps:
    summary = f"`multi_{step.__name__}` with `lrs` and `wds` as the last two arrays."

    @named(f"preloaded_multi_{step.__name__}", summary)
    def function(*data: NDArray, num_weights: int = 1, **settings: Any) -> NDArray | list[NDArray]:
        require_count(data, num_weights * len(_arrays_of(step)) + 2, function.__name__)
        lrs, wds = map(_core.tolist, data[-2:])
        return _apply_to_each(step, data[:-2], lrs, wds, num_weights, settings)

    return operator(function)


mp_sgd_update = _mixed_precision(_updates.sgd_update)
mp_sgd_mom_update = _mixed_precision(_updates.sgd_mom_update)
mp_nag_mom_update = _mixed_precision(_updates.nag_mom_update)
mp_lamb_update_phase1 = _mixed_precision(_updates.lamb_update_phase1, gives_weight=False)
mp_lamb_update_phase2 = _mixed_precision(_updates.lamb_update_phase2)

multi_sgd_update = _for_many(_updates.sgd_update)
multi_sgd_mom_update = _for_many(_updates.sgd_mom_update)
multi_mp_sgd_update = _for_many(mp_sgd_update)
multi_mp_sgd_mom_update = _for_many(mp_sgd_mom_update)

preloaded_multi_sgd_update = _preloaded(_updates.sgd_update)
preloaded_multi_sgd_mom_update = _preloaded(_updates.sgd_mom_update)
preloaded_multi_mp_sgd_update = _preloaded(mp_sgd_update)
preloaded_multi_mp_sgd_mom_update = _preloaded(mp_sgd_mom_update)
