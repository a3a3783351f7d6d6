"""Activations against their definitions in float64, and their derivatives numerically."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from scipy import special
from support import FLOATS, LARGE, assert_close, assert_equal, sample_on_opencl, to_numpy

INF = np.inf
SELU_SCALE, SELU_ALPHA = 1.0507009873554804934, 1.6732632423543772848


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0)))


def tanh_gelu(x):
    return x * special.expit(2 * np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))


# The arguments after x, the definition, and the limits of its value and slope at both infinities.
ACTIVATIONS = {
    "leaky_relu": ((0.25,), lambda x: np.maximum(x, x / 4), (-INF, INF), (0.25, 1)),
    "elu": ((2,), lambda x: elu(x, 2), (-2, INF), (0, 1)),
    "celu": ((2,), lambda x: 2 * elu(x / 2, 1), (-2, INF), (0, 1)),
    "selu": (
        (),
        lambda x: SELU_SCALE * elu(x, SELU_ALPHA),
        (-SELU_SCALE * SELU_ALPHA, INF),
        (0, SELU_SCALE),
    ),
    "gelu": ((), lambda x: x * special.ndtr(x), (0, INF), (0, 1)),
    "gelu tanh": (("tanh",), tanh_gelu, (0, INF), (0, 1)),
    "silu": ((), lambda x: x * special.expit(x), (0, INF), (0, 1)),
    "mish": ((), lambda x: x * np.tanh(np.logaddexp(x, 0)), (0, INF), (0, 1)),
    "softplus": ((), lambda x: np.logaddexp(x, 0), (0, INF), (0, 1)),
    "softplus steep": (
        (2, 3),
        lambda x: np.where(x > 1.5, x, np.logaddexp(2 * x, 0) / 2),
        (0, INF),
        (0, 1),
    ),
    "softsign": ((), lambda x: x / (1 + abs(x)), (-1, 1), (0, 0)),
    "log_sigmoid": ((), special.log_expit, (-INF, 0), (1, 0)),
    "hard_sigmoid": ((0.25, 0.5), lambda x: np.clip(x / 4 + 0.5, 0, 1), (0, 1), (0, 0)),
    "hard_swish": ((), lambda x: x * np.clip(x + 3, 0, 6) / 6, (0, INF), (0, 1)),
    "hard_tanh": ((-2, 1), lambda x: np.clip(x, -2, 1), (-2, 1), (0, 0)),
    "hard_shrink": ((1,), lambda x: np.where(abs(x) <= 1, 0, x), (-INF, INF), (1, 1)),
    "soft_shrink": ((1,), lambda x: x - np.clip(x, -1, 1), (-INF, INF), (1, 1)),
}
each_activation = pytest.mark.parametrize("name", ACTIVATIONS)


def apply(name, x):
    return getattr(nl, name.split()[0])(x, *ACTIVATIONS[name][0])


def slopes(y, x, **options):
    return nl.gradients(y, [x], [nl.ones_like(y)], **options)[0]


@each_activation
def test_values(name, device):
    sample_on_opencl(device, name in ("gelu", "elu"))
    values = np.concatenate([np.linspace(-8, 8, 321), [-30, 30, -1e3, 1e3, 1e-3, np.nan]])
    for dtype in FLOATS if device == "cpu" else ["float32"]:
        x = nl.tensor(values, dtype).to(device)
        with np.errstate(invalid="ignore"):
            expected = ACTIVATIONS[name][1](to_numpy(x).astype(float))
        assert apply(name, x).dtype == dtype
        # A tail as steep as gelu's magnifies the rounding of its argument.
        ulps = 0.51 if dtype in FLOATS[:2] else 32 if name.startswith("gelu") else 4
        assert_close(apply(name, x), expected, ulps, scale=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_gates_own_loops_and_their_slopes(dtype, kernels):
    values = np.concatenate([np.linspace(-12, 12, 193), [-INF, INF, -1e30, 1e30, np.nan]])
    x = nl.tensor(values, dtype, device=kernels, requires_grad=True)
    v = np.clip(values, -1e3, 1e3)
    rate = 2 * np.sqrt(2 / np.pi)
    logit, climb = rate * (v + 0.044715 * v**3), rate * (1 + 3 * 0.044715 * v**2)
    gates = {
        "gelu": (special.ndtr(v), np.exp(-(v**2) / 2) / np.sqrt(2 * np.pi)),
        "gelu tanh": (special.expit(logit), special.expit(logit) * special.expit(-logit) * climb),
        "silu": (special.expit(v), special.expit(v) * special.expit(-v)),
    }
    results = [apply(name, x) for name in gates]
    found = [slopes(y, x) for y in results]
    nl.synchronize()
    for y, slope, (gate, bend) in zip(results, found, gates.values(), strict=True):
        assert_close(y, np.maximum(values, -1e3) * gate, 32, scale=1e-4)
        assert_close(slope, gate + v * bend, 8, scale=1)


@each_activation
def test_integers_and_odd_shapes(name):
    result = apply(name, nl.arange(-4, 5, dtype="int8"))
    assert result.dtype == ("int8" if name == "hard_tanh" else "float32")
    np.testing.assert_allclose(to_numpy(result), ACTIVATIONS[name][1](np.arange(-4.0, 5)), 1e-5)
    assert apply(name, nl.ones((2, 0))).shape == (2, 0)
    assert apply(name, nl.ones(())).shape == ()
    with pytest.raises(TypeError, match=f"{name.split()[0]}: not defined for complex64"):
        apply(name, nl.tensor([1j]))


@each_activation
def test_limits(name):
    *_, values, limits = ACTIVATIONS[name]
    x = nl.tensor([-INF, INF, -1e30, 1e30], requires_grad=True)
    assert_close(apply(name, x)[:2], values)
    first = slopes(apply(name, x), x, create_graph=True)
    assert_close(first, limits * 2)
    if first.requires_grad:
        assert_equal(slopes(first, x), [0] * 4)


@each_activation
@pytest.mark.parametrize("order", [1, 2])
def test_derivatives(name, order):
    check_derivatives(lambda x: apply(name, x), [np.linspace(-4.1, 4.3, 12)], order=order)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: nl.leaky_relu(a - 0.5, b),
        lambda a, b: nl.logit(a) * nl.logit(b, 0.25),
        lambda a, b: nl.sinc(a * 5) * nl.sinc(b / 40),
        nl.xlogy,
        nl.xlog1py,
    ],
)
def test_derivatives_of_formulas(function, order):
    arrays = [np.linspace(0.1, 0.9, 6).reshape(2, 3), np.array([0.2, 0.45, 0.7])]
    check_derivatives(function, arrays, order=order)


def test_slopes_at_corners():
    x = nl.tensor([-3.0, -1, 0, 1, 3], requires_grad=True)
    assert slopes(nl.leaky_relu(x, 0.5), x).tolist() == [0.5, 0.5, 0.5, 1, 1]
    assert slopes(nl.hard_tanh(x), x).tolist() == [0, 0, 1, 0, 0]
    assert slopes(nl.hard_sigmoid(x), x).tolist()[::4] == [0, 0]
    assert slopes(nl.hard_swish(x), x).tolist()[::4] == [0, 1]
    assert slopes(nl.softplus(x), x).tolist()[2] == slopes(nl.log_sigmoid(x), x).tolist()[2] == 0.5


def test_an_infinity_above_zero_does_not_reach_the_slope():
    slope = nl.tensor(0.5, requires_grad=True)
    nl.leaky_relu(nl.tensor([INF, -2]), slope).sum().backward()
    assert slope.grad.item() == -2


def test_hard_tanh_keeps_large_integers():
    assert nl.hard_tanh(nl.tensor([2**60 + 1, -5]), -2.5, INF).tolist() == [2**60 + 1, -2]


@each_activation
def test_an_activation_is_one_pass(name):
    nl.set_engine("fused")
    x = nl.random.normal(LARGE)
    nl.synchronize()
    assert nl.explain(apply(name, x * 2)).count("pass") == 1
