"""Data that is neither a list of numbers nor a NumPy array: frames, images, lists of tensors."""

import ndloom as nl
import numpy as np
import pandas as pd
import pytest
from derivatives import check_derivatives, draw
from ndloom import mindspore, torch
from ndloom.mxnet import MXNetError, autograd, nd
from PIL import Image
from support import assert_equal

FRAME = pd.DataFrame([[10.1, 20, 30], [40, 50, 60]])
SERIES = pd.Series([1.1, 2.2], index=[1, 0])
IMAGE = Image.new("RGB", (2, 1), (7, 8, 9))


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return np.array([1, 2], ">i2")

    def __len__(self):
        raise AssertionError("it was iterated")


class Described:
    def __init__(self):
        self.array = np.arange(6.0)[::2]
        self.__array_interface__ = self.array.__array_interface__


@pytest.mark.parametrize("make", [nl.tensor, nl.asarray])
@pytest.mark.parametrize("nest", [lambda x: x, lambda x: [x, x], lambda x: ([x],)])
@pytest.mark.parametrize("data", [FRAME, SERIES, IMAGE, Convertible(), Described()])
def test_the_array_protocols_come_before_iteration(data, nest, make):
    expected = np.array(nest(np.asarray(data)))
    x = make(nest(data))
    assert (x.dtype.name, x.tolist()) == (expected.dtype.name, expected.tolist())


def test_what_is_shared():
    described, series = Described(), SERIES.copy()
    nl.tensor(described)[0] = 7
    nl.asarray(described)[1] = 9
    assert described.array.tolist() == [0, 9, 4]
    nl.asarray(IMAGE)[0] = torch.as_tensor(series)[0] = 0
    assert (IMAGE.getpixel((0, 0)), series.tolist()) == ((7, 8, 9), [1.1, 2.2])


def test_columns_of_objects():
    assert nl.tensor(pd.DataFrame({"a": [True], "b": [2.5]})).tolist() == [[1, 2.5]]
    with pytest.raises(TypeError, match="str is not a number"):
        nl.tensor(pd.DataFrame({"a": ["1"]}))


def test_each_dialect_reads_what_its_framework_does():
    for x in (torch.tensor(SERIES), torch.as_tensor([SERIES])[0]):
        assert (x.dtype, x.tolist()) == (torch.float64, [1.1, 2.2])
    for make in (torch.tensor, torch.as_tensor, torch.Tensor):
        with pytest.raises(ValueError, match="DataFrame"):
            make(FRAME)
    with pytest.raises(RuntimeError, match="Could not infer dtype of Image"):
        torch.tensor(IMAGE)
    assert_equal(nl.asarray(nd.array(FRAME)), FRAME.to_numpy("float32"))
    assert nd.array(IMAGE).shape == (1, 2, 3)
    images = mindspore.Tensor([IMAGE])
    assert (images.dtype, images.tolist()) == (mindspore.uint8, [[[[7, 8, 9]] * 2]])
    with pytest.raises(TypeError, match="DataFrame"):
        mindspore.Tensor(FRAME)


@pytest.mark.parametrize("order", [1, 2])
def test_gradients_reach_the_tensors_in_a_list(order):
    def gathered(a, b):
        return nl.asarray([[a[0] * 2, 5.0, b[1, 1]], a, b.T[0]]) ** 2, a[:2] * [a[2], b[0, 0]]

    check_derivatives(gathered, draw([(3,), (3, 2)], "float64"), order=order)


def test_a_copy_or_integers_leave_the_graph():
    a = nl.ones(2, requires_grad=True)
    assert not nl.tensor([a[0], a[1]]).requires_grad
    assert not nl.asarray([a[0], a[1]], "int32").requires_grad


@pytest.mark.parametrize("make", [torch.tensor, torch.as_tensor, torch.asarray, torch.Tensor])
def test_pytorch_warns_that_a_list_loses_its_gradients(make):
    a = torch.ones(2, requires_grad=True)
    with pytest.warns(UserWarning, match="requires_grad=True") as caught:
        x = make([a[0] * 2, a[1]])
    assert (x.tolist(), x.requires_grad, caught[0].filename) == ([2, 1], False, __file__)
    with torch.no_grad():
        assert make([a[0]]).tolist() == [1]


def test_mxnet_refuses_such_a_list_and_mindspore_takes_its_values():
    a = nd.ones(2)
    a.attach_grad()
    with autograd.record(), pytest.raises(TypeError, match="array like"):
        nd.array([a[0] * 2, a[1]])
    slope = mindspore.grad(lambda a: mindspore.Tensor([a[0] * 2, a[1]]).sum() + a[2])
    assert slope(mindspore.Tensor([1.0, 1, 1])).tolist() == [0, 0, 1]


def test_mxnet_shares_an_array_that_it_made_read_only():
    source = np.zeros(3)
    first = nd.from_numpy(source)
    for again in (source, source[1:]):
        nd.from_numpy(again)[:] += 1
        assert not again.flags.writeable
    assert first.asnumpy().tolist() == source.tolist() == [1, 2, 2]
    locked = np.zeros(3)
    locked.flags.writeable = False
    for _ in range(2):
        with pytest.raises(MXNetError, match="read-only"):
            nd.from_numpy(locked)[:] = 1
