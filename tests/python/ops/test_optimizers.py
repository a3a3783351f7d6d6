"""Each update rule against its paper's formula in float64, and gradient clipping."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, draw
from ndloom import _parts
from support import LARGE, assert_close, assert_equal, random_tensor, sample_on_opencl, to_numpy

LR = 0.1


def sgd(p, g, t, v):
    v[...] = 0.9 * v + 0.8 * g
    return p - LR * v


def nesterov(p, g, t, v):
    v[...] = 0.9 * v - LR * g
    return p + 0.9 * v - LR * g


def signum(p, g, t, v):
    v[...] = 0.9 * v - 0.1 * g
    return p + LR * np.sign(v)


def adam(p, g, t, m, v, largest=None):
    m[...] = 0.9 * m + 0.1 * g
    v[...] = 0.999 * v + 0.001 * g * g
    if largest is not None:
        v = np.maximum(largest, v, out=largest)
    if t is not None:
        m, v = m / (1 - 0.9**t), v / (1 - 0.999**t)
    return p - LR * m / (np.sqrt(v) + 0.01)


def adamax(p, g, t, m, u):
    m[...] = 0.9 * m + 0.1 * g
    u[...] = np.maximum(0.999 * u, abs(g) + 0.01)
    return p - LR / (1 - 0.9**t) * m / u


def nadam(p, g, t, m, v):
    adam(p, g, t, m, v)
    blend = 0.8 * m / (1 - 0.5 * 0.8) + 0.3 * g / (1 - 0.5)
    return p - LR * blend / (np.sqrt(v / (1 - 0.999**t)) + 0.01)


def radam(p, g, t, m, v):
    adam(p, g, t, m, v)
    length = 1999 - 2 * t * 0.999**t / (1 - 0.999**t)
    if length <= 5:
        return p - LR * m / (1 - 0.9**t)
    trust = np.sqrt((length - 4) * (length - 2) * 1999 / (1995 * 1997 * length))
    return p - LR * m / (1 - 0.9**t) * trust * np.sqrt(1 - 0.999**t) / (np.sqrt(v) + 0.01)


def averaged(p, g, t, average):
    average[...] = 0.75 * average + 0.25 * (p - LR * g)
    return p - LR * g


def rmsprop(p, g, t, v):
    v[...] = 0.99 * v + 0.01 * g * g
    return p - LR * g / (np.sqrt(v) + 0.01)


def centred_rmsprop(p, g, t, v, m, velocity):
    v[...] = 0.8 * v + 0.2 * g * g
    m[...] = 0.8 * m + 0.2 * g
    velocity[...] = 0.5 * velocity + g / np.sqrt(v - m * m + 0.01)
    return p - LR * velocity


def adagrad(p, g, t, total):
    total += g * g
    return p - LR * g / (np.sqrt(total) + 0.01)


def proximal(p, g, t, total):
    total += g * g
    rates = LR / (np.sqrt(total) + 0.01)
    moved = p - rates * g
    return np.sign(moved) * np.maximum(abs(moved) - 3 * rates, 0) / (1 + 2 * rates)


def adadelta(p, g, t, v, u):
    v[...] = 0.9 * v + 0.1 * g * g
    direction = np.sqrt((u + 0.01) / (v + 0.01)) * g
    u[...] = 0.9 * u + 0.1 * direction**2
    return p - LR * direction


def ftrl(p, g, t, z, n, power=0.5):
    z += g - ((n + g * g) ** power - n**power) / LR * p
    n += g * g
    return np.where(abs(z) <= 3, 0, (np.sign(z) * 3 - z) / ((1 + n**power) / LR + 0.2))


def ftml(p, g, t, d, v, z):
    v[...] = 0.999 * v + 0.001 * g * g
    new = (1 - 0.9**t) / LR * (np.sqrt(v / (1 - 0.999**t)) + 0.01)
    z[...] = 0.9 * z + 0.1 * g - (new - 0.9 * d) * p
    d[...] = new
    return -z / d


# The formula, its number of states, and the call, which takes `(p, g, t, *states, **adjustments)`.
RULES = {
    "plain": (
        lambda p, g, t: p - LR * g,
        0,
        lambda p, g, t, **k: _parts.sgd(p, g, None, LR, **k),
    ),
    "sgd": (sgd, 1, lambda p, g, t, v, **k: _parts.sgd(p, g, v, LR, 0.9, 0.2, **k)),
    "nesterov": (
        nesterov,
        1,
        lambda p, g, t, v, **k: _parts.sgd(p, g, v, LR, 0.9, 0, True, True, **k),
    ),
    "sign": (
        lambda p, g, t: p - LR * np.sign(g),
        0,
        lambda p, g, t, **k: _parts.signum(p, g, None, LR, **k),
    ),
    "signum": (signum, 1, lambda p, g, t, v, **k: _parts.signum(p, g, v, LR, 0.9, **k)),
    "adam": (
        adam,
        2,
        lambda p, g, t, *s, **k: _parts.adam(p, g, *s, None, LR, t, epsilon=0.01, **k),
    ),
    "uncorrected": (
        lambda p, g, t, *s: adam(p, g, None, *s),
        2,
        lambda p, g, t, *s, **k: _parts.adam(p, g, *s, None, LR, None, epsilon=0.01, **k),
    ),
    "amsgrad": (adam, 3, lambda p, g, t, *s, **k: _parts.adam(p, g, *s, LR, t, epsilon=0.01, **k)),
    "adamax": (
        adamax,
        2,
        lambda p, g, t, *s, **k: _parts.adamax(p, g, *s, LR, t, epsilon=0.01, **k),
    ),
    "nadam": (
        nadam,
        2,
        lambda p, g, t, *s, **k: _parts.nadam(p, g, *s, LR, 0.7, 0.8, 0.5, t, epsilon=0.01, **k),
    ),
    "radam": (
        lambda p, g, t, *s: radam(p, g, 4 * t, *s),
        2,
        lambda p, g, t, *s, **k: _parts.radam(p, g, *s, LR, 4 * t, epsilon=0.01, **k),
    ),
    "averaged": (averaged, 1, lambda p, g, t, s, **k: _parts.averaged_sgd(p, g, s, LR, 0.25, **k)),
    "rmsprop": (
        rmsprop,
        1,
        lambda p, g, t, v, **k: _parts.rmsprop(p, g, v, None, None, LR, epsilon=0.01, **k),
    ),
    "centred": (
        centred_rmsprop,
        3,
        lambda p, g, t, *s, **k: _parts.rmsprop(p, g, *s, LR, 0.8, 0.01, True, 0.5, **k),
    ),
    "adagrad": (adagrad, 1, lambda p, g, t, s, **k: _parts.adagrad(p, g, s, LR, 0.01, **k)),
    "proximal": (
        proximal,
        1,
        lambda p, g, t, s, **k: _parts.adagrad(p, g, s, LR, 0.01, l1=3, l2=2, **k),
    ),
    "adadelta": (
        adadelta,
        2,
        lambda p, g, t, *s, **k: _parts.adadelta(p, g, *s, LR, epsilon=0.01, **k),
    ),
    "ftrl": (ftrl, 2, lambda p, g, t, *s, **k: _parts.ftrl(p, g, *s, LR, 3, 0.2, **k)),
    "ftrl by power": (
        lambda *arrays: ftrl(*arrays, 0.7),
        2,
        lambda p, g, t, *s, **k: _parts.ftrl(p, g, *s, LR, 3, 0.2, power=0.7, **k),
    ),
    "ftml": (ftml, 3, lambda p, g, t, *s, **k: _parts.ftml(p, g, *s, LR, t, epsilon=0.01, **k)),
}
# The keywords, and the parameter and gradient that they give to a rule.
ADJUSTMENTS = [
    ({}, lambda p, g: (p, g)),
    (
        {"gradient_scale": -2, "gradient_limit": 3, "weight_decay": 0.5},
        lambda p, g: (p, np.clip(-2 * g, -3, 3) + 0.5 * p),
    ),
    (
        {"gradient_limit": 1, "weight_decay": 0.5, "limit_after_decay": True, "decoupled_decay": 2},
        lambda p, g: (p * (1 - 2 * LR), np.clip(g + 0.5 * p, -1, 1)),
    ),
]


@pytest.mark.parametrize("name", RULES)
def test_a_rule_follows_its_formula(name, device):
    sample_on_opencl(device, name == "adam")
    formula, count, call = RULES[name]
    for keywords, adjust in ADJUSTMENTS:
        parameter = random_tensor((5, 8), "float64", device).T
        parameter.requires_grad = True
        states = [_parts.new_state(parameter) for _ in range(count)]
        expected, expected_states = to_numpy(parameter), np.zeros((count, 8, 5))
        for step in range(1, 5):
            gradient = random_tensor((8, 5), "float64", device, step) / step**3
            assert call(parameter, gradient, step, *states, **keywords) is parameter
            expected = formula(*adjust(expected, to_numpy(gradient)), step, *expected_states)
        for found, wanted in zip([parameter, *states], [expected, *expected_states], strict=True):
            np.testing.assert_allclose(to_numpy(found), wanted, rtol=1e-10, atol=1e-12)
        assert [state.requires_grad for state in states] == [False] * count


@pytest.mark.parametrize("name", RULES)
def test_a_step_is_one_pass_that_stores_no_temporary(name):
    _, count, call = RULES[name]
    nl.set_engine("fused")
    # Too small for a series, which would count several passes as one.
    size = LARGE // 5
    parameter, gradient, *states = (random_tensor(size, "float16") for _ in range(2 + count))
    for pending in range(0, 64, 7):
        with nl.profile() as profile:
            others = nl.ones(size + 1, "int8")
            for _ in range(pending):
                others += 1
            call(parameter, gradient, 2, *states, **ADJUSTMENTS[2][0], gradient_scale=2)
        (kernel,) = (each for each in profile.kernels if "int8" not in each.size)
        assert kernel.bytes_written == 2 * size * (1 + count)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", RULES)
def test_half_types_round_once(name, dtype):
    _, count, call = RULES[name]
    half, gradient = (random_tensor(50, dtype, seed=seed) for seed in (0, 1))
    single = half.astype("float32")
    for parameter in (half, single):
        states = [_parts.new_state(parameter) for _ in range(count)]
        call(parameter, gradient, 1, *states, **ADJUSTMENTS[1][0])
    assert_equal(half, to_numpy(single.astype(dtype)))


@pytest.mark.parametrize("state_dtype", ["float16", "float32"])
def test_adam_in_float16_survives_a_gradient_whose_square_underflows(state_dtype):
    parameter, gradient = nl.ones(2, "float16"), nl.tensor([0, 1e-3], "float16")
    _parts.adam(parameter, gradient, *nl.zeros((2, 2), state_dtype), None, 0.125, 1)
    assert parameter.tolist() == [1, 0.875]


def test_new_state_remembers_such_a_square():
    parameter, gradient = nl.ones(1, "float16"), nl.tensor([1e-3], "float16")
    states = [_parts.new_state(parameter) for _ in range(2)]
    for step in (1, 2):
        _parts.adam(parameter, gradient * (step == 1), *states, None, 0.125, step)
    assert_close(parameter, [0.875 - 0.125 * (0.09 / 0.19) / np.sqrt(0.000999 / 0.001999)], 1)


def test_steady_and_absent_gradients_give_no_nan():
    gradient, parameter = nl.linspace(0.1, 9, 200), nl.ones(200)
    _parts.rmsprop(parameter, gradient, gradient**2, gradient.copy(), None, LR, 0.9)
    assert nl.isfinite(parameter).all()
    _parts.ftrl(parameter, *nl.zeros((3, 200)), LR, beta=0)
    assert_equal(parameter, np.zeros(200))


@pytest.mark.parametrize("bounds", [(None, None), (50, None), (None, 0.5)])
def test_lamb(bounds):
    parameter, gradient = (random_tensor(9, "float64", seed=seed) for seed in (0, 1))
    start = to_numpy(parameter)
    expected = (start - adam(start, to_numpy(gradient), 1, *np.zeros((2, 9)))) / LR + 0.3 * start
    direction = _parts.lamb_direction(
        parameter, gradient, *nl.zeros((2, 9), "float64"), 1, epsilon=0.01, decoupled_decay=0.3
    )
    assert_close(direction, expected, 100)
    _parts.lamb_descend(parameter, direction, LR, *bounds)
    ratio = np.clip(np.linalg.norm(start), bounds[0] or 0, bounds[1]) / np.linalg.norm(expected)
    assert_close(parameter, start - LR * ratio * expected, 100, 1)
    assert_close(_parts.lamb_descend(nl.zeros(2), nl.ones(2), LR), [-LR, -LR])


def test_lars_rates():
    rates, decays = nl.tensor([1.0, 2, 3]), nl.full(3, 0.5)
    found = _parts.lars_rates(
        rates, nl.tensor([4.0, 0, 9]), nl.tensor([9.0, 1, 0]), decays, 3, 1, 2
    )
    assert_close(found, [3 * 2 / (2 * 3 + 0.5 * 2 + 1), 2, 3])


def read_only(length):
    array = np.ones(length, np.float32)
    array.flags.writeable = False
    return nl.asarray(array)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"gradient": nl.ones(1)}, ValueError, r"gradient has shape \(1,\), but .* \(3,\)"),
        ({"mean_square": nl.ones(4)}, ValueError, "mean square has shape"),
        ({"mean_square": nl.ones(3, "int32")}, TypeError, "real floats, not int32"),
        ({"parameter": read_only(3)}, ValueError, "read-only"),
        ({"mean_square": nl.broadcast_to(nl.ones(1), 3)}, ValueError, "several positions"),
        ({"step": 0}, ValueError, "step is 0"),
        ({"gradient_limit": -1}, ValueError, "gradient_limit is -1"),
    ],
)
def test_a_failed_step_changes_nothing(change, error, message):
    tensors = {name: nl.ones(3) for name in ("parameter", "mean", "mean_square")}
    usual = {"gradient": nl.full(3, 5.0), "max_mean_square": None, "lr": LR, "step": 1}
    with pytest.raises(error, match=f"adam: .*{message}"):
        _parts.adam(**{**tensors, **usual, **change})
    assert [x.tolist() for x in tensors.values()] == [[1, 1, 1]] * 3


@pytest.mark.parametrize("name", [name for name in RULES if RULES[name][1]])
def test_a_state_may_be_the_gradient_too(name):
    _, count, call = RULES[name]
    results = []
    for passed in (lambda x: x, nl.copy):
        parameter, *states = nl.linspace(3, 1, 4 + 4 * count).reshape((-1, 4))
        results.append(call(parameter, passed(states[0]), 2, *states).tolist())
    np.testing.assert_array_equal(*results)


def test_settings_that_cannot_apply_are_refused():
    parameter, state = nl.ones(2), nl.ones(2)
    with pytest.raises(ValueError, match="their own memory"):
        _parts.adam(parameter, nl.zeros(2), state, parameter, None, LR, 1)
    for rule in (_parts.sgd, _parts.signum):
        with pytest.raises(ValueError, match="need a velocity"):
            rule(parameter, state, None, LR, 0.9)
    with pytest.raises(ValueError, match="need a velocity"):
        _parts.rmsprop(parameter, nl.zeros(2), state, None, None, LR, momentum=0.9)
    with pytest.raises(ValueError, match="ftrl: l1 is -1"):
        _parts.ftrl(parameter, nl.ones(2), state, nl.ones(2), LR, -1)
    assert parameter.tolist() == state.tolist() == [1, 1]


@pytest.mark.parametrize("order", [1, 2, 3, np.inf])
@pytest.mark.parametrize("limit", [0, 0.5, 1e3, np.inf])
def test_clipping_by_the_global_norm(order, limit, device):
    sample_on_opencl(device, (order, limit) == (2, 0.5))
    arrays = draw([(2, 3), (), (0,), (4,)], "float64")
    total = np.linalg.norm(np.concatenate([x.ravel() for x in arrays]), order)
    tensors = [nl.tensor(x, device=device) for x in arrays]
    clipped = _parts.clip_by_global_norm(tensors, limit, order, 0.25)
    assert_close(_parts.clip_gradient_norm(tensors, limit, order, 0.25), total)
    for x, copied, overwritten in zip(arrays, clipped, tensors, strict=True):
        assert_close(copied, x * min(limit / (total + 0.25), 1))
        assert_equal(overwritten, to_numpy(copied))


def test_clipping_at_the_edges():
    large = nl.full(4, 60000, "float16")
    assert _parts.global_norm([large, nl.zeros(1)]).item() == 120000
    assert _parts.global_norm([]).item() == 0
    (clipped,) = _parts.clip_by_global_norm([large], 1)
    assert (clipped.tolist(), clipped.dtype) == ([0.5] * 4, "float16")
    assert _parts.clip_by_norm(nl.zeros(2), 0).tolist() == [0, 0]
    assert_close(_parts.clip_by_norm(nl.tensor([[3, 4], [0, 1]]), 2, 1), [[1.2, 1.6], [0, 1]])
    assert nl.isnan(_parts.clip_by_norm(nl.tensor([np.nan, 1]), 1)).all()


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("limit", [1, 100])
def test_clipping_has_gradients(order, limit):
    arrays = draw([(2, 2), (3,)], "float64")
    check_derivatives(lambda *xs: _parts.clip_by_global_norm(xs, limit), arrays, order=order)
    check_derivatives(lambda x: _parts.clip_by_norm(x, limit, 0), arrays[:1], order=order)


def test_clipping_in_place_changes_all_gradients_or_none():
    gradient = nl.tensor([-3.0, 0.5, 2])
    for clip in (_parts.clip_gradient_values, _parts.clip_gradient_norm):
        with pytest.raises(ValueError, match="read-only"):
            clip([gradient, read_only(2)], 1)
        with pytest.raises(TypeError, match="not defined for int8"):
            clip([gradient, nl.ones(2, "int8")], 1)
        with pytest.raises(ValueError, match="is -1, but must be 0 or more"):
            clip([gradient], -1)
    assert gradient.tolist() == [-3, 0.5, 2]
    _parts.clip_gradient_values([gradient], 1)
    assert gradient.tolist() == [-1, 0.5, 1]
