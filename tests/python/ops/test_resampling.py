"""Interpolation and grid sampling, against NumPy, finite differences and PyTorch."""

import functools

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from images import (
    LAYOUTS,
    RECORDED,
    along_axes,
    channels_last,
    check_linear,
    check_recorded,
    check_same_bits,
    random_images,
    whole_numbers,
)
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy


def filter_weights(mode, offsets, sharpness=-0.75):
    d = np.abs(offsets)
    if mode == "nearest":
        return 1.0 * ((offsets > -0.5) & (offsets <= 0.5))
    if mode.endswith("linear"):
        return np.maximum(1 - d, 0)
    near = np.polyval([sharpness + 2, -sharpness - 3, 0, 1], d)
    return np.where(d <= 1, near, (d < 2) * sharpness * (d - 1) * (d - 2) ** 2)


def resizing_matrix(length, size, mode, align_corners=False, antialias=False):
    step = length / size
    centres = (np.arange(size)[:, None] + 0.5) * step - 0.5
    if align_corners:
        centres = np.linspace(0, length - 1, size)[:, None]
    if antialias:
        matrix = filter_weights(mode, (np.arange(length) - centres) / max(step, 1), -0.5)
        return matrix / matrix.sum(1, keepdims=True)
    wider = filter_weights(mode, np.arange(-2, length + 2) - centres)
    return np.add.reduceat(wider, [0, *range(3, length + 2)], 1)


FILTERS = [
    {"mode": mode, **option}
    for mode in ("linear", "cubic")
    for option in ({}, {"align_corners": True}, {"antialias": True})
]


def resizing_matrices(x, size, options):
    return [resizing_matrix(*each, **options) for each in zip(x.shape[2:], size, strict=True)]


def check_resizing(x, size, options, *how):
    function = functools.partial(nl.interpolate, size=size, **options)
    check_linear(function, resizing_matrices(x, size, options), x, *how)


def test_random_resizings(kernels):
    generator = np.random.default_rng(0)
    for case in range(60 if kernels == "cpu" else 1):
        x = random_images(generator, (2, 1, 2, 3, 2, 4, 1)[case % 7])
        size = [
            int(generator.choice([n, *generator.integers(1, 2 * n + 3, 3)])) for n in x.shape[2:]
        ]
        dtype, layout = ("float32", *FLOATS)[case % 5], list(LAYOUTS)[case % 4]
        check_resizing(x, size, FILTERS[case % 6], dtype, layout, kernels)


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((1, 3, 150, 170), (330, 250)),
        ((1, 9, 200, 90), (40, 120)),
        ((1, 2, 90, 700), (200, 5)),
        ((1, 70, 900), (1500,)),
        ((1, 2, 400, 150), (400, 99)),
        ((1, 2, 400, 150), (99, 150)),
        ((1, 2, 30, 40, 36), (50, 40, 30)),
    ],
)
@pytest.mark.parametrize(
    ("dtype", "layout"),
    [("float32", "row-major"), ("float32", "channels-last"), ("float16", "row-major")],
)
def test_images_of_many_tiles(shape, size, dtype, layout):
    check_resizing(whole_numbers(shape), size, FILTERS[-1], dtype, layout)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "bfloat16", "complex64"])
@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_nearest_copies_pixels(dtype, mode):
    x = nl.tensor(whole_numbers((2, 3, 8, 5)) + 9).astype(dtype)
    result = nl.interpolate(x, scale=(0.5, 3), mode=mode)
    assert result.dtype == dtype
    assert_equal(result, to_numpy(x)[:, :, int(mode != "nearest") :: 2].repeat(3, -1))


def test_nan_and_infinity_reach_only_their_neighbours():
    x = nl.tensor([[[np.inf, 2, 4, 6, np.nan]]])
    expected = [np.inf] * 3 + [2.5, 3.5, 4.5, 5.5] + [np.nan] * 3
    assert_equal(nl.interpolate(x, scale=2, mode="linear"), [[expected]])
    assert_equal(nl.interpolate(x, scale=2), to_numpy(x).repeat(2, -1))


@pytest.mark.parametrize("case", [c for c in RECORDED if c[0] in ("interpolate", "grid_sample")])
def test_recorded_from_pytorch(case):
    check_recorded(*case, "cpu")


@pytest.mark.parametrize("case", [c for c in RECORDED if c[0] == "bytes"])
def test_bytes_recorded_from_pytorch(case, device):
    _, options, (image,), (expected,), _ = case
    sample_on_opencl(device, options["mode"] == "bicubic" and options["antialias"])
    assert_equal(nl.interpolate(nl.tensor(image, "uint8", device=device), **options), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", FILTERS)
def test_bytes_are_rounded_and_clamped_after_each_axis(layout, options):
    x = np.random.default_rng(0).integers(0, 256, (1, 3, 140, 300))
    rows, columns = resizing_matrices(x, (190, 70), options)
    expected = x
    for matrices in ([np.eye(140), columns], [rows, np.eye(70)]):
        expected = np.floor(along_axes(matrices, expected) + 0.5).clip(0, 255)
    result = nl.interpolate(LAYOUTS[layout](nl.tensor(x, "uint8")), (190, 70), **options)
    # The weights are rounded too, which breaks near ties either way.
    errors = np.abs(to_numpy(result) - expected)
    assert result.dtype == nl.uint8
    assert errors.max() <= 2
    assert errors.mean() < 0.05


def sampled(x, grid, mode, padding_mode, align_corners):
    """Pads the images far enough, and weighs every pixel for every point."""
    rank, far = x.ndim - 2, 4
    points = grid.reshape(len(x), -1, rank)
    result = x[:, None]
    for axis, length in enumerate(x.shape[2:]):
        extent = length - align_corners
        at = (points[..., rank - 1 - axis] * extent + length - 1) / 2
        if padding_mode == "border" and mode != "bicubic":
            at = at.clip(0, length - 1)
        mirror = "reflect" if align_corners else "symmetric"
        how = {"zeros": "constant", "border": "edge", "reflection": mirror}[padding_mode]
        sources = np.pad(np.eye(length), [(far * length,) * 2, (0, 0)], how)
        places = np.arange(len(sources)) - far * length
        weights = filter_weights(mode, places - at[..., None]) @ sources
        result = np.einsum("npci...,npi->npc...", result, weights)
    return np.moveaxis(result, 1, 2).reshape(*x.shape[:2], *grid.shape[1:-1])


SAMPLINGS = [
    {"mode": mode, "padding_mode": outside, "align_corners": aligned}
    for mode in ("bilinear", "nearest", "bicubic")
    for outside in ("zeros", "border", "reflection")
    for aligned in (False, True)
]


def test_random_grids(kernels):
    generator = np.random.default_rng(0)
    for case, options in enumerate(SAMPLINGS * 2 if kernels == "cpu" else SAMPLINGS[:1]):
        rank = 2 + case // len(SAMPLINGS)
        x = whole_numbers((2, generator.integers(1, 8), *generator.integers(1, 7, rank)))
        points = generator.uniform(-2.5, 2.5, (2, *[1] * (rank - 2), 3, 50, rank))
        dtype = ("float32", *FLOATS)[case % 5]
        layout = list(LAYOUTS.values())[case % 4]
        image = layout(nl.tensor(x, dtype, device=kernels))
        grid = layout(nl.tensor(points, "float32", device=kernels))
        result = nl.grid_sample(image, grid.astype(nl.result_type(grid, image)), **options)
        expected = sampled(x, to_numpy(grid).astype(np.float64), **options)
        assert result.dtype == dtype
        assert_close(result, expected, 1 if "16" in dtype else 64, 9, str(options))


@pytest.mark.parametrize("options", SAMPLINGS)
@pytest.mark.parametrize("rank", [2, 3])
def test_the_gradient_kernels_match_the_composed_form(options, rank):
    x, grid = draw([(2, 6, *[4] * rank), (2, *[1] * (rank - 1), 150, rank)], "float32")
    leaves = [nl.tensor(each, "float32", requires_grad=True) for each in (x, 2 * grid - 2.5)]
    composed, direct = (
        nl.gradients(
            nl.square(nl.grid_sample(*leaves, **options)).sum(), leaves, create_graph=again
        )
        for again in (True, False)
    )
    for actual, expected in zip(direct, map(to_numpy, composed), strict=True):
        assert_close(actual, expected, 64, np.abs(expected).max())


@pytest.mark.parametrize("options", SAMPLINGS)
def test_points_that_are_far_or_not_numbers(options):
    x = nl.full((1, 1, 3, 3), 2.0)
    grid = nl.tensor([[[[np.nan, 0], [9, np.nan], [1e30, 0], [0, -np.inf]]]])
    outside = {"zeros": [0, 0], "border": [2, 2], "reflection": [2, np.nan]}
    expected = [np.nan, np.nan, *outside[options["padding_mode"]]]
    assert_close(nl.grid_sample(x, grid, **options), [[[expected]]])


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("shape", [(2, 1, 3, 4), (2, 1, 2, 3, 4)])
def test_affine_grid(shape, align_corners):
    rank = len(shape) - 2
    (theta,) = draw([(2, rank, rank + 1)], "float64")
    lines = [np.linspace(-1, 1, n) * (1 if align_corners else 1 - 1 / n) for n in shape[2:]]
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(shape[2:])], -1)
    grid = nl.affine_grid(nl.tensor(theta), shape, align_corners=align_corners)
    assert_close(grid, np.einsum("nij,...j->n...i", theta, points), 8, 1)


@pytest.mark.parametrize("order", [1, 2])
def test_derivatives(order):
    x, grid, theta = draw([(1, 2, 3, 3), (1, 1, 3, 2), (1, 2, 3)], "float64")
    for options in [{"mode": "nearest"}, {"mode": "area"}, FILTERS[0], FILTERS[-1]]:
        function = functools.partial(nl.interpolate, size=(2, 5), **options)
        check_derivatives(lambda y, f=function: f(y) ** 2, [x], order=order)
    for options in [SAMPLINGS[0], SAMPLINGS[3], SAMPLINGS[-2]]:
        function = functools.partial(nl.grid_sample, **options)
        check_derivatives(lambda *y, f=function: f(*y) ** 2, [x, grid - 1.1], order=order)
    check_derivatives(lambda y: nl.affine_grid(y, x.shape) ** 2, [theta], order=order)


def test_same_bits():
    x, grid = draw([(1, 7, 90, 110), (1, 60, 70, 2)], "float64")
    check_same_bits(lambda y: nl.interpolate(y, (200, 70), mode="cubic"), x)
    check_same_bits(lambda *y: nl.grid_sample(*y), x, grid - 1.2)


def test_layouts_and_empty_images():
    x = nl.ones((2, 3, 4, 5))
    for dtype in ("float32", "uint8"):
        for given, strides in [(x, (108, 36, 6, 1)), (channels_last(x), (108, 1, 18, 3))]:
            assert nl.interpolate(given.astype(dtype), 6, mode="linear").strides == strides
        assert nl.interpolate(x[:0].astype(dtype), 6, mode="cubic").shape == (0, 3, 6, 6)
        assert nl.interpolate(x[..., :0].astype(dtype), scale=2, mode="cubic").shape == (2, 3, 8, 0)
    image, grid = (nl.ones(shape, requires_grad=True) for shape in [(2, 3, 4, 5), (2, 0, 7, 2)])
    result = nl.grid_sample(image, grid)
    assert result.shape == (2, 3, 0, 7)
    assert_equal(nl.gradients(result.sum(), [image, grid])[0], np.zeros(image.shape))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (nl.interpolate, ValueError, "interpolate.*size or a scale"),
        (lambda x: nl.interpolate(x, scale=0.1), ValueError, r"interpolate.*\(4, 2\).*\(0, 0\)"),
        (lambda x: nl.interpolate(x, scale=np.nan), ValueError, "interpolate.*nan"),
        (lambda x: nl.interpolate(x, (1, 2, 3)), ValueError, r"interpolate.*\(1, 2, 3\)"),
        (lambda x: nl.interpolate(x, 2**29), MemoryError, "interpolate"),
        (lambda x: nl.interpolate(x, 2, mode="trilinear"), ValueError, "interpolate.*trilinear"),
        (lambda x: nl.interpolate(x, 2, antialias=True), ValueError, "interpolate.*antialias"),
        (lambda x: nl.interpolate(x > 0, 2, mode="area"), TypeError, "interpolate.*bool"),
        (lambda x: nl.grid_sample(x, x[..., :1]), ValueError, r"grid_sample.*\(1, 2, 4, 1\)"),
        (lambda x: nl.grid_sample(x, x > 0), TypeError, "grid_sample.*bool"),
        (lambda x: nl.grid_sample(x, x, padding_mode="wrap"), ValueError, "grid_sample.*wrap"),
        (lambda x: nl.affine_grid(x[0], x.shape), ValueError, r"affine_grid.*\(2, 4, 2\)"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(nl.ones((1, 2, 4, 2)))
