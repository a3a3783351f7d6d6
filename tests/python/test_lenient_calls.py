"""Unusual calls that programs may rely on, and MindSpore's gradients exactly at a margin."""

import ndloom.mindspore as ms
import numpy as np
import pytest
from ndloom import torch
from ndloom.mindspore import ops
from ndloom.mxnet import MXNetError, nd
from numpy.testing import assert_allclose, assert_array_equal

F = torch.nn.functional
STEPS = {
    "sgd_update": (0, {}),
    "signsgd_update": (0, {}),
    "sgd_mom_update": (1, {"momentum": 0.9}),
    "nag_mom_update": (1, {"momentum": 0.9}),
    "signum_update": (1, {"momentum": 0.9, "wd_lh": 0.1}),
    "rmsprop_update": (1, {}),
    "adam_update": (2, {}),
    "ftrl_update": (2, {}),
    "ftml_update": (3, {"t": 2}),
}


def floats(*values):
    return ms.Tensor(np.array(values, "float32"))


@pytest.mark.parametrize("name", STEPS)
def test_each_element_may_have_its_own_rate(name):
    count, settings = STEPS[name]

    def step(lr, wd=0.25):
        states = [nd.array([0.5, 0.25]) for _ in range(count)]
        new = getattr(nd, name)(nd.array([1, -2]), nd.array([3, 4]), *states, lr, wd=wd, **settings)
        return np.stack([each.asnumpy() for each in (new, *states)])

    slow, fast = step(0.1), step(0.5)
    assert_allclose(step(nd.array([0.1, 0.5])), np.where([True, False], slow, fast), rtol=1e-5)
    assert_allclose(step(nd.array([0.1]), nd.array([0.25])), slow, rtol=1e-5)
    with pytest.raises(MXNetError, match=r"rate of shape \(3,\)"):
        step(nd.ones(3))


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("setting", ["lr", "wd", "rescale_grad"])
def test_a_setting_of_nan_gives_nan(name, setting):
    count, settings = STEPS[name]
    arrays = [nd.ones(1) for _ in range(2 + count)]
    new = getattr(nd, name)(*arrays, **{"lr": 0.1, **settings, setting: np.nan})
    assert np.isnan(new.asscalar())


def test_mindspore_clips_to_any_norm():
    assert_allclose(ops.clip_by_norm(floats(3, 4), -1).asnumpy(), [-0.6, -0.8], rtol=1e-5)
    for clip in (ops.clip_by_norm, ops.clip_by_global_norm):
        assert np.isnan(clip(floats(3, 4), np.nan).asnumpy()).all()


def test_integer_weights_take_a_step():
    weight, grad, mom = (nd.array(each, dtype="int32") for each in ([10, 20], [1, 2], [4, 4]))
    assert nd.sgd_update(weight, grad, 2).asnumpy().tolist() == [8, 16]
    new = nd.sgd_mom_update(weight, grad, mom, 1, momentum=1)
    assert (new.dtype, new.asnumpy().tolist()) == (np.int32, [13, 22])
    assert mom.asnumpy().tolist() == [3, 2]


def test_an_array_of_one_element_stands_for_a_setting():
    out = nd.zeros((1, 2))
    nd.L2Normalization(nd.array([[3, 4]]), eps=nd.array([75]), out=out)
    assert_allclose(out.asnumpy(), [[0.3, 0.4]], rtol=1e-6)
    assert nd.one_hot(nd.array([1]), nd.array([2])).asnumpy().tolist() == [[0, 1]]


def test_broadcast_arithmetic_takes_lists_and_numbers():
    assert nd.broadcast_add(nd.array([1, 2]), [1, 2]).asnumpy().tolist() == [2, 4]
    assert nd.broadcast_mul(nd.zeros((0,)), 2).shape == (0,)
    with pytest.raises(AssertionError, match="expected an NDArray"):
        nd.broadcast_add(nd.array([1, 2]), object())


@pytest.mark.parametrize("shape", [(3, 4), (-1, 4)])
def test_positions_out_of_range_unravel_as_in_mxnet(shape):
    found = nd.unravel_index(nd.array([-1, -5, -7, 13, -13]), shape)
    assert_array_equal(found.asnumpy(), [[0, -1, -1, 3, -3], [-1, -1, -3, 1, -1]])


@pytest.mark.parametrize(
    ("loss", "x", "slopes"),
    [
        (
            lambda x: ops.hinge_embedding_loss(x, floats(-1, -1, 1), 1.0, "sum"),
            [1, 0, 0],
            [-0.5, -1, 1],
        ),
        (lambda x: ops.cosine_embedding_loss(x, floats([0, 1]), floats(-1)), [[1, 0]], [[0, 0.5]]),
        (lambda x: ops.margin_ranking_loss(x, floats(0), floats(1), 1.0), [1], [-1]),
        (
            lambda x: ops.triplet_margin_loss(floats([0, 0]), x, floats([2, 0]), eps=0),
            [[1, 0]],
            [[0, 0]],
        ),
    ],
)
def test_the_gradient_at_the_margin(loss, x, slopes):
    assert_allclose(ms.grad(loss)(floats(*x)).asnumpy(), slopes)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x: ops.huber_loss(x, x * 0, delta=0), 0),
        (lambda x: ops.mse_loss(1, x), 6.5),
        (lambda x: ops.l1_loss([1, 1], x), 2.5),
        (lambda x: ops.soft_margin_loss(x, 1), np.log1p(np.exp([-3, -4])).mean()),
        (lambda x: ops.margin_ranking_loss(x, 5, 1), 1.5),
        (lambda x: ops.hinge_embedding_loss(x, 1), 3.5),
        (lambda x: ops.cosine_embedding_loss(x, -x, 1), 2),
        (lambda x: ops.gaussian_nll_loss(x, 0, 1), 6.25),
        (lambda x: ops.cosine_similarity(x, x, 0, eps=-1), 1),
        (lambda x: ops.nanmedian(x, keepdims=1)[0], [3]),
        (lambda x: x.matmul([1, 2]), 11),
    ],
)
def test_mindspore_takes_plain_values(call, expected):
    result = call(floats(3, 4))
    assert isinstance(result, ms.Tensor)
    assert result.dtype is ms.float32
    assert_allclose(result.asnumpy(), expected, rtol=1e-6)


MOVING = {"moving_mean": nd.zeros(1), "moving_var": nd.ones(1)}


def mx_norm(operator, x, count, **settings):
    return operator(nd.array(x), *[nd.ones(1), nd.zeros(1)] * count, **settings).asnumpy()


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x: nd.L2Normalization(nd.array(x), eps=-9).asnumpy(), [0.75, 1]),
        (lambda x: mx_norm(nd.GroupNorm, x, 1, eps=-0.1875), [-2, 2]),
        (lambda x: mx_norm(nd.BatchNorm, x, 1, **MOVING, eps=-0.75), [6, 8]),
        (lambda x: mx_norm(nd.LRN, x, 0, alpha=-1, beta=1, knorm=20, nsize=1), [3 / 11, 1]),
        (lambda x: mx_norm(nd.LRN, x, 0, alpha=1, beta=1, knorm=-8, nsize=1), [3, 0.5]),
        (lambda x: F.batch_norm(torch.tensor(x), torch.zeros(1), torch.ones(1), eps=-0.75), [6, 8]),
        (lambda x: ops.clip_by_norm(ms.Tensor(x), -10).asnumpy(), [-6, -8]),
    ],
)
def test_negative_settings_of_norms(call, expected):
    assert_allclose(np.ravel(call([[[3.0, 4.0]]])), expected, rtol=1e-6)


def test_squared_errors_of_integers_stay_exact():
    assert ops.mse_loss(ms.Tensor([4097]), ms.Tensor([0]), "sum").item() == 4097**2


def test_the_values_to_find_in_each_row_may_have_any_shape():
    rows = floats([1, 3, 5], [2, 4, 6])
    assert ops.searchsorted(rows, floats(2, 5)).tolist() == [1, 2]
    assert ops.searchsorted(rows, floats([[2, 6]], [[5, 0]])).tolist() == [[[1, 3]], [[2, 0]]]


def test_a_seed_keeps_its_gumbel_draws():
    shares = [0.735008, 0.256485, 0.008507]
    ms.set_seed(1)
    assert_allclose(ops.gumbel_softmax(floats(1, 2, 0), 0.5).asnumpy(), shares, atol=2e-6)
    ms.set_seed(1)
    chosen = ops.gumbel_softmax(floats(1, 2, 0), 0.5, hard=True)
    assert_array_equal(chosen.asnumpy(), np.eye(3)[np.argmax(shares)])


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x: torch.squeeze(x, None), [3, 4]),
        (lambda x: torch.kthvalue(x, 2, keepdim=1).values, [[4]]),
        (lambda x: torch.nanmedian(x, 1, keepdim=0).values, [3]),
        (lambda x: torch.cdist(x, x * 0, p=torch.tensor([2.0])), [[5]]),
        (lambda x: torch.trapezoid(x, dx=torch.tensor([2.0])), [7]),
        (lambda x: torch.cosine_similarity(x, x, eps=-1), [1]),
        (lambda x: F.normalize(x, eps=-1), [[0.6, 0.8]]),
        (lambda x: F.huber_loss(x, x * 0, weight=0.5), 1.5),
    ],
)
def test_torch_takes_plain_values(call, expected):
    result = call(torch.tensor([[3.0, 4.0]]))
    assert result.shape == np.shape(expected)
    assert_allclose(result.numpy(), expected, rtol=1e-6)
