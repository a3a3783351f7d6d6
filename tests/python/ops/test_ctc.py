"""The CTC loss against its definition, a float64 recurrence, and PyTorch's recorded results."""

import itertools
import json
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from numpy.testing import assert_allclose
from support import assert_close, assert_equal, random_tensor, sample_on_opencl, to_numpy

RECORDED = json.loads(Path(__file__).with_name("recorded_ctc.json").read_text())


def by_definition(scores, labels, blank):
    """The loss and its gradient, from each path in turn."""
    total, through = 0, np.zeros_like(scores)
    steps = np.arange(len(scores))
    for path in itertools.product(range(scores.shape[1]), repeat=len(scores)):
        if [label for label, _ in itertools.groupby(path) if label != blank] == labels:
            cells = steps, np.array(path, int)
            total += (probability := np.exp(scores[cells].sum()))
            through[cells] += probability
    return (-np.log(total), -through / total) if total else (np.inf, through)


def by_recurrence(scores, labels):
    states = np.zeros(2 * len(labels) + 1, int)
    states[1::2] = labels
    skips = np.where(states != np.roll(states, 2), 0, -np.inf)
    row = np.r_[-np.inf, -np.inf, 0, np.full(len(states) - 1, -np.inf)]
    for line in scores:
        row[2:] = np.logaddexp.reduce([row[2:], row[1:-1], row[:-2] + skips]) + line[states]
    return -np.logaddexp(*row[-2:])


def with_gradient(scores, *arguments, create_graph=False, **options):
    """On a CPU, a gradient with a graph comes from the composed form."""
    scores = scores.detach()
    scores.requires_grad = True
    losses = nl.ctc_loss(scores, *arguments, reduction="none", **options)
    seeds = nl.ones_like(losses)
    losses.backward(seeds, create_graph=create_graph)
    return losses, scores.grad


@pytest.mark.parametrize("case", RECORDED)
def test_results_are_pytorchs(case, device):
    sample_on_opencl(device, "zero_infinity" in case[4])
    logits, *arguments, options, expected, gradient = case
    logits = nl.tensor(logits, "float64", device=device, requires_grad=True)
    loss = nl.ctc_loss(nl.log_softmax(logits), *arguments, **options)
    loss.sum().backward()
    assert loss.shape == np.shape(expected)
    assert_allclose(to_numpy(loss), expected, atol=1e-9)
    assert_allclose(to_numpy(logits.grad), gradient, atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_it_sums_over_all_alignments(seed):
    generator = np.random.default_rng(seed)
    steps, batch, classes = generator.integers([0, 1, 2], [6, 5, 4])
    blank = int(generator.integers(classes))
    scores = generator.normal(size=(steps, batch, classes))
    scores[generator.random(scores.shape) < 0.1] = -np.inf
    targets = generator.choice(np.delete(np.arange(classes), blank), (batch, 3))
    lengths = generator.integers(steps // 2, steps + 1, batch), generator.integers(0, 4, batch)
    expected = np.zeros(batch), np.zeros_like(scores)
    for i, (length, count) in enumerate(zip(*lengths, strict=True)):
        labels = targets[i, :count].tolist()
        expected[0][i], expected[1][:length, i] = by_definition(scores[:length, i], labels, blank)
        scores[length:, i], targets[i, count:] = np.nan, -100
    # Classes first and steps reversed, in memory.
    x = nl.tensor(scores[::-1].T.copy()).T[::-1]
    given = targets[targets >= 0] if seed % 2 else targets
    for create_graph in (False, True):
        found = with_gradient(x, given, *lengths, blank=blank, create_graph=create_graph)
        for result, wanted in zip(found, expected, strict=True):
            assert_close(result, wanted, 100, 1)


@pytest.mark.parametrize("order", [1, 2])
def test_derivatives(order):
    def loss(x):
        return nl.ctc_loss(x, [[1, 1], [2, 1], [2, 2]], [4, 3, 2], [2, 1, 2], zero_infinity=True)

    check_derivatives(loss, draw([(4, 3, 3)], "float64"), order=order)


@pytest.mark.parametrize("spread", [1, 300])
def test_long_and_confidently_wrong_samples_stay_accurate(spread):
    scores = nl.log_softmax(random_tensor((700, 1, 6), "float32") * spread)
    labels = np.random.default_rng(1).integers(1, 6, 250)
    losses, gradient = with_gradient(scores, labels)
    assert_close(losses, [by_recurrence(to_numpy(scores)[:, 0].astype(float), labels)], 1)
    assert_close(gradient.sum(2), -np.ones((700, 1)), 2)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_types_compute_in_float32(dtype):
    scores = nl.log_softmax(random_tensor((30, 2, 5), dtype))
    results = (with_gradient(x, [[1, 2], [4, 4]]) for x in (scores, scores.astype("float32")))
    for half, single in zip(*results, strict=True):
        assert half.dtype == dtype
        assert_equal(half, to_numpy(single.astype(dtype)))


def test_bits_do_not_depend_on_the_engine_or_the_threads():
    scores = random_tensor((120, 9, 12), "float32")
    targets = np.random.default_rng(0).integers(1, 12, (9, 30))
    results = set()
    for engine, threads in [("sync", 1), ("fused", 1), ("fused", 3)]:
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        results.add(tuple(to_numpy(x).tobytes() for x in with_gradient(scores, targets)))
    assert len(results) == 1


def test_the_cpu_takes_one_kernel_each_way():
    scores = random_tensor((50, 2, 4), "float32")
    with nl.profile() as profile:
        results = with_gradient(scores, [[1, 2], [3, 3]])
    kinds = [each.kind for each in profile.kernels]
    assert [kind for kind in kinds if kind not in ("elementwise", "transfer")] == ["ctc"] * 2
    assert results[1].shape == scores.shape


def test_nan_stays_in_its_sample_and_is_not_infinity():
    scores = nl.zeros((2, 3, 2))
    scores[1, 0, 1] = np.nan
    losses, gradient = with_gradient(scores, [[1], [1], [1]], [2, 0, 2], zero_infinity=True)
    assert_close(losses, [np.nan, 0, -np.log(3)])
    assert nl.isnan(gradient).any((0, 2)).tolist() == [True, False, False]


def test_empty_tensors():
    losses, gradient = with_gradient(nl.zeros((3, 0, 2)), nl.zeros((0, 1), "int64"))
    assert (losses.shape, gradient.shape) == ((0,), (3, 0, 2))
    assert_close(nl.ctc_loss(nl.full((3, 2), -1.0), []), 3)
    assert nl.ctc_loss(nl.zeros((0, 2)), [1]).item() == np.inf


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"log_probabilities": nl.zeros(4)}, ValueError, r"shape \(4,\) is not"),
        ({"log_probabilities": nl.zeros((4, 2, 3), "int8")}, TypeError, "real floats, not int8"),
        ({"targets": [[1, 3], [1, 1]]}, IndexError, "among the 3 classes, .* but one is 3"),
        ({"targets": [[1, 0], [1, 1]]}, IndexError, "not the blank 0, but one is 0"),
        ({"targets": nl.ones((2, 2))}, TypeError, "targets must hold integers, not float32"),
        ({"targets": [[1, 2]]}, ValueError, r"shape \(1, 2\) do not suit a batch of 2"),
        ({"targets": [1, 2]}, ValueError, "need target_lengths"),
        ({"targets": [1, 2], "target_lengths": [2, 1]}, ValueError, "add up to 3, but there are 2"),
        ({"input_lengths": [4]}, ValueError, r"input_lengths has shape \(1,\)"),
        ({"input_lengths": [4, 5]}, ValueError, "from 0 to 4, but one is 5"),
        ({"target_lengths": [-1, 1]}, ValueError, "from 0 to 2, but one is -1"),
        ({"blank": 3}, IndexError, "the blank 3 is not among the 3 classes"),
        ({"reduction": "max"}, ValueError, "reduction 'max'"),
    ],
)
def test_bad_arguments(change, error, message):
    usual = {"log_probabilities": nl.zeros((4, 2, 3)), "targets": [[1, 2], [2, 2]]}
    with pytest.raises(error, match=f"ctc_loss: .*{message}"):
        nl.ctc_loss(**{**usual, **change})
