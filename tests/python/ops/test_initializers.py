"""Each initializer against the distribution or the structure that it promises."""

import ndloom as nl
import numpy as np
import pytest
from ndloom import _core, _parts
from scipy import stats
from support import FLOATS, assert_equal, to_numpy

# Fans of 100 in and 300 out.
WEIGHTS = (60, 20, 5)


def make(name, shape, *parameters, dtype="float64", device=None):
    return getattr(_parts, name)(nl.Tensor, shape, *parameters, dtype, device, _core.DEFAULT_STREAM)


def test_fans_and_gains():
    assert (_parts.fans(WEIGHTS), _parts.fans((3, 4))) == ((100, 300), (4, 3))
    # The gain undoes what the activation does to the mean square of a normal signal.
    for name, slope in (("linear", 1), ("relu", 0), ("leaky_relu", 0.3)):
        mean_square = stats.norm.expect(lambda x, slope=slope: max(x, slope * x) ** 2)
        assert _parts.gain(name, slope) == pytest.approx(mean_square**-0.5)


@pytest.mark.parametrize("distribution", ["uniform", "normal", "truncated_normal"])
@pytest.mark.parametrize(
    ("name", "parameters", "variance"),
    [
        ("variance_scaling", (3, "fan_in"), 3 / 100),
        ("variance_scaling", (3, "fan_avg"), 3 / 200),
        ("xavier", (2,), 4 / 200),
        ("kaiming", (2, "fan_out"), 4 / 300),
    ],
)
def test_the_variance_follows_the_fan(name, parameters, variance, distribution):
    unit = {
        "uniform": stats.uniform(-1, 2),
        "normal": stats.norm(),
        "truncated_normal": stats.truncnorm(-2, 2),
    }[distribution]
    draws = to_numpy(make(name, WEIGHTS, *parameters, distribution)).ravel()
    assert stats.kstest(draws * unit.std() / np.sqrt(variance), unit.cdf).pvalue > 0.001


def test_normal_within_counts_in_deviations():
    draws = to_numpy(make("normal_within", 6000, -1, 2, 5, 3))
    assert stats.kstest(draws, stats.truncnorm(-1, 2, 5, 3).cdf).pvalue > 0.001


@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (4, 4), (2, 3, 2)])
def test_orthogonal(shape, device):
    matrix = to_numpy(make("orthogonal", shape, -2, device=device)).reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2)


def test_orthogonal_favours_no_direction():
    # A coordinate of a random point on a sphere is spread evenly.
    corners = [make("orthogonal", (3, 3), 1)[0, 0].item() for _ in range(200)]
    assert stats.kstest(corners, stats.uniform(-1, 2).cdf).pvalue > 0.001


def test_sparse(device):
    matrix = to_numpy(make("sparse", (10, 500), 0.25, 2, device=device))
    assert set((matrix == 0).sum(0)) == {3}
    assert stats.chisquare((matrix == 0).sum(1)).pvalue > 0.001
    assert stats.kstest(matrix[matrix != 0], stats.norm(0, 2).cdf).pvalue > 0.001


def test_dirac(device):
    expected = np.zeros((6, 2, 3, 4))
    expected[[0, 1, 3, 4], [0, 1, 0, 1], 1, 2] = 1
    assert_equal(_parts.dirac(nl.Tensor, expected.shape, 2, "int8", device), expected)
    assert _parts.dirac(nl.Tensor, (2, 2, 0), 1, None, device).shape == (2, 2, 0)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("xavier", (1, "uniform")),
        ("kaiming", (1, "fan_in", "truncated_normal")),
        ("orthogonal", (1,)),
        ("sparse", (0.5, 1)),
    ],
)
def test_shapes_and_dtypes(name, parameters):
    for dtype, shape in zip(FLOATS, [(2, 3), (3, 2), (0, 0), (3, 0)], strict=True):
        weights = make(name, shape, *parameters, dtype=dtype)
        assert (weights.shape, weights.dtype) == (shape, dtype)
        assert _core.is_contiguous(weights)
    with pytest.raises(TypeError, match=f"{name}: int32 is not a real float"):
        make(name, (2, 2), *parameters, dtype="int32")
    with pytest.raises(ValueError, match=rf"{name}: .*shape \(2,\)"):
        make(name, (2,), *parameters)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: _parts.gain("swish"), "gain: none is known for 'swish'"),
        (lambda: _parts.fans(3), "fans: weights need 2 or more axes"),
        (lambda: make("xavier", (2, 2), -1, "normal"), "xavier: gain is -1"),
        (lambda: make("xavier", (2, 2), 1, "even"), "xavier: the distribution .* not 'even'"),
        (lambda: make("kaiming", (2, 2), 1, "fan", "normal"), "kaiming: the mode .* not 'fan'"),
        (lambda: make("sparse", (2, 2), 90, 1), "sparse: sparsity is 90"),
        (lambda: _parts.dirac(nl.Tensor, (3, 1, 1), 2, None, None), "3 outputs do not form 2"),
        (lambda: _parts.dirac(nl.Tensor, (3, 1, 1), 0, None, None), "3 outputs do not form 0"),
    ],
)
def test_errors_name_the_values(call, message):
    with pytest.raises(ValueError, match=message):
        call()
