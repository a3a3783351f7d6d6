"""Operators on boxes, given by their "corner"s or by their "center" and size."""

import math
from collections.abc import Sequence

from ... import _core, _functions
from ._operator import cast_to, counting, filled_like, operator, require_choice, require_rank
from .ndarray import NDArray


def _halves(boxes: NDArray) -> list[NDArray]:
    return list(_functions.split(boxes, [2, 2], -1))


def converted(boxes: NDArray, source: str, target: str) -> NDArray:
    for each in (source, target):
        require_choice(each, ("corner", "center"), "boxes", "the format")
    if source == target:
        return boxes
    first, second = _halves(boxes)
    if target == "center":
        return _functions.concat([(first + second) / 2, second - first], -1)
    return _functions.concat([first - second / 2, first + second / 2], -1)


def vector_like(array: NDArray, values: Sequence[float]) -> NDArray:
    return _core.asarray(NDArray, values, array.dtype, array.device, True)


def offsets_of(boxes: NDArray, anchors: NDArray) -> NDArray:
    """How far the centres move, in anchors' sizes, and the logarithm of how much the sizes grow."""
    (centre, size), (origin, unit) = (
        _halves(converted(each, "corner", "center")) for each in (boxes, anchors)
    )
    return _functions.concat([(centre - origin) / unit, _functions.log(size / unit)], -1)


def best_first(scores: NDArray, is_valid: NDArray, limit: int) -> NDArray:
    """The positions of the valid scores, from the greatest; a negative `limit` is none."""
    valid = _functions.nonzero(is_valid)[0]
    ranks = _functions.argsort(_functions.take(scores, valid, 0), descending=True)
    order = _functions.take(valid, ranks, 0)
    return order if not 0 <= limit < len(order) else _functions.split_at(order, [limit])[0]


def padded(rows: NDArray, count: int) -> NDArray:
    return _functions.pad(rows, [(0, count - len(rows)), (0, 0)], value=-1)


def _matrices(data: NDArray, title: str) -> Sequence[NDArray]:
    require_rank(data, 2, title)
    count = math.prod(data.shape[:-2])
    return _functions.unstack(_functions.reshape(data, (count, *data.shape[-2:])))


@operator
def box_iou(lhs: NDArray, rhs: NDArray, format: str = "corner") -> NDArray:
    """The intersection over the union of each box of `lhs` with each of `rhs`."""
    return _functions.box_iou(*(converted(_core.detach(x), format, "corner") for x in (lhs, rhs)))


@operator
def box_nms(
    data: NDArray,
    overlap_thresh: float = 0.5,
    valid_thresh: float = 0,
    topk: int = -1,
    coord_start: int = 2,
    score_index: int = 1,
    id_index: int = -1,
    background_id: int = -1,
    force_suppress: bool = False,
    in_format: str = "corner",
    out_format: str = "corner",
) -> NDArray:
    """The rows that survive non-maximum suppression, best first, and then rows of -1.

    The `topk` best with a score above `valid_thresh` take part, apart from the background's. Only
    boxes of one class suppress each other, unless `force_suppress`.
    """

    def survivors(rows: NDArray) -> NDArray:
        before, boxes, after = _functions.split_at(rows, [coord_start, coord_start + 4], 1)
        scores, classes = rows[:, score_index], _functions.trunc(rows[:, id_index])
        is_valid = scores > valid_thresh
        if id_index >= 0:
            is_valid = is_valid * (classes != background_id)
        order = best_first(scores, is_valid, topk)
        groups = None if force_suppress or id_index < 0 else _functions.take(classes, order, 0)
        corners = _functions.take(converted(boxes, in_format, "corner"), order, 0)
        kept = _functions.take(order, _functions.suppress_overlaps(corners, overlap_thresh, groups))
        rows = _functions.concat([before, converted(boxes, in_format, out_format), after], 1)
        return padded(_functions.take(rows, kept, 0), len(rows))

    batches = [survivors(rows) for rows in _matrices(data, "box_nms")]
    return _functions.reshape(_functions.stack(batches), data.shape)


@operator
def bipartite_matching(
    data: NDArray, is_ascend: bool = False, threshold: float = 0, topk: int = -1
) -> list[NDArray]:
    """Pairs rows with columns, from the best score to `threshold`: each one's partner, or -1."""
    sign, by_row, by_column = -1 if is_ascend else 1, [], []
    for scores in _matrices(data, "bipartite_matching"):
        partners = _functions.match_greedily(
            scores * sign, threshold * sign, topk if topk > 0 else None
        )
        rows, width = counting(data, len(scores)), scores.shape[1]
        spare_last = filled_like(rows, -1, (width + 1,))
        slots = _functions.where(partners < 0, width, partners)
        by_row.append(partners)
        by_column.append(_functions.scatter(spare_last, 0, slots, rows)[:width])
    return [
        _functions.reshape(cast_to(_functions.stack(each), data.dtype), (*data.shape[:-2], -1))
        for each in (by_row, by_column)
    ]


@operator
def box_encode(
    samples: NDArray,
    matches: NDArray,
    anchors: NDArray,
    refs: NDArray,
    means: NDArray,
    stds: NDArray,
) -> list[NDArray]:
    """The standardised offsets from each positive sample's anchor to its match, and their mask."""
    chosen = _functions.expand_dims(cast_to(_functions.maximum(matches, 0), "int64"), -1)
    offsets = (offsets_of(_functions.take_along_axis(refs, chosen, 1), anchors) - means) / stds
    mask = _functions.broadcast_to(_functions.expand_dims(samples > 0.5, -1), offsets.shape)
    return [_functions.where(mask, _core.detach(offsets), 0), mask]


@operator
def box_decode(
    data: NDArray,
    anchors: NDArray,
    std0: float = 1,
    std1: float = 1,
    std2: float = 1,
    std3: float = 1,
    clip: float = -1,
    format: str = "center",
) -> NDArray:
    """The corners that offsets lead to. A positive `clip` limits the logarithm of the growth."""
    shift, growth = _halves(_core.detach(data) * vector_like(data, [std0, std1, std2, std3]))
    origin, unit = _halves(converted(_core.detach(anchors), format, "center"))
    size = _functions.exp(_functions.minimum(growth, clip) if clip > 0 else growth) * unit
    return converted(_functions.concat([shift * unit + origin, size], -1), "center", "corner")
