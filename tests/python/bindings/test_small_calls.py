"""The short paths that small tensors take."""

import gc
import threading
import weakref

import ndloom as nl
import numpy as np
import pytest
from ndloom import torch
from support import assert_equal


@pytest.mark.parametrize("dtype", ["float32", "int8", "complex128"])
def test_small_broadcasts_and_strided_operands_match_numpy(dtype):
    generator = np.random.default_rng(0)

    def operand(shape):
        own = [length if generator.random() < 0.6 else 1 for length in shape]
        own = own[generator.integers(len(own)) :]
        step = int(generator.choice([1, 1, 2, -1]))
        whole = generator.integers(-9, 9, [*own[:-1], own[-1] * abs(step)]).astype(dtype)
        return whole[..., ::step], nl.tensor(whole)[..., ::step]

    for shape in [
        (3, 4),
        (100, 50),
        (2, 3, 5),
        (7, 1),
        (9, 1025),
        (700, 3),
        (33,),
        (4, 1, 300),
    ] * 25:
        (a, x), (b, y), (c, z) = (operand(shape) for _ in range(3))
        assert_equal(x * y, a * b)
        assert_equal(nl.where(z == 0, x, y), np.where(c == 0, a, b))
        into = nl.ones(shape, dtype)
        into -= x
        assert_equal(into, np.ones(shape, dtype) - a)


def test_a_reused_object_keeps_nothing_of_its_last_life():
    class Payload:
        pass

    x = torch.ones(1)
    x.payload, x.grad = Payload(), torch.ones(1)
    references = [weakref.ref(x), weakref.ref(x.payload)]
    del x
    assert [reference() for reference in references] == [None, None]
    for fresh in [torch.ones(1) for _ in range(64)]:
        assert (vars(fresh), fresh.grad, weakref.getweakrefcount(fresh)) == ({}, None, 0)


def test_a_cycle_through_an_attribute_is_collected():
    for _ in range(3):
        x = torch.ones(1) + 1
        x.itself = x
        reference = weakref.ref(x)
        del x
        gc.collect()
        assert reference() is None


def test_a_subclass_is_destroyed_in_its_own_way():
    seen = []

    class Noted(nl.Tensor):
        def __del__(self):
            seen.append(self.note)

    Noted([1]).note = "gone"
    assert seen == ["gone"]
    assert type(nl.ones(1) + 1) is nl.Tensor


def test_tensors_outlive_the_thread_that_made_them():
    made = []
    thread = threading.Thread(target=lambda: made.extend(nl.ones(n) + n for n in range(1, 99)))
    thread.start()
    thread.join()
    assert [float(x[-1]) for x in made] == list(range(2, 100))
