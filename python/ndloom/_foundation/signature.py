"""Signatures of native functions, for `inspect` and for the type stubs."""

import inspect
import re
from typing import Any


def definition(native: Any) -> str:
    """The source of an empty Python function with the same signature."""
    written, _, defaults = native.__nb_signature__[0]
    written = re.sub(r"\\(\d+)", lambda number: repr(defaults[int(number[1])]), written)
    written = re.sub(r"collections\.abc\.|ndloom\._core\.", "", written)
    return str(written).replace("-> Sequence[T]", "-> tuple[T, ...]") + ": ..."


def signature(native: Any) -> inspect.Signature:
    scope: dict[str, Any] = {}
    exec("from __future__ import annotations\n" + definition(native), scope)
    return inspect.signature(scope[native.__name__])
