"""Writes in place at indices: their values, their gradients, and that they touch little else."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from ndloom import mindspore, torch
from support import assert_close, assert_equal, sample_on_opencl

REDUCTIONS = {
    None: lambda terms: terms[-1],
    "sum": lambda terms: np.sum(terms, 0),
    "prod": lambda terms: np.prod(terms, 0),
    "mean": lambda terms: np.mean(terms, 0),
    "amax": lambda terms: np.max(terms, 0),
    "amin": lambda terms: np.min(terms, 0),
    "divide": lambda terms: terms[0] / np.prod(terms[1:], 0),
}
MODES = [(name, True) for name in REDUCTIONS] + [(name, False) for name in [*REDUCTIONS][1:-1]]


def reduced_rows(x, rows, values, reduce, include_self):
    result = x.copy()
    for row in set(rows):
        result[row] = REDUCTIONS[reduce]([x[row]] * include_self + [*values[rows == row]])
    return result


# Many indices for the tensor's length, a few, and few but too many to compare in pairs.
@pytest.mark.parametrize(("length", "count"), [(5, 12), (900, 12), (9000, 150), (5, 0)])
@pytest.mark.parametrize("dtype", ["float64", "float16"])
@pytest.mark.parametrize(("reduce", "include_self"), MODES)
def test_values(reduce, include_self, dtype, length, count, device):
    sample_on_opencl(device, (dtype, length) == ("float16", 900) and reduce in ("sum", "amax"))
    x, values = (each.astype(dtype) for each in draw([(length, 3), (count, 3)], "float64"))
    rows = np.random.default_rng(0).integers(0, min(length, count // 3 + 1), count)
    expected = reduced_rows(x.astype(float), rows, values.astype(float), reduce, include_self)
    options = {"reduce": reduce, "include_self": include_self}
    given, lines = nl.tensor(values, device=device), np.repeat(rows[:, None], 3, 1)
    for write in (
        lambda y: nl.put(y.T, rows - length, given.T, 1, **options),
        lambda y: nl.put(y.T, lines + length * np.arange(3), given, **options),
        lambda y: nl.scatter_into(y, 0, lines, given, **options),
        lambda y: nl.scatter_nd_into(y, rows[:, None], given, **options),
    ):
        y = nl.tensor(x, device=device)
        write(y)
        assert_close(y, expected, ulps=0.51 if dtype == "float16" else 8)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("length", [3, 200])
@pytest.mark.parametrize(("reduce", "include_self"), MODES)
def test_derivatives(reduce, include_self, length, order):
    def written(x, values):
        whole = nl.pad(x, [(0, length - 3)])
        nl.put(whole, [2, 0, 2], values, reduce=reduce, include_self=include_self)
        nl.put(whole[1:], [0, 1], values[:2] * 1.1, reduce=reduce, include_self=include_self)
        return whole[:3]

    check_derivatives(written, draw([(3,), (3,)], "float64"), order=order)


@pytest.mark.parametrize("length", [2, 200])
def test_the_old_value_shares_the_gradient_of_a_tie(length):
    x, values = nl.ones(length, requires_grad=True), nl.tensor([1.0, 0, 1], requires_grad=True)
    result = nl.put(x.copy(), [1, 1, 1], values, reduce="amax")
    of_x, of_values = nl.gradients(3 * result.sum(), [x, values])
    assert (of_x[:2].tolist(), of_values.tolist()) == ([3, 1], [1, 0, 1])


@pytest.mark.parametrize("length", [1, 10**6])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_types_add_in_float32(dtype, length):
    x = nl.full(length, 2048.0, dtype)
    ones = nl.full(64, 0.5, dtype, requires_grad=True)
    nl.put(x, nl.zeros(64, "int64"), ones, reduce="sum")
    assert x[0].item() == 2080
    assert_equal(nl.gradients(x[0], [ones])[0], np.ones(64))


def test_integer_quotients_are_truncated():
    x = nl.tensor([100, -7, 5], "int8")
    divisors = nl.tensor([16, 16, 2], "int8")
    assert nl.put(x, [0, 0, 1], divisors, reduce="divide").tolist() == [0, -3, 5]


def test_values_and_indices_are_read_before_the_write():
    x = nl.tensor([1, 2, 0])
    assert nl.put(x, x, x, reduce="sum").tolist() == [1, 3, 2]


@pytest.mark.parametrize("length", [3, 300])
def test_a_failed_write_changes_nothing(length):
    x, leaf = nl.ones(length, "int64"), nl.ones(length, requires_grad=True)
    for error, write in [
        (IndexError, lambda: nl.put(x, [0, length], 5)),
        (ValueError, lambda: nl.put(x, [0, 1], x[:3] * 5, reduce="prod")),
        (ValueError, lambda: nl.put(x, [0], 5, reduce="or")),
        (ValueError, lambda: nl.put(x, [0], 5, reduce="divide", include_self=False)),
        (ZeroDivisionError, lambda: nl.put(x, [0, 1], nl.tensor([5, 0]), reduce="divide")),
        (ValueError, lambda: nl.put(nl.broadcast_to(x, (2, length)), [0], 5)),
        (nl.AutogradError, lambda: nl.put(leaf, [0], 5, reduce="sum")),
        (nl.AutogradError, lambda: nl.put(leaf, [0], 5, reduce="amax")),
    ]:
        with pytest.raises(error):
            write()
        assert_equal(x, np.ones(length))
        assert_equal(leaf, np.ones(length))


def test_a_recorded_write_is_noticed_by_what_saved_the_tensor():
    x = nl.ones(3, requires_grad=True).exp()
    total = x.sum()
    nl.put(x, [0], 5.0, reduce="sum")
    with pytest.raises(nl.AutogradError):
        total.backward()


def test_take_from_any_layout(device):
    x = np.arange(240.0).reshape(4, 6, 10)
    positions = np.array([[0, -1], [77, 77]])
    for view in (lambda y: y.T, lambda y: y[::-1, 1:, ::2], lambda y: y[..., ::2]):
        assert_equal(nl.take(view(nl.tensor(x, device=device)), positions), view(x).take(positions))
    with pytest.raises(IndexError, match="take: 240 is out of range"):
        nl.take(nl.tensor(x, device=device).T, [240])
    check_derivatives(lambda y: nl.take(y.T, [7]), draw([(6, 6)], "float64"), order=2)


def bytes_spent(action):
    """What the kernels move, and the most memory that is added at once."""
    nl.synchronize()
    nl.reset_peak_memory()
    before = nl.memory_stats()["in_use"]
    with nl.profile() as profile:
        kept = action()
    assert kept is not None
    moved = sum(run.bytes_read + run.bytes_written for run in profile.kernels)
    return moved + nl.memory_stats()["peak"] - before


TORCH_CALLS = {
    "index_add_": lambda x, i, v: x.index_add_(0, i, v, alpha=2),
    "index_copy_": lambda x, i, v: x.index_copy_(0, i, v),
    "index_fill_": lambda x, i, v: x.index_fill_(0, i, v[0]),
    "index_reduce_": lambda x, i, v: x.index_reduce_(0, i, v, "prod"),
    "scatter_": lambda x, i, v: x.scatter_(0, i, v),
    "scatter_add_": lambda x, i, v: x.scatter_add_(0, i, v),
    "scatter_reduce_ mean": lambda x, i, v: x.scatter_reduce_(0, i, v, "mean", include_self=False),
    "scatter_reduce_ amax": lambda x, i, v: x.scatter_reduce_(0, i, v, "amax"),
    "put_": lambda x, i, v: x.view(1000, -1).T.put_(i, v, True),
    "index_put_": lambda x, i, v: x.view(1000, -1).index_put_((i, i), v, True),
    "take": lambda x, i, v: x.view(1000, -1).T.take(i),
}


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", TORCH_CALLS)
def test_two_elements_of_a_million_cost_little(name, dtype, recorded):
    x, index = torch.ones(10**6, dtype=dtype), torch.tensor([5, 5])
    values = torch.tensor([2, 3], dtype=dtype, requires_grad=recorded)
    assert bytes_spent(lambda: TORCH_CALLS[name](x, index, values)) < 20_000


@pytest.mark.parametrize("dtype", [mindspore.float32, mindspore.float16])
@pytest.mark.parametrize("kind", ["update", "add", "sub", "mul", "div", "max", "min"])
def test_mindspore_updates_cost_little(kind, dtype):
    ops = mindspore.ops
    x, index, values = ops.ones(10**6, dtype), mindspore.Tensor([5, 5]), ops.ones(2, dtype)
    for update in (
        lambda: getattr(ops, f"scatter_{kind}")(x, index, values),
        lambda: getattr(ops, f"scatter_nd_{kind}")(x, index[:, None], values),
        lambda: ops.index_add(x, index, values, 0),
    ):
        assert bytes_spent(update) < 20_000


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("reduce", ["prod", "amax", "amin"])
@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
def test_folds_at_the_ends_of_the_range(dtype, reduce, include_self):
    if dtype == "float32":
        low, high, odd = -np.inf, np.inf, np.nan
    else:
        low, high, odd = np.iinfo(dtype).min, np.iinfo(dtype).max, -3
    x = np.array([2, 2, 2, 2, odd, 7], dtype)
    values = np.array([low, high, odd, 5, 5, odd, 3], dtype)
    rows = np.array([0, 1, 2, 2, 3, 3, 4])
    expected = x.copy()
    for row in set(rows):
        terms = np.array([x[row]] * include_self + [*values[rows == row]], dtype)
        expected[row] = REDUCTIONS[reduce](terms).astype(dtype)
    found = nl.put(nl.tensor(x), rows, nl.tensor(values), reduce=reduce, include_self=include_self)
    assert_equal(found, expected)


def test_a_fold_reads_its_own_target_first():
    x = nl.tensor([1, 2, 0])
    assert nl.put(x, x, x, reduce="amax", include_self=False).tolist() == [0, 1, 2]


@pytest.mark.parametrize("reduce", [None, "sum", "amax"])
def test_indices_and_values_may_change_after_the_call(reduce):
    x, indices, values = nl.zeros(100_000), nl.arange(100_000), nl.arange(100_000.0)
    nl.put(x, indices, values, reduce=reduce)
    indices[:], values[:] = 0, -1
    assert_equal(x, np.arange(100_000.0))


@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (300, 500), (4, 5, 6)])
def test_rows_of_nonzero_and_a_whole_mask(shape):
    x = np.asarray(np.random.default_rng(0).integers(0, 3, shape))
    rows = torch.tensor(x).nonzero()
    assert rows.is_contiguous()
    np.testing.assert_array_equal(rows.numpy(), np.argwhere(x), strict=True)
    assert_equal(nl.tensor(x)[nl.tensor(x) > 1], x[x > 1])
