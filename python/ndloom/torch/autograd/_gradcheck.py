"""Gradients against finite differences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ... import _core, _functions
from .._tensor import Tensor
from ._passes import listed
from .functional import jacobian
from .grad_mode import no_grad


class GradcheckError(RuntimeError):
    """A gradient differs from its finite differences."""


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """Whether the gradients by the real inputs that require one match central differences."""
    arguments = [inputs] if isinstance(inputs, Tensor) else list(inputs)
    places = [i for i, x in enumerate(arguments) if isinstance(x, Tensor) and x.requires_grad]
    if not places or any(arguments[i].is_complex() for i in places):
        raise ValueError("gradcheck: some input must require a gradient, and those must be real")

    for place in places:

        def outputs(x: Tensor, place: int = place) -> Any:
            results = listed(func(*arguments[:place], x, *arguments[place + 1 :]))
            floats = [result for result in results if result.is_floating_point()]
            return _functions.concat(floats, None)

        found = jacobian(outputs, arguments[place])
        found = _functions.reshape(found, (len(found), -1))
        for element in range(arguments[place].numel()):
            ends = []
            for step in (eps, -eps):
                moved = _functions.copy(_core.detach(arguments[place]))
                _functions.reshape(moved, -1)[element] += step
                with no_grad():
                    ends.append(outputs(moved))
            expected = (ends[0] - ends[1]) / (2 * eps)
            if _functions.all(abs(found[:, element] - expected) <= atol + rtol * abs(expected)):
                continue
            if not raise_exception:
                return False
            raise GradcheckError(
                f"gradcheck: by element {element} of input {place} the gradient is "
                f"{found[:, element]}, but finite differences give {expected}"
            )
    return True
