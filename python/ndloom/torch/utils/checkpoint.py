"""Trading time for memory: what a function's gradient needs is computed again, not kept."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from ... import _core
from ..._api.transforms import apply_function
from .._tensor import Tensor
from ..amp.autocast_mode import like_now
from ..autograd.grad_mode import enable_grad
from ..random import fork_rng, get_rng_state, set_rng_state
from ._pytree import tree_flatten, tree_unflatten

__all__ = ["checkpoint", "checkpoint_sequential"]


def _is_recorded(x: Any) -> bool:
    return isinstance(x, Tensor) and x.requires_grad


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable[[], tuple[Any, Any]] | None = None,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, which the backward pass calls again with the same random draws.

    Every tensor that it reads gets its gradient, whatever `use_reentrant` is. That,
    `determinism_check`, `debug` and `early_stop` are hints. `context_fn` gives a scope for each of
    the two calls.
    """
    first_scope, later_scope = context_fn() if context_fn else [contextlib.nullcontext()] * 2
    start, draws = _core.tape_position(), get_rng_state()
    casts = like_now("cpu"), like_now("cuda")
    with first_scope:
        leaves, structure = tree_flatten(function(*args, **kwargs))
    places = [i for i, x in enumerate(leaves) if _is_recorded(x)]
    if not places:
        return tree_unflatten(leaves, structure)
    sources = _core.sources_before([leaves[i] for i in places], start)
    values = [leaves[i].detach() for i in places]

    def forward(ctx: Any, *_: Any) -> tuple[Tensor, ...]:
        ctx._zeros_for_unused = False
        ctx.save_for_backward(*(x for x in args if isinstance(x, Tensor)))
        return tuple(values.pop(0) for _ in places)

    def backward(ctx: Any, *seeds: Any) -> tuple[Any, ...]:
        records = _core.is_grad_enabled()
        with fork_rng(enabled=preserve_rng_state), casts[0], casts[1], later_scope, enable_grad():
            if preserve_rng_state:
                set_rng_state(draws)
            again = tree_flatten(function(*args, **kwargs))[0]
        pairs = [
            (again[i], seed) for i, seed in zip(places, seeds, strict=True) if seed is not None
        ]
        outputs, weights = zip(*pairs, strict=True)
        return tuple(_core.gradients_up_to(outputs, weights, sources, records))

    results = apply_function("CheckpointFunctionBackward", forward, backward, sources)
    by_place = dict(zip(places, results, strict=True))
    return tree_unflatten([by_place.get(i, x) for i, x in enumerate(leaves)], structure)


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    """Runs functions in turn, as `segments` runs, each but the last under `checkpoint`."""
    listed = list(functions)
    length = len(listed) // segments

    def run(first: int, end: int | None, x: Any) -> Any:
        return functools.reduce(lambda value, function: function(value), listed[first:end], x)

    for first in range(0, length * (segments - 1), length or 1):
        input = checkpoint(functools.partial(run, first, first + length), input, **kwargs)
    return run(length * (segments - 1), None, input)
