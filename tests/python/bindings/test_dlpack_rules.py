"""DLPack's specification, from both sides. NumPy's capsules are edited to stand for others'."""

import ctypes
import sys

import ndloom as nl
import numpy as np
import pytest

# Where these lie in a DLManagedTensorVersioned.
MAJOR, FLAGS, DEVICE_TYPE = 0, 24, 40
READ_ONLY, COPIED = 1, 2


def field(capsule, offset):
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint32.from_address(address + offset)


class Producer:
    def __init__(self, array, device_type=1, major=1):
        self.array, self.device_type, self.major, self.asked = array, device_type, major, []

    def __dlpack_device__(self):
        return self.device_type, 0

    def __dlpack__(self, **options):
        self.asked.append(options)
        capsule = self.array.__dlpack__(max_version=(1, 0), copy=options.get("copy"))
        field(capsule, MAJOR).value = self.major
        field(capsule, DEVICE_TYPE).value = options.get("dl_device", [self.device_type])[0]
        return capsule


def test_another_major_version_is_refused_and_released():
    array = np.ones(3)
    references = sys.getrefcount(array)
    with pytest.raises(ValueError, match=r"DLPack 2\.\d+, and ndloom reads 1\.x"):
        nl.from_dlpack(Producer(array, major=2))
    assert sys.getrefcount(array) == references


def test_flags_say_what_was_exported():
    def flags(x, **options):
        capsule = x.__dlpack__(max_version=(1, 3), **options)
        return field(capsule, MAJOR).value, field(capsule, FLAGS).value

    assert flags(nl.ones(2)) == (1, 0)
    assert flags(nl.ones(2, requires_grad=True)) == (1, READ_ONLY)
    assert flags(nl.ones(2, requires_grad=True), copy=True) == (1, COPIED)


def test_the_producer_is_told_the_device_and_whether_to_copy():
    remote = Producer(np.arange(3.0), device_type=10)
    x = nl.from_dlpack(remote, device="cpu", copy=True)
    assert remote.asked == [{"max_version": (1, 0), "copy": True, "dl_device": (1, 0)}]
    assert x.tolist() == [0, 1, 2]
    assert not np.shares_memory(x, remote.array)
    with pytest.raises(nl.DeviceError, match="device type 10"):
        nl.from_dlpack(remote)


def test_an_early_producer_still_gives_a_copy():
    class Early(Producer):
        def __dlpack__(self, stream=None):
            return self.array.__dlpack__()

    early = Early(np.ones(2))
    assert np.shares_memory(nl.from_dlpack(early, copy=False), early.array)
    assert not np.shares_memory(nl.from_dlpack(early, device="cpu", copy=True), early.array)


@pytest.mark.parametrize("device_type", [3, 11, 13])
def test_pinned_and_managed_memory_is_shared(device_type):
    if device_type == 13 and "(cuda," in "".join(nl._core.describe_gpus()):
        pytest.skip("a card would be handed this plain memory")
    producer = Producer(np.zeros(2), device_type)
    nl.from_dlpack(producer)[0] = 5
    assert producer.array.tolist() == [5, 0]


def test_a_capsule_serves_once_and_an_unused_one_lets_go():
    x = nl.ones(2)
    capsule = x.__dlpack__()
    assert nl._core.is_shared(x)
    nl._core.from_capsule(nl.Tensor, capsule)
    with pytest.raises(ValueError, match="unused DLPack capsule"):
        nl._core.from_capsule(nl.Tensor, capsule)
    x.__dlpack__(max_version=(1, 0))
    assert not nl._core.is_shared(x)
