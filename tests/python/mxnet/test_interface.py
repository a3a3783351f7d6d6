"""What recorded cases cannot show: messages, threads, other libraries and whole programs."""

import inspect
import threading

import ndloom as nl
import ndloom.mxnet as mx
import numpy as np
import pytest
from ndloom.mxnet import autograd, nd
from support import run_python


@pytest.mark.parametrize("module", [nd, nd.random, nd.linalg, nd.contrib, autograd, mx.test_utils])
def test_every_function_has_help(module):
    members = [getattr(module, name) for name in dir(module) if not name.startswith("_")]
    for function in filter(inspect.isroutine, members):
        assert function.__doc__, function
        assert inspect.signature(function) is not None


def test_a_signature_lists_out_and_name():
    assert list(inspect.signature(nd.exp).parameters) == ["data", "out", "name"]
    assert list(inspect.signature(nd.random_normal).parameters)[2:5] == ["shape", "ctx", "dtype"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x + x.T, r"broadcast_add: .*\(2, 3\).*\(3, 2\)"),
        (lambda x: x + x.astype("int32"), "float32 and int32"),
        (lambda x: nd.clip(x, 1), "clip: .*a_max"),
        (lambda x: x.sum(axis=2), r"sum: axis 2 .*\(2, 3\)"),
        (lambda x: nd.exp(x, out=x.T), r"exp: out is float32 \(3, 2\) on cpu\(0\)"),
        (lambda x: nd.topk(x, ret_typ="values"), "ret_typ must be one of .*'value'"),
        (lambda x: nd.zeros(1, ctx="gpu"), "ctx must be a Context"),
        (lambda x: nd.zeros(1, ctx=mx.cpu(-1)), "whole number"),
        (lambda x: x.backward(), r"autograd.record\(\)"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(mx.MXNetError, match=message):
        call(nd.ones((2, 3)))


def test_a_failed_call_writes_nothing():
    values, wrong = nd.zeros(1), nd.zeros(2)
    with pytest.raises(mx.MXNetError):
        nd.topk(nd.array([1, 5]), ret_typ="both", out=[values, wrong])
    assert values.asscalar() == 0


def test_a_program_without_a_gpu_falls_back():
    program = """
    import ndloom.mxnet as mx
    try:
        ctx = mx.nd.array([0], ctx=mx.gpu()).context
    except mx.base.MXNetError:
        ctx = mx.cpu()
    print(ctx, list(mx.test_utils.list_gpus()))
    """
    assert run_python(program, NDLOOM_GPU="none").strip() == "cpu(0) []"


def test_contexts_and_modes_belong_to_their_thread():
    seen = []

    def look():
        seen.extend([mx.current_context(), autograd.is_recording(), autograd.is_training()])

    with mx.cpu(1), autograd.record():
        thread = threading.Thread(target=look)
        thread.start()
        thread.join()
    assert seen == [mx.cpu(0), False, False]


def test_scopes_end_with_an_exception():
    with pytest.raises(mx.MXNetError), mx.cpu(1), autograd.record():
        nd.ones(2) + nd.ones(3)
    assert (mx.current_context(), autograd.is_recording()) == (mx.cpu(0), False)


@pytest.mark.parametrize("train_mode", [False, True])
def test_a_custom_backward_runs_unrecorded_in_the_mode_asked_for(train_mode):
    class Watched(autograd.Function):
        def forward(self, x):
            return x * 1

        def backward(self, gradient):
            self.modes = autograd.is_recording(), autograd.is_training()
            return gradient

    x, function = nd.ones(1), Watched()
    x.attach_grad()
    with autograd.record():
        function(x).backward(train_mode=train_mode)
    assert function.modes == (False, train_mode)


def test_memory_is_shared_with_numpy_and_the_native_api():
    source = np.zeros(3, "float32")
    shared = nd.from_dlpack(source)
    nl.asarray(shared)[0] = 1
    np.from_dlpack(shared)[1] = 2
    shared[2] = 3
    assert source.tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="row-major"):
        nd.from_dlpack(source[::2])


def test_a_classifier_trains():
    mx.random.seed(0)
    points = nd.random.normal(shape=(128, 2))
    labels = points[:, 0] * points[:, 1] > 0
    weights = [nd.random.normal(scale=0.5, shape=shape) for shape in [(2, 16), (16,), (16, 2)]]
    velocities = [weight.zeros_like() for weight in weights]
    for weight in weights:
        weight.attach_grad()
    for _ in range(150):
        with autograd.record():
            logits = nd.dot(nd.relu(nd.dot(points, weights[0]) + weights[1]), weights[2])
            loss = nd.softmax_cross_entropy(logits, labels) / len(points)
        loss.backward()
        for weight, velocity in zip(weights, velocities, strict=True):
            nd.sgd_mom_update(weight, weight.grad, velocity, lr=0.2, momentum=0.9, out=weight)
    assert (logits.argmax(1) == labels).mean().asscalar() > 0.97
