"""A shortcut gives what the function behind it would."""

import itertools

import ndloom as nl
import numpy as np
import pytest
from ndloom import _core, mindspore, mxnet, torch
from ndloom._foundation.shortcut import Plain, shortcut

OWNERS = {
    "torch": (torch, torch.Tensor, torch.nn.functional),
    "mxnet": (mxnet.nd, mxnet.nd.NDArray),
    "mindspore": (mindspore.ops, mindspore.Tensor),
}
SUBJECTS = [
    ((2, 3), "float32"),
    ((3,), "float64"),
    ((1, 3, 3), "float16"),
    ((3, 3), "int32"),
    ((2, 3), "uint8"),
    ((2, 3), "bool"),
]
OTHERS = [0, 1, -1, 7, -7, 300, 2**70, 0.5, (0,), [1, 0], (1, 1), (3, -1), (0, 3), (-2,), (2, 2)]
VALUES = {
    (shape, dtype): nl.arange(1, int(np.prod(shape)) + 1).reshape(shape).astype(dtype)
    for shape, dtype in SUBJECTS
}
# These take numbers for arrays, or several axes for one, where their frameworks raise.
LENIENT = {"unsqueeze", "softmax", *(f"broadcast_{name}" for name in ("add", "sub", "mul", "div"))}
KEYWORDS = [
    dict(zip(names, values, strict=False))
    for names in [("dim", "keepdim"), ("axis", "keepdims"), ("axis", "keep_dims"), ("dim", "axis")]
    for values in [(1,), ((0, 1),), (5,), (0, True), (-1, 1)]
]


def test_a_shortcut_takes_only_plain_calls():
    @shortcut(nl.sum, Plain.FLOATS, Plain.AXES, axis="dim")
    def total(x, dim=None, other=None):
        """Its own text."""
        return "general"

    x = nl.ones((2, 3))
    assert (total(x).item(), total(x, 0).shape, total(x, dim=1).shape) == (6, (3,), (2,))
    unusual = [total(x, ()), total(x, other=1), total(x, 0, 1), total(x[0, 0]), total(x[:0])]
    assert {*unusual, total(x.astype("int8")), total(np.ones(2))} == {"general"}
    assert (total.__name__, total.__doc__) == ("total", "Its own text.")
    assert total(x, 5) == total(x, (1, -1)) == "general"


def test_a_shortcut_never_tries_twice():
    product = shortcut(nl.matmul, Plain.TENSOR, Plain.TENSOR)(lambda a, b: "general")
    with pytest.raises(ValueError, match="inner length"):
        product(nl.ones(2), nl.ones(3))


def outcome(function, arguments, keywords):
    try:
        result = function(*arguments, **keywords)
    except Exception as error:
        return type(error)
    if not isinstance(result, _core.TensorBase):
        return repr(result)
    return type(result), str(result.dtype), tuple(result.shape), str(_core.tolist(result))


@pytest.mark.parametrize("dialect", OWNERS)
def test_each_shortcut_agrees_with_its_function(dialect):
    def make(subject):
        return nl.to_dialect(VALUES[subject].copy(), dialect)

    def run(function, subject, rest, keywords):
        x = make(subject)
        if function.__name__ in ("cat", "stack"):
            x = [x, x[:1]] if function.__name__ == "cat" else (x, x)
        rest = [make(each) if each in SUBJECTS else each for each in rest]
        return outcome(function, (x, *rest), keywords)

    members = (vars(owner).values() for owner in OWNERS[dialect])
    inner = (
        f.__wrapped__ if type(f) is _core.Overridable else f for f in itertools.chain(*members)
    )
    shortcuts = {id(f): f for f in inner if isinstance(f, _core.Shortcut)}
    assert len(shortcuts) > 30
    calls = [((), {}), ((1, 0), {}), ((3, 2), {}), ((0, 5), {})]
    calls += [((other,), {}) for other in OTHERS + SUBJECTS] + [((), each) for each in KEYWORDS]
    vector = ((3,), "float64")
    calls += [(each, {}) for each in [((3,),), ([3], vector), ((3,), None, vector, 0.5)]]
    differences = []
    for function, subject, call in itertools.product(shortcuts.values(), SUBJECTS, calls):
        direct, general = (run(f, subject, *call) for f in (function, function.__wrapped__))
        excused = function.__name__ in LENIENT and isinstance(general, type)
        if direct != general and not excused:
            differences.append((function.__name__, subject, call, direct, general))
    assert differences == []
