"""Every row of the elementwise table, on every dtype, SIMD target and device."""

import itertools

import ndloom as nl
import numpy as np
import pytest
from scipy import special
from support import (
    COMPLEXES,
    DTYPES,
    EPSILON,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    assert_close,
    assert_equal,
    random_tensor,
    sample_on_opencl,
    to_numpy,
    widened,
)

ARITIES = nl._core.functions._ARITIES
ORDERED = ["maximum", "minimum", "clamp", "floor", "ceil", "trunc", "signbit"]
ORDERED += [name for name in ARITIES if name.startswith(("less", "greater", "round_"))]
DIVISIONS = ["floor_divide", "trunc_divide", "remainder", "fmod"]
REAL = [*DIVISIONS, "remainder_or_zero", "frac", "relu"]
SHIFTS = ["bitwise_left_shift", "bitwise_right_shift"]
BITWISE = [name for name in ARITIES if name.startswith("bitwise")]
MATH = [
    "sqrt",
    "rsqrt",
    "reciprocal",
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "erf",
    "sigmoid",
    "cbrt",
    "exp2",
]
MATH += [a + name + h for a in ("", "a") for name in ("sin", "cos", "tan") for h in ("", "h")]
BINARY_MATH = ["atan2", "hypot", "logaddexp", "copysign", "nextafter"]
# test_special.py checks their values.
SPECIAL_FUNCTIONS = ["erfc", "erfinv", "erfcinv", "gamma", "lgamma", "digamma", "polygamma"]
REAL_MATH = ["erf", "cbrt", "sigmoid", *BINARY_MATH, *SPECIAL_FUNCTIONS]
UNDEFINED = {
    "bool": ["subtract", "pow", "negative", "sign", "square", *REAL, *SHIFTS],
    **dict.fromkeys(INTEGERS, ()),
    **dict.fromkeys(FLOATS[:2], (*BITWISE, "nextafter")),
    **dict.fromkeys(FLOATS[2:], BITWISE),
    **dict.fromkeys(COMPLEXES, (*BITWISE, *ORDERED, *REAL, *REAL_MATH)),
}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, -3.0, 1e-40, 1e30, np.inf, -np.inf, np.nan]


def trunc_divide(a, b):
    if a.dtype.kind == "f":
        return np.trunc(a.astype(np.result_type(a, np.float32)) / b)
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0))).astype(a.dtype)


def floor_divide(a, b):
    """The array API standard differs from NumPy where an operand is infinite."""
    return np.where(np.isinf(a) | np.isinf(b), a / b, a // b) if a.dtype.kind == "f" else a // b


def rounded_at_halves(a, ties):
    return np.where(abs(a - np.trunc(a)) == 0.5, ties, np.round(a)) if a.dtype.kind == "f" else a


REFERENCES = {
    "trunc_divide": trunc_divide,
    "floor_divide": floor_divide,
    "pow": np.power,
    "clamp": lambda a, b, c: np.minimum(np.maximum(a, b), c),
    "remainder_or_zero": lambda a, b: np.where(b == 0, b.dtype.type(0), a % b),
    "round_half_away": lambda a: rounded_at_halves(a, np.copysign(np.ceil(abs(a)), a)),
    "round_half_down": lambda a: rounded_at_halves(a, np.floor(a)),
    "frac": lambda a: a - np.trunc(a),
    "relu": lambda a: np.maximum(a, 0),
    "signbit": lambda a: np.signbit(a) if a.dtype.kind == "f" else a < 0,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "sigmoid": lambda a: 1 / (1 + np.exp(-a)) if a.dtype.itemsize > 8 else special.expit(a),
    "log1p": lambda a: np.log1p(a.astype(np.result_type(a, np.longdouble))).astype(a.dtype),
    "erf": lambda a: special.erf(a.astype(float)),
    "bitwise_invert": np.invert,
    "positive": np.copy,
    "conj": lambda a: a.conj() if a.dtype.kind == "c" else a,
    "round": lambda a: np.round(a) if a.dtype.kind in "fc" else a,
}


def reference(name, arrays):
    inexact = name in (*MATH, *BINARY_MATH, "divide") or arrays[-1].dtype.kind in "fc"
    if inexact and arrays[-1].dtype.kind in "biu":
        arrays = [array.astype(np.float32) for array in arrays]
    if inexact and name not in ("trunc_divide", "nextafter"):
        arrays = [widened(array) for array in arrays]
    with np.errstate(all="ignore"):
        return (REFERENCES.get(name) or getattr(np, name))(*arrays)


def check(name, result, arguments):
    expected = reference(name, [to_numpy(argument) for argument in arguments])
    if result.dtype.name not in EPSILON:
        np.testing.assert_array_equal(to_numpy(result), expected, err_msg=name, strict=True)
        return
    rounded = to_numpy(nl.tensor(expected, result.dtype))
    if result.dtype.name in COMPLEXES:
        assert_close(result, rounded, ulps=64 if name == "pow" else 8, name=name)
    elif name == "logaddexp":
        assert_close(result, rounded, scale=1, name=name)
    elif name in (*MATH, "atan2", "hypot", "pow", "abs", "floor_divide"):
        tiny = np.finfo("float32" if result.dtype == nl.bfloat16 else result.dtype).tiny
        assert_close(result, rounded, scale=float(tiny), name=name)
    else:
        np.testing.assert_array_equal(to_numpy(result), rounded, err_msg=name)


def check_table(dtype, a, b, condition):
    """Calls everything before it reads anything, so that a GPU compiles few kernels."""
    divisor, exponent = b, b
    if dtype in INTEGERS:
        values = to_numpy(b)
        divisor = nl.tensor(np.where(values == 0, 1, values), device=b.device)
        exponent = nl.tensor(values % 70, device=b.device)
    calls = {}
    for name, arity in ARITIES.items():
        if name not in (*UNDEFINED[dtype], *SPECIAL_FUNCTIONS):
            right = divisor if name in DIVISIONS else exponent if name in ("pow", *SHIFTS) else b
            calls[name] = [(a,), (a, right), (condition if name == "where" else nl.flip(a), a, b)][
                arity - 1
            ]
    results = {name: getattr(nl, name)(*arguments) for name, arguments in calls.items()}
    nl.synchronize()
    for name, result in results.items():
        check(name, result, calls[name])
    return results


@pytest.mark.parametrize("dtype", DTYPES)
def test_values(dtype, kernels):
    size = 17_011  # Fused, and not a multiple of any vector.
    a, b = (random_tensor(size, dtype, kernels, seed) for seed in range(2))
    check_table(dtype, a, b, random_tensor(size, "bool", kernels, 2))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_layout(dtype, layout):
    a, b, condition = (
        LAYOUTS[layout](random_tensor((10, 10), kind, "cpu", seed))
        for seed, kind in enumerate([dtype, dtype, "bool"])
    )
    check_table(dtype, a, b, condition)


@pytest.mark.parametrize("dtype", [*FLOATS, "int8", "int64", "uint32"])
def test_special_values(dtype, kernels):
    values = SPECIAL
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, info.max, info.min, *([-1, -7] if info.min else [])]
    pairs = list(itertools.product(values, values))
    a, b = (nl.tensor(column, dtype).to(kernels) for column in zip(*pairs, strict=True))
    results = check_table(dtype, a, b, random_tensor(len(pairs), "bool", kernels))
    if dtype in FLOATS:
        for name in ["negative", "abs", "trunc", "round", "ceil", *MATH, "atan2"]:
            expected = reference(name, [to_numpy(a), to_numpy(b)][: ARITIES[name]])
            signs = np.signbit(to_numpy(results[name]))
            assert np.array_equal(signs[expected == 0], np.signbit(expected[expected == 0])), name


@pytest.mark.parametrize("dtype", DTYPES)
def test_undefined_operations_name_themselves(dtype):
    x = nl.ones(3, dtype)
    for name, arity in ARITIES.items():
        if name in UNDEFINED[dtype]:
            with pytest.raises(TypeError, match=f"{name}: not defined for {dtype}"):
                getattr(nl, name)(*[x] * arity)
        else:
            assert getattr(nl, name)(*[x] * arity).shape == (3,)


def assert_within_four_ulps(got, exact, name):
    rounded = exact.astype(got.dtype)
    finite = np.isfinite(rounded)
    ulps = np.abs(got - exact)[finite] / np.spacing(np.abs(rounded[finite]))
    assert ulps.max() <= 4, name
    np.testing.assert_array_equal(got[~finite], rounded[~finite], err_msg=name)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_math_over_the_whole_range(dtype, kernels):
    bits = random_tensor(200_000, dtype.replace("float", "uint"))
    moderate = np.random.default_rng(0).uniform(-110, 110, 100_000).astype(dtype)
    values = np.concatenate([to_numpy(bits).view(dtype), moderate, moderate / 100, moderate * 7])
    x = nl.tensor(values, device=kernels)
    results = {name: getattr(nl, name)(x) for name in MATH}
    nl.synchronize()
    for name, result in results.items():
        with np.errstate(all="ignore"):
            assert_within_four_ulps(
                to_numpy(result), reference(name, [values.astype(np.longdouble)]), name
            )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sines_at_their_zeros_and_peaks(name, dtype, kernels):
    turns = np.concatenate([np.arange(5000), np.arange(5000) * 131])
    peaks = np.linspace(-1, 1, 9001) * np.sqrt(np.finfo(dtype).eps) * 4
    values = np.concatenate([turns * (np.pi / 2), peaks, peaks + np.pi / 2]).astype(dtype)
    result = to_numpy(getattr(nl, name)(nl.tensor(values, device=kernels)))
    assert_within_four_ulps(result, reference(name, [values.astype(np.longdouble)]), name)
    assert np.abs(result).max() == 1


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["pow", "atan2", "hypot"])
def test_binary_math_over_the_whole_range(name, dtype, kernels):
    a, b = to_numpy(random_tensor((2, 100_000), dtype.replace("float", "uint"))).view(dtype)
    with np.errstate(all="ignore"):
        near = a * np.random.default_rng(0).uniform(-2, 2, a.size).astype(dtype)
        a, b = np.tile(a, 2), np.concatenate([b, near / a if name == "pow" else near])
        result = getattr(nl, name)(nl.tensor(a, device=kernels), nl.tensor(b, device=kernels))
        quiet = ~np.isnan(a + b)  # libm treats signalling NaNs specially.
        exact = reference(name, [a.astype(np.longdouble), b.astype(np.longdouble)])
        assert_within_four_ulps(to_numpy(result)[quiet], exact[quiet], name)


@pytest.mark.parametrize("name", MATH)
def test_a_result_does_not_depend_on_its_neighbours(name, kernels):
    sample_on_opencl(kernels, name == "sin")
    values = np.random.default_rng(0).standard_normal(257).astype(np.float32) * 30
    spoiled = values.copy()
    spoiled[::5] = [1e30, 1e4, np.nan, -np.inf] * 13
    plain, mixed = (
        to_numpy(getattr(nl, name)(nl.tensor(v, device=kernels))) for v in (values, spoiled)
    )
    np.testing.assert_array_equal(mixed[spoiled == values], plain[spoiled == values])
    np.testing.assert_array_equal(
        to_numpy(getattr(nl, name)(nl.tensor(values[3:6], device=kernels))), plain[3:6]
    )


PLACES = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.T,
    "reversed": lambda x: x[::-1, ::-1],
    "row": lambda x: x[2],
    "column": lambda x: x[:, 1:2],
    "element": lambda x: x[1, 1, ...],
}


@pytest.mark.parametrize("side", [3, 150, 601])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_layouts(dtype, side, kernels):
    if kernels != "cpu" and dtype != "float32":
        pytest.skip("a GPU addresses every dtype alike")
    a, b = (random_tensor((2 * side, 2 * side), dtype, kernels, seed) for seed in range(2))
    for left, right in itertools.product(PLACES.values(), repeat=2):

        def add(x, y, left=left, right=right):
            return left(x[:side, side:]) + right(y[::2, ::2])

        assert_equal(add(a, b), add(to_numpy(a), to_numpy(b)))
    assert (a[:0] + b[0]).shape == (0, 2 * side)


@pytest.mark.parametrize("source", DTYPES)
def test_casts(source, kernels):
    x = random_tensor(1000, source, kernels)
    if source in FLOATS:
        x = nl.concat([x.to("cpu") * 100, nl.tensor(SPECIAL, source)]).to(kernels)
    values = to_numpy(x)
    targets = ["bool", *COMPLEXES] if source in COMPLEXES else DTYPES
    results = {target: x.astype(target) for target in targets}
    nl.synchronize()
    for target, result in results.items():
        assert result.dtype == target
        if source in FLOATS and target in INTEGERS:
            info = np.iinfo(target)
            finite = np.nan_to_num(values.astype(float), nan=0).tolist()
            assert result.tolist() == [min(max(int(v), info.min), info.max) for v in finite]
        elif target == "bfloat16":
            assert_close(result, widened(values), ulps=0.5, scale=2.0**-126)
        else:
            with np.errstate(over="ignore"):
                assert_equal(result, values.astype(target))


def test_halves_round_once_and_to_even(kernels):
    just_above_a_tie = nl.tensor(
        [1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40], "float64", device=kernels
    )
    assert just_above_a_tie.astype("float16").tolist()[0] == 1 + 2**-10
    assert just_above_a_tie.astype("bfloat16").tolist()[1] == 1 + 2**-7
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    assert_equal(nl.tensor(every, device=kernels).astype("float32").astype("float16"), every)


def test_complex_tanh_at_infinity_follows_the_standard():
    result = nl.tanh(nl.tensor([complex(np.inf, 2), complex(-np.inf, -2)]))
    assert result.tolist() == [1, -1]
    assert nl.signbit(nl.imag(result)).tolist() == [False, True]
