"""What recorded cases cannot show: random draws, removed names, and deliberate differences."""

import inspect
import math
import pickle

import numpy as np
import pytest
from ndloom import torch
from ndloom.torch._ops import FUNCTIONS
from ndloom.torch.nn import Parameter, functional, init
from scipy import linalg, spatial, stats


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_every_function_has_a_docstring_and_a_signature():
    modules = (torch.linalg, torch.special, torch.func, torch.testing, functional, init)
    offered = [getattr(module, name) for module in modules for name in module.__all__]
    for function in (*FUNCTIONS.values(), *offered):
        assert function.__doc__, function
        assert inspect.isclass(function) or inspect.signature(function).parameters


def test_functions_and_named_results_survive_pickling():
    for function in (torch.relu, torch.sum, torch.var, torch.abs_, functional.elu_, torch.det):
        assert pickle.loads(pickle.dumps(function)) is function
    result = torch.return_types.sort((1, 2))
    assert pickle.loads(pickle.dumps(result)).indices == 2


def test_an_error_names_the_function_and_the_values():
    with pytest.raises(RuntimeError, match=r"^mm: the second factor must be 2-D.*\[3\]"):
        torch.ones(3, 3).mm(torch.ones(3))
    with pytest.raises(IndexError, match=r"^flatten: dimension 2 is out of range.*-2 to 1"):
        torch.ones(3, 3).flatten(2)
    with pytest.raises(TypeError, match=r"^gather: index must be a Tensor, not list"):
        torch.ones(3).gather(0, [0])


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.clamp_(torch.zeros(2, 3)),
        lambda x: x.scatter_(0, torch.tensor([0, 3]), 9),
        lambda x: x.index_copy_(0, torch.tensor([0, 3]), torch.tensor([9, 9])),
        lambda x: x.add_(x, alpha=0.5),
        lambda x: x.exp_(),
        lambda x: x.transpose_(0, 1),
    ],
)
def test_a_refused_write_changes_nothing(write):
    x = torch.arange(3)
    with pytest.raises((RuntimeError, IndexError)):
        write(x)
    assert x.tolist() == [0, 1, 2]


def test_old_eig_gives_a_table_of_values_and_real_vectors():
    matrix = torch.arange(1.0, 10.0).view(3, 3)
    values, vectors = torch.eig(matrix, eigenvectors=True)
    np.testing.assert_allclose(values, [[16.1168, 0], [-1.1168, 0], [0, 0]], atol=1e-4)
    np.testing.assert_allclose(matrix @ vectors, vectors * values[:, 0], atol=1e-4)
    assert matrix.eig().eigenvectors.shape == (0,)
    assert repr(matrix.eig()).startswith("torch.return_types.eig(\neigenvalues=tensor([[")


def test_old_eig_packs_a_conjugate_pair_as_lapack_does():
    matrix = np.array([[1.0, -2.0, 0.0], [3.0, 1.0, 1.0], [0.5, 0.0, 4.0]])
    real, imaginary, _, packed, _ = linalg.lapack.dgeev(matrix, compute_vl=False)
    values, vectors = torch.eig(torch.tensor(matrix), True)
    assert np.count_nonzero(imaginary) == 2
    np.testing.assert_allclose(values, np.stack([real, imaginary], 1), atol=1e-12)
    np.testing.assert_allclose(vectors, packed, atol=1e-12)


def test_a_product_with_itself_in_place_has_the_right_gradient():
    x = torch.tensor([1.0, -3.0], requires_grad=True)
    doubled = x * 2
    doubled.mul_(doubled).addcmul_(doubled, x).sum().backward()
    assert x.grad.tolist() == [8 * a + 12 * a * a for a in (1, -3)]


def test_results_stay_right_where_pytorch_loses_them():
    assert torch.ones(2).clamp(min=math.nan).isnan().all()
    assert functional.normalize(torch.tensor([[3e30, -4e30]]))[0].tolist() == pytest.approx(
        [0.6, -0.8]
    )
    assert functional.silu(torch.tensor(-math.inf)) == 0
    matrix = torch.tensor([[0.25, -0.125], [0.5, 0.375]], dtype=torch.float16)
    np.testing.assert_allclose(matrix.matrix_exp(), linalg.expm(matrix.double()), rtol=1e-3)


@pytest.mark.parametrize("p", [1, 2])
def test_distances_between_many_close_rows_are_accurate(p):
    rows = (torch.randn(40, 8) + 10_000).requires_grad_()
    distances = torch.cdist(rows, rows, p)
    expected = spatial.distance.cdist(rows.detach(), rows.detach(), "minkowski", p=p)
    np.testing.assert_allclose(distances.detach(), expected, rtol=1e-6)
    assert torch.autograd.grad(distances.sum(), rows)[0].isfinite().all()


def test_the_parts_of_a_recorded_complex_tensor_can_be_assigned():
    x = torch.tensor([1.0, 2.0], requires_grad=True)
    z = torch.complex(x, x)
    z.imag = x * x
    (z.real + z.imag).sum().backward()
    assert x.grad.tolist() == [3.0, 5.0]


@pytest.mark.parametrize(
    "call",
    [
        lambda x, index: x.gather(0, index, sparse_grad=True),
        lambda x, index: functional.embedding(index, x, sparse=True),
        lambda x, index: x.t().as_strided_scatter(x[0], (2,), (1,)),
    ],
)
def test_what_cannot_be_honoured_is_refused(call):
    with pytest.raises(NotImplementedError):
        call(torch.ones(2, 2), torch.zeros(1, 1, dtype=torch.int64))


def test_a_loss_warns_when_its_target_broadcasts():
    with pytest.warns(UserWarning, match=r"shape \[3\] is not the input's, \[3, 1\]") as caught:
        functional.mse_loss(torch.ones(3, 1), torch.ones(3))
    assert caught[0].filename == __file__


def test_dropout_keeps_the_mean_and_passes_gradients_through_the_same_mask():
    x = torch.ones(200, 100, requires_grad=True)
    dropped = functional.dropout(x.t(), 0.25)
    dropped.sum().backward()
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)
    assert torch.equal(x.grad.t(), dropped)


def test_dropout_in_place_follows_the_seed():
    expected = functional.dropout(torch.ones(50))
    torch.manual_seed(0)
    x = torch.ones(50)
    assert functional.dropout(x, inplace=True) is x
    assert torch.equal(x, expected)


@pytest.mark.parametrize(
    ("drop", "shape", "channel_rank"),
    [
        (functional.dropout1d, (6, 8, 5), 1),
        (functional.dropout1d, (40, 5), 1),
        (functional.dropout2d, (6, 8, 3, 2), 2),
        (functional.dropout3d, (6, 8, 2, 3, 2), 3),
        (functional.dropout3d, (40, 2, 3, 2), 3),
        (functional.feature_alpha_dropout, (6, 8, 5), 1),
    ],
)
def test_whole_channels_are_dropped(drop, shape, channel_rank):
    channels = drop(torch.ones(shape), 0.5, True).flatten(-channel_rank)
    assert torch.equal(channels.amin(-1), channels.amax(-1))
    assert len(channels[..., 0].unique()) == 2


def test_alpha_dropout_keeps_a_standard_distribution():
    variance, mean = torch.var_mean(functional.alpha_dropout(torch.randn(50_000), 0.3, True))
    assert (mean.item(), variance.item()) == pytest.approx((0, 1), abs=0.02)


def test_random_slopes_fill_their_range():
    slopes = -functional.rrelu(-torch.ones(2000), 0.1, 0.3, training=True)
    assert stats.kstest(slopes, stats.uniform(0.1, 0.2).cdf).pvalue > 0.001


def test_gumbel_softmax_draws_each_class_with_its_probability():
    probabilities = torch.tensor([0.1, 0.2, 0.7], requires_grad=True)
    draws = functional.gumbel_softmax(probabilities.log().expand(10_000, 3), 0.5, hard=True)
    assert draws.unique().tolist() == [0, 1]
    assert draws.mean(0).tolist() == pytest.approx([0.1, 0.2, 0.7], abs=0.02)
    draws[:, 0].mean().backward()
    assert probabilities.grad[0] > 0 > probabilities.grad[2]


def test_attention_drops_its_weights():
    rows = torch.zeros(100, 4)
    weights = functional.scaled_dot_product_attention(rows, rows, torch.eye(100), dropout_p=0.5)
    assert weights.unique().tolist() == pytest.approx([0, 0.02])


@pytest.mark.parametrize("swapped", [False, True])
def test_the_result_of_attention_may_be_viewed_and_overwritten(swapped):
    x = torch.randn(2, 3, 3, 4, dtype=torch.float64, requires_grad=True)
    scale = torch.tensor(0.3, requires_grad=True)
    heads = x.transpose(1, 2) if swapped else x
    found = functional.scaled_dot_product_attention(heads, heads, heads, scale=scale)
    expected = (heads @ heads.mT * scale).softmax(-1) @ heads
    gradients = (
        torch.autograd.grad(y.view(-1).mul_(2).sum(), (x, scale)) for y in (found, expected)
    )
    assert all(map(torch.allclose, *gradients))


def test_attention_groups_heads_only_on_request():
    query, key = torch.ones(4, 3, 2), torch.ones(2, 3, 2)
    with pytest.raises(RuntimeError, match="4 and 2 heads need enable_gqa"):
        functional.scaled_dot_product_attention(query, key, key)
    with pytest.raises(RuntimeError, match="1 query heads cannot share 2"):
        functional.scaled_dot_product_attention(query[:1], key, key, enable_gqa=True)


def _even(std):
    return stats.uniform(-math.sqrt(3) * std, 2 * math.sqrt(3) * std)


# The tensor below has a fan-in of 60 and a fan-out of 150.
@pytest.mark.parametrize(
    ("fill", "arguments", "distribution"),
    [
        (init.uniform_, {"a": -1, "b": 3}, stats.uniform(-1, 4)),
        (init.normal_, {"mean": 2, "std": 3}, stats.norm(2, 3)),
        (init.trunc_normal_, {"mean": 1, "std": 2}, stats.truncnorm(-1.5, 0.5, 1, 2)),
        (init.xavier_uniform_, {"gain": 2}, _even(2 / math.sqrt(105))),
        (init.xavier_normal_, {}, stats.norm(0, 1 / math.sqrt(105))),
        (init.kaiming_uniform_, {"a": math.sqrt(5)}, _even(1 / math.sqrt(180))),
        (init.kaiming_normal_, {"mode": "fan_out"}, stats.norm(0, 1 / math.sqrt(75))),
    ],
)
def test_initial_values_follow_their_distribution(fill, arguments, distribution):
    weights = Parameter(torch.empty(50, 20, 3))
    assert fill(weights, **arguments, generator=torch.Generator().manual_seed(1)) is weights
    assert weights.is_leaf
    assert stats.kstest(weights.detach().flatten(), distribution.cdf).pvalue > 0.001
    again = fill(torch.empty(50, 20, 3), **arguments, generator=torch.Generator().manual_seed(1))
    assert torch.equal(again, weights)


@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (2, 2, 3)])
def test_orthogonal_values_have_equal_singular_values(shape):
    matrix = init.orthogonal_(torch.empty(shape), gain=-2).flatten(1)
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, rtol=1e-5)


def test_orthogonal_values_favour_no_sign():
    corners = [init.orthogonal_(torch.empty(2, 2))[0, 0].item() for _ in range(200)]
    assert 70 < sum(corner > 0 for corner in corners) < 130


def test_sparse_values_have_their_share_of_zeros_in_each_column():
    assert (init.sparse_(torch.empty(10, 4), 0.25) == 0).sum(0).tolist() == [3] * 4
