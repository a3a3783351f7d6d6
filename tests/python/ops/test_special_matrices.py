"""Gradients where values repeat, the matrix is singular, or its scale is extreme."""

import warnings

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw, project
from ndloom import linalg
from support import to_numpy

ROTATION = np.linalg.qr(draw([(3, 3)], "float64")[0])[0]
ONE_TO_NINE = np.arange(1.0, 10).reshape(3, 3)


def rotated(*values):
    return ROTATION * values @ ROTATION.T


def adjoint(x):
    return nl.conj(x).mT


def polar(a):
    u, _, vh = linalg.svd(a, full_matrices=False)
    return u @ vh


def rebuilt_from_svd(a):
    u, s, vh = linalg.svd(a, full_matrices=False)
    return (u * s) @ vh


def rank_one(a):
    u, s, vh = linalg.svd(a, full_matrices=False)
    return (u[:, :1] * s[:1]) @ vh[:1]


def hermitian(function):
    def applied(a):
        w, v = linalg.eigh((a + adjoint(a)) / 2)
        return function(w, v)

    return applied


def rebuilt_from_eig(a):
    w, v = linalg.eig(a)
    return (v * w) @ linalg.inv(v)


def product_of(decompose):
    return lambda a: (parts := decompose(a))[-2] @ parts[-1]


rebuilt_from_eigh = hermitian(lambda w, v: (v * w) @ adjoint(v))
exponential = hermitian(lambda w, v: (v * nl.exp(w)) @ adjoint(v))
lower_projector = hermitian(lambda w, v: v[:, :2] @ adjoint(v[:, :2]))
top_pair = hermitian(lambda w, v: w[-1] * v[:, -1:] @ adjoint(v[:, -1:]))

SPECIAL = {
    "identity": np.eye(3),
    "pair": np.diag([3.0, 1, 1]),
    "rotated pair": rotated(3, 1, 1),
    "zeros": np.zeros((3, 3)),
    "rank one": np.diag([3.0, 0, 0]),
    "rotated rank one": rotated(3, 0, 0),
    "rank two": ONE_TO_NINE,
    "Jordan": np.array([[1.0, 1, 0], [0, 1, 0], [0, 0, 3]]),
    "near pair": rotated(3, 1, 1 + 1e-10),
}
SPECIAL["rotated Jordan"] = ROTATION @ SPECIAL["Jordan"] @ ROTATION.T
SMOOTH = {
    "svd": rebuilt_from_svd,
    "eigh": rebuilt_from_eigh,
    "exponential": exponential,
    "eig": rebuilt_from_eig,
    "qr": product_of(linalg.qr),
    "lu": lambda a: (parts := linalg.lu(a))[0] @ parts[1] @ parts[2],
    "svdvals": lambda a: (linalg.svdvals(a) ** 2).sum(),
    "eigvalsh": lambda a: (linalg.eigvalsh(a + a.T) ** 3).sum(),
    "eigvals": lambda a: (linalg.eigvals(a) ** 2).sum(),
}


def gradient(function, array, order=1, scale=1.0):
    x = nl.tensor(array, requires_grad=True)
    result = project(function(x))
    for _ in range(order - 1):
        result = project(nl.gradients(result, [x], create_graph=True)) * scale
    return to_numpy(nl.gradients(result, [x])[0])


def differences(function, array, order):
    def value(x):
        if order == 1:
            return project(function(nl.tensor(x))).item()
        return project(nl.tensor(gradient(function, x))).item()

    # Stepping off in a general direction first keeps the points themselves from being special.
    centre = array + 1e-6 * draw([array.shape], "float64", 7)[0]
    steps = 1e-4 * np.eye(array.size).reshape(-1, *array.shape)
    return np.reshape([value(centre + h) - value(centre - h) for h in steps], array.shape) / 2e-4


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("matrix", SPECIAL)
@pytest.mark.parametrize("name", SMOOTH)
def test_a_gradient_is_right_or_refused(name, matrix, order):
    function, array = SMOOTH[name], SPECIAL[matrix]
    with warnings.catch_warnings(action="ignore", category=linalg.LinAlgWarning):
        try:
            found = gradient(function, array, order)
        except (nl.AutogradError, linalg.LinAlgError) as error:
            assert "repeated" in str(error) or "singular" in str(error)  # noqa: PT017
            return
        if not np.isnan(found).all():
            np.testing.assert_allclose(found, differences(function, array, order), 1e-4, 2e-2)


def test_the_nearest_rotation_to_the_identity(device):
    a = nl.tensor(np.eye(2), device=device, requires_grad=True)
    polar(a)[0, 1].backward()
    assert a.grad.tolist() == [[0, 0.5], [-0.5, 0]]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    ("function", "array"),
    [
        *((polar, a) for a in (np.eye(3), ROTATION, rotated(3, 1, 1), ROTATION[:2], np.eye(4, 2))),
        *((f, a) for f in (rank_one, top_pair) for a in (np.diag([3.0, 1, 1]), rotated(3, 1, 1))),
        *((f, a) for f in (rank_one, top_pair) for a in (rotated(3, 1e-9, 1e-9),)),
        *((lower_projector, a) for a in (np.diag([1.0, 1, 3]), rotated(1, 3, 1), rotated(0, 0, 3))),
        (top_pair, np.diag([0.0, 0, 3])),
        (hermitian(lambda w, v: abs(v[:, -1] * v[0, -1]) ** 2 + w.sum()), np.diag([3.0, 0, 0])),
        (lambda a: nl.trace(exponential(a)), np.eye(3)),
        (lambda a: exponential(a)[0, 0], np.eye(3)),
        (lambda a: linalg.eigvals(a).sum(), np.eye(3)),
        (lambda a: linalg.matrix_norm(a, ord="nuc"), np.eye(3)),
    ],
)
def test_repeated_values_that_leave_a_gradient(function, array, dtype):
    check_derivatives(function, [array.astype(dtype)])


@pytest.mark.parametrize("matrix", ["identity", "pair", "rotated pair"])
def test_the_nuclear_norm_has_a_second_derivative_at_repeated_values(matrix):
    check_derivatives(lambda a: linalg.matrix_norm(a, ord="nuc"), [SPECIAL[matrix]], order=2)


@pytest.mark.parametrize("array", [np.zeros((2, 2)), np.diag([2.0, 0])])
def test_the_nuclear_norm_takes_no_slope_from_a_zero_value(array):
    np.testing.assert_array_equal(
        gradient(lambda a: linalg.matrix_norm(a, ord="nuc"), array) != 0, array != 0
    )


def test_a_rotation_in_single_precision():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 40)))[0]
    found = gradient(polar, rotation.astype("float32"))
    np.testing.assert_allclose(found, gradient(polar, rotation), atol=1e-3)


def test_a_large_spectrum_is_not_taken_for_a_repeated_one():
    array = np.random.default_rng(0).normal(size=(200, 200)).astype("float32")
    (weights,) = draw([array.shape], "float64", array.size)
    np.testing.assert_allclose(gradient(rebuilt_from_svd, array), weights, atol=0.1)


@pytest.mark.parametrize(
    ("function", "array"),
    [
        (lambda a: rebuilt_from_svd(a)[0, 1], np.eye(2)),
        (lambda a: rebuilt_from_svd(a)[0, 1], np.zeros((2, 2))),
        (lambda a: rebuilt_from_eigh(a).sum(), np.diag([0.0, 0, 3])),
        (lambda a: rebuilt_from_eig(a)[0, 1], np.eye(2)),
        (hermitian(lambda w, v: ((v * nl.log(w)) @ v.T).sum()), np.eye(2)),
        (lambda a: linalg.svd(a).U, ROTATION),
        (lambda a: linalg.eig(a).eigenvectors[:, 2], SPECIAL["Jordan"]),
        (lambda a: (linalg.eigvals(a) ** 2).sum(), np.eye(2, k=1)),
    ],
)
def test_repeated_values_that_leave_none(function, array):
    with pytest.raises(nl.AutogradError, match="repeated values"):
        gradient(function, array)


def test_a_matrix_that_is_left_out_does_not_spoil_its_batch():
    def second(a):
        w, v = linalg.eigh(a + a.mT)
        return ((v * nl.exp(w / 9)[:, None]) @ v.mT)[1]

    check_derivatives(second, [np.stack([np.eye(3), rotated(1, 2, 3)])])


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("matrix", SPECIAL)
def test_a_determinant_is_smooth_everywhere(matrix, order, dtype):
    phases = np.exp(1j * np.arange(3)) if dtype == "complex128" else 1
    check_derivatives(linalg.det, [SPECIAL[matrix] * phases], order=order)


@pytest.mark.parametrize("scale", [1e-22, 1e25])
def test_cofactors_fit_where_the_determinant_does_not(scale):
    a = nl.tensor([[3 * scale, scale], [0, scale]], requires_grad=True)
    linalg.det(a).backward()
    np.testing.assert_allclose(to_numpy(a.grad) / scale, [[1, 0], [-1, 3]], atol=1e-6)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("dtype", "exponent"), [("float32", 80), ("float64", 600)])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("function", "degree"),
    [
        (rebuilt_from_svd, 1),
        (lambda a: polar(a[:2]), 0),
        (rank_one, 1),
        (top_pair, 1),
        (lower_projector, 0),
        (lambda a: abs(linalg.eig(a).eigenvectors).sum(), 0),
        (lambda a: linalg.qr(a).Q, 0),
        (lambda a: linalg.lu(a).L, 0),
        (lambda a: linalg.pinv(a[:2]), -1),
        (lambda a: linalg.lstsq(a[:, :2], a[:, 2]).solution, 0),
        (lambda a: linalg.solve(a, a[0]), 0),
        (linalg.inv, -1),
        (lambda a: linalg.cholesky(a + a.T), 0.5),
        (lambda a: linalg.matrix_norm(a), 1),
        (lambda a: linalg.matrix_norm(a, ord="nuc"), 1),
    ],
)
def test_scale_changes_only_the_scale(function, degree, sign, dtype, exponent, order):
    array, scale = rotated(3, 2, 1) + np.eye(3, k=1) / 4, 2.0 ** (sign * exponent)
    found = gradient(
        lambda a: function(a) / scale**degree, (array * scale).astype(dtype), order, scale
    )
    expected = gradient(function, array, order)
    if not np.isnan(found).all():
        np.testing.assert_allclose(found * scale, expected, atol=1e-3)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("values", "order"), [((3, 2, 0.5), 1), ((3, 2, 0.5), 2), ((3, 3, 1), 1)])
@pytest.mark.parametrize("shape", [(3, 3), (4, 3), (3, 4)])
def test_a_pseudo_inverse_that_drops_a_value(shape, values, order, dtype):
    u, _, vh = np.linalg.svd(draw([shape], dtype)[0], full_matrices=False)
    check_derivatives(lambda a: linalg.pinv(a, rtol=0.5), [u * values @ vh], order=order)


def test_an_unfinished_cholesky_factor_has_no_gradient():
    array = np.array([[[4.0, 2], [2, 2]], [[1, 2], [2, 1]]])
    factor = lambda a: linalg.cholesky_with_info(a + a.mT)[0]  # noqa: E731
    assert np.isnan(gradient(factor, array)).all((1, 2)).tolist() == [False, True]
    check_derivatives(lambda a: (factor(a)[0], factor(a)[1, 0, 0]), [array])


def whitening(covariance):
    w, v = linalg.eigh(covariance)
    return (v * (w[..., None, :] + 0.01) ** -0.5) @ adjoint(v)


def principal_component(covariance):
    w, v = linalg.eigh(covariance)
    return abs(v[..., -1]) ** 2 + (w[..., -1] / w.sum(-1))[..., None]


def covariance_of(x):
    product = adjoint(x) @ x / x.shape[-2]
    return (product + adjoint(product)) / 2


def deficient_data(kind, dtype):
    random = np.random.default_rng(0)
    data = random.normal(size=(2, 8, 5))
    if dtype == "complex128":
        data = data + 1j * random.normal(size=data.shape)
    return (data[:, :2] if kind == "few rows" else data * [1, 0, 1, 0, 0]).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("kind", ["few rows", "zero columns"])
@pytest.mark.parametrize("function", [whitening, principal_component])
def test_data_with_null_directions(function, kind, dtype):
    data = deficient_data(kind, dtype)
    composed = lambda x: function(covariance_of(x))  # noqa: E731
    if dtype == "float32":
        expected = gradient(composed, data.astype("float64"))
        np.testing.assert_allclose(gradient(composed, data), expected, atol=2e-3)
    else:
        check_derivatives(composed, [data])


@pytest.mark.parametrize(
    "covariance",
    [
        lambda x: x.T @ x + x[:5],
        lambda x: (x.T + 1) @ x - nl.ones((5, 8), "float64") @ x.detach(),
        lambda x: (y := x + nl.eye(8, 5) - x.detach()).T @ y,
    ],
)
def test_a_product_that_can_split_its_repeated_values(covariance):
    with pytest.raises(nl.AutogradError, match="repeated values"):
        gradient(lambda x: whitening(covariance(x)), np.zeros((8, 5)))


def test_whitening_data_with_faint_directions():
    data = np.triu(np.random.default_rng(32).normal(size=(32, 32)), 1).astype("float32")
    composed = lambda x: whitening(covariance_of(x))  # noqa: E731
    expected = gradient(composed, data.astype("float64"))
    assert np.linalg.norm(gradient(composed, data) - expected) < np.linalg.norm(expected) / 100


def test_null_directions_matter_to_a_second_derivative():
    with pytest.raises(nl.AutogradError, match="repeated values"):
        gradient(lambda x: whitening(x.T @ x), deficient_data("zero columns", "float64")[0], 2)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("array", [SPECIAL["Jordan"], np.eye(3, k=1)])
def test_the_sum_of_defective_eigenvalues_is_the_trace(array, power, order):
    found = gradient(lambda a: nl.real(linalg.eigvals(a).sum() + 1) ** power, array, order)
    expected = gradient(lambda a: (nl.trace(a) + 1) ** power + 0 * (a * a).sum(), array, order)
    np.testing.assert_allclose(found, expected, atol=1e-12)
