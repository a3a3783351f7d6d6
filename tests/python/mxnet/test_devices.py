"""MXNet's contexts on real devices."""

import ndloom.mxnet as mx
import numpy as np
import pytest
from ndloom.mxnet import autograd, nd

pytestmark = pytest.mark.gpu

needs_two = pytest.mark.skipif(mx.context.num_gpus() < 2, reason="this needs two GPUs")


def test_a_scope_or_an_argument_chooses_the_device():
    assert nd.zeros((100, 200)).context == mx.cpu(0)
    with mx.Context(mx.gpu(0)):
        scoped = nd.ones((100, 200))
        assert mx.current_context() == mx.gpu(0)
        assert nd.ones(1, mx.cpu()).context == mx.cpu()
    assert repr(scoped.context) == "gpu(0)"
    assert nd.zeros((100, 200), mx.Context(mx.gpu(0))).context == mx.gpu(0)
    assert mx.test_utils.list_gpus() == range(mx.context.num_gpus())


def test_printing_names_the_device():
    assert str(nd.arange(3, ctx=mx.gpu()) + 1) == "\n[1. 2. 3.]\n<NDArray 3 @gpu(0)>"


def test_the_cpu_and_a_gpu_mix_only_after_a_copy():
    here, there = nd.ones((100, 200)), nd.full((100, 200), 2, mx.gpu(0))
    with pytest.raises(mx.MXNetError, match=r"broadcast_add.* cpu\(0\) and gpu\(0\)"):
        here + there
    landed = nd.zeros((100, 200))
    assert there.copyto(landed) is landed
    assert (here + landed).sum().asscalar() == 60_000


@needs_two
def test_two_gpus_mix_only_after_a_copy():
    first, second = nd.ones(3, mx.gpu(0)), nd.zeros(3, mx.gpu(1))
    with pytest.raises(mx.MXNetError, match=r"broadcast_add.* gpu\(0\) and gpu\(1\)"):
        first + second
    assert (first * 2).copyto(second) is second
    assert str(second + first.copyto(mx.gpu(1))) == "\n[3. 3. 3.]\n<NDArray 3 @gpu(1)>"


@pytest.mark.parametrize(
    "mix",
    [nd.dot, nd.maximum, nd.take, nd.elemwise_mul, nd.stack, lambda a, b: nd.exp(a, out=b)],
)
def test_operators_refuse_two_devices(mix):
    with pytest.raises(mx.MXNetError, match=r"cpu\(0\).*gpu\(0\)|gpu\(0\).*cpu\(0\)"):
        mix(nd.ones(2), nd.ones(2, mx.gpu()))


def test_moving():
    there = nd.arange(3, ctx=mx.cpu(1)).as_in_context(mx.gpu())
    assert there.as_in_context(mx.gpu()) is there
    assert there.copyto(mx.gpu()) is not there
    assert [there.copyto(mx.cpu(i)).context for i in (0, 2)] == [mx.cpu(0), mx.cpu(2)]
    assert nd.array(there).context == mx.cpu()
    there[1:] = nd.array([7, 8])
    there[0] = np.float32(6)
    assert there[nd.array([2, 0], mx.gpu())].asnumpy().tolist() == [8, 6]


def test_a_missing_gpu_is_named():
    count = mx.context.num_gpus()
    with pytest.raises(mx.MXNetError, match=rf"there is no gpu\({count}\)"):
        nd.ones(1).as_in_context(mx.gpu(count))


def test_a_gradient_crosses_back():
    x = nd.array([1, 2, 3])
    x.attach_grad()
    with autograd.record():
        y = x.as_in_context(mx.gpu()).square()
    y.backward()
    assert (x.grad.context, x.grad.asnumpy().tolist()) == (mx.cpu(), [2, 4, 6])


def test_a_device_seeded_alone_leaves_the_others_alone():
    mx.random.seed(1)
    expected = nd.random.uniform(shape=4).asnumpy()
    mx.random.seed(1)
    mx.random.seed(1, mx.gpu())
    np.testing.assert_array_equal(nd.random.uniform(shape=4, ctx=mx.gpu()).asnumpy(), expected)
    np.testing.assert_array_equal(nd.random.uniform(shape=4).asnumpy(), expected)
    mx.random.seed(0)


def training_step(ctx):
    numbers = np.random.default_rng(0)
    data, weight = (nd.array(numbers.normal(size=(2, 4)), ctx) for _ in range(2))
    weight.attach_grad()
    with autograd.record():
        loss = nd.FullyConnected(data, weight, num_hidden=2, no_bias=True).square()
    loss.backward()
    return nd.sgd_update(weight, weight.grad, lr=0.1, out=weight)


def test_a_training_step_matches_the_cpu():
    there = training_step(mx.gpu())
    assert there.context == mx.gpu()
    np.testing.assert_allclose(there.asnumpy(), training_step(mx.cpu()).asnumpy(), rtol=1e-5)
