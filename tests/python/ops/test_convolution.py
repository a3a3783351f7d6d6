"""Convolutions against a sum over taps in float64, and their derivatives numerically."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from support import FLOATS, assert_close, assert_equal, random_tensor, sample_on_opencl, to_numpy


class Reference:
    """A convolution with zeros for padding, and its two gradients."""

    def __init__(self, x, w, stride=1, padding=0, padding_after=None, dilation=1, groups=1):
        after = padding if padding_after is None else padding_after
        stride, before, after, dilation = (
            np.broadcast_to(each, x.ndim - 2) for each in (stride, padding, after, dilation)
        )
        self.padded = np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)])
        self.w, self.groups = w, groups
        self.middle = (..., *map(slice, before, before + x.shape[2:]))
        span = np.array(self.padded.shape[2:]) - (np.array(w.shape[2:]) - 1) * dilation
        self.shape = (len(x), len(w), *((span - 1) // stride + 1).tolist())
        self.taps = [
            ((..., *tap), (..., *map(slice, tap * dilation, tap * dilation + span, stride)))
            for tap in np.ndindex(w.shape[2:])
        ]

    def images(self, x):
        return x.reshape(len(x), self.groups, x.shape[1] // self.groups, -1)

    def matrices(self, tap):
        return self.w[tap].reshape(self.groups, -1, self.w.shape[1])

    def output(self):
        terms = (self.matrices(tap) @ self.images(self.padded[at]) for tap, at in self.taps)
        return sum(terms).reshape(self.shape)

    def gradients(self, g):
        dx, dw = np.zeros_like(self.padded), np.zeros_like(self.w)
        for tap, at in self.taps:
            dx[at] += (self.matrices(tap).mT @ self.images(g)).reshape(dx[at].shape)
            dw[tap] = (self.images(g) @ self.images(self.padded[at]).mT).sum(0).reshape(len(dw), -1)
        return dx[self.middle], dw


def whole_numbers(shape, seed=0):
    """Their sums of products are exact in float32, in any order."""
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(np.float64)


def channels_last(x):
    return nl.moveaxis(nl.copy(nl.moveaxis(x, 1, -1)), -1, 1)


LAYOUTS = {
    "row-major": lambda x: x,
    "channels-last": channels_last,
    "reversed": lambda x: nl.flip(nl.copy(nl.flip(x))),
    "part of more channels": lambda x: nl.concat([x, x], axis=1)[:, x.shape[1] :],
    "gaps": lambda x: nl.stack([x, x], axis=-1)[..., 0],
}


def all_parts(x, w, g, options):
    inputs = [x.detach(), w.detach()]
    for each in inputs:
        each.requires_grad = True
    y = nl.conv(*inputs, **options)
    return [y, *nl.gradients(y, inputs, [g])]


def check_all_parts(x_shape, w_shape, options, dtype="float32", device="cpu", layouts=None):
    x, w = whole_numbers(x_shape, 1), whole_numbers(w_shape, 2)
    reference = Reference(x, w, **options)
    g = whole_numbers(reference.shape, 3)
    tensors = (
        LAYOUTS[layout](nl.tensor(each, dtype, device=device))
        for each, layout in zip((x, w, g), layouts or ["row-major"] * 3, strict=True)
    )
    parts = [reference.output(), *reference.gradients(g)]
    for result, expected in zip(all_parts(*tensors, options), parts, strict=True):
        assert result.dtype == dtype
        np.testing.assert_allclose(
            to_numpy(result),
            to_numpy(nl.tensor(expected, dtype)),
            rtol=0,
            atol=0.01,  # Winograd's fractions round, but any wrong term is a whole number.
            err_msg=f"{x_shape} {w_shape} {options} {dtype} {layouts}",
            strict=True,
        )


def random_case(generator):
    rank = generator.integers(1, 4)
    taps, stride, dilation = (generator.integers(1, most, rank) for most in (5, 4, 3))
    before, after = generator.integers(0, 4, (2, rank))
    least = np.maximum((taps - 1) * dilation + 1 - before - after, 1)
    lengths = least + generator.integers(0, (60, 20, 5)[rank - 1], rank)
    groups, taken, made = [
        (1, *generator.integers(1, 40, 2)),
        (1, *generator.integers(1, 80, 2)),
        (generator.integers(1, 40), 1, 1),
        generator.integers(1, 5, 3),
    ][generator.integers(4)]
    options = {"stride": stride, "padding": before, "padding_after": after, "dilation": dilation}
    return (
        (generator.integers(1, 4), groups * taken, *lengths),
        (groups * made, taken, *taps),
        {name: value.tolist() for name, value in options.items()} | {"groups": int(groups)},
    )


@pytest.mark.parametrize("target", nl.simd_targets())
def test_random_shapes_options_and_layouts(target):
    nl.set_simd_target(target)
    generator = np.random.default_rng(list(target.encode()))
    for _ in range(60):
        layouts = generator.choice(list(LAYOUTS), 3, p=[0.4, 0.3, 0.1, 0.1, 0.1]).tolist()
        check_all_parts(*random_case(generator), str(generator.choice(FLOATS)), layouts=layouts)


@pytest.mark.parametrize("target", nl.simd_targets())
def test_random_depthwise_planes(target):
    nl.set_simd_target(target)
    generator = np.random.default_rng(list(target.encode()))
    for _ in range(40):
        channels, taps = int(generator.integers(1, 5)), generator.choice([3, 5, 7])
        before, after = generator.integers(0, 9, (2, 2)).tolist()
        options = {"stride": int(generator.integers(1, 3)), "groups": channels}
        check_all_parts(
            (generator.integers(1, 3), channels, *generator.integers(11, 45, 2)),
            (channels, 1, taps, generator.choice([taps, generator.integers(1, 11)])),
            options | {"padding": before, "padding_after": after},
        )


# Each is large enough to be cut into several tasks.
LARGE = {
    "squares of four": ((2, 35, 27, 30), (70, 35, 3, 3), {"padding": 1}),
    "squares of two": ((1, 80, 15, 13), (132, 40, 3, 3), {"padding": (0, 2), "groups": 2}),
    "long rows of squares": ((1, 32, 6, 301), (32, 32, 3, 3), {}),
    "squares in a volume": (
        (2, 32, 5, 8, 8),
        (32, 32, 1, 3, 3),
        {"padding": 1, "stride": (2, 1, 1)},
    ),
    "first layer": ((1, 3, 70, 61), (64, 3, 7, 7), {"padding": 3, "stride": 2}),
    "small planes": ((3, 150, 3, 3), (130, 150, 3, 3), {"padding": 1}),
    "one position": ((70, 40, 1, 1), (90, 40, 3, 3), {"padding": 1}),
    "pointwise": ((2, 600, 25, 23), (540, 300, 1, 1), {"groups": 2}),
    "strided pointwise": ((2, 70, 29, 29), (90, 70, 1, 1), {"stride": 2}),
    "depthwise": ((2, 83, 37, 30), (83, 1, 3, 3), {"padding": 1, "groups": 83}),
    "strided depthwise": ((2, 70, 41, 40), (70, 1, 5, 5), {"stride": 2, "groups": 70}),
    "depthwise in bands": ((1, 3, 150, 131), (3, 1, 3, 3), {"padding": 1, "groups": 3}),
    "strided bands": ((2, 2, 201, 150), (2, 1, 3, 3), {"padding": 1, "stride": 2, "groups": 2}),
    "squares of many channels": ((5, 150, 8, 7), (140, 150, 3, 3), {"padding": 1}),
    "widening pointwise": ((3, 13, 17, 19), (75, 13, 1, 1), {}),
    "few channels": ((2, 6, 50, 131), (4, 3, 3, 5), {"padding": 1, "groups": 2}),
    "dilated": ((1, 20, 40, 45), (20, 20, 3, 3), {"padding": 18, "dilation": 18}),
    "signal": ((2, 1, 20000), (1, 1, 300), {"padding": 5}),
}


@pytest.mark.parametrize("layout", ["row-major", "channels-last"])
@pytest.mark.parametrize("name", LARGE)
def test_large_shapes(name, layout):
    for target in nl.simd_targets()[:2]:
        nl.set_simd_target(target)
        check_all_parts(*LARGE[name], layouts=[layout] * 3)


@pytest.mark.parametrize("name", LARGE)
def test_threads_engines_and_kept_weights_change_no_bit(name):
    x_shape, w_shape, options = LARGE[name]
    x, w = random_tensor(x_shape, "float32", "cpu"), random_tensor(w_shape, "float32", "cpu", 1)
    g = random_tensor(nl.conv(x, w, **options).shape, "float32", "cpu", 2)
    outcomes = set()
    for engine, threads in (("sync", 1), ("fused", 2), ("fused", 7)):
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        outcomes.add(tuple(to_numpy(part).tobytes() for part in all_parts(x, w, g, options)))
    assert len(outcomes) == 1


@pytest.mark.parametrize("side", [7, 14, 28])
def test_each_method_for_3_by_3_is_accurate(side):
    generator = np.random.default_rng(side)
    x = generator.normal(size=(1, 128, side, side)).astype("float32").clip(0).astype("float64")
    w = generator.normal(size=(64, 128, 3, 3)).astype("float32").astype("float64")
    expected = Reference(x, w, padding=1).output()
    result = nl.conv(nl.tensor(x, "float32"), nl.tensor(w, "float32"), padding=1)
    assert np.abs(to_numpy(result) - expected).max() < 5e-6 * np.abs(expected).max()


@pytest.mark.parametrize(("images", "side"), [(16, 4), (3, 14), (8, 56)])
def test_the_gradient_of_a_3_by_3_weight_is_accurate(images, side):
    generator = np.random.default_rng(side)
    x, g = generator.normal(size=(2, images, 32, side, side)).astype("float32")
    x, w = x.clip(0), np.zeros((32, 32, 3, 3), "float32")
    expected = Reference(x.astype(float), w.astype(float), padding=1).gradients(g)[1]
    result = all_parts(nl.tensor(x), nl.tensor(w), nl.tensor(g), {"padding": 1})[2]
    assert np.abs(to_numpy(result) - expected).max() < 5e-6 * np.abs(expected).max()


def test_cost_does_not_follow_the_gaps_in_a_window():
    x, w = nl.tensor([[[[1.0, 2], [3, 4]]]]), nl.arange(9.0).reshape(1, 1, 3, 3)
    far = 2**30
    for options, expected in [
        ({"dilation": far}, [[4, 8], [12, 16]]),
        ({"stride": far}, [[0, 0], [0, 27]]),
    ]:
        y, dx, dw = all_parts(x, w, nl.ones((1, 1, 2, 2)), options | {"padding": far})
        assert_equal(y[0, 0], expected)
        assert (dx * x).sum().item() == (dw * w).sum().item() == np.sum(expected)


SMALL = {
    "1-D": ((2, 4, 7), (6, 2, 3), {"stride": 2, "padding": 1, "padding_after": 2, "groups": 2}),
    "2-D": ((1, 2, 4, 3), (2, 2, 2, 2), {"padding": (1, 0), "dilation": (2, 1)}),
    "3-D": ((1, 2, 3, 2, 3), (2, 1, 2, 1, 2), {"stride": (1, 2, 1), "groups": 2}),
}


@pytest.mark.parametrize("name", SMALL)
def test_each_device_gives_all_three_parts(name, device):
    sample_on_opencl(device, name == "1-D")
    check_all_parts(*SMALL[name], device=device)


@pytest.mark.parametrize("name", SMALL)
def test_integers_take_the_composed_form(name):
    x_shape, w_shape, options = SMALL[name]
    x, w = whole_numbers(x_shape, 1), whole_numbers(w_shape, 2)
    expected = Reference(x, w, **options).output()
    result = nl.conv(nl.tensor(x, "int32"), nl.tensor(w, "int32"), **options)
    assert result.dtype == nl.int32
    assert_equal(result, expected)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_derivatives(order, dtype):
    def both(x, w, bias):
        options = {"stride": 2, "padding": 1, "padding_after": 0, "groups": 2}
        y = nl.conv(x, w, bias, padding_mode="reflect", **options)
        return y * y, nl.conv_transpose(y, w, bias, output_padding=1, **options)

    check_derivatives(both, draw([(1, 2, 5), (2, 1, 3), (2,)], dtype), order=order)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_transpose_is_the_gradient_of_the_input(dtype):
    x, w = whole_numbers((2, 4, 8, 7), 1), whole_numbers((6, 2, 3, 2), 2)
    options = {"stride": (3, 2), "padding": (1, 0), "dilation": (1, 2), "groups": 2}
    options["padding_after"] = (2, 1)
    reference = Reference(x, w, **options)
    g, bias = whole_numbers(reference.shape, 3), np.arange(4.0)
    tensors = [nl.tensor(each, dtype) for each in (g, w, bias)]
    result = nl.conv_transpose(*tensors, output_padding=(2, 1), **options)
    assert_equal(result, reference.gradients(g)[0] + bias[:, None, None])


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_output_padding_may_pass_the_stride_if_dilated(dtype):
    x, w = nl.tensor([[1, 2, 3]], dtype), nl.tensor([[[1, 10]]], dtype)
    result = nl.conv_transpose(x, w, dilation=3, output_padding=2)
    assert_equal(result, [[1, 2, 3, 10, 20, 30, 0, 0]])


@pytest.mark.parametrize(
    ("mode", "name"), [("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")]
)
def test_padding_modes(mode, name):
    x, w = whole_numbers((2, 5, 4), 1), whole_numbers((3, 2, 3, 2), 2)
    result = nl.conv(
        nl.tensor(x), nl.tensor(w), padding=(2, 0), padding_after=(1, 3), padding_mode=mode
    )
    padded = np.pad(x, [(0, 0), (2, 1), (0, 3)], name)
    assert_equal(result, Reference(padded[None], w).output()[0])


@pytest.mark.parametrize(
    ("length", "taps", "stride", "before", "after"),
    [(6, 3, 1, 1, 1), (6, 4, 1, 1, 2), (6, 3, 2, 0, 1), (7, 3, 2, 1, 1), (6, 1, 3, 0, 0)],
)
def test_same_puts_an_odd_element_after(length, taps, stride, before, after):
    x, w = whole_numbers((1, 2, length), 1), whole_numbers((3, 2, taps), 2)
    reference = Reference(x, w, stride, before, after)
    y = nl.conv(nl.tensor(x), nl.tensor(w), stride=stride, padding="same")
    assert_equal(y, reference.output())
    back = nl.conv_transpose(y, nl.tensor(w), stride=stride, padding="same")
    assert back.shape[-1] == y.shape[-1] * stride
    if length % stride == 0:
        assert_equal(back, reference.gradients(to_numpy(y))[0])


@pytest.mark.parametrize("function", [nl.conv, nl.conv_transpose])
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_result_is_channels_last_where_pytorch_makes_it_so(function, rank, dtype):
    x, w = nl.ones((2, 4, *[5] * rank), dtype), nl.ones((4, 4, *[3] * rank), dtype)
    bias = nl.ones(4, dtype)
    plain = function(x, w, bias)
    assert plain.strides == nl.copy(plain).strides
    expected = plain if rank == 1 else channels_last(plain)
    assert function(channels_last(x), w, bias).strides == expected.strides
    assert function(x, channels_last(w), bias).strides == expected.strides


def test_empty_batches_and_channels():
    w = nl.ones((3, 2, 2), requires_grad=True)
    y = nl.conv(nl.ones((0, 2, 5)), w)
    assert y.shape == (0, 3, 4)
    assert_equal(nl.gradients(y.sum(), [w])[0], np.zeros((3, 2, 2)))
    assert_equal(nl.conv(nl.ones((0, 3)), nl.ones((2, 0, 2)), nl.ones(2)), np.ones((2, 2)))
    assert nl.conv_transpose(nl.ones((1, 2, 3)), nl.ones((2, 0, 2))).shape == (1, 0, 4)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_types_round_once(dtype):
    x, w = nl.tensor([[2048, 1]], dtype), nl.ones((1, 1, 2), dtype)
    result = nl.conv(x, w, nl.tensor([-2048], dtype))
    assert result.dtype == dtype
    assert_equal(result, [[1]])


def test_long_sums_stay_accurate():
    x = nl.full((8, 1, 300, 300), 0.1)
    w = nl.ones((2, 1, 1, 1), requires_grad=True)
    (gradient,) = nl.gradients(nl.conv(x, w).sum(), [w])
    assert_close(gradient, np.full(w.shape, 72000.0), ulps=64)


@pytest.mark.parametrize(
    ("function", "x", "w", "options", "message"),
    [
        (nl.conv, (2, 3), (2, 3), {}, r"3 to 5 axes.*\(2, 3\)"),
        (nl.conv, (5, 5), (2, 1, 3, 3), {}, r"one fewer.*\(5, 5\)"),
        (nl.conv, (1, 3, 5), (2, 2, 3), {}, r"takes 2 channels.*has 3"),
        (nl.conv_transpose, (1, 3, 5), (2, 3, 3), {}, r"takes 2 channels.*has 3"),
        (nl.conv, (1, 4, 5), (3, 2, 3), {"groups": 2}, "groups=2"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"groups": 0}, "groups=0"),
        (nl.conv, (1, 2, 0), (2, 2, 1), {"padding": 1}, "may be empty"),
        (nl.conv, (1, 2, 4), (2, 2, 3), {"dilation": 2}, "spans 5.*has 4"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"stride": 0}, r"stride.*\(0,\)"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"stride": (1, 1)}, r"stride.*\(1, 1\)"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"padding": -1}, r"padding.*\(-1,\)"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"dilation": 2**62}, "dilation"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"padding": "full"}, "'full'"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"padding": "same", "padding_after": 1}, "'same'"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"padding_mode": "edge"}, "'edge'"),
        (nl.conv, (1, 2, 5), (2, 2, 3), {"bias": nl.ones(1)}, r"bias of shape \(1,\)"),
        (nl.conv_transpose, (1, 2, 5), (2, 2, 3), {"output_padding": 1}, "output_padding"),
        (nl.conv_transpose, (1, 2, 2), (2, 2, 3), {"padding": 2}, "leaves nothing"),
    ],
)
def test_bad_arguments_are_named(function, x, w, options, message):
    with pytest.raises(ValueError, match=f"^{function.__name__}: .*{message}"):
        function(nl.ones(x), nl.ones(w), **options)
