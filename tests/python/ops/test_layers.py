"""Layers against their definitions in float64, and their derivatives numerically."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from ndloom import _core, _parts
from scipy import special, stats
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(0, 2, (2, 4, 3))
W = GENERATOR.uniform(0.5, 2, (4, 3))
ROWS = np.array([[1, 3], [1, 0]])
LENGTHS = np.array([4, 2])
MASK = np.array([[1, 1, 0], [0, 0, 0], [0, 1, 0], [1, 1, 1]], bool)


def standardized(x, axis, eps=1e-5):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + eps)


def length(x, axis=-1, order=2):
    return np.linalg.norm(x, order, axis, keepdims=True)


def near_squares(x, before, after):
    return np.stack([(x[:, max(c - before, 0) : c + after + 1] ** 2).sum(1) for c in range(4)], 1)


# Each takes a batch and a matrix of parameters.
LAYERS = {
    "linear": (lambda x, w: nl.linear(x, w, w[:, 0]), lambda x, w: x @ w.T + w[:, 0]),
    "linear of a vector": (lambda x, w: nl.linear(x, w[0]), lambda x, w: x @ w[0]),
    "bilinear": (
        lambda x, w: nl.bilinear(w.T, w[:3], x, w[0, :2]),
        lambda x, w: np.einsum("ni,oij,nj->no", w.T, x, w[:3]) + w[0, :2],
    ),
    "embedding": (lambda x, w: nl.embedding(nl.tensor(ROWS), w), lambda x, w: w[ROWS]),
    "moments": (
        lambda x, w: nl.stack(_parts.moments(x, (0, 2), 0.5)),
        lambda x, w: np.stack([x.mean((0, 2)), np.sqrt(x.var((0, 2)) + 0.5)]).reshape(2, 1, 4, 1),
    ),
    "group_norm": (
        lambda x, w: nl.group_norm(x, 2, w[:, 0], w[:, 1]),
        lambda x, w: standardized(x.reshape(2, 2, 6), 2).reshape(x.shape) * w[:, :1] + w[:, 1:2],
    ),
    "instance_norm": (
        lambda x, w: nl.instance_norm(x, w[:, 0], w[:, 1], 0.1),
        lambda x, w: standardized(x, 2, 0.1) * w[:, :1] + w[:, 1:2],
    ),
    "batch_norm in training": (
        lambda x, w: nl.batch_norm(x, None, None, w[0], w[1], training=True, axis=-1),
        lambda x, w: standardized(x, (0, 1)) * w[0] + w[1],
    ),
    "batch_norm": (
        lambda x, w: nl.batch_norm(x, w[:, 0], w[:, 1], w[:, 2], eps=0.1),
        lambda x, w: (x - w[:, :1]) / np.sqrt(w[:, 1:2] + 0.1) * w[:, 2:],
    ),
    "local_response_norm": (
        lambda x, w: nl.local_response_norm(x, 2, alpha=0.5, beta=0.6, k=2),
        lambda x, w: x / (2 + 0.5 * near_squares(x, 1, 0) / 2) ** 0.6,
    ),
    "local_response_norm of all": (
        lambda x, w: nl.local_response_norm(x, 99, alpha=9),
        lambda x, w: x / (1 + 9 * near_squares(x, 49, 49) / 99) ** 0.75,
    ),
    "normalize": (
        lambda x, w: nl.normalize(x, 1, ord=3, eps=3),
        lambda x, w: x / np.maximum(length(x, 1, 3), 3),
    ),
    "smooth normalize": (
        lambda x, w: nl.normalize(x, eps=3, guard="smooth"),
        lambda x, w: x / np.sqrt(length(x) ** 2 + 9),
    ),
    "cosine_similarity": (
        lambda x, w: nl.cosine_similarity(x, w, eps=2),
        lambda x, w: (x / np.maximum(length(x), 2) * w / np.maximum(length(w), 2)).sum(-1),
    ),
    "cosine_similarity by the product": (
        lambda x, w: nl.cosine_similarity(x, w, eps=5, guard="product"),
        lambda x, w: (x * w / np.maximum(length(x) * length(w), 5)).sum(-1),
    ),
    "pairwise_distance": (
        lambda x, w: nl.pairwise_distance(x, w, 1, keepdims=True, ord=1.5, eps=0.1),
        lambda x, w: length(x - w + 0.1, 1, 1.5),
    ),
    "softmax under bools": (
        lambda x, w: nl.masked_softmax(x, MASK),
        lambda x, w: MASK * special.softmax(np.where(MASK, x, -1e4), -1),
    ),
    "softmax under floats": (
        lambda x, w: nl.masked_softmax(x, w, 1),
        lambda x, w: special.softmax(x + w, 1),
    ),
    "mask_sequences": (
        lambda x, w: nl.mask_sequences(x, LENGTHS, -1, axis=1, batch_axis=0),
        lambda x, w: np.stack([x[0], np.concatenate([x[1, :2], -np.ones((2, 3))])]),
    ),
    "last_steps": (
        lambda x, w: nl.last_steps(x, LENGTHS, axis=-2, batch_axis=0),
        lambda x, w: x[[0, 1], [3, 1]],
    ),
    "glu": (lambda x, w: nl.glu(x, 1), lambda x, w: x[:, :2] * special.expit(x[:, 2:])),
    "quick_gelu": (lambda x, w: nl.quick_gelu(x), lambda x, w: x * special.expit(1.702 * x)),
    "tanh_shrink": (lambda x, w: nl.tanh_shrink(x), lambda x, w: x - np.tanh(x)),
    "threshold": (lambda x, w: nl.threshold(x, 0.5, -9), lambda x, w: np.where(x > 0.5, x, -9)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_values(name, device):
    sample_on_opencl(device, name == "group_norm")
    ours, theirs = LAYERS[name]
    for dtype in FLOATS if device == "cpu" else FLOATS[2:3]:
        inputs = [nl.tensor(array, dtype).to(device) for array in (X, W)]
        result = ours(*inputs)
        assert result.dtype == dtype
        expected = theirs(*(to_numpy(x).astype(float) for x in inputs))
        assert_close(result, expected, 8 if result.dtype.itemsize > 2 else 1, scale=1, name=dtype)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", LAYERS)
def test_derivatives(name, order):
    check_derivatives(LAYERS[name][0], [X, W], order=order)


def test_linear_keeps_integers_exact():
    assert_equal(nl.linear(nl.tensor([2**40, 1]), nl.tensor([[3, 1]])), [3 * 2**40 + 1])


def test_embedding_options_shape_the_gradient():
    weight = nl.tensor(W, requires_grad=True)
    seeds = np.arange(12.0).reshape(2, 2, 3)
    rows = nl.embedding(ROWS, weight, padding_index=-1, scale_by_frequency=True)
    assert_equal(rows, W[ROWS])
    rows.backward(nl.tensor(seeds))
    assert_equal(weight.grad, [seeds[1, 1], seeds[:, 0].mean(0), np.zeros(3), np.zeros(3)])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("width", [5, 16, 700])
def test_embedding_adds_up_the_gradients_of_repeated_rows(width, dtype):
    indices = GENERATOR.integers(0, 9, (6, 20))
    table, seeds = GENERATOR.integers(-4, 5, (9, width)), GENERATOR.integers(-4, 5, (6, 20, width))
    weight = nl.tensor(table, dtype, requires_grad=True)
    rows = nl.embedding(indices, weight, padding_index=2)
    assert_equal(rows, table[indices])
    rows.backward(nl.tensor(seeds, dtype))
    assert_equal(weight.grad, [seeds[indices == row].sum(0) * (row != 2) for row in range(9)])


def test_embedding_shortens_only_the_long_rows_that_it_reads():
    weight = nl.tensor([[3.0, 4], [0.3, 0.4], [6, 8], [3e38, 3e38]], requires_grad=True)
    rows = nl.embedding([3, 1, 0, 0], weight, max_norm=1)
    expected = np.array([[0.6, 0.8], [0.3, 0.4], [6, 8], [0.5**0.5] * 2])
    assert_close(weight, expected)
    assert_close(rows, expected[[3, 1, 0, 0]])


@pytest.mark.parametrize("correction", [0, 1])
def test_running_statistics_follow_the_batch(correction):
    x, mean, variance = nl.tensor(X, requires_grad=True), nl.tensor(W[:, 0]), nl.tensor(W[:, 1])
    nl.batch_norm(x, mean, variance, training=True, momentum=0.25, correction=correction)
    assert_close(mean, 0.75 * W[:, 0] + 0.25 * X.mean((0, 2)), scale=1)
    assert_close(variance, 0.75 * W[:, 1] + 0.25 * X.var((0, 2), ddof=correction))
    assert (mean.requires_grad, variance.requires_grad) == (False, False)


def test_running_statistics_follow_the_mean_of_the_instances():
    mean, variance = nl.zeros(4), nl.zeros(4)
    nl.instance_norm(nl.tensor(X), running_mean=mean, running_variance=variance, momentum=1)
    assert_close(mean, X.mean((0, 2)))
    assert_close(variance, X.var(2, ddof=1).mean(0))


@pytest.mark.parametrize(
    ("shape", "variance", "message"),
    [
        ((1, 2), lambda: nl.ones(2), "too few values per channel"),
        ((3, 2), lambda: nl.ones(3), "does not suit 2 channels"),
        ((3, 2), lambda: nl.ones(2, "int32"), "floats, not int32"),
        ((3, 2), lambda: nl.broadcast_to(nl.ones(1), 2), "batch_norm: "),
    ],
)
def test_a_refused_batch_leaves_the_running_statistics(shape, variance, message):
    mean = nl.zeros(2)
    with pytest.raises((ValueError, TypeError), match=message):
        nl.batch_norm(nl.ones(shape), mean, variance(), training=True)
    assert_equal(mean, [0, 0])


def test_an_empty_batch_leaves_the_running_statistics():
    mean, variance = nl.zeros(2), nl.ones(2)
    assert nl.batch_norm(nl.ones((0, 2)), mean, variance, training=True).shape == (0, 2)
    assert (mean.tolist(), variance.tolist()) == ([0, 0], [1, 1])


ROW = np.array([1, 1, -1, 0.5, 1, 0.75])
# With no eps, none of these depends on the scale of its input.
NORMS = {
    "layer_norm": (lambda x, eps: nl.layer_norm(x, eps=eps), standardized(ROW, 0, 0)),
    "rms_norm": (lambda x, eps: nl.rms_norm(x, eps=eps), ROW / np.sqrt(np.mean(ROW**2))),
    "group_norm": (lambda x, eps: nl.group_norm(x[None], 1, eps=eps)[0], standardized(ROW, 0, 0)),
    "instance_norm": (
        lambda x, eps: nl.instance_norm(x[None, None], eps=eps)[0, 0],
        standardized(ROW, 0, 0),
    ),
    "batch_norm": (
        lambda x, eps: nl.batch_norm(x[:, None], training=True, eps=eps)[:, 0],
        standardized(ROW, 0, 0),
    ),
    "local_response_norm": (
        lambda x, eps: nl.local_response_norm(x[None], 11, alpha=1, beta=0.5, k=eps)[0],
        ROW / np.sqrt(np.sum(ROW**2) / 11),
    ),
    "normalize": (lambda x, eps: nl.normalize(x, eps=eps), ROW / length(ROW)),
    "normalize by the sum": (lambda x, eps: nl.normalize(x, ord=1, eps=eps), ROW / abs(ROW).sum()),
    **{
        f"cosine_similarity, {guard}": (
            lambda x, eps, guard=guard: nl.cosine_similarity(x, x[::-1], eps=eps, guard=guard),
            ROW @ ROW[::-1] / (ROW @ ROW),
        )
        for guard in ("floor", "smooth", "product")
    },
}
SCALES = [
    ("float16", 2.0**15, 1e-5),
    ("bfloat16", 2.0**127, 1e-5),
    ("float32", 1e25, 1e-5),
    ("float32", 1.875 * 2.0**127, 1e-5),
    ("float32", 1.875 * 2.0**127, 0),
    ("float32", 2.0**-100, 0),
    ("float64", 2.0**600, 1e-5),
    ("float64", 1.875 * 2.0**1023, 1e-5),
    ("float64", 2.0**-600, 0),
    ("float32", 2.0**-147, 0),
    ("float64", 2.0**-1072, 0),
]


@pytest.mark.parametrize("name", NORMS)
def test_norms_keep_their_range(name):
    norm, expected = NORMS[name]
    for dtype, scale, eps in SCALES:
        result = norm(nl.tensor(ROW * scale, dtype), eps)
        assert_close(result, expected, 8, scale=1, name=f"{dtype} {scale}")


@pytest.mark.parametrize(
    ("dtype", "scale", "eps"),
    [
        ("float32", 1, 1e-20),
        ("float32", 2.0**90, 1e-5),
        ("float32", 2.0**-90, 0),
        ("float64", 2.0**900, 1e-5),
        ("float64", 2.0**-900, 0),
    ],
)
@pytest.mark.parametrize("name", NORMS)
def test_the_gradients_of_norms_keep_their_range(name, dtype, scale, eps):
    def slopes(x, eps):
        return nl.grad(lambda v: (NORMS[name][0](v, eps) * nl.arange(6)).sum())(x)

    expected = to_numpy(slopes(nl.tensor(ROW), 0))
    assert_close(slopes(nl.tensor(ROW * scale, dtype), eps) * scale, expected, 16, scale=4)


@pytest.mark.parametrize("norm", [nl.layer_norm, nl.rms_norm])
def test_second_derivatives_in_float32_are_those_in_float64(norm):
    def slopes(x):
        return nl.grad(lambda v: (norm(v, eps=0.1) ** 3 * nl.arange(6)).sum())(x)

    curvature = nl.grad(lambda x: (slopes(x) ** 2).sum())
    expected = to_numpy(curvature(nl.tensor(ROW)))
    assert_close(curvature(nl.tensor(ROW, "float32")), expected, 32, scale=abs(expected).max())


@pytest.mark.parametrize(("dtype", "value"), [("float32", 1234567.9), ("float64", 1.1e200)])
def test_a_large_constant_has_no_spread(dtype, value):
    assert not nl.batch_norm(nl.full((3, 1, 7, 7), value, dtype), training=True).any()


def test_a_negative_eps_is_taken_as_it_is():
    x, zeros = nl.tensor(X), nl.zeros(4)
    assert_close(nl.layer_norm(x, (1, 2), eps=-0.5), standardized(X, (1, 2), -0.5), scale=1)
    assert_close(nl.layer_norm(x, (0, 2), eps=-0.1), standardized(X, (0, 2), -0.1), 16, scale=1)
    assert_close(nl.batch_norm(x, zeros, zeros + 5, eps=-1), X / 2)
    assert nl.isnan(nl.layer_norm(x, eps=-1e3)).all()


def test_eps_outweighs_tiny_values():
    assert_close(
        nl.layer_norm(nl.tensor(ROW * 1e-300), eps=4), (ROW - ROW.mean()) * 5e-301, scale=1e-300
    )
    assert_close(nl.normalize(nl.tensor([2.0**-149]), eps=2.0**-40), [2.0**-109])


def test_running_statistics_at_the_ends_of_the_range():
    x, far = nl.tensor([[3e38]]), nl.tensor([-3e38])
    assert_close(nl.batch_norm(x, far, nl.tensor([1e20])), [[6e28]])


def test_the_dialects_norms_keep_their_range():
    import ndloom.mindspore as ms
    import ndloom.mxnet as mx
    from ndloom import torch

    pair, unit = [[1e25, -1e25]], mx.nd.ones(2)
    functional = torch.nn.functional
    column = mx.nd.array(pair).T
    with mx.autograd.train_mode():
        batch = mx.nd.BatchNorm(column, unit[:1], mx.nd.zeros(1), mx.nd.zeros(1), mx.nd.ones(1))
    results = [
        functional.layer_norm(torch.tensor(pair), (2,)),
        functional.normalize(torch.tensor(pair)) * 2**0.5,
        mx.nd.GroupNorm(column[None], unit[:1], mx.nd.zeros(1)),
        mx.nd.L2Normalization(column.T) * 2**0.5,
        mx.nd.LayerNorm(column.T, unit, unit * 0),
        batch,
        ms.ops.group_norm(ms.Tensor(pair), 1),
        ms.ops.L2Normalize(1)(ms.Tensor(pair)) * 2**0.5,
    ]
    for result in results:
        np.testing.assert_allclose(np.ravel(_core.tolist(result)), [1, -1], rtol=1e-6)


def test_alpha_dropout_keeps_a_standard_distribution():
    x = nl.tensor(GENERATOR.normal(size=(2, 30_000)))
    result = to_numpy(_parts.alpha_dropout(x, 0.3, 0, _core.Stream(1)))
    assert (result.mean(), result.var()) == pytest.approx((0, 1), abs=0.02)
    dropped = result == stats.mode(result, axis=None).mode
    assert (dropped[0] == dropped[1]).all()
    assert dropped.mean() == pytest.approx(0.3, abs=0.01)


def test_rrelu_gives_the_slopes_that_it_used():
    x = nl.tensor(GENERATOR.normal(size=2000))
    for training in (False, True):
        values, slopes = map(to_numpy, _parts.rrelu(x, 0.1, 0.3, training, _core.Stream(1)))
        np.testing.assert_array_equal(values, np.maximum(to_numpy(x), to_numpy(x) * slopes))
        assert slopes.mean() == pytest.approx(0.2, abs=0.01)
    assert stats.kstest(slopes, stats.uniform(0.1, 0.2).cdf).pvalue > 1e-3


def test_gumbel_softmax_draws_each_class_with_its_probability():
    logits = nl.broadcast_to(nl.log(nl.tensor([[0.1], [0.2], [0.7]])), (3, 10_000))
    draws = to_numpy(_parts.gumbel_softmax(logits, 0.5, True, 0, _core.Stream(1)))
    assert set(draws.ravel()) == {0, 1}
    assert draws.mean(1) == pytest.approx([0.1, 0.2, 0.7], abs=0.02)


@pytest.mark.parametrize(
    "layer",
    [
        lambda x, w: _parts.alpha_dropout(x, 0.3, (), _core.Stream(1)),
        lambda x, w: _parts.rrelu(x, 0.1, 0.3, True, _core.Stream(1))[0],
        lambda x, w: _parts.gumbel_softmax(x, w[0, 0], False, 1, _core.Stream(1)),
    ],
)
def test_derivatives_under_fixed_draws(layer):
    check_derivatives(layer, [X, W])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: nl.linear(x, x[0].T), ValueError, r"linear: a weight of shape \(3, 4\)"),
        (lambda x: nl.linear(x, x[0], x[0, 0]), ValueError, "linear: "),
        (lambda x: nl.bilinear(x, x, x), ValueError, "bilinear: a weight of shape"),
        (lambda x: nl.embedding([-1], x[0]), IndexError, "among the 4 rows, but one is -1"),
        (lambda x: nl.embedding([0.5], x[0]), TypeError, "indices must be integers"),
        (lambda x: nl.embedding([0], x[0], padding_index=4), IndexError, "padding_index 4"),
        (lambda x: nl.group_norm(x, 3), ValueError, "4 channels do not make 3 equal groups"),
        (lambda x: nl.instance_norm(x, x[0, 0]), ValueError, "does not suit 4 channels"),
        (lambda x: nl.layer_norm(x, eps=np.nan), ValueError, "layer_norm: eps is nan"),
        (lambda x: nl.batch_norm(x), ValueError, "needs a running mean and variance"),
        (lambda x: nl.local_response_norm(x, 0), ValueError, "size is 0"),
        (lambda x: nl.normalize(x, guard="product"), ValueError, "no guard 'product'"),
        (lambda x: nl.cosine_similarity(x, x, eps=-1), ValueError, "eps is -1"),
        (lambda x: nl.pairwise_distance(x, x, 3), nl.AxisError, "pairwise_distance: axis 3"),
        (lambda x: nl.masked_softmax(x, [1, 0, 1]), TypeError, "bools or floats, not int64"),
        (lambda x: nl.last_steps(x, [1, 2, 0, 1]), ValueError, "from 1 to 2, but one is 0"),
        (lambda x: nl.mask_sequences(x, [1, 2]), ValueError, "do not suit 4 sequences"),
        (lambda x: nl.glu(x), ValueError, "cannot be halved"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(nl.tensor(X))
