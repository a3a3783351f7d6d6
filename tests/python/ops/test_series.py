"""The special functions that are series, against SciPy."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from scipy import special
from support import assert_close, assert_equal, sample_on_opencl, to_numpy

INF, NAN = np.inf, np.nan
UNARY = ["erfcx", "log_ndtr", "i0", "i1", "i0e", "i1e"]
SIZES = np.concatenate([np.linspace(0, 26, 521), np.geomspace(1e-20, 700, 200)])


def check(name, *arrays, digits=12, device="cpu"):
    result = getattr(nl, name)(*(nl.tensor(array, device=device) for array in arrays))
    expected = getattr(special, name)(*arrays)
    np.testing.assert_allclose(to_numpy(result), expected, 10.0**-digits, 1e-300, strict=True)


@pytest.mark.parametrize("name", UNARY)
def test_values(name, device):
    sample_on_opencl(device, name == "erfcx")
    check(name, np.concatenate([SIZES, -SIZES, [NAN]]), device=device)
    assert_close(getattr(nl, name)(nl.arange(-3, 4)), getattr(special, name)(np.arange(-3.0, 4)))


def test_far_out():
    for name in ("erfcx", "log_ndtr", "i0e", "i1e"):
        check(name, np.array([1e5, -1e5, 1e100, -1e100, INF, -INF]))
    assert_equal(nl.i1(nl.tensor([INF, -INF, -1e4])), [INF, -INF, -INF])
    assert nl.isfinite(nl.i0(nl.tensor(713, "float64")))


@pytest.mark.parametrize("name", ["gammainc", "gammaincc"])
def test_incomplete_gamma(name):
    a = np.array([0.001, 0.5, 1, 2, 7.3, 100, 9999, 1e4, 1e5])[:, None]
    check(name, a, abs(a + np.sqrt(a) * np.linspace(-30, 30, 121)), digits=8)
    check(name, a, np.geomspace(1e-10, 1e10, 81), digits=8)
    ends = np.array([0, 2, INF, -1, NAN])
    result = to_numpy(nl.gammainc(nl.tensor(ends[:, None]), nl.tensor(ends)))
    np.testing.assert_allclose(result[:3, :3], special.gammainc(ends[:3, None], ends[:3]))
    assert np.isnan(result[3:]).all()
    assert np.isnan(result[:, 3:]).all()


def test_zeta():
    powers = np.array([0.5, 1, 1.001, 2, 3, 7.5, 40, 100])[:, None]
    check("zeta", powers, np.concatenate([np.geomspace(0.01, 1e5, 60), [0, -2, -0.3, -4.25]]))
    assert nl.zeta(nl.tensor([1e30, INF]), 1).tolist() == [1, 1]


@pytest.mark.parametrize("order", [1, 2])
def test_derivatives(order):
    for name in UNARY:
        check_derivatives(getattr(nl, name), [np.array([-2.5, -0.4, 0.7, 6])], order=order)
    positive = np.array([0.4, 1.7, 6])
    check_derivatives(nl.zeta, [positive + 1, positive], order=order)
    check_derivatives(lambda x: nl.gammainc(2.5, x) * nl.gammaincc(0.7, x), [positive], order=order)


def test_slopes_at_zero_and_far_out():
    x = nl.tensor([0.0, -1e6], requires_grad=True)
    assert nl.gradients(nl.i1(x[0]), [x])[0].tolist() == [0.5, 0]
    assert_close(nl.gradients(nl.log_ndtr(x).sum(), [x])[0], [np.sqrt(2 / np.pi), 1e6])
    with pytest.raises(nl.AutogradError, match="gammainc: there is no gradient for a"):
        nl.gammainc(x, 1).sum().backward()
