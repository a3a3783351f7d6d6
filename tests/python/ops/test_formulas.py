"""Short elementwise formulas and windows against NumPy and SciPy."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from ndloom import _parts
from scipy import signal, special
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy

INF, NAN = np.inf, np.nan

# Each function, its reference, and the range of its argument.
UNARY = {
    "deg2rad": (nl.deg2rad, np.deg2rad, -720, 720),
    "rad2deg": (nl.rad2deg, np.rad2deg, -9, 9),
    "rcbrt": (nl.rcbrt, lambda x: 1 / np.cbrt(x), -9, 9),
    "entr": (nl.entr, special.entr, -0.5, 4),
    "ndtr": (nl.ndtr, special.ndtr, -3, 6),
    "ndtri": (nl.ndtri, special.ndtri, 0, 1),
    "mvlgamma": (lambda x: nl.mvlgamma(x, 4), lambda x: special.multigammaln(x, 4), 1.6, 40),
    "angle": (nl.angle, np.angle, -3, 3),
}


@pytest.fixture
def device(device, request):
    sample_on_opencl(device, request.function is test_complex_numbers_from_parts)
    return device


@pytest.mark.parametrize("name", UNARY)
def test_values(name, device):
    ours, theirs, low, high = UNARY[name]
    for dtype in FLOATS if device == "cpu" else ["float32"]:
        x = nl.tensor(np.random.default_rng(0).uniform(low, high, (20, 10)), dtype).to(device)
        result = ours(x)
        assert result.dtype == dtype
        assert_close(result, theirs(to_numpy(x).astype(float)), 1 if "16" in dtype else 8, 1e-4)
    assert ours(nl.tensor([2], device=device)).dtype == nl.float32


DIFFERENTIABLE = {
    "angles": lambda a, b: nl.deg2rad(a) * nl.rad2deg(b),
    "rcbrt": lambda a, b: nl.rcbrt(a - b),
    "entr": lambda a, b: nl.entr(a * b),
    "normal": lambda a, b: nl.ndtr(a) * nl.ndtri(b / 3),
    "mvlgamma": lambda a, b: nl.mvlgamma(a + b + 1, 3),
    "frexp": lambda a, b: nl.frexp(a * b)[0],
    "heaviside": lambda a, b: nl.heaviside(nl.tensor([0.0, 1, -1], "float64"), a) * b,
    "guarded": lambda a, b: [nl.xdivy(a, b), nl.divide_no_nan(a, b), nl.multiply_no_nan(a, b)],
    "add_n": lambda a, b: nl.add_n([a, a * b, a]),
    "make_complex": lambda a, b: nl.make_complex(a, b) ** 2,
    "polar": nl.polar,
    "angle": lambda a, b: nl.angle(a + 1j * b),
}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives(name, order):
    check_derivatives(DIFFERENTIABLE[name], draw([(2, 3), (3,)], "float64"), order=order)


def test_frexp(device):
    values = np.array([0, -0.0, 1, -6.5, 5e-324, 1.7e308, 2.0**60 - 256, 0.5, INF, -INF, NAN])
    mantissa, exponent = nl.frexp(nl.tensor(values, device=device))
    assert exponent.dtype == nl.int32
    assert_equal(mantissa, np.frexp(values)[0])
    assert_equal(exponent, np.where(np.isfinite(values), np.frexp(values)[1], 0))


def test_heaviside(device):
    values = np.array([-INF, -2, -0.0, 0, 1e-30, INF, NAN], "float32")
    assert_equal(nl.heaviside(nl.tensor(values, device=device), 0.5), np.heaviside(values, 0.5))
    steps = nl.heaviside(nl.tensor([-3, 0, 4], "int8", device=device), 7)
    assert (steps.dtype, steps.tolist()) == (nl.int8, [0, 7, 1])


def test_zeros_that_win_over_nan(device):
    a, b = (nl.tensor(x, device=device) for x in ([0, 0, INF, NAN, 6.0], [0, NAN, 0, 0, 4.0]))
    assert_equal(nl.xdivy(a, b), [0, 0, INF, NAN, 1.5])
    assert_equal(nl.divide_no_nan(a, b), [0, NAN, 0, 0, 1.5])
    assert_equal(nl.multiply_no_nan(a, b), [0, NAN, 0, 0, 24])
    whole = nl.tensor([-7, 7, 2**62 + 1], device=device)
    assert nl.divide_no_nan(whole, nl.tensor([2, 0, 1], device=device)).tolist() == [
        -3,
        0,
        2**62 + 1,
    ]


def test_add_n_rounds_once_and_makes_a_new_tensor():
    terms = [nl.tensor([value], "float16") for value in (2048, 1, 1)]
    assert nl.add_n(terms).tolist() == [2050]
    x = nl.ones(2)
    nl.add_n([x])[...] = 5
    assert x.tolist() == [1, 1]


def test_complex_numbers_from_parts(device):
    z = nl.make_complex(
        nl.tensor([[1.0], [INF]], device=device), nl.tensor([NAN, 2], device=device)
    )
    assert z.dtype == nl.complex64
    assert_equal(nl.real(z), [[1, 1], [INF, INF]])
    assert_equal(nl.imag(z), [[NAN, 2], [NAN, 2]])
    radii, turns = draw([(5,), (5,)], "float64")
    z = nl.polar(nl.tensor(radii, device=device), nl.tensor(turns, device=device))
    assert_close(z, radii * np.exp(1j * turns))
    assert_close(nl.angle(z), turns)


def test_whole_comparisons(device):
    x = nl.tensor([1, NAN, INF], device=device)
    assert [nl.allclose(x, x * 1.000001, equal_nan=e).item() for e in (True, False)] == [
        True,
        False,
    ]
    assert not nl.allclose(x, x + 1, equal_nan=True)
    assert [nl.array_equal(x, x, equal_nan=e).item() for e in (True, False)] == [True, False]
    assert not nl.array_equal(x[:1], x[0])


def test_integers_round_to_zero_far_from_the_point():
    x = nl.tensor([-(2**63), 4 * 10**18])
    assert nl.round_decimals(x, -20).tolist() == [0, 0]
    assert nl.round_decimals(x[1], -19).item() == 0
    with pytest.raises(OverflowError, match="round_decimals"):
        nl.round_decimals(x, -19)


WINDOWS = {
    "bartlett": ("bartlett", ()),
    "blackman": ("blackman", ()),
    "hamming": (("general_hamming", 0.6), (0.6, 0.4)),
    "hann": ("hann", ()),
    "kaiser": (("kaiser", 7.5), (7.5,)),
}


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("name", WINDOWS)
def test_windows(name, periodic, device):
    theirs, parameters = WINDOWS[name]
    make = getattr(_parts, f"{name}_window")
    for length in (1, 2, 7, 64):
        window = make(nl.Tensor, length, periodic, "float64", device, *parameters)
        assert_close(window, signal.get_window(theirs, length, periodic), 16, 1)
    assert make(nl.Tensor, 0, periodic, "float32", device, *parameters).shape == (0,)
    with pytest.raises(ValueError, match=f"{name}_window: the length -1"):
        make(nl.Tensor, -1, periodic, "float32", device, *parameters)
    with pytest.raises(TypeError, match=f"{name}_window: .*int32"):
        make(nl.Tensor, 3, periodic, "int32", device, *parameters)


def test_a_narrow_kaiser_window_does_not_overflow():
    assert _parts.kaiser_window(nl.Tensor, 3, False, "float64", None, 2000).tolist() == [0, 1, 0]


def test_logspace(device):
    powers = _parts.logspace(nl.Tensor, -3, 5, 7, 2.5, False, "float64", device)
    assert_close(powers, np.logspace(-3, 5, 7, False, 2.5), 16)
    assert _parts.logspace(nl.Tensor, 0, 3, 4, 10, True, "int64", None).tolist() == [
        1,
        10,
        100,
        1000,
    ]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: nl.mvlgamma(nl.ones(2), 0), ValueError, "mvlgamma: .* not 0"),
        (lambda: nl.add_n([]), ValueError, "add_n: "),
        (lambda: nl.add_n([nl.ones(2), nl.ones(1)]), ValueError, r"add_n: .*\(2,\) and \(1,\)"),
        (lambda: nl.allclose(nl.ones(2), 1, rtol=-1), ValueError, "allclose: rtol -1"),
        (lambda: nl.polar(nl.ones(2), nl.ones(3)), ValueError, "polar: "),
        (lambda: nl.heaviside(nl.ones(2, "complex64"), 1), TypeError, "heaviside: .*complex64"),
    ],
)
def test_errors(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
