"""Where the dialect departs from MXNet on purpose, as its manual page lists."""

import ndloom.mxnet as mx
import numpy as np
import pytest
from ndloom.mxnet import autograd, nd


def values(array):
    return array.asnumpy().tolist()


def gradient(function, point):
    x = nd.array(point, dtype="float64")
    x.attach_grad()
    with autograd.record():
        y = function(x)
    y.backward()
    return x.grad.asnumpy()


def test_integers_never_pass_through_floats():
    assert values(nd.array([2**24 + 1], dtype="int32").floor()) == [2**24 + 1]
    large = nd.array([2**53 + 1], dtype="int64")
    assert values(large + (2**53 + 1)) == [2**54 + 2]
    assert values(large.mean()) == [2**53 + 1]
    assert values(nd.array([100, 100], dtype="int8").mean()) == [100]


def test_sums_stay_accurate():
    assert nd.full(2**20, 0.1).sum().asscalar() == np.float32(2**20 * np.float64(np.float32(0.1)))


def test_nan_is_found():
    assert values(nd.argmax(nd.array([[4, 9, 1], [np.nan, 0, 7]]), axis=1)) == [1, 0]
    assert np.isnan(nd.sign(nd.array([np.nan])).asscalar())


def test_a_float_out_of_an_integers_range_is_clamped():
    assert values(nd.array([-1.5, 300, np.nan]).astype("uint8")) == [0, 255, 0]


def test_a_fractional_step_is_kept_for_integers():
    assert values(nd.arange(0, 2, 0.5, dtype="int32")) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: nd.ones(2, dtype="int32") / 0,
        lambda: nd.ones(2, dtype="int32") ** -1,
        lambda: nd.reshape(nd.ones(6), (4,)),
        lambda: nd.reshape(nd.ones(6), (8,)),
        lambda: nd.ones(2, dtype="bool") * 2,
        lambda: nd.full(2, 300, dtype="uint8"),
        lambda: nd.exp(nd.ones(1), unknown=1),
        lambda: nd.zeros(2, stype="csr"),
        lambda: nd.ones(2).tostype("row_sparse"),
        lambda: nd.ones(2).attach_grad(stype="row_sparse"),
        lambda: nd.Embedding(nd.ones(1), nd.ones((2, 2)), 2, 2, sparse_grad=True),
    ],
)
def test_what_is_refused(call):
    with pytest.raises(mx.MXNetError):
        call()


def test_probabilities_are_normalised():
    assert set(values(nd.random.multinomial(nd.array([0.1, 0.1]), 100))) == {0, 1}


@pytest.mark.parametrize(
    ("function", "point"),
    [
        (lambda x: nd.LeakyReLU(x, act_type="selu"), [-2, -1, 1]),
        (nd.prod, [0, 2, 3]),
        (lambda x: nd.sort(x) * nd.arange(3, dtype="float64"), [3, 1, 2]),
    ],
)
def test_gradients_that_mxnet_gets_wrong(function, point):
    def total(at):
        return function(nd.array(at, dtype="float64")).sum().asscalar()

    steps = np.eye(len(point)) * 1e-6
    expected = [(total(point + step) - total(point - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(gradient(function, point), expected, atol=1e-7)


def test_the_norm_of_zeros_has_a_zero_gradient():
    assert gradient(nd.norm, [0, 0]).tolist() == [0, 0]


def test_softmax_output_can_take_the_incoming_gradient():
    label = nd.array([1], dtype="float64")
    found = gradient(lambda x: nd.SoftmaxOutput(x, label, out_grad=True) * 3, [[0, 0]])
    assert found.tolist() == [[1.5, -1.5]]


def test_nesterov_momentum_is_the_same_in_place():
    apart, in_place = nd.ones(2), nd.ones(2)
    weight, settings = nd.array([1, 2]), {"lr": 0.1, "momentum": 0.9, "wd": 0.5}
    expected = nd.nag_mom_update(weight, nd.ones(2), apart, **settings)
    nd.nag_mom_update(weight, nd.ones(2), in_place, out=weight, **settings)
    assert (values(weight), values(in_place)) == (values(expected), values(apart))


def test_batch_norm_updates_its_statistics_on_the_way_forward():
    mean, variance = nd.zeros(1), nd.ones(1)
    with autograd.train_mode():
        nd.BatchNorm(nd.array([[1], [7]]), nd.ones(1), nd.zeros(1), mean, variance, momentum=0.5)
    assert (values(mean), values(variance)) == ([2], [5])


@pytest.mark.parametrize("function", [lambda x: x > 0, lambda x: x.astype("int32")])
def test_comparisons_and_integers_leave_the_graph(function):
    with pytest.raises(mx.MXNetError, match="in no graph"):
        gradient(function, [1])


def test_second_derivatives_of_any_operator():
    def slope(x):
        return autograd.grad(x * x * x, [x], create_graph=True)[0]

    assert gradient(slope, [2]).tolist() == [12]


def test_results_stay_in_pinned_contexts():
    assert (nd.ones(1, mx.cpu_pinned(1)) + 1).context == mx.cpu_pinned(1)


def test_what_mxnet_refuses_and_has_one_meaning():
    row = nd.array([1, 2])
    assert values(row + np.ones(2, "float32")) == values(row + [1, 1]) == [2, 3]  # noqa: RUF005
    assert np.asarray(row).tolist() == [1, 2]
    assert values(nd.array(3) + 1) == 4
    assert (nd.zeros((0, 3)) + 1).shape == (0, 3)
    assert values(nd.pad(row, "edge", (1, 1))) == [1, 1, 2, 2]
    assert values(nd.cumsum(row, -1)) == [1, 3]
    assert nd.dot(row.astype("float16"), row.astype("float16")).asscalar() == 5
    widened = nd.amp_multicast(row, row.astype("float16"), num_outputs=2)
    assert [each.dtype for each in widened] == [np.float32] * 2
    assert nd.norm(row, out_dtype="float64").asscalar() == np.sqrt(5)


def test_a_write_into_a_constant_is_differentiated():
    def placed(x):
        buffer = nd.zeros(2, dtype="float64")
        buffer[1] = x * 3
        return buffer

    assert gradient(placed, [1]).tolist() == [3]
