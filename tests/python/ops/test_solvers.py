"""Triangular and least-squares systems, LU factors and the exponential, on awkward matrices."""

import ndloom as nl
import numpy as np
import pytest
import scipy.linalg
from derivatives import check_derivatives, draw
from support import assert_close, assert_equal, random_tensor, to_numpy


def test_a_triangular_solve_reads_only_its_triangle():
    a = nl.tensor([[np.nan, np.nan], [2, 0]])
    x = nl.linalg.solve_triangular(a, nl.tensor([1.0, 5]), upper=False, unit_diagonal=True)
    assert x.tolist() == [1, 3]


def test_batches_broadcast():
    a, b = draw([(2, 1, 3, 3), (4, 3, 2)], "float64")
    result = nl.linalg.solve_triangular(nl.tensor(a), nl.tensor(b), upper=True)
    assert_close(result, np.linalg.solve(np.triu(a), b), 16, scale=10)
    fit = nl.linalg.lstsq(nl.tensor(a[..., :2]), nl.tensor(b))
    assert_close(fit.solution, np.linalg.pinv(a[..., :2]) @ b, 64, scale=10)
    assert fit.residuals.shape == (2, 4, 2)


def test_least_squares_gives_the_shortest_solution():
    solution, residuals, rank, _ = nl.linalg.lstsq(nl.ones((3, 2)), nl.tensor([1.0, 2, 3]))
    assert_close(solution, [1, 1])
    assert_close(residuals, 2)
    assert rank.item() == 1
    assert nl.linalg.lstsq(nl.diag(nl.tensor([1, 0.01])), nl.ones(2), rtol=0.1)[0].tolist() == [
        1,
        0,
    ]


@pytest.mark.parametrize("shape", [(2, 3, 4, 4), (2, 3, 5), (2, 5, 3), (0, 2, 2), (3, 0), (0, 3)])
def test_lu_rebuilds_its_matrix(shape):
    a = random_tensor(shape, "float64")
    p, lower, upper = nl.linalg.lu(a)
    assert_close(p @ lower @ upper, to_numpy(a), 8, scale=4)


def test_lu_factor_is_lapacks():
    a = random_tensor((5, 5), "float64")
    packed, pivots = scipy.linalg.lu_factor(to_numpy(a))
    assert_close(nl.linalg.lu_factor(a).LU, packed, 8, scale=4)
    assert_equal(nl.linalg.lu_factor(a).pivots, pivots)
    assert nl.linalg.lu(nl.ones((2, 2))).U.tolist() == [[1, 1], [0, 0]]
    check_derivatives(nl.linalg.lu_factor, draw([(2, 3, 3)], "float64"))


def test_each_matrix_of_a_batch_is_scaled_by_its_own_size():
    a = to_numpy(random_tensor((4, 4), "float64")) * np.array([0, 1e-9, 1, 20])[:, None, None]
    for result, matrix in zip(nl.linalg.matrix_exp(nl.tensor(a)), a, strict=True):
        expected = scipy.linalg.expm(matrix)
        assert_close(result, expected, 1000, scale=abs(expected).max())


def test_exponentials_that_are_known():
    lopsided = nl.tensor([[1, 1e8], [0, -1]], "float64")
    assert_close(nl.linalg.matrix_exp(lopsided), [[np.e, 1e8 * np.sinh(1)], [0, 1 / np.e]], 64)
    decays = nl.linalg.matrix_exp(nl.tensor([-50, -1e200, 800, np.nan], "float64")[:, None, None])
    assert_close(decays[:, 0, 0], [np.exp(-50), 0, np.inf, np.nan], 1000)


def test_cholesky_can_report_instead_of_raising():
    lower, info = nl.linalg.cholesky_with_info(nl.tensor([[[4, 0], [2, 2]], [[1, 2], [2, 1]]]))
    assert (lower[0].tolist(), info.tolist(), info.dtype) == ([[2, 0], [1, 1]], [0, 2], nl.int32)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("n", "count"), [(9, 200), (41, 32), (192, 65), (257, 131), (330, 1)])
def test_large_systems_leave_the_residuals_of_a_stable_method(n, count, dtype):
    a, b = (np.random.default_rng(n).normal(size=(n, k)).astype(dtype) for k in (n, count))

    def assert_product(left, right, expected):
        left, right = (np.asarray(part, "float64") for part in (left, right))
        bound = n * np.finfo(dtype).eps * (abs(left) @ abs(right))
        assert (abs(left @ right - expected) <= bound).all()

    assert_product(a, to_numpy(nl.linalg.solve(nl.tensor(a), nl.tensor(b))), b)
    assert_product(a, to_numpy(nl.linalg.inv(nl.tensor(a))), np.eye(n))
    p, lower, upper = map(to_numpy, nl.linalg.lu(nl.tensor(a)))
    assert abs(lower).max() == 1
    assert_product(lower, upper, p.T @ a)

    definite = (a @ a.T + n * np.eye(n)).astype(dtype)
    definite = np.tril(definite) + np.tril(definite, -1).T
    lower = to_numpy(nl.linalg.cholesky(nl.tensor(definite)))
    assert_product(lower, lower.T, definite)
    for is_upper, unit in [(False, False), (True, False), (True, True)]:
        triangle = (lower.T if is_upper else lower) / np.diag(lower).max()
        given = np.where(triangle == 0, np.nan, triangle).astype(dtype)
        x = nl.linalg.solve_triangular(
            nl.tensor(given), nl.tensor(b), upper=is_upper, unit_diagonal=unit
        )
        if unit:
            np.fill_diagonal(triangle, 1)
        assert_product(triangle, to_numpy(x), b)


@pytest.mark.parametrize("row", [0, 63, 64, 200, 259])
def test_a_large_factorisation_reports_where_it_failed(row):
    a = nl.eye(260) + 0.001
    a[row] = 0
    assert nl.linalg.cholesky_with_info(a)[1].item() == row + 1
    for solve in (nl.linalg.solve, lambda a, b: nl.linalg.solve_triangular(a, b, upper=True)):
        with pytest.raises(nl.linalg.LinAlgError, match="singular"):
            solve(a, nl.eye(260))


def test_a_nan_stays_in_its_own_right_hand_side():
    b = nl.ones((200, 40))
    b[199, 7] = np.nan
    lost = np.isnan(to_numpy(nl.linalg.solve(nl.eye(200) + 0.001, b)))
    assert lost[:, 7].all()
    assert lost.sum() == 200


def test_a_large_inverse_warns_of_its_condition_and_keeps_a_nan():
    a = nl.eye(70)
    a[69, 69] = 1e-9
    with pytest.warns(nl.linalg.LinAlgWarning, match="number 1e-09"):
        nl.linalg.inv(a)
    a[40, 3] = np.nan
    assert nl.isnan(nl.linalg.inv(a)).any()
