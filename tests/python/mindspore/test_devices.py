"""`device_target`."""

import ndloom as nl
import ndloom.mindspore as ms
import numpy as np
import pytest
from ndloom.mindspore import Parameter, Tensor, ops
from ndloom.mindspore.common.initializer import initializer
from support import run_python


def test_with_no_gpu_asking_for_one_fails_at_once_and_says_what_to_do():
    program = """
    import ndloom.mindspore as ms
    try:
        ms.set_context(mode=ms.GRAPH_MODE, device_target="GPU")
    except RuntimeError as error:
        print(ms.get_context("mode"), ms.get_context("device_target"), ms.ops.ones(1), error)
    """
    output = run_python(program, NDLOOM_GPU="none")
    assert output.startswith("1 CPU [1.] set_context: there is no ")
    assert "install PoCL" in output


def test_ascend_is_refused_with_the_alternatives():
    with pytest.raises(RuntimeError, match="use 'GPU' or 'CPU'"):
        ms.set_context(device_target="Ascend")


@pytest.mark.gpu
def test_new_tensors_live_on_the_target():
    ms.set_context(device_target="GPU")
    tensors = [
        Tensor(1),
        Tensor(np.ones(2)),
        Tensor(nl.ones(2)),
        Tensor.from_numpy(np.ones(2)),
        Parameter(initializer("ones", [2])),
        ops.add(0.5, 0.5),
        ops.Fill()(ms.float32, (2,), 1),
        ms.numpy.ones(2),
    ]
    assert {x.device for x in tensors} == {"GPU:0"}
    assert all(np.all(x.asnumpy() == 1) for x in tensors)
    assert ms.get_context("device_target") == "GPU"
    assert (str(tensors[1]), repr(tensors[0])) == (
        "[1. 1.]",
        "Tensor(shape=[], dtype=Int32, value= 1)",
    )


@pytest.mark.gpu
def test_living_tensors_move_with_the_target_and_still_share():
    whole = Tensor(np.arange(6, dtype="float32").reshape(2, 3))
    column, bits = whole[::-1, 1], whole.view(ms.int32)
    flags = Tensor([True, False])
    flag_bytes, empty, weight = flags.view(ms.uint8), whole[:0], Parameter(whole, name="w")
    for target, value in (("GPU", 7), ("CPU", 8)):
        ms.set_device(target)
        assert {x.device[:3] for x in (whole, column, bits, flags, empty, weight)} == {target}
        column[0] = value
        assert (whole + ops.zeros(3)).tolist() == [[0, 1, 2], [3, value, 5]]
        assert bits[1, 1].item() == np.float32(value).view("int32")
        assert (flags.tolist(), flag_bytes.tolist()) == ([True, False], [1, 0])
    assert (weight.name, weight.tolist()) == ("w", [[0, 1, 2], [3, 4, 5]])


@pytest.mark.gpu
def test_a_training_step_gives_what_it_gives_on_the_cpu():
    def step():
        ms.set_seed(1)
        weight = Parameter(initializer("uniform", [3, 2]))
        inputs, labels = ops.rand(4, 3), Tensor([0, 1, 1, 0])
        slope = ms.grad(lambda: ops.cross_entropy(inputs @ weight, labels), None, weight)()
        return ops.assign_sub(weight, slope)

    expected = step().tolist()
    ms.set_context(device_target="GPU")
    found = step()
    assert found.device == "GPU:0"
    np.testing.assert_allclose(np.array(found), expected, atol=1e-6)


@pytest.mark.gpu
def test_device_id_chooses_among_gpus():
    x = Tensor([1.0])
    last = nl.num_gpus() - 1
    ms.set_context(device_target="GPU", device_id=last)
    with pytest.raises(RuntimeError, match="there is no"):
        ms.set_context(device_id=last + 1)
    assert (x.device, ms.get_context("device_id"), x.item()) == (f"GPU:{last}", last, 1)
