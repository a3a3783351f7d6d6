"""Files remember the device that each tensor was saved from."""

import copy
import pickle

import ndloom as nl
import pytest
from files.helpers import FIXTURES
from ndloom import mindspore as ms
from ndloom import mxnet as mx
from ndloom import torch
from support import run_python

# PyTorch's own file of a tensor from each of cpu, cuda:0 and cuda:1, under those names.
ON_CARDS = FIXTURES / "torch/devices.pth"


@pytest.fixture
def two_gpus():
    if nl.num_gpus() < 2:
        pytest.skip("this machine has one GPU")


def places(loaded):
    assert [x.tolist() for x in loaded.values()] == [[0], [0, 1], [0, 1, 2]]
    return " ".join(str(x.device) for x in loaded.values())


def test_without_a_gpu_only_pytorch_insists_on_being_told():
    program = f"""
        from ndloom import mxnet, torch
        path = {str(ON_CARDS)!r}
        print(nl.load(path)["cuda:1"].device, mxnet.nd.load(path)["cuda:1"].context)
        for where in ("cpu", {{"cuda:0": "cpu", "cuda:1": "cpu"}}, lambda storage, name: storage):
            print(torch.load(path, where)["cuda:1"])
        for load, where in [(torch.load, None), (torch.load, lambda *_: None), (nl.load, "gpu")]:
            try:
                load(path, where)
            except RuntimeError as error:
                print("map_location='cpu'" in str(error), type(error).__name__)"""
    assert run_python(program, NDLOOM_GPU="none").splitlines() == [
        "cpu cpu(0)",
        *["tensor([0., 1., 2.])"] * 3,
        *["True RuntimeError"] * 2,
        "False DeviceError",
    ]


@pytest.mark.gpu
@pytest.mark.usefixtures("two_gpus")
@pytest.mark.parametrize(
    ("map_location", "expected"),
    [
        (None, "cpu cuda:0 cuda:1"),
        ({"cuda:1": "cuda:0"}, "cpu cuda:0 cuda:0"),
        ({"cpu": "cuda:1", "cuda:1": "cpu"}, "cuda:1 cuda:0 cpu"),
        ("cuda", "cuda:0 cuda:0 cuda:0"),
        (torch.device("cuda", 1), "cuda:1 cuda:1 cuda:1"),
        (lambda storage, name: storage.cuda(1) if name == "cpu" else None, "cuda:1 cuda:0 cuda:1"),
        (
            lambda storage, name: storage if storage.nbytes() > 8 else storage.cuda(),
            "cuda:0 cuda:0 cpu",
        ),
    ],
)
def test_pytorchs_map_location_moves_tensors(map_location, expected):
    assert places(torch.load(ON_CARDS, map_location=map_location)) == expected


@pytest.mark.gpu
@pytest.mark.usefixtures("two_gpus")
@pytest.mark.parametrize(
    ("map_location", "expected"),
    [
        (None, "cpu gpu:0 gpu:1"),
        ("cpu", "cpu cpu cpu"),
        ({"cuda:1": "cuda:0"}, "cpu gpu:0 gpu:0"),
        ({nl.gpu(0): nl.gpu(1), "mps:0": "cpu"}, "cpu gpu:1 gpu:1"),
        (lambda name: "gpu:1" if name == "cpu" else None, "gpu:1 gpu:0 gpu:1"),
    ],
)
def test_the_native_map_location_moves_tensors(map_location, expected):
    assert places(nl.load(ON_CARDS, map_location)) == expected


@pytest.mark.gpu
@pytest.mark.usefixtures("two_gpus")
def test_a_moved_tensor_computes_with_its_new_neighbours(tmp_path):
    torch.save(torch.Tensor([2, 3]).cuda(1), tmp_path / "a.pth")
    here = torch.ones(2).cuda(0)
    with pytest.raises(RuntimeError, match="cuda:1"):
        here + torch.load(tmp_path / "a.pth")
    moved = torch.load(tmp_path / "a.pth", map_location={"cuda:1": "cuda:0"})
    assert str(here + moved) == "tensor([3., 4.], device='cuda:0')"


@pytest.mark.gpu
def test_a_mapping_that_matches_nothing_changes_nothing(tmp_path):
    torch.save(torch.Tensor([2, 3]).cuda(0), tmp_path / "a.pth")
    for options in ({}, {"map_location": {"cuda:1": "cuda:0"}}):
        loaded = torch.load(tmp_path / "a.pth", **options)
        assert str(loaded) == "tensor([2., 3.], device='cuda:0')"


@pytest.mark.gpu
@pytest.mark.parametrize("map_location", ["cuda", lambda storage, name: storage.cuda()])
def test_aliases_and_parameters_survive_the_move(map_location, tmp_path):
    weight, mask = torch.nn.Parameter(torch.zeros(4)), torch.zeros(4).bool()
    torch.save([weight, weight.detach()[2:], mask, mask[2:]], tmp_path / "a.pth")
    weight, part, mask, mask_part = torch.load(tmp_path / "a.pth", map_location)
    part[0] = mask_part[0] = True
    assert weight.tolist() == mask.tolist() == [0, 0, 1, 0]
    assert (weight.is_cuda, mask.is_cuda, weight.is_leaf, weight.requires_grad) == (True,) * 4


@pytest.mark.gpu
@pytest.mark.parametrize("extension", [".pth", ".params"])
def test_the_formats_that_remember(extension, tmp_path):
    last = nl.gpu(nl.num_gpus() - 1)
    nl.save(tmp_path / f"a{extension}", {"far": nl.ones(2, device=last), "near": nl.ones(2)})
    assert [x.device for x in nl.load(tmp_path / f"a{extension}").values()] == [last, nl.cpu]


@pytest.mark.gpu
def test_mxnets_arrays_return_to_their_context(tmp_path):
    x = mx.nd.arange(3, ctx=mx.gpu(0))
    mx.nd.save(tmp_path / "a", x)
    for y in (*mx.nd.load(tmp_path / "a"), pickle.loads(pickle.dumps(x, 5)), copy.deepcopy(x)):
        assert (y.context, (x + y).asnumpy().tolist()) == (mx.gpu(0), [0, 2, 4])


@pytest.mark.gpu
def test_a_pickle_from_a_gpu_opens_on_a_machine_without_one():
    pickled = pickle.dumps(nl.arange(3, device="gpu"))
    program = f"import pickle; x = pickle.loads({pickled}); print(x.device, x.tolist())"
    assert run_python(program, NDLOOM_GPU="none") == "cpu [0, 1, 2]"


@pytest.mark.gpu
def test_mindspore_loads_onto_its_target(tmp_path):
    weight = ms.Parameter(ms.Tensor([1.5]), "weight")
    ms.save_checkpoint([weight], tmp_path / "a.ckpt")
    pickled = pickle.dumps(weight)
    ms.set_context(device_target="GPU")
    try:
        for loaded in (ms.load_checkpoint(tmp_path / "a.ckpt")["weight"], pickle.loads(pickled)):
            assert (loaded.device, (loaded + weight).tolist()) == ("GPU:0", [3])
    finally:
        ms.set_context(device_target="CPU")
