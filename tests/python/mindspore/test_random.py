"""Samplers and initializers, against the distributions that they promise."""

import math

import ndloom.mindspore as ms
import numpy as np
import pytest
from ndloom.mindspore import Tensor, ops
from ndloom.mindspore.common import initializer as init
from scipy import stats

COUNT = 6000
# Fans of 20 * 5 in and 60 * 5 out.
WEIGHTS = (60, 20, 5)


def between(bound):
    return stats.uniform(-bound, 2 * bound)


def made(recipe):
    return lambda: init.initializer(recipe, WEIGHTS)


CONTINUOUS = {
    "rand": (lambda: ops.rand(COUNT), stats.uniform()),
    "randn": (lambda: ops.randn(COUNT, dtype=ms.float64), stats.norm()),
    "normal": (lambda: ops.normal((COUNT,), Tensor(3.0), 2), stats.norm(3, 2)),
    "uniform": (lambda: ops.uniform((COUNT,), Tensor(-2.0), Tensor(2.0)), between(2)),
    "laplace": (lambda: ops.laplace((COUNT,), 1.0, 2.0), stats.laplace(1, 2)),
    "gamma": (lambda: ops.Gamma(1)((COUNT,), Tensor(3.0), Tensor(2.0)), stats.gamma(3, scale=2)),
    "random_gamma": (lambda: ops.random_gamma((COUNT,), Tensor([0.5])), stats.gamma(0.5)),
    "uniform_": (lambda: ops.zeros(COUNT).uniform_(-3, 3), between(3)),
    "normal_": (lambda: ops.zeros(COUNT).normal_(1, 3), stats.norm(1, 3)),
    "Uniform": (made("uniform"), between(0.07)),
    "Normal": (made(init.Normal(2, 1)), stats.norm(1, 2)),
    "TruncatedNormal": (made(init.TruncatedNormal(3, 1, -1, 2)), stats.truncnorm(-1, 2, 1, 3)),
    "XavierNormal": (made(init.XavierNormal(2)), stats.norm(0, 2 * math.sqrt(2 / 400))),
    "XavierUniform": (made("xavier_uniform"), between(math.sqrt(6 / 400))),
    "HeNormal": (made(init.HeNormal(1, "fan_out")), stats.norm(0, math.sqrt(1 / 300))),
    "HeUniform": (made(init.HeUniform(nonlinearity="relu")), between(math.sqrt(6 / 100))),
    "VarianceScaling": (made(init.VarianceScaling()), stats.truncnorm(-2, 2, 0, 0.1 / 0.8796)),
    "scaled uniform": (made(init.VarianceScaling(2, "fan_avg", "uniform")), between(0.03**0.5)),
    "scaled normal": (
        made(init.VarianceScaling(3, "fan_out", "untruncated_normal")),
        stats.norm(0, 0.1),
    ),
}
DISCRETE = {
    "randint": (lambda: ops.randint(1, 3, (COUNT,)), [0, 0.5, 0.5]),
    "UniformInt": (lambda: ops.UniformInt()((COUNT,), Tensor(0), Tensor(4)), [0.25] * 4),
    "bernoulli": (lambda: ops.bernoulli(ops.zeros(COUNT), 0.2), [0.8, 0.2]),
    "multinomial": (lambda: ops.multinomial(Tensor([1.0, 0, 3]), COUNT), [0.25, 0, 0.75]),
    "categorical": (lambda: ops.random_categorical(ops.log(Tensor([[1.0, 4]])), COUNT), [0.2, 0.8]),
    "gumbel": (
        lambda: ops.gumbel_softmax(ops.log(Tensor([[1.0, 4]] * COUNT)), 2.0, True)[:, 1],
        [0.2, 0.8],
    ),
    "poisson": (lambda: ops.random_poisson((COUNT,), Tensor(0.5)), stats.poisson(0.5).pmf([0, 1])),
    "dropout": (lambda: ops.dropout(ops.ones(COUNT), 0.75), [0.75, 0, 0, 0, 0.25]),
    "Dropout": (lambda: ops.Dropout(0.25)(ops.ones(COUNT))[0], [0.75, 0, 0, 0, 0.25]),
}


@pytest.mark.parametrize("name", CONTINUOUS)
def test_samples_follow_their_distribution(name):
    draw, distribution = CONTINUOUS[name]
    assert stats.kstest(draw().asnumpy().ravel(), distribution.cdf).pvalue > 1e-3


@pytest.mark.parametrize("name", DISCRETE)
def test_outcomes_have_their_probabilities(name):
    draw, probabilities = DISCRETE[name]
    shares = np.bincount(draw().asnumpy().ravel().astype(int)) / COUNT
    np.testing.assert_allclose(shares[: len(probabilities)], probabilities, atol=0.025)


@pytest.mark.parametrize(
    ("drop", "rank"), [(ops.dropout1d, 1), (ops.dropout2d, 2), (ops.dropout3d, 3)]
)
def test_channels_drop_out_whole(drop, rank):
    channels = drop(ops.ones((4, 8, *[2] * rank))).reshape(32, -1).tolist()
    assert {frozenset(channel) for channel in channels} == {frozenset([0]), frozenset([2])}


def test_permutations_keep_every_element():
    for order in (ops.randperm(20), ops.randperm(20, 3, 1), ops.shuffle(ops.arange(20))):
        assert order.tolist() != sorted(order.tolist()) == list(range(20))


@pytest.mark.parametrize("shape", [(3, 5), (6, 2, 2)])
def test_orthogonal_weights_keep_lengths(shape):
    matrix = init.initializer(init.Orthogonal(2), shape, ms.float64).reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svd(matrix.asnumpy(), compute_uv=False), 2)


def test_sparse_weights_have_their_share_of_zeros_in_each_column():
    assert (init.initializer(init.Sparse(0.3), (10, 4)) == 0).sum(0).tolist() == [3] * 4


def test_set_seed_restarts_every_stream():
    def draws():
        ms.set_seed(5)
        return [ops.rand(2, seed=seed).tolist() for seed in (None, None, 0, 7, 7)]

    first = draws()
    assert first == draws()
    assert len({tuple(pair) for pair in first}) == 5


def test_a_seeded_operator_has_a_stream_of_its_own():
    one, other = ops.UniformReal(seed=3), ops.UniformReal(seed=3)
    first = one((2,)).tolist()
    assert one((2,)).tolist() != first == other((2,)).tolist()
    assert ops.UniformReal(seed=3, seed2=1)((2,)).tolist() != first
