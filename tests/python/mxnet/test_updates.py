"""The optimizers' steps, beyond the recorded cases."""

import ndloom.mxnet as mx
import numpy as np
import pytest
from ndloom.mxnet import autograd, nd


def test_adam_in_float16_computes_in_float32():
    weight, grad, mean, var = nd.array([[1, 1], [0, 1e-3], [0, 0], [0, 0]], dtype="float16")
    stepped = nd.adam_update(weight, grad, mean, var, lr=0.125, beta1=0, beta2=0.99)
    assert stepped.asnumpy().tolist() == pytest.approx([1, 1 - 0.125 / 0.1], abs=1e-3)


@pytest.mark.parametrize("value", [np.nan, np.inf, -0.5, 0, 1, 1.5])
@pytest.mark.parametrize("setting", ["lr", "beta1", "beta2", "epsilon", "wd", "rescale_grad"])
def test_any_setting_enters_the_formula(setting, value):
    settings = {"lr": 0.1, "beta1": 0.5, "beta2": 0.5, "epsilon": 0.1, "wd": 0.1, "rescale_grad": 2}
    lr, beta1, beta2, epsilon, wd, scale = np.float64([*{**settings, setting: value}.values()])
    with np.errstate(all="ignore"):
        slope = 2 * scale + wd
        mean, var = 3 * beta1 + (1 - beta1) * slope, 9 * beta2 + (1 - beta2) * slope**2
        expected = 1 - lr * mean / (np.sqrt(var) + epsilon)
    found = nd.adam_update(*nd.array([[1], [2], [3], [9]]), **{**settings, setting: value})
    np.testing.assert_allclose(found.asnumpy(), [expected], rtol=1e-5)


@pytest.mark.parametrize(("t", "beta2"), [(2.0, 0.5), (2.5, 0.5), (2, 1.5)])
def test_a_count_may_be_a_float_and_a_decay_above_one(t, beta2):
    found = nd.lamb_update_phase1(*nd.array([[1], [2], [0], [0]]), 0.5, beta2, 0, t)
    expected = 1 / (1 - 0.5**t) / np.sqrt(4 * (1 - beta2) / (1 - beta2**t))
    assert found.asscalar() == pytest.approx(expected)


def test_two_states_may_be_one_array():
    state = nd.zeros(1)
    nd.adam_update(nd.ones(1), nd.array([2]), state, state, 0.1, 0.5, 0.5)
    assert state.asscalar() == 2.5


def test_a_step_is_not_recorded():
    weight, velocity = nd.ones(2), nd.zeros(2)
    weight.attach_grad()
    with autograd.record():
        total = weight + nd.sgd_mom_update(weight, weight, velocity, lr=0.5)
    total.backward()
    assert (weight.grad.asnumpy().tolist(), velocity.asnumpy().tolist()) == ([1, 1], [-0.5, -0.5])


def test_a_misshapen_array_stops_the_steps_of_all_weights():
    first = [nd.ones(2) for _ in range(3)]
    second = [nd.ones(2), nd.ones(3), nd.ones(2)]
    with pytest.raises(mx.MXNetError, match=r"shape \(2,\), not \(3,\)"):
        nd.multi_sgd_mom_update(*first, *second, lrs=(1, 1), wds=(0, 0), num_weights=2)
    assert first[2].asnumpy().tolist() == [1, 1]
