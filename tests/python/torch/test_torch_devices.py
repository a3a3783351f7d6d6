import ndloom as nl
import pytest
from ndloom import torch

pytestmark = pytest.mark.gpu


def two_gpus():
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")


def test_a_tensor_moves_there_and_back():
    x = torch.FloatTensor(5, 3).fill_(2)
    moved = x.cuda()
    assert torch.cuda.is_available()
    assert (moved.is_cuda, moved.device, moved.get_device()) == (True, torch.device("cuda:0"), 0)
    assert moved.cuda(0) is moved.to("cuda") is moved.to(0) is moved
    assert moved.type() == "torch.cuda.FloatTensor"
    assert torch.equal((moved + moved).cpu(), x * 2)
    torch.cuda.synchronize()


def test_printing_names_the_device():
    x = torch.tensor([2.0, 3.0], device="cuda", requires_grad=True)
    assert f"{x.detach()}" == "tensor([2., 3.], device='cuda:0')"
    assert repr(x.double()) == (
        "tensor([2., 3.], device='cuda:0', dtype=torch.float64,\n       grad_fn=<ToCopyBackward0>)"
    )


def test_new_tensors_follow_the_device():
    with torch.device("cuda"):
        made = [torch.ones(2), torch.tensor([1]), torch.randn(2), torch.arange(2)]
    made += [torch.zeros_like(made[0]), made[0].new_ones(1), torch.cuda.LongTensor([1])]
    assert all(x.is_cuda for x in made)
    assert not torch.ones(1).is_cuda
    assert torch.accelerator.current_accelerator() == torch.device("cuda")
    assert torch.cuda.get_device_name(0)


def test_mixing_devices_names_both_but_a_cpu_scalar_may_join():
    x = torch.ones(2, device="cuda")
    with pytest.raises(RuntimeError, match="cuda:0 and cpu"):
        x + torch.ones(2)
    with pytest.raises(TypeError, match="cuda:0"):
        x.numpy()
    assert (torch.tensor(2.0) * x).tolist() == [2, 2]
    x[:1] = torch.tensor([5.0])
    assert x[torch.tensor([0])].tolist() == torch.zeros(2).copy_(x)[:1].tolist() == [5]


def test_gradients_flow_across_devices():
    x = torch.ones(2, requires_grad=True)
    (x.cuda() * 3).sum().backward()
    assert (x.grad.tolist(), x.grad.is_cuda) == ([3, 3], False)


def test_the_current_gpu_is_what_plain_cuda_means():
    two_gpus()
    with torch.cuda.device(1):
        x = torch.ones(1).cuda()
        assert torch.cuda.current_device() == 1
    assert (x.device.index, torch.cuda.current_device()) == (1, 0)
    with pytest.raises(RuntimeError, match="cuda:1 and cuda:0"):
        x + x.to("cuda")


def test_a_gpu_that_is_not_there_is_a_runtime_error():
    with pytest.raises(RuntimeError, match="cuda:"):
        torch.ones(1, device=f"cuda:{nl.num_gpus()}")


def test_memory_and_events_are_measured():
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    before = torch.cuda.memory_allocated()
    start.record()
    x = torch.rand(1 << 18, device="cuda")
    end.record()
    assert torch.cuda.memory_allocated() - before >= x.nbytes
    assert start.elapsed_time(end) > 0
