import warnings

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from ndloom import linalg
from support import (
    COMPLEXES,
    assert_close,
    assert_equal,
    random_tensor,
    run_python,
    to_numpy,
    widened,
)

LAPACK_DTYPES = ["float32", "float64", *COMPLEXES]


def adjoint(x):
    return nl.conj(x).mT


def assert_same_matrix(x, y):
    expected = widened(to_numpy(y))
    assert_close(x, expected, ulps=200, scale=np.abs(expected).max(initial=0))


def assert_orthonormal(x):
    identity = nl.eye(x.shape[-1], dtype=x.dtype, device=x.device)
    assert_same_matrix(adjoint(x) @ x, nl.broadcast_to(identity, (*x.shape[:-2], *identity.shape)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(130, 130), (190, 120), (2, 120, 190)])
@pytest.mark.parametrize("scale", [1, 1e30, 1e-30])
@pytest.mark.parametrize("full", [False, True])
def test_a_large_svd(shape, dtype, scale, full):
    x, k = random_tensor(shape, dtype) * scale, min(shape[-2:])
    u, s, vh = linalg.svd(x, full_matrices=full)
    assert_same_matrix(s, nl.tensor(np.linalg.svdvals(widened(to_numpy(x)))))
    assert_same_matrix((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], x)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))


@pytest.mark.parametrize("dtype", LAPACK_DTYPES)
@pytest.mark.parametrize("batch", [(), (3,)])
def test_many_right_hand_sides(batch, dtype):
    a = random_tensor((*batch, 140, 140), dtype) + 100 * nl.eye(140)
    b = random_tensor((*batch, 140, 301), dtype, seed=1)
    assert_same_matrix(a @ linalg.solve(a, b), b)
    assert_same_matrix(nl.triu(a) @ nl._parts.solve_triangular(a, b, True, False), b)


@pytest.mark.parametrize("dtype", LAPACK_DTYPES)
@pytest.mark.parametrize("shape", [(70, 40), (2, 3, 4, 6), (300, 5, 5), (0, 3), (3, 0), (0, 2, 2)])
@pytest.mark.parametrize("full", [False, True])
def test_svd_and_qr_rebuild_the_matrix(shape, dtype, full):
    x, k = random_tensor(shape, dtype), min(shape[-2:])
    u, s, vh = linalg.svd(x, full_matrices=full)
    assert (u.shape[-1], vh.shape[-2]) == (shape[-2:] if full else (k, k))
    assert_same_matrix((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], x)
    q, r = linalg.qr(x, mode="complete" if full else "reduced")
    assert_same_matrix(q @ r, x)
    assert_equal(r, np.triu(to_numpy(r)))
    for basis in (u, adjoint(vh), q):
        assert_orthonormal(basis)


@pytest.mark.parametrize("dtype", LAPACK_DTYPES)
def test_eigensystems(dtype, device):
    x = random_tensor((3, 30, 30), dtype, device)
    values, vectors = linalg.eig(x)
    assert values.device == device
    assert_same_matrix(x @ vectors, vectors * values[..., None, :])
    assert_same_matrix(
        nl.sort(abs(linalg.eigvals(x))), nl.tensor(np.sort(abs(np.linalg.eigvals(to_numpy(x)))))
    )
    hermitian = x + adjoint(x)
    values, vectors = linalg.eigh(nl.tril(hermitian))
    assert_same_matrix((vectors * values[..., None, :]) @ adjoint(vectors), hermitian)
    assert_orthonormal(vectors)


def outer_products(vectors):
    """What is left of vectors when their arbitrary phases are taken away."""
    return vectors[:, None, :] * nl.conj(vectors[None, :, :])


def through_svd(x):
    u, s, vh = linalg.svd(x, full_matrices=False)
    return outer_products(u), s, outer_products(vh.T), u @ vh


def through_eigh(x):
    values, vectors = linalg.eigh(x + adjoint(x))
    return values, outer_products(vectors)


def through_eig(x):
    values, vectors = linalg.eig(x)
    order = nl.argsort(nl.real(values) + 0.1 * nl.imag(values))
    return values[order], outer_products(vectors[:, order])


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    ("function", "shape"),
    [
        *(
            (f, shape)
            for f in (through_svd, linalg.qr, linalg.pinv)
            for shape in [(3, 3), (4, 2), (2, 4)]
        ),
        (through_eigh, (3, 3)),
        (through_eig, (4, 4)),
        (lambda x: linalg.solve(x, x[0, 0]), (2, 3, 3)),
    ],
)
def test_derivatives_of_decompositions(function, shape, dtype, order):
    check_derivatives(function, draw([shape], dtype), order=order)


def test_gradients_at_awkward_matrices():
    check_derivatives(linalg.det, [np.array([[1.0, 2], [2, 4]])])
    check_derivatives(linalg.pinv, [np.eye(3)])
    x = nl.random.normal((3, 2), requires_grad=True)
    with pytest.raises(nl.AutogradError, match="svd adds to complete a basis"):
        linalg.svd(x).U.sum().backward()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_matrix_of_one_to_nine_is_never_inverted_quietly(dtype, device):
    x = nl.arange(1, 10, dtype=dtype, device=device).reshape(3, 3)
    for action in (linalg.inv, lambda a: linalg.solve(a, a[0])):
        with (
            warnings.catch_warnings(action="error"),
            pytest.raises((linalg.LinAlgError, linalg.LinAlgWarning), match="singular"),
        ):
            action(x)
    assert linalg.matrix_rank(x).item() == 2


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("side", range(1, 10))
def test_batches_of_small_matrices(side, dtype):
    generator = np.random.default_rng(side)
    # Shuffled rows make every step choose a pivot.
    a = generator.uniform(-1, 1, (50, side, side)) + (side + 1) * np.eye(side)
    a = np.array([generator.permutation(each) for each in a], dtype)
    b = generator.uniform(-1, 1, (50, side, 2)).astype(dtype)
    x, wide = nl.tensor(a), a.astype(float)
    close = {"rtol": 50 * np.finfo(dtype).eps, "atol": 10 * np.finfo(dtype).eps}
    np.testing.assert_allclose(to_numpy(linalg.inv(x)), np.linalg.inv(wide), **close)
    np.testing.assert_allclose(
        to_numpy(linalg.solve(x, nl.tensor(b))), np.linalg.solve(wide, b), **close
    )
    np.testing.assert_allclose(to_numpy(linalg.det(x)), np.linalg.det(wide), **close)
    x[37, :, -1] = 0
    with pytest.raises(linalg.LinAlgError, match="matrix 37 of the batch is singular"):
        linalg.inv(x)


def test_singular_and_nearly_singular():
    with pytest.raises(linalg.LinAlgError, match="inv: matrix 1 of the batch is singular"):
        linalg.inv(nl.stack([nl.eye(2), nl.ones((2, 2))]))
    nearly = nl.tensor([[1, 1], [1, 1 + 2**-23]])
    with pytest.warns(linalg.LinAlgWarning, match="singular to working precision"):
        assert linalg.inv(nearly)[1, 1].item() == 2**23
    assert linalg.inv(nearly.astype("float64"))[1, 1].item() == 2**23
    assert [part.item() for part in linalg.slogdet(nl.ones((2, 2)))] == [0, -np.inf]


def test_a_determinant_overflows_only_if_it_must():
    x = nl.diag(nl.tensor([1e300, 1e300, -1e-300, 1e-299], "float64"))
    assert linalg.det(x).item() == pytest.approx(-10)
    assert linalg.slogdet(x[:2, :2]).logabsdet.item() == pytest.approx(600 * np.log(10))


def test_lapack_is_private_and_starts_no_threads():
    program = """
    import os
    import scipy.linalg
    before = len(os.listdir("/proc/self/task"))
    nl.linalg.svd(nl.random.normal((300, 300)))
    print(len(os.listdir("/proc/self/task")) - before, os.path.basename(nl._core.lapack_name()))
    """
    assert run_python(program, NDLOOM_NUM_THREADS="1") == "0 libndloom_openblas.so"


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ii", [(3, 3)]),
        ("ba", [(2, 3)]),
        ("iji->j", [(3, 2, 3)]),
        ("i,j", [(2,), (3,)]),
        (",i->i", [(), (3,)]),
        ("bij, bjk -> bik", [(4, 2, 3), (1, 3, 5)]),
        ("...ij,...jk", [(6, 1, 2, 3), (4, 3, 5)]),
        ("i...j,j->...", [(2, 3, 4), (4,)]),
        ("ab,cd,bc,Ad->aA", [(2, 3), (4, 5), (3, 4), (6, 5)]),
        ("i,i,i->", [(3,), (3,), (3,)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
    ],
)
def test_einsum(subscripts, shapes):
    arrays = draw(shapes, "float64")
    assert_close(
        nl.einsum(subscripts, *map(nl.tensor, arrays)), np.einsum(subscripts, *arrays), ulps=16
    )
    check_derivatives(lambda *operands: nl.einsum(subscripts, *operands), arrays)
