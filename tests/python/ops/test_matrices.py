"""Structured matrices, rearrangements and composed linear algebra, against NumPy and SciPy."""

import itertools

import ndloom as nl
import numpy as np
import pytest
import scipy.linalg
from derivatives import check_derivatives, draw
from ndloom import _parts, linalg
from scipy.spatial import distance
from support import assert_close, assert_equal, sample_on_opencl, to_numpy

IDS = np.array([[2, 0], [-1, 2], [2, 4]])
MASK = np.array([True, False, True])
PIVOTS = np.array([2, 2, 2], "int32")


def embedded(x, k, axes):
    matrices = np.apply_along_axis(np.diag, -1, x, k)
    return np.moveaxis(matrices, (-2, -1), axes)


def to_pixels(x, side, by_place):
    channels, rows, columns = x.shape[-3] // side**2, x.shape[-2] * side, x.shape[-1] * side
    c, i, j = np.ogrid[:channels, :rows, :columns]
    place = i % side * side + j % side
    return x[..., place * channels + c if by_place else c * side**2 + place, i // side, j // side]


def segments(x, function, empty):
    return np.stack(
        [function(x[n == IDS], 0) if n in IDS else x[0, 0] * 0 + empty for n in range(5)]
    )


def unpacked(packed):
    order = np.arange(len(packed))
    for step, other in enumerate(PIVOTS):
        order[[step, other]] = order[[other, step]]
    identity = np.eye(len(packed))
    return identity[:, order], np.tril(packed, -1) + identity, np.triu(packed)


def whole(packed):
    return np.linalg.multi_dot(unpacked(packed))


def dominant(x):
    """Far from singular, whichever library holds it."""
    return x + 4 * (nl.eye(3, device=x.device) if isinstance(x, nl.Tensor) else np.eye(3))


def hermitian(x):
    return x @ x.conj().swapaxes(-1, -2)


def masked(x, source):
    result = x.copy()
    result[:, MASK] = source.T.ravel()[:4].reshape(2, 2)
    return result


# Each has its operands' shapes, our function and a reference.
CASES = {
    "rot90": (
        [(2, 3, 2)],
        lambda x: [nl.rot90(x, k, (2, 1)) for k in range(-1, 4)],
        lambda x: [np.rot90(x, k, (2, 1)) for k in range(-1, 4)],
    ),
    "sliding_windows": (
        [(6, 2)],
        lambda x: nl.sliding_windows(x[::-1], 3, 2, 0),
        lambda x: np.lib.stride_tricks.sliding_window_view(x[::-1], 3, 0)[::2],
    ),
    "split_evenly": (
        [(2, 5)],
        lambda x: nl.split_evenly(x, 3, 1),
        lambda x: np.array_split(x, 3, 1),
    ),
    "split_at": ([(5,)], lambda x: nl.split_at(x, [1, -1, 2]), lambda x: np.split(x, [1, -1, 2])),
    "sum_to_shape": (
        [(2, 3, 2)],
        lambda x: nl.sum_to_shape(x, (3, 1)),
        lambda x: x.sum((0, 2))[:, None],
    ),
    "symmetric pad": (
        [(3,)],
        lambda x: nl.pad(x, [(7, 4)], mode="symmetric"),
        lambda x: np.pad(x, (7, 4), "symmetric"),
    ),
    "diag_embed": (
        [(2, 3)],
        lambda x: [nl.diag_embed(x), nl.diag_embed(x, -1, (2, 0))],
        lambda x: [embedded(x, 0, (1, 2)), embedded(x, -1, (2, 0))],
    ),
    "block_diag": ([(2, 1), (2,), ()], lambda *x: nl.block_diag(x), scipy.linalg.block_diag),
    "band_part": (
        [(3, 4)],
        lambda x: [nl.band_part(x, 1, 2), nl.band_part(x, -1, 0), nl.band_part(x, 0, -1)],
        lambda x: [np.tril(np.triu(x, -1), 2), np.tril(x), np.triu(x)],
    ),
    "vander": (
        [(3,)],
        lambda x: [nl.vander(x), nl.vander(x, 5, increasing=True)],
        lambda x: [np.vander(x), np.vander(x, 5, True)],
    ),
    "cartesian_prod": (
        [(2,), (3,), (1,)],
        lambda *x: nl.cartesian_prod(x),
        lambda *x: np.array(list(itertools.product(*x))),
    ),
    "combinations": (
        [(4,)],
        lambda x: [nl.combinations(x, 3), nl.combinations(x, 3, with_replacement=True)],
        lambda x: [
            np.array(list(itertools.combinations(x, 3))),
            np.array(list(itertools.combinations_with_replacement(x, 3))),
        ],
    ),
    "pixel_shuffle": (
        [(1, 8, 1, 2)],
        lambda x: nl.pixel_shuffle(x, 2),
        lambda x: to_pixels(x, 2, 0),
    ),
    "depth_to_space": (
        [(8, 2, 1)],
        lambda x: nl.depth_to_space(x, 2),
        lambda x: to_pixels(x, 2, 1),
    ),
    "channel_shuffle": (
        [(2, 6)],
        lambda x: nl.channel_shuffle(x, 2),
        lambda x: x[:, [0, 3, 1, 4, 2, 5]],
    ),
    "masked_scatter": ([(2, 3), (2, 3)], lambda x, y: nl.masked_scatter(x, MASK, y.T), masked),
    "segment_reduce": (
        [(3, 2, 2)],
        lambda x: [nl.segment_reduce(x, IDS, 5, name) for name in ("sum", "prod", "mean")],
        lambda x: [segments(x, np.sum, 0), segments(x, np.prod, 1), segments(x, np.mean, 0)],
    ),
    "reverse_sequence": (
        [(4, 2)],
        lambda x: nl.reverse_sequence(x, [3, 0], 0, 1),
        lambda x: np.stack([x[[2, 1, 0, 3], 0], x[:, 1]], 1),
    ),
    "khatri_rao": ([(2, 2), (3, 2)], lambda *x: nl.khatri_rao(x), scipy.linalg.khatri_rao),
    "axpby": (
        [(2, 3), (3,), ()],
        lambda x, y, z: [_parts.axpby(2, x, z, y), _parts.axpby(1, x, 0, y)],
        lambda x, y, z: [2 * x + z * y, x],
    ),
    "cdist": (
        [(2, 2, 2), (3, 2)],
        lambda a, b: nl.cdist(a, b, ord=3),
        lambda a, b: np.linalg.norm(a[:, :, None] - b, 3, -1),
    ),
    "pdist": (
        [(4, 2)],
        nl.pdist,
        lambda x: np.array([np.linalg.norm(a - b) for a, b in itertools.combinations(x, 2)]),
    ),
    "multi_dot": (
        [(2,), (2, 3), (3, 1), (1, 2)],
        lambda *x: linalg.multi_dot(x),
        lambda *x: np.linalg.multi_dot(x),
    ),
    "mirror_lower": ([(3, 3)], _parts.mirror_lower, lambda x: np.tril(x) + np.tril(x, -1).conj().T),
    "tensorinv": ([(1, 2, 2)], linalg.tensorinv, np.linalg.tensorinv),
    "tensorsolve": (
        [(2, 2, 1), (2, 1)],
        lambda a, b: linalg.tensorsolve(a, b, axes=[0]),
        lambda a, b: np.linalg.tensorsolve(a, b, [0]),
    ),
    "cond": (
        [(3, 3)],
        lambda x: [linalg.cond(dominant(x), ord=each) for each in (2, -2, 1, "fro")],
        lambda x: [np.linalg.cond(dominant(x), each).real for each in (2, -2, 1, "fro")],
    ),
    "logdet": (
        [(3, 3)],
        lambda x: linalg.logdet(dominant(x)),
        lambda x: np.log(np.linalg.det(dominant(x))),
    ),
    "cholesky_inverse": (
        [(2, 2, 2)],
        lambda x: [linalg.cholesky_inverse(x), linalg.cholesky_inverse(x, upper=True)],
        lambda x: [np.linalg.inv(hermitian(np.tril(each))) for each in (x, x.conj().mT)],
    ),
    "lu_unpack": ([(3, 3)], lambda x: linalg.lu_unpack(x, PIVOTS), unpacked),
    "lu_solve": (
        [(3, 3), (2, 3, 1)],
        lambda x, b: [linalg.lu_solve(x, PIVOTS, b), linalg.lu_solve(x, PIVOTS, b, adjoint=True)],
        lambda x, b: [np.linalg.solve(whole(x), b), np.linalg.solve(whole(x).conj().T, b)],
    ),
}


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", CASES)
def test_values(name, dtype, device):
    sample_on_opencl(device, dtype == "float64" and name in ("combinations", "lu_solve", "pdist"))
    shapes, ours, theirs = CASES[name]
    arrays = draw(shapes, dtype)
    results, expected = ours(*(nl.tensor(x, device=device) for x in arrays)), theirs(*arrays)
    if isinstance(results, nl.Tensor):
        results, expected = [results], [expected]
    for result, wanted in zip(results, expected, strict=True):
        assert result.device == device
        assert_close(result, wanted, ulps=200, scale=1)


@pytest.mark.parametrize(("dtype", "order"), [("complex128", 1), ("float64", 2)])
@pytest.mark.parametrize("name", CASES)
def test_derivatives(name, dtype, order):
    shapes, ours, _ = CASES[name]
    check_derivatives(ours, draw(shapes, dtype), order=order)


@pytest.mark.parametrize(
    ("shuffle", "undo"),
    [(nl.pixel_shuffle, nl.pixel_unshuffle), (nl.depth_to_space, nl.space_to_depth)],
)
@pytest.mark.parametrize("shape", [(2, 18, 2, 3), (0, 9, 1, 1), (9, 0, 2)])
def test_shuffles_are_undone(shuffle, undo, shape):
    x = np.arange(np.prod(shape)).reshape(shape)
    assert_equal(undo(shuffle(nl.tensor(x), 3), 3), x)


def test_triangle_indices(device):
    for rows, columns, k in itertools.product((0, 1, 4), (0, 1, 3), (-9, -1, 0, 2, 9)):
        for name in ("tril_indices", "triu_indices"):
            result = getattr(_parts, name)(nl.Tensor, rows, columns, k, device)
            assert_equal(result, np.stack(getattr(np, name)(rows, k, columns)))
    assert _parts.tril_indices(nl.Tensor, 2, 2**40, 0, device).tolist() == [[0, 1, 1], [0, 0, 1]]


def test_coordinates(device):
    positions, shape = np.array([[0, 23], [7, 13]], "int8"), (2, 3, 4)
    coordinates = nl.unravel_index(nl.tensor(positions, device=device), shape)
    assert_equal(nl.stack(coordinates), np.stack(np.unravel_index(positions, shape)))
    assert_equal(nl.ravel_multi_index(coordinates, shape), positions)
    wrapped = nl.unravel_index(nl.tensor([-1, 25]), shape, checked=False)
    assert_equal(nl.ravel_multi_index(wrapped, shape), [23, 1])
    assert nl.ravel_multi_index([nl.tensor(1), nl.tensor(5)], (2, 3), checked=False).item() == 8


def test_combinations_at_the_edges():
    assert nl.combinations(nl.ones(3), 0).shape == (1, 0)
    assert nl.combinations(nl.ones(3), 4).shape == (0, 4)
    assert nl.combinations(nl.ones(0), 2, with_replacement=True).shape == (0, 2)
    assert nl.combinations(nl.ones(70), 69).shape == (70, 69)


def test_integer_results_do_not_wrap_on_the_way():
    assert nl.vander(nl.tensor([100], "int8"), 3).tolist() == [[10_000, 100, 1]]
    assert nl.pdist(nl.tensor([[1], [200]], "uint8")).tolist() == [199]
    assert nl.cdist(nl.tensor([[1]], "uint8"), nl.tensor([[200]], "uint8")).tolist() == [[199]]


def test_half_types_round_once():
    large, small = nl.full((1, 1), 300.0, "float16"), nl.full((1, 1), 2.0**-8, "float16")
    for result, expected in [
        (nl.khatri_rao([large, large, small]), 300 * 300 / 256),
        (_parts.axpby(300, large, -299, large), 300),
        (nl.cdist(large, -large), 600),
    ]:
        assert (result.dtype, result.item()) == (nl.float16, np.float16(expected))


def test_a_beta_of_zero_hides_nan():
    for beta in (0, nl.tensor(0.0)):
        for requires_grad in (False, True):
            addend = nl.tensor([nl.nan], requires_grad=requires_grad)
            assert _parts.axpby(2, nl.ones(1), beta, addend).tolist() == [2]


def test_distances_by_a_product_survive_a_distant_origin(device):
    a, b = (x + 1e6 for x in draw([(5, 3), (4, 3)], "float64"))
    b[0] = a[0]
    result = nl.cdist(nl.tensor(a, device=device), nl.tensor(b, device=device), by_product=True)
    np.testing.assert_allclose(to_numpy(result), distance.cdist(a, b), rtol=1e-12)
    for order in (1, 2):
        arrays = draw([(2, 2), (3, 2)], "float64")
        check_derivatives(lambda a, b: nl.cdist(a, b, by_product=True), arrays, order=order)


def test_distances_of_more_rows_than_are_taken_at_once():
    heights = np.arange(100.0)[:, None]
    rows = nl.broadcast_to(nl.tensor(heights, "float32"), (100, 4096))
    assert_equal(nl.cdist(rows, rows[:50]), 64 * distance.cdist(heights, heights[:50]))
    assert_equal(nl.pdist(rows), 64 * distance.pdist(heights))


def test_multi_dot_takes_the_cheapest_order():
    column, row = nl.ones((2000, 1)), nl.ones((1, 2000))
    nl.synchronize()
    nl.reset_peak_memory()
    before = nl.memory_stats()["in_use"]
    assert linalg.multi_dot([column, row, column, row, column])[0].item() == 2000**2
    assert nl.memory_stats()["peak"] - before < 100_000


def test_tolerances_of_rank_and_pseudo_inverse():
    x = nl.diag(nl.tensor([4.0, 2, 1e-9]))
    assert linalg.matrix_rank(x, atol=2).item() == 1
    assert linalg.matrix_rank(x, atol=nl.tensor([0, 1e-12])).tolist() == [2, 3]
    assert linalg.matrix_rank(x, atol=1e-12, rtol=0.75).item() == 1
    assert_equal(linalg.pinv(x, atol=3), np.diag([0.25, 0, 0]))
    assert_equal(linalg.pinv(x * 0, atol=3), np.zeros((3, 3)))


def test_a_singular_matrix_has_an_infinite_condition_number():
    x = nl.tensor([[[1.0, 2], [2, 4]], [[2, 0], [0, 1]]])
    assert linalg.cond(x, ord=1).tolist() == [nl.inf, 2]


def test_segments_begin_with_an_initial_value():
    x, ids = nl.tensor([-3, -1, 5]), nl.tensor([0, 0, 2])
    assert nl.segment_reduce(x, ids, 3, "amax").tolist() == [-1, 0, 5]
    assert nl.segment_reduce(x, ids, 3, "amin", initial=2).tolist() == [-3, 2, 2]


X, N = nl.ones((2, 3)), nl.tensor([0, 6])
REFUSED = [
    ("rot90", lambda: nl.rot90(X, 1, (0, -2)), ValueError),
    ("sliding_windows", lambda: nl.sliding_windows(X, 4), ValueError),
    ("split_evenly", lambda: nl.split_evenly(X, 0), ValueError),
    ("sum_to_shape", lambda: nl.sum_to_shape(X, (2,)), ValueError),
    ("diag_embed", lambda: nl.diag_embed(X, 0, (0, 3)), IndexError),
    ("block_diag", lambda: nl.block_diag([X[None]]), ValueError),
    ("band_part", lambda: nl.band_part(N, 0, 0), ValueError),
    ("vander", lambda: nl.vander(X, -1), ValueError),
    ("cartesian_prod", lambda: nl.cartesian_prod([X]), ValueError),
    ("combinations", lambda: nl.combinations(nl.ones(200), 100), ValueError),
    ("pixel_shuffle", lambda: nl.pixel_shuffle(X[None], 2), ValueError),
    ("space_to_depth", lambda: nl.space_to_depth(X[None], 2), ValueError),
    ("channel_shuffle", lambda: nl.channel_shuffle(X, 2), ValueError),
    ("masked_scatter", lambda: nl.masked_scatter(X, MASK, N), ValueError),
    ("masked_scatter", lambda: nl.masked_scatter(N, N, N), TypeError),
    ("segment_reduce", lambda: nl.segment_reduce(X, N, 6), IndexError),
    ("reverse_sequence", lambda: nl.reverse_sequence(X, N, 1), IndexError),
    ("unravel_index", lambda: nl.unravel_index(N, (2, 3)), IndexError),
    ("ravel_multi_index", lambda: nl.ravel_multi_index([N, N], (7, 6)), IndexError),
    ("khatri_rao", lambda: nl.khatri_rao([X, X.T]), ValueError),
    ("cdist", lambda: nl.cdist(X, X.T), ValueError),
    ("cdist", lambda: nl.cdist(X, X, ord=1, by_product=True), ValueError),
    ("multi_dot", lambda: linalg.multi_dot([X, X]), ValueError),
    ("tensorinv", lambda: linalg.tensorinv(X, 1), ValueError),
    ("cond", lambda: linalg.cond(X, ord=1), linalg.LinAlgError),
    ("lu_unpack", lambda: linalg.lu_unpack(X, N), IndexError),
    ("lu_solve", lambda: linalg.lu_solve(nl.eye(2), N * 0, X.T), ValueError),
]


@pytest.mark.parametrize(("name", "call", "error"), REFUSED)
def test_bad_arguments_name_the_operation(name, call, error):
    with pytest.raises(error, match=f"^{name}: "):
        call()
