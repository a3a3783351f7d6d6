"""`pickle` and `copy`, for every tensor class. Recorded cases hold the dialects' own rules."""

import copy
import pickle

import ndloom as nl
import numpy as np
import pytest
from files.helpers import FIXTURES, summary
from ndloom import mindspore as ms
from ndloom import mxnet as mx
from ndloom import torch
from support import DTYPES, LAYOUTS, random_tensor, run_python

CLASSES = {
    "ndloom": lambda x: x,
    "mxnet": lambda x: nl.to_dialect(x, "mxnet"),
    "torch": lambda x: nl.to_dialect(x, "torch"),
    "torch parameter": lambda x: torch.nn.Parameter(nl.to_dialect(x, "torch")),
    "mindspore": lambda x: nl.to_dialect(x, "mindspore"),
    "mindspore parameter": lambda x: ms.Parameter(x, "weight"),
}
every_class = pytest.mark.parametrize("make", CLASSES.values(), ids=CLASSES)


def elements(x):
    return nl.to_dialect(x, "ndloom").detach()


@every_class
@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_gives_the_class_and_elements_of_its_own(make, protocol):
    for take in LAYOUTS.values():
        x = make(take(random_tensor((10, 10), "float32")))
        before = summary(x)
        y, again = pickle.loads(pickle.dumps([x, x], protocol))
        assert (type(y), summary(y), y is again) == (type(x), before, True)
        elements(y)[...] = 7
        assert summary(x) == before


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("protocol", [4, 5])
def test_every_dtype(dtype, protocol):
    whole = nl.permute_dims(random_tensor((2, 3, 4), dtype), (1, 2, 0))
    for x in (whole, whole[1, 1, 1], whole[:0]):
        assert summary(pickle.loads(pickle.dumps(x, protocol))) == summary(x)


def test_a_view_takes_only_its_own_elements():
    assert len(pickle.dumps(nl.zeros(100_000)[::50_000])) < 400


@every_class
def test_protocol_5_lends_the_memory(make):
    x = make(nl.arange(60_000.0).reshape(200, 300).T)
    buffers = []
    description = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(description) < 600
    y = pickle.loads(description, buffers=buffers)
    elements(y)[1, 2] = -1
    assert elements(x)[1, 2] == -1


@pytest.mark.parametrize("deliver", [bytes, lambda raw: memoryview(bytearray(1) + raw)[1:]])
def test_a_buffer_that_is_read_only_or_misaligned_is_copied(deliver):
    buffers = []
    description = pickle.dumps(nl.arange(3), 5, buffer_callback=buffers.append)
    y = pickle.loads(description, buffers=[deliver(buffers[0].raw())])
    y += 1
    assert y.tolist() == [1, 2, 3]
    with pytest.raises(pickle.UnpicklingError, match="2 elements"):
        pickle.loads(description, buffers=[bytes(16)])


def test_a_result_comes_back_as_a_leaf():
    y = pickle.loads(pickle.dumps(2 * nl.ones(2, requires_grad=True)))
    (y * y).sum().backward()
    assert (y.is_leaf, y.grad.tolist()) == (True, [4, 4])


@every_class
def test_a_deep_copy_is_independent(make):
    x = make(nl.zeros(3))
    y, again = copy.deepcopy([x, x])
    elements(y)[...] = 1
    assert (type(y), y is again, elements(x).tolist()) == (type(x), True, [0, 0, 0])
    assert (type(copy.copy(x)), summary(copy.copy(x))) == (type(x), summary(x))


class Tagged(nl.Tensor):
    __slots__ = ("__dict__", "unit")


@pytest.mark.parametrize(
    "again", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_subclass_keeps_its_attributes(again):
    x = Tagged([1, 2])
    x.unit, x.history = "metre", [x]
    y = again(x)
    assert (type(y), y.tolist(), y.unit) == (Tagged, [1, 2], "metre")
    assert y.history[0] is (x if again is copy.copy else y)


def test_a_pickle_made_under_install_opens_without_it():
    program = """
        nl.install()
        import pickle, mxnet, torch, mindspore
        tensors = [mxnet.nd.ones(1), torch.nn.Parameter(torch.ones(1)), mindspore.Tensor([1.0])]
        print(pickle.dumps(tensors).hex())"""
    loaded = pickle.loads(bytes.fromhex(run_python(program)))
    assert list(map(type, loaded)) == [mx.nd.NDArray, torch.nn.Parameter, ms.Tensor]


@pytest.mark.parametrize("protocol", [2, 5])
def test_the_pickles_of_format_1_still_open(protocol):
    """Users hold files like these, so they are never written again."""
    loaded = pickle.loads((FIXTURES / f"ndloom/format1_protocol{protocol}.pickle").read_bytes())
    matrix = np.arange(6, dtype="f4").reshape(2, 3).T
    for name, make in CLASSES.items():
        assert type(loaded[name]) is type(make(nl.ones(1)))
        np.testing.assert_array_equal(elements(loaded[name]).numpy(), matrix, strict=True)
    assert loaded["torch parameter"].requires_grad
    parameter = loaded["mindspore parameter"]
    assert (parameter.name, parameter.requires_grad) == ("weight", True)
    assert loaded["context"].context == mx.cpu(2)
    typed = {name: (x.dtype.name, x.tolist()) for name, x in loaded["dtypes"].items()}
    assert typed == {name: (name, [0, 1]) for name in DTYPES}


def test_a_later_format_asks_for_a_later_release():
    rebuild, (version, *content), _ = nl.ones(1).__reduce_ex__(4)
    with pytest.raises(pickle.UnpicklingError, match="later"):
        rebuild(version + 1, *content)
