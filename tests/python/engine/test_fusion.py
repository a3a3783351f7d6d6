import ndloom as nl
import numpy as np
import pytest
from support import LARGE, assert_close, assert_equal, run_python, to_numpy


@pytest.fixture(autouse=True)
def _fused():
    nl.set_engine("fused")


@pytest.fixture
def operands(device):
    tensors = [nl.random.normal(LARGE).to(device) for _ in range(2)]
    return [*tensors, *map(to_numpy, tensors)]


def passes(x):
    return nl.explain(x).split("\n\n")


def gelu(x, tanh):
    return 0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def test_a_chain_is_one_pass_and_allocates_only_its_result(operands, device):
    x, _, values, _ = operands
    before = nl.memory_stats(device)["allocations"]
    y = gelu(x, nl.tanh)
    (only,) = passes(y)
    assert "reads 1, writes 1" in only
    assert "tanh" in only
    nl.synchronize()
    assert nl.memory_stats(device)["allocations"] == before + 1
    assert nl.explain(y) == "no passes: it is computed"
    assert_close(y, gelu(values.astype(float), np.tanh), scale=4)


@pytest.mark.parametrize("first", [0, 1, 2])
def test_readers_and_a_write_share_a_pass_and_do_not_see_it(operands, first):
    a, b, left, right = operands
    c = a + b
    d = a - b
    b += d
    (only,) = passes([c, d, b][first])
    assert "reads 2, writes 3" in only
    [c, d, b][first].wait()
    assert_equal(c, left + right)
    assert_equal(d, left - right)
    assert_equal(b, right + (left - right))


def test_a_reduction_absorbs_its_chain(operands):
    a, b, left, right = operands
    loss = nl.mean(nl.square(a - b))
    (only,) = passes(loss)
    assert only.count("[stored]") == 1
    assert_close(loss, np.mean(np.square(left - right), dtype=float))


def test_a_write_absorbs_its_chain(operands, device):
    a, b, left, right = operands
    before = nl.memory_stats(device)["allocations"]
    a -= 0.5 * b * b
    a.wait()
    assert nl.memory_stats(device)["allocations"] == before
    assert_equal(a, left - np.float32(0.5) * right * right)


def test_a_held_value_is_one_more_output(operands):
    a, b, left, right = operands
    held = a * b
    result = held + 1
    assert "writes 2" in nl.explain(result)
    result.wait()
    assert nl.explain(held).startswith("no passes")
    assert_equal(held, left * right)


def test_a_dropped_value_is_never_computed(operands, device):
    before = nl.memory_stats(device)["allocations"]
    nl.exp(operands[0] + 1).sum()
    nl.synchronize()
    assert nl.memory_stats(device)["allocations"] == before


def test_a_broadcast_reduction_takes_its_own_pass(device):
    x = nl.random.normal((300, 200)).to(device)
    x.wait()
    centred = x - x.mean(1, keepdims=True)
    assert len(passes(centred)) == 2
    values = to_numpy(x).astype(float)
    assert_close(centred, values - values.mean(1, keepdims=True), scale=1)


def test_explain_changes_nothing(operands):
    y = operands[0] * 2
    assert nl.explain(y) == nl.explain(y)
    assert "t0 = multiply(in0, 2)  [stored]" in nl.explain(y)


def test_small_operations_run_at_once():
    assert nl.explain(nl.ones(16383) + 1) == "no passes: it is computed"


def test_a_chain_longer_than_the_window(operands):
    x, _, values, _ = operands
    for _ in range(200):
        x, values = x + 1, values + 1
    assert_equal(x, values)


def test_many_inputs_and_outputs_of_high_rank(device):
    shape = (2,) * 9
    values = [np.arange(512.0).reshape(shape) + i for i in range(20)]
    inputs = [nl.tensor(array, device=device) for array in values]
    nl.synchronize()
    results = [inputs[0].T + x for x in inputs]
    nl.synchronize()
    for result, array in zip(results, values, strict=True):
        assert_equal(result, values[0].T + array)


def test_work_on_shared_memory_finishes_at_the_call():
    array = np.ones(LARGE, np.float32)
    first = nl.from_numpy(array) + 1
    assert nl.explain(first).startswith("no passes")
    downstream = first * 2 + 1
    assert len(passes(downstream)) == 1
    array[:] = 7
    assert_equal(downstream, np.full(LARGE, 5))


def test_work_on_shared_memory_absorbs_the_chain_that_feeds_it():
    array, x = np.ones(LARGE, np.float32), nl.arange(float(LARGE))
    x.wait()
    with nl.profile() as profile:
        result = (x * 2 + 1) - nl.from_numpy(array)
        array[:] = 7
    assert [kernel.operations for kernel in profile.kernels] == [["multiply", "add", "subtract"]]
    assert_equal(result, np.arange(LARGE) * 2)


def test_exporting_waits_for_pending_readers():
    x = nl.arange(LARGE)
    y = x + 1
    x.numpy()[:] = 0
    assert_equal(y, np.arange(LARGE) + 1)
    assert "pass 1" in nl.explain(x + 1), "sharing ends with the array"


def test_the_environment_chooses_the_engine_and_threads():
    program = "print(nl.get_engine(), nl.get_num_threads(), nl.explain(nl.ones(10**6) + 1))"
    output = run_python(program, NDLOOM_ENGINE="sync", NDLOOM_NUM_THREADS="3")
    assert output == "sync 3 no passes: it is computed"


@pytest.mark.parametrize(
    "name", ["NDLOOM_ENGINE", "NDLOOM_NUM_THREADS", "NDLOOM_SIMD", "NDLOOM_GPU"]
)
def test_a_bad_setting_is_named(name):
    error = run_python("print(nl.ones(2) + 1, nl.num_gpus())", check=False, **{name: "wrong"})
    assert f"ValueError: {name}: 'wrong'" in error
