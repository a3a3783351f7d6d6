"""Errors that name the right call, for names and arguments that other libraries have."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn


def _table(text: str) -> dict[str, str]:
    rows = (line.partition(": ") for line in text.strip().splitlines())
    return {name: call for names, _, call in rows for name in names.split()}


METHODS = _table("""
permute: ndloom.permute_dims(x, axes)
transpose t: x.T, x.mT, ndloom.swapaxes(x, a, b) or ndloom.permute_dims(x, axes)
clone: x.copy()
view: x.reshape(shape)
flatten: x.ravel()
unsqueeze: ndloom.expand_dims(x, axis) or x[None]
expand expand_as: ndloom.broadcast_to(x, shape)
dim: x.ndim
numel: x.size
stride: x.strides
float double half long int type: x.astype(dtype)
cpu cuda: x.to("cpu") or x.to("gpu")
asnumpy: x.numpy()
requires_grad_: x.requires_grad = True
fill fill_ zero_ copy_: x[...] = value
add_ sub_ mul_ div_: the operators +=, -=, *= and /=
masked_fill: ndloom.where(mask, value, x)
dot mm bmm matmul: x @ y
pow: x ** y
cumsum: ndloom.cumulative_sum(x, axis)
cumprod: ndloom.cumulative_prod(x, axis)
clamp clip: ndloom.clip(x, min, max)
""")
METHODS |= {
    name: f"ndloom.{name}(x, ...)"
    for name in (
        "argsort",
        "gather",
        "nonzero",
        "relu",
        "repeat",
        "round",
        "softmax",
        "sort",
        "split",
    )
}

FUNCTIONS = _table("""
concatenate cat hstack vstack: ndloom.concat(tensors, axis)
array as_tensor: ndloom.tensor(data), or ndloom.asarray(data) to share memory
permute transpose: ndloom.permute_dims(x, axes) or ndloom.swapaxes(x, a, b)
clone: ndloom.copy(x)
flatten ravel: x.ravel()
unsqueeze: ndloom.expand_dims(x, axis)
cumsum: ndloom.cumulative_sum(x, axis)
cumprod: ndloom.cumulative_prod(x, axis)
dot mm bmm: ndloom.matmul(a, b)
power: ndloom.pow(a, b)
mul: ndloom.multiply(a, b)
sub: ndloom.subtract(a, b)
div: ndloom.divide(a, b)
amax: ndloom.max(x, axis)
amin: ndloom.min(x, axis)
unique: ndloom.unique_values(x) or ndloom.unique_all(x)
identity: ndloom.eye(n)
outer: ndloom.linalg.outer(a, b)
rand random_sample: ndloom.random.uniform(shape)
randn standard_normal: ndloom.random.normal(shape)
randint: ndloom.random.integers(shape, low, high)
randperm shuffle: ndloom.random.permutation(x)
manual_seed: ndloom.random.seed(value)
norm: ndloom.norm(x, axis), or ndloom.linalg.matrix_norm(x)
default_rng: ndloom.random.Generator(seed)
""")

_KEYWORDS = _table("""
dim dims axes: axis
keepdim keep_dims: keepdims
ddof unbiased: correction
input: x
p: ord
""")


def missing_name(module: str, name: str, present: Iterable[str]) -> AttributeError:
    """The error for a name that a module lacks."""
    message = f"module {module!r} has no attribute {name!r}"
    if name in FUNCTIONS:
        return AttributeError(f"{message}; use {FUNCTIONS[name]}")
    if not name.startswith("_"):
        import difflib

        if close := difflib.get_close_matches(name, list(present), 1, 0.8):
            message += f"; did you mean {module}.{close[0]}?"
    return AttributeError(message)


class MissingMethod:
    """Stands in a class, because a `__getattr__` there would slow down every other attribute."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(
            f"{owner.__name__!r} object has no attribute {self._name!r}; use {METHODS[self._name]}"
        )


_PLAIN_TYPES: Mapping[str, tuple[type, ...]] = {
    "None": (type(None),),
    "bool": (bool,),
    "int": (int,),
    "float": (int, float),
    "str": (str,),
}


def _misfit(annotation: str, value: object) -> bool:
    """Whether the annotation names only plain types, and `value` is of none."""
    options = [_PLAIN_TYPES.get(option) for option in annotation.split(" | ")]
    return all(option is not None and not isinstance(value, option) for option in options)


def describe_mismatch(native: Any, values: Sequence[object], names: Sequence[str]) -> str:
    """Why a native function refused a call. The last of `values` were given under `names`."""
    from .signature import signature

    function, wanted = native.__name__, signature(native)
    for name in names:
        if name not in wanted.parameters:
            ours = _KEYWORDS.get(name)
            hint = f"; use {ours}=" if ours in wanted.parameters else ""
            return f"{function}: there is no argument {name!r}{hint}"
    positional = values[: len(values) - len(names)]
    keywords = dict(zip(names, values[len(positional) :], strict=True))
    try:
        given = wanted.bind(*positional, **keywords).arguments
    except TypeError as error:
        by_name = [p.name for p in wanted.parameters.values() if p.kind is p.KEYWORD_ONLY]
        is_surplus = by_name and "too many" in str(error)
        return f"{function}: {error}" + (
            f"; give {', '.join(by_name)} by name" if is_surplus else ""
        )
    for name, value in given.items():
        parameter = wanted.parameters[name]
        annotation = str(parameter.annotation)
        subject = "an argument" if name.rstrip("0123456789") == "arg" else name
        if _misfit(annotation, value):
            kind = annotation if parameter.default is None else annotation.removesuffix(" | None")
            return f"{function}: {subject} must be {kind}, not {type(value).__name__}"
        if annotation == "T" and not hasattr(value, "__dlpack_device__"):
            return f"{function}: {subject} must be a tensor, not {type(value).__name__}"
        if isinstance(value, int) and value.bit_length() > 63:
            return f"{function}: {subject} is out of range"
    kinds = ", ".join(type(value).__name__ for value in values if not isinstance(value, type))
    return f"{function}: it cannot take arguments of these types, or of their size: {kinds}"
