"""Boxes and regions, against plain loops in float64."""

import itertools
import math

import ndloom as nl
import numpy as np
import pytest
from support import to_numpy


def random_boxes(rng, count, reach=8):
    starts = rng.uniform(-2, reach, (count, 2))
    return np.concatenate([starts, starts + rng.uniform(0, reach, (count, 2))], 1)


def iou(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


@pytest.mark.parametrize("seed", range(3))
def test_overlaps_and_their_suppression(device, seed):
    rng = np.random.default_rng(seed)
    boxes, groups = random_boxes(rng, 30), rng.integers(0, 2, 30)
    given, kept = nl.tensor(boxes, device=device), []
    expected = [[iou(a, b) for b in boxes] for a in boxes[:4]]
    np.testing.assert_allclose(to_numpy(nl.box_iou(given[:4], given)), expected)
    for i, box in enumerate(boxes):
        kept += [i] * all(groups[j] != groups[i] or iou(boxes[j], box) <= 0.2 for j in kept)
    assert nl.suppress_overlaps(given, 0.2, nl.tensor(groups, device=device)).tolist() == kept
    assert nl.box_iou(given[0] * 0, given[0] * 0).item() == 0


def test_greedy_matching(device):
    scores = nl.tensor([[0.9, 0.8], [0.95, math.nan], [0.1, 0.3]], device=device)
    assert nl.match_greedily(scores, 0.5).tolist() == [1, 0, -1]
    assert nl.match_greedily(scores, 0.5, 1).tolist() == [-1, 0, -1]
    assert nl.match_greedily(scores, 0.85).tolist() == [-1, 0, -1]


def reading(image, y, x):
    height, width = image.shape[1:]
    if not (-1 <= y <= height and -1 <= x <= width):
        return np.zeros(len(image))
    down, across = (
        np.maximum(1 - abs(np.arange(n) - np.clip(at, 0, n - 1)), 0)
        for at, n in ((y, height), (x, width))
    )
    return image @ across @ down


@pytest.mark.parametrize("seed", range(3))
def test_aligned_regions_and_their_gradient(device, seed):
    rng = np.random.default_rng(seed)
    images, boxes = rng.normal(size=(2, 2, 6, 7)), random_boxes(rng, 4, 12)
    regions, expected = np.column_stack([[0, 1, 1, 0], boxes]), np.zeros((4, 2, 2, 3))
    for (r, region), i, j in itertools.product(enumerate(regions), range(4), range(6)):
        left, top, right, bottom = region[1:] / 2 - 0.5
        y, x = top + (bottom - top) * (i + 0.5) / 4, left + (right - left) * (j + 0.5) / 6
        expected[r, :, i // 2, j // 2] += reading(images[int(region[0])], y, x) / 4
    x = nl.tensor(images, device=device, requires_grad=True)
    found = nl.roi_align(x, nl.tensor(regions, device=device), (2, 3), 0.5, 2)
    np.testing.assert_allclose(to_numpy(found.detach()), expected, atol=1e-12)
    nl.square(found).sum().backward()
    # The function is linear, so this is its adjoint.
    assert (to_numpy(x.grad) * images).sum() == pytest.approx(2 * (expected**2).sum())


def test_the_maxima_of_regions(device):
    x = nl.arange(20.0, device=device).reshape(1, 1, 4, 5) - 30
    regions = nl.tensor([[0, 1, 0, 4, 3], [0, 3, 2, 6, 5]], device=device)
    assert nl.roi_max_pool(x, regions, 2)[:, 0].tolist() == [
        [[-23, -21], [-13, -11]],
        [[-11, 0], [0, 0]],
    ]
    assert nl.roi_max_pool(x, regions[:0], 2).shape == (0, 1, 2, 2)


@pytest.mark.parametrize("region", [[2, 0, 0, 1, 1], [0, 0, 0, math.nan, 1], [0, 0, 0, 1e30, 1]])
@pytest.mark.parametrize("pool", [nl.roi_align, nl.roi_max_pool])
def test_a_wild_region_is_refused(pool, region):
    with pytest.raises(ValueError, match="region 0 names image"):
        pool(nl.ones((2, 1, 3, 3)), nl.tensor([region]), 2)
