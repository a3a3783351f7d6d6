import sys

import ndloom as nl
import pytest
from support import gpu_driver

pytestmark = pytest.mark.gpu

SIZE = 50_000_000


@pytest.fixture
def torch():
    if gpu_driver() != "cuda":
        pytest.skip("only CUDA memory crosses by DLPack")
    # The folder of tests of that name can be imported too, but has no `cuda`.
    pytest.importorskip("torch.cuda", reason="PyTorch is the other side of the exchange")
    module = sys.modules["torch"]
    if not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return module


def test_an_export_is_ready_on_another_stream(torch):
    x = nl.ones(SIZE, device="gpu")
    for _ in range(20):
        x += 1
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs = torch.from_dlpack(x)
        assert theirs.min().item() == 21
        x += 1
        assert theirs.min().item() == 22


def test_an_import_waits_for_the_producers_stream(torch):
    nl.ones(SIZE, device="gpu").copy().min().wait()
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs = torch.zeros(SIZE, device="cuda")
        torch.cuda._sleep(2 * 10**9)
        theirs += 3
        x = nl.from_dlpack(theirs)
        assert (x.device, x.min().item()) == (nl.gpu(0), 3)
        x[1::2] = 4
        assert theirs[:2].tolist() == [3, 4]


def test_opencl_memory_is_not_exported():
    if gpu_driver() != "opencl":
        pytest.skip("CUDA memory is")
    assert nl.ones(1, device="gpu").__dlpack_device__() == (4, 0)
    with pytest.raises(nl.DeviceError, match="has no address"):
        nl.ones(1, device="gpu").__dlpack__()
