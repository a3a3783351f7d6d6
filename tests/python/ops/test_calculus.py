"""Integrals, slopes and interpolation of samples, and sums of exponentials."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from scipy import integrate
from support import assert_close, assert_equal, sample_on_opencl

INF, NAN = np.inf, np.nan
SAMPLES = np.random.default_rng(0).standard_normal((5, 3, 5))
POINTS = np.array([0, 0.5, 2, 3, 7])


@pytest.fixture
def device(device, request):
    sample_on_opencl(device, request.function is test_an_unused_row_of_logsumexp_gets_no_gradient)
    return device


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("spacing", [0.25, POINTS], ids=["step", "points"])
def test_integrals_and_slopes(spacing, axis, device):
    y = nl.tensor(SAMPLES, device=device)
    given = nl.tensor(spacing, device=device) if np.ndim(spacing) else spacing
    options = {"x" if np.ndim(spacing) else "dx": spacing, "axis": axis}
    assert_close(nl.trapezoid(y, given, axis=axis), integrate.trapezoid(SAMPLES, **options), 8, 4)
    expected = integrate.cumulative_trapezoid(SAMPLES, **options)
    assert_close(nl.cumulative_trapezoid(y, given, axis=axis), expected, 8, 4)
    for order in (1, 2):
        expected = np.gradient(SAMPLES, spacing, axis=axis, edge_order=order)
        assert_close(nl.gradient(y, given, axis=axis, edge_order=order), expected, 16, 8)


def test_coordinates_broadcast():
    grid = np.stack([POINTS, POINTS**2])
    y = SAMPLES[0, 0]
    assert_close(
        nl.trapezoid(nl.tensor(y), nl.tensor(grid)), [integrate.trapezoid(y, x) for x in grid], 8, 9
    )
    assert_close(
        nl.gradient(nl.tensor(y), nl.tensor(grid)), [np.gradient(y, x) for x in grid], 8, 4
    )


def test_integers_neither_wrap_nor_round_before_they_are_subtracted():
    times = nl.tensor([2**62, 2**62 + 1, 2**62 + 3])
    assert nl.trapezoid(nl.ones(3), times).item() == 3
    assert nl.gradient(times).tolist() == [1, 1.5, 2]
    assert nl.trapezoid(nl.ones(2), nl.tensor([5, 3], "uint8")).item() == -2
    assert nl.interp(times[:1] + 2, times, nl.tensor([0.0, 10, 20])).tolist() == [15]


def test_half_types_round_once():
    area = nl.trapezoid(nl.full(3, 6e4, "float16"), 0.25)
    assert (area.dtype, area.item()) == (nl.float16, 3e4)


def test_interp(device):
    at = np.array([[-1, 0, 0.2, 2], [6.9, 7, 8, NAN], [-INF, INF, 3, 2.5]])
    for values in (SAMPLES[0, 0], SAMPLES[0, 0] + 1j * SAMPLES[0, 1], [1, INF, INF, 2, -INF]):
        arguments = [nl.tensor(np.asarray(x), device=device) for x in (at, POINTS, values)]
        assert_close(nl.interp(*arguments), np.interp(at, POINTS, values), 8, 1)
        outside = nl.interp(*arguments, left=-5, right=9)
        assert_close(outside, np.interp(at, POINTS, values, -5, 9), 8, 1)


def test_interp_at_a_jump_and_with_one_point():
    at, points, values = [0.5, 1, 1.5], [0, 1, 1, 2], [0, 2, 6, 8]
    assert_equal(nl.interp(*map(nl.tensor, (at, points, values))), np.interp(at, points, values))
    assert nl.interp(nl.tensor(at), nl.ones(1), nl.tensor([3.0])).tolist() == [3] * 3


@pytest.mark.parametrize("length", [0, 1, 2, 3, 6, 13, 1000])
def test_logcumsumexp(length, device):
    values = 500 * np.random.default_rng(length).standard_normal((2, length))
    values[0, :2], values[1, 5:6] = -INF, INF
    expected = np.logaddexp.accumulate(values, 1)
    assert_close(nl.logcumsumexp(nl.tensor(values, device=device)), expected, 8, 1)
    assert_close(nl.logcumsumexp(nl.tensor(values.T, device=device), 0), expected.T, 8, 1)


def test_logcumsumexp_keeps_a_linear_amount_for_its_gradient():
    x = nl.zeros(2**16, requires_grad=True)
    nl.synchronize()
    before = nl.memory_stats()["in_use"]
    totals = nl.logcumsumexp(x)
    nl.synchronize()
    assert nl.memory_stats()["in_use"] - before < 8 * 4 * x.size
    assert_close(nl.gradients(totals[-1], [x])[0], np.full(x.size, 2.0**-16), 64)


@pytest.mark.parametrize("row", [[-INF, -INF], [INF, 0], [NAN, 0]])
def test_an_unused_row_of_logsumexp_gets_no_gradient(row, device):
    x = nl.tensor([[0, 0], row], device=device, requires_grad=True)
    nl.logsumexp(x, 1)[0].backward()
    assert x.grad.tolist() == [[0.5, 0.5], [0, 0]]
    (first,) = nl.gradients(nl.logsumexp(x, 1)[0], [x], create_graph=True)
    assert first.tolist() == [[0.5, 0.5], [0, 0]]
    assert nl.gradients(first[0, 0], [x])[0].tolist() == [[0.25, -0.25], [0, 0]]
    assert nl.isnan(nl.gradients(nl.logsumexp(x, 1)[1], [x])[0][1, 0])


def test_a_masked_row_passes_through_two_sums_of_exponentials():
    x = nl.tensor([[1e8, 1e8], [-INF, -INF]], requires_grad=True)
    assert nl.gradients(nl.logsumexp(nl.logsumexp(x, 1)), [x])[0].tolist() == [[0.5, 0.5], [0, 0]]


DIFFERENTIABLE = {
    "trapezoid": lambda y, x: [nl.trapezoid(y, x), nl.cumulative_trapezoid(y, x[0])],
    "gradient": lambda y, x: [
        nl.gradient(y, nl.cumulative_sum(x), edge_order=2),
        nl.gradient(y, x[0]),
    ],
    "interp": lambda y, x: nl.interp(y[0] * 4, nl.cumulative_sum(x), y[1]),
    "logcumsumexp": lambda y, x: nl.logcumsumexp(y * x),
}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives(name, order):
    check_derivatives(DIFFERENTIABLE[name], draw([(2, 5), (5,)], "float64"), order=order)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: nl.trapezoid(x, x[:2]), r"trapezoid: coordinates of shape \(2,\)"),
        (lambda x: nl.gradient(x, edge_order=3), "gradient: .* not 3"),
        (lambda x: nl.gradient(x[:2], edge_order=2), "gradient: a length of 2"),
        (lambda x: nl.interp(x, -x, x), "interp: .* one is -1"),
        (lambda x: nl.interp(x, x, x[:2]), r"interp: shapes \(3,\) and \(2,\)"),
        (lambda x: nl.logcumsumexp(x, 1), "logcumsumexp: "),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(nl.arange(3.0))
