"""Pooling and patches, against windows listed in NumPy, finite differences and PyTorch."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from images import (
    LAYOUTS,
    RECORDED,
    channels_last,
    check_linear,
    check_recorded,
    check_same_bits,
    random_images,
    whole_numbers,
)
from support import FLOATS, assert_close, assert_equal, sample_on_opencl


def windows(
    lengths,
    kernel_size,
    stride=None,
    padding=0,
    padding_after=None,
    dilation=1,
    ceil_mode=False,
    keep_empty=False,
):
    """For each axis, the positions that each window covers; some lie outside the image."""
    after = padding if padding_after is None else padding_after
    options = (lengths, kernel_size, stride or kernel_size, padding, after, dilation)
    axes = []
    for length, size, step, before, after, gap in np.broadcast(*options):
        room = length + before + after - gap * (size - 1)
        starts = np.arange(0, room + (step - 1) * ceil_mode, step) - before
        if ceil_mode and not keep_empty and starts[-1] >= length:
            starts = starts[:-1]
        axes.append(starts[:, None] + gap * np.arange(size))
    return axes


def adaptive_windows(lengths, size):
    axes = []
    for length, count in zip(lengths, size, strict=True):
        places = np.arange(count)[:, None] * length // count + np.arange(length // count + 2)
        ends = -(-np.arange(1, count + 1)[:, None] * length // count)
        axes.append(np.where(places < ends, places, -1))
    return axes


def flat_places(lengths, axes):
    """With the axes (window, place in it), and -1 outside the image."""
    places = np.zeros((1, 1), int)
    for length, axis in zip(lengths, axes, strict=True):
        slow, fast = places[:, None, :, None], axis[None, :, None, :]
        places = np.where((slow < 0) | (fast < 0) | (fast >= length), -1, slow * length + fast)
        places = places.reshape(places.shape[0] * places.shape[1], -1)
    return places


def maxima(x, axes):
    places = flat_places(x.shape[2:], axes)
    values = np.where(places < 0, -np.inf, x.reshape(*x.shape[:2], -1)[..., places])
    indices = places[np.arange(len(places)), values.argmax(-1)]
    shape = (*x.shape[:2], *map(len, axes))
    return values.max(-1).reshape(shape), indices.reshape(shape)


def scattered(g, indices, shape):
    """Adds what has the index -1 to a spare last place."""
    planes = shape[0] * shape[1]
    sums = np.zeros((planes, np.prod(shape[2:]) + 1))
    np.add.at(
        sums, (np.arange(planes)[:, None], indices.reshape(planes, -1)), g.reshape(planes, -1)
    )
    return sums[:, :-1].reshape(shape)


def check_maxima(name, options, axes, x, dtype="float32", layout="row-major", device="cpu"):
    values, indices = maxima(x, axes)
    g = whole_numbers(values.shape, 1) // 4
    leaf = nl.tensor(x, dtype, device=device, requires_grad=True)
    given = LAYOUTS[layout](leaf)
    assert_equal(getattr(nl, name)(given.detach(), **options), values)
    pair = getattr(nl, name + "_with_indices")(given, **options)
    assert (pair.values.dtype, pair.indices.dtype) == (leaf.dtype, nl.int64)
    assert_equal(pair.indices, indices)
    for result in (pair.values, getattr(nl, name)(LAYOUTS[layout](leaf), **options)):
        assert_equal(result, values)
        (gradient,) = nl.gradients((result * nl.tensor(g, dtype, device=device)).sum(), [leaf])
        assert_equal(gradient, scattered(g, indices, x.shape))


def memberships(lengths, axes):
    return [
        (axis[..., None] == np.arange(length)).sum(1)
        for length, axis in zip(lengths, axes, strict=True)
    ]


def means(lengths, axes):
    return [m / np.maximum(m.sum(1, keepdims=True), 1) for m in memberships(lengths, axes)]


def random_window(generator, lengths, dilated=False):
    before, after = generator.integers(0, 3, (2, len(lengths)))
    dilation = generator.integers(1, 3, len(lengths)) if dilated else 1
    most = np.minimum((lengths + before + after - 1) // dilation + 1, 4)
    options = {
        "kernel_size": generator.integers(1, most + 1).tolist(),
        "stride": generator.integers(1, 4, len(lengths)).tolist(),
        "padding": before.tolist(),
        "padding_after": after.tolist(),
        **({}, {"ceil_mode": True}, {"ceil_mode": True, "keep_empty": True})[generator.integers(3)],
    }
    return {**options, "dilation": dilation.tolist()} if dilated else options


def random_cases(device):
    generator = np.random.default_rng(0)
    for case in range(48 if device == "cpu" else 1):
        x = random_images(generator, (2, 1, 2, 3, 2, 4, 1)[case % 7])
        dtype = ("float32", *FLOATS)[case % 5]
        yield generator, x, (x, dtype, list(LAYOUTS)[case % 4], device)


def test_maxima_of_random_windows(kernels):
    for generator, x, how in random_cases(kernels):
        options = random_window(generator, x.shape[2:], dilated=True)
        check_maxima("max_pool", options, windows(x.shape[2:], **options), *how)


def test_averages_of_random_windows(kernels):
    for generator, x, how in random_cases(kernels):
        lengths = x.shape[2:]
        options = random_window(generator, lengths)
        axes = windows(lengths, **options)
        matrices = memberships(lengths, axes)
        choice = generator.integers(3)
        if choice == 0:
            ends = np.add(lengths, options["padding_after"])
            counts = [(axis < end).sum(1)[:, None] for axis, end in zip(axes, ends, strict=True)]
            matrices = [m / np.maximum(n, 1) for m, n in zip(matrices, counts, strict=True)]
        elif choice == 1:
            options["count_padding"] = False
            matrices = means(lengths, axes)
        else:
            options["divisor"] = -3
            matrices[0] = matrices[0] / -3
        check_linear(lambda y, options=options: nl.avg_pool(y, **options), matrices, *how)


def test_adaptive_windows():
    for generator, x, how in random_cases("cpu"):
        size = generator.integers(1, 5, x.ndim - 2).tolist()
        axes = adaptive_windows(x.shape[2:], size)
        check_maxima("adaptive_max_pool", {"size": size}, axes, *how)
        check_linear(lambda y, n=size: nl.adaptive_avg_pool(y, n), means(x.shape[2:], axes), *how)


@pytest.mark.parametrize(
    "shape", [(1, 19, 70, 90), (1, 2, 300, 130), (1, 37, 2500), (2, 5, 30, 20, 24)]
)
@pytest.mark.parametrize(
    ("dtype", "layout"),
    [("float32", "row-major"), ("float32", "channels-last"), ("bfloat16", "row-major")],
)
def test_images_of_many_tiles(shape, dtype, layout):
    x = whole_numbers(shape)
    options = {"kernel_size": 3, "stride": 2, "padding": 1}
    axes = windows(shape[2:], **options)
    check_maxima("max_pool", options, axes, x, dtype, layout)
    matrices = means(shape[2:], axes)
    check_linear(
        lambda y: nl.avg_pool(y, count_padding=False, **options), matrices, x, dtype, layout
    )


@pytest.mark.parametrize("layout", ["row-major", "channels-last"])
def test_same_bits(layout):
    (x,) = draw([(1, 40, 50, 60)], "float64")
    check_same_bits(lambda y: nl.max_pool(LAYOUTS[layout](y), 3, 1, 1), x)
    check_same_bits(lambda y: nl.avg_pool(LAYOUTS[layout](y), 3, 2, 1), x)


@pytest.mark.parametrize("case", [c for c in RECORDED if "pool" in c[0] or c[0] == "unfold"])
def test_recorded_from_pytorch(case):
    check_recorded(*case, "cpu")


def test_ceil_mode_adds_no_window_that_starts_in_the_padding():
    x = nl.tensor([[[2.0, 4.0, 6.0]]])
    assert nl.avg_pool(x, 2, 2, 1, ceil_mode=True).tolist() == [[[1, 5]]]
    assert nl.max_pool(x, 2, 2, 1, ceil_mode=True).tolist() == [[[2, 6]]]
    assert nl.avg_pool(x, 2, 2, 1, ceil_mode=True, keep_empty=True).tolist() == [[[1, 5, 0]]]


@pytest.mark.parametrize("channels", [1, 20])
def test_nan_and_infinity_stay_in_their_windows(kernels, channels):
    sample_on_opencl(kernels, False)
    nan, inf = np.nan, np.inf
    line = [nan, nan, 9, -inf, -inf, -inf, 1, inf, inf, 0, 1, 2]
    x = nl.tensor([[line] * channels], device=kernels)
    values, indices = nl.max_pool_with_indices(x, 3)
    assert_equal(values, [[[nan, -inf, inf, 2]] * channels])
    assert_equal(indices, [[[1, 3, 7, 11]] * channels])
    assert_equal(nl.avg_pool(x, 3), [[[nan, -inf, inf, 1]] * channels])


def test_maxima_of_integers_are_exact():
    x = nl.tensor([[[2**62 + 1, 2**62, -5, -7]]])
    pair = nl.max_pool_with_indices(x, 2, 2, 2)
    assert pair.values.tolist() == [[[-(2**63), 2**62 + 1, -5, -(2**63)]]]
    assert pair.indices.tolist() == [[[-1, 0, 2, -1]]]


@pytest.mark.parametrize("lengths", [(2, 2), (4, 4), (7, 7), (1, 33), (40, 57), (300_001,)])
def test_global_averages_keep_their_digits(kernels, lengths):
    sample_on_opencl(kernels, False)
    x = np.random.default_rng(0).uniform(1, 2, (1, 3, *lengths)).astype(np.float32)
    expected = x.mean(tuple(range(2, x.ndim)), np.float64, keepdims=True)
    for dtype in ("float32", "float64"):
        result = nl.adaptive_avg_pool(nl.tensor(x, dtype, device=kernels), 1)
        assert_close(result, expected, 2)
    assert_close(nl.adaptive_avg_pool(channels_last(nl.tensor(x)).to(kernels), 1), expected, 2)


def test_lp_pool_neither_overflows_nor_has_a_slope_at_zero():
    x = nl.tensor([[[3e30, 4e30, 0, 0]]], requires_grad=True)
    result = nl.lp_pool(x, 2)
    assert_close(result, [[[5e30, 0]]])
    assert_close(nl.gradients(result.sum(), [x])[0], [[[0.6, 0.8, 0, 0]]])


def test_max_unpool_puts_maxima_back():
    (x,) = draw([(2, 3, 4, 6)], "float64")
    values, indices = maxima(x, windows((4, 6), 2))
    for layout in LAYOUTS.values():
        pair = nl.max_pool_with_indices(layout(nl.tensor(x)), 2)
        assert_equal(nl.max_unpool(*pair, (4, 6)), scattered(values, indices, x.shape))


def test_unfold_and_fold(device):
    for generator, x, (_, dtype, layout, _) in random_cases(device):
        lengths = x.shape[2:]
        options = random_window(generator, lengths, dilated=True)
        padding = np.maximum(options["padding"], options["padding_after"]).tolist()
        options = {key: options[key] for key in ("kernel_size", "stride", "dilation")}
        places = flat_places(lengths, windows(lengths, padding=padding, **options)).T
        patches = np.where(places < 0, 0, x.reshape(*x.shape[:2], -1)[..., places])
        given = LAYOUTS[layout](nl.tensor(x, dtype, device=device))
        columns = nl.unfold(given, padding=padding, **options)
        assert_equal(columns, patches.reshape(len(x), -1, places.shape[1]))
        sums = scattered(patches, np.broadcast_to(places, patches.shape), x.shape)
        assert_close(nl.fold(columns, lengths, padding=padding, **options), sums, 1)


def test_unfold_copies_and_sliding_windows_does_not():
    x = nl.arange(5.0).reshape(1, 1, 5)
    columns, view = nl.unfold(x, 1), nl.sliding_windows(x, 3, 2)
    x[0, 0, 2] = 9
    assert columns.tolist() == [[[0, 1, 2, 3, 4]]]
    assert view.tolist() == [[[[0, 1, 9], [9, 3, 4]]]]


FUNCTIONS = {
    "max_pool": lambda x: nl.max_pool(x, 2, 1, 1, dilation=(1, 2)),
    "adaptive_max_pool": lambda x: nl.adaptive_max_pool(x, (2, 3)),
    "avg_pool": lambda x: nl.avg_pool(x, 3, 2, 1, ceil_mode=True),
    "unchanged": lambda x: nl.avg_pool(x, 1),
    "adaptive_avg_pool": lambda x: nl.adaptive_avg_pool(x, (2, 3)),
    "lp_pool": lambda x: nl.lp_pool(x, 2, 1, p=2.5),
    "max_unpool": lambda x: nl.max_unpool(*nl.max_pool_with_indices(x, 2, 1), (3, 4)),
    "patches": lambda x: nl.fold(nl.unfold(x, 2, padding=1), (3, 4), 2, padding=1),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("order", [1, 2])
def test_derivatives(name, order):
    arrays = draw([(1, 2, 3, 4)], "float64")
    check_derivatives(lambda x: FUNCTIONS[name](channels_last(x)) ** 2, arrays, order=order)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_layouts_and_empty_images(name):
    x = nl.ones((2, 3, 3, 4))
    shape = FUNCTIONS[name](x).shape
    assert FUNCTIONS[name](x).strides[-1] == 1
    assert (FUNCTIONS[name](channels_last(x)).strides[1] == 1) == (name != "patches")
    for leading in [(0, 3), (2, 0)]:
        empty = nl.ones((*leading, 3, 4), requires_grad=True)
        result = FUNCTIONS[name](empty)
        assert result.shape == leading + shape[2:]
        assert nl.gradients(result.sum(), [empty])[0].shape == empty.shape


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: nl.max_pool(x[0, 0], 2), ValueError, r"max_pool.*\(4, 5\)"),
        (lambda x: nl.max_pool(x, 5), ValueError, r"max_pool.*\(5, 5\).*\(4, 5\)"),
        (lambda x: nl.max_pool(x, (2, 2, 2)), ValueError, r"max_pool.*\(2, 2, 2\)"),
        (lambda x: nl.max_pool(x, 2, 0), ValueError, "max_pool: stride"),
        (lambda x: nl.max_pool(x, 2, 1, -1), ValueError, "max_pool: padding.*-1"),
        (lambda x: nl.max_pool(x, 2, keep_empty=True), ValueError, "max_pool.*ceil_mode"),
        (lambda x: nl.max_pool(x, 1, 1, 2**29), MemoryError, "max_pool"),
        (lambda x: nl.max_pool(x.astype("complex64"), 2), TypeError, "max_pool.*complex64"),
        (lambda x: nl.avg_pool(x.astype("int32"), 2), TypeError, "avg_pool.*int32"),
        (lambda x: nl.avg_pool(x, 2, divisor=0), ValueError, "avg_pool.*divisor"),
        (lambda x: nl.lp_pool(x, 2, p=0), ValueError, "lp_pool.*0"),
        (lambda x: nl.adaptive_avg_pool(x[..., :0], 1), ValueError, "adaptive_avg_pool.*pixels"),
        (lambda x: nl.max_unpool(x, 4 * x.astype("int64"), 2), IndexError, "max_unpool.*4"),
        (lambda x: nl.max_unpool(x, x, 9), TypeError, "max_unpool.*float32"),
        (lambda x: nl.unfold(x, 3, dilation=2), ValueError, "unfold.*does not fit"),
        (lambda x: nl.fold(x[0], (4, 5), 2), ValueError, r"fold.*12.*\(2, 4, 5\)"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(nl.ones((1, 2, 4, 5)))
