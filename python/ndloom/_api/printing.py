"""How native tensors are written as text."""

from __future__ import annotations

from typing import Any

from .. import _core

_NAMES = ("precision", "threshold", "edgeitems", "linewidth", "sci_mode")
_DEFAULTS = _core.get_printoptions()


def get_printoptions() -> dict[str, Any]:
    """The settings in force. `set_printoptions(reset=True, **these)` brings them back."""
    return dict(zip(_NAMES, _core.get_printoptions(), strict=True))


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    sci_mode: bool | None = None,
    *,
    suppress: bool | None = None,
    reset: bool = False,
) -> None:
    """Changes the settings that are given, after returning to the defaults if `reset`.

    `precision` is the most decimals. A tensor of more than `threshold` elements shows `edgeitems`
    at both ends of each long axis. `sci_mode` says whether to use exponents, which by default the
    values' range decides; NumPy's `suppress=True` is `sci_mode=False`.
    """
    if suppress is not None and sci_mode is not None:
        raise ValueError("set_printoptions: give suppress or sci_mode, not both")
    limit = None if threshold is None else int(min(threshold, 2**62))
    given = (precision, limit, edgeitems, linewidth, False if suppress else sci_mode)
    earlier = _DEFAULTS if reset else _core.get_printoptions()
    chosen: list[Any] = [
        old if new is None else new for old, new in zip(earlier, given, strict=True)
    ]
    if suppress is False:
        chosen[-1] = None
    _core.set_printoptions(*chosen)
