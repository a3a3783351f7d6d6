"""Losses against their definitions in float64, and their derivatives numerically."""

import itertools
import math

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from scipy import special, stats
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy

INF = np.inf
SHAPE = (3, 4, 2)
GENERATOR = np.random.default_rng(0)
SCORES = GENERATOR.normal(0, 2, SHAPE)
SHARES = GENERATOR.uniform(0.1, 0.9, SHAPE)
WEIGHT = GENERATOR.uniform(0.5, 2, (4, 1))
LABELS = np.array([[0, 3], [2, 2], [1, 0]])
SIGNS = np.array([[1], [-1], [-1], [1]])
LISTS = np.array([[3, 0, -1, 1], [-1, 9, 0, 0], [1, 2, 0, -1]])
REDUCTIONS = {"none": np.asarray, "sum": np.sum, "mean": np.mean}


def binary(logits, target, positive_weight=1):
    positive = positive_weight * target * special.log_expit(logits)
    return -positive - (1 - target) * special.log_expit(-logits)


def cosines(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def triplet(anchor, positive, negative):
    def distance(a, b):
        return np.linalg.norm(a - b + 0.1, 3, axis=1)

    apart = np.minimum(distance(anchor, negative), distance(positive, negative))
    return np.maximum(0.5 + distance(anchor, positive) - apart, 0)


def margins(scores, targets, margin=1, power=1):
    others = np.delete(scores, targets)
    shortfalls = [max(margin - scores[t] + other, 0) for t in targets for other in others]
    return sum(each**power for each in shortfalls) / len(scores)


def poisson(rate, counts):
    stirling = special.xlogy(counts, counts / np.e) + np.log(2 * np.pi * counts) / 2
    return rate - counts * np.log(rate + 0.125) + np.where(counts > 1, stirling, 0)


# Each takes scores, shares and a weight.
LOSSES = {
    "smooth_l1": (
        lambda x, t, w, **k: nl.smooth_l1(x, t * w, beta=1.5, **k),
        lambda x, t, w: special.huber(1.5, x - t * w) / 1.5,
    ),
    "l1": (
        lambda x, t, w, **k: nl.smooth_l1(x, w, beta=0, **k),
        lambda x, t, w: abs(x - w),
    ),
    "mse": (lambda x, t, w, **k: nl.mse_loss(x, w, **k), lambda x, t, w: (x - w) ** 2),
    "l1_loss": (lambda x, t, w, **k: nl.l1_loss(x, t, **k), lambda x, t, w: abs(x - t)),
    "huber": (
        lambda x, t, w, **k: nl.huber_loss(x, t, delta=1.5, weight=w, **k),
        lambda x, t, w: w * special.huber(1.5, x - t),
    ),
    "kl_div": (
        lambda x, t, w, **k: nl.kl_div(x, t, **k),
        lambda x, t, w: special.rel_entr(t, np.exp(x)),
    ),
    "kl_div of logarithms": (
        lambda x, t, w, **k: nl.kl_div(x, t, log_target=True, **k),
        lambda x, t, w: special.rel_entr(np.exp(t), np.exp(x)),
    ),
    "poisson": (
        lambda x, t, w, **k: nl.poisson_nll_loss(t, w, log_input=False, full=True, eps=0.125, **k),
        lambda x, t, w: poisson(t, w),
    ),
    "poisson of logarithms": (
        lambda x, t, w, **k: nl.poisson_nll_loss(x, t, **k),
        lambda x, t, w: np.exp(x) - t * x,
    ),
    "gaussian": (
        lambda x, t, w, **k: nl.gaussian_nll_loss(x, t, w, full=True, **k),
        lambda x, t, w: -stats.norm.logpdf(t, x, np.sqrt(w)),
    ),
    "soft margin": (
        lambda x, t, w, **k: nl.soft_margin_loss(x, SIGNS, **k),
        lambda x, t, w: -special.log_expit(x * SIGNS),
    ),
    "multilabel soft margin": (
        lambda x, t, w, **k: nl.multilabel_soft_margin_loss(x, t, weight=w, **k),
        lambda x, t, w: (w * binary(x, t)).mean(-1),
    ),
    "ranking": (
        lambda x, t, w, **k: nl.margin_ranking_loss(
            x, t, nl.tensor(SIGNS, device=x.device), margin=0.5, **k
        ),
        lambda x, t, w: np.maximum(0.5 - SIGNS * (x - t), 0),
    ),
    "hinge": (
        lambda x, t, w, **k: nl.hinge_embedding_loss(t, SIGNS, margin=0.5, **k),
        lambda x, t, w: np.where(SIGNS == 1, t, np.maximum(0.5 - t, 0)),
    ),
    "cosine": (
        lambda x, t, w, **k: nl.cosine_embedding_loss(x, t, SIGNS[:, 0], margin=0.1, **k),
        lambda x, t, w: np.where(
            SIGNS.T == 1, 1 - cosines(x, t), np.maximum(cosines(x, t) - 0.1, 0)
        ),
    ),
    "triplet": (
        lambda x, t, w, **k: nl.triplet_margin_loss(
            x, t, w, margin=0.5, swap=True, axis=1, ord=3, eps=0.1, **k
        ),
        triplet,
    ),
    "multi margin": (
        lambda x, t, w, **k: nl.multi_margin_loss(
            x[..., 0], LABELS[:, 0], power=2, margin=2, weight=w[:, 0], **k
        ),
        lambda x, t, w: [
            w[c, 0] * margins(x[i, :, 0], [c], 2, 2) for i, c in enumerate(LABELS[:, 0])
        ],
    ),
    "multilabel margin": (
        lambda x, t, w, **k: nl.multilabel_margin_loss(x[..., 0], LISTS, **k),
        lambda x, t, w: [margins(x[i, :, 0], c) for i, c in enumerate([[3, 0], [], [1, 2, 0]])],
    ),
    "binary": (
        lambda x, t, w, **k: nl.binary_cross_entropy(t, t[::-1], weight=w, **k),
        lambda x, t, w: w * binary(special.logit(t), t[::-1]),
    ),
    "logits": (
        lambda x, t, w, **k: nl.binary_cross_entropy_with_logits(
            x, t, weight=w, positive_weight=w[:2, 0], **k
        ),
        lambda x, t, w: w * binary(x, t, w[:2, 0]),
    ),
    "probabilities": (
        lambda x, t, w, **k: nl.cross_entropy(
            x, t, axis=1, weight=w[:, 0], label_smoothing=0.2, **k
        ),
        lambda x, t, w: -np.sum(w * (0.8 * t + 0.05) * special.log_softmax(x, 1), 1),
    ),
    "labels": (
        lambda x, t, w, **k: nl.nll_loss(x, LABELS, axis=-2, **k),
        lambda x, t, w: -np.take_along_axis(x, LABELS[:, None], 1)[:, 0],
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_values(name, device):
    sample_on_opencl(device, name == "labels")
    ours, theirs = LOSSES[name]
    for dtype, reduction in itertools.product(
        FLOATS if device == "cpu" else FLOATS[2:3], REDUCTIONS
    ):
        inputs = [nl.tensor(array, dtype).to(device) for array in (SCORES, SHARES, WEIGHT)]
        result = ours(*inputs, reduction=reduction)
        expected = REDUCTIONS[reduction](theirs(*(to_numpy(x).astype(float) for x in inputs)))
        assert result.dtype == dtype
        assert_close(result, expected, 8, scale=1, name=f"{dtype} {reduction}")


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", LOSSES)
def test_derivatives(name, order):
    def loss(*inputs):
        return LOSSES[name][0](*inputs, reduction="none")

    check_derivatives(loss, [SCORES, SHARES, WEIGHT], order=order)


@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_weighted_labels_with_some_ignored(reduction, smoothing):
    def loss(x, weight):
        options = {"ignore_index": 2, "label_smoothing": smoothing, "reduction": reduction}
        return nl.cross_entropy(x, LABELS, axis=1, weight=weight, **options)

    shares = np.moveaxis(np.eye(4)[LABELS], -1, 1) * (1 - smoothing) + smoothing / 4
    each = -np.sum(WEIGHT * shares * special.log_softmax(SCORES, 1), 1) * (LABELS != 2)
    total = WEIGHT[LABELS[LABELS != 2]].sum()
    expected = {"none": each, "sum": each.sum(), "mean": each.sum() / total}[reduction]
    assert_close(loss(nl.tensor(SCORES), nl.tensor(WEIGHT[:, 0])), expected, 8)
    check_derivatives(loss, [SCORES, WEIGHT[:, 0]])


def test_weighted_means_and_the_mean_over_a_batch():
    x, t, weights = nl.tensor(SCORES), nl.tensor(SHARES), np.broadcast_to(WEIGHT, SHAPE)
    for loss, power in ((nl.l1_loss, 1), (nl.mse_loss, 2)):
        expected = np.average(abs(SCORES - SHARES) ** power, weights=weights)
        assert_close(loss(x, t, weight=WEIGHT), expected)
    expected = special.rel_entr(SHARES, np.exp(SCORES)).sum() / 3
    assert_close(nl.kl_div(x, t, reduction="batchmean"), expected, 8, scale=1)


def test_differences_of_narrow_types_do_not_wrap_or_overflow():
    assert nl.mse_loss(nl.tensor([0, 0], "uint8"), nl.tensor([200, 0], "uint8")).item() == 20_000
    assert nl.mse_loss(nl.tensor([320, 0], "float16"), 0).item() == 51_200


def test_a_floored_variance_keeps_its_gradient():
    variance = nl.tensor([0.0], requires_grad=True)
    loss = nl.gaussian_nll_loss(nl.ones(1), nl.zeros(1), variance, eps=0.5)
    assert_close(loss, (math.log(0.5) + 2) / 2)
    assert_equal(nl.gradients(loss, [variance])[0], [-1])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: nl.huber_loss(x, x, delta=-1), ValueError, "delta is -1"),
        (lambda x: nl.gaussian_nll_loss(x, x, -1), ValueError, "variances must be zero or more"),
        (lambda x: nl.mse_loss(x, x, reduction="batchmean"), ValueError, "mse_loss: reduction"),
        (lambda x: nl.hinge_embedding_loss(x, [1, 1]), ValueError, "hinge_embedding_loss: "),
        (lambda x: nl.multi_margin_loss(x, [0, 4, 1]), IndexError, "4 classes, but one is 4"),
        (lambda x: nl.multi_margin_loss(x, [0, 1]), ValueError, r"needs shape \(3,\)"),
        (lambda x: nl.multi_margin_loss(x, [0, 1, 1], power=3), ValueError, "power is 3"),
        (lambda x: nl.multilabel_margin_loss(x, x), TypeError, "classes are integers"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(nl.ones((3, 4)))


def value_and_slopes(loss, values, *arguments, **options):
    x = nl.tensor(values, requires_grad=True)
    losses = loss(x, *arguments, reduction="none", **options)
    return losses.tolist(), nl.gradients(losses.sum(), [x])[0].tolist()


def test_certain_predictions():
    logits, target = [INF, -INF, 1e30, -1e4], nl.tensor([1, 0, 1, 1])
    assert value_and_slopes(nl.binary_cross_entropy_with_logits, logits, target) == (
        [0, 0, 0, 1e4],
        [0, 0, 0, -1],
    )
    losses, slopes = value_and_slopes(nl.binary_cross_entropy, [1.0, 0, 1, 0], target)
    assert (losses, slopes) == ([0, 0, 0, 100], [0, 0, 0, pytest.approx(-1e12)])
    assert value_and_slopes(nl.smooth_l1, [INF, -INF], 0) == ([INF, INF], [1, -1])


@pytest.mark.parametrize("target", [[1], [[0.0, 1.0, 0.0]]])
def test_a_class_that_is_masked_out_costs_nothing(target):
    assert value_and_slopes(nl.cross_entropy, [[-INF, 1e4, 1e4]], nl.tensor(target)) == (
        [pytest.approx(math.log(2))],
        [[0, -0.5, 0.5]],
    )


def test_an_ignored_position_may_hold_anything():
    logs, target = [[np.nan, -INF], [-1, -2]], nl.tensor([-100, 1])
    assert value_and_slopes(nl.nll_loss, logs, target, ignore_index=-100, label_smoothing=0.5) == (
        [0, 1.75],
        [[0, 0], [-0.25, -0.75]],
    )


def test_one_position_and_none():
    assert nl.nll_loss(nl.tensor([-1.0, -2.0]), nl.tensor(1, "uint8"), ignore_index=-100) == 2
    nothing = nl.ones((0, 3)), nl.ones(0, "int64")
    assert_equal(nl.cross_entropy(*nothing), np.nan)
    assert_equal(nl.cross_entropy(*nothing, reduction="sum"), 0)


def test_a_half_mean_does_not_overflow_on_the_way():
    logs = nl.full((70_000, 2), -3, "float16")
    assert nl.nll_loss(logs, nl.ones(70_000, "int64")).item() == 3
