"""The CUDA driver against tests/cuda, which checks each call's arguments as a card would."""

import textwrap
from pathlib import Path

import pytest
from gpu.checks import assert_compiles_with_nvrtc, assert_trains_as_on_the_cpu, nvrtc_releases
from support import BUILD, run_python

BUILT = BUILD / "tests/cuda"
# NVIDIA's own packages would come first.
OPENING = "nl._core.set_package_roots([])\n"


class Machine:
    def __init__(self, folder, cache):
        self.log = folder / "log"
        self.settings = {
            "NDLOOM_GPU": "cuda",
            "NDLOOM_CACHE_DIR": str(cache),
            "STAND_IN_LOG": str(self.log),
        }
        self.settings |= dict.fromkeys(("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"), "")
        self.install(12, 13)

    def install(self, *releases):
        folders = [BUILT, *(BUILT / str(release) for release in releases)]
        self.settings["LD_LIBRARY_PATH"] = ":".join(map(str, folders))

    def run(self, program, **settings):
        self.log.write_text("")
        return run_python(OPENING + textwrap.dedent(program), **self.settings | settings)

    def calls(self, name):
        lines = self.log.read_text().splitlines()
        return [line.removeprefix(f"{name} ") for line in lines if line.startswith(name)]


@pytest.fixture
def machine(tmp_path, tmp_path_factory):
    if not BUILT.exists():
        pytest.skip("`make test` builds the stand-in")
    if Path("/usr/local/cuda/lib64").exists():
        pytest.skip("the CUDA toolkit's libraries would be found first")
    return Machine(tmp_path, tmp_path_factory.getbasetemp() / "stand-in-cache")


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_every_layout_of_a_product_goes_to_cublas(machine, dtype):
    program = f"""
        values = np.random.default_rng(0).standard_normal((2, 2, 6, 6, 6))
        whole = (values[0] + {1j if "complex" in dtype else 0} * values[1]).astype("{dtype}")
        layouts = [
            lambda xp, x: x,
            lambda xp, x: xp.swapaxes(x, 1, 2),
            lambda xp, x: xp.moveaxis(x, 1, 3),
            lambda xp, x: x[::-1, :, ::-1],
            lambda xp, x: x[:, :1],
            lambda xp, x: xp.swapaxes(x[0, 0], 0, 1),
            lambda xp, x: xp.broadcast_to(x[0, 0, 0, 0], (6, 6)),
        ]
        x = nl.tensor(whole, device="gpu")
        for left in layouts:
            for right in layouts:
                found = left(nl, x)[..., :5, 1:] @ right(nl, x)[..., 1:, :4]
                expected = left(np, whole)[..., :5, 1:] @ right(np, whole)[..., 1:, :4]
                np.testing.assert_allclose(found.to("cpu").numpy(), expected, atol=1e-5)
    """
    machine.run(program)
    assert machine.calls("gemm") == [f"{dtype} {dtype}"] * 49


def test_a_large_batch_is_packed_in_bounded_pieces(machine):
    program = """
        rows = nl.tensor(np.arange(9.0).reshape(9, 1, 1), device="gpu")
        ones = nl.broadcast_to(nl.tensor(1.0, "float64").to("gpu"), (2**21, 1))
        print((nl.broadcast_to(rows, (9, 2, 2**21)) @ ones == rows * 2**21).all().item())
    """
    assert machine.run(program) == "True"
    assert len(machine.calls("gemm")) == 2


def test_the_packing_kernels_compile_with_nvrtc(machine, tmp_path):
    if not nvrtc_releases():
        pytest.skip("`make nvidia` installs NVRTC")
    program = """
        for dtype in ("float16", "bfloat16", "float32", "complex128"):
            x = nl.tensor(np.ones((4, 4)), dtype).to("gpu")[::2, ::2]
            (x @ x).wait(), (x @ nl.tensor(np.ones((2, 2)), "float32").to("gpu")).wait()
    """
    machine.run(program, NDLOOM_CACHE_DIR=str(tmp_path))
    assert_compiles_with_nvrtc(tmp_path)


def test_attention_and_the_gradient_of_a_sum_go_to_cublas(machine):
    program = """
        x = nl.ones((2, 5, 3, 4), device="gpu", requires_grad=True)
        heads = nl.swapaxes(x, 1, 2)
        print(nl.attention(heads, heads, heads).mean().item())
        w = nl.ones((4, 7), device="gpu", requires_grad=True)
        (x[0, 0] @ w).sum().backward()
        print(w.grad.mean().item(), x.grad.max().item())
    """
    assert machine.run(program).split() == ["1.0", "3.0", "7.0"]
    assert len(machine.calls("gemm")) == 5


@pytest.mark.parametrize(
    ("dtype", "card", "calls"),
    [
        ("float16", "75", ["float16 float16"] * 3 + ["float16 float32"] + ["float16 float16"] * 2),
        (
            "bfloat16",
            "90",
            ["bfloat16 bfloat16"] * 3 + ["bfloat16 float32"] + ["bfloat16 bfloat16"] * 2,
        ),
        ("bfloat16", "75", ["float32 float32"] * 6),
    ],
)
def test_half_types_stay_narrow_where_the_card_has_cores_for_them(machine, dtype, card, calls):
    program = f"""
        def products(device):
            draw = nl.random.Generator(0).integers
            x, w = (draw((n, 300), -3, 4).astype("{dtype}").to(device) for n in (5, 7))
            x.requires_grad = w.requires_grad = True
            found = []
            for product in (lambda: x @ w.T, lambda: nl.linear(x, w)):
                y = product()
                found += [y.tolist(), *(g.tolist() for g in nl.gradients(y.sum(), [x, w]))]
            return found
        assert products("gpu") == products("cpu")
    """
    machine.run(program, STAND_IN_CARDS=card)
    assert machine.calls("gemm") == calls


@pytest.mark.parametrize("action", ["nl.tanh(x)", "x @ x"])
def test_the_cache_makes_room_for_a_module_and_for_cublas(machine, action):
    program = f"""
        x = nl.tensor([[0.0]], device="gpu")
        nl.empty(252 << 20, "uint8", device="gpu"), nl.empty(3 << 20, "uint8", device="gpu")
        print(nl.memory_stats("gpu")["cached"] >> 20, ({action}).item())
    """
    # Sizes are rounded up, which leaves one mebibyte.
    assert machine.run(program, STAND_IN_MEMORY="260") == "259 0.0"
    assert len(machine.calls("gemm")) == (action == "x @ x")


def test_a_product_runs_where_cublas_has_no_room(machine):
    program = "x = nl.tensor([[3.0]], device='gpu'); print((x @ x).item())"
    assert machine.run(program, STAND_IN_MEMORY="16") == "9.0"
    assert machine.calls("gemm") == []


def test_each_card_gets_libraries_that_know_it(machine, tmp_path):
    program = """
        for index in range(nl.num_gpus()):
            x = nl.tensor([[3.0]], device=nl.gpu(index))
            print((-(x @ x)).item())
    """
    settings = {"STAND_IN_CARDS": "61 90 120", "NDLOOM_CACHE_DIR": str(tmp_path)}
    assert machine.run(program, **settings).split() == ["-9.0"] * 3
    assert machine.calls("nvrtc") == ["12 for 61", "13 for 90", "13 for 90"]
    assert machine.calls("cublas") == ["12", "13", "13"]


def test_an_old_card_says_which_compiler_it_needs(machine):
    machine.install(13)
    output = machine.run("print(nl.num_gpus(), nl._core.describe_gpus())", STAND_IN_CARDS="61")
    assert output.startswith("0 ")
    assert "sm_61 card, and libnvrtc for CUDA 12 was not found" in output


def test_no_misaligned_pointer_reaches_the_card(machine):
    program = """
        bytes_ = nl.from_dlpack(nl.zeros(9, "uint8", device="gpu")[1:])
        try:
            nl._parts.reinterpret(bytes_, "float32")
        except ValueError as error:
            print("not aligned" in str(error))
        for dtype, whole in (("float32", "complex64"), ("float64", "complex128")):
            parts = nl.from_dlpack(nl.arange(9, dtype=dtype, device="gpu")[1:])
            z = nl._parts.reinterpret(parts, whole)
            print((z[None] @ z[:, None]).item() == (z * z).sum().item() == -36 + 200j)
    """
    assert machine.run(program).split() == ["True"] * 3
    assert len(machine.calls("gemm")) == 2


def test_counting_and_seeding_leave_the_driver_to_forked_children(machine):
    program = """
        import os
        from ndloom import torch
        torch.cuda.manual_seed_all(5)
        print(torch.cuda.device_count(), torch.cuda.is_available())
        print(torch.initial_seed(), flush=True)
        if os.fork() == 0:
            print(torch.tensor([2], device="cuda:1").item(), flush=True)
            os._exit(0)
        os.wait()
        print(torch.tensor([3], device="cuda").item())
    """
    assert machine.run(program, STAND_IN_CARDS="90 90").split() == ["2", "True", "5", "2", "3"]


def test_the_cuda_array_interface_describes_finished_shared_memory(machine):
    program = """
        import ctypes
        from ndloom import torch
        driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        def read(address):
            value = ctypes.c_int32()
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
            driver.cuCtxPushCurrent_v2(context)
            source = ctypes.c_void_p(address)
            assert driver.cuMemcpyDtoH_v2(ctypes.byref(value), source, ctypes.c_size_t(4)) == 0
            return value.value
        x = nl.arange(6, dtype="int32", device="gpu").reshape(2, 3) * 2
        seen = x.T[1:].__cuda_array_interface__
        address, is_read_only = seen.pop("data")
        assert seen == dict(version=3, shape=(2, 2), typestr="<i4", strides=(4, 12), stream=None)
        assert (read(address), is_read_only) == (2, False)
        x += 1
        assert read(address) == 3
        assert torch.empty(0, device="cuda").__cuda_array_interface__["data"] == (0, False)
        assert nl.ones(1, device="gpu", requires_grad=True).__cuda_array_interface__["data"][1]
        for other in (nl.ones(1), nl.empty(1, "bfloat16", device="gpu")):
            assert not hasattr(other, "__cuda_array_interface__")
        print(x.__dlpack_device__(), nl.from_dlpack(x, device="cpu").tolist())
    """
    assert machine.run(program) == "(2, 0) [[1, 3, 5], [7, 9, 11]]"


def test_a_transformer_trains(machine):
    assert_trains_as_on_the_cpu("transformer", OPENING, **machine.settings)
    assert machine.calls("gemm")
    assert max(map(int, machine.calls("download"))) <= 16
