"""First and second derivatives against central finite differences."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from support import LARGE, assert_close, sample_on_opencl, to_numpy

PREDICATES = ("equal", "not_equal", "less", "greater", "logical", "bitwise", "is", "signbit")
REAL_ONLY = ("floor", "ceil", "trunc", "remainder", "maximum", "minimum", "fmod", "frac")
REAL_ONLY += ("clamp", "copysign", "nextafter", "hypot", "atan2", "logaddexp", "round_", "relu")
REAL_ONLY += ("erf", "sigmoid", "cbrt", "gamma", "lgamma", "digamma", "polygamma")
TABLE = {
    name: arity
    for name, arity in nl._core.functions._ARITIES.items()
    if not name.startswith(PREDICATES) and arity < 3
}


def write_into_a_view(a, b):
    y = a * 1
    earlier_view = y[:, 1:]
    y[1:, ::2] = nl.sin(b[::2])
    y[0] *= y[2]
    return nl.concat([y, earlier_view], 1)


def write_into_a_constant(a, b):
    buffer = nl.zeros((4, 4), a.dtype, device=a.device)
    repeated = nl.broadcast_to(buffer.T[1], (2, 4))
    buffer[:3] = a * a
    buffer[3] = b
    buffer[0, 0] = 5
    return repeated * buffer[2:]


def update_in_place(a, b):
    y = a + b
    y *= y
    y /= b
    y[::-1] += y
    return nl.exp(-b, out=y[0]) * y


def branch_on_values(a, b):
    while a.norm().item() < 20:
        a = a * b * 2
    return a if a.sum().item().real > 0 else 100 * a


CASES = {
    **{name: lambda a, b, name=name: getattr(nl, name)(*(a, b)[: TABLE[name]]) for name in TABLE},
    **{
        name: lambda a, b, name=name: getattr(nl, name)(a / 3)
        for name in ("asin", "acos", "atanh", "erfinv", "erfcinv")
    },
    "acosh": lambda a, b: nl.acosh(a + 1),
    "polygamma": lambda a, b: nl.polygamma(nl.arange(4, device=a.device), a * b + 0.5),
    "relu": lambda a, b: nl.relu(a - b),
    "clamp": lambda a, b: nl.clamp(a, b, a[::-1] + 0.3),
    "where": lambda a, b: nl.where(nl.real(a) > 1, a * a, b),
    "numbers": lambda a, b: 2 / a + 2**b - a**3 + a**2.5 + (1 - b) * 3,
    "mixed dtypes": lambda a, b: nl.arange(1, 5, device=a.device) ** a * (b * 1j),
    "sum": lambda a, b: (a * b).sum(0) * a.sum(),
    "mean": lambda a, b: (a * b).mean(1, keepdims=True) * a,
    "norm": lambda a, b: a.norm(0) * b.norm() + a.norm(ord=3) + a.norm(0, ord=1),
    "max": lambda a, b: abs(a * b).max(0) * abs(a).min() + a.norm(ord=np.inf),
    "matmul": lambda a, b: a.T @ a @ b,
    "vectors": lambda a, b: (b @ a.T) * (b @ b),
    "batches": lambda a, b: (a.reshape(3, 2, 2) @ b.reshape(2, 2)) @ a.reshape(3, 1, 2, 2),
    "index": lambda a, b: a[::-1, None, 1:3] * b[2] * a[0, 0],
    "shapes": lambda a, b: nl.permute_dims(nl.expand_dims(a * a, 0), (2, 0, 1)).reshape(6, 2),
    "broadcast": lambda a, b: nl.broadcast_to(b * b, (2, 3, 4)).squeeze().copy(),
    "concat": lambda a, b: nl.concat([a * a, b[None], a]),
    "view write": write_into_a_view,
    "constant write": write_into_a_constant,
    "in place": update_in_place,
    "control flow": branch_on_values,
}
SAMPLE = ["tanh", "divide", "mean", "matmul", "view write"]


def check(function, dtype, device, order=1):
    check_derivatives(function, draw([(3, 4), (4,)], dtype), device, order)


@pytest.mark.parametrize("name", CASES)
def test_first_derivatives(name, device):
    sample_on_opencl(device, name in SAMPLE)
    check(CASES[name], "float64", device)


@pytest.mark.parametrize("name", [name for name in CASES if not name.startswith(REAL_ONLY)])
def test_complex_derivatives(name):
    check(CASES[name], "complex128", "cpu")


@pytest.mark.parametrize("name", CASES)
def test_second_derivatives(name):
    check(CASES[name], "float64", "cpu", order=2)


def test_corners_get_the_customary_gradient():
    x = nl.tensor([0.0, 2.0, 2.0], requires_grad=True)

    def gradient(y):
        return nl.gradients(y.sum(), [x])[0].tolist()

    assert gradient(x.max()) == [0, 0.5, 0.5]
    assert gradient(nl.maximum(x, 0)) == [0.5, 1, 1]
    assert gradient(abs(x)) == [0, 1, 1]
    assert gradient((x * 0).norm()) == gradient((x * 0).norm(ord=3)) == [0, 0, 0]
    assert gradient(x**0) == gradient(0**x) == [0, 0, 0]


def test_large_gradients_fuse_and_keep_their_dtype(device):
    x = nl.random.normal(LARGE, device=device, requires_grad=True)
    nl.mean(nl.tanh(x.astype("float64")) ** 2).backward()
    t = np.tanh(to_numpy(x).astype(float))
    assert x.grad.dtype == nl.float32
    assert_close(x.grad, 2 * t * (1 - t * t) / LARGE)


def test_a_half_mean_over_more_elements_than_it_can_count():
    x = nl.ones(70_000, "float16", requires_grad=True)
    x.mean().backward()
    assert x.grad[0].item() == np.float16(1 / 70_000)
