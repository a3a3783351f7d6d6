import ndloom as nl
import pytest


@pytest.fixture(params=["cpu", pytest.param("gpu:0", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(params=[*nl.simd_targets(), pytest.param("gpu:0", marks=pytest.mark.gpu)])
def kernels(request):
    """The device to use, once for each SIMD target that this CPU runs and once for the GPU."""
    if request.param == "gpu:0":
        return request.param
    nl.set_simd_target(request.param)
    return "cpu"


@pytest.fixture(autouse=True)
def _fresh_state():
    engine, threads, target = nl.get_engine(), nl.get_num_threads(), nl.get_simd_target()
    nl.random.seed(0)
    yield
    nl.set_engine(engine)
    nl.set_simd_target(target)
    if nl.get_num_threads() != threads:
        nl.set_num_threads(threads)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and nl.num_gpus() == 0:
        pytest.skip("no GPU: " + "; ".join(nl._core.describe_gpus()))
