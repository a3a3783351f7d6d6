"""The kernels of the norms, softmax and cross-entropy, on every layout, against float64 NumPy."""

import itertools

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from scipy import special
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy

# Runs that are short and long, and more rows and columns than one tile holds.
SHAPES = [(3, 4), (2, 6, 5), (150, 4, 3), (3, 2, 7, 9), (2, 530, 2), (2, 2, 2100), (5, 1, 4, 3)]


def scattered(values, dtype, generator, device="cpu"):
    """A leaf with these values, whose axes lie in any order, perhaps reversed or with gaps."""
    order = generator.permutation(values.ndim) if generator.random() < 0.6 else range(values.ndim)
    order = [int(axis) for axis in order]
    step = int(generator.choice([1, 1, 1, 2, -1]))
    stored = np.repeat(values.transpose(order), abs(step), -1)[..., :: np.sign(step)]
    view = nl.tensor(stored.copy(), dtype).to(device)[..., ::step]
    leaf = nl.permute_dims(view, np.argsort(order).tolist()).detach()
    leaf.requires_grad = True
    return leaf


def exactly(x):
    return to_numpy(x).astype(float)


def summed_to(shape, terms):
    padded = (1,) * (terms.ndim - len(shape)) + shape
    return terms.sum(tuple(i for i, n in enumerate(padded) if n == 1)).reshape(shape)


def norm_and_gradients(x, weight, bias, g, grouped, axes, centres=True):
    """The moments are over `axes` of the shape `grouped`."""

    def mean(values):
        means = values.reshape(grouped).mean(axes, keepdims=True)
        return np.broadcast_to(means, grouped).reshape(x.shape)

    centred = x - mean(x) * centres
    centred -= mean(centred) * centres  # The first mean was rounded.
    deviation = np.sqrt(mean(centred**2) + 0.01)
    z, terms = centred / deviation, g * weight
    slopes = (terms - mean(terms) * centres - z * mean(terms * z)) / deviation
    return z * weight + bias, slopes, summed_to(weight.shape, g * z), summed_to(weight.shape, g)


def norms_of(shape):
    """Each norm's call, its parameters' broadcast shape, and how to find its moments."""
    rank, of_channels = len(shape), (shape[1], *[1] * (len(shape) - 2))
    groups, last_two = 2 - shape[1] % 2, (rank - 2, rank - 1)
    return {
        "layer": (lambda x, w, b: nl.layer_norm(x, -1, w, b, 0.01), shape[-1:], shape, -1),
        "layer over two": (
            lambda x, w, b: nl.layer_norm(x, last_two, w, b, 0.01),
            *(shape[-2:], shape, last_two),
        ),
        "layer by channel": (
            lambda x, w, b: nl.layer_norm(x, last_two, w, b, 0.01),
            *(of_channels, shape, last_two),
        ),
        "rms": (
            lambda x, w, b: nl.rms_norm(x, -1, w, 0.01) + (0 if b is None else b),
            *(shape[-1:], shape, -1, False),
        ),
        "group": (
            lambda x, w, b: nl.group_norm(x, groups, w, b, 0.01),
            *(of_channels, (shape[0], groups, -1), -1),
        ),
        "instance": (
            lambda x, w, b: nl.instance_norm(x, w, b, 0.01),
            *(of_channels, (*shape[:2], -1), -1),
        ),
        "batch": (
            lambda x, w, b: nl.batch_norm(x, None, None, w, b, training=True, eps=0.01),
            *(of_channels, shape, (0, *range(2, rank))),
        ),
    }


NORMS = list(norms_of((2, 2)))


def check_norm(name, shape, dtype, generator, device="cpu", create_graph=False):
    call, of_parameters, grouped, *settings = norms_of(shape)[name]
    x = scattered(generator.normal(generator.choice([0, 30]), 2, shape), dtype, generator, device)
    weight, bias = (
        scattered(generator.normal(size=of_parameters), dtype, generator, device)
        if generator.random() < 0.75
        else None
        for _ in range(2)
    )
    g = scattered(generator.normal(size=shape), dtype, generator, device).detach()
    expected = norm_and_gradients(
        exactly(x),
        np.ones(of_parameters) if weight is None else exactly(weight),
        0 if bias is None else exactly(bias),
        exactly(g),
        np.empty(shape).reshape(grouped).shape,
        *settings,
    )
    result = call(x, weight, bias)
    given = [i for i, each in enumerate((x, weight, bias)) if each is not None]
    leaves = [(x, weight, bias)[i] for i in given]
    found = [result, *nl.gradients(result, leaves, [g], create_graph=create_graph)]
    for ours, theirs in zip(found, [expected[0], *(expected[i + 1] for i in given)], strict=True):
        assert ours.dtype == dtype
        scale = max(abs(theirs).max(), 10, (x.size / ours.size) ** 0.5)
        ulps = 32 if ours.dtype.itemsize > 2 else 1
        assert_close(ours, theirs, ulps, scale, f"{shape} {x.strides} {dtype}")


@pytest.mark.parametrize("name", NORMS)
def test_norms_and_their_gradients(name, kernels):
    sample_on_opencl(kernels, name == "batch")
    generator = np.random.default_rng(1)
    cases = list(itertools.product(SHAPES, ["float32", "float32", "float64"]))
    for shape, dtype in cases if kernels == "cpu" else cases[3:4]:
        check_norm(name, shape, dtype, generator, kernels)


@pytest.mark.parametrize("name", NORMS)
def test_norms_in_half_types_and_with_recorded_gradients(name):
    generator = np.random.default_rng(2)
    for shape, dtype in itertools.product(SHAPES[:4], FLOATS):
        check_norm(name, shape, dtype, generator, create_graph=dtype in FLOATS[2:])


@pytest.mark.parametrize("name", NORMS)
def test_second_derivatives_of_norms_with_channels_last(name):
    call, of_parameters, *_ = norms_of((2, 4, 3))[name]
    generator = np.random.default_rng(3)
    arrays = [generator.normal(size=shape) for shape in ((2, 3, 4), of_parameters, of_parameters)]
    check_derivatives(lambda x, w, b: call(x.mT, w, b) ** 2, arrays, order=2)


@pytest.mark.parametrize("name", ["group", "instance", "batch"])
def test_channels_stay_last(name):
    x = nl.moveaxis(nl.ones((2, 3, 5, 4)), -1, 1)
    assert norms_of(x.shape)[name][0](x, None, None).strides == x.strides


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize(("dtype", "far"), [("float32", 2.0**100), ("float64", 2.0**900)])
def test_each_channel_keeps_its_own_range(dtype, far, channels_last):
    pattern = np.tile([1.0, -1, 2, 0, 3], 60)
    outliers = np.where(np.arange(300) % 75, pattern, 1e4)  # These mislead a guess at the mean.
    plain = np.stack([pattern, pattern, pattern, pattern, outliers, pattern])
    values = plain * [[1], [far], [1 / far], [1], [1], [np.nan]] + [
        [0],
        [0],
        [0],
        [2**22],
        [0],
        [0],
    ]
    x = nl.tensor(values.T.copy(), dtype) if channels_last else nl.tensor(values, dtype).T
    mean, variance = nl.zeros(6, dtype), nl.zeros(6, dtype)
    result = nl.batch_norm(x, mean, variance, training=True, momentum=1, correction=0, eps=0)
    expected = (plain.T - plain.mean(1)) / plain.std(1)
    assert_close(result, expected * [1, 1, 1, 1, 1, np.nan], 8, scale=1)
    assert_close(mean, values.mean(1))
    assert_close(variance[3:5], plain[3:5].var(1))


def test_long_sums_keep_their_digits():
    values = np.random.default_rng(4).uniform(0, 1, (1 << 20, 2)).astype("float32")
    expected = (values - values.mean(0, float)) / values.std(0, float)
    assert_close(nl.batch_norm(nl.tensor(values), training=True, eps=0), expected, scale=1)
    row = nl.tensor(values[:, 0].copy())
    assert_close(nl.layer_norm(row, eps=0), expected[:, 0], scale=1)
    assert_close(nl.softmax(row), special.softmax(exactly(row)))


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax_and_its_gradient(name, kernels):
    sample_on_opencl(kernels, name == "softmax")
    generator = np.random.default_rng(5)
    cases = list(itertools.product(SHAPES, [-1, 1, (-2, -1)], FLOATS))
    for shape, axis, dtype in cases if kernels == "cpu" else cases[2:3]:
        x, g = (scattered(generator.normal(0, 2, shape), dtype, generator, kernels) for _ in "xg")
        shares, seeds = special.softmax(exactly(x), axis), exactly(g)
        if name == "softmax":
            slopes = shares * (seeds - (seeds * shares).sum(axis, keepdims=True))
        else:
            slopes = seeds - shares * seeds.sum(axis, keepdims=True)
        result = getattr(nl, name)(x, axis)
        ulps = 16 if x.dtype.itemsize > 2 else 1
        assert result.dtype == dtype
        assert_close(result, getattr(special, name)(exactly(x), axis), ulps, scale=0.1)
        assert_close(nl.gradients(result, [x], [g])[0], slopes, ulps, max(abs(slopes).max(), 4))


@pytest.mark.parametrize("length", [3, 16, 37])
def test_softmax_of_values_that_are_not_finite(length, kernels):
    sample_on_opencl(kernels, False)
    for place in (0, length - 1):
        rows = np.full((5, length), -3e38)
        rows[:, place] = [3e38, -np.inf, np.inf, np.nan, -np.inf]
        rows[4] = -np.inf
        chosen = np.arange(length) == place
        expected = [chosen, ~chosen / (length - 1), *[np.full(length, np.nan)] * 3]
        assert_close(nl.softmax(nl.tensor(rows, "float32").to(kernels)), np.array(expected))


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_cross_entropy_and_its_gradient(reduction, kernels):
    sample_on_opencl(kernels, False)
    generator = np.random.default_rng(6)
    for shape, dtype, weighs in itertools.product(SHAPES, FLOATS[1:], [False, True]):
        x = scattered(generator.normal(0, 3, shape), dtype, generator, kernels)
        classes = generator.integers(0, shape[-1], shape[:-1])
        classes.flat[:2] = [0, ignored := int(generator.choice([1, -100]))]
        weight = nl.tensor(generator.uniform(1, 2, shape[-1]), dtype).to(kernels)
        hot = (np.arange(shape[-1]) == classes[..., None]) & (classes != ignored)[..., None]
        shares = hot * (exactly(weight) if weighs else 1.0)
        shares /= shares.sum() if reduction == "mean" else 1
        losses = -(shares * special.log_softmax(exactly(x), -1)).sum(-1)
        slopes = special.softmax(exactly(x), -1) * shares.sum(-1, keepdims=True) - shares
        result = nl.cross_entropy(
            x,
            nl.tensor(classes, "int32").to(kernels),
            weight=weight if weighs else None,
            ignore_index=ignored,
            reduction=reduction,
        )
        ulps = 16 if x.dtype.itemsize > 2 else 1
        assert_close(result, losses if reduction == "none" else losses.sum(), ulps, scale=1)
        assert_close(nl.gradients(result.sum(), [x])[0], slopes, ulps, scale=shares.max())


ROW_CALLS = {
    "softmax": nl.softmax,
    "log_softmax": nl.log_softmax,
    "cross_entropy": lambda x: nl.cross_entropy(
        x, nl.arange(len(x)) % 3, ignore_index=1, reduction="none"
    ),
    "layer_norm": lambda x: nl.layer_norm(x, -1, x[0] * 2, x[1] * 2),
}


@pytest.mark.parametrize("name", ROW_CALLS)
def test_third_derivatives(name):
    def slopes(x):
        return nl.gradients((ROW_CALLS[name](x) ** 2).sum(), [x], create_graph=True)[0]

    check_derivatives(slopes, [np.random.default_rng(7).normal(size=(3, 4))], order=2)


@pytest.mark.parametrize("name", ROW_CALLS)
def test_the_input_and_the_result_may_be_overwritten(name):
    def slopes(overwrites):
        leaf = nl.tensor([[1.0, 2, 4], [0, 3, 1]], requires_grad=True)
        x = leaf * 1
        result = ROW_CALLS[name](x)
        if not overwrites:
            return nl.gradients(((result * 3) ** 2).sum(), [leaf])[0]
        x += 1
        result *= 3
        return nl.gradients((result**2).sum(), [leaf])[0]

    assert_equal(slopes(True), to_numpy(slopes(False)))


BULK_CALLS = ROW_CALLS | {
    "rms_norm": nl.rms_norm,
    "batch_norm by columns": lambda x: nl.batch_norm(x, None, None, x[0], x[1], training=True),
    "batch_norm by runs": lambda x: nl.batch_norm(x.reshape(-1, 10, 300), training=True),
    "group_norm": lambda x: nl.group_norm(x.reshape(4, -1, 600).mT, 3, x[0], x[1]),
}


@pytest.mark.parametrize("name", BULK_CALLS)
def test_bits_do_not_depend_on_threads_or_the_engine(name):
    values = np.random.default_rng(8).normal(size=(300, 600))

    def bits(engine, threads):
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        x = nl.tensor(values, "float32", requires_grad=True)
        result = BULK_CALLS[name](x * 2)
        slopes = nl.gradients(result, [x], [nl.sin(result.detach())])[0]
        return to_numpy(result).tobytes(), to_numpy(slopes).tobytes()

    assert bits("sync", 1) == bits("fused", 1) == bits("fused", 3)


def test_empty_operands():
    for shape in [(0, 4, 3), (2, 4, 0)]:
        x = nl.tensor(np.zeros(shape), requires_grad=True)
        for call in (nl.softmax, nl.log_softmax, *(each[0] for each in norms_of(shape).values())):
            result = call(x) if call in ROW_CALLS.values() else call(x, None, None)
            assert result.shape == nl.gradients(result.sum(), [x])[0].shape == shape


@pytest.mark.parametrize("shape", [(5, 3, 2, 2), (5, 3, 9, 9), (1, 3, 2), (4, 3)])
def test_batch_norm_outside_training(shape):
    generator = np.random.default_rng(9)
    x, vectors = generator.normal(size=shape), generator.uniform(1, 2, (4, 3))
    mean, variance, weight, bias = vectors.reshape(4, 3, *[1] * (len(shape) - 2))
    expected = (x - mean) / np.sqrt(variance + 1e-5) * weight + bias
    assert_close(nl.batch_norm(nl.tensor(x), *nl.tensor(vectors)), expected, scale=4)
    if x.size < 100:
        check_derivatives(lambda x, vectors: nl.batch_norm(x, *vectors), [x, vectors])


def test_batch_norm_outside_training_finishes_the_tiles_of_a_product():
    nl.set_engine("fused")
    a, ones = nl.random.normal((300, 300)), nl.ones(300)
    nl.synchronize()
    result = nl.relu(nl.batch_norm(a @ a, ones, ones, ones, ones))
    assert "tile by tile" in nl.explain(result)
    assert_close(result, np.maximum((exactly(a @ a) - 1) / np.sqrt(1 + 1e-5) + 1, 0), scale=1)
