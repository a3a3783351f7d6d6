import ndloom as nl
import numpy as np
import pytest
from support import DTYPES, LARGE, assert_equal, gpu_driver, random_tensor, run_python, to_numpy

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip(dtype):
    x = random_tensor((400, 300), dtype)
    moved = x.T.to("gpu")
    assert (moved.device, moved.to("gpu:0") is moved) == (nl.gpu(0), True)
    assert_equal(moved[5:].to("cpu"), to_numpy(x).T[5:])


def test_copies_are_ordered_with_the_work_around_them():
    host = nl.arange(3 * LARGE) * 2
    there = host.to("gpu")
    host += 1
    back = there.to("cpu")
    there += 5
    assert_equal(back, np.arange(3 * LARGE) * 2)
    assert_equal(there, np.arange(3 * LARGE) * 2 + 5)


def test_gradients_cross_devices():
    x = nl.tensor([1.0, 2.0], requires_grad=True)
    (x.to("gpu") ** 2).sum().backward()
    assert (x.grad.device, x.grad.tolist()) == (nl.cpu, [2, 4])


@pytest.mark.parametrize(
    "mix", [nl.add, nl.matmul, lambda a, b: nl.concat([a, b]), lambda a, b: a.__setitem__(..., b)]
)
def test_mixing_devices_names_both(mix):
    with pytest.raises(nl.DeviceError, match="different devices, gpu:0 and cpu"):
        mix(nl.ones(2, device="gpu"), nl.ones(2))


def test_a_missing_index():
    with pytest.raises(nl.DeviceError, match=f"ones: there is no gpu:{nl.num_gpus()}; the last"):
        nl.ones(1, device=nl.gpu(nl.num_gpus()))


def test_printing_and_numpy():
    x = nl.arange(2, device="gpu")
    assert repr(x) == "tensor([0, 1], device='gpu:0')"
    with pytest.raises(BufferError, match="move it to the cpu"):
        x.numpy()
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 1]


@pytest.mark.exclusive
def test_running_out_of_device_memory_is_survived():
    program = """
    try:
        nl.empty(2**42, device="gpu")
    except MemoryError as error:
        print("gpu:0 has only" in str(error))
    kept = nl.arange(5, device="gpu")
    hoard = []
    try:
        while True:
            hoard.append(nl.empty(2**27, "uint8", device="gpu"))
    except MemoryError as error:
        print("out of memory on gpu:0" in str(error))
    try:
        late = nl.ones(2**27, "uint8", device="gpu")
        late.wait()
    except MemoryError:
        print(True)
    hoard = late = None
    print(nl.ones(2**27, "uint8", device="gpu")[-1].item() + kept[4].item())
    """
    assert run_python(program, POCL_MEMORY_LIMIT="1").split() == ["True", "True", "True", "5"]


def test_a_forked_child_is_told_and_keeps_the_cpu():
    program = """
    import os
    x = nl.ones(3, device="gpu")
    x.wait()
    if os.fork() == 0:
        try:
            x + 1
        except nl.DeviceError as error:
            nl.synchronize()
            print("spawn it instead" in str(error), nl.ones(10**6).sum().item(), flush=True)
        os._exit(0)
    os.wait()
    """
    assert run_python(program) == "True 1000000.0"


def test_more_elements_than_32_bits_count():
    if gpu_driver() != "cuda":
        pytest.skip("OpenCL devices seldom allow a buffer of 4 GiB")
    x = nl.ones((2**16 + 1, 2**16), "uint8", device="gpu")
    x[-1, -1] = 3
    assert (x.argmax().item(), x.sum().item()) == (x.size - 1, x.size + 2)
    assert (x[:, ::-1] + 1)[-1, 0].item() == 4
    del x
    nl.empty_cache()
