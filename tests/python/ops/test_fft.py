import json
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
import scipy.fft
from derivatives import check_derivatives, draw
from support import (
    COMPLEXES,
    DTYPES,
    EPSILON,
    LAYOUTS,
    assert_close,
    assert_equal,
    random_tensor,
    run_python,
    to_numpy,
)

NAMES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
TAKE_REAL = ("rfft", "ihfft")
NORMS = ["backward", "ortho", "forward"]


def signal(name, shape, wide=True, device="cpu", seed=0):
    dtypes = ("float32", "float64") if name.startswith(TAKE_REAL) else COMPLEXES
    return random_tensor(shape, dtypes[wide], device, seed)


def check(name, x, *arguments, ulps=3):
    """Compares with SciPy in extended precision, by the root mean square of the error."""
    result = getattr(nl.fft, name)(x, *arguments)
    values = to_numpy(x)
    expected = getattr(scipy.fft, name)(
        values.astype(np.result_type(values, np.longdouble)), *arguments
    )
    case = (name, x.shape, x.dtype, arguments)
    wide = x.dtype in (nl.float64, nl.complex128)
    dtype = (COMPLEXES if expected.dtype.kind == "c" else ("float32", "float64"))[wide]
    assert (result.shape, result.dtype, result.device) == (expected.shape, dtype, x.device), case
    assert result.is_contiguous(), case
    error = np.linalg.norm(to_numpy(result) - expected)
    assert error <= ulps * EPSILON[dtype] * np.linalg.norm(expected), case


@pytest.mark.parametrize("target", nl.simd_targets())
@pytest.mark.parametrize("wide", [False, True])
def test_every_way_to_factor_a_length(target, wide):
    nl.set_simd_target(target)
    for n in [*range(1, 36), 61, 64, 67, 122, 128, 134, 256, 400, 441, 514, 1000, 1024, 61 * 59]:
        for name in NAMES[:4]:
            for rows in (2, 19):
                check(name, signal(name, (rows, n), wide, seed=n), n)
        check("fft", signal("fft", (n, 21), wide), n, 0)
        check("ifft", signal("ifft", (2, n, 9), wide), n, 1)


@pytest.mark.parametrize("n", [1 << 18, 3**11, 2 * 65537, 100_003])
@pytest.mark.parametrize("wide", [False, True])
def test_long_lines_are_accurate(n, wide):
    for name in ("fft", "rfft", "irfft"):
        check(name, signal(name, (n,), wide), n)


@pytest.mark.parametrize("name", NAMES)
def test_random_shapes_lengths_axes_and_norms(name):
    generator = np.random.default_rng(len(name))
    for seed in range(40):
        shape = tuple(generator.integers(2, 12, generator.integers(1, 5)).tolist())
        x = signal(name, shape, seed % 2 == 0, seed=seed)
        x = nl.flip(nl.permute_dims(x, generator.permutation(x.ndim).tolist()), 0)
        axes = (generator.permutation(x.ndim) - x.ndim * (seed % 2)).tolist()[: seed % 3 + 1]
        lengths = generator.integers(1, 20, len(axes)).tolist()
        norm = NORMS[generator.integers(3)]
        check(name, x, lengths[0], axes[0], norm)
        check(name, x, None, axes[0], norm)
        check(name + "n", x, lengths, axes, norm)
        check(name + "n", x, lengths)
        check(name + "n", x)
        if x.ndim > 1:
            check(name + "2", x)


@pytest.mark.parametrize(
    ("name", "shape", "n", "axis"),
    [("fft", (2, 12), 12, 1), ("rfft", (2, 11), 11, 1), ("irfft", (5, 2), 8, 0)],
)
def test_on_every_device(name, shape, n, axis, device):
    check(name, signal(name, shape, False, device), n, axis, "ortho")


def test_second_gradients_on_every_device(device):
    check_derivatives(lambda x: nl.fft.rfft(x) ** 2, draw([4], "float64"), device, order=2)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes_widen(dtype):
    x = random_tensor((3, 10), dtype)
    for name in NAMES:
        if dtype not in COMPLEXES or name not in TAKE_REAL:
            check(name, x)


@pytest.mark.parametrize("layout", ["transposed", "stepped", "broadcast"])
def test_any_strides(layout):
    for name in NAMES:
        check(name + "2", LAYOUTS[layout](signal(name, (10, 10))), (4, 4))


def test_empty_inputs_and_no_axes():
    assert nl.fft.fft(nl.zeros((0, 5))).shape == (0, 5)
    assert nl.fft.irfft(nl.zeros((0, 5)), 1 << 40).shape == (0, 1 << 40)
    assert nl.fft.rfft(nl.zeros((6, 0)), axis=0).shape == (4, 0)
    assert_equal(nl.fft.fft(nl.zeros((2, 0)), 3), np.zeros((2, 3)))
    assert_equal(nl.fft.fftn(nl.tensor(2.0)), 2 + 0j)
    assert nl.fft.irfftn(nl.ones((3, 4)), (-1, -1)).shape == (3, 6)
    assert nl.fft.istft(nl.fft.stft(nl.zeros((0, 16)), 8), 8).shape == (0, 16)


@pytest.mark.parametrize("n", [8, 9, 134, 67])
def test_the_outermost_frequencies_of_a_real_signal_are_real(n):
    spectrum = to_numpy(nl.fft.rfft(random_tensor((n,), "float64")))
    ends = [0, -1] if n % 2 == 0 else [0]
    assert not spectrum.imag[ends].any()
    expected = np.fft.irfft(spectrum, n)
    spectrum.imag[ends] = np.nan
    assert_close(nl.fft.irfft(nl.tensor(spectrum), n), expected, scale=8)


@pytest.mark.parametrize("name", NAMES[:4])
@pytest.mark.parametrize("n", [6, 67, 400, 2048])
def test_lines_do_not_disturb_each_other(name, n):
    x = signal(name, (20, n), False)
    expected = to_numpy(getattr(nl.fft, name)(x, n))
    x[3, 1], x[19, 1] = np.nan, np.inf
    x[4] *= 2.0**100
    x[5] *= 2.0**-90
    expected[4] *= 2.0**100
    expected[5] *= 2.0**-90
    result = to_numpy(getattr(nl.fft, name)(x, n))
    assert not np.isfinite(result[[3, 19]]).all(axis=1).any()
    np.testing.assert_array_equal(np.delete(result, [3, 19], 0), np.delete(expected, [3, 19], 0))


@pytest.mark.parametrize("shape", [(300, 400), (40, 1009), (1, 1 << 18), (2, 70_001)])
def test_same_bits_for_any_threads_and_either_engine(shape):
    x = random_tensor(shape, "float32")
    results = []
    for threads, engine in [(1, "sync"), (3, "fused")]:
        nl.set_num_threads(threads)
        nl.set_engine(engine)
        results.append(to_numpy(nl.fft.irfft2(nl.fft.rfft2(x) * 2, shape)))
    np.testing.assert_array_equal(*results)


def test_plans_are_dropped_and_survive_a_fork():
    growth = run_python("""
        import os
        def resident():
            with open("/proc/self/statm") as statm:
                return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        x = nl.ones(3000, dtype="complex128")
        def transform(lengths):
            assert all(abs(nl.fft.fft(x[:n])[0].item() - n) < 1e-9 for n in lengths)
        transform(range(2100, 2200))
        before = resident()
        transform(range(2200, 2600))
        if os.fork() == 0:
            os._exit(int(nl.fft.fft(x[:8])[0].item() != 8))
        assert os.wait()[1] == 0
        print(resident() - before)
    """)
    assert int(growth) < 16 << 20  # These plans take three times as much in all.


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("order", [1, 2])
def test_gradients(name, order):
    def squared(transform, *arguments):
        return lambda x: transform(x, *arguments) ** 2

    for dtype in ["float64"] if name in TAKE_REAL else ["float64", "complex128"]:
        arrays = draw([(3, 4)], dtype)
        for n, axis, norm in [
            (6, 1, "backward"),
            (3, 1, "ortho"),
            (2, 0, "forward"),
            (1, 0, "ortho"),
        ]:
            check_derivatives(squared(getattr(nl.fft, name), n, axis, norm), arrays, order=order)
        check_derivatives(squared(getattr(nl.fft, name + "n"), (2, 5)), arrays, order=order)


def test_a_half_type_gets_a_gradient_of_its_own_dtype():
    x = nl.tensor([1, 2, 3, 4], "bfloat16", requires_grad=True)
    (nl.abs(nl.fft.fft(x, norm="ortho")) ** 2).sum().backward()
    assert (x.grad.dtype, x.grad.tolist()) == (nl.bfloat16, [2, 4, 6, 8])


def test_frequencies_and_shifts():
    for n in (1, 2, 7, 8):
        assert_close(nl.fft.fftfreq(n, d=0.3), np.fft.fftfreq(n, 0.3), 1)
        assert_close(nl.fft.rfftfreq(n, d=-2, dtype=nl.float64), np.fft.rfftfreq(n, -2), 1)
    x = random_tensor((3, 4, 5), "int32")
    for axes in (None, 1, (0, -1)):
        assert_equal(nl.fft.fftshift(x, axes=axes), np.fft.fftshift(to_numpy(x), axes))
        assert_equal(nl.fft.ifftshift(x, axes=axes), np.fft.ifftshift(to_numpy(x), axes))
    assert_equal(nl.fft.fftshift(nl.tensor(3)), 3)


def from_parts(parts):
    return np.array(parts[0]) + (1j * np.array(parts[1]) if len(parts) == 2 else 0.0)


@pytest.mark.parametrize(
    ("name", "options", "x", "window", "expected"),
    json.loads(Path(__file__).with_name("recorded_stft.json").read_text()),
)
def test_short_time_transforms_match_pytorch(name, options, x, window, expected):
    window = window and nl.tensor(from_parts(window))
    result = to_numpy(getattr(nl.fft, name)(nl.tensor(from_parts(x)), window=window, **options))
    np.testing.assert_allclose(result, from_parts(expected), atol=1e-6, strict=True)


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
@pytest.mark.parametrize("length", [3, 10, 11, 50])
def test_stft_pads_as_numpy_does(mode, length):
    x = random_tensor((2, length), "float64")
    padded = np.pad(to_numpy(x), [(0, 0), (4, 4)], mode)
    expected = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, 8, -1)).mT
    np.testing.assert_allclose(to_numpy(nl.fft.stft(x, 8, 1, pad_mode=mode)), expected, atol=1e-12)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_istft_undoes_stft(dtype):
    x = random_tensor((2, 3, 2000), dtype)
    window = nl.tensor(np.hanning(401)[:-1], dtype)
    spectra = nl.fft.stft(x, 400, 160, window=window)
    assert spectra.shape == (2, 3, 201, 13)
    restored = nl.fft.istft(spectra, 400, 160, window=window, length=2000)
    assert restored.dtype == nl.result_type(x, nl.float32)
    assert_close(restored, to_numpy(x), scale=8)


@pytest.mark.parametrize("order", [1, 2])
def test_short_time_gradients(order):
    for hop, dtype in [(2, "float64"), (4, "complex128"), (7, "float64"), (1 << 50, "float64")]:
        check_derivatives(
            lambda x, window, hop=hop: nl.fft.stft(x, 6, hop, 5, window) ** 2,
            draw([9, 5], dtype),
            order=order,
        )
    check_derivatives(
        lambda x, window: nl.fft.istft(x, 5, 2, window=window, length=9),
        draw([(3, 3)], "complex128") + draw([5], "float64"),
        order=order,
    )


@pytest.mark.parametrize(
    ("expression", "error", "message"),
    [
        ("fft(x, 0)", ValueError, "fft: the length 0"),
        ("ifft(x, -1)", ValueError, "ifft: the length -1"),
        ("irfft(x[:, :1])", ValueError, r"irfft: the length 0 .* \(3, 1\)"),
        ("fft(x[:, :0])", ValueError, "not positive"),
        ("fft(x, 1 << 62)", MemoryError, "fft: shape"),
        ("fft(x, 1 << 45)", MemoryError, "bytes"),
        ("fft(x, axis=2)", IndexError, "fft: axis 2"),
        ("fft(x[0, 0])", IndexError, "rank 0"),
        ("fft(x, norm='unit')", ValueError, "norm 'unit'"),
        ("rfft(z)", TypeError, "rfft: takes a real signal, not complex64"),
        ("fftn(x, axes=(0, -2))", IndexError, "repeated"),
        ("fftn(x, (2, 2), (0,))", ValueError, r"lengths \(2, 2\) do not match the axes \(0,\)"),
        ("fftn(x, (2, 2, 2))", IndexError, "axis -3"),
        ("rfftn(x, axes=())", IndexError, "no axis"),
        ("fftfreq(0)", ValueError, "fftfreq: the length 0"),
        ("rfftfreq(4, dtype='int32')", TypeError, "int32"),
        ("fftshift(x, axes=2)", IndexError, "fftshift: axis 2"),
        ("stft(x, 3)", ValueError, "hop_length 0"),
        ("stft(x, 4, 1, 5)", ValueError, "win_length 5"),
        ("stft(x, 4, window=x[0])", ValueError, r"window of shape \(8,\)"),
        ("stft(x, 9, center=False)", ValueError, r"\(3, 8\) is too short for n_fft 9"),
        ("stft(x, 4, pad_mode='mirror')", ValueError, "pad_mode 'mirror'"),
        ("stft(x, 4, align_to_window=True)", ValueError, "align_to_window"),
        ("stft(z, 4, onesided=True)", TypeError, "no onesided"),
        ("istft(x, 4)", TypeError, "complex spectra"),
        ("istft(z, 8)", ValueError, "5 frequencies"),
        ("istft(z, 4, 5)", ValueError, "gaps"),
        ("istft(z, 4, length=0)", ValueError, "length 0"),
        ("istft(z, 4, return_complex=True)", ValueError, "all 4 frequencies"),
        ("istft(z, 4, window=x[0, :4] * 0)", ValueError, "without weight"),
    ],
)
def test_bad_arguments(expression, error, message):
    x = nl.ones((3, 8))
    with pytest.raises(error, match=message):
        eval(expression, {**vars(nl.fft), "x": x, "z": x.astype("complex64")})
