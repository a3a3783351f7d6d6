"""The anchors, targets and detections of single-shot detectors, in fractions of the image."""

# ruff: noqa: N802

import math
from collections.abc import Sequence

from ... import _core, _functions
from ..base import MXNetError
from ._boxes import best_first, box_decode, offsets_of, padded, vector_like
from ._operator import (
    as_tuple,
    cast_to,
    counting,
    filled_like,
    operator,
    require_rank,
    require_shape,
)
from .ndarray import NDArray

_VARIANCES = (0.1, 0.1, 0.2, 0.2)
_LEAST_OVERLAP = 1e-6


@operator
def MultiBoxPrior(
    data: NDArray,
    sizes: Sequence[float] = (1,),
    ratios: Sequence[float] = (1,),
    clip: bool = False,
    steps: Sequence[float] = (-1, -1),
    offsets: Sequence[float] = (0.5, 0.5),
) -> NDArray:
    """Each pixel's anchors: each size at the first ratio, and each ratio at the first size."""
    require_rank(data, 4, "MultiBoxPrior")
    (height, width), sizes, ratios = data.shape[2:4], as_tuple(sizes), as_tuple(ratios)
    kinds = [(size, ratios[0]) for size in sizes] + [(sizes[0], ratio) for ratio in ratios[1:]]
    sides = [(size * ratio**0.5 * height / width, size / ratio**0.5) for size, ratio in kinds]
    reaches = vector_like(data, [n / 2 for w, h in sides for n in (-w, -h, w, h)])
    down, across = (
        (counting(data, count, data.dtype) + offset) * (step if step > 0 else 1 / count)
        for count, offset, step in zip((height, width), offsets, steps, strict=True)
    )
    centres = [_functions.broadcast_to(x, (height, width)) for x in (across, down[:, None])]
    corners = _functions.stack(centres * 2 * len(kinds), -1) + reaches
    return _functions.reshape(_functions.clip(corners, 0, 1) if clip else corners, (1, -1, 4))


@operator
def MultiBoxTarget(
    anchor: NDArray,
    label: NDArray,
    cls_pred: NDArray,
    overlap_threshold: float = 0.5,
    ignore_label: float = -1,
    negative_mining_ratio: float = -1,
    negative_mining_thresh: float = 0.5,
    minimum_negative_samples: int = 0,
    variances: Sequence[float] = _VARIANCES,
) -> list[NDArray]:
    """Each anchor's offsets to its object, their mask, and its class, with 0 for the background.

    A row of `label` is a class and a box; -1 ends them. Each object gets its best free anchor, and
    those that overlap it by more than `overlap_threshold`. With a `negative_mining_ratio`, only so
    many of the worst predicted others are background, and the rest get `ignore_label`.
    """
    anchors = _functions.reshape(_core.detach(anchor), (-1, 4))
    require_rank(label, 3, "MultiBoxTarget")
    require_rank(cls_pred, 3, "MultiBoxTarget")
    expected = (len(label), cls_pred.shape[1], len(anchors))
    require_shape(cls_pred, expected, "MultiBoxTarget", "cls_pred")

    def others_classes(scores: NDArray, is_object: NDArray, overlap: NDArray) -> NDArray:
        if negative_mining_ratio <= 0:
            return filled_like(overlap, 0)
        wanted = int(_core.item(_functions.sum(is_object)) * negative_mining_ratio)
        is_free = (overlap < negative_mining_thresh) * (1 - is_object)
        surprise = -_functions.log_softmax(scores, 0)[0]
        hardest = best_first(surprise, is_free, max(wanted, minimum_negative_samples))
        ignored = filled_like(overlap, ignore_label)
        return _functions.scatter(ignored, 0, hardest, filled_like(overlap, 0, hardest.shape))

    def targets(rows: NDArray, scores: NDArray) -> list[NDArray]:
        count = [*_core.tolist(rows[:, 0]), -1].index(-1)
        if count == 0:
            return [filled_like(anchors, 0)] * 2 + [filled_like(anchors[:, 0], ignore_label)]
        overlaps = _functions.box_iou(anchors, rows[:count, 1:5])
        paired, overlap = (
            _functions.match_greedily(overlaps, _LEAST_OVERLAP),
            _functions.max(overlaps, 1),
        )
        nearest = cast_to(_functions.argmax(overlaps, 1), "int64")
        own = _functions.take(rows, _functions.where(paired < 0, nearest, paired), 0)
        is_near = overlap > (overlap_threshold if overlap_threshold > 0 else math.inf)
        is_object = _functions.maximum(cast_to(paired >= 0, overlap.dtype), is_near)
        mask = _functions.broadcast_to(is_object[:, None], anchors.shape)
        offsets = offsets_of(own[:, 1:5], anchors) / vector_like(anchors, variances)
        others = others_classes(scores, is_object, overlap)
        classes = _functions.where(is_object, own[:, 0] + 1, others)
        return [_functions.where(mask, offsets, 0), mask, classes]

    of_images = map(targets, _core.detach(label), _core.detach(cls_pred))
    joined = (_functions.stack(each) for each in zip(*of_images, strict=True))
    return [_functions.reshape(each, (len(label), -1)) for each in joined]


@operator
def MultiBoxDetection(
    cls_prob: NDArray,
    loc_pred: NDArray,
    anchor: NDArray,
    clip: bool = True,
    threshold: float = 0.01,
    background_id: int = 0,
    nms_threshold: float = 0.5,
    force_suppress: bool = False,
    variances: Sequence[float] = _VARIANCES,
    nms_topk: int = -1,
) -> NDArray:
    """Rows of a class, a score and a box, best first.

    Suppressed and spare ones have the class -1.
    """
    if background_id != 0:
        raise MXNetError(f"MultiBoxDetection: the background must be class 0, not {background_id}")
    require_rank(cls_prob, 3, "MultiBoxDetection")
    offsets = _functions.reshape(loc_pred, (len(cls_prob), cls_prob.shape[2], 4))
    boxes = box_decode(offsets, anchor, *variances, format="corner")

    def detections(shares: NDArray, corners: NDArray) -> NDArray:
        scores = _functions.max(shares[1:], 0)
        classes = cast_to(_functions.argmax(shares[1:], 0), scores.dtype)
        rows = _functions.concat([classes[:, None], scores[:, None], corners], 1)
        is_valid = scores >= threshold
        if not 0 < nms_threshold <= 1:
            return padded(_functions.take(rows, _functions.nonzero(is_valid)[0], 0), len(scores))
        rows = _functions.take(rows, best_first(scores, is_valid, nms_topk or -1), 0)
        classes, ranked, corners = _functions.split_at(rows, [1, 2], 1)
        classes = _functions.squeeze(classes, 1)
        least = math.nextafter(nms_threshold, 0)
        kept = _functions.suppress_overlaps(corners, least, None if force_suppress else classes)
        left = _functions.scatter(filled_like(classes, -1), 0, kept, _functions.take(classes, kept))
        rows = _functions.concat([_functions.expand_dims(left, 1), ranked, corners], 1)
        return padded(rows, len(scores))

    limited = _functions.clip(boxes, 0, 1) if clip else boxes
    return _functions.stack(list(map(detections, _core.detach(cls_prob), limited)))
