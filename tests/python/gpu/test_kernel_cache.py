import pytest
from support import run_python

pytestmark = pytest.mark.gpu

PROGRAM = """
for size, factor in [(10, 2.0), (70_001, -0.5)]:
    x = nl.tensor(np.ones(size + 1, np.float32), device="gpu")[1:]
    print((x * factor)[-1].item())
"""


def run(folder):
    assert run_python(PROGRAM, NDLOOM_CACHE_DIR=str(folder)).split() == ["2.0", "-0.5"]


def test_sizes_and_scalars_share_a_kernel_that_later_processes_reuse(tmp_path):
    run(tmp_path)
    (binary,) = tmp_path.glob("kernels/*.binary")
    written = binary.stat().st_mtime_ns
    run(tmp_path)
    assert binary.stat().st_mtime_ns == written

    intact = binary.read_bytes()
    binary.write_bytes(intact[: len(intact) // 2])
    run(tmp_path)
    assert len(binary.read_bytes()) > len(intact) // 2


def test_a_cache_that_cannot_be_written_is_passed_over(tmp_path):
    (tmp_path / "file").touch()
    run(tmp_path / "file")
