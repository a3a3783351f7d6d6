"""Recurrent layers and cells."""

import ndloom as nl
import numpy as np
import pytest
from derivatives import check_derivatives, leaves, project
from support import FLOATS, assert_close, assert_equal, sample_on_opencl, to_numpy

from ops import sequence_cases as cases


def parted(case, arrays):
    """The input, the state's parts, and each entry's weights."""
    rest = iter(arrays)
    _, state, weights = cases.recurrent_shapes(case)
    return next(rest), [next(rest) for _ in state], [[next(rest) for _ in each] for each in weights]


def run(case, *tensors, **options):
    x, state, weights = parted(case, tensors)
    options |= {
        name: case[name] for name in case.keys() & {"activation", "bidirectional", "batch_first"}
    }
    if "lengths" in case:
        options["lengths"] = nl.tensor(case["lengths"], "int32", device=x.device)
    if case["kind"] != "lstm":
        return getattr(nl, case["kind"])(x, weights, state[0], **options)
    output, last = nl.lstm(x, weights, tuple(state), **options)
    return output, *last


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def reference_step(case, x, state, weights):
    biases = weights[2:4] if case.get("bias", True) else (0, 0)
    own, earlier = x @ weights[0].T + biases[0], state[0] @ weights[1].T + biases[1]
    if case["kind"] == "rnn":
        return [np.maximum(own + earlier, 0) if "activation" in case else np.tanh(own + earlier)]
    if case["kind"] == "gru":
        reset, update, _ = np.split(sigmoid(own + earlier), 3, -1)
        fresh = np.tanh(np.split(own, 3, -1)[2] + reset * np.split(earlier, 3, -1)[2])
        return [(1 - update) * fresh + update * state[0]]
    i, f, g, o = np.split(own + earlier, 4, -1)
    cell = sigmoid(f) * state[1] + sigmoid(i) * np.tanh(g)
    hidden = sigmoid(o) * np.tanh(cell)
    return [hidden @ weights[-1].T if "projected" in case else hidden, cell]


def reference(case, arrays):
    x, first, weights = parted(case, arrays)
    x = x.swapaxes(0, 1) if case.get("batch_first") else x
    lengths = np.array(case.get("lengths", [len(x)]))[:, None]
    directions = 2 if case.get("bidirectional") else 1
    last, outputs = [], []
    for entry, own in enumerate(weights):
        state = [part[entry] for part in first]
        outputs.append(np.zeros((len(x), *state[0].shape), np.result_type(*arrays)))
        for step in range(len(x))[:: -1 if entry % directions else 1]:
            stepped = reference_step(case, x[step], state, own)
            state = [np.where(step < lengths, *pair) for pair in zip(stepped, state, strict=True)]
            outputs[-1][step] = np.where(step < lengths, stepped[0], 0)
        last.append(state)
        if len(outputs) == directions:
            x, outputs = np.concatenate(outputs, -1), []
    parts = map(np.stack, zip(*last, strict=True))
    return [x.swapaxes(0, 1) if case.get("batch_first") else x, *parts]


def random_case(seed):
    rng = np.random.default_rng(seed)
    sizes = {"steps": rng.integers(1, 6), "features": rng.integers(1, 9)}
    sizes |= {"batch": rng.choice([1, 3, 9, 30, 100]), "units": rng.choice([1, 5, 16, 37])}
    kinds = [{"kind": "rnn"}, {"kind": "rnn", "activation": "relu"}, {"kind": "gru"}]
    case = [*kinds, {"kind": "lstm"}, {"kind": "lstm", "projected": 3}][seed % 5]
    case |= {name: bool(rng.integers(2)) for name in ("bidirectional", "batch_first", "bias")}
    case["layers"] = rng.integers(1, 3)
    if rng.integers(2):
        case["lengths"] = rng.integers(0, sizes["steps"] + 1, sizes["batch"]).tolist()
    return case, [array / 3 for array in cases.recurrent_arrays(case, **sizes)]


@pytest.mark.parametrize("name", cases.RECURRENT)
def test_results_and_gradients_are_pytorchs(name, device):
    sample_on_opencl(device, name == "gru, no bias")
    case = cases.RECURRENT[name]
    inputs = leaves(cases.recurrent_arrays(case), device)
    results = run(case, *inputs)
    loss = sum((y * nl.tensor(cases.wave(y.shape, 5), device=device)).sum() for y in results)
    found = cases.digest([to_numpy(x) for x in (*results, *nl.gradients(loss, inputs))])
    assert found == pytest.approx(cases.recorded(name), abs=1e-11)


@pytest.mark.parametrize("target", nl.simd_targets())
def test_random_sizes_strides_and_options(target):
    nl.set_simd_target(target)
    for seed in range(40 if target == nl.simd_targets()[0] else 10):
        case, arrays = random_case(seed)
        dtype = FLOATS[(seed + 2) % 4]
        inputs = [nl.tensor(array, dtype) for array in arrays]
        if seed % 3 == 0:
            inputs = [x.mT.copy().mT if x.ndim > 1 else nl.repeat(x, 2)[::2] for x in inputs]
        expected = reference(case, [to_numpy(x).astype(float) for x in inputs])
        for y, wanted in zip(run(case, *inputs), expected, strict=True):
            assert y.dtype == dtype
            assert_close(y, wanted, 1 if "16" in dtype else 30, max(np.abs(wanted).max(), 1))


@pytest.mark.parametrize("seed", range(20))
def test_the_gradients_of_random_cases_along_a_direction(seed):
    case, arrays = random_case(seed)
    dtype = "float64" if seed % 4 else "float32"
    inputs = leaves([array.astype(dtype) for array in arrays])
    gradients = nl.gradients(project(run(case, *inputs)), inputs)
    for which, gradient in enumerate(gradients):
        direction = cases.wave(gradient.shape, 11)
        # A complex step subtracts nothing, so it loses no digits.
        moved = [x + 1e-30j * direction if i == which else x for i, x in enumerate(arrays)]
        expected = project([nl.tensor(y.imag * 1e30) for y in reference(case, moved)]).item()
        terms = to_numpy(gradient) * direction
        tolerance = (1e-11 if seed % 4 else 1e-5) * (1 + np.abs(terms).sum())
        assert terms.sum() == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("case", [{"kind": "gru"}, {"kind": "lstm", "projected": 1, "bias": False}])
def test_finite_differences(case, order):
    case = case | {"lengths": [2, 1]}
    arrays = cases.recurrent_arrays(case, steps=2, batch=2, features=1, units=2)
    check_derivatives(lambda *inputs: run(case, *inputs), arrays, order=order)


def test_a_weight_in_every_role_is_differentiated_twice():
    def function(x, w):
        return nl.rnn(x, [[w, w]] * 2)

    check_derivatives(function, [cases.wave((3, 2), 0), cases.wave((2, 2), 1)], order=2)


@pytest.mark.parametrize("batch", [2, 30])
def test_bits_depend_on_neither_threads_nor_engine(batch):
    case = {"kind": "lstm", "lengths": [3 - i % 3 for i in range(batch)]}
    arrays = cases.recurrent_arrays(case, steps=3, batch=batch, units=270)
    runs = []
    for threads, engine in [(1, "sync"), (2, "fused"), (7, "fused")]:
        nl.set_num_threads(threads)
        nl.set_engine(engine)
        inputs = leaves([array.astype("float32") / 8 for array in arrays])
        results = run(case, *inputs)
        runs.append([to_numpy(x) for x in (*results, *nl.gradients(project(results), inputs))])
    assert all(a.tobytes() == b.tobytes() == c.tobytes() for a, b, c in zip(*runs, strict=True))
    np.testing.assert_allclose(runs[0][0], reference(case, [x / 8 for x in arrays])[0], atol=1e-6)


def test_a_changed_weight_is_read_again():
    case = {"kind": "gru"}
    arrays = cases.recurrent_arrays(case, units=64)
    inputs = [nl.tensor(array) for array in arrays]
    for _ in range(3):
        run(case, *inputs)[0].wait()
    inputs[3] *= 0.1
    arrays[3] *= 0.1
    assert_close(run(case, *inputs)[0], reference(case, arrays)[0], 100, 1)


def test_nan_beyond_the_lengths_is_not_read():
    case = cases.RECURRENT["lstm, lengths"]
    runs = []
    for padding in (0, np.nan):
        arrays = cases.recurrent_arrays(case)
        arrays[0][np.arange(4)[:, None] >= case["lengths"]] = padding
        inputs = leaves(arrays)
        results = run(case, *inputs)
        runs.append([x.tolist() for x in (*results, *nl.gradients(project(results), inputs))])
    assert runs[0] == runs[1]


def test_dropout_acts_between_layers():
    case = {"kind": "gru", "layers": 2}
    inputs = leaves(cases.recurrent_arrays(case))
    x, (state,), weights = parted(case, inputs)
    middle, _ = nl.gru(x, weights[:1], state[:1])
    expected, _ = nl.gru(middle * 0, weights[1:], state[1:])
    assert_equal(run(case, *inputs, dropout=1.0)[0], to_numpy(expected))
    first, second = (
        run(case, *inputs, dropout=0.5, generator=nl.random.Generator(1)) for _ in "ab"
    )
    assert first[0].tolist() == second[0].tolist() != run(case, *inputs)[0].tolist()


def test_the_state_and_the_batch_axis_may_be_left_out():
    case = {"kind": "lstm", "layers": 2}
    x, state, weights = parted(case, leaves(cases.recurrent_arrays(case)))
    output, (_, cell) = nl.lstm(x, weights, tuple(part * 0 for part in state))
    alone, (_, own_cell) = nl.lstm(x[:, 1], weights)
    assert_close(alone, to_numpy(output[:, 1]), 8, 1)
    assert_close(own_cell, to_numpy(cell[:, 1]), 8, 1)


@pytest.mark.parametrize("sizes", [{"steps": 0}, {"batch": 0}, {"features": 0}])
def test_empty_inputs(sizes):
    case = {"kind": "lstm", "layers": 2, "bidirectional": True}
    arrays = cases.recurrent_arrays(case, **sizes)
    inputs = leaves(arrays)
    results = run(case, *inputs)
    for y, expected in zip(results, reference(case, arrays), strict=True):
        assert_close(y, expected, 30, 1)
    assert nl.gradients(project(results), inputs[:1])[0].shape == arrays[0].shape


@pytest.mark.parametrize("seed", range(5))
def test_a_cell_takes_one_step(seed):
    case = random_case(seed)[0]
    arrays = cases.recurrent_arrays(case)
    x, state, weights = parted(case, arrays)
    expected = reference_step(case, x[0, :1], [part[0, :1] for part in state], weights[0])
    x, state, weights = parted(case, leaves(arrays))
    state = tuple(part[0, :1] for part in state)
    if case["kind"] == "lstm":
        found = nl.lstm_cell(x[0, :1], weights[0], state)
    else:
        options = {"activation": "relu"} if "activation" in case else {}
        found = [getattr(nl, case["kind"] + "_cell")(x[0, :1], weights[0], *state, **options)]
    for y, wanted in zip(found, expected, strict=True):
        assert_close(y, wanted, 30, 1)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda x, w: nl.gru(x[..., :1], w), ValueError, r"gru: .* \(9, 2\), not \(9, 1\)"),
        (lambda x, w: nl.lstm(x, w), ValueError, r"lstm: .* \(9, 3\) does not hold 4 gates"),
        (lambda x, w: nl.gru(x, w * 2), ValueError, "gru: the input weight of entry 1"),
        (lambda x, w: nl.gru(x, w, x), ValueError, r"hidden state .* not \(1, 3, 3\)"),
        (lambda x, w: nl.gru(x, w, bidirectional=True), ValueError, "not two for each layer"),
        (lambda x, w: nl.gru(x, w, lengths=nl.tensor([1, 5, 2])), ValueError, "from 0 to 4"),
        (lambda x, w: nl.gru(x, w, lengths=nl.tensor([1])), ValueError, "do not suit 3"),
        (lambda x, w: nl.gru(x, w, lengths=nl.ones(3)), TypeError, "must be integers"),
        (lambda x, w: nl.gru(x, w, dropout=-1.0), ValueError, "dropout is -1"),
        (lambda x, w: nl.gru(x.astype("int32"), w), TypeError, "not defined for int32"),
        (lambda x, w: nl.gru(x, w[0]), TypeError, "a sequence of tensors for each layer"),
        (lambda x, w: nl.gru(x, [w[0][:3]]), ValueError, "only an LSTM has a projection"),
        (lambda x, w: nl.rnn(x, w, activation="elu"), ValueError, "rnn: the activation 'elu'"),
        (lambda x, w: nl.gru_cell(x, w[0]), ValueError, "gru_cell: an input of shape"),
    ],
)
def test_bad_arguments(change, error, message):
    x, _, weights = parted({"kind": "gru"}, leaves(cases.recurrent_arrays({"kind": "gru"})))
    with pytest.raises(error, match=message):
        change(x, weights)
