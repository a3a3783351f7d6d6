"""Products and convolutions keep packed weights, and never use stale ones."""

import ndloom as nl
import numpy as np
import pytest
from ndloom import mindspore as ms
from ndloom import mxnet as mx
from ndloom import torch
from support import random_tensor, to_numpy

SHAPE = (160, 144)


def dense(w):
    return nl.linear(nl.ones((5, SHAPE[1]), w.dtype), w)[0]


def convolution(w):
    return nl.conv(nl.ones((16, 4, 4), w.dtype), w.reshape(-1, 16, 3, 3))[:, 0, 0]


@pytest.fixture(params=[dense, convolution])
def row_sums(request):
    """A layer that gives the sum of each row of its weight."""
    return request.param


def in_use():
    nl.synchronize()
    return nl.memory_stats()["in_use"]


def packed_weight(row_sums, dtype="float32"):
    w = nl.ones(SHAPE, dtype)
    before = in_use()
    for _ in range(3):
        row_sums(w).wait()
    assert in_use() - before >= (w.nbytes if w.nbytes > 64 << 10 else 0)
    return w


def assign(w, index, value):
    w[index] = value


def through_numpy(w):
    np.asarray(w)[0, 0] = 5


def through_dlpack(w):
    np.from_dlpack(w)[3] = 5


def through_a_buffer(w):
    memoryview(w)[1, 1] = 5


def as_torch(w):
    return nl.to_dialect(w, "torch")


def mxnet_update(w):
    array = nl.to_dialect(w, "mxnet")
    mx.nd.sgd_update(array, mx.nd.ones(SHAPE), lr=0.25, out=array)


CHANGES = {
    "in place": lambda w: w.__iadd__(1),
    "one element": lambda w: assign(w, (7, 9), 4),
    "a view": lambda w: w.T[2:5].__imul__(3),
    "a mask": lambda w: assign(w, w > 0, 2),
    "indices": lambda w: assign(w, nl.tensor([1, 8]), 3),
    "out": lambda w: nl.add(w, w, out=w),
    "a product's out": lambda w: nl.matmul(nl.ones((160, 2)), nl.ones((2, 144)), out=w),
    "an epilogue": lambda w: w.__iadd__(nl.ones((160, 1024)) @ nl.ones((1024, 144))),
    "detached": lambda w: w.detach().__isub__(3),
    "reinterpreted": lambda w: assign(as_torch(w).view(torch.int32), 0, 0),
    "data": lambda w: as_torch(w).data.add_(1),
    "copy_": lambda w: as_torch(w).copy_(torch.full(SHAPE, 2.0)),
    "random_": lambda w: as_torch(w).random_(2, 9),
    "scatter_": lambda w: as_torch(w).scatter_add_(1, torch.tensor([[1]]), torch.ones(1, 1)),
    "storage": lambda w: as_torch(w).untyped_storage().fill_(0),
    "assign": lambda w: ms.ops.assign_add(nl.to_dialect(w, "mindspore"), ms.ops.ones(SHAPE)),
    "update": mxnet_update,
    "numpy": through_numpy,
    "dlpack": through_dlpack,
    "buffer": through_a_buffer,
}


@pytest.mark.parametrize("engine", ["fused", "sync"])
@pytest.mark.parametrize("change", CHANGES)
def test_every_change_reaches_the_cache(change, engine, row_sums):
    nl.set_engine(engine)
    w = packed_weight(row_sums)
    earlier = row_sums(w)
    CHANGES[change](w)
    later = [row_sums(w) for _ in range(3)]
    expected = np.array(w.tolist()).sum(1)
    assert np.any(expected != SHAPE[1])
    assert earlier.tolist() == [SHAPE[1]] * SHAPE[0]
    for sums in later:
        assert sums.tolist() == expected.tolist()


def test_memory_that_others_can_write_is_packed_anew(row_sums):
    exported = packed_weight(row_sums)
    imported = np.ones(SHAPE, "float32")
    for w, array in ((exported, np.asarray(exported)), (nl.from_numpy(imported), imported)):
        for value in range(4):
            array[:] = value
            assert row_sums(w).tolist() == [value * SHAPE[1]] * SHAPE[0]


def test_a_mapped_file_is_not_kept(row_sums, tmp_path):
    nl.save(tmp_path / "w.safetensors", {"w": nl.ones(SHAPE)})
    w = nl.load(tmp_path / "w.safetensors", mmap=True)["w"]
    before = in_use()
    assert [row_sums(w)[0].item() for _ in range(3)] == [SHAPE[1]] * 3
    assert in_use() == before


def test_the_cache_goes_with_its_weight_and_on_request(row_sums):
    before = in_use()
    w = packed_weight(row_sums)
    nl.empty_cache()
    assert in_use() - before < 1.1 * w.nbytes
    assert row_sums(w)[0].item() == SHAPE[1]
    del w
    assert in_use() == before


def test_a_weight_in_training_is_not_kept():
    w, x = nl.ones(SHAPE), nl.ones((5, SHAPE[1]))
    before = in_use()
    for _ in range(3):
        w -= nl.linear(x, w).T @ x * 1e-6
    assert in_use() == before


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
@pytest.mark.parametrize("rows", [1, 2, 3, 13, 100])
@pytest.mark.parametrize("target", nl.simd_targets())
def test_kept_panels_change_no_bit(dtype, rows, target):
    nl.set_simd_target(target)
    x = random_tensor((rows, 531), dtype, "cpu")
    stored = random_tensor((531, 531), dtype, "cpu", 1)
    for w in (stored, stored.T[:, 3:], stored[::-1, ::2]):
        assert len({to_numpy(x @ w).tobytes() for _ in range(3)}) == 1
