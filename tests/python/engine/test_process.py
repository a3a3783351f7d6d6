"""The engine among threads, forks, signals and memory limits."""

from concurrent.futures import ThreadPoolExecutor

import ndloom as nl
import numpy as np
import pytest
from support import CAP_ADDRESS_SPACE, LARGE, run_capped, run_python, to_numpy


def test_threads_read_the_same_pending_tensors(device):
    x = nl.arange(LARGE, dtype="float64", device=device) * 2

    def work(offset):
        return [((x + offset) * step).sum().item() for step in range(20)]

    total = to_numpy(x + 0).sum()
    with ThreadPoolExecutor(8) as pool:
        for offset, sums in enumerate(pool.map(work, range(16))):
            assert sums == [(total + offset * LARGE) * step for step in range(20)]


def test_a_child_inherits_pending_and_running_work():
    program = """
    import os
    nl.set_num_threads(3)
    a = nl.ones((600, 600))
    running, pending = a @ a, a + 2
    child = os.fork()
    right = (running + pending).mean().item() == 603 and (a @ a)[5, 5].item() == 600
    if child == 0:
        os._exit(0 if right else 1)
    print(right, os.waitpid(child, 0)[1])
    """
    assert run_python(program) == "True 0"


@pytest.mark.parametrize("method", ["spawn", "forkserver", "fork"])
def test_workers_start_while_work_is_in_flight(method):
    program = f"""
    import multiprocessing, operator
    a = nl.ones((600, 600))
    running, pending = a @ a, a + 2
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        products = pool.starmap(operator.matmul, [(running, a), (pending, a)])
    print([product.mean().item() for product in products])
    """
    assert run_python(program) == "[360000.0, 1800.0]"


def test_exit_with_work_in_flight():
    assert run_python("a = nl.ones((1500, 1500)); b = a @ a @ a + 1; print('bye')") == "bye"


def test_an_interrupt_ends_a_wait_and_loses_nothing():
    program = """
    import signal
    nl.set_num_threads(2)
    a = nl.ones((2500, 2500), "int64")
    product = a @ a
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    try:
        product.wait()
    except KeyboardInterrupt:
        print(nl.explain(product))
    print(product[7, 7].item())
    """
    assert run_python(program).splitlines() == ["no passes: it is being computed", "2500"]


def test_running_out_of_memory_stays_with_the_tensor():
    program = f"""
    warm = nl.ones(10**6).sum().item()
    source = nl.ones(40_000_000, "uint8")
    {CAP_ADDRESS_SPACE}
    too_large = source.astype("complex128")
    beside = source + 1
    derived = nl.real(too_large[:5]) + 1
    for action in (nl.synchronize, too_large.wait, too_large.wait, derived.tolist, nl.synchronize):
        try:
            action()
        except MemoryError as error:
            print("out of memory on cpu" in str(error))
    print(beside[-1].item())
    del too_large, derived, action
    nl.synchronize()
    try:
        nl.empty(10**9)
    except MemoryError as error:
        print(str(error).startswith("empty: shape (1000000000,)"))
    """
    assert run_capped(program, NDLOOM_ENGINE="fused").split() == [*["True"] * 5, "2", "True"]


def test_the_cache_is_released_before_memory_runs_out():
    program = f"""
    warm = nl.ones(10**6).sum().item()
    {CAP_ADDRESS_SPACE}
    first = nl.empty(200 << 20, "uint8")
    del first
    print(nl.memory_stats()["cached"] >= 200 << 20, nl.empty(250 << 20, "uint8").size >> 20)
    """
    assert run_capped(program) == "True 250"


def test_buffers_are_reused_and_released(device):
    nl.empty_cache()
    nl.ones(LARGE, device=device).wait()
    nl.synchronize()
    cached = nl.memory_stats(device)["cached"]
    assert cached >= 4 * LARGE
    held = nl.empty(LARGE, device=device)
    assert nl.memory_stats(device)["cached"] < cached
    del held
    nl.empty_cache()
    assert nl.memory_stats(device)["cached"] == 0


def test_dead_inputs_do_not_pile_up_in_the_window(device):
    size = 4_000_000
    total = nl.zeros(size, device=device)
    nl.reset_peak_memory(device)
    before = nl.memory_stats(device)["in_use"]
    for _ in range(60):
        total += nl.random.uniform(size, device=device)
    assert np.isclose(total.mean().item(), 30, rtol=1e-3)
    assert nl.memory_stats(device)["peak"] - before < 24 * 4 * size


@pytest.mark.parametrize("write", ["w += nl.flip(w)", "w[...] = nl.flip(w)"])
def test_a_write_that_lacks_memory_to_start_leaves_the_old_value(write):
    program = f"""
    w = nl.ones(400 << 20, "uint8")
    {CAP_ADDRESS_SPACE}
    try:
        {write}
    except MemoryError as error:
        print("overlaps the destination" in str(error))
    print(w.min().item(), w.max().item())
    """
    assert run_capped(program) == "True\n1 1"


@pytest.mark.parametrize("engine", ["fused", "sync"])
def test_only_a_whole_overwrite_clears_a_failure(engine):
    program = f"""
    w = nl.ones(40_000_000, "uint8")
    {CAP_ADDRESS_SPACE}
    too_large = w.astype("complex128")
    w[:5] = nl.real(too_large[:5])
    del too_large
    for overwritten in (w[:0], w[1:], w):
        try:
            overwritten[...] = 7
            print(w.min().item())
        except MemoryError:
            print("lost")
        nl.set_engine("{engine}")
    nl.synchronize()
    """
    assert run_capped(program, NDLOOM_ENGINE="fused").split() == ["lost", "lost", "7"]


def test_any_number_of_arrays_may_share_a_storage():
    x = nl.zeros((2, 20000))
    views = [memoryview(x) for _ in range(2**20)]
    x += 1
    assert np.asarray(views[0])[1, -1] == 1
    del views
    nl.set_engine("fused")
    assert nl.explain(x + 1).startswith("pass 1")


@pytest.mark.parametrize(
    "slow", ["nl.polygamma(5, nl.linspace(1, 2, 10**6))", "nl.linspace(1, 2, 10**7) ** (0.3 + 1j)"]
)
def test_an_interrupt_ends_a_wait_for_a_slow_function(slow):
    program = f"""
    import signal
    nl.set_num_threads(2)
    result = {slow}
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    try:
        result.wait()
    except KeyboardInterrupt:
        print(nl.explain(result))
    """
    assert run_python(program) == "no passes: it is being computed"


@pytest.mark.parametrize("name", ["svd", "eig"])
def test_an_interrupt_abandons_a_decomposition(name):
    program = f"""
    import os, signal
    x = nl.random.normal((3000, 3000))
    nl.linalg.{name}(nl.eye(2))
    threads = lambda: len(os.listdir("/proc/self/task"))
    before = (x + 1).sum().item() and threads()
    def interrupt(*_):
        if threads() > before:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.3, 0.05)
    try:
        nl.linalg.{name}(x)
    except KeyboardInterrupt:
        print(threads() - before, nl.linalg.svdvals(2 * nl.eye(2)).tolist())
    """
    assert run_python(program) == "1 [2.0, 2.0]"
