"""What ndloom does not implement gives NumPy's own result."""

import ndloom as nl
import numpy as np
import pytest
import scipy.signal
from against_numpy import cases, evaluate, on_numpy

LEFT_TO_NUMPY = """
np.pad(x, ((1, 2), (0, 1)), mode="median")
np.histogram(v, bins=3, weights=v)
np.histogram2d(x[0], v, 2)
np.convolve(v, v, "same")
np.polyfit(v, v * v, 2)
np.block([[x, y], [y, x]])
np.apply_along_axis(np.ptp, 0, x)
np.fft.irfft2(z, (4, -1))
np.unique(k, axis=0)
np.quantile(x, 0.5, method="hazen")
np.ravel(x.T, "K")
np.isin(k, k[0, :1], kind="table")
np.matmul(q, q, axes=[(1, 0), (0, 1), (0, 1)])
np.spacing(x)
np.add.reduceat(v, [0, 2])
np.subtract.reduce(x)
signal.welch(x, nperseg=4)
"""


@pytest.mark.parametrize("expression", cases(LEFT_TO_NUMPY))
def test_the_result_is_numpys(expression):
    found = evaluate(expression, nl.tensor, signal=scipy.signal)
    expected = on_numpy(expression, signal=scipy.signal)
    parts = zip(found, expected, strict=True) if type(expected) is tuple else [(found, expected)]
    for part, expected_part in parts:
        np.testing.assert_allclose(np.asarray(part), expected_part, 1e-12, 1e-12, strict=True)


def test_writes_reach_the_tensor():
    x = nl.zeros(3)
    np.add.at(x, nl.tensor([0, 0]), 1)
    assert np.spacing(nl.ones(1), out=(last := x[2:])) is last
    assert x.tolist() == [2, 0, 2**-23]


def test_it_raises_only_where_a_gradient_would_be_lost():
    x, out = nl.tensor([1.0, 2.0, 2.5], requires_grad=True), np.zeros(3)
    for losing in (lambda: np.convolve(x, x), lambda: np.putmask(out, [1, 1, 1], x)):
        with pytest.raises(nl.AutogradError, match=r"numpy\.\w+ to NumPy.*detach"):
            losing()
    assert not out.any()
    assert np.digitize(x, [2]).tolist() == [0, 1, 1]
    assert np.histogram(x, 2)[0].tolist() == [1, 2]
    with nl.no_grad():
        assert np.convolve(x, [2]).tolist() == [2, 4, 5]


@pytest.mark.parametrize(
    "x", [nl.ones(2, "bfloat16"), nl.ones(2, device="meta")], ids=["half", "meta"]
)
def test_what_numpy_cannot_read_is_refused(x):
    with pytest.raises(TypeError, match=r"numpy\.convolve to NumPy, which cannot read"):
        np.convolve(x, x)
