"""The optimizers' steps, beyond the recorded cases."""

import ndloom.mxnet as mx
import pytest
from ndloom.mxnet import autograd, nd


def test_adam_in_float16_computes_in_float32():
    weight, grad, mean, var = nd.array([[1, 1], [0, 1e-3], [0, 0], [0, 0]], dtype="float16")
    stepped = nd.adam_update(weight, grad, mean, var, lr=0.125, beta1=0, beta2=0.99)
    assert stepped.asnumpy().tolist() == pytest.approx([1, 1 - 0.125 / 0.1], abs=1e-3)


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
