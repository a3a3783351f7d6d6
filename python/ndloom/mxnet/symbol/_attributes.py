"""A node's attributes, which are strings in a symbol and in its file."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from ..base import MXNetError

# In the order of their numbers in files.
DTYPES = ("float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool")
_WORDS = {"None": None, "True": True, "true": True, "False": False, "false": False}
_INTEGER = re.compile(r"[-+]?\d{1,30}L?")
# Early releases wrote these notes without underscores, some after the name of an input.
_PLAIN_NOTE = re.compile(r"(\w+_)?(ctx_group|lr_mult|wd_mult|force_mirroring|mirror_stage)")


def is_note(key: str) -> bool:
    """Whether an attribute is for tools, rather than a setting of the operator."""
    return key.startswith("__") or _PLAIN_NOTE.fullmatch(key) is not None


def text_of(key: str, value: Any) -> str:
    if key.endswith("dtype") and value is not None:
        return str(numpy.dtype(value).name)
    if isinstance(value, Sequence | numpy.ndarray) and not isinstance(value, str):
        return f"({', '.join(map(str, value))}{',' * (len(value) == 1)})"
    return str(value)


def _word(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text.rstrip("L"))
    try:
        return float(text)
    except ValueError:
        return text


def parse(text: str) -> Any:
    """None, a bool, a number, a tuple of those, or else the text itself."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("()", "[]"):
        return _word(text)
    items = tuple(_word(item.strip()) for item in text[1:-1].split(",") if item.strip())
    if any(isinstance(item, str) for item in items):
        raise MXNetError(f"{text!r} is no tuple of numbers")
    return items


def declared_shape(attributes: Mapping[str, str]) -> tuple[int, ...]:
    """What a variable says of its shape, where 0 is an unknown length."""
    shape = parse(attributes.get("__shape__", "()")) or ()
    return tuple(max(length, 0) for length in ((shape,) if isinstance(shape, int) else shape))


def declared_dtype(attributes: Mapping[str, str]) -> Any:
    number = parse(attributes.get("__dtype__", "None"))
    return numpy.dtype(DTYPES[number]).type if number in range(len(DTYPES)) else None
