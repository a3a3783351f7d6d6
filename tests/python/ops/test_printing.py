import ndloom as nl
import numpy as np
import pytest


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (nl.tensor(3), "tensor(3)"),
        (nl.tensor([True, False]), "tensor([ True, False])"),
        (nl.tensor([1, -2.5]), "tensor([ 1.0, -2.5])"),
        (nl.tensor([1, np.nan, -np.inf]), "tensor([  1.,  nan, -inf])"),
        (nl.tensor([1e-6, 25]), "tensor([1.0e-06, 2.5e+01])"),
        (nl.tensor([1 / 3], "float64"), "tensor([0.33333333], dtype=float64)"),
        (nl.tensor([2**64 - 1], "uint64"), "tensor([18446744073709551615], dtype=uint64)"),
        (nl.tensor([1 - 0.5j]), "tensor([1.-0.5j])"),
        (nl.zeros((0, 2), "int64"), "tensor([], shape=(0, 2), dtype=int64)"),
        (nl.ones(1, requires_grad=True), "tensor([1.], requires_grad=True)"),
        (nl.arange(4).reshape(2, 1, 2), "tensor([[[0, 1]],\n\n        [[2, 3]]])"),
        (nl.arange(2000), "tensor([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,))"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text(x, expected):
    assert repr(x) == expected


def test_long_rows_wrap():
    lines = repr(nl.arange(200)).splitlines()
    assert max(map(len, lines)) <= 80
    assert eval("".join(lines), {"tensor": list}) == list(range(200))


def test_a_number_formats_as_one():
    assert f"{nl.tensor(0.125):.2e} {nl.tensor(2)}" == "1.25e-01 2"


def test_print_options():
    x, defaults = nl.arange(7) / 3e4, nl.get_printoptions()
    try:
        nl.set_printoptions(precision=1, threshold=5, edgeitems=2)
        assert repr(x) == "tensor([0.0e+00, 3.3e-05, ..., 1.7e-04, 2.0e-04], shape=(7,))"
        nl.set_printoptions(precision=5, threshold=float("inf"), linewidth=30, suppress=True)
        assert repr(x[:3]) == "tensor([0.00000, 0.00003,\n        0.00007])"
        with pytest.raises(ValueError, match="precision of -1"):
            nl.set_printoptions(precision=-1)
        assert nl.get_printoptions()["precision"] == 5
    finally:
        nl.set_printoptions(reset=True)
    assert nl.get_printoptions() == defaults
