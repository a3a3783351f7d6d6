import json
import pickle

import layer_cases
import ndloom as nl
import pytest
from ndloom import nn
from ndloom.nn.descriptions import convolution, dense, dropout, norms, pooling, recurrent
from support import assert_close, assert_equal, to_numpy

RECORDED = json.loads(layer_cases.RECORDED.read_text())


@pytest.mark.parametrize("case", layer_cases.CASES, ids=lambda case: case[0])
def test_a_layer_gives_what_pytorchs_does(case):
    for kind, results in layer_cases.run(case, nn, nl.tensor, 0).items():
        expected = RECORDED[case[0]][kind]
        assert list(results) == list(expected), kind
        for name, (shape, total) in results.items():
            assert shape == expected[name][0], f"{kind}: {name}"
            assert total == pytest.approx(expected[name][1], 1e-7, 1e-7), f"{kind}: {name}"


@pytest.mark.parametrize("layer", layer_cases.FRESH)
def test_first_values_are_distributed_as_pytorchs(layer):
    for name, (mean, spread, has_tails) in layer_cases.first_values(layer, nn).items():
        expected = RECORDED[f"new {layer}"][name]
        assert mean == pytest.approx(expected[0], abs=0.25 * spread), name
        assert (spread, has_tails) == (pytest.approx(expected[1], 0.15), expected[2]), name


def test_every_layer_survives_pickling():
    for layer, *_ in layer_cases.CASES:
        module = eval(layer.split(" | ")[0], dict(vars(nn)))
        twin = pickle.loads(pickle.dumps(module))
        assert repr(twin) == repr(module)
        for name, x in twin.state_dict().items():
            assert_equal(x, to_numpy(module.state_dict()[name]))


def test_a_layer_is_made_with_a_dtype_on_a_device(device):
    layer = nn.BatchNorm1d(2, dtype="bfloat16", device=device)
    tensors = layer.state_dict().values()
    assert [x.dtype.name for x in tensors] == ["bfloat16"] * 4 + ["int64"]
    assert {x.device for x in tensors} == {nl.Device(device)}


def test_the_parts_of_a_layer_get_its_dtype():
    layer = nn.TransformerDecoderLayer(4, 2, 3, dtype="float16")
    assert {x.dtype for x in layer.parameters()} == {nl.float16}
    x = nl.ones((3, 2, 4), "float16")
    assert layer(x, x).dtype == nl.float16


def test_the_padding_row_starts_as_zeros():
    assert nn.Embedding(3, 2, 1).weight.any(1).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("layer", "shape", "shared"),
    [
        (nn.Dropout(0.25), (40, 50), ()),
        (nn.Dropout1d(0.25), (40, 50, 3), (2,)),
        (nn.Dropout2d(0.25), (2000, 3, 2), (1, 2)),
        (nn.Dropout3d(0.25), (40, 50, 2, 2, 2), (2, 3, 4)),
    ],
)
def test_dropout(layer, shape, shared):
    x = nl.full(shape, 3.0)
    y = to_numpy(layer.train()(x))
    assert set(y.flat) == {0, 4}
    assert (y == 0).mean() == pytest.approx(0.25, abs=0.04)
    assert (y.min(shared) == y.max(shared)).all()
    assert_equal(layer.eval()(x), to_numpy(x))


@pytest.mark.parametrize(
    "layer",
    ["MultiheadAttention(4, 2, 0.5)", "GRU(4, 3, 2, dropout=0.5)", "TransformerEncoderLayer(4, 2)"],
)
def test_dropout_inside_a_layer_acts_in_training_and_follows_the_seed(layer):
    module, x = eval(layer, dict(vars(nn))), nl.random.normal((5, 2, 4))

    def output(seed):
        nl.random.seed(seed)
        return module(x)[0].tolist()

    assert output(1) == output(1) != output(2)
    module.eval()
    assert output(1) == output(2)


def test_batch_norm_refuses_one_value_per_channel_and_keeps_its_statistics():
    layer = nn.BatchNorm1d(2)
    with pytest.raises(ValueError, match=r"(?s)shape \(1, 2\).*BatchNorm1d\(2\)"):
        layer(nl.tensor([[3.0, 4.0]]))
    assert [x.tolist() for x in layer.buffers()] == [[0, 0], [1, 1], 0]


def test_batch_norm_of_a_large_constant():
    assert abs(nn.BatchNorm2d(1)(nl.full((3, 1, 7, 7), 1234567.9))).max().item() < 1e-3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("Linear(-1, 2)", ValueError, "in_features must be at least 0, not -1"),
        ("Linear(2, 2.0)", TypeError, "out_features must be an integer, not 2.0"),
        ("Linear(2, 2, dtype='int32')", TypeError, "int32 is not a float dtype"),
        ("Embedding(3, 2, 3)", ValueError, "padding_idx 3 is not among 3 rows"),
        ("Conv2d(4, 6, 3, groups=4)", ValueError, "4 and 6 channels do not both make 4"),
        ("Conv2d(4, 6, (3, 3, 3))", ValueError, r"kernel_size must have 2 entries: \(3, 3, 3\)"),
        ("Conv1d(4, 6, 3, 0)", ValueError, "stride must be at least 1, not 0"),
        ("Conv1d(4, 6, 3, padding='full')", ValueError, "padding must be one of .*'full'"),
        ("Conv1d(4, 6, 3, 1, 'same', padding_after=1)", ValueError, "padding_after cannot"),
        ("Conv1d(4, 6, 3, padding_mode='wrap')", ValueError, "padding_mode must be .*'wrap'"),
        ("MaxPool2d(2)(ones((4, 4)))", ValueError, r"expected 3 or 4 axes, not shape \(4, 4\)"),
        ("BatchNorm2d(3)(ones((2, 3, 4)))", ValueError, r"expected 4 axes, not shape \(2, 3, 4\)"),
        ("BatchNorm1d(3)(ones((2, 4)))", ValueError, r"expected 3 channels, not shape \(2, 4\)"),
        ("BatchNorm1d(3, -1)", ValueError, "eps must be at least 0, not -1"),
        ("InstanceNorm1d(3)(ones((2, 4, 3)))", ValueError, "expected 3 channels"),
        ("GroupNorm(2, 3)", ValueError, "3 channels do not make 2 equal groups"),
        ("LayerNorm(1)(ones((2, 3)))", ValueError, r"expected .* ends in \(1,\), not \(2, 3\)"),
        ("PReLU(3)(ones((3, 1)))", ValueError, "expected 3 channels along axis 1"),
        ("Dropout(1.5)", ValueError, "p must be from 0 to 1, not 1.5"),
        ("Flatten()(ones(3))", nl.AxisError, r"shape \(3,\) has no axis 1"),
        ("Flatten(1, 0)(ones((3, 1)))", nl.AxisError, "axis 1 of .* follows axis 0"),
        ("Upsample()", ValueError, "give one of size and scale_factor"),
        ("MultiheadAttention(5, 2)", ValueError, "a width of 5 does not make 2 heads"),
        ("TransformerEncoderLayer(4, 2, activation='x')", ValueError, "activation must be one"),
        ("LSTM(3, 0)", ValueError, "hidden_size must be at least 1, not 0"),
        ("RNN(3, 2, nonlinearity='gelu')", ValueError, "nonlinearity must be one of"),
    ],
)
def test_an_error_names_the_layer_and_the_values(call, error, message):
    with pytest.raises(error, match=f"^{call.partition('(')[0]}: {message}"):
        eval(call, vars(nn) | {"ones": nl.ones})


@pytest.mark.parametrize("dialect", ["torch", "mxnet", "mindspore"])
@pytest.mark.parametrize(
    ("description", "native", "arguments"),
    [
        (dense.Linear, nn.Linear, (4, 2)),
        (dense.PReLU, nn.PReLU, (3,)),
        (convolution.Conv, nn.Conv1d, (3, 2, 2)),
        (pooling.MaxPool, nn.MaxPool2d, (2,)),
        (norms.BatchNorm, nn.BatchNorm1d, (3,)),
        (norms.LayerNorm, nn.LayerNorm, (4,)),
        (dropout.Dropout, nn.Dropout, (0.5,)),
        (recurrent.GRU, nn.GRU, (4, 2)),
    ],
)
def test_a_description_serves_another_container(dialect, description, native, arguments):
    """One that, like Gluon's, makes its tensors late, and of its own class."""

    class Deferred(description):
        dims, training, slots = getattr(native, "dims", None), True, ()

        def _declare(self, slots, dtype, device):
            self.slots = slots.items()

    layer, x = Deferred(*arguments), nl.random.normal((2, 3, 4))
    nl.random.seed(1)
    for name, slot in layer.slots:
        setattr(layer, name, nl.to_dialect(nl.empty(slot.shape, slot.dtype), dialect))
        slot.fill(getattr(layer, name))
    result = layer_cases.flattened(layer.forward(foreign := nl.to_dialect(x, dialect)))[0]
    nl.random.seed(1)
    expected = layer_cases.flattened(native(*arguments)(x))[0]
    assert type(result) is type(foreign)
    assert_close(nl.tensor(result), to_numpy(expected), scale=1)
