import ndloom as nl
import numpy as np
import pytest
from ndloom import nn
from ndloom.nn import init
from support import assert_close, assert_equal, to_numpy


@pytest.mark.parametrize(
    ("fill", "arguments", "mean", "variance"),
    [
        (init.uniform, (1, 4), 2.5, 0.75),
        (init.normal, (1, 2), 1, 4),
        (init.truncated_normal, (1, np.inf, 1, 2), 1 + (8 / np.pi) ** 0.5, 4 - 8 / np.pi),
        (init.variance_scaling, (3, "fan_out"), 0, 3 / 400),
        (init.xavier, (2,), 0, 4 / 300),
        (init.kaiming, (), 0, 2 / 200),
        (init.kaiming, (init.gain("tanh"), "fan_out", "uniform"), 0, 25 / 9 / 400),
        (init.orthogonal, (2,), 0, 4 / 200),
    ],
)
def test_an_initializer_fills_a_parameter_from_its_generator(fill, arguments, mean, variance):
    weight, state = nn.Parameter(nl.zeros((100, 50, 4))), nl.random.get_state()
    assert fill(weight, *arguments, generator=nl.random.Generator(1)) is weight
    assert (weight.is_leaf, nl.random.get_state()) == (True, state)
    values = to_numpy(weight)
    assert values.mean() == pytest.approx(mean, abs=0.05 * variance**0.5)
    assert values.var() == pytest.approx(variance, 0.05)
    nl.random.seed(1)
    assert_equal(fill(weight, *arguments), values)


def test_dirac_weights_pass_images_through():
    layer, x = nn.Conv1d(4, 4, 3, padding=1, groups=2), nl.random.normal((4, 5))
    init.dirac(layer.weight, 2)
    init.constant(layer.bias, 0)
    assert_close(layer(x), to_numpy(x), scale=1)


def test_clipping():
    a, b, unused = (nn.Parameter([0.0]) for _ in range(3))
    (3 * a - 4 * b).sum().backward()
    assert nn.clip_gradient_norm(iter([a, b, unused, a]), 2.5).item() == 5
    assert [a.grad.item(), b.grad.item(), unused.grad] == [1.5, -2, None]
    assert nn.clip_gradient_norm([a, b], 9, ord=1).item() == 3.5
    nn.clip_gradient_values(b, 0.5)
    assert [a.grad.item(), b.grad.item()] == [1.5, -0.5]
    assert nn.clip_gradient_norm([unused], 1).item() == 0
    with pytest.raises(ValueError, match="limit is -1"):
        nn.clip_gradient_values([unused], -1)
