"""Scaled dot-product attention, and multi-head attention."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, leaves
from support import FLOATS, assert_close, assert_equal, random_tensor, run_python, to_numpy

from ops import sequence_cases as cases


def summed_to(x, shape):
    x = x.sum(tuple(range(x.ndim - len(shape))))
    return x.sum(tuple(i for i, length in enumerate(shape) if length == 1), keepdims=True)


def reference(q, k, v, mask, g, causal=False, causal_offset=0, scale=None, kept=1.0):
    """The result and the gradients of the query, the key, the value and the mask, in float64."""
    q, k, v, g = (to_numpy(x).astype(float) for x in (q, k, v, g))
    group = q.shape[-3] // k.shape[-3] if k.ndim > 2 and 1 < k.shape[-3] < q.shape[-3] else 1
    keys, values = (np.repeat(x, group, -3) if group > 1 else x for x in (k, v))
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    scores = q @ keys.swapaxes(-1, -2) * scale + np.zeros((*g.shape[:-1], 1))
    if mask is not None:
        mask = to_numpy(mask)
        scores = scores + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask)
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:], causal_offset, bool), scores, -np.inf)
    weights = np.exp(scores - np.maximum(scores.max(-1, keepdims=True), -1e300))
    weights /= np.maximum(weights.sum(-1, keepdims=True), 1e-300)
    slopes = g @ values.swapaxes(-1, -2) * kept
    slopes = weights * (slopes - (slopes * weights).sum(-1, keepdims=True))
    of_keys = [slopes.swapaxes(-1, -2) @ q * scale, (weights * kept).swapaxes(-1, -2) @ g]
    if group > 1:
        of_keys = [x.reshape(*x.shape[:-3], -1, group, *x.shape[-2:]).sum(-3) for x in of_keys]
    return [
        weights * kept @ values,
        summed_to(slopes @ keys * scale, q.shape),
        summed_to(of_keys[0], k.shape),
        summed_to(of_keys[1], v.shape),
        None if mask is None else summed_to(slopes, mask.shape),
    ]


def result_and_gradients(q, k, v, mask, g, **options):
    inputs = [x.detach() for x in (q, k, v, mask) if x is not None]
    learned = [x for x in inputs if x.dtype != nl.bool]
    for x in learned:
        x.requires_grad = True
    y = nl.attention(*inputs, **options)
    return [y, *nl.gradients((y * g).sum(), learned)]


def check(q, k, v, mask=None, kept=1.0, **options):
    nl.random.seed(1)
    plain = nl.attention(q, k, v, mask, **options)
    g = random_tensor(plain.shape, plain.dtype.name, plain.device, 9)
    nl.random.seed(1)
    found = result_and_gradients(q, k, v, mask, g, **options)
    assert_equal(plain, to_numpy(found[0]))
    options.pop("dropout", None)
    for x, expected in zip(found, reference(q, k, v, mask, g, kept=kept, **options), strict=False):
        assert x.dtype == q.dtype
        ulps = 1 if q.dtype in (nl.float16, nl.bfloat16) else 100
        assert_close(x, expected, ulps, max(np.abs(expected).max(), 4))


def operands(batch, queries, keys, width, dtype="float32", device="cpu"):
    shapes = [(*batch, queries, width), (*batch, keys, width), (*batch, keys, width)]
    return [random_tensor(shape, dtype, device, seed) / 2 for seed, shape in enumerate(shapes)]


def laid_out(x, layout):
    if layout == "heads last" and x.ndim > 2:
        return nl.swapaxes(nl.swapaxes(x, -2, -3).copy(), -2, -3)
    if layout == "transposed" and x.ndim > 1:
        return x.mT.copy().mT
    return nl.repeat(nl.flip(x, -1), 2, -1)[..., ::-2] if layout == "stepped" else x


def random_call(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def tensor(shape, dtype):
        x = random_tensor(shape, dtype, seed=rng.integers(1000))
        layout = pick("plain", "heads last", "heads last", "transposed", "stepped")
        return laid_out(x if dtype == "bool" else x / 2, layout)

    dtype = pick("float32", *FLOATS)
    queries, keys = pick(1, 1, 2, 6, 7, 16, 33, 70), pick(1, 5, 16, 96, 97, 200)
    own, shared = pick(
        [(), ()], [(2, 2), (2, 2)], [(2, 4), (2, 2)], [(9,), (1,)], [(2, 1), (3,)], [(2, 2), ()]
    )
    width, value_width = pick(1, 5, 16, 32, 40), pick(1, 7, 16, 80)
    shapes = [(*own, queries, width), (*shared, keys, width), (*shared, keys, value_width)]
    mask_shape = pick(
        None, (keys,), (queries, keys), (queries, 1), (*own, 1, keys), (*own, queries, keys)
    )
    mask = mask_shape and tensor(mask_shape, pick("bool", dtype))
    options = {"scale": pick(None, 0.2, -0.1)}
    if rng.random() < 0.5:
        options |= {"causal": True, "causal_offset": pick(0, 0, keys - queries, -3, 50)}
    return [*(tensor(shape, dtype) for shape in shapes), mask], options


@pytest.mark.parametrize("target", nl.simd_targets())
def test_random_shapes_strides_and_options(target):
    nl.set_simd_target(target)
    for seed in range(120 if target == nl.simd_targets()[0] else 25):
        arguments, options = random_call(seed)
        check(*arguments, **options)


def test_a_masked_causal_call_with_grouped_heads(device):
    q, k, v = operands((2, 4), 9, 11, 8, device=device)
    mask = random_tensor((9, 11), "float32", device)
    check(q, k[:, :2], v[:, :2], mask, causal=True, causal_offset=-1)


def test_keys_and_values_may_be_grouped_differently():
    q, k, v = operands((6,), 3, 5, 4, "float64")
    expected = nl.attention(q, nl.repeat(k[:2], 3, 0), nl.repeat(v[:3], 2, 0))
    assert_close(nl.attention(q, k[:2], v[:3]), to_numpy(expected), 8, 1)


@pytest.mark.parametrize("causal", [False, True])
def test_lengths_whose_gradient_takes_several_rounds(causal):
    q, k, v = operands((2,), 530, 790, 16)
    check(q, k[:1], v[:1], random_tensor((790,), "float32"), causal=causal)


@pytest.mark.parametrize("queries", [3, 200])
@pytest.mark.parametrize("added", [False, True])
def test_a_mask_that_closes_or_opens_whole_tiles(queries, added):
    distance = np.arange(400) - np.linspace(100, 399, queries)[:, None]
    band = np.abs(distance) < 150 if queries > 3 else np.arange(400) > 200
    mask = nl.tensor(np.where(band, 0, -np.inf), "float32") if added else nl.tensor(band)
    check(*operands((), queries, 400, 16), mask)


@pytest.mark.parametrize(("queries", "keys"), [(1, 103), (4, 7), (70, 198)])
def test_dropout_is_the_same_in_the_weights_the_result_and_the_gradients(queries, keys):
    q, k, v = operands((2, 4), queries, keys, 8)
    k, v = k[:, :2], v[:, :2]
    nl.random.seed(1)
    kept = to_numpy(nl.attention_weights(q, k, dropout=0.3)) != 0
    assert kept.mean() == pytest.approx(0.7, abs=2 / np.sqrt(kept.size))
    check(q, k, v, kept=kept / 0.7, dropout=0.3)


def test_dropout_follows_its_generator():
    x = operands((), 8, 8, 4)
    first, second = (nl.random.Generator(4) for _ in range(2))
    expected = nl.attention(*x, dropout=0.5, generator=first).tolist()
    assert nl.attention(*x, dropout=0.5, generator=second).tolist() == expected
    assert nl.attention(*x, dropout=0.5, generator=second).tolist() != expected
    assert_equal(nl.attention(*x, dropout=1.0), np.zeros((8, 4)))


@pytest.mark.parametrize("order", [1, 2])
def test_finite_differences(order):
    def function(*inputs):
        options = {"dropout": 0.2, "generator": nl.random.Generator(0)}
        return nl.attention(*inputs, causal=True, causal_offset=1, **options)

    shapes = [(4, 2, 2), (2, 4, 2), (2, 4, 1), (2, 4)]
    check_derivatives(function, list(cases.waves(dict(enumerate(shapes))).values()), order=order)


def test_one_tensor_in_every_role_is_differentiated_twice():
    check_derivatives(lambda x: nl.attention(x, x, x), [cases.wave((3, 2), 0)], order=2)


@pytest.mark.parametrize("shape", [(3, 300, 600), (8, 1, 900)])
def test_bits_depend_on_neither_threads_nor_engine(shape):
    heads, queries, keys = shape
    q, k, v = operands((2, heads), queries, keys, 16)
    bias = random_tensor((heads, queries, keys), "float32")
    runs = []
    for threads, engine in [(1, "sync"), (2, "fused"), (7, "fused")]:
        nl.set_num_threads(threads)
        nl.set_engine(engine)
        nl.random.seed(0)
        found = result_and_gradients(q, k, v, bias, q, causal=queries > 1, dropout=0.1)
        runs.append([to_numpy(x).tobytes() for x in found])
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("queries", [2, 20])
def test_a_query_that_sees_nothing_gives_zeros_and_no_gradient(queries):
    q, k, v = operands((), queries, 5, 4)
    mask = nl.arange(queries)[:, None] > 0
    y, of_query, *others = result_and_gradients(q, k, v, mask, q)
    assert y[0].tolist() == of_query[0].tolist() == [0] * 4
    for x, expected in zip(others, reference(q[1:], k, v, None, q[1:])[2:], strict=False):
        assert_close(x, expected, 50, 1)
    assert nl.attention(q, k, v * np.nan, mask)[0].tolist() == [0] * 4


@pytest.mark.parametrize("queries", [2, 20])
def test_nan_in_a_key_reaches_the_queries_that_see_it(queries):
    q, k, v = operands((), queries, 200, 4)
    k[100, 1] = np.nan
    mask = nl.ones((queries, 200), "bool")
    mask[0, 100] = False
    for each in (mask, nl.where(mask, 0.0, -np.inf)):
        assert nl.isnan(nl.attention(q, k, v, each)).all(1).tolist() == [False] + [True] * (
            queries - 1
        )


@pytest.mark.parametrize("queries", [2, 20])
def test_huge_scores_keep_their_weights(queries):
    q, k, v = operands((), queries, 120, 4)
    lowest = nl.full((queries, 120), float(np.finfo(np.float32).min))
    y, _, _, of_value, _ = result_and_gradients(q, k, v, lowest, nl.ones_like(q))
    assert_close(y, np.tile(to_numpy(v).mean(0), (queries, 1)), 8, 1)
    assert_close(of_value, np.full((120, 4), queries / 120))
    chosen = (to_numpy(q) @ to_numpy(k).T).argmax(1)
    assert_equal(nl.attention(q, k, v, scale=1e20), to_numpy(v)[chosen])


@pytest.mark.parametrize(
    "sizes", [((0,), 2, 3, 4), ((2,), 0, 3, 4), ((2,), 2, 0, 4), ((), 2, 3, 0)]
)
def test_empty_operands(sizes):
    q, k, v = operands(*sizes)
    for x, like in zip(result_and_gradients(q, k, v, None, q), (q, q, k, v), strict=True):
        assert_equal(x, np.zeros(like.shape))


def test_the_heads_of_a_view_are_joined_again_without_a_copy():
    q, k, v = (nl.swapaxes(x, 1, 2) for x in operands((2, 5), 3, 3, 4))
    assert nl.swapaxes(nl.attention(q, k, v), 1, 2).strides == nl.zeros((2, 5, 3, 4)).strides


def test_memory_is_linear_in_the_length():
    # The scores alone would take 64 MiB.
    program = """
        def step(length):
            x = [nl.ones((1, length, 16)) for _ in range(3)]
            for each in x:
                each.requires_grad = True
            nl.attention(*x, causal=True, dropout=0.1).sum().backward()
            nl.synchronize()
            with open("/proc/self/status") as status:
                return int(status.read().split("VmHWM:")[1].split()[0])
        before = step(512)
        print(step(4096) - before, nl.memory_stats()["peak"] >> 10)
    """
    resident, held = map(int, run_python(program, NDLOOM_NUM_THREADS="2").split())
    assert resident < 8 << 10
    assert held < 4 << 10


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"key": (4, 5, 3)}, ValueError, r"\(4, 2, 6\).*\(4, 5, 3\) differ in width"),
        ({"value": (4, 3, 6)}, ValueError, "differ in length"),
        ({"key": (3, 5, 6)}, ValueError, r"heads of shape \(3, 5, 6\)"),
        ({"query": (6,)}, ValueError, "holds no matrix"),
        ({"mask": (3, 5)}, ValueError, r"\(3, 5\)"),
        ({"mask": nl.int32}, TypeError, "bools or floats, not int32"),
        ({"query": nl.int32}, TypeError, "not defined for int32"),
        ({"dropout": 1.5}, ValueError, "dropout is 1.5"),
        ({"causal_offset": 2}, ValueError, "needs causal"),
    ],
)
def test_bad_arguments(changes, error, message):
    shapes = {"query": (4, 2, 6), "key": (4, 5, 6), "value": (4, 5, 6), "mask": (2, 5)}
    arguments = {name: nl.ones(shape) for name, shape in shapes.items()}
    for name, change in changes.items():
        if name not in shapes:
            arguments[name] = change
        else:
            is_shape = isinstance(change, tuple)
            arguments[name] = nl.ones(change) if is_shape else arguments[name].astype(change)
    with pytest.raises(error, match="attention: .*" + message):
        nl.attention(**arguments)


def multi_head(case, **changes):
    """The call's result, and the tensors that get a gradient."""
    arrays, masks = cases.multi_head_arrays(case)
    x = dict(zip(arrays, leaves(arrays.values()), strict=True))
    roles = ("query", "key", "value")
    arguments = {
        **dict.fromkeys(roles, x["query"]),
        **{name: each for name, each in x.items() if name.removesuffix("_weight") not in roles},
        **{name: each for name, each in x.items() if name in roles},
        **{name: nl.tensor(mask) for name, mask in masks.items()},
        "heads": 2,
        "causal": case.get("causal", False),
        "batch_first": case.get("batch_first", False),
        "add_zero_key": case.get("zero", False),
    }
    if case.get("apart"):
        arguments["input_weight"] = [x[f"{role}_weight"] for role in roles]
    return nl.multi_head_attention(**arguments | changes), list(x.values())


@pytest.mark.parametrize("name", cases.MULTI_HEAD)
@pytest.mark.parametrize("return_weights", [False, True])
def test_multi_head_attention_is_pytorchs(name, return_weights):
    (y, weights), inputs = multi_head(cases.MULTI_HEAD[name], return_weights=return_weights)
    gradients = nl.gradients((y * nl.tensor(cases.wave(y.shape, 5))).sum(), inputs)
    found = cases.digest([to_numpy(x) for x in (y, *gradients)])
    assert found == pytest.approx(cases.recorded(name)["output"], abs=1e-11)
    if return_weights:
        assert cases.digest([to_numpy(weights)]) == pytest.approx(cases.recorded(name)["weights"])
    else:
        assert weights is None


@pytest.mark.parametrize("return_weights", [False, True])
def test_a_wholly_padded_sample_leaves_the_gradients_of_the_others(return_weights):
    # https://github.com/pytorch/pytorch/issues/41508
    padding = nl.tensor([[False, False, True, False], [True] * 4])
    (y, _), inputs = multi_head({}, key_padding_mask=padding, return_weights=return_weights)
    query, key, value, output_weight, input_weight, *biases = inputs
    sample = (x[:, 0] for x in (query, key, value))
    alone, _ = nl.multi_head_attention(
        *sample, 2, input_weight, output_weight, *biases, key_padding_mask=padding[0]
    )
    expected = nl.gradients(alone.sum(), inputs)
    for found, wanted in zip(nl.gradients(y[:, 0].sum(), inputs), expected, strict=True):
        assert np.isfinite(to_numpy(found)).all()
        assert_close(found, to_numpy(wanted), 100, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"heads": 3}, "width of 4 cannot be split into 3 heads"),
        ({"key": (4, 3, 4)}, r"\(4, 3, 4\).* do not match"),
        ({"input_weight": (12, 5)}, r"input weight has shape \(12, 5\), not \(12, 4\)"),
        ({"key_padding_mask": (4, 2)}, r"shape \(4, 2\), not \(2, 4\)"),
        ({"extra_key": (4,)}, "come together"),
    ],
)
def test_bad_arguments_of_multi_head_attention(changes, message):
    changes = {name: nl.ones(x) if isinstance(x, tuple) else x for name, x in changes.items()}
    with pytest.raises(ValueError, match="multi_head_attention: .*" + message):
        multi_head({}, **changes)
