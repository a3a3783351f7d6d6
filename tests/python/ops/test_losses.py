"""Losses against their definitions in float64, and their derivatives numerically."""

import itertools
import math

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives
from scipy import special
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy

INF = np.inf
SHAPE = (3, 4, 2)
GENERATOR = np.random.default_rng(0)
SCORES = GENERATOR.normal(0, 2, SHAPE)
SHARES = GENERATOR.uniform(0.1, 0.9, SHAPE)
WEIGHT = GENERATOR.uniform(0.5, 2, (4, 1))
LABELS = np.array([[0, 3], [2, 2], [1, 0]])
REDUCTIONS = {"none": np.asarray, "sum": np.sum, "mean": np.mean}


def binary(logits, target, positive_weight=1):
    positive = positive_weight * target * special.log_expit(logits)
    return -positive - (1 - target) * special.log_expit(-logits)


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
